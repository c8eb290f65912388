"""Heals suites that a real upgrade of their application broke, and counts healed, missed and wrong cases.

    python -m benchmarks.upgrades [--baseline] [--keep DIR] DIRECTORY...

A directory is laid out like those in fixtures/upgrades, or holds several such.
"""

import argparse
import json
import os
import shutil
import signal
import subprocess
import tempfile
import time
from collections import Counter
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx

from tests.support.projects import create_project, find_free_port, run_command, run_git_command, run_healer


@contextmanager
def serve_application(app, version, port):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    server = subprocess.Popen([app / "serve", version, str(port)], start_new_session=True, **quiet)
    url = f"http://127.0.0.1:{port}"
    try:
        while not _is_ready(url + json.loads((app / "app.json").read_text())["ready_path"]):
            assert server.poll() is None, f"{app / 'serve'} ended before it answered"
            time.sleep(0.2)
        yield url
    finally:
        with suppress(ProcessLookupError):
            os.killpg(server.pid, signal.SIGKILL)
        server.wait()


def _is_ready(url):
    with suppress(httpx.TransportError):
        return httpx.get(url).status_code == 200
    return False


def is_cypress_suite(suite):
    return any(suite.glob("cypress.config.*"))


def check_out_suite(app, directory):
    shutil.rmtree(directory, ignore_errors=True)
    runner = "cypress" if is_cypress_suite(app / "suite") else "playwright-newest"
    shutil.copytree(app / "suite", directory, copy_function=shutil.copyfile)
    for subdirectory in (directory, *(path for path in directory.rglob("*") if path.is_dir())):
        subdirectory.chmod(0o755)
    return create_project(directory, runner=runner)


def build_suite_command(project):
    if is_cypress_suite(project):
        return ["npx", "cypress", "run"]
    return ["npx", "playwright", "test", "--reporter=list"]


def run_suite(project, url, log):
    """Run the suite against `url`, write its output to `log`, and return the titles of the failed tests."""
    process = run_command(project, *build_suite_command(project), BASE_URL=url, CYPRESS_BASE_URL=url)
    log.write_text(process.stdout + process.stderr)
    failed = {
        failure["test"] for failure in json.loads(run_healer(project, "triage", log, "--json").stdout)["failures"]
    }
    assert bool(failed) == bool(process.returncode), f"The suite did not run; see {log}"
    return failed


def score_application(app, work_directory, with_baseline):
    project, port, options = check_out_suite(app, work_directory / "suite"), find_free_port(), []
    if with_baseline:
        options = ["--baseline", work_directory / "baseline"]
        with serve_application(app, "old", port) as url:
            command = ["record", "--out", work_directory / "baseline", "--", *build_suite_command(project)]
            recorded = run_healer(project, *command, BASE_URL=url, CYPRESS_BASE_URL=url)
            assert recorded.returncode == 0, recorded.stdout + recorded.stderr
    with serve_application(app, "new", port) as url:
        failed_before = run_suite(project, url, work_directory / "red.log")
        start_time = time.monotonic()
        process = run_healer(
            project,
            "heal",
            "--log",
            work_directory / "red.log",
            "--preview-url",
            url,
            "--out",
            work_directory / "out",
            *options,
        )
        heal_seconds = time.monotonic() - start_time
        assert process.returncode == 0, process.stdout + process.stderr
        if (work_directory / "out/heal.patch").read_bytes():
            run_git_command(project, "apply", work_directory / "out/heal.patch")
        failed_after = run_suite(project, url, work_directory / "after.log")
        report = json.loads((work_directory / "out/report.json").read_text())
    expected = json.loads((app / "expected.json").read_text())
    return {
        title: score_case(title, case, expected, report, failed_before, failed_after)
        for title, case in expected.items()
    }, heal_seconds


def score_case(title, case, expected, report, failed_before, failed_after):
    """Return the verdict for the test `title`, and the reason that the report gives."""
    result = next((result for result in report["results"] if result["test"]["titles"][-1] == title), {})
    edits = [edit for edit in report["edits"] if edit["id"] in result.get("edits", ())]
    proposed = [edit for edit in edits if edit["reason"] == "verified"]
    reason = result.get("reason", "")
    if any(not is_expected_edit(edit, expected) for edit in proposed):
        return "wrong", reason
    if case["kind"] == "heal":
        return "missed" if title in failed_after else "healed", reason
    if (title in failed_before) != (title in failed_after):
        return "wrong", reason
    if case["kind"] == "hold":
        return "suggested" if result.get("passes_with_edits") else "not suggested", reason
    return "unchanged", reason


def is_expected_edit(edit, expected):
    """Return whether `edit` changes only lines that a `heal` case names. A chain may start above its broken call."""
    lines = [
        (location["file"], location["line"])
        for case in expected.values()
        if case["kind"] == "heal"
        for location in case["locators"]
    ]
    return all(
        any(
            file == text_edit["file"] and 0 <= line - text_edit["line"] <= text_edit["old"].count("\n")
            for file, line in lines
        )
        for text_edit in edit["options"][0]["splices"]
    )


def find_applications(directories):
    return [
        manifest.parent for directory in directories for manifest in sorted(directory.resolve().glob("**/app.json"))
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directories", nargs="+", type=Path)
    parser.add_argument("--baseline", action="store_true", help="record one on the old version first")
    parser.add_argument("--keep", type=Path, help="keep logs and reports in this directory")
    arguments = parser.parse_args()
    total = Counter()
    with tempfile.TemporaryDirectory() as temporary_directory:
        for app in find_applications(arguments.directories):
            work_directory = (arguments.keep or Path(temporary_directory)).resolve() / app.name
            shutil.rmtree(work_directory, ignore_errors=True)
            verdicts, seconds = score_application(app, work_directory, arguments.baseline)
            counts = Counter(verdict for verdict, _ in verdicts.values())
            total += counts
            print(f"{app.name}: {dict(sorted(counts.items()))}, heal took {seconds:.1f} s", flush=True)
            for title, (verdict, reason) in verdicts.items():
                if verdict in ("missed", "wrong", "not suggested"):
                    print(f"    {verdict}: {title} ({reason})", flush=True)
    cases = total["healed"] + total["missed"]
    print(f"healed {total['healed']} of {cases} ({total['healed'] / cases:.0%}), wrong {total['wrong']}")


if __name__ == "__main__":
    main()
