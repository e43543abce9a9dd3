"""The Brain tab: where the brain vector comes from, and what each fusion makes of it."""

from functools import partial
from typing import Any

import gradio as gr

from illusions.errors import InputError
from illusions.runs.brain_trial import BrainTrial, brain_trial
from illusions.ui.picker import QUIET, Values
from illusions.ui.tab import Tab, Updates, actions, guarded
from illusions.ui.worker import Job
from illusions.views import board
from illusions.views.brain_board import brain_html

SOURCES = {
    "description": "What I see (a stand-in, no recording)",
    "decoded": "A caption decoded from fMRI",
    "recording": "Voxels",
}


class BrainTab(Tab):
    title, name = "Brain", "brain"
    welcome = (
        "A faint change fools a model, but not the person looking. Can their brain correct it?",
        "This defends the last picture’s illusion. No brain is read here: you say what you see, or bring a scan.",
    )

    def lay_out_actions(self) -> None:
        with actions(250):
            self.defend = gr.Button("Defend", variant="primary", elem_id="brain-defend")
            self.attack = gr.Button("Attack the fusion", elem_id="brain-attack")

    def lay_out_board(self) -> None:
        with gr.Row(elem_id="brain-source"):
            choices = [(title, name) for name, title in SOURCES.items()]
            self.kind = gr.Radio(choices, value="description", label="The brain vector comes from")
            self.text = gr.Textbox(label="The picture, in a sentence", placeholder="A cat looks up", max_lines=1)
            self.file = gr.File(label="A .npy, .npz or .mat file", height=110, visible=False, elem_id="recording")
        super().lay_out_board()

    def connect(self) -> None:
        evidence = {self.kind, self.text, self.file}
        self.kind.input(_follow, self.kind, [self.text, self.file], **QUIET)
        self.on(self.tab.select, self.show)
        self.on([self.defend.click, self.text.submit], self.run, evidence)
        self.on(self.attack.click, self.run_attack, evidence)

    def showing(self, trial: BrainTrial, kept: str = "") -> Values:
        words = trial.verdict() if "first" in trial.rounds or not trial.activity else self.welcome[0]
        return {self.headline: board.outcome_banner(words, trial.activity, kept), self.board: brain_html(trial)}

    @guarded
    def show(self, request: gr.Request) -> Updates:
        desk = self.desks.find(request.session_hash)
        yield self.showing(desk.dossier.brain, desk.kept("brain")) if desk and desk.dossier.brain else self.emptied()

    @guarded
    def run(self, values: Values, request: gr.Request) -> Updates:
        yield from self._try(values, request, attack=False)

    @guarded
    def run_attack(self, values: Values, request: gr.Request) -> Updates:
        yield from self._try(values, request, attack=True)

    def _try(self, values: Values, request: gr.Request, attack: bool) -> Updates:
        run, kind = self.admitted(self.desks.of(visitor := request.session_hash), evades=True), values[self.kind]
        if kind == "recording" and not values[self.file]:
            raise InputError("Add the file of voxels first.")
        evidence = {kind: str(values[self.file]) if kind == "recording" else values[self.text] or ""}
        yield {self.headline: board.banner("Preparing the fusions…", "busy")}
        job = Job(partial(brain_trial, run, evidence, attack), run.settings, 2 * attack)
        yield from self.stream(
            request, job, lambda new: self.showing(new) if self.desks.add(visitor, run, brain=new) else {}
        )


def _follow(kind: str) -> tuple[Any, Any]:
    return gr.update(visible=kind != "recording"), gr.update(visible=kind == "recording")
