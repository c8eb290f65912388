"""Collects the secrets of a replay, as the probes do in an instrumented run."""

from contextlib import suppress

from playwright import sync_api

from locator_healer.browser.scripts import load_page_script
from locator_healer.core.redaction.candidates import TYPED_PARAMETERS, Candidate, find_call_secrets, find_secrets
from locator_healer.locators.model import Dialect, Locator
from locator_healer.locators.selectors import format_selector
from locator_healer.runners.replay.steps import ReplayStep


class SecretCollector:
    """Adds the secrets that it finds to `secrets`."""

    def __init__(self, page: sync_api.Page, dialect: Dialect, secrets: set[str]) -> None:
        self._page, self._dialect, self._secrets = page, dialect, secrets
        page.on("request", self._collect_request)

    def collect_step(self, step: ReplayStep, substitute: Locator | None = None) -> None:
        """Call this before `step` is performed, while its page and its target still exist."""
        if step.method not in TYPED_PARAMETERS:
            self.collect_page()
            return
        selector = format_selector(substitute or step.usage.locator, self._dialect) if step.usage else ":focus"
        self._secrets.update(find_call_secrets(step.method, {**step.params, "selector": selector}))
        self._collect_document(selector, {"typedText": str(step.params.get(TYPED_PARAMETERS[step.method], ""))})

    def collect_page(self) -> None:
        self._collect_document(":root", {})

    def _collect_document(self, selector: str, options: dict[str, str]) -> None:
        candidates: list[Candidate] = []
        script = f"(targets, options) => ({load_page_script('secret-candidates')})(document, {{ ...options, targets }})"
        with suppress(sync_api.Error):  # the page is navigating
            candidates += self._page.locator(selector).evaluate_all(script, {**options, "isIncremental": True})
        candidates += (("cookie", cookie["name"], cookie["value"]) for cookie in self._page.context.cookies())
        self._secrets.update(find_secrets(candidates))

    def _collect_request(self, request: sync_api.Request) -> None:
        headers = (("header", name, value) for name, value in request.headers.items())
        self._secrets.update(find_secrets([("url", "", request.url), *headers]))
