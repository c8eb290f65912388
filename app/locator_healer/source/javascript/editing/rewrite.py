"""Compute the text edits that turn the source of an executed locator into a new locator."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from tree_sitter import Node

from locator_healer.core.errors import InputError
from locator_healer.core.locations import SourceLocation, TextEdit
from locator_healer.locators.frameworks import ALL_LOCATOR_METHODS
from locator_healer.locators.model import ChainLink, Dialect, Locator, Pattern
from locator_healer.source.javascript.call_stack import CallStackResolver
from locator_healer.source.javascript.editing.chains import ChainEditor
from locator_healer.source.javascript.editing.change_set import (
    CodeChange,
    CodeChangeSet,
    NotEditableError,
    find_variables,
    get_nested_arguments,
    is_inline,
)
from locator_healer.source.javascript.evaluator import MAX_ALTERNATIVES, ExpressionEvaluator
from locator_healer.source.javascript.resolved_calls import (
    ResolvedArgument,
    ResolvedCall,
    get_method_and_arguments,
    resolve_call,
    unify_with_steps,
)
from locator_healer.source.javascript.syntax import (
    ParsedFile,
    contains_node,
    count_syntax_errors,
    find_chained_call,
    find_receiving_call,
    get_method_name,
    get_name_node,
    get_receiver,
)
from locator_healer.source.javascript.values import StringValue, is_varying_value
from locator_healer.source.protocol import LocatorRewrite, UneditableLocator
from locator_healer.source.text_edits import apply_with_syntax_check, create_text_edit

_LOCATOR_BUILDER_METHODS = ALL_LOCATOR_METHODS - {"and"}
_AMBIGUOUS_SOURCE_MESSAGE = (
    "Several definitions in the source produce this locator, and the stack trace does not identify one."
)


def _resolve_link_calls(evaluator: ExpressionEvaluator, link: ChainLink, dialect: Dialect) -> list[ResolvedCall]:
    """Return every resolution of the call at `link.stack` that has `link.method` and produces `link.steps`."""
    if not link.stack or evaluator.modules.load_source(link.stack[0].file) is None:
        raise NotEditableError("The locator is not built in a JavaScript or TypeScript file of this repository.")
    calls = CallStackResolver(evaluator, link.stack).find_innermost_calls(
        lambda call: get_method_and_arguments(call)[0] == link.method
    )
    if not calls:
        raise NotEditableError(f"There is no call of `{link.method}` at {link.stack[0]}.")
    resolutions = [
        unify_with_steps(resolved, link.steps, dialect) for call in calls for resolved in resolve_call(evaluator, call)
    ]
    if not any(resolutions):
        raise NotEditableError(
            f"The call of `{link.method}` at {link.stack[0]} does not produce the locator that the test used."
        )
    return [*filter(None, resolutions)]


def compute_rewrite(
    evaluator: ExpressionEvaluator, dialect: Dialect, links: Sequence[ChainLink], new: Locator
) -> LocatorRewrite | UneditableLocator:
    location = next((link.stack[0] for link in reversed(links) if link.stack), None)
    try:
        if not links:
            raise NotEditableError("The source location of the locator is unknown.")
        rewrites = list(_iter_rewrites(evaluator, dialect, links, new))
    except (NotEditableError, InputError) as error:
        return UneditableLocator(str(error), location)
    except UnicodeError:
        return UneditableLocator("The code to change is not valid UTF-8.", location)
    if len({rewrite.text_edits for rewrite in rewrites}) != 1:
        return UneditableLocator(_AMBIGUOUS_SOURCE_MESSAGE, location)
    return rewrites[0]


def _iter_rewrites(
    evaluator: ExpressionEvaluator, dialect: Dialect, links: Sequence[ChainLink], new: Locator
) -> Iterator[LocatorRewrite]:
    """Yield the rewrite for every resolution of the affected links. The caller requires that they all agree."""
    resolutions_by_link: dict[int, list[ResolvedCall]] = {}
    selected_resolutions: dict[int, int] = {}

    def resolve_link(index: int) -> ResolvedCall:
        if index not in resolutions_by_link:
            resolutions_by_link[index] = _resolve_link_calls(evaluator, links[index], dialect)
        return resolutions_by_link[index][selected_resolutions.get(index, 0)]

    editor = ChainEditor([link.steps for link in links], resolve_link, dialect, evaluator.conventions)
    rewrite = _build_rewrite(editor.edit_chain(new.steps), [calls[0] for calls in resolutions_by_link.values()])
    # A scope stored in a variable is shared code, like a constant.
    is_scope = max(resolutions_by_link) < len(links) - 1 and not find_chained_call(
        resolutions_by_link[max(resolutions_by_link)][0].expr.node
    )
    yield replace(rewrite, is_token_only=rewrite.is_token_only or is_scope)
    alternatives = [
        {index: resolution_index}
        for index, calls in resolutions_by_link.items()
        for resolution_index in range(1, len(calls))
    ]
    if len(alternatives) > MAX_ALTERNATIVES:
        raise NotEditableError(_AMBIGUOUS_SOURCE_MESSAGE)
    for selected_resolutions in alternatives:  # noqa: B007
        yield _build_rewrite(editor.edit_chain(new.steps), [])


def _build_rewrite(change_set: CodeChangeSet, calls: list[ResolvedCall]) -> LocatorRewrite:
    groups = _group_by_definition(change_set.changes)
    if not groups:
        raise NotEditableError("The source code already produces this locator.")
    text_edits = [_merge_changes(group) for group in groups]
    for source in {group[0].source for group in groups}:
        apply_with_syntax_check(source.content, text_edits, source.path, count_syntax_errors)
    descriptions = [_get_old_definition(group, text_edit) for group, text_edit in zip(groups, text_edits, strict=True)]
    return LocatorRewrite(
        text_edits=tuple(sorted(text_edits)),
        location=descriptions[0][0],
        old_code=" … ".join(old for _, old in descriptions),
        preserves_variables=change_set.preserves_variables,
        is_token_only=any(map(_has_variables, calls)),
        argument_values=tuple(
            value for call in calls for argument in call.resolved_arguments for value in _get_argument_values(argument)
        ),
        text_changes=tuple(filter(None, (change.text_change for change in change_set.changes))),
    )


def _get_argument_values(argument: ResolvedArgument) -> Iterator[str]:
    if isinstance(argument.value, StringValue):
        yield from (segment.text for segment in argument.value.segments if segment.text and segment.is_varying)
    if is_varying_value(argument.value) and argument.options is None:
        if type(argument.argument) is int:
            yield str(argument.argument)
        elif isinstance(argument.argument, Pattern):
            yield argument.argument.source
        elif isinstance(argument.argument, str) and not isinstance(argument.value, StringValue):
            yield argument.argument
        elif isinstance(argument.value, StringValue) and not any(
            segment.is_varying for segment in argument.value.segments
        ):
            yield argument.value.text or ""
    for nested_argument in get_nested_arguments(argument):
        yield from _get_argument_values(nested_argument)


def _has_variables(resolved: ResolvedCall) -> bool:
    return any(not is_inline(argument) or any(find_variables(argument)) for argument in resolved.resolved_arguments)


def _group_by_definition(changes: list[CodeChange]) -> list[list[CodeChange]]:
    """Group the changes that are inside the same call chain or literal."""

    def get_definition_key(change: CodeChange) -> tuple[str, int]:
        context_nodes = (other.context_node for other in changes if other.source is change.source)
        return change.source.path, min(
            node.start_byte for node in context_nodes if contains_node(node, change.context_node)
        )

    sorted_changes = sorted(
        dict.fromkeys(changes), key=lambda change: (get_definition_key(change), change.start, change.end)
    )
    return [list(group) for _, group in groupby(sorted_changes, get_definition_key)]


def _merge_changes(group: list[CodeChange]) -> TextEdit:
    source, start, position, new_code = group[0].source, group[0].start, group[0].start, ""
    for change in group:
        if change.start < position:
            raise NotEditableError("The edit needs two conflicting changes to one definition.")
        new_code += source.content[position : change.start].decode() + change.new_code
        position = change.end
    if start == position:
        # An insertion includes the preceding UTF-8 character, so that applying it can verify the old bytes.
        start -= 1
        while source.content[start] & 0xC0 == 0x80:
            start -= 1
        new_code = source.content[start:position].decode() + new_code
    return create_text_edit(source, start, position, new_code)


def _get_old_definition(group: list[CodeChange], text_edit: TextEdit) -> tuple[SourceLocation, str]:
    """Return the start location and the old code of the locator calls or literal that `group` changes."""
    source: ParsedFile = group[0].source
    nodes = [node for change in group for node in _iter_chain_nodes(change.context_node)]
    start = min((get_name_node(node) if node.type == "call_expression" else node).start_byte for node in nodes)
    end = max(node.end_byte for node in nodes)
    head, tail = source.content[start : text_edit.start], source.content[text_edit.end : end]
    old = head.decode(errors="replace") + text_edit.old + tail.decode(errors="replace")
    if text_edit.start < start:  # the first call is removed with its leading dot
        old = old.lstrip().removeprefix(".")
    return source.get_location(start), old


def _iter_chain_nodes(node: Node) -> Iterator[Node]:
    """Yield `node`, the locator call that contains it, and the other locator calls of that chain."""
    yield node
    argument_node = node
    while argument_node.parent and argument_node.parent.type in ("pair", "object", "binary_expression"):
        argument_node = argument_node.parent
    call = node if node.type == "call_expression" else find_receiving_call(argument_node)
    for get_adjacent_call in (get_receiver, find_chained_call):
        link = call
        while link and link.type == "call_expression" and get_method_name(link) in _LOCATOR_BUILDER_METHODS:
            yield link
            link = get_adjacent_call(link)
