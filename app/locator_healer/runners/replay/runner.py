"""Reaches the failing step of a test by replaying its steps on a preview, and falls back to its trace snapshot."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from urllib.parse import urlsplit

from playwright import sync_api

from locator_healer.browser.proxy import FilteringProxy
from locator_healer.browser.sandbox import launch_isolated_browser
from locator_healer.core.errors import InputError
from locator_healer.core.locations import Framework, TestId
from locator_healer.core.observation import NetworkActivity
from locator_healer.core.outcomes import Reason
from locator_healer.core.redaction.candidates import find_call_secrets
from locator_healer.core.report import HealMethod
from locator_healer.core.usage_kinds import UsageKind
from locator_healer.locators.model import Dialect
from locator_healer.logs.model import Failure
from locator_healer.runners.playwright.messages import is_waiting_call
from locator_healer.runners.protocol import OnLocatorFailure, ProbeResponse, RunAttempt, RunResult, UnreachableTest
from locator_healer.runners.replay.executor import (
    STEP_TIMEOUT_SECONDS,
    ReplayDivergedError,
    StepExecutor,
    check_repeatable,
)
from locator_healer.runners.replay.preview import open_preview
from locator_healer.runners.replay.secrets import SecretCollector
from locator_healer.runners.replay.spec import SpecReader, find_failing_index, find_following_steps
from locator_healer.runners.replay.steps import MAX_STEPS, ReplayStep
from locator_healer.runners.replay.target import ReplayTarget
from locator_healer.runners.snapshot.runner import FailureSnapshot, SnapshotRunner

MIN_FAILURE_TIMEOUT_SECONDS = 5
"""The timeout of the failing step on the preview, unless the trace shows that it waited longer."""
MAX_FAILURE_TIMEOUT_SECONDS = 30
MAX_BLOCKED_HOST_NOTES = 5


@dataclass(frozen=True, slots=True)
class ReplayRules:
    """The environment checks that a replay uses, injected because they belong to a higher layer."""

    has_network_issue: Callable[[NetworkActivity, float | None], bool]
    """Whether a request or an error may explain a locator failure, given the seconds since the last action."""
    get_page_pattern: Callable[[str], str]


@dataclass(frozen=True, slots=True)
class _ReplayScript:
    steps: list[ReplayStep]
    failing_index: int
    failure_snapshot: FailureSnapshot | None


class ReplayRunner:
    def __init__(self, snapshot_runner: SnapshotRunner, target: ReplayTarget, rules: ReplayRules) -> None:
        self._snapshot_runner, self._target, self._rules = snapshot_runner, target, rules
        self._adapter = snapshot_runner.adapter
        self._has_replayed = self._has_used_snapshot = False
        self._failed_hosts: set[str] = set()
        self.notes: list[str] = []

    @property
    def framework(self) -> Framework:
        return self._snapshot_runner.framework

    @property
    def method(self) -> HealMethod:
        return "snapshot" if self._has_used_snapshot and not self._has_replayed else "replay"

    @property
    def dialect(self) -> Dialect:
        return self._snapshot_runner.dialect

    @cached_property
    def _spec_reader(self) -> SpecReader:
        files, codebase = self._snapshot_runner.files, self._snapshot_runner.codebase
        return SpecReader(files, codebase, self._adapter, self._target.session.is_authenticated)

    def identify_tests(self, failures: Sequence[Failure]) -> list[TestId | UnreachableTest]:
        return self._snapshot_runner.identify_tests(failures)

    def run_instrumented(
        self, tests: Sequence[TestId], on_locator_failure: OnLocatorFailure, deadline: float
    ) -> RunResult:
        self._snapshot_runner.secrets.update(self._target.session.secrets)
        with launch_isolated_browser(
            self._target.network_policy, sandbox=self._snapshot_runner.sandbox, deadline=deadline
        ) as (browser, proxy):
            run = self._snapshot_runner.run_attempts(
                tests, partial(self._run_test, browser, proxy, on_locator_failure), deadline
            )
        # Chromium's background requests are blocked too, so report only the hosts that the page requested.
        block_reasons = sorted(proxy.refused[host] for host in self._failed_hosts & proxy.refused.keys())
        self.notes[:0] = (
            f"A request of the preview was blocked: {reason_text}."
            for reason_text in block_reasons[:MAX_BLOCKED_HOST_NOTES]
        )
        return run

    def _run_test(
        self, browser: sync_api.Browser, proxy: FilteringProxy, on_locator_failure: OnLocatorFailure, test: TestId
    ) -> RunAttempt:
        failure_snapshot, snapshot_error = None, ""
        try:
            failure_snapshot = self._snapshot_runner.load_failure_snapshot(test)
        except InputError as error:
            snapshot_error = str(error)
        try:
            return self._replay_script(browser, test, self._build_script(test, failure_snapshot), on_locator_failure)
        except ReplayDivergedError as error:
            block_reason = proxy.refused.get(urlsplit(self._target.url).hostname or "")
            reason_text = f"The browser may not open the preview: {block_reason}." if block_reason else str(error)
        if failure_snapshot is None:
            return RunAttempt(
                test, "skipped", f"{reason_text} {snapshot_error}" if self._adapter.has_traces else reason_text
            )
        self._has_used_snapshot = True
        self.notes.append(f"`{test.title}` was analyzed on its trace snapshot instead of the preview. {reason_text}")
        return self._snapshot_runner.inspect_snapshot(browser, test, failure_snapshot, on_locator_failure)

    def _build_script(self, test: TestId, failure_snapshot: FailureSnapshot | None) -> _ReplayScript:
        """Return the traced steps followed by the spec's literal steps, which can reveal further broken locators."""
        spec_steps = self._spec_reader.read_steps(test)
        if failure_snapshot is None:
            failure = self._snapshot_runner.failures[test]
            failing_index = find_failing_index(
                spec_steps, failure, self._snapshot_runner.path_resolver.resolve_path(failure.file), self.dialect
            )
            if failing_index is None:
                raise ReplayDivergedError(
                    "The failing step cannot be replayed: the spec does not write it with literal values."
                )
            return _ReplayScript(spec_steps, failing_index, None)
        if self._rules.has_network_issue(failure_snapshot.network_activity, failure_snapshot.since_last_action):
            raise ReplayDivergedError("Its network log shows a failure that a replay would hide.")
        return _ReplayScript(
            [*failure_snapshot.steps, *find_following_steps(spec_steps, failure_snapshot.steps[-1])],
            len(failure_snapshot.steps) - 1,
            failure_snapshot,
        )

    def _replay_script(
        self, browser: sync_api.Browser, test: TestId, script: _ReplayScript, on_locator_failure: OnLocatorFailure
    ) -> RunAttempt:
        steps, failure_snapshot = script.steps[:MAX_STEPS], script.failure_snapshot
        if script.failing_index >= len(steps):
            raise ReplayDivergedError(f"The test has more than the limit of {MAX_STEPS:,} steps.")
        check_repeatable(steps[: script.failing_index])
        visited_urls = [str(step.params.get("url")) for step in steps[: script.failing_index] if step.method == "goto"]
        if not visited_urls:
            raise ReplayDivergedError("No step before the failing one opens a page.")
        self._snapshot_runner.secrets.update(
            secret for step in steps for secret in find_call_secrets(step.method, step.params)
        )
        options = failure_snapshot.trace.options if failure_snapshot else {}
        tested_url = str(options.get("baseURL") or visited_urls[0])
        with open_preview(browser, self._target, options) as page:
            page.on("requestfailed", lambda request: self._failed_hosts.add(urlsplit(request.url).hostname or ""))
            collector = SecretCollector(page, self.dialect, self._snapshot_runner.secrets)
            executor = StepExecutor(page, self._target, self._adapter, self.dialect, tested_url)
            for step in steps[: script.failing_index]:
                if _needs_element(step) and not executor.wait_for_match(step, STEP_TIMEOUT_SECONDS):
                    raise ReplayDivergedError(
                        f"On the preview, {step.name} finds nothing, though it did in the failed run."
                    )
                collector.collect_step(step)
                executor.execute_step(step)
            if failure_snapshot and not executor.wait_for_match(steps[script.failing_index]):
                self._check_same_page_state(executor, failure_snapshot)
            self._has_replayed = True
            return self._replay_from_failure(test, executor, collector, script, on_locator_failure)

    def _check_same_page_state(self, executor: StepExecutor, failure_snapshot: FailureSnapshot) -> None:
        activity = executor.page.get_network_activity()
        if self._rules.has_network_issue(activity, executor.since_last_action):
            raise ReplayDivergedError("A request or script failed on the preview that had not in the failed run.")
        if failure_snapshot.snapshot and failure_snapshot.snapshot.phase == "after":
            prefix = urlsplit(self._target.url).path.rstrip("/")
            urls = (activity.url, failure_snapshot.snapshot.url)
            live_pattern, traced_pattern = (self._rules.get_page_pattern(url.replace(prefix, "", 1)) for url in urls)
            if live_pattern != traced_pattern:
                raise ReplayDivergedError("The same steps lead to another page on the preview: check the session.")

    def _replay_from_failure(
        self,
        test: TestId,
        executor: StepExecutor,
        collector: SecretCollector,
        script: _ReplayScript,
        on_locator_failure: OnLocatorFailure,
    ) -> RunAttempt:
        """Continue from the failing step while each locator failure gets a substitute and each step is repeatable."""
        traced_wait = script.failure_snapshot.wait_seconds if script.failure_snapshot else 0
        timeout = min(max(traced_wait, MIN_FAILURE_TIMEOUT_SECONDS), MAX_FAILURE_TIMEOUT_SECONDS)
        for index, step in enumerate(script.steps[:MAX_STEPS][script.failing_index :], script.failing_index):
            response = ProbeResponse()
            if _needs_element(step) and not executor.wait_for_match(step):
                collector.collect_page()
                fields = {
                    "since_last_action": executor.since_last_action,
                    "secrets": tuple(self._snapshot_runner.secrets),
                }
                response = on_locator_failure(
                    step.to_locator_failure(executor.page, script.steps[:index], timeout, **fields)
                )
                if response.fail_immediately or not (response.substitute or executor.wait_for_match(step)):
                    break
            if index == script.failing_index and not response.substitute:
                reason_text = "On the preview, the locator that failed finds its element."
                return RunAttempt(test, "skipped", reason_text, skip_reason=Reason.NOT_REPRODUCED)
            collector.collect_step(step, response.substitute)
            try:
                executor.execute_step(step, response.substitute)
            except ReplayDivergedError:
                break
            if response.on_step_completed:
                response.on_step_completed(executor.page)
        return RunAttempt(test, "skipped")


def _needs_element(step: ReplayStep) -> bool:
    return step.usage is not None and step.usage.kind != UsageKind.ABSENCE and is_waiting_call(step.method)
