"""Launches Chromium, and implements `Page` with Playwright for Python."""

import os
import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from playwright import sync_api

from locator_healer.browser.page import MAIN_FRAME, PageGoneError
from locator_healer.browser.scripts import load_page_script
from locator_healer.core.errors import InputError
from locator_healer.core.observation import NetworkActivity, PageError, Request
from locator_healer.locators.model import Dialect, Locator
from locator_healer.locators.selectors import format_selector

_SANDBOX_ERROR = "Chromium's sandbox did not start. Allow user namespaces, or set `chromium-sandbox: false`."


def find_installed_chromium() -> str | None:
    """Return `CHROMIUM_PATH` or a Chromium or Chrome on `PATH`, skipping headless shells, which Cypress cannot use."""
    paths = (os.environ.get("CHROMIUM_PATH"), *map(shutil.which, ("chromium", "chromium-browser", "google-chrome")))
    return next((path for path in paths if path and "headless" not in Path(path).name), None)


@contextmanager
def launch_chromium(**options: Any) -> Iterator[sync_api.Browser]:
    with sync_api.sync_playwright() as playwright:
        # The headless shell opens a page three times as fast as the full browser.
        preferred = os.environ.get("CHROMIUM_PATH") or shutil.which("chromium-headless-shell")
        executable = preferred or find_installed_chromium() or playwright.chromium.executable_path
        if not Path(executable).exists():
            raise InputError("No Chromium was found. Install it, or set CHROMIUM_PATH to its executable.")
        try:
            browser = playwright.chromium.launch(executable_path=executable, **options)
        except sync_api.Error as error:
            if options.get("chromium_sandbox") and "sandbox" in error.message.lower():
                raise InputError(_SANDBOX_ERROR) from error
            raise InputError(f"{executable} did not start: {error.message.splitlines()[0]}") from error
        try:
            yield browser
        finally:
            browser.close()


@contextmanager
def _translate_page_errors() -> Iterator[None]:
    try:
        yield
    except sync_api.Error as error:
        raise PageGoneError(error.message) from error


class ChromiumPage:
    """A `Page` backed by a Playwright page. Create it before the first navigation, or it misses those requests."""

    def __init__(self, page: sync_api.Page, dialect: Dialect) -> None:
        self._page, self._dialect = page, dialect
        self._requests: dict[sync_api.Request, tuple[float, Request]] = {}
        self._errors: list[tuple[float, str]] = []
        page.on("request", self._record_request)
        page.on("response", lambda response: self._update_request(response.request, status=response.status))
        page.on("requestfinished", lambda request: self._update_request(request, pending=False))
        page.on(
            "requestfailed", lambda request: self._update_request(request, pending=False, failure=request.failure or "")
        )
        page.on("pageerror", lambda error: self._errors.append((time.monotonic(), error.message)))

    def evaluate(self, function: str, argument: Any = None, frame: Locator = MAIN_FRAME) -> Any:
        with _translate_page_errors():
            if not frame.steps:
                return self._page.evaluate(function, argument)
            root = self._page.locator(f"{format_selector(frame, self._dialect)} >> :root")
            return root.evaluate(f"(_, argument) => ({function})(argument)", argument, timeout=1000)

    def find_elements(self, locators: Sequence[Locator]) -> list[tuple[int, ...]]:
        return [self._find_refs(locator) for locator in locators]

    def take_screenshot(self) -> bytes:
        with _translate_page_errors():
            return self._page.screenshot(scale="css")

    def get_network_activity(self) -> NetworkActivity:
        now = time.monotonic()
        return NetworkActivity(
            self._page.url,
            tuple(replace(request, age=now - sent_at) for sent_at, request in self._requests.values()),
            tuple(PageError(message, now - thrown_at) for thrown_at, message in self._errors),
        )

    def _find_refs(self, locator: Locator) -> tuple[int, ...]:
        try:
            return tuple(
                self._page.locator(format_selector(locator, self._dialect)).evaluate_all(load_page_script("refs"))
            )
        except sync_api.Error:
            return ()

    def _record_request(self, request: sync_api.Request) -> None:
        redirected_from = request.redirected_from.url if request.redirected_from else ""
        recorded_request = Request(
            request.method, request.url, request.resource_type, 0, pending=True, redirected_from=redirected_from
        )
        in_main_frame = False
        with suppress(sync_api.Error):  # a popup's first request has no frame yet
            in_main_frame = request.frame is self._page.main_frame
        self._requests[request] = time.monotonic(), replace(recorded_request, main_frame=in_main_frame)

    def _update_request(self, request: sync_api.Request, **changes: Any) -> None:
        if request in self._requests:
            sent_at, recorded_request = self._requests[request]
            self._requests[request] = sent_at, replace(recorded_request, **changes)
