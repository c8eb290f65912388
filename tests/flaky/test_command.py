"""The detector on fixtures/flaky with the real Playwright. The benchmark runs all of it, and with Cypress too."""

import pytest

from locator_healer.core.outcomes import Outcome, Reason
from locator_healer.core.settings import Settings
from locator_healer.flaky.inputs import analyze_flakes_in_artifacts
from locator_healer.repair.context import RepairContext
from locator_healer.reporting.report_directory import load_report
from locator_healer.source.files import DirectoryFiles
from tests.support.flaky import EXPECTED, create_flaky_project, run_flaky_suite, serve_helpdesk, summarize_result
from tests.support.projects import run_git_command, run_healer

TYPED_SECRET = "ann@example.test"
TRACED = "company|exports|assigns|subscribes|escalates|prints|refund"
RERUN = ("assigns a ticket", "escalates the most urgent ticket")
"""The first row is the wrong one in both. Only one of them is caused by its locator."""


@pytest.fixture(scope="module")
def retried(tmp_path_factory):
    """A project whose suite passed thanks to retries, with the run's log and traces."""
    project = create_flaky_project(tmp_path_factory.mktemp("helpdesk"))
    spec = project / "tests/unstable.spec.js"
    spec.write_text(spec.read_text().replace("Lisbon", TYPED_SECRET))  # a plain word is not redacted
    log = tmp_path_factory.mktemp("reports") / "passing.log"
    with serve_helpdesk() as url:
        log.write_text(
            run_flaky_suite(project, "playwright", url, "", "--trace=on", f"--grep={TRACED}", retries=1), "utf-8"
        )
    return project, log


def analyze_traces(project, log, artifacts):
    return analyze_flakes_in_artifacts([log], artifacts, DirectoryFiles(project), RepairContext(), Settings())


def test_traces_alone_flag_the_unstable_locators_and_nothing_else(retried):
    project, log = retried
    report = analyze_traces(project, log, project / "test-results").report
    outcomes = {result.test.title: (result.reason, result.instability) for result in report.results}
    assert outcomes == {
        "saves the company": (Reason.NOT_YET_VERIFIED, "generated-id"),
        "exports the tickets": (Reason.NOT_YET_VERIFIED, "generated-class"),
        "assigns a ticket": (Reason.NOT_YET_VERIFIED, "varying-order"),
        "subscribes to updates": (Reason.NOT_YET_VERIFIED, "sometimes-ambiguous"),
        "escalates the most urgent ticket": (Reason.FLAKY, None),
        "prints the report": (Reason.SLOW_BACK_END, None),
        "approves a refund": (Reason.SHARED_DATA, None),
    }
    assert [edit.location.file for edit in report.edits] == ["tests/unstable.spec.js"] * 5
    assert (report.trigger, report.runs) == ("flaky", 0)
    assert TYPED_SECRET in (project / "tests/unstable.spec.js").read_text()
    assert TYPED_SECRET not in report.model_dump_json()


def test_with_no_traces_the_result_explains_how_to_record_them(retried):
    heal_result = analyze_traces(*retried, None)
    assert heal_result.patch == b""
    assert {(result.reason, "trace:" in result.summary) for result in heal_result.report.results} == {
        (Reason.FLAKY, True)
    }


def test_runs_tell_an_unstable_locator_from_a_race(tmp_path):
    project, log = create_flaky_project(tmp_path / "project"), tmp_path / "passing.log"
    with serve_helpdesk() as url:
        log.write_text(run_flaky_suite(project, "playwright", url, "", f"--grep={'|'.join(RERUN)}", retries=1), "utf-8")
        process = run_healer(project, "flaky", log, "--preview-url", url, "--repeats", "3", "--out", tmp_path / "out")
    assert process.returncode == 0, process.stderr
    report = load_report(tmp_path / "out")
    assert {result.test.title: summarize_result(result) for result in report.results} == {
        title: EXPECTED[title] for title in RERUN
    }
    [edit] = report.edits
    assert (edit.outcome, edit.verification.repeats) == (Outcome.PROPOSED, 3)
    assert "Printer is offline" in edit.chosen_option.locator
    assert run_git_command(project, "status", "--porcelain") == ""
    run_git_command(project, "apply", "--check", tmp_path / "out" / "heal.patch")


def test_reports_with_no_flaky_test_start_no_runner(tmp_path):
    (tmp_path / "passing.log").write_text("  ✓  1 a.spec.js:3:1 › pays (1.0s)\n\n  1 passed (2.0s)\n", "utf-8")
    process = run_healer(tmp_path, "flaky", "passing.log")
    assert (process.returncode, "No test both passed and failed" in process.stdout) == (0, True), process.stderr


@pytest.mark.parametrize("content", [None, "", "npm ERR! missing script\n"])
def test_a_report_that_names_no_test_is_invalid_input(tmp_path, content):
    if content is not None:
        (tmp_path / "run.log").write_text(content)
    process = run_healer(tmp_path, "flaky", "run.log")
    assert (process.returncode, "run.log" in process.stderr, "Traceback" in process.stderr) == (2, True, False), (
        process.stderr
    )
