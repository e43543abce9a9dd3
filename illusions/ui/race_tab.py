"""The Defenses tab: every defense on the last run, and an attacker who knows one."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import gradio as gr

from illusions.defenses.catalog import DEFAULT_DEFENSE, DETECTOR, defense_title, defenses_for
from illusions.runs.arms_race import ArmsRace, arms_race
from illusions.ui.picker import Values
from illusions.ui.tab import Tab, Updates, actions, guarded
from illusions.ui.worker import Job
from illusions.views import board
from illusions.views.race_board import race_html


class RaceTab(Tab):
    title, name = "Defenses", "race"
    welcome = "Make an illusion first. Every defense is then tried on it, and on the clean input.", ""

    def lay_out_actions(self) -> None:
        with actions(230):
            self.evaded = gr.Dropdown(**_evadable("image"), label="Defense to attack", container=False)
            self.attack = gr.Button("Attack this defense", variant="primary", elem_id="attack-chosen")
        with actions(180):
            self.download = self.download_button("Download round 2", "aware-download")

    def connect(self) -> None:
        self.tabs = self.tab.parent
        self._playing: list[str] = []
        self.outputs |= {self.evaded, self.tabs}
        self.on(self.tab.select, self.show)
        self.on(self.attack.click, self.attack_named, self.evaded)

    def showing(self, race: ArmsRace, kept: str = "") -> Values:
        words = race.verdict() if "first" in race.trials or not race.activity else "Trying every defense…"
        return {
            self.headline: board.outcome_banner(words, race.activity, kept),
            self.board: race_html(race),
            self.download: race.trials["second"].bare.media if "second" in race.trials else None,
        }

    @guarded
    def show(self, request: gr.Request) -> Updates:
        """Turning to the tab comes here too, and must not start a second job beside one that is filling it."""
        yield from [gr.skip()] if request.session_hash in self._playing else self._play(request, None)

    @guarded
    def attack_shown(self, request: gr.Request) -> Updates:
        self.worker.stop(request.session_hash)
        yield from self._play(request, None, shown=True)

    @guarded
    def attack_named(self, defense: str, request: gr.Request) -> Updates:
        yield from self._play(request, defense)

    def _play(self, request: gr.Request, evade: str | None, shown: bool = False) -> Updates:
        self._playing.append(request.session_hash)
        try:
            if shown:
                yield {self.tabs: gr.Tabs(selected=self.name)}
            yield from self._fill(request, evade, shown)
        finally:
            self._playing.remove(request.session_hash)

    def _fill(self, request: gr.Request, evade: str | None, shown: bool) -> Updates:
        """What the dossier already has is not made again, unless a defense is named."""
        desk = self.desks.of(visitor := request.session_hash)
        race, settings = desk.dossier.race or ArmsRace(desk.dossier.run), desk.dossier.run.settings
        if evade is None:
            yield {self.evaded: gr.update(**_evadable(race.run.source.modality, settings.defense))}
            if shown and not (race.evasion and race.trials["second"].known == (settings.defense,)):
                evade = settings.defense
        if evade is None and "first" in race.trials:
            yield from self.send(self.showing(race, desk.kept("race")))
            return
        run = self.admitted(desk, evades=True)
        yield {self.headline: board.banner("Trying every defense…", "busy")}
        job = Job(partial(arms_race, replace(race, run=run), evade), run.settings, 1 + bool(evade), bool(evade))
        yield from self.stream(
            request, job, lambda new: self.showing(new) if self.desks.add(visitor, run, race=new) else {}
        )


def _evadable(modality: str, chosen: str = DEFAULT_DEFENSE) -> Mapping[str, Any]:
    names = [*(defense.name for defense in defenses_for(modality)), DETECTOR]
    return {"choices": [(defense_title(name), name) for name in names], "value": chosen, "filterable": False}
