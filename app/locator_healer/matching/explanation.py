"""The evidence for a match, in sentences that a reviewer can check against the screenshot."""

from locator_healer.matching.element_properties import describe_element, quote_text
from locator_healer.matching.features import Feature
from locator_healer.matching.phrase_comparison import find_closest_phrase
from locator_healer.matching.ranking import RankedCandidate
from locator_healer.matching.target_description import TargetDescription
from locator_healer.matching.word_index import PageWordIndex

# The features that the sentence on the baseline lists, each with its threshold and label.
_BASELINE_FEATURE_LABELS = (
    (Feature.BASELINE_TEXT_EQUAL, 1, "text"),
    (Feature.BASELINE_KEY_EQUAL, 1, "id or name"),
    (Feature.BASELINE_DESTINATION_EQUAL, 1, "link URL"),
    (Feature.BASELINE_ROLE_EQUAL, 1, "role"),
    (Feature.BASELINE_ROW, 0.9, "row"),
    (Feature.BASELINE_NEARBY_TEXT, 0.6, "nearby text"),
    (Feature.BASELINE_POSITION, 0.6, "position"),
)


def describe_evidence(best: RankedCandidate, target: TargetDescription, page: PageWordIndex) -> list[str]:
    features, sentences = best.candidate.features, _describe_word_match(best, target, page)
    sentences += [hint.explanation for hint in best.candidate.rename_hints[:2]]
    if target.row_scope and target.is_scope_renamed:
        features = features | {Feature.SCOPE_WORDS_FOUND: 0, Feature.IN_SCOPE: 0}  # the next sentence replaces theirs
        new_tokens = _format_list([quote_text(token.text) for token in target.row_scope.new_tokens])
        sentences.append(f"The locator's scope was renamed to {new_tokens}, with the same index or words.")
    if baseline := target.request.baseline:
        same = [
            label for feature, threshold, label in _BASELINE_FEATURE_LABELS if features.get(feature, 0) >= threshold
        ]
        shared = f"This one has the same {_format_list(same)}." if same else "This one has little in common with it."
        sentences.append(f"In the baseline the locator matched {describe_element(baseline.element)}. {shared}")
    reported = [
        feature
        for feature in Feature
        if feature.report_threshold and features.get(feature, 0) >= feature.report_threshold
    ]
    sentences += [feature.explanation for feature in reported if feature.prior > 0]
    counterevidence = (feature.explanation for feature in reported if feature.prior < 0)
    return sentences + [f"Against it: {text[0].lower()}{text[1:]}" for text in counterevidence]


def _describe_word_match(best: RankedCandidate, target: TargetDescription, page: PageWordIndex) -> list[str]:
    reading = find_closest_phrase(best.element, target, page)
    if reading is None:
        return []
    old = _format_list([f"{clue.property_name} {quote_text(clue.value)}" for clue in target.identifying_constraints])
    if all(clue.is_satisfied_by(best.element) for clue in target.identifying_constraints):
        return [f"It still has the {old}."]
    source = {"text": "text", "key": "attribute", "class": "class", "caption": "adjacent label"}[reading.phrase.source]
    extent = "the words" if reading.coverage > 0.75 else "some words"
    return [f"Its {source} {quote_text(reading.phrase.value)} has {extent} of the old {old}."]


def _format_list(items: list[str]) -> str:
    return " and ".join(filter(None, (", ".join(items[:-1]), items[-1])))
