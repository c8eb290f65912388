from dataclasses import dataclass
from functools import cache

import pytest

from locator_healer.browser.chromium import ChromiumPage
from locator_healer.browser.observer import observe_page
from locator_healer.generation.suggestions import suggest_list_locators, suggest_locators
from locator_healer.locators.calls import LocatorCall
from locator_healer.locators.model import Dialect
from locator_healer.locators.printer import format_locator, format_plain_selector
from locator_healer.locators.selectors import parse_selector


@dataclass
class ValidatedSuggestions:
    """The suggestions that match the target in Chromium, which are those that the healer keeps."""

    suggestions: list
    dialect: Dialect

    def format_locators(self, predicate=lambda _: True):
        return [format_locator(suggestion.locator, self.dialect) for suggestion in filter(predicate, self.suggestions)]

    @property
    def best_locator(self):
        return self.format_locators()[0]

    @property
    def same_style_locators(self):
        return self.format_locators(lambda suggestion: suggestion.is_same_style)

    @property
    def plain_selectors(self):
        selectors = (format_plain_selector(suggestion.locator, self.dialect) for suggestion in self.suggestions)
        return list(filter(None, selectors))


@pytest.fixture(scope="module")
def get_suggestions(browser):
    """A function that returns the validated suggestions for the element with the attribute `it`.

    `old_locator` is a selector, or a list of calls as (method, *arguments).
    """
    browser_page = browser.new_page()
    get_page = cache(lambda dialect: ChromiumPage(browser_page, dialect))

    def get_validated_suggestions(html, old_locator="", dialect=Dialect(), *, suggest=suggest_locators):  # noqa: B008
        page = get_page(dialect)
        browser_page.set_content(html)
        if isinstance(old_locator, str):
            locator = parse_selector(old_locator)
        else:
            calls = [LocatorCall(method, tuple(arguments)) for method, *arguments in old_locator]
            locator = dialect.api.build_locator(calls)
        elements = observe_page(page, locator.frame).elements
        target = next(element for element in elements if "it" in element.attributes)
        suggestions = suggest(target, elements, locator, dialect)
        assert len(suggestions) <= 25
        matched_refs = page.find_elements([suggestion.locator for suggestion in suggestions])
        valid_suggestions = [
            suggestion
            for suggestion, refs in zip(suggestions, matched_refs, strict=True)
            if refs == (target.ref,) or (suggest is suggest_list_locators and target.ref in refs)
        ]
        return ValidatedSuggestions(valid_suggestions, dialect)

    return get_validated_suggestions
