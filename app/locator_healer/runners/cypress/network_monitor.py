"""Tracks the application's requests through the browser's DevTools socket. Cypress reports only a few to plugins."""

import itertools
import json
import re
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from typing import Any

from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from locator_healer.core.observation import NetworkActivity, PageError, Request
from locator_healer.core.redaction.candidates import Candidate
from locator_healer.runners.cypress.payloads import CypressApplicationState

MAX_REQUESTS = 2000
MAX_URL_LENGTH = 2000
_CYPRESS_INTERNAL_URL = re.compile(r"https?://[^/]+/__(/|cypress/|socket)")


@dataclass(slots=True)
class _TrackedRequest:
    request: Request
    loader_id: str
    """Identifies the document that sent the request."""
    start_time: float
    end_time: float | None = None


class NetworkMonitor:
    """Tracks the requests of the tab `target_id` until it is closed. Times are Unix times in seconds."""

    def __init__(self, port: int, target_id: str, on_secret_candidates: Callable[[list[Candidate]], None]) -> None:
        self._target_id = target_id
        self._on_secret_candidates = on_secret_candidates
        self._requests: list[_TrackedRequest] = []
        self._pending_requests: dict[str, _TrackedRequest] = {}
        self._command_ids = itertools.count(1)
        self._exit_stack = ExitStack()
        url = f"ws://127.0.0.1:{port}/devtools/page/{target_id}"
        self._socket = self._exit_stack.enter_context(
            connect(url, proxy=None, max_size=None, ping_interval=None, open_timeout=60, close_timeout=0)
        )
        iframe = self._send_command("Runtime.evaluate", expression="document.querySelector('iframe.aut-iframe')")
        iframe_node = self._send_command("DOM.describeNode", objectId=iframe["result"]["objectId"])["node"]
        self._application_frame_id = iframe_node["frameId"]
        self._send_command("Network.enable", maxTotalBufferSize=1, maxResourceBufferSize=1, maxPostDataSize=1)
        threading.Thread(target=self._receive_events, daemon=True).start()

    def close(self) -> None:
        self._exit_stack.close()

    def get_network_activity(self, application: CypressApplicationState) -> NetworkActivity:
        """Return the current test's activity at the time when the probe captured `application`."""
        reset_time = application.reset_time_ms / 1000
        capture_time = application.capture_time_ms / 1000
        visits = ([(url or "").partition("#")[0] for url in visit] for visit in application.visits)
        redirect_sources = {
            final_url: requested_url for requested_url, final_url in visits if requested_url != final_url
        }
        requests = []
        for tracked in self._requests:
            if not reset_time <= tracked.start_time <= capture_time:
                continue
            request = replace(tracked.request, age=capture_time - tracked.start_time)
            if tracked.end_time is None or tracked.end_time > capture_time:
                request = replace(request, pending=True, failure="")
            elif f"{request.method} {request.url}" in application.stubbed_requests and request.kind != "document":
                continue  # The test defined the response, so an error status is intentional.
            if request.kind == "document" and request.url in redirect_sources:
                # `cy.visit` followed a redirect outside the browser.
                requests.append(replace(request, url=redirect_sources[request.url], status=302, pending=False))
                request = replace(request, redirected_from=redirect_sources[request.url])
            requests.append(request)
        errors = (
            PageError(error.message, capture_time - error.time_ms / 1000, error.source_url)
            for error in application.errors
        )
        return NetworkActivity(application.url, tuple(requests), tuple(errors))

    def _send_command(self, method: str, **params: Any) -> Any:
        command_id = next(self._command_ids)
        self._socket.send(json.dumps({"id": command_id, "method": method, "params": params}))
        return next(reply["result"] for reply in map(json.loads, self._socket) if reply.get("id") == command_id)

    def _receive_events(self) -> None:
        with suppress(ConnectionClosed):
            for event in map(json.loads, self._socket):
                params = event.get("params", {})
                match event.get("method"):
                    case "Network.requestWillBeSent":
                        self._handle_request(params)
                    case "Network.responseReceived":
                        self._handle_response(params)
                    case "Network.loadingFinished" | "Network.loadingFailed":
                        self._end_request(params["requestId"], failure=params.get("errorText", ""))

    def _handle_request(self, event: dict[str, Any]) -> None:
        url = event["request"]["url"]
        if event.get("frameId") == self._target_id or not url.startswith("http") or _CYPRESS_INTERNAL_URL.match(url):
            return
        if redirect := event.get("redirectResponse"):
            self._end_request(event["requestId"], status=redirect["status"])
        headers = (("header", name, value) for name, value in event["request"]["headers"].items())
        self._on_secret_candidates([("url", "", url), *headers])
        request = Request(
            event["request"]["method"],
            url[:MAX_URL_LENGTH],
            event.get("type", "other").lower(),
            age=0,
            redirected_from=redirect["url"] if redirect else "",
            main_frame=event.get("frameId") == self._application_frame_id,
        )
        tracked = _TrackedRequest(request, event["loaderId"], event["wallTime"])
        self._pending_requests[event["requestId"]] = tracked
        # A new list, because other threads iterate over the old one.
        self._requests = [*self._requests[1 - MAX_REQUESTS :], tracked]

    def _handle_response(self, event: dict[str, Any]) -> None:
        tracked = self._pending_requests.get(event["requestId"])
        if not tracked:
            return
        tracked.request = replace(tracked.request, status=event["response"]["status"])
        if tracked.request.kind == "document" and tracked.request.main_frame:
            # The browser does not always report that it aborted the previous document's requests.
            for request_id, other in list(self._pending_requests.items()):
                if other.loader_id != tracked.loader_id:
                    self._end_request(request_id, failure="net::ERR_ABORTED")

    def _end_request(self, request_id: str, **fields: Any) -> None:
        if tracked := self._pending_requests.pop(request_id, None):
            tracked.request = replace(tracked.request, **fields)
            tracked.end_time = time.time()
