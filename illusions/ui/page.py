"""Lays out the page and serves it."""

import os
from importlib import import_module
from pathlib import Path
from typing import Any

import gradio as gr

from illusions.ui.api import add_endpoints
from illusions.ui.controls import Controls
from illusions.ui.desks import Desks
from illusions.ui.guards import NO_RELAYING, UploadsOnly
from illusions.ui.host import Host
from illusions.ui.stage import Stage
from illusions.ui.tab import Services
from illusions.ui.worker import Worker

TITLE = "Adversarial Illusions"
TAGLINE = "A change too faint to notice makes a model see, or hear, something else."
SPARE_THREADS = 40  # For all that does not wait in line.
SESSIONS = 200  # Gradio keeps each one's last outputs.


class Page:
    def __init__(self, space: str | None = None) -> None:
        self.host = host = Host.from_environment(space)
        on_zero_gpu = os.environ.get("SPACES_ZERO_GPU", "").lower() in ("1", "t", "true")
        self.worker = import_module("illusions.ui.zero_gpu").ZeroGpuWorker(host) if on_zero_gpu else Worker(host)
        expiry = 60 * host.expiry_minutes
        self.blocks = UploadsOnly(
            title=TITLE, fill_width=True, analytics_enabled=False, delete_cache=(min(expiry, 600), expiry)
        )
        with self.blocks:
            with gr.Row(elem_id="page"):
                with gr.Column(elem_id="controls", scale=0, min_width=380):
                    gr.HTML(f"<h1>{TITLE}</h1><p>{TAGLINE}</p>", elem_id="title")
                    controls = Controls(host)
                with gr.Column(elem_id="stage", min_width=720):
                    services = Services(host, controls, self.worker, Desks(expiry))
                    stage = Stage(services)
            stage.connect(self.blocks)
            add_endpoints(services)
        # The worker keeps the line for models, so that nothing else waits behind an attack.
        self.blocks.queue(default_concurrency_limit=None, max_size=10 * SPARE_THREADS)

    def launch(self, **options: Any) -> Any:
        self.worker.start()
        here, shared = Path(__file__).parent, Path(__file__).parent.with_name("views")
        return self.blocks.launch(
            theme=gr.themes.Base(
                primary_hue="orange",
                neutral_hue="slate",
                radius_size="lg",
                font=["system-ui", "sans-serif"],
                font_mono=["ui-monospace", "monospace"],
            ),
            css_paths=[shared / "palette.css", shared / "curve.css", *sorted(here.glob("*.css"))],
            head="".join(f"<script>{script.read_text('utf-8')}</script>" for script in sorted(here.glob("*.js"))),
            max_file_size=self.host.max_upload_mb * 10**6,
            max_threads=self.host.max_queue + SPARE_THREADS,
            state_session_capacity=SESSIONS,
            app_kwargs={"middleware": [NO_RELAYING]},
            share=False,
            ssr_mode=False,
            run_history=False,
            enable_monitoring=False,
            footer_links=[],
            **options,
        )
