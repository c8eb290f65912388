"""Data flow through the methods of Playwright."""

from tree_sitter import Node

from locator_healer.core.usage_kinds import UsageKind
from locator_healer.source.javascript.frameworks.playwright_methods import (
    ACTION_METHODS,
    ELEMENT_HANDLE_METHODS,
    READ_METHODS,
    WAIT_METHODS,
)
from locator_healer.source.javascript.invocations import resolve_call_targets
from locator_healer.source.javascript.syntax import contains_node, find_receiving_call, get_arguments, get_method_name
from locator_healer.source.javascript.usages.assertions import (
    can_fail_test,
    get_option_value,
    is_absence_assertion,
    is_assertion,
    is_failure_caught,
)
from locator_healer.source.javascript.usages.steps import has_selector_argument, has_subsequent_action
from locator_healer.source.javascript.usages.tracked_values import TrackedValue, TrackedValueKind
from locator_healer.source.javascript.usages.usage_flow import READ_RESULT_KINDS, UsageFlow
from locator_healer.source.javascript.values import Expr

_STEP_METHODS = ACTION_METHODS | ELEMENT_HANDLE_METHODS | READ_METHODS | WAIT_METHODS


class PlaywrightUsageFlow(UsageFlow):
    def start_from_call(self, call: Expr) -> None:
        tracked, method = TrackedValue(call, TrackedValueKind.LOCATOR), get_method_name(call.node)
        if method in self.locator_methods or resolve_call_targets(self.evaluator, call):
            self.enqueue_value(tracked)
        elif is_assertion(call.node):
            self.record_assertion(tracked, call.node, is_absence_assertion(call.node))
        elif method in _STEP_METHODS:
            self.handle_method_call(tracked, call.node)

    def handle_method_call(self, tracked: TrackedValue, call: Node) -> None:
        method, step = get_method_name(call), tracked.expr.with_node(call)
        if tracked.kind in READ_RESULT_KINDS or method in ("then", "catch", "finally"):
            self.handle_container_access(tracked, call.children[0])
        elif method in self.locator_methods:
            self.record_locator_call(tracked, call)
            self.propagate_to_callback(tracked, call)  # Array.prototype.filter
        elif method in ELEMENT_HANDLE_METHODS:
            self.enqueue_value(tracked.with_node(call))
        elif method in WAIT_METHODS or get_option_value(self.evaluator, step, "trial") == "true":
            self._handle_wait(tracked, call)
        elif method in ACTION_METHODS:
            outer_call = find_receiving_call(call)
            if outer_call is not None and is_assertion(outer_call):
                self.record_sink(UsageKind.ASSERTION, step)
            else:
                self.record_sink(UsageKind.OPTIONAL if is_failure_caught(step) else UsageKind.ACTION, step)
        elif method in READ_METHODS:
            self.record_read(tracked, call, method)
            if any(can_fail_test(step.source, argument) for argument in get_arguments(call)):
                self.record_sink(UsageKind.ASSERTION, step)
        elif method not in ("page", "toString", "dispose"):
            self.record_sink(UsageKind.ASSERTION, step)

    def _handle_wait(self, tracked: TrackedValue, call: Node) -> None:
        step = tracked.expr.with_node(call)
        if get_option_value(self.evaluator, step, "state") in ("hidden", "detached"):
            self.record_sink(UsageKind.ABSENCE, step)
            return
        precedes_action = has_subsequent_action(self.evaluator, step)
        if is_failure_caught(step):
            self.record_sink(UsageKind.OPTIONAL, step, guards_assertion=not precedes_action)
        else:
            self.record_sink(UsageKind.ACTION if precedes_action else UsageKind.WAIT, step)
        if get_method_name(call) == "waitForSelector":
            self.enqueue_value(tracked.with_node(call))

    def handle_framework_argument(self, tracked: TrackedValue, call: Node) -> bool:
        method, step = get_method_name(call), tracked.expr.with_node(call)
        selectors = get_arguments(call)[: 2 if method == "dragAndDrop" else 1]
        is_selector = not tracked.path and any(contains_node(selector, tracked.expr.node) for selector in selectors)
        if is_selector and has_selector_argument(self.evaluator, step, include_element_handles=True):
            self.locator_calls.append(step)
            self.handle_method_call(tracked.with_node(tracked.expr.node, TrackedValueKind.LOCATOR), call)
        elif method == "addLocatorHandler" and not tracked.path:
            self.record_sink(UsageKind.OPTIONAL, step)
            self.propagate_to_callback(tracked, call)
        elif method == "waitForFunction":
            self.record_sink(UsageKind.WAIT, step)
        elif method == "screenshot":
            self.record_read(tracked, call, method)
        else:
            return False
        return True
