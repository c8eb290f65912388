"""A page as a user reads it: the words that belong to each element, and which elements are one thing."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import islice

from locator_healer.core.observation import Element
from locator_healer.locators.element_tree import ElementTree
from locator_healer.matching.element_properties import (
    extract_key_words,
    extract_keys,
    extract_row_words,
    is_dialog,
    is_form_field,
    list_displayed_texts,
)
from locator_healer.matching.tokenization import compute_word_similarity, extract_words, get_synonyms

MAX_SHORT_TEXT_LENGTH = 80
_MAX_WRAPPER_DEPTH = 3
_MAX_CONTEXT_DEPTH = 12
_MAX_CONTROL_DESCENDANTS = 12


@dataclass(frozen=True, slots=True)
class ElementPhrase:
    """One text, key or class of an element."""

    source: str
    """`text`, `key`, `class`, or the `caption` that stands before a value."""
    value: str
    words: tuple[str, ...]
    weight: float = 1
    """Under 1 when it is on a wrapper or a child."""


class PageWordIndex:
    def __init__(self, elements: Sequence[Element]) -> None:
        self.elements = elements
        self.elements_by_ref = {element.ref: element for element in elements}
        self._tree = ElementTree(elements)
        self._descendant_control_counts: Counter[int | None] = Counter()
        for element in reversed(elements):
            is_control = element.clickable and element.visible and element.tag != "option"
            if count := self._descendant_control_counts.get(element.ref, 0) + is_control:
                self._descendant_control_counts[element.parent] += count
        self.elements_by_word: dict[str, list[Element]] = defaultdict(list)
        for element in elements:
            for word in self._extract_own_words(element):
                self.elements_by_word[word].append(element)
        self._related_words_cache: dict[str, dict[str, float]] = {}
        self._widget_ref_cache: dict[int, int] = {}
        self._container_words_cache: dict[int, frozenset[str]] = {}

    def get_word_rarity(self, word: str) -> float:
        """1 for a word that no element has, falling towards 0 for one that most have."""
        return _compute_rarity(len(self.elements_by_word.get(word, ())), max(len(self.elements), 200))

    def find_related_words(self, word: str) -> dict[str, float]:
        """The page's words that can stand for this one, and how well."""
        if word not in self._related_words_cache:
            near = (
                *get_synonyms(word),
                *self._words_by_affix.get(word[:3], ()),
                *self._words_by_affix.get(word[-4:], ()),
            )
            degrees = ((other, compute_word_similarity(word, other)) for other in near)
            self._related_words_cache[word] = {other: degree for other, degree in degrees if degree} | {word: 1}
        return self._related_words_cache[word]

    def iter_ancestors(self, element: Element) -> Iterator[Element]:
        """Innermost first."""
        return map(self.elements.__getitem__, self._tree.iter_ancestors(self._tree.index_by_ref[element.ref]))

    def get_descendants(self, element: Element, limit: int | None = None) -> list[Element]:
        return [
            self.elements[place] for place in self._tree.get_descendants(self._tree.index_by_ref[element.ref])[:limit]
        ]

    def get_children(self, element: Element) -> list[Element]:
        return [
            self.elements[place] for place in self._tree.child_indexes.get(self._tree.index_by_ref[element.ref], ())
        ]

    def find_elements_within(self, refs: frozenset[int]) -> list[Element]:
        """The descendants of any of these elements, in document order."""
        found: dict[int, Element] = {}
        for element in self.elements:
            if element.parent in refs or element.parent in found:
                found[element.ref] = element
        return list(found.values())

    def is_within(self, element: Element, refs: frozenset[int]) -> bool:
        return element.ref in refs or any(ancestor.ref in refs for ancestor in self.iter_ancestors(element))

    def find_control(self, element: Element) -> Element | None:
        """The control that a click on it operates."""
        for holder in (element, *islice(self.iter_ancestors(element), 4)):
            if holder.tag == "label" and (field := self._find_labeled_field(holder)):
                return field
            if holder.clickable and (holder is element or not self._descendant_control_counts[holder.ref]):
                return holder
        return None

    def get_widget_ref(self, element: Element) -> int:
        """Equal for elements that a user sees as one thing: a control, its label, its parts and its wrappers."""
        if element.ref not in self._widget_ref_cache:
            core = self.find_control(element) or element
            for ancestor in self.iter_ancestors(core):
                if not self._is_exclusive_wrapper(ancestor, core):
                    break
                core = ancestor
            self._widget_ref_cache[element.ref] = core.ref
        return self._widget_ref_cache[element.ref]

    def get_phrases(self, element: Element) -> list[ElementPhrase]:
        """Its own; a control also has those of its parts, such as an icon, and of what wraps it alone."""
        found = _extract_phrases(element, 1)
        if element.clickable and element.tag != "select" and not self._descendant_control_counts[element.ref]:
            for part in self.get_descendants(element, _MAX_CONTROL_DESCENDANTS):
                found += _extract_phrases(part, 0.9)
            for wrapper in islice(self.iter_ancestors(element), _MAX_WRAPPER_DEPTH):
                if self._descendant_control_counts[wrapper.ref] > 1 or not (
                    is_form_field(element) or wrapper.text == element.text
                ):
                    break
                found += [phrase for phrase in _extract_phrases(wrapper, 0.85) if phrase.value != wrapper.text]
        elif is_labeled_value(element):
            found.append(ElementPhrase("caption", element.adjacent_label, extract_words(element.adjacent_label), 0.9))
        return found

    def get_context_words(self, element: Element) -> frozenset[str]:
        """The words of its row, and of the keys, labels and headings of what it is in."""
        found = {*extract_row_words(element), *extract_words(element.section)}
        for ancestor in islice(self.iter_ancestors(element), _MAX_CONTEXT_DEPTH):
            if ancestor.tag not in ("html", "body"):
                found |= self._get_container_words(ancestor)
        return frozenset(found)

    def has_visible_role(self, role: str) -> bool:
        return role in self._visible_roles

    def count_controls_with_attribute(self, attribute: str) -> int:
        return self._control_attribute_counts[attribute]

    def get_element_path(self, element: Element) -> list[Element]:
        """From the root down to it."""
        return [element, *self.iter_ancestors(element)][::-1]

    @cached_property
    def open_dialog(self) -> Element | None:
        """The topmost dialog that keeps the user from the rest of the page."""
        dialogs = [element for element in self.elements if is_dialog(element) and element.visible and element.exposed]
        return next((dialog for dialog in reversed(dialogs) if dialog.modal), None) or next(
            (dialog for dialog in reversed(dialogs) if self._has_unexposed_siblings(dialog)), None
        )

    @cached_property
    def is_blocked(self) -> bool:
        """A dialog or a backdrop keeps the user from part of the page."""
        return self.open_dialog is not None or any(element.covered for element in self.elements)

    def is_behind_dialog(self, element: Element) -> bool:
        """Menus that a dialog opens are added after it, outside it."""
        if self.is_blocked and (self.find_control(element) or element).covered:
            return True
        dialog, place = self.open_dialog, self._tree.index_by_ref
        return dialog is not None and (place[element.ref] < place[dialog.ref] or not element.exposed)

    @cached_property
    def main_heading_words(self) -> frozenset[str]:
        """The words of its main headings."""
        return frozenset(word for e in self.elements if e.tag == "h1" and e.visible for word in extract_words(e.text))

    @cached_property
    def _words_by_affix(self) -> dict[str, list[str]]:
        """Related spellings begin or end alike, which spares comparing every word with every other."""
        found = defaultdict(list)
        for word in self.elements_by_word:
            if len(word) > 3 and not word.isdigit():
                found[word[:3]].append(word)
                found[word[-4:]].append(word)
        return found

    @cached_property
    def _control_attribute_counts(self) -> Counter[str]:
        return Counter(name for element in self.elements if element.clickable for name in element.attributes)

    @cached_property
    def _visible_roles(self) -> frozenset[str]:
        return frozenset(element.role for element in self.elements if element.visible)

    @cached_property
    def _fields_by_id(self) -> dict[str, Element]:
        return {e.attributes["id"]: e for e in self.elements if is_form_field(e) and "id" in e.attributes}

    def _has_unexposed_siblings(self, dialog: Element) -> bool:
        siblings = (child for parent in islice(self.iter_ancestors(dialog), 1) for child in self.get_children(parent))
        return any(not e.exposed and e.visible and self._descendant_control_counts[e.ref] > 1 for e in siblings)

    def _find_labeled_field(self, label: Element) -> Element | None:
        named = self._fields_by_id.get(label.attributes.get("for", ""))
        return named or next(filter(is_form_field, self.get_descendants(label, _MAX_CONTROL_DESCENDANTS)), None)

    def _is_exclusive_wrapper(self, outer: Element, inner: Element) -> bool:
        if self._descendant_control_counts[outer.ref] > max(
            1, self._descendant_control_counts[inner.ref] + inner.clickable
        ):
            return False
        if outer.text != inner.text:
            return False
        has_one_child = len(self._tree.child_indexes[self._tree.index_by_ref[outer.ref]]) == 1
        return (
            has_one_child
            or bool(inner.text and len(inner.text) < MAX_SHORT_TEXT_LENGTH)
            or _has_similar_area(outer, inner)
        )

    def _extract_own_words(self, element: Element) -> set[str]:
        is_container = len(element.text) > MAX_SHORT_TEXT_LENGTH and any(
            child.text for child in self.get_children(element)
        )
        texts = [element.label] if is_container and not element.clickable else list_displayed_texts(element)
        found = set(extract_key_words(element.attributes.get("class", "")))
        for text in texts:
            found.update(extract_words(text))
        for key in extract_keys(element):
            found.update(extract_key_words(key))
        return found

    def _get_container_words(self, element: Element) -> frozenset[str]:
        if element.ref not in self._container_words_cache:
            found = extract_words(" ".join((element.label, element.attributes.get("title", ""), element.section)))
            names = (*extract_keys(element), element.attributes.get("class", ""), element.role, element.tag)
            self._container_words_cache[element.ref] = frozenset(found).union(*map(extract_key_words, names))
        return self._container_words_cache[element.ref]


def is_labeled_value(element: Element) -> bool:
    """A short text after a short caption, as in "Total: 42"."""
    return not element.clickable and 0 < len(element.text) < 40 and 0 < len(element.adjacent_label) < 30


@lru_cache(maxsize=4096)
def _compute_rarity(element_count: int, size: int) -> float:
    return math.log1p(size / (1 + element_count)) / math.log1p(size)


def _extract_phrases(element: Element, weight: float) -> list[ElementPhrase]:
    attributes = element.attributes
    # Many fields are of the type `password`, and only one is named so.
    kinds = {attributes.get("type"), attributes.get("autocomplete")} - {
        attributes.get("id"),
        attributes.get("name"),
        "submit",
    }
    return [
        *(ElementPhrase("text", text, extract_words(text), weight) for text in list_displayed_texts(element)),
        *(
            ElementPhrase("key", key, extract_key_words(key), weight * (0.6 if key in kinds else 1))
            for key in extract_keys(element)
        ),
        *(ElementPhrase("class", name, extract_key_words(name), weight) for name in element.classes),
    ]


def _has_similar_area(outer: Element, inner: Element) -> bool:
    return inner.box[2] * inner.box[3] >= 0.85 * outer.box[2] * outer.box[3] > 0
