"""Two pages in real Chromium, one on which the test passes and one on which it fails."""

from dataclasses import replace

import pytest

from locator_healer.browser.chromium import ChromiumPage
from locator_healer.core.locations import TestId
from locator_healer.core.observation import NetworkActivity, Request
from locator_healer.core.outcomes import Reason
from locator_healer.flaky.causes import diagnose_from_pages, diagnose_from_run_order, diagnose_from_timing
from locator_healer.flaky.samples import RunSample
from locator_healer.flaky.sampling import RunSampler
from locator_healer.flaky.stabilization import find_stable_suggestions
from locator_healer.locators.model import ChainLink, Dialect
from locator_healer.locators.printer import format_locator
from locator_healer.locators.selectors import parse_selector
from locator_healer.runners.protocol import LocatorUsage, RunAttempt, RunResult

TEST, DIALECT = TestId("a.spec.js", ("a test",)), Dialect()


class FakeRunSource:
    """A source of runs: each is a page, the selectors of its steps, and whether the test passed on it."""

    def __init__(self, page, runs, kind):
        self._page, self._runs, self._kind = page, runs, kind

    def visit_steps(self, tests, times, on_step):
        for repeat, (html, selectors, _) in enumerate(self._runs):
            self._page.set_content(html)
            for selector in selectors:
                link = ChainLink("locator", parse_selector(selector).steps, ())
                on_step(
                    LocatorUsage(TEST, (link,), "click", self._kind, (), repeat_index=repeat),
                    ChromiumPage(self._page, DIALECT),
                )
        return RunResult(tuple(RunAttempt(TEST, run[2], repeat_index=repeat) for repeat, run in enumerate(self._runs)))

    def wait_until_settled(self, usage, page):
        return "steady"


@pytest.fixture(scope="module")
def sample_runs(browser):
    with browser.new_context() as context:
        page = context.new_page()

        def sample_runs(selectors, passing, failing, kind="action"):
            """A failing run ends at its first step."""
            selectors, passing = ([value] if isinstance(value, str) else value for value in (selectors, passing))
            runs = [*((html, selectors, "passed") for html in passing), (failing, selectors[:1], "failed")]
            return RunSampler(FakeRunSource(page, runs, kind)).sample_observed_runs([TEST], len(runs))

        yield sample_runs


def render_rows(*names):
    return f"<ul>{''.join(f'<li>{name} <button>Open</button></li>' for name in names)}</ul>"


def render_field(name, label="City"):
    return f'<label for="{name}">{label}</label><input id="{name}">'


UNSTABLE = {
    "a counter in an id": ("#field-3", render_field("field-3"), render_field("field-4"), "generated-id"),
    "an id that another field takes": (
        "#mui-1", render_field("mui-1") + render_field("mui-2", "Zip"),
        render_field("mui-2") + render_field("mui-1", "Zip"), "generated-id",
    ),
    "React's useId": ('[id=":r1:"]', render_field(":r1:"), render_field(":rb:"), "generated-id"),
    "an id in XPath": ('xpath=//*[@id="ember12"]', render_field("ember12"), render_field("ember40"), "generated-id"),
    "an ancestor's id": (
        "#panel-1 button", '<div id="panel-1"><button>Pay</button></div>',
        '<div id="panel-2"><button>Pay</button></div>', "generated-id",
    ),
    "a hashed class": (
        ".css-1q7w3e8", '<button class="css-1q7w3e8">Pay</button>', '<button class="css-9xk2m4p">Pay</button>',
        "generated-class",
    ),
    "nth": ("button >> nth=0", render_rows("Oslo", "Rome"), render_rows("Rome", "Oslo"), "varying-order"),
    "nth-child": ("li:nth-child(2) button", render_rows("Oslo", "Rome"), render_rows("Rome", "Oslo"), "varying-order"),
    "an order, with a clock in each row": (
        "button >> nth=0", render_rows("Oslo 10:41", "Rome 10:41"), render_rows("Rome 10:42", "Oslo 10:42"),
        "varying-order",
    ),
    "a second match": (
        "text=Pay", "<main><button>Pay</button></main>",
        "<aside><button>Pay</button></aside><main><button>Pay</button></main>", "sometimes-ambiguous",
    ),
}  # fmt: skip


@pytest.mark.parametrize(("selector", "passing", "failing", "kind"), UNSTABLE.values(), ids=UNSTABLE)
def test_an_unstable_locator_is_flagged_and_has_a_stable_repair(sample_runs, selector, passing, failing, kind):
    [instability] = diagnose_from_pages(sample_runs(selector, passing, failing), DIALECT).values()
    assert instability.kind == kind
    best = find_stable_suggestions(instability, DIALECT, is_asserted=False)[0]
    assert not any(
        fragment in format_locator(best.locator, DIALECT)
        for fragment in ("nth", "first", "css-", "mui", "field-", ":r")
    )


NOT_THE_LOCATOR = {
    "the element is missing": ("#pay-1", '<button id="pay-1">Pay</button>', '<button id="pay-2">Pay later</button>'),
    "a class tells a state": (
        ".step-2 button", '<div class="step-2"><button>Next</button></div>',
        '<div class="step-1"><button>Next</button></div>',
    ),
    "another step of a wizard": (
        "#step-2 button",
        '<form id="step-2"><h2>Payment</h2><button>Next</button></form>',
        '<form id="step-1"><h2>Address</h2><button>Next</button></form>',
    ),
    "the list is not there yet": ("button >> nth=0", render_rows("Oslo", "Rome"), render_rows()),
    "the locator finds its element": ("#field-3", render_field("field-3"), render_field("field-3") + "<p>Offline</p>"),
    "two equal buttons": ("text=Pay", "<button>Pay</button>", "<button>Pay</button><button>Pay</button>"),
}  # fmt: skip


@pytest.mark.parametrize(("selector", "passing", "failing"), NOT_THE_LOCATOR.values(), ids=NOT_THE_LOCATOR)
def test_no_instability_without_proof(sample_runs, selector, passing, failing):
    assert diagnose_from_pages(sample_runs(selector, passing, failing), DIALECT) is None


def test_a_step_that_varies_between_passing_runs_is_not_the_cause(sample_runs):
    samples = sample_runs(
        "button >> nth=0",
        [render_rows("Oslo", "Rome", "Bern"), render_rows("Rome", "Oslo", "Bern")],
        render_rows("Bern", "Oslo", "Rome"),
    )
    assert diagnose_from_pages(samples, DIALECT) is None


@pytest.mark.parametrize("selector", ["button >> nth=0", "li:has-text('Oslo') button"])
def test_another_tests_record_is_shared_data(sample_runs, selector):
    diagnosis = diagnose_from_pages(
        sample_runs(selector, render_rows("Oslo", "Rome"), render_rows("Oslo East", "Oslo", "Rome")), DIALECT
    )
    assert (diagnosis.reason, diagnosis.evidence) == (Reason.SHARED_DATA, ('Only when failing: "Oslo East Open".',))


def test_later_ids_of_the_same_form_are_flagged_and_steady_locators_are_not(sample_runs):
    passing, failing = (
        render_field(f"mui-{index}") + render_field(f"mui-{index + 1}", "Zip") + "<button>Save</button>"
        for index in (1, 5)
    )
    instabilities = diagnose_from_pages(sample_runs(["#mui-1", "#mui-2", "text=Save"], passing, failing), DIALECT)
    assert [instability.expected_fingerprint.element.name for instability in instabilities.values()] == ["City", "Zip"]


def test_an_asserted_order_gets_no_repair(sample_runs):
    [instability] = diagnose_from_pages(
        sample_runs("li >> nth=0", render_rows("Oslo", "Rome"), render_rows("Rome", "Oslo"), "assertion"), DIALECT
    ).values()
    assert find_stable_suggestions(instability, DIALECT, is_asserted=True) == []


def build_samples(*passes, network_activity=None):
    return [
        RunSample(RunAttempt(TEST, "passed" if passed else "failed", network_activity=network_activity), {})
        for passed in passes
    ]


def test_a_race_needs_many_passes_when_held_back():
    assert diagnose_from_timing(build_samples(*[True] * 4), build_samples(False, False)) is None
    assert diagnose_from_timing(build_samples(*[True] * 12), build_samples(False, True)) is None
    assert diagnose_from_timing(build_samples(*[True] * 11, False), build_samples(False, False)) is None
    assert diagnose_from_timing(build_samples(*[True] * 12), build_samples(False, False)).reason is Reason.TIMING_RACE


def test_a_slow_request_is_distinguished_from_a_failed_one():
    slow = Request("GET", "http://localhost/api/cart", "fetch", 3, pending=True)
    diagnosis = [
        diagnose_from_timing(
            [], build_samples(False, network_activity=NetworkActivity("http://localhost/", (request,)))
        )
        for request in (slow, replace(slow, pending=False, status=503))
    ]
    assert [refusal.reason for refusal in diagnosis] == [Reason.SLOW_BACK_END, Reason.ENVIRONMENT_FAILURE]
    assert all("/api/cart" in refusal.message for refusal in diagnosis)


@pytest.mark.parametrize(
    ("passes", "reason", "expected_text"),
    [
        ([True] * 12, Reason.CAUSE_UNKNOWN, "--artifacts"),
        ([False] * 12, Reason.CAUSE_UNKNOWN, "locator-healer heal"),
        ([True] + [False] * 11, Reason.SHARED_DATA, "data left by one run"),
        ([True, False] * 6, Reason.CAUSE_UNKNOWN, "6 of 12"),
    ],
)
def test_diagnosis_from_the_run_order_alone(passes, reason, expected_text):
    refusal = diagnose_from_run_order(build_samples(*passes))
    assert (refusal.reason, expected_text in refusal.message) == (reason, True)
