"""Finds replacements for a constraint that an element no longer satisfies."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from rapidfuzz import fuzz

from locator_healer.generation.decorations import find_decorations
from locator_healer.generation.element_locators import (
    NON_SEMANTIC_ROLES,
    adapt_matchers_to_dialect,
    is_distinctive_class,
    is_stable_value,
)
from locator_healer.generation.text_matchers import build_stable_attribute_condition, generate_text_matchers
from locator_healer.locators.constraints import (
    TEXT_SUBJECTS,
    USER_FACING_ATTRIBUTES,
    Constraint,
    ConstraintSubject,
    create_text_constraint,
)
from locator_healer.locators.identifiers import split_identifier
from locator_healer.locators.model import Pattern, Text
from locator_healer.locators.page_index import PageIndex, is_of_type_position
from locator_healer.locators.row_keys import get_row_keys
from locator_healer.locators.stability import is_test_id_attribute
from locator_healer.locators.syntax.quoting import escape_regex

MIN_RENAME_SIMILARITY = 0.55
"""A token with at least this similarity counts as a rename of the old one."""
_NON_IDENTIFYING_ATTRIBUTES = ("class", "style", "role", "type")
_GENERIC_WORDS = ("btn", "button", "container", "field", "icon", "input", "item", "link", "root", "wrapper")
_QUERY_SUBJECTS: tuple[ConstraintSubject, ...] = ("label", "placeholder", "text", "alt", "title")


@dataclass(frozen=True, slots=True)
class ConstraintFix:
    old: Constraint
    new: Constraint | None
    """None removes the constraint."""
    element_index: int
    similarity: float = 0
    """The similarity of `new` to `old`, from 0 to 1."""


def find_constraint_fixes(page_index: PageIndex, constraint: Constraint, element_index: int) -> list[ConstraintFix]:
    """Return the fixes by descending similarity. Removal ranks above any replacement below `MIN_RENAME_SIMILARITY`."""
    fixes: dict[Constraint | None, ConstraintFix] = {}
    # An excluded value (`!=`) has no renamed form.
    replacements = [] if constraint.operator == "!=" else _generate_replacements(page_index, constraint, element_index)
    for replacement, similarity in replacements:
        if replacement != constraint and page_index.is_constraint_satisfied(replacement, element_index):
            fixes.setdefault(replacement, ConstraintFix(constraint, replacement, element_index, similarity))
    fixes[None] = ConstraintFix(constraint, None, element_index)
    return sorted(fixes.values(), key=lambda fix: -(fix.similarity if fix.new else MIN_RENAME_SIMILARITY - 0.01))


def compute_token_similarity(old: str, new: str) -> float:
    old_words, new_words = _normalize_words(old), _normalize_words(new)
    # Generic words are ignored: `MuiButton-root` is not a rename of `stop-button`.
    specific_words = [
        " ".join(word for word in words.split() if word not in _GENERIC_WORDS) for words in (old_words, new_words)
    ]
    if all(specific_words):
        old_words, new_words = specific_words
    return max(fuzz.ratio(old_words, new_words), 0.9 * fuzz.token_set_ratio(old_words, new_words)) / 100


def _compute_rename_similarity(constraint: Constraint, new_value: str) -> float:
    """Return the similarity of a new value of the same property, which always counts as a rename."""
    return max(MIN_RENAME_SIMILARITY, compute_token_similarity(constraint.value, new_value))


def _normalize_words(token: str) -> str:
    return " ".join(split_identifier(token, split_digits=False))


def _generate_replacements(
    page_index: PageIndex, constraint: Constraint, element_index: int
) -> Iterator[tuple[Constraint, float]]:
    """Yield each candidate replacement for `constraint` with its similarity."""

    actual_value = page_index.get_actual_value(constraint, element_index)
    if renamed_constraint := get_row_keys(page_index).rename_constraint(constraint, element_index):
        yield renamed_constraint, 1
    if constraint.attribute == "style":
        return
    if constraint.subject in ("tag", "role", "level"):
        if actual_value and actual_value not in NON_SEMANTIC_ROLES:
            yield replace(constraint, value=actual_value), MIN_RENAME_SIMILARITY
    elif constraint.subject == "position":
        yield _update_position(page_index, constraint, element_index), 0
    elif constraint.subject == "has":
        for segment in constraint.inner_segments:
            for inner_constraint in segment.constraints:
                if inner_constraint.subject in TEXT_SUBJECTS:
                    yield _relax_to_substring(replace(inner_constraint, subject="has-text")), 0.9
    elif constraint.attribute == "class":
        yield from _generate_class_replacements(page_index, constraint, element_index)
    elif constraint.subject in TEXT_SUBJECTS:
        yield from _generate_text_replacements(page_index, constraint, element_index)
        yield from _generate_subject_replacements(page_index, constraint, element_index)
    elif constraint.subject in ("attribute", "test-id"):
        yield from _generate_value_replacements(page_index, constraint, element_index)
    if constraint.subject == "attribute" and constraint.value:
        yield from _generate_attribute_replacements(page_index, constraint, element_index)


def _update_position(page_index: PageIndex, constraint: Constraint, element_index: int) -> Constraint:
    if is_of_type_position(constraint):
        return replace(constraint, value=str(page_index.elements[element_index].position - 1))
    siblings = page_index.child_indexes[page_index.parent_indexes[element_index]]
    return replace(constraint, value=str(siblings.index(element_index)))


def _relax_to_substring(constraint: Constraint) -> Constraint:
    return constraint if constraint.operator == "matches" else replace(constraint, operator="*=", ignore_case=True)


def _generate_class_replacements(
    page_index: PageIndex, constraint: Constraint, element_index: int
) -> Iterator[tuple[Constraint, float]]:
    classes = page_index.elements[element_index].classes
    if constraint.operator == "=" and constraint.value.split() and set(constraint.value.split()) <= set(classes):
        yield replace(constraint, operator="*="), 1
    if constraint.operator == "=" and classes and all(map(is_distinctive_class, classes)):
        class_list = " ".join(classes)
        yield replace(constraint, value=class_list), compute_token_similarity(constraint.value, class_list)
    for class_name in filter(is_distinctive_class, classes):
        similarity = compute_token_similarity(constraint.value, class_name)
        # A one-word part of the old class is more likely its base class than its new name.
        if len(_normalize_words(class_name).split()) == 1 and class_name in constraint.value:
            similarity *= 0.6
        yield replace(constraint, value=class_name, operator="~=" if constraint.operator == "~=" else "*="), similarity


def _generate_value_replacements(
    page_index: PageIndex, constraint: Constraint, element_index: int
) -> Iterator[tuple[Constraint, float]]:
    actual_value = page_index.get_actual_value(constraint, element_index)
    if not actual_value or not constraint.operator:
        return
    stable_constraint = _build_stable_constraint(page_index, constraint, actual_value, element_index)
    if stable_constraint and constraint.attribute in USER_FACING_ATTRIBUTES:
        yield stable_constraint, _compute_rename_similarity(constraint, actual_value)
    if constraint.operator in ("^=", "*=", "matches"):
        actual_value = re.sub(r"\d.*", "", actual_value) or actual_value
    elif constraint.operator == "$=":
        path_parts = re.findall(r"/?[^/]+/?$|/?[^/]+", actual_value)
        actual_value = "".join(path_parts[-max(1, constraint.value.strip("/").count("/") + 1) :])
    if is_stable_value(actual_value):
        value = escape_regex(actual_value) if constraint.operator == "matches" else actual_value
        yield replace(constraint, value=value), _compute_rename_similarity(constraint, actual_value)


def _build_stable_constraint(
    page_index: PageIndex, constraint: Constraint, text: str, element_index: int
) -> Constraint | None:
    """Return `constraint` changed to test the stable part of `text`, or None if all or none of `text` is stable."""
    operator, stable_text = build_stable_attribute_condition(text, page_index.elements[element_index])
    return replace(constraint, value=stable_text, operator=operator) if stable_text and operator != "=" else None


def _generate_attribute_replacements(
    page_index: PageIndex, constraint: Constraint, element_index: int
) -> Iterator[tuple[Constraint, float]]:
    element = page_index.elements[element_index]
    is_user_facing = constraint.attribute in USER_FACING_ATTRIBUTES
    operator = "=" if constraint.operator == "~=" else constraint.operator
    # Without the `i` flag, case-insensitivity belongs to the old attribute (`type`, `lang`) and does not move.
    has_case_flag = constraint.condition is not None and constraint.condition.ignore_case
    names = sorted(
        element.attributes,
        key=lambda name: not (is_test_id_attribute(name, page_index.dialect) or name == "aria-label"),
    )
    for name in names:
        value = element.attributes[name]
        if name == constraint.attribute or name in _NON_IDENTIFYING_ATTRIBUTES or not is_stable_value(value):
            continue
        moved_constraint = replace(constraint, attribute=name, operator=operator, ignore_case=has_case_flag)
        if page_index.is_constraint_satisfied(moved_constraint, element_index):
            yield moved_constraint, 0.98
            continue
        similarity = compute_token_similarity(constraint.value, value)
        if is_user_facing == (name in USER_FACING_ATTRIBUTES) and similarity > MIN_RENAME_SIMILARITY:
            if is_user_facing and constraint.value in value:
                yield replace(moved_constraint, operator="^=" if value.startswith(constraint.value) else "*="), 0.9
            stable_constraint = _build_stable_constraint(page_index, moved_constraint, value, element_index)
            if is_user_facing and stable_constraint:
                yield stable_constraint, 0.8 * similarity
            yield replace(moved_constraint, value=value, operator="="), 0.8 * similarity
    if is_user_facing:
        ignore_case = page_index.dialect.api.has_text_ignores_case
        yield Constraint("has-text", constraint.value, "*=", ignore_case=ignore_case), 0.9


def _generate_text_replacements(
    page_index: PageIndex, constraint: Constraint, element_index: int
) -> Iterator[tuple[Constraint, float]]:
    element = page_index.elements[element_index]
    texts = [page_index.get_actual_value(constraint, element_index) or ""]
    if constraint.subject == "has-text":
        leaves = [page_index.elements[leaf].text for leaf in page_index.find_text_leaves(element_index)]
        texts = sorted(leaves or texts, key=lambda text: -compute_token_similarity(constraint.value, text))[:1]
    is_query = constraint.condition is None and constraint.subject not in ("text", "has-text")
    for text in filter(None, texts):
        matchers = generate_text_matchers(
            text, element, [constraint.value], find_decorations(page_index, element_index)
        )
        if constraint.operator == "matches":
            patterns = [Pattern(escape_regex(matcher.value)) for matcher in matchers if isinstance(matcher, Text)]
            yield from ((replace(constraint, value=pattern.source), MIN_RENAME_SIMILARITY) for pattern in patterns)
            continue
        # An exact match stays exact, unless part of the new text is volatile.
        if constraint.operator == "=" and len(matchers) <= 2 and constraint.value not in text:
            matchers.reverse()
        if is_query:
            matchers = adapt_matchers_to_dialect(page_index, matchers, text)
        similarity = _compute_rename_similarity(constraint, text)
        # However similar the texts are, different numbers identify a different row.
        old_numbers = set(re.findall(r"\d+", constraint.value))
        if constraint.subject == "has-text" and not old_numbers.issubset(re.findall(r"\d+", text)):
            similarity = 0
        match_case = not constraint.ignore_case and constraint.operator != "="
        for matcher in matchers:
            yield create_text_constraint(constraint.subject, matcher, match_case=match_case), similarity


def _generate_subject_replacements(
    page_index: PageIndex, constraint: Constraint, element_index: int
) -> Iterator[tuple[Constraint, float]]:
    """Yield constraints that test the same text in another property: `getByLabel('Bold')` for `getByTitle('Bold')`."""
    if constraint.condition is None and constraint.subject in _QUERY_SUBJECTS:
        for subject in _QUERY_SUBJECTS:
            yield replace(constraint, subject=subject), 0.98
            yield _relax_to_substring(replace(constraint, subject=subject)), 0.85
    elif constraint.condition is not None and constraint.operator != "matches":
        for name in USER_FACING_ATTRIBUTES:
            yield Constraint("attribute", constraint.value, attribute=name), 0.98
        yield _relax_to_substring(replace(constraint, subject="has-text")), 0.9
