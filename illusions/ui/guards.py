"""Gradio would fetch any address that a visitor gives in place of a file. These refuse it."""

import re
from collections.abc import Awaitable, Callable
from typing import Any

import gradio as gr
from gradio_client.utils import is_file_obj, is_http_url_like, traverse
from starlette.middleware import Middleware
from starlette.responses import PlainTextResponse

REFUSAL = "Upload the file itself: this server fetches no addresses."


class UploadsOnly(gr.Blocks):
    async def preprocess_data(self, block_fn: Any, inputs: list[Any], *rest: Any, **options: Any) -> Any:
        traverse(inputs, _check_file, is_file_obj)
        return await super().preprocess_data(block_fn, inputs, *rest, **options)


def _check_file(file: dict[str, Any]) -> None:
    if is_http_url_like(file["path"]) or file.get("is_stream"):
        raise gr.Error(REFUSAL, print_exception=False)


def _no_relaying(app: Callable[..., Awaitable[None]]) -> Callable[..., Awaitable[None]]:
    async def guarded(scope: dict[str, Any], receive: Any, send: Any) -> None:
        names_address = re.search("https?:/", scope.get("path", ""), re.IGNORECASE)
        await (PlainTextResponse(REFUSAL, 403) if names_address else app)(scope, receive, send)

    return guarded


NO_RELAYING = Middleware(_no_relaying)  # Of /file=https://…
