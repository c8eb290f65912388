"""Row keys: the index in a token such as `detailPanel_3` or the offset in `top: 60px`, and their renamed forms."""

import re
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

from locator_healer.core.observation import Element
from locator_healer.locators.constraints import USER_FACING_ATTRIBUTES, Constraint
from locator_healer.locators.identifiers import split_identifier
from locator_healer.locators.page_index import PageIndex
from locator_healer.locators.volatility import MAX_TOKEN_LENGTH, is_generated_token

_NON_KEY_ATTRIBUTES = frozenset({*USER_FACING_ATTRIBUTES, "style", "tabindex", "type", "role", "href", "src"})
_PIXELS = r"\s*(-?\d+(?:\.\d+)?)(?:px|(?<=\b0)(?![\w.%]))"
_OFFSET_PATTERNS = (
    ("y", re.compile(rf"(?<![\w-])top\s*:{_PIXELS}")),
    ("x", re.compile(rf"(?<![\w-])left\s*:{_PIXELS}")),
    ("y", re.compile(rf"translateY\({_PIXELS}\)?")),
    ("x", re.compile(rf"translateX\({_PIXELS}\)?")),
    ("y", re.compile(rf"translate(?:3d)?\([^,()]*,{_PIXELS}(?:[^()]*\))?")),
    ("x", re.compile(rf"translate(?:3d)?\({_PIXELS}(?:[^()]*\))?")),
)


@dataclass(frozen=True, slots=True)
class Token:
    """One class, one attribute value or one pixel offset of an inline style."""

    attribute: str
    text: str
    template: str
    """`text` without its numbers. The rows of one list share it."""
    numbers: tuple[float, ...]
    words: frozenset[str]
    """For an offset, its axis."""

    @property
    def is_offset(self) -> bool:
        return self.attribute == "style"

    def to_constraint(self, old_constraint: Constraint) -> Constraint:
        """Return `old_constraint` changed to test for this token."""
        operator = {"style": "*=", "class": "~="}.get(self.attribute, "=")
        return replace(
            old_constraint, subject="attribute", attribute=self.attribute, value=self.text, operator=operator
        )


class RowKeys:
    """The tokens of one page's elements."""

    def __init__(self, page_index: PageIndex) -> None:
        self._page_index = page_index

    def parse_constraint(self, constraint: Constraint) -> Token | None:
        """Return the token that `constraint` tests for, or None if it does not test for one."""
        if constraint.subject not in ("attribute", "test-id") or constraint.operator in ("", "matches"):
            return None
        tokens = _parse_tokens(self._page_index.get_attribute_name(constraint), constraint.value)
        return next((token for token in tokens if token.numbers), tokens[0] if tokens else None)

    def has_index(self, constraint: Constraint) -> bool:
        token = self.parse_constraint(constraint)
        return token is not None and bool(token.numbers)

    def is_row_key(self, token: Token) -> bool:
        """Return whether the page has `token.template` with at least two different numbers."""
        return len(self._numbers_by_template.get((token.attribute, token.template), ())) > 1

    def find_renamed_token(self, constraint: Constraint, element_index: int) -> Token | None:
        """Return the element's token that has the numbers of `constraint` in a different template."""
        old_token = self.parse_constraint(constraint)
        if old_token is None or not old_token.numbers or self._is_template_in_use(old_token, element_index):
            return None
        tokens = [
            token
            for token in list_tokens(self._page_index.elements[element_index])
            if token.numbers == old_token.numbers and self.is_related(old_token, token)
        ]
        return max(tokens, key=lambda token: measure_word_overlap(old_token, token), default=None)

    def rename_constraint(self, constraint: Constraint, element_index: int) -> Constraint | None:
        """Return `constraint` with the renamed form that its row key has on the element, or None."""
        token = self.find_renamed_token(constraint, element_index)
        if token is None:
            return None
        if constraint.subject == "test-id" and token.attribute == self._page_index.get_attribute_name(constraint):
            return replace(constraint, value=token.text)
        return token.to_constraint(constraint)

    def is_related(self, old_token: Token, new_token: Token) -> bool:
        """Return whether the templates denote the same key. A partial overlap of words counts only for a row key."""
        if old_token.is_offset != new_token.is_offset or old_token.words.isdisjoint(new_token.words):
            return False
        return self.is_row_key(new_token) or (not new_token.is_offset and old_token.words <= new_token.words)

    def _is_template_in_use(self, token: Token, element_index: int) -> bool:
        """If other rows still have `token.template`, the row is missing and was not renamed."""
        if not token.is_offset:
            return (token.attribute, token.template) in self._numbers_by_template
        # Unrelated elements have offsets too, and rows that use a transform often share `top: 0`.
        page_index = self._page_index
        siblings = (
            *page_index.get_related_elements(element_index, "previous"),
            *page_index.get_related_elements(element_index, "next"),
        )
        tokens = (other for index in (element_index, *siblings) for other in list_tokens(page_index.elements[index]))
        return len({other.numbers for other in tokens if other.is_offset and other.template == token.template}) > 1

    @cached_property
    def _numbers_by_template(self) -> dict[tuple[str, str], set[tuple[float, ...]]]:
        numbers_by_template = defaultdict(set)
        for element in self._page_index.elements:
            for token in list_tokens(element):
                if token.numbers:
                    numbers_by_template[token.attribute, token.template].add(token.numbers)
        return numbers_by_template


@lru_cache(maxsize=1)
def get_row_keys(page_index: PageIndex) -> RowKeys:
    """Return the shared `RowKeys` of `page_index`, which scans the page once."""
    return RowKeys(page_index)


def list_tokens(element: Element) -> list[Token]:
    return [token for name, value in element.attributes.items() for token in _parse_tokens(name, value)]


def measure_word_overlap(old_token: Token, new_token: Token) -> float:
    """Return the Jaccard index of the tokens' words."""
    return len(old_token.words & new_token.words) / (len(old_token.words | new_token.words) or 1)


def split_words(text: str) -> frozenset[str]:
    """Return the distinct words of `text`, without its numbers."""
    return frozenset(word for word in split_identifier(text) if not word.isdecimal())


@lru_cache(maxsize=1 << 14)
def _parse_tokens(attribute: str, value: str) -> tuple[Token, ...]:
    if attribute == "style":
        return tuple(
            Token(attribute, match[0], pattern.pattern, (float(match[1]),), frozenset({axis}))
            for axis, pattern in _OFFSET_PATTERNS
            for match in pattern.finditer(value)
        )
    if attribute in _NON_KEY_ATTRIBUTES:
        return ()
    tokens = []
    for text in value.split() if attribute == "class" else [value]:
        # The counter in `mui-12` is generated; the number in `order-104233` is a key.
        if text and len(text) <= MAX_TOKEN_LENGTH and not is_generated_token(re.sub(r"\d+", "1", text)):
            words = split_words(text) or split_words(attribute.removeprefix("data-").removeprefix("aria-"))
            numbers = tuple(map(float, re.findall(r"\d+", text)))
            tokens.append(Token(attribute, text, re.sub(r"\d+", "#", text), numbers, words))
    return tuple(tokens)
