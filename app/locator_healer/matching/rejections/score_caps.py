"""Doubts that do not rule a match out, but limit its score."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from locator_healer.core.thresholds import (
    DESTRUCTIVE_SCORE_CAP,
    DIFFERENT_PAGE_SCORE_CAP,
    HELD_SCORE_CAP,
    UNCORROBORATED_SCORE_CAP,
)
from locator_healer.matching.element_properties import describe_element, get_display_text, quote_text
from locator_healer.matching.features import Feature
from locator_healer.matching.ranking import RankedCandidate
from locator_healer.matching.rejections.match_context import MatchContext
from locator_healer.matching.rejections.semantic_checks import (
    find_missing_verb,
    find_sibling_key,
    find_unexplained_words,
    is_ambiguous_rewording,
)
from locator_healer.matching.semantics import has_destructive_verb
from locator_healer.matching.tokenization import extract_words

_MIN_CONFIDENT_PROBABILITY = 0.8


class ScoreCap(NamedTuple):
    max_score: float
    message: str


def find_score_caps(match_context: MatchContext, by_locator: RankedCandidate, path: str) -> Iterator[ScoreCap]:
    """`by_locator` is the best candidate without the baseline, and `path` is that of the page's address."""
    # A baseline may be stale, so it overrules a clear locator only by knowing that match as another element,
    # and only for one that the locator could have meant.
    is_other = by_locator.candidate.group != match_context.best_candidate.candidate.group
    may_overrule = by_locator.candidate.similar_element is not None and match_context.get_feature(Feature.ALL_WORDS) > 0
    if is_other and by_locator.probability >= _MIN_CONFIDENT_PROBABILITY and not may_overrule:
        yield ScoreCap(HELD_SCORE_CAP, f"without the baseline, {describe_element(by_locator.element)} would be chosen.")
    if is_ambiguous_rewording(match_context):
        yield ScoreCap(
            HELD_SCORE_CAP,
            f"the old text was {quote_text(match_context.old_texts[0])}, and the new one may mean another action.",
        )
    if verb := find_missing_verb(match_context):
        yield ScoreCap(HELD_SCORE_CAP, f"it lacks the locator's verb {quote_text(verb)}.")
    if key := find_sibling_key(match_context):
        yield ScoreCap(HELD_SCORE_CAP, f"{quote_text(key)} may identify a sibling, not a renamed element.")
    if (
        match_context.get_feature(Feature.BASELINE_SYNONYM_ELSEWHERE) > 0.6
        and not match_context.get_feature(Feature.BASELINE_KEY_EQUAL)
        and match_context.get_feature(Feature.BASELINE_NEARBY_TEXT) < 0.5
    ):
        yield ScoreCap(
            HELD_SCORE_CAP, "it has a synonym of the old text and a different position, so it may be another control."
        )
    if _is_title_only_match(match_context):
        yield ScoreCap(HELD_SCORE_CAP, "only the test's title supports the match.")
    if not _is_corroborated(match_context):
        yield ScoreCap(UNCORROBORATED_SCORE_CAP, "only one kind of evidence supports the match.")
    if has_destructive_verb(extract_words(get_display_text(match_context.element))) and find_unexplained_words(
        match_context
    ):
        yield ScoreCap(DESTRUCTIVE_SCORE_CAP, "it is destructive, and its label has words that the test lacks.")
    if recorded := find_mismatched_baseline_path(match_context, path):
        yield ScoreCap(DIFFERENT_PAGE_SCORE_CAP, f"the baseline has it on `{recorded}`, and this page is `{path}`.")


def _is_title_only_match(match_context: MatchContext) -> bool:
    """A title names what a test is about, which need not be what this step acts on."""
    others = (
        Feature.WORD_COVERAGE,
        Feature.DEFINITION_WORDS_DECISIVE,
        Feature.NAMED_AND_IN_POSITION,
        Feature.HAS_EXPECTED_TEXT,
        Feature.IN_SCOPE,
        Feature.MATCHES_AMBIGUOUS_LOCATOR,
    )
    is_alone = not match_context.target.request.baseline and not any(
        map(match_context.get_feature, (*others, Feature.SCOPE_WORDS_FOUND, Feature.IN_ACTIVE_FORM))
    )
    return is_alone and match_context.get_feature(Feature.TITLE_WORDS_DECISIVE) > 0


def _is_corroborated(match_context: MatchContext) -> bool:
    if baseline := match_context.target.request.baseline:
        if match_context.get_feature(Feature.BASELINE_KEY_EQUAL) or match_context.get_feature(
            Feature.BASELINE_DESTINATION_EQUAL
        ):
            return not match_context.get_feature(Feature.BASELINE_TEXT_REPLACED)
        # Its wording says little where another element already had the same.
        said = extract_words(get_display_text(match_context.element))
        had_namesake = any(extract_words(get_display_text(other)) == said for other in baseline.similar_elements)
        doubts = (Feature.BASELINE_OTHER_ELEMENT, Feature.WORD_ON_OTHER_ELEMENT, Feature.BASELINE_SECTION_DIFFERS)
        return (
            match_context.get_feature(Feature.BASELINE_TEXT_EQUAL) == 1
            and not had_namesake
            and not any(map(match_context.get_feature, doubts))
        )
    if match_context.get_feature(Feature.RENAMED_IN_DIFF) or match_context.get_feature(Feature.FOLLOWS_RENAME):
        return True
    if match_context.target.broken_scopes or any(
        map(match_context.get_feature, (Feature.MENU_ROLE_CHANGED, Feature.OUT_OF_SCOPE, Feature.UNEXPLAINED_WORDS))
    ):
        return False
    if match_context.target.texts:
        return bool(
            match_context.get_feature(Feature.SAME_TEXT)
            and (match_context.get_feature(Feature.SAME_ROLE) or match_context.element.label)
        )
    return match_context.get_feature(Feature.TEXT_AND_KEY) > 0.85 and match_context.get_feature(Feature.SAME_WORDS) == 1


def find_mismatched_baseline_path(match_context: MatchContext, path: str) -> str:
    """The path that the baseline recorded, if it is not this page's. A preview may live under a prefix."""
    question = match_context.target.request
    if not question.baseline or not question.baseline.url_path or not path or question.locator.frame.steps:
        return ""
    old, new = (re.findall(r"[^/]+", text.lower()) for text in (question.baseline.url_path, path))
    pairs = zip(reversed(old), reversed(new), strict=False)
    is_same = bool(old) == bool(new) and all(a == b or re.search(r"[\d*]", a + b) for a, b in pairs)
    return "" if is_same else question.baseline.url_path
