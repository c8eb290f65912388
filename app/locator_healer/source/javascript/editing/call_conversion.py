"""Edit calls whose arguments cannot express the new locator: `page.click(selector)`, a removed scope, a command."""

import re

from locator_healer.locators.model import Dialect, Locator, LocatorStep
from locator_healer.source.javascript.conventions import find_return_expressions, get_last_expression
from locator_healer.source.javascript.editing.arguments import create_call_printer, create_removal
from locator_healer.source.javascript.editing.change_set import CodeChange, CodeChangeSet, NotEditableError
from locator_healer.source.javascript.frameworks.playwright_methods import ACTION_METHODS, READ_METHODS
from locator_healer.source.javascript.resolved_calls import ResolvedArgument, ResolvedCall
from locator_healer.source.javascript.scopes import find_declaration
from locator_healer.source.javascript.syntax import (
    CLASS_TYPES,
    FUNCTION_TYPES,
    find_enclosing_node,
    get_arguments,
    get_children,
    get_field,
    get_method_name,
    get_name_node,
    get_node_text,
    get_node_type,
    get_receiver,
    unwrap_expression,
)
from locator_healer.source.javascript.values import ConstantValue

_LOCATOR_COMPATIBLE_METHODS = (ACTION_METHODS | READ_METHODS) - {"$eval", "$$eval", "dragAndDrop"}
_WORD = re.compile(r"[\w-]+")


def convert_to_locator_call(resolved: ResolvedCall, steps: tuple[LocatorStep, ...], dialect: Dialect) -> CodeChangeSet:
    """Convert `page.fill(selector, text)` to `page.getByLabel(…).fill(text)`."""
    call, arguments = resolved.expr, get_arguments(resolved.expr.node)
    argument_list = get_field(call.node, "arguments")
    if resolved.method not in _LOCATOR_COMPATIBLE_METHODS or not steps or "strict" in get_node_text(argument_list):
        raise create_selector_required_error(resolved.method)
    printer, name = create_call_printer(call, resolved.resolved_arguments), get_name_node(call.node)
    prefix = "".join(printer.format_call(new_call) + "." for new_call in dialect.api.build_calls(Locator(steps)))
    if len(arguments) > 1:
        removal = create_removal(call, arguments[0].start_byte, arguments[1].start_byte)
    else:
        removal = create_removal(call, (argument_list or name).start_byte + 1, call.node.end_byte - 1)
    insertion = CodeChange(call.source, *name.byte_range, prefix + resolved.method, call.node)
    return printer.build_change_set([insertion, removal])


def create_selector_required_error(method: str) -> NotEditableError:
    return NotEditableError(f"`{method}` takes a selector here, and the new locator cannot be written as one.")


def replace_receiver_with_page(root: ResolvedCall, first: ResolvedCall, last: ResolvedCall) -> CodeChangeSet:
    """Start the chain from `first` to `last` on the receiver of `root`, which must be a page that is in scope."""
    page, scope, source = get_receiver(root.expr.node), get_receiver(first.expr.node), first.expr.source
    if page is None or scope is None or scope.type not in ("identifier", "member_expression"):
        raise NotEditableError("The call chain does not start from a variable.")
    page_code = get_node_text(page)
    if page.type == "identifier":
        declaration = find_declaration(root.expr.source, page)
        is_in_scope = declaration is not None and find_declaration(source, scope, page_code) == declaration
    else:
        is_same_class = find_enclosing_node(scope, CLASS_TYPES) == (find_enclosing_node(page, CLASS_TYPES) or page)
        is_in_scope = is_same_class and get_node_type(get_field(page, "object")) == "this"
    if not is_in_scope or not page_code.lower().endswith("page"):
        raise NotEditableError("No page variable is in scope at the call.")
    return CodeChangeSet([CodeChange(source, *scope.byte_range, page_code, last.expr.node)], preserves_variables=False)


def find_wrapping_command(resolved: ResolvedCall) -> ResolvedCall | None:
    """Return the call of a custom command, such as `cy.getByTestId('a')`, whose whole body is the query `resolved`."""
    query = resolved.expr
    function = find_enclosing_node(query.node, FUNCTION_TYPES)
    activation = query.get_activation(function) if function else None
    if function is None or activation is None or activation.call is None:
        return None
    call, body = activation.call, get_field(function, "body")
    results = find_return_expressions(query.source, function) or [*filter(None, [get_last_expression(function)])]
    is_whole_body = query.node in map(unwrap_expression, results) and (body in results or len(get_children(body)) == 1)
    if (
        not is_whole_body
        or call.callers
        or any(get_node_text(get_receiver(expr.node)) != "cy" for expr in (query, call))
    ):
        return None
    positional = [node for node in get_arguments(call.node) if node.type != "object"]
    if len(positional) != 1 or positional[0].type != "string":
        return None
    literal = call.with_node(positional[0])
    argument = ResolvedArgument(literal, ConstantValue(None, literal), is_known=True)
    return ResolvedCall(call, get_method_name(call.node), (argument,))


def is_isolated_change(change_set: CodeChangeSet) -> bool:
    """Return whether `change_set` edits only the argument, or only renames words in shared code."""
    if not change_set.shared_text_changes:
        return True
    is_rename = all(_WORD.sub("w", old) == _WORD.sub("w", new) for old, new in change_set.shared_text_changes)
    return is_rename and len(change_set.shared_text_changes) == len(change_set.changes)
