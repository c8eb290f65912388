"""An element's words by aspect, to compare it with recorded elements many times."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass

from locator_healer.core.observation import Element
from locator_healer.matching.element_properties import (
    extract_key_words,
    extract_keys,
    extract_row_words,
    filter_distinctive_words,
    get_display_text,
)
from locator_healer.matching.tokenization import extract_words

WordSet = frozenset[str]

_IDENTIFYING_ATTRIBUTE = re.compile(r"id$|name$|data-.*(test|cy|qa|name)")


@dataclass(frozen=True, slots=True)
class ElementProfile:
    element: Element
    text_words: WordSet
    key_words: WordSet
    id_word_sets: frozenset[WordSet]
    """Its ids, names and test ids, whatever their spelling."""
    class_words: WordSet
    icon_words: WordSet
    row_words: WordSet
    section_words: WordSet
    nearby_words: WordSet

    @classmethod
    def from_element(cls, element: Element) -> ElementProfile:
        said = frozenset(extract_words(get_display_text(element)))
        ids = (
            extract_distinctive_words([value])
            for name, value in element.attributes.items()
            if _IDENTIFYING_ATTRIBUTE.match(name)
        )
        return cls(
            element,
            said,
            extract_distinctive_words(extract_keys(element)),
            frozenset(words for words in ids if not all(map(str.isdigit, words))),
            extract_distinctive_words(element.classes),
            extract_distinctive_words([element.icon]),
            extract_row_words(element),
            frozenset(extract_words(element.section)),
            frozenset(extract_words(element.nearby_text)) - said,
        )

    def get_weighted_word_sets(self) -> tuple[tuple[float, WordSet], ...]:
        """Each with how much it says about which element this is."""
        element = self.element
        return (
            (3, self.text_words),
            (2, self.key_words),
            (2, frozenset(filter(None, [element.destination]))),
            (1.5, self.row_words),
            (1.5, self.section_words),
            (1.5, self.icon_words),
            (1, frozenset([element.role or element.tag])),
            (0.7, self.class_words),
            (0.5, self.nearby_words),
        )

    def compute_similarity(self, other: ElementProfile) -> float:
        """From 0 to 1, over the aspects that either has."""
        pairs = [
            (weight, a, b)
            for (weight, a), (_, b) in zip(self.get_weighted_word_sets(), other.get_weighted_word_sets(), strict=True)
            if a or b
        ]
        return sum(weight * _compute_dice_coefficient(a, b) for weight, a, b in pairs) / sum(
            weight if a and b else weight / 2 for weight, a, b in pairs
        )

    def compute_similarity_margin(self, rival: ElementProfile, target: ElementProfile) -> float:
        """In what tells the two apart, how much more it is like `rival` than like `target`: from -1 to 1."""
        lead = gap = 0.0
        aspects = list(
            zip(
                self.get_weighted_word_sets(),
                rival.get_weighted_word_sets(),
                target.get_weighted_word_sets(),
                strict=True,
            )
        )
        if rival.text_words != target.text_words:
            aspects.pop()  # a neighbour that slides into the gap takes over the texts beside it
        for (weight, own), (_, a), (_, b) in aspects:
            if a != b and (own or (a and b)):
                lead += weight * (_compute_dice_coefficient(own, a) - _compute_dice_coefficient(own, b))
                gap += weight * (1 - _compute_dice_coefficient(a, b))
        stands_in_its_place = math.dist(self.element.box, rival.element.box) < 4
        if (
            stands_in_its_place
            and lead >= 0
            and self.text_words == rival.text_words
            and rival.element.box != target.element.box
        ):
            return 1
        return lead / max(1, gap)


def extract_distinctive_words(names: Iterable[str]) -> WordSet:
    return frozenset(word for name in names for word in filter_distinctive_words(extract_key_words(name)))


def _compute_dice_coefficient(one: WordSet, other: WordSet) -> float:
    return 2 * len(one & other) / (len(one) + len(other) or 1)
