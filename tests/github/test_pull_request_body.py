"""The pull request's body."""

import re
from html.parser import HTMLParser
from pathlib import Path

import cmarkgfm
import pytest
from cmarkgfm.cmark import Options

from locator_healer.core.outcomes import Reason
from locator_healer.reporting.pull_request import render_job_summary, render_pull_request
from tests.reporting.samples import GOLDEN_REPORT, build_report_with_text
from tests.support.review import (
    HEAL_BRANCH,
    LOGIN,
    SPEC,
    SPEC_SOURCE,
    TOTAL,
    list_healer_comments,
    make_edit,
    make_refusal,
)
from tests.support.snapshots import assert_matches_file

INJECTION_TEXTS = [
    "@victim fixes #1 and acme/other#2 GH-3",
    "</summary></details><h1>x</h1><img src=x onerror=y><!--",
    "[x](http://evil.invalid) ![x](y) www.evil.invalid",
    "`` ` | a | @victim\n\n# x\n```\n<h1>",
    "a\\|b` <h1> `c\\",
    "\n::error::x\n##[error]x \x1b[2J \u202e \ud83d",
]


class RenderedBodyParser(HTMLParser):
    """Collects the tags and the text outside code spans that GitHub's renderer produces for `markdown`."""

    def __init__(self, markdown):
        super().__init__()
        self.tags = []
        self.prose = ""
        self._is_in_code = False
        self.feed(cmarkgfm.github_flavored_markdown_to_html(markdown, options=Options.CMARK_OPT_UNSAFE))

    def handle_starttag(self, tag, _):
        if tag == "code":
            self._is_in_code = True
        else:
            self.tags.append(tag)

    def handle_endtag(self, tag):
        if tag == "code":
            self._is_in_code = False

    def handle_data(self, data):
        if not self._is_in_code:
            self.prose += data


def test_body_matches_the_snapshot():
    assert_matches_file(render_pull_request(GOLDEN_REPORT), Path(__file__).parent / "snapshots" / "pull-request.md")


@pytest.mark.parametrize("renderer", [render_pull_request, render_job_summary])
@pytest.mark.parametrize("text", INJECTION_TEXTS, ids=range(len(INJECTION_TEXTS)))
def test_untrusted_text_is_escaped(renderer, text):
    markdown = renderer(build_report_with_text(text))
    rendered = RenderedBodyParser(markdown)
    assert rendered.tags == RenderedBodyParser(renderer(build_report_with_text("harmless"))).tags
    assert not re.search(r"@victim|#\d|GH-3|://|www\.evil", rendered.prose)
    assert not re.search("[\x1b\u202e\ud83d]", markdown)


def test_untrusted_text_is_not_injected_into_titles_commits_or_replies(harness, repo):
    injection = " ".join(INJECTION_TEXTS)
    edit = make_edit(
        injection, LOGIN.old_locator, "getByText('@victim fixes #1')", change=injection, evidence=(injection,)
    )
    harness.publish_failure(edit, make_refusal(injection))
    repo.add_check(repo.get_branch_sha(HEAL_BRANCH), "` @victim fixes #1 <h1>", "failure")
    harness.approve_pull()
    harness.post_comment("/heal reject `<h1>@victim")
    assert "fixes" not in harness.pull.title + repo.storage.text("log", "--all", "--format=%B")
    for text in (harness.pull.body, *list_healer_comments(harness.pull), *list_healer_comments(harness.source)):
        assert "h1" not in RenderedBodyParser(text).tags and not re.search("@victim|#1", RenderedBodyParser(text).prose)


def test_body_has_a_row_for_each_of_200_edits(harness, repo):
    old_locators = [f"locator('#settings-panel-field-{number}-input')" for number in range(200)]
    source = SPEC_SOURCE + "".join(f"page.{old_locator}.click();\n" for old_locator in old_locators)
    repo.commit("feature", {SPEC: source})
    edits = [
        make_edit(
            f"the settings page saves field {number}",
            old_locator,
            f"getByRole('textbox', {{ name: 'Einstellung für Feld {number}' }})",
            old_locator.replace("-input", "-control"),
            code=source,
            reason=Reason.ASSERTION_TARGET if number % 4 == 0 else Reason.VERIFIED,
            before=LOGIN.before,
        )
        for number, old_locator in enumerate(old_locators)
    ]
    harness.publish_failure(
        *edits, *(make_refusal(f"test {number}").model_copy(update={"summary": str(number)}) for number in range(90))
    )
    assert all(old_locator in harness.pull.body for old_locator in old_locators)
    assert harness.read_spec().count("Einstellung") == 150
    assert "Commands and expiry" in harness.pull.body


def test_body_with_long_texts_fits_the_size_limit():
    report = build_report_with_text("語<" * 5000)
    edits = tuple(edit.model_copy(update={"id": str(number)}) for number, edit in enumerate(report.edits * 250))
    assert (
        len(render_pull_request(report.model_copy(update={"edits": edits, "notes": report.notes * 50})).encode())
        < 65_536
    )


def test_body_is_complete_without_images(harness):
    harness.publish_failure(LOGIN.model_copy(update={"before": None}), TOTAL, make_refusal("saves"))
    for fragment in (
        "logs in",
        LOGIN.old_locator,
        "**0.95**<br>safe to approve",
        "2. `locator('#login-submit')`",
        "test fixed",
    ):
        assert fragment in harness.pull.body
    for fragment in ("assertion-target", "No request failed", "@author", "**Expires** on"):
        assert fragment in harness.pull.body
