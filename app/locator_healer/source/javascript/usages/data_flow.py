"""Forward data flow analysis through variables, objects, functions and modules.

The analysis over-approximates: a value that may reach an expression is assumed to. Subclasses model the methods of the
test frameworks.
"""

from collections.abc import Callable, Iterable

from tree_sitter import Node

from locator_healer.source.javascript.bindings import ELEMENT_CALLBACKS, SUBJECT_CALLBACKS
from locator_healer.source.javascript.conventions import (
    get_command_name,
    get_first_string_argument,
    get_fixture_name,
    get_last_expression,
    get_provided_fixture_name,
    is_command_registration,
)
from locator_healer.source.javascript.invocations import find_activation, resolve_possible_targets
from locator_healer.source.javascript.return_values import MAX_CALL_DEPTH
from locator_healer.source.javascript.scopes import (
    ANY_KEY,
    PARAMETER_TYPES,
    find_pattern_names,
    find_references,
    get_assigned_value,
    get_parameter_pattern,
    get_parameters,
)
from locator_healer.source.javascript.syntax import (
    CLASS_TYPES,
    FUNCTION_TYPES,
    contains_node,
    find_enclosing_node,
    find_invoking_call,
    find_receiving_call,
    get_arguments,
    get_children,
    get_field,
    get_member_path,
    get_method_name,
    get_node_text,
    get_node_type,
    get_outermost_wrapper,
    get_property_key,
    get_receiver,
    has_keyword,
    iter_ancestors,
)
from locator_healer.source.javascript.usages.accesses import AccessIndex
from locator_healer.source.javascript.usages.storage_flow import StorageFlow
from locator_healer.source.javascript.usages.tracked_values import (
    RETURN_VALUE_KEY,
    TrackedValue,
    TrackedValueKind,
    evaluate_keys,
)
from locator_healer.source.javascript.values import Activation, Expr, SourceDefinition

MAX_VISITED_VALUES = 500_000
MAX_PATH_LENGTH = 10
MAX_CALL_CONTEXTS = 2000
INSERTION_METHODS = frozenset({"push", "unshift", "add", "set"})

_CONDITIONAL_TYPES = frozenset({"if_statement", "while_statement", "do_statement", "switch_statement", "for_statement"})
_OPERATION_TYPES = frozenset({"binary_expression", "unary_expression", "update_expression", "sequence_expression"})
_TYPE_CONTEXTS = frozenset(
    {"type_query", "type_annotation", "nested_type_identifier", "literal_type", "import_specifier"}
)
_BINDING_TYPES = PARAMETER_TYPES | {"variable_declarator", "assignment_pattern", "object_assignment_pattern"}
_UNWRAPPING_METHODS = frozenset({"apply", "at", "call", "find", "findLast", "get", "its", "join", "pop", "shift"})
_CONTAINER_PRESERVING_METHODS = frozenset(
    {"as", "bind", "catch", "concat", "filter", "finally", "reverse", "slice", "sort", "then", "values"}
)
_PASSTHROUGH_FUNCTIONS = frozenset({"all", "cloneDeep", "freeze", "from", "resolve", "structuredClone", "wrap"})


class DataFlow:
    def __init__(self, accesses: AccessIndex) -> None:
        self.accesses, self.evaluator, self.imports = accesses, accesses.evaluator, accesses.imports
        self.storage = StorageFlow(
            accesses, self.enqueue_value, self.handle_untraceable_value, self.expand_call_contexts
        )
        self._pending: list[TrackedValue] = []
        self._visited: set[object] = set()
        self._callers: dict[Node, list[Expr] | None] = {}

    def propagate_values(self, tracked_values: Iterable[TrackedValue] = ()) -> None:
        for tracked in tracked_values:
            self.enqueue_value(tracked)
        while self._pending:
            tracked = self._pending.pop()
            try:
                self.visit_value(tracked)
            except RecursionError:
                self.handle_untraceable_value(tracked)

    def enqueue_value(self, tracked: TrackedValue | None) -> None:
        if tracked is None or (identity := tracked.identity) in self._visited:
            return
        self._visited.add(identity)
        if len(self._visited) > MAX_VISITED_VALUES or len(tracked.path) > MAX_PATH_LENGTH:
            self.handle_untraceable_value(tracked)
        else:
            self._pending.append(tracked)

    def handle_untraceable_value(self, tracked: TrackedValue) -> None:
        """Handle a value that flows into code that the analysis cannot follow."""

    def handle_discarded_value(self, tracked: TrackedValue) -> None:
        """Handle a value that is an expression statement."""

    def handle_condition(self, tracked: TrackedValue, conditional: Node) -> None:
        """Handle a value that is the condition of `conditional`."""

    def handle_data_usage(self, tracked: TrackedValue) -> None:
        """Handle a value that is used as data, such as a property key or JSX content."""

    def handle_operation(self, tracked: TrackedValue, operation: Node) -> None:
        self.enqueue_value(tracked.with_node(operation))

    def handle_member_access(self, tracked: TrackedValue, access: Node) -> None:
        """Handle `access`, which reads a property or method of the value itself."""
        self.handle_container_access(tracked, access)

    def handle_external_call(self, tracked: TrackedValue, call: Node) -> None:
        """Handle a value that is an argument of a function defined outside the repository."""
        method, receiver, result = get_method_name(call), get_receiver(call), tracked.with_node(call)
        if tracked.path[:1] == (RETURN_VALUE_KEY,):
            returned = result.pop_key()
            self.enqueue_value(returned.push_keys(ANY_KEY) if method == "map" and returned.path else returned)
        elif method in INSERTION_METHODS and receiver:
            self.storage.assign_target(tracked.push_keys(ANY_KEY), receiver)
        elif get_member_path(call) in (("Object", "values"), ("Object", "entries")):
            keys = (ANY_KEY, "1") if method == "entries" else (ANY_KEY,)
            self.enqueue_value(result.pop_key().push_keys(*keys))
        elif get_member_path(call) != ("Object", "keys"):
            self.enqueue_value(result)
            if method not in _PASSTHROUGH_FUNCTIONS:
                self.storage.handle_escape(tracked)

    def visit_value(self, tracked: TrackedValue) -> None:
        node = get_outermost_wrapper(tracked.expr.node)
        parent = node.parent
        if parent is None or parent.type in _TYPE_CONTEXTS or node.type == "type_identifier":
            return
        match parent.type:
            case "arguments":
                self._handle_argument(tracked, node, parent.parent or parent)
            case "member_expression" | "subscript_expression" if get_field(parent, "object") == node:
                if tracked.path:
                    self.handle_container_access(tracked, parent)
                else:
                    self.handle_member_access(tracked, parent)
            case "subscript_expression" if tracked.kind is TrackedValueKind.READ_RESULT:
                self.enqueue_value(tracked.with_node(parent))
            case "subscript_expression" | "computed_property_name" | "jsx_expression" | "switch_case":
                self.handle_data_usage(tracked)
            case "call_expression" | "new_expression":
                result = tracked.with_node(parent)
                self.enqueue_value(result.pop_key() if tracked.path[:1] == (RETURN_VALUE_KEY,) else result)
            case "expression_statement":
                self._handle_statement(tracked, node)
            case "return_statement" | "arrow_function" | "yield_expression":
                self.handle_return(tracked, find_enclosing_node(node, FUNCTION_TYPES))
            case "template_substitution":
                self.handle_operation(tracked, parent.parent or parent)
            case "ternary_expression" if get_field(parent, "condition") != node:
                self.enqueue_value(tracked.with_node(parent))
            case kind if kind in _CONDITIONAL_TYPES or kind == "ternary_expression":
                self.handle_condition(tracked, parent)
            case kind if kind in _OPERATION_TYPES:
                self.handle_operation(tracked, parent)
            case _:
                self._handle_storage(tracked, node, parent)

    def _handle_storage(self, tracked: TrackedValue, node: Node, parent: Node) -> None:
        match parent.type:
            case kind if kind in _BINDING_TYPES:
                pattern = get_field(parent, "name") or get_field(parent, "pattern") or get_field(parent, "left")
                self.storage.bind_pattern(tracked, pattern)
            case "assignment_expression" | "augmented_assignment_expression" | "for_in_statement" if (
                get_field(parent, "right") != node
            ):
                pass
            case "assignment_expression" | "augmented_assignment_expression":
                self.storage.assign_target(tracked, get_field(parent, "left") or parent)
            case "for_in_statement":
                if has_keyword(parent, "of"):
                    self.storage.bind_pattern(tracked.select_property(ANY_KEY), get_field(parent, "left"))
            case "pair" | "public_field_definition" | "enum_assignment" | "object":
                self.storage.bind_entry(tracked, node if parent.type == "object" else parent)
            case "array":
                has_fixed_index = all(element.type != "spread_element" for element in get_children(parent))
                key = str(get_children(parent).index(node)) if has_fixed_index else ANY_KEY
                self.enqueue_value(tracked.push_keys(key).with_node(parent))
            case "spread_element" if parent.parent and parent.parent.type == "object":
                self.enqueue_value(tracked.with_node(parent.parent))
            case "spread_element":
                self.enqueue_value(tracked.with_node(parent).select_property(ANY_KEY))
            case "export_statement":
                self.storage.export_value(tracked if has_keyword(parent, "=") else tracked.push_keys("default"))
            case "export_specifier":
                key = get_property_key(get_field(parent, "alias") or node) or ANY_KEY
                self.storage.export_value(tracked.push_keys(key))
            case "extends_clause":
                self.storage.bind_definition(tracked, find_enclosing_node(parent, CLASS_TYPES))
            case _:
                self.handle_untraceable_value(tracked)

    def _handle_statement(self, tracked: TrackedValue, node: Node) -> None:
        function = find_enclosing_node(node, FUNCTION_TYPES)
        if tracked.expr.source.path.endswith(".json"):
            self.storage.export_value(tracked)
        elif (
            function
            and get_last_expression(function) == node
            and self._yields_last_expression(tracked.expr.with_node(function))
        ):
            self.handle_return(tracked, function)
        else:
            self.handle_discarded_value(tracked)

    def _yields_last_expression(self, function: Expr) -> bool:
        """Return whether `function` is a Cypress command or `then` callback, which yields its last subject."""
        if not self.evaluator.conventions.has_command_queue:
            return False
        call, activation = find_receiving_call(function.node), function.get_activation(function.node)
        if get_command_name(function.node) or (call and get_method_name(call) == "then"):
            return True
        return bool(activation and activation.call and get_member_path(activation.call.node)[0] == "cy")

    def handle_container_access(self, tracked: TrackedValue, access: Node) -> None:
        """Handle `access`, which reads a property of an object that contains the value."""
        name = get_node_text(get_field(access, "property"))
        index = get_field(access, "index")
        call = find_invoking_call(access)
        if call and name and tracked.path[:1] != (name,):
            self._handle_container_method(tracked, call, name)
        elif get_assigned_value(access) is not None:
            return
        elif index is None:
            self.enqueue_value(tracked.with_node(access).select_property(name))
        elif tracked.path[:1] in ((), (ANY_KEY,)) or tracked.path[0].isdecimal():
            for key in evaluate_keys(self.evaluator, tracked.expr.with_node(index)):
                self.enqueue_value(tracked.with_node(access).select_property(key))
        else:
            for read in self.storage.find_subscript_reads(tracked.expr.with_node(access), tracked.path[0]):
                self.enqueue_value(tracked.with_expr(read).pop_key())

    def _handle_container_method(self, tracked: TrackedValue, call: Node, method: str) -> None:
        result = tracked.with_node(call)
        if method in SUBJECT_CALLBACKS - {"each"}:
            self.propagate_to_callback(tracked, call)
        elif method in ELEMENT_CALLBACKS | {"each", "reduce"}:
            self.propagate_to_callback(tracked.pop_key(), call, 1 if method == "reduce" else 0)
        elif method == "as":
            self.storage.bind_alias(tracked, call)
        if method in _CONTAINER_PRESERVING_METHODS or not tracked.path:
            self.enqueue_value(result)
        elif method in _UNWRAPPING_METHODS:
            self.enqueue_value(result.pop_key())
        elif method in ELEMENT_CALLBACKS | INSERTION_METHODS | {"each"}:
            return
        elif tracked.path[0] == ANY_KEY or tracked.path[0].isdecimal():
            self.enqueue_value(result.clear_path())

    def propagate_to_callback(self, tracked: TrackedValue, call: Node, index: int = 0) -> bool:
        """Bind the value to parameter `index` of the callback of `call`. Return whether the callback uses it."""
        is_used = False
        for argument in get_arguments(call):
            for value in self.evaluator.evaluate_expression(tracked.expr.with_node(argument)):
                if not (isinstance(value, SourceDefinition) and value.expr.node.type in FUNCTION_TYPES):
                    continue
                for pattern in map(get_parameter_pattern, get_parameters(value.expr.node)[index : index + 1]):
                    self.storage.bind_pattern(tracked.with_expr(value.expr), pattern)
                    is_used |= any(find_references(value.expr.source, name) for name in find_pattern_names(pattern))
        return is_used

    def _handle_argument(self, tracked: TrackedValue, node: Node, call: Node) -> None:
        if fixture := get_provided_fixture_name(tracked.expr.source, call):
            self.storage.bind_fixture(tracked, fixture)
        elif is_command_registration(call):
            name = get_first_string_argument(call)
            self.storage.handle_escape(tracked.push_keys(name) if name else tracked)
        elif not self.propagate_to_callee(tracked, node, call):
            self.handle_external_call(tracked, call)

    def propagate_to_callee(self, tracked: TrackedValue, argument: Node, call: Node) -> bool:
        """Propagate `argument`, or a command's subject, into repository functions. Return whether one is called."""
        functions = resolve_possible_targets(self.evaluator, self.imports, tracked.expr.with_node(call))
        for function, activation in functions:
            is_recursive = tracked.expr.get_activation(function.node) is not None
            if len(tracked.expr.callers) >= MAX_CALL_DEPTH and not is_recursive:
                self.handle_untraceable_value(tracked)
            else:
                # A recursive call returns to every caller, which ends the descent.
                callee = function if is_recursive else function.with_activation(activation)
                self._bind_parameters(tracked.with_expr(callee), argument, activation)
        return bool(functions)

    def _bind_parameters(self, tracked: TrackedValue, argument: Node, activation: Activation) -> None:
        argument_nodes = [node.node for node in activation.arguments or ()]
        index = next((index for index, node in enumerate(argument_nodes) if contains_node(argument, node)), None)
        if index is None:
            return
        has_fixed_index = all(node.type != "spread_element" for node in argument_nodes[: index + 1])
        for position, pattern in enumerate(map(get_parameter_pattern, get_parameters(activation.function))):
            if pattern.type == "rest_pattern" and (position <= index or not has_fixed_index):
                self.storage.bind_pattern(tracked.push_keys(ANY_KEY), pattern)
            elif position == index or not has_fixed_index:
                self.storage.bind_pattern(tracked, pattern)
        if any(name.type == "identifier" for name in tracked.expr.source.find_tokens("arguments", activation.function)):
            self.handle_untraceable_value(tracked)

    def handle_return(self, tracked: TrackedValue, function: Node | None) -> None:
        if function is None:
            return
        registration = find_receiving_call(function)
        if registration and get_method_name(registration) == "addQuery" and tracked.path[:1] == (RETURN_VALUE_KEY,):
            tracked = tracked.pop_key()
        activation = tracked.expr.get_activation(function)
        if activation and activation.call:
            self.enqueue_value(tracked.with_expr(activation.call))
        else:
            is_getter = has_keyword(function, "get")
            self.storage.bind_definition(tracked if is_getter else tracked.push_keys(RETURN_VALUE_KEY), function)

    def expand_call_contexts(self, expr: Expr, is_decided: Callable[[Expr], bool]) -> list[Expr]:
        """Return `expr` in the context of each call of its function, adding outer callers until `is_decided` holds."""
        contexts: list[Expr] = []
        pending: list[tuple[Expr, ...]] = [(expr,)]
        while pending:
            call_path = pending.pop()
            context = self._build_call_context(call_path)
            needs_callers = context is not None and not is_decided(context) and len(call_path) < MAX_CALL_DEPTH
            callers = self._find_callers(call_path[-1]) if needs_callers else None
            if context is None or len(contexts) + len(pending) > MAX_CALL_CONTEXTS:
                return [expr]
            if callers is None:
                contexts.append(context)
            pending += ((*call_path, call) for call in callers or () if call not in call_path)
        return contexts

    def _build_call_context(self, call_path: tuple[Expr, ...]) -> Expr | None:
        """Return `call_path[0]` in the context of its callers. Each item is in the function that the next one calls."""
        context = call_path[-1]
        for inner in call_path[-2::-1]:
            function = _find_non_callback_function(inner.node) or inner.node
            activation = find_activation(self.evaluator, context, function)
            if activation is None and context.node.type == "member_expression":
                owners = self.evaluator.evaluate_field(context, "object")
                activation = Activation(function, context, (), owners[0]) if len(owners) == 1 else None
            if activation is None:
                return None
            context = inner.with_activation(activation)
        return context

    def _find_callers(self, expr: Expr) -> list[Expr] | None:
        """Return the calls of the function that contains `expr`, or None if code outside the suite may call it."""
        function = _find_non_callback_function(expr.node)
        if function is None or expr.get_activation(function) or get_fixture_name(function):
            return None
        if function not in self._callers:
            self._callers[function] = _CallerFlow(self.accesses).find_callers(Expr(expr.source, function))
        return self._callers[function]


class _CallerFlow(DataFlow):
    def find_callers(self, function: Expr) -> list[Expr] | None:
        self._calls: list[Expr] = []
        self._is_complete = True
        self.handle_return(TrackedValue(function, TrackedValueKind.EXECUTION), function.node)
        self.propagate_values()
        # A framework may call a function that has no caller in the suite, unless it is an undecorated method.
        is_plain_method = (
            get_node_type(function.node.parent) == "class_body"
            and get_node_type(function.node.prev_named_sibling) != "decorator"
        )
        return self._calls if self._is_complete and (self._calls or is_plain_method) else None

    def visit_value(self, tracked: TrackedValue) -> None:
        if tracked.path:
            super().visit_value(tracked)
        else:
            self._calls.append(tracked.expr)

    def handle_untraceable_value(self, tracked: TrackedValue) -> None:
        self._is_complete = False

    def expand_call_contexts(self, expr: Expr, is_decided: Callable[[Expr], bool]) -> list[Expr]:
        return [expr]


def _find_non_callback_function(node: Node) -> Node | None:
    """Return the innermost function around `node` that is not a callback."""
    functions = (function for function in iter_ancestors(node) if function.type in FUNCTION_TYPES)
    return next(
        (function for function in functions if not find_receiving_call(function) or get_command_name(function)), None
    )
