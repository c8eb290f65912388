"""Candidates in order, with the probability that each is the element that was meant."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass

from locator_healer.core.observation import Element
from locator_healer.matching.candidates import MatchCandidate
from locator_healer.matching.features import Feature
from locator_healer.matching.scoring import compute_logit, compute_probabilities

_MIN_HIDDEN_LOGIT_MARGIN = 3


@dataclass(frozen=True, slots=True)
class RankedCandidate:
    candidate: MatchCandidate
    logit: float
    probability: float

    @property
    def element(self) -> Element:
        return self.candidate.element


def rank_candidates(candidates: Sequence[MatchCandidate], weights: Mapping[Feature, float]) -> list[RankedCandidate]:
    """The best of each group, best first. A hidden copy of a visible element is no rival to it."""
    scored = sorted(((compute_logit(c.features, weights), c) for c in candidates), key=lambda pair: -pair[0])
    best_visible = next((score for score, candidate in scored if candidate.element.visible), -100)
    best: dict[Hashable, tuple[float, MatchCandidate]] = {}
    for score, candidate in scored:
        if candidate.element.visible or score > best_visible + _MIN_HIDDEN_LOGIT_MARGIN:
            best.setdefault(candidate.group, (score, candidate))
    chances = compute_probabilities([score for score, _ in best.values()])
    return [RankedCandidate(c, score, chance) for (score, c), chance in zip(best.values(), chances, strict=True)]
