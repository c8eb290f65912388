"""Text in an element that is not part of its label: badge counters and the ligature names of icon fonts."""

import re
from collections.abc import Sequence

from locator_healer.core.observation import Element
from locator_healer.locators.page_index import PageIndex

_COUNTER = re.compile(r"[(\[]?\d[\d.,]*[kK]?\+?[)\]]?")
_LIGATURE_NAME = re.compile(r"[a-z][a-z\d]+(?:[_-][a-z\d]+)*")
_ICON_MARKUP = re.compile(r"(?:icon|symbol)(?!.*(?:label|text|button|btn|link))", re.IGNORECASE)
_MIN_COMPRESSED_LENGTH = 6
"""A text of this length that is rendered in a square box has been replaced by one glyph."""


def find_decorations(page_index: PageIndex, element_index: int) -> tuple[str, ...]:
    element = page_index.elements[element_index]
    leaves = [page_index.elements[leaf] for leaf in page_index.find_text_leaves(element_index)]
    decorations = [
        leaf.text
        for leaf in leaves
        if _is_ligature(leaf) or (leaf.text != element.text and _COUNTER.fullmatch(leaf.text))
    ]
    # The content of an icon's `::before` is part of the accessible name, but not of the text.
    descendants = (page_index.elements[index] for index in page_index.get_related_elements(element_index, "descendant"))
    has_empty_icon = any(_is_icon(part) and not (part.text or part.name or part.label) for part in descendants)
    generated_text = element.name.replace(element.text, "", 1).strip()
    is_named_by_content = not element.label and element.name != element.attributes.get("title")
    if has_empty_icon and is_named_by_content and _LIGATURE_NAME.fullmatch(generated_text):
        decorations.append(generated_text)
    return tuple(decorations)


def remove_decorations(text: str, decorations: Sequence[str]) -> str:
    """Return the longest part of `text` between `decorations`."""
    for decoration in decorations:
        if text.startswith(decoration):
            text = text.removeprefix(decoration).strip()
        elif decoration in text:
            before, _, after = text.rpartition(decoration)
            text = max(before.strip(), after.strip(), key=len)
    return text


def _is_icon(element: Element) -> bool:
    names = (element.tag, *element.classes)
    return element.tag not in ("svg", "img") and (
        (element.tag == "i" and bool(element.classes)) or any(map(_ICON_MARKUP.search, names))
    )


def _is_ligature(element: Element) -> bool:
    _, _, width, height = element.box
    is_compressed = len(element.text) >= _MIN_COMPRESSED_LENGTH and 0.8 * height <= width <= 1.25 * height > 0
    return _LIGATURE_NAME.fullmatch(element.text) is not None and (_is_icon(element) or is_compressed)
