"""Every check, in the order in which its reason best explains a miss."""

from collections.abc import Callable

from locator_healer.core.observation import Element
from locator_healer.core.outcomes import Reason
from locator_healer.matching.element_properties import (
    describe_element,
    extract_keys,
    filter_distinctive_words,
    get_display_text,
    quote_text,
)
from locator_healer.matching.evidence.diff import describe_diff_removal
from locator_healer.matching.features import Feature
from locator_healer.matching.match_request import MatchRejection
from locator_healer.matching.ranking import RankedCandidate
from locator_healer.matching.rejections import row_checks, scope_checks, semantic_checks, text_checks
from locator_healer.matching.rejections.match_context import MatchContext, describe_missing_element
from locator_healer.matching.tokenization import extract_words

_MIN_COMPETITOR_PROBABILITY_RATIO = 0.4
_WORD_AND_KEY_FEATURES = (
    Feature.WORD_COVERAGE,
    Feature.EXTRA_VISIBLE_WORDS,
    Feature.SAME_WORDS,
    Feature.BASELINE_TEXT_RECALL,
    Feature.BASELINE_KEY_EQUAL,
    Feature.BASELINE_DESTINATION_EQUAL,
)


def find_rejection(match_context: MatchContext) -> MatchRejection | None:
    checks: tuple[tuple[Reason, Callable[[MatchContext], str]], ...] = (
        (Reason.DIFFERENT_DATA, row_checks.check_missing_row),
        (Reason.PROBABLE_REGRESSION, text_checks.check_broken_text),
        (Reason.PROBABLE_REGRESSION, text_checks.check_missing_accessible_name),
        (Reason.ASSERTED_TEXT_CHANGED, text_checks.check_asserted_text),
        (Reason.FEATURE_REMOVED, scope_checks.check_preexisting_element),
        (Reason.FEATURE_REMOVED, scope_checks.check_missing_dialog),
        (Reason.FEATURE_REMOVED, scope_checks.check_different_container),
        (Reason.AMBIGUOUS_MATCH, _check_competing_candidates),
        (Reason.MEANING_CHANGED, semantic_checks.check_different_action),
        (Reason.AMBIGUOUS_MATCH, _check_insufficient_evidence),
        (Reason.AMBIGUOUS_MATCH, _explain_unnamed_controls),
        (Reason.FEATURE_REMOVED, _check_implausible_match),
        (Reason.NOT_ACTIONABLE, scope_checks.check_actionability),
    )
    return next((MatchRejection(reason, why) for reason, check in checks if (why := check(match_context))), None)


def _check_competing_candidates(match_context: MatchContext) -> str:
    best = match_context.best_candidate
    rivals = [
        r
        for r in match_context.ranked_candidates
        if r.probability >= _MIN_COMPETITOR_PROBABILITY_RATIO * best.probability
        or _is_split_counterpart(r, match_context)
    ]
    if len(rivals) < 2 or (best.logit < 0 and not match_context.target.request.matched_refs):
        return ""
    first, second = (_describe_element_in_context(rival.element) for rival in rivals[:2])
    return f"{len(rivals)} elements fit about equally well, such as {first} and {second}."


def _is_split_counterpart(competitor: RankedCandidate, match_context: MatchContext) -> bool:
    """Where "Send" became "Send a test" and "Send to everyone", standing in its old place decides nothing."""
    signals = competitor.candidate.features
    is_new = match_context.get_feature(Feature.EXTRA_VISIBLE_WORDS) > 0.5 and not (
        match_context.get_feature(Feature.BASELINE_TEXT_EQUAL) or competitor.candidate.similar_element
    )
    return is_new and all(
        abs(signals.get(name, 0) - match_context.get_feature(name)) < 0.1 for name in _WORD_AND_KEY_FEATURES
    )


def _describe_element_in_context(element: Element) -> str:
    return describe_element(element) + (
        f" in {quote_text(around)}" if (around := element.row_text or element.section) else ""
    )


def _check_insufficient_evidence(match_context: MatchContext) -> str:
    if match_context.is_plausible or match_context.target.word_weights or match_context.target.request.baseline:
        return ""
    return "The locator gives only a position or a generated name, and there is no baseline to identify its element."


def _explain_unnamed_controls(case: MatchContext) -> str:
    """Without a baseline, an icon-only control in a related container cannot be ruled out as the target."""
    wanted, page = case.target, case.page
    if case.is_plausible or wanted.request.baseline or not wanted.is_pointer_action or describe_diff_removal(wanted):
        return ""
    locator_words = set(filter_distinctive_words(tuple(wanted.word_weights)))
    controls = [
        element
        for element in page.elements
        if element.clickable
        and element.visible
        and not (extract_words(get_display_text(element)) or extract_keys(element))
        if not locator_words.isdisjoint(page.get_context_words(element))
    ]
    if not controls:
        return ""
    return (
        f"The target may be a control that has only an icon ({len(controls)} in a container with the locator's words), "
        "and there is no baseline to identify it."
    )


def _check_implausible_match(match_context: MatchContext) -> str:
    if match_context.is_plausible:
        return ""
    nearest = (
        f" The nearest match, {describe_element(match_context.element)}, differs too much."
        if match_context.is_related
        else ""
    )
    return describe_missing_element(match_context.target) + (nearest or _describe_remaining_elements(match_context))


def _describe_remaining_elements(match_context: MatchContext) -> str:
    inside = (
        match_context.page.find_elements_within(match_context.target.scope_refs)
        if match_context.target.scope_refs
        else []
    )
    left = [
        describe_element(element)
        for element in inside
        if element.visible and element.role == match_context.target.role != ""
    ]
    return f" The locator's scope contains only {' and '.join(left)}." if 0 < len(left) < 3 else ""
