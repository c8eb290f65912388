"""Runs every test that uses an edited definition on the edited source, and returns the facts for each edit."""

import operator
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, reduce

from locator_healer.browser.page import Page
from locator_healer.core.locations import RunSelection, TestId, TextEdit
from locator_healer.core.outcomes import Reason
from locator_healer.core.report import Verification
from locator_healer.locators.model import Locator
from locator_healer.repair.analysis import Refusal
from locator_healer.repair.attribution import (
    asserts_edited_locator,
    describe_assertion_coverage,
    is_failure_cause,
    shares_definition,
    uses_edited_locator,
)
from locator_healer.repair.context import RepairContext
from locator_healer.repair.model import PlannedEdit, VerificationFacts
from locator_healer.repair.planning import create_selection
from locator_healer.repair.policy import is_verifiable
from locator_healer.runners.protocol import LocatorUsage, RunAttempt, RunResult, StepObserver, Verifier
from locator_healer.source.files import SourceFiles
from locator_healer.source.registry import apply_text_edits
from locator_healer.source.text_edits import group_by_file

MAX_ROUNDS = 3
_UNMASKABLE_REASONS = (
    Reason.ENVIRONMENT_FAILURE, Reason.LOST_SESSION, Reason.DIFFERENT_DATA,
    Reason.MEANING_CHANGED, Reason.PROBABLE_REGRESSION,
)  # fmt: skip
"""A test that was refused for one of these must not pass as a side effect of another test's edit."""


def compute_edited_files(text_edits: Iterable[TextEdit], files: SourceFiles) -> dict[str, bytes]:
    return {
        path: apply_text_edits(files.read_file(path) or b"", file_edits, path)
        for path, file_edits in group_by_file(text_edits).items()
    }


@dataclass(frozen=True, slots=True)
class _VerificationRound:
    """One run of the tests with several edits applied."""

    run: RunResult
    applied_text_edits: frozenset[TextEdit]
    steps_by_test: Mapping[TestId, Sequence[LocatorUsage]]
    tests_by_edit: Mapping[PlannedEdit, set[TestId]]
    """For each applied edit, the tests that ran and use it."""
    regressed_tests: set[TestId]
    regressions_by_edit: Mapping[PlannedEdit, set[TestId]]
    """For each edit under verification, the tests that it broke or that still need its old locator."""


class EditVerifier:
    """`failing_tests` are known to fail without any edit. `refusals` are the steps that must not be healed."""

    def __init__(
        self,
        verifier: Verifier,
        files: SourceFiles,
        context: RepairContext,
        failing_tests: Collection[TestId],
        refusals: Iterable[Refusal] = (),
        repeat_count: int = 1,
    ) -> None:
        self.runs: list[RunResult] = []
        self.attempts: dict[TestId, RunAttempt] = {}
        """The last attempt of each test on edited source."""
        self._verifier = verifier
        self._files = files
        self._context = context
        self._repeat_count = repeat_count
        self._failing_tests = set(failing_tests)
        self._passing_tests: set[TestId] = set()
        self._refusals = [refusal for refusal in refusals if refusal.reason in _UNMASKABLE_REASONS]

    def verify_edits(self, edits: Sequence[PlannedEdit]) -> dict[PlannedEdit, VerificationFacts]:
        """Return the facts for each of `edits` that the policy allows to run.

        An edit that shared a test with an edit that broke tests is run again without it, up to `MAX_ROUNDS` times.
        """
        facts: dict[PlannedEdit, VerificationFacts] = {}
        applied = pending = [edit for edit in edits if is_verifiable(edit)]
        for _ in range(MAX_ROUNDS):
            if not pending:
                break
            current_round = self._run_round(pending, applied)
            for edit in pending:
                facts[edit] = self._collect_facts(edit, current_round, facts.get(edit))
            tests_by_edit = current_round.tests_by_edit
            affected_tests = {test for edit in pending if facts[edit].summary.regressed for test in tests_by_edit[edit]}
            applied = [edit for edit in applied if is_verifiable(edit, facts[edit])]
            pending = [edit for edit in pending if edit in applied and tests_by_edit[edit] & affected_tests]
        return facts | {edit: replace(facts[edit], is_isolated=False) for edit in pending}

    def _run_round(self, pending: Sequence[PlannedEdit], applied: Sequence[PlannedEdit]) -> _VerificationRound:
        """Run the tests of the `pending` edits, with all `applied` edits in the source."""
        selection = reduce(operator.or_, (edit.selection for edit in pending), RunSelection())
        text_edits = [text_edit for edit in applied for text_edit in edit.text_edits]
        noun = "edit" if len(pending) == 1 else "edits"
        self._context.report_progress(f"Verifying {len(pending)} {noun} on the edited source")
        observer = _OldLocatorObserver(pending)
        run = self._verifier.run_tests(
            selection,
            compute_edited_files(text_edits, self._files),
            self._context.deadline,
            self._repeat_count,
            StepObserver(observer.should_observe, observer.observe_step),
        )
        self.runs.append(run)
        # Failed attempts sort last, so that one failure among a test's repeats counts.
        for attempt in sorted(run.attempts, key=lambda attempt: attempt.status == "failed"):
            self.attempts[attempt.test] = attempt
        tests = {attempt.test for attempt in run.attempts}
        steps_by_test: dict[TestId, list[LocatorUsage]] = defaultdict(list)
        for usage in run.usages:
            steps_by_test[usage.test].append(usage)
        tests_by_edit = {
            edit: {test for test in tests if test in edit.selection or _uses_edit(steps_by_test[test], edit)}
            for edit in applied
        }
        regressed_tests = self._find_regressed_tests(self._filter_by_status(tests, "failed"))
        regressions_by_edit = {
            edit: observer.tests_needing_old_locator[edit].union(
                test
                for test in regressed_tests & tests_by_edit[edit]
                if is_failure_cause(edit, applied, steps_by_test[test])
            )
            for edit in pending
        }
        return _VerificationRound(
            run, frozenset(text_edits), steps_by_test, tests_by_edit, regressed_tests, regressions_by_edit
        )

    def _filter_by_status(self, tests: Iterable[TestId], status: str) -> set[TestId]:
        return {test for test in tests if self.attempts[test].status == status}

    def _find_regressed_tests(self, failed_tests: set[TestId]) -> set[TestId]:
        """Return the `failed_tests` that pass without the edits.

        Tests of other shards or projects may have been failing already, so those are run once on the unedited source.
        """
        if unknown_tests := failed_tests - self._failing_tests - self._passing_tests:
            self._context.report_progress(f"Checking whether {len(unknown_tests)} more failed without the edits too")
            run = self._verifier.run_tests(create_selection(unknown_tests), {}, self._context.deadline)
            self.runs.append(run)
            self._failing_tests |= unknown_tests & {
                attempt.test for attempt in run.attempts if attempt.status != "passed"
            }
            self._passing_tests |= unknown_tests - self._failing_tests
        return failed_tests & self._passing_tests

    def _collect_facts(
        self, edit: PlannedEdit, current_round: _VerificationRound, previous_facts: VerificationFacts | None
    ) -> VerificationFacts:
        run = current_round.run
        steps_by_test = current_round.steps_by_test
        tests = current_round.tests_by_edit[edit]
        has_related_regression = bool(current_round.regressed_tests & tests) or any(
            regressions and other is not edit and other.tests & edit.tests
            for other, regressions in current_round.regressions_by_edit.items()
        )
        if edit.selection.all_specs_except == frozenset():
            # In a run of the whole suite, a test that another edit repaired is no evidence for this one.
            tests = {test for test in tests if test in edit.tests or _uses_edit(steps_by_test[test], edit)}
        regressed = current_round.regressions_by_edit[edit]
        passed = self._filter_by_status(tests - regressed, "passed")
        failed = self._filter_by_status(tests - regressed, "failed")
        newly_passing = sorted(passed & (self._failing_tests | edit.tests))
        summary = Verification(
            newly_passing=tuple(newly_passing),
            still_passing=tuple(sorted(passed.difference(newly_passing))),
            still_failing=tuple(sorted(failed)),
            regressed=tuple(sorted(regressed)),
            repeats=self._repeat_count,
            assertion_coverage=describe_assertion_coverage(edit, [steps_by_test[test] for test in newly_passing]),
        )
        steps = (usage for test in sorted(tests) for usage in steps_by_test[test])
        assertion = next((usage for usage in steps if asserts_edited_locator(usage, edit)), None)
        own_failures = failed & edit.tests
        return VerificationFacts(
            summary,
            current_round.applied_text_edits,
            masked_refusals=tuple(
                (usage.test, refusal.message)
                for refusal in self._refusals
                if (usage := refusal.usage) and usage.test in passed and shares_definition(usage, edit)
            ),
            omitted_tests=tuple(item for item in run.omitted_tests.items() if _is_selected(item[0], edit.selection)),
            unread_files=tuple(sorted({text_edit.file for text_edit in edit.text_edits} - run.edited_files_read)),
            error=self.attempts[min(own_failures)].error if own_failures else "",
            assertion=assertion or (previous_facts.assertion if previous_facts else None),
            has_related_regression=has_related_regression,
        )


class _OldLocatorObserver:
    """Checks that the new locator matches the same elements wherever the old one still matches.

    A passing test does not prove that, since it may pass on a different element.
    """

    def __init__(self, edits: Sequence[PlannedEdit]) -> None:
        self.tests_needing_old_locator: dict[PlannedEdit, set[TestId]] = defaultdict(set)
        self._analyzed_steps = {(match.usage.test, match.usage.locator) for edit in edits for match in edit.matches}
        self._get_old_locators = cache(
            lambda locator: [(edit, old_locator) for edit in edits if (old_locator := edit.get_old_locator(locator))]
        )

    def should_observe(self, test: TestId, locator: Locator) -> bool:
        return bool(self._get_unchecked_locators(test, locator))

    def observe_step(self, usage: LocatorUsage, page: Page) -> None:
        for edit, old_locator in self._get_unchecked_locators(usage.test, usage.locator):
            if uses_edited_locator(usage, edit):
                old_refs, new_refs = page.find_elements([old_locator, usage.locator])
                if old_refs and not (new_refs and set(new_refs) <= set(old_refs)):
                    self.tests_needing_old_locator[edit].add(usage.test)

    def _get_unchecked_locators(self, test: TestId, locator: Locator) -> list[tuple[PlannedEdit, Locator]]:
        """Return the old locators of `locator`, except those that the instrumented run of `test` analyzed."""
        return [(edit, old) for edit, old in self._get_old_locators(locator) if (test, old) not in self._analyzed_steps]


def _uses_edit(steps: Iterable[LocatorUsage], edit: PlannedEdit) -> bool:
    return any(uses_edited_locator(usage, edit) for usage in steps)


def _is_selected(test: TestId, selection: RunSelection) -> bool:
    """Return whether `selection` includes `test`. A `test` without titles is a spec, and any of its tests counts."""
    return test in selection or (not test.titles and any(location.file == test.spec for location in selection.tests))
