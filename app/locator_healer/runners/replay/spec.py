"""Reads a test's steps from its source, through its hooks, helpers, page objects and custom commands.

No code is executed. A call that cannot be resolved to literals becomes a step that is not repeatable.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from tree_sitter import Node

from locator_healer.core.locations import TestId
from locator_healer.core.titles import is_same_title
from locator_healer.locators.model import Dialect
from locator_healer.locators.printer import format_locator
from locator_healer.logs.model import Failure
from locator_healer.runners.adapter import FrameworkAdapter
from locator_healer.runners.replay.calls import CallReader
from locator_healer.runners.replay.executor import is_repeatable
from locator_healer.runners.replay.steps import MAX_STEPS, ReplayStep
from locator_healer.source.files import SourceFiles
from locator_healer.source.javascript.call_stack import find_calls_at_location
from locator_healer.source.javascript.frameworks.registry import FRAMEWORKS
from locator_healer.source.javascript.invocations import resolve_call_targets
from locator_healer.source.javascript.modules import ModuleLoader
from locator_healer.source.javascript.return_values import MAX_CALL_DEPTH
from locator_healer.source.javascript.syntax import (
    CLASS_TYPES,
    FUNCTION_TYPES,
    get_arguments,
    get_children,
    get_field,
    get_method_name,
    get_node_text,
    get_receiver,
    iter_ancestors,
    unwrap_expression,
)  # fmt: skip
from locator_healer.source.javascript.values import Expr
from locator_healer.source.protocol import Codebase

MAX_CALLS = 20 * MAX_STEPS

_HOOKS = (("before", "beforeAll"), ("beforeEach",))
_CONTROL_FLOW_TYPES = frozenset({
    "if_statement", "for_statement", "for_in_statement", "while_statement", "do_statement", "switch_statement",
    "try_statement", "ternary_expression",
})  # fmt: skip
_LOGIN_HELPER_NAME = re.compile(r"(log|sign)_?(in|on)|session|authenticate", re.IGNORECASE)


class SpecReader:
    """If `is_authenticated`, a login helper that is not repeatable is skipped: the operator's session replaces it."""

    def __init__(
        self, files: SourceFiles, codebase: Codebase, adapter: FrameworkAdapter, is_authenticated: bool
    ) -> None:
        self._evaluator = FRAMEWORKS[adapter.framework].create_evaluator(ModuleLoader(files))
        self._adapter = adapter
        self._codebase, self._is_authenticated = codebase, is_authenticated
        self._remaining_calls = MAX_CALLS

    def read_steps(self, test: TestId) -> list[ReplayStep]:
        source = self._evaluator.modules.load_source(test.spec)
        title = " ".join(test.titles)
        declarations = [
            declaration
            for declaration in self._codebase.list_tests(test.spec)
            if is_same_title(title, " ".join(declaration.titles))
        ]
        if source is None or len(declarations) != 1:
            return []
        calls = find_calls_at_location(source, declarations[0].location, lambda call: _find_callback(call) is not None)
        if not calls:
            return []
        reader = self._adapter.create_call_reader(self._evaluator, test)
        self._remaining_calls = MAX_CALLS
        functions = filter(None, map(_find_callback, [*_find_before_hooks(calls[0]), calls[0]]))
        steps = (step for function in functions for step in self._read_function(reader, Expr(source, function)))
        try:
            return list(islice(steps, MAX_STEPS))
        except RecursionError:
            return []

    def _read_function(self, reader: CallReader, function: Expr) -> Iterator[ReplayStep]:
        if body := get_field(function.node, "body"):
            yield from self._read_node(reader, function.with_node(body))

    def _read_node(self, reader: CallReader, expr: Expr) -> Iterator[ReplayStep]:
        node = expr.node
        if node.type in FUNCTION_TYPES | CLASS_TYPES or self._remaining_calls <= 0:
            return
        if node.type == "call_expression":
            self._remaining_calls -= 1
            yield from self._read_call(reader, expr)
            return
        child_steps = (step for child in get_children(node) for step in self._read_node(reader, expr.with_node(child)))
        if node.type in _CONTROL_FLOW_TYPES or get_node_text(get_field(node, "operator")) in ("&&", "||", "??"):
            if next(child_steps, None):
                yield ReplayStep("a condition or loop", stack=expr.stack)
        else:
            yield from child_steps

    def _read_call(self, reader: CallReader, call: Expr) -> Iterator[ReplayStep]:
        for part in filter(None, [get_receiver(call.node), *get_arguments(call.node)]):
            yield from self._read_node(reader, call.with_node(part))
        name = get_method_name(call.node)
        callback = _find_callback(call.node)
        functions = resolve_call_targets(self._evaluator, call)
        if len(functions) > 1 or len(call.callers) >= MAX_CALL_DEPTH:
            steps = [ReplayStep(name, stack=call.stack)]
        elif functions:
            function, activation = functions[0]
            steps = list(islice(self._read_function(reader, function.with_activation(activation)), MAX_STEPS))
        elif callback and _is_inlinable_callback(call.node):
            steps = reader.read_steps(call) if name == "within" else []
            steps += islice(self._read_function(reader, call.with_node(callback)), MAX_STEPS)
        else:
            steps = reader.read_steps(call)
        if not (self._is_authenticated and _LOGIN_HELPER_NAME.search(name) and not all(map(is_repeatable, steps))):
            yield from steps


def _is_inlinable_callback(call: Node) -> bool:
    """Return whether the callback of `call` can be read inline. A `then` that receives an element may mutate it."""
    name, receiver = get_method_name(call), get_receiver(call)
    if name == "then":
        return receiver is not None and receiver.type == "call_expression" and get_method_name(receiver) == "fixture"
    return name in ("step", "within", "session")


def _find_callback(call: Node) -> Node | None:
    return next(
        (node for node in map(unwrap_expression, reversed(get_arguments(call))) if node.type in FUNCTION_TYPES), None
    )


def _find_before_hooks(test: Node) -> list[Node]:
    blocks = [node for node in iter_ancestors(test) if node.type in ("program", "statement_block")][::-1]
    statements = (node for block in blocks for node in get_children(block) if node.type == "expression_statement")
    calls = [call for node in statements for call in get_children(node)[:1] if call.type == "call_expression"]
    return [call for names in _HOOKS for call in calls if get_method_name(call) in names]


def find_failing_index(steps: Sequence[ReplayStep], failure: Failure, file: str | None, dialect: Dialect) -> int | None:
    """Return the index of the first step that matches both the locator and line of `failure`, or else one of them."""

    def compare_with_log(index: int) -> tuple[bool, bool]:
        usage = steps[index].usage
        if usage is None:
            return False, False
        locations = (*usage.stack, *(location for link in usage.links for location in link.stack))
        has_same_locator = bool(failure.locator) and str(failure.locator) in format_locator(usage.locator, dialect)
        return has_same_locator, any((location.file, location.line) == (file, failure.line) for location in locations)

    best_index = max(
        range(len(steps)), key=lambda index: (sum(compare_with_log(index)), compare_with_log(index)), default=None
    )
    return best_index if best_index is not None and any(compare_with_log(best_index)) else None


def find_following_steps(steps: Sequence[ReplayStep], traced_step: ReplayStep) -> Sequence[ReplayStep]:
    """Return the steps after the one that corresponds to `traced_step`, or [] unless exactly one does."""

    def get_step_key(step: ReplayStep) -> object:
        if step.usage is None:
            return None
        return step.usage.locator, [(location.file, location.line) for location in step.stack[:1]]

    indexes = [index for index, step in enumerate(steps) if get_step_key(step) == get_step_key(traced_step)]
    return steps[indexes[0] + 1 :] if len(indexes) == 1 else []
