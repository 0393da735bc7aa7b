"""The commands. Each imports its library call only when run, so that `--help` is instant."""

import shlex
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from stereoforge.console import reporting

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)


class Profile(StrEnum):
    SMOKE = "smoke"
    QUICK = "quick"
    LONG = "long"
    STARTER = "starter"
    PAPER = "paper"


@app.callback()
def stereoforge() -> None:
    """Depth from cameras that have no labels."""


@app.command()
def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where the workspace is, or is to be.")],
    profile: Annotated[Profile | None, typer.Option(help="The scale of the run; quick in a new workspace.")] = None,
    data: Annotated[Path | None, typer.Option(metavar="DIR", help="A folder of public datasets; only read.")] = None,
) -> None:
    """Make a workspace for `dvc repro`, or refresh one and keep its settings, edits and results."""
    from stereoforge.workspace import init_workspace

    init_workspace(folder, profile.value if profile else None, data)
    typer.echo(f"The workspace is ready. Run it with: cd {shlex.quote(str(folder))} && dvc repro")


def main() -> None:
    with reporting():
        app()
