"""The single things that a locator asks of an element, each with its words and a test."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from locator_healer.core.observation import Element
from locator_healer.locators.constraints import Constraint, ConstraintSubject, create_text_constraint
from locator_healer.locators.descriptors import AttributeCondition, ElementDescriptor, TextCondition
from locator_healer.locators.evaluation import create_element_predicate, get_attribute_name
from locator_healer.locators.model import Dialect, Text, TextMatcher
from locator_healer.locators.volatility import is_generated_token, is_presentational_class
from locator_healer.matching.element_properties import (
    STATE_ATTRIBUTE,
    TEXT_ATTRIBUTES,
    URL_ATTRIBUTES,
    extract_key_words,
    get_last_url_segment,
)
from locator_healer.matching.tokenization import extract_words
from locator_healer.matching.word_index import PageWordIndex

_REGEX_SYNTAX = re.compile(r"\\[a-zA-Z]|\[[^\]]*\]|\{[\d,]*\}|\(\?<?[:=!]|[\^$.*+?()\\]")


@dataclass(frozen=True, slots=True)
class TargetConstraint:
    source: Literal["text", "key", "class", "shape"]
    """A shape is a tag, role, type or state: it narrows, and names nothing."""
    property_name: str
    """For a sentence: `id`, `test id`, `label`, `title attribute`."""
    value: str
    words: tuple[str, ...]
    is_satisfied_by: Callable[[Element], bool]
    attribute: str = ""
    """The one that it reads, if it is always the same."""


def build_target_constraints(
    descriptor: ElementDescriptor, dialect: Dialect, page: PageWordIndex
) -> list[TargetConstraint]:
    attribute_conditions = [
        *(AttributeCondition("id", "=", value) for value in descriptor.ids),
        *(AttributeCondition("class", "~=", value) for value in descriptor.classes),
        *descriptor.attributes,
    ]
    clues = [_build_text_constraint(text, dialect) for text in descriptor.texts]
    clues += [_build_attribute_constraint(condition, dialect) for condition in attribute_conditions]
    if test_id := descriptor.test_id:
        value = _extract_literal_text(test_id)
        predicate = _create_text_predicate("test-id", test_id, dialect)
        name = get_attribute_name(Constraint("test-id"), dialect)
        clues.append(TargetConstraint("key", "test id", value, _extract_stable_words(value), predicate, name))
    if tag := descriptor.tag.lower().strip("*"):
        is_custom = "-" in tag
        clues.append(
            TargetConstraint(
                "class" if is_custom else "shape",
                "tag",
                tag,
                extract_key_words(tag) * is_custom,
                lambda e: e.tag == tag,
            )
        )
    if descriptor.role:
        clues.append(TargetConstraint("shape", "role", descriptor.role, (), lambda e: e.role == descriptor.role))
    return clues + [
        _build_descendant_constraint(clue, page)
        for inner in descriptor.required_descendants
        for clue in build_target_constraints(inner, dialect, page)
    ]


def _build_descendant_constraint(constraint: TargetConstraint, page: PageWordIndex) -> TargetConstraint:
    outer: set[int] = set()
    for element in filter(constraint.is_satisfied_by, page.elements):
        outer.update(ancestor.ref for ancestor in page.iter_ancestors(element))
    what = "inner text" if constraint.source == "text" else f"inner {constraint.property_name}"
    return TargetConstraint(
        constraint.source, what, constraint.value, constraint.words, lambda element: element.ref in outer
    )


def _build_text_constraint(text_condition: TextCondition, dialect: Dialect) -> TargetConstraint:
    kind = text_condition.kind
    value = _extract_literal_text(text_condition.match)
    predicate = _create_text_predicate(kind, text_condition.match, dialect)
    attribute = get_attribute_name(Constraint(kind), dialect)
    property_name = "inner text" if kind == "has-text" else kind
    return TargetConstraint("text", property_name, value, extract_words(value), predicate, attribute)


def _build_attribute_constraint(test: AttributeCondition, dialect: Dialect) -> TargetConstraint:
    name, value = test.name.lower(), test.value
    predicate = _create_predicate(Constraint("attribute", value, test.operator, name, test.ignore_case), dialect)
    what = name if name in ("id", "class") else f"{name} attribute"
    if name in TEXT_ATTRIBUTES and value:
        return TargetConstraint("text", what, value, extract_words(value), predicate, name)
    if name in ("type", "role", "style", "tabindex") or STATE_ATTRIBUTE.match(name):
        return TargetConstraint("shape", what, value, (), predicate)
    if name == "class" and is_presentational_class(value):
        return TargetConstraint("class", what, value, (), predicate)
    if not value:
        return TargetConstraint(
            "key" if name.startswith("data-") else "shape", "attribute", name, extract_key_words(name), predicate
        )
    words = _extract_stable_words(get_last_url_segment(value) if name in URL_ATTRIBUTES else value)
    return TargetConstraint("class" if name == "class" else "key", what, value, words, predicate, name)


def _extract_stable_words(key: str) -> tuple[str, ...]:
    """A generated key may still begin with a component's name, but its counter and its hash mean nothing."""
    if not is_generated_token(key) or (
        re.fullmatch(r"([a-zA-Z]+[-_])*\d{1,6}", key) and not _is_generated_counter(key)
    ):
        return extract_key_words(key)
    return tuple(
        word for word in extract_key_words(re.sub(r"(__|^css-|^sc-)[\w-]{5,8}$", "", key)) if not word.isdigit()
    )


def _is_generated_counter(key: str) -> bool:
    """`mui-12` is made up by a library; `order-1042` names a record."""
    return is_generated_token(re.sub(r"\d+", "1", key))


def _extract_literal_text(match: TextMatcher) -> str:
    """Of a pattern, the literal text of its first alternative."""
    if isinstance(match, Text):
        return match.value
    return " ".join(_REGEX_SYNTAX.sub(" ", re.sub(r"\|[^)]*", "", match.source)).split())


def _create_text_predicate(
    subject: ConstraintSubject, matcher: TextMatcher, dialect: Dialect
) -> Callable[[Element], bool]:
    """A substring ignores case in every framework: an element whose text changed only in case is still the target."""
    predicate = create_element_predicate(create_text_constraint(subject, matcher), dialect)
    if predicate is not None:
        return predicate
    # A pattern with syntax that only JavaScript has is approximated by its literal text.
    return _create_predicate(create_text_constraint(subject, Text(_extract_literal_text(matcher))), dialect)


def _create_predicate(constraint: Constraint, dialect: Dialect) -> Callable[[Element], bool]:
    """A constraint that cannot be evaluated is no evidence for any element."""
    return create_element_predicate(constraint, dialect) or (lambda _: False)
