"""Attributes the steps and failures of a run to the edits whose definitions they use."""

from collections.abc import Iterable, Sequence

from locator_healer.core.locations import SourceLocation
from locator_healer.core.usage_kinds import UsageKind
from locator_healer.locators.model import ChainLink
from locator_healer.repair.model import PlannedEdit
from locator_healer.runners.protocol import LocatorUsage


def uses_edited_locator(usage: LocatorUsage, edit: PlannedEdit) -> bool:
    """Return whether the locator of `usage`, on the edited source, is built from the definition that `edit` changes."""
    max_line_shift = sum(abs(text_edit.old.count("\n") - text_edit.new.count("\n")) for text_edit in edit.text_edits)
    last_links = (match.usage.links[-1] for match in edit.matches if match.usage.links)
    edited_locations = _get_definition_locations(last_links) | edit.call_sites
    is_at_edited_location = any(
        location.file == edited.file and abs(location.line - edited.line) <= max_line_shift
        for location in _get_definition_locations(usage.links)
        for edited in edited_locations
    )
    return is_at_edited_location and edit.get_old_locator(usage.locator) is not None


def shares_definition(usage: LocatorUsage, edit: PlannedEdit) -> bool:
    """Return whether `usage`, on the unedited source, gets its locator from the code that `edit` changes."""
    return not _get_definition_locations(usage.links).isdisjoint(
        _get_definition_locations(link for match in edit.matches for link in match.usage.links)
    )


def asserts_edited_locator(usage: LocatorUsage, edit: PlannedEdit) -> bool:
    """Return whether `usage` asserts on the edited locator: a run-time check for what source analysis missed.

    An edit of a helper's argument affects only that call, so the helper's other calls do not count.
    """
    if usage.kind not in (UsageKind.ASSERTION, UsageKind.ABSENCE) or not uses_edited_locator(usage, edit):
        return False
    links = [link for match in edit.matches for link in match.usage.links]
    files = {location.file for location in _get_definition_locations(links)}
    callers = {(location.file, location.line) for link in links for location in link.stack[1:]}
    return all(
        text_edit.file in files and (text_edit.file, text_edit.line) not in callers for text_edit in edit.text_edits
    )


def is_failure_cause(edit: PlannedEdit, applied_edits: Sequence[PlannedEdit], steps: Sequence[LocatorUsage]) -> bool:
    """Return whether `edit` is responsible for the failure of the test that executed `steps`.

    The edit whose locator the last step uses is responsible. If there is none, every edit that the test uses is.
    """
    direct_causes = [other for other in applied_edits if steps and uses_edited_locator(steps[-1], other)]
    return edit in direct_causes or not direct_causes


def describe_assertion_coverage(edit: PlannedEdit, steps_by_test: Sequence[Sequence[LocatorUsage]]) -> str:
    """Return a sentence on whether the tests would fail on a wrong element, or "" if that does not apply."""
    if not steps_by_test or any(match.is_asserted for match in edit.matches):
        return ""
    for steps in steps_by_test:
        edit_index = next((index for index, usage in enumerate(steps) if uses_edited_locator(usage, edit)), 0)
        if assertion := next(
            (usage for usage in steps[edit_index + 1 :] if usage.kind == UsageKind.ASSERTION and usage.stack), None
        ):
            return f"An assertion on the page follows the repaired step, at `{assertion.stack[0]}`."
    return "No assertion on an element follows the repaired step, so the test might pass on a wrong element too."


def _get_definition_locations(links: Iterable[ChainLink]) -> set[SourceLocation]:
    return {location for link in links for location in link.stack[:1]}
