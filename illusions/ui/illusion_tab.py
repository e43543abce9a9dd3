"""The Illusion tab: the board of one run, be it live, recorded or opened from a file."""

from functools import partial
from html import escape
from typing import Any

import gradio as gr

from illusions.runs.dossier import Dossier
from illusions.runs.pipeline import perform
from illusions.runs.record import Run
from illusions.spaces.catalog import space_info
from illusions.ui.attack_controls import download_size
from illusions.ui.desks import Desk
from illusions.ui.picker import Values
from illusions.ui.tab import Tab, Updates, actions, guarded
from illusions.ui.worker import Job
from illusions.views import board
from illusions.views.deck import deck_html


class IllusionTab(Tab):
    title, name = "Illusion", "illusion"
    welcome = "Press Run, choose an example, or bring a picture or a sound of your own.", ""

    def lay_out_actions(self) -> None:
        with actions(200):
            self.present = gr.Button("Present", elem_id="present")
            self.download = self.download_button("Download illusion", "download")
            self.attack_shown = gr.Button("Attack this defense", elem_id="attack-shown")

    def lay_out_board(self) -> None:
        with gr.Column(elem_id="board"):
            self.parts = {name: gr.HTML(html, elem_classes="part") for name, html in board.parts(None).items()}
        self.deck = gr.HTML(elem_id="deck")

    def boards(self) -> list[Any]:
        return [*self.parts.values(), self.deck]

    def showing(self, run: Run, origin: str = "") -> Values:
        return {self.parts[name]: html for name, html in board.parts(run).items()} | {
            self.headline: board.headline(run, origin),
            self.download: run.columns["illusion"].media if "illusion" in run.columns else None,
        }

    @guarded
    def run(self, values: Values, request: gr.Request) -> Updates:
        """Until the input has passed its checks, the last result stays up."""
        source, target, settings, files = self.controls.request(values)
        space, visitor, is_on_desk = space_info(settings.space), request.session_hash, False
        hint = f"Its first use downloads up to {download_size(space.download_mb)}." if space.download_mb else ""
        yield {self.headline: board.banner(f"Preparing {space.title}…", "busy", hint)}
        earlier = self.desks.find(visitor)

        def show(run: Run) -> Values:
            nonlocal is_on_desk, earlier
            if is_on_desk:
                return self.showing(run) if self.desks.add(visitor, run, run=run) else {}
            if (now := self.desks.find(visitor)) and now.origin and not _same(now, earlier):
                return {}  # The visitor has gone on to a recording or a file.
            is_on_desk, earlier = "illusion" in run.columns, None
            self.desks.put(visitor, Desk(Dossier(run)) if is_on_desk else None)
            return self.showing(run)

        yield from self.stream(request, Job(partial(perform, source, target, settings, files), settings, 1, 3), show)

    @guarded
    def open_deck(self, request: gr.Request) -> Updates:
        desk = self.desks.of(request.session_hash)
        page = escape(deck_html(desk.dossier, desk.origin, start_hidden=True))
        close = '<button aria-label="Leave the presentation" title="Leave (Esc)">✕</button>'
        yield {self.deck: ""}  # Gradio would ignore the same value twice.
        yield {self.deck: f'<iframe title="Presentation" allow="fullscreen" srcdoc="{page}"></iframe>{close}'}


def _same(desk: Desk, other: Desk | None) -> bool:
    return other is not None and desk.dossier.run is other.dossier.run
