"""Playwright's encoding of steps and locators in the probe protocol."""

from functools import partial

from locator_healer.browser.page import Page
from locator_healer.locators.model import Dialect
from locator_healer.locators.selectors import format_selector
from locator_healer.runners.bridge import SendCommand
from locator_healer.runners.pause_handler import DecodedStep
from locator_healer.runners.playwright.messages import (
    PlaywrightMessageParser,
    get_expected_texts,
    is_waiting_call,
    requires_single_match,
)
from locator_healer.runners.playwright.payloads import PlaywrightStep
from locator_healer.runners.probe_messages import ProbeTest, StepPaused, parse_message
from locator_healer.runners.protocol import LocatorUsage
from locator_healer.runners.relay_page import RelayPage

DEFAULT_TIMEOUT_SECONDS = 30
"""For a step that has neither its own timeout nor a test timeout."""


class PlaywrightStepCodec:
    def __init__(self, parser: PlaywrightMessageParser, dialect: Dialect) -> None:
        self._parser = parser
        self._dialect = dialect

    def decode_usage(self, test: ProbeTest, payload: object) -> LocatorUsage:
        return self._parser.parse_usage(test, parse_message(PlaywrightStep, payload))

    def decode_step(self, message: StepPaused) -> DecodedStep:
        step = parse_message(PlaywrightStep, message.step)
        usage = self._parser.parse_usage(message.test, step)
        return DecodedStep(
            usage,
            (message.timeout_seconds or DEFAULT_TIMEOUT_SECONDS) if is_waiting_call(step.method) else 0,
            allows_multiple_matches=not requires_single_match(usage, step.method, step.params),
            expected_texts=get_expected_texts(step.method, step.params),
            encode_locator=partial(format_selector, dialect=self._dialect),
        )

    def create_page(self, step: DecodedStep, send_command: SendCommand) -> Page:
        return RelayPage(send_command, step.encode_locator)
