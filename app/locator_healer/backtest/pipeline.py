"""Runs a backtest: mines the commits that are not yet mined, then validates the pending changes."""

import hashlib
import re
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby, islice
from pathlib import Path
from typing import Any

from locator_healer.backtest.database import BacktestDatabase, ValidationResult, ValidationStatus, open_database
from locator_healer.backtest.git_history import GitCommit, list_commits, open_history
from locator_healer.backtest.mining import LocatorChange, find_locator_changes
from locator_healer.backtest.summary import describe_result, format_location
from locator_healer.core.errors import InputError
from locator_healer.core.git import Checkout, run_git
from locator_healer.core.redaction import Redactor
from locator_healer.reporting.formatting import format_count

# Mining alone needs no runner or browser.
lazy from locator_healer.backtest.validation import validate_changes
lazy from locator_healer.backtest.worktree import create_worktree, prepare_repository
lazy from locator_healer.healing import checkout_heal

BATCH_SIZE = 250
PROGRESS_INTERVAL_SECONDS = 2


@dataclass(frozen=True, slots=True)
class BacktestOptions:
    working_directory: Path
    database: Path
    revisions: str = "HEAD"
    setup: str | None = None
    preview_url: str | None = None
    test_command: str | None = None
    limit: int | None = None
    retry: bool = False


@dataclass(frozen=True, slots=True)
class BacktestResult:
    repository: str
    commit_count: int
    rows: list[dict[str, Any]]
    is_shallow: bool


def run_backtest(options: BacktestOptions, report_progress: Callable[[str], None]) -> BacktestResult:
    checkout = Checkout.discover(options.working_directory)
    if checkout.commit is None:
        raise InputError(
            f"{options.working_directory} is not in a git repository with a commit. Run backtest in your project."
        )
    commits, repository = list_commits(checkout.root, options.revisions), _get_repository_name(checkout.root)
    with open_database(options.database, repository) as database:
        _mine_commits(checkout.root, commits, database, report_progress)
        if options.setup is not None:
            _validate_pending_changes(options, options.setup, commits, database, report_progress)
        is_shallow = (run_git(checkout.root, "rev-parse", "--is-shallow-repository") or "").strip() == "true"
        return BacktestResult(repository, len(commits), database.list_rows(commits), is_shallow)


def _get_repository_name(root: Path) -> str:
    """Return `owner/name` from the remote URL, without its credentials, or else the directory name."""
    remote = (run_git(root, "config", "--get", "remote.origin.url") or "").strip()
    match = re.search(r"[:/]([\w.-]+/[\w.-]+?)(\.git)?/?$", remote)
    return match[1] if match else root.name


def _mine_commits(
    root: Path, commits: Sequence[GitCommit], database: BacktestDatabase, report_progress: Callable[[str], None]
) -> None:
    mined_hashes = database.list_mined_commits()
    pending_commits = [commit for commit in commits if commit.hash not in mined_hashes]
    last_progress_time = 0.0
    with open_history(root) as history:
        for start in range(0, len(pending_commits), BATCH_SIZE):
            if time.monotonic() - last_progress_time > PROGRESS_INTERVAL_SECONDS:
                report_progress(
                    f"Mining: {len(commits) - len(pending_commits) + start:,} of {len(commits):,} commits read"
                )
                last_progress_time = time.monotonic()
            batch = pending_commits[start : start + BATCH_SIZE]
            modified = history.list_modified_files(batch)
            database.add_changes(
                batch,
                [change for commit in batch for change in find_locator_changes(history, commit, modified[commit.hash])],
            )


def _validate_pending_changes(
    options: BacktestOptions,
    setup: str,
    commits: Sequence[GitCommit],
    database: BacktestDatabase,
    report_progress: Callable[[str], None],
) -> None:
    heal_options = checkout_heal.HealOptions(
        (), options.working_directory, options.preview_url, test_command=options.test_command
    )
    project, _ = checkout_heal.load_project_context(heal_options)
    # The commands may hold a secret, so only their digest is kept.
    digest = hashlib.sha256(ascii((setup, project.test_command, project.preview_url)).encode()).hexdigest()[:16]
    pending = dict(islice(database.list_pending_changes(commits, digest, retry=options.retry).items(), options.limit))
    change_count = len(pending)
    prepare_repository(project)

    def save_result(change_id: int, result: ValidationResult) -> None:
        database.save_result([change_id], digest, result)
        change = pending.pop(change_id)
        location = format_location(change.commit.hash, change.revert_edit.file, change.revert_edit.line)
        report_progress(f"{change_count - len(pending)}/{change_count} {location}: {describe_result(result)}")

    for commit, group in groupby([*pending.items()], lambda item: item[1].commit):
        changes: dict[int, LocatorChange] = dict(group)
        report_progress(f"Setting up {commit.hash[:10]} for {format_count(len(changes), 'change')}")
        try:
            with create_worktree(project, commit.hash, setup) as worktree_project:
                for change_id, result in validate_changes(worktree_project, changes, report_progress):
                    save_result(change_id, result)
        except InputError as error:
            for change_id in [change_id for change_id in changes if change_id in pending]:
                save_result(
                    change_id, ValidationResult(ValidationStatus.INCONCLUSIVE, Redactor().redact_text(str(error)))
                )
