"""The tabs, and what moves between them: a new run, a recording, a lesson or an opened file."""

from collections.abc import Callable
from tempfile import TemporaryDirectory
from typing import Any

import gradio as gr

from illusions.errors import IllusionsError
from illusions.runs.examples import EXAMPLES, Example
from illusions.runs.recordings import recording
from illusions.runs.run_file import open_run
from illusions.ui.brain_tab import BrainTab
from illusions.ui.check_tab import CheckTab
from illusions.ui.closeup_tab import CloseupTab
from illusions.ui.desks import OPENED, RECORDED, Desk
from illusions.ui.files_tab import FilesTab
from illusions.ui.following import Following
from illusions.ui.illusion_tab import IllusionTab
from illusions.ui.lessons_tab import LessonsTab
from illusions.ui.picker import DECODING, QUIET, Values
from illusions.ui.race_tab import RaceTab
from illusions.ui.sweep_tab import SweepTab
from illusions.ui.tab import Services, Updates
from illusions.ui.transfer_tab import TransferTab
from illusions.views import board

MARK_STALE = "() => { document.getElementById('stage').classList.toggle('stale', %s) }"


class Stage:
    def __init__(self, services: Services) -> None:
        self.controls, self.worker, self.desks = services.controls, services.worker, services.desks
        self.following = Following(self.controls)
        with gr.Tabs(elem_id="tabs") as self.tabs:
            self.illusion = IllusionTab(services)
            closeup, sweep, self.race = CloseupTab(services), SweepTab(services), RaceTab(services)
            transfer, brain = TransferTab(services), BrainTab(services)
            self.lessons, check, self.files = LessonsTab(), CheckTab(services), FilesTab(services)
        for tab in (closeup, sweep, self.race, transfer, brain, check, self.files):
            tab.connect()
        self.same_run_tabs = (closeup, sweep, self.race, brain)
        self.same_run_parts = {self.tabs, *(part for tab in self.same_run_tabs for part in tab.outputs)}

    def connect(self, page: Any) -> None:
        controls, illusion = self.controls, self.illusion
        self.following.connect(page)
        starts = [controls.run.click, controls.text.submit, controls.epsilon.submit]
        illusion.on(starts, illusion.run, controls.all)
        gr.on(starts, self._begin, None, self.same_run_parts, **QUIET)
        illusion.on(illusion.present.click, illusion.open_deck)
        self.race.on(illusion.attack_shown.click, self.race.attack_shown)
        controls.stop.click(self.stop, queue=False, **QUIET)
        page.unload(self.stop)

        page.load(self._welcome, None, illusion.outputs, **QUIET)
        everything = self.same_run_parts | illusion.outputs | controls.all | {self.lessons.board, *self.files.outputs}
        for example, button in controls.examples.items():
            button.click(self._showing_example(example), controls.attack.space, everything, **QUIET)
        self.lessons.choice.input(self._show_lesson, [self.lessons.choice, controls.attack.space], everything, **QUIET)
        self.files.opened.upload(self._open, self.files.opened, everything, **QUIET)

        loads = [*(button.click for button in controls.examples.values()), self.lessons.choice.input]
        gr.on([*starts, *loads, self.files.opened.upload], None, js=MARK_STALE % "false", **QUIET)
        edits = [control.input for control in controls.all if hasattr(control, "input")]
        gr.on(edits, None, js=MARK_STALE % "true", **QUIET)

    def stop(self, request: gr.Request) -> None:
        self.worker.stop(request.session_hash)

    def _begin(self) -> Values:
        return self._emptied() | {self.tabs: gr.Tabs(selected=self.illusion.name)}

    def _emptied(self) -> Values:
        return {part: value for tab in self.same_run_tabs for part, value in tab.emptied().items()}

    def _welcome(self, request: gr.Request) -> Updates:
        self.desks.put(request.session_hash, desk := Desk(recording(EXAMPLES[0]), RECORDED))
        yield from self.illusion.send(self.illusion.showing(desk.dossier.run, RECORDED))

    def _showing_example(self, example: Example) -> Callable[..., Updates]:
        def show(space: str, request: gr.Request) -> Updates:  # Gradio finds no `request` in a partial.
            yield from self._load(Desk(recording(example), RECORDED), space, request, self._begin())

        return show

    def _show_lesson(self, place: int, space: str, request: gr.Request) -> Updates:
        example, lesson = self.lessons.showing(place)
        yield from self._load(Desk(recording(example), RECORDED), space, request, self._emptied() | lesson)

    def _open(self, path: str, request: gr.Request) -> Updates:
        try:
            with DECODING:
                desk = Desk(open_run(path), OPENED)
        except IllusionsError as error:
            yield {self.files.headline: board.banner(str(error), "error")}
        else:
            yield from self._load(desk, None, request, self._begin())

    def _load(self, desk: Desk, space: str | None, request: gr.Request, also: Values) -> Updates:
        self.stop(request)
        self.desks.put(request.session_hash, desk)
        with TemporaryDirectory() as folder:
            controls = self.following.showing(desk.dossier.run, space, folder)
            yield from self.illusion.send(self.illusion.showing(desk.dossier.run, desk.origin) | controls | also)
