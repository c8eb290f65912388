import html
import re

import cmarkgfm
import pytest
from cmarkgfm.cmark import Options
from hypothesis import given
from hypothesis import strategies as st

from locator_healer.reporting.escape import (
    escape_log_line,
    escape_markdown,
    escape_markdown_with_code,
    escape_unprintable,
    format_code_block,
    format_code_span,
    to_single_line,
)

MARKUP_FRAGMENTS = [
    *"`*_[]()<>&|~#@!\\-+=:.$ \n\r\ta1",
    "```",
    "1. ",
    "<b>",
    "&amp;",
    "https://a.test",
    "www.a.test",
    "a@a.test",
]
markup_texts = st.lists(st.sampled_from([*MARKUP_FRAGMENTS, "\x1b[31m", "::error::", "##[error]"]), max_size=12).map(
    "".join
)


def render_to_html(markdown):
    return cmarkgfm.github_flavored_markdown_to_html(markdown, options=Options.CMARK_OPT_UNSAFE).strip()


def extract_rendered_text(pattern, markdown):
    match = re.search(pattern.format("([^<]*)"), render_to_html(markdown))
    assert match, render_to_html(markdown)
    return html.unescape(match[1]).replace("\u200b", "")


@given(markup_texts.filter(lambda text: to_single_line(text).strip()))
def test_plain_text_renders_as_itself(text):
    assert extract_rendered_text("^<p>{}</p>$", escape_markdown(text)) == to_single_line(text).strip()
    assert (
        extract_rendered_text("<td>{}</td>", f"| a |\n| - |\n| {escape_markdown(text)} |")
        == to_single_line(text).strip()
    )


@given(markup_texts.filter(bool))
def test_a_code_span_renders_as_itself(text):
    assert extract_rendered_text("^<p>x <code>{}</code></p>$", f"x {format_code_span(text)}") == to_single_line(text)
    assert extract_rendered_text(
        "<td><code>{}</code></td>", f"| a |\n| - |\n| {format_code_span(text, in_table=True)} |"
    ) == to_single_line(text)


@given(markup_texts)
def test_text_cannot_close_a_code_block(text):
    rendered_text = extract_rendered_text("^<pre><code>{}</code></pre>\n<p>end</p>$", f"{format_code_block(text)}\nend")
    assert rendered_text == escape_unprintable(text).removesuffix("\n") + "\n"


@given(markup_texts)
def test_prose_renders_only_text_and_code(text):
    assert set(re.findall(r"</?(\w+)", render_to_html(f"x {escape_markdown_with_code(text)}"))) <= {"p", "code"}


def test_prose_keeps_code_and_the_spaces_around_it():
    assert escape_markdown_with_code("Try `a_b` or `c` *now*.") == r"Try `a_b` or `c` \*now\*."


@pytest.mark.parametrize("trigger", ["@octocat", "#12", "GH-12", ":tada:", "https://a.test", "www.a.test"])
def test_plain_text_creates_no_mention_reference_or_link(trigger):
    assert trigger not in render_to_html(escape_markdown(f"fixes {trigger}"))


@given(markup_texts)
def test_a_log_line_contains_no_workflow_command_or_control_character(text):
    line = escape_log_line(text)
    assert line.isprintable()
    assert not line.lstrip().startswith("::")
    assert "##[" not in line


def test_ordinary_text_is_unchanged():
    assert escape_log_line("li::before › Größe 😀") == "li::before › Größe 😀"
    assert escape_markdown("The button's id changed (at 10:30), twice.") == "The button's id changed (at 10:30), twice."
    assert escape_unprintable("a\x1b[2Jb\u202ec\r\n") == "a\\x1b[2Jb\\u202ec\n"
