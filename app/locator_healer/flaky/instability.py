"""Detects an unstable locator: the failing run had the element, but the locator did not match it uniquely."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from locator_healer.baseline.storage import Fingerprint
from locator_healer.core.observation import Element
from locator_healer.core.report import Instability
from locator_healer.flaky.samples import (
    LocatorView,
    find_corresponding_element,
    get_element_path,
    get_identity_key,
    is_positional,
)
from locator_healer.locators.descriptors import get_element_descriptors
from locator_healer.locators.model import Contains, Locator
from locator_healer.locators.volatility import is_generated_token
from locator_healer.matching.element_properties import describe_element, quote_text
from locator_healer.runners.protocol import LocatorUsage


@dataclass(frozen=True, slots=True)
class UnstableLocator:
    kind: Instability
    message: str
    usage: LocatorUsage
    expected_fingerprint: Fingerprint
    """The element that the locator matches when the test passes."""
    failing: tuple[LocatorView, ...]
    passing: tuple[LocatorView, ...]


def detect_instability(
    usage: LocatorUsage, failing: LocatorView, passing: Sequence[LocatorView]
) -> UnstableLocator | None:
    """Return how the locator of `usage` is unstable, or None. All `passing` views must match the same element."""
    expected = passing[0].first
    counterpart = find_corresponding_element(expected, failing.page) if expected else None
    if not expected or not counterpart or failing.refs == (counterpart.ref,):
        return None
    cause = (
        None
        if counterpart.ref in failing.refs
        else _detect_generated_value(usage.locator, expected, counterpart, failing)
    )
    if not cause and not usage.uses_all_matches:
        cause = _detect_ambiguity(counterpart, failing, passing[0]) or _detect_reordering(
            usage.locator, counterpart, failing
        )
    return UnstableLocator(*cause, usage, expected, (failing,), tuple(passing)) if cause else None


def _detect_generated_value(
    locator: Locator, expected: Fingerprint, counterpart: Element, failing: LocatorView
) -> tuple[Instability, str] | None:
    descriptors = get_element_descriptors(locator)
    passing_path = (expected.element, *expected.ancestors)
    failing_path = get_element_path(counterpart, {element.ref: element for element in failing.page.elements})
    values = [
        *(name for descriptor in descriptors for name in descriptor.ids),
        *(attribute.value for descriptor in descriptors for attribute in descriptor.attributes),
    ]
    values += [getattr(descriptor.test_id, "value", "") for descriptor in descriptors]
    for old, new in zip(passing_path, failing_path, strict=False):
        for name, value in old.attributes.items():
            new_value = new.attributes.get(name, "")
            if name != "class" and value in values and _is_regenerated(value, new_value):
                attribute_label = "id" if name == "id" else f"`{name}`"
                comparison = _describe_values(value, new_value, new, counterpart)
                return (
                    "generated-id",
                    f"The {attribute_label} of {describe_element(counterpart)} is generated: {comparison}",
                )
        # A number in a class is more often a state, as in `step-2`, so the class must look generated.
        removed = [
            name
            for descriptor in descriptors
            for name in descriptor.classes
            if name in old.classes and name not in new.classes
        ]
        added = [name for name in new.classes if name not in old.classes]
        old_class = next(filter(is_generated_token, removed), None)
        new_class = next(filter(is_generated_token, added), None)
        if old_class and new_class:
            comparison = _describe_values(old_class, new_class, new, counterpart)
            return "generated-class", f"The class of {describe_element(counterpart)} is generated: {comparison}"
    return None


def _describe_values(passing: str, failing: str, owner: Element, counterpart: Element) -> str:
    context = "" if owner is counterpart else f"on the `<{owner.tag}>` around it, "
    return f"{context}it is `{passing}` when the test passes, and was `{failing}` when it failed."


def _is_regenerated(first: str, second: str) -> bool:
    differs_only_in_digits = re.sub(r"\d+", "0", first) == re.sub(r"\d+", "0", second)
    return first != second and (differs_only_in_digits or (is_generated_token(first) and is_generated_token(second)))


def _detect_ambiguity(
    counterpart: Element, failing: LocatorView, passing: LocatorView
) -> tuple[Instability, str] | None:
    """Detect that the locator also matches, or matches first, an element that the passing runs do not have."""
    passing_keys = {get_identity_key(element) for element in passing.page.elements if element.visible}
    others = [
        element for element in failing.page.elements if element.ref in failing.refs and element is not counterpart
    ]
    if counterpart.ref in failing.refs and len(failing.refs) > len(passing.refs):
        other = next((element for element in others if get_identity_key(element) not in passing_keys), others[0])
    elif (
        others
        and get_identity_key(others[0]) not in passing_keys
        and get_identity_key(others[0])[:3] == get_identity_key(counterpart)[:3]
    ):
        other = others[0]
    else:
        return None
    expected_text = _describe_with_context(counterpart)
    other_text = _describe_with_context(other)
    return "sometimes-ambiguous", f"The test means {expected_text}, and in some runs {other_text} matches too."


def _detect_reordering(locator: Locator, counterpart: Element, failing: LocatorView) -> tuple[Instability, str] | None:
    takes_first = counterpart.ref in failing.refs[1:] or any(isinstance(step, Contains) for step in locator.steps)
    if not failing.first or not (is_positional(locator) or takes_first) or failing.refs[0] == counterpart.ref:
        return None
    other = _describe_with_context(failing.first.element)
    return (
        "varying-order",
        f"The order varies. The test means {_describe_with_context(counterpart)}, and in some runs gets {other}.",
    )


def _describe_with_context(element: Element) -> str:
    context = element.row_text.removesuffix(f" {element.text}") or element.section
    if context and not (element.text and context.startswith(element.text)):
        return describe_element(element) + f" in {quote_text(context)}"
    return describe_element(element) + (
        f" after {quote_text(element.adjacent_label)}" if element.adjacent_label else ""
    )
