"""Detects constraints that would put page data, a counter or an icon glyph into a new locator."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice

from locator_healer.core.observation import Element
from locator_healer.generation.decorations import find_decorations, remove_decorations
from locator_healer.generation.row_references import is_key_attribute
from locator_healer.generation.scoping import ROW_ROLES
from locator_healer.locators.constraints import Constraint, is_positional_constraint, is_text_constraint
from locator_healer.locators.page_index import PageIndex
from locator_healer.locators.row_keys import get_row_keys, split_words
from locator_healer.locators.stability import is_test_id_attribute
from locator_healer.locators.volatility import extract_numbers, find_glyphs, has_volatile_value

MENU_ROLES = ("navigation", "menu", "menubar", "tablist", "toolbar", "banner", "contentinfo")
_MAX_COMPARED_ROWS = 20


@dataclass(frozen=True, slots=True)
class DataEvidence:
    """Information about the page's data from sources other than the page."""

    typed_values: tuple[str, ...] = ()
    baseline_element: Element | None = None
    are_records_stable: bool = False
    """The caller compares the rows' texts across several runs."""


class PageDataFilter:
    def __init__(
        self, page_index: PageIndex, target_index: int, old_constraints: Sequence[Constraint], evidence: DataEvidence
    ) -> None:
        self._page_index = page_index
        self._target_index = target_index
        self._evidence = evidence
        self._old_constraints = old_constraints
        self._old_text = " ".join(map(_get_literal_text, old_constraints))
        self._old_words = split_words(self._old_text)
        self._old_numbers = set(re.findall(r"\d+", self._old_text))
        self._selects_by_position = any(map(is_positional_constraint, old_constraints)) or any(
            map(get_row_keys(page_index).has_index, old_constraints)
        )
        self.is_page_data = cache(self._is_page_data)
        self._find_peers = cache(self._search_peers)

    def _is_page_data(self, constraint: Constraint) -> bool:
        """Return whether `constraint` tests for volatile content that the old locator did not test for."""
        is_content = is_text_constraint(constraint) or constraint.subject in ("attribute", "test-id")
        if not is_content or constraint.attribute == "style" or constraint in self._old_constraints:
            return False
        text = _get_literal_text(constraint)
        if not set(find_glyphs(text)) <= set(self._old_text):
            return True
        new_words = split_words(text) - self._old_words
        new_numbers = extract_numbers(text) - self._old_numbers
        source_index = self._find_source(constraint)
        if not (new_words or new_numbers) or source_index is None:
            return False
        if not is_text_constraint(constraint):
            return self._is_row_key(constraint, source_index, new_words, has_new_number=bool(new_numbers))
        return (
            any(map(self._is_typed_value, _list_contained_values(self._evidence.typed_values, text)))
            or (bool(new_numbers) and (has_volatile_value(text) or not self._is_numbered_label(source_index)))
            or self._contains_decoration(text, source_index)
            or (not self._is_rewording(source_index) and self._is_content_data(constraint, source_index))
        )

    def _is_typed_value(self, value: str) -> bool:
        return value.lower() not in self._old_text.lower()

    def _find_source(self, constraint: Constraint) -> int | None:
        """Return the innermost match of `constraint` under the nearest ancestor of the target that has one."""
        page_index = self._page_index
        matches = self._page_index.find_by_constraint(constraint) or frozenset()
        for container in (self._target_index, *page_index.get_ancestors(self._target_index)):
            if container in matches and constraint.subject != "has-text":
                return container
            if source := [index for index in matches if page_index.contains_element(container, index)]:
                source_index = min(source)
                while children := [child for child in page_index.child_indexes[source_index] if child in matches]:
                    source_index = children[0]
                return source_index
        return None

    def _contains_decoration(self, text: str, source_index: int) -> bool:
        element = self._page_index.elements[source_index]
        decorations = find_decorations(self._page_index, source_index)
        stable_texts = [remove_decorations(full_text, decorations) for full_text in (element.name, element.text)]
        is_stable = any(text in stable_text for stable_text in stable_texts)
        return not is_stable and any(decoration in text for decoration in decorations)

    def _is_numbered_label(self, source_index: int) -> bool:
        """Return whether another element has the same text with another number, as "Heading 2" has."""
        source = self._page_index.elements[source_index]
        label = source.name or source.text
        template = re.sub(r"\d+", "#", label)
        return any(
            other.tag == source.tag and other_label != label and re.sub(r"\d+", "#", other_label) == template
            for other in self._page_index.elements
            if (other_label := other.name or other.text)
        )

    def _is_rewording(self, source_index: int) -> bool:
        """Return whether the new text replaces one by which the old locator identified the target itself."""
        last_step_index = max(
            (constraint.step_index for constraint in self._old_constraints if constraint.subject != "nth"), default=0
        )
        target = self._page_index.elements[self._target_index]
        is_label = not target.row_text or len(list(self._page_index.find_text_leaves(self._target_index))) <= 1
        return (
            is_label
            and self._page_index.contains_element(self._target_index, source_index)
            and any(
                is_text_constraint(constraint)
                and constraint.step_index == last_step_index
                and not self._matches_container(constraint)
                for constraint in self._old_constraints
            )
        )

    def _matches_container(self, constraint: Constraint) -> bool:
        is_on_target = self._page_index.is_constraint_satisfied(constraint, self._target_index)
        return not is_on_target and any(
            self._page_index.is_constraint_satisfied(constraint, ancestor)
            for ancestor in self._page_index.get_ancestors(self._target_index)
        )

    def _is_content_data(self, constraint: Constraint, source_index: int) -> bool:
        if self._differs_from_baseline(constraint, source_index):
            return True
        return not self._evidence.are_records_stable and self._is_row_text(constraint, source_index)

    def _differs_from_baseline(self, constraint: Constraint, source_index: int) -> bool:
        """Return whether the text differs from the baseline and so is data. A release may reword a control's label."""
        baseline_element = self._evidence.baseline_element
        source = self._page_index.elements[source_index]
        target = self._page_index.elements[self._target_index]
        if baseline_element is None or self._find_control(source_index) is not None:
            return False
        text = _get_literal_text(constraint).lower()
        pairs = [
            (baseline_element.text, target.text),
            (baseline_element.row_text, target.row_text),
            (baseline_element.section, target.section),
        ]
        pairs += [(baseline_element.adjacent_label, target.adjacent_label)]
        old_texts = [old_text.lower() for old_text, new_text in pairs if old_text and text in new_text.lower()]
        return source.tag != "label" and bool(old_texts) and not any(text in old_text for old_text in old_texts)

    def _is_row_text(self, constraint: Constraint, source_index: int) -> bool:
        control_index = self._find_control(source_index)
        owner_index = source_index if control_index is None else control_index
        # A prefix that all rows share, such as "Task" in "Task 7", is still part of their data.
        source_text = self._page_index.elements[source_index].text
        shared_constraint = (
            constraint if control_index is not None or not source_text else Constraint("has-text", source_text)
        )
        return any(
            not self._is_in_every_row(shared_constraint, row_index, is_control=control_index is not None)
            and not self._is_label(constraint, owner_index, row_index)
            for row_index in self._find_rows(owner_index)[:1]
        )

    def _is_label(self, constraint: Constraint, owner_index: int, row_index: int) -> bool:
        """Return whether the text names a control or a value, in a structure that only looks like a list."""
        page_index = self._page_index
        owner = page_index.elements[owner_index]
        row = page_index.elements[row_index]
        is_list_item = row.role in ROW_ROLES
        other_leaves = [
            page_index.elements[leaf]
            for leaf in page_index.find_text_leaves(row_index)
            if not page_index.contains_element(owner_index, leaf)
        ]
        if owner.tag in ("input", "select", "textarea", "label") or owner.editable:
            is_toggle = any(
                page_index.elements[index].role in ("checkbox", "radio")
                for index in (owner_index, *page_index.get_descendants(row_index)[:_MAX_COMPARED_ROWS])
            )
            is_in_form = any(
                page_index.elements[index].tag in ("form", "fieldset") for index in page_index.get_ancestors(row_index)
            )
            return not (is_toggle and is_list_item) or (is_in_form and not other_leaves)
        if owner.clickable and not other_leaves and row.text == owner.text:
            # A list of links may be a menu or search results. A position selects whichever item is there.
            counts_matches = any(old_constraint.subject == "nth" for old_constraint in self._old_constraints)
            return not (self._selects_by_position and (is_list_item or (counts_matches and owner.role != "button")))
        if owner.role == "button":
            other_text = row.text.replace(owner.text, " ", 1) if owner.text else row.text
            return (split_words(_get_literal_text(constraint)) - self._old_words).isdisjoint(split_words(other_text))
        if self._selects_by_position or (is_list_item and owner.tag != "th"):
            return False
        if owner.clickable:
            return all(self._find_control(page_index.index_by_ref[leaf.ref]) is not None for leaf in other_leaves)
        is_region_name = bool(owner.label) and constraint.subject not in ("text", "has-text")
        is_adjacent_label = len(other_leaves) <= 1 and not any(leaf.clickable for leaf in other_leaves)
        is_own_text = page_index.contains_element(self._target_index, owner_index) and self._target_index != row_index
        return is_region_name or (is_adjacent_label and not is_own_text)

    def _is_row_key(
        self, constraint: Constraint, source_index: int, new_words: frozenset[str], *, has_new_number: bool
    ) -> bool:
        """Return whether an attribute has the id of a row, or words of its data."""
        rows = self._find_rows(source_index)[:1]
        if not rows or self._evidence.are_records_stable:
            return False
        page_index = self._page_index
        row_index = rows[0]
        if self._is_in_every_row(constraint, row_index, is_control=True):
            return False
        if has_new_number or is_key_attribute(constraint.attribute):
            return True
        if constraint.attribute == "href" and (text := page_index.elements[source_index].text):
            return self._is_row_text(Constraint("has-text", text, "*="), source_index)
        # The id or class of a section often repeats its heading.
        is_data_attribute = constraint.attribute.startswith("data-") and not is_test_id_attribute(
            constraint.attribute, page_index.dialect
        )
        if not (is_data_attribute or self._selects_by_position or page_index.elements[row_index].role in ROW_ROLES):
            return False
        return any(
            not new_words.isdisjoint(split_words(text)) and self._is_row_text(Constraint("has-text", text, "*="), leaf)
            for leaf in page_index.find_text_leaves(row_index)
            if (text := page_index.elements[leaf].text)
        )

    def _is_in_every_row(self, constraint: Constraint, row_index: int, *, is_control: bool) -> bool:
        """Return whether the other rows satisfy `constraint` too. For a control, one other row is enough."""
        page_index = self._page_index
        matches = self._page_index.find_by_constraint(constraint) or frozenset()
        results = [
            peer in matches or not matches.isdisjoint(page_index.get_descendants(peer))
            for peer in self._find_peers(row_index)
        ]
        return any(results) if is_control else bool(results) and all(results)

    def _find_control(self, element_index: int) -> int | None:
        """Return the control or label that contains the element, unless it is a whole clickable row or card."""
        for index in (element_index, *self._page_index.get_ancestors(element_index)[:2]):
            element = self._page_index.elements[index]
            if element.clickable or element.tag == "label":
                is_cell = element.role in ("cell", "gridcell") or (not element.role and bool(element.row_text))
                is_container = element.role != "button" and len(list(self._page_index.find_text_leaves(index))) > 1
                is_native = element.tag in ("label", "input", "select", "textarea", "a", "summary")
                return index if is_native or not (is_cell or is_container) else None
        return None

    def _find_rows(self, element_index: int) -> list[int]:
        """Return the rows, items and cards at or around the element, innermost first. Menus have none."""
        page_index = self._page_index
        path = [element_index, *page_index.get_ancestors(element_index)]
        if any(page_index.elements[index].role in (*MENU_ROLES, "columnheader") for index in path):
            return []
        return [
            index
            for index in path
            if page_index.elements[index].role in ROW_ROLES
            or (page_index.elements[index].tag != "td" and self._find_peers(index) and self._may_be_row(index))
        ]

    def _may_be_row(self, element_index: int) -> bool:
        """A repeated leaf is a cell of its row, unless the old locator counts such leaves and they have no row."""
        element = self._page_index.elements[element_index]
        if len(list(self._page_index.find_text_leaves(element_index))) > 1:
            return True
        has_children = len(self._page_index.child_indexes[element_index]) > 1
        return (has_children and not element.clickable) or (self._selects_by_position and not element.row_text)

    def _search_peers(self, element_index: int) -> list[int]:
        """Return the nearest siblings with the same tag, first class and child tags."""
        page_index = self._page_index

        def get_signature(index: int) -> tuple[object, ...]:
            element = page_index.elements[index]
            if element.role in ROW_ROLES:
                return (element.role,)
            child_tags = [
                page_index.elements[child].tag for child in page_index.child_indexes[index][:_MAX_COMPARED_ROWS]
            ]
            return element.tag, re.sub(r"\d+", "#", "".join(element.classes[:1])), child_tags

        signature = get_signature(element_index)
        siblings = (
            sibling
            for relation in ("earlier", "later")
            for sibling in islice(page_index.get_related_elements(element_index, relation), _MAX_COMPARED_ROWS)
        )
        return [sibling for sibling in siblings if get_signature(sibling) == signature]


def _get_literal_text(constraint: Constraint) -> str:
    if constraint.operator != "matches":
        return constraint.value
    return re.sub(r"\\(.)", r"\1", re.sub(r"^\^|\$$|\\[bdsw]", "", constraint.value))


def _list_contained_values(values: Sequence[str], text: str) -> list[str]:
    """Return the `values` that occur in `text` as whole words."""
    return [value for value in values if value in text and re.search(rf"(?<!\w){re.escape(value)}(?!\w)", text)]
