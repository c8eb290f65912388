"""The project's own Playwright as a `Runner` and a `Verifier`."""

import time
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from locator_healer.core.errors import InputError
from locator_healer.core.locations import Framework, RunSelection, TestId
from locator_healer.core.report import HealMethod
from locator_healer.locators.model import Dialect
from locator_healer.locators.selectors import parse_selector
from locator_healer.logs.model import Failure
from locator_healer.runners.bridge import Bridge
from locator_healer.runners.compatibility import RunnerVersion
from locator_healer.runners.pause_handler import PauseHandler
from locator_healer.runners.playwright.codec import PlaywrightStepCodec
from locator_healer.runners.playwright.events import PlaywrightEventLog
from locator_healer.runners.playwright.launch import PlaywrightLauncher, run_recording
from locator_healer.runners.playwright.suite_index import PlaywrightTestIndex
from locator_healer.runners.playwright.versions import PLAYWRIGHT
from locator_healer.runners.probe_inputs import ProbeRun
from locator_healer.runners.probe_messages import create_handler
from locator_healer.runners.probe_results import RunSecrets
from locator_healer.runners.project import Project
from locator_healer.runners.protocol import OnLocatorFailure, Recording, RunResult, StepObserver, UnreachableTest
from locator_healer.runners.skip_messages import TIMED_OUT_MESSAGE

LIST_TIMEOUT_SECONDS = 300


class PlaywrightRunner:
    method: HealMethod = "rehearsal"
    framework: Framework = "playwright"

    def __init__(self, project: Project, failures: Sequence[Failure] = ()) -> None:
        self._project = project
        self._failures = failures
        self._is_index_complete = True

    @cached_property
    def dialect(self) -> Dialect:
        attributes = [project.test_id_attribute for project in self._index.projects.values()]
        attributes.append(self._project.settings.test_id_attribute)
        return Dialect("playwright", next(filter(None, attributes), "data-testid"))

    def identify_tests(self, failures: Sequence[Failure]) -> list[TestId | UnreachableTest]:
        return [self._index.identify_test(failure) for failure in failures]

    def run_instrumented(
        self, tests: Sequence[TestId], on_locator_failure: OnLocatorFailure, deadline: float
    ) -> RunResult:
        index = self._index
        if not index.starts_server:
            self._project.require_preview_reachable()
        self._project.require_preview_among([index.projects[test.project].base_url or "" for test in tests])
        filters = index.build_filter_arguments(index.expand_serial_suites(tests, include_following=True))
        run = ProbeRun("heal", on_locator_failure=on_locator_failure)
        events = self._run_with_bridge(run, [*filters, "--repeat-each=1"], deadline)
        events.require_browser()
        if not self._project.preview_url:
            events.require_application()
        return _get_version(events).check_run(events.to_run_result(index.message_parser))

    def run_tests(
        self,
        selection: RunSelection,
        edited: Mapping[str, bytes],
        deadline: float,
        repeat: int = 1,
        observer: StepObserver | None = None,
    ) -> RunResult:
        index = self._index
        selected_tests = index.list_selected_tests(selection)
        omitted_tests = {test: message for test in selected_tests if (message := index.get_opt_out_message(test))}
        allowed_tests = [test for test in selected_tests if test not in omitted_tests]
        tests = index.expand_serial_suites(allowed_tests, include_following=False)
        omitted_tests |= self._find_unreachable_specs(selection)
        if not tests:
            return RunResult(omitted_tests=omitted_tests)

        arguments = [*index.build_filter_arguments(tests), f"--repeat-each={repeat}"]
        if repeat > 1:
            arguments.append("--workers=1")  # Concurrent repeats of one test would conflict on its data.
        if observer and observer.fail_fast_policy:
            arguments.append(f"--max-failures={observer.fail_fast_policy.max_failures}")
        events = self._run_with_bridge(ProbeRun("verify", edited, repeat, observer), arguments, deadline)
        run = events.to_run_result(index.message_parser)
        attempt_counts = Counter(
            attempt.test for attempt in run.attempts if attempt.status != "skipped" or not run.timed_out
        )
        message = TIMED_OUT_MESSAGE if run.timed_out else "Playwright exited before it ran the test."
        omitted_tests |= {test: message for test in tests if attempt_counts[test] < repeat}
        return replace(run, omitted_tests=omitted_tests)

    def record_tests(self, command: Sequence[str]) -> Recording:
        exit_status, events = run_recording(self._project, command)
        if not events.config:
            return Recording(exit_status, is_probe_loaded=events.is_probe_loaded)
        parser = events.create_message_parser()
        results = [(event.test.id, event.raw_status) for event in events.ended_tests]
        # A fingerprint does not name its attempt, so a test counts only if all its attempts passed.
        passed_ids = {test_id for test_id, _ in results}
        passed_ids -= {test_id for test_id, status in results if status != "passed"}
        fingerprints = tuple(
            (parser.parse_test_id(event.test), parse_selector(event.selector), event.fingerprint)
            for event in events.fingerprints
            if event.test.id in passed_ids
        )
        return Recording(
            exit_status,
            fingerprints,
            events.secrets,
            is_probe_loaded=events.is_probe_loaded,
            test_count=len({test_id for test_id, status in results if status != "skipped"}),
            passed_count=len(passed_ids),
            runner_version=_get_version(events).text,
        )

    @cached_property
    def _launcher(self) -> PlaywrightLauncher:
        return PlaywrightLauncher(self._project, self._failures)

    @cached_property
    def _index(self) -> PlaywrightTestIndex:
        deadline = time.monotonic() + LIST_TIMEOUT_SECONDS
        events = self._launcher.run_playwright(ProbeRun("list"), ["--list"], deadline)
        _get_version(events).require_supported()
        spec_names = sorted({(failure.spec or failure.file).rpartition("/")[2] for failure in self._failures})
        if not events.declared_tests and spec_names:
            # One spec that fails to load, for example without an environment variable, empties the whole list.
            events = self._launcher.run_playwright(ProbeRun("list"), ["--list", *spec_names], deadline)
            self._is_index_complete = False
        if not events.declared_tests:
            raise InputError(
                f"Playwright found no tests in {self._launcher.package_directory}. "
                f"Check that `npx playwright test --list` works there. Output: {events.output_summary}"
            )
        return PlaywrightTestIndex(self._project, events)

    def _find_unreachable_specs(self, selection: RunSelection) -> dict[TestId, str]:
        """Return the selected specs that did not load or belong to another package, each with a message.

        A spec in this package that the config ignores has no tests, so it is not reported.
        """
        if selection.all_specs_except == frozenset() and not self._is_index_complete:
            return {TestId("*", ()): "The whole suite must run, but `playwright test --list` could not list it."}
        specs = selection.specs | {location.file for location in selection.tests}
        unlisted_specs = sorted(spec for spec in specs if not self._index.has_spec(spec))
        package_directory = self._launcher.package_directory
        return {
            TestId(spec, ()): "The Playwright config of the failed tests does not run this spec."
            for spec in unlisted_specs
            if not self._is_index_complete or not (self._project.root / spec).is_relative_to(package_directory)
        }

    def _run_with_bridge(self, run: ProbeRun, arguments: Sequence[str], deadline: float) -> PlaywrightEventLog:
        pause_handler = PauseHandler(run, PlaywrightStepCodec(self._index.message_parser, self.dialect), RunSecrets())
        origins_handler = create_handler(list[str], self._project.require_preview_among)
        with Bridge({**pause_handler.handlers, "origins": origins_handler}) as bridge:
            events = self._launcher.run_playwright(run, arguments, deadline, bridge)
        if not events.ended_tests and not events.timed_out:
            raise InputError(f"Playwright ran no test. Output: {events.output_summary}")
        if events.ended_tests and not events.is_hook_installed:
            cause = _get_version(events).describe_probe_failure()
            raise InputError(f"{cause} Alternatively, pass the failed run's traces with --artifacts.")
        request_urls = [request.url for event in events.network_activities for request in event.activity.requests]
        self._project.require_preview_among(request_urls)
        return events


def _get_version(events: PlaywrightEventLog) -> RunnerVersion:
    return RunnerVersion(PLAYWRIGHT, events.config.version if events.config else None)
