"""Validates one commit's changes with ReproBreak's three runs: `fixed`, `reproduce_break` and `overwrite`."""

import operator
import re
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial, reduce

from locator_healer.backtest.database import ValidationResult, ValidationStatus
from locator_healer.backtest.element_comparison import ElementComparison
from locator_healer.backtest.mining import LocatorChange
from locator_healer.core.errors import InputError
from locator_healer.core.locations import Framework, RunSelection, TestId, TextEdit
from locator_healer.core.outcomes import Outcome, Reason
from locator_healer.core.redaction import Redactor
from locator_healer.core.report import Report
from locator_healer.healing.application_source import read_app_diff
from locator_healer.healing.pipeline import heal_failures
from locator_healer.locators.model import Dialect
from locator_healer.logs.model import Failure, LogSummary
from locator_healer.repair.context import RepairContext
from locator_healer.repair.planning import create_selection
from locator_healer.repair.verification import compute_edited_files
from locator_healer.runners.project import Project
from locator_healer.runners.protocol import RunAttempt, RunResult
from locator_healer.runners.registry import get_adapter
from locator_healer.source.files import DirectoryFiles
from locator_healer.source.registry import apply_text_edits, create_codebase
from locator_healer.source.text_edits import relocate_text_edit

# Limits per change: the specs and tests run with the author's locator, and the tests re-run with the old one.
MAX_SPECS = 3
MAX_TESTS = 10
MAX_REVERTED_TESTS = 3

_SCRIPT_ERROR = re.compile(r"\b(Reference|Type|Syntax)Error\b|\bis not (defined|a function)\b")
_VERIFIED_REASONS = (Reason.VERIFIED, Reason.ASSERTION_TARGET)


class ChangeValidator:
    """Validates the changes of one commit in one framework. `project` is that commit's worktree."""

    def __init__(
        self, project: Project, changes: Sequence[LocatorChange], report_progress: Callable[[str], None]
    ) -> None:
        self.redactor = Redactor()
        self._project = project
        self._report_progress = report_progress
        self._files = DirectoryFiles(project.root)
        self._framework, self._commit = changes[0].framework, changes[0].commit
        codebase = create_codebase(self._files, Dialect(self._framework))
        self._revert_edits = {change: self._relocate_edit(change.revert_edit) for change in changes}
        self._selections = {
            change: _limit_selection(codebase.find_usages([revert_edit]).selection)
            for change, revert_edit in self._revert_edits.items()
            if revert_edit
        }
        combined_selection = reduce(operator.or_, self._selections.values(), RunSelection())
        # The specs tell the runner which package of a monorepo is meant.
        specs = combined_selection.specs | {location.file for location in combined_selection.tests}
        hints = [_build_failure(RunAttempt(TestId(spec, ()), "failed"), self._framework) for spec in sorted(specs)]
        self._adapter = get_adapter(self._framework)
        self._runner = self._adapter.create_runner(project, hints)
        self._fixed_run = self._run_tests("fixed", combined_selection) if specs else RunResult()

    def validate_change(self, change: LocatorChange) -> ValidationResult:
        revert_edit = self._revert_edits[change]
        if revert_edit is None:
            return ValidationResult(
                ValidationStatus.INCONCLUSIVE,
                f"The setup command changed `{change.revert_edit.file}`. Make it leave tests as they are.",
            )
        attempts = [attempt for attempt in self._fixed_run.attempts if attempt.test in self._selections[change]]
        fixed_failures = [attempt for attempt in attempts if attempt.status == "failed"]
        passed_tests = {attempt.test for attempt in attempts if attempt.status == "passed"}
        if not passed_tests:
            message = (
                f"With the author's locator the test fails: {_get_error_line(fixed_failures[0])}"
                if fixed_failures
                else "No test that the config runs uses the locator."
            )
            return ValidationResult(ValidationStatus.INCONCLUSIVE, message, fixed="failed" if fixed_failures else None)
        tests = sorted(passed_tests, key=lambda test: (not self._uses_edited_line(test, revert_edit), test))[
            :MAX_REVERTED_TESTS
        ]
        with self._revert_temporarily(revert_edit):
            run = self._run_tests("reproduce_break", create_selection(tests))
            finished_attempts = [
                attempt for attempt in run.attempts if attempt.test in passed_tests and attempt.status != "skipped"
            ]
            failed_attempts = [attempt for attempt in finished_attempts if attempt.status == "failed"][
                :MAX_REVERTED_TESTS
            ]
            if not finished_attempts or any(_SCRIPT_ERROR.search(attempt.error) for attempt in failed_attempts):
                error = _get_error_line(failed_attempts[0]) if failed_attempts else ""
                message = f"The old code no longer runs in this commit. {error}"
                return ValidationResult(ValidationStatus.INCONCLUSIVE, message.strip(), "passed")
            if not failed_attempts:
                return ValidationResult(ValidationStatus.NOT_A_BREAK, "", "passed", "passed")
            return self._run_heal(ValidationResult(ValidationStatus.BREAK, "", "passed", "failed"), failed_attempts)

    def _run_heal(self, validation_result: ValidationResult, failed_attempts: Sequence[RunAttempt]) -> ValidationResult:
        self._report_progress("overwrite: healing")
        failures = tuple(_build_failure(attempt, self._framework) for attempt in failed_attempts)
        diff = read_app_diff(self._project.root, self._commit.parent)
        context = RepairContext(
            self._commit.hash, self._project.preview_url, diff=diff, deadline=self._compute_deadline()
        )
        report = heal_failures(
            LogSummary(failures), self._adapter.create_runner(self._project, failures), self._files, context
        ).report
        result = min(report.results, key=lambda result: [*Outcome].index(result.outcome))
        edits = [edit for edit in report.edits if edit.id in result.edits]
        validation_result = replace(
            validation_result, detail=result.summary, overwrite=result.outcome, reason=result.reason
        )
        if not edits:
            return validation_result
        # An edit that the heal did not run is not run here either.
        is_safe = all(edit.reason in _VERIFIED_REASONS for edit in edits)
        same_element = self._compare_with_author(report, result.test, result.edits) if is_safe else None
        return replace(
            validation_result,
            healed_locator=" … ".join(edit.chosen_option.locator for edit in edits),
            same_element=same_element,
        )

    def _compare_with_author(self, report: Report, test: TestId, edit_ids: Sequence[str]) -> bool | None:
        edited_files = compute_edited_files(
            (text_edit for edit in report.edits if edit.id in edit_ids for text_edit in edit.chosen_option.text_edits),
            self._files,
        )
        comparison = ElementComparison(self._fixed_run.usages)
        self._report_progress("overwrite: comparing the elements")
        # The old locator may have moved the test away from the line at which this runner listed it.
        original_tests = [attempt.test for attempt in self._fixed_run.attempts if attempt.test == test]
        run = self._runner.run_tests(
            create_selection(original_tests), edited_files, self._compute_deadline(), observer=comparison.step_observer
        )
        return comparison.is_same_element(
            run.usages, {attempt.test for attempt in run.attempts if attempt.status == "passed"}
        )

    def _run_tests(self, mode: str, selection: RunSelection) -> RunResult:
        self._report_progress(f"{mode}: running the tests")
        run = self._runner.run_tests(selection, {}, self._compute_deadline())
        self.redactor.add_secrets(*run.secrets)
        return run

    def _compute_deadline(self) -> float:
        return time.monotonic() + self._project.settings.time_budget_minutes * 60

    def _uses_edited_line(self, test: TestId, revert_edit: TextEdit) -> bool:
        locations = (
            location
            for usage in self._fixed_run.usages
            if usage.test == test
            for link in usage.links
            for location in link.stack
        )
        return any((location.file, location.line) == (revert_edit.file, revert_edit.line) for location in locations)

    def _relocate_edit(self, revert_edit: TextEdit) -> TextEdit | None:
        """Adjust `revert_edit` to the worktree, whose line endings may differ from the commit's."""
        content = self._files.read_file(revert_edit.file) or b""
        if content.startswith(revert_edit.old.encode(), revert_edit.start):
            return revert_edit
        committed_content = content.replace(b"\r\n", b"\n")
        byte_offset = committed_content[: revert_edit.start].count(b"\n")
        return relocate_text_edit(replace(revert_edit, start=revert_edit.start + byte_offset), content)

    @contextmanager
    def _revert_temporarily(self, revert_edit: TextEdit) -> Iterator[None]:
        file = self._project.root / revert_edit.file
        content = file.read_bytes()
        file.write_bytes(apply_text_edits(content, [revert_edit], revert_edit.file))
        try:
            yield
        finally:
            file.write_bytes(content)


def validate_changes(
    project: Project, changes: Mapping[int, LocatorChange], report_progress: Callable[[str], None]
) -> Iterator[tuple[int, ValidationResult]]:
    """Yield the id and the result of each of one commit's `changes`."""
    for framework in sorted({change.framework for change in changes.values()}):
        framework_changes = {
            change_id: change for change_id, change in changes.items() if change.framework == framework
        }
        try:
            validator = ChangeValidator(project, [*framework_changes.values()], report_progress)
        except InputError as error:
            yield from (
                (change_id, ValidationResult(ValidationStatus.INCONCLUSIVE, Redactor().redact_text(str(error))))
                for change_id in framework_changes
            )
            continue
        for change_id, change in framework_changes.items():
            try:
                result = validator.validate_change(change)
            except InputError as error:
                result = ValidationResult(ValidationStatus.INCONCLUSIVE, str(error), "passed")
            yield change_id, replace(result, detail=validator.redactor.redact_text(result.detail))


def _limit_selection(selection: RunSelection) -> RunSelection:
    return RunSelection(frozenset(sorted(selection.specs)[:MAX_SPECS]), frozenset(sorted(selection.tests)[:MAX_TESTS]))


def _build_failure(attempt: RunAttempt, framework: Framework) -> Failure:
    """Return `attempt` as a failure with no logged cause, so that only the page decides."""
    test, location = attempt.test, attempt.location
    build_failure = partial(Failure, framework, test.title, locator=None, usage=None, symptom="timeout_unknown")
    return build_failure(
        location.file if location else test.spec,
        location.line if location else None,
        spec=test.spec,
        spec_line=test.line,
        suites=test.titles[:-1],
        project=test.project,
        message=_get_error_line(attempt),
    )


def _get_error_line(attempt: RunAttempt) -> str:
    return attempt.error.partition("\n")[0][:300]
