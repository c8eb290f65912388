"""Follow a value from where it is stored to where it is read: variables, properties, fixtures, aliases and exports."""

from collections.abc import Callable, Iterable

from tree_sitter import Node

from locator_healer.source.javascript.bindings import is_parameter_property
from locator_healer.source.javascript.conventions import get_commonjs_export_path, get_entry_name
from locator_healer.source.javascript.members import THIS_BINDING_TYPES
from locator_healer.source.javascript.scopes import (
    ANY_KEY,
    PARAMETER_TYPES,
    find_declaration,
    find_references,
    get_binding_origin,
)
from locator_healer.source.javascript.syntax import (
    CLASS_TYPES,
    find_enclosing_node,
    get_arguments,
    get_callee,
    get_children,
    get_field,
    get_node_text,
    get_node_type,
    get_property_key,
    has_keyword,
    unwrap_expression,
)
from locator_healer.source.javascript.usages.accesses import (
    AccessIndex,
    PropertyAccess,
    find_accesses,
    is_class_instance,
    is_known_instance,
)
from locator_healer.source.javascript.usages.exports import find_imported_values
from locator_healer.source.javascript.usages.tracked_values import RETURN_VALUE_KEY, TrackedValue, evaluate_keys
from locator_healer.source.javascript.values import Expr

type _ContextExpander = Callable[[Expr, Callable[[Expr], bool]], list[Expr]]
"""The signature of `DataFlow.expand_call_contexts`."""


class StorageFlow:
    """Each method passes the reads of a stored value to `enqueue`, or the value to `on_untraceable` if they are
    unknown.
    """

    def __init__(
        self,
        accesses: AccessIndex,
        enqueue: Callable[[TrackedValue], None],
        on_untraceable: Callable[[TrackedValue], None],
        expand_contexts: _ContextExpander,
    ) -> None:
        self._accesses, self._evaluator, self._imports = accesses, accesses.evaluator, accesses.imports
        self._enqueue = enqueue
        self._on_untraceable = on_untraceable
        self._expand_contexts = expand_contexts
        self._visited: set[object] = set()
        self.exporting_files: set[str] = set()
        """The files that export the value, or something that holds it."""

    def _mark_visited(self, *key: object) -> bool:
        """Record `key`, and return whether this is its first visit."""
        is_first_visit = key not in self._visited
        self._visited.add(key)
        return is_first_visit

    def bind_pattern(self, tracked: TrackedValue | None, pattern: Node | None) -> None:
        if tracked is None or pattern is None:
            return
        match pattern.type:
            case "identifier" | "type_identifier" | "shorthand_property_identifier_pattern":
                self._bind_variable(tracked.with_node(find_declaration(tracked.expr.source, pattern) or pattern))
            case "object_pattern" | "array_pattern":
                for part in get_children(pattern):
                    if part.type != "rest_pattern":
                        self.bind_pattern(tracked.select_property(_get_pattern_key(pattern, part)), part)
                    elif pattern.type == "object_pattern":
                        self.bind_pattern(tracked, part)
                    else:
                        self.bind_pattern(tracked.pop_key().push_keys(ANY_KEY), part)
            case "pair_pattern" | "assignment_pattern" | "object_assignment_pattern" | "rest_pattern":
                target = get_field(pattern, "value") or get_field(pattern, "left") or get_children(pattern)[0]
                self.bind_pattern(tracked, target)
            case _:
                self.assign_target(tracked, pattern)

    def _bind_variable(self, tracked: TrackedValue) -> None:
        name = tracked.expr.node
        if not self._mark_visited(tracked.identity):
            return
        for reference in find_references(tracked.expr.source, name):
            self._enqueue(tracked.move_to_node(reference))
        parent = get_binding_origin(name).parent_node
        statement = parent.parent if parent.type == "variable_declarator" else parent
        if parent.type in PARAMETER_TYPES and is_parameter_property(parent):
            self._bind_member(tracked, get_node_text(name), find_enclosing_node(parent, CLASS_TYPES))
        elif statement and (export := statement.parent) and export.type == "export_statement":
            exported = tracked.push_keys("default" if has_keyword(export, "default") else get_node_text(name))
            if namespace := find_enclosing_node(export, frozenset({"internal_module"})):
                self.bind_definition(exported, namespace)
            else:
                self.export_value(exported)

    def assign_target(self, tracked: TrackedValue, target: Node) -> None:
        target = unwrap_expression(target)
        owner, index = get_field(target, "object"), get_field(target, "index")
        if (names := get_commonjs_export_path(target)) is not None:
            self.export_value(tracked.push_keys(*names))
        elif owner:
            name = get_node_text(get_field(target, "property"))
            for key in evaluate_keys(self._evaluator, tracked.expr.with_node(index)) if index else [name]:
                if owner.type == "this":
                    self._bind_member(tracked, key, _find_this_class(owner))
                else:
                    self.assign_target(tracked.push_keys(key), owner)
                    self.handle_escape(tracked.push_keys(key))
        elif target.type.endswith("_pattern") or find_declaration(tracked.expr.source, target):
            self.bind_pattern(tracked, target)
        elif target.type == "identifier":
            self._bind_global(tracked, get_node_text(target))
        elif not tracked.path:
            self._on_untraceable(tracked)

    def _bind_global(self, tracked: TrackedValue, name: str) -> None:
        for source in self._imports.find_sources_containing(name):
            for node in source.find_tokens(name):
                if node.type == "identifier" and find_declaration(source, node) is None:
                    self._enqueue(tracked._replace(expr=Expr(source, node), is_certain=False))

    def bind_definition(self, tracked: TrackedValue, definition: Node | None) -> None:
        """Bind `tracked` to the name of `definition`, which is a function, class, enum or namespace."""
        if definition is None:
            return
        name = get_field(definition, "name")
        if definition.type != "method_definition":
            if name is not None and definition.type.endswith(("_declaration", "internal_module")):
                self.bind_pattern(tracked, name)
            else:
                self._enqueue(tracked.with_node(definition))
        elif get_node_text(name) == "constructor":
            self.bind_definition(tracked, find_enclosing_node(definition, CLASS_TYPES))
        else:
            self.bind_entry(tracked, definition)

    def bind_entry(self, tracked: TrackedValue, entry: Node) -> None:
        """Bind `tracked` as the value of `entry` in an object, enum or class."""
        body, name = entry.parent or entry, get_entry_name(entry)
        computed = get_children(get_field(entry, "key") or get_field(entry, "name"))
        if name is None and computed:
            keys = evaluate_keys(self._evaluator, tracked.expr.with_node(computed[0]))
        else:
            keys = [name or ANY_KEY]
        for key in keys:
            if body.type == "class_body":
                self._bind_member(tracked, key, body.parent)
            elif body.type == "enum_body":
                self.bind_definition(tracked.push_keys(key), body.parent)
            else:
                self._enqueue(tracked.push_keys(key).with_node(body))
                for access in find_accesses(tracked.expr.source, key, body):
                    if get_node_type(access.owner) == "this":
                        self._propagate_to_reads(tracked, [tracked.expr.with_node(access.expr.node)])

    def _bind_member(self, tracked: TrackedValue, key: str, class_node: Node | None) -> None:
        new_node = _find_active_new_expression(tracked.expr)
        if not self._mark_visited(key, class_node, new_node, *tracked[1:]):
            return
        if key == ANY_KEY:
            self._on_untraceable(tracked)
        elif class_node is None:
            self._propagate_to_reads(
                tracked._replace(is_certain=False), (access.expr for access in self._accesses.find_by_name(key))
            )
        else:
            class_expr = Expr(tracked.expr.source, class_node)
            for access in self._accesses.find_member_accesses(key, class_expr):
                self._propagate_to_instance_access(tracked, access, class_expr, new_node)
            for access in self._accesses.find_computed_accesses(key, class_expr):
                self._propagate_to_reads(
                    tracked._replace(is_certain=False), self.find_subscript_reads(access.expr, key)
                )

    def _propagate_to_instance_access(
        self, tracked: TrackedValue, access: PropertyAccess, class_expr: Expr, new_node: Node | None
    ) -> None:
        """Propagate to `access` in the call contexts where its object may be the instance that `new_node` created."""
        evaluator, owner = self._evaluator, access.owner

        def is_decided(context: Expr) -> bool:
            is_instance = is_class_instance(evaluator, context.with_node(owner), class_expr, new_node)
            return is_instance is False or (
                is_instance is True and (new_node is None or is_known_instance(evaluator, context.with_node(owner)))
            )

        for context in self._expand_contexts(access.expr, is_decided):
            is_instance = is_class_instance(evaluator, context.with_node(owner), class_expr, new_node)
            if is_instance is not False:
                self._propagate_to_reads(
                    tracked._replace(is_certain=tracked.is_certain and bool(is_instance)), [context]
                )

    def find_subscript_reads(self, access: Expr, key: str) -> list[Expr]:
        """Return `access`, an `a[name]`, in each call context in which `name` may be `key`."""
        index = get_field(access.node, "index") or access.node

        def get_keys(expr: Expr) -> list[str]:
            return evaluate_keys(self._evaluator, expr.with_node(index))

        contexts = self._expand_contexts(access, lambda expr: ANY_KEY not in get_keys(expr))
        return [context for context in contexts if {key, ANY_KEY}.intersection(get_keys(context))]

    def handle_escape(self, tracked: TrackedValue) -> None:
        """Handle a container that cannot be followed: assume that every read of the innermost key yields the value."""
        for index, key in reversed([*enumerate(tracked.path)]):
            if key not in (ANY_KEY, RETURN_VALUE_KEY) and not key.isdecimal():
                self._bind_member(tracked._replace(path=tracked.path[index + 1 :]), key, None)
                return

    def _propagate_to_reads(self, tracked: TrackedValue, reads: Iterable[Expr]) -> None:
        for read in reads:
            if read.node.type.endswith("_pattern"):
                self.bind_pattern(tracked.with_expr(read), read.node)
            else:
                self._enqueue(tracked.with_expr(read))

    def bind_fixture(self, tracked: TrackedValue, fixture: str) -> None:
        self._propagate_to_reads(tracked, self._accesses.find_fixture_consumers(fixture))

    def bind_alias(self, tracked: TrackedValue, call: Node) -> bool:
        """Bind `tracked` to the alias of the Cypress call `.as(name)`. Return False if nothing reads the alias."""
        arguments = get_arguments(call)
        name = self._evaluator.evaluate_string(tracked.expr.with_node(arguments[0])) if arguments else None
        if name is None:
            self._on_untraceable(tracked)
            return True
        consumers = self._accesses.find_alias_consumers(name, tracked.expr)
        for consumer in consumers:
            self._enqueue(
                tracked.move_to_node(consumer.node)
                if consumer.source is tracked.expr.source
                else tracked.with_expr(consumer)
            )
        return bool(consumers)

    def export_value(self, module: TrackedValue) -> None:
        if self._mark_visited(module.expr.source, *module[1:]):
            self.exporting_files.add(module.expr.source.path)
            for tracked in find_imported_values(self._evaluator, self._imports, module):
                self._enqueue(tracked)


def _get_pattern_key(pattern: Node, part: Node) -> str:
    if pattern.type == "array_pattern":
        return str(sum(token.type == "," and token.start_byte < part.start_byte for token in pattern.children))
    return get_property_key(get_field(part, "key") or get_field(part, "left") or part) or ANY_KEY


def _find_this_class(this: Node) -> Node | None:
    owner = find_enclosing_node(this, THIS_BINDING_TYPES)
    return owner.parent.parent if owner and owner.parent and owner.parent.type == "class_body" else None


def _find_active_new_expression(expr: Expr) -> Node | None:
    """Return the `new` expression whose constructor `expr` runs in, or None."""
    call = next((call.node for call in expr.callers if get_callee(call.node).type != "super"), None)
    return call if get_node_type(call) == "new_expression" else None
