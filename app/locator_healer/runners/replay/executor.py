"""Executes replay steps on the preview. It supports a fixed set of methods, none of which runs repository code."""

import time
from collections.abc import Callable, Sequence
from typing import Any
from urllib.parse import urljoin

from playwright import sync_api

from locator_healer.browser.chromium import ChromiumPage
from locator_healer.core.urls import get_origin
from locator_healer.core.usage_kinds import UsageKind
from locator_healer.locators.model import Dialect, Locator
from locator_healer.locators.selectors import format_selector
from locator_healer.runners.adapter import FrameworkAdapter
from locator_healer.runners.replay.steps import REQUEST_METHOD, ReplayStep
from locator_healer.runners.replay.target import ReplayTarget

STEP_TIMEOUT_SECONDS = 10
NAVIGATION_TIMEOUT_SECONDS = 30
MAX_PAUSE_SECONDS = 3
"""The limit for a fixed wait, and for waiting on the requests that a step triggers."""

type Params = dict[str, Any]
_POINTER_OPTIONS = {"button": "button", "clickCount": "click_count", "modifiers": "modifiers", "position": "position",
            "force": "force"}  # fmt: skip


def _get_pointer_options(params: Params) -> Params:
    return {keyword: params[name] for name, keyword in _POINTER_OPTIONS.items() if name in params}


def _select_options(element: sync_api.Locator, params: Params) -> None:
    options = params["options"]
    element.select_option(
        value=[
            option.get("valueOrLabel", option.get("value"))
            for option in options
            if option.keys() & {"valueOrLabel", "value"}
        ],
        label=[option["label"] for option in options if "label" in option],
        index=[option["index"] for option in options if "index" in option],
    )


_ELEMENT_ACTIONS: dict[str, Callable[[sync_api.Locator, Params], object]] = {
    "click": lambda element, params: element.click(**_get_pointer_options(params)),
    "dblclick": lambda element, params: element.dblclick(**_get_pointer_options(params)),
    "tap": lambda element, params: element.tap(**_get_pointer_options(params)),
    "hover": lambda element, params: element.hover(**_get_pointer_options(params)),
    "check": lambda element, params: element.check(**_get_pointer_options(params)),
    "uncheck": lambda element, params: element.uncheck(**_get_pointer_options(params)),
    "fill": lambda element, params: element.fill(params["value"]),
    "type": lambda element, params: element.press_sequentially(params["text"]),
    "press": lambda element, params: element.press(params["key"]),
    "focus": lambda element, _: element.focus(),
    "blur": lambda element, _: element.blur(),
    "selectOption": _select_options,
    "submit": lambda element, _: element.evaluate("form => form.requestSubmit()"),
}
_PAGE_ACTIONS: dict[str, Callable[[sync_api.Page, Params], object]] = {
    "reload": lambda page, _: page.reload(),
    "goBack": lambda page, _: page.go_back(),
    "goForward": lambda page, _: page.go_forward(),
    "keyboardPress": lambda page, params: page.keyboard.press(params["key"]),
    "keyboardType": lambda page, params: page.keyboard.type(params["text"]),
    "keyboardInsertText": lambda page, params: page.keyboard.insert_text(params["text"]),
    "keyboardDown": lambda page, params: page.keyboard.down(params["key"]),
    "keyboardUp": lambda page, params: page.keyboard.up(params["key"]),
    "mouseClick": lambda page, params: page.mouse.click(params["x"], params["y"], **_get_pointer_options(params)),
    "mouseMove": lambda page, params: page.mouse.move(params["x"], params["y"]),
    "mouseWheel": lambda page, params: page.mouse.wheel(params["deltaX"], params["deltaY"]),
    "setViewportSize": lambda page, params: page.set_viewport_size(params["viewportSize"]),
    "waitForTimeout": lambda page, params: page.wait_for_timeout(
        min(params.get("waitTimeout") or params.get("timeout") or 0, MAX_PAUSE_SECONDS * 1000)
    ),
}
# These either leave the page unchanged or set up the failed run's session, which the operator's session replaces.
_SKIPPED_METHODS = frozenset({
    "expect", "expectScreenshot", "screenshot", "title", "content", "waitForFunction", "waitForEventInfo",
    "__waitInfo__", "bringToFront", "setDefaultTimeoutNoReply", "setDefaultNavigationTimeoutNoReply",
    "updateSubscription", "newPage", "cookies", "storageState", "addCookies", "clearCookies", "setExtraHTTPHeaders",
    "dispose", "body", "fetchResponseBody", "disposeAPIResponse", "boundingBox", "scrollIntoViewIfNeeded",
})  # fmt: skip


class ReplayDivergedError(Exception):
    """The replay cannot reproduce the test's steps. The message gives the cause and never includes typed text."""


def is_repeatable(step: ReplayStep) -> bool:
    if step.usage:
        return (
            step.method in _ELEMENT_ACTIONS
            if step.usage.kind == UsageKind.ACTION
            else not step.method.startswith("eval")
        )
    if step.method == REQUEST_METHOD:
        return not step.params.keys() & {"postData", "multipartData"}
    return step.method == "goto" or step.method in _PAGE_ACTIONS or step.method.rpartition(".")[2] in _SKIPPED_METHODS


def check_repeatable(steps: Sequence[ReplayStep]) -> None:
    if step := next((step for step in steps if not is_repeatable(step)), None):
        raise ReplayDivergedError(f"A replay cannot repeat {step.name}.")


class StepExecutor:
    def __init__(
        self, page: sync_api.Page, target: ReplayTarget, adapter: FrameworkAdapter, dialect: Dialect, tested_url: str
    ) -> None:
        self.page = ChromiumPage(page, dialect)
        self._page, self._target, self._adapter, self._dialect = page, target, adapter, dialect
        self._tested_origin = get_origin(tested_url) if "://" in tested_url else ""
        page.set_default_timeout(STEP_TIMEOUT_SECONDS * 1000)
        page.set_default_navigation_timeout(NAVIGATION_TIMEOUT_SECONDS * 1000)
        if adapter.accepts_dialogs:
            page.on("dialog", lambda dialog: dialog.accept())
        self._last_action_time: float | None = None

    @property
    def since_last_action(self) -> float | None:
        return None if self._last_action_time is None else time.monotonic() - self._last_action_time

    def wait_for_match(self, step: ReplayStep, timeout: float = 0) -> bool:
        """Return whether the locator of `step` has an acceptable match count within `timeout` seconds."""
        assert step.usage is not None
        deadline = time.monotonic() + timeout
        while not step.accepts_match_count(len(self.page.find_elements([step.usage.locator])[0])):
            if time.monotonic() >= deadline:
                return False
            self._page.wait_for_timeout(50)
        return True

    def execute_step(self, step: ReplayStep, substitute: Locator | None = None) -> None:
        check_repeatable([step])
        start_time = time.monotonic()
        try:
            if step.usage and step.usage.kind == UsageKind.ACTION:
                element = self._page.locator(format_selector(substitute or step.usage.locator, self._dialect))
                _ELEMENT_ACTIONS[step.method](element.first if step.allows_multiple_matches else element, step.params)
            elif step.method == "goto":
                self._page.goto(self._resolve_preview_url(step))
            elif step.method in _PAGE_ACTIONS:
                _PAGE_ACTIONS[step.method](self._page, step.params)
            else:
                if step.method == REQUEST_METHOD and step.params.get("method", "GET") != "GET":
                    self._send_request(step)
                return
            self._last_action_time = start_time
            self._wait_for_requests()
        except sync_api.Error, KeyError, TypeError, AttributeError:  # the parameters in a trace are unvalidated
            raise ReplayDivergedError(f"On the preview, {step.name} failed.") from None

    def _resolve_preview_url(self, step: ReplayStep) -> str:
        base_url, url = self._target.url.rstrip("/") + "/", step.params["url"]
        if self._tested_origin and get_origin(url) == self._tested_origin:
            url = "/" + url.partition("//")[2].partition("/")[2]
        if self._adapter.appends_to_base_url:
            url = url.lstrip("/")
        if "\\" in url or not urljoin(base_url, url).startswith(base_url):
            raise ReplayDivergedError(f"The test leaves the preview with {step.name}.")
        return str(urljoin(base_url, url))

    def _send_request(self, step: ReplayStep) -> None:
        params = step.params
        headers = {header["name"]: header["value"] for header in params.get("headers", ())}
        if "jsonData" in params:
            headers = {"content-type": "application/json", **headers}
        response = self._page.request.fetch(
            self._resolve_preview_url(step),
            method=params["method"],
            params=params.get("encodedParams") or {item["name"]: item["value"] for item in params.get("params", ())},
            headers={**headers, **self._target.session.headers},
            data=params["jsonData"].encode() if "jsonData" in params else None,
            form={item["name"]: item["value"] for item in params.get("formData", ())} or None,
            max_redirects=0,
        )
        if response.status >= 400:
            raise ReplayDivergedError(f"The preview answered {response.status} to {step.name}.")

    def _wait_for_requests(self) -> None:
        """Wait for the last step's requests, in place of the test's own waits for a URL, a response or a text."""
        start_time = time.monotonic()
        while (elapsed := time.monotonic() - start_time) < MAX_PAUSE_SECONDS:
            self._page.wait_for_timeout(50)
            recent_requests = (
                request for request in self.page.get_network_activity().requests if request.age < elapsed + 1
            )
            if not any(request.pending and request.kind != "eventsource" for request in recent_requests):
                return
