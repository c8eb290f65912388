"""Finds stable locators for the steps whose locators are unstable."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from locator_healer.browser.observer import observe_page
from locator_healer.browser.page import Page
from locator_healer.browser.request_filter import get_page_pattern
from locator_healer.browser.screenshots import ScreenshotImages, capture_screenshot
from locator_healer.core.locations import TestId
from locator_healer.core.redaction import Redactor
from locator_healer.core.usage_kinds import UsageKind
from locator_healer.flaky.causes import UnstableSteps
from locator_healer.flaky.instability import UnstableLocator
from locator_healer.flaky.samples import StepKey, find_corresponding_element
from locator_healer.flaky.sampling import RunSampler
from locator_healer.generation.page_data import DataEvidence
from locator_healer.generation.suggestions import LocatorSuggestion, suggest_locators
from locator_healer.locators.descriptors import get_element_descriptors
from locator_healer.locators.model import Dialect, Locator, LocatorStep
from locator_healer.locators.page_index import PageIndex
from locator_healer.locators.volatility import is_generated_token
from locator_healer.matching.match_request import MatchRequest, MatchResult
from locator_healer.matching.matcher import match_element
from locator_healer.repair.analysis import ElementMatch
from locator_healer.runners.protocol import LocatorUsage
from locator_healer.source.protocol import Codebase
from locator_healer.source.registry import format_locator

_BATCH_SIZES = (2, 6)


@dataclass(slots=True)
class _StableLocatorSearch:
    instability: UnstableLocator
    is_asserted: bool
    suggestions: Sequence[LocatorSuggestion]
    observed_step: tuple[LocatorUsage, ScreenshotImages] | None = None


def find_repairs(
    unstable_steps_by_test: Mapping[TestId, UnstableSteps],
    sampler: RunSampler,
    codebase: Codebase,
    dialect: Dialect,
    redactor: Redactor,
) -> list[ElementMatch]:
    """Re-run the tests until each unstable step is reached, and return the suggestions that match on the real page."""
    searches = {}
    for test, unstable_steps in unstable_steps_by_test.items():
        for key, instability in unstable_steps.items():
            usage = instability.usage
            is_asserted = usage.kind == UsageKind.ASSERTION or (
                usage.kind != UsageKind.ACTION
                and codebase.get_usage_kind(usage.stack) in (UsageKind.ASSERTION, UsageKind.WAIT)
            )
            suggestions = find_stable_suggestions(instability, dialect, is_asserted=is_asserted)
            suggestions = [
                suggestion
                for suggestion in suggestions
                if not redactor.contains_secret(format_locator(suggestion.locator, dialect))
            ]
            if suggestions:
                searches[test, key] = _StableLocatorSearch(instability, is_asserted, suggestions)

    def validate_suggestions(key: StepKey, usage: LocatorUsage, page: Page) -> None:
        if (search := searches.get((usage.test, key))) and not search.observed_step:
            sampler.source.wait_until_settled(usage, page)
            observation = observe_page(page, usage.locator.frame)
            if counterpart := find_corresponding_element(search.instability.expected_fingerprint, observation):
                refs_by_suggestion = page.find_elements([suggestion.locator for suggestion in search.suggestions])
                search.suggestions = [
                    suggestion
                    for suggestion, refs in zip(search.suggestions, refs_by_suggestion, strict=True)
                    if refs == (counterpart.ref,)
                ]
                search.observed_step = (
                    usage,
                    capture_screenshot(page, counterpart.ref, usage.locator.frame, usage.secrets),
                )

    for repeat_count in _BATCH_SIZES:
        sampler.visit_steps(
            {test for (test, _), search in searches.items() if not search.observed_step},
            repeat_count,
            validate_suggestions,
        )
    return [
        ElementMatch(
            search.observed_step[0],
            _score_match(search.instability, dialect),
            tuple(search.suggestions),
            get_page_pattern(search.instability.failing[0].page.network_activity.url),
            is_asserted=search.is_asserted,
            screenshot_before=search.observed_step[1],
        )
        for search in searches.values()
        if search.observed_step and search.suggestions
    ]


def find_stable_suggestions(
    instability: UnstableLocator, dialect: Dialect, *, is_asserted: bool
) -> list[LocatorSuggestion]:
    """Return the suggestions that match only the expected element on every sampled page, passing or failing."""
    if instability.usage.uses_all_matches or (is_asserted and instability.kind == "varying-order"):
        return []  # the test may be asserting the order itself
    pages = {id(view.page): view.page for view in (*instability.failing, *instability.passing)}.values()
    counterparts = [
        (page, counterpart)
        for page in pages
        if (counterpart := find_corresponding_element(instability.expected_fingerprint, page))
    ]
    suggestions = suggest_locators(
        counterparts[0][1],
        counterparts[0][0].elements,
        instability.usage.locator,
        dialect,
        DataEvidence(are_records_stable=True),
    )
    suggestions = [
        suggestion
        for suggestion in suggestions
        if not _may_vary(suggestion.locator) and not (is_asserted and suggestion.depends_on_content)
    ]
    for page, counterpart in counterparts:
        page_index = PageIndex(page.elements, dialect)
        suggestions = [
            suggestion
            for suggestion in suggestions
            if page_index.is_unique_match(
                _get_steps_in_frame(suggestion.locator), page_index.index_by_ref[counterpart.ref]
            )
        ]
    return [replace(suggestion, change_description=instability.message, rename=None) for suggestion in suggestions]


def _score_match(instability: UnstableLocator, dialect: Dialect) -> MatchResult:
    """Score the corresponding element, which is known to be unique, with the passing run as the baseline."""
    page = instability.failing[0].page
    counterpart = find_corresponding_element(instability.expected_fingerprint, page)
    assert counterpart is not None
    request = MatchRequest(
        Locator(),
        kind=UsageKind.READ,
        matched_refs=(counterpart.ref,),
        baseline=instability.expected_fingerprint,
        dialect=dialect,
    )
    match_result = match_element(request, page)
    if match_result.rejection:
        return MatchResult(counterpart, evidence=(match_result.rejection.message,))
    evidence = "No other element has the role, text, row and section of the one that the passing runs use."
    return replace(match_result, element=counterpart, evidence=(evidence, *match_result.evidence))


def _may_vary(locator: Locator) -> bool:
    return any(
        descriptor.is_positional
        or any(
            map(
                is_generated_token,
                (*descriptor.ids, *descriptor.classes, *(attribute.value for attribute in descriptor.attributes)),
            )
        )
        for descriptor in get_element_descriptors(Locator(_get_steps_in_frame(locator)))
    )


def _get_steps_in_frame(locator: Locator) -> tuple[LocatorStep, ...]:
    return locator.steps[len(locator.frame.steps) :]
