"""The interface of an evidence source."""

from typing import Protocol

from locator_healer.core.observation import Element
from locator_healer.matching.features import FeatureVector


class EvidenceSource(Protocol):
    """Created for one broken locator and one page. No two sources compute the same feature."""

    def compute_features(self, candidate: Element) -> FeatureVector: ...
