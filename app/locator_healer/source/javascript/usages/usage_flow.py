"""Classify how a value is used: the part of the analysis that all test frameworks share."""

from abc import ABC, abstractmethod
from typing import NamedTuple

from tree_sitter import Node

from locator_healer.core.usage_kinds import UsageKind
from locator_healer.source.javascript.frameworks.playwright_methods import PRESENCE_READ_METHODS
from locator_healer.source.javascript.resolved_calls import get_method_and_arguments
from locator_healer.source.javascript.scopes import find_declaration
from locator_healer.source.javascript.specs import get_declaration_kind
from locator_healer.source.javascript.syntax import (
    contains_node,
    find_chained_call,
    find_invoking_call,
    get_arguments,
    get_callee,
    get_field,
    get_member_path,
    get_node_text,
    get_node_type,
    get_outermost_wrapper,
    get_receiver,
)
from locator_healer.source.javascript.usages.accesses import AccessIndex
from locator_healer.source.javascript.usages.assertions import (
    has_throw_statement,
    is_absence_assertion,
    is_assertion,
    is_failure_caught,
)
from locator_healer.source.javascript.usages.data_flow import INSERTION_METHODS, DataFlow
from locator_healer.source.javascript.usages.steps import find_reachable_calls
from locator_healer.source.javascript.usages.tracked_values import RETURN_VALUE_KEY, TrackedValue, TrackedValueKind
from locator_healer.source.javascript.values import Expr

READ_RESULT_KINDS = (TrackedValueKind.READ_RESULT, TrackedValueKind.PRESENCE, TrackedValueKind.ABSENCE)

_NEGATED_KINDS = {
    TrackedValueKind.PRESENCE: TrackedValueKind.ABSENCE,
    TrackedValueKind.ABSENCE: TrackedValueKind.PRESENCE,
}
_LOGGING_NAMES = frozenset({"console", "log", "logger", "step", "Error", "describe", "attach", "annotations", "allure"})
_BROWSER_EVALUATION_METHODS = frozenset({"evaluate", "evaluateHandle", "querySelector", "querySelectorAll"})
_DATA_METHODS = frozenset({
    "goto", "visit", "request", "intercept", "route", "waitForURL", "waitForResponse", "setCookie", "task", "post",
    "put", "patch", "delete", "insertText", "exec",
})  # fmt: skip
_ARRAY_METHODS = frozenset({
    "at", "concat", "entries", "every", "find", "flatMap", "forEach", "map", "pop", "reduce", "reverse", "slice",
    "some",
})  # fmt: skip
_OUTPUT_TYPES = ("return_statement", "assignment_expression", "augmented_assignment_expression", "update_expression")


class UsageSink(NamedTuple):
    usage_kind: UsageKind
    expr: Expr
    guards_assertion: bool = False
    """True if the element may be absent by design, but its presence decides what the test asserts."""


class UsageFlow(DataFlow, ABC):
    def __init__(self, accesses: AccessIndex, *, text_only: bool = False) -> None:
        """With `text_only`, follow a text to the calls that receive it, and no further."""
        super().__init__(accesses)
        self._text_only = text_only
        self.locator_methods = self.evaluator.api.locator_methods
        self.sinks: list[UsageSink] = []
        self.locator_calls: list[Expr] = []
        """The locator calls that receive the value."""
        self.data_usages: list[Expr] = []
        """The expressions where the text is certainly also typed, compared or asserted."""
        self.is_complete = True

    @abstractmethod
    def handle_method_call(self, tracked: TrackedValue, call: Node) -> None:
        """Handle `call`, whose receiver is the value."""

    @abstractmethod
    def handle_framework_argument(self, tracked: TrackedValue, call: Node) -> bool:
        """Handle `call`, which has the value as an argument. Return False if it is not a method of this framework."""

    @abstractmethod
    def start_from_call(self, call: Expr) -> None:
        """Start the analysis at `call`, which creates or uses a locator."""

    @property
    def strictest_usage_kind(self) -> UsageKind:
        usage_kinds = {sink.usage_kind for sink in self.sinks}
        return next((usage for usage in UsageKind if usage in usage_kinds), UsageKind.READ)

    def enqueue_value(self, tracked: TrackedValue | None) -> None:
        if tracked and (tracked.kind is TrackedValueKind.TEXT or not self._text_only):
            super().enqueue_value(tracked)

    def record_sink(self, usage: UsageKind, expr: Expr, *, guards_assertion: bool = False) -> None:
        self.sinks.append(UsageSink(usage, expr, guards_assertion))

    def record_assertion(self, tracked: TrackedValue, assertion: Node, expects_absence: bool | None) -> None:
        checks_presence = expects_absence is not None and tracked.kind is not TrackedValueKind.READ_RESULT
        is_absence = checks_presence and expects_absence != (tracked.kind is TrackedValueKind.ABSENCE)
        self.record_sink(UsageKind.ABSENCE if is_absence else UsageKind.ASSERTION, tracked.expr.with_node(assertion))

    def record_read(self, tracked: TrackedValue, node: Node, name: str) -> None:
        step = tracked.expr.with_node(node)
        is_optional = node.type == "call_expression" and is_failure_caught(step)
        self.record_sink(UsageKind.OPTIONAL if is_optional else UsageKind.READ, step)
        if name == "isHidden":
            kind = TrackedValueKind.ABSENCE
        else:
            kind = TrackedValueKind.PRESENCE if name in PRESENCE_READ_METHODS else TrackedValueKind.READ_RESULT
        self.enqueue_value(tracked.with_node(node, kind).clear_path())

    def record_locator_call(
        self, tracked: TrackedValue, call: Node, kind: TrackedValueKind = TrackedValueKind.LOCATOR
    ) -> None:
        self.locator_calls.append(tracked.expr.with_node(call))
        self.enqueue_value(tracked.with_node(call, kind).clear_path())

    def handle_untraceable_value(self, tracked: TrackedValue) -> None:
        self.is_complete = False
        self.record_sink(UsageKind.ASSERTION, tracked.expr)

    def handle_data_usage(self, tracked: TrackedValue) -> None:
        if tracked.kind is TrackedValueKind.TEXT and tracked.is_certain and not tracked.path:
            self.data_usages.append(tracked.expr)

    def handle_operation(self, tracked: TrackedValue, operation: Node) -> None:
        operator = get_node_text(get_field(operation, "operator"))
        is_left = contains_node(get_field(operation, "left"), tracked.expr.node)
        other_operand = get_node_text(get_field(operation, "right" if is_left else "left"))
        if operator in ("&&", "||") and is_left:
            self.handle_condition(tracked, operation)
        if operator in ("", "&&", "||", "??", "+") or tracked.kind is TrackedValueKind.READ_RESULT:
            self.enqueue_value(tracked.with_node(operation))
        elif tracked.kind is TrackedValueKind.TEXT or tracked.path:
            if operator.startswith(("==", "!=")) and other_operand.startswith(("'", '"', "`")):
                self.handle_data_usage(tracked)
        elif operator not in ("typeof", "instanceof", "void"):
            kind = tracked.kind if tracked.kind in _NEGATED_KINDS else TrackedValueKind.PRESENCE
            compares_to_empty = operator.startswith("==") and other_operand in ("0", "false", "null", "undefined")
            is_negation = operator == "!" or compares_to_empty or (operator, other_operand) == ("<", "1")
            self.enqueue_value(tracked.with_node(operation, _NEGATED_KINDS[kind] if is_negation else kind))

    def handle_condition(self, tracked: TrackedValue, conditional: Node) -> None:
        if tracked.kind is TrackedValueKind.TEXT or tracked.path:
            if conditional.type == "switch_statement":
                self.handle_data_usage(tracked)
            return
        if conditional.type == "ternary_expression":
            self.enqueue_value(tracked.with_node(conditional, TrackedValueKind.READ_RESULT))
        source = tracked.expr.source
        consequence, alternative = get_field(conditional, "consequence"), get_field(conditional, "alternative")
        if has_throw_statement(source, consequence) or has_throw_statement(source, alternative):
            self.record_assertion(tracked, tracked.expr.node, has_throw_statement(source, consequence))
            return
        branches = [
            *filter(None, (consequence, alternative, get_field(conditional, "body"), get_field(conditional, "right")))
        ]
        has_output = any(source.find_nodes_by_type(kind, branch) for branch in branches for kind in _OUTPUT_TYPES)
        calls = (
            call for branch in branches for call in find_reachable_calls(self.evaluator, tracked.expr.with_node(branch))
        )
        throws = any(has_throw_statement(source, branch) for branch in branches)
        has_assertion = throws or any(is_assertion(call.node) for call in calls)
        self.record_sink(UsageKind.OPTIONAL, tracked.expr, guards_assertion=has_output or has_assertion)

    def handle_member_access(self, tracked: TrackedValue, access: Node) -> None:
        name, call = get_node_text(get_field(access, "property")), find_invoking_call(access)
        if (
            tracked.kind is TrackedValueKind.TEXT
            or not name
            or (name in _ARRAY_METHODS and name not in self.locator_methods)
        ):
            self.handle_container_access(tracked, access)
        elif call:
            self.handle_method_call(tracked, call)
        elif name == "should":
            self.record_sink(UsageKind.ASSERTION, tracked.expr.with_node(access))
        elif tracked.kind in READ_RESULT_KINDS:
            self.handle_container_access(tracked, access)
        else:
            self.record_read(tracked, access, name)

    def handle_external_call(self, tracked: TrackedValue, call: Node) -> None:
        # A plain function named `check` or `get` is not a method of the framework.
        method = get_method_and_arguments(call)[0] if get_receiver(call) or is_assertion(call) else ""
        if is_assertion(call) or method in self.evaluator.conventions.assertion_aliases:
            self._handle_assertion_argument(tracked, call, method)
        elif method and self.handle_framework_argument(tracked, call):
            return
        elif get_declaration_kind(self.evaluator, tracked.expr.with_node(call)):
            if tracked.path:
                self.handle_discarded_value(tracked.pop_key())
            else:
                self.handle_data_usage(tracked)
        elif method in self.locator_methods and method != "describe" and RETURN_VALUE_KEY not in tracked.path:
            self.record_locator_call(tracked, call)
        elif method in self.evaluator.conventions.action_methods or method in _DATA_METHODS:
            self._handle_step_argument(tracked.clear_path(), call, method)
        elif method in _BROWSER_EVALUATION_METHODS and tracked.kind not in READ_RESULT_KINDS:
            self.record_read(tracked, call, method)
        elif tracked.path[:1] == (RETURN_VALUE_KEY,):
            super().handle_external_call(tracked, call)
        elif _LOGGING_NAMES.isdisjoint(get_member_path(get_field(call, "constructor") or call)):
            self._handle_library_argument(tracked, call, method)

    def _handle_assertion_argument(self, tracked: TrackedValue, call: Node, method: str) -> None:
        if method.startswith("to") or method in ("should", "and") or not is_assertion(call, last_call_only=True):
            self.handle_data_usage(tracked)
            self.record_assertion(tracked, call, None)
        elif contains_node(get_arguments(call)[0], tracked.expr.node):
            self.record_assertion(tracked, call, is_absence_assertion(call))
        elif not method.lower().endswith("expect"):  # its second argument is a message
            self.record_assertion(tracked, call, None)

    def _handle_step_argument(self, tracked: TrackedValue, call: Node, method: str) -> None:
        if tracked.kind in (TrackedValueKind.LOCATOR, TrackedValueKind.SUBJECT) or method == "drag":
            self.record_sink(UsageKind.ACTION, tracked.expr.with_node(call))
        else:
            self.handle_data_usage(tracked)

    def _handle_library_argument(self, tracked: TrackedValue, call: Node, method: str) -> None:
        """Treat a library call as an assertion if it receives an element, or if its result is unused."""
        is_builtin = method in INSERTION_METHODS or get_member_path(call)[0] in ("Array", "Object", "Promise")
        if not is_builtin and (
            tracked.kind in (TrackedValueKind.LOCATOR, TrackedValueKind.SUBJECT)
            or _may_be_assertion_helper(tracked.expr.with_node(call))
        ):
            self.record_sink(UsageKind.ASSERTION, tracked.expr.with_node(call))
        super().handle_external_call(tracked, call)


def _may_be_assertion_helper(call: Expr) -> bool:
    """Return whether the result of `call` is discarded, or comes from an imported function and is only returned."""
    node, callee = call.node, get_callee(call.node)
    while chained_call := find_chained_call(node):
        node = chained_call
    parent_type = get_node_type(get_outermost_wrapper(node).parent)
    is_imported = callee.type == "identifier" and find_declaration(call.source, callee) is not None
    return parent_type == "expression_statement" or (
        is_imported and parent_type in ("return_statement", "arrow_function")
    )
