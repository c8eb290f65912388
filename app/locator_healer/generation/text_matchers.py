"""Selects the part of an accessible name or a text that a new locator should match."""

import re
from collections.abc import Sequence

from locator_healer.core.observation import Element
from locator_healer.generation.decorations import remove_decorations
from locator_healer.locators.model import Pattern, Text, TextMatcher
from locator_healer.locators.stability import MAX_STABLE_TEXT_LENGTH
from locator_healer.locators.syntax.quoting import escape_regex
from locator_healer.locators.volatility import extract_static_text, find_glyphs, has_dynamic_text, has_volatile_value


def extract_stable_text(text: str, element: Element) -> str:
    """Return the part of `text` that should be the same in the next run; empty if there is none."""
    static_text = extract_static_text(_remove_selected_value(text, element))
    if len(static_text) <= MAX_STABLE_TEXT_LENGTH:
        return static_text
    clause = re.split(r"(?<=\w\w)[.,;:!?] ", static_text)[0]
    if 15 <= len(clause) <= MAX_STABLE_TEXT_LENGTH:
        return clause
    return static_text[: MAX_STABLE_TEXT_LENGTH + 1].rsplit(" ", 1)[0][:MAX_STABLE_TEXT_LENGTH]


def build_stable_attribute_condition(text: str, element: Element) -> tuple[str, str]:
    """Return the operator and value that match the stable part of `text`. The value is empty if there is none."""
    stable_text = extract_stable_text(text, element)
    if len(stable_text) >= len(text) - 2 and stable_text and not (find_glyphs(text) or has_dynamic_text(text)):
        return "=", text
    return "^=" if text.startswith(stable_text) else "*=", stable_text


def generate_text_matchers(
    text: str, element: Element, old_texts: Sequence[str] = (), decorations: Sequence[str] = ()
) -> list[TextMatcher]:
    """Return matchers for `text`, best first. The old locator's `old_texts` are kept if they still occur."""
    label = (
        text if text == element.label == element.attributes.get("aria-label") else remove_decorations(text, decorations)
    )
    is_decorated = label != text or bool(find_glyphs(text))
    stable_text = extract_stable_text(label, element)
    kept_texts = [
        substring
        for substring in old_texts
        if len(substring) >= 3 and re.search(rf"(?<!\w){re.escape(substring)}(?!\w)", text)
    ]
    without_parenthetical = re.sub(r"(?<=...\w) \([^)]{10,}\)$", "", stable_text)
    matchers: list[TextMatcher] = [
        Text(substring) for substring in (*kept_texts, without_parenthetical, stable_text) if substring
    ]
    is_dynamic = is_decorated or has_dynamic_text(text) or _remove_selected_value(text, element) != text
    if is_dynamic and stable_text and text.startswith(stable_text):
        matchers.append(
            Pattern("^" + escape_regex(stable_text) + (r"\b" if re.search(r"\w$", stable_text, re.ASCII) else ""))
        )
    if len(text) <= 2 * MAX_STABLE_TEXT_LENGTH and not (is_decorated or has_volatile_value(text)):
        matchers += [Text(text), Text(text, exact=True)] if is_dynamic else [Text(text, exact=True)]
    return list(dict.fromkeys(matchers))


def displays_selected_value(element: Element) -> bool:
    """Return whether the element's text is its selected value instead of its name."""
    return _remove_selected_value(element.name, element) != element.name or element.role == "combobox"


def _remove_selected_value(text: str, element: Element) -> str:
    """Return `text` without the selected value, which is often the end of a picker's accessible name."""
    if element.role != "combobox" and element.attributes.get("aria-haspopup", "false") == "false":
        return text
    return (text.removesuffix(element.text) if element.text else text).partition(": ")[0] or text
