"""Reaches the failing step of a test by rendering the DOM snapshot that its trace recorded there."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from playwright import sync_api

from locator_healer.browser.sandbox import launch_isolated_browser
from locator_healer.core.errors import InputError
from locator_healer.core.locations import Framework, TestId
from locator_healer.core.observation import NetworkActivity
from locator_healer.core.outcomes import Reason
from locator_healer.core.report import HealMethod
from locator_healer.core.settings import Settings
from locator_healer.core.usage_kinds import UsageKind
from locator_healer.locators.model import Dialect
from locator_healer.logs.model import Failure
from locator_healer.runners.adapter import FrameworkAdapter
from locator_healer.runners.protocol import OnLocatorFailure, RunAttempt, RunResult, UnreachableTest
from locator_healer.runners.replay.steps import ReplayStep, read_traced_steps
from locator_healer.source.files import SourceFiles
from locator_healer.source.protocol import Codebase
from locator_healer.source.registry import create_codebase
from locator_healer.traces.freshness import find_final_snapshot, has_changed_since
from locator_healer.traces.index import TraceIndex, find_failed_call
from locator_healer.traces.model import FrameSnapshot, Trace, TraceCall
from locator_healer.traces.paths import TracePathResolver
from locator_healer.traces.reader import read_trace
from locator_healer.traces.renderer import open_renderer

_NAVIGATIONS = ("goto", "reload", "goBack", "goForward")
_NO_DOM_MESSAGE = "The trace holds no DOM snapshots: record it with `snapshots: true`."
_STILL_PRESENT_MESSAGE = "The test waited for an element to disappear, but it is still present."
_MATCHED_MESSAGE = "In the trace's snapshot of the end of that step, the locator finds its element."
_STALE_MESSAGE = (
    "The test timeout interrupted the step, and the page changed after the trace's last snapshot. "
    "Set `actionTimeout`, so that the trace records the page on which the step fails."
)


@dataclass(frozen=True, slots=True)
class FailureSnapshot:
    """The failed call of a trace, the steps that lead to it and the snapshot of its page."""

    trace: Trace
    call: TraceCall
    steps: list[ReplayStep]
    snapshot: FrameSnapshot | None

    @property
    def network_activity(self) -> NetworkActivity:
        if self.snapshot is None:
            return NetworkActivity("")
        return self.trace.get_network_activity(self.snapshot, self.trace.get_end_time(self.call))

    @property
    def wait_seconds(self) -> float:
        return (self.trace.get_end_time(self.call) - self.call.start) / 1000

    @property
    def since_last_action(self) -> float | None:
        action_ids = {snapshot.call for snapshot in self.trace.iter_snapshots() if snapshot.phase == "action"}
        for call in reversed(self.trace.calls):
            if call.start < self.call.start and (call.id in action_ids or call.method in _NAVIGATIONS):
                return (self.trace.get_end_time(self.call) - call.start) / 1000
        return None


class SnapshotRunner:
    def __init__(
        self,
        trace_index: TraceIndex,
        files: SourceFiles,
        settings: Settings,
        adapter: FrameworkAdapter,
        *,
        sandbox: bool = False,
    ) -> None:
        self.adapter, self.files, self.sandbox = adapter, files, sandbox
        self.path_resolver = TracePathResolver(files)
        self.failures: dict[TestId, Failure] = {}
        self.secrets: set[str] = set()
        self._trace_index = trace_index
        self._suite = adapter.create_static_suite(files, settings, trace_index)

    @property
    def method(self) -> HealMethod:
        return "snapshot"

    @property
    def framework(self) -> Framework:
        return self.adapter.framework

    @cached_property
    def dialect(self) -> Dialect:
        return self._suite.dialect

    @cached_property
    def codebase(self) -> Codebase:
        return create_codebase(self.files, self.dialect)

    def identify_tests(self, failures: Sequence[Failure]) -> list[TestId | UnreachableTest]:
        tests = [self._suite.identify_test(failure) for failure in failures]
        self.failures |= {
            test: failure for test, failure in zip(tests, failures, strict=True) if isinstance(test, TestId)
        }
        return tests

    def run_instrumented(
        self, tests: Sequence[TestId], on_locator_failure: OnLocatorFailure, deadline: float
    ) -> RunResult:
        if not any(self._trace_index.find_candidates(self.failures[test]) for test in tests):
            return RunResult(tuple(RunAttempt(test, "skipped", self._describe_missing_trace()) for test in tests))
        with launch_isolated_browser(sandbox=self.sandbox, deadline=deadline) as (browser, _):
            return self.run_attempts(
                tests,
                lambda test: self.inspect_snapshot(browser, test, self.load_failure_snapshot(test), on_locator_failure),
                deadline,
            )

    def run_attempts(
        self, tests: Sequence[TestId], run_test: Callable[[TestId], RunAttempt], deadline: float
    ) -> RunResult:
        """Call `run_test` for each test until `deadline`. A bad trace or a crashed page skips only its own test."""
        attempts = []
        for test in tests:
            if time.monotonic() >= deadline:
                break
            try:
                attempts.append(run_test(test))
            except InputError as error:
                attempts.append(RunAttempt(test, "skipped", str(error)))
            except sync_api.Error:
                attempts.append(RunAttempt(test, "skipped", "The page crashed or stopped responding."))
        return RunResult(tuple(attempts), secrets=tuple(self.secrets), timed_out=len(attempts) < len(tests))

    def load_failure_snapshot(self, test: TestId) -> FailureSnapshot:
        """Read the trace of `test`. Raise InputError with the cause if no trace shows it failing on a locator."""
        failure, error_message = self.failures[test], self._describe_missing_trace()
        for header in self._trace_index.find_candidates(failure):
            try:
                trace = read_trace(header.path)
            except InputError as error:
                error_message = str(error)
                continue
            self.secrets |= trace.secrets
            if call := find_failed_call(trace, failure):
                steps = read_traced_steps(trace, call, test, self.path_resolver, self.codebase)
                return FailureSnapshot(trace, call, steps, find_final_snapshot(trace, call))
            error_message = "The trace has no failed locator call at the location that the log reports."
        raise InputError(error_message)

    def inspect_snapshot(
        self,
        browser: sync_api.Browser,
        test: TestId,
        failure_snapshot: FailureSnapshot,
        on_locator_failure: OnLocatorFailure,
    ) -> RunAttempt:
        if failure_snapshot.snapshot is None:
            raise InputError(_NO_DOM_MESSAGE)
        if has_changed_since(failure_snapshot.trace, failure_snapshot.snapshot, failure_snapshot.call):
            raise InputError(_STALE_MESSAGE)
        *previous_steps, step = failure_snapshot.steps
        assert step.usage is not None
        with open_renderer(browser, failure_snapshot.trace, self.dialect) as renderer:
            page = renderer.render_snapshot(failure_snapshot.snapshot, failure_snapshot.network_activity).page
            if step.usage.kind == UsageKind.ABSENCE:
                return RunAttempt(test, "skipped", _STILL_PRESENT_MESSAGE, skip_reason=Reason.NOT_A_LOCATOR_BREAK)
            if step.accepts_match_count(len(page.find_elements([step.usage.locator])[0])):
                is_late = self.failures[test].symptom == "not_found"
                reason = Reason.LATE_ELEMENT if is_late else Reason.NOT_A_LOCATOR_BREAK
                return RunAttempt(test, "skipped", _MATCHED_MESSAGE, skip_reason=reason)
            fields = {
                "since_last_action": failure_snapshot.since_last_action,
                "secrets": tuple(failure_snapshot.trace.secrets),
            }
            timeout = failure_snapshot.wait_seconds
            on_locator_failure(step.to_locator_failure(page, previous_steps, timeout, is_snapshot=True, **fields))
        return RunAttempt(test, "skipped")

    def _describe_missing_trace(self) -> str:
        return " ".join((self.adapter.missing_trace_message, *self._trace_index.notes[:1]))
