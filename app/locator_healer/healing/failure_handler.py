"""Handles each locator failure of an instrumented run: continue, substitute a locator or fail the step.

Workers pause in any order. An analysis therefore depends only on its own page, on earlier steps of its own test and on
finished runs. The matches of concurrent tests can only shorten a wait.
"""

from collections import defaultdict
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import replace
from functools import partial

from locator_healer.browser.page import Page, PageGoneError
from locator_healer.browser.request_filter import get_page_pattern
from locator_healer.browser.screenshots import capture_screenshot
from locator_healer.core.locations import SourceLocation, TestId
from locator_healer.core.outcomes import Reason
from locator_healer.core.redaction import Redactor
from locator_healer.core.usage_kinds import UsageKind
from locator_healer.healing.failure_analyzer import LocatorFailureAnalyzer
from locator_healer.healing.renames import find_renames, rescore_analyses
from locator_healer.healing.waiting import WaitResult, has_pending_request, is_locator_resolved, wait_for_locator
from locator_healer.locators.model import Dialect, Locator
from locator_healer.repair.analysis import ElementMatch, Refusal, Rename, StepAnalysis
from locator_healer.repair.context import RepairContext
from locator_healer.repair.policy import decide_hold
from locator_healer.runners.protocol import LocatorFailure, ProbeResponse
from locator_healer.source.protocol import Codebase
from locator_healer.source.registry import format_locator

RECHECK_TIMEOUT_SECONDS = 1.5
"""The shortened timeout for a locator that was refused before. It applies only if the refusal reason is the same."""
_MAX_COMPARED_SUGGESTIONS = 4

type _StepKey = tuple[Locator, bool, bool]
"""A step's locator, whether it is asserted, and whether it uses all matches."""


class LocatorFailureHandler:
    def __init__(
        self,
        codebase: Codebase,
        dialect: Dialect,
        context: RepairContext,
        redactor: Redactor,
        logged_locations: Collection[SourceLocation],
    ) -> None:
        self._analyses: dict[TestId, list[StepAnalysis]] = defaultdict(list)
        self._codebase = codebase
        self._context = context
        self._redactor = redactor
        self._dialect = dialect
        self._logged_locations = logged_locations
        self._analyzer = LocatorFailureAnalyzer(codebase, dialect, context, redactor)
        self._renames: set[Rename] = set()
        """From finished runs."""
        self._finished_analyses: dict[_StepKey, StepAnalysis] = {}
        self._concurrent_matches: dict[_StepKey, ElementMatch] = {}
        self._analysis_keys: dict[TestId, list[_StepKey]] = defaultdict(list)
        """The key of each item in `_analyses`."""

    def handle_failure(self, failure: LocatorFailure) -> ProbeResponse:
        usage = failure.usage
        self._redactor.add_secrets(*failure.secrets)
        usage_kind = self._codebase.get_usage_kind(usage.stack)
        if self._is_failure_expected(failure, usage_kind) or any(map(_has_ended_test, self._analyses[usage.test])):
            return ProbeResponse()
        is_asserted = usage.kind == UsageKind.ASSERTION or (
            usage.kind != UsageKind.ACTION and usage_kind in (UsageKind.ASSERTION, UsageKind.WAIT)
        )
        key = (usage.locator, is_asserted, usage.uses_all_matches)
        analysis = self._analyze_step(failure, key, is_asserted=is_asserted)
        if analysis is None:
            return ProbeResponse()
        self._analyses[usage.test].append(analysis)
        self._analysis_keys[usage.test].append(key)
        self._report_analysis(failure, analysis)
        if isinstance(analysis, ElementMatch):
            self._concurrent_matches[key] = analysis
        if isinstance(analysis, Refusal) or decide_hold(analysis):
            return ProbeResponse(fail_immediately=True)
        needs_screenshot = not analysis.is_repeat and usage.kind == UsageKind.ACTION
        return ProbeResponse(
            analysis.substitute,
            on_step_completed=partial(self._capture_after_step, analysis, failure) if needs_screenshot else None,
        )

    def finish_run(self) -> tuple[dict[TestId, list[StepAnalysis]], set[TestId]]:
        """Return the analyses of the run that has ended, and the tests that must run again with its renames."""
        analyses_by_test, outdated_tests = rescore_analyses(
            {
                test: list(map(self._analyzer.apply_final_secrets, analyses))
                for test, analyses in sorted(self._analyses.items())
                if analyses
            },
            self._renames,
        )
        for test, analyses in analyses_by_test.items():
            self._renames |= find_renames(analyses)
            for key, analysis in zip(self._analysis_keys[test], analyses, strict=True):
                # A copy of a held match would stop a test that has better evidence of its own.
                if test not in outdated_tests and (isinstance(analysis, Refusal) or not decide_hold(analysis)):
                    self._finished_analyses[key] = analysis
        self._analyses.clear()
        self._analysis_keys.clear()
        return analyses_by_test, outdated_tests

    def fail_fast(self, failure: LocatorFailure) -> ProbeResponse:
        """Fail the step as soon as its locator can no longer match, without analyzing the page."""
        if self._is_failure_expected(failure, self._codebase.get_usage_kind(failure.usage.stack)):
            return ProbeResponse()
        return ProbeResponse(fail_immediately=wait_for_locator(failure, failure.timeout) is not WaitResult.APPEARED)

    def _report_analysis(self, failure: LocatorFailure, analysis: StepAnalysis) -> None:
        if isinstance(analysis, Refusal):
            status = f"refused ({analysis.reason})"
        elif analysis.is_repeat:
            return
        else:
            status = f"held ({hold_reason})" if (hold_reason := decide_hold(analysis)) else "matched"
        locator = format_locator(failure.usage.locator, self._dialect)
        self._context.report_progress(self._redactor.redact_text(f"{failure.usage.test.title}: {locator} {status}"))

    def _is_failure_expected(self, failure: LocatorFailure, usage_kind: UsageKind) -> bool:
        """Return whether the test allows the element to be absent, and the log shows no failure on that line."""
        if usage_kind is UsageKind.ABSENCE:
            return True
        is_optional = usage_kind is UsageKind.OPTIONAL or (
            usage_kind is UsageKind.READ and failure.usage.kind == UsageKind.READ and not failure.timeout
        )
        return is_optional and not any(
            SourceLocation(location.file, location.line) in self._logged_locations for location in failure.usage.stack
        )

    def _analyze_step(self, failure: LocatorFailure, key: _StepKey, *, is_asserted: bool) -> StepAnalysis | None:
        """Return the analysis of `failure`, or None if the old locator matches after all."""
        test = failure.usage.test
        renames = self._renames | find_renames(self._analyses[test])
        analyze = partial(
            self._analyzer.analyze_failure, failure, self._get_acted_locators(failure), renames, is_asserted=is_asserted
        )
        if failure.is_snapshot:
            return _wait_and_analyze(failure, 0, analyze)
        own_analyses = dict(zip(self._analysis_keys[test], self._analyses[test], strict=True))
        previous = own_analyses.get(key) or self._finished_analyses.get(key)
        if isinstance(previous, ElementMatch):
            copy = replace(previous, usage=failure.usage, leads_to_action=failure.leads_to_action, is_repeat=True)
            return _wait_and_analyze(
                failure, failure.timeout, analyze, lambda: copy if is_known_page(failure, copy) else None
            )
        if previous:
            analysis = _wait_and_analyze(failure, min(failure.timeout, RECHECK_TIMEOUT_SECONDS), analyze)
            if analysis is None or (isinstance(analysis, Refusal) and analysis.reason is previous.reason):
                return analysis
        return _wait_and_analyze(failure, failure.timeout, analyze, self._create_shortcut(failure, key, analyze))

    def _create_shortcut(
        self, failure: LocatorFailure, key: _StepKey, analyze: Callable[..., StepAnalysis]
    ) -> Callable[[], ElementMatch | None]:
        """Return a function that analyzes the page early, once, when it is the page of another test's match.

        It returns the match only if that agrees with the other test's, so that the rest of the wait is redundant.
        """
        is_attempted = False

        def analyze_known_page() -> ElementMatch | None:
            nonlocal is_attempted
            other = self._concurrent_matches.get(key)
            if is_attempted or not other or not is_known_page(failure, other) or has_pending_request(failure.page):
                return None
            is_attempted = True
            match = analyze(timed_out=False)
            if isinstance(match, Refusal) or (decide_hold(match) and not decide_hold(other)):
                return None
            refs, other_refs = failure.page.find_elements([match.substitute, other.substitute])
            return match if refs == other_refs else None

        return analyze_known_page

    def _get_acted_locators(self, failure: LocatorFailure) -> list[Locator]:
        """Return the locators of the test's previous actions on other elements, with substitutes applied."""
        matches = (analysis for analysis in self._analyses[failure.usage.test] if isinstance(analysis, ElementMatch))
        substitutes = {match.usage.locator: match.substitute for match in matches}
        acted_locators = (
            usage.locator
            for usage in failure.previous_usages
            if usage.kind == UsageKind.ACTION and usage.locator != failure.usage.locator
        )
        return [substitutes.get(locator, locator) for locator in acted_locators]

    def _capture_after_step(self, match: ElementMatch, failure: LocatorFailure, page: Page) -> None:
        """Replace the stored `match` with a copy that has a screenshot of `page`."""
        with suppress(PageGoneError):
            refs = page.find_elements([match.substitute])[0]
            ref = refs[0] if len(refs) == 1 else None
            screenshot = capture_screenshot(page, ref, match.substitute.frame, failure.secrets)
            updated_match = replace(match, screenshot_after=screenshot)
            analyses = self._analyses[match.usage.test]
            analyses[:] = [updated_match if analysis is match else analysis for analysis in analyses]


def _wait_and_analyze(
    failure: LocatorFailure,
    timeout: float,
    analyze: Callable[..., StepAnalysis],
    find_known_match: Callable[[], ElementMatch | None] = lambda: None,
) -> StepAnalysis | None:
    """Wait up to `timeout` seconds, or until `find_known_match` has a result. Return None if the locator matches."""
    early_analyses: list[StepAnalysis] = []
    known_match = None

    def check_known_page() -> bool:
        nonlocal known_match
        known_match = find_known_match()
        return known_match is not None

    wait_result = WaitResult.TIMED_OUT
    if not failure.is_snapshot:
        wait_result = wait_for_locator(
            failure, timeout, check_known_page, lambda: early_analyses.append(analyze(timed_out=False))
        )
    if wait_result is WaitResult.APPEARED:
        return None
    if wait_result is WaitResult.LATE:
        message = f"The element appeared after the step's timeout of {failure.timeout:g} s."
        return Refusal(Reason.LATE_ELEMENT, message, usage=failure.usage)
    if wait_result is WaitResult.KNOWN_PAGE:
        return known_match
    if wait_result is WaitResult.SETTLED_IMMEDIATELY:
        return early_analyses[0]
    analysis = analyze(timed_out=wait_result is WaitResult.TIMED_OUT)
    with suppress(PageGoneError):
        if is_locator_resolved(failure, len(failure.page.find_elements([failure.usage.locator])[0])):
            return None
    return analysis


def is_known_page(failure: LocatorFailure, known_match: ElementMatch) -> bool:
    """Return whether `failure` is on the page of `known_match`: the old locator fails and the new ones agree."""
    same_style = [suggestion for suggestion in known_match.suggestions if suggestion.is_same_style]
    new_locators = dict.fromkeys(
        suggestion.locator for suggestion in (*known_match.suggestions[:_MAX_COMPARED_SUGGESTIONS], *same_style[:1])
    )
    old_refs, first_refs, *other_refs = failure.page.find_elements([failure.usage.locator, *new_locators])
    is_same_element = (len(first_refs) == 1 or (failure.usage.uses_all_matches and bool(first_refs))) and all(
        refs == first_refs for refs in other_refs
    )
    return (
        is_same_element
        and not is_locator_resolved(failure, len(old_refs))
        and get_page_pattern(failure.page.get_network_activity().url) == known_match.page_pattern
    )


def _has_ended_test(analysis: StepAnalysis) -> bool:
    """Return whether `analysis` failed an action. After that only teardown runs, on whatever page the failure left."""
    usage = analysis.usage
    return (
        usage is not None
        and usage.kind == UsageKind.ACTION
        and (isinstance(analysis, Refusal) or decide_hold(analysis) is not None)
    )
