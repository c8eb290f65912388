"""Converts the calls of Playwright's protocol, as the probe or a trace describes them, to locator usages."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from locator_healer.core.locations import SourceLocation, TestId
from locator_healer.core.usage_kinds import UsageKind
from locator_healer.locators.model import ChainLink, LocatorStep
from locator_healer.locators.selectors import parse_selector
from locator_healer.runners.playwright.payloads import CallParams, PlaywrightLink, PlaywrightStep
from locator_healer.runners.probe_messages import ProbeTest
from locator_healer.runners.probe_results import parse_test_id
from locator_healer.runners.project import Project
from locator_healer.runners.protocol import LocatorUsage

_STACK_FRAME = re.compile(r"\s*at (?:async )?(?:[^(]*? \()??((?:file://|/|[A-Za-z]:\\).*):(\d+):(\d+)\)?$")
_ALL_MATCHES_METHODS = {"queryCount", "querySelectorAll", "evalOnSelectorAll"}
_NON_WAITING_METHODS = _ALL_MATCHES_METHODS | {"isVisible", "isHidden", "querySelector", "evalOnSelector"}
_READ_METHODS = _NON_WAITING_METHODS | {
    "textContent", "innerText", "innerHTML", "getAttribute", "inputValue", "ariaSnapshot",
    "isChecked", "isEnabled", "isDisabled", "isEditable", "highlight", "resolveSelector",
}  # fmt: skip
_API_NAMES = {"querySelector": "$", "querySelectorAll": "$$", "evalOnSelector": "$eval", "evalOnSelectorAll": "$$eval"}


class PlaywrightMessageParser:
    def __init__(self, project: Project, test_directory: Path) -> None:
        self._project = project
        self._test_directory = test_directory

    def parse_test_id(self, test: ProbeTest) -> TestId:
        return parse_test_id(self._project, test, self._test_directory)

    def parse_usage(self, test: ProbeTest, step: PlaywrightStep) -> LocatorUsage:
        stack = self._parse_stack(step.stack)
        links = self._parse_links(step.links)
        usage = build_usage(self.parse_test_id(test), step.method, step.params, step.selector, stack, links)
        return replace(usage, repeat_index=test.repeat_index)

    def _parse_links(self, payloads: Sequence[PlaywrightLink]) -> tuple[ChainLink, ...]:
        """Each payload has the selector of the whole chain so far. Its link gets only the steps that it adds."""
        links: list[ChainLink] = []
        prefix: tuple[LocatorStep, ...] = ()
        for payload in payloads:
            steps = parse_selector(payload.selector).steps
            while steps[: len(prefix)] != prefix:
                # `owner()` removes a step, so the links that it undoes are merged into its own.
                prefix = prefix[: len(prefix) - len(links.pop().steps)]
            links.append(ChainLink(payload.method, steps[len(prefix) :], self._parse_stack(payload.stack)))
            prefix = steps
        return tuple(links)

    def _parse_stack(self, lines: Sequence[str]) -> tuple[SourceLocation, ...]:
        locations = []
        for frame in filter(None, map(_STACK_FRAME.match, lines)):
            path = url2pathname(urlsplit(frame[1]).path) if frame[1].startswith("file://") else frame[1]
            if file := self._project.get_relative_path(path):
                locations.append(SourceLocation(file, int(frame[2]), int(frame[3])))
        return tuple(locations)


def build_usage(
    test: TestId,
    method: str,
    params: CallParams,
    selector: str,
    stack: tuple[SourceLocation, ...],
    links: tuple[ChainLink, ...] = (),
) -> LocatorUsage:
    """Return the usage for a protocol call. Without `links`, the test passed `selector` directly to the method."""
    links = links or (ChainLink(_API_NAMES.get(method, method), parse_selector(selector).steps, stack),)
    expression = params["expression"] if method == "expect" else ""
    uses_all_matches = method in _ALL_MATCHES_METHODS or expression == "to.have.count" or expression.endswith(".array")
    return LocatorUsage(test, links, expression or method, _classify_call(method, params), stack, uses_all_matches)


def requires_single_match(usage: LocatorUsage, method: str, params: CallParams) -> bool:
    """Return whether the call fails if its locator matches several elements."""
    return not usage.uses_all_matches and (method == "expect" or bool(params.get("strict")))


def is_waiting_call(method: str) -> bool:
    return method not in _NON_WAITING_METHODS


def get_expected_texts(method: str, params: CallParams) -> tuple[str, ...]:
    """Return the texts that the call asserts, or the options that it selects."""
    texts = [text.get("string") or text.get("regexSource") for text in params.get("expectedText") or ()]
    if method == "selectOption":
        options = params.get("options") or ()
        texts += [option.get("valueOrLabel") or option.get("label") or option.get("value") for option in options]
    return tuple(filter(None, texts))


def _classify_call(method: str, params: CallParams) -> UsageKind:
    if method == "expect":
        return UsageKind.ABSENCE if _passes_without_element(params) else UsageKind.ASSERTION
    if method == "waitForSelector":
        return UsageKind.ABSENCE if params.get("state") in ("hidden", "detached") else UsageKind.WAIT
    if method == "isHidden":
        return UsageKind.ABSENCE
    return UsageKind.READ if method in _READ_METHODS else UsageKind.ACTION


def _passes_without_element(params: CallParams) -> bool:
    expression = params["expression"]
    is_negated = bool(params.get("isNot"))
    if expression in ("to.be.visible", "to.be.attached", "to.be.in.viewport"):
        return is_negated
    if expression in ("to.be.hidden", "to.be.detached"):
        return not is_negated
    if expression == "to.have.count":
        return (params.get("expectedNumber") == 0) != is_negated
    expects_empty_list = not params.get("expectedText")
    return expression.endswith(".array") and expects_empty_list != is_negated
