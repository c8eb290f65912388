"""Evaluates the arguments of locator calls, and unifies them with the steps recorded at run time."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice, product

from tree_sitter import Node

from locator_healer.locators.calls import CallArgument, LocatorCall, NotExpressibleError
from locator_healer.locators.model import Dialect, EnterFrame, Filter, Locator, LocatorStep
from locator_healer.source.javascript.conventions import get_entry_name, get_first_string_argument
from locator_healer.source.javascript.evaluator import MAX_ALTERNATIVES, ExpressionEvaluator
from locator_healer.source.javascript.syntax import get_arguments, get_children, get_field, get_method_name
from locator_healer.source.javascript.values import (
    AbstractValue,
    ConstantValue,
    Expr,
    LocatorChain,
    SourceDefinition,
    StringSegment,
    StringValue,
)

MAX_NESTING = 6
NON_SELECTOR_OPTIONS = frozenset({"timeout", "log", "includeShadowDom", "withinSubject", "container"})
_SELECTOR_OPTIONS = (
    "name",
    "exact",
    "hasText",
    "hasNotText",
    "has",
    "hasNot",
    "level",
    "checked",
    "selected",
    "expanded",
)


@dataclass(frozen=True, slots=True)
class ResolvedArgument:
    """An argument or an option value. `argument` is its concrete value, if `is_known`."""

    expr: Expr
    value: AbstractValue
    argument: CallArgument = None
    is_known: bool = False
    options: Mapping[str, ResolvedArgument] | None = None
    inner_calls: tuple[ResolvedCall, ...] = ()
    """The calls of an argument that is itself a locator."""


@dataclass(frozen=True, slots=True)
class ResolvedCall:
    """One possible evaluation of a call. `resolved_arguments` holds only those that affect what it matches."""

    expr: Expr
    method: str
    resolved_arguments: tuple[ResolvedArgument, ...]

    @property
    def call(self) -> LocatorCall:
        return LocatorCall(self.method, tuple(resolved.argument for resolved in self.resolved_arguments))

    @property
    def is_known(self) -> bool:
        return all(resolved.is_known for resolved in self.resolved_arguments)


def get_method_and_arguments(call: Node) -> tuple[str, list[Node]]:
    """Return the method name and arguments of `call`, treating `cy.now('get', selector)` as `cy.get(selector)`."""
    method, arguments = get_method_name(call), get_arguments(call)
    if method == "now" and (query_name := get_first_string_argument(call)):
        return query_name, arguments[1:]
    return method, arguments


def resolve_call(evaluator: ExpressionEvaluator, call: Expr, nesting: int = MAX_NESTING) -> list[ResolvedCall]:
    method, arguments = get_method_and_arguments(call.node)
    alternatives = [arguments]
    if method in evaluator.api.selector_methods or method in ("get", "find"):
        alternatives = [[selector] for selector in arguments[: 2 if method == "dragAndDrop" else 1]]
    return [
        ResolvedCall(call, method, resolved_arguments)
        for nodes in alternatives
        for resolved_arguments in _iter_combinations(
            [resolve_argument(evaluator, call.with_node(node), nesting) for node in nodes]
        )
    ]


def _iter_combinations(alternatives: Sequence[Sequence[ResolvedArgument]]) -> Iterator[tuple[ResolvedArgument, ...]]:
    return islice(product(*alternatives), 4 * MAX_ALTERNATIVES)


def resolve_argument(evaluator: ExpressionEvaluator, expr: Expr, nesting: int = MAX_NESTING) -> list[ResolvedArgument]:
    return [
        resolved
        for value in evaluator.evaluate_expression(expr)
        for resolved in _resolve_value(evaluator, expr, value, nesting)
    ]


def _resolve_value(
    evaluator: ExpressionEvaluator, expr: Expr, value: AbstractValue, nesting: int
) -> Iterator[ResolvedArgument]:
    if isinstance(value, StringValue):
        text = value.text
        yield ResolvedArgument(expr, value, text, text is not None)
    elif isinstance(value, ConstantValue):
        yield ResolvedArgument(expr, value, value.value, True)
    elif isinstance(value, LocatorChain) and nesting:
        alternatives = [resolve_call(evaluator, call, nesting - 1) for call in value.calls]
        inner_calls = tuple(resolved[0] for resolved in alternatives if len(resolved) == 1 and resolved[0].is_known)
        locator = (
            evaluator.api.build_locator([inner_call.call for inner_call in inner_calls])
            if len(inner_calls) == len(value.calls)
            else None
        )
        yield ResolvedArgument(expr, value, locator, locator is not None, inner_calls=inner_calls)
    elif isinstance(value, SourceDefinition) and value.expr.node.type == "object" and nesting:
        options = dict(_resolve_options(evaluator, value, nesting - 1))
        for resolved_arguments in _iter_combinations(list(options.values())):
            yield _attach_options(ResolvedArgument(expr, value), dict(zip(options, resolved_arguments, strict=True)))
    else:
        yield ResolvedArgument(expr, value)


def _resolve_options(
    evaluator: ExpressionEvaluator, options: SourceDefinition, nesting: int
) -> Iterator[tuple[str, list[ResolvedArgument]]]:
    entries = {get_entry_name(entry): entry for entry in get_children(options.expr.node)}
    option_exprs = dict.fromkeys(
        _SELECTOR_OPTIONS if None in entries else (), options.expr
    )  # a spread may set any option
    option_exprs |= {
        name: options.expr.with_node(get_field(entry, "value") or entry) for name, entry in entries.items() if name
    }
    for name, option_expr in option_exprs.items():
        if name not in NON_SELECTOR_OPTIONS:
            values = evaluator.evaluate_member([options], name)
            yield (
                name,
                [resolved for value in values for resolved in _resolve_value(evaluator, option_expr, value, nesting)],
            )


def _attach_options(resolved: ResolvedArgument, options: Mapping[str, ResolvedArgument]) -> ResolvedArgument:
    option_values: dict[str, CallArgument] = {
        name: option.argument for name, option in options.items() if option.argument is not None
    }
    return replace(
        resolved, argument=option_values, is_known=all(option.is_known for option in options.values()), options=options
    )


def unify_with_steps(
    resolved_call: ResolvedCall, steps: tuple[LocatorStep, ...], dialect: Dialect
) -> ResolvedCall | None:
    """Return `resolved_call` with its run-time values filled in from `steps`, or None if it cannot produce them."""
    for candidate in (
        [()] if resolved_call.is_known else find_equivalent_arguments(resolved_call.method, steps, dialect)
    ):
        padded_arguments = (*candidate, *[None] * len(resolved_call.resolved_arguments))
        resolved_arguments = tuple(
            map(_fill_unknown_parts, resolved_call.resolved_arguments, padded_arguments, strict=False)
        )
        unified = replace(resolved_call, resolved_arguments=resolved_arguments)
        if unified.is_known and dialect.api.parse_call(resolved_call.method, unified.call.arguments) == steps:
            return unified
    return None


def find_equivalent_arguments(
    method: str, steps: tuple[LocatorStep, ...], dialect: Dialect
) -> Iterator[tuple[CallArgument, ...]]:
    """Yield argument tuples with which a single call of `method` produces exactly `steps`."""
    candidates: list[tuple[CallArgument, ...]] = []
    selector_steps = steps
    while selector_steps and isinstance(selector_steps[-1], Filter | EnterFrame):
        selector_steps = selector_steps[:-1]
    with suppress(NotExpressibleError):
        calls = replace(dialect, testing_library=True).api.build_calls(Locator(steps))
        filters = [call.arguments[0] for call in calls if call.method == "filter" and call.arguments]
        filter_options = {
            name: value for options in filters if isinstance(options, dict) for name, value in options.items()
        }
        selector = dialect.api.format_plain_selector(Locator(selector_steps))
        candidates += [call.arguments for call in calls if len(calls) == 1]
        candidates += [(selector, filter_options), (filter_options,)] if filter_options else [(selector,)]
    candidates += [(dialect.api.format_plain_selector(Locator(steps)),), (0,), (-1,), ({"visible": True},)]
    return (arguments for arguments in candidates if dialect.api.parse_call(method, arguments) == steps)


def _fill_unknown_parts(resolved: ResolvedArgument, runtime_value: CallArgument) -> ResolvedArgument:
    if resolved.is_known:
        return resolved
    if resolved.options is not None:
        runtime_options = runtime_value if isinstance(runtime_value, dict) else {}
        return _attach_options(
            resolved,
            {name: _fill_unknown_parts(option, runtime_options.get(name)) for name, option in resolved.options.items()},
        )
    if not isinstance(resolved.value, StringValue):
        return replace(resolved, argument=runtime_value, is_known=True)
    segments = _match_segments(resolved.value.segments, runtime_value) if isinstance(runtime_value, str) else None
    if segments is None:
        return replace(resolved, argument=runtime_value, is_known=len(resolved.value.segments) == 1)
    return replace(resolved, value=replace(resolved.value, segments=segments), argument=runtime_value, is_known=True)


def _match_segments(segments: Sequence[StringSegment], text: str) -> tuple[StringSegment, ...] | None:
    """Fill each unknown segment with the shortest text that makes `segments` add up to `text`, or return None."""
    matched_segments: list[StringSegment] = []
    position = 0
    for index, segment in enumerate(segments):
        if segment.text is None:
            following = [segment.text for segment in segments[index + 1 :]]
            is_last = None not in following
            anchor = "".join(filter(None, following if is_last else following[: following.index(None)]))
            end = len(text) - len(anchor) if is_last else text.find(anchor, position)
            if end < position:
                return None
            segment = replace(segment, text=text[position:end])
        matched_segments.append(segment)
        position += len(segment.text or "")
    return tuple(matched_segments) if "".join(segment.text or "" for segment in matched_segments) == text else None
