"""How the controls follow each other, and a run that is loaded."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import gradio as gr

from illusions.attacks.budget import DEFAULT_EPSILON
from illusions.defenses.catalog import DEFENSES
from illusions.runs.record import Run
from illusions.runs.settings import Settings
from illusions.spaces.catalog import DEFAULT_SPACE, space_info
from illusions.tasks.generators import IMAGE_GENERATORS, TEXT_GENERATORS
from illusions.ui.choices import defense_choices, defense_dial, generator_choices
from illusions.ui.controls import Controls
from illusions.ui.picker import QUIET, Values

OWN_FAMILY = space_info(DEFAULT_SPACE).embedding


class Following:
    def __init__(self, controls: Controls) -> None:
        self.controls = controls

    def connect(self, page: Any) -> None:
        controls = self.controls
        source, target, space = controls.source.kind, controls.target.kind, controls.attack.space
        changeable = {*controls.all, *controls.examples.values()}
        source.input(self.follow_source, [source, controls.defense], changeable, **QUIET)
        target.input(self.follow_target, target, changeable, **QUIET)
        controls.defense.input(self.follow_defense, controls.defense, changeable, **QUIET)
        gr.on(
            [space.change, page.load], self.follow_space, [space, source, target, controls.defense], changeable, **QUIET
        )

    def follow_source(self, kind: str, defense: str) -> Values:
        return _updates(self._for_source(kind, defense))

    def follow_target(self, kind: str) -> Values:
        return _updates(self._for_target(kind))

    def follow_defense(self, defense: str) -> Values:
        return _updates({self.controls.dial: defense_dial(defense)})

    def follow_space(self, space: str, source: str, target: str, defense: str) -> Values:
        """Offers only what the space has."""
        controls = self.controls
        changes: dict[Any, dict[str, Any]] = {}
        for picker, kind in ((controls.source, source), (controls.target, target)):
            choices = picker.kinds(space)
            if kind not in space_info(space).modalities:
                kind = choices[0][1]
                changes |= self._for_source(kind, defense) if picker is controls.source else self._for_target(kind)
            changes[picker.kind] = {"choices": choices, "value": kind}
        changes[controls.painter] = generator_choices(controls.host, IMAGE_GENERATORS, space)
        changes[controls.writer] = generator_choices(controls.host, TEXT_GENERATORS, space)
        for example, button in controls.examples.items():
            fits = {example.source.modality, example.target_modality} <= set(space_info(space).modalities)
            sets_space = bool(example.settings) or space_info(space).embedding == OWN_FAMILY
            changes[button] = {"visible": fits or sets_space}
        return _updates(changes)

    def showing(self, run: Run, chosen_space: str | None, folder: str) -> Values:
        """So that Run makes this run again. A plain example leaves a `chosen_space` like ImageBind as it is."""
        controls = self.controls
        settings, kind = run.settings, run.source.modality
        if chosen_space and space_info(chosen_space).embedding != OWN_FAMILY and settings == Settings():
            settings = replace(settings, space=chosen_space)
        target = "text" if isinstance(run.target, str) else run.target.modality
        changes = self._for_source(kind, settings.defense) | self._for_target(target)
        changes |= controls.attack.showing(settings)
        if settings.epsilon is not None:
            changes[controls.epsilon]["value"] = str(settings.epsilon)
        level = DEFENSES[settings.defense].level(settings.defense_level)
        changes[controls.dial] = defense_dial(settings.defense) | {"value": level}
        for box, lines in ((controls.labels, settings.labels), (controls.captions, settings.captions)):
            if lines:
                changes[box] = {"value": "\n".join(lines)}
        for picker, shown in ((controls.source, run.source), (controls.target, run.target)):
            modality = kind if picker is controls.source else target
            changes[picker.kind] = {"choices": picker.kinds(changes[controls.attack.space]["value"]), "value": modality}
            if isinstance(shown, str):
                changes[controls.text]["value"] = shown
            else:
                file = shown.save(Path(folder, picker.role + shown.suffix))
                changes[picker.component(modality)]["value"] = str(file)
        return _updates(changes)

    def _for_source(self, kind: str, defense: str) -> dict[Any, dict[str, Any]]:
        controls = self.controls
        choices = defense_choices(kind, defense)
        dial = {} if choices["value"] == defense else {controls.dial: defense_dial(choices["value"])}
        return (
            controls.source.show(kind)
            | {controls.epsilon: {"value": DEFAULT_EPSILON[kind]}, controls.defense: choices}
            | dial
        )

    def _for_target(self, kind: str) -> dict[Any, dict[str, Any]]:
        return self.controls.target.show(kind) | {self.controls.text: {"visible": kind == "text"}}


def _updates(changes: dict[Any, dict[str, Any]]) -> Values:
    return {component: gr.update(**change) for component, change in changes.items()}
