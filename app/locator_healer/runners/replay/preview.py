"""Opens a preview with the operator's session."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

from playwright import sync_api

from locator_healer.browser.scripts import load_page_script
from locator_healer.core.urls import get_origin
from locator_healer.runners.replay.target import ReplayTarget

_EMULATION_OPTIONS = {"viewport": "viewport", "locale": "locale", "isMobile": "is_mobile", "hasTouch": "has_touch",
             "colorScheme": "color_scheme", "timezoneId": "timezone_id"}  # fmt: skip


@contextmanager
def open_preview(
    browser: sync_api.Browser, target: ReplayTarget, options: Mapping[str, Any]
) -> Iterator[sync_api.Page]:
    """Yield a blank page in a new context, with the session of `target` and the emulation settings in `options`."""
    session, origin = target.session, get_origin(target.url)
    storage_items = [{"name": name, "value": value} for name, value in session.local_storage.items()]
    state: Any = {
        "cookies": [],
        "origins": [{"origin": origin, "localStorage": storage_items}] if storage_items else [],
    }
    emulation: Any = {keyword: options[name] for name, keyword in _EMULATION_OPTIONS.items() if options.get(name)}
    with browser.new_context(storage_state=state, accept_downloads=False, **emulation) as context:
        context.add_cookies([{"name": name, "value": value, "url": origin} for name, value in session.cookies.items()])
        context.add_init_script(f"({load_page_script('activity')})()")
        page = context.new_page()
        if session.headers:
            _add_headers(page, origin, session.headers)
        yield page


def _add_headers(page: sync_api.Page, origin: str, headers: Mapping[str, str]) -> None:
    """Add `headers` to requests to `origin` through CDP, since Playwright's routing keeps them across redirects."""
    cdp_session = page.context.new_cdp_session(page)
    extra_headers = {name.lower(): value for name, value in headers.items()}

    def continue_request(event: dict[str, Any]) -> None:
        request_headers = {name.lower(): value for name, value in event["request"]["headers"].items()}
        merged_headers = [{"name": name, "value": value} for name, value in (request_headers | extra_headers).items()]
        with suppress(sync_api.Error):  # the page canceled the request
            cdp_session.send("Fetch.continueRequest", {"requestId": event["requestId"], "headers": merged_headers})

    cdp_session.on("Fetch.requestPaused", continue_request)
    cdp_session.send("Fetch.enable", {"patterns": [{"urlPattern": f"{origin}/*"}]})
