"""Seeded properties of suggestions, for any old locator and any text on the page."""

import html

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from locator_healer.browser.chromium import ChromiumPage
from locator_healer.browser.observer import observe_page
from locator_healer.generation.stable_alternatives import suggest_stable_locators
from locator_healer.generation.suggestions import suggest_list_locators, suggest_locators
from locator_healer.locators.model import Contains, Css, Dialect, Locator, Text, Traverse
from locator_healer.locators.selectors import format_selector, parse_selector

DIALECTS = [Dialect(), Dialect("cypress"), Dialect("cypress", testing_library=True)]
PAGE = """<main id=app><form id=order-form class='form wide'><label>Name <input name=who id=who></label>
<ul class=lines><li data-id=7><b>Tea</b> <a href=/tea/ title=Open class='link open-line'>Open</a></li>
<li data-id=8><b>Milk</b> <button data-testid=drop class=btn-drop aria-label='Drop it'><i></i></button></li></ul>
</form></main>"""
CSS_FRAGMENTS = [
    "a", "li", "*", "#order", ".line", ".btn", "[title=Open]", "[title^='Op' i]", "[name]", "[class='link']", " ",
    " > ", " + ", " ~ ", ", ", ":has-text('Tea')", ":contains(Milk)", ':text-is("Drop")', ":has(> b)", ":not(.x)",
    ":eq(1)", ":nth-child(3)", ":visible", ":scope", "[", ":has(", "'",
]  # fmt: skip
XPATH_FRAGMENTS = [
    "//a", "/li", "/*", "/..", "[2]", "[last()]", "[@id='x']", "[text()='Tea']", "[contains(., 'Mil') and @x]", " | ",
    "[@title='Open' and @rel='a' and 2]", "/following-sibling::a", "[.//b]", "[contains(@class,'btn')]", "[", ")",
]  # fmt: skip
SELECTOR_PARTS = [
    "text=Te", "'Open'", "text=/mil/i", "role=link[name='Drop']", "role=heading[level=2]", "nth=1", "..", "id=x",
    'internal:has-text="Milk"i', 'internal:has="text=Tea"', 'internal:and="[title=x]"', 'internal:or="b"', "my=engine",
    'internal:label="Nam"s', 'internal:testid=[data-testid="x"s]', "visible=true",
]  # fmt: skip


def join_fragments(fragments):
    return st.lists(st.sampled_from(fragments), min_size=1, max_size=5).map("".join)


parts = (
    join_fragments(CSS_FRAGMENTS)
    | join_fragments(XPATH_FRAGMENTS).map("xpath=".__add__)
    | st.sampled_from(SELECTOR_PARTS)
)
playwright_locators = st.lists(parts, min_size=1, max_size=3).map(" >> ".join).map(parse_selector)
cypress_steps = (
    st.builds(Css, join_fragments(CSS_FRAGMENTS))
    | st.builds(Contains, st.sampled_from([Text("Tea"), Text("Gone")]), st.just("") | join_fragments(CSS_FRAGMENTS))
    | st.builds(
        Traverse, st.sampled_from(["parent", "closest", "filter", "not", "next"]), join_fragments(CSS_FRAGMENTS)
    )
)
cypress_locators = st.lists(cypress_steps, min_size=1, max_size=3).map(tuple).map(Locator)
texts = st.lists(st.sampled_from([*"'\"`\\/[]()|$^.*+?#&<😀é保", "${", ">>", " a", "Go"]), max_size=5).map("".join)


@pytest.fixture(scope="module")
def elements(browser):
    browser_page = browser.new_page()
    browser_page.set_content(PAGE)
    return observe_page(ChromiumPage(browser_page, Dialect())).elements


@settings(max_examples=500)
@example((parse_selector("a#order#order"), DIALECTS[0]), "input")
@given(
    st.tuples(playwright_locators, st.just(DIALECTS[0])) | st.tuples(cypress_locators, st.sampled_from(DIALECTS[1:])),
    st.sampled_from(["input", "li", "a", "button", "i", "html"]),
)
def test_suggestions_for_any_old_locator_can_be_formatted(elements, locator_and_dialect, tag):
    old_locator, dialect = locator_and_dialect
    element = next(candidate for candidate in elements if candidate.tag == tag)
    for suggest in (suggest_locators, suggest_list_locators, suggest_stable_locators):
        for suggestion in suggest(element, elements, old_locator, dialect):
            assert suggestion.locator != old_locator
            assert dialect.api.build_calls(suggestion.locator)
            assert format_selector(suggestion.locator, dialect)


@settings(max_examples=25)
@example("'\"\\", DIALECTS[0])
@given(texts, st.sampled_from(DIALECTS))
def test_locator_for_any_control_text_matches_and_round_trips(get_suggestions, text, dialect):
    result = get_suggestions(f"<button it>Buy {html.escape(text)} now</button><button>Buy</button>", "#gone", dialect)
    assert result.suggestions
    for suggestion in result.suggestions:
        assert dialect.api.build_locator(dialect.api.build_calls(suggestion.locator)) == suggestion.locator
