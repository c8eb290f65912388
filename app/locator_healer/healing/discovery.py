"""Resolves locators on a paused page: the broken part of a chain, and the suggestions that match an element."""

from collections.abc import Sequence
from dataclasses import replace

from locator_healer.browser.page import Page
from locator_healer.core.observation import Element, Observation
from locator_healer.generation.page_data import DataEvidence
from locator_healer.generation.suggestions import LocatorSuggestion, suggest_list_locators, suggest_locators
from locator_healer.locators.model import Dialect, EnterFrame, Locator


def find_broken_prefix(page: Page, locator: Locator) -> Locator:
    """Return the first prefix of `locator` that does not match exactly one iframe, or `locator` if there is none."""
    iframes = [
        Locator(locator.steps[:index]) for index, step in enumerate(locator.steps) if isinstance(step, EnterFrame)
    ]
    refs_by_locator = page.find_elements(iframes) if iframes else []
    return next((iframe for iframe, refs in zip(iframes, refs_by_locator, strict=True) if len(refs) != 1), locator)


def find_surviving_scope(page: Page, locator: Locator) -> tuple[int, ...] | None:
    """Return the refs matched by the longest proper prefix of `locator` that still matches, or None."""
    # In Cypress a chain may start at an element, which the empty locator then finds.
    lengths = range(len(locator.steps) - 1, len(locator.frame.steps) or -1, -1)
    refs_by_locator = page.find_elements([Locator(locator.steps[:length]) for length in lengths]) if lengths else []
    return next(filter(None, refs_by_locator), None)


def find_validated_suggestions(
    page: Page,
    element: Element,
    observation: Observation,
    old_locator: Locator,
    dialect: Dialect,
    *,
    uses_all_matches: bool = False,
    evidence: DataEvidence | None = None,
) -> list[LocatorSuggestion]:
    """Return the suggestions that match only `element` on `page`; with `uses_all_matches`, those that include it."""
    suggest = suggest_list_locators if uses_all_matches else suggest_locators
    suggestions = suggest(element, observation.elements, old_locator, dialect, evidence)
    refs_by_locator = page.find_elements([suggestion.locator for suggestion in suggestions])
    return [
        suggestion
        for suggestion, refs in zip(suggestions, refs_by_locator, strict=True)
        if (element.ref in refs if uses_all_matches else refs == (element.ref,))
    ]


def append_remaining_steps(
    page: Page, prefix_suggestions: Sequence[LocatorSuggestion], full_locator: Locator, prefix: Locator
) -> list[LocatorSuggestion]:
    """Extend each suggestion for the iframe locator `prefix` by the rest of `full_locator`; return those that match."""
    suggestions = [
        replace(suggestion, locator=Locator(suggestion.locator.steps + full_locator.steps[len(prefix.steps) :]))
        for suggestion in prefix_suggestions
    ]
    return [
        suggestion
        for suggestion, refs in zip(
            suggestions, page.find_elements([suggestion.locator for suggestion in suggestions]), strict=True
        )
        if refs
    ]
