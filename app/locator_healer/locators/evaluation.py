"""Evaluates a tag, role, attribute or text constraint against one observed element.

`PageIndex` adds the constraints that depend on other elements, such as positions and `has`.
"""

import re
import string
import warnings
from collections.abc import Callable

from locator_healer.core.observation import Element
from locator_healer.locators.constraints import TEXT_SUBJECTS, Constraint
from locator_healer.locators.model import Dialect

type ValuePredicate = Callable[[str | None], bool]
"""The argument is None if the element does not have the property."""

_FIELD_BY_SUBJECT = {"tag": "tag", "role": "role", "name": "name", "label": "label", "text": "text", "has-text": "text"}
_ATTRIBUTE_QUERY_SUBJECTS = ("placeholder", "alt", "title")
_EVALUABLE_SUBJECTS = frozenset({*_FIELD_BY_SUBJECT, *_ATTRIBUTE_QUERY_SUBJECTS, "level", "test-id", "attribute"})
_HEADING_LEVELS = {f"h{level}": str(level) for level in range(1, 7)}
_ASCII_LOWERCASE = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)
_CSS_WORD = re.compile(r"[^ \t\n\f\r]+")
_OPERATORS: dict[str, Callable[[str, str], bool]] = {
    "": lambda actual, expected: True,
    "=": str.__eq__,
    "!=": str.__ne__,
    "*=": str.__contains__,
    "^=": str.startswith,
    "$=": str.endswith,
    "~=": lambda actual, expected: expected in actual and expected in _CSS_WORD.findall(actual),
    "|=": lambda actual, expected: actual == expected or actual.startswith(expected + "-"),
}


def create_element_predicate(constraint: Constraint, dialect: Dialect) -> Callable[[Element], bool] | None:
    """Return a test of whether an element satisfies `constraint`, or None if an observation cannot tell."""
    predicate = create_value_predicate(constraint)
    if predicate is None:
        return None
    get_value = create_value_getter(constraint, dialect)
    return lambda element: predicate(get_value(element))


def create_value_getter(constraint: Constraint, dialect: Dialect) -> Callable[[Element], str | None]:
    """Return a function that reads the property that `constraint` tests."""
    if field := _FIELD_BY_SUBJECT.get(constraint.subject):
        return lambda element: getattr(element, field) or None
    if constraint.subject == "level":
        return lambda element: element.attributes.get("aria-level") or _HEADING_LEVELS.get(element.tag)
    attribute = get_attribute_name(constraint, dialect)
    return lambda element: element.attributes.get(attribute)


def get_attribute_name(constraint: Constraint, dialect: Dialect) -> str:
    """Return the name of the attribute that `constraint` tests, or an empty string."""
    if constraint.subject == "test-id":
        return dialect.test_id_attribute.partition(",")[0]
    return constraint.subject if constraint.subject in _ATTRIBUTE_QUERY_SUBJECTS else constraint.attribute


def create_value_predicate(constraint: Constraint) -> ValuePredicate | None:
    """Return a test of the property's value, or None if `constraint` cannot be evaluated from an observation."""
    if constraint.subject not in _EVALUABLE_SUBJECTS:
        return None
    if constraint.operator == "matches":
        return _create_pattern_predicate(constraint)
    is_attribute = constraint.subject == "attribute"
    if is_attribute and constraint.operator in ("*=", "^=", "$=") and not constraint.value:
        return lambda _: False  # CSS defines these to match nothing.

    def fold_case(text: str) -> str:
        if not constraint.ignore_case:
            return text
        return text.translate(_ASCII_LOWERCASE) if is_attribute else text.lower()

    compare = _OPERATORS[constraint.operator]
    is_text = constraint.subject in TEXT_SUBJECTS
    expected = fold_case(" ".join(constraint.value.split()) if is_text else constraint.value)
    # jQuery's `[name!=value]` also matches an element without the attribute.
    matches_missing = constraint.operator == "!="
    return lambda actual: matches_missing if actual is None else compare(fold_case(actual), expected)


def _create_pattern_predicate(constraint: Constraint) -> ValuePredicate | None:
    """Return None for a pattern that `re` cannot compile. Most JavaScript patterns have the same meaning in Python."""
    with warnings.catch_warnings(action="ignore"):
        try:
            pattern = re.compile(constraint.value, re.IGNORECASE if constraint.ignore_case else 0)
        except re.error, OverflowError, RecursionError:
            return None
    return lambda actual: actual is not None and pattern.search(actual) is not None
