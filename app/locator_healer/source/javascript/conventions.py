"""Recognizes common syntax patterns: fixtures, custom commands, aliases and CommonJS."""

from collections.abc import Iterator

from tree_sitter import Node

from locator_healer.source.javascript.scopes import (
    find_declaration,
    find_references,
    get_parameter_pattern,
    get_parameters,
)
from locator_healer.source.javascript.syntax import (
    FUNCTION_TYPES,
    STRING_TYPES,
    ParsedFile,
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
    unwrap_expression,
)

_ASSIGNMENT_TYPES = frozenset({"variable_declarator", "pair", "public_field_definition", "assignment_expression"})


def get_first_string_argument(call: Node) -> str | None:
    """Return the source text, without quotes, of the first argument of `call` if it is a string literal."""
    first_argument = next(iter(get_arguments(call)), None)
    return get_node_text(first_argument)[1:-1] if get_node_type(first_argument) in STRING_TYPES else None


def find_call_by_first_argument(fragment: Node) -> Node | None:
    """Return the call whose first argument is the literal that contains `fragment`."""
    literal = fragment.parent
    call = find_receiving_call(literal) if literal and literal.type in STRING_TYPES else None
    return call if call and get_arguments(call)[0] == literal else None


def get_required_specifier(call: Node) -> str | None:
    """Return the `x` of `require('x')` or `import('x')`."""
    is_import = call.type == "call_expression" and get_node_text(get_field(call, "function")) in ("require", "import")
    return get_first_string_argument(call) if is_import else None


def get_commonjs_export_path(target: Node) -> tuple[str, ...] | None:
    """Return the names after `exports` if `target` is like `module.exports.a` or `exports.a`."""
    match get_member_path(target):
        case ("module", "exports", *names) | ("exports", *names):
            return tuple(names)
    return None


def find_object_entry(function: Node) -> Node | None:
    """Return the object literal entry whose value is `function` or `[function, options]`."""
    if function.type == "method_definition":
        return function if get_node_type(function.parent) == "object" else None
    parent_node = get_outermost_wrapper(function).parent
    if parent_node and parent_node.type == "array":
        parent_node = get_outermost_wrapper(parent_node).parent
    return parent_node if get_node_type(parent_node) == "pair" else None


def get_entry_name(entry: Node) -> str | None:
    is_shorthand = entry.type in ("shorthand_property_identifier", "property_identifier")
    return (
        get_node_text(entry) if is_shorthand else get_property_key(get_field(entry, "key") or get_field(entry, "name"))
    )


def get_fixture_name(function: Node) -> str | None:
    """Return the name of the Playwright fixture that `function`, of the form `({ … }, use) => …`, defines."""
    parameters = get_parameters(function)
    has_fixture_signature = len(parameters) >= 2 and get_parameter_pattern(parameters[0]).type == "object_pattern"
    entry = find_object_entry(function) if has_fixture_signature else None
    if entry is None or entry.parent is None:
        return None
    extension = find_receiving_call(entry.parent)
    is_fixture = get_node_text(get_parameter_pattern(parameters[1])) == "use" or (
        extension and get_method_name(extension) in ("extend", "use")
    )
    return get_entry_name(entry) if is_fixture else None


def get_provided_fixture_name(source: ParsedFile, call: Node) -> str | None:
    """Return the name of the fixture whose `use(value)` is `call`."""
    callee = get_field(call, "function")
    declaration = find_declaration(source, callee) if callee and callee.type == "identifier" else None
    function = find_enclosing_node(declaration, FUNCTION_TYPES) if declaration else None
    name = get_fixture_name(function) if function else None
    return name if function and name and get_parameter_pattern(get_parameters(function)[1]) == declaration else None


def find_fixture_values(source: ParsedFile, fixture: Node) -> Iterator[Node]:
    """Yield the expressions that the function `fixture` passes to `use`."""
    for parameter in get_parameters(fixture)[1:2]:
        for call in filter(None, map(find_invoking_call, find_references(source, get_parameter_pattern(parameter)))):
            yield from get_arguments(call)[:1]


def is_command_registration(call: Node | None) -> bool:
    return call is not None and get_member_path(call)[-2:] in {
        ("Commands", method) for method in ("add", "addQuery", "addAll")
    }


def get_command_name(function: Node) -> str | None:
    """Return the name of the Cypress custom command that `function` implements."""
    call = find_receiving_call(function)
    if call and is_command_registration(call):
        return get_first_string_argument(call)
    entry = find_object_entry(function)
    return (
        get_entry_name(entry)
        if entry and entry.parent and is_command_registration(find_receiving_call(entry.parent))
        else None
    )


def find_command_definition(name: Node) -> tuple[Node, bool] | None:
    """If the token `name` registers a custom command, return its function and whether it takes a subject."""
    call = find_call_by_first_argument(name)
    function = None
    if call is None and (entry := name if name.type == "shorthand_property_identifier" else name.parent):
        call = find_receiving_call(entry.parent) if entry.parent and entry.parent.type == "object" else None
        function = get_field(entry, "value") or entry
    if call is None or not is_command_registration(call):
        return None
    options = [entry for argument in get_arguments(call)[:-1] for entry in get_children(unwrap_expression(argument))]
    subjects = [get_node_text(get_field(entry, "value")) for entry in options if get_entry_name(entry) == "prevSubject"]
    return function or get_arguments(call)[-1], subjects not in ([], ["false"])


def get_last_expression(function: Node) -> Node | None:
    """Return the last expression statement of `function`, which a custom command without `return` yields."""
    last_statement = next(reversed(get_children(get_field(function, "body"))), None)
    return (
        next(iter(get_children(last_statement)), None)
        if get_node_type(last_statement) == "expression_statement"
        else None
    )


def find_return_expressions(source: ParsedFile, function: Node) -> list[Node]:
    body = get_field(function, "body")
    if body is None or body.type != "statement_block":
        return [body] if body else []
    returns = (
        node
        for node in source.find_nodes_by_type("return_statement", body)
        if find_enclosing_node(node, FUNCTION_TYPES) == function
    )
    return [value for statement in returns for value in get_children(statement)[:1]]


def get_function_name(function: Node) -> str | None:
    """Return the name that callers use: that of the command, the variable, the property or `function` itself."""
    parent_node = get_outermost_wrapper(function).parent
    target = get_field(parent_node, "left")
    name_node = (
        get_field(parent_node, "name") or get_field(parent_node, "key") or get_field(target, "property") or target
    )
    is_assigned = get_node_type(parent_node) in _ASSIGNMENT_TYPES
    return get_command_name(function) or get_property_key(name_node if is_assigned else get_field(function, "name"))
