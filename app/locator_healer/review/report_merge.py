"""Merges a run's report into a branch's proposal. Merging the same report again changes nothing."""

from collections.abc import Iterable
from datetime import datetime

from locator_healer.core.outcomes import Outcome, Reason
from locator_healer.core.report import Edit, EditOption, FailureResult, Report
from locator_healer.logs.model import OUTSIDE_TEST_TITLES
from locator_healer.review.branches import get_source_branch
from locator_healer.review.state import (
    MAX_ENTRIES,
    MAX_REFUSALS,
    Proposal,
    ProposalEntry,
    RefusalEntry,
    ReportBundle,
    RunOrigin,
)

MAX_ROUNDS = 10
MAX_NOTES = 10
NEXT_BREAK_JOB_KEY = "next-break"  # the `job_key` for a run of the heal branch

# A test with one of these reasons never reached its locators, so it is no evidence about their edits.
_INCONCLUSIVE_REASONS = {
    Reason.ENVIRONMENT_FAILURE, Reason.LOST_SESSION, Reason.UNEXPECTED_PAGE, Reason.PAGE_NOT_REACHED,
    Reason.LIMIT_REACHED,
}  # fmt: skip


def can_add_next_break(proposal: Proposal, head: str) -> bool:
    """Return whether a failed run of the heal branch at `head` may add edits to `proposal`."""
    is_current_build = proposal.build is not None and proposal.build.commit == head
    return is_current_build and proposal.pull is not None and proposal.rounds < MAX_ROUNDS


def merge_report(proposal: Proposal, bundle: ReportBundle, now: datetime) -> Proposal:
    report, origin = bundle.report, bundle.origin
    is_next_break = get_source_branch(origin.branch) is not None
    if is_next_break:
        if not can_add_next_break(proposal, origin.commit):
            return proposal
        origin = origin.copy_with(branch=proposal.branch, job_key=NEXT_BREAK_JOB_KEY)
    elif _is_outdated(origin, proposal) or not (report.results or report.edits):
        return proposal
    repairs_failure = report.trigger == "failure"
    # After an error outside any test, the absence of a test's failure does not show that the test ran.
    is_complete_run = all(result.test.titles != OUTSIDE_TEST_TITLES for result in report.results)
    is_same_run = any((existing.run, existing.attempt) == (origin.run, origin.attempt) for existing in proposal.origins)
    # A run's flaky report follows its failure report, whose notes still apply.
    keeps_notes = is_same_run and origin.run and not repairs_failure
    notes = (*proposal.report_notes, *report.notes) if keeps_notes else report.notes
    if repairs_failure and origin.run and not is_next_break and is_complete_run:
        proposal = proposal.copy_with(entries=tuple(_drop_resolved_entries(proposal.entries, report, origin)))
    new_entries = [
        ProposalEntry(
            number=1, edit=edit, origin=origin, found_at=now, method=report.method, repairs_failure=repairs_failure
        )
        for edit in sorted(report.edits, key=lambda edit: edit.outcome is Outcome.HELD)
        if edit.outcome is not Outcome.REFUSED
    ]
    merged = add_entries(proposal, new_entries)
    if repairs_failure:
        merged = merged.copy_with(refusals=_merge_refusals(proposal, report, origin))
    if is_next_break and merged.next_number > proposal.next_number:
        merged = merged.copy_with(rounds=proposal.rounds + 1)
    return merged.copy_with(report_notes=tuple(dict.fromkeys(notes))[:MAX_NOTES])


def add_entries(proposal: Proposal, new_entries: Iterable[ProposalEntry]) -> Proposal:
    entries = {entry.edit.id: entry for entry in proposal.entries}
    number = proposal.next_number
    for entry in new_entries:
        if existing := entries.get(entry.edit.id):
            entries[entry.edit.id] = _update_entry(existing, entry)
        elif len(entries) < MAX_ENTRIES:
            entries[entry.edit.id] = entry.copy_with(number=number)
            number += 1
    return proposal.copy_with(entries=tuple(entries.values()), next_number=number)


def _is_outdated(origin: RunOrigin, proposal: Proposal) -> bool:
    workflow_origins = (
        existing
        for existing in proposal.origins
        if existing.workflow == origin.workflow and existing.job_key != NEXT_BREAK_JOB_KEY
    )
    return any(
        existing.run > origin.run or (existing.is_same_job(origin) and existing.sort_key > origin.sort_key)
        for existing in workflow_origins
    )


def _drop_resolved_entries(
    entries: Iterable[ProposalEntry], report: Report, origin: RunOrigin
) -> Iterable[ProposalEntry]:
    """Yield `entries`, without those that the job of `origin` reported earlier and `report` no longer needs."""
    reported_ids = {edit.id for edit in report.edits}
    inconclusive_tests = {result.test for result in report.results if result.reason in _INCONCLUSIVE_REASONS}
    failed_tests = {result.test for result in report.results}
    for entry in entries:
        # A decision by a user or by CI is kept while one of the entry's tests fails.
        retaining_tests = failed_tests if entry.accepted_by or entry.ci_hold else inconclusive_tests
        if (
            entry.dismissed
            or not entry.repairs_failure
            or entry.edit.id in reported_ids
            or retaining_tests & {*entry.edit.tests}
        ):
            yield entry
        elif remaining_entry := entry.remove_origins(origin.is_same_job):
            yield remaining_entry


def _update_entry(existing: ProposalEntry, new: ProposalEntry) -> ProposalEntry:
    other_origins = tuple(
        origin for origin in (existing.origin, *existing.other_origins) if not origin.is_same_job(new.origin)
    )
    is_same_commit = any(origin.commit == new.origin.commit for origin in other_origins)
    edit = _combine_edits(existing.edit, new.edit) if is_same_commit else new.edit
    entry = existing.copy_with(
        origin=new.origin, other_origins=other_origins, repairs_failure=new.repairs_failure, method=new.method
    )
    locators = [option.locator for option in edit.options]
    if locators != [option.locator for option in existing.edit.options]:
        entry = entry.copy_with(found_at=new.found_at)  # an earlier `/heal pick` refers to the previous options
    if existing.accepted_by:
        if existing.option.locator not in locators:
            return entry
        return entry.copy_with(edit=edit, option_index=locators.index(existing.option.locator))
    if new.accepted_by:
        return entry.copy_with(edit=new.edit, option_index=new.option_index, accepted_by=new.accepted_by, ci_hold=None)
    if edit.chosen_option.locator != existing.edit.chosen_option.locator:
        return entry.copy_with(edit=edit, ci_hold=None, ci_verdict=None)
    return entry.copy_with(edit=edit)


def _combine_edits(existing: Edit, new: Edit) -> Edit:
    """Combine two jobs' versions of one edit. It is held if either holds it or their locators differ."""
    tests = tuple(dict.fromkeys((*existing.tests, *new.tests)))
    if _get_change_key(existing.chosen_option) != _get_change_key(new.chosen_option):
        options = {
            _get_change_key(option): option
            for option in (existing.chosen_option, new.chosen_option, *existing.options, *new.options)
        }
        detail = f"One job proposes `{existing.chosen_option.locator}`, and another proposes a different locator."
        return existing.copy_with(
            reason=Reason.CONFLICTING_EDITS, detail=detail, options=tuple(options.values()), tests=tests
        )
    stricter_edit = new if existing.outcome is Outcome.PROPOSED and new.outcome is Outcome.HELD else existing
    return stricter_edit.copy_with(tests=tests)


def _get_change_key(option: EditOption) -> object:
    """Return a key for the source change of `option`. Usages of one template share it though their locators differ."""
    return tuple((edit.file, edit.old, edit.new) for edit in option.text_edits) or option.locator


def _merge_refusals(proposal: Proposal, report: Report, origin: RunOrigin) -> tuple[RefusalEntry, ...]:
    def get_key(result: FailureResult) -> object:
        return result.test, result.reason

    reported_tests = {result.test for result in report.results}
    refusals = {
        get_key(refusal.result): refusal
        for refusal in proposal.refusals
        if refusal.dismissed or not (refusal.origin.is_same_job(origin) or refusal.result.test in reported_tests)
    }
    for result in report.results:
        if result.outcome is Outcome.REFUSED:
            refusals.setdefault(get_key(result), RefusalEntry(result=result, origin=origin))
    return tuple(sorted(refusals.values(), key=lambda refusal: refusal.result.test))[:MAX_REFUSALS]
