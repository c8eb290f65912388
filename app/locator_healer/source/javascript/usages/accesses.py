"""Find where the suite reads a property, a fixture or a Cypress alias."""

from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

from tree_sitter import Node

from locator_healer.source.javascript.evaluator import ExpressionEvaluator
from locator_healer.source.javascript.import_graph import ImportGraph
from locator_healer.source.javascript.members import get_class_hierarchy, get_superclass_node
from locator_healer.source.javascript.scopes import PARAMETER_TYPES, get_assigned_value, get_binding_origin
from locator_healer.source.javascript.specs import find_enclosing_declaration
from locator_healer.source.javascript.syntax import (
    CLASS_TYPES,
    STRING_TYPES,
    ParsedFile,
    find_receiving_call,
    get_field,
    get_node_type,
)
from locator_healer.source.javascript.values import (
    AbstractValue,
    ClassInstance,
    Expr,
    ExternalValue,
    LocatorChain,
    PlaywrightTestFunction,
    SourceDefinition,
    StringValue,
)


class PropertyAccess(NamedTuple):
    expr: Expr
    """`a.key`, `a[key]`, or the entry of a destructuring pattern that reads the key."""
    owner: Node
    """The `a`, or the whole pattern."""


class _AccessesByClass(NamedTuple):
    """Property accesses, indexed by the class of their object."""

    unknown: list[PropertyAccess]
    own: dict[Node, list[PropertyAccess]]
    """By the object's class."""
    inherited: dict[Node, list[PropertyAccess]]
    """By each class that the object's class extends."""


class AccessIndex:
    """Caches the accesses of each property name, since a name such as `save` is read on hundreds of classes."""

    def __init__(self, evaluator: ExpressionEvaluator, imports: ImportGraph) -> None:
        self.evaluator, self.imports = evaluator, imports
        self.find_by_name = cache(self._find_named_accesses)
        self._index_named_accesses = cache(lambda key: self._index_by_class(self.find_by_name(key)))
        self._index_computed_accesses = cache(lambda source: self._index_by_class(_iter_computed_accesses(source)))
        self._find_sources_with_computed_accesses = cache(
            lambda key: [
                source for source in imports.find_sources_containing(key) if any(self._index_computed_accesses(source))
            ]
        )

    def _find_named_accesses(self, key: str) -> list[PropertyAccess]:
        return [access for source in self.imports.find_sources_containing(key) for access in find_accesses(source, key)]

    def find_member_accesses(self, key: str, class_expr: Expr) -> list[PropertyAccess]:
        """Return the accesses of `key` whose object may be an instance of `class_expr`."""
        index = self._index_named_accesses(key)
        return [*dict.fromkeys([*index.unknown, *self._iter_related_accesses(index, class_expr)])]

    def find_computed_accesses(self, key: str, class_expr: Expr) -> list[PropertyAccess]:
        """Return each `a[name]` on an instance of `class_expr`, in its own file and in files that contain `key`."""
        sources = dict.fromkeys([class_expr.source, *self._find_sources_with_computed_accesses(key)])
        return [
            access
            for source in sources
            for access in self._iter_related_accesses(self._index_computed_accesses(source), class_expr)
        ]

    def _iter_related_accesses(self, index: _AccessesByClass, class_expr: Expr) -> Iterator[PropertyAccess]:
        yield from index.inherited.get(class_expr.node, ())
        for ancestor in get_class_hierarchy(self.evaluator, class_expr):
            yield from index.own.get(ancestor.node, ())

    def _index_by_class(self, accesses: Iterable[PropertyAccess]) -> _AccessesByClass:
        index = _AccessesByClass([], {}, {})
        for access in accesses:
            for value in self.evaluator.evaluate_expression(access.expr.with_node(access.owner)):
                classes = _get_value_classes(self.evaluator, value)
                if classes is None or (classes and get_superclass_node(classes[-1].node)):
                    index.unknown.append(access)
                for depth, class_expr in enumerate(classes or ()):
                    (index.inherited if depth else index.own).setdefault(class_expr.node, []).append(access)
        return index

    def find_fixture_consumers(self, fixture: str) -> list[Expr]:
        """Return the parameter patterns through which tests, hooks and other fixtures request `fixture`."""
        patterns = (access.expr for access in self.find_by_name(fixture) if access.expr.node.type.endswith("_pattern"))
        return [pattern for pattern in patterns if get_binding_origin(pattern.node).parent_node.type in PARAMETER_TYPES]

    def find_alias_consumers(self, alias: str, definition: Expr) -> list[Expr]:
        """Return each `cy.get('@alias')` and `this.alias` in a test that can see the alias set at `definition`."""
        consumers = [
            Expr(source, call)
            for source in self.imports.find_sources_containing("@" + alias)
            for fragment in source.find_tokens("@" + alias)
            if (call := find_receiving_call(fragment.parent or fragment))
        ]
        consumers += (access.expr for access in self.find_by_name(alias) if access.owner.type == "this")
        defining_test = find_enclosing_declaration(self.evaluator, definition, "test")
        enclosing_block = defining_test or find_enclosing_declaration(self.evaluator, definition, "suite")

        def can_see_alias(consumer: Expr) -> bool:
            test = find_enclosing_declaration(self.evaluator, consumer, "test")
            if test is None or enclosing_block is None:
                return True
            return test.source is definition.source and (defining_test is None or defining_test.node == test.node)

        return [*filter(can_see_alias, consumers)]


def find_accesses(source: ParsedFile, key: str, within: Node | None = None) -> Iterator[PropertyAccess]:
    for name in source.find_tokens(key, within):
        name = name.parent if name.parent and name.parent.type in STRING_TYPES else name
        parent = name.parent
        if parent is None:
            continue
        if name in (get_field(parent, "property"), get_field(parent, "index")):
            if get_assigned_value(parent) is None:
                yield PropertyAccess(Expr(source, parent), parent.children[0])
        elif name.type == "shorthand_property_identifier_pattern" or (
            parent.type == "pair_pattern" and get_field(parent, "key") == name
        ):
            part = name if parent.type == "object_pattern" else parent
            yield PropertyAccess(Expr(source, part), part.parent or part)


def _iter_computed_accesses(source: ParsedFile) -> Iterator[PropertyAccess]:
    for node in source.find_nodes_by_type("subscript_expression"):
        if get_node_type(get_field(node, "index")) not in ("string", "number"):
            yield PropertyAccess(Expr(source, node), node.children[0])


def is_class_instance(
    evaluator: ExpressionEvaluator, owner: Expr, class_expr: Expr, new_node: Node | None = None
) -> bool | None:
    """Return whether `owner` is an instance of `class_expr`, or None if that is unknown.

    With `new_node`, the instance must also be one that this `new` expression may have created.
    """
    results = {
        _is_value_of_class(evaluator, value, class_expr, new_node) for value in evaluator.evaluate_expression(owner)
    }
    if True in results:
        return True
    return None if None in results else False


def _get_value_classes(evaluator: ExpressionEvaluator, value: AbstractValue) -> list[Expr] | None:
    """Return the class hierarchy of `value`: empty if it is not of a class of the suite, None if that is unknown."""
    if isinstance(value, ExternalValue | LocatorChain | StringValue | PlaywrightTestFunction):
        return []
    if isinstance(value, SourceDefinition) and value.expr.node.type not in CLASS_TYPES:
        return None if any(part.type == "spread_element" for part in value.expr.node.children) else []
    if isinstance(value, ClassInstance | SourceDefinition):
        return get_class_hierarchy(evaluator, value.class_expr if isinstance(value, ClassInstance) else value.expr)
    return None


def _is_value_of_class(
    evaluator: ExpressionEvaluator, value: AbstractValue, class_expr: Expr, new_node: Node | None
) -> bool | None:
    classes = _get_value_classes(evaluator, value)
    if not classes:
        return None if classes is None else False
    creating_node = value.new_expr.node if isinstance(value, ClassInstance) and value.new_expr else None
    if class_expr.node in (ancestor.node for ancestor in classes):
        return new_node is None or get_node_type(creating_node) != "new_expression" or creating_node == new_node
    if classes[0].node in (ancestor.node for ancestor in get_class_hierarchy(evaluator, class_expr)):
        return get_node_type(creating_node) != "new_expression"
    return None if get_superclass_node(classes[-1].node) else False


def is_known_instance(evaluator: ExpressionEvaluator, owner: Expr) -> bool:
    """Return whether the `new` expression that created `owner` is known."""
    return all(
        not isinstance(value, ClassInstance) or value.new_expr is not None
        for value in evaluator.evaluate_expression(owner)
    )
