"""A heal in a checkout, as the command line and the Action start it."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

from locator_healer.core.errors import InputError
from locator_healer.core.git import Checkout
from locator_healer.core.redaction.classification import find_url_secrets
from locator_healer.core.redaction.local_sources import find_local_secrets
from locator_healer.core.settings import load_settings
from locator_healer.healing.application_source import find_in_application, read_app_diff
from locator_healer.healing.baseline_input import LoadedBaseline, load_baseline_input
from locator_healer.healing.pipeline import heal_failures
from locator_healer.logs.model import Failure
from locator_healer.logs.reader import read_logs
from locator_healer.repair.checkout_notes import run_protected
from locator_healer.repair.context import HealResult, RepairContext
from locator_healer.runners.project import Project, WrongServerError
from locator_healer.runners.protection.session import get_lock_wait_seconds
from locator_healer.runners.registry import detect_from_failures
from locator_healer.source.files import DirectoryFiles
lazy from locator_healer.healing.artifact_heal import create_local_target, heal_from_artifacts


@dataclass(frozen=True, slots=True)
class HealOptions:
    logs: Sequence[Path]
    working_directory: Path = field(default_factory=Path.cwd)
    preview_url: str | None = None
    preview_headers: Mapping[str, str] = field(default_factory=dict)
    artifacts: Path | None = None
    baseline: Path | None = None
    is_baseline_downloaded: bool = False
    """The Action downloaded `baseline`, so an unreadable shard is a note instead of an error."""
    base_ref: str | None = None
    test_command: str | None = None
    report_progress: Callable[[str], None] = lambda _: None


def heal_checkout(options: HealOptions) -> HealResult:
    """Heal the failures in `options.logs`. The checkout is not modified and no report is written."""
    return run_protected(options.working_directory, "heal", partial(_run_heal, options))


def _run_heal(options: HealOptions) -> HealResult:
    log_summary = read_logs(options.logs)
    project, context = load_project_context(options, log_summary.failures)
    files = DirectoryFiles(project.root)
    try:
        runner = detect_from_failures(log_summary.failures).create_runner(project, log_summary.failures)
        return heal_failures(log_summary, runner, files, context)
    except InputError as error:
        if options.artifacts is None or isinstance(error, WrongServerError):
            raise
        context.report_progress("The suite cannot be run here, so its traces are used")
        log_summary = replace(log_summary, notes=(*log_summary.notes, f"The suite was not run. {error}"))
        return heal_from_artifacts(
            log_summary, options.artifacts, files, context, project.settings, create_local_target(project)
        )


def load_project_context(options: HealOptions, failures: Sequence[Failure] = ()) -> tuple[Project, RepairContext]:
    if options.artifacts and not options.artifacts.is_dir():
        raise InputError(f"{options.artifacts} is not a directory. Pass the directory that contains the run's traces.")
    checkout = Checkout.discover(options.working_directory)
    settings = load_settings(checkout.root)
    preview_url = _validate_preview_url(options.preview_url.strip()) if options.preview_url else None
    command = options.test_command or settings.test_command
    project = Project(
        checkout.root, options.working_directory.resolve(), settings, preview_url, options.preview_headers, command
    )
    secrets = (
        *options.preview_headers.values(),
        *find_url_secrets(preview_url or ""),
        *find_local_secrets(checkout.root),
    )
    loaded = LoadedBaseline()
    if options.baseline:
        files = DirectoryFiles(checkout.root)
        loaded = load_baseline_input(
            options.baseline, files, failures, secrets, is_downloaded=options.is_baseline_downloaded
        )
    notes = list(loaded.notes)
    if options.base_ref == "":
        notes.append("--base-ref is empty, so the application's diff was not used. Pass a branch or a commit.")
    diff = read_app_diff(checkout.root, options.base_ref, notes.append) if options.base_ref else None
    return project, RepairContext(
        commit=checkout.commit,
        preview_url=preview_url,
        baseline=loaded.baseline,
        diff=diff,
        notes=tuple(notes),
        deadline=time.monotonic() + settings.time_budget_minutes * 60 - get_lock_wait_seconds(),
        report_progress=options.report_progress,
        find_in_application=partial(find_in_application, checkout.root),
        secrets=secrets,
    )


def _validate_preview_url(url: str) -> str:
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return url
    except ValueError:
        pass
    raise InputError("The preview's URL must look like https://host or http://localhost:3000.")
