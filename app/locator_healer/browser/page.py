"""The interface through which the healer inspects a paused page."""

from collections.abc import Sequence
from typing import Any, Protocol

from locator_healer.core.observation import NetworkActivity
from locator_healer.locators.model import Locator

MAIN_FRAME = Locator()


class PageGoneError(Exception):
    """The page navigated or closed during a request."""


class Page(Protocol):
    """The page of a paused test. Every method may raise PageGoneError."""

    def evaluate(self, function: str, argument: Any = None, frame: Locator = MAIN_FRAME) -> Any:
        """Call the JavaScript source `function` with `argument` in the document of `frame`, and return its result."""

    def find_elements(self, locators: Sequence[Locator]) -> list[tuple[int, ...]]:
        """Return the refs that each locator matches, by the runner's own rules. An invalid locator matches nothing."""

    def take_screenshot(self) -> bytes:
        """Return the viewport as a PNG in CSS pixels."""

    def get_network_activity(self) -> NetworkActivity: ...
