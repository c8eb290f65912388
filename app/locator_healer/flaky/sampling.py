"""Runs flaky tests repeatedly and records what each locator matches in each run."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Collection
from contextlib import suppress
from typing import Protocol

from locator_healer.baseline.storage import Fingerprint
from locator_healer.browser.observer import build_fingerprint_script, observe_page, parse_fingerprint
from locator_healer.browser.page import Page, PageGoneError
from locator_healer.core.locations import TestId
from locator_healer.core.usage_kinds import UsageKind
from locator_healer.flaky.samples import (
    LocatorView,
    RunSample,
    StepKey,
    StepSample,
    Timing,
    get_match_key,
    is_positional,
)
from locator_healer.healing.waiting import is_settled
from locator_healer.locators.model import Locator
from locator_healer.repair.planning import create_selection
from locator_healer.runners.protocol import LocatorUsage, RunResult, StepObserver, Verifier

# Timeouts for a busy page to settle: before any step, before a positional locator, and after a step has timed out.
SETTLING_SECONDS = 1.5
SORTING_SECONDS = 4
LATE_SECONDS = 8
_MAX_VIEWS_PER_MATCH = 2
_DESCRIBE_REFS = "refs => ({})(refs.map(ref => document[Symbol.for('locator-healer.refs')].elements[ref]))"

type StepCallback = Callable[[LocatorUsage, Page], None]


class RunSource(Protocol):
    """A source of test runs: the runner, or traces."""

    def visit_steps(self, tests: Collection[TestId], repeat_count: int, on_step: StepCallback | None) -> RunResult:
        """Run each test up to `repeat_count` times. Attempts and usages identify their run by `repeat_index`."""

    def wait_until_settled(self, usage: LocatorUsage, page: Page) -> Timing:
        """Wait for `page` to settle before the step `usage`, and return how that changed what the locator matches."""


class LiveRunSource:
    """Runs the tests with the project's own runner."""

    def __init__(self, verifier: Verifier, deadline: float) -> None:
        self._verifier = verifier
        self._deadline = deadline

    def visit_steps(self, tests: Collection[TestId], repeat_count: int, on_step: StepCallback | None) -> RunResult:
        if time.monotonic() >= self._deadline:
            return RunResult(timed_out=True)
        observer = StepObserver(lambda test, _: test in tests, on_step) if on_step else None
        return self._verifier.run_tests(create_selection(tests), {}, self._deadline, repeat_count, observer)

    def wait_until_settled(self, usage: LocatorUsage, page: Page) -> Timing:
        [initial_refs] = page.find_elements([usage.locator])
        timed_out = usage.kind in (UsageKind.ACTION, UsageKind.ASSERTION) and not initial_refs
        timeout = SORTING_SECONDS if is_positional(usage.locator) else SETTLING_SECONDS
        if timed_out:
            timeout = LATE_SECONDS
        deadline = time.monotonic() + timeout
        while (remaining_seconds := deadline - time.monotonic()) > 0:
            with suppress(PageGoneError):
                if is_settled(page, usage.locator.frame, remaining_seconds):
                    break
            time.sleep(0.04)
        if page.find_elements([usage.locator]) == [initial_refs]:
            return "steady"
        if timed_out:
            return "late"
        return "steady" if usage.kind == UsageKind.ASSERTION else "early"


class RunSampler:
    def __init__(self, source: RunSource) -> None:
        self.source = source
        self.runs: list[RunResult] = []
        self._views: dict[object, list[LocatorView]] = defaultdict(list)

    def sample_observed_runs(self, tests: Collection[TestId], repeat_count: int) -> list[RunSample]:
        """Run `tests` with each step paused until the page has settled, so that no race can fail them."""
        steps_by_run: dict[tuple[TestId, int], dict[StepKey, StepSample]] = defaultdict(dict)

        def record_step(key: StepKey, usage: LocatorUsage, page: Page) -> None:
            steps_by_run[usage.test, usage.repeat_index][key] = self._sample_step(key, usage, page)

        attempts = self.visit_steps(tests, repeat_count, record_step).attempts
        return [
            RunSample(attempt, steps_by_run[attempt.test, attempt.repeat_index])
            for attempt in attempts
            if attempt.test in tests and attempt.status != "skipped"
        ]

    def sample_plain_runs(self, tests: Collection[TestId], repeat_count: int) -> list[RunSample]:
        """Run `tests` at normal speed, without observing their steps."""
        attempts = self.visit_steps(tests, repeat_count, None).attempts
        return [RunSample(attempt, {}) for attempt in attempts if attempt.test in tests and attempt.status != "skipped"]

    def visit_steps(
        self,
        tests: Collection[TestId],
        repeat_count: int,
        on_step: Callable[[StepKey, LocatorUsage, Page], None] | None,
    ) -> RunResult:
        if not tests:
            return RunResult()
        usage_counts = Counter[tuple[TestId, int, Locator]]()

        def visit_step(usage: LocatorUsage, page: Page) -> None:
            if on_step and usage.kind != UsageKind.ABSENCE:
                step = (usage.test, usage.repeat_index, usage.locator)
                usage_counts[step] += 1
                with suppress(PageGoneError):
                    on_step((usage.locator, usage_counts[step] - 1), usage, page)

        self.runs.append(self.source.visit_steps(tests, repeat_count, visit_step if on_step else None))
        return self.runs[-1]

    def _sample_step(self, key: StepKey, usage: LocatorUsage, page: Page) -> StepSample:
        network_activity = page.get_network_activity()
        timing = self.source.wait_until_settled(usage, page)
        refs, first = resolve_locator(page, usage.locator)
        views = self._views[usage.test, key, get_match_key(len(refs), first)] if refs else []
        if len(views) < _MAX_VIEWS_PER_MATCH:
            views.append(LocatorView(observe_page(page, usage.locator.frame), refs, first))
        return StepSample(usage, views[-1], network_activity, timing)


def resolve_locator(page: Page, locator: Locator) -> tuple[tuple[int, ...], Fingerprint | None]:
    """Return the refs that `locator` matches, and the fingerprint of the first match."""
    [refs] = page.find_elements([locator])
    script = _DESCRIBE_REFS.format(build_fingerprint_script())
    return refs, parse_fingerprint(page.evaluate(script, refs, locator.frame)) if refs else None
