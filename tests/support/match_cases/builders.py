"""Small pages before and after a change, put to the matcher as the healer would put them.

In a case's HTML, `[[old|new]]` marks what changed, and the attribute `it` marks the element that must be found.
"""

import json
import re
from dataclasses import dataclass, replace

from locator_healer.browser.chromium import ChromiumPage
from locator_healer.browser.observer import build_fingerprint_script, observe_page, parse_fingerprint
from locator_healer.core.observation import Observation
from locator_healer.healing.discovery import find_surviving_scope
from locator_healer.locators.model import Dialect
from locator_healer.locators.selectors import parse_selector
from locator_healer.matching.matcher import MatchRequest, match_element

MIN_PROPOSAL_SCORE = 0.5
LAYOUT = """<base href="http://shop.test/"><style>svg, i {{ display: inline-block; width: 12px; height: 12px }}</style>
<nav><a href="/">Home</a> <a href="/help">Help</a></nav><main>{}</main>"""
_CHANGE = re.compile(r"\[\[(.*?)\|(.*?)\]\]", re.DOTALL)


def locate_by_role(name, text=None, *, exact=False):
    return f"internal:role={name}" + (f"[name={json.dumps(text, ensure_ascii=False)}{'is'[exact]}]" if text else "")


def locate_by_label(text):
    return f'internal:label="{text}"i'


def locate_by_text(words):
    return f'internal:text="{words}"i'


def locate_by_placeholder(words):
    return f'internal:attr=[placeholder="{words}"i]'


def locate_by_test_id(value):
    return f'internal:testid=[data-testid="{value}"s]'


class MatchCase:
    """`previous_selector` finds the element of the previous action. Other keywords are `MatchRequest` fields."""

    def __init__(self, selector, html, action="click", previous_selector="", **request_fields):
        self.selector, self.html, self.previous_selector = selector, html, previous_selector
        is_assertion = action.startswith("to.")
        self.request_fields = {"action": action, "kind": "assertion" if is_assertion else "action", **request_fields}


@dataclass
class PreparedMatchCase:
    match_request: MatchRequest
    observation: Observation

    def run_matcher(self, *, baseline=True, recorded=None, **changes):
        match_request = replace(self.match_request, baseline=recorded or self.match_request.baseline, **changes)
        return match_element(match_request if baseline else replace(match_request, baseline=None), self.observation)

    def classify_result(self, **options):
        """`right`, `wrong`, `held` for a score too low to act on, or the reason for refusing."""
        match_result = self.run_matcher(**options)
        if match_result.rejection:
            return str(match_result.rejection.reason)
        if match_result.score < MIN_PROPOSAL_SCORE:
            return "held"
        return "right" if "it" in match_result.element.attributes else "wrong"


def prepare_match_case(browser_page, case):
    page, locator = ChromiumPage(browser_page, Dialect()), parse_selector(case.selector)

    def load_version(version):
        html = LAYOUT.format(_CHANGE.sub(lambda change: change[version], case.html))
        browser_page.evaluate("html => { document.documentElement.innerHTML = html }", html)

    load_version(1)
    recorded = browser_page.locator(case.selector).evaluate_all(build_fingerprint_script())
    assert recorded, "The locator must find something before the change."
    load_version(2)
    observation = observe_page(page)
    (matched,) = page.find_elements([locator])
    assert len(matched) != 1, "The change must break the locator."
    match_request = MatchRequest(
        locator,
        matched_refs=matched,
        scope_refs=find_surviving_scope(page, locator),
        interacted_refs=page.find_elements([parse_selector(case.previous_selector)])[0]
        if case.previous_selector
        else (),
        baseline=parse_fingerprint(recorded),
        **case.request_fields,
    )
    return PreparedMatchCase(match_request, observation)
