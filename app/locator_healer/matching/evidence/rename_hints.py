"""The part that the application's diff and the renames in this run share: words that replace the locator's."""

from collections.abc import Iterable
from typing import NamedTuple

from locator_healer.core.observation import Element
from locator_healer.matching.word_index import PageWordIndex


class RenameHint(NamedTuple):
    words: frozenset[str]
    """The words that the element is expected to have now."""
    explanation: str


def filter_matching_hints(hints: Iterable[RenameHint], candidate: Element, page: PageWordIndex) -> list[RenameHint]:
    """Return the `hints` whose words are exactly those of a text or attribute of `candidate`."""
    phrases = page.get_phrases(candidate)
    return [hint for hint in hints if hint.words and any(hint.words == frozenset(phrase.words) for phrase in phrases)]
