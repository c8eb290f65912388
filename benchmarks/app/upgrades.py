"""Heals the suites that a real upgrade broke from their log and traces alone, with the application switched off.

    python -m benchmarks.app.upgrades [--keep DIR] DIRECTORY...

Each suite is also run with our patch and with the reference patch. An edit is right if, on the page where the test
failed, the step then finds the same elements under both. Runs that DIR already holds are used again.
"""

import argparse
import hashlib
import json
import shutil
import tempfile
import time
from collections import Counter
from pathlib import Path

from benchmarks.upgrades import (
    build_suite_command,
    check_out_suite,
    find_applications,
    is_expected_edit,
    serve_application,
)
from locator_healer.browser.sandbox import launch_isolated_browser
from locator_healer.locators.model import Dialect
from locator_healer.locators.selectors import parse_selector
from locator_healer.traces.freshness import find_final_snapshot
from locator_healer.traces.reader import read_trace
from locator_healer.traces.renderer import open_renderer
from tests.support.projects import find_free_port, run_command, run_git_command, run_healer


def run_with_traces(app, work_directory, name, patch=None):
    """Run the suite on the new version with `patch`, and return its traces by test title."""
    if not (work_directory / f"{name}.log").exists():
        project = check_out_suite(app, work_directory / "suite")
        if patch and patch.read_bytes():
            run_git_command(project, "apply", patch)
        with serve_application(app, "new", find_free_port()) as url:
            process = run_command(
                project, *build_suite_command(project), "--trace", "on" if patch else "retain-on-failure", BASE_URL=url
            )
        shutil.rmtree(work_directory / name, ignore_errors=True)
        shutil.move(project / "test-results", work_directory / name)
        (work_directory / f"{name}.log").write_text(process.stdout + process.stderr)
    return {
        trace.title.split(" › ")[-1]: trace for trace in map(read_trace, (work_directory / name).rglob("trace.zip"))
    }


def heal_from_snapshots(app, work_directory):
    project = check_out_suite(app, work_directory / "suite")
    (project / "node_modules").unlink()  # so that the suite cannot be run
    start_time = time.monotonic()
    process = run_healer(
        project,
        "heal",
        "--log",
        work_directory / "red.log",
        "--artifacts",
        work_directory / "red",
        "--out",
        work_directory / "out",
    )
    assert process.returncode == 0, process.stdout + process.stderr
    report = json.loads((work_directory / "out/report.json").read_text())
    assert report["method"] == "snapshot"
    return report, time.monotonic() - start_time


def score_application(app, work_directory, browser):
    failed, reference = (
        run_with_traces(app, work_directory, "red"),
        run_with_traces(app, work_directory, "reference", app / "reference.patch"),
    )
    report, seconds = heal_from_snapshots(app, work_directory)
    patch = work_directory / "out/heal.patch"
    patched = run_with_traces(
        app, work_directory, f"patched-{hashlib.sha256(patch.read_bytes()).hexdigest()[:8]}", patch
    )
    expected, verdicts = json.loads((app / "expected.json").read_text()), {}
    for title, case in expected.items():
        result = next((result for result in report["results"] if result["test"]["titles"][-1] == title), {})
        edits = [edit for edit in report["edits"] if edit["id"] in result.get("edits", ())]
        proposed = [edit for edit in edits if edit["reason"] == "not-yet-verified"]
        if title in failed:
            agrees = matches_same_elements(browser, failed[title], patched[title], reference[title])
        else:
            agrees = False if patched[title].failed else None
        if agrees is False or not all(is_expected_edit(edit, expected) for edit in proposed):
            verdict = "wrong"
        else:
            verdict = "no edit due" if case["kind"] != "heal" else "right" if agrees else "missed"
        verdicts[title] = verdict, result.get("reason", "")
    return verdicts, seconds


def matches_same_elements(browser, failed, patched, reference):
    """Return whether the failed step matches the same elements under both patches, or None if ours leaves it."""
    before, *others = ([call for call in trace.calls if call.selector] for trace in (failed, patched, reference))
    index = max((index for index, call in enumerate(before) if call.failed), default=None)
    if index is None:
        return None
    if any(index >= len(calls) or calls[index].method != before[index].method for calls in others):
        return False
    selectors = [calls[index].selector for calls in others]
    if selectors[0] == before[index].selector:
        return None
    with open_renderer(browser, failed, Dialect()) as renderer:
        actual_refs, expected_refs = renderer.render_snapshot(
            find_final_snapshot(failed, before[index])
        ).page.find_elements([*map(parse_selector, selectors)])
    return bool(actual_refs) and actual_refs == expected_refs


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directories", nargs="+", type=Path)
    parser.add_argument("--keep", type=Path, help="keep runs and reports in this directory")
    arguments = parser.parse_args()
    total = Counter()
    with tempfile.TemporaryDirectory() as temporary_directory, launch_isolated_browser() as (browser, _):
        for app in find_applications(arguments.directories):
            verdicts, seconds = score_application(
                app, (arguments.keep or Path(temporary_directory)).resolve() / app.name, browser
            )
            counts = Counter(verdict for verdict, _ in verdicts.values())
            total += counts
            print(f"{app.name}: {dict(sorted(counts.items()))}, heal took {seconds:.1f} s", flush=True)
            for title, (verdict, reason) in verdicts.items():
                if verdict in ("missed", "wrong"):
                    print(f"    {verdict}: {title} ({reason})", flush=True)
    cases = total["right"] + total["missed"] + total["wrong"]
    print(f"right first edit in {total['right']} of {cases} ({total['right'] / cases:.0%}), wrong {total['wrong']}")


if __name__ == "__main__":
    main()
