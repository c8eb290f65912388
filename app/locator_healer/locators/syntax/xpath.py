"""Parses an XPath location path into the same structure as a CSS selector."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise

from locator_healer.locators.syntax.structure import (
    MAX_SELECTOR_LENGTH,
    CompoundSelector,
    ConditionKind,
    Relation,
    SelectorCondition,
    SelectorSpan,
)

_RELATION_BY_AXIS: dict[str, Relation] = {
    "parent": "parent",
    "ancestor": "ancestor",
    "ancestor-or-self": "ancestor",
    "descendant": "descendant",
    "descendant-or-self": "descendant",
    "following-sibling": "later",
    "following": "later",
    "preceding-sibling": "earlier",
    "preceding": "earlier",
}
_LITERAL = r""""[^"]*+"|'[^']*+'"""
_DELIMITER = re.compile(rf"{_LITERAL}|[\[\]()|]|//?|(?<![\w@-])and(?![\w-])")
_NODE_TEST = re.compile(r"\s*(?:(?P<axis>[a-z-]+)::)?(?P<tag>[\w:-]+(?:\(\))?|\*|\.\.?)?\s*")
_OWN_TEXT = r"(?:text\(\)|\.|string\(\.?\))"
_SUBJECT = rf"(?:normalize-space\(\s*(?=[@.ts]))?(?:@(?P<name>[\w:.-]+)|{_OWN_TEXT}|normalize-space\(\s*\))\s*\)?"
_COMPARISONS = (
    ("=", re.compile(rf"{_SUBJECT}\s*=\s*(?P<value>{_LITERAL}|\d+)")),
    ("*=", re.compile(rf"contains\(\s*{_SUBJECT}\s*,\s*(?P<value>{_LITERAL})\s*\)")),
    ("^=", re.compile(rf"starts-with\(\s*{_SUBJECT}\s*,\s*(?P<value>{_LITERAL})\s*\)")),
)
_CLASS_TOKEN_TEST = re.compile(r"""contains\(\s*concat\([^@]*@class[^@]*\)\s*,\s*["'] (?P<value>[^"'\s]+) ["']\s*\)""")
_POSITION = re.compile(r"(?:position\(\)\s*=\s*)?(?:(?P<number>\d{1,9})|last\(\))")


@lru_cache(maxsize=4096)
def parse_xpath(expression: str) -> tuple[CompoundSelector, ...]:
    """Return the steps from left to right, without raising: unrecognized syntax becomes an `other` condition."""
    if len(expression) > MAX_SELECTOR_LENGTH:
        return ()
    compounds: list[CompoundSelector] = []
    relation: Relation = "child"
    for span, separator in _split_steps(expression):
        if compound := _parse_step(expression, span, relation):
            compounds.append(compound)
            relation = "child"
        if separator == "|":
            relation = "or"
        elif separator == "//" and relation != "or":
            relation = "descendant"
    return tuple(compounds)


def _split_steps(expression: str) -> Iterator[tuple[SelectorSpan, str]]:
    """Yield the span of each step and the separator after it. Grouping parentheses, as in `(//a)[2]`, are ignored."""
    start = depth = 0
    for delimiter in _DELIMITER.finditer(expression):
        depth += {"[": 1, "]": -1}.get(delimiter[0], 0)
        opens_group = delimiter[0] == "(" and not expression[start : delimiter.start()].strip()
        if depth == 0 and (delimiter[0] in ("/", "//", "|") or opens_group):
            yield SelectorSpan(start, delimiter.start()), delimiter[0]
            start = delimiter.end()
    yield SelectorSpan(start, len(expression)), ""


def _parse_step(expression: str, span: SelectorSpan, relation: Relation) -> CompoundSelector | None:
    node_test = _NODE_TEST.match(expression, *span)
    if (
        node_test is None
        or node_test["tag"] is None
        or (node_test["tag"] == "." and "[" not in span.extract_text(expression))
    ):
        return None
    conditions = []
    if node_test["tag"] not in ("*", ".", "..", "node()"):
        tag_span = SelectorSpan(*node_test.span("tag"))
        conditions.append(
            SelectorCondition(
                "other" if "(" in node_test["tag"] else "tag", tag_span, node_test["tag"].lower(), tag_span
            )
        )
    conditions += _parse_predicates(expression, SelectorSpan(node_test.end(), span.end))
    if relation != "or":
        relation = "parent" if node_test["tag"] == ".." else _RELATION_BY_AXIS.get(node_test["axis"], relation)
    return CompoundSelector(relation, tuple(conditions), span)


def _parse_predicates(expression: str, span: SelectorSpan) -> Iterator[SelectorCondition]:
    depth = 0
    delimiter_spans: list[SelectorSpan] = []
    for delimiter in _DELIMITER.finditer(expression, *span):
        if delimiter[0] == "[" or (delimiter[0] == "(" and depth):
            depth += 1
        if depth == 1 and delimiter[0] in ("[", "and", "]"):
            delimiter_spans.append(SelectorSpan(*delimiter.span()))
        if depth and delimiter[0] in ("]", ")"):
            depth -= 1
            if depth == 0:
                yield from _parse_terms(expression, delimiter_spans)
                delimiter_spans = []


def _parse_terms(expression: str, delimiter_spans: list[SelectorSpan]) -> Iterator[SelectorCondition]:
    """Yield the conditions of one predicate. `delimiter_spans` locate its brackets and each `and` between them."""
    for index, (before, after) in enumerate(pairwise(delimiter_spans)):
        term_text = expression[before.end : after.start]
        term = SelectorSpan(after.start - len(term_text.lstrip()), before.end + len(term_text.rstrip()))
        if len(delimiter_spans) == 2:
            removable_span = SelectorSpan(before.start, after.end)
        elif index == 0:
            end = after.end + 1 if expression.startswith(" ", after.end) else after.end
            removable_span = SelectorSpan(term.start, end)
        else:
            start = before.start - 1 if expression.endswith(" ", 0, before.start) else before.start
            removable_span = SelectorSpan(start, term.end)
        yield replace(_parse_condition(expression, term), span=removable_span)


def _parse_condition(expression: str, term: SelectorSpan) -> SelectorCondition:
    for operator, pattern in _COMPARISONS:
        if match := pattern.fullmatch(expression, *term):
            value = match["value"] if match["value"].isdecimal() else match["value"][1:-1]
            kind: ConditionKind = "attribute" if match["name"] else "text"
            is_own_text = "text()" in expression[term.start : match.start("value")]
            name = match["name"] or ("text()" if is_own_text else ".")
            name_span = SelectorSpan(*match.span("name")) if match["name"] else SelectorSpan(0, 0)
            return SelectorCondition(kind, term, value, SelectorSpan(*match.span("value")), name, name_span, operator)
    if match := _CLASS_TOKEN_TEST.fullmatch(expression, *term):
        return SelectorCondition(
            "class", term, match["value"], SelectorSpan(*match.span("value")), "class", operator="~="
        )
    if match := _POSITION.fullmatch(expression, *term):
        index = int(match["number"]) - 1 if match["number"] else -1
        position_kind = "group" if expression.endswith(")[", 0, term.start) else "nth-of-type"
        return SelectorCondition("position", term, str(index), term, position_kind)
    text = term.extract_text(expression)
    if re.fullmatch(r"@[\w:.-]+", text):
        return SelectorCondition("attribute", term, name=text[1:], name_span=SelectorSpan(term.start + 1, term.end))
    if re.match(r"\.//?[\w*]|[a-z][\w-]*(\[|/|$|::)", text):
        return SelectorCondition("has", term, text, term)
    return SelectorCondition("position" if re.match(r"(position|last)\(", text) else "other", term, "", term)
