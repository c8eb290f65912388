"""The same pauses give the same edits, confidences and outcomes in any order. The pages are in real Chromium."""

import time
from itertools import permutations

import pytest

from locator_healer.browser.chromium import ChromiumPage
from locator_healer.browser.scripts import load_page_script
from locator_healer.core.locations import SourceLocation, TestId
from locator_healer.healing import failure_handler
from locator_healer.healing.coordinator import RepairCoordinator
from locator_healer.healing.waiting import WaitResult
from locator_healer.locators.model import ChainLink, Dialect
from locator_healer.locators.selectors import parse_selector
from locator_healer.repair.context import RepairContext
from locator_healer.repair.pipeline import RepairPipeline
from locator_healer.repair.results import FailureCase
from locator_healer.runners.protocol import LocatorFailure, LocatorUsage, RunAttempt, RunResult
from locator_healer.source.files import MemoryFiles
from tests.support.sites import serve_site

PAGES = {
    "/reports/1": '<button id="grid-print-invoice">Print invoice</button>',
    "/reports/2": '<button id="grid-print-invoice">🖶</button><button>Invoices</button>',
    "/table": '<button id="grid-export">↓</button><a href="/x">Exports</a>',
    "/busy": '<button id="grid-print-invoice">Print invoice</button><script>setInterval(() => {}, 100)</script>',
}
SELECTORS = ("#legacy-print-invoice", "#legacy-export")
SPEC = "".join(f"test('t', ({{ page }}) => page.locator('{selector}').click());\n" for selector in SELECTORS)
STEPS = {
    "first": ("/reports/1", "#legacy-print-invoice"),
    "second": ("/reports/2", "#legacy-print-invoice"),
    "third": ("/table", "#legacy-export"),
    "busy 1": ("/busy", "#legacy-print-invoice"),
    "busy 2": ("/busy", "#legacy-print-invoice"),
}


class OrderedRunner:
    """A runner whose tests each pause once, in the order of `titles`."""

    def __init__(self, page, site_url, titles):
        self.titles_by_run = []
        self._page = page
        self._site_url = site_url
        self._titles = titles

    def run_instrumented(self, tests, on_locator_failure, deadline):
        self.titles_by_run.append(sorted(test.title for test in tests))
        attempts = []
        for test in sorted(tests, key=lambda test: self._titles.index(test.title)):
            path, selector = STEPS[test.title]
            stack = (SourceLocation("a.spec.js", SELECTORS.index(selector) + 1),)
            link = ChainLink("locator", parse_selector(selector).steps, stack)
            paused_page = ChromiumPage(self._page, Dialect())
            self._page.goto(self._site_url + path)
            usage = LocatorUsage(test, (link,), "click", "action", stack)
            response = on_locator_failure(LocatorFailure(usage, paused_page, timeout=1))
            attempts.append(RunAttempt(test, "passed" if response.substitute else "failed"))
        return RunResult(tuple(attempts))


@pytest.fixture
def heal_in_order(page):
    """Return a function that heals the tests `titles`, and returns the result and the tests of each run."""
    page.add_init_script(f"({load_page_script('activity')})()")

    def heal_tests(*titles):
        context = RepairContext()
        pipeline = RepairPipeline(MemoryFiles({"a.spec.js": SPEC.encode()}), Dialect(), context, time.monotonic())
        handler = failure_handler.LocatorFailureHandler(pipeline.codebase, Dialect(), context, pipeline.redactor, ())
        cases = {test: FailureCase(test) for test in (TestId("a.spec.js", (title,)) for title in sorted(titles))}
        runner = OrderedRunner(page, site.url, titles)
        edits = RepairCoordinator(runner, handler, pipeline, cases).find_and_verify_edits(list(cases.values()), ())
        result = {
            "edits": [(edit.plan.text_edits, edit.plan.tests, edit.plan.confidence, edit.decision) for edit in edits],
            "tests": {
                test.title: case.refusal.message if case.refusal else case.instrumented_attempt.status
                for test, case in cases.items()
            },
        }
        return result, runner.titles_by_run

    with serve_site(PAGES) as site:
        yield heal_tests


def test_every_order_gives_the_same_result(heal_in_order):
    expected, *others = (heal_in_order(*titles) for titles in permutations(("first", "second", "third")))
    assert len(expected[0]["edits"]) == 2
    assert set(expected[0]["tests"].values()) == {"passed"}
    assert others == [expected] * 5


def test_a_clear_rename_supports_a_test_that_paused_before_it(heal_in_order):
    unsupported_result, _ = heal_in_order("third")
    assert unsupported_result["tests"]["third"] != "passed"
    result, titles_by_run = heal_in_order("third", "first")
    assert result["tests"] == {"first": "passed", "third": "passed"}
    assert titles_by_run == [["first", "third"], ["third"]]


def test_a_known_page_ends_the_wait_and_does_not_corroborate_its_own_match(heal_in_order, monkeypatch):
    [(_, _, single_confidence, _)] = heal_in_order("busy 1")[0]["edits"]
    wait_for_locator, wait_results = failure_handler.wait_for_locator, []

    def record_wait(*arguments):
        wait_results.append(wait_for_locator(*arguments))
        return wait_results[-1]

    monkeypatch.setattr(failure_handler, "wait_for_locator", record_wait)
    [(_, tests, confidence, _)] = heal_in_order("busy 2", "busy 1")[0]["edits"]
    assert wait_results == [WaitResult.TIMED_OUT, WaitResult.KNOWN_PAGE]
    assert (len(tests), confidence) == (2, single_confidence)
    assert 0.7 <= confidence.score < 0.9
