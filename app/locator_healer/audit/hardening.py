"""`audit --harden`: observes a passing run, and passes stable replacements for its locators to the repair pipeline."""

import time
from collections.abc import Iterable, Sequence
from dataclasses import replace

from locator_healer.audit.observer import HardeningObserver
from locator_healer.audit.scoring import AuditEntry
from locator_healer.core.errors import InputError
from locator_healer.core.locations import TestId
from locator_healer.core.report import Edit
from locator_healer.generation.suggestions import LocatorSuggestion
from locator_healer.healing.checkout_heal import HealOptions, load_project_context
from locator_healer.locators.model import Dialect
from locator_healer.repair.analysis import ElementMatch
from locator_healer.repair.context import HealResult
from locator_healer.repair.pipeline import RepairPipeline
from locator_healer.repair.policy import DecidedEdit, is_verifiable
from locator_healer.reporting.formatting import format_count
from locator_healer.runners.protocol import RunResult, Verifier
from locator_healer.runners.registry import get_adapter, select_most_common
from locator_healer.source.files import DirectoryFiles
from locator_healer.source.protocol import LocatorRewrite
from locator_healer.source.registry import format_locator

OBSERVATION_TIME_SHARE = 0.5
"""The share of the time budget for the observed run. The rest is reserved for verification."""


def harden_checkout(options: HealOptions, entries: Sequence[AuditEntry], threshold: float) -> HealResult:
    """Harden the suite of the framework that has the most fragile `entries`. The checkout is not modified."""
    started_at = time.monotonic()
    project, context = load_project_context(options)
    files = DirectoryFiles(project.root)
    candidates = [entry for entry in entries if entry.fragility is None or entry.exceeds_threshold(threshold)]
    frameworks = [entry.framework for entry in candidates or entries]
    adapter = select_most_common(map(get_adapter, frameworks))
    framework = adapter.framework
    if not candidates:
        pipeline = RepairPipeline(files, Dialect(framework), context, started_at)
        return pipeline.build_result("harden", "rehearsal", notes=[f"No locator has a fragility over {threshold:.2f}."])

    runner = adapter.create_runner(project)
    pipeline = RepairPipeline(files, runner.dialect, context, started_at)
    if not project.test_command and not adapter.can_start_server:
        project.require_preview_reachable()
    own_entries = [entry for entry in entries if entry.framework == framework]
    observer = HardeningObserver(own_entries, runner.dialect, threshold)
    paths = {entry.location.file for entry in candidates if entry.framework == framework}
    edits, notes = _find_and_verify_edits(pipeline, runner, observer, paths)
    if len(set(frameworks)) > 1:
        notes.append(f"Only the {framework.title()} suite was run. Pass the other suite's directory to harden it too.")
    result = pipeline.build_result("harden", "rehearsal", edits, notes=map(pipeline.report_builder.redact_text, notes))
    return result.copy_with_report_fields(edits=tuple(map(_mark_tests_as_passing, result.report.edits)))


def _find_and_verify_edits(
    pipeline: RepairPipeline, verifier: Verifier, observer: HardeningObserver, paths: Iterable[str]
) -> tuple[list[DecidedEdit], list[str]]:
    """Return the verified edits for the locators in `paths`, and the notes for the report.

    No test is broken, so an edit that has a problem is dropped instead of being held for review.
    """
    passed_tests, failed_tests = _run_observed_tests(pipeline, verifier, observer, paths)
    notes = []
    if failed_tests:
        count_text = format_count(len(failed_tests), "test")
        notes.append(f"The locators of {count_text} that failed, such as `{min(failed_tests)}`, were not changed.")
    matches = (_filter_suggestions(match, pipeline) for match in observer.list_matches(passed_tests))
    plans = pipeline.plan_edits((match for match in matches if match.suggestions), are_observed=True)
    plans = [plan for plan in plans if not any(test in plan.selection for test in failed_tests)]
    edits = []
    for edit in pipeline.verify_edits(plans, verifier, failed_tests):
        if is_verifiable(edit.plan, edit.verification):
            edits.append(edit)
        else:
            notes.append(f"The edit at `{edit.plan.location}` was dropped. {edit.decision.message}")
    return edits, notes


def _run_observed_tests(
    pipeline: RepairPipeline, verifier: Verifier, observer: HardeningObserver, paths: Iterable[str]
) -> tuple[set[TestId], set[TestId]]:
    """Run the specs that depend on `paths`, and return the tests that passed and those that failed."""
    pipeline.context.report_progress("Running the tests that use fragile locators")
    deadline = pipeline.compute_deadline(OBSERVATION_TIME_SHARE)
    selection = pipeline.codebase.select_dependent_specs(paths)
    run = verifier.run_tests(selection, {}, deadline, observer=observer.step_observer)
    pipeline.add_runs(run)
    failed_tests = {attempt.test for attempt in run.attempts if attempt.status == "failed"}
    passed_tests = {attempt.test for attempt in run.attempts if attempt.status == "passed"} - failed_tests
    if not passed_tests:
        message = f"--harden needs a passing run, and no test passed. {_explain_failed_run(run)}"
        raise InputError(pipeline.redactor.redact_text(message))
    return passed_tests, failed_tests


def _filter_suggestions(match: ElementMatch, pipeline: RepairPipeline) -> ElementMatch:
    """Return `match` without the suggestions that contain a secret or would leave a variable unused."""

    def is_writable(suggestion: LocatorSuggestion) -> bool:
        if pipeline.redactor.contains_secret(format_locator(suggestion.locator, pipeline.dialect)):
            return False
        rewrite = pipeline.codebase.rewrite_locator(match.usage.links, suggestion.locator)
        return isinstance(rewrite, LocatorRewrite) and rewrite.preserves_variables

    return replace(match, suggestions=tuple(filter(is_writable, match.suggestions)))


def _explain_failed_run(run: RunResult) -> str:
    for attempt in run.attempts:
        if attempt.status == "failed":
            return f"`{attempt.test}` failed with: {attempt.error.partition('\n')[0][:300]}"
    return next(iter(run.omitted_tests.values()), "No test that the config runs uses a fragile locator.")


def _mark_tests_as_passing(edit: Edit) -> Edit:
    """Return `edit` with no failed or newly passing test, since all its tests passed with the old locator too."""
    verification = edit.verification
    if verification:
        passing_tests = tuple(sorted((*verification.newly_passing, *verification.still_passing)))
        verification = verification.copy_with(newly_passing=(), still_passing=passing_tests, required_held_edits=())
    return edit.copy_with(tests=(), verification=verification)
