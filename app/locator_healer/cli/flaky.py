"""`locator-healer flaky`."""

from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

lazy from locator_healer.cli.delivery import run_and_report
lazy from locator_healer.flaky.inputs import analyze_flakes_in_checkout
lazy from locator_healer.healing.checkout_heal import HealOptions


def command(
    reports: Annotated[list[Path], Argument(metavar="REPORT...", help="Logs, JSON or JUnit reports, or directories.")],
    preview_url: Annotated[str | None, Option(metavar="URL", help="Where the application runs.")] = None,
    artifacts: Annotated[Path | None, Option(metavar="DIR", help="The runs' traces, for rare flakes.")] = None,
    test_command: Annotated[str | None, Option(metavar="CMD", help="Starts the runner, if it needs a wrapper.")] = None,
    repeats: Annotated[int, Option(metavar="N", min=2, max=200, help="How often a repair must pass in a row.")] = 10,
    out: Annotated[Path, Option(metavar="DIR", help="Where the report goes.")] = Path("heal-report"),
    apply: Annotated[bool, Option("--apply", help="Write the proposed edits into the checkout.")] = False,
    pull_request: Annotated[bool, Option("--pull-request", help="Open a pull request on GitHub.")] = False,
) -> None:
    """Explain why tests both pass and fail on one commit, and repair unstable locators."""
    create_options = partial(
        HealOptions, reports, preview_url=preview_url, artifacts=artifacts, test_command=test_command
    )
    run_and_report(
        lambda report_progress: analyze_flakes_in_checkout(create_options(report_progress=report_progress), repeats),
        out,
        command_name="flaky",
        apply=apply,
        pull_request=pull_request,
    )
