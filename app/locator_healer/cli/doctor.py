"""`locator-healer doctor`."""

from pathlib import Path
from typing import Annotated

import typer

lazy from locator_healer.onboarding.doctor import run_doctor_checks


def command(
    preview_url: Annotated[str | None, typer.Option(metavar="URL", help="A preview to check too.")] = None,
) -> None:
    """Check the runner, browser, token, repository settings and preview, and say how to fix each problem."""
    problem_count = 0
    for finding in run_doctor_checks(Path.cwd(), preview_url):
        typer.echo(str(finding))
        if finding.state == "problem":
            problem_count += 1
    raise typer.Exit(2 if problem_count else 0)
