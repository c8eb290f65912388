"""locator-healer, with and without a baseline."""

import time

from benchmarks.upgrades import build_suite_command
from tests.support.projects import run_git_command, run_healer


def repair_with_baseline(tool_run):
    baseline = tool_run.work_directory / "baseline"
    with tool_run.serve_version("old"):
        process = run_healer(
            tool_run.project,
            "record",
            "--out",
            baseline,
            "--",
            *build_suite_command(tool_run.project),
            BASE_URL=tool_run.url,
        )
        assert process.returncode == 0, process.stdout + process.stderr
    return repair_from_log(tool_run, "--baseline", baseline)


def repair_from_log(tool_run, *options):
    output_directory = tool_run.work_directory / "out"
    with tool_run.serve_version("new"):
        start_time = time.monotonic()
        assert tool_run.find_failing_tests("red") == tool_run.get_expected_failures(), (
            "the red run does not agree with the labels"
        )
        failed_run_seconds = round(time.monotonic() - start_time, 1)
        arguments = (
            "--log",
            tool_run.work_directory / "red.log",
            "--preview-url",
            tool_run.url,
            "--out",
            output_directory,
            *options,
        )
        with tool_run.measure_time():  # its own confirming run is part of the command
            process = run_healer(tool_run.project, "heal", *arguments)
        assert process.returncode == 0, process.stdout + process.stderr
        if (output_directory / "heal.patch").read_bytes():
            run_git_command(tool_run.project, "apply", output_directory / "heal.patch")
        return {
            **tool_run.score_repairs(tool_run.find_failing_tests("after"), tool_run.find_unexpected_edits()),
            "red_seconds": failed_run_seconds,
        }
