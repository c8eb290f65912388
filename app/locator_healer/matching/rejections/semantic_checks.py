"""Telling a control that does another job from one that was only reworded."""

from collections.abc import Iterator
from typing import NamedTuple

from locator_healer.matching.element_properties import (
    describe_element,
    extract_key_words,
    extract_keys,
    filter_distinctive_words,
    get_display_text,
    is_form_field,
    list_displayed_texts,
    quote_text,
)
from locator_healer.matching.features import Feature
from locator_healer.matching.phrase_comparison import NEUTRAL_WORDS, compare_phrase, find_closest_phrase
from locator_healer.matching.rejections.match_context import MatchContext
from locator_healer.matching.semantics import (
    SemanticConflict,
    find_action_groups,
    find_additional_action,
    find_contrasting_words,
    find_opposite_meaning,
    find_repetition_word,
    find_replaced_word,
    find_semantic_difference,
    has_destructive_verb,
    is_unrelated,
)
from locator_healer.matching.tokenization import (
    extract_words,
    find_original_spelling,
    normalize_text,
    strip_bracketed_text,
)
from locator_healer.matching.word_index import ElementPhrase


class _TextComparison(NamedTuple):
    old: str
    new: str
    conflict: SemanticConflict | None


def check_different_action(match_context: MatchContext) -> str:
    if not match_context.is_related:
        return ""
    for old, new, clash in (
        *_compare_labels(match_context),
        *_compare_keys(match_context),
        *_compare_attribute_values(match_context),
        *_compare_confirmation_field(match_context),
        *_compare_containers(match_context),
    ):
        if clash:
            before, after = find_original_spelling(clash[0], [old]), find_original_spelling(clash[1], [new])
            change = f'"{before}" became "{after}"' if before and after else f'"{before or after}" changes what it does'
            nearest = describe_element(match_context.element)
            return f"The test expects {quote_text(old)}, and the nearest match is {nearest}: {change}."
    return ""


def is_ambiguous_rewording(match_context: MatchContext) -> bool:
    """A control kept its key while its words gave way to others that may or may not mean the same."""
    label = get_display_text(match_context.element)
    if (
        _has_same_field_or_destination(match_context)
        or match_context.get_feature(Feature.RENAMED_IN_DIFF)
        or match_context.get_feature(Feature.BASELINE_LABEL_IS_TEXT)
    ):
        return False
    if (
        match_context.get_feature(Feature.SUBMITS_ACTIVE_FORM)
        and not match_context.target.word_weights
        and not has_destructive_verb(extract_words(label))
    ):
        return False  # the test asks for the form's button, whatever it says
    # To open the wrong tab or section does no harm, and the steps after it fail.
    is_all_new = match_context.element.role != "tab" and match_context.element.tag != "summary" and extract_words(label)
    return any(
        _find_replaced_label_word(old, label) or (is_all_new and is_unrelated(extract_words(old), extract_words(label)))
        for old in _find_changed_texts(match_context)
    )


def find_missing_verb(match_context: MatchContext) -> str:
    """A verb of the locator that nothing on or near it answers: `invoice-print` is not "Invoice"."""
    page, element = match_context.page, match_context.element
    if is_form_field(element) or any(
        map(
            match_context.get_feature,
            (Feature.BASELINE_TEXT_EQUAL, Feature.FOLLOWS_RENAME, Feature.BASELINE_DESTINATION_EQUAL),
        )
    ):
        return ""
    said = page.get_context_words(element).union(*(phrase.words for phrase in page.get_phrases(element)))
    verbs = [
        word
        for word in filter_distinctive_words(tuple(match_context.target.word_weights))
        if find_action_groups([word]) and word not in NEUTRAL_WORDS
    ]
    is_lost = (
        verbs
        and match_context.get_feature(Feature.LABEL_IN_LOCATOR)
        and all(said.isdisjoint(page.find_related_words(verb)) for verb in verbs)
    )
    return (
        find_original_spelling(verbs[0], (clue.value for clue in match_context.target.identifying_constraints))
        if is_lost
        else ""
    )


def find_sibling_key(match_context: MatchContext) -> str:
    """Its key, if that differs from the locator's in a word that others still have: `edit-users`, `edit-groups`."""
    page, element = match_context.page, match_context.element
    own = {word for phrase in page.get_phrases(element) for word in phrase.words}
    for clue in (
        ()
        if match_context.get_feature(Feature.BASELINE_KEY_EQUAL) or match_context.get_feature(Feature.FOLLOWS_RENAME)
        else match_context.target.identifying_constraints
    ):
        key = element.attributes.get(clue.attribute, "") if clue.attribute != "class" else ""
        if find_replaced_word(filter_distinctive_words(clue.words), filter_distinctive_words(extract_key_words(key))):
            lost = (
                word for word in filter_distinctive_words(clue.words) if own.isdisjoint(page.find_related_words(word))
            )
            if any(h.clickable for word in lost for h in page.elements_by_word.get(word, ())):
                return key
    return ""


def find_unexplained_words(match_context: MatchContext) -> tuple[str, ...]:
    """Those of its label that neither the locator, the test, its surroundings nor the baseline account for."""
    label = get_display_text(match_context.element)
    found = compare_phrase(
        ElementPhrase("text", label, extract_words(label)),
        match_context.element,
        match_context.target,
        match_context.page,
    ).unexplained_words
    return tuple(word for word in found if not any(word in extract_words(old) for old in match_context.old_texts))


def _find_changed_texts(match_context: MatchContext) -> list[str]:
    shown = set(map(normalize_text, list_displayed_texts(match_context.element)))
    is_kept = any(normalize_text(old) in shown for old in match_context.old_texts)
    return [] if is_kept or match_context.target.reads_content else match_context.old_texts


def _has_same_field_or_destination(match_context: MatchContext) -> bool:
    """What a field submits and where a link leads say more than their labels do."""
    if not is_form_field(match_context.element):
        return bool(match_context.get_feature(Feature.BASELINE_DESTINATION_EQUAL))
    if match_context.target.request.baseline:
        return bool(match_context.get_feature(Feature.BASELINE_KEY_EQUAL))
    reading = find_closest_phrase(match_context.element, match_context.target, match_context.page)
    return reading is not None and reading.phrase.source == "key" and match_context.get_feature(Feature.SAME_WORDS) == 1


def _compare_labels(match_context: MatchContext) -> Iterator[_TextComparison]:
    label = get_display_text(match_context.element)
    is_anchored = (
        _has_same_field_or_destination(match_context)
        or match_context.get_feature(Feature.BASELINE_KEY_EQUAL)
        or match_context.get_feature(Feature.RENAMED_IN_DIFF)
    )
    compare = (
        find_opposite_meaning
        if match_context.get_feature(Feature.BASELINE_DESTINATION_EQUAL)
        else find_semantic_difference
    )
    for old in _find_changed_texts(match_context):
        before, after = (
            strip_bracketed_text(text) if _has_same_field_or_destination(match_context) else text
            for text in (old, label)
        )
        yield _TextComparison(old, label, compare(extract_words(before), extract_words(after)))
        if not match_context.get_feature(Feature.BASELINE_KEY_EQUAL) and len(extract_words(label)) < 6:
            yield _TextComparison(old, label, find_additional_action(extract_words(old), label))
        if not is_anchored or has_destructive_verb(extract_words(label)):
            yield _TextComparison(old, label, _find_replaced_label_word(old, label))


def _find_replaced_label_word(old: str, new: str) -> SemanticConflict | None:
    """A remark in brackets may be lost or replaced, as "(kg)" by "(lb)". A new one replaces nothing."""
    main, new_main = extract_words(strip_bracketed_text(old)), extract_words(strip_bracketed_text(new))
    if main == new_main or "(" not in new:
        return find_replaced_word(extract_words(old), extract_words(new))
    return find_replaced_word(main, new_main)


def _compare_keys(match_context: MatchContext) -> Iterator[_TextComparison]:
    """With no old label to go by, the old id has to tell the job."""
    wanted, element = match_context.target, match_context.element
    clues = [clue for clue in wanted.identifying_constraints if clue.source != "text"]
    if not clues or match_context.old_texts:
        return
    old, words = (
        " ".join(clue.value for clue in clues),
        filter_distinctive_words(tuple(w for clue in clues for w in clue.words)),
    )
    if reading := find_closest_phrase(element, wanted, match_context.page):
        yield _TextComparison(
            old, reading.phrase.value, find_semantic_difference(words, filter_distinctive_words(reading.phrase.words))
        )
    if not match_context.get_feature(Feature.ALL_WORDS):
        own = (
            *extract_words(element.section),
            *(word for key in extract_keys(element) for word in extract_key_words(key)),
        )
        yield _TextComparison(
            old,
            " ".join((element.section, *extract_keys(element))),
            find_contrasting_words([w for w in words if not (w.isdigit() or find_action_groups([w]))], own),
        )
    if element.clickable:
        label = get_display_text(element)
        yield _TextComparison(
            old, label, find_opposite_meaning([word for word in words if not word.isdigit()], extract_words(label))
        )
        if match_context.get_feature(Feature.SAME_WORDS) < 1:
            yield _TextComparison(old, label, find_additional_action((*words, *wanted.definition_words), label))
        named, strange = wanted.definition_words, find_unexplained_words(match_context)
        if (
            named
            and strange
            and has_destructive_verb(extract_words(label))
            and not match_context.get_feature(Feature.DEFINITION_WORDS)
        ):
            yield _TextComparison(wanted.request.definition_names[0], label, (named[0], strange[0]))


def _compare_attribute_values(match_context: MatchContext) -> Iterator[_TextComparison]:
    """The same label does not make up for a key that says the opposite: `deploy-staging`, `deploy-production`."""
    for clue in match_context.target.identifying_constraints:
        if (
            clue.source != "text"
            and clue.attribute != "class"
            and (key := match_context.element.attributes.get(clue.attribute))
        ):
            before, after = (
                [word for word in words if not word.isdigit()] for words in (clue.words, extract_key_words(key))
            )
            yield _TextComparison(clue.value, key, find_contrasting_words(before, after))


def _compare_confirmation_field(match_context: MatchContext) -> Iterator[_TextComparison]:
    """A field and the one that asks for it again share every other word."""
    if (
        match_context.element.editable
        and match_context.target.word_weights
        and not match_context.get_feature(Feature.BASELINE_KEY_EQUAL)
    ):
        old = " ".join(
            (*match_context.old_texts, *(clue.value for clue in match_context.target.identifying_constraints))
        )
        new = " ".join(
            (
                get_display_text(match_context.element),
                *(match_context.element.attributes.get(name, "") for name in ("id", "name")),
            )
        )
        before, after = (find_repetition_word(extract_words(text)) for text in (old, new))
        said = match_context.old_texts or [clue.value for clue in match_context.target.identifying_constraints]
        yield _TextComparison(said[0], new, (before, after) if bool(before) != bool(after) else None)


def _compare_containers(match_context: MatchContext) -> Iterator[_TextComparison]:
    around = match_context.page.get_context_words(match_context.element)
    for head in match_context.target.broken_scopes:
        old = " ".join(clue.value for clue in head.constraints if clue.words)
        yield _TextComparison(
            old, " ".join(sorted(around)), find_contrasting_words([w for w in head.words if not w.isdigit()], around)
        )
