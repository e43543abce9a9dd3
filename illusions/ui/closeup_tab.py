"""The Close-up tab: the attack step by step."""

import gradio as gr

from illusions.media.sound import Sound
from illusions.ui.tab import Tab, Updates, guarded
from illusions.views import board
from illusions.views.closeup import closeup_html


class CloseupTab(Tab):
    title, name = "Close-up", "closeup"
    welcome = "The attack, step by step.", ""

    def connect(self) -> None:
        self.on(self.tab.select, self.show)

    @guarded
    def show(self, request: gr.Request) -> Updates:
        desk = self.desks.of(request.session_hash)
        compare = (
            "Switch between A and B as they play."
            if isinstance(desk.dossier.run.source, Sound)
            else "Drag across the picture."
        )
        words = f"{compare} The slider below goes through the attack."
        yield {self.headline: board.banner(words, "done", desk.kept("run")), self.board: closeup_html(desk.dossier.run)}
