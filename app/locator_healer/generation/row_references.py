"""The rows that a locator refers to, such as the row of "Order 17". A repair must preserve these references."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from locator_healer.generation.scoping import (
    ROOT_TAGS,
    ROW_ROLES,
    generate_container_locators,
    generate_text_filtered_locators,
    is_css_only,
)
from locator_healer.locators.constraints import Constraint, PathSegment, iter_constraints, list_constraints
from locator_healer.locators.model import Css, GetBy, LocatorSteps
from locator_healer.locators.page_index import PageIndex
from locator_healer.locators.row_keys import get_row_keys
from locator_healer.locators.stability import LANDMARK_ROLES
from locator_healer.locators.syntax.quoting import escape_css_identifier, format_css_attribute


@dataclass(frozen=True, slots=True)
class RowReference:
    constraint: Constraint
    element_index: int
    """The row: the target itself or one of its ancestors."""

    def is_preserved_by(self, steps: LocatorSteps) -> bool:
        expected_value = self.constraint.value.lower()

        return any(
            expected_value in constraint.value.lower()
            for constraint in list_constraints(steps)
            if constraint.subject not in ("nth", "position")
        )

    def build_scopes(self, page_index: PageIndex) -> list[LocatorSteps]:
        """Return the best locator for the row and the best one in plain CSS, both with the value of `constraint`."""
        constraint = self.constraint
        if constraint.subject == "test-id":
            return [
                (GetBy("test-id", constraint.match),),
                (Css(format_css_attribute(page_index.get_attribute_name(constraint), constraint.value)),),
            ]
        if (constraint.attribute, constraint.operator) == ("class", "~="):
            return [(Css(f".{escape_css_identifier(constraint.value)}"),)]
        if constraint.subject == "attribute":
            return [(Css(format_css_attribute(constraint.attribute, constraint.value, constraint.operator)),)]
        locators = [
            *generate_container_locators(page_index, self.element_index),
            (Css(escape_css_identifier(page_index.elements[self.element_index].tag)),),
        ]
        scopes = [
            scope
            for locator in locators
            for scope in generate_text_filtered_locators(page_index, locator, constraint.match)
        ]
        scopes.sort(key=lambda scope: not page_index.is_unique_match(scope, self.element_index))
        return list(dict.fromkeys([*scopes[:1], *islice(filter(is_css_only, scopes), 1)]))


def find_row_references(
    page_index: PageIndex, segments: Sequence[PathSegment], element_index: int
) -> list[RowReference]:
    """Return the references in `segments` that are still valid for `element_index`, outermost first."""
    references = [
        reference
        for segment in segments
        for reference in _find_segment_references(page_index, segment, element_index, is_target=segment is segments[-1])
    ]
    return sorted(dict.fromkeys(references), key=lambda reference: reference.element_index)


def find_text_container(page_index: PageIndex, constraint: Constraint, element_index: int) -> int | None:
    """Return the element or its nearest ancestor with the text of `constraint`; None if another row has the text."""
    text_constraint = replace(constraint, subject="has-text", inner_segments=())
    containers = page_index.find_by_constraint(text_constraint) or frozenset()
    if constraint.operator == "=":
        has_constraint = Constraint("has", inner_segments=(PathSegment("descendant", (text_constraint,)),))
        containers |= page_index.find_by_constraint(has_constraint) or frozenset()
    for container_index in (element_index, *page_index.get_ancestors(element_index)):
        if container_index in containers:
            return None if page_index.elements[container_index].tag in (*ROOT_TAGS, "main") else container_index
        if page_index.elements[container_index].role in ("row", "article"):
            break
    return None


def _find_segment_references(
    page_index: PageIndex, segment: PathSegment, element_index: int, *, is_target: bool
) -> Iterator[RowReference]:
    if any(constraint.subject == "role" and constraint.value in LANDMARK_ROLES for constraint in segment.constraints):
        return
    for constraint in iter_constraints(segment):
        if constraint.subject in ("name", "text", "has-text") and constraint.value:
            container_index = find_text_container(page_index, constraint, element_index)
            if container_index is not None and (
                not is_target
                or (container_index == element_index and _selects_row_by_text(page_index, constraint, element_index))
            ):
                yield RowReference(constraint, container_index)
        elif row := _find_indexed_row(page_index, constraint, element_index, is_target=is_target):
            yield row
        elif constraint.subject in ("attribute", "test-id") and not is_target and _is_key_constraint(constraint):
            matches = page_index.find_by_constraint(constraint) or ()
            if containers := [index for index in page_index.get_ancestors(element_index) if index in matches]:
                yield RowReference(constraint, containers[0])


def _find_indexed_row(
    page_index: PageIndex, constraint: Constraint, target_index: int, *, is_target: bool
) -> RowReference | None:
    """Return the nearest element that has the row key of `constraint`, in its old or its renamed form."""
    row_keys = get_row_keys(page_index)
    if not row_keys.has_index(constraint):
        return None
    ancestors = page_index.get_ancestors(target_index)
    for element_index in [target_index, *ancestors[:2]] if is_target else ancestors:
        new_constraint = row_keys.rename_constraint(constraint, element_index)
        if new_constraint is None and page_index.is_constraint_satisfied(constraint, element_index):
            new_constraint = constraint
        token = row_keys.parse_constraint(new_constraint) if new_constraint else None
        # A numbered token that no other element shares, such as `col-6`, selects no row.
        if (
            new_constraint
            and token
            and (row_keys.is_row_key(token) or (new_constraint is not constraint and not is_target))
        ):
            return RowReference(new_constraint, element_index)
    return None


def is_key_attribute(attribute: str) -> bool:
    return re.search(r"^data-(?!test)(.*-)?(id|key|sku|slug|uuid)$", attribute) is not None


def _selects_row_by_text(page_index: PageIndex, constraint: Constraint, element_index: int) -> bool:
    """Return whether the target's text identifies a row. A control's text only describes its action."""
    element = page_index.elements[element_index]
    is_container = (
        constraint.subject == "has-text" and len(list(islice(page_index.find_text_leaves(element_index), 2))) > 1
    )
    return element.role in ROW_ROLES or is_container or _has_number(constraint)


def _is_key_constraint(constraint: Constraint) -> bool:
    return constraint.attribute not in ("class", "style") and (
        is_key_attribute(constraint.attribute) or _has_number(constraint)
    )


def _has_number(constraint: Constraint) -> bool:
    return constraint.operator != "matches" and re.search(r"(?<![a-zA-Z])\d", constraint.value) is not None
