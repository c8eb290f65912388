"""Edit the arguments of one call at their definitions. Unchanged arguments are not touched."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress

from tree_sitter import Node

from locator_healer.locators.calls import CallArgument
from locator_healer.locators.model import Locator
from locator_healer.locators.printer import format_argument, format_string_literal
from locator_healer.source.javascript.conventions import get_entry_name
from locator_healer.source.javascript.editing.change_set import (
    CallPrinter,
    CodeChange,
    CodeChangeSet,
    NotEditableError,
    detect_quote_style,
    get_value_node,
    is_inline,
)
from locator_healer.source.javascript.editing.string_segments import format_literal_range, rewrite_string_segments
from locator_healer.source.javascript.editing.variable_context import get_node_slot
from locator_healer.source.javascript.resolved_calls import NON_SELECTOR_OPTIONS, ResolvedArgument, ResolvedCall
from locator_healer.source.javascript.syntax import (
    contains_node,
    get_arguments,
    get_children,
    get_field,
    get_member_path,
    get_node_text,
    get_receiver,
)
from locator_healer.source.javascript.values import ConstantValue, Expr, LiteralRange, StringValue

type EditChain = Callable[[Sequence[ResolvedCall], Locator], CodeChangeSet]


def create_call_printer(call: Expr, arguments: Sequence[ResolvedArgument]) -> CallPrinter:
    quote = detect_quote_style(call.source, get_field(call.node, "arguments") or call.node)
    return CallPrinter(arguments, quote, _infer_page_expression(call))


def _infer_page_expression(call: Expr) -> str:
    """Return the code for the page that an inner locator of `call` starts from, based on the receiver of `call`."""
    receiver = get_receiver(call.node)
    names = get_member_path(receiver) if receiver else ()
    if "page" in names:
        return ".".join(names[: names.index("page") + 1])
    return f"{get_node_text(receiver)}.page()" if names[:1] == ("this",) or len(names) == 1 else "page"


class ArgumentEditor:
    def __init__(self, resolved_call: ResolvedCall, edit_chain: EditChain) -> None:
        self._call = resolved_call
        self._edit_chain = edit_chain

    def edit_arguments(self, new_arguments: Sequence[CallArgument]) -> CodeChangeSet:
        arguments, change_set = self._call.resolved_arguments, CodeChangeSet()
        for index, argument in enumerate(arguments):
            if index < len(new_arguments):
                change_set += self._edit_argument(argument, new_arguments[index])
            else:
                change_set += self._remove_argument(argument, index)
        if added_arguments := new_arguments[len(arguments) :]:
            nodes = get_arguments(self._call.expr.node)
            if not arguments or len(nodes) > len(arguments):
                raise NotEditableError("The new locator needs an extra argument that cannot be added to this call.")
            printer = create_call_printer(self._call.expr, ())
            code = "".join(f", {printer.format_argument(value, 'options')}" for value in added_arguments)
            change_set += printer.build_change_set([self._create_change(nodes[-1].end_byte, nodes[-1].end_byte, code)])
        return change_set

    def _create_change(self, start: int, end: int, code: str) -> CodeChange:
        return CodeChange(self._call.expr.source, start, end, code, self._call.expr.node)

    def _remove_argument(self, argument: ResolvedArgument, index: int) -> CodeChangeSet:
        if argument.argument in (None, {}):
            return CodeChangeSet()
        entries = get_children(get_value_node(argument)) if argument.options is not None else []
        if any(get_entry_name(entry) in NON_SELECTOR_OPTIONS for entry in entries):
            return self._edit_options(argument, {})
        if index == 0 or index < len(self._call.resolved_arguments) - 1:
            raise NotEditableError("The new locator drops an argument that cannot be removed from this call.")
        start = self._call.resolved_arguments[index - 1].expr.node.end_byte
        removal = create_removal(self._call.expr, start, argument.expr.node.end_byte)
        return create_call_printer(self._call.expr, [argument]).build_change_set([removal])

    def _edit_argument(self, argument: ResolvedArgument, new: CallArgument) -> CodeChangeSet:
        if type(argument.argument) is type(new) and argument.argument == new:
            return CodeChangeSet()
        with suppress(NotEditableError):
            if change_set := self._edit_definition(argument, new):
                return change_set
        if not contains_node(self._call.expr.node, argument.expr.node):
            raise NotEditableError("The options are defined outside the call, in a form that cannot be edited.")
        node, printer = argument.expr.node, create_call_printer(self._call.expr, [argument])
        if node.type == "shorthand_property_identifier":
            code = printer.format_option(get_node_text(node), new)
        else:
            code = printer.format_argument(new, get_node_slot(node))
        return printer.build_change_set([self._create_change(node.start_byte, node.end_byte, code)])

    def _edit_definition(self, argument: ResolvedArgument, new: CallArgument) -> CodeChangeSet | None:
        value = argument.value
        if isinstance(value, StringValue) and isinstance(new, str):
            return self._edit_string(argument, value, new)
        if argument.options is not None and isinstance(new, dict):
            return self._edit_options(argument, new)
        if isinstance(argument.argument, Locator) and isinstance(new, Locator) and argument.inner_calls:
            return self._edit_chain(argument.inner_calls, new)
        if isinstance(value, ConstantValue) and type(value.value) is type(new) and not is_inline(argument):
            source, node, code = value.expr.source, value.expr.node, format_argument(new)
            change = CodeChange(source, node.start_byte, node.end_byte, code, node)
            return CodeChangeSet([change], [] if value.is_varying else [(get_node_text(node), code)])
        return None

    def _edit_string(self, argument: ResolvedArgument, string_value: StringValue, new: str) -> CodeChangeSet | None:
        texts = rewrite_string_segments(string_value.segments, new, get_node_slot(argument.expr.node))
        if texts is None:
            if is_inline(argument) or any(segment.is_varying for segment in string_value.segments):
                return None
            source, node = string_value.expr.source, string_value.expr.node
            code = format_string_literal(new, detect_quote_style(source, node))
            change = CodeChange(source, *node.byte_range, code, node, (string_value.text or "", new))
            shared_changes = [] if string_value.is_varying else [(string_value.text or "", new)]
            return CodeChangeSet([change], shared_changes, preserves_variables=False)
        change_set = CodeChangeSet()
        for segment, new_text in zip(string_value.segments, texts, strict=True):
            if segment.literal_range and new_text != segment.text:
                change_set.changes.append(_create_literal_change(segment.literal_range, segment.text or "", new_text))
                if not (segment.is_varying or string_value.is_varying):
                    change_set.shared_text_changes.append((segment.text or "", new_text))
        return change_set

    def _edit_options(self, argument: ResolvedArgument, new_options: Mapping[str, CallArgument]) -> CodeChangeSet:
        old_options = {name: option for name, option in (argument.options or {}).items() if option.argument is not None}
        change_set = CodeChangeSet()
        for name in old_options:
            if name in new_options:
                change_set += self._edit_argument(old_options[name], new_options[name])
        # `exact: false` is the default, so it need not be removed.
        removed_names = [
            name
            for name in old_options
            if name not in new_options and (name, old_options[name].argument) != ("exact", False)
        ]
        added_names = [name for name in new_options if name not in old_options]
        if not removed_names and not added_names:
            return change_set
        entries = get_children(get_value_node(argument))
        names = [get_entry_name(entry) for entry in entries]
        kept_entries = [entry for entry, name in zip(entries, names, strict=True) if name not in removed_names]
        if (
            not is_inline(argument)
            or not kept_entries
            or not set(removed_names) <= set(names)
            or set(added_names) & set(names)
        ):
            raise NotEditableError("Options can only be added or removed in an object literal inside the call.")
        printer = create_call_printer(self._call.expr, [old_options[name] for name in removed_names])
        changes = [
            self._remove_entry(entries, index, kept_entries[0])
            for index, name in enumerate(names)
            if name in removed_names
        ]
        if added_names:
            is_compact = len(entries) < 2 and entries[0].start_byte - get_value_node(argument).start_byte < 3
            whitespace = "" if is_compact else get_leading_whitespace(self._call.expr, entries[-1].start_byte)
            separator = "," + (whitespace or " ")
            code = "".join(separator + printer.format_option(name, new_options[name]) for name in added_names)
            changes.append(self._create_change(kept_entries[-1].end_byte, kept_entries[-1].end_byte, code))
        return change_set + printer.build_change_set(changes)

    def _remove_entry(self, entries: list[Node], index: int, first_kept: Node) -> CodeChange:
        """Remove `entries[index]` with its preceding comma, or with its following comma if it precedes `first_kept`."""
        if entries[index].start_byte < first_kept.start_byte:
            return create_removal(self._call.expr, entries[index].start_byte, entries[index + 1].start_byte)
        return create_removal(self._call.expr, entries[index - 1].end_byte, entries[index].end_byte)


def _create_literal_change(literal_range: LiteralRange, old: str, new: str) -> CodeChange:
    """Change the text of `literal_range`. Like formatters, switch the quote style if `new` gains that quote."""
    source, literal = literal_range.source, literal_range.literal
    quote = chr(source.content[literal.start_byte])
    requoted = format_string_literal(new, quote)
    is_whole_literal = literal.type == "string" and literal_range.span == (literal.start_byte + 1, literal.end_byte - 1)
    if is_whole_literal and requoted[0] != quote and quote not in old and not source.path.endswith(".json"):
        return CodeChange(source, *literal.byte_range, requoted, literal, (old, new))
    return CodeChange(source, *literal_range.span, format_literal_range(literal_range, new), literal, (old, new))


def get_leading_whitespace(expr: Expr, offset: int) -> str:
    """Return the line break and indentation before `offset` if it starts its line, else an empty string."""
    source = expr.source
    line = source.get_line_number(offset)
    starts_line = line > 1 and not source.content[source.get_line_span(line)[0] : offset].strip()
    return source.content[source.get_line_span(line - 1)[1] : offset].decode() if starts_line else ""


def extract_comments(call: Expr, start: int, end: int) -> str:
    """Return the comments between `start` and `end` in `call`, as code that can replace that byte range."""
    source, code = call.source, ""
    for comment in source.find_nodes_by_type("comment", call.node):
        if start <= comment.start_byte < end:
            line = source.get_line_number(comment.start_byte)
            next_line = source.content[source.get_line_span(line)[1] : source.get_line_span(line + 1)[1]]
            line_break = next_line[: len(next_line) - len(next_line.lstrip())].decode()
            code += f" {get_node_text(comment)}" + (line_break if get_node_text(comment).startswith("//") else "")
    return code


def create_removal(call: Expr, start: int, end: int) -> CodeChange:
    return CodeChange(call.source, start, end, extract_comments(call, start, end), call.node)
