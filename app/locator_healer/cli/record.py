"""`locator-healer record`."""

import os
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

import typer

lazy from locator_healer.action.job import write_annotation
lazy from locator_healer.healing.recording import record_baseline


def command(
    test_command: Annotated[list[str], typer.Argument(metavar="-- TEST COMMAND...", help="Your usual test command.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the baseline goes. Shards may share it.")],
) -> None:
    """Run the tests unchanged, and store the element of each locator as a baseline for `heal`."""
    recording = record_baseline(test_command, Path.cwd(), out)
    if recording.locator_count:
        message = f"recorded {recording.locator_count} locators of {recording.test_count} passing tests in {out}"
        typer.echo(f"locator-healer: {message}.", err=True)
    for warning in recording.warnings:
        _print_warning(warning)
    raise typer.Exit(recording.exit_status)


def _print_warning(message: str) -> None:
    """The exit status is the tests' own, so in GitHub Actions an annotation makes the warning visible."""
    typer.secho(f"locator-healer: WARNING: {message}", err=True, fg="yellow", bold=True)
    if os.environ.get("GITHUB_ACTIONS") == "true":
        with redirect_stdout(sys.stderr):  # stdout may be the runner's JSON report
            write_annotation("warning", message)
