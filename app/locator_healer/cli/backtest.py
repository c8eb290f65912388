"""`locator-healer backtest`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

lazy from locator_healer.backtest import summary
lazy from locator_healer.backtest.pipeline import BacktestOptions, run_backtest
lazy from locator_healer.core.errors import InputError
lazy from locator_healer.reporting.terminal import show_progress


def command(
    revisions: Annotated[str, Argument(metavar="[REVISIONS]", help="A branch, or a range such as v1..main.")] = "HEAD",
    db: Annotated[Path, Option(metavar="FILE", help="The SQLite database; a run resumes it.")] = Path("backtest.db"),
    setup: Annotated[
        str | None, Option(metavar="CMD", help="Prepares a commit's worktree. Without it, changes are only listed.")
    ] = None,
    preview_url: Annotated[str | None, Option(metavar="URL", help="Where --setup starts the application.")] = None,
    test_command: Annotated[str | None, Option(metavar="CMD", help="Starts the runner, if it needs a wrapper.")] = None,
    limit: Annotated[int | None, Option(metavar="N", min=1, help="Validate at most N changes, newest first.")] = None,
    retry: Annotated[bool, Option("--retry", help="Validate the inconclusive changes again.")] = False,
    as_json: Annotated[bool, Option("--json", help="Print every change as JSON.")] = False,
) -> None:
    """Find the locator changes in the git history, and what `heal` would have done about them."""
    if setup is None and (preview_url or test_command or limit or retry):
        raise InputError("--preview-url, --test-command, --limit and --retry go with --setup.")
    options = BacktestOptions(Path.cwd(), db, revisions, setup, preview_url, test_command, limit, retry)
    with show_progress() as report_progress:
        result = run_backtest(options, report_progress)
    if as_json:
        typer.echo(summary.format_json(result.rows, result.repository, result.commit_count))
    else:
        typer.echo(summary.format_text(result.rows, result.commit_count, db, is_shallow=result.is_shallow))
