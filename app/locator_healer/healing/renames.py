"""Uses the renames of clear matches as evidence for other matches, whichever of them was analyzed first.

While tests run in parallel, a step sees only the renames of its own test and of finished runs. When the run ends,
`rescore_analyses` matches each step again, on its stored observation, with the renames of all tests.
"""

import pickle
import zlib
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import chain

from locator_healer.core.locations import TestId
from locator_healer.core.observation import Observation
from locator_healer.core.outcomes import Reason
from locator_healer.core.thresholds import CLEAR_MATCH_SCORE
from locator_healer.locators.model import Locator
from locator_healer.matching.match_request import MatchRequest, MatchResult
from locator_healer.matching.matcher import match_element
from locator_healer.repair.analysis import ElementMatch, Refusal, Rematcher, Rename, StepAnalysis
from locator_healer.repair.environment import EnvironmentIssue
from locator_healer.repair.policy import decide_hold, decide_refusal


def find_renames(analyses: Iterable[StepAnalysis]) -> set[Rename]:
    """Return the renames that the clear matches among `analyses` establish."""
    return {
        Rename(analysis.usage.locator, *suggestion.rename)
        for analysis in analyses
        if isinstance(analysis, ElementMatch) and _is_clear(analysis.match_result)
        for suggestion in analysis.suggestions
        if suggestion.rename
    }


def match_with_renames(
    request: MatchRequest, observation: Observation, locator: Locator, renames: Collection[Rename]
) -> MatchResult:
    """Match `request`, which is for the step's `locator`, with `renames` as evidence.

    Renames that came from `locator` itself are used only if the match is unclear without them. Otherwise one match
    would corroborate itself by occurring twice.
    """
    all_pairs = sorted({(rename.old, rename.new) for rename in renames})
    independent_pairs = sorted({(rename.old, rename.new) for rename in renames if rename.locator != locator})
    match_result = match_element(replace(request, renames=tuple(independent_pairs)), observation)
    if _is_clear(match_result) or all_pairs == independent_pairs:
        return match_result
    return match_element(replace(request, renames=tuple(all_pairs)), observation)


def create_rematcher(
    request: MatchRequest, observation: Observation, locator: Locator, issues: Sequence[EnvironmentIssue]
) -> Rematcher:
    # A run may keep the observations of thousands of steps.
    compressed_observation = zlib.compress(pickle.dumps(observation), level=1)

    def rematch(renames: Collection[Rename]) -> MatchResult | Refusal:
        stored_observation = pickle.loads(zlib.decompress(compressed_observation))
        match_result = match_with_renames(request, stored_observation, locator, renames)
        return decide_refusal(match_result, issues, has_baseline=request.baseline is not None) or match_result

    return rematch


def rescore_analyses(
    analyses_by_test: Mapping[TestId, Sequence[StepAnalysis]], known_renames: Collection[Rename]
) -> tuple[dict[TestId, list[StepAnalysis]], set[TestId]]:
    """Return the analyses with the renames of all tests as evidence, and the tests that must run again.

    A test must run again if the renames change how one of its steps continues, which needs the live page.
    """
    rescored = {test: list(analyses) for test, analyses in analyses_by_test.items()}
    outdated_tests: set[TestId] = set()
    renames: set[Rename] = set()
    # A match that one rename makes clear contributes its own renames to the next round.
    while new_renames := find_renames(chain(*rescored.values())).union(known_renames) - renames:
        renames |= new_renames
        outdated_tests = set()
        for test, analyses in analyses_by_test.items():
            results = [_rescore_analysis(analysis, renames) for analysis in analyses]
            rescored[test] = [analysis for analysis, _ in results]
            if any(is_outdated for _, is_outdated in results):
                outdated_tests.add(test)
    return rescored, outdated_tests


def _rescore_analysis(analysis: StepAnalysis, renames: Collection[Rename]) -> tuple[StepAnalysis, bool]:
    """Return the analysis to keep unless its test runs again, and whether the test should run again."""
    if analysis.rematch is None:
        return analysis, False
    result = analysis.rematch(renames)
    if isinstance(analysis, Refusal):
        return analysis, isinstance(result, MatchResult)
    if isinstance(result, MatchResult) and result.element == analysis.match_result.element:
        match = replace(analysis, match_result=result)
        is_unblocked = decide_hold(analysis) is not None and decide_hold(match) is None
        return (analysis, True) if is_unblocked else (match, False)
    if isinstance(result, MatchResult):
        result = Refusal(Reason.AMBIGUOUS_MATCH, "A rename in another test points to a different element.")
    return replace(result, usage=analysis.usage, screenshot=analysis.screenshot_before), True


def _is_clear(match_result: MatchResult) -> bool:
    return match_result.rejection is None and match_result.score >= CLEAR_MATCH_SCORE
