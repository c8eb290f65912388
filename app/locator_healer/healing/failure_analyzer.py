"""Analyzes the page on which a locator has finally failed, and returns the matching element or a refusal."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import takewhile

from locator_healer.baseline.redaction import restore_tokens
from locator_healer.browser.observer import MAX_ELEMENTS, observe_page
from locator_healer.browser.page import PageGoneError
from locator_healer.browser.page_secrets import find_page_secrets
from locator_healer.browser.request_filter import get_page_pattern
from locator_healer.browser.screenshots import ScreenshotImages, capture_screenshot
from locator_healer.core.observation import Observation
from locator_healer.core.outcomes import Reason
from locator_healer.core.redaction import Redactor
from locator_healer.core.thresholds import UNAMBIGUOUS_MATCH_SCORE
from locator_healer.core.urls import is_loopback
from locator_healer.core.usage_kinds import UsageKind
from locator_healer.generation.page_data import DataEvidence
from locator_healer.generation.suggestions import LocatorSuggestion
from locator_healer.healing.discovery import (
    append_remaining_steps,
    find_broken_prefix,
    find_surviving_scope,
    find_validated_suggestions,
)
from locator_healer.healing.renames import create_rematcher, match_with_renames
from locator_healer.locators.model import Dialect, Locator
from locator_healer.matching.match_request import MatchRequest, MatchResult
from locator_healer.repair.analysis import ElementMatch, Refusal, Rename, StepAnalysis
from locator_healer.repair.context import RepairContext
from locator_healer.repair.environment import StepContext, find_environment_issues, find_network_issues
from locator_healer.repair.policy import decide_refusal
from locator_healer.runners.protocol import LocatorFailure
from locator_healer.source.protocol import Codebase
from locator_healer.source.registry import format_locator

_MAX_RECENT_ACTIONS = 6
_NO_LOCATOR_MESSAGE = (
    "The best-matching element has no stable locator: only page data, a counter, an icon glyph or its position "
    "distinguishes it. Give it a test id."
)


class LocatorFailureAnalyzer:
    def __init__(self, codebase: Codebase, dialect: Dialect, context: RepairContext, redactor: Redactor) -> None:
        self._codebase = codebase
        self._dialect = dialect
        self._context = context
        self._redactor = redactor

    def analyze_failure(
        self,
        failure: LocatorFailure,
        acted_locators: Sequence[Locator],
        renames: Collection[Rename],
        *,
        timed_out: bool,
        is_asserted: bool,
    ) -> ElementMatch | Refusal:
        try:
            return self._analyze_page(failure, acted_locators, renames, timed_out=timed_out, is_asserted=is_asserted)
        except PageGoneError:
            pass
        with suppress(PageGoneError):
            for issue in find_network_issues(
                failure.page.get_network_activity(), StepContext(failure.get_last_action_age())
            ):
                return Refusal(issue.reason, issue.message, usage=failure.usage)
        return Refusal(
            Reason.PAGE_NOT_REACHED, "The page closed, navigated or stopped responding.", usage=failure.usage
        )

    def apply_final_secrets(self, analysis: StepAnalysis) -> StepAnalysis:
        """Return `analysis` without suggestions that contain a secret which another test used after it was made."""
        if isinstance(analysis, Refusal):
            return analysis
        if suggestions := self._filter_out_secrets(analysis.suggestions, analysis.usage.locator):
            return replace(analysis, suggestions=tuple(suggestions))
        evidence = analysis.match_result.evidence
        return Refusal(
            Reason.AMBIGUOUS_MATCH, _NO_LOCATOR_MESSAGE, evidence, analysis.usage, analysis.screenshot_before
        )

    def _filter_out_secrets(
        self, suggestions: Sequence[LocatorSuggestion], old_locator: Locator
    ) -> list[LocatorSuggestion]:
        old_code = format_locator(old_locator, self._dialect)
        return [
            suggestion
            for suggestion in suggestions
            if not self._redactor.adds_secret(old_code, format_locator(suggestion.locator, self._dialect))
        ]

    def _analyze_page(
        self,
        failure: LocatorFailure,
        acted_locators: Sequence[Locator],
        renames: Collection[Rename],
        *,
        timed_out: bool,
        is_asserted: bool,
    ) -> ElementMatch | Refusal:
        usage = failure.usage
        broken_locator = find_broken_prefix(failure.page, usage.locator)
        observation = observe_page(failure.page, broken_locator.frame)
        last_action_age = failure.get_last_action_age()
        if not observation.complete:
            return Refusal(Reason.LIMIT_REACHED, f"The page has more than {MAX_ELEMENTS:,} elements.", usage=usage)
        # The page may have stored a token since the test paused.
        self._redactor.add_secrets(*find_page_secrets(failure.page, broken_locator.frame))
        request = self._build_match_request(failure, broken_locator, acted_locators, is_asserted=is_asserted)
        if request.baseline:
            request = replace(request, baseline=restore_tokens(request.baseline, observation))
        match_result = match_with_renames(request, observation, usage.locator, renames)

        def capture_page() -> ScreenshotImages | None:
            with suppress(PageGoneError):
                return capture_screenshot(
                    failure.page,
                    match_result.element.ref if match_result.element else None,
                    broken_locator.frame,
                    failure.secrets,
                )
            return None

        baseline_path = request.baseline.url_path if request.baseline else ""
        step_context = StepContext(last_action_age, timed_out, self._describe_step(failure, request), baseline_path)
        issues = find_environment_issues(observation, step_context)
        is_final = match_result.rejection is None and match_result.score >= UNAMBIGUOUS_MATCH_SCORE
        rematch = None if is_final else create_rematcher(request, observation, usage.locator, issues)
        if refusal := decide_refusal(match_result, issues, has_baseline=request.baseline is not None):
            return replace(refusal, usage=usage, screenshot=capture_page(), rematch=rematch)
        suggestions = self._find_suggestions(failure, request, match_result, observation)
        if not suggestions:
            return Refusal(Reason.AMBIGUOUS_MATCH, _NO_LOCATOR_MESSAGE, match_result.evidence, usage, capture_page())
        url = observation.network_activity.url
        return ElementMatch(
            usage,
            match_result,
            tuple(suggestions),
            get_page_pattern(url),
            is_asserted=is_asserted,
            leads_to_action=failure.leads_to_action,
            is_remote=not is_loopback(url),
            screenshot_before=capture_page(),
            was_ambiguous=bool(request.matched_refs),
            rematch=rematch,
        )

    def _build_match_request(
        self, failure: LocatorFailure, broken_locator: Locator, acted_locators: Sequence[Locator], *, is_asserted: bool
    ) -> MatchRequest:
        usage = failure.usage
        name_hints = self._codebase.get_name_hints(usage.links, usage.stack)
        recent_locators = [
            locator for locator in acted_locators[-_MAX_RECENT_ACTIONS:] if locator.frame == broken_locator.frame
        ]
        matched_refs, *interacted_refs = failure.page.find_elements([broken_locator, *recent_locators])
        request = MatchRequest(
            broken_locator,
            action="",
            kind=UsageKind.READ,
            definition_names=name_hints.definition_names,
            test_title=usage.test.title,
            test_words=name_hints.test_texts,
            previous_locators=tuple(previous.locator for previous in failure.previous_usages),
            interacted_refs=tuple(refs[0] for refs in interacted_refs if len(refs) == 1),
            matched_refs=matched_refs,
            scope_refs=find_surviving_scope(failure.page, broken_locator),
            diff=self._context.diff,
            dialect=self._dialect,
        )
        if broken_locator != usage.locator:
            return replace(request, action="contentFrame")
        occurrence = sum(previous.locator == broken_locator for previous in failure.previous_usages)
        kind = UsageKind.READ if usage.kind == UsageKind.WAIT else usage.kind
        return replace(
            request,
            action=usage.action,
            kind=UsageKind.ASSERTION if is_asserted else kind,
            uses_all_matches=usage.uses_all_matches,
            expected_texts=failure.expected_texts,
            baseline=self._context.baseline.find_fingerprint(usage.test, broken_locator, occurrence),
        )

    def _describe_step(self, failure: LocatorFailure, request: MatchRequest) -> str:
        same_form_usages = takewhile(
            lambda usage: usage.action not in ("click", "press"), reversed(failure.previous_usages)
        )
        steps = (format_locator(usage.locator, self._dialect) for usage in (*same_form_usages, failure.usage))
        files = (location.file for location in failure.usage.stack)
        return " ".join((failure.usage.test.title, *steps, *request.definition_names, *files))

    def _find_suggestions(
        self, failure: LocatorFailure, request: MatchRequest, match_result: MatchResult, observation: Observation
    ) -> list[LocatorSuggestion]:
        if match_result.element is None:
            return []
        old_locator = failure.usage.locator
        evidence = DataEvidence(failure.typed_values, request.baseline.element if request.baseline else None)
        suggestions = find_validated_suggestions(
            failure.page,
            match_result.element,
            observation,
            request.locator,
            self._dialect,
            uses_all_matches=request.uses_all_matches,
            evidence=evidence,
        )
        if request.locator != old_locator:
            suggestions = append_remaining_steps(failure.page, suggestions, old_locator, request.locator)
        suggestions = self._filter_out_secrets(suggestions, old_locator)
        if request.kind == UsageKind.ASSERTION:
            # Locating the element by its content would change what the test asserts.
            suggestions = [suggestion for suggestion in suggestions if not suggestion.depends_on_content] or suggestions
        return suggestions
