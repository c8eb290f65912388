"""Samples of a flaky test's runs, and the identity of an element across runs."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from locator_healer.baseline.storage import Fingerprint
from locator_healer.core.observation import Element, NetworkActivity, Observation
from locator_healer.locators.descriptors import get_element_descriptors
from locator_healer.locators.model import Locator
from locator_healer.locators.volatility import is_generated_token
from locator_healer.runners.protocol import LocatorUsage, RunAttempt

type StepKey = tuple[Locator, int]
"""A step's locator, and how often the test had used it before."""
type Timing = Literal["steady", "early", "late", "unsettled"]
"""`early`: without the pause, the step would have matched something else. `late`: the element appeared after the
timeout. `unsettled`: the trace does not show that the matched element kept its position."""

_TIMESTAMP = re.compile(r"\d+:\d\d(:\d\d)?|\d+ ?(s|secs?|seconds?|mins?|minutes?) ago")


@dataclass(frozen=True, slots=True)
class LocatorView:
    """A page, and what a locator matches on it."""

    page: Observation
    refs: tuple[int, ...]
    first: Fingerprint | None = None


@dataclass(frozen=True, slots=True)
class StepSample:
    """The state of the page just before one step."""

    usage: LocatorUsage
    view: LocatorView
    """Captured after the page settled. Runs in which the locator matched the same element may share one view."""
    network_activity: NetworkActivity
    """Captured when the step was about to run, or had timed out."""
    timing: Timing = "steady"


@dataclass(frozen=True, slots=True)
class RunSample:
    attempt: RunAttempt
    steps: Mapping[StepKey, StepSample]

    @property
    def passed(self) -> bool:
        """Whether the run passed without a late element, which only the observer's pause allowed to appear."""
        return self.attempt.status == "passed" and all(step.timing != "late" for step in self.steps.values())


def get_match_key(match_count: int, first: Fingerprint | None) -> tuple[int, object]:
    """Return a key that is equal in two runs if the locator had the same `match_count` and `first` element."""
    if first is None:
        return match_count, None
    return match_count, (get_identity_key(first.element), tuple(ancestor.tag for ancestor in first.ancestors))


def is_positional(locator: Locator) -> bool:
    return any(descriptor.is_positional for descriptor in get_element_descriptors(locator))


def get_identity_key(element: Element) -> tuple[str, ...]:
    """Return the properties of `element` that stay the same between two runs of one build."""
    texts = (element.name or element.text or element.adjacent_label, element.row_text, element.section)
    return element.tag, element.role, *map(strip_timestamps, texts)


def strip_timestamps(text: str) -> str:
    return _TIMESTAMP.sub("…", text)


def find_corresponding_element(expected: Fingerprint, page: Observation) -> Element | None:
    """Return the element of `page` that corresponds to `expected` from another run, or None if it is not unique."""
    expected_key = get_identity_key(expected.element)
    by_ref = {element.ref: element for element in page.elements}
    candidates = [
        element
        for element in page.elements
        if element.visible == expected.element.visible and get_identity_key(element) == expected_key
    ]
    path = (expected.element, *expected.ancestors)
    tie_breakers: tuple[Callable[[Element], object], ...] = (lambda element: element.tag, _get_stable_attributes)
    for get_property in tie_breakers:
        if len(candidates) > 1:
            candidates = [
                element
                for element in candidates
                if list(map(get_property, get_element_path(element, by_ref))) == list(map(get_property, path))
            ]
    return candidates[0] if len(candidates) == 1 else None


def get_element_path(element: Element, by_ref: Mapping[int, Element]) -> Sequence[Element]:
    path = [element]
    while (parent := path[-1].parent) is not None and parent in by_ref:
        path.append(by_ref[parent])
    return path


def _get_stable_attributes(element: Element) -> dict[str, list[str]]:
    return {
        name: [token for token in value.split() if not is_generated_token(token)]
        for name, value in element.attributes.items()
        if name != "style"
    }
