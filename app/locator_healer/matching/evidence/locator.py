"""Evidence from the old locator and its test."""

import re
from collections.abc import Collection
from itertools import islice

from rapidfuzz.distance import Indel

from locator_healer.core.observation import Element
from locator_healer.locators.volatility import is_generated_token
from locator_healer.matching.element_properties import (
    extract_key_words,
    extract_row_words,
    filter_distinctive_words,
    get_display_text,
    get_element_kinds,
    get_role_kinds,
    is_form_field,
    is_menu_role,
)
from locator_healer.matching.features import Feature, FeatureVector
from locator_healer.matching.phrase_comparison import (
    PhraseComparison,
    WordWeights,
    compute_word_coverage,
    compute_word_match,
    compute_word_weights,
    find_closest_phrase,
)
from locator_healer.matching.semantics import find_action_groups, is_contrast_word, is_generic_label
from locator_healer.matching.target_constraints import TargetConstraint
from locator_healer.matching.target_description import BrokenScope, TargetDescription
from locator_healer.matching.tokenization import extract_words, normalize_text, parse_stems, strip_bracketed_text
from locator_healer.matching.word_index import MAX_SHORT_TEXT_LENGTH, ElementPhrase, PageWordIndex

# A tab that is gone while the other tabs remain did not become a button.
_GROUP_ITEM_ROLES = ("tab", "menuitem", "option", "radio", "treeitem", "columnheader")
_MISSING_SCOPE_FEATURES = {
    "text": Feature.SCOPE_TEXT_MISSING,
    "key": Feature.SCOPE_KEY_MISSING,
    "class": Feature.SCOPE_CLASS_MISSING,
}
_TOGGLE_WORDS = parse_stems("hide collapse close")
_CLAUSE_CONNECTOR = re.compile(r"\b(as|and|by|of|via|with|without|to|from|for)\b|&")


class LocatorEvidence:
    def __init__(self, target: TargetDescription, page: PageWordIndex) -> None:
        self._target = target
        self._page = page

    def compute_features(self, candidate: Element) -> FeatureVector:
        return _compute_features(candidate, self._target, self._page)


def _compute_features(element: Element, target: TargetDescription, page: PageWordIndex) -> FeatureVector:
    own, context = compute_word_weights(page.get_phrases(element)), page.get_context_words(element)
    around = dict.fromkeys((*context, *extract_words(element.adjacent_label)), 0.5)
    around |= dict.fromkeys((*extract_row_words(element), *extract_words(element.section)), 0.7) | own
    features = _compute_kind_features(element, target, page) | _compute_location_features(
        element, target, page, context | own.keys()
    )
    if target.word_weights:
        features |= _compute_word_features(element, target, page, around)
    others = [
        clue
        for clue in target.satisfiable_constraints
        if clue not in target.identifying_constraints and clue.source != "shape"
    ]
    if others:
        features[Feature.STYLE_CONSTRAINTS_FAILED] = sum(not clue.is_satisfied_by(element) for clue in others) / len(
            others
        )
    if target.style_words:
        features[Feature.STYLE_WORDS] = compute_word_coverage(dict.fromkeys(target.style_words, 1), own, page)
    # Where the locator cannot tell the candidates apart, the test's words have to.
    undecided = (
        target.request.matched_refs or sum(target.word_weights.values()) < 0.5 or target.is_satisfied_by(element)
    )
    return features | _compute_test_hint_features(element, target, page, own, around, is_decisive=bool(undecided))


def compute_scope_coverage(
    element: Element, broken_scope: BrokenScope, page: PageWordIndex, context: Collection[str]
) -> float:
    """The share of a broken leading part's words that are still around the element."""
    wrappers = () if element.row_text else islice(page.iter_ancestors(element), 2)
    close = (extract_words(wrapper.text) for wrapper in wrappers if len(wrapper.text) < MAX_SHORT_TEXT_LENGTH)
    around = dict.fromkeys(
        set(context).union(extract_words(element.adjacent_label * (not element.row_text)), *close), 1.0
    )
    return compute_word_coverage({word: page.get_word_rarity(word) for word in broken_scope.words}, around, page)


def _compute_word_features(
    element: Element, target: TargetDescription, page: PageWordIndex, context_weights: WordWeights
) -> FeatureVector:
    weights, phrases = target.word_weights, page.get_phrases(element)
    reading = find_closest_phrase(element, target, page)
    found = compute_word_coverage(weights, context_weights, page)
    in_text = compute_word_coverage(
        weights, compute_word_weights(p for p in phrases if p.source in ("text", "caption")), page
    )
    in_keys = compute_word_coverage(
        weights, compute_word_weights(p for p in phrases if p.source in ("key", "class")), page
    )
    texts = set(map(normalize_text, target.texts))
    features = {
        Feature.LOCATOR_HAS_WORDS: 1,
        Feature.WORD_COVERAGE: found,
        Feature.SAME_TEXT: float(any(normalize_text(p.value) in texts for p in phrases if p.source == "text")),
        Feature.SPELLING_SIMILARITY: max(
            (
                _compute_spelling_similarity(c.value, p.value)
                for c in target.identifying_constraints
                for p in phrases
                if p.source == c.source
            ),
            default=0,
        ),
        Feature.TEXT_AND_KEY: min(in_text, in_keys),
        Feature.SATISFIES_CONSTRAINTS: float(
            all(clue.is_satisfied_by(element) for clue in target.identifying_constraints)
        ),
        Feature.TEXT_CHANGED: (1 - in_text) * bool(texts and get_display_text(element)),
        Feature.ONLY_SYNONYMS: float(found > 0 and not any(word in weights for p in phrases for word in p.words)),
        **_compute_attribute_features(element, target, page, in_text),
        Feature.WORD_ON_OTHER_ELEMENT: _compute_word_elsewhere_feature(target, page, context_weights),
    }
    features |= _compute_phrase_features(reading, element, target, found) if reading else {Feature.NO_SHARED_WORD: 1}
    label = filter_distinctive_words(extract_words(strip_bracketed_text(get_display_text(element))))
    if reading and reading.coverage <= 0.75 and label and weights.keys() >= set(label):
        features[Feature.LABEL_IN_LOCATOR] = float(element.clickable)
    features[Feature.CONTRAST_WORD_MISSING] = float(
        any(is_contrast_word(w) and not compute_word_match(w, context_weights, page) for w in weights)
    )
    features[Feature.KEY_EXTENDED] = float(
        any(_is_key_subsequence(clue, p) for clue in target.identifying_constraints for p in phrases)
    )
    if reading and (
        features[Feature.SHORTENED] or features[Feature.VERB_KEPT] or features.get(Feature.LABEL_IN_LOCATOR)
    ):
        features[Feature.SHORTENED_LABEL_AMBIGUOUS] = float(_is_subset_of_other_label(element, reading, page))
    telling_enough = min(1, sum(weights.values()) / 0.6)
    return {name: value * telling_enough for name, value in features.items()}


def _compute_phrase_features(
    comparison: PhraseComparison, element: Element, target: TargetDescription, word_coverage: float
) -> FeatureVector:
    phrase, is_whole = comparison.phrase, comparison.coverage > 0.75
    is_shortened = not is_whole and comparison.extra_word_ratio <= 0.15 and phrase.source != "class"
    # A key often gains a prefix. Words that the user sees too say that it is something else.
    is_shown = not set(comparison.unexplained_words).isdisjoint(extract_words(get_display_text(element)))
    first = next(iter(filter_distinctive_words(tuple(target.word_weights))), "")
    old_clauses, new_clauses = (
        bool(_CLAUSE_CONNECTOR.search(normalize_text(text))) for text in (" ".join(target.texts), phrase.value)
    )
    return {
        Feature.ALL_WORDS: max(0, comparison.coverage - 0.6) / 0.4,
        Feature.SAME_WORDS: (0.7 if comparison.extra_word_ratio else 1)
        * (is_whole and not comparison.unexplained_words),
        Feature.SAME_SOURCE: comparison.coverage
        * any(clue.source == phrase.source for clue in target.identifying_constraints),
        Feature.UNEXPLAINED_WORDS: comparison.extra_word_ratio * (is_shown or not is_whole),
        Feature.EXTRA_VISIBLE_WORDS if is_shown else Feature.EXTRA_KEY_WORDS: float(
            is_whole and bool(comparison.unexplained_words)
        ),
        Feature.WORD_REPLACED: min(1, 4 * max(0, 0.85 - word_coverage)) * bool(comparison.unexplained_words),
        Feature.SHORTENED: float(is_shortened and first in phrase.words),
        Feature.VERB_KEPT: float(
            is_shortened and bool(find_action_groups(target.word_weights) & find_action_groups(phrase.words))
        ),
        Feature.CLAUSE_DROPPED: float(not is_whole and old_clauses and not new_clauses),
    }


def _compute_attribute_features(
    element: Element, target: TargetDescription, page: PageWordIndex, text_coverage: float
) -> FeatureVector:
    """What the element has in the very attribute that the locator reads."""
    features = {}
    for name in (clue.attribute for clue in target.identifying_constraints if clue.attribute not in ("", "class")):
        if words := filter_distinctive_words(extract_key_words(element.attributes.get(name, ""))):
            is_unrelated = (
                not compute_word_coverage(target.word_weights, dict.fromkeys(words, 1.0), page) and not text_coverage
            )
            features[Feature.UNRELATED_ATTRIBUTE_VALUE] = float(
                is_unrelated and not is_generated_token(element.attributes[name])
            )
        elif name not in ("id", "name", "href"):
            features[Feature.LACKS_ATTRIBUTE] = float(page.count_controls_with_attribute(name) > 2)
    return features


def _is_key_subsequence(constraint: TargetConstraint, phrase: ElementPhrase) -> bool:
    """As `day-number` is in `daygrid-day-number`: a prefix or a suffix was added, and the rest is as it was."""
    old, new = constraint.words, phrase.words
    if (
        constraint.source == "text"
        or phrase.source != constraint.source
        or not filter_distinctive_words(old)
        or len(new) < len(old)
    ):
        return False
    rest = iter(new)
    return all(word in rest for word in old)


def _is_subset_of_other_label(element: Element, comparison: PhraseComparison, page: PageWordIndex) -> bool:
    """ "Insert" is no short form of "Insert template" on a page that also has "Insert link"."""
    kept = set(filter_distinctive_words(extract_words(get_display_text(element)) or comparison.phrase.words))
    others = (other for word in sorted(kept)[:1] for other in page.elements_by_word.get(word, ())[:30])
    return any(
        other.clickable
        and other.visible
        and kept < set(extract_words(get_display_text(other)))
        and page.get_widget_ref(other) != page.get_widget_ref(element)
        for other in others
    )


def _compute_spelling_similarity(old: str, new: str) -> float:
    """Unlike the words, this sees their order."""
    return max(0, 2 * Indel.normalized_similarity(*(re.sub(r"[\W_]", "", text.lower()) for text in (old, new))) - 1)


def _compute_word_elsewhere_feature(
    target: TargetDescription, page: PageWordIndex, context_weights: WordWeights
) -> float:
    """`#guest-email` is not the plain "Email" while `#guest-name` shows that the guest form is somewhere else."""
    lost = (
        w
        for w in filter_distinctive_words(tuple(target.word_weights))
        if not compute_word_match(w, context_weights, page) and not target.texts
    )
    return float(
        any(
            word in extract_key_words(holder.attributes.get(name, ""))
            for word in lost
            for holder in page.elements_by_word.get(word, ())[:20]
            for name in ("id", "name", target.request.dialect.test_id_attribute, "class" * holder.clickable)
        )
    )


def _compute_kind_features(element: Element, target: TargetDescription, page: PageWordIndex) -> FeatureVector:
    kinds, control = get_element_kinds(element), page.find_control(element)
    baseline = target.request.baseline
    was_inert = (
        not baseline.element.clickable
        if baseline
        else target.descriptor.is_positional or element.tag == target.descriptor.tag
    )
    by_label = any(clue.property_name in ("label", "placeholder") for clue in target.identifying_constraints)
    asks_for_field = target.descriptor.tag == "input" and not target.role
    is_other_kind = (
        bool(target.role and not kinds & get_role_kinds(target.role))
        or (by_label and not (element.label or element.clickable))
        or (asks_for_field and not element.clickable)
    )
    return {
        Feature.SAME_ROLE: float(
            (bool(target.role) and element.role == target.role) or element.tag == target.descriptor.tag
        ),
        Feature.HINTED_ROLE: float(bool(target.hinted_role and kinds & get_role_kinds(target.hinted_role))),
        Feature.DIFFERENT_KIND: float(is_other_kind),
        Feature.LEFT_ROLE_GROUP: float(
            target.role in _GROUP_ITEM_ROLES and element.role != target.role and page.has_visible_role(target.role)
        ),
        Feature.MENU_ROLE_CHANGED: float(bool(target.role) and is_menu_role(target.role) != is_menu_role(element.role)),
        Feature.NOT_INTERACTIVE: float(target.is_pointer_action and control is None and not was_inert),
        Feature.PART_OF_CONTROL: float(control is not None and control is not element),
        Feature.ACCEPTS_INPUT: float(
            is_form_field(element) and not target.is_pointer_action and target.request.kind == "action"
        ),
    }


def _compute_location_features(
    element: Element, target: TargetDescription, page: PageWordIndex, context: Collection[str]
) -> FeatureVector:
    question, is_behind = target.request, page.is_behind_dialog(element)
    left, _, width, _ = element.box
    features = {
        Feature.MATCHES_AMBIGUOUS_LOCATOR: float(element.ref in question.matched_refs),
        Feature.BEHIND_DIALOG: float(is_behind),
        Feature.IN_DIALOG: float(page.is_blocked and not is_behind),
        Feature.OFF_SCREEN: float(element.visible and left + width < 0),
    }
    if target.scope_refs is not None and not page.is_within(element, target.scope_refs):
        features[Feature.OUT_OF_SCOPE] = 1
    # A position alone does not identify the element that is there now, unless only its scope was renamed.
    if target.word_weights or not target.descriptor.is_positional or target.is_scope_renamed:
        features[Feature.IN_SCOPE] = float(target.scope_refs is not None and Feature.OUT_OF_SCOPE not in features)
        features[Feature.MATCHES_LAST_SEGMENT] = float(target.is_satisfied_by(element) and not question.matched_refs)
    if target.is_scope_renamed:
        features[Feature.SCOPE_WORDS_FOUND] = 1
    for head in (head for head in target.broken_scopes if head.words and not target.is_scope_renamed):
        found, lost = compute_scope_coverage(element, head, page, context), _MISSING_SCOPE_FEATURES[head.source]
        features[Feature.SCOPE_WORDS_FOUND] = max(found, features.get(Feature.SCOPE_WORDS_FOUND, 0))
        features[lost] = max(1 - found, features.get(lost, 0))
    own = set(extract_words(get_display_text(element)))
    if touched := [page.elements_by_ref[ref] for ref in question.interacted_refs if ref in page.elements_by_ref]:
        features[Feature.ALREADY_USED] = float(
            page.get_widget_ref(element) in map(page.get_widget_ref, touched) and not _TOGGLE_WORDS & own
        )
        if form := next((ancestor for ancestor in page.iter_ancestors(touched[-1]) if ancestor.tag == "form"), None):
            features[Feature.IN_ACTIVE_FORM] = float(page.is_within(element, frozenset({form.ref})))
            features[Feature.SUBMITS_ACTIVE_FORM] = (
                features[Feature.IN_ACTIVE_FORM]
                * (element.attributes.get("type") == "submit")
                * target.is_pointer_action
            )
    if is_generic_label(extract_words(get_display_text(element))) and not (
        features.get(Feature.IN_ACTIVE_FORM) or features[Feature.IN_DIALOG]
    ):
        is_astray = features.get(Feature.SCOPE_KEY_MISSING, 0) > 0.9 and bool(element.section)
        features[Feature.GENERIC_LABEL_OUT_OF_SCOPE] = float(is_astray or Feature.OUT_OF_SCOPE in features)
    return features


def _compute_test_hint_features(
    element: Element,
    target: TargetDescription,
    page: PageWordIndex,
    own_words: WordWeights,
    context_weights: WordWeights,
    *,
    is_decisive: bool,
) -> FeatureVector:
    def compute_word_coverage(words: tuple[str, ...]) -> float:
        return min(
            1, sum(page.get_word_rarity(word) * compute_word_match(word, context_weights, page) for word in words) / 1.2
        )

    features = {
        Feature.DEFINITION_WORDS_DECISIVE if is_decisive else Feature.DEFINITION_WORDS: compute_word_coverage(
            target.definition_words
        ),
        Feature.TITLE_WORDS_DECISIVE if is_decisive else Feature.TITLE_WORDS: compute_word_coverage(target.title_words),
        Feature.LATER_STEP_WORDS: compute_word_coverage(target.later_step_words),
    }
    if name := extract_words(get_display_text(element)):
        said = dict.fromkeys((*target.definition_words, *target.title_words, *target.word_weights), 1.0)
        if any(word in own_words for word in said.keys() - target.word_weights.keys()):
            features[Feature.NAMED_BY_TEST] = float(all(compute_word_match(word, said, page) for word in name))
    if features.get(Feature.NAMED_BY_TEST) and target.position:
        holders = (element, *islice(page.iter_ancestors(element), 1))
        features[Feature.NAMED_AND_IN_POSITION] = float(
            any(holder.position == target.position + 1 for holder in holders)
        )
    if expected := [normalize_text(text) for text in target.request.expected_texts if text.strip()]:
        features |= _compute_expected_text_features(element, expected, page)
    return features


def _compute_expected_text_features(element: Element, expected: list[str], page: PageWordIndex) -> FeatureVector:
    if element.tag == "select":
        options = {
            normalize_text(text)
            for e in page.get_descendants(element)
            for text in (e.text, e.attributes.get("value", ""))
        }
        return {Feature.HAS_EXPECTED_TEXT if options.intersection(expected) else Feature.LACKS_EXPECTED_TEXT: 1}
    shows = normalize_text(element.text)
    if shown := [text for text in expected if text in shows]:
        return {Feature.HAS_EXPECTED_TEXT: max(0.3, min(1, sum(map(len, shown)) / len(shows)))}
    return {Feature.LACKS_EXPECTED_TEXT: float(not is_form_field(element))}
