"""Extracts the names that source code gives a locator, and the texts of the test that uses it."""

from collections.abc import Iterator, Sequence

from tree_sitter import Node

from locator_healer.source.javascript.conventions import get_function_name
from locator_healer.source.javascript.evaluator import ExpressionEvaluator
from locator_healer.source.javascript.framework_methods import ALL_ACTION_METHODS
from locator_healer.source.javascript.specs import build_declared_test, find_enclosing_declaration
from locator_healer.source.javascript.syntax import (
    FUNCTION_TYPES,
    find_chained_call,
    find_enclosing_node,
    get_arguments,
    get_children,
    get_field,
    get_method_name,
    get_node_text,
    get_outermost_wrapper,
    get_property_key,
    iter_ancestors,
    unwrap_expression,
)
from locator_healer.source.javascript.values import Expr

MAX_FOLLOWING_STATEMENTS = 3
_LOCATOR_AND_MATCHER_PREFIXES = ("expect", "to", "get", "findBy", "locator", "should", "contains", "filter")


def find_definition_names(call: Expr) -> Iterator[str]:
    """Yield the names that the source gives to the locator whose last call is `call`."""
    for frame in (call, *call.callers[:1]):
        for argument in map(unwrap_expression, get_arguments(frame.node)[:1]):
            name = get_node_text(get_field(argument, "property") or argument)
            if argument.type == "member_expression" or (name.isupper() and argument.type == "identifier"):
                yield name
    node = call.node
    while (chained_call := find_chained_call(node)) and get_method_name(chained_call) not in ALL_ACTION_METHODS:
        node = chained_call
        if get_method_name(node) == "as" and get_arguments(node):
            yield get_node_text(get_arguments(node)[0])[1:-1]
    parent_node = get_outermost_wrapper(node).parent
    target = get_field(parent_node, "left") if parent_node and parent_node.type == "assignment_expression" else None
    name_node = (
        get_field(target, "property") or target or get_field(parent_node, "key") or get_field(parent_node, "name")
    )
    if name_node and not name_node.type.endswith("_pattern"):
        yield get_property_key(name_node) or ""
    elif (function := find_enclosing_node(node, FUNCTION_TYPES)) and _is_named_after(call, function):
        yield get_function_name(function) or ""


def _is_named_after(call: Expr, function: Node) -> bool:
    """Return whether the name of `function` describes `call`: it has no action, or its last one is on `call`."""
    actions = [
        node
        for node in call.source.find_nodes_by_type("call_expression", function)
        if get_method_name(node) in ALL_ACTION_METHODS
    ]
    return not actions or actions[-1].start_byte <= call.node.start_byte < actions[-1].end_byte


def find_test_texts(evaluator: ExpressionEvaluator, frames: Sequence[Expr]) -> Iterator[str]:
    for frame in frames:
        if test := find_enclosing_declaration(evaluator, frame, "test"):
            yield build_declared_test(evaluator, test).titles[-1]
            statement = next(
                (node for node in iter_ancestors(frame.node) if node.type.endswith(("_statement", "_declaration"))),
                frame.node,
            )
            following_statements = [
                node for node in get_children(statement.parent) if node.start_byte >= statement.end_byte
            ]
            for node in following_statements[:MAX_FOLLOWING_STATEMENTS]:
                yield from _find_statement_texts(node)
            return


def _find_statement_texts(statement: Node) -> Iterator[str]:
    """Yield the strings passed to locators and matchers. Other strings may be typed input, such as passwords."""
    pending = [statement]
    while pending:
        node = pending.pop()
        if node.type == "string_fragment":
            yield get_node_text(node)
        elif node.type == "call_expression" and not get_method_name(node).startswith(_LOCATOR_AND_MATCHER_PREFIXES):
            pending.append(node.children[0])
        else:
            pending += reversed(get_children(node))
