"""`locator-healer heal`."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

lazy from locator_healer.cli.delivery import run_and_report
lazy from locator_healer.healing.checkout_heal import HealOptions, heal_checkout


def command(
    log: Annotated[list[Path], Option(metavar="FILE...", help="The failed run's output, or its JSON or JUnit report.")],
    more_logs: Annotated[list[Path] | None, typer.Argument(hidden=True, metavar="")] = None,
    preview_url: Annotated[str | None, Option(metavar="URL", help="Where the changed application runs.")] = None,
    artifacts: Annotated[Path | None, Option(metavar="DIR", help="Traces, for when the suite cannot be run.")] = None,
    baseline: Annotated[Path | None, Option(metavar="DIR", help="What `record` wrote, or passing traces.")] = None,
    base_ref: Annotated[str | None, Option(metavar="REF", help="The application's diff since REF is evidence.")] = None,
    test_command: Annotated[str | None, Option(metavar="CMD", help="Starts the runner, if it needs a wrapper.")] = None,
    out: Annotated[Path, Option(metavar="DIR", help="Where the report goes.")] = Path("heal-report"),
    apply: Annotated[bool, Option("--apply", help="Write the proposed edits into the checkout.")] = False,
    pull_request: Annotated[bool, Option("--pull-request", help="Open a pull request on GitHub.")] = False,
) -> None:
    """Find the elements of a failed run again, and propose verified edits."""
    create_options = partial(
        HealOptions,
        logs=[*log, *(more_logs or ())],
        preview_url=preview_url,
        artifacts=artifacts,
        baseline=baseline,
        base_ref=base_ref,
        test_command=test_command,
    )
    run_and_report(
        lambda report_progress: heal_checkout(create_options(report_progress=report_progress)),
        out,
        command_name="heal",
        apply=apply,
        pull_request=pull_request,
    )
