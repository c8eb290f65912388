"""Rejects a match that may be in another row than the locator's position or row key meant."""

from collections.abc import Callable, Hashable, Sequence

from locator_healer.baseline.storage import Fingerprint
from locator_healer.core.observation import Element
from locator_healer.matching.element_properties import describe_element, extract_keys, get_display_text, quote_text
from locator_healer.matching.target_description import TargetDescription
from locator_healer.matching.word_index import PageWordIndex

_IDENTITY_GETTERS: tuple[Callable[[Element], Hashable], ...] = (
    lambda element: element.row_text and (element.row_text, get_display_text(element)),
    lambda element: element.section and (element.section, get_display_text(element)),
    lambda element: element.destination,
    lambda element: tuple(extract_keys(element)),
    get_display_text,
)


def explain_uncertain_row(
    element: Element, items: Sequence[Element], wanted: TargetDescription, page: PageWordIndex
) -> str:
    """Return why `element` may be the wrong one of `items`, or an empty string."""
    scope, baseline = wanted.row_scope, wanted.request.baseline
    if scope is None:
        return ""
    if baseline and scope.new_tokens and _is_record_elsewhere(element, baseline, page):
        new_token, record = quote_text(scope.new_tokens[-1].text), quote_text(baseline.element.row_text)
        return f"The locator's scope now reads {new_token}, but the baseline's row {record} is outside it."
    is_outside_scope = scope.refs is not None and not page.is_within(element, scope.refs)
    has_other_rows = len(items) > 1 or (scope.has_row_key and scope.is_lost and bool(element.row_text) and not baseline)
    if not (scope.is_lost or is_outside_scope) or not has_other_rows or matches_baseline(element, items, baseline):
        return ""
    cause = "matches nothing and was not found again" if scope.is_lost else "does not contain the best match"
    return (
        f"The scope of the locator's position or index {cause}, "
        f"so {describe_element(element)} may be in another row or list."
    )


def find_equivalents(element: Element, page: PageWordIndex) -> list[Element]:
    """Return `element` and the elements that have its wording, or its column in another row."""

    def is_same_column(other: Element) -> bool:
        is_other_row = bool(other.row_text and element.row_text) and other.parent != element.parent
        is_plain = not other.clickable and not element.clickable
        return is_other_row and is_plain and (other.classes, other.position) == (element.classes, element.position)

    return [
        other
        for other in page.elements
        if (other.tag, other.role, other.visible) == (element.tag, element.role, element.visible)
        and (
            is_same_column(other)
            or (get_display_text(other), other.text, other.icon)
            == (get_display_text(element), element.text, element.icon)
        )
    ]


def matches_baseline(element: Element, items: Sequence[Element], baseline: Fingerprint | None) -> bool:
    """Return whether the baseline identifies `element`, and no other of `items`."""
    if baseline is None or baseline.match_count > 1:
        return False
    return any(
        (identity := get_identity(baseline.element))
        and [item.ref for item in items if get_identity(item) == identity] == [element.ref]
        and not any(get_identity(other) == identity for other in baseline.similar_elements)
        for get_identity in _IDENTITY_GETTERS
    )


def _is_record_elsewhere(element: Element, baseline: Fingerprint, page: PageWordIndex) -> bool:
    record = baseline.element.row_text
    return bool(record) and record != element.row_text and any(other.row_text == record for other in page.elements)
