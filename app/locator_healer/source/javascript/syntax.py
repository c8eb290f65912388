"""Parsed JavaScript and TypeScript files, and accessors for their syntax trees."""

from collections.abc import Iterator
from functools import cache

import tree_sitter_typescript
from tree_sitter import Language, Node, Parser, Query, QueryCursor

from locator_healer.core.locations import SourceLocation
from locator_healer.source.source_text import SourceText

SCRIPT_SUFFIXES = (".ts", ".tsx", ".js", ".jsx", ".mts", ".cts", ".mjs", ".cjs")
SOURCE_SUFFIXES = (*SCRIPT_SUFFIXES, ".json")

FUNCTION_TYPES = frozenset({
    "arrow_function", "function_expression", "function_declaration", "method_definition",
    "generator_function", "generator_function_declaration",
})  # fmt: skip
CLASS_TYPES = frozenset({"class", "class_declaration", "abstract_class_declaration"})
STRING_TYPES = frozenset({"string", "template_string"})
WRAPPER_TYPES = frozenset({
    "parenthesized_expression", "await_expression", "as_expression", "satisfies_expression",
    "non_null_expression", "type_assertion",
})  # fmt: skip
"""Expressions that evaluate to the value of their operand."""


@cache
def _load_grammar(with_jsx: bool) -> Language:
    grammar = tree_sitter_typescript
    return Language(grammar.language_tsx() if with_jsx else grammar.language_typescript())


@cache
def _compile_query(with_jsx: bool, node_type: str) -> Query:
    return Query(_load_grammar(with_jsx), f"({node_type}) @node")


class ParsedFile(SourceText):
    """The content and syntax tree of a file. JSON is parsed as a JavaScript expression."""

    def __init__(self, path: str, content: bytes) -> None:
        super().__init__(path, content)
        self._with_jsx = not path.endswith((".ts", ".mts", ".cts"))
        self.root = Parser(_load_grammar(self._with_jsx)).parse(content).root_node
        self.scope_cache: dict[int, dict[str, Node]] = {}
        """The declarations of each scope by node id, filled on demand by the `scopes` module."""

    def get_location(self, offset: int) -> SourceLocation:
        line = self.get_line_number(offset)
        prefix = self.content[self._line_starts[line - 1] : offset].decode(errors="replace")
        return SourceLocation(self.path, line, len(prefix.encode("utf-16-le")) // 2 + 1)

    def get_offset(self, location: SourceLocation) -> int:
        """Return the byte offset of `location`, or of the line's first non-blank byte if it has no column."""
        start, end = self.get_line_span(location.line)
        line = self.content[start:end]
        if location.column < 1:
            return end - len(line.lstrip())
        code_units = line.decode(errors="surrogateescape").encode("utf-16-le", "surrogatepass")[
            : 2 * (location.column - 1)
        ]
        return start + len(code_units.decode("utf-16-le", "surrogatepass").encode(errors="replace"))

    def find_covering_node(self, start: int, end: int) -> Node:
        """Return the smallest named node that covers the bytes from `start` to `end`."""
        return self.root.named_descendant_for_byte_range(start, end) or self.root

    def find_nodes_by_type(self, node_type: str, within: Node | None = None) -> list[Node]:
        """Return the nodes of `node_type` sorted by end offset, so a receiver precedes the call on it."""
        nodes = QueryCursor(_compile_query(self._with_jsx, node_type)).captures(within or self.root).get("node", [])
        return sorted(nodes, key=lambda node: node.end_byte)

    def find_nodes_containing(self, word: str, within: Node | None = None) -> Iterator[Node]:
        """Yield the smallest named node around each occurrence of `word`."""
        needle = word.encode(errors="replace")
        start, end = (within or self.root).byte_range
        while needle and (start := self.content.find(needle, start, end)) >= 0:
            yield self.find_covering_node(start, start + len(needle))
            start += len(needle)

    def find_tokens(self, name: str, within: Node | None = None) -> Iterator[Node]:
        """Yield each identifier, property name and string content that equals `name`."""
        size = len(name.encode(errors="replace"))
        nodes = self.find_nodes_containing(name, within)
        return (node for node in nodes if node.end_byte - node.start_byte == size and not node.child_count)


def get_node_text(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def get_field(node: Node | None, name: str) -> Node | None:
    return node.child_by_field_name(name) if node else None


def get_node_type(node: Node | None) -> str:
    return node.type if node else ""


def get_children(node: Node | None) -> list[Node]:
    return [child for child in node.named_children if child.type != "comment"] if node else []


def has_keyword(node: Node, keyword: str) -> bool:
    return any(child.type == keyword for child in node.children)


def iter_ancestors(node: Node) -> Iterator[Node]:
    parent = node.parent
    while parent is not None:
        yield parent
        parent = parent.parent


def find_enclosing_node(node: Node, node_types: frozenset[str]) -> Node | None:
    return next((ancestor for ancestor in iter_ancestors(node) if ancestor.type in node_types), None)


def contains_node(outer: Node | None, inner: Node) -> bool:
    return outer is not None and outer.start_byte <= inner.start_byte and inner.end_byte <= outer.end_byte


def unwrap_expression(node: Node) -> Node:
    while node.type in WRAPPER_TYPES and (children := get_children(node)):
        node = children[-1 if node.type == "type_assertion" else 0]
    return node


def get_outermost_wrapper(node: Node) -> Node:
    """Return `node` with its enclosing parentheses, `await` and casts."""
    while (parent := node.parent) is not None and parent.type in WRAPPER_TYPES:
        node = parent
    return node


def get_property_key(node: Node | None) -> str | None:
    """Return the property name that the key `node` denotes, or None if it is computed."""
    if node is None or node.type == "computed_property_name":
        return None
    return get_node_text(node)[1:-1] if node.type == "string" else get_node_text(node)


def get_callee(call: Node) -> Node:
    return unwrap_expression(call.child_by_field_name("function") or call.child_by_field_name("constructor") or call)


def get_name_node(call: Node) -> Node:
    """Return the `b` of `a.b()`, or the `f` of `f()`."""
    callee = get_callee(call)
    return callee.child_by_field_name("property") or callee


def get_method_name(call: Node) -> str:
    name = get_name_node(call)
    return "" if name.child_count else get_node_text(name)


def get_receiver(call: Node) -> Node | None:
    """Return the `a` of `a.b()`."""
    callee = get_callee(call)
    receiver = callee.child_by_field_name("object") if callee.type == "member_expression" else None
    return unwrap_expression(receiver) if receiver else None


def get_arguments(call: Node) -> list[Node]:
    arguments = call.child_by_field_name("arguments")
    return get_children(arguments) if get_node_type(arguments) == "arguments" else []


def find_invoking_call(function: Node) -> Node | None:
    """Return the call whose callee is `function`."""
    function = get_outermost_wrapper(function)
    parent = function.parent
    return parent if parent and parent.type == "call_expression" and get_field(parent, "function") == function else None


def find_chained_call(node: Node) -> Node | None:
    """Return the method call whose receiver is `node`."""
    parent = get_outermost_wrapper(node).parent
    return find_invoking_call(parent) if parent and parent.type == "member_expression" else None


def find_receiving_call(node: Node) -> Node | None:
    """Return the call or `new` expression that has `node` as an argument."""
    parent = get_outermost_wrapper(node).parent
    return parent.parent if parent and parent.type == "arguments" else None


def get_member_path(node: Node) -> tuple[str, ...]:
    """Return `("a", "b", "c")` for `a.b().c`. The first name is empty if the root is not an identifier."""
    names: list[str] = []
    while True:
        node = unwrap_expression(node)
        if node.type == "member_expression":
            names.append(get_node_text(get_field(node, "property")))
        inner = get_field(node, "object") or (get_field(node, "function") if node.type == "call_expression" else None)
        if inner is None:
            return ("" if node.child_count else get_node_text(node), *reversed(names))
        node = inner


def count_syntax_errors(path: str, content: bytes) -> int:
    """Count the error nodes and missing nodes in the syntax tree of `content`."""
    error_count = 0
    pending = [ParsedFile(path, content).root]
    while pending:
        node = pending.pop()
        if node.is_error or node.is_missing:
            error_count += 1
        pending += (child for child in node.children if child.has_error)
    return error_count
