"""Run the flaky detector on the seeded tests in fixtures/flaky, then run each repaired test with the plain runner."""

import argparse
import json
import sys
import tempfile
from pathlib import Path

from locator_healer.flaky.detection import read_flaky_tests
from locator_healer.logs.attempts import read_attempts
from locator_healer.reporting.report_directory import load_report
from tests.support.flaky import EXPECTED, create_flaky_project, run_flaky_suite, serve_helpdesk, summarize_result
from tests.support.projects import run_git_command, run_healer

MAX_REPORTS = 15


def collect_history(project, runner, url, spec, directory):
    """Run the suite with retries, as CI does, until the logs in `directory` show each test passing and failing."""
    directory.mkdir()
    for index in range(MAX_REPORTS):
        (directory / f"{index}.log").write_text(
            run_flaky_suite(project, runner, url, spec, retries=3), encoding="utf-8"
        )
        if len(read_flaky_tests([directory])) == len({attempt.test.title for attempt in read_attempts(directory)}):
            return


def count_passes(project, runner, url, runs, log):
    """Return the number of passes of each test of the repaired spec, by title."""
    log.write_text(run_flaky_suite(project, runner, url, "unstable", repeat=runs), encoding="utf-8")
    attempts = read_attempts(log)
    return {a.test.title: sum(b.passed for b in attempts if b.test.title == a.test.title) for a in attempts}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runner", choices=["playwright", "cypress"])
    parser.add_argument("--spec", choices=["unstable", "other"], default="", help="only these tests")
    parser.add_argument("--seed", default="1")
    parser.add_argument("--runs", type=int, default=20)
    parser.add_argument("--keep", type=Path, help="a new directory that keeps the project and the report")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary, serve_helpdesk(arguments.seed) as url:
        directory = arguments.keep or Path(temporary)
        project = create_flaky_project(directory / "project", arguments.runner)
        collect_history(project, arguments.runner, url, arguments.spec, directory / "history")
        process = run_healer(project, "flaky", directory / "history", "--preview-url", url, "--out", directory / "out")
        assert process.returncode == 0, process.stderr
        report, passes = load_report(directory / "out"), {}
        if (directory / "out" / "heal.patch").read_bytes():
            run_git_command(project, "apply", directory / "out" / "heal.patch")
            passes = count_passes(project, arguments.runner, url, arguments.runs, directory / "repaired.log")

    incorrect_count = 0
    for result in report.results:
        title, repairable = result.test.title, EXPECTED[result.test.title]["reason"] == "verified"
        is_correct = summarize_result(result) == EXPECTED[title] and (
            passes.get(title) == arguments.runs if repairable else not result.edits
        )
        incorrect_count += not is_correct
        details = (
            f"then passed {passes.get(title, 0)} of {arguments.runs}" if repairable else f"{len(result.edits)} edits"
        )
        print(f"{'right' if is_correct else 'WRONG'}  {title:34} {json.dumps(summarize_result(result))}  {details}")
    print(
        f"{len(report.results) - incorrect_count} of {len(report.results)} right;",
        f"{report.runs} runs, {report.seconds:.0f} s",
    )
    sys.exit(1 if incorrect_count or not report.results else 0)


if __name__ == "__main__":
    main()
