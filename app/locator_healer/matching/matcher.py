"""Is the element that a broken locator meant on this page, and which one is it?"""

from collections import defaultdict
from dataclasses import replace
from urllib.parse import urlsplit

from locator_healer.core.observation import Element, Observation
from locator_healer.core.outcomes import Reason
from locator_healer.core.thresholds import MIN_MATCH_SCORE, MIN_PLAUSIBLE_PROBABILITY
from locator_healer.matching.candidates import MatchCandidate, compute_list_key, find_candidates, is_list_target
from locator_healer.matching.element_properties import filter_distinctive_words
from locator_healer.matching.explanation import describe_evidence
from locator_healer.matching.features import Feature
from locator_healer.matching.match_request import MatchRejection, MatchRequest, MatchResult
from locator_healer.matching.ranking import RankedCandidate, rank_candidates
from locator_healer.matching.rejections.match_context import (
    MatchContext,
    describe_missing_element,
)
from locator_healer.matching.rejections.position_checks import explain_uncertain_row, find_equivalents, matches_baseline
from locator_healer.matching.rejections.row_checks import describe_missing_list_item
from locator_healer.matching.rejections.rules import find_rejection
from locator_healer.matching.rejections.score_caps import find_mismatched_baseline_path, find_score_caps
from locator_healer.matching.scoring import FeatureWeights, load_weights
from locator_healer.matching.semantics import has_destructive_verb
from locator_healer.matching.target_description import TargetDescription, build_target_description
from locator_healer.matching.word_index import PageWordIndex

__all__ = ["MatchRejection", "MatchRequest", "MatchResult", "evaluate_candidates", "match_element"]

_CONTRADICTING_FEATURES = (
    Feature.BASELINE_OTHER_ELEMENT,
    Feature.BASELINE_TEXT_REPLACED,
    Feature.BASELINE_ROW_DIFFERS,
    Feature.BASELINE_SECTION_DIFFERS,
    Feature.BASELINE_SYNONYM_ELSEWHERE,
    Feature.BASELINE_KIND_DIFFERS,
)
_NOT_FOUND_REASONS = (Reason.FEATURE_REMOVED, Reason.MEANING_CHANGED)


def match_element(request: MatchRequest, observation: Observation) -> MatchResult:
    if not observation.complete:
        why = f"The page has more than {len(observation.elements):,} elements, which is the limit."
        return MatchResult(rejection=MatchRejection(Reason.LIMIT_REACHED, why))
    page = PageWordIndex(observation.elements)
    wanted = build_target_description(request, page)
    address = urlsplit(observation.network_activity.url)
    return evaluate_candidates(
        wanted, page, find_candidates(wanted, page), load_weights(), address.path * bool(address.netloc)
    )


def evaluate_candidates(
    target: TargetDescription,
    page: PageWordIndex,
    candidates: list[MatchCandidate],
    weights: FeatureWeights,
    path: str = "",
) -> MatchResult:
    """The part of `match` that depends on the weights."""
    question = target.request
    by_locator = rank_candidates(candidates, weights.without_baseline)
    ranked = rank_candidates(candidates, weights.with_baseline) if question.baseline else by_locator
    if not ranked and target.is_scope_renamed:
        why = "The locator's scope was renamed, but no element in it supports the action."
        return MatchResult(rejection=MatchRejection(Reason.AMBIGUOUS_MATCH, why))
    if not ranked:
        return MatchResult(rejection=MatchRejection(Reason.FEATURE_REMOVED, describe_missing_element(target)))
    if _is_only_restyled(ranked[0], by_locator[0]):
        ranked = [replace(ranked[0], logit=by_locator[0].logit, probability=by_locator[0].probability), *ranked[1:]]
    if (
        ranked[0].probability < MIN_PLAUSIBLE_PROBABILITY
    ):  # a refusal names the look-alike, which is often not the likeliest
        ranked.sort(key=_compute_similarity, reverse=True)
    best, case = ranked[0], MatchContext(target, page, ranked)
    if (
        is_list_target(target)
        and target.is_satisfied_by(best.element)
        and (short := _select_list_item(MatchResult(), best.element, target, page)).rejection
    ):
        return short
    objection, doubts = find_rejection(case), list(find_score_caps(case, by_locator[0], path))
    score = min([best.probability, *(doubt.max_score for doubt in doubts)])
    against = (
        f"Against it: {doubt.message}" for doubt in doubts if doubt.max_score < max(best.probability, MIN_MATCH_SCORE)
    )
    evidence = [*describe_evidence(best, target, page), *against]
    if objection and objection.reason in _NOT_FOUND_REASONS and (recorded := find_mismatched_baseline_path(case, path)):
        why = f"In the baseline this step ran on `{recorded}`, and now it is on `{path}`."
        objection = MatchRejection(Reason.UNEXPECTED_PAGE, f"{why} {objection.message}")
    runner_up = ranked[1] if len(ranked) > 1 else None
    verdict = MatchResult(
        best.element if case.is_related or not objection else None,
        score,
        runner_up.element if runner_up else None,
        max(0, score - (runner_up.probability if runner_up else 0)),
        tuple(evidence) if case.is_related else (),
        objection,
        _is_destructive_action(best.element, target, page),
    )
    if is_list_target(target) and not objection:
        verdict = _select_list_item(verdict, best.element, target, page)
    return _check_row(verdict, target, page)


def _compute_similarity(ranked: RankedCandidate) -> float:
    signals = defaultdict(float, ranked.candidate.features)
    misfit = sum(
        signals[name]
        for name in (
            Feature.DIFFERENT_KIND,
            Feature.NOT_INTERACTIVE,
            Feature.BASELINE_KIND_DIFFERS,
            Feature.OUT_OF_SCOPE,
            Feature.ONLY_SYNONYMS,
        )
    )
    shared = (
        signals[Feature.WORD_COVERAGE]
        + signals[Feature.SPELLING_SIMILARITY]
        + signals[Feature.BASELINE_TEXT_RECALL]
        + signals[Feature.BASELINE_POSITION] / 2
    )
    return shared - misfit - signals[Feature.BASELINE_OTHER_ELEMENT] / 2 + ranked.probability


def _is_only_restyled(best: RankedCandidate, by_locator: RankedCandidate) -> bool:
    """A new look and place do not count against what the locator alone makes clear."""
    is_surer = by_locator.candidate.group == best.candidate.group and by_locator.probability > best.probability
    return is_surer and not any(best.candidate.features.get(name, 0) > 0.2 for name in _CONTRADICTING_FEATURES)


def _select_list_item(
    match_result: MatchResult, sample: Element, target: TargetDescription, page: PageWordIndex
) -> MatchResult:
    """`.nth(2)` of a renamed list is the third of the new one in the same scope, whichever item scored best."""
    position, row_scope = target.descriptor.position, target.row_scope
    if position is None or row_scope is None or row_scope.is_lost:
        return match_result
    items = _list_items(sample, target, page)
    if scope_refs := row_scope.refs or target.scope_refs:
        scoped_refs = {element.ref for element in page.find_elements_within(scope_refs)}
        # `wanted.scope` is the list itself if the runner still matches the chain up to the position.
        items = [item for item in items if item.ref in (scoped_refs if sample.ref not in scope_refs else scope_refs)]
    if row_scope.sibling_position_refs is not None:
        chosen = [item for item in items if item.ref in row_scope.sibling_position_refs]
        if len(chosen) == 1 or (chosen and target.request.uses_all_matches):
            return replace(match_result, element=chosen[0])
        if len(items) == 1 or matches_baseline(sample, items, target.request.baseline):
            return match_result
        if chosen or len(items) > position:
            why = f"{len(chosen)} of {len(items)} similar elements are at the locator's position among their siblings."
            return replace(match_result, rejection=MatchRejection(Reason.AMBIGUOUS_MATCH, why))
    elif chosen := items[position:][:1]:
        return replace(match_result, element=chosen[0])
    if not items:
        return match_result
    return replace(
        match_result, rejection=MatchRejection(Reason.DIFFERENT_DATA, describe_missing_list_item(position, len(items)))
    )


def _list_items(sample: Element, wanted: TargetDescription, page: PageWordIndex) -> list[Element]:
    """Return the page's elements that the locator's last part cannot tell from `sample`."""
    if not is_list_target(wanted):
        return find_equivalents(sample, page)
    key, kind = compute_list_key(sample, wanted, page), (sample.tag, sample.visible)
    return [e for e in page.elements if (e.tag, e.visible) == kind and compute_list_key(e, wanted, page) == key]


def _check_row(verdict: MatchResult, wanted: TargetDescription, page: PageWordIndex) -> MatchResult:
    """Refuse a match that may be in another row, because the scope of its position or index is unknown."""
    element = verdict.element
    if verdict.rejection or element is None or wanted.row_scope is None:
        return verdict
    why = explain_uncertain_row(element, _list_items(element, wanted, page), wanted, page)
    return replace(verdict, rejection=MatchRejection(Reason.AMBIGUOUS_MATCH, why)) if why else verdict


def _is_destructive_action(element: Element, target: TargetDescription, page: PageWordIndex) -> bool:
    """Return whether an action on `element` would be destructive, as a plain "OK" is in a dialog about deleting.

    The result must not depend on the kind of the step, because a later action reuses the match of a read.
    """
    control = page.find_control(element)
    if control is None or control.editable:
        return False
    words = [word for phrase in page.get_phrases(control) for word in filter_distinctive_words(phrase.words)]
    if (dialog := page.open_dialog) and not page.is_behind_dialog(control):
        words += [word for phrase in page.get_phrases(dialog) for word in phrase.words[:12]]
    return has_destructive_verb((*words, *target.word_weights)) or "danger" in words
