"""Static analysis of a test's steps: which calls run, and which element each one targets."""

from collections.abc import Iterator

from tree_sitter import Node

from locator_healer.source.javascript.evaluator import ExpressionEvaluator
from locator_healer.source.javascript.frameworks.playwright_methods import VALUE_ARGUMENT_METHODS
from locator_healer.source.javascript.invocations import resolve_call_targets
from locator_healer.source.javascript.resolved_calls import resolve_call
from locator_healer.source.javascript.scopes import find_references
from locator_healer.source.javascript.syntax import (
    FUNCTION_TYPES,
    find_chained_call,
    find_enclosing_node,
    get_arguments,
    get_field,
    get_method_name,
    get_node_text,
    get_node_type,
    get_outermost_wrapper,
    get_receiver,
    unwrap_expression,
)
from locator_healer.source.javascript.usages.assertions import is_assertion
from locator_healer.source.javascript.values import Expr, LocatorChain

MAX_HELPER_DEPTH = 3


def has_selector_argument(evaluator: ExpressionEvaluator, call: Expr, *, include_element_handles: bool = False) -> bool:
    """Return whether `call` is like `page.click(selector)`, as opposed to `locator.click(options)`.

    With `include_element_handles`, `handle.$(selector)` counts too.
    """
    method, receiver = get_method_name(call.node), get_receiver(call.node)
    if method not in evaluator.api.selector_methods or receiver is None:
        return False
    arguments = [unwrap_expression(argument).type for argument in get_arguments(call.node)]
    if (
        not arguments
        or arguments[0] in ("object", "array", "number")
        or (method in VALUE_ARGUMENT_METHODS and len(arguments) < 2)
    ):
        return False
    if get_node_text(receiver).endswith(("keyboard", "mouse", "touchscreen")):
        return False
    if include_element_handles and method.startswith(("$", "waitFor")):
        return True
    return not all(isinstance(value, LocatorChain) for value in evaluator.evaluate_expression(call.with_node(receiver)))


def find_step_chains(evaluator: ExpressionEvaluator, call: Expr) -> list[tuple[Expr, ...]]:
    """Return the call chains that may have built the locator that `call` creates, acts on or asserts.

    As at run time, a Cypress `within` around `call` is not part of the chain.
    """
    if has_selector_argument(evaluator, call):
        return [(call,)]
    is_matcher = not evaluator.conventions.has_command_queue and is_assertion(call.node)
    for subject in filter(
        None, [_get_assertion_subject(call.node)] if is_matcher else [call.node, get_receiver(call.node)]
    ):
        values = evaluator.evaluate_expression(call.with_node(subject))
        if chains := [
            value.calls[value.scope_call_count :]
            for value in values
            if isinstance(value, LocatorChain) and value.calls[value.scope_call_count :]
        ]:
            return chains
    return []


def _get_assertion_subject(matcher: Node) -> Node | None:
    """Return the `a` of `expect(a).not.toBeVisible()`."""
    node: Node | None = matcher
    while node and not (node.type == "call_expression" and is_assertion(node, last_call_only=True)):
        node = get_field(node, "function") or get_field(node, "object")
    return next(iter(get_arguments(node)), None) if node else None


def find_reachable_calls(
    evaluator: ExpressionEvaluator, code: Expr, depth: int = MAX_HELPER_DEPTH, after: int = 0
) -> Iterator[Expr]:
    """Yield the calls in `code` that end after the offset `after`, and those in helpers up to `depth` calls deep."""
    for node in code.source.find_nodes_by_type("call_expression", code.node):
        if node.end_byte > after:
            call = code.with_node(node)
            yield call
            for function, activation in resolve_call_targets(evaluator, call) if depth else ():
                yield from find_reachable_calls(evaluator, function.with_activation(activation), depth - 1)


def has_subsequent_action(evaluator: ExpressionEvaluator, wait: Expr) -> bool:
    """Return whether an action on the same element follows `wait`, in its own function or in a caller."""
    if _has_action_on_handle(evaluator, wait):
        return True
    wait_keys = _get_element_keys(evaluator, wait)
    for frame in (wait, *wait.callers):
        function = find_enclosing_node(frame.node, FUNCTION_TYPES) or frame.source.root
        for call in find_reachable_calls(evaluator, frame.with_node(function), after=frame.node.end_byte):
            is_action = get_method_name(call.node) in evaluator.conventions.action_methods
            if is_action and wait_keys & _get_element_keys(evaluator, call):
                return True
    return False


def _has_action_on_handle(evaluator: ExpressionEvaluator, wait: Expr) -> bool:
    parent = get_outermost_wrapper(wait.node).parent
    name = get_field(parent, "name") if get_node_type(parent) == "variable_declarator" else None
    calls = map(find_chained_call, find_references(wait.source, name) if name else [wait.node])
    return any(call and get_method_name(call) in evaluator.conventions.action_methods for call in calls)


def _get_element_keys(evaluator: ExpressionEvaluator, step: Expr) -> set[object]:
    """Return the locator of `step`, and its code with its function. Steps that share a key target one element."""
    subject = get_arguments(step.node)[0] if has_selector_argument(evaluator, step) else get_receiver(step.node)
    keys: set[object] = {(find_enclosing_node(step.node, FUNCTION_TYPES), "".join(get_node_text(subject).split()))}
    chains = find_step_chains(evaluator, step)
    alternatives = [resolve_call(evaluator, call) for call in chains[0]] if len(chains) == 1 else []
    if alternatives and all(len(resolutions) == 1 and resolutions[0].is_known for resolutions in alternatives):
        keys.add(evaluator.api.build_locator([resolutions[0].call for resolutions in alternatives]))
    return keys - {None}
