"""Verifies edits from the pull request's CI logs, where the healer did not run their current option itself."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from locator_healer.core.locations import TestId
from locator_healer.core.outcomes import Reason
from locator_healer.logs.model import Failure
from locator_healer.review.state import CiVerdict, EditHold, Proposal, ProposalEntry

_LOCATOR_SYMPTOMS = ("not_found", "ambiguous")


@dataclass(frozen=True, slots=True)
class CiRunResult:
    """The test results in the logs of one finished workflow run on the pull request's head."""

    workflow: int
    is_successful: bool
    passed_count: int
    failures: tuple[Failure, ...] = ()
    test_results: tuple[tuple[str, str, bool], ...] = ()
    """(spec, title, passed) of each test, if the reporter lists tests."""


def apply_ci_verdicts(proposal: Proposal, runs: Sequence[CiRunResult], head: str) -> Proposal:
    """Set the verdict of each entry that needs CI, and withdraw those that failed."""
    held_tests = {test for entry in proposal.held_entries for test in entry.edit.tests}
    updated_entries = {}
    withdrawn_numbers = []
    for entry in proposal.entries:
        if not entry.needs_ci:
            continue
        entry_runs = [run for run in runs if entry.origin.workflow in (0, run.workflow)]
        verdict = _compute_verdict(entry, entry_runs, held_tests) if entry_runs else None
        if verdict == "failed":
            updated_entries[entry.number] = _withdraw_entry(entry)
            withdrawn_numbers.append(str(entry.number))
        else:
            updated_entries[entry.number] = entry.copy_with(ci_verdict=verdict)
    proposal = proposal.replace_entries(updated_entries)
    if not withdrawn_numbers:
        return proposal
    text = f"Withdrawn, because its test failed in CI on {head[:7]}: edit {', '.join(withdrawn_numbers)}."
    return proposal.queue_comment(proposal.pull, f"withdrawn-{head[:12]}-{withdrawn_numbers[0]}", text)


def _compute_verdict(entry: ProposalEntry, runs: Sequence[CiRunResult], held_tests: set[TestId]) -> CiVerdict:
    tests = entry.edit.tests
    failures = [failure for run in runs for failure in run.failures if not failure.flaky]
    test_failures = [
        (test, failure) for test in tests for failure in failures if _is_same_test(test, failure.spec, failure.test)
    ]
    for test, failure in test_failures:
        if _is_edited_locator(entry, failure):
            return "failed"
        # A later locator, a held edit or the environment may be the cause. Other failures count against the edit.
        if failure.symptom not in (*_LOCATOR_SYMPTOMS, "network") and test not in held_tests:
            return "failed"
    if test_failures:
        return "fails-further-on"
    if tests:
        return "passed" if all(any(_has_test_passed(test, run) for run in runs) for test in tests) else "not-run"
    return "passed" if any(run.is_successful and run.passed_count for run in runs) else "not-run"


def _has_test_passed(test: TestId, run: CiRunResult) -> bool:
    """Return whether `run` lists `test` as passed or, if its reporter lists no tests, whether `run` passed."""
    if any(passed for _, _, passed in run.test_results):
        return any(passed and _is_same_test(test, spec, title) for spec, title, passed in run.test_results)
    return run.is_successful and run.passed_count > 0


def _is_same_test(test: TestId, spec: str, title: str) -> bool:
    return title == test.title and (not spec or f"/{test.spec}".endswith(f"/{spec}") or spec.endswith(f"/{test.spec}"))


def _is_edited_locator(entry: ProposalEntry, failure: Failure) -> bool:
    """Return whether `failure` is at the entry's locator. Runners reformat a locator, so only words are compared."""
    if failure.locator is None:
        return False
    logged_words, edited_words = _extract_locator_words(failure.locator), _extract_locator_words(entry.option.locator)
    return bool(logged_words) and logged_words == edited_words


def _extract_locator_words(locator: str) -> list[str]:
    return [
        word for word in re.findall(r"\w+", locator) if word not in ("page", "locator", "cy", "get", "find", "contains")
    ]


def _withdraw_entry(entry: ProposalEntry) -> ProposalEntry:
    """Reset `entry` to its first option, and hold it unless the healer verified that option."""
    reset_entry = entry.copy_with(option_index=0, accepted_by="", ci_verdict=None)
    if entry.edit.reason is Reason.VERIFIED:
        return reset_entry
    detail = f"The test failed in the pull request's CI with `{entry.option.locator}`."
    return reset_entry.copy_with(ci_hold=EditHold(reason=Reason.NOT_CONFIRMED, detail=detail))
