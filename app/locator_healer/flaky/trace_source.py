"""Provides the runs recorded in traces as samples, by rendering the DOM snapshot of each step."""

import time
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import takewhile

from playwright import sync_api

from locator_healer.browser.page import Page
from locator_healer.browser.sandbox import launch_isolated_browser
from locator_healer.core.errors import InputError
from locator_healer.core.locations import TestId
from locator_healer.flaky.samples import Timing, get_match_key, is_positional
from locator_healer.flaky.sampling import SETTLING_SECONDS, StepCallback, resolve_locator
from locator_healer.locators.model import Dialect, Locator
from locator_healer.locators.selectors import parse_selector
from locator_healer.logs.model import Failure
from locator_healer.runners.playwright.messages import build_usage
from locator_healer.runners.protocol import LocatorUsage, RunAttempt, RunResult
from locator_healer.source.protocol import Codebase
from locator_healer.traces.freshness import find_final_snapshot, has_changed_since
from locator_healer.traces.index import TraceIndex
from locator_healer.traces.model import FrameSnapshot, Trace, TraceCall
from locator_healer.traces.paths import TracePathResolver
from locator_healer.traces.reader import read_trace
from locator_healer.traces.renderer import SnapshotRenderer, open_renderer

MAX_TRACES_PER_TEST = 40


class TraceRunSource:
    def __init__(
        self,
        trace_index: TraceIndex,
        failures: Mapping[TestId, Failure],
        path_resolver: TracePathResolver,
        codebase: Codebase,
        dialect: Dialect,
        deadline: float,
        *,
        sandbox: bool = False,
    ) -> None:
        self._trace_index = trace_index
        self._failures = failures
        self._path_resolver = path_resolver
        self._codebase = codebase
        self._dialect = dialect
        self._deadline = deadline
        self._sandbox = sandbox
        self._later_match_key: object = None
        """The current locator's match key in a later snapshot, or None if the step need not be checked."""

    def visit_steps(self, tests: Collection[TestId], repeat_count: int, on_step: StepCallback | None) -> RunResult:
        traced_tests = [test for test in tests if self._trace_index.find_candidates(self._failures[test])]
        if not traced_tests or on_step is None:
            return RunResult()
        attempts = []
        secrets: set[str] = set()
        with launch_isolated_browser(sandbox=self._sandbox, deadline=self._deadline) as (browser, _):
            for test in traced_tests:
                for repeat_index, trace in enumerate(self._read_traces(test, repeat_count)):
                    secrets |= trace.secrets
                    # A malformed trace must not discard the others.
                    with suppress(InputError, sync_api.Error, KeyError, TypeError):
                        attempts.append(self._visit_trace(browser, trace, test, repeat_index, on_step))
        return RunResult(tuple(attempts), secrets=tuple(secrets), timed_out=time.monotonic() >= self._deadline)

    def wait_until_settled(self, usage: LocatorUsage, page: Page) -> Timing:
        """A snapshot cannot settle, so compare it with a later snapshot of the same page."""
        if self._later_match_key is None:
            return "steady"
        refs, first = resolve_locator(page, usage.locator)
        return "steady" if get_match_key(len(refs), first) == self._later_match_key else "unsettled"

    def _read_traces(self, test: TestId, max_count: int) -> Iterator[Trace]:
        """Yield up to `max_count` traces of `test`, at most half of them passing and half failing.

        All have the same browser and viewport, since other ones render other pages.
        """
        counts_by_failed = Counter[bool]()
        first_environment = None
        for header in self._trace_index.find_candidates(self._failures[test])[:MAX_TRACES_PER_TEST]:
            if time.monotonic() >= self._deadline or counts_by_failed.total() >= max_count:
                return
            try:
                trace = read_trace(header.path)
            except InputError as error:
                self._trace_index.notes.append(str(error))
                continue
            environment = (trace.browser, trace.options.get("viewport"))
            first_environment = first_environment or environment
            if environment == first_environment and counts_by_failed[trace.failed] < max_count / 2:
                counts_by_failed[trace.failed] += 1
                yield trace

    def _visit_trace(
        self, browser: sync_api.Browser, trace: Trace, test: TestId, repeat_index: int, on_step: StepCallback
    ) -> RunAttempt:
        calls = [call for call in trace.calls if call.selector]
        network_activity = None
        with open_renderer(browser, trace, self._dialect) as renderer:
            for call in calls:
                snapshot = _find_step_snapshot(trace, call)
                if snapshot is None:
                    break
                stack = self._path_resolver.resolve_stack(trace, call)
                links = self._codebase.find_links(stack, parse_selector(call.selector)) if stack else None
                usage = build_usage(test, call.method, dict(call.params), call.selector, stack, links or ())
                network_activity = trace.get_network_activity(
                    snapshot, trace.get_end_time(call) if call.failed else snapshot.time
                )
                may_be_unsettled = trace.failed and not call.failed and is_positional(usage.locator)
                self._later_match_key = (
                    _get_later_match_key(renderer, trace, snapshot, usage.locator) if may_be_unsettled else None
                )
                on_step(
                    replace(usage, repeat_index=repeat_index, secrets=tuple(trace.secrets)),
                    renderer.render_snapshot(snapshot, network_activity).page,
                )
        if trace.failed and calls and (final_snapshot := find_final_snapshot(trace, calls[-1])):
            network_activity = trace.get_network_activity(final_snapshot, trace.get_end_time(calls[-1]))
        return RunAttempt(
            test, "failed" if trace.failed else "passed", network_activity=network_activity, repeat_index=repeat_index
        )


def _get_later_match_key(renderer: SnapshotRenderer, trace: Trace, snapshot: FrameSnapshot, locator: Locator) -> object:
    same_page_snapshots = [
        *takewhile(lambda later: later.url == snapshot.url, trace.frames[snapshot.frame][snapshot.index :])
    ]
    if same_page_snapshots[-1].time - snapshot.time < SETTLING_SECONDS * 1000:
        return "unknown"
    refs, first = resolve_locator(renderer.render_snapshot(same_page_snapshots[-1]).page, locator)
    return get_match_key(len(refs), first)


def _find_step_snapshot(trace: Trace, call: TraceCall) -> FrameSnapshot | None:
    """Return the snapshot in which `call` found its element or timed out, or None if the trace has none."""
    if call.failed:
        final_snapshot = find_final_snapshot(trace, call)
        return final_snapshot if final_snapshot and not has_changed_since(trace, final_snapshot, call) else None
    by_phase = {snapshot.phase: snapshot for snapshot in trace.get_snapshots(call)}
    return by_phase.get("action") or by_phase.get("after") or by_phase.get("before")
