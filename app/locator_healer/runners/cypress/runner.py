"""The project's own Cypress as a `Runner` and a `Verifier`."""

import os
import re
import threading
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from locator_healer.core.errors import InputError
from locator_healer.core.locations import Framework, RunSelection, TestId
from locator_healer.core.redaction import Redactor
from locator_healer.core.redaction.local_sources import find_local_secrets
from locator_healer.core.report import HealMethod
from locator_healer.locators.model import Dialect, Locator
from locator_healer.logs.model import Failure
from locator_healer.runners.bridge import Bridge, TopicHandler
from locator_healer.runners.compatibility import RunnerVersion, read_installed_version
from locator_healer.runners.cypress.codec import CypressStepCodec
from locator_healer.runners.cypress.events import CypressEventCollector, SelectTests
from locator_healer.runners.cypress.launch import (
    CypressCommand,
    build_run_variables,
    create_cypress_config,
    find_cypress_command,
    install_probe,
    select_browser,
)
from locator_healer.runners.cypress.payloads import CypressTestEnded
from locator_healer.runners.cypress.selection import CypressTest, select_tests_to_run
from locator_healer.runners.cypress.steps import CypressStep
from locator_healer.runners.cypress.suite import CypressSuite, find_git_ignored_specs
from locator_healer.runners.cypress.versions import CYPRESS
from locator_healer.runners.pause_handler import PauseHandler
from locator_healer.runners.probe_inputs import ProbeRun
from locator_healer.runners.probe_messages import SecretCandidate, create_handler
from locator_healer.runners.probe_results import RunSecrets, parse_test_id
from locator_healer.runners.processes import create_temp_directory, run_captured, run_in_foreground, split_plain_lines
from locator_healer.runners.project import Project, is_opted_out
from locator_healer.runners.protocol import (
    OnLocatorFailure,
    Recording,
    RunAttempt,
    RunResult,
    StepObserver,
    UnreachableTest,
)
from locator_healer.runners.skip_messages import OPTED_OUT_MESSAGE
from locator_healer.source.files import DirectoryFiles

_MISSING_BINARY = re.compile(
    "No version of Cypress is installed|Cypress binary is missing|Cypress executable not found"
)
_DECORATION_OR_STACK_LINE = re.compile(r"[┌│├└─=(✖✔[-]|at |DevTools|> ")


class CypressRunner:
    method: HealMethod = "rehearsal"
    framework: Framework = "cypress"

    def __init__(self, project: Project, failures: Sequence[Failure] = ()) -> None:
        self._project = project
        self._failures = failures
        self._failed_locators: set[tuple[TestId, Locator]] = set()

    @property
    def dialect(self) -> Dialect:
        return self._suite.dialect

    def identify_tests(self, failures: Sequence[Failure]) -> list[TestId | UnreachableTest]:
        return [self._suite.identify_test(failure) for failure in failures]

    def run_instrumented(
        self, tests: Sequence[TestId], on_locator_failure: OnLocatorFailure, deadline: float
    ) -> RunResult:
        if not self._project.test_command:  # The user's command may start the server.
            self._project.require_preview_reachable()
        requested_tests = set(tests)
        hook_failures = [
            test for test, failure in self._failures_by_test.items() if failure.in_hook and test in requested_tests
        ]

        def select_tests(entries: Sequence[CypressTest], logged_ids: dict[TestId, TestId]) -> set[TestId]:
            failed_tests = [test for test, logged_id in logged_ids.items() if logged_id in requested_tests]
            return select_tests_to_run(entries, failed_tests, hook_failures)

        specs = {test.spec for test in tests}
        run = self._run_cypress(
            ProbeRun("heal", on_locator_failure=on_locator_failure), specs, select_tests, deadline, tests
        )
        run = self._version.check_run(run)
        if run.timed_out:
            return run
        ended_tests = {attempt.test for attempt in run.attempts}
        skipped_attempts = (
            RunAttempt(test, "skipped", _describe_omission(test, run)) for test in tests if test not in ended_tests
        )
        return replace(run, attempts=(*run.attempts, *skipped_attempts))

    def run_tests(
        self,
        selection: RunSelection,
        edited: Mapping[str, bytes],
        deadline: float,
        repeat: int = 1,
        observer: StepObserver | None = None,
    ) -> RunResult:
        specs = selection.specs | {location.file for location in selection.tests}
        implicit_specs: set[str] = set()
        if selection.all_specs_except is not None:
            implicit_specs = self._git_ignored_specs - selection.all_specs_except - specs
        specs |= implicit_specs
        opted_out_specs = {spec for spec in specs if is_opted_out(self._project.settings, TestId(spec, ()))}
        omitted_tests = {TestId(spec, ()): OPTED_OUT_MESSAGE for spec in opted_out_specs}
        specs -= opted_out_specs
        if not specs:
            return RunResult(omitted_tests=omitted_tests)

        def select_tests(entries: Sequence[CypressTest], _: object) -> Collection[TestId]:
            """Run whole specs, since their tests often depend on each other, but repeat only the selected tests."""
            repeated_tests = [entry.test for entry in entries if entry.test in selection] if repeat > 1 else []
            return select_tests_to_run(entries, repeated_tests, ()) or [entry.test for entry in entries]

        run = self._run_cypress(ProbeRun("verify", edited, repeat, observer), specs, select_tests, deadline)
        for test, message in run.omitted_tests.items():
            # Cypress does not load a file outside its `specPattern`, so such a file is no spec of this suite.
            is_outside_suite = test.spec in implicit_specs and not test.titles and not run.timed_out
            if not is_outside_suite:
                omitted_tests[test] = message
        return replace(run, omitted_tests=omitted_tests)

    def record_tests(self, command: Sequence[str]) -> Recording:
        project = self._project
        results: list[CypressTestEnded] = []
        probe_started = threading.Event()
        run_secrets = RunSecrets()
        handlers: dict[str, TopicHandler] = {
            "started": lambda *_: probe_started.set(),
            "test-ended": create_handler(CypressTestEnded, results.append),
            "secret-candidates": create_handler(list[SecretCandidate], run_secrets.add_candidates),
        }
        with create_temp_directory() as temp_directory, Bridge(handlers) as bridge:
            config = create_cypress_config(project, ProbeRun("record"), temp_directory)
            environment = install_probe(os.environ, config, bridge.url)
            exit_status = run_in_foreground(command, project.working_directory, environment)
        for result in results:
            run_secrets.add_candidates(result.secret_candidates)
        passed_results = [result for result in results if result.status == "passed"]
        fingerprints = (
            (parse_test_id(project, result.test), CypressStep(chain).locator, chain.fingerprint)
            for result in passed_results
            for chain in result.steps
        )
        return Recording(
            exit_status,
            tuple(fingerprints),
            run_secrets.secrets,
            is_probe_loaded=probe_started.is_set(),
            test_count=len({parse_test_id(project, result.test) for result in results}),
            passed_count=len({parse_test_id(project, result.test) for result in passed_results}),
            runner_version=read_installed_version(CYPRESS, project.working_directory).text,
        )

    @cached_property
    def _command(self) -> CypressCommand:
        return find_cypress_command(self._project, self._failures)

    @cached_property
    def _version(self) -> RunnerVersion:
        return read_installed_version(CYPRESS, self._command.suite_directory)

    @cached_property
    def _suite_directory(self) -> str:
        return self._project.get_relative_path(self._command.suite_directory) or ""

    @cached_property
    def _suite(self) -> CypressSuite:
        return CypressSuite(DirectoryFiles(self._project.root), self._project.settings, self._suite_directory)

    @cached_property
    def _git_ignored_specs(self) -> set[str]:
        return find_git_ignored_specs(DirectoryFiles(self._project.root), self._suite_directory)

    @cached_property
    def _failures_by_test(self) -> dict[TestId, Failure]:
        pairs = zip(self.identify_tests(self._failures), self._failures, strict=True)
        return {test: failure for test, failure in pairs if isinstance(test, TestId)}

    def _run_cypress(
        self,
        run: ProbeRun,
        specs: Collection[str],
        select_tests: SelectTests,
        deadline: float,
        logged_tests: Sequence[TestId] = (),
    ) -> RunResult:
        project = self._project
        directory = self._command.working_directory
        self._version.require_supported()
        with create_temp_directory() as temp_directory:
            config = create_cypress_config(project, run, temp_directory, specs, select_browser(self._failures))
            collector = CypressEventCollector(project, config, [*self._failures_by_test, *logged_tests], select_tests)
            codec = CypressStepCodec(collector, self.dialect)
            pause_handler = PauseHandler(run, codec, collector.run_secrets, self._failed_locators)
            with Bridge(collector.handlers | pause_handler.handlers) as bridge:
                environment = project.build_environment(directory) | build_run_variables(temp_directory)
                environment = install_probe(environment, config, bridge.url)
                process = run_captured(
                    self._command.command, directory, environment, temp_directory, deadline, bridge.failed
                )
        collector.close()
        secrets = (*collector.run_secrets.secrets, *find_local_secrets(project.root))
        output_summary = _summarize_output(process.output, secrets)
        if not collector.is_configured and _MISSING_BINARY.search(process.output):
            raise InputError(
                f"The Cypress binary is missing. Run `npx cypress install` in {directory}, "
                "and keep its cache directory between the steps of the job."
            )
        timed_out = process.exit_status is None
        has_started = bool(collector.loaded_specs) if run.mode == "heal" else collector.is_configured
        if not timed_out and not has_started:
            message = (
                f"Cypress ran no test. Check that `{project.test_command or 'npx cypress run'}` runs the end-to-end "
                f"tests on this machine, outside any container. Output: {output_summary}"
            )
            raise InputError(" ".join([message, *self._version.notes]))
        return collector.to_run_result(timed_out=timed_out, output_summary=output_summary)


def _describe_omission(test: TestId, run: RunResult) -> str:
    message = run.omitted_tests.get(test) or run.omitted_tests.get(TestId(test.spec, ()))
    return message or "The spec in this checkout declares no test with this title."


def _summarize_output(output: str, secrets: Sequence[str]) -> str:
    """Return the start of Cypress's `output`, redacted and without its tables and stack frames."""
    lines = [line for line in split_plain_lines(output) if not _DECORATION_OR_STACK_LINE.match(line)]
    return Redactor(secrets).redact_text(" ".join(lines[:12])[:1000]) or "(none)"
