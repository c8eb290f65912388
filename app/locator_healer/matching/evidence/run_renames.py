"""Evidence from the renames that other matches in this run have established."""

from collections.abc import Iterator

from locator_healer.core.observation import Element
from locator_healer.matching.element_properties import extract_key_words, filter_distinctive_words, quote_text
from locator_healer.matching.evidence.rename_hints import RenameHint, filter_matching_hints
from locator_healer.matching.features import Feature, FeatureVector
from locator_healer.matching.target_description import TargetDescription
from locator_healer.matching.word_index import PageWordIndex


class RunRenameEvidence:
    def __init__(self, target: TargetDescription, page: PageWordIndex) -> None:
        self.hints = list(_find_hints(target))
        self._page = page

    def compute_features(self, candidate: Element) -> FeatureVector:
        return {Feature.FOLLOWS_RENAME: float(bool(filter_matching_hints(self.hints, candidate, self._page)))}


def _find_hints(target: TargetDescription) -> Iterator[RenameHint]:
    """Yield a hint for each rename of a value of the locator, or of another value with the same naming pattern."""
    for constraint in target.constraints:
        if constraint.source == "shape":
            continue
        words = frozenset(constraint.words)
        for old, new in target.request.renames:
            old_words, new_words = frozenset(extract_key_words(old)), frozenset(extract_key_words(new))
            removed, added = old_words - new_words, new_words - old_words
            shares_pattern = constraint.source != "text" and old_words & new_words and removed < words
            if old == constraint.value or (shares_pattern and (removed or filter_distinctive_words(tuple(added)))):
                explanation = f"It follows the rename of {quote_text(old)} to {quote_text(new)} in this run."
                yield RenameHint(words - removed | added, explanation)
