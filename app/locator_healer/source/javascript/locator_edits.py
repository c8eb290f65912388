"""Checks that a change to a JavaScript or TypeScript file changes locators and nothing else."""

import re

from tree_sitter import Node

from locator_healer.locators.frameworks import ALL_LOCATOR_METHODS, ALL_SELECTOR_METHODS
from locator_healer.source.javascript import syntax
from locator_healer.source.javascript.framework_methods import ALL_ACTION_METHODS
from locator_healer.source.javascript.frameworks.cypress_methods import CYPRESS_COMMANDS
from locator_healer.source.javascript.frameworks.playwright_methods import READ_METHODS, VALUE_ARGUMENT_METHODS
from locator_healer.source.javascript.syntax import (
    ParsedFile,
    get_arguments,
    get_children,
    get_field,
    get_method_name,
    get_node_text,
    get_receiver,
)

_CONFIG_PATH_PATTERN = re.compile(r"(^|/)((package|[tj]sconfig)[^/]*\.json$|[^/]*\.config\.\w+$)")
_MEMBER_PATH_PATTERN = re.compile(r"[\w$.#]+")
_PAGE_VARIABLE_PATTERN = re.compile(r"(this\.)?[\w$#]*page", re.IGNORECASE)
_TEXT_TYPES = syntax.STRING_TYPES | {"regex"}
_LITERAL_TYPES = frozenset({"string", "regex", "number", "true", "false", "string_fragment", "escape_sequence"})
_CONTAINER_TYPES = frozenset({"object", "pair", "array", "template_string", "template_substitution", "spread_element"})
_COMPOSITE_TYPES = _CONTAINER_TYPES | syntax.WRAPPER_TYPES | {"binary_expression", "ternary_expression"}
_DEFINITION_TYPES = frozenset({
    "variable_declarator", "public_field_definition", "assignment_expression", "enum_assignment", "return_statement",
    "arrow_function", "required_parameter", "optional_parameter", "assignment_pattern", "object_assignment_pattern",
    "export_statement", "for_in_statement", "expression_statement",
})  # fmt: skip
_FRAMEWORK_METHODS = ALL_ACTION_METHODS | READ_METHODS | CYPRESS_COMMANDS
_NON_SELECTOR_FUNCTION_PATTERN = re.compile(
    r"to(Be|Have|Contain|Match|Equal|StrictEqual|Throw)\w*|expect|assert|soft|equals?|eql|includes?|test|it|step|skip"
    r"|goto|route|waitFor[A-Z]\w*|add(InitScript|ScriptTag)|setContent|fetch"
    r"|require|import|eval|Function|(exec|execFile|spawn|fork|rm|unlink|readFile|writeFile)(Sync)?"
)

type NodeSignatures = set[tuple[str, bytes | None]]


def is_locator_edit(path: str, before: bytes, after: bytes) -> bool:
    if _CONFIG_PATH_PATTERN.search(path):
        return False
    source = ParsedFile(path, before)
    pending = [(source.root, ParsedFile(path, after).root)]
    while pending:
        old, new = pending.pop()
        if old.text == new.text:
            continue
        node_pairs = _compare_nodes(source, old, new)
        if node_pairs is None:
            return False
        pending += node_pairs
    return True


def _compare_nodes(source: ParsedFile, old: Node, new: Node) -> list[tuple[Node, Node]] | None:
    """Return the node pairs within `old` and `new` that remain to be compared, or None for a forbidden change."""
    old_root, old_calls = _split_locator_chain(old)
    new_root, new_calls = _split_locator_chain(new)
    if old_calls or new_calls:
        if not _has_inert_arguments(new_calls, _collect_signatures(old)):
            return None
        if new_calls and _is_allowed_root_change(old_root, new_root, had_calls=bool(old_calls)):
            return []
        return [(old_root, new_root)]
    if old.type in _TEXT_TYPES and new.type in _TEXT_TYPES:
        return [] if _is_inert(new, _collect_signatures(old)) and _may_be_selector(source, old) else None
    if node_pairs := _match_selector_conversion(old, new):
        return node_pairs
    has_same_shape = old.type == new.type and old.child_count == new.child_count > 0
    return [*zip(old.children, new.children, strict=True)] if has_same_shape else None


def _match_selector_conversion(old: Node, new: Node) -> list[tuple[Node, Node]] | None:
    """Return the pairs left to compare if `page.fill('#a', text)` became `page.getByLabel('A').fill(text)`."""
    if not (old.type == new.type == "call_expression" and get_method_name(old) == get_method_name(new)):
        return None
    old_receiver, new_receiver = (get_field(syntax.get_callee(call), "object") for call in (old, new))
    old_arguments, new_arguments = get_arguments(old), get_arguments(new)
    if get_method_name(old) not in ALL_SELECTOR_METHODS or len(old_arguments) != len(new_arguments) + 1:
        return None
    root, calls = _split_locator_chain(new_receiver) if new_receiver else (new, [])
    if old_receiver is None or not calls or not _has_inert_arguments(calls, _collect_signatures(old)):
        return None
    return [(old_receiver, root), *zip(old_arguments[1:], new_arguments, strict=True)]


def _is_allowed_root_change(old: Node, new: Node, *, had_calls: bool) -> bool:
    """Return whether the root changed from a query like `cy.byId('a')` to `cy`, or from a scope to the page."""
    if get_node_text(new) == "cy" and old.type == "call_expression" and get_node_text(get_receiver(old)) == "cy":
        return get_method_name(old) not in CYPRESS_COMMANDS and bool(get_arguments(old))
    return had_calls and bool(
        _MEMBER_PATH_PATTERN.fullmatch(get_node_text(old)) and _PAGE_VARIABLE_PATTERN.fullmatch(get_node_text(new))
    )


def _split_locator_chain(node: Node) -> tuple[Node, list[Node]]:
    """Return the receiver of the locator calls that `node` ends with, and those calls."""
    calls = []
    while _is_locator_call(node) and (receiver := get_field(syntax.get_callee(node), "object")):
        calls.append(node)
        node = receiver
    return node, calls


def _is_locator_call(call: Node) -> bool:
    """Return whether `call` creates a locator. Arrays also have `find` and `filter`, and maps and clients `get`."""
    if call.type != "call_expression" or get_method_name(call) not in ALL_LOCATOR_METHODS or get_receiver(call) is None:
        return False
    has_function_argument = any(argument.type in syntax.FUNCTION_TYPES for argument in get_arguments(call))
    return not has_function_argument and (get_method_name(call) != "get" or syntax.get_member_path(call)[0] == "cy")


def _has_inert_arguments(calls: list[Node], old_signatures: NodeSignatures) -> bool:
    return all(_is_inert(argument, old_signatures) for call in calls for argument in get_arguments(call))


def _is_inert(node: Node, old_signatures: NodeSignatures) -> bool:
    """Return whether `node` holds only literals, locators and expressions that are in `old_signatures`."""
    if node.type in _LITERAL_TYPES or node.type == "property_identifier" or _get_signature(node) in old_signatures:
        return True
    if node.type == "unary_expression":
        return bool(re.fullmatch(r"-\d+", get_node_text(node)))
    root, calls = _split_locator_chain(node)
    if calls:
        return (
            _get_signature(root) in old_signatures or bool(_MEMBER_PATH_PATTERN.fullmatch(get_node_text(root)))
        ) and _has_inert_arguments(calls, old_signatures)
    return node.type in _COMPOSITE_TYPES and all(_is_inert(child, old_signatures) for child in get_children(node))


def _may_be_selector(source: ParsedFile, literal: Node) -> bool:
    """Return whether `literal` is a selector argument, a helper's argument, or a definition only passed as those."""
    value, parent_node = _find_enclosing_value(literal)
    if parent_node.type == "arguments":
        return _is_selector_argument(parent_node, value)
    if (
        parent_node.type not in _DEFINITION_TYPES
        or value == get_field(parent_node, "source")
        or "process.env" in get_node_text(get_field(parent_node, "left"))
    ):
        return False
    name = get_field(parent_node, "name") if value == syntax.get_outermost_wrapper(literal) else None
    if name is None:
        return True
    tokens = source.find_tokens(get_node_text(name))
    usages = (_find_enclosing_value(token) for token in tokens if token.type == "identifier")
    return all(
        _is_selector_argument(parent_node, value) for value, parent_node in usages if parent_node.type == "arguments"
    )


def _find_enclosing_value(node: Node) -> tuple[Node, Node]:
    """Return the outermost value that contains `node`, and that value's parent. A key's parent is its pair."""
    while node.parent is not None and node.parent.type in _COMPOSITE_TYPES and node != get_field(node.parent, "key"):
        node = node.parent
    return node, node.parent or node


def _is_selector_argument(arguments: Node, value: Node) -> bool:
    call, argument_nodes = arguments.parent or arguments, get_children(arguments)
    method = get_method_name(call)
    if _is_locator_call(call) or method == "dragAndDrop":
        return True
    if method in ALL_SELECTOR_METHODS and get_receiver(call) is not None:
        # `page.fill(selector, text)`, but `locator.fill(text, options)`.
        takes_value = method in VALUE_ARGUMENT_METHODS
        has_value_argument = any(
            argument.type != "object" or method == "selectOption" for argument in argument_nodes[1:]
        )
        return value == argument_nodes[0] and (has_value_argument or not takes_value)
    is_framework_call = method in _FRAMEWORK_METHODS and (
        syntax.get_member_path(call)[0] == "cy" or method == "evaluate"
    )
    is_io_call = bool({"request", "axios", "fs", "process"} & {*syntax.get_member_path(call)})
    return not is_framework_call and not is_io_call and not _NON_SELECTOR_FUNCTION_PATTERN.fullmatch(method)


def _collect_signatures(node: Node) -> NodeSignatures:
    signatures = set()
    pending = [node]
    while pending:
        node = pending.pop()
        signatures.add(_get_signature(node))
        pending += node.named_children
    return signatures


def _get_signature(node: Node) -> tuple[str, bytes | None]:
    """Return the type and text of `node`. The type separates code from strings; `{ name }` counts as a variable."""
    return node.type.removeprefix("shorthand_property_"), node.text
