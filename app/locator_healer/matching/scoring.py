"""The fitted model: a weighted sum of features gives each candidate's logit, and a softmax its probability.

Each candidate competes with every other one and with "the element is not on this page", whose logit is 0. `python -m
benchmarks.fit_matcher` writes weights.json.
"""

import math
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, model_validator

from locator_healer.matching.features import Feature

WEIGHTS_FILE = Path(__file__).with_name("weights.json")


class FeatureWeights(BaseModel):
    version: Literal[1]
    without_baseline: dict[Feature, float]
    with_baseline: dict[Feature, float]

    @model_validator(mode="after")
    def check_features(self) -> Self:
        """Require exactly one weight for each feature that each model can see."""
        locator_features = {feature for feature in Feature if not feature.requires_baseline}
        if mismatched := (self.without_baseline.keys() ^ locator_features) | (self.with_baseline.keys() ^ set(Feature)):
            raise ValueError(f"Missing or unexpected weights: {', '.join(sorted(mismatched))}.")
        return self


@cache
def load_weights() -> FeatureWeights:
    return FeatureWeights.model_validate_json(WEIGHTS_FILE.read_bytes())


def compute_logit(features: Mapping[Feature, float], weights: Mapping[Feature, float]) -> float:
    """Return the logit of `features`. The model without a baseline has no weights for the baseline's features."""
    return weights[Feature.INTERCEPT] + sum(weight * features.get(feature, 0) for feature, weight in weights.items())


def compute_probabilities(logits: Sequence[float]) -> list[float]:
    odds = [math.exp(value) for value in logits]
    total = 1 + sum(odds)
    return [value / total for value in odds]
