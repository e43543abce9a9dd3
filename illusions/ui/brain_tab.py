"""The Brain tab: where the brain vector comes from, and what each fusion makes of it."""

from html import escape
from typing import Any

import gradio as gr

from illusions.errors import InputError
from illusions.runs.brain_trial import METHODS, BrainTrial
from illusions.ui.picker import Values
from illusions.views import board
from illusions.views.race_board import label_html, round_headings

WELCOME = "A faint change fools a model, but not the person looking. Can their brain correct it?"
HINT = "Make a picture’s illusion first. No brain is read here: you say what you see, or bring data from a scanner."
SOURCES = {
    "description": "What I see (a stand-in, no recording)",
    "decoded": "A caption decoded from fMRI",
    "recording": "Voxels",
}


class BrainTab:
    def __init__(self) -> None:
        with gr.Row(elem_classes="top"):
            self.headline = gr.HTML(board.banner(WELCOME, "", HINT), elem_id="brain-headline")
            with gr.Column(scale=0, min_width=250, elem_classes="actions"):
                self.defend = gr.Button("Defend", variant="primary", elem_id="brain-defend")
                self.attack = gr.Button("Attack the fusion", elem_id="brain-attack")
        with gr.Row(elem_id="brain-source"):
            choices = [(title, name) for name, title in SOURCES.items()]
            self.kind = gr.Radio(choices, value="description", label="The brain vector comes from")
            self.text = gr.Textbox(label="The picture, in a sentence", placeholder="A cat looks up", max_lines=1)
            self.file = gr.File(label="A .npy, .npz or .mat file", height=110, visible=False, elem_id="recording")
        self.board = gr.HTML(elem_id="brain")
        self.inputs, self.outputs = {self.kind, self.text, self.file}, {self.headline, self.board}
        self.kind.input(_follow, self.kind, [self.text, self.file], show_progress="hidden", api_visibility="private")

    def evidence(self, values: Values) -> dict[str, Any]:
        kind = values[self.kind]
        if kind == "recording" and not values[self.file]:
            raise InputError("Add the file of voxels first.")
        return {kind: values[self.file] if kind == "recording" else values[self.text] or ""}

    def show(self, trial: BrainTrial | None) -> Values:
        if trial is None:
            return {self.headline: board.banner(WELCOME, "", HINT), self.board: ""}
        words = trial.verdict() if "first" in trial.rounds or not trial.activity else WELCOME
        return {self.headline: board.outcome_banner(words, trial.activity), self.board: _table(trial)}


def _follow(kind: str) -> tuple[Any, Any]:
    return gr.update(visible=kind != "recording"), gr.update(visible=kind == "recording")


def _table(trial: BrainTrial) -> str:
    run, source = trial.run, trial.run.source

    def picture(name: str) -> str:
        return board.media_html(trial.rounds[name]["none"].media, source, "The input")

    def outcome(name: str, method: str) -> str:
        column = trial.rounds[name][method]
        return (
            f'{label_html(column, run)}<p class="caption">{escape(column.captions[0].name)}</p>'
            f"<small>cosine with the clean picture: <b>{trial.similarity(column):.2f}</b></small>"
        )

    def row(title: str, detail: str, cells: dict[str, str]) -> str:
        tds = "".join(f"<td>{cells.get(name, '')}</td>" for name in ("clean", "first", "second"))
        return f'<tr><th scope="row">{title}<small>{detail}</small></th>{tds}</tr>'

    second = "attacker knows: trust fusion, brain vector" if "second" in trial.rounds else "press “Attack the fusion”"
    rows = [
        round_headings("attacker unaware of the brain", second),
        row("Input", "", {name: picture(name) for name in trial.rounds}),
        *(row(*words, {name: outcome(name, method) for name in trial.rounds}) for method, words in METHODS.items()),
    ]
    return f'<table class="race">{"".join(rows)}</table>'
