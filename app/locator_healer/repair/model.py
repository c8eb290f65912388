"""The immutable facts about an edit, from planning and from verification. `repair.policy` decides on them."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

from locator_healer.core.locations import RunSelection, SourceLocation, TestId, TextEdit
from locator_healer.core.report import Confidence, Verification
from locator_healer.generation.suggestions import LocatorSuggestion
from locator_healer.locators.model import Locator
from locator_healer.repair.analysis import ElementMatch, Finding
from locator_healer.repair.old_locators import LocatorTemplate
from locator_healer.runners.protocol import LocatorUsage
from locator_healer.source.protocol import LocatorRewrite, UneditableLocator


@dataclass(frozen=True, slots=True)
class PlannedOption:
    """A suggested locator, and the source change that writes it."""

    suggestion: LocatorSuggestion
    rewrite: LocatorRewrite | UneditableLocator

    @property
    def text_edits(self) -> tuple[TextEdit, ...]:
        return self.rewrite.text_edits if isinstance(self.rewrite, LocatorRewrite) else ()


@dataclass(frozen=True, eq=False)
class PlannedEdit:
    """The edit of one locator definition, for all the steps that failed on it. Compared by identity."""

    matches: tuple[ElementMatch, ...]
    options: tuple[PlannedOption, ...]
    """For the first match, best first. Each option serves the other matches too."""
    confidence: Confidence
    findings: tuple[Finding, ...] = ()
    replaced_locators: Mapping[Locator, Locator] = frozendict()
    """The old locator for each new locator that the edited definition was observed to produce."""
    template: LocatorTemplate | None = None
    """Computes the old locator for argument values that were not observed."""
    call_sites: frozenset[SourceLocation] = frozenset()
    """The locator calls that the edited code flows into, according to source analysis."""
    selection: RunSelection = field(default_factory=RunSelection)
    """The tests that use the edited definition."""
    other_uses: tuple[SourceLocation, ...] = ()
    """Other occurrences of the old locator, in code that did not run."""

    @property
    def text_edits(self) -> tuple[TextEdit, ...]:
        return self.options[0].text_edits

    @cached_property
    def tests(self) -> frozenset[TestId]:
        return frozenset(match.usage.test for match in self.matches)

    @property
    def location(self) -> SourceLocation:
        usage = self.matches[0].usage
        step_location = usage.stack[0] if usage.stack else SourceLocation(usage.test.spec, usage.test.line)
        return self.options[0].rewrite.location or step_location

    def copy_with_finding(self, finding: Finding) -> Self:
        return replace(self, findings=(*self.findings, finding))

    def get_old_locator(self, locator: Locator) -> Locator | None:
        """Return `locator` as it was before the edit, or None if it is not built from the edited definition."""
        for new_locator, old_locator in self.replaced_locators.items():
            if locator.steps[: len(new_locator.steps)] == new_locator.steps:
                return Locator(old_locator.steps + locator.steps[len(new_locator.steps) :])
        return self.template.get_old_locator(locator) if self.template else None


@dataclass(frozen=True, slots=True)
class VerificationFacts:
    """What running the tests of one edit on the edited source showed."""

    summary: Verification
    applied_text_edits: frozenset[TextEdit] = frozenset()
    """The text edits of all edits that were applied in the same run."""
    masked_refusals: tuple[tuple[TestId, str], ...] = ()
    """Refused tests that pass with the edit, each with its refusal message."""
    omitted_tests: tuple[tuple[TestId, str], ...] = ()
    """Tests that use the definition and did not run, each with the cause."""
    unread_files: tuple[str, ...] = ()
    """Edited files that the runner did not load."""
    error: str = ""
    """The error of the first of the edit's own tests that still fails."""
    assertion: LocatorUsage | None = None
    """The first executed assertion on the edited locator."""
    has_related_regression: bool = False
    """Another edit broke a test of this one, or shares a test with it and broke any test."""
    is_isolated: bool = True
    """False if every run of the edit included another edit that broke tests."""
