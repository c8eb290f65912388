"""Observes a passing run and collects, for each fragile locator, stable ones that always match the same element."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import pairwise
from threading import Lock

from locator_healer.audit.scoring import AuditEntry, compute_fragility
from locator_healer.browser.observer import observe_page
from locator_healer.browser.page import Page, PageGoneError
from locator_healer.browser.request_filter import get_page_pattern
from locator_healer.browser.screenshots import ScreenshotImages, capture_screenshot
from locator_healer.core.locations import SourceLocation, TestId
from locator_healer.core.observation import Element
from locator_healer.core.usage_kinds import UsageKind
from locator_healer.generation.stable_alternatives import preserves_assertion_coverage, suggest_stable_locators
from locator_healer.generation.suggestions import LocatorSuggestion
from locator_healer.locators.constraints import is_narrowing_step
from locator_healer.locators.model import ChainLink, Dialect, Locator
from locator_healer.locators.stability import compute_stability
from locator_healer.matching.match_request import MatchResult
from locator_healer.repair.analysis import ElementMatch
from locator_healer.reporting.formatting import format_count
from locator_healer.runners.protocol import LocatorUsage, StepObserver


@dataclass(slots=True)
class _ObservedDefinition:
    """One source expression with one locator value, and all steps that use it."""

    usages: list[LocatorUsage] = field(default_factory=list)
    suggestions: list[LocatorSuggestion] | None = None
    """None until the element has been observed."""
    element: Element | None = None
    page_pattern: str = ""
    screenshot: ScreenshotImages | None = None


class HardeningObserver:
    """`entries` must be all audit entries: they show where one chain expression ends and the next one extends it."""

    def __init__(self, entries: Sequence[AuditEntry], dialect: Dialect, threshold: float) -> None:
        self.step_observer = StepObserver(
            lambda _, locator: len(locator.steps) > 1 or self._is_fragile(locator), self._observe_step
        )
        self._dialect = dialect
        self._threshold = threshold
        self._audited_lines = {_strip_column(entry.location) for entry in entries}
        self._chain_ends = {_get_link_key(entry.occurrence.links[-1]) for entry in entries}
        self._definitions: dict[object, _ObservedDefinition] = {}
        self._lock = Lock()

    def list_matches(self, passed_tests: Collection[TestId]) -> Iterator[ElementMatch]:
        for definition in self._definitions.values():
            suggestions = definition.suggestions or []
            if any(usage.kind != UsageKind.ACTION for usage in definition.usages):
                suggestions = [
                    suggestion
                    for suggestion in suggestions
                    if preserves_assertion_coverage(definition.usages[0].locator, suggestion.locator)
                ]
            if not suggestions or any(usage.test not in passed_tests for usage in definition.usages):
                continue
            step_count_text = format_count(len(definition.usages), "step")
            evidence = f"The old and the new locator found the same element at {step_count_text} of a passing run."
            match_result = MatchResult(definition.element, score=1, margin=1, evidence=(evidence,))
            for usage in dict.fromkeys(definition.usages):
                is_asserted = usage.kind in (UsageKind.ASSERTION, UsageKind.ABSENCE)
                yield ElementMatch(
                    usage,
                    match_result,
                    tuple(suggestions),
                    definition.page_pattern,
                    is_asserted=is_asserted,
                    screenshot_before=definition.screenshot,
                )

    def _observe_step(self, usage: LocatorUsage, page: Page) -> None:
        for start, end in self._split_expressions(usage.links):
            prefix_usage = replace(usage, links=usage.links[:end])
            own_locator = replace(usage, links=usage.links[start:end]).locator
            if not self._is_fragile(own_locator) or self._audited_lines.isdisjoint(
                map(_strip_column, prefix_usage.links[-1].stack)
            ):
                continue
            remaining_steps = usage.locator.steps[len(prefix_usage.locator.steps) :]
            uses_several_matches = is_narrowing_step(remaining_steps[0]) if remaining_steps else usage.uses_all_matches
            with self._lock:
                definition = self._definitions.setdefault(
                    (prefix_usage.locator, *map(_get_link_key, prefix_usage.links)), _ObservedDefinition()
                )
                definition.usages.append(prefix_usage)
                try:
                    kept_step_count = len(prefix_usage.locator.steps) - len(own_locator.steps)
                    definition.suggestions = (
                        []
                        if uses_several_matches
                        else self._validate_suggestions(definition, prefix_usage, page, kept_step_count)
                    )
                except PageGoneError:
                    definition.suggestions = []

    def _validate_suggestions(
        self, definition: _ObservedDefinition, usage: LocatorUsage, page: Page, kept_step_count: int
    ) -> list[LocatorSuggestion] | None:
        suggestions = definition.suggestions
        if suggestions == []:
            return suggestions
        [refs] = page.find_elements([usage.locator])
        if not refs and suggestions is None and usage.kind == UsageKind.ABSENCE:
            return None
        if len(refs) > 1 or (not refs and suggestions is None):
            return []
        if suggestions is None:
            observation = observe_page(page, usage.locator.frame)
            definition.element = next((element for element in observation.elements if element.ref == refs[0]), None)
            if definition.element is None or not observation.complete:
                return []
            definition.page_pattern = get_page_pattern(observation.network_activity.url)
            min_stability = 1 - self._threshold
            suggestions = suggest_stable_locators(
                definition.element,
                observation.elements,
                usage.locator,
                self._dialect,
                kept_step_count=kept_step_count,
                min_stability=min_stability,
            )
        refs_by_suggestion = page.find_elements([suggestion.locator for suggestion in suggestions])
        suggestions = [
            suggestion
            for suggestion, suggestion_refs in zip(suggestions, refs_by_suggestion, strict=True)
            if suggestion_refs == refs
        ]
        if suggestions and refs and definition.screenshot is None:
            with suppress(PageGoneError):
                definition.screenshot = capture_screenshot(page, refs[0], usage.locator.frame, usage.secrets)
        return suggestions

    def _split_expressions(self, links: Sequence[ChainLink]) -> Iterator[tuple[int, int]]:
        """Yield the index range in `links` of each chain expression, so that a shared prefix is hardened only once."""
        start = 0
        for end, (link, next_link) in enumerate(pairwise(links), 1):
            link_location = _get_link_key(link)[0]
            next_location = _get_link_key(next_link)[0]
            if link_location.file != next_location.file or (
                _get_link_key(link) in self._chain_ends and link_location != next_location
            ):
                yield start, end
                start = end
        if links:
            yield start, len(links)

    def _is_fragile(self, locator: Locator) -> bool:
        return compute_fragility(compute_stability(locator, self._dialect)) > self._threshold


def _strip_column(location: SourceLocation) -> SourceLocation:
    """Return `location` without its column, which source maps shift."""
    return SourceLocation(location.file, location.line)


def _get_link_key(link: ChainLink) -> tuple[SourceLocation, str]:
    return _strip_column(link.stack[0]) if link.stack else SourceLocation("", 0), link.method
