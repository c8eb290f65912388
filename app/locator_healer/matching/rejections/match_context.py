"""What each check looks at."""

from collections.abc import Sequence
from dataclasses import dataclass

from locator_healer.core.observation import Element
from locator_healer.core.thresholds import MIN_PLAUSIBLE_PROBABILITY
from locator_healer.matching.element_properties import describe_element, get_display_text, quote_text
from locator_healer.matching.evidence.diff import describe_diff_removal
from locator_healer.matching.features import Feature
from locator_healer.matching.ranking import RankedCandidate
from locator_healer.matching.target_description import TargetDescription
from locator_healer.matching.tokenization import extract_words
from locator_healer.matching.word_index import PageWordIndex

"""Under this probability a candidate is not even shown as a held edit."""


@dataclass(frozen=True, slots=True)
class MatchContext:
    target: TargetDescription
    page: PageWordIndex
    ranked_candidates: Sequence[RankedCandidate]
    """At least one."""

    @property
    def best_candidate(self) -> RankedCandidate:
        return self.ranked_candidates[0]

    @property
    def element(self) -> Element:
        return self.best_candidate.element

    def get_feature(self, feature: Feature) -> float:
        return self.best_candidate.candidate.features.get(feature, 0)

    @property
    def is_plausible(self) -> bool:
        return self.best_candidate.probability >= MIN_PLAUSIBLE_PROBABILITY

    @property
    def is_related(self) -> bool:
        """The best candidate has enough of the old element to be worth naming as its look-alike."""
        shared = max(
            map(
                self.get_feature,
                (
                    Feature.WORD_COVERAGE,
                    Feature.BASELINE_KEY_EQUAL,
                    Feature.BASELINE_TEXT_RECALL,
                    Feature.BASELINE_POSITION,
                ),
            )
        )
        is_stranger = any(map(self.get_feature, (Feature.DIFFERENT_KIND, Feature.OUT_OF_SCOPE, Feature.ONLY_SYNONYMS)))
        return self.is_plausible or (shared >= 0.2 and not is_stranger)

    @property
    def old_texts(self) -> list[str]:
        """What the element was called. The baseline has the whole of it, where a locator may hold a part."""
        baseline = self.target.request.baseline
        if baseline and extract_words(get_display_text(baseline.element)):
            return [get_display_text(baseline.element)]
        return self.target.texts


def describe_missing_element(target: TargetDescription) -> str:
    baseline = target.request.baseline
    asked = " and ".join(
        f"the {clue.property_name} {quote_text(clue.value)}" for clue in target.identifying_constraints
    )
    what = describe_element(baseline.element) if baseline else asked or "the old element"
    return f"The page has no replacement for {what}. {describe_diff_removal(target)}".rstrip()
