"""The tab that saves the run on show, exports it, and opens a saved one."""

from html import escape
from pathlib import Path
from tempfile import TemporaryDirectory

import gradio as gr

from illusions.runs.settings import SUFFIX
from illusions.ui.picker import QUIET
from illusions.ui.tab import Tab, Updates, guarded
from illusions.views import board
from illusions.views.exports import KINDS, exported

DOWNLOAD = """(file) => {
    if (file) Object.assign(document.createElement("a"), { href: file.url, download: file.orig_name }).click();
}"""


class FilesTab(Tab):
    title, name = "Save and open", "provenance"
    welcome = (
        "Save the run on show, or export it.",
        "A saved run opens with no model, and the command “illusions replay” checks it.",
    )

    def lay_out_board(self) -> None:
        with gr.Row(elem_id="exports"):
            self.buttons = {
                suffix: gr.Button(title, variant="primary" if suffix == SUFFIX else "secondary", min_width=120)
                for suffix, title in KINDS.items()
            }
        self.saved = gr.File(visible="hidden")
        self.opened = gr.File(label=f"Open a saved run ({SUFFIX})", height=130, elem_id="open-run")
        super().lay_out_board()

    def connect(self) -> None:
        self.outputs.add(self.saved)
        self.on(self.tab.select, self.show)
        for suffix, button in self.buttons.items():
            self.on(button.click, self.save, gr.State(suffix)).then(None, self.saved, js=DOWNLOAD, **QUIET)

    @guarded
    def show(self, request: gr.Request) -> Updates:
        desk = self.desks.find(request.session_hash)
        facts = desk.dossier.run.provenance if desk else {}
        rows = "".join(f"<tr><th>{escape(name)}</th><td>{escape(fact)}</td></tr>" for name, fact in facts.items())
        yield {self.headline: self.greeting(), self.board: f"<table>{rows}</table>"}

    @guarded
    def save(self, suffix: str, request: gr.Request) -> Updates:
        yield {self.saved: None, self.headline: board.banner("Saving…", "busy")}
        with TemporaryDirectory() as folder:
            path = Path(folder, f"run{suffix}")
            path.write_bytes(exported(self.desks.of(request.session_hash).dossier, suffix))
            yield {self.saved: str(path), self.headline: board.banner(f"Your browser is saving {path.name}.", "done")}
