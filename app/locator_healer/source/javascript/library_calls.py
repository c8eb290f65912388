"""Evaluates calls of functions that the repository does not define."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from locator_healer.source.javascript.evaluator import ExpressionEvaluator
from locator_healer.source.javascript.syntax import get_arguments, get_callee, get_member_path, get_method_name
from locator_healer.source.javascript.values import (
    EXTERNAL,
    UNKNOWN,
    AbstractValue,
    AbstractValues,
    ClassInstance,
    Expr,
    PlaywrightTestFunction,
    SourceDefinition,
    StringValue,
    UnknownValue,
    get_string_segments,
    mark_template_text,
)


def evaluate_library_call(
    evaluator: ExpressionEvaluator, call: Expr, receivers: AbstractValues
) -> Iterable[AbstractValue]:
    method = get_method_name(call.node)
    argument_values = [
        value
        for argument in get_arguments(call.node)
        for value in evaluator.evaluate_expression(call.with_node(argument))
    ]
    if method in ("extend", "mergeTests"):
        bases = [value for value in (*receivers, *argument_values) if isinstance(value, PlaywrightTestFunction)]
        fixture_objects = [value for value in argument_values if isinstance(value, SourceDefinition)]
        if bases or receivers == (EXTERNAL,):
            return [
                PlaywrightTestFunction((*(fixtures for base in bases for fixtures in base.fixtures), *fixture_objects))
            ]
    if get_member_path(call.node) in (("Object", "freeze"), ("Object", "values"), ("Promise", "resolve")):
        return argument_values
    if method in ("replace", "replaceAll") and (strings := [*_evaluate_replace_call(evaluator, call, receivers)]):
        return strings
    if method == "bind":
        return receivers
    # A library may return an instance of a repository class that it received, or that a callback creates.
    input_values = (*receivers, *argument_values, *evaluator.evaluate_expression(call.with_node(get_callee(call.node))))
    may_be_instance = any(
        isinstance(value, ClassInstance | UnknownValue) or _may_contain_instance(value) for value in input_values
    )
    return [UNKNOWN if may_be_instance else EXTERNAL]


def _evaluate_replace_call(
    evaluator: ExpressionEvaluator, call: Expr, receivers: AbstractValues
) -> Iterator[AbstractValue]:
    """Evaluate `'#row-{id}'.replace('{id}', id)` like the equivalent template literal."""
    arguments = [*map(call.with_node, get_arguments(call.node))]
    placeholder = evaluator.evaluate_string(arguments[0]) if len(arguments) == 2 else None
    if not placeholder:
        return
    needle = placeholder.encode()
    for string in receivers:
        segments = string.segments if isinstance(string, StringValue) else ()
        indexes = [index for index, segment in enumerate(segments) if placeholder in (segment.text or "")]
        if len(indexes) != 1 or (literal_range := segments[indexes[0]].literal_range) is None:
            continue
        index = indexes[0]
        start, end = literal_range.span
        code = literal_range.source.content[start:end]
        if code.count(needle) != 1 or b"\\" in code:
            continue
        offset = start + code.index(needle)
        before, _, after = (segments[index].text or "").partition(placeholder)
        head = replace(segments[index], text=before, literal_range=literal_range._replace(span=(start, offset)))
        tail = replace(
            segments[index], text=after, literal_range=literal_range._replace(span=(offset + len(needle), end))
        )
        for value in evaluator.evaluate_expression(arguments[1]):
            inserted = [
                replace(segment, is_varying=True) for segment in get_string_segments(value, (arguments[1].node,))
            ]
            yield StringValue(
                mark_template_text((*segments[:index], head, *inserted, tail, *segments[index + 1 :])), call
            )


def _may_contain_instance(value: AbstractValue) -> bool:
    return isinstance(value, SourceDefinition) and value.expr.node.type != "object"
