"""One number for the reviewer, from how sure the match is and how sturdy the new locator is."""

from locator_healer.core.report import Confidence, ConfidenceFactor
from locator_healer.core.thresholds import FRAGILE_LOCATOR_SCORE_CAP, MIN_MATCH_SCORE
from locator_healer.locators.stability import StabilityRating
from locator_healer.matching.element_properties import describe_element
from locator_healer.matching.match_request import MatchResult

_MIN_STABLE_SCORE = 0.7
_MAX_INSTABILITY_PENALTY = 0.25
_MAX_SCORE = 0.99


def compute_confidence(match_result: MatchResult, stability: StabilityRating) -> Confidence:
    """A fragile locator keeps an edit out of the top band, but never makes a clear match a held one."""
    score = min(match_result.score, _MAX_SCORE)
    if stability.score < _MIN_STABLE_SCORE and score > MIN_MATCH_SCORE:
        fragility = 1 - stability.score / _MIN_STABLE_SCORE
        surplus = (score - MIN_MATCH_SCORE) * (1 - 2 * _MAX_INSTABILITY_PENALTY * fragility)
        score = min(FRAGILE_LOCATOR_SCORE_CAP, MIN_MATCH_SCORE + surplus)
    rivalry = match_result.score - match_result.margin
    if match_result.runner_up is None or rivalry < 0.01:
        uniqueness = "No other element comes close."
    else:
        uniqueness = f"The next best is {describe_element(match_result.runner_up)}, at {rivalry:.2f}."
    return Confidence(
        score=_round_down_score(score),
        semantic_match=ConfidenceFactor(
            score=_round_down_score(min(match_result.score + rivalry, _MAX_SCORE)),
            explanation=" ".join(match_result.evidence[:1]),
        ),
        uniqueness=ConfidenceFactor(
            score=_round_down_score(match_result.margin / (match_result.score or 1)), explanation=uniqueness
        ),
        stability=ConfidenceFactor(score=_round_down_score(stability.score), explanation=" ".join(stability.reasons)),
    )


def _round_down_score(value: float) -> float:
    """Rounding must not lift a score into the next band."""
    return int(value * 100 + 1e-9) / 100
