"""The `illusions` command. Each subcommand imports what it needs, so that `--help` is instant."""

import sys
from typing import Annotated

from typer import Context, Option, Typer

from illusions.cli import commands, evaluate, saved, train
from illusions.errors import IllusionsError, InputError
from illusions.spaces.catalog import DEFAULT_SPACE

app = Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
app.add_typer(commands.app)
app.add_typer(saved.app)
app.add_typer(evaluate.app)
app.add_typer(train.app, name="train")


@app.callback(invoke_without_command=True)
def serve(
    context: Context,
    port: int | None = None,
    space: Annotated[str | None, Option(help="The space to start with.")] = None,
) -> None:
    """Adversarial illusions in multi-modal embeddings. With no command, serves the page."""
    if context.invoked_subcommand is None:
        from illusions.ui.page import Page

        Page(space).launch(server_port=port)
    elif space not in (None, DEFAULT_SPACE):
        raise InputError(f"Put --space after the command: illusions {context.invoked_subcommand} --space {space}")


def main() -> None:
    try:
        app()
    except (IllusionsError, OSError) as error:
        sys.exit(f"illusions: {error}")
