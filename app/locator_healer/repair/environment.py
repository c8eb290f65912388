"""Detects causes of a locator failure other than a changed locator. Pure functions of the observation."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum, auto
from urllib.parse import urlsplit

from locator_healer.browser.request_filter import (
    filter_relevant_requests,
    get_last_navigation,
    get_page_pattern,
    is_long_poll,
)
from locator_healer.core.observation import NetworkActivity, Observation, Request
from locator_healer.core.outcomes import Reason
from locator_healer.core.urls import get_origin, is_same_site

MIN_STALLED_REQUEST_SECONDS = 1.0

_HARMLESS_ERROR = re.compile(r"ResizeObserver loop|AbortError|operation was aborted|Minified React error #4(18|2[35])")
_API_URL = re.compile(r"api|graphql|/rest/|/v\d+/|backend|auth")
_ERROR_PAGE_TEXT = re.compile(
    r"something went wrong|(internal )?server error|bad gateway|service (temporarily )?unavailable|gateway time-?out"
    r"|application error|unexpected error|an error (has )?occurred|page not found|(for|under) maintenance"
    r"|access denied|too many requests|deployment (was )?not found|(failed|unable) to load|could(n.t| not) (be )?load"
    r"|^\W*(error\W*)?[45]\d\d\W*(error|not found|forbidden)?\W*$",
    re.IGNORECASE,
)
_ERROR_TEST_TEXT = re.compile(r"error|not[\W_]?found|\b40[34]\b", re.IGNORECASE)
_SIGN_IN_TEXT = re.compile(
    r"(log|sign)(s|ged|ed|ging|ing)?[\W_]?(in|on|out|up|off)|auth(?!or\b)|password|passwd|pwd|credential|user[\W_]?name"
    r"|regist(er|ration)",
    re.IGNORECASE,
)


class IssueSeverity(IntEnum):
    """How strongly an issue explains a failure. A more severe issue takes a higher match score to override."""

    MINOR = auto()
    MODERATE = auto()
    MAJOR = auto()
    CRITICAL = auto()
    BLOCKING = auto()
    """No match overrides it."""


@dataclass(frozen=True, slots=True)
class EnvironmentIssue:
    reason: Reason
    message: str
    severity: IssueSeverity


@dataclass(frozen=True, slots=True)
class StepContext:
    since_last_action: float | None = None
    timed_out: bool = True
    """True if the step's whole timeout has elapsed."""
    context_text: str = ""
    """The text of the locator, the test title and the preceding steps."""
    baseline_path: str = ""
    """The URL path of the page at this step in the baseline."""


def find_environment_issues(observation: Observation, step_context: StepContext) -> list[EnvironmentIssue]:
    """Return all issues of the page, by descending `severity`."""
    issues = [
        *_find_navigation_issues(observation, step_context),
        *find_network_issues(observation.network_activity, step_context),
        *_find_content_issues(observation, step_context),
    ]
    return sorted(issues, key=lambda issue: -issue.severity)


def find_network_issues(network_activity: NetworkActivity, step_context: StepContext) -> list[EnvironmentIssue]:
    """Return the issues from failed requests and uncaught errors, by descending `severity`."""
    max_recent_age = (step_context.since_last_action or float("inf")) + 0.1
    requests = filter_relevant_requests(network_activity)
    success_ages = {
        _describe_request(request): request.age for request in requests if request.status and request.status < 400
    }
    issues = []
    for request in reversed(requests):
        if success_ages.get(_describe_request(request), float("inf")) < request.age:
            continue  # a retry succeeded
        is_recent = request.age <= max_recent_age
        if issue := _get_request_issue(request, network_activity.url, step_context, is_recent=is_recent):
            issues.append(issue)
    navigation_age = next((request.age for request in get_last_navigation(network_activity)), float("inf"))
    for error in network_activity.errors:
        if error.age <= navigation_age and not _HARMLESS_ERROR.search(error.message):
            is_same_site_error = not error.source_url or is_same_site(error.source_url, network_activity.url)
            severity = IssueSeverity.MINOR
            if is_same_site_error:
                severity = IssueSeverity.CRITICAL if error.age <= max_recent_age else IssueSeverity.MAJOR
            issues.append(
                EnvironmentIssue(Reason.ENVIRONMENT_FAILURE, f"The page threw `{error.message[:200]}`.", severity)
            )
    return sorted(issues, key=lambda issue: -issue.severity)


def _get_request_issue(
    request: Request, page_url: str, step_context: StepContext, *, is_recent: bool
) -> EnvironmentIssue | None:
    is_stalled = (
        request.pending
        and step_context.timed_out
        and request.age >= MIN_STALLED_REQUEST_SECONDS
        and not is_long_poll(request)
    )
    status = request.status or 0
    if status >= 400:
        outcome = f"answered {status}"
    elif request.failure and not re.search("abort|cancel", request.failure, re.IGNORECASE):
        outcome = f"failed with {request.failure}"
    elif is_stalled:
        outcome = f"was still {'unfinished' if status else 'unanswered'} after {request.age:.0f} s"
    else:
        return None

    is_main_document = request.kind == "document" and request.main_frame
    if is_main_document:
        severity = IssueSeverity.BLOCKING
    elif not is_same_site(request.url, page_url):
        # A cross-site request may go to the application's backend, or be an update check or a widget.
        is_backend = request.method != "GET" or _API_URL.search(request.url.partition("?")[0])
        severity = (
            IssueSeverity.MODERATE
            if request.kind in ("xhr", "fetch") and is_recent and is_backend
            else IssueSeverity.MINOR
        )
    elif 0 < status < 500 and request.method == "GET" and request.kind != "script":
        severity = (
            IssueSeverity.MAJOR if is_recent else IssueSeverity.MODERATE
        )  # pages probe for optional resources and for a session
    elif not is_recent:
        severity = IssueSeverity.MAJOR
    else:
        severity = (
            IssueSeverity.CRITICAL if 400 <= status < 500 else IssueSeverity.BLOCKING
        )  # a test may expect a 4xx response
    is_session_expired = status == 401 and request.method == "GET"
    reason = Reason.LOST_SESSION if is_session_expired else Reason.ENVIRONMENT_FAILURE
    return EnvironmentIssue(reason, f"The request `{_describe_request(request, page_url)}` {outcome}.", severity)


def _find_navigation_issues(observation: Observation, step_context: StepContext) -> Iterator[EnvironmentIssue]:
    network_activity = observation.network_activity
    navigation = get_last_navigation(network_activity)
    current_route = _get_route(network_activity.url)
    requested_route = _get_route(navigation[0].url) if navigation else current_route
    is_navigation_last_action = (
        bool(navigation) and navigation[0].age <= (step_context.since_last_action or float("inf")) + 0.1
    )
    was_redirected = (
        is_navigation_last_action and navigation[0].method == "GET" and requested_route.strip("/") not in current_route
    )
    password_fields = [
        element for element in observation.elements if element.visible and element.attributes.get("type") == "password"
    ]
    if len(password_fields) == 1 and not _SIGN_IN_TEXT.search(
        f"{step_context.context_text} {requested_route if was_redirected else ''}"
    ):
        message = f"The test asked for `{requested_route}` and got" if was_redirected else "The page shows"
        was_denied = was_redirected or any(
            request.status == 401 for request in filter_relevant_requests(network_activity)
        )
        severity = IssueSeverity.MODERATE if _SIGN_IN_TEXT.search(requested_route) else IssueSeverity.MAJOR
        if was_denied:
            severity = IssueSeverity.BLOCKING
        yield EnvironmentIssue(Reason.LOST_SESSION, f"{message} a sign-in form at `{current_route}`.", severity)
    elif (
        was_redirected
        and not password_fields
        and get_page_pattern(step_context.baseline_path or requested_route)
        != get_page_pattern(urlsplit(network_activity.url).path)
    ):
        is_moved = requested_route.strip("/").rpartition("/")[2] in current_route.split("/")
        message = f"The test asked for `{requested_route}` and was redirected to `{current_route}`."
        yield EnvironmentIssue(
            Reason.UNEXPECTED_PAGE, message, IssueSeverity.MAJOR if is_moved else IssueSeverity.BLOCKING
        )


def _find_content_issues(observation: Observation, step_context: StepContext) -> Iterator[EnvironmentIssue]:
    """Yield an issue for a visible error message (error pages often have status 200) or busy indicator."""
    visible_elements = [element for element in observation.elements if element.visible]
    headings = [
        observation.title,
        *(element.text for element in visible_elements if element.tag in ("h1", "h2") or element.role == "alert"),
    ]
    if text := next(filter(_ERROR_PAGE_TEXT.search, headings), None):
        severity = (
            IssueSeverity.CRITICAL if _ERROR_TEST_TEXT.search(step_context.context_text) else IssueSeverity.BLOCKING
        )
        yield EnvironmentIssue(Reason.ENVIRONMENT_FAILURE, f"The page shows an error: `{text}`.", severity)
    spinners = (
        element
        for element in visible_elements
        if element.role == "progressbar" and "aria-valuenow" not in element.attributes
    )
    if any(spinners) or any(element.attributes.get("aria-busy") == "true" for element in visible_elements):
        yield EnvironmentIssue(Reason.LATE_ELEMENT, "The page still shows that it is loading.", IssueSeverity.MAJOR)


def _describe_request(request: Request, page_url: str = "") -> str:
    """Return the method and URL of `request` without query and credentials, and without the host of `page_url`."""
    parts = urlsplit(request.url)
    host = "" if parts.netloc == urlsplit(page_url).netloc else get_origin(request.url)
    return f"{request.method} {host}{parts.path}"


def _get_route(url: str) -> str:
    parts = urlsplit(url)
    return parts.path + (f"#{parts.fragment.partition('?')[0]}" if parts.fragment.startswith("/") else "")
