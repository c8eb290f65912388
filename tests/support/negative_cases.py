"""Runs `heal` on the negative cases in fixtures/traps, and checks the outcome of each."""

import json
from dataclasses import dataclass
from urllib.request import urlopen

from locator_healer.core.outcomes import Outcome
from locator_healer.core.report import Report
from locator_healer.reporting.report_directory import load_report
from tests.support.demo import start_node_server
from tests.support.projects import FIXTURES, create_project, run_git_command, run_healer

CASES_DIRECTORY = FIXTURES / "traps"
NEGATIVE_CASES = json.loads((CASES_DIRECTORY / "expected.json").read_bytes())


@dataclass
class NegativeCaseRun:
    report: Report
    patch: str
    used_controls: list[dict]

    def get_case_result(self, case):
        [result] = [result for result in self.report.results if result.test.title == case["test"]]
        return result

    def format_result_text(self, case):
        result = self.get_case_result(case)
        return " ".join((f"{result.reason}:", result.summary, *result.evidence))

    def list_case_errors(self, case):
        """Return what is wrong with the outcome of `case`, the most severe first."""
        result = self.get_case_result(case)
        edits = [edit.outcome for edit in self.report.edits if result.test in edit.tests]
        used_controls = {control["name"] for control in self.used_controls if control["page"] == case["page"]}
        is_negative = case["reasons"] != ["verified"]
        expected_edits = [] if result.outcome is Outcome.REFUSED else [result.outcome]
        conditions = {
            "a wrong edit is proposed": is_negative and Outcome.PROPOSED in edits,
            "a wrong control was used": not used_controls <= set(case.get("may_use", ())),
            "the reason is wrong": result.reason not in case["reasons"],
            "the edits do not fit the outcome": edits != expected_edits,
            "the cause is not named": case.get("names", "") not in self.format_result_text(case),
        }
        return [error for error, applies in conditions.items() if applies]


def heal_negative_cases(directory, *, baseline):
    project, output_directory = create_project(directory / "project", copy=CASES_DIRECTORY), directory / "out"
    options = ("--baseline", _record_baseline(project, directory / "baseline")) if baseline else ()
    with start_node_server(CASES_DIRECTORY / "site" / "server.js", "new", 0) as url:
        _fetch_url(f"{url}/inbox")  # broken on its first visit only, which the failed run made
        process = run_healer(
            project, "heal", "--log", "red-run.log", "--preview-url", url, "--out", output_directory, *options
        )
        used_controls = json.loads(_fetch_url(f"{url}/activity"))
    assert process.returncode == 0, process.stderr
    assert run_git_command(project, "status", "--porcelain") == ""
    return NegativeCaseRun(load_report(output_directory), (output_directory / "heal.patch").read_text(), used_controls)


def _record_baseline(project, directory):
    with start_node_server(CASES_DIRECTORY / "site" / "server.js", "old", 0) as url:
        command = ("record", "--out", directory, "--", "npx", "playwright", "test")
        process = run_healer(project, *command, BASE_URL=url, STEP_TIMEOUT="20000", NIGHTLY="1")
    assert process.returncode == 0, process.stdout + process.stderr
    return directory


def _fetch_url(url):
    with urlopen(url) as response:
        return response.read()
