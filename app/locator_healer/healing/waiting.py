"""Waits for a failing locator until the page has settled, since its element may be about to render."""

import re
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

from locator_healer.browser.page import MAIN_FRAME, Page, PageGoneError
from locator_healer.browser.request_filter import filter_relevant_requests
from locator_healer.browser.scripts import load_page_script
from locator_healer.locators.model import Locator
from locator_healer.runners.protocol import LocatorFailure

MIN_IDLE_SECONDS = 0.2
GRACE_SECONDS = 15
"""A timer that is due this soon after the timeout is waited for, to tell a late element from a renamed one."""
_MIN_TIMEOUT_SECONDS = 1
_DEVELOPMENT_SERVER = re.compile(r"hmr|vite-ping|sockjs-node|ng-cli-ws|livereload|browser-sync")


class WaitResult(Enum):
    APPEARED = auto()
    LATE = auto()
    KNOWN_PAGE = auto()
    SETTLED = auto()
    SETTLED_IMMEDIATELY = auto()
    """The page has not changed since it was first idle."""
    TIMED_OUT = auto()


def is_locator_resolved(failure: LocatorFailure, match_count: int) -> bool:
    return match_count == 1 or (match_count > 1 and (failure.allows_multiple_matches or failure.usage.uses_all_matches))


def wait_for_locator(
    failure: LocatorFailure,
    timeout: float,
    is_known_page: Callable[[], bool] = lambda: False,
    on_first_idle: Callable[[], None] = lambda: None,
) -> WaitResult:
    """Wait until the locator matches, the page settles, `is_known_page` returns True or `timeout` seconds pass.

    `on_first_idle` is called when the page is first idle, to use the time that it takes to confirm that.
    """
    started_at = time.monotonic()
    timeout = max(timeout, _MIN_TIMEOUT_SECONDS)
    deadline = started_at + timeout
    is_deadline_final = timeout < failure.timeout  # a shortened timeout gets no grace period
    poll_interval = 0.02
    first_idle_at: float | None = None
    idle_since: float | None = None
    while True:
        now = time.monotonic()
        activity = _PageActivity()
        with suppress(PageGoneError):
            if is_known_page():
                return WaitResult.KNOWN_PAGE
            match_count = len(failure.page.find_elements([failure.usage.locator])[0])
            if is_locator_resolved(failure, match_count):
                return WaitResult.LATE if now > started_at + timeout else WaitResult.APPEARED
            if match_count:  # the runner does not wait for an ambiguity to pass
                deadline = min(deadline, started_at + _MIN_TIMEOUT_SECONDS)
                is_deadline_final = True
            activity = _get_page_activity(
                failure.page, failure.usage.locator.frame, started_at + failure.timeout + GRACE_SECONDS - now
            )
        if not activity.is_idle:
            idle_since = None
        elif idle_since is None or activity.unchanged_for < now - idle_since:
            idle_since = time.monotonic()
        elif now - idle_since >= MIN_IDLE_SECONDS:
            return WaitResult.SETTLED_IMMEDIATELY if idle_since == first_idle_at else WaitResult.SETTLED
        if idle_since and not first_idle_at:
            first_idle_at = idle_since
            on_first_idle()
        elif now >= deadline:
            if is_deadline_final or not activity.timer_delays:
                return WaitResult.TIMED_OUT
            deadline = now + max(activity.timer_delays) + 2 * MIN_IDLE_SECONDS
            is_deadline_final = True
        poll_interval = min(poll_interval * 1.5, 0.25)
        time.sleep(max(0, idle_since + MIN_IDLE_SECONDS - time.monotonic()) if idle_since else poll_interval)


def is_settled(page: Page, frame: Locator, horizon: float) -> bool:
    """Return whether no relevant request is pending, the DOM is unchanged and no timer is due in `horizon` seconds."""
    activity = _get_page_activity(page, frame, horizon)
    return activity.is_idle and activity.unchanged_for >= MIN_IDLE_SECONDS / 2


@dataclass(frozen=True, slots=True)
class _PageActivity:
    is_idle: bool = False
    """No request, timer, animation or open channel could change the page."""
    unchanged_for: float = 0
    timer_delays: tuple[float, ...] = ()
    """Seconds until each one-shot timer fires."""


def _get_page_activity(page: Page, frame: Locator, horizon: float) -> _PageActivity:
    """Return the activity of the main document and `frame`, ignoring timers due after `horizon` seconds."""
    documents = [page.evaluate(load_page_script("activity"))]
    if frame != MAIN_FRAME and page.find_elements([Locator(frame.steps[:-1])])[0]:
        documents.append(page.evaluate(load_page_script("activity"), None, frame))
    timers = [timer for document in documents for timer in document["timers"] if timer["dueIn"] < horizon * 1000]
    return _PageActivity(
        is_idle=not timers and all(map(_is_document_idle, documents)) and not has_pending_request(page),
        unchanged_for=min(document["quietFor"] for document in documents) / 1000,
        timer_delays=tuple(timer["dueIn"] / 1000 for timer in timers if not timer["repeats"]),
    )


def _is_document_idle(activity: dict[str, Any]) -> bool:
    has_open_channel = any(not _DEVELOPMENT_SERVER.search(url) for url in activity["channels"])
    return bool(activity["fromStart"] and activity["loaded"] and not activity["animations"] and not has_open_channel)


def has_pending_request(page: Page) -> bool:
    return any(request.pending for request in filter_relevant_requests(page.get_network_activity()))
