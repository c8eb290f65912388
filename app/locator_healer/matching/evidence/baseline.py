"""Evidence from the baseline: how far an element resembles the recorded one, or one of its recorded look-alikes."""

import math
import re
from collections.abc import Sequence

from rapidfuzz.distance import Indel

from locator_healer.baseline.storage import Fingerprint
from locator_healer.core.observation import Element
from locator_healer.matching.element_profile import ElementProfile, WordSet, extract_distinctive_words
from locator_healer.matching.element_properties import (
    extract_keys,
    get_display_text,
    get_element_kinds,
    get_last_url_segment,
    is_form_field,
    list_displayed_texts,
)
from locator_healer.matching.features import Feature, FeatureVector
from locator_healer.matching.phrase_comparison import compute_word_coverage
from locator_healer.matching.semantics import is_generic_label
from locator_healer.matching.target_description import TargetDescription
from locator_healer.matching.tokenization import extract_words, normalize_text, strip_bracketed_text
from locator_healer.matching.word_index import PageWordIndex

_MAX_ANCESTORS = 6
_LANDMARK_TAGS = ("header", "footer", "nav", "aside", "main", "form", "table")
_MIN_ASSIGNMENT_MARGIN = 0.5


class BaselineEvidence:
    def __init__(
        self, recorded: Fingerprint, target: TargetDescription, page: PageWordIndex, candidates: Sequence[Element]
    ) -> None:
        self._page, self._old = page, ElementProfile.from_element(recorded.element)
        self._is_content = target.reads_content
        self._old_path = [*reversed(recorded.ancestors), recorded.element]
        self._old_ancestor_words = _extract_ancestor_words(self._old_path)
        self._profiles = {element.ref: ElementProfile.from_element(element) for element in candidates}
        self._assignments: dict[int, tuple[float, Element]] = {}
        for look_alike in map(
            ElementProfile.from_element, recorded.similar_elements if recorded.match_count == 1 else ()
        ):
            self._assign_similar_element(look_alike)

    def find_similar_baseline_element(self, element: Element) -> Element | None:
        """The recorded look-alike that this element clearly is, if any."""
        leaning, look_alike = self._assignments.get(self._page.get_widget_ref(element), (0, None))
        return look_alike if leaning >= _MIN_ASSIGNMENT_MARGIN else None

    def compute_features(self, candidate: Element) -> FeatureVector:
        old, new = self._old, self._profiles[candidate.ref]
        features = {
            **self._compute_text_features(old, new),
            **self._compute_key_features(old, new),
            **self._compute_context_features(old, new),
            **_compute_geometry_features(old.element, candidate),
            Feature.BASELINE_TAG_EQUAL: float(old.element.tag == candidate.tag),
            Feature.BASELINE_ROLE_EQUAL: float(old.element.role == candidate.role),
            Feature.BASELINE_KIND_DIFFERS: float(not get_element_kinds(old.element) & get_element_kinds(candidate)),
            Feature.BASELINE_NOT_INTERACTIVE: float(
                old.element.clickable and self._page.find_control(candidate) is None
            ),
            Feature.BASELINE_OTHER_ELEMENT: self._assignments.get(self._page.get_widget_ref(candidate), (0,))[0],
        }
        # Two independent things that agree say more than their sum, and outweigh a third that changed.
        said = min(features.get(Feature.BASELINE_TEXT_RECALL, 0), features.get(Feature.BASELINE_TEXT_PRECISION, 0))
        placed = features[Feature.BASELINE_X] * features[Feature.BASELINE_HEIGHT]
        features[Feature.BASELINE_TEXT_AND_POSITION] = said * placed
        if old.text_words and new.text_words and old.text_words.isdisjoint(new.text_words):
            features[Feature.BASELINE_SYNONYM_ELSEWHERE] = said * (1 - features[Feature.BASELINE_POSITION])
        # What a field submits and where a link leads say more than their labels do.
        if features.get(Feature.BASELINE_DESTINATION_EQUAL) or (
            features[Feature.BASELINE_KEY_EQUAL] and is_form_field(candidate)
        ):
            features[Feature.BASELINE_RELABELED] = features.pop(Feature.BASELINE_TEXT_REPLACED, 0)
        return features

    def _assign_similar_element(self, similar_profile: ElementProfile) -> None:
        """A look-alike accounts for the candidates that it fits best, where they are more like it than the target."""
        old = self._old
        if old.element.destination and (similar_profile.element.destination, similar_profile.text_words) == (
            old.element.destination,
            old.text_words,
        ):
            return
        fits = {ref: similar_profile.compute_similarity(sketch) for ref, sketch in self._profiles.items()}
        floor = max(0.4, max(fits.values(), default=0) - 0.05)
        for sketch in (self._profiles[ref] for ref, fit in fits.items() if fit >= floor):
            leaning, widget = (
                sketch.compute_similarity_margin(similar_profile, old),
                self._page.get_widget_ref(sketch.element),
            )
            if leaning > self._assignments.get(widget, (0,))[0]:
                self._assignments[widget] = leaning, similar_profile.element

    def _compute_coverage(self, words: WordSet, others: WordSet) -> float:
        """How much of `words` is among `others`, rare words counting for more."""
        weights = {word: self._page.get_word_rarity(word) for word in sorted(words)}
        return compute_word_coverage(weights, dict.fromkeys(others, 1.0), self._page) if others else 0

    def _compute_overlap(self, one: WordSet, other: WordSet) -> float:
        rarity = self._page.get_word_rarity
        return 2 * sum(map(rarity, one & other)) / (sum(map(rarity, one)) + sum(map(rarity, other)) or 1)

    def _compute_text_features(self, old: ElementProfile, new: ElementProfile) -> FeatureVector:
        before, after = normalize_text(get_display_text(old.element)), normalize_text(get_display_text(new.element))
        if not before:
            return {Feature.BASELINE_NO_TEXT: 1, Feature.BASELINE_BOTH_NO_TEXT: float(not after)}
        old_texts, new_texts = list_displayed_texts(old.element), list_displayed_texts(new.element)
        kept = self._compute_coverage(old.text_words, new.text_words.union(*map(extract_words, new_texts)))
        main = frozenset(extract_words(strip_bracketed_text(get_display_text(new.element)))) or new.text_words
        explained = self._compute_coverage(main, old.key_words.union(*map(extract_words, old_texts))) if kept else 0
        is_equal = any(_is_equivalent_text(get_display_text(old.element), text) for text in new_texts)
        is_equal = is_equal or any(_is_equivalent_text(text, get_display_text(new.element)) for text in old_texts)
        features = {
            Feature.BASELINE_TEXT_EQUAL: 1 if is_equal else 0.5 * (not set(old_texts).isdisjoint(new_texts)),
            Feature.BASELINE_TEXT_RECALL: 1 if is_equal else kept,
            Feature.BASELINE_TEXT_PRECISION: 1 if is_equal else explained,
            Feature.BASELINE_TEXT_SPELLING: Indel.normalized_similarity(before, after) ** 2,
            Feature.BASELINE_TEXT_IN_KEYS: self._compute_coverage(old.text_words, new.key_words | new.class_words),
            Feature.BASELINE_TEXT_MISSING: float(not after),
        }
        if new.element.clickable and is_generic_label(old.text_words) and new.text_words:
            features[Feature.BASELINE_LABEL_IS_TEXT] = float(
                new.text_words == frozenset(extract_words(old.element.adjacent_label))
            )
        if self._is_content and not is_equal and re.sub(r"\d+", "0", before) == re.sub(r"\d+", "0", after):
            features[Feature.BASELINE_CONTENT_SIMILAR] = 1
        elif after and not is_equal:
            swapped = min(1, 3 * min(max(0, 0.85 - kept), max(0, 0.85 - explained)))
            features[Feature.BASELINE_CONTENT_DIFFERS if self._is_content else Feature.BASELINE_TEXT_REPLACED] = swapped
        return features

    def _compute_key_features(self, old: ElementProfile, new: ElementProfile) -> FeatureVector:
        before, after = old.element.attributes, new.element.attributes
        features = {
            Feature.BASELINE_KEY_EQUAL: float(bool(old.id_word_sets & new.id_word_sets)),
            Feature.BASELINE_KEY_RECALL: self._compute_coverage(
                old.key_words, new.key_words | new.text_words | new.class_words
            ),
            Feature.BASELINE_KEYS_DIFFER: (1 - self._compute_overlap(old.key_words, new.key_words))
            * bool(old.id_word_sets and new.id_word_sets),
            Feature.BASELINE_CLASS_OVERLAP: self._compute_overlap(old.class_words, new.class_words),
            Feature.BASELINE_CLASSES_EQUAL: float(bool(before.get("class")) and before["class"] == after.get("class")),
        }
        if old.icon_words:
            same = self._compute_coverage(old.icon_words, new.icon_words | new.text_words | new.key_words)
            features |= {
                Feature.BASELINE_ICON_EQUAL: same * (not old.text_words),
                Feature.BASELINE_ICON_DIFFERS: (1 - same) * bool(new.icon_words),
            }
        if old.element.destination and new.element.destination:
            ends = get_last_url_segment(before.get("href", "")), get_last_url_segment(after.get("href", ""))
            is_same = old.element.destination == new.element.destination
            same_end = bool(ends[0]) and ends[0] == ends[1] and "?" not in after["href"]
            features[Feature.BASELINE_DESTINATION_EQUAL] = float(is_same)
            features[Feature.BASELINE_URL_END_EQUAL] = float(is_same or same_end)
            words = [
                frozenset(extract_words(re.sub(r"^\w+://(www\.)?|\?.*", "", side["href"]))) for side in (before, after)
            ]
            features[Feature.BASELINE_URL_DIFFERS] = (1 - self._compute_overlap(*words)) * (not is_same)
        return features

    def _compute_context_features(self, old: ElementProfile, new: ElementProfile) -> FeatureVector:
        path = self._page.get_element_path(new.element)
        features = {
            Feature.BASELINE_NEARBY_TEXT: self._compute_overlap(old.nearby_words, new.nearby_words),
            Feature.BASELINE_ANCESTOR_WORDS: self._compute_overlap(
                self._old_ancestor_words, _extract_ancestor_words(path)
            ),
            Feature.BASELINE_LANDMARK_DIFFERS: float(
                _find_landmark_tag(self._old_path) not in ("", _find_landmark_tag(path))
                and bool(_find_landmark_tag(path))
            ),
            Feature.BASELINE_PATH: Indel.normalized_similarity(
                _get_tag_positions(self._old_path), _get_tag_positions(path)
            ),
            Feature.BASELINE_PATH_END: Indel.normalized_similarity(
                *([e.tag for e in p[-4:]] for p in (self._old_path, path))
            ),
        }
        for same_feature, differs_feature, before, after in (
            (Feature.BASELINE_ROW, Feature.BASELINE_ROW_DIFFERS, old.row_words, new.row_words),
            (Feature.BASELINE_SECTION, Feature.BASELINE_SECTION_DIFFERS, old.section_words, new.section_words),
        ):
            if before and after:
                same = self._compute_overlap(before, after)
                features |= {same_feature: same, differs_feature: float(same < 0.3)}
        return features


def _is_equivalent_text(one: str, other: str) -> bool:
    """A remark in brackets, such as a shortcut, may come and go."""
    if ("(" in one) != ("(" in other):
        one, other = strip_bracketed_text(one), strip_bracketed_text(other)
    return (extract_words(one) or normalize_text(one)) == (extract_words(other) or normalize_text(other))


def _compute_geometry_features(old: Element, new: Element) -> FeatureVector:
    (x, y, width, height), (new_x, new_y, new_width, new_height) = old.box, new.box
    distance = math.hypot(x + width / 2 - new_x - new_width / 2, y + height / 2 - new_y - new_height / 2)
    return {
        Feature.BASELINE_POSITION: math.exp(-distance / 60),
        Feature.BASELINE_REGION: math.exp(-distance / 500),
        Feature.BASELINE_VERTICAL_DISTANCE: 1 - math.exp(-abs(y - new_y) / (1500 + abs(y))),
        Feature.BASELINE_X: math.exp(-abs(x - new_x) / 200),
        Feature.BASELINE_Y: math.exp(-abs(y - new_y) / (40 + 0.3 * abs(y))),
        Feature.BASELINE_WIDTH: (min(width, new_width) + 1) / (max(width, new_width) + 1),
        Feature.BASELINE_HEIGHT: (min(height, new_height) + 1) / (max(height, new_height) + 1),
    }


def _get_tag_positions(path: Sequence[Element]) -> list[tuple[str, int]]:
    return [(element.tag, element.position) for element in path]


def _find_landmark_tag(path: Sequence[Element]) -> str:
    return next((element.tag for element in path if element.tag in ("header", "footer", "aside", "main")), "")


def _extract_ancestor_words(path: Sequence[Element]) -> WordSet:
    names = (name for e in path[-1 - _MAX_ANCESTORS : -1] for name in (*extract_keys(e), *e.classes, e.role))
    return extract_distinctive_words(names).union(e.tag for e in path[:-1] if e.tag in _LANDMARK_TAGS)
