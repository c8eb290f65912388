"""Pairs the locators and string literals of two revisions of a file by their position in the syntax tree."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import product
from typing import NamedTuple

from rapidfuzz.distance import Indel
from tree_sitter import Node

from locator_healer.locators.frameworks import ALL_LOCATOR_METHODS, ALL_ROOT_LOCATOR_METHODS
from locator_healer.source.javascript.conventions import get_entry_name, get_first_string_argument
from locator_healer.source.javascript.resolved_calls import NON_SELECTOR_OPTIONS
from locator_healer.source.javascript.syntax import (
    FUNCTION_TYPES,
    STRING_TYPES,
    ParsedFile,
    get_arguments,
    get_children,
    get_field,
    get_member_path,
    get_method_name,
    get_name_node,
    get_node_text,
    get_receiver,
    unwrap_expression,
)

MIN_SIMILARITY = 0.7
"""The minimum similarity for code that its position alone does not pair."""
MAX_COMPARISONS = 10_000

_LOCATOR_METHODS = ALL_LOCATOR_METHODS - {"and"}
_ROOT_METHODS = ALL_ROOT_LOCATOR_METHODS - {"get"}
_CUSTOM_QUERY = re.compile(r"(get|find)(By|Data|Test|Cy|El)\w*|by[A-Z]\w*|dataCy|get")
_BLOCK_TYPES = frozenset({"statement_block", "class_body", "enum_body", "object", "array"})
_LITERAL_TYPES = STRING_TYPES | {"regex"}


class LocatorSpan(NamedTuple):
    """A chain of locator calls, or a string literal outside any."""

    start: int
    end: int
    nodes: tuple[Node, ...]

    @property
    def is_text(self) -> bool:
        return self.nodes[0].type in _LITERAL_TYPES


def find_changed_pairs(old: ParsedFile, new: ParsedFile) -> Iterator[tuple[LocatorSpan, LocatorSpan]]:
    """Yield the spans that changed. Moving, reformatting, requoting and changing a timeout do not count."""
    pending = [(old.root, new.root)]
    while pending:
        old_node, new_node = pending.pop()
        if old_node.text == new_node.text:
            continue
        (old_span, old_receiver), (new_span, new_receiver) = _find_span(old_node), _find_span(new_node)
        if old_span and new_span and old_span.is_text == new_span.is_text:
            if _tokenize_span(old_span) != _tokenize_span(new_span):
                yield old_span, new_span
            if old_receiver and new_receiver:
                pending.append((old_receiver, new_receiver))
        elif old_node.type == new_node.type:
            pending += _align_nodes(get_children(old_node), get_children(new_node))


def _find_span(node: Node) -> tuple[LocatorSpan | None, Node | None]:
    """Return the span that `node` ends with, and the non-locator call that the span is chained to."""
    if node.type in _LITERAL_TYPES:
        return LocatorSpan(node.start_byte, node.end_byte, (node,)), None
    calls, start = [], node
    while start.type == "call_expression" and _is_locator_call(start) and (receiver := get_receiver(start)):
        calls.append(start)
        start = receiver
    if not any(
        get_method_name(call) in _ROOT_METHODS
        or get_first_string_argument(call) is not None
        or get_member_path(call)[0] == "cy"
        for call in calls
    ):
        return None, None
    if start.type == "call_expression":
        return LocatorSpan(get_name_node(calls[-1]).start_byte, node.end_byte, tuple(calls)), start
    return LocatorSpan(node.start_byte, node.end_byte, (*calls, start)), None


def _is_locator_call(call: Node) -> bool:
    method = get_method_name(call)
    if _CUSTOM_QUERY.fullmatch(method) and method not in _ROOT_METHODS:
        return get_member_path(call)[0] == "cy" and not (get_first_string_argument(call) or "").startswith("@")
    return method in _LOCATOR_METHODS and not any(argument.type in FUNCTION_TYPES for argument in get_arguments(call))


def _tokenize_span(span: LocatorSpan) -> list[str]:
    tokens: list[str] = []
    for node in span.nodes:
        is_call = node.type == "call_expression"
        tokens.append(get_method_name(node) if is_call else "")
        pending = get_arguments(node) if is_call else [node]
        while pending:
            part = unwrap_expression(pending.pop())
            if part.type == "pair" and get_entry_name(part) in NON_SELECTOR_OPTIONS:
                continue
            if part.type in STRING_TYPES:
                tokens.append(get_node_text(part)[1:-1].replace("\\'", "'").replace('\\"', '"'))
            elif part.type == "object" or part.named_child_count:
                pending += get_children(part)
            else:
                tokens.append(get_node_text(part))
    return tokens


def _align_nodes(old: Sequence[Node], new: Sequence[Node]) -> Iterator[tuple[Node, Node]]:
    """Pair changed nodes, using unchanged ones as anchors. Code that only moved is not paired."""
    old_codes, new_codes = [get_node_text(node) for node in old], [get_node_text(node) for node in new]
    removed, added = Counter(old_codes) - Counter(new_codes), Counter(new_codes) - Counter(old_codes)
    blocks: tuple[list[Node], list[Node]] = [], []
    for tag, start, end, new_start, new_end in SequenceMatcher(
        None, old_codes, new_codes, autojunk=False
    ).get_opcodes():
        if tag == "equal":
            continue
        nodes_by_signature: dict[tuple[str, ...], tuple[list[Node], list[Node]]] = defaultdict(lambda: ([], []))
        for side, (nodes, changed) in enumerate(((old[start:end], removed), (new[new_start:new_end], added))):
            for node in (node for node in nodes if get_node_text(node) in changed):
                signature = _compute_signature(node)
                (nodes_by_signature[signature] if signature else blocks)[side].append(node)
        for old_nodes, new_nodes in nodes_by_signature.values():
            yield from (
                zip(old_nodes, new_nodes, strict=True)
                if len(old_nodes) == len(new_nodes)
                else _pair_by_similarity(old_nodes, new_nodes)
            )
    is_only_change = len(old) == len(new) and len(old) < 4 and [*map(len, blocks)] == [1, 1]
    is_expression = is_only_change and not blocks[0][0].type.endswith(("statement", "definition", "declaration"))
    yield from zip(*blocks, strict=True) if is_expression else _pair_by_similarity(*blocks)


def _compute_signature(node: Node) -> tuple[str, ...] | None:
    """Return the tokens of `node` without its locators and literals, or None if it contains a block."""
    tokens, pending = [], [node]
    while pending:
        node = pending.pop()
        span, receiver_call = _find_span(node)
        if node.type == "pair":
            tokens.append(get_entry_name(node) or "")
            pending += get_children(node)[1:]
        elif span:
            tokens.append("text" if span.is_text else "locator")
            pending += filter(None, [receiver_call])
        elif node.type in _BLOCK_TYPES and node.parent and node.parent.type != "arguments":
            return None
        elif node.named_child_count or node.type in ("arguments", "object"):
            pending += get_children(node)
        else:
            tokens.append("text" if node.type == "number" else get_node_text(node))
    return tuple(tokens) or ("",)


def _pair_by_similarity(old: Sequence[Node], new: Sequence[Node]) -> Iterator[tuple[Node, Node]]:
    """Pair the most similar nodes. A test or method that kept its name is always paired."""
    nodes_by_name = {name: node for node in new if (name := _get_declared_name(node))}
    pairs = [(1.0, node, nodes_by_name[name]) for node in old if (name := _get_declared_name(node)) in nodes_by_name]
    if len(old) * len(new) <= MAX_COMPARISONS:
        pairs += (
            (Indel.normalized_similarity(get_node_text(old_node), get_node_text(new_node)), old_node, new_node)
            for old_node, new_node in product(old, new)
        )
    paired_nodes: set[Node] = set()
    for score, old_node, new_node in sorted(pairs, key=lambda pair: -pair[0]):
        if score >= MIN_SIMILARITY and paired_nodes.isdisjoint((old_node, new_node)):
            paired_nodes.update((old_node, new_node))
            yield old_node, new_node


def _get_declared_name(node: Node) -> str:
    """Return what the statement `node` declares: a test title, a hook kind or an identifier."""
    for _ in range(4):
        if node.type == "call_expression":
            return f"{get_member_path(node)[-1]}({get_first_string_argument(node)})"
        if name := get_field(node, "name") or get_field(node, "key") or get_field(node, "left"):
            return get_node_text(name)
        if not get_children(node) or node.type in _BLOCK_TYPES or node.type.startswith(("if", "for", "while", "try")):
            break
        node = get_children(node)[0]
    return ""
