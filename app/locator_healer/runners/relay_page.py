"""A `Page` whose calls are relayed through a probe's own connection to the browser."""

from base64 import b64decode
from collections.abc import Callable, Sequence
from typing import Any

from locator_healer.browser.page import MAIN_FRAME
from locator_healer.core.observation import NetworkActivity
from locator_healer.locators.model import Locator
from locator_healer.runners.bridge import SendCommand
from locator_healer.runners.probe_messages import parse_message


class RelayPage:
    """`encode_locator` converts a locator to the JSON value that the probe resolves."""

    def __init__(self, send_command: SendCommand, encode_locator: Callable[[Locator], Any]) -> None:
        self._send_command = send_command
        self._encode_locator = encode_locator

    def evaluate(self, function: str, argument: Any = None, frame: Locator = MAIN_FRAME) -> Any:
        encoded_frame = self._encode_locator(frame) if frame.steps else None
        return self._send_command("evaluate", {"source": function, "argument": argument, "frame": encoded_frame})

    def find_elements(self, locators: Sequence[Locator]) -> list[tuple[int, ...]]:
        encoded_locators = [self._encode_locator(locator) for locator in locators]
        return [tuple(refs) for refs in self._send_command("findElements", encoded_locators)]

    def take_screenshot(self) -> bytes:
        return b64decode(self._send_command("takeScreenshot", None))

    def get_network_activity(self) -> NetworkActivity:
        return parse_message(NetworkActivity, self._send_command("getNetworkActivity", None))
