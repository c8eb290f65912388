"""Compares the evaluator, as `PageIndex` and the matcher call it, with the elements that Chromium matches."""

import pytest

from locator_healer.browser.chromium import ChromiumPage
from locator_healer.browser.observer import observe_page
from locator_healer.locators.descriptors import get_element_descriptors
from locator_healer.locators.model import Css, Dialect, Locator
from locator_healer.locators.page_index import PageIndex
from locator_healer.locators.selectors import parse_selector
from locator_healer.matching.target_constraints import build_target_constraints
from locator_healer.matching.word_index import PageWordIndex

ACTUAL_VALUES = [
    "save",
    "Save",
    "SAVE-all",
    "save-all",
    "saved",
    "auto save",
    "autosave",
    "été",
    "ÉTÉ",
    "a\xa0save",
    "",
]
EXPECTED_VALUES = ["save", "SAVE", "all", "auto save", "été", "ÉTÉ", ""]
ATTRIBUTES = ["title", "name", "lang", "type"]  # HTML compares `lang` and `type` case-insensitively by default.
HTML = "<p>No attributes</p><p id=Main class='Card wide'>Log in</p><p data-testid=Total>Log out</p>" + "".join(
    f"<p {name}='{value}'>Text</p>" for name in ATTRIBUTES for value in ACTUAL_VALUES
)
OPERATORS = ["=", "~=", "|=", "^=", "$=", "*="]


@pytest.fixture(scope="module")
def browser_page(browser):
    page = browser.new_page()
    page.set_content(f"<!doctype html>{HTML}")  # Quirks mode would ignore the case of ids and classes.
    return page


@pytest.fixture(scope="module")
def elements(browser_page):
    return observe_page(ChromiumPage(browser_page, Dialect())).elements


def assert_matches(elements, locator, expected_refs, framework="playwright"):
    """Assert that `PageIndex` and the matcher's constraints both select exactly `expected_refs`."""
    dialect = Dialect(framework)
    matched_indexes = PageIndex(elements, dialect).find_by_steps(locator.steps)
    assert tuple(elements[index].ref for index in matched_indexes) == expected_refs, locator
    matches = elements
    for constraint in build_target_constraints(get_element_descriptors(locator)[-1], dialect, PageWordIndex(elements)):
        matches = list(filter(constraint.is_satisfied_by, matches))
    assert tuple(element.ref for element in matches) == expected_refs, locator


def query_refs(browser_page, elements, selectors):
    """Return the refs of the paragraphs that Chromium matches with each of `selectors`."""
    paragraphs = [element for element in elements if element.tag == "p"]
    match_flags = browser_page.eval_on_selector_all(
        "p", "(paragraphs, selectors) => selectors.map((css) => paragraphs.map((p) => p.matches(css)))", selectors
    )
    return [tuple(p.ref for p, is_match in zip(paragraphs, flags, strict=True) if is_match) for flags in match_flags]


@pytest.mark.parametrize("flag", ["", " i", " I"])
@pytest.mark.parametrize("operator", OPERATORS)
def test_attribute_operator_and_case_flag(browser_page, elements, operator, flag):
    value_literals = ["save", *(f'"{value}"' for value in EXPECTED_VALUES)]
    selectors = [f"p[{name}{operator}{literal}{flag}]" for name in ATTRIBUTES for literal in value_literals]
    refs_by_selector = dict(zip(selectors, query_refs(browser_page, elements, selectors), strict=True))
    assert any(refs_by_selector.values())
    for selector, expected_refs in refs_by_selector.items():
        assert_matches(elements, parse_selector(selector), expected_refs)


@pytest.mark.parametrize("literal", ["save", '"SAVE"'])
@pytest.mark.parametrize("operator", OPERATORS)
def test_s_flag_makes_lang_case_sensitive(browser_page, elements, operator, literal):
    """Chromium rejects the `s` flag, so the reference is its result for the case-sensitive attribute `name`."""
    [name_refs] = query_refs(browser_page, elements, [f"p[name{operator}{literal}]"])
    values = {element.attributes["name"] for element in elements if element.ref in name_refs}
    expected_refs = tuple(element.ref for element in elements if element.attributes.get("lang") in values)
    assert_matches(elements, parse_selector(f"p[lang{operator}{literal} s]"), expected_refs)


@pytest.mark.parametrize(
    ("selector", "expected_count"),
    [
        ("p[title]", len(ACTUAL_VALUES)),
        ("#main", 0),
        ('[id="main" i]', 1),
        (".card", 0),
        ('[class~="card" i]', 1),
        ('//p[@lang="save"]', 1),
        ("p:has-text('LOG')", 2),
        ("p:text-is('Log in')", 1),
        ("p:text-is('log in')", 0),
        ("p:text-matches('^log o', 'i')", 1),
        ('internal:testid=[data-testid="Total"s]', 1),
        ('internal:attr=[title="Été"i]', 2),
    ],
)
def test_other_conditions(browser_page, elements, selector, expected_count):
    locator = parse_selector(selector)
    [expected_refs] = ChromiumPage(browser_page, Dialect()).find_elements([locator])
    assert len(expected_refs) == expected_count
    assert_matches(elements, locator, expected_refs)


def test_jquery_inequality_includes_elements_without_the_attribute(browser_page, elements):
    [expected_refs] = query_refs(browser_page, elements, ["p:not([name=save])"])
    assert len(expected_refs) == HTML.count("<p") - 1
    assert_matches(elements, Locator((Css("p[name!=save]"),)), expected_refs, "cypress")
