"""Resolves the targets of calls and evaluates their results."""

from collections.abc import Iterable, Iterator

from tree_sitter import Node

from locator_healer.locators.model import Pattern
from locator_healer.source.javascript import bindings, members
from locator_healer.source.javascript.conventions import get_first_string_argument, get_required_specifier
from locator_healer.source.javascript.evaluator import ExpressionEvaluator
from locator_healer.source.javascript.framework_methods import FRAMEWORK_METHODS
from locator_healer.source.javascript.import_graph import ImportGraph
from locator_healer.source.javascript.library_calls import evaluate_library_call
from locator_healer.source.javascript.return_values import evaluate_return_values
from locator_healer.source.javascript.syntax import (
    CLASS_TYPES,
    FUNCTION_TYPES,
    find_enclosing_node,
    get_arguments,
    get_callee,
    get_method_name,
    get_node_text,
    get_node_type,
    get_receiver,
)
from locator_healer.source.javascript.values import (
    EXTERNAL,
    UNKNOWN,
    AbstractValue,
    AbstractValues,
    Activation,
    ClassInstance,
    ConstantValue,
    Expr,
    LocatorChain,
    SourceDefinition,
    is_varying_value,
)


def resolve_call_targets(evaluator: ExpressionEvaluator, call: Expr) -> list[tuple[Expr, Activation]]:
    """Return the repository functions that `call`, a call or `new` expression, may run, with their activations."""
    callee = get_callee(call.node)
    arguments = tuple(map(call.with_node, get_arguments(call.node)))
    if call.node.type == "new_expression" or callee.type == "super":
        return list(_resolve_constructors(evaluator, call))
    targets = [
        (value.expr, Activation(value.expr.node, call, arguments, value.this))
        for value in evaluator.evaluate_expression(call.with_node(callee))
        if isinstance(value, SourceDefinition) and value.expr.node.type in FUNCTION_TYPES
    ]
    return targets or evaluator.resolve_custom_commands(call)


def resolve_possible_targets(
    evaluator: ExpressionEvaluator, imports: ImportGraph, call: Expr
) -> list[tuple[Expr, Activation]]:
    """Return the targets of `call` and their overrides or, for an unknown receiver, all methods of that name."""
    targets = resolve_call_targets(evaluator, call)
    name = get_method_name(call.node)
    receiver = get_receiver(call.node)
    if not name or receiver is None:
        return targets
    base_classes = {
        owner.class_expr.node
        for owner in evaluator.evaluate_expression(call.with_node(receiver))
        if isinstance(owner, ClassInstance) and owner.new_expr is None
    }
    is_unknown = (
        not targets
        and name not in FRAMEWORK_METHODS
        and UNKNOWN in evaluator.evaluate_expression(call.with_node(get_callee(call.node)))
    )
    if not is_unknown and (not base_classes or receiver.type == "super"):
        return targets
    arguments = tuple(map(call.with_node, get_arguments(call.node)))
    for source in imports.find_sources_containing(name):
        for node in (token.parent for token in source.find_tokens(name)):
            if node is None or node.type != "method_definition" or any(node == target.node for target, _ in targets):
                continue
            method = Expr(source, node)
            if is_unknown or _is_method_of_subclass(evaluator, method, base_classes):
                targets.append((method, Activation(node, call, arguments)))
    return targets


def _is_method_of_subclass(evaluator: ExpressionEvaluator, method: Expr, base_classes: set[Node]) -> bool:
    class_node = find_enclosing_node(method.node, CLASS_TYPES)
    hierarchy = members.get_class_hierarchy(evaluator, method.with_node(class_node)) if class_node else []
    return any(class_expr.node in base_classes for class_expr in hierarchy)


def find_activation(evaluator: ExpressionEvaluator, call: Expr, function: Node) -> Activation | None:
    """Return the activation of `function` by `call`, or None if `call` does not run it."""
    if call.node.type not in ("call_expression", "new_expression"):
        return None
    for _, activation in resolve_call_targets(evaluator, call):
        if activation.function == function:
            return activation
    # `new` also runs the constructors of the superclasses.
    for value in evaluator.evaluate_expression(call):
        if isinstance(value, ClassInstance) and value.new_expr == call:
            for _, constructor_call in members.find_constructor_calls(evaluator, value):
                if constructor_call and constructor_call.function == function:
                    return constructor_call
    return None


def _resolve_constructors(evaluator: ExpressionEvaluator, call: Expr) -> Iterator[tuple[Expr, Activation]]:
    instances: list[ClassInstance] = []
    if call.node.type == "new_expression":
        instances = [value for value in evaluator.evaluate_expression(call) if isinstance(value, ClassInstance)]
    elif class_node := find_enclosing_node(call.node, CLASS_TYPES):
        hierarchy = members.get_class_hierarchy(evaluator, call.with_node(class_node))
        instances = [ClassInstance(superclass, call) for superclass in hierarchy[1:2]]
    for instance in instances:
        for class_expr, activation in members.find_constructor_calls(evaluator, instance):
            if activation:
                yield class_expr.with_node(activation.function), activation
                break


def evaluate_call(evaluator: ExpressionEvaluator, call: Expr) -> Iterable[AbstractValue]:
    node = call.node
    receiver = get_receiver(node)
    receivers = evaluator.evaluate_expression(call.with_node(receiver)) if receiver else ()
    if chains := _extend_locator_chains(evaluator, call, receivers):
        return chains
    if receiver is None and get_required_specifier(node) is not None:
        module = bindings.resolve_module(evaluator, call.with_node(get_arguments(node)[0]))
        return members.evaluate_require(evaluator, module) if get_node_text(get_callee(node)) == "require" else [module]
    if functions := resolve_call_targets(evaluator, call):
        return [
            value
            for function, activation in functions
            for value in evaluate_return_values(evaluator, function, activation)
        ]
    if subjects := evaluator.evaluate_command(call, receivers):
        return subjects
    return evaluate_library_call(evaluator, call, receivers)


def _extend_locator_chains(
    evaluator: ExpressionEvaluator, call: Expr, receivers: AbstractValues
) -> list[AbstractValue]:
    method = get_method_name(call.node)
    if method not in evaluator.api.locator_methods:
        return []
    if method == "get" and (alias := get_first_string_argument(call.node) or "").startswith("@"):
        file = Expr(call.source, call.source.root)
        return [*members.resolve_alias(evaluator, file, alias[1:])] or [LocatorChain((call,))]
    chains: list[AbstractValue] = []
    for receiver in receivers:
        if isinstance(receiver, LocatorChain):
            prefix = receiver.calls[: receiver.scope_call_count] if method == "get" else receiver.calls
            chains.append(LocatorChain((*prefix, call), receiver.scope_call_count))
        elif (
            not evaluator.conventions.has_command_queue
            and method in evaluator.api.root_locator_methods
            and not _defines_method(evaluator, receiver, method)
        ):
            chains.append(LocatorChain((call,)))
    return chains


def _defines_method(evaluator: ExpressionEvaluator, owner: AbstractValue, method: str) -> bool:
    is_repository_value = isinstance(owner, ClassInstance | SourceDefinition)
    return is_repository_value and any(
        isinstance(value, SourceDefinition) for value in evaluator.evaluate_member([owner], method)
    )


def evaluate_new_expression(evaluator: ExpressionEvaluator, new_expr: Expr) -> Iterator[AbstractValue]:
    callee, arguments = get_callee(new_expr.node), [*map(new_expr.with_node, get_arguments(new_expr.node))]
    if get_node_text(callee) == "RegExp" and arguments:
        texts = [evaluator.evaluate_string(argument) for argument in arguments]
        parts = [part for part in texts if part is not None]
        is_constant = parts == texts and not any(
            is_varying_value(evaluator.evaluate_expression(argument)[0]) for argument in arguments
        )
        yield ConstantValue(Pattern(*parts[:2]), new_expr) if is_constant else EXTERNAL
        return
    for value in evaluator.evaluate_expression(new_expr.with_node(callee)):
        if isinstance(value, SourceDefinition) and get_node_type(value.expr.node) in CLASS_TYPES:
            yield ClassInstance(value.expr, new_expr)
        else:
            yield EXTERNAL if value == EXTERNAL and not arguments else UNKNOWN
