"""The controls, and how they follow the chosen space and source."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import gradio as gr

from illusions.attacks.budget import DEFAULT_EPSILON
from illusions.defenses.catalog import DEFAULT_DEFENSE, DEFENSES, defenses_for
from illusions.errors import InputError
from illusions.media.base import Media
from illusions.media.tables import parse_list, read_list
from illusions.runs.examples import BLACK_BOX_EXAMPLES, EXAMPLES, Example
from illusions.runs.record import Run
from illusions.runs.settings import SKIP, Settings
from illusions.spaces.catalog import DEFAULT_SPACE, space_info
from illusions.tasks.generators import IMAGE_GENERATORS, TEXT_GENERATORS, Generator
from illusions.ui.attack_controls import AttackControls, download_size
from illusions.ui.host import Host
from illusions.ui.picker import QUIET, MediaPicker, Values, read_upload

OWN_FAMILY = space_info(DEFAULT_SPACE).embedding


class Controls:
    def __init__(self, host: Host) -> None:
        self.host, space, first = host, host.spaces[0], EXAMPLES[0]
        with gr.Group():
            self.source = MediaPicker("source", "image", first.source.path)
        with gr.Group():
            self.target = MediaPicker("target", "text")
            self.text = gr.Textbox(
                str(first.target),
                show_label=False,
                placeholder="Anything, best in English",
                max_lines=3,
                elem_id="target-text",
            )
        with gr.Row(elem_id="go"):
            self.epsilon = gr.Textbox(
                DEFAULT_EPSILON["image"], label="Epsilon", max_lines=1, min_width=110, elem_id="epsilon"
            )
            self.run = gr.Button("Run", variant="primary", min_width=110, elem_id="run")
            self.stop = gr.Button("Stop", min_width=80, elem_id="stop")
        with gr.Row(elem_id="examples"):
            self.examples = _example_buttons(EXAMPLES)
        with gr.Accordion("Space and attack", open=False):
            self.attack = AttackControls(host)
            with gr.Row(elem_id="more-examples"):
                self.examples |= _example_buttons(BLACK_BOX_EXAMPLES)
        with gr.Accordion("Defense", open=False):
            self.defense = gr.Radio(label="Defense", show_label=False, **_defense_choices("image", DEFAULT_DEFENSE))
            self.dial = gr.Number(**_dial(DEFAULT_DEFENSE))
        with gr.Accordion("Labels, generators and retrieval", open=False):
            self.labels = gr.Textbox(
                label="Your own labels", placeholder="One a line, in place of the built-in set", lines=2, max_lines=5
            )
            self.label_file = gr.File(label="…or a text or CSV file of labels", height=110, elem_id="label-file")
            self.painter = gr.Dropdown(
                label="Image generator (download size)",
                filterable=False,
                **_generator_choices(host, IMAGE_GENERATORS, space),
            )
            self.writer = gr.Dropdown(
                label="Text generator (download size)",
                filterable=False,
                **_generator_choices(host, TEXT_GENERATORS, space),
            )
            self.question = gr.Textbox(
                label="A question for the text generator", placeholder="What is this?", max_lines=1
            )
            self.captions = gr.Textbox(
                label="Your own captions to retrieve from", placeholder="One a line", lines=2, max_lines=5
            )
            self.files = gr.File(
                label="Your own pictures or sounds to retrieve from",
                file_count="multiple",
                height=140,
                elem_id="own-files",
            )

        pickers = [
            part for picker in (self.source, self.target) for part in (picker.kind, picker.picture, picker.sound)
        ]
        self.all = {*pickers, self.text, self.epsilon, *self.attack.all, self.defense, self.dial}
        self.label_inputs = {self.labels, self.label_file}
        self.all |= {*self.label_inputs, self.painter, self.writer, self.question, self.captions, self.files}

    def connect(self, page: Any) -> None:
        source, target, space = self.source.kind, self.target.kind, self.attack.space
        changeable = {*self.all, *self.examples.values()}
        source.input(self.follow_source, [source, self.defense], changeable, **QUIET)
        target.input(self.follow_target, target, changeable, **QUIET)
        self.defense.input(self.follow_defense, self.defense, changeable, **QUIET)
        gr.on([space.change, page.load], self.follow_space, [space, source, target, self.defense], changeable, **QUIET)

    def own_labels(self, values: Values) -> tuple[str, ...]:
        listed = read_list(values[self.label_file]) if values[self.label_file] else ()
        return parse_list(values[self.labels] or "") + listed

    def request(self, values: Values) -> tuple[Media, Media | str, Settings, dict[str, Media]]:
        """The arguments of `perform`, within the host's limits."""
        settings = Settings(
            **self.attack.settings(values),
            epsilon=values[self.epsilon] or "",
            defense=values[self.defense],
            defense_level=values[self.dial],
            labels=self.own_labels(values),
            captions=parse_list(values[self.captions] or "", "caption"),
            image_generator=values[self.painter],
            text_generator=values[self.writer],
            question=values[self.question] or "",
        )
        paths = [Path(path) for path in values[self.files] or ()]
        if len(paths) > self.host.max_files:
            raise InputError(f"There are {len(paths):,} files to retrieve from; the page takes {self.host.max_files}.")
        names = [path.name for path in paths]
        files = {
            path.name if names.count(path.name) == 1 else f"{path.name} ({n})": read_upload(path)
            for n, path in enumerate(paths, 1)
        }
        target = (values[self.text] or "") if values[self.target.kind] == "text" else self.target.read(values)
        source = self.source.read(values)
        return source, target, self.host.admit(settings, source.modality), files

    def follow_source(self, kind: str, defense: str) -> Values:
        return _updates(self._for_source(kind, defense))

    def follow_target(self, kind: str) -> Values:
        return _updates(self._for_target(kind))

    def follow_defense(self, defense: str) -> Values:
        return _updates({self.dial: _dial(defense)})

    def follow_space(self, space: str, source: str, target: str, defense: str) -> Values:
        """Offers only what the space has."""
        changes: dict[Any, dict[str, Any]] = {}
        for picker, kind in ((self.source, source), (self.target, target)):
            choices = picker.kinds(space)
            if kind not in space_info(space).modalities:
                kind = choices[0][1]
                changes |= self._for_source(kind, defense) if picker is self.source else self._for_target(kind)
            changes[picker.kind] = {"choices": choices, "value": kind}
        changes[self.painter] = _generator_choices(self.host, IMAGE_GENERATORS, space)
        changes[self.writer] = _generator_choices(self.host, TEXT_GENERATORS, space)
        for example, button in self.examples.items():
            fits = {example.source.modality, example.target_modality} <= set(space_info(space).modalities)
            changes[button] = {"visible": fits or bool(example.settings)}
        return _updates(changes)

    def showing(self, run: Run, chosen_space: str | None, folder: str) -> Values:
        """So that Run makes this run again. A plain example leaves a `chosen_space` like ImageBind as it is."""
        settings, kind = run.settings, run.source.modality
        if chosen_space and space_info(chosen_space).embedding != OWN_FAMILY and settings == Settings():
            settings = replace(settings, space=chosen_space)
        target = "text" if isinstance(run.target, str) else run.target.modality
        changes = self._for_source(kind, settings.defense) | self._for_target(target) | self.attack.showing(settings)
        changes[self.epsilon] = {"value": DEFAULT_EPSILON[kind] if settings.epsilon is None else str(settings.epsilon)}
        changes[self.dial] = _dial(settings.defense) | {
            "value": DEFENSES[settings.defense].level(settings.defense_level)
        }
        changes |= {
            box: {"value": "\n".join(lines)}
            for box, lines in ((self.labels, settings.labels), (self.captions, settings.captions))
            if lines
        }
        for picker, shown in ((self.source, run.source), (self.target, run.target)):
            choices = picker.kinds(changes[self.attack.space]["value"])
            if isinstance(shown, str):
                changes[picker.kind] = {"choices": choices, "value": "text"}
                changes[self.text]["value"] = shown
            else:
                changes[picker.kind] = {"choices": choices, "value": shown.modality}
                changes[picker.component(shown.modality)]["value"] = str(
                    shown.save(Path(folder, picker.role + shown.suffix))
                )
        return _updates(changes)

    def _for_source(self, kind: str, defense: str) -> dict[Any, dict[str, Any]]:
        choices = _defense_choices(kind, defense)
        dial = {} if choices["value"] == defense else {self.dial: _dial(choices["value"])}
        return self.source.show(kind) | {self.epsilon: {"value": DEFAULT_EPSILON[kind]}, self.defense: choices} | dial

    def _for_target(self, kind: str) -> dict[Any, dict[str, Any]]:
        return self.target.show(kind) | {self.text: {"visible": kind == "text"}}


def _example_buttons(examples: tuple[Example, ...]) -> dict[Example, Any]:
    return {example: gr.Button(example.title, size="sm", min_width=0, scale=0) for example in examples}


def _updates(changes: dict[Any, dict[str, Any]]) -> Values:
    return {component: gr.update(**change) for component, change in changes.items()}


def _defense_choices(modality: str, chosen: str) -> dict[str, Any]:
    choices = [(defense.title, defense.name) for defense in defenses_for(modality)]
    return {"choices": choices, "value": chosen if modality in DEFENSES[chosen].modalities else DEFAULT_DEFENSE}


def _dial(name: str) -> dict[str, Any]:
    defense = DEFENSES[name]
    return {"value": defense.default, "label": f"{defense.dial_title} ({defense.limits[0]:,} to {defense.limits[1]:,})"}


def _generator_choices(host: Host, generators: list[Generator], space: str) -> dict[str, Any]:
    usable = host.generators_for(generators, space_info(space))
    choices = [(f"{generator.title} ({download_size(generator.download_mb)})", generator.name) for generator in usable]
    return {"choices": [*choices, ("None", SKIP)], "value": usable[0].name if usable else SKIP}
