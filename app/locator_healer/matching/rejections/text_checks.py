"""Texts that must not be healed over: a broken one, a lost one, and one that the test asserts."""

import re

from locator_healer.matching.element_properties import (
    describe_element,
    get_display_text,
    get_element_kinds,
    is_form_field,
    list_displayed_texts,
    quote_text,
)
from locator_healer.matching.features import Feature
from locator_healer.matching.rejections.match_context import MatchContext

_BROKEN_TEXT = re.compile(
    r"\b(undefined|NaN)\b|^null$|\[object \w+\]|\{\{.*\}\}|[$%]\{.*\}|(?i:translation missing|missing translation)"
    r"|^(?!www\.)[a-zA-Z]\w+([.:][a-zA-Z]\w*)+(?<!\.com)(?<!\.org)(?<!\.net)(?<!\.\w\w)(?<!\.\w\w\w)$"
    r"|^[a-zA-Z]\w+(\.[a-zA-Z]\w*){2,}(?<!\.com)(?<!\.org)(?<!\.net)$|^[A-Z]{2,}(_[A-Z]+)+$"
)
_STATE_ASSERTION = re.compile(r"(en|dis)abled|checked|value|attr|class|css|focus|editable|propert|empty", re.IGNORECASE)


def check_broken_text(match_context: MatchContext) -> str:
    """A translation key, an unfilled template or `undefined`."""
    wanted, old = match_context.target, match_context.old_texts
    if any(map(_BROKEN_TEXT.search, old)):
        return ""
    suspects = [match_context.element] if match_context.is_related else []
    if old and wanted.role and not match_context.is_plausible:
        suspects += [
            element for element in match_context.page.elements if element.visible and element.role == wanted.role
        ]
    for suspect in suspects:
        if (old or suspect.clickable) and _BROKEN_TEXT.search(get_display_text(suspect)):
            return f"The page shows a translation key, placeholder or raw value as {describe_element(suspect)}."
    return ""


def check_missing_accessible_name(match_context: MatchContext) -> str:
    element, baseline = match_context.element, match_context.target.request.baseline
    by_name = any(
        clue.property_name in ("name", "label", "aria-label attribute")
        for clue in match_context.target.identifying_constraints
    )
    had_name = by_name or bool(baseline and baseline.element.name and not is_form_field(element))
    is_nameable = element.role and get_element_kinds(element) & {"press", "toggle", "entry", "choice"}
    is_it = (
        match_context.is_plausible
        or match_context.get_feature(Feature.WORD_COVERAGE) > 0.75
        or match_context.get_feature(Feature.BASELINE_KEY_EQUAL)
    )
    if (
        had_name
        and is_nameable
        and is_it
        and match_context.old_texts
        and not re.search(r"\w", element.name + element.attributes.get("title", ""))
    ):
        return f"The control that was named {quote_text(match_context.old_texts[0])} has no accessible name now."
    return ""


def check_asserted_text(match_context: MatchContext) -> str:
    """Text in an asserted locator is an expected value."""
    question, role = match_context.target.request, match_context.target.role
    if question.kind not in ("assertion", "wait") or _STATE_ASSERTION.search(question.action):
        return ""
    for clue in match_context.target.identifying_constraints:
        if clue.property_name not in ("text", "inner text", "name") or clue.is_satisfied_by(match_context.element):
            continue
        if clue.property_name == "name" and clue.value in list_displayed_texts(match_context.element):
            continue
        speaking = [element for element in match_context.page.elements if element.visible and element.text]
        stand_ins = [
            e for e in speaking if (e.role == role if role == "heading" else "message" in get_element_kinds(e))
        ]
        shown = match_context.element if match_context.is_related else next(iter(stand_ins), None)
        if shown and get_display_text(shown):
            return (
                f"The test asserts {quote_text(clue.value)}, and the page says {quote_text(get_display_text(shown))}."
            )
    return ""
