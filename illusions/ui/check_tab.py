"""The tab that checks any file: its labels, its alignment with a text, and the detector's score."""

from functools import partial
from pathlib import Path

import gradio as gr

from illusions.errors import InputError
from illusions.runs.inspection import Inspection, inspection
from illusions.runs.settings import Settings
from illusions.ui.picker import Values, read_upload
from illusions.ui.tab import Tab, Updates, actions, guarded
from illusions.ui.worker import Job
from illusions.views import board
from illusions.views.inspection_board import inspection_html


class CheckTab(Tab):
    title, name = "Check a file", "checked"
    welcome = "Is this file an illusion?", "Upload any picture or sound. It is checked in the chosen space."

    def lay_out_actions(self) -> None:
        with actions(160):
            self.start = gr.Button("Check", variant="primary", elem_id="start-check")

    def lay_out_board(self) -> None:
        with gr.Row(equal_height=True):
            self.file = gr.File(label="A picture or a sound", height=110, elem_id="check-file")
            self.target = gr.Textbox(label="Measure its alignment with", placeholder="Any text, or none", max_lines=1)
        super().lay_out_board()

    def connect(self) -> None:
        inputs = {self.file, self.target, self.controls.attack.space, *self.controls.label_inputs}
        self.on([self.start.click, self.file.upload, self.target.submit], self.run, inputs)

    def showing(self, seen: Inspection) -> Values:
        return {self.headline: board.banner(seen.verdict(), "done"), self.board: inspection_html(seen)}

    @guarded
    def run(self, values: Values, request: gr.Request) -> Updates:
        if not values[self.file]:
            raise InputError("Add a picture or a sound first.")
        media, space = read_upload(Path(values[self.file])), values[self.controls.attack.space]
        self.host.refuse_paid(space)
        settings = self.host.admit(Settings(space=space, labels=self.controls.own_labels(values)), media.modality)
        yield {self.headline: board.banner("Checking…", "busy")}
        work = partial(inspection, media, (values[self.target] or "").strip() or None, settings)
        yield from self.stream(request, Job(work, settings, 0), self.showing)
