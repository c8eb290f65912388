"""Malformed source never makes a query raise, or an edit add a syntax error."""

from hypothesis import given, settings
from hypothesis import strategies as st

from locator_healer.backtest.pairing import find_changed_pairs
from locator_healer.locators.model import Css, Locator, Role, Text
from locator_healer.source.javascript.syntax import ParsedFile
from locator_healer.source.protocol import LocatorRewrite
from tests.source.suites import InlineSuite
from tests.source.test_rewrite import EDIT_CASES, build_before_and_after_suites
from tests.source.test_usages import ACTION_CASES, HOLD_CASES, SUITE_CASES, wrap_in_test

SAMPLES = [
    *map(InlineSuite, SUITE_CASES.values()),
    *(InlineSuite(wrap_in_test(body)) for body in ACTION_CASES + HOLD_CASES),
]
SAMPLES += [next(build_before_and_after_suites(marked)) for *_, marked in EDIT_CASES]
NEW_LOCATORS = (Locator((Css("#new"),)), Locator((Css("main"), Role("link", Text("Go", exact=True)))))
INSERTED_TEXTS = st.sampled_from(
    ["", "(", ")", "{", "}", "[", "'", "`", "${", "...", ",", "=>", ".", "\n", "/*", "\\", "\\u{", "😀", "this"]
)


def run_all_queries(suite):
    codebase = suite.codebase
    for path in suite.files:
        codebase.list_tests(path)
        for occurrence in codebase.list_occurrences(path):
            stack = occurrence.links[-1].stack
            assert occurrence.usage_kind
            assert codebase.get_usage_kind(stack)
            codebase.get_name_hints(occurrence.links, stack)
            codebase.find_links(stack, occurrence.locator)
            codebase.find_occurrences(occurrence.locator)
            for new in NEW_LOCATORS:
                if isinstance(rewrite := codebase.rewrite_locator(occurrence.links, new), LocatorRewrite):
                    assert suite.apply_rewrite(rewrite) != suite.files
                    codebase.find_usages(rewrite.text_edits)


@settings(max_examples=300)
@given(
    st.integers(0, len(SAMPLES) - 1),
    st.lists(st.tuples(st.floats(0, 1), st.integers(0, 12), INSERTED_TEXTS), max_size=3),
)
def test_mutated_source_raises_no_error(index, mutations):
    sample = SAMPLES[index]
    text = "".join(f"--- {path}\n{content.decode()}\n" for path, content in sample.files.items())
    for relative_offset, length, inserted_text in mutations:
        start = int(relative_offset * len(text))
        text = text[:start] + inserted_text + text[start + length :]
    suite = InlineSuite(text, sample.dialect.framework)
    run_all_queries(suite)
    for path in suite.files.keys() & sample.files.keys():
        list(find_changed_pairs(ParsedFile(path, sample.files[path]), ParsedFile(path, suite.files[path])))


def test_deeply_nested_source_raises_no_error():
    for code in (
        "page" + ".locator('a')" * 100 + ".click()",
        "expect(" + "(" * 1100 + "page.locator('#a')" + ")" * 1100 + ").toBeVisible()",
        "page.locator('#a').click(); expect(" + "[" * 1100 + "]" * 1100 + ")",
        "const " + "[" * 1100 + "a" + "]" * 1100 + " = page.locator('#a'); a.click()",
        "page.locator(" + "'a' + " * 1100 + "'b').click()",
    ):
        run_all_queries(InlineSuite(f"test('a', async ({{ page }}) => {{ {code}; }});"))
