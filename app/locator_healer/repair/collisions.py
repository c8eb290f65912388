"""Finds edits that give one target to old locators that meant different elements."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations

from locator_healer.core.locations import TestId
from locator_healer.core.outcomes import Reason
from locator_healer.core.report import ConfidenceFactor
from locator_healer.core.thresholds import COLLISION_SCORE_CAP
from locator_healer.locators.descriptors import ElementDescriptor, get_element_descriptors
from locator_healer.locators.model import Dialect, Locator, Text, TextMatcher
from locator_healer.repair.analysis import ElementMatch, Finding
from locator_healer.repair.model import PlannedEdit
from locator_healer.repair.old_locators import get_structure, serialize_values
from locator_healer.source.registry import format_locator

_NUMBER = re.compile(r"-?\d+")


@dataclass(slots=True)
class _OldLocatorUsages:
    locator: Locator
    tests: set[TestId] = field(default_factory=set)
    pages: set[str] = field(default_factory=set)
    edits: set[PlannedEdit] = field(default_factory=set)


def check_collisions(edits: Sequence[PlannedEdit], dialect: Dialect) -> list[PlannedEdit]:
    """Return `edits`, with a `low-confidence` finding and a capped score on each that collides with another.

    At most one edit of a collision is right, and nothing shows which.
    """
    by_target: dict[object, dict[Locator, _OldLocatorUsages]] = defaultdict(dict)
    for edit in edits:
        for match in edit.matches:
            old_locator = match.usage.locator
            for target in _get_target_keys(edit, match):
                usages = by_target[target].setdefault(old_locator, _OldLocatorUsages(old_locator))
                usages.tests.add(match.usage.test)
                usages.pages.add(match.page_pattern)
                usages.edits.add(edit)
    collisions: dict[PlannedEdit, tuple[Locator, Locator]] = {}
    for target, group in by_target.items():
        is_same_element = not isinstance(target, Locator)
        for first, second in combinations(group.values(), 2):
            affected = (first.edits | second.edits).difference(collisions)
            if affected and _are_different_elements(first, second, is_same_element=is_same_element):
                collisions |= dict.fromkeys(affected, (first.locator, second.locator))
    return [_mark_collision(edit, collisions[edit], dialect) if edit in collisions else edit for edit in edits]


def _mark_collision(edit: PlannedEdit, old_locators: tuple[Locator, Locator], dialect: Dialect) -> PlannedEdit:
    first_code, second_code = (format_locator(locator, dialect) for locator in old_locators)
    message = f"`{first_code}` and `{second_code}` would get the same element, so one of them may be wrong."
    uniqueness = ConfidenceFactor(score=0, explanation="Another old locator was matched to the same element.")
    confidence = edit.confidence.copy_with(score=min(edit.confidence.score, COLLISION_SCORE_CAP), uniqueness=uniqueness)
    return replace(edit, confidence=confidence).copy_with_finding(Finding(Reason.LOW_CONFIDENCE, message))


def _get_target_keys(edit: PlannedEdit, match: ElementMatch) -> Iterator[object]:
    """Yield keys for the new locator and for the element. A `ref` is valid in one document only, so content is used."""
    new_locators = [suggestion.locator for suggestion in match.suggestions]
    yield next((new for new in new_locators if new in edit.replaced_locators), new_locators[0])
    if (element := match.match_result.element) and not match.usage.uses_all_matches:
        content = element.tag, element.name, element.text, element.row_text, element.section, element.nearby_text
        yield match.page_pattern, content, element.position, element.box, frozenset(element.attributes.items())


def _are_different_elements(first: _OldLocatorUsages, second: _OldLocatorUsages, *, is_same_element: bool) -> bool:
    """Return whether the old locators `first` and `second` must have meant different elements.

    Across tests, two locators may be two spellings of one element, or belong to different pages. If `is_same_element`
    is false, they share only the new locator, as equally labeled fields of two forms do.
    """
    if first.tests & second.tests or _mask_numbers(first.locator) == _mask_numbers(second.locator):
        return True
    first_descriptors = get_element_descriptors(first.locator)
    second_descriptors = get_element_descriptors(second.locator)
    return (
        is_same_element
        and bool(first.pages & second.pages)
        and [*map(_mask_row_values, first_descriptors)] == [*map(_mask_row_values, second_descriptors)]
        and any(map(_has_conflicting_values, first_descriptors, second_descriptors, strict=True))
    )


def _mask_numbers(locator: Locator) -> object:
    return get_structure(locator.steps), _NUMBER.sub("0", serialize_values(locator.steps))


def _mask_row_values(descriptor: ElementDescriptor) -> object:
    return (
        replace(descriptor, test_id=None, ids=(), attributes=(), texts=(), position=None, required_descendants=()),
        (descriptor.test_id is None, len(descriptor.ids), [text.kind for text in descriptor.texts]),
        [(attribute.name, attribute.operator) for attribute in descriptor.attributes],
        [*map(_mask_row_values, descriptor.required_descendants)],
    )


def _has_conflicting_values(first: ElementDescriptor, second: ElementDescriptor) -> bool:
    """Return whether two descriptors that are equal under `_mask_row_values` cannot match the same element."""
    attribute_pairs = zip(first.attributes, second.attributes, strict=True)
    match_pairs = [(a.match, b.match) for a, b in zip(first.texts, second.texts, strict=True)]
    match_pairs += [(Text(a.value, a.operator == "="), Text(b.value, b.operator == "=")) for a, b in attribute_pairs]
    return (
        (first.position, first.ids, first.test_id) != (second.position, second.ids, second.test_id)
        or any(_are_conflicting_matches(*pair) for pair in match_pairs)
        or any(map(_has_conflicting_values, first.required_descendants, second.required_descendants, strict=True))
    )


def _are_conflicting_matches(first: TextMatcher, second: TextMatcher) -> bool:
    """Return whether no text satisfies both matchers. The substrings `Save` and `Save draft` do not conflict."""
    first_text, second_text = (
        (match.value if isinstance(match, Text) else match.source.strip("^$")).casefold() for match in (first, second)
    )
    if all(isinstance(match, Text) and match.exact for match in (first, second)):
        return first != second
    return first_text not in second_text and second_text not in first_text
