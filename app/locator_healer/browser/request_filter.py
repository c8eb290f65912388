"""Selects the requests of a page that can affect its content."""

import re
from urllib.parse import urlsplit

from locator_healer.core.observation import NetworkActivity, Request

_CONTENT_RESOURCE_TYPES = {"document", "script", "xhr", "fetch"}
_TELEMETRY = re.compile(
    r"(?<![a-z])(analytics|telemetry|beacons?|collect|track(er|ing)?|metrics|rum|vitals|pixel|favicon|ads|gtag|gtm"
    r"|googletagmanager|doubleclick|sentry|segment|hotjar|mixpanel|amplitude|posthog|plausible|matomo|datadoghq"
    r"|newrelic|nr-data|intercom|clarity|csp-report|hmr|hot-update|sockjs-node)(?![a-z])",
    re.IGNORECASE,
)
_LONG_POLL = re.compile(r"socket\.io|sockjs|signalr|long-?poll|/(poll|stream|sse|subscribe)(/|$)", re.IGNORECASE)


def get_last_navigation(activity: NetworkActivity) -> tuple[Request, ...]:
    """Return the request for the current document, followed by its redirects."""
    documents = [request for request in activity.requests if request.kind == "document" and request.main_frame]
    first_index = max((index for index, request in enumerate(documents) if not request.redirected_from), default=0)
    return tuple(documents[first_index:])


def filter_relevant_requests(activity: NetworkActivity) -> list[Request]:
    """Return the requests of the current document that could determine whether an element is rendered."""
    document_age = next((request.age for request in get_last_navigation(activity)), float("inf"))
    return [
        request
        for request in activity.requests
        if request.age <= document_age
        and request.kind in _CONTENT_RESOURCE_TYPES
        and not is_telemetry(request, activity.url)
    ]


def is_telemetry(request: Request, page_url: str) -> bool:
    """Return whether the URL of `request` has a telemetry keyword that `page_url` does not have.

    A page that is itself about analytics or tracking depends on requests with those keywords.
    """
    if request.kind == "document" and request.main_frame:
        return False
    request_words, page_words = (set(_TELEMETRY.findall(_get_host_and_path(url))) for url in (request.url, page_url))
    return bool(request_words - page_words)


def is_long_poll(request: Request) -> bool:
    return bool(_LONG_POLL.search(urlsplit(request.url).path))


def get_page_pattern(url: str) -> str:
    """Return the path and hash route of `url`, with `*` for each segment that contains a digit."""
    parts = urlsplit(url)
    route = parts.fragment.partition("?")[0] if parts.fragment.startswith(("/", "!/")) else ""
    return "/".join("*" if re.search(r"\d", segment) else segment for segment in (parts.path + route).split("/"))


def _get_host_and_path(url: str) -> str:
    parts = urlsplit(url)
    return f"{parts.hostname}{parts.path}".lower()
