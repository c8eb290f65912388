"""The features, their weights and the probabilities that they give, without a browser."""

import json
from dataclasses import replace
from itertools import islice

import pytest
from pydantic import ValidationError

from benchmarks import fit_matcher
from benchmarks.matcher_priors import PRIORS
from locator_healer.matching.candidates import find_candidates
from locator_healer.matching.features import Feature
from locator_healer.matching.ranking import rank_candidates
from locator_healer.matching.scoring import WEIGHTS_FILE, FeatureWeights, compute_logit, load_weights
from locator_healer.matching.target_description import build_target_description
from locator_healer.matching.word_index import PageWordIndex
from tests.support.recorded_match_cases import load_recorded_match_cases


@pytest.fixture(scope="module")
def recorded_candidates():
    """The correct refs and the candidates, without a baseline, of every fourth recorded case."""
    cases = []
    for case in islice(load_recorded_match_cases(), 0, None, 4):
        page = PageWordIndex(case.observation.elements)
        target = build_target_description(replace(case.match_request, baseline=None), page)
        cases.append((case.correct_refs, find_candidates(target, page)))
    return cases


def compute_brier_score(cases, weights):
    """Return the mean squared error of the best candidate's probability of being the correct element."""
    errors = [
        (best.probability - (best.element.ref in correct_refs)) ** 2
        for correct_refs, candidates in cases
        for best in rank_candidates(candidates, weights)[:1]
    ]
    return sum(errors) / len(errors)


@pytest.mark.parametrize(
    ("model", "removed_key", "added_key", "message"),
    [
        ("with_baseline", None, "same_wrods", "same_wrods"),
        ("with_baseline", "same_words", None, "Missing or unexpected weights: same_words"),
        ("without_baseline", None, "baseline_x", "Missing or unexpected weights: baseline_x"),
    ],
)
def test_an_unknown_or_missing_weight_is_an_error(model, removed_key, added_key, message):
    stored = json.loads(WEIGHTS_FILE.read_bytes())
    stored[model].pop(removed_key, None)
    if added_key:
        stored[model][added_key] = 1
    with pytest.raises(ValidationError, match=message):
        FeatureWeights.model_validate(stored)


def test_the_logit_is_the_intercept_plus_the_weighted_features():
    weights = {Feature.INTERCEPT: -4, Feature.SAME_WORDS: 3, Feature.OFF_SCREEN: -2, Feature.IN_SCOPE: 5}
    assert compute_logit({Feature.SAME_WORDS: 1, Feature.OFF_SCREEN: 0.25}, weights) == -1.5


def test_feature_values_are_between_zero_and_one(recorded_candidates):
    features = [candidate.features for _, candidates in recorded_candidates for candidate in candidates]
    assert len(features) > 1000
    assert {feature for vector in features for feature, value in vector.items() if not 0 <= value <= 1 + 1e-9} == set()


@pytest.mark.parametrize("model", PRIORS)
def test_the_shipped_weights_are_within_the_bounds_of_fitting(model):
    weights = getattr(load_weights(), model)
    for feature, prior in PRIORS[model].items():
        assert weights[feature] * prior > 0, feature
        assert abs(weights[feature]) >= abs(prior) / 4 - 0.01, feature  # weights are rounded to two decimals


def test_the_shipped_probabilities_are_not_overconfident(recorded_candidates):
    """The weights were fitted on these cases, so this detects damaged weights and does not estimate accuracy."""
    predictions = [
        (best.probability, best.element.ref in correct_refs)
        for correct_refs, candidates in recorded_candidates
        for best in rank_candidates(candidates, load_weights().without_baseline)[:1]
    ]
    for min_probability, max_probability in ((0.9, 1), (0.5, 0.9)):
        band = [
            is_correct for probability, is_correct in predictions if min_probability <= probability < max_probability
        ]
        assert len(band) >= 10
        assert sum(band) / len(band) >= min_probability


def test_fitting_improves_on_the_priors(recorded_candidates):
    priors = PRIORS["without_baseline"]
    examples = [
        fit_matcher.build_example("app", candidates, correct_refs, "without_baseline", 1)
        for correct_refs, candidates in recorded_candidates
    ]
    fitted = fit_matcher.fit_weights(examples, priors)
    assert compute_brier_score(recorded_candidates, fitted) < compute_brier_score(recorded_candidates, priors)
