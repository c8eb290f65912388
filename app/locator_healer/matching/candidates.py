"""Preselect the candidate elements of a page, and compute their features from every evidence source."""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Hashable
from dataclasses import dataclass

from locator_healer.core.observation import Element
from locator_healer.matching.element_profile import ElementProfile
from locator_healer.matching.element_properties import get_display_text
from locator_healer.matching.evidence.baseline import BaselineEvidence
from locator_healer.matching.evidence.diff import DiffEvidence
from locator_healer.matching.evidence.locator import LocatorEvidence
from locator_healer.matching.evidence.protocol import EvidenceSource
from locator_healer.matching.evidence.rename_hints import RenameHint, filter_matching_hints
from locator_healer.matching.evidence.run_renames import RunRenameEvidence
from locator_healer.matching.features import Feature, FeatureVector
from locator_healer.matching.phrase_comparison import find_closest_phrase
from locator_healer.matching.target_description import TargetDescription
from locator_healer.matching.tokenization import extract_words, normalize_text
from locator_healer.matching.word_index import PageWordIndex

MAX_CANDIDATES = 50
_NEAREST_CANDIDATE_COUNT = 15
_CHANGED_WORD_FEATURES = (
    Feature.NO_SHARED_WORD,
    Feature.WORD_REPLACED,
    Feature.UNEXPLAINED_WORDS,
    Feature.WORD_ON_OTHER_ELEMENT,
    Feature.UNRELATED_ATTRIBUTE_VALUE,
)


@dataclass(slots=True)
class MatchCandidate:
    element: Element
    features: FeatureVector
    group: Hashable
    """Candidates of one group do not compete: they are one widget, links to one place, or items of a wanted list."""
    rename_hints: list[RenameHint]
    similar_element: Element | None = None
    """The element beside the target in the baseline that this one is."""


def find_candidates(target: TargetDescription, page: PageWordIndex) -> list[MatchCandidate]:
    diff, run_renames = DiffEvidence(target, page), RunRenameEvidence(target, page)
    rename_hints = [*diff.hints, *run_renames.hints]
    elements = _preselect_elements(target, page, rename_hints)
    elements = [e for e in elements if e.visible or not _is_hidden_control_part(e, page)]
    if target.is_pointer_action and target.role in ("button", "link") and not target.request.matched_refs:
        elements = [element for element in elements if page.find_control(element)]
    fingerprint = target.request.baseline
    baseline = BaselineEvidence(fingerprint, target, page, elements) if fingerprint else None
    sources: list[EvidenceSource] = [LocatorEvidence(target, page), diff, run_renames]
    if baseline:
        sources.append(baseline)
    candidates = []
    for element in elements:
        features: FeatureVector = {}
        for source in sources:
            features |= source.compute_features(element)
        matching_hints = filter_matching_hints(rename_hints, element, page)
        if matching_hints:  # a known rename explains the words that were added and removed
            features |= dict.fromkeys(_CHANGED_WORD_FEATURES, 0)
        similar_element = baseline.find_similar_baseline_element(element) if baseline else None
        candidates.append(
            MatchCandidate(element, features, page.get_widget_ref(element), matching_hints, similar_element)
        )
    _merge_equivalent_groups(candidates, target, page)
    if is_list_target(target):
        sizes = Counter(candidate.group for candidate in candidates)
        # `:nth-child(3)` counts siblings of any kind, so it implies no minimum length of the list.
        counts_siblings = target.row_scope is not None and target.row_scope.sibling_position_refs is not None
        for candidate in candidates:
            size, position = sizes[candidate.group], min(target.descriptor.position or 0, 5)
            candidate.features[Feature.LIST_TOO_SHORT] = float(
                size <= position and not (counts_siblings or target.is_satisfied_by(candidate.element))
            )
            candidate.features[Feature.IN_LIST] = candidate.features.get(Feature.ALL_WORDS, 0) * (
                size > max(position, 1)
            )
    return candidates


def compute_list_key(element: Element, target: TargetDescription, page: PageWordIndex) -> Hashable:
    """Equal for the items of one list, as far as the locator could tell them apart."""
    reading = find_closest_phrase(element, target, page)
    said = tuple(word for word in reading.phrase.words if not word.isdigit()) if reading else element.classes[:1]
    return element.tag, element.role, tuple(said)


def is_list_target(target: TargetDescription) -> bool:
    return target.request.uses_all_matches or (target.descriptor.position is not None and bool(target.word_weights))


def _is_hidden_control_part(element: Element, page: PageWordIndex) -> bool:
    """Such as the `<title>` of a button's icon."""
    control = page.find_control(element)
    return control is not None and control.visible


def _merge_equivalent_groups(candidates: list[MatchCandidate], target: TargetDescription, page: PageWordIndex) -> None:
    is_list = is_list_target(target)
    first_group: dict[Hashable, Hashable] = {}
    joined: dict[Hashable, Hashable] = {}
    for candidate in candidates:
        element = candidate.element
        if is_list:
            candidate.group = compute_list_key(element, target, page)
        elif element.destination and target.request.kind == "action":
            key = element.destination, normalize_text(get_display_text(element))
            joined[candidate.group] = first_group.setdefault(key, candidate.group)
    for candidate in candidates:
        candidate.group = joined.get(candidate.group, candidate.group)


def _preselect_elements(
    target: TargetDescription, page: PageWordIndex, rename_hints: list[RenameHint]
) -> list[Element]:
    question = target.request
    fit = [page.elements_by_ref[ref] for ref in question.matched_refs if ref in page.elements_by_ref] or page.elements
    fit = [element for element in fit if target.supports_action(element) and _is_in_row(element, target, page)]
    if len(fit) <= MAX_CANDIDATES:
        return fit
    words = dict.fromkeys((*target.definition_words, *target.title_words), 0.3)
    words |= {word: 1 for hint in rename_hints for word in hint.words}
    words |= {word: 0.5 for text in question.expected_texts[:3] for word in extract_words(text)}
    in_record = set(target.scope_words)
    if question.baseline:
        old = ElementProfile.from_element(question.baseline.element)
        words |= (
            dict.fromkeys(old.class_words, 0.2) | dict.fromkeys(old.key_words, 0.6) | dict.fromkeys(old.text_words, 1)
        )
        in_record |= old.row_words
    hits = _score_word_matches(
        {word: share * page.get_word_rarity(word) for word, share in words.items()} | target.word_weights, page
    )
    in_scope = {element.ref for element in page.find_elements_within(target.scope_refs)} if target.scope_refs else set()

    def score_word_overlap(element: Element) -> float:
        score = hits.get(element.ref, 0) + target.is_satisfied_by(element) + 0.5 * (element.ref in in_scope)
        if score and element.clickable and (label := extract_words(get_display_text(element))):
            score += 0.5 * all(word in target.word_weights for word in label)
        if score and in_record and element.row_text:
            score += 0.3 * sum(map(page.get_word_rarity, in_record.intersection(extract_words(element.row_text))))
        return score * (1 + 0.2 * element.clickable + 0.3 * element.visible)

    promising = [(score, -index) for index, element in enumerate(fit) if (score := score_word_overlap(element))]
    chosen = {-index for _, index in heapq.nlargest(MAX_CANDIDATES, promising)}
    if question.baseline:
        box = question.baseline.element.box
        chosen.update(
            heapq.nsmallest(_NEAREST_CANDIDATE_COUNT, range(len(fit)), key=lambda index: math.dist(fit[index].box, box))
        )
    return [fit[index] for index in sorted(chosen)]


def _is_in_row(element: Element, wanted: TargetDescription, page: PageWordIndex) -> bool:
    """Return False if a respelled row key or scope shows that the locator did not mean `element`."""
    row_scope = wanted.row_scope
    if row_scope is None:
        return True
    if row_scope.other_row_refs and page.is_within(element, row_scope.other_row_refs):
        return False
    if not wanted.is_scope_renamed or row_scope.refs is None:
        return True
    if wanted.descriptor.is_positional and row_scope.target_refs and not is_list_target(wanted):
        return element.ref in row_scope.target_refs
    return page.is_within(element, row_scope.refs)


def _score_word_matches(weights: dict[str, float], page: PageWordIndex) -> dict[int, float]:
    """A word also counts for the control that its holder is part of, or wraps."""
    hits: dict[int, float] = defaultdict(float)
    for word, weight in weights.items():
        degrees: dict[int, float] = {}
        for relative, degree in sorted(page.find_related_words(word).items(), key=lambda pair: pair[1]):
            holders = page.elements_by_word.get(relative, ())
            degrees.update((holder.ref, degree) for holder in holders)
            for holder in holders if len(holders) <= MAX_CANDIDATES else ():
                for element in (page.find_control(holder), *page.get_descendants(holder, 4)):
                    if element and element.clickable:
                        degrees[element.ref] = max(degrees.get(element.ref, 0), 0.8 * degree)
        for ref, degree in degrees.items():
            hits[ref] += weight * degree
    return hits
