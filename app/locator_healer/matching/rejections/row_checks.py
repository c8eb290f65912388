"""Telling a missing record from a broken locator: the row or item is gone, and its siblings are not."""

from collections.abc import Sequence

from locator_healer.matching.element_properties import (
    extract_key_words,
    extract_keys,
    extract_row_words,
    filter_distinctive_words,
    get_display_text,
    get_role_kinds,
    quote_text,
)
from locator_healer.matching.evidence.locator import compute_scope_coverage
from locator_healer.matching.features import Feature
from locator_healer.matching.phrase_comparison import compute_word_match, compute_word_weights
from locator_healer.matching.rejections.match_context import MatchContext
from locator_healer.matching.tokenization import OPTIONAL_WORDS, extract_words, normalize_text
from locator_healer.matching.word_index import PageWordIndex

_ROW_TAGS = ("tr", "li", "td", "option", "article")
_ROW_TAGS_AND_ROLES = (*_ROW_TAGS, "row", "listitem")


def check_missing_row(match_context: MatchContext) -> str:
    for head in () if _matches_baseline_row(match_context) else match_context.target.broken_scopes:
        if head.position is not None and any(
            clue.source != "shape" or clue.value in _ROW_TAGS_AND_ROLES for clue in head.constraints
        ):
            return describe_missing_list_item(head.position, head.sibling_count)
    for check in (
        _find_missing_scope_row,
        _find_missing_numbered_key,
        _find_missing_row_label,
        _find_missing_item,
        _find_missing_baseline_row,
    ):
        if what := check(match_context):
            return f"The page has no row or item for {quote_text(what)}, although it has other ones."
    return ""


def describe_missing_list_item(position: int, length: int) -> str:
    return f"The test expects item {position + 1 if position >= 0 else position} of a list that has {length}."


def _matches_baseline_row(match_context: MatchContext) -> bool:
    """It reads as it did and is in the row that it was in, so only its number changed."""
    return (
        match_context.get_feature(Feature.BASELINE_TEXT_EQUAL) == 1
        and match_context.best_candidate.candidate.features.get(Feature.BASELINE_ROW, 1) > 0.9
    )


def _find_missing_scope_row(match_context: MatchContext) -> str:
    """The chain starts at a row that it names by text or number."""
    page, element = match_context.page, match_context.element
    for head in () if match_context.target.is_scope_renamed else match_context.target.broken_scopes:
        by_number = any(word.isdigit() for word in head.words)
        if head.is_dialog or not (
            head.sibling_count or (by_number and _has_key_with_different_number(head.words, page))
        ):
            continue
        is_row = by_number or (head.source == "text" and bool(element.row_text or not match_context.is_plausible))
        if (
            is_row
            and compute_scope_coverage(
                element, head, page, page.get_context_words(element).union(extract_words(get_display_text(element)))
            )
            < 0.9
        ):
            return next((clue.value for clue in head.constraints if clue.source == "text"), head.constraints[0].value)
    return ""


def _find_missing_numbered_key(match_context: MatchContext) -> str:
    """`#order-7` is gone, and `#order-8` is there."""
    if _matches_baseline_row(match_context):
        return ""
    own = {word for phrase in match_context.page.get_phrases(match_context.element) for word in phrase.words}
    for clue in (clue for clue in match_context.target.identifying_constraints if clue.source != "text"):
        if not own.issuperset(word for word in clue.words if word.isdigit()) and _has_key_with_different_number(
            clue.words, match_context.page
        ):
            return clue.value
    return ""


def _has_key_with_different_number(words: Sequence[str], page: PageWordIndex) -> bool:
    shape = [word for word in words if not word.isdigit()]
    others = (
        extract_key_words(key)
        for word in shape[:1]
        for holder in page.elements_by_word.get(word, ())
        for key in extract_keys(holder)
    )
    return any(
        other != tuple(words) and len(other) > len(shape) and [w for w in other if not w.isdigit()] == shape
        for other in others
    )


def _find_missing_row_label(match_context: MatchContext) -> str:
    """ "Edit Ada" is gone, and the match is "Edit Bo" in the row of Bo."""
    page, row = match_context.page, extract_row_words(match_context.element)
    phrases = page.get_phrases(match_context.element)
    around = dict.fromkeys(row, 1.0) | compute_word_weights(phrases)
    for clue in (
        match_context.target.identifying_constraints if row and match_context.element.role != "columnheader" else ()
    ):
        old = set(clue.words)
        if all(
            compute_word_match(word, around, page)
            for word in filter_distinctive_words(clue.words)
            if word not in OPTIONAL_WORDS
        ):
            continue
        for new in (set(phrase.words) for phrase in phrases if phrase.source == clue.source):
            if (
                filter_distinctive_words(tuple(old & new))
                and new - old
                and new - old <= row
                and not match_context.get_feature(Feature.BASELINE_KEY_EQUAL)
            ):
                return clue.value
    return ""


def _find_missing_item(match_context: MatchContext) -> str:
    """The target is itself a row, cell or item that it names by text."""
    wanted = match_context.target
    texts = [clue for clue in wanted.identifying_constraints if clue.source == "text"]
    rest = [clue for clue in wanted.constraints if clue.source != "text"]
    is_record = wanted.descriptor.tag in _ROW_TAGS or bool(get_role_kinds(wanted.role) & {"record", "cell"})
    is_record = is_record and wanted.role != "columnheader"
    is_filtered = any(clue.property_name == "inner text" for clue in texts) and any(
        clue.source != "shape" for clue in rest
    )
    if not texts or not (is_record or (is_filtered and not match_context.element.clickable)):
        return ""
    if match_context.get_feature(Feature.ALL_WORDS) > 0.9 or any(
        clue in wanted.satisfiable_constraints for clue in texts
    ):
        return ""
    return (
        texts[0].value
        if any(all(clue.is_satisfied_by(element) for clue in rest) for element in match_context.page.elements)
        else ""
    )


def _find_missing_baseline_row(match_context: MatchContext) -> str:
    """The baseline had the same control in several rows, and the best match is in another row than the target was."""
    baseline = match_context.target.request.baseline
    if (
        not baseline
        or not baseline.element.row_text
        or baseline.match_count > 1
        or match_context.target.descriptor.is_positional
    ):
        return ""
    old, new = baseline.element, match_context.element
    twins = [
        e
        for e in baseline.similar_elements
        if normalize_text(get_display_text(e)) == normalize_text(get_display_text(old)) and e.row_text != old.row_text
    ]
    own = extract_row_words(old).difference(*map(extract_row_words, twins))
    if (
        not twins
        or not own
        or not new.row_text
        or normalize_text(get_display_text(new)) != normalize_text(get_display_text(old))
    ):
        return ""
    is_other_row = len(own & extract_row_words(new)) <= len(own) / 2
    return (
        old.row_text
        if is_other_row
        and not (
            match_context.get_feature(Feature.BASELINE_KEY_EQUAL)
            or match_context.get_feature(Feature.BASELINE_DESTINATION_EQUAL)
        )
        else ""
    )
