import re
from pathlib import Path

import cmarkgfm
import pytest
from cmarkgfm.cmark import Options

from locator_healer.core.outcomes import Outcome
from locator_healer.core.report import Verification
from locator_healer.reporting import formatting
from locator_healer.reporting.html import render_html
from locator_healer.reporting.markdown import render_markdown
from locator_healer.reporting.pull_request import render_pull_request
from locator_healer.reporting.terminal import MAX_SUMMARY_ITEMS, print_summary, show_progress
from tests.reporting.samples import GOLDEN_IMAGES, GOLDEN_REPORT, IMAGES, REPORT, build_report_with_text
from tests.support.snapshots import assert_matches_file

SNAPSHOTS_DIRECTORY = Path(__file__).parent / "snapshots"
MARKUP_TEXT = (
    "::error::x\n::warning::y ##[error] <img src=x> [a](b) [red]z[/red] \x1b[2J | \"'></style>\n\n# ``` \ud83d"
)


@pytest.fixture(autouse=True)
def clear_color_variables(monkeypatch):
    for name in ("FORCE_COLOR", "TTY_COMPATIBLE", "NO_COLOR"):
        monkeypatch.delenv(name, raising=False)


def find_tag_names(html):
    return re.findall(r"<(\w+)", html)


def test_markdown_matches_snapshot():
    assert_matches_file(render_markdown(GOLDEN_REPORT), SNAPSHOTS_DIRECTORY / "report.md")


def test_html_matches_snapshot():
    assert_matches_file(
        re.sub(r"(?s)<style>.*</style>\n", "", render_html(GOLDEN_REPORT, GOLDEN_IMAGES)),
        SNAPSHOTS_DIRECTORY / "report.html",
    )


def test_terminal_summary_matches_snapshot(capsys):
    print_summary(GOLDEN_REPORT, Path("heal-report"))
    assert_matches_file(capsys.readouterr().out, SNAPSHOTS_DIRECTORY / "summary.txt")


def test_an_empty_report_shows_its_notes(capsys):
    empty = REPORT.model_copy(update={"results": (), "edits": (), "runs": 0, "notes": ("The run passed.",)})
    print_summary(empty, Path("heal-report"))
    for output in (capsys.readouterr().out, render_markdown(empty), render_html(empty, {})):
        assert all(text in output for text in ("Nothing to heal", "The run passed.", "No test was run"))
        assert "locator-healer apply" not in output


def test_markup_is_escaped_in_markdown():
    def render_tag_names(text):
        markdown = render_markdown(build_report_with_text(text))
        return find_tag_names(cmarkgfm.github_flavored_markdown_to_html(markdown, options=Options.CMARK_OPT_UNSAFE))

    assert render_tag_names(MARKUP_TEXT) == render_tag_names("harmless")


def test_markup_is_escaped_in_html():
    assert find_tag_names(render_html(build_report_with_text(MARKUP_TEXT), IMAGES)) == find_tag_names(
        render_html(build_report_with_text("harmless"), IMAGES)
    )


def test_markup_is_escaped_in_the_terminal(capsys):
    with show_progress() as report_progress:
        report_progress(MARKUP_TEXT)
    print_summary(build_report_with_text(MARKUP_TEXT), Path("heal-report"))
    captured = capsys.readouterr()
    assert len(captured.err.splitlines()) == 1
    for output in captured:
        assert "[red]z[/red]" in output
        assert not re.search(r"(?m)^\s*::|##\[|\x1b", output)


def test_a_terminal_gets_color(capsys, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    with show_progress() as report_progress:
        report_progress("Running tests")
    print_summary(REPORT, Path("heal-report"))
    captured = capsys.readouterr()
    assert "Running tests" in captured.err
    assert "\x1b[32m  + getByRole" in captured.out


def test_the_summary_of_a_large_report_is_truncated(capsys):
    edits = tuple(REPORT.edits[0].model_copy(update={"id": f"e{number}"}) for number in range(MAX_SUMMARY_ITEMS + 3))
    print_summary(REPORT.model_copy(update={"edits": edits}), Path("heal-report"))
    output = capsys.readouterr().out
    assert output.count("Proposed e") == MAX_SUMMARY_ITEMS
    assert "3 more proposed edits" in output


def test_the_apply_command_includes_a_non_default_report_directory():
    assert formatting.format_apply_command(["ab:2"], Path("heal-report")) == "locator-healer apply ab:2"
    assert formatting.format_apply_command(["ab"], Path("my out")) == "locator-healer apply ab --report 'my out'"


@pytest.mark.parametrize(("value", "expected"), [(0.899, "0.89"), (0.9, "0.90"), (0.57, "0.57"), (1, "1.00")])
def test_a_score_is_not_rounded_up_into_the_next_band(value, expected):
    assert formatting.format_score(value) == expected


@pytest.mark.parametrize("width", [380, 1280])
def test_the_html_report_is_self_contained_and_fits_the_viewport(page, width):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.set_viewport_size({"width": width, "height": 800})
    page.set_content(render_html(REPORT, IMAGES))
    assert requests == []
    assert page.evaluate("document.documentElement.scrollWidth") == width
    assert page.evaluate("[...document.links].filter((link) => !document.getElementById(link.hash.slice(1)))") == []


def replace_held_edit(**changes):
    edits = tuple(edit.copy_with(**changes) if edit.outcome == "held" else edit for edit in REPORT.edits)
    return REPORT.copy_with(edits=edits)


def test_a_held_edit_is_never_called_safe_to_approve(capsys):
    report = replace_held_edit(confidence=REPORT.edits[0].confidence)
    report = report.copy_with(edits=tuple(report.filter_edits(Outcome.HELD)))
    assert report.edits[0].confidence.advice == "safe to approve"
    print_summary(report, Path("heal-report"))
    for output in (
        capsys.readouterr().out,
        render_markdown(report),
        render_html(report, {}),
        render_pull_request(report),
    ):
        assert "strong match" in output
        assert "safe to approve" not in output


@pytest.mark.parametrize(
    ("verification", "expected"),
    [
        (None, "Not verified with this edit."),
        (Verification(), "Not verified with this edit."),
        (
            Verification(still_failing=tuple(result.test for result in REPORT.results)),
            "With this edit, the test still failed.",
        ),
    ],
)
def test_a_test_is_reported_as_still_failing_only_if_it_ran_with_the_held_edit(verification, expected):
    results = tuple(result.copy_with(passes_with_edits=False) for result in REPORT.results)
    [group] = formatting.group_blocked_tests(replace_held_edit(verification=verification).copy_with(results=results))
    assert group.verification_summary == expected
