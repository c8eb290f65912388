"""Handles a probe's requests while a step is paused, for any runner."""

import itertools
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Protocol

from locator_healer.browser.page import Page, PageGoneError
from locator_healer.core.locations import TestId
from locator_healer.core.usage_kinds import UsageKind
from locator_healer.locators.model import Locator
from locator_healer.runners.bridge import SendCommand, TopicHandler
from locator_healer.runners.probe_inputs import ProbeRun
from locator_healer.runners.probe_messages import (
    ProbeTest,
    StepHistory,
    StepPaused,
    StepReference,
    StepResponse,
    create_handler,
    parse_message,
)
from locator_healer.runners.probe_results import RunSecrets
from locator_healer.runners.protocol import LocatorFailure, LocatorUsage

POLL_INTERVAL_SECONDS = 0.05


@dataclass(frozen=True, slots=True)
class DecodedStep:
    """A paused step under its runner's rules. Fields that `LocatorFailure` also has mean the same here."""

    usage: LocatorUsage
    timeout: float
    allows_multiple_matches: bool
    expected_texts: tuple[str, ...]
    encode_locator: Callable[[Locator], Any]
    """Converts a locator to the JSON value that the probe resolves in this step's scope."""
    leads_to_action: bool = False
    required_prefix: LocatorUsage | None = None
    """For an absence check, the leading links that the runner still requires to match."""


class StepCodec(Protocol):
    """The part of the probe protocol that differs by runner: how steps and locators are encoded."""

    def decode_usage(self, test: ProbeTest, payload: object) -> LocatorUsage: ...

    def decode_step(self, message: StepPaused) -> DecodedStep: ...

    def create_page(self, step: DecodedStep, send_command: SendCommand) -> Page: ...


class PauseHandler:
    """Serves one run. The bridge calls it from one thread per paused step."""

    def __init__(
        self,
        run: ProbeRun,
        codec: StepCodec,
        secrets: RunSecrets,
        failed_locators: set[tuple[TestId, Locator]] | None = None,
    ) -> None:
        """Each locator that `run` fails is added to `failed_locators`, which later runs may share.

        If their probe pauses at every step, they fail those locators without waiting for the timeout again.
        """
        self._run = run
        self._codec = codec
        self._secrets = secrets
        self._failed_locators = set() if failed_locators is None else failed_locators
        self._completion_callbacks: dict[int, tuple[Callable[[Page], None], DecodedStep]] = {}
        self._completion_ids = itertools.count(1)

    @property
    def handlers(self) -> dict[str, TopicHandler]:
        return {
            "should-observe": create_handler(StepReference, self._handle_should_observe),
            "step-paused": self._handle_step_paused,
            "step-completed": self._handle_step_completed,
        }

    def _handle_should_observe(self, message: StepReference) -> bool:
        return self._should_observe(self._codec.decode_usage(message.test, message.step))

    def _handle_step_paused(self, body: object, send_command: SendCommand) -> Any:
        message = parse_message(StepPaused, body)
        if message.history:
            # The probe sends each candidate once, so it must be kept even if this step needs no response.
            self._secrets.add_candidates(message.history.secret_candidates)
        step = self._codec.decode_step(message)
        response = None
        if message.reason == "mismatch":
            response = self._handle_mismatch(message, step, send_command)
        elif message.reason == "observation" or self._should_observe(step.usage):
            response = self._observe_step(message, step, send_command)
        elif message.match_count == 0 and (step.usage.test, step.usage.locator) in self._failed_locators:
            response = StepResponse(fail_immediately=True)
        return response.to_json_value() if response else None

    def _handle_step_completed(self, body: object, send_command: SendCommand) -> None:
        callback, step = self._completion_callbacks.pop(parse_message(int, body))
        callback(self._codec.create_page(step, send_command))

    def _should_observe(self, usage: LocatorUsage) -> bool:
        observer = self._run.observer
        return observer is not None and observer.should_observe(usage.test, usage.locator)

    def _handle_mismatch(
        self, message: StepPaused, step: DecodedStep, send_command: SendCommand
    ) -> StepResponse | None:
        """Ask the run's failure callback how to continue. Return None if the mismatch does not fail the step."""
        page = self._codec.create_page(step, send_command)
        if step.usage.kind == UsageKind.ABSENCE:
            if step.required_prefix is None or page.find_elements([step.required_prefix.locator])[0]:
                return None
            step = replace(step, usage=step.required_prefix, allows_multiple_matches=True)
        elif (message.match_count or 0) > 1 and step.allows_multiple_matches:
            return None

        history = self._fetch_history(message, send_command)
        failure = LocatorFailure(
            step.usage,
            page,
            step.timeout,
            previous_usages=tuple(
                self._codec.decode_usage(message.test, payload) for payload in history.previous_steps
            ),
            since_last_action=history.seconds_since_last_action,
            expected_texts=step.expected_texts,
            secrets=self._secrets.secrets,
            typed_values=self._secrets.typed_values,
            allows_multiple_matches=step.allows_multiple_matches,
            leads_to_action=step.leads_to_action,
        )
        assert self._run.failure_callback, "a probe pauses on a mismatch only if `pauses_on_mismatch` is set"
        response = self._run.failure_callback(failure)
        if response.fail_immediately:
            self._failed_locators.add((step.usage.test, step.usage.locator))
        completion_id = None
        if response.on_step_completed:
            completion_id = next(self._completion_ids)
            self._completion_callbacks[completion_id] = response.on_step_completed, step
        return StepResponse(
            substitute=step.encode_locator(response.substitute) if response.substitute else None,
            link_count=len(step.usage.links),
            fail_immediately=response.fail_immediately,
            completion_id=completion_id,
        )

    def _observe_step(self, message: StepPaused, step: DecodedStep, send_command: SendCommand) -> StepResponse:
        """Wait for the step's element until its timeout, and then pass the page to the observer."""
        page = self._codec.create_page(step, send_command)
        deadline = time.monotonic() + step.timeout
        is_ready = step.usage.kind == UsageKind.ABSENCE or bool(message.match_count)
        if not is_ready and message.match_count is None and step.timeout:
            is_ready = _has_match(page, step.usage.locator)
        while not is_ready and time.monotonic() < deadline:
            time.sleep(POLL_INTERVAL_SECONDS)
            is_ready = _has_match(page, step.usage.locator)
        self._fetch_history(message, send_command)
        assert self._run.observer, "a probe pauses for an observation only if `is_observed` is set"
        self._run.observer.observe_step(replace(step.usage, secrets=self._secrets.secrets), page)
        return StepResponse(fail_immediately=not is_ready)

    def _fetch_history(self, message: StepPaused, send_command: SendCommand) -> StepHistory:
        """Return the history in `message`, or else request it from the probe and add its secrets."""
        if message.history:
            return message.history
        history = parse_message(StepHistory, send_command("getHistory", None))
        self._secrets.add_candidates(history.secret_candidates)
        return history


def _has_match(page: Page, locator: Locator) -> bool:
    with suppress(PageGoneError):
        return bool(page.find_elements([locator])[0])
    return False
