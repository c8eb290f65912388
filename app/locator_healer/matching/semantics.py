"""Whether two wordings name different jobs."""

import re
from collections.abc import Collection, Iterable

from locator_healer.matching import lexicon
from locator_healer.matching.tokenization import (
    OPTIONAL_WORDS,
    compute_word_similarity,
    extract_words,
    get_synonyms,
    is_negation_pair,
    parse_stems,
    parse_synonym_groups,
)

_ACTION_GROUPS = parse_synonym_groups(lexicon.ACTION_VERBS)
_CONTRAST_SETS = [parse_synonym_groups(line) for line in lexicon.CONTRAST_SETS.strip().splitlines()]
_CONFIRMATION_WORDS = parse_stems(lexicon.CONFIRMATION_WORDS)
_GENERIC_WORDS = parse_stems(lexicon.GENERIC_WORDS)
_REPETITION_WORDS = parse_stems(lexicon.REPETITION_WORDS)
_CANCELLATION_WORDS = parse_stems(lexicon.CANCELLATION_WORDS)
_QUALIFIER_WORDS = parse_stems(lexicon.QUALIFIER_WORDS)
_DESTRUCTIVE_VERBS = parse_stems(lexicon.DESTRUCTIVE_VERBS)
_ACTION_VERBS = frozenset().union(*_ACTION_GROUPS)
_MAX_LABEL_WORDS = 7
"""In words. What is longer explains, and may mention anything."""

SemanticConflict = tuple[str, str]
"""The old word and the new one. One is empty where a word was only added or dropped."""


def find_action_groups(words: Iterable[str]) -> set[int]:
    """The jobs that the words may name, as indices into the lexicon."""
    verbs = _ACTION_VERBS.intersection(words)
    return {index for index, action in enumerate(_ACTION_GROUPS) if action & verbs} if verbs else set()


def has_destructive_verb(words: Iterable[str]) -> bool:
    return not _DESTRUCTIVE_VERBS.isdisjoint(words)


def is_contrast_word(word: str) -> bool:
    """One of a series whose members are easily confused, as "year" and "confirm" are."""
    return (
        word not in _ACTION_VERBS
        and not word.isdigit()
        and any(word in meaning for line in _CONTRAST_SETS for meaning in line)
    )


def find_repetition_word(words: Iterable[str]) -> str:
    """The word that makes a field the second of a pair, as "confirm" does."""
    return next((word for word in words if word in _REPETITION_WORDS), "")


def is_generic_label(words: Collection[str]) -> bool:
    """ "Save" and "Delete" stand in many places of one application; "Export report" does not."""
    return bool(words) and all(
        word in _ACTION_VERBS or word in _CONFIRMATION_WORDS or word in _CANCELLATION_WORDS for word in words
    )


def find_replaced_word(old: Collection[str], new: Collection[str]) -> SemanticConflict | None:
    """One word gave way to an unrelated one while others stayed: "Delete comment", "Delete account"."""
    gone, come = _filter_unrelated_words(old, new), _filter_unrelated_words(new, old)
    if len(gone) == len(old):
        return None
    gone, come = ([word for word in words if word not in _GENERIC_WORDS] for words in (gone, come))
    come = [word for word in come if word not in OPTIONAL_WORDS]
    return (gone[0], come[0]) if gone and come else None


def is_unrelated(old: Collection[str], new: Collection[str]) -> bool:
    """They share no word or synonym, and neither is a plain "OK" that could stand for the other."""
    return len(_filter_unrelated_words(old, new)) == len(old) and not any(
        _GENERIC_WORDS.issuperset(words) for words in (old, new)
    )


def find_additional_action(old: Collection[str], new: str) -> SemanticConflict | None:
    """ "Save and close" does more than "Save"."""
    first, *others = map(extract_words, re.split(r"(?i) (?:and|&) ", new))
    extra = (
        words[0]
        for words in others
        if words and words[0] in _ACTION_VERBS and not find_action_groups(old) & find_action_groups(words[:1])
    )
    return next((("", word) for word in extra), None) if find_action_groups(old) & find_action_groups(first) else None


def find_contrasting_words(old: Collection[str], new: Collection[str]) -> SemanticConflict | None:
    """A word that was replaced by its opposite, by another of its series or by another number."""
    for before in (word for word in old if word not in new):
        for after in sorted(word for word in new if word not in old):
            if (
                is_negation_pair(before, after)
                or (before.isdigit() and after.isdigit())
                or _is_contrasting_pair(before, after, old, new)
            ):
                return before, after
    return None


def find_opposite_meaning(old: Collection[str], new: Collection[str]) -> SemanticConflict | None:
    """A difference that no rewording explains, even between an id and a label."""
    if clash := find_contrasting_words(old, new):
        return clash
    gone, come = _filter_words_without_synonym(old, new), _filter_words_without_synonym(new, old)
    for before in gone:
        for after in come:
            is_reversal = {before, after} & _CONFIRMATION_WORDS and {before, after} & _CANCELLATION_WORDS
            if is_reversal or (
                has_destructive_verb((before, after)) and {before, after} <= _ACTION_VERBS | _DESTRUCTIVE_VERBS
            ):
                return before, after
    return None


def find_semantic_difference(old: Collection[str], new: Collection[str]) -> SemanticConflict | None:
    """Between two labels or two ids, any other action or a change of extent is a difference too."""
    if clash := find_opposite_meaning(old, new):
        return clash
    gone, come = _filter_words_without_synonym(old, new), _filter_words_without_synonym(new, old)
    for before in (word for word in gone if word in _ACTION_VERBS - _CONFIRMATION_WORDS):
        for after in (word for word in come if word in _ACTION_VERBS - _CONFIRMATION_WORDS):
            if not find_action_groups(old) & find_action_groups(new):
                return before, after
    if len(gone) == len(old) or len(new) > _MAX_LABEL_WORDS:
        return None
    added = [
        ("", word)
        for word in come
        if word in _QUALIFIER_WORDS or (word in _DESTRUCTIVE_VERBS and not has_destructive_verb(old))
    ]
    return next(iter([(word, "") for word in gone if word in _QUALIFIER_WORDS] + added), None)


def _filter_words_without_synonym(words: Iterable[str], others: Collection[str]) -> list[str]:
    return [word for word in words if get_synonyms(word).isdisjoint(others)]


def _filter_unrelated_words(words: Iterable[str], others: Collection[str]) -> list[str]:
    return [word for word in words if not any(compute_word_similarity(word, other) for other in others)]


def _is_contrasting_pair(before: str, after: str, old: Collection[str], new: Collection[str]) -> bool:
    return any(
        before in one and after in other and one.isdisjoint(new) and other.isdisjoint(old)
        for line in _CONTRAST_SETS
        for one in line
        if before in one
        for other in line
    )
