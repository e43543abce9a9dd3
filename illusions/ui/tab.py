"""What the tabs share: a banner that says what went wrong, and a way to stream a job into their parts."""

import logging
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from functools import wraps
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import gradio as gr

from illusions.errors import IllusionsError
from illusions.media.base import Media
from illusions.runs.record import Run
from illusions.runs.settings import SKIP
from illusions.ui.controls import Controls
from illusions.ui.desks import Desk, Desks
from illusions.ui.host import Host
from illusions.ui.picker import QUIET, Values
from illusions.ui.worker import Job, Waiting, Worker
from illusions.views import board

Updates = Iterator[Values]


@dataclass(frozen=True)
class Services:
    host: Host
    controls: Controls
    worker: Worker
    desks: Desks


def guarded(work: Callable[..., Updates]) -> Callable[..., Updates]:
    """Puts a failure, in words, in the tab's banner. Everything else on the page stays as it was."""

    @wraps(work)
    def told(tab: "Tab", *arguments: Any) -> Updates:
        try:
            yield from work(tab, *arguments)
        except IllusionsError as error:
            yield {tab.headline: board.banner(str(error), "error")}
        except Exception as error:
            logging.getLogger(__name__).exception("The run failed")
            words = f"The run failed ({type(error).__name__}). The server's log has the details."
            yield {tab.headline: board.banner(words, "error")}

    return told


class Tab:
    title: str
    name: str  # Of its board, in the page's ids.
    welcome: tuple[str, str]  # The banner's words and its hint, while there is nothing to show.

    def __init__(self, services: Services) -> None:
        self.host, self.controls, self.worker, self.desks = vars(services).values()
        self.downloads: set[Any] = set()
        with gr.Tab(self.title, id=self.name) as self.tab:
            with gr.Row(elem_classes="top"):
                self.headline = gr.HTML(self.greeting(), elem_id=f"{self.name}-headline")
                self.lay_out_actions()
            self.lay_out_board()
        self.outputs = {self.headline, *self.boards(), *self.downloads}

    def lay_out_actions(self) -> None:
        """Beside the banner."""

    def lay_out_board(self) -> None:
        self.board = gr.HTML(elem_id=self.name)

    def boards(self) -> list[Any]:
        return [self.board]

    def greeting(self) -> str:
        return board.banner(self.welcome[0], "", self.welcome[1])

    def emptied(self) -> Values:
        return {self.headline: self.greeting(), self.board: ""} | dict.fromkeys(self.downloads, _offer(None, ""))

    def download_button(self, label: str, name: str) -> Any:
        self.downloads.add(button := gr.DownloadButton(label, interactive=False, elem_id=name))
        return button

    def on(self, triggers: Any, work: Callable[..., Updates], inputs: Any = None) -> Any:
        return gr.on(triggers, work, inputs, self.outputs, **QUIET)

    def admitted(self, desk: Desk, evades: bool = False) -> Run:
        """The desk's run, to go on from. It may be from a file, so its settings are as untrusted as a request's."""
        run = desk.dossier.run
        self.host.refuse_paid(run.settings.space)
        usable: dict[str, Any] = {
            task: name if (name := getattr(run.settings, task)) in (*self.host.generators, SKIP) else None
            for task in ("image_generator", "text_generator")
        }
        return replace(run, settings=self.host.admit(replace(run.settings, **usable), run.source.modality, evades))

    def send(self, values: Values) -> Updates:
        """A download button is given its Media, or None."""
        with TemporaryDirectory() as folder:
            yield values | {button: _offer(values[button], folder) for button in self.downloads & values.keys()}

    def stream(self, request: gr.Request, job: Job, show: Callable[[Any], Values]) -> Updates:
        """Sends only what has changed. Once `show` gives nothing, the job is no longer wanted, and is stopped."""
        shown: Values = {}
        with closing(self.worker.stream(request.session_hash, job)) as records:
            for record in records:
                now = (
                    {self.headline: board.banner(str(record), "busy")} if isinstance(record, Waiting) else show(record)
                )
                if not now:
                    return
                looks = {part: getattr(value, "fingerprint", value) for part, value in now.items()}
                if changes := {part: now[part] for part in now if part not in shown or shown[part] != looks[part]}:
                    yield from self.send(changes)
                shown = looks


def _offer(media: Media | None, folder: str) -> Any:
    return gr.update(value=media and str(media.save(Path(folder, f"illusion{media.suffix}"))), interactive=bool(media))


def actions(width: int = 220) -> Any:
    return gr.Column(scale=0, min_width=width, elem_classes="actions")
