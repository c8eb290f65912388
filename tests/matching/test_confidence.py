import pytest
from hypothesis import given
from hypothesis import strategies as st

from locator_healer.core.observation import Element
from locator_healer.locators.stability import StabilityRating
from locator_healer.matching.confidence import compute_confidence
from locator_healer.matching.match_request import MatchResult


def rate_match(score, stability, **fields):
    return compute_confidence(
        MatchResult(score=score, **{"margin": score, **fields}), StabilityRating(stability, ("Why.",))
    )


@pytest.mark.parametrize(
    ("score", "stability", "band"),
    [
        (1, 0.9, (0.9, 0.99)),
        (1, 0.6, (0.7, 0.89)),
        (0.899, 1, (0.7, 0.89)),
        (0.55, 0, (0.5, 0.69)),
        (0.499, 1, (0, 0.49)),
    ],
)
def test_a_fragile_locator_lowers_the_band_but_never_holds_a_clear_match(score, stability, band):
    assert band[0] <= rate_match(score, stability).score <= band[1]


def test_a_close_runner_up_is_named():
    runner_up = Element(1, None, "a", role="link", name="Orders")
    assert (
        rate_match(0.7, 1, margin=0.5, runner_up=runner_up).uniqueness.explanation
        == 'The next best is the link "Orders", at 0.20.'
    )
    assert rate_match(0.95, 1).uniqueness.explanation == "No other element comes close."


def test_a_stable_locator_keeps_the_match_score_up_to_the_maximum():
    assert [rate_match(score, 0.7).score for score in (0.3, 0.57, 0.899, 0.9, 1)] == [0.3, 0.57, 0.89, 0.9, 0.99]


@pytest.mark.parametrize(("stability", "expected"), [(0.69, 0.89), (0.35, 0.8), (0, 0.7)])
def test_a_fragile_locator_loses_up_to_half_of_its_margin_over_the_hold_threshold(stability, expected):
    assert rate_match(0.9, stability).score == expected


def test_the_factors_split_the_score():
    confidence = rate_match(0.6, 0.8, margin=0.3, evidence=("Strongest evidence.", "Weaker evidence."))
    factors = (confidence.semantic_match, confidence.uniqueness, confidence.stability)
    assert [factor.score for factor in factors] == [0.9, 0.5, 0.8]
    assert confidence.semantic_match.explanation == "Strongest evidence."


@given(st.integers(0, 1000).map(lambda value: value / 1000), st.floats(0, 1))
def test_confidence_never_exceeds_the_match_score_or_crosses_the_hold_threshold(score, stability):
    confidence = rate_match(score, stability).score
    assert confidence <= score
    assert (confidence >= 0.5) == (score >= 0.5)
