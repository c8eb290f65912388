"""Parses a CSS selector, including Playwright's and jQuery's pseudo-classes."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

import tinycss2

from locator_healer.locators.syntax.structure import (
    MAX_SELECTOR_LENGTH,
    CompoundSelector,
    Relation,
    SelectorCondition,
    SelectorSpan,
)

_COMBINATORS: dict[str, Relation] = {">": "child", "+": "next", "~": "later", ",": "or"}
_TEXT_OPERATORS = {"has-text": "*=", "text": "*=", "contains": "*=", "text-is": "=", "text-matches": "matches"}
_FIXED_POSITIONS = {
    **dict.fromkeys(("first", "first-child", "first-of-type"), "0"),
    **dict.fromkeys(("last", "last-child", "last-of-type"), "-1"),
    **dict.fromkeys(("even", "odd", "gt", "lt", "nth-match"), ""),
}
_COUNTED_POSITIONS = ("eq", "nth", "nth-child", "nth-of-type", "nth-last-child", "nth-last-of-type")
_ATTRIBUTE_PREFIX = re.compile(r"\s*(?P<name>(?:\\.|[^\s=~|^$*!\\])*+)\s*(?P<operator>[~|^$*!]?=)?\s*", re.DOTALL)
_UNQUOTED_VALUE_WITH_FLAG = re.compile(r"(?P<value>[\w-]+)\s+(?P<flag>[isIS])")
_LINE_BREAKS_TO_SPACES = str.maketrans("\r\n\f", "   ")


class _CssToken(NamedTuple):
    node: Any
    span: SelectorSpan

    def is_literal(self, *values: str) -> bool:
        return bool(self.node.type == "literal" and self.node.value in values)


@lru_cache(maxsize=4096)
def parse_css(selector: str) -> tuple[CompoundSelector, ...]:
    """Return the compounds from left to right, without raising: unrecognized syntax becomes an `other` condition."""
    if len(selector) > MAX_SELECTOR_LENGTH:
        return ()
    compounds: list[CompoundSelector] = []
    relation: Relation = "descendant"
    compound_tokens: list[_CssToken] = []
    for token in [*_tokenize(selector), None]:
        if token and token.node.type not in ("whitespace", "comment") and not token.is_literal(*_COMBINATORS):
            compound_tokens.append(token)
            continue
        if compound_tokens:
            span = SelectorSpan(compound_tokens[0].span.start, compound_tokens[-1].span.end)
            compounds.append(CompoundSelector(relation, tuple(_parse_conditions(compound_tokens, selector)), span))
            relation = "descendant"
            compound_tokens = []
        if token and token.node.type == "literal" and relation != "or":
            relation = _COMBINATORS[token.node.value]
    return tuple(compounds)


def _tokenize(text: str, offset: int = 0) -> list[_CssToken]:
    # On one line, a token's column is its offset.
    nodes = tinycss2.parse_component_value_list(text.translate(_LINE_BREAKS_TO_SPACES))
    offsets = [offset + node.source_column - 1 for node in nodes] + [offset + len(text)]
    return [
        _CssToken(node, SelectorSpan(start, end)) for node, start, end in zip(nodes, offsets, offsets[1:], strict=False)
    ]


def _parse_conditions(tokens: list[_CssToken], selector: str) -> Iterator[SelectorCondition]:
    index = 0
    while index < len(tokens):
        token = tokens[index]
        next_token = tokens[min(index + 1, len(tokens) - 1)]
        node, span = token
        pair_span = SelectorSpan(span.start, next_token.span.end)
        index += 1
        if node.type == "ident":
            yield SelectorCondition("tag", span, node.lower_value, span)
        elif node.type == "hash":
            yield SelectorCondition("id", span, node.value, SelectorSpan(span.start + 1, span.end), "id", operator="=")
        elif node.type == "[] block":
            yield _parse_attribute(span, selector)
        elif token.is_literal(".") and next_token.node.type == "ident":
            index += 1
            yield SelectorCondition("class", pair_span, next_token.node.value, next_token.span, "class", operator="~=")
        elif token.is_literal(":") and next_token.node.type in ("ident", "function"):
            index += 1
            yield _parse_pseudo_class(next_token.node, pair_span, selector)
        elif not token.is_literal("*"):
            yield SelectorCondition("other", span, span.extract_text(selector), span)


def _find_content_end(span: SelectorSpan, selector: str, closing_bracket: str) -> int:
    """Return the end of `span` without `closing_bracket`, which CSS allows to omit at the end of the input."""
    return span.end - 1 if selector.endswith(closing_bracket, 0, span.end) else span.end


def _parse_attribute(span: SelectorSpan, selector: str) -> SelectorCondition:
    end = _find_content_end(span, selector, "]")
    prefix = _ATTRIBUTE_PREFIX.match(selector, span.start + 1, end)
    assert prefix is not None  # Every part of the pattern is optional.
    value, value_span, suffix = _parse_value(SelectorSpan(prefix.end(), end), selector)
    if flagged_value := _UNQUOTED_VALUE_WITH_FLAG.fullmatch(selector, *value_span):
        value, value_span, _ = _parse_value(SelectorSpan(*flagged_value.span("value")), selector)
        suffix = flagged_value["flag"]
    name_span = SelectorSpan(*prefix.span("name"))
    name = _parse_value(name_span, selector)[0].lower()
    operator = prefix["operator"] or ""
    flag = suffix.strip().lower()
    return SelectorCondition("attribute", span, value, value_span, name, name_span, operator, "i" in flag, flag)


def _parse_value(span: SelectorSpan, selector: str) -> tuple[str, SelectorSpan, str]:
    """Return a quoted or unquoted value, its span and the text after it. jQuery allows more unquoted than CSS."""
    tokens = [token for token in _tokenize(span.extract_text(selector), span.start) if token.node.type != "whitespace"]
    if not tokens:
        return "", span, ""
    first = tokens[0]
    if first.node.type == "string" or (first.node.type == "ident" and len(tokens) == 1):
        return first.node.value, first.span, selector[first.span.end : span.end]
    word_span = SelectorSpan(first.span.start, tokens[-1].span.end)
    return word_span.extract_text(selector), word_span, ""


def _parse_pseudo_class(node: Any, span: SelectorSpan, selector: str) -> SelectorCondition:
    if node.type == "function":
        name = node.lower_name
        argument_span = SelectorSpan(selector.index("(", span.start) + 1, _find_content_end(span, selector, ")"))
    else:
        name = node.lower_value
        argument_span = SelectorSpan(span.end, span.end)
    argument = argument_span.extract_text(selector).strip()
    if name in _TEXT_OPERATORS and node.type == "function":
        value, value_span, suffix = _parse_value(argument_span, selector)
        ignore_case = name in ("has-text", "text") or "i" in suffix
        return SelectorCondition(
            "text", span, value, value_span, name, operator=_TEXT_OPERATORS[name], ignore_case=ignore_case
        )
    if name in _FIXED_POSITIONS:
        return SelectorCondition("position", span, _FIXED_POSITIONS[name], argument_span, name)
    if name in _COUNTED_POSITIONS:
        return SelectorCondition("position", span, _parse_position_index(name, argument), argument_span, name)
    return SelectorCondition("has" if name == "has" else "other", span, argument, argument_span, name)


def _parse_position_index(name: str, argument: str) -> str:
    if not re.fullmatch(r"-?\d{1,9}", argument):
        return ""
    if name in ("eq", "nth"):
        return str(int(argument))
    return str(-int(argument) if "last" in name else int(argument) - 1)
