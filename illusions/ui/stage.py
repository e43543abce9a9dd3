"""The tabs of results, and the work that fills them."""

import logging
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial, wraps
from operator import attrgetter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import gradio as gr

from illusions.defenses.catalog import DETECTOR, defense_title, defenses_for
from illusions.errors import IllusionsError, InputError
from illusions.media.base import Media
from illusions.runs.arms_race import ArmsRace, arms_race
from illusions.runs.brain_trial import brain_trial
from illusions.runs.pipeline import perform
from illusions.runs.record import Run
from illusions.runs.transfer_matrix import transfer_matrix
from illusions.spaces.catalog import space_info
from illusions.ui.attack_controls import download_size
from illusions.ui.brain_tab import HINT, BrainTab
from illusions.ui.controls import Controls
from illusions.ui.picker import Values
from illusions.ui.worker import Worker
from illusions.views import board
from illusions.views.matrix_board import matrix_html
from illusions.views.race_board import race_html

WELCOME = "Press Run, choose an example, or bring a picture or a sound of your own."
RACE_WELCOME = "Make an illusion first. Every defense is then tried on it, and on the clean input."
MATRIX_WELCOME = "Does an illusion made on some models fool one that the attacker never had?"
MATRIX_HINT = "The victim is the chosen space. Choose surrogates under “Space and attack”; 16/255 transfers best."
Updates = Iterator[Values]


def _told_in(banner: str) -> Callable[[Any], Any]:
    """Puts a failure, in words, in the banner of that name. Everything else on the page stays as it was."""

    def decorate(work: Callable[..., Updates]) -> Callable[..., Updates]:
        @wraps(work)
        def guarded(stage: "Stage", *arguments: Any) -> Updates:
            try:
                yield from work(stage, *arguments)
            except IllusionsError as error:
                yield {attrgetter(banner)(stage): board.banner(str(error), "error")}
            except Exception as error:
                logging.getLogger(__name__).exception("The run failed")
                words = f"The run failed ({type(error).__name__}). The server's log has the details."
                yield {attrgetter(banner)(stage): board.banner(words, "error")}

        return guarded

    return decorate


class Stage:
    def __init__(self, controls: Controls) -> None:
        self.controls, self.worker = controls, Worker()
        self.race = gr.State()  # The visitor's last run, with whatever defenses have been tried on it.
        with gr.Tabs(elem_id="tabs") as self.tabs:
            with gr.Tab("Illusion", id="illusion"):
                self._lay_out_board()
            with gr.Tab("Defenses", id="race") as self.race_tab:
                with gr.Row(elem_classes="top"):
                    self.race_headline = gr.HTML(board.banner(RACE_WELCOME), elem_id="race-headline")
                    with gr.Column(scale=0, min_width=250, elem_classes="actions"):
                        self.evaded = gr.Dropdown(**_evadable("image"), label="Defense to attack", container=False)
                        self.attack_chosen = gr.Button(
                            "Attack this defense", variant="primary", elem_id="attack-chosen"
                        )
                    with gr.Column(scale=0, min_width=200):
                        self.aware_download = _download_button("Download round 2", "aware-download")
                self.race_board = gr.HTML(elem_id="race")
            with gr.Tab("Transfer", id="transfer"):
                with gr.Row(elem_classes="top"):
                    self.matrix_headline = gr.HTML(
                        board.banner(MATRIX_WELCOME, "", MATRIX_HINT), elem_id="matrix-headline"
                    )
                    with gr.Column(scale=0, min_width=250, elem_classes="actions"):
                        self.fill_matrix = gr.Button("Fill the matrix", variant="primary", elem_id="fill-matrix")
                        self.matrix_download = _download_button("Download illusion", "matrix-download")
                self.matrix_board = gr.HTML(elem_id="matrix")
            with gr.Tab("Brain", id="brain"):
                self.brain = BrainTab()
        self.run_outputs = {self.race, self.headline, self.download, *self.parts.values()}
        self.race_outputs = {self.race, self.race_headline, self.aware_download, self.race_board}
        self.matrix_outputs = {self.matrix_headline, self.matrix_download, self.matrix_board}

    def _lay_out_board(self) -> None:
        with gr.Row(elem_classes="top"):
            self.headline = gr.HTML(board.banner(WELCOME), elem_id="headline")
            with gr.Column(scale=0, min_width=220, elem_classes="actions"):
                self.download = _download_button("Download illusion", "download")
                self.attack_shown = gr.Button("Attack this defense", elem_id="attack-shown")
        with gr.Column(elem_id="board"):
            self.parts = {name: gr.HTML(html, elem_classes="part") for name, html in board.parts(None).items()}

    def stop(self, request: gr.Request) -> None:
        self.worker.stop(request.session_hash)

    def show_illusion_tab(self) -> Values:
        """The other tabs are emptied of what belonged to the last run."""
        emptied = {self.race_headline: board.banner(RACE_WELCOME), self.race_board: ""} | self.brain.show(None)
        return emptied | {self.tabs: gr.Tabs(selected="illusion"), self.aware_download: _offer(None, Path())}

    def show_race_tab(self, race: ArmsRace | None) -> Values:
        changes = {self.tabs: gr.Tabs(selected="race")}
        if race:
            modality = race.run.source.modality
            changes[self.evaded] = gr.update(**_evadable(modality, race.run.settings.defense))
        return changes

    @_told_in("headline")
    def run(self, values: Values, request: gr.Request) -> Updates:
        """Until the input has passed its checks, the last result stays up."""
        space = space_info(values[self.controls.attack.space])
        hint = f"Its first use downloads up to {download_size(space.download_mb)}." if space.download_mb else ""
        yield {self.headline: board.banner(f"Preparing {space.title}…", "busy", hint)}

        def show(run: Run) -> Values:
            illusion = run.columns["illusion"].media if "illusion" in run.columns else None
            return {self.parts[name]: html for name, html in board.parts(run).items()} | {
                self.headline: board.headline(run),
                self.download: illusion,
                self.race: ArmsRace(run) if illusion else None,
            }

        yield from self._stream(request, partial(perform, *self.controls.request(values)), show)

    @_told_in("race_headline")
    def try_defenses(self, race: ArmsRace | None, request: gr.Request) -> Updates:
        if race:
            yield from self._stream(request, partial(arms_race, race, None), self._show_race)
        else:
            yield gr.skip()

    def attack_defense(self, race: ArmsRace | None, request: gr.Request) -> Updates:
        yield from self.attack_defense_named(race, race and race.run.settings.defense, request)

    @_told_in("race_headline")
    def attack_defense_named(self, race: ArmsRace | None, defense: str, request: gr.Request) -> Updates:
        if race is None:
            raise InputError(RACE_WELCOME)
        yield from self._stream(request, partial(arms_race, race, defense), self._show_race)

    def _show_race(self, race: ArmsRace) -> Values:
        words = race.verdict() if "first" in race.trials or not race.activity else "Trying every defense…"
        return {
            self.race: race,
            self.race_headline: board.outcome_banner(words, race.activity),
            self.race_board: race_html(race),
            self.aware_download: race.trials["second"].bare.media if "second" in race.trials else None,
        }

    @_told_in("matrix_headline")
    def transfer(self, values: Values, request: gr.Request) -> Updates:
        source, target, settings, _ = self.controls.request(values)
        settings = replace(settings, attack=settings.attack if settings.attack == "plain-transfer" else "transfer")
        yield {self.matrix_headline: board.banner("Preparing the models…", "busy", "Their first use downloads them.")}

        def show(matrix: Any) -> Values:
            words = matrix.verdict() if matrix.illusion or not matrix.activity else MATRIX_WELCOME
            return {
                self.matrix_headline: board.outcome_banner(words, matrix.activity),
                self.matrix_board: matrix_html(matrix),
                self.matrix_download: matrix.illusion,
            }

        yield from self._stream(request, partial(transfer_matrix, source, target, settings), show)

    @_told_in("brain.headline")
    def defend_with_brain(self, values: Values, request: gr.Request) -> Updates:
        yield from self._try_brain(values, request, attack=False)

    @_told_in("brain.headline")
    def attack_brain(self, values: Values, request: gr.Request) -> Updates:
        yield from self._try_brain(values, request, attack=True)

    def _try_brain(self, values: Values, request: gr.Request, attack: bool) -> Updates:
        if values[self.race] is None:
            raise InputError(HINT)
        job = partial(brain_trial, values[self.race].run, self.brain.evidence(values), attack)
        yield {self.brain.headline: board.banner("Preparing the fusions…", "busy")}
        yield from self._stream(request, job, self.brain.show)

    def _stream(self, request: gr.Request, job: Callable[..., object], show: Callable[[Any], Values]) -> Updates:
        """Sends only what has changed. A download button is given its Media, or None."""
        shown: Values = {}
        with TemporaryDirectory() as folder:
            for record in self.worker.stream(request.session_hash, job):
                now = show(record)
                changes = {part: value for part, value in now.items() if part not in shown or shown[part] != value}
                for button in changes.keys() & {self.download, self.aware_download, self.matrix_download}:
                    changes[button] = _offer(changes[button], Path(folder))
                shown = now
                yield changes or gr.skip()


def _offer(media: Media | None, folder: Path) -> Any:
    return gr.update(value=media and str(media.save(folder / f"illusion{media.suffix}")), interactive=bool(media))


def _download_button(label: str, name: str) -> Any:
    return gr.DownloadButton(label, interactive=False, scale=0, min_width=130, elem_id=name)


def _evadable(modality: str, chosen: str = "consensus") -> dict[str, Any]:
    names = [*(defense.name for defense in defenses_for(modality)), DETECTOR]
    return {"choices": [(defense_title(name), name) for name in names], "value": chosen, "filterable": False}
