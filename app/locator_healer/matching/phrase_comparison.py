"""How the words of a broken locator compare with those of one element."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import pairwise

from locator_healer.core.observation import Element
from locator_healer.matching import lexicon
from locator_healer.matching.element_properties import filter_distinctive_words
from locator_healer.matching.target_description import TargetDescription
from locator_healer.matching.tokenization import OPTIONAL_WORDS, extract_words, parse_stems, strip_bracketed_text
from locator_healer.matching.word_index import ElementPhrase, PageWordIndex

WordWeights = Mapping[str, float]
"""Words, and how firmly each belongs to an element."""

NEUTRAL_WORDS = OPTIONAL_WORDS | parse_stems(lexicon.DISPLAY_VERBS)


@dataclass(frozen=True, slots=True)
class PhraseComparison:
    phrase: ElementPhrase
    coverage: float
    """The share of the wanted words that it has."""
    extra_word_ratio: float
    """The share of its own words that the locator does not have. Those that something accounts for count less."""
    unexplained_words: tuple[str, ...]
    """Its words that nothing in the locator, the test or its surroundings accounts for."""


def find_closest_phrase(element: Element, target: TargetDescription, page: PageWordIndex) -> PhraseComparison | None:
    """Of the element's texts, keys and classes, the one that is most like what the locator asks for."""
    if not target.word_weights:
        return None
    readings = [
        compare_phrase(phrase, element, target, page)
        for phrase in page.get_phrases(element)
        if compute_word_coverage(target.word_weights, compute_word_weights([phrase]), page)
    ]
    return max(readings, key=lambda reading: reading.coverage - reading.extra_word_ratio / 3, default=None)


def compare_phrase(
    phrase: ElementPhrase, element: Element, target: TargetDescription, page: PageWordIndex
) -> PhraseComparison:
    is_text = phrase.source in ("text", "caption")
    words = (
        extract_words(strip_bracketed_text(phrase.value)) if is_text else filter_distinctive_words(phrase.words)
    ) or phrase.words
    joined = {word for pair in pairwise(words) if "".join(pair) in target.word_weights for word in pair}
    others = [
        w for w in words if w not in joined and not any(w in page.find_related_words(v) for v in target.word_weights)
    ]
    if is_text and target.allows_extra_words(element):
        others = []
    known = (
        NEUTRAL_WORDS | target.test_words | page.main_heading_words | page.get_context_words(element)
        if others
        else frozenset()
    )
    # Words between the old ones only spell out what was meant: "Merge query", "Merge fragments into query".
    kept = [index for index, word in enumerate(words) if word in target.word_weights]
    between = words[kept[0] : kept[-1]] if len(kept) == len(target.word_weights) > 1 else ()
    unexplained = tuple(
        word for word in others if word not in between and known.isdisjoint(page.find_related_words(word))
    )
    foreign = (0.3 * len(others) + 0.7 * len(unexplained)) / (len(words) or 1)
    return PhraseComparison(
        phrase, compute_word_coverage(target.word_weights, compute_word_weights([phrase]), page), foreign, unexplained
    )


def compute_word_weights(phrases: Iterable[ElementPhrase]) -> dict[str, float]:
    """With neighbouring words also joined, so that `alignleft` meets "Align left"."""
    found: dict[str, float] = {}
    for phrase in phrases:
        for word in (*phrase.words, *map("".join, pairwise(phrase.words[:6]))):
            found[word] = max(found.get(word, 0), phrase.weight)
    return found


def compute_word_match(word: str, available_words: WordWeights, page: PageWordIndex) -> float:
    """How well the word, or one that can stand for it, is there."""
    return max(kinship * available_words.get(other, 0) for other, kinship in page.find_related_words(word).items())


def compute_word_coverage(weights: Mapping[str, float], available_words: WordWeights, page: PageWordIndex) -> float:
    """How much of the weighted words is there."""
    degrees = {word: compute_word_match(word, available_words, page) for word in weights}
    for pair in pairwise(weights):
        if joined := available_words.get("".join(pair)):
            degrees.update((word, max(joined, degrees[word])) for word in pair)
    return sum(weight * degrees[word] for word, weight in weights.items()) / (sum(weights.values()) or 1)
