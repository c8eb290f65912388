"""Maps the frames of a stack trace to call expressions in the source."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice, product

from tree_sitter import Node

from locator_healer.core.locations import SourceLocation
from locator_healer.source.javascript.conventions import get_function_name
from locator_healer.source.javascript.evaluator import ExpressionEvaluator
from locator_healer.source.javascript.invocations import find_activation, resolve_call_targets
from locator_healer.source.javascript.syntax import (
    FUNCTION_TYPES,
    ParsedFile,
    get_arguments,
    get_method_name,
    get_name_node,
    get_outermost_wrapper,
    get_receiver,
    iter_ancestors,
    unwrap_expression,
)
from locator_healer.source.javascript.values import Activation, Expr

MAX_FRAMES = 16
MAX_STACK_INTERPRETATIONS = 16
COLUMN_TOLERANCE = 4

_CALL_TYPES = ("call_expression", "new_expression")


def find_calls_at_location(
    source: ParsedFile, location: SourceLocation, predicate: Callable[[Node], bool]
) -> list[Node]:
    """Return the calls on the line of `location` that satisfy `predicate`, narrowed by its column if possible."""
    calls = [call for call in _find_calls_on_line(source, location.line) if predicate(call)]
    if location.column < 1:
        return calls
    offset = source.get_offset(location)
    column_checks: list[Callable[[Node], bool]] = [
        lambda call: get_name_node(call).start_byte == offset != call.start_byte,
        lambda call: offset in (call.start_byte, get_outermost_wrapper(call).start_byte),
        lambda call: (
            min(abs(get_name_node(call).start_byte - offset), abs(call.start_byte - offset)) <= COLUMN_TOLERANCE
        ),
    ]
    for check in column_checks:
        if matching_calls := list(filter(check, calls)):
            return matching_calls
    return calls


def _find_calls_on_line(source: ParsedFile, line: int) -> Iterator[Node]:
    """Return the calls whose method name or chain starts on `line`, receivers first."""
    start, end = source.get_line_span(line)
    calls = []
    pending = [source.find_covering_node(start, end)]
    if pending[0].type == "member_expression" or pending[0].type in _CALL_TYPES:
        pending = [_get_outermost_chain(pending[0])]
    while pending:
        node = pending.pop()
        if node.type in _CALL_TYPES and (
            start <= node.start_byte < end or start <= get_name_node(node).start_byte < end
        ):
            calls.append(node)
        pending += (child for child in node.named_children if child.start_byte < end and child.end_byte > start)
    return iter(sorted(calls, key=lambda call: call.end_byte))


def _get_outermost_chain(node: Node) -> Node:
    while (parent := node.parent) is not None and parent.type in ("member_expression", *_CALL_TYPES):
        node = parent
    return node


class CallStackResolver:
    """Finds the calls that the frames of `stack` may refer to."""

    def __init__(self, evaluator: ExpressionEvaluator, stack: Sequence[SourceLocation]) -> None:
        self._evaluator = evaluator
        self._stack = stack[:MAX_FRAMES]
        self._calls_by_frame: dict[int, list[Expr]] = {}

    def find_innermost_calls(self, predicate: Callable[[Node], bool]) -> list[Expr]:
        """Return the calls at the first frame that satisfy `predicate`, with activations from the other frames."""
        return self._find_frame_calls(0, predicate) if self._stack else []

    def _bind_activations(self, source: ParsedFile, node: Node, frame_index: int) -> Iterator[Expr]:
        functions = [function for function in iter_ancestors(node) if function.type in FUNCTION_TYPES][::-1]
        alternatives = [
            activations for function in functions if (activations := self._find_activations(function, frame_index))
        ]
        return (
            Expr(source, node, activations) for activations in islice(product(*alternatives), MAX_STACK_INTERPRETATIONS)
        )

    def _find_activations(self, function: Node, frame_index: int) -> list[Activation]:
        name = get_function_name(function)
        for caller_index in range(frame_index + 1, len(self._stack)):
            calls = self._get_frame_calls(caller_index)
            activations = [find_activation(self._evaluator, call, function) for call in calls]
            if not any(activations):
                # The frame proves the call, even where the code does not show what its receiver is.
                unresolved_calls = (
                    call
                    for call in calls
                    if get_method_name(call.node) == name and not resolve_call_targets(self._evaluator, call)
                )
                activations = [
                    Activation(function, call, tuple(map(call.with_node, get_arguments(call.node))))
                    for call in unresolved_calls
                ]
            if any(activations):
                return [*filter(None, activations)]
        return []

    def _get_frame_calls(self, index: int) -> list[Expr]:
        if index not in self._calls_by_frame:
            self._calls_by_frame[index] = self._find_frame_calls(index, lambda _: True)
        return self._calls_by_frame[index]

    def _find_frame_calls(self, index: int, predicate: Callable[[Node], bool]) -> list[Expr]:
        location = self._stack[index]
        source = self._evaluator.modules.load_source(location.file)
        if source is None:
            return []
        calls = find_calls_at_location(source, location, predicate)
        return [expr for call in calls for expr in self._bind_activations(source, call, index)]


def is_chained_to(call: Node, previous_call: Node) -> bool:
    """Return whether `previous_call` is the receiver of `call`."""
    receiver = get_receiver(call)
    return receiver is not None and unwrap_expression(receiver) == previous_call
