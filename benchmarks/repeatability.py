"""Check that healing the demo's login gives the same outcome every time. Each run heals the log of a new failed run."""

import argparse
import statistics
import sys
import tempfile
from pathlib import Path

from locator_healer.core.outcomes import Outcome, Reason
from locator_healer.reporting.report_directory import load_report
from tests.support.demo import create_demo_project, run_demo_suite, serve_demo
from tests.support.projects import run_healer


def heal_login(directory, runs, hang_auth):
    """Yield the report of each run. The hanging /auth is served with the old page, so that it is the only fault."""
    project, log, output_directory = (
        create_demo_project(directory / "project"),
        directory / "red.log",
        directory / "out",
    )
    with serve_demo("old" if hang_auth else "new", hang_auth=hang_auth) as url:
        for _ in range(runs):
            log.write_text(run_demo_suite(project, url, "login.spec").stdout, encoding="utf-8")
            process = run_healer(project, "heal", "--log", log, "--preview-url", url, "--out", output_directory)
            assert process.returncode == 0, process.stderr
            yield load_report(output_directory)


def is_healed(report):
    return [(edit.reason, "#login-btn" in edit.old_locator) for edit in report.edits] == [(Reason.VERIFIED, True)]


def is_refused(report):
    actual = [(result.reason, "/auth" in " ".join((result.summary, *result.evidence))) for result in report.results]
    return actual == [(Reason.ENVIRONMENT_FAILURE, True)] and not report.edits


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=20)
    parser.add_argument("--only", choices=["renamed", "hanging"])
    arguments = parser.parse_args()
    runs, all_correct = arguments.runs, True
    for name, hang_auth, is_correct in (
        ("Renamed id healed", False, is_healed),
        ("Hanging /auth refused", True, is_refused),
    ):
        if arguments.only and arguments.only not in name.lower():
            continue
        with tempfile.TemporaryDirectory() as directory:
            reports = list(heal_login(Path(directory), runs, hang_auth))
        correct_count = sum(map(is_correct, reports))
        patches = {
            tuple(edit.chosen_option.locator for edit in report.filter_edits(Outcome.PROPOSED)) for report in reports
        }
        seconds = statistics.median(report.seconds for report in reports)
        print(f"{name}: {correct_count} of {runs}; distinct answers: {len(patches)}; median heal {seconds:.1f} s")
        all_correct &= correct_count == runs
    sys.exit(0 if all_correct else 1)


if __name__ == "__main__":
    main()
