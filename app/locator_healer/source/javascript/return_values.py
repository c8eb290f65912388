"""Evaluates what a function or getter returns."""

from locator_healer.source.javascript.conventions import find_return_expressions, get_last_expression
from locator_healer.source.javascript.evaluator import ExpressionEvaluator
from locator_healer.source.javascript.values import EXTERNAL, UNKNOWN, AbstractValue, Activation, Expr

MAX_CALL_DEPTH = 8


def evaluate_return_values(
    evaluator: ExpressionEvaluator, function: Expr, activation: Activation
) -> list[AbstractValue]:
    if activation.call and len(activation.call.callers) >= MAX_CALL_DEPTH:
        return [UNKNOWN]
    results = find_return_expressions(function.source, function.node)
    if not results and evaluator.conventions.has_command_queue:
        results = [*filter(None, [get_last_expression(function.node)])]
    body = function.with_activation(activation)
    values = [value for result in results for value in evaluator.evaluate_expression(body.with_node(result))]
    return values or [EXTERNAL]
