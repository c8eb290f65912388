"""`locator-healer action`."""

from typing import Annotated, Literal

import typer

lazy from locator_healer.action.steps import run_step


def command(step: Annotated[Literal["gather", "heal", "publish", "review"], typer.Argument()]) -> None:
    """Run one step of the GitHub Action. Only action.yml calls this."""
    raise typer.Exit(run_step(step))
