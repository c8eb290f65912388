"""Escaping round trips: Node.js and Chromium parse every formatted text back to the input."""

import json
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from locator_healer.locators.model import Dialect, Filter, GetBy, Locator, Pattern, Role, Text
from locator_healer.locators.printer import escape_string, format_argument, format_string_literal
from locator_healer.locators.selectors import format_selector, parse_selector
from locator_healer.locators.syntax.css import parse_css
from locator_healer.locators.syntax.quoting import (
    escape_css_identifier,
    escape_regex,
    format_css_attribute,
    quote_xpath_string,
)

SPECIAL_CHARACTERS = [*"'\"`\\\n\r\t\u2028\u2029\u202e\ufeff\x7f/[]{}$ a0😀é", "${", "\r\n", ">>", "\\u", "*/", "\\'"]
texts = st.lists(st.sampled_from(SPECIAL_CHARACTERS) | st.characters(codec="utf-8", min_codepoint=1), max_size=8).map(
    "".join
)


@pytest.fixture(scope="module")
def evaluate_in_node():
    script = "require('readline').createInterface(process.stdin).on('line', (l) => console.log(eval(JSON.parse(l))))"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(["node", "-e", script], **pipes) as process:

        def evaluate_source(source):
            # Encode as UTF-8, as saving a source file does.
            process.stdin.write(json.dumps(f"JSON.stringify({source.encode().decode()})").encode() + b"\n")
            process.stdin.flush()
            return json.loads(process.stdout.readline())

        yield evaluate_source


@pytest.fixture(scope="module")
def blank_page(browser):
    return browser.new_page()


@settings(max_examples=300)
@given(st.tuples(texts, st.sampled_from(["", "\0", "\01", "\ud83d"])).map("".join), st.sampled_from("'\"`"))
def test_string_literal_round_trips_in_node(evaluate_in_node, text, quote):
    literal = format_string_literal(text, quote)
    assert evaluate_in_node(f"[{literal}, {quote}<{escape_string(text, quote)}>{quote}]") == [text, f"<{text}>"]
    assert literal.splitlines() == [literal]


@given(texts)
def test_double_quoted_literal_is_valid_json(text):
    assert json.loads(f'"{escape_string(text, chr(34))}"') == text


@given(texts)
def test_escaped_pattern_matches_the_text_in_node(evaluate_in_node, text):
    pattern = format_argument(Pattern(f"^{escape_regex(text)}$"))
    assert evaluate_in_node(f"[{json.dumps(text)}, {json.dumps(text + 'x')}].map((text) => {pattern}.test(text))") == [
        True,
        False,
    ]


@settings(max_examples=60)
@given(texts.filter(bool))
def test_chromium_finds_a_text_by_css_and_xpath(blank_page, text):
    match_counts = blank_page.evaluate(
        """([text, selectors, xpath]) => {
          const withId = (id) => Object.assign(document.createElement('p'), { id });
          document.body.replaceChildren(withId(text), withId(text + 'x'));
          const byXPath = document.evaluate(`count(${xpath})`, document).numberValue;
          return [...selectors.map((selector) => document.querySelectorAll(selector).length), byXPath];
        }""",
        [
            text,
            [format_css_attribute("id", text), f"#{escape_css_identifier(text)}"],
            f"//p[@id={quote_xpath_string(text)}]",
        ],
    )
    assert match_counts == [1, 1, 1]


@given(texts.filter(bool))
def test_css_value_round_trips(text):
    for selector in (
        format_css_attribute("id", text),
        f"#{escape_css_identifier(text)}",
        f".{escape_css_identifier(text)}",
    ):
        assert [condition.value for compound in parse_css(selector) for condition in compound.conditions] == [text]


@given(texts, st.booleans())
def test_text_round_trips_through_a_selector(text, exact):
    matcher = Text(text, exact)
    steps = (
        Role("link", matcher),
        GetBy("label", matcher),
        GetBy("title", matcher),
        GetBy("text", Pattern(escape_regex(text) or "a")),
    )
    locator = Locator((*steps, Filter(has=Locator(steps))))
    assert parse_selector(format_selector(locator, Dialect())) == locator
