"""Data flow through Cypress commands, and through the jQuery methods in their callbacks."""

from tree_sitter import Node

from locator_healer.core.usage_kinds import UsageKind
from locator_healer.source.javascript.conventions import get_first_string_argument
from locator_healer.source.javascript.frameworks.cypress_methods import CYPRESS_ACTION_COMMANDS, CYPRESS_PARENT_COMMANDS
from locator_healer.source.javascript.invocations import resolve_call_targets
from locator_healer.source.javascript.resolved_calls import get_method_and_arguments
from locator_healer.source.javascript.syntax import (
    get_arguments,
    get_field,
    get_member_path,
    get_method_name,
    get_node_text,
    get_receiver,
)
from locator_healer.source.javascript.usages.assertions import is_cypress_absence_assertion
from locator_healer.source.javascript.usages.steps import find_reachable_calls
from locator_healer.source.javascript.usages.tracked_values import TrackedValue, TrackedValueKind
from locator_healer.source.javascript.usages.usage_flow import READ_RESULT_KINDS, UsageFlow
from locator_healer.source.javascript.values import Expr

_READ_METHODS = frozenset({
    "attr", "css", "data", "hasClass", "height", "html", "index", "invoke", "is", "its", "offset", "prop", "text",
    "val", "width",
})  # fmt: skip
_PASSTHROUGH_METHODS = frozenset({"debug", "pause", "toArray", "wait"})


class CypressUsageFlow(UsageFlow):
    def start_from_call(self, call: Expr) -> None:
        tracked = TrackedValue(call, TrackedValueKind.LOCATOR)
        if get_method_and_arguments(call.node)[0] in self.locator_methods or resolve_call_targets(self.evaluator, call):
            self.enqueue_value(tracked)
        else:
            self.handle_method_call(tracked, call.node)

    def handle_discarded_value(self, tracked: TrackedValue) -> None:
        """Record a query without a chained command as an assertion: it checks that the element exists."""
        if tracked.kind is TrackedValueKind.LOCATOR and not tracked.path:
            self.record_sink(UsageKind.ASSERTION, tracked.expr)

    def handle_method_call(self, tracked: TrackedValue, call: Node) -> None:
        method, is_element = get_method_name(call), tracked.kind not in READ_RESULT_KINDS
        result = tracked.with_node(call, TrackedValueKind.SUBJECT if is_element else tracked.kind)
        is_jquery_get = method == "get" and all(argument.type == "number" for argument in get_arguments(call))
        if method in ("should", "and"):
            self.record_assertion(tracked, call, is_cypress_absence_assertion(call))
        elif method in CYPRESS_ACTION_COMMANDS:
            self.record_sink(UsageKind.ACTION, result.expr)
            self.enqueue_value(result)
        elif method == "as":
            self.enqueue_value(result if self.storage.bind_alias(tracked, call) else tracked.with_node(call))
        elif method in ("then", "each", "spread", "within"):
            is_used = self.propagate_to_callback(result, call)
            has_scoped_queries = method == "within" and self._propagate_to_scoped_queries(tracked, call)
            if not (is_used or has_scoped_queries) and tracked.kind is TrackedValueKind.LOCATOR:
                self.record_sink(UsageKind.WAIT, result.expr)
            self.enqueue_value(result)
        elif method in CYPRESS_PARENT_COMMANDS and not is_jquery_get:
            self.handle_discarded_value(tracked)
        elif method in _PASSTHROUGH_METHODS or is_jquery_get or not is_element:
            self.enqueue_value(tracked.with_node(call))
        elif method in self.locator_methods:
            kind = TrackedValueKind.LOCATOR if get_member_path(call)[0] == "cy" else tracked.kind
            self.record_locator_call(tracked, call, kind)
        elif method in _READ_METHODS:
            self.record_read(tracked, call, get_first_string_argument(call) or method)
        else:
            self._handle_custom_command(tracked, call)

    def _handle_custom_command(self, tracked: TrackedValue, call: Node) -> None:
        commands = self.evaluator.get_custom_commands(get_method_name(call))
        if any(takes_subject for _, takes_subject in commands):
            subject = tracked.with_node(tracked.expr.node, TrackedValueKind.SUBJECT)
            self.propagate_to_callee(subject, get_receiver(call) or call, call)
            self.enqueue_value(tracked.with_node(call, TrackedValueKind.SUBJECT))
            if tracked.kind is TrackedValueKind.LOCATOR and not self._performs_action(tracked.expr.with_node(call)):
                self.enqueue_value(tracked.with_node(call))
        elif commands:
            self.handle_discarded_value(tracked)
        else:
            self.record_sink(UsageKind.ASSERTION, tracked.expr.with_node(call))

    def _performs_action(self, call: Expr) -> bool:
        return any(
            get_method_name(inner_call.node) in CYPRESS_ACTION_COMMANDS
            for function, activation in resolve_call_targets(self.evaluator, call)
            for inner_call in find_reachable_calls(self.evaluator, function.with_activation(activation))
        )

    def _propagate_to_scoped_queries(self, tracked: TrackedValue, within: Node) -> bool:
        """Propagate `tracked` to every query in the callback of `within`. Return whether there is one."""
        calls = find_reachable_calls(self.evaluator, tracked.expr.with_node(get_field(within, "arguments") or within))
        root_calls = (call for call in calls if get_node_text(get_receiver(call.node)) == "cy")
        queries = [
            call
            for call in root_calls
            if get_method_and_arguments(call.node)[0] in self.evaluator.api.root_locator_methods | {"root"}
        ]
        for query in queries:
            self.enqueue_value(tracked._replace(expr=query, kind=TrackedValueKind.LOCATOR))
        return bool(queries)

    def handle_framework_argument(self, tracked: TrackedValue, call: Node) -> bool:
        method = get_method_name(call)
        if method == "wrap":
            kind = TrackedValueKind.SUBJECT if tracked.kind is TrackedValueKind.LOCATOR else tracked.kind
            self.enqueue_value(tracked.with_node(call, kind))
        elif method == "$" and not tracked.path:
            if tracked.kind in READ_RESULT_KINDS:
                self.record_read(tracked, call, method)
            else:
                self.enqueue_value(tracked.with_node(call, TrackedValueKind.SUBJECT))
        else:
            return False
        return True
