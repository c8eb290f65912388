"""Which locators of a suite break on a real upgrade of its application.

    python -m benchmarks.audit.upgrades DIRECTORY...

The suite runs on the old version, and then with its reference patch on the new one. At each step of the second run
the patched locator shows the right element, and the step's earlier locators are asked whether they find it too.
"""

import argparse
import math
import os
import tempfile
from collections import Counter
from contextlib import suppress
from pathlib import Path

from benchmarks.audit.metrics import LocatorSurvival, build_robula_locator, find_hardened_locator, print_metrics
from benchmarks.upgrades import check_out_suite, find_applications, is_cypress_suite, serve_application
from locator_healer.browser.observer import observe_page
from locator_healer.browser.page import PageGoneError
from locator_healer.core.locations import RunSelection
from locator_healer.runners.playwright.runner import PlaywrightRunner
from locator_healer.runners.project import Project
from locator_healer.runners.protocol import StepObserver
from tests.support.projects import CHROMIUM, find_free_port, run_git_command


def observe_suite(app, version, directory, callback):
    """Run the suite and call `callback(step, use, page)` at each step. `step` identifies a step across runs."""
    counts = Counter()

    def handle_step(use, page):
        step_key = (use.test, use.action, *((location.file, location.line) for location in use.stack))
        counts[step_key] += 1
        with suppress(PageGoneError):
            if use.kind != "absence":
                callback((*step_key, counts[step_key]), use, page)

    specs = RunSelection(frozenset(run_git_command(directory, "ls-files").splitlines()))
    with serve_application(app, version, find_free_port()) as url:
        runner = PlaywrightRunner(Project(directory, directory, preview_url=url))
        return runner.run_tests(specs, {}, math.inf, observer=StepObserver(lambda *_: True, handle_step))


def measure_survival(app, directory):
    alternatives, steps, results = {}, {}, {}

    def record_old_step(step, use, page):
        old = steps[step] = use.locator
        [refs] = page.find_elements([old])
        if old not in alternatives and len(refs) == 1 and not use.uses_all_matches:
            elements = observe_page(page, old.frame).elements
            element = next(element for element in elements if element.ref == refs[0])
            new = find_hardened_locator(page, element, elements, old, is_asserted=use.kind != "action")
            alternatives[old] = (new, build_robula_locator(page, element.ref, old.frame)) if new else ()

    def check_new_step(step, use, page):
        if old := steps.get(step):
            expected_refs, *actual_refs = page.find_elements([use.locator, old, *alternatives.get(old, ())])
            if expected_refs:  # or the feature is gone, and no locator could have survived
                broke = [refs != expected_refs for refs in actual_refs]
                results[old] = [now or earlier for now, earlier in zip(broke, results.get(old, broke), strict=True)]

    run = observe_suite(app, "old", check_out_suite(app, directory), record_old_step)
    assert {attempt.status for attempt in run.attempts} == {"passed"}, [a for a in run.attempts if a.error]
    run_git_command(directory, "apply", app / "reference.patch")
    observe_suite(app, "new", directory, check_new_step)
    return [LocatorSurvival(old, *broke) for old, broke in results.items()]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directories", nargs="+", type=Path)
    os.environ["CHROMIUM_PATH"] = CHROMIUM
    all_results = []
    with tempfile.TemporaryDirectory() as temporary_directory:
        for app in find_applications(parser.parse_args().directories):
            if not is_cypress_suite(app / "suite"):
                all_results += (results := measure_survival(app, Path(temporary_directory).resolve() / app.name))
                print_metrics(app.name, results)
    print_metrics("all", all_results)


if __name__ == "__main__":
    main()
