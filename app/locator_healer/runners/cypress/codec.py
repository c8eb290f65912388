"""Cypress's encoding of steps, locators and page commands in the probe protocol."""

import io
from base64 import b64decode
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from PIL import Image

from locator_healer.browser.page import Page
from locator_healer.core.observation import NetworkActivity
from locator_healer.core.usage_kinds import UsageKind
from locator_healer.locators.model import Dialect, Locator
from locator_healer.runners.bridge import SendCommand
from locator_healer.runners.cypress.events import CypressEventCollector
from locator_healer.runners.cypress.payloads import CypressApplicationState, CypressChain, CypressScreenshot
from locator_healer.runners.cypress.steps import CypressStep
from locator_healer.runners.pause_handler import DecodedStep
from locator_healer.runners.probe_messages import ProbeTest, StepPaused, parse_message
from locator_healer.runners.protocol import LocatorUsage
from locator_healer.runners.relay_page import RelayPage


class CypressStepCodec:
    def __init__(self, collector: CypressEventCollector, dialect: Dialect) -> None:
        self._collector = collector
        self._dialect = dialect

    def decode_usage(self, test: ProbeTest, payload: object) -> LocatorUsage:
        return self._collector.parse_usage(test, parse_message(CypressChain, payload))

    def decode_step(self, message: StepPaused) -> DecodedStep:
        chain = parse_message(CypressChain, message.step)
        step = CypressStep(chain)
        usage = self._collector.parse_usage(message.test, chain)
        required_prefix = None
        if usage.kind == UsageKind.ABSENCE and len(usage.links) > 1:
            # Only the last query of a chain may match nothing. Cypress asserts that the earlier ones match.
            required_prefix = replace(usage, links=usage.links[:-1], kind=UsageKind.ASSERTION, uses_all_matches=False)
        return DecodedStep(
            usage,
            message.timeout_seconds,
            allows_multiple_matches=not step.requires_single_match,
            expected_texts=step.expected_texts,
            encode_locator=partial(step.encode_locator, dialect=self._dialect),
            leads_to_action=step.leads_to_action,
            required_prefix=required_prefix,
        )

    def create_page(self, step: DecodedStep, send_command: SendCommand) -> Page:
        return _CypressPage(send_command, step.encode_locator, self._collector)


class _CypressPage(RelayPage):
    def __init__(
        self, send_command: SendCommand, encode_locator: Callable[[Locator], Any], collector: CypressEventCollector
    ) -> None:
        super().__init__(send_command, encode_locator)
        self._collector = collector

    def get_network_activity(self) -> NetworkActivity:
        application = parse_message(CypressApplicationState, self._send_command("getNetworkActivity", None))
        return self._collector.get_network_activity(application)

    def take_screenshot(self) -> bytes:
        screenshot = parse_message(CypressScreenshot, self._send_command("takeScreenshot", None))
        window = Image.open(io.BytesIO(b64decode(screenshot.base64)))
        # A frame may extend beyond the application into Cypress's own UI, which shows the URL unmasked.
        application = Image.new("RGB", window.size)
        application.paste(window.crop(screenshot.application_box), screenshot.application_box)
        frame = application.crop(screenshot.frame_box)
        png = io.BytesIO()
        frame.resize([max(1, length) for length in screenshot.frame_size]).save(png, "PNG", compress_level=1)
        return png.getvalue()
