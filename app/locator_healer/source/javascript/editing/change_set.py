"""The code changes of one edit, and a printer for new calls that reuses the variables of the old ones."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from tree_sitter import Node

from locator_healer.locators.calls import CallArgument, LocatorCall
from locator_healer.locators.identifiers import split_identifier
from locator_healer.locators.printer import escape_string, format_argument
from locator_healer.source.javascript.editing.variable_context import (
    VariableContext,
    can_reuse_variable,
    get_argument_slot,
    get_node_slot,
    parse_context,
)
from locator_healer.source.javascript.resolved_calls import ResolvedArgument
from locator_healer.source.javascript.syntax import (
    STRING_TYPES,
    ParsedFile,
    contains_node,
    get_node_text,
    unwrap_expression,
)
from locator_healer.source.javascript.values import (
    ConstantValue,
    LocatorChain,
    StringSegment,
    StringValue,
    is_varying_value,
)

HARD_CODED_VALUE_MESSAGE = (
    "The new locator cannot reuse the variable here, so the edit would hard-code one call's value in shared code."
)


class NotEditableError(Exception):
    """The source cannot be edited safely. The message is a sentence for the report."""


class CodeChange(NamedTuple):
    source: ParsedFile
    start: int
    end: int
    new_code: str
    context_node: Node
    """The literal or call that a reader needs to see in order to understand the change."""
    text_change: tuple[str, str] | None = None
    """For a change inside a string literal, the old and the new text."""


class ArgumentVariable(NamedTuple):
    code: str
    value: CallArgument
    is_varying: bool
    context: VariableContext


@dataclass(slots=True)
class CodeChangeSet:
    changes: list[CodeChange] = field(default_factory=list)
    shared_text_changes: list[tuple[str, str]] = field(default_factory=list)
    """The old and new value of each text that changes in code shared by all callers."""
    preserves_variables: bool = True

    def __add__(self, other: CodeChangeSet) -> CodeChangeSet:
        preserves_variables = self.preserves_variables and other.preserves_variables
        return CodeChangeSet(
            self.changes + other.changes, self.shared_text_changes + other.shared_text_changes, preserves_variables
        )

    def reject_hard_coded_values(self, values: Iterable[str]) -> None:
        """Raise NotEditableError if one of `values` newly appears in shared code, in any case or separator style."""
        for value in filter(None, map(_normalize_words, values)):
            if any(
                value in _normalize_words(new) and value not in _normalize_words(old)
                for old, new in self.shared_text_changes
            ):
                raise NotEditableError(HARD_CODED_VALUE_MESSAGE)


def _normalize_words(text: str) -> str:
    words = split_identifier(text, split_digits=False)
    return f" {' '.join(words)} " if words else ""


def is_inline(argument: ResolvedArgument) -> bool:
    """Return whether the value of `argument` is a literal at the call site."""
    definition = getattr(argument.value, "expr", None)
    return definition is not None and definition.node == unwrap_expression(argument.expr.node)


def find_variables(argument: ResolvedArgument) -> Iterator[ArgumentVariable]:
    """Yield the non-literal expressions in `argument` with their values."""
    value, node = argument.value, argument.expr.node
    if argument.options is not None and is_inline(argument):
        for option in argument.options.values():
            if option.expr.node != get_value_node(argument):
                yield from find_variables(option)
            elif option.argument is not None:
                raise NotEditableError("Some of the locator's options come from a spread object.")
    elif (
        isinstance(value, LocatorChain)
        and len(argument.inner_calls) == len(value.calls)
        and unwrap_expression(node) == value.calls[-1].node
    ):
        for call in argument.inner_calls:
            for inner_argument in call.resolved_arguments:
                yield from find_variables(inner_argument)
    elif (
        isinstance(value, StringValue)
        and is_inline(argument)
        and value.expr.node.type != "call_expression"
        and any(segment.literal_range for segment in value.segments)
    ):
        yield from _find_interpolated_variables(value.segments, get_node_slot(node))
    elif not (isinstance(value, ConstantValue) and is_inline(argument)):
        context = VariableContext(get_node_slot(node))
        yield ArgumentVariable(get_node_text(node), argument.argument, _varies_between_calls(argument), context)


def _find_interpolated_variables(segments: Sequence[StringSegment], slot: str) -> Iterator[ArgumentVariable]:
    texts = [segment.text or "" for segment in segments]
    for node in dict.fromkeys(segment.interpolation_nodes[0] for segment in segments if segment.interpolation_nodes):
        own_segments = [segment for segment in segments if segment.interpolation_nodes[:1] == (node,)]
        start = segments.index(own_segments[0])
        end = start + len(own_segments)
        context = parse_context(slot, "".join(texts[:start]), "".join(texts[end:]))
        is_varying = _has_external_varying_segment(own_segments, node)
        yield ArgumentVariable(get_node_text(node), "".join(texts[start:end]), is_varying, context)


def _has_external_varying_segment(segments: Iterable[StringSegment], node: Node) -> bool:
    """Return whether a segment varies between calls and is not a literal inside `node`."""
    return any(
        segment.is_varying and not (segment.literal_range and contains_node(node, segment.literal_range.literal))
        for segment in segments
    )


def get_value_node(argument: ResolvedArgument) -> Node:
    return unwrap_expression(argument.expr.node)


def _varies_between_calls(argument: ResolvedArgument) -> bool:
    value = argument.value
    if isinstance(value, StringValue) and not value.is_varying:
        return _has_external_varying_segment(value.segments, argument.expr.node)
    return is_varying_value(value) or not argument.is_known


def get_nested_arguments(argument: ResolvedArgument) -> list[ResolvedArgument]:
    """Return the option values of `argument` and the arguments of its inner locator calls."""
    inner_arguments = [inner for call in argument.inner_calls for inner in call.resolved_arguments]
    return [*(argument.options or {}).values(), *inner_arguments]


def find_varying_values(argument: ResolvedArgument) -> Iterator[str]:
    value = argument.value
    if isinstance(value, StringValue):
        segment_texts = [segment.text for segment in value.segments if segment.is_varying]
        yield from filter(None, [value.text] if value.is_varying else segment_texts)
    elif isinstance(argument.argument, str):
        yield argument.argument
    for nested_argument in get_nested_arguments(argument):
        yield from find_varying_values(nested_argument)


class CallPrinter:
    """Formats the calls and arguments that replace `old_arguments`, with their quote style and variables."""

    def __init__(self, old_arguments: Sequence[ResolvedArgument], quote: str, page: str) -> None:
        variables = [variable for argument in old_arguments for variable in find_variables(argument)]
        self._variables = sorted(variables, key=lambda variable: -len(str(variable.value)))
        self._used_variables: set[str] = set()
        self._old_text = " ".join(_iter_literal_texts(old_arguments))
        self._new_texts: list[str] = []
        self._quote = quote
        self._page = page

    def build_change_set(self, changes: list[CodeChange]) -> CodeChangeSet:
        unused_variables = [variable for variable in self._variables if variable.code not in self._used_variables]
        if any(variable.is_varying for variable in unused_variables):
            raise NotEditableError(HARD_CODED_VALUE_MESSAGE)
        return CodeChangeSet(
            changes, [(self._old_text, new) for new in self._new_texts], preserves_variables=not unused_variables
        )

    def format_call(self, call: LocatorCall) -> str:
        return f"{call.method}({self.format_arguments(call)})"

    def format_arguments(self, call: LocatorCall, kept_options: Sequence[str] = ()) -> str:
        """Format the arguments of `call`. `kept_options` is code, such as a timeout, to add to its options object."""
        arguments, entries = call.arguments, []
        if arguments and isinstance(options := arguments[-1], dict):
            arguments = arguments[:-1]
            entries = [self.format_option(name, value) for name, value in options.items()]
        entries += kept_options
        parts = [
            self.format_argument(argument, get_argument_slot(call.method, index, len(arguments)))
            for index, argument in enumerate(arguments)
        ]
        if entries:
            parts.append(f"{{ {', '.join(entries)} }}")
        return ", ".join(parts)

    def format_option(self, name: str, value: CallArgument) -> str:
        code = self.format_argument(value, name.lower())
        return name if code == name else f"{name}: {code}"

    def format_argument(self, value: CallArgument, slot: str) -> str:
        for variable in self._variables:
            is_equal = type(variable.value) is type(value) and variable.value == value
            if is_equal and self._can_reuse(variable, VariableContext(slot)):
                self._used_variables.add(variable.code)
                return variable.code
        if isinstance(value, dict):
            return self.format_arguments(LocatorCall("", (value,)))
        if isinstance(value, str):
            parts = self._split_template(value, slot, 0, len(value))
            self._new_texts += parts[::2]
            if len(parts) > 1:
                template = (
                    f"${{{part}}}" if index % 2 else escape_string(part, "`") for index, part in enumerate(parts)
                )
                return f"`{''.join(template)}`"
        else:
            self._new_texts.append(format_argument(value))
        return format_argument(value, self._quote, page=self._page)

    def _can_reuse(self, variable: ArgumentVariable, context: VariableContext) -> bool:
        is_available = variable.is_varying or variable.code not in self._used_variables
        return is_available and can_reuse_variable(
            variable.value, variable.context, context, varies=variable.is_varying
        )

    def _split_template(self, value: str, slot: str, start: int, end: int) -> list[str]:
        """Split `value[start:end]` into literal texts at even indexes and the code of variables at odd indexes."""
        for variable in self._variables:
            if not (isinstance(variable.value, str) and variable.value.strip()):
                continue
            pattern = re.compile(rf"(?<![^\W_]){re.escape(variable.value)}(?![^\W_])")
            for match in pattern.finditer(value, start, end):
                if self._can_reuse(variable, parse_context(slot, value[: match.start()], value[match.end() :])):
                    self._used_variables.add(variable.code)
                    before = self._split_template(value, slot, start, match.start())
                    return [*before, variable.code, *self._split_template(value, slot, match.end(), end)]
        return [value[start:end]]


def _iter_literal_texts(arguments: Iterable[ResolvedArgument]) -> Iterator[str]:
    for argument in arguments:
        if isinstance(argument.value, StringValue) and not argument.value.is_varying:
            yield from (segment.text or "" for segment in argument.value.segments if not segment.is_varying)
        yield from _iter_literal_texts((argument.options or {}).values())


def detect_quote_style(source: ParsedFile, node: Node) -> str:
    """Return the quote character of the first string in `node`, or else of the first string in `source`."""
    strings = [node] if node.type in STRING_TYPES else source.find_nodes_by_type("string", node)
    for string in (*strings, *source.find_nodes_by_type("string")[:1]):
        if string.type == "string":
            return chr(source.content[string.start_byte])
    return "'"
