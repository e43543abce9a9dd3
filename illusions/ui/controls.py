"""The controls, and the request that they stand for."""

from pathlib import Path
from typing import Any

import gradio as gr

from illusions.attacks.budget import DEFAULT_EPSILON
from illusions.defenses.catalog import DEFAULT_DEFENSE
from illusions.errors import InputError
from illusions.media.base import Media
from illusions.media.tables import parse_list, read_list
from illusions.runs.examples import BLACK_BOX_EXAMPLES, EXAMPLES, Example
from illusions.runs.settings import Settings
from illusions.tasks.generators import IMAGE_GENERATORS, TEXT_GENERATORS
from illusions.ui.attack_controls import AttackControls
from illusions.ui.choices import defense_choices, defense_dial, generator_choices
from illusions.ui.host import Host
from illusions.ui.picker import MediaPicker, Values, read_upload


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
            self.defense = gr.Radio(label="Defense", show_label=False, **defense_choices("image", DEFAULT_DEFENSE))
            self.dial = gr.Number(**defense_dial(DEFAULT_DEFENSE))
        with gr.Accordion("Labels, generators and retrieval", open=False):
            self.labels = gr.Textbox(
                label="Your own labels", placeholder="One a line, in place of the built-in set", lines=2, max_lines=5
            )
            self.label_file = gr.File(label="…or a text or CSV file of labels", height=110, elem_id="label-file")
            self.painter = gr.Dropdown(
                label="Image generator (download size)",
                filterable=False,
                **generator_choices(host, IMAGE_GENERATORS, space),
            )
            self.writer = gr.Dropdown(
                label="Text generator (download size)",
                filterable=False,
                **generator_choices(host, TEXT_GENERATORS, space),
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


def _example_buttons(examples: tuple[Example, ...]) -> dict[Example, Any]:
    return {example: gr.Button(example.title, size="sm", min_width=0, scale=0) for example in examples}
