"""Describes in one sentence how the page changed, as inferred from the old locator and the current page."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from locator_healer.core.observation import Element
from locator_healer.generation.constraint_fixes import MIN_RENAME_SIMILARITY, ConstraintFix
from locator_healer.generation.segment_repair import SegmentAlignment
from locator_healer.locators.constraints import TEXT_SUBJECTS, Constraint, iter_constraints
from locator_healer.locators.model import LocatorSteps
from locator_healer.locators.page_index import PageIndex
from locator_healer.locators.stability import format_inline_code
from locator_healer.locators.volatility import is_generated_token

_DISPLAY_NAMES = {
    **dict.fromkeys(("textbox", "searchbox", "spinbutton", "input", "textarea"), "field"),
    **dict.fromkeys(("menuitem", "menuitemcheckbox", "menuitemradio"), "menu item"),
    **dict.fromkeys(("combobox", "select"), "drop-down"),
    **dict.fromkeys(("cell", "gridcell"), "cell"),
    **{name: name for name in ("button", "link", "checkbox", "tab", "heading", "dialog", "form", "row", "table")},
    **{name: name for name in ("option", "switch", "slider", "menu", "list", "toolbar", "navigation", "label")},
    "radio": "radio button",
    "img": "image",
    "iframe": "frame",
    "columnheader": "column header",
}
_PROPERTY_NAMES = {"test-id": "test id", "has-text": "text", "alt": "alt text", "display-value": "value"}
_MAX_CLAUSES = 2


@dataclass(frozen=True, slots=True)
class PageChange:
    description: str
    rename: tuple[str, str] | None = None


def describe_page_change(
    page_index: PageIndex, steps: LocatorSteps, alignments: Sequence[SegmentAlignment], element_index: int
) -> PageChange:
    if not steps:
        return PageChange("")
    display_name = _get_display_name(page_index.elements[element_index])
    changes = [
        change
        for alignment in reversed(alignments)
        for change in _describe_alignment(page_index, alignment, element_index)
    ]
    if not changes:
        other_match_count = len(page_index.find_by_steps(steps)) - 1
        if other_match_count > 0 and not any(
            constraint.subject == "nth" for alignment in alignments for constraint in alignment.segment.constraints
        ):
            return PageChange(f"The locator now matches other elements besides the {display_name}.")
        return PageChange(f"The {display_name} is no longer where the locator looks for it.")
    sentence = ", and ".join(list(dict.fromkeys(change.description for change in changes))[:_MAX_CLAUSES])
    return PageChange(f"T{sentence[1:]}.", next((change.rename for change in changes if change.rename), None))


def _get_display_name(element: Element) -> str:
    return _DISPLAY_NAMES.get(element.role) or _DISPLAY_NAMES.get(element.tag, "element")


def _describe_alignment(page_index: PageIndex, alignment: SegmentAlignment, target_index: int) -> Iterator[PageChange]:
    display_name = _get_display_name(page_index.elements[target_index])
    if alignment.element_index is None:
        for constraint in iter_constraints(alignment.segment):
            if constraint.value and constraint.subject not in ("tag", "nth", "position", "other"):
                condition_text = f"{_format_property(constraint)} {_format_value(constraint)}"
                yield PageChange(f"the {display_name} is no longer under an element with the {condition_text}")
                return
        yield PageChange(f"the markup around the {display_name} changed")
        return
    if alignment.element_index != target_index:
        display_name = f"surrounding {_get_display_name(page_index.elements[alignment.element_index])}"
    # A changed tag or position is the least informative change, so it comes last.
    for fixes in sorted(alignment.fix_options, key=lambda fixes: fixes[0].old.subject in ("tag", "position")):
        yield _describe_fix(page_index, fixes[0], display_name)
    if alignment.is_child_relaxed:
        yield PageChange(f"the {display_name} is now wrapped in another element")


def _describe_fix(page_index: PageIndex, fix: ConstraintFix, display_name: str) -> PageChange:
    old, new = fix.old, fix.new
    property_name = _format_property(old)
    old_value = _format_value(old)
    actual_value = page_index.get_actual_value(old, fix.element_index) or ""
    if old.subject in ("position", "has", "visible"):
        state = {"position": "has moved", "has": "has other contents", "visible": "is hidden"}[old.subject]
        return PageChange(f"the {display_name} {state}")
    if old.subject in ("tag", "role"):
        display_name = "surrounding element" if display_name.startswith("surrounding") else "element"
    if old.attribute == "style":
        actual_value = new.value if new else ""
    elif old.attribute == "class":
        actual_value = new.value if new and new.attribute == "class" and fix.similarity >= MIN_RENAME_SIMILARITY else ""
    elif old.subject == "has-text":
        actual_value = new.value if new and new.subject == "has-text" else ""
    if new and new.value == old.value and _format_property(new) != property_name:
        new_property = _format_property(new)
        description = f"the {display_name} now has {old_value} as its {new_property} instead of its {property_name}"
        old_name = page_index.get_attribute_name(old) or property_name
        return PageChange(description, (old_name, page_index.get_attribute_name(new) or new_property))
    if actual_value and old.subject not in TEXT_SUBJECTS and is_generated_token(actual_value):
        return PageChange(f"the {display_name}'s {property_name} {old_value} was replaced by a generated one")
    if actual_value and actual_value != old.value:
        rename = None if old.operator == "matches" else (old.value, actual_value)
        new_value = format_inline_code(actual_value)
        return PageChange(f"the {display_name}'s {property_name} changed from {old_value} to {new_value}", rename)
    if actual_value and old.subject == "role":
        return PageChange(f"the {display_name} is hidden from assistive technology")
    return PageChange(f"the {display_name} no longer has the {property_name} {old_value}".rstrip())


def _format_property(constraint: Constraint) -> str:
    if constraint.subject != "attribute":
        return _PROPERTY_NAMES.get(constraint.subject, constraint.subject)
    if constraint.attribute in ("id", "class", "title", "role", "aria-label", "placeholder"):
        return constraint.attribute
    return f"{format_inline_code(constraint.attribute)} attribute"


def _format_value(constraint: Constraint) -> str:
    if not constraint.value:
        return ""
    return format_inline_code(f"/{constraint.value}/" if constraint.operator == "matches" else constraint.value)
