"""Classify assertions, waits and error handlers by their syntax."""

import re

from tree_sitter import Node

from locator_healer.source.javascript.conventions import get_first_string_argument
from locator_healer.source.javascript.evaluator import ExpressionEvaluator
from locator_healer.source.javascript.syntax import (
    FUNCTION_TYPES,
    ParsedFile,
    contains_node,
    find_chained_call,
    find_invoking_call,
    get_arguments,
    get_children,
    get_field,
    get_member_path,
    get_method_name,
    get_node_text,
    get_outermost_wrapper,
    iter_ancestors,
)
from locator_healer.source.javascript.values import ConstantValue, Expr, SourceDefinition, StringValue

_ASSERTION_FUNCTION = re.compile(r"(?:expect|assert)(?:[A-Z]\w*)?|\w+Expect")
_PRESENCE_MATCHERS = frozenset(
    {"toBeVisible", "toBeAttached", "toBeInViewport", "exist", "visible", "toBeTruthy", "true", "ok"}
)
_ABSENCE_MATCHERS = frozenset({"toBeHidden", "toBeFalsy", "toBeNull", "false", "null"})
_EQUALITY_MATCHERS = frozenset(
    {"toHaveCount", "toHaveLength", "toBe", "toEqual", "toStrictEqual", "length", "lengthOf", "eq", "equal"}
)
_EMPTY_VALUES = ("0", "false", "null", "[]")


def is_assertion(call: Node, *, last_call_only: bool = False) -> bool:
    """Return whether `call` is `expect(…)`, `assert(…)` or, unless `last_call_only`, a matcher on one of them."""
    names = get_member_path(call)
    if last_call_only:
        names = names[-2:] if names[-1] in ("soft", "poll") or names[0] == "assert" else names[-1:]
    return names[-1] == "should" or any(map(_ASSERTION_FUNCTION.fullmatch, names))


def is_absence_assertion(call: Node) -> bool | None:
    """Return whether the assertion that contains `call` expects no element, false or 0. None if it checks more."""
    last_node = call
    while (parent := get_outermost_wrapper(last_node).parent) is not None and parent.type == "member_expression":
        last_node = find_invoking_call(parent) or parent
    names = get_member_path(last_node)
    return _expects_absence(names, get_arguments(last_node))


def is_cypress_absence_assertion(should: Node) -> bool | None:
    """Like `is_absence_assertion`, for `should('not.exist')`. `not.be.visible` needs the element, so it gives None."""
    names = tuple((get_first_string_argument(should) or "").split("."))
    return None if names[-1] == "visible" else _expects_absence(names, get_arguments(should)[1:])


def _expects_absence(names: tuple[str, ...], arguments: list[Node]) -> bool | None:
    matcher, expected = names[-1], get_node_text(arguments[0]) if arguments else ""
    if matcher in _PRESENCE_MATCHERS:
        is_absence = any(
            get_node_text(get_field(entry, "value")) == "false"
            for argument in arguments
            for entry in get_children(argument)
        )
    elif matcher in _ABSENCE_MATCHERS:
        is_absence = True
    elif matcher in _EQUALITY_MATCHERS and expected in (*_EMPTY_VALUES, "true"):
        is_absence = expected != "true"
    else:
        return None
    return is_absence != ("not" in names)


def get_option_value(evaluator: ExpressionEvaluator, call: Expr, name: str) -> str:
    """Return the option `name` in the last argument of `call`, or an empty string unless it is constant."""
    options = (
        value
        for last_node in get_arguments(call.node)[-1:]
        for value in evaluator.evaluate_expression(call.with_node(last_node))
    )
    match evaluator.evaluate_member((value for value in options if isinstance(value, SourceDefinition)), name):
        case [StringValue(text=text)]:
            return text or ""
        case [ConstantValue(value=True)]:
            return "true"
    return ""


def is_failure_caught(step: Expr) -> bool:
    """Return whether the test continues when `step` fails."""
    return any(_is_caught_in_function(frame.source, frame.node) for frame in (step, *step.callers))


def _is_caught_in_function(source: ParsedFile, call: Node) -> bool:
    chained_call = find_chained_call(call)
    while chained_call:
        if get_method_name(chained_call) == "catch":
            return not any(can_fail_test(source, handler) for handler in get_arguments(chained_call))
        chained_call = find_chained_call(chained_call)
    for node in iter_ancestors(call):
        handler = get_field(node, "handler")
        if node.type in FUNCTION_TYPES:
            break
        if handler and contains_node(get_field(node, "body"), call):
            return not can_fail_test(source, handler)
    return False


def has_throw_statement(source: ParsedFile, code: Node | None) -> bool:
    return code is not None and bool(source.find_nodes_by_type("throw_statement", code))


def can_fail_test(source: ParsedFile, code: Node) -> bool:
    """Return whether `code` contains a `throw` statement or an assertion."""
    return has_throw_statement(source, code) or any(
        map(is_assertion, source.find_nodes_by_type("call_expression", code))
    )
