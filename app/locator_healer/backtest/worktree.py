"""Checks out and sets up an old commit in a temporary git worktree."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from locator_healer.core.errors import InputError
from locator_healer.core.git import run_git
from locator_healer.core.urls import get_origin
from locator_healer.runners.processes import create_temp_directory, run_captured
from locator_healer.runners.project import Project

SERVER_TIMEOUT_SECONDS = 60
"""How long a server that the setup command started may take to listen."""
CHECKOUT_VARIABLE = "LOCATOR_HEALER_CHECKOUT"

_WORKTREE_NAME = "locator-healer-backtest"


@contextmanager
def create_worktree(project: Project, commit: str, setup: str) -> Iterator[Project]:
    """Yield `project` at `commit`, after running `setup`, whose processes are terminated on exit or after a kill."""
    with create_temp_directory() as temp_directory:
        root = temp_directory / _WORKTREE_NAME
        try:
            disable_hooks = ("-c", f"core.hooksPath={os.devnull}")
            if run_git(project.root, *disable_hooks, "worktree", "add", "--detach", str(root), commit) is None:
                raise InputError(f"Git could not check out {commit[:10]} in a worktree. Fetch the full history.")
            directory = root / project.working_directory.relative_to(project.root)
            worktree_project = replace(project, root=root, working_directory=directory if directory.is_dir() else root)
            environment = {
                **worktree_project.build_environment(worktree_project.working_directory),
                CHECKOUT_VARIABLE: str(project.root),
            }
            deadline = time.monotonic() + project.settings.time_budget_minutes * 60
            process = run_captured(setup, worktree_project.working_directory, environment, temp_directory, deadline)
            if process.exit_status != 0:
                cause = "timed out" if process.exit_status is None else f"ended with status {process.exit_status}"
                raise InputError(f"The setup command {cause}. It printed: {' '.join(process.output.split())[-300:]}")
            if not project.test_command:
                _wait_for_preview(worktree_project)
            yield worktree_project
        finally:
            run_git(project.root, "worktree", "remove", "--force", str(root))


def _wait_for_preview(project: Project) -> None:
    deadline = time.monotonic() + SERVER_TIMEOUT_SECONDS
    while not _is_preview_reachable(project) and time.monotonic() < deadline:
        time.sleep(0.2)
    project.require_preview_reachable()


def _is_preview_reachable(project: Project) -> bool:
    try:
        project.require_preview_reachable()
    except InputError:
        return False
    return True


def prepare_repository(project: Project) -> None:
    """Remove the worktrees of a killed run, and reject a preview server that is already running."""
    for line in (run_git(project.root, "worktree", "list", "--porcelain") or "").splitlines():
        path = Path(line.removeprefix("worktree "))
        if path.name == _WORKTREE_NAME and not path.exists():
            run_git(project.root, "worktree", "remove", "--force", str(path))
    if project.preview_url and _is_preview_reachable(project):
        raise InputError(
            f"Something already answers at {get_origin(project.preview_url)}, so the old commits would be "
            "tested against it. Stop it, and let the setup command start each commit's own application there."
        )
