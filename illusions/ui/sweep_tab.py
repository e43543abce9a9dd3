"""The Sweep tab: the last run's attack at several budgets."""

from functools import partial

import gradio as gr

from illusions.attacks.budget import parse_epsilons
from illusions.errors import InputError
from illusions.runs.sweep import Sweep, sweep
from illusions.ui.picker import Values
from illusions.ui.tab import Tab, Updates, actions, guarded
from illusions.ui.worker import Job
from illusions.views import board
from illusions.views.sweep_board import sweep_html


class SweepTab(Tab):
    title, name = "Sweep", "sweep"
    welcome = "How small can epsilon be, and would random noise of that size do?", "Each budget takes one attack."

    def lay_out_actions(self) -> None:
        with actions(270):
            self.epsilons = gr.Textbox(
                label="Budgets", placeholder="Budgets, like 1/255 4/255 16/255", container=False, max_lines=1
            )
            self.start = gr.Button("Sweep", variant="primary", elem_id="start-sweep")

    def connect(self) -> None:
        self.on(self.tab.select, self.show)
        self.on([self.start.click, self.epsilons.submit], self.run, self.epsilons)

    def showing(self, result: Sweep, kept: str = "") -> Values:
        words = result.verdict() if result.points or not result.activity else self.welcome[0]
        return {self.headline: board.outcome_banner(words, result.activity, kept), self.board: sweep_html(result)}

    @guarded
    def show(self, request: gr.Request) -> Updates:
        desk = self.desks.of(request.session_hash)
        yield self.showing(desk.dossier.sweep, desk.kept("sweep")) if desk.dossier.sweep else self.emptied()

    @guarded
    def run(self, budgets: str, request: gr.Request) -> Updates:
        run = self.admitted(self.desks.of(visitor := request.session_hash))
        epsilons = parse_epsilons(budgets, run.source.modality)[
            : None if (budgets or "").strip() else self.host.max_sweep
        ]
        if len(epsilons) > self.host.max_sweep:
            raise InputError(f"This server allows at most {self.host.max_sweep} budgets in a sweep.")
        yield {self.headline: board.banner("Preparing the sweep…", "busy")}
        job = Job(partial(sweep, run.source, run.target, run.settings, epsilons), run.settings, len(epsilons))
        yield from self.stream(
            request, job, lambda new: self.showing(new) if self.desks.add(visitor, run, sweep=new) else {}
        )
