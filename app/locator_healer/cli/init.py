"""`locator-healer init`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

lazy from locator_healer.core.git import Checkout
lazy from locator_healer.onboarding.initialization import initialize_repository


def command(
    workflow: Annotated[Path | None, Option(metavar="FILE", help="The workflow that runs the E2E tests.")] = None,
    action: Annotated[str | None, Option(metavar="OWNER/NAME@SHA", help="Where this Action is kept.")] = None,
    force: Annotated[bool, Option("--force", help="Replace the workflows that `init` wrote before.")] = False,
) -> None:
    """Write the workflows and settings that heal this repository's failed runs."""
    for line in initialize_repository(Checkout.discover(Path.cwd()).root, workflow, action, force=force):
        typer.echo(line)
