"""The Transfer tab: the controls' source and target, attacked on some models and shown to all."""

from dataclasses import replace
from functools import partial

import gradio as gr

from illusions.runs.transfer_matrix import Matrix, transfer_matrix
from illusions.spaces.catalog import POCKET_FAMILY
from illusions.ui.picker import Values
from illusions.ui.tab import Tab, Updates, actions, guarded
from illusions.ui.worker import Job
from illusions.views import board
from illusions.views.matrix_board import matrix_html


class TransferTab(Tab):
    title, name = "Transfer", "matrix"
    welcome = (
        "Does an illusion made on some models fool one that the attacker never had?",
        "The victim is the chosen space. Choose surrogates under “Space and attack”; 16/255 transfers best.",
    )

    def lay_out_actions(self) -> None:
        with actions(250):
            self.fill = gr.Button("Fill the matrix", variant="primary", elem_id="fill-matrix")
            self.download = self.download_button("Download illusion", "matrix-download")

    def connect(self) -> None:
        self.on(self.fill.click, self.run, self.controls.all)

    def showing(self, matrix: Matrix) -> Values:
        words = matrix.verdict() if matrix.illusion or not matrix.activity else self.welcome[0]
        return {
            self.headline: board.outcome_banner(words, matrix.activity),
            self.board: matrix_html(matrix),
            self.download: matrix.illusion,
        }

    @guarded
    def run(self, values: Values, request: gr.Request) -> Updates:
        source, target, settings, _ = self.controls.request(values)
        settings = replace(settings, attack=settings.attack if settings.attack == "plain-transfer" else "transfer")
        settings = self.host.admit(settings, source.modality)
        yield {self.headline: board.banner("Preparing the models…", "busy", "Their first use downloads them.")}
        rows = len(settings.surrogates) + 1 if settings.surrogates else len(POCKET_FAMILY)
        yield from self.stream(
            request, Job(partial(transfer_matrix, source, target, settings), settings, rows), self.showing
        )
