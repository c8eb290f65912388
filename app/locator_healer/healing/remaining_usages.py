"""Finds the other source locations that still use a replaced locator."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from locator_healer.core.outcomes import Reason
from locator_healer.core.usage_kinds import UsageKind
from locator_healer.repair.analysis import Finding
from locator_healer.repair.model import PlannedEdit, PlannedOption
from locator_healer.repair.policy import DecidedEdit, decide_hold
from locator_healer.runners.protocol import LocatorUsage
from locator_healer.source.protocol import Codebase, LocatorOccurrence
from locator_healer.source.text_edits import has_overlap


def check_remaining_usages(
    edits: Sequence[DecidedEdit], codebase: Codebase, executed_usages: Collection[LocatorUsage]
) -> list[DecidedEdit]:
    """Return `edits` with their `other_uses`, and a new edit for each absence check that can no longer fail."""
    executed_lines = {
        (link.stack[0].file, link.stack[0].line) for usage in executed_usages for link in usage.links if link.stack
    }
    planned_text_edits = [text_edit for edit in edits for text_edit in edit.plan.text_edits]
    checked_edits = []
    absence_check_edits = []
    for edit in edits:
        match = edit.plan.matches[0]
        if decide_hold(match) or match.was_ambiguous or edit.decision.reason is Reason.LOW_CONFIDENCE:
            checked_edits.append(edit)
            continue
        other_uses = []
        for occurrence in codebase.find_occurrences(match.usage.locator):
            options = _plan_options(occurrence, edit.plan, codebase)
            text_edits = options[0].text_edits
            if any(own == other or has_overlap(own, other) for own in text_edits for other in planned_text_edits):
                continue
            if occurrence.usage_kind is UsageKind.ABSENCE:
                planned_text_edits += text_edits
                absence_check_edits.append(DecidedEdit(_plan_absence_check_edit(edit.plan, occurrence, options)))
            elif (occurrence.location.file, occurrence.location.line) not in executed_lines:
                other_uses.append(occurrence.location)
        checked_edits.append(replace(edit, plan=replace(edit.plan, other_uses=tuple(other_uses))))
    return checked_edits + absence_check_edits


def _plan_options(occurrence: LocatorOccurrence, edit: PlannedEdit, codebase: Codebase) -> tuple[PlannedOption, ...]:
    options = tuple(
        PlannedOption(option.suggestion, codebase.rewrite_locator(occurrence.links, option.suggestion.locator))
        for option in edit.options
    )
    return tuple(option for option in options if option.text_edits) or options


def _plan_absence_check_edit(
    edit: PlannedEdit, occurrence: LocatorOccurrence, options: tuple[PlannedOption, ...]
) -> PlannedEdit:
    match = edit.matches[0]
    usage = replace(match.usage, links=tuple(occurrence.links), stack=(occurrence.location,), kind=UsageKind.ABSENCE)
    message = f"The check at `{occurrence.location}` uses the old locator, which no longer matches anything."
    matches = (replace(match, usage=usage, screenshot_after=None),)
    return PlannedEdit(matches, options, edit.confidence, (Finding(Reason.STALE_ABSENCE_CHECK, message),))
