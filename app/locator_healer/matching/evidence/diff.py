"""Evidence from the application's diff: it renames or removes a value of the locator."""

from collections.abc import Iterator

from locator_healer.core.observation import Element
from locator_healer.matching.element_properties import extract_key_words, quote_text
from locator_healer.matching.evidence.rename_hints import RenameHint, filter_matching_hints
from locator_healer.matching.features import Feature, FeatureVector
from locator_healer.matching.target_description import TargetDescription
from locator_healer.matching.word_index import PageWordIndex


class DiffEvidence:
    def __init__(self, target: TargetDescription, page: PageWordIndex) -> None:
        self.hints = list(_find_hints(target))
        self._page = page
        self._is_removed = bool(describe_diff_removal(target))

    def compute_features(self, candidate: Element) -> FeatureVector:
        return {
            Feature.RENAMED_IN_DIFF: float(bool(filter_matching_hints(self.hints, candidate, self._page))),
            Feature.REMOVED_IN_DIFF: float(self._is_removed),
        }


def _find_hints(target: TargetDescription) -> Iterator[RenameHint]:
    diff = target.request.diff
    for constraint in target.constraints:
        if diff and constraint.source != "shape":
            for rename in diff.find_renames(constraint.value):
                explanation = f"{rename.location} renames {quote_text(rename.old)} to {quote_text(rename.new)}."
                yield RenameHint(frozenset(extract_key_words(rename.new)), explanation)


def describe_diff_removal(target: TargetDescription) -> str:
    """Return a sentence on where the diff removes an identifying value of the locator, or an empty string."""
    if diff := target.request.diff:
        for constraint in target.identifying_constraints:
            if location := diff.find_removal(constraint.value):
                return f"{location} removes {quote_text(constraint.value)}."
    return ""
