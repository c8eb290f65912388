"""Reads the event files that the Playwright probe and reporter wrote during one run."""

import json
import re
from collections import defaultdict
from dataclasses import replace
from functools import cached_property
from itertools import chain
from pathlib import Path

from locator_healer.core.errors import InputError
from locator_healer.core.locations import TestId
from locator_healer.core.observation import NetworkActivity
from locator_healer.core.outcomes import Reason
from locator_healer.core.redaction import Redactor
from locator_healer.core.redaction.candidates import find_secrets
from locator_healer.core.redaction.local_sources import find_local_secrets
from locator_healer.runners.playwright.messages import PlaywrightMessageParser
from locator_healer.runners.playwright.payloads import (
    PlaywrightConfigured,
    PlaywrightFingerprint,
    PlaywrightNetworkActivity,
    PlaywrightStep,
    PlaywrightTestDeclared,
    PlaywrightTestEnded,
)
from locator_healer.runners.probe_messages import SecretCandidate, StepReference, parse_message
from locator_healer.runners.probe_results import build_attempt
from locator_healer.runners.processes import ProcessResult, split_plain_lines
from locator_healer.runners.project import Project
from locator_healer.runners.protocol import RunAttempt, RunResult

_LAUNCH_ERROR = re.compile(r"(\w*Error: )?browserType\.launch")
_CONNECTION_ERROR = re.compile(r"page\.goto: .*(ERR_CONNECTION_REFUSED|ERR_NAME_NOT_RESOLVED|navigate to invalid URL)")


class PlaywrightEventLog:
    def __init__(self, directory: Path, project: Project, process_result: ProcessResult | None = None) -> None:
        self._project = project
        self._process_result = process_result
        bodies: dict[str, list[object]] = defaultdict(list)
        for event_file in sorted(directory.glob("events-*.jsonl")):
            # Text after the last newline is an event that a kill truncated.
            for line in event_file.read_bytes().split(b"\n")[:-1]:
                event = json.loads(line)
                bodies[event["topic"]].append(event["body"])
        self.is_probe_loaded = "started" in bodies
        self.is_hook_installed = "hook-installed" in bodies
        self.config = parse_message(PlaywrightConfigured, bodies["configured"][0]) if "configured" in bodies else None
        self.declared_tests = [parse_message(PlaywrightTestDeclared, body) for body in bodies["test-declared"]]
        self.ended_tests = [parse_message(PlaywrightTestEnded, body) for body in bodies["test-ended"]]
        self.fingerprints = [parse_message(PlaywrightFingerprint, body) for body in bodies["fingerprint"]]
        self.network_activities = [
            parse_message(PlaywrightNetworkActivity, body) for body in bodies["network-activity"]
        ]
        self._usages = [parse_message(StepReference, body) for body in bodies["usage"]]
        self._files_read = [parse_message(str, body) for body in bodies["file-read"]]
        self._runner_errors = [parse_message(str, body) for body in bodies["runner-error"]]
        self._candidate_lists = [parse_message(list[SecretCandidate], body) for body in bodies["secret-candidates"]]

    @property
    def timed_out(self) -> bool:
        return self._process_result is not None and self._process_result.exit_status is None

    @cached_property
    def secrets(self) -> tuple[str, ...]:
        return tuple(find_secrets(chain.from_iterable(self._candidate_lists)))

    @property
    def output_summary(self) -> str:
        """The start of Playwright's first error, or else the end of its output, redacted and without stack frames."""
        errors = self._runner_errors
        output = self._process_result.output if self._process_result else ""
        lines = [line for line in split_plain_lines(errors[0] if errors else output) if not line.startswith("at ")]
        redactor = Redactor((*self.secrets, *find_local_secrets(self._project.root)))
        return redactor.redact_text(" ".join(lines[:4] if errors else lines[-8:])) or "(none)"

    def create_message_parser(self) -> PlaywrightMessageParser:
        assert self.config, "the reporter sends `configured` before any test"
        return PlaywrightMessageParser(self._project, self.config.root_directory)

    def to_run_result(self, parser: PlaywrightMessageParser) -> RunResult:
        first_activities = {event.test_id: event.activity for event in reversed(self.network_activities)}
        attempts = (
            self._build_attempt(parser.parse_test_id(event.test), event, first_activities.get(event.test.id))
            for event in self.ended_tests
        )
        usages = (parser.parse_usage(event.test, parse_message(PlaywrightStep, event.step)) for event in self._usages)
        return RunResult(
            attempts=tuple(attempts),
            usages=tuple(usages),
            edited_files_read=frozenset(filter(None, map(self._project.get_relative_path, self._files_read))),
            secrets=self.secrets,
            timed_out=self.timed_out,
        )

    def require_browser(self) -> None:
        errors = [event.error for event in self.ended_tests if _LAUNCH_ERROR.match(event.error)]
        if errors and not self._usages:
            raise InputError(
                f"Playwright cannot start its browser: {split_plain_lines(errors[0])[0]}. "
                "Run `npx playwright install chromium`, or set the config's executablePath to a Chromium."
            )

    def require_application(self) -> None:
        """Raise InputError if no test could connect to the application, which is a setup error and not an outage."""
        errors = [event.error for event in self.ended_tests if event.raw_status != "skipped"]
        if errors and not self._usages and all(_CONNECTION_ERROR.search(error) for error in errors):
            first_line = Redactor(self.secrets).redact_text(split_plain_lines(errors[0])[0])
            raise InputError(f"The application does not answer: {first_line}. Start it, or pass --preview-url.")

    def _build_attempt(self, test: TestId, event: PlaywrightTestEnded, activity: NetworkActivity | None) -> RunAttempt:
        skipped_attempt = RunAttempt(test, "skipped", repeat_index=event.test.repeat_index)
        if event.status == "skipped":
            return skipped_attempt
        attempt = build_attempt(self._project, test, event)
        if event.status == "passed":
            return attempt
        if _LAUNCH_ERROR.match(event.error):
            message = "The test's browser did not start."
            return replace(skipped_attempt, error=message, skip_reason=Reason.UNSUPPORTED_BROWSER)
        return replace(attempt, error="\n".join(split_plain_lines(event.error)), network_activity=activity)
