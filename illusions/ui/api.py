"""The endpoints that gradio_client can call. They share the page's queue and limits."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import gradio as gr

from illusions.attacks.catalog import DEFAULT_ATTACK
from illusions.errors import IllusionsError, InputError
from illusions.runs.dossier import Dossier
from illusions.runs.examples import ALL_EXAMPLES
from illusions.runs.pipeline import perform
from illusions.runs.recordings import recording
from illusions.runs.run_file import run_bytes
from illusions.runs.settings import SKIP, SUFFIX, Settings
from illusions.runs.verdict import verdict
from illusions.spaces.catalog import space_info
from illusions.ui.picker import read_upload
from illusions.ui.tab import Services
from illusions.ui.worker import Job, Waiting

Reply = tuple[dict[str, Any], str | None, str | None]


def add_endpoints(services: Services) -> None:
    host = services.host
    free_spaces = [name for name in host.spaces if not space_info(name).query_price]  # Nobody is asked about a cost.
    default_space = next(iter(free_spaces), "")

    def craft(
        request: gr.Request,
        source: str,
        target: str = "",
        target_file: str | None = None,
        epsilon: str = "",
        space: str = default_space,
        attack: str = DEFAULT_ATTACK,
        steps: int | None = None,
        queries: int | None = None,
        seed: int = 0,
        generate: bool = True,
    ) -> Iterator[Reply]:
        """Makes an illusion. Gives the results, the illusion and the saved run; until then, only an `activity`."""
        with _in_words():
            if not source or bool(target) == bool(target_file):
                raise InputError("Give a source, and one of target and target_file.")
            media, aim = read_upload(Path(source)), read_upload(Path(target_file)) if target_file else target
            generators: dict[str, Any] = {} if generate else {"image_generator": SKIP, "text_generator": SKIP}
            asked = Settings(
                space=space,
                epsilon=epsilon or None,
                attack=attack,
                steps=steps,
                queries=queries,
                seed=seed,
                **generators,
            )
            settings = host.admit(asked, media.modality)
            job = Job(partial(perform, media, aim, settings), settings, 1, 3)
            with closing(services.worker.stream(request.session_hash, job)) as records:
                for record in records:
                    if isinstance(record, Waiting):
                        yield {"activity": str(record), "ahead": record.ahead}, None, None
                    elif record.activity:
                        yield {"activity": record.activity}, None, None
                    else:
                        yield from _reply(Dossier(record))

    def recorded(example: str) -> Iterator[Reply]:
        """An example's recording, in the form of a finished run. It takes no model and no place in line."""
        yield from _reply(recording(ALL_EXAMPLES[example]))

    with gr.Column(visible=False):
        outputs = [gr.JSON(label="results"), gr.File(label="illusion"), gr.File(label="run")]
        inputs = [
            gr.File(),
            gr.Textbox(""),
            gr.File(),
            gr.Textbox(""),
            gr.Radio(free_spaces, value=default_space or None),
            gr.Textbox(DEFAULT_ATTACK),
            gr.Number(),
            gr.Number(),
            gr.Number(0),
            gr.Checkbox(True),
        ]
        gr.Button().click(craft, inputs, outputs, api_name="craft")
        gr.Button().click(recorded, gr.Radio(list(ALL_EXAMPLES), value="cat"), outputs, api_name="recording")


@contextmanager
def _in_words() -> Iterator[None]:
    try:
        yield
    except IllusionsError as error:
        raise gr.Error(str(error), print_exception=False) from error


def _reply(dossier: Dossier) -> Iterator[Reply]:
    illusion = dossier.run.columns["illusion"].media
    with TemporaryDirectory() as folder:
        (saved := Path(folder, f"run{SUFFIX}")).write_bytes(run_bytes(dossier))
        file = illusion.save(Path(folder, f"illusion{illusion.suffix}"))
        yield {"verdict": verdict(dossier.run), **dossier.run.summary()}, str(file), str(saved)
