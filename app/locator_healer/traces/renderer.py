"""Renders a trace's DOM snapshot in Chromium. No script runs, and every request is served from the trace."""

import json
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from playwright import sync_api

from locator_healer.browser.chromium import ChromiumPage
from locator_healer.browser.page import Page
from locator_healer.browser.scripts import load_page_script
from locator_healer.core.errors import InputError
from locator_healer.core.observation import NetworkActivity
from locator_healer.locators.model import Dialect
from locator_healer.traces.archive import read_resource
from locator_healer.traces.dom import expand_snapshot
from locator_healer.traces.model import FrameSnapshot, Trace

MAX_FRAMES = 50
MAX_VIEWPORT_SIDE = 4096

_NO_SCRIPT_CSP = "default-src 'none'; style-src * data: 'unsafe-inline'; img-src * data:; font-src * data:; frame-src *"
_PLACEHOLDER_URL = "http://snapshot.invalid/"


class _RecordedPage(ChromiumPage):
    """A page that reports the recorded requests and errors instead of its own."""

    network_activity = NetworkActivity("")

    def get_network_activity(self) -> NetworkActivity:
        return self.network_activity


@dataclass(frozen=True, slots=True)
class RenderedSnapshot:
    page: Page
    targets: sync_api.JSHandle | None
    """The array of elements that the step acted on or asserted, in whichever frame they are."""


@contextmanager
def open_renderer(browser: sync_api.Browser, trace: Trace, dialect: Dialect) -> Iterator[SnapshotRenderer]:
    with browser.new_context(offline=True, service_workers="block") as context, zipfile.ZipFile(trace.path) as archive:
        yield SnapshotRenderer(context.new_page(), trace, archive, dialect)


class SnapshotRenderer:
    """Renders the snapshots of one trace, one at a time, in the same page."""

    def __init__(self, page: sync_api.Page, trace: Trace, archive: zipfile.ZipFile, dialect: Dialect) -> None:
        self._page, self._trace, self._archive = page, trace, archive
        self._recorded_page = _RecordedPage(page, dialect)
        self._responses = {
            exchange.url: exchange for exchange in trace.exchanges if exchange.body and exchange.method == "GET"
        }
        self._redirects = {exchange.url: exchange.redirect for exchange in trace.exchanges if exchange.redirect}
        self._styles: dict[str, str] = {}
        self._has_doctype = True
        page.context.route("**/*", self._handle_route)

    def render_snapshot(self, snapshot: FrameSnapshot, activity: NetworkActivity | None = None) -> RenderedSnapshot:
        self._recorded_page.network_activity = activity or NetworkActivity(snapshot.url)
        width, height = (min(max(side, 1), MAX_VIEWPORT_SIDE) for side in snapshot.viewport)
        self._has_doctype = expand_snapshot(self._trace, snapshot).doctype
        try:
            self._page.set_viewport_size({"width": width, "height": height})
            self._page.goto(_get_http_url(snapshot.url).partition("#")[0] or _PLACEHOLDER_URL)
            return RenderedSnapshot(self._recorded_page, self._restore_frames(snapshot))
        except sync_api.Error:
            raise InputError(
                f"A snapshot in the trace {self._trace.path.name} cannot be rendered. Heal in the checkout instead."
            ) from None

    def _restore_frames(self, main_snapshot: FrameSnapshot) -> sync_api.JSHandle | None:
        child_snapshots = self._find_child_snapshots(main_snapshot)
        frame_urls = {name: _get_http_url(child.url) for name, child in child_snapshots.items()}
        targets = None
        queue = [(self._page.main_frame, main_snapshot)]
        for frame, snapshot in queue:
            document = expand_snapshot(self._trace, snapshot)
            self._styles.update(document.styles)
            argument = {"nodes": json.dumps(document.nodes), "call": main_snapshot.call, "frameUrls": frame_urls}
            restored = frame.evaluate_handle(load_page_script("restore"), argument)
            if restored.evaluate("({ targets }) => targets.length"):
                targets = restored.get_property("targets")
            for name, handle in restored.get_property("frames").get_properties().items():
                element = handle.as_element()
                child_frame = element.content_frame() if element else None
                if child_frame and name in child_snapshots and len(queue) < MAX_FRAMES:
                    queue.append((child_frame, child_snapshots.pop(name)))
        return targets

    def _find_child_snapshots(self, main_snapshot: FrameSnapshot) -> dict[str, FrameSnapshot]:
        """Return, by frame id, the snapshot of each child frame taken with `main_snapshot` or else last before it."""
        child_snapshots = {}
        for snapshot in self._trace.iter_snapshots():
            is_child = snapshot.page == main_snapshot.page and not snapshot.main
            is_simultaneous = (snapshot.call, snapshot.phase) == (main_snapshot.call, main_snapshot.phase)
            if is_child and (is_simultaneous or snapshot.time <= main_snapshot.time):
                child_snapshots[snapshot.frame] = snapshot
        return child_snapshots

    def _handle_route(self, route: sync_api.Route) -> None:
        url = route.request.url
        if route.request.resource_type == "document":
            headers = {"content-type": "text/html; charset=utf-8", "content-security-policy": _NO_SCRIPT_CSP}
            route.fulfill(headers=headers, body="<!doctype html>" if self._has_doctype else "<html>")
            return
        response = self._responses.get(url) or self._responses.get(self._redirects.get(url, ""))
        try:
            body = read_resource(self._archive, self._styles.get(url) or (response.body if response else ""))
        except zipfile.BadZipFile, zlib.error, EOFError:
            body = None
        if body is None:
            route.abort()
        else:
            content_type = response.content_type if response else "text/css"
            route.fulfill(headers={"content-type": content_type, "access-control-allow-origin": "*"}, body=body)


def _get_http_url(url: str) -> str:
    return url if url.startswith(("http://", "https://")) else ""
