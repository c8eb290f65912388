"""`locator-healer publish`."""

from pathlib import Path
from typing import Annotated

import typer

lazy from locator_healer.automation.local_checkout import publish_report_directory
lazy from locator_healer.core.git import Checkout, run_git
lazy from locator_healer.core.settings import load_settings
lazy from locator_healer.reporting.escape import escape_log_line
lazy from locator_healer.reporting.pull_request import render_pull_request
lazy from locator_healer.reporting.report_directory import load_report


def command(
    report: Annotated[Path, typer.Argument(metavar="DIR", help="The directory that `heal` wrote.")] = Path(
        "heal-report"
    ),
    branch: Annotated[str | None, typer.Option(metavar="NAME", help="Base branch. Default: the current one.")] = None,
    repository: Annotated[str | None, typer.Option(metavar="OWNER/NAME", help="Default: the `origin` remote.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Print the pull request's text; change nothing.")] = False,
) -> None:
    """Open or update the pull request for a report."""
    root = Checkout.discover(Path.cwd()).root
    if dry_run:
        branch_name = branch or (run_git(root, "branch", "--show-current") or "").strip() or "main"
        markdown = render_pull_request(load_report(report), branch_name, load_settings(root))
        typer.echo("\n".join(map(escape_log_line, markdown.splitlines())))
        return
    typer.echo(publish_report_directory(report, root, branch, repository).summary)
