"""The README's demo, and the same login with a hanging back end."""

import html
import re

import cmarkgfm
import pytest

from benchmarks import repeatability
from locator_healer.core.outcomes import Outcome, Reason
from locator_healer.reporting.formatting import describe_verification
from locator_healer.reporting.report_directory import load_report
from tests.support.projects import ROOT, run_command, run_git_command


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    directory = tmp_path_factory.mktemp("demo") / "shop"
    before = run_git_command(ROOT, "status", "--porcelain", "fixtures/demo")
    process = run_command(ROOT, "scripts/demo", directory)
    assert process.returncode == 0, process.stdout + process.stderr
    assert run_git_command(ROOT, "status", "--porcelain", "fixtures/demo") == before
    return directory, process.stdout


def test_each_test_ends_as_the_demo_describes(demo):
    report = load_report(demo[0] / "heal-report")
    assert {result.test.title: result.outcome for result in report.results} == {
        "a customer logs in": Outcome.PROPOSED,
        "a search narrows the list": Outcome.PROPOSED,
        "a coupon takes a tenth off": Outcome.PROPOSED,
        "a customer places an order": Outcome.PROPOSED,
        "the cart adds up its lines": Outcome.HELD,
        "a coffee is saved for later": Outcome.REFUSED,
    }
    assert [edit.reason for edit in report.edits].count(Reason.VERIFIED) == 5
    assert all(edit.before for edit in report.edits)


def test_it_leaves_the_report_and_the_pull_request_to_open(demo):
    directory, output = demo
    for name in ("report.html", "pull-request.md"):
        assert str(directory / "heal-report" / name) in output
        assert "login-btn" in (directory / "heal-report" / name).read_text(encoding="utf-8")


@pytest.mark.parametrize("filename", ["report.html", "report.md", "pull-request.md"])
def test_each_rendering_contains_the_sentences_of_the_report(demo, filename):
    report = load_report(demo[0] / "heal-report")
    content = (demo[0] / "heal-report" / filename).read_text(encoding="utf-8")
    if filename.endswith(".md"):
        content = cmarkgfm.github_flavored_markdown_to_html(content, options=cmarkgfm.Options.CMARK_OPT_UNSAFE)
    text = html.unescape(re.sub(r"<[^>]+>", "", content)).replace("\u200b", "")
    sentences = [result.summary for result in report.results if result.outcome is Outcome.REFUSED]
    for edit in report.edits:
        sentences += [edit.change, edit.confidence.semantic_match.explanation, describe_verification(edit)]
    assert [sentence for sentence in sentences if not sentence or sentence.replace("`", "") not in text] == []


def test_the_patch_applies_to_the_untouched_project(demo):
    assert run_git_command(demo[0], "status", "--porcelain") == ""
    run_git_command(demo[0], "apply", "--check", "heal-report/heal.patch")


def test_a_hanging_auth_is_refused_and_named(tmp_path):
    [report] = repeatability.heal_login(tmp_path, runs=1, hang_auth=True)
    assert repeatability.is_refused(report), report.results
