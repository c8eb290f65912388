"""Lexical scopes: resolves identifiers to their declarations, and declarations to their references."""

from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from locator_healer.source.javascript.syntax import (
    CLASS_TYPES,
    FUNCTION_TYPES,
    ParsedFile,
    find_enclosing_node,
    get_children,
    get_field,
    get_node_text,
    get_node_type,
    get_property_key,
    has_keyword,
    iter_ancestors,
)

ANY_KEY = "*"
"""Represents an unknown key: any array index, or a computed property."""

_BLOCK_TYPES = frozenset({"program", "statement_block", "switch_body", "for_statement"})
_SCOPE_TYPES = _BLOCK_TYPES | FUNCTION_TYPES | {"for_in_statement", "catch_clause", "class"}
_NAMED_DECLARATION_TYPES = frozenset({
    "function_declaration", "generator_function_declaration", "enum_declaration", "internal_module", *CLASS_TYPES,
})  # fmt: skip
_IDENTIFIER_TYPES = frozenset({"identifier", "shorthand_property_identifier_pattern"})
_REFERENCE_TYPES = _IDENTIFIER_TYPES | {"shorthand_property_identifier", "type_identifier"}
_PATTERN_TYPES = frozenset({
    "object_pattern", "array_pattern", "pair_pattern", "rest_pattern", "assignment_pattern",
    "object_assignment_pattern",
})  # fmt: skip
PARAMETER_TYPES = frozenset({"required_parameter", "optional_parameter"})


def find_declaration(source: ParsedFile, name: Node, identifier: str = "") -> Node | None:
    """Return the declaring identifier of `name`, or None for a global.

    If `identifier` is given, it is looked up instead, in the scope of `name`.
    """
    identifier = identifier or get_node_text(name)
    for scope in iter_ancestors(name):
        if scope.type in _SCOPE_TYPES and (declaration := get_scope_declarations(source, scope).get(identifier)):
            return declaration
    return None


def get_scope_declarations(source: ParsedFile, scope: Node) -> dict[str, Node]:
    names = source.scope_cache.get(scope.id)
    if names is None:
        names = source.scope_cache[scope.id] = {}
        for name in _iter_declarations(source, scope):
            names.setdefault(get_node_text(name), name)
    return names


def find_declaring_scope(source: ParsedFile, declaration: Node) -> Node:
    name = get_node_text(declaration)
    for scope in iter_ancestors(declaration):
        if scope.type in _SCOPE_TYPES and get_scope_declarations(source, scope).get(name) == declaration:
            return scope
    return source.root


def find_references(source: ParsedFile, declaration: Node) -> list[Node]:
    names = source.find_tokens(get_node_text(declaration), find_declaring_scope(source, declaration))
    return [
        name
        for name in names
        if name != declaration and name.type in _REFERENCE_TYPES and find_declaration(source, name) == declaration
    ]


def get_assigned_value(target: Node) -> Node | None:
    """Return the right-hand side if `target` is the left-hand side of an assignment."""
    parent = target.parent
    is_assignment = get_node_type(parent) in ("assignment_expression", "augmented_assignment_expression")
    return get_field(parent, "right") if is_assignment and get_field(parent, "left") == target else None


def get_parameters(function: Node) -> list[Node]:
    bare_parameter = get_field(function, "parameter")
    return [bare_parameter] if bare_parameter else get_children(get_field(function, "parameters"))


def get_parameter_pattern(parameter: Node) -> Node:
    return get_field(parameter, "pattern") or parameter


def _iter_declarations(source: ParsedFile, scope: Node) -> Iterator[Node]:
    if scope.type in _BLOCK_TYPES:
        for statement in scope.named_children:
            yield from find_declared_names(statement)
    elif scope.type == "for_in_statement":
        yield from find_pattern_names(get_field(scope, "left") if get_field(scope, "kind") else None)
    else:
        for parameter in get_parameters(scope):
            yield from find_pattern_names(get_parameter_pattern(parameter))
        if scope.type in ("function_expression", "class") and (function_name := get_field(scope, "name")):
            yield function_name
    is_hoisting_scope = scope.type in FUNCTION_TYPES or scope.type == "program"
    if is_hoisting_scope and source.content.find(b"var ", *scope.byte_range) >= 0:
        for statement in source.find_nodes_by_type("variable_declaration", scope):
            if (find_enclosing_node(statement, FUNCTION_TYPES) or source.root) == scope:
                for declarator in get_children(statement):
                    yield from find_pattern_names(get_field(declarator, "name"))


def find_declared_names(statement: Node) -> Iterator[Node]:
    """Yield the identifiers that `statement` declares, except a `var` that is hoisted to a function."""
    node_type = statement.type
    if node_type == "lexical_declaration" or (
        node_type == "variable_declaration" and not find_enclosing_node(statement, FUNCTION_TYPES)
    ):
        for declarator in statement.named_children:
            yield from find_pattern_names(get_field(declarator, "name"))
    elif node_type in _NAMED_DECLARATION_TYPES:
        yield from filter(None, [get_field(statement, "name")])
    elif node_type == "import_statement":
        yield from _find_imported_names(statement)
    elif node_type in ("export_statement", "switch_case", "switch_default") or (
        node_type == "expression_statement" and has_keyword(statement, "internal_module")
    ):
        for inner in statement.named_children:
            yield from find_declared_names(inner)


def _find_imported_names(node: Node) -> Iterator[Node]:
    if node.type == "import_specifier":
        yield from filter(None, [get_field(node, "alias") or get_field(node, "name")])
    elif node.type == "identifier":
        yield node
    else:
        for child in node.named_children:
            yield from _find_imported_names(child)


def find_pattern_names(pattern: Node | None) -> Iterator[Node]:
    pending = [pattern] if pattern else []
    while pending:
        node = pending.pop()
        if node.type in _IDENTIFIER_TYPES:
            yield node
        elif node.type in _PATTERN_TYPES:
            inner = get_field(node, "value") or get_field(node, "left")
            pending += [inner] if inner else reversed(get_children(node))


class BindingOrigin(NamedTuple):
    """A name's value is that of `parent_node`, destructured along `keys`, or else one of `defaults`."""

    parent_node: Node
    pattern: Node
    keys: tuple[str, ...]
    defaults: tuple[Node, ...]


def get_binding_origin(name: Node) -> BindingOrigin:
    node, keys, defaults = name, [], []
    if name.type == "shorthand_property_identifier_pattern":
        keys.append(get_node_text(name))
    while (parent := node.parent) is not None and parent.type in _PATTERN_TYPES:
        if parent.type == "pair_pattern":
            keys.append(get_property_key(get_field(parent, "key")) or ANY_KEY)
        elif parent.type == "array_pattern" and node.type != "rest_pattern":
            keys.append(str(sum(part.type == "," and part.start_byte < node.start_byte for part in parent.children)))
        elif default := get_field(parent, "right"):
            defaults.append(default)
        node = parent
    return BindingOrigin(node.parent or node, node, tuple(reversed(keys)), tuple(defaults))
