"""The result of analyzing one failed step: a matched element or a refusal."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from typing import NamedTuple

from locator_healer.browser.screenshots import ScreenshotImages
from locator_healer.core.outcomes import Reason
from locator_healer.generation.suggestions import LocatorSuggestion
from locator_healer.locators.model import Locator
from locator_healer.matching.match_request import MatchResult
from locator_healer.runners.protocol import LocatorUsage


class Rename(NamedTuple):
    """A token that the application renamed, according to a clear match for `locator`."""

    locator: Locator
    old: str
    new: str


type Rematcher = Callable[[Collection[Rename]], MatchResult | Refusal]
"""Repeats the match of a step with the given renames as evidence, without the live page."""


@dataclass(frozen=True, slots=True)
class Finding:
    """A reason that applies to a step, an edit or a test. `repair.policy` selects the one that is reported."""

    reason: Reason
    message: str = ""
    evidence: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Refusal(Finding):
    """A finding that rules out any edit, with the step and the page that it was found on."""

    usage: LocatorUsage | None = None
    screenshot: ScreenshotImages | None = None
    rematch: Rematcher | None = field(default=None, compare=False)
    """None if no rename can change the refusal."""


@dataclass(frozen=True, slots=True)
class ElementMatch:
    """The element that a step's locator was meant to find, and new locators for it."""

    usage: LocatorUsage
    match_result: MatchResult
    suggestions: tuple[LocatorSuggestion, ...]
    """Best first. Each was validated on the page to match that element and no other."""
    page_pattern: str = ""
    is_asserted: bool = False
    leads_to_action: bool = False
    """The step passes its element on to an action."""
    is_remote: bool = False
    """The page is not on loopback, so a wrong action could change shared data."""
    screenshot_before: ScreenshotImages | None = None
    screenshot_after: ScreenshotImages | None = None
    was_ambiguous: bool = False
    is_repeat: bool = False
    """True if copied from an earlier match on the same page, including its `match_result` and screenshots."""
    rematch: Rematcher | None = field(default=None, compare=False)
    """None if the match is final."""

    @property
    def substitute(self) -> Locator:
        return self.suggestions[0].locator


StepAnalysis = ElementMatch | Refusal
