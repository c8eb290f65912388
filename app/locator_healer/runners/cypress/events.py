"""Collects what the probe reports during one Cypress run, and tells it which tests to run."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from pathlib import Path

from locator_healer.core.locations import TestId
from locator_healer.core.observation import NetworkActivity
from locator_healer.core.outcomes import Reason
from locator_healer.runners.bridge import TopicHandler
from locator_healer.runners.cypress.file_writes import FileWriteLogger
from locator_healer.runners.cypress.network_monitor import NetworkMonitor
from locator_healer.runners.cypress.payloads import (
    CypressApplicationState,
    CypressBundleBuilt,
    CypressChain,
    CypressConfigured,
    CypressFile,
    CypressOptions,
    CypressSpecLoaded,
    CypressTestEnded,
)
from locator_healer.runners.cypress.selection import CypressTest, find_opted_out_tests, match_logged_tests
from locator_healer.runners.cypress.source_maps import BundleIndex
from locator_healer.runners.cypress.steps import CypressStep
from locator_healer.runners.probe_messages import ProbeConfig, ProbeTest, SecretCandidate, create_handler
from locator_healer.runners.probe_results import RunSecrets, build_attempt, get_spec_path, parse_test_id
from locator_healer.runners.project import Project
from locator_healer.runners.protocol import LocatorUsage, RunAttempt, RunResult
from locator_healer.runners.skip_messages import TIMED_OUT_MESSAGE

type SelectTests = Callable[[Sequence[CypressTest], dict[TestId, TestId]], Iterable[TestId]]
"""Selects from a spec's declared tests, given the logged ID of those that are in the log."""


def _map_to_original_lines(edited_path: Path, original_path: Path) -> dict[int, int]:
    """Return the line number in `original_path` for each line number in `edited_path`."""
    matcher = SequenceMatcher(None, edited_path.read_bytes().split(b"\n"), original_path.read_bytes().split(b"\n"))
    return {
        index + 1: original_start + index - start + 1
        for _, start, end, original_start, _ in matcher.get_opcodes()
        for index in range(start, end)
    }


class CypressEventCollector:
    """Reports a test under its ID in `logged_tests`, if it has one, so that the pipeline recognizes it."""

    def __init__(
        self, project: Project, config: ProbeConfig, logged_tests: Sequence[TestId], select_tests: SelectTests
    ) -> None:
        assert isinstance(config.runner, CypressOptions)
        self.is_configured = False
        self.loaded_specs: set[str] = set()
        self.run_secrets = RunSecrets()
        self._project = project
        self._config = config
        self._specs = {get_spec_path(project, spec) for spec in config.runner.specs}
        self._devtools_port = config.runner.devtools_port
        self._logged_tests = logged_tests
        self._select_tests = select_tests
        self._bundles = BundleIndex(project)
        self._line_maps = {file: _map_to_original_lines(copy, file) for file, copy in config.edited_copies.items()}
        self._file_writes = FileWriteLogger(project, config.temp_directory)
        self._network_monitor: NetworkMonitor | None = None
        self._logged_ids: dict[TestId, TestId] = {}
        self._selected_tests: list[TestId] = []
        self._opted_out_tests: dict[TestId, str] = {}
        self._attempts: list[RunAttempt] = []
        self._usages: list[LocatorUsage] = []
        self._files_read: set[Path] = set()
        self._visited_origins: list[str] = []

    @property
    def handlers(self) -> dict[str, TopicHandler]:
        return {
            "configured": create_handler(CypressConfigured, self._handle_configured),
            "bundle-built": create_handler(CypressBundleBuilt, self._handle_bundle_built),
            "file-read": create_handler(Path, self._files_read.add),
            "resolve-fixture": create_handler(CypressFile, self._resolve_fixture),
            **self._file_writes.handlers,
            "origins": create_handler(list[str], self._check_origins),
            "secret-candidates": create_handler(list[SecretCandidate], self.run_secrets.add_candidates),
            "spec-loaded": create_handler(CypressSpecLoaded, self._handle_spec_loaded),
            "test-ended": create_handler(CypressTestEnded, self._handle_test_ended),
        }

    def parse_usage(self, test: ProbeTest, chain: CypressChain) -> LocatorUsage:
        test_id = self._get_reported_id(self._parse_declared_id(test))
        usage = CypressStep(chain).to_usage(test_id, self._bundles.resolve_stack)
        return replace(usage, repeat_index=test.repeat_index)

    def get_network_activity(self, application: CypressApplicationState) -> NetworkActivity:
        assert self._network_monitor, "`spec-loaded` precedes the spec's tests"
        return self._network_monitor.get_network_activity(application)

    def close(self) -> None:
        if self._network_monitor:
            self._network_monitor.close()

    def to_run_result(self, *, timed_out: bool, output_summary: str) -> RunResult:
        """`output_summary` is quoted for each spec that Cypress did not load."""
        test_message = "Cypress skipped the test because an earlier hook failed."
        spec_message = f"Cypress did not load the spec with this config. Output: {output_summary}"
        if timed_out:
            test_message = spec_message = TIMED_OUT_MESSAGE
        attempt_counts = Counter(attempt.test for attempt in self._attempts)
        omitted_tests = {
            test: test_message for test in self._selected_tests if attempt_counts[test] < self._config.repeat_count
        }
        omitted_tests |= self._opted_out_tests
        omitted_tests |= {TestId(spec, ()): spec_message for spec in self._specs - self.loaded_specs}
        attempts = list(self._attempts)
        if self._config.mode == "heal":
            for test, message in self._opted_out_tests.items():
                attempts.append(RunAttempt(test, "skipped", message, skip_reason=Reason.OPTED_OUT))
        return RunResult(
            attempts=tuple(attempts),
            usages=tuple(self._usages),
            edited_files_read=frozenset(filter(None, map(self._project.get_relative_path, self._files_read))),
            secrets=self.run_secrets.secrets,
            timed_out=timed_out,
            omitted_tests=omitted_tests,
        )

    def _parse_declared_id(self, test: ProbeTest) -> TestId:
        """Return the ID with the test's line in the checkout, which may differ from that in the edited copy."""
        test_id = parse_test_id(self._project, test)
        original_lines = self._line_maps.get(Path(test.spec), {})
        return replace(test_id, line=original_lines.get(test_id.line, test_id.line))

    def _get_reported_id(self, declared_id: TestId) -> TestId:
        return self._logged_ids.get(declared_id, declared_id)

    def _handle_configured(self, message: CypressConfigured) -> None:
        self.is_configured = True
        self._project.require_preview_among([message.base_url or ""])
        self._file_writes.log_downloads_directory(message.downloads_directory)

    def _handle_bundle_built(self, message: CypressBundleBuilt) -> None:
        self._bundles.add_bundle(
            message.project_root, message.working_directory, message.entry_path, message.bundle_path
        )

    def _check_origins(self, origins: Sequence[str]) -> None:
        self._visited_origins += origins
        self._project.require_preview_among(self._visited_origins)

    def _resolve_fixture(self, fixture: CypressFile) -> str | None:
        """Return the name under which `cy.fixture` reads the edited copy of the fixture, or None if it has none."""
        paths = ((fixture.directory / f"{fixture.name}{suffix}").resolve() for suffix in ("", ".json", ".js"))
        path = next(filter(Path.is_file, paths), None)
        if path is None or path not in self._config.edited_copies:
            return None
        self._files_read.add(path)
        return os.path.relpath(self._config.edited_copies[path], fixture.directory)

    def _handle_spec_loaded(self, message: CypressSpecLoaded) -> list[bool]:
        """Return whether to run each test. Cypress loads a spec again whenever a test visits another site."""
        self.close()
        self._network_monitor = NetworkMonitor(self._devtools_port, message.target_id, self.run_secrets.add_candidates)
        spec = get_spec_path(self._project, message.spec)
        self.loaded_specs.add(spec)
        entries = [
            CypressTest(self._parse_declared_id(entry.test), entry.tags, entry.is_isolated) for entry in message.tests
        ]
        logged_ids = match_logged_tests(entries, self._logged_tests)
        self._logged_ids |= logged_ids
        selected_tests = set(self._select_tests(entries, logged_ids)) if spec in self._specs else set()
        opted_out_tests = find_opted_out_tests(entries, self._project.settings)
        for test in (entry.test for entry in entries if entry.test in selected_tests):
            self._selected_tests.append(self._get_reported_id(test))
            if test in opted_out_tests:
                self._opted_out_tests[self._get_reported_id(test)] = opted_out_tests[test]
        return [entry.test in selected_tests and entry.test not in opted_out_tests for entry in entries]

    def _handle_test_ended(self, message: CypressTestEnded) -> None:
        self.run_secrets.add_candidates(message.secret_candidates)
        self._usages += [self.parse_usage(message.test, chain) for chain in message.steps]
        attempt = build_attempt(self._project, self._get_reported_id(self._parse_declared_id(message.test)), message)
        if message.last_command == "origin" and self._config.mode == "heal":
            error = "The test fails inside `cy.origin`, where locator-healer cannot heal steps. Fix it by hand."
            attempt = replace(attempt, status="skipped", error=error, location=None)
        elif message.application:
            attempt = replace(attempt, network_activity=self.get_network_activity(message.application))
        self._attempts.append(attempt)
