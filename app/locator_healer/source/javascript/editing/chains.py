"""Edit a chain of calls so that it produces new locator steps. Only the links that differ are touched."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, pairwise

from locator_healer.locators.calls import CallArgument, LocatorCall, NotExpressibleError
from locator_healer.locators.model import Contains, Dialect, Filter, GetBy, Locator, LocatorStep, Nth, Role, Text
from locator_healer.source.javascript.call_stack import is_chained_to
from locator_healer.source.javascript.conventions import find_return_expressions, get_entry_name, get_last_expression
from locator_healer.source.javascript.editing.arguments import (
    ArgumentEditor,
    create_call_printer,
    create_removal,
    extract_comments,
    get_leading_whitespace,
)
from locator_healer.source.javascript.editing.call_conversion import (
    convert_to_locator_call,
    create_selector_required_error,
    find_wrapping_command,
    is_isolated_change,
    replace_receiver_with_page,
)
from locator_healer.source.javascript.editing.change_set import (
    HARD_CODED_VALUE_MESSAGE,
    CodeChange,
    CodeChangeSet,
    NotEditableError,
    find_varying_values,
    is_inline,
)
from locator_healer.source.javascript.frameworks.conventions import FrameworkConventions
from locator_healer.source.javascript.resolved_calls import (
    NON_SELECTOR_OPTIONS,
    ResolvedCall,
    find_equivalent_arguments,
)
from locator_healer.source.javascript.syntax import (
    FUNCTION_TYPES,
    find_enclosing_node,
    get_arguments,
    get_callee,
    get_children,
    get_field,
    get_method_name,
    get_name_node,
    get_node_text,
    get_receiver,
    unwrap_expression,
)
from locator_healer.source.javascript.values import Expr

type Steps = tuple[LocatorStep, ...]

_SELECTOR_QUERY_METHODS = frozenset({"locator", "get", "find"})
_DIFFERENT_RECEIVER_MESSAGE = "The locator is built in several expressions, and the new one needs a different parent."


@dataclass(frozen=True, slots=True)
class ChainDifference:
    """The links from `start` up to `end`, possibly an empty range, must produce `steps`."""

    start: int
    end: int
    steps: Steps


def _diff_chain(old: Sequence[Steps], new: Steps) -> list[ChainDifference]:
    """Return the ranges of links in `old` that must change so that the chain produces `new`."""
    first_link, end_link = 0, len(old)
    first_step, end_step = 0, len(new)
    while first_link < end_link and new[first_step : first_step + len(old[first_link])] == old[first_link]:
        first_step += len(old[first_link])
        first_link += 1
    while first_link < end_link:
        suffix_start = max(first_step, end_step - len(old[end_link - 1]))
        if new[suffix_start:end_step] != old[end_link - 1]:
            break
        end_link, end_step = end_link - 1, suffix_start
    differences = []
    for index in range(first_link, end_link):
        step_count = len(old[index])
        for offset in range(first_step, end_step - step_count + 1):
            if step_count and new[offset : offset + step_count] == old[index]:
                differences.append(ChainDifference(first_link, index, new[first_step:offset]))
                first_link, first_step = index + 1, offset + step_count
                break
    differences.append(ChainDifference(first_link, end_link, new[first_step:end_step]))
    return [difference for difference in differences if difference.start < difference.end or difference.steps]


def _try_edits(attempts: Sequence[Callable[[], CodeChangeSet]]) -> CodeChangeSet:
    """Return the first successful result, preferring one that keeps variables. If all fail, raise the first error."""
    change_sets, errors = [], []
    for attempt in attempts:
        try:
            change_sets.append(attempt())
        except NotExpressibleError as error:
            errors.append(NotEditableError(str(error)))
        except NotEditableError as error:
            errors.append(error)
        if change_sets and change_sets[-1].preserves_variables:
            return change_sets[-1]
    if not change_sets:
        raise errors[0]
    return change_sets[0]


class ChainEditor:
    """`resolve_link` returns the source call for a link's index. It is called only for links that affect the edit."""

    def __init__(
        self,
        old: Sequence[Steps],
        resolve_link: Callable[[int], ResolvedCall],
        dialect: Dialect,
        conventions: FrameworkConventions,
    ) -> None:
        self._conventions = conventions
        self._old_links = old
        self._resolve_link = resolve_link
        self._dialect = dialect

    def edit_chain(self, new: Steps) -> CodeChangeSet:
        if not new:
            raise NotEditableError("The new locator is empty.")
        differences = _diff_chain(self._old_links, new)
        if not differences:
            raise NotEditableError("The source code already produces this locator.")
        merged = ChainDifference(differences[0].start, differences[-1].end, self._get_spanned_steps(differences, new))
        attempts = [
            partial(self._edit_differences, differences),
            partial(self._edit_differences, [merged]),
            partial(self._merge_into_adjacent_link, merged),
        ]
        try:
            return _try_edits(attempts)
        except NotEditableError:
            if merged.start or (change_set := self._restart_from_page(new)) is None:
                raise
            return change_set

    def _restart_from_page(self, new: Steps) -> CodeChangeSet | None:
        """Convert `form.getByText(…)` to `page.getByTestId(…)` when the new locator does not need `form`."""
        with suppress(NotEditableError, NotExpressibleError):
            calls = [*map(self._resolve_link, range(len(self._old_links)))]
            expression_starts = [
                index
                for index, (earlier, later) in enumerate(pairwise(calls), 1)
                if not is_chained_to(later.expr.node, earlier.expr.node)
            ]
            if (
                expression_starts
                and not _is_parameterized(calls[: expression_starts[-1]])
                and not self._conventions.has_command_queue
            ):
                last_calls = calls[expression_starts[-1] :]
                return replace_receiver_with_page(calls[0], last_calls[0], last_calls[-1]) + self._replace_calls(
                    last_calls, new
                )
        return None

    def _get_spanned_steps(self, differences: list[ChainDifference], new: Steps) -> Steps:
        prefix_length, suffix_length = (
            sum(map(len, links))
            for links in (self._old_links[: differences[0].start], self._old_links[differences[-1].end :])
        )
        return new[prefix_length : len(new) - suffix_length]

    def _merge_into_adjacent_link(self, difference: ChainDifference) -> CodeChangeSet:
        """Merge steps that cannot be inserted as calls into the selector of the adjacent link."""
        index = min(difference.start, len(self._old_links) - 1)
        if difference.start < difference.end:
            raise NotEditableError(_DIFFERENT_RECEIVER_MESSAGE)
        link_steps = self._old_links[index]
        steps = difference.steps + link_steps if index == difference.start else link_steps + difference.steps
        return self._edit_differences([ChainDifference(index, index + 1, steps)])

    def _edit_differences(self, differences: list[ChainDifference]) -> CodeChangeSet:
        link_indexes = [index for difference in differences for index in range(difference.start, difference.end)]
        calls = (
            [self._resolve_link(index) for index in range(link_indexes[0], link_indexes[-1] + 1)]
            if link_indexes
            else []
        )
        is_one_expression = all(is_chained_to(later.expr.node, earlier.expr.node) for earlier, later in pairwise(calls))
        change_set = sum(
            (self._edit_difference(difference, is_one_expression) for difference in differences), CodeChangeSet()
        )
        adjacent_calls = calls or [self._resolve_link(min(differences[0].start, len(self._old_links) - 1))]
        values = [
            value
            for call in adjacent_calls
            for argument in call.resolved_arguments
            for value in find_varying_values(argument)
        ]
        change_set.reject_hard_coded_values(values)
        # Dropping `exact` because one call's text grew would loosen the match for every other call.
        exact_texts = _get_match_texts((step for index in link_indexes for step in self._old_links[index]), exact=True)
        loosened = exact_texts & _get_match_texts(
            (step for difference in differences for step in difference.steps), exact=False
        )
        if any(value in match_text for value in values for match_text in loosened):
            raise NotEditableError(HARD_CODED_VALUE_MESSAGE)
        return change_set

    def _edit_difference(self, difference: ChainDifference, is_one_expression: bool) -> CodeChangeSet:
        if difference.start == difference.end:
            return self._insert_steps(difference.start, difference.steps)
        calls = [self._resolve_link(index) for index in range(difference.start, difference.end)]
        attempts: list[Callable[[], CodeChangeSet]] = []
        steps_by_link = self._split_steps(difference) if len(calls) > 1 else [difference.steps]
        # If the links span several expressions, each variable keeps its meaning only if the step types stay the same.
        old_types = [type(step) for steps in self._old_links[difference.start : difference.end] for step in steps]
        if all(steps_by_link) and (is_one_expression or old_types == [*map(type, difference.steps)]):
            attempts.append(lambda: sum(map(self._edit_link, calls, steps_by_link, strict=True), CodeChangeSet()))
        if is_one_expression and (len(calls) > 1 or not difference.steps):
            attempts.append(partial(self._replace_calls, calls, difference.steps))
        if not attempts:
            raise NotEditableError(_DIFFERENT_RECEIVER_MESSAGE)
        return _try_edits(attempts)

    def _split_steps(self, difference: ChainDifference) -> list[Steps]:
        """Split `difference.steps` at the boundaries of the old links. Return `[()]` if the step counts differ."""
        ends = [0, *accumulate(map(len, self._old_links[difference.start : difference.end]))]
        if ends[-1] != len(difference.steps):
            return [()]
        return [difference.steps[start:end] for start, end in pairwise(ends)]

    def _edit_link(self, resolved: ResolvedCall, steps: Steps) -> CodeChangeSet:
        editor = ArgumentEditor(resolved, self._edit_inner_chain)
        argument_edits = [
            partial(editor.edit_arguments, arguments) for arguments in self._find_same_method_arguments(resolved, steps)
        ]
        call_replacement, selector_edit = (
            partial(self._replace_calls, [resolved], steps),
            partial(self._edit_as_selector, resolved, editor, steps),
        )
        is_defined_elsewhere = bool(resolved.resolved_arguments) and not is_inline(resolved.resolved_arguments[0])
        if resolved.method in self._dialect.api.selector_methods:
            return _try_edits(
                [*argument_edits[:1], selector_edit, partial(convert_to_locator_call, resolved, steps, self._dialect)]
            )
        if steps and _is_parameterized([resolved]) and (command := find_wrapping_command(resolved)):
            return self._edit_command_call(command, argument_edits[:1] or [selector_edit], resolved, steps)
        if self._has_fixed_method(resolved) or (is_defined_elsewhere and resolved.method in _SELECTOR_QUERY_METHODS):
            return _try_edits([*argument_edits[:1], selector_edit, call_replacement])
        return _try_edits([*argument_edits[:1], call_replacement, selector_edit])

    def _edit_command_call(
        self, command: ResolvedCall, attempts: Sequence[Callable[[], CodeChangeSet]], query: ResolvedCall, steps: Steps
    ) -> CodeChangeSet:
        """Edit the argument of `command`, or else replace its call. Its body is shared with other elements."""
        with suppress(NotEditableError):
            change_set = _try_edits(attempts)
            change_set.reject_hard_coded_values(
                value for argument in query.resolved_arguments for value in find_varying_values(argument)
            )
            if change_set.preserves_variables and is_isolated_change(change_set):
                return change_set
        return CodeChangeSet(self._replace_calls([command], steps).changes)

    def _find_same_method_arguments(self, resolved: ResolvedCall, steps: Steps) -> Iterator[Sequence[CallArgument]]:
        """Yield arguments that produce `steps` with the same method, without adding selector syntax to `locator`."""
        old = self._parse_steps(resolved)
        if resolved.method != "locator" or [*map(type, old)] == [*map(type, steps)]:
            return find_equivalent_arguments(resolved.method, steps, self._dialect)
        methods = {call.method for call in self._build_replacement_calls(resolved, steps)} if steps else set()
        is_idiomatic = methods <= {"locator", "filter"} and (len(steps) == 1 or len(old) > 1)
        return find_equivalent_arguments(resolved.method, steps, self._dialect) if is_idiomatic else iter(())

    def _edit_as_selector(self, resolved: ResolvedCall, editor: ArgumentEditor, steps: Steps) -> CodeChangeSet:
        selector = self._dialect.api.format_plain_selector(Locator(steps))
        if selector is None or not (resolved.method in _SELECTOR_QUERY_METHODS or self._has_fixed_method(resolved)):
            raise create_selector_required_error(resolved.method)
        return editor.edit_arguments([selector])

    def _has_fixed_method(self, resolved: ResolvedCall) -> bool:
        is_indirect = resolved.method != get_method_name(resolved.expr.node)
        return is_indirect or resolved.method in self._dialect.api.selector_methods

    def _edit_inner_chain(self, calls: Sequence[ResolvedCall], new: Locator) -> CodeChangeSet:
        old = [self._parse_steps(call) for call in calls]
        return ChainEditor(old, calls.__getitem__, self._dialect, self._conventions).edit_chain(new.steps)

    def _parse_steps(self, resolved: ResolvedCall) -> Steps:
        return self._dialect.api.parse_call(resolved.method, resolved.call.arguments) or ()

    def _build_replacement_calls(self, resolved: ResolvedCall, steps: Steps) -> tuple[LocatorCall, ...]:
        """Build the calls for `steps` that replace `resolved`. Cypress uses different methods on a subject."""
        on_subject = get_node_text(get_receiver(resolved.expr.node)) != "cy"
        calls = self._dialect.api.build_calls(Locator(steps), chained=on_subject and resolved.method != "get")
        if on_subject and resolved.method == "get" and calls and calls[0].method != "get":
            raise NotEditableError(_DIFFERENT_RECEIVER_MESSAGE)
        return calls

    def _replace_calls(self, old: Sequence[ResolvedCall], steps: Steps) -> CodeChangeSet:
        """Replace the calls in `old`. The last new call overwrites the last old one, keeping spacing and timeout."""
        if any(map(self._has_fixed_method, old)):
            raise NotEditableError(f"`{old[-1].method}` takes a selector here, so it cannot become another call.")
        last, source = old[-1].expr, old[-1].expr.source
        printer = create_call_printer(last, [argument for resolved in old for argument in resolved.resolved_arguments])
        new = self._build_replacement_calls(old[0], steps)
        self._reject_call_specific_steps(old, steps)
        if not new:
            return printer.build_change_set(self._remove_calls(old))
        name, parentheses = get_name_node(last.node), get_field(last.node, "arguments") or last.node
        nodes, kept_options = get_arguments(last.node), _get_preserved_options(old[-1])
        start, end = (nodes[0].start_byte, nodes[-1].end_byte) if nodes else (parentheses.end_byte - 1,) * 2
        separator = get_leading_whitespace(last, name.start_byte - 1) + "."
        prefix = "".join(printer.format_call(call) + separator for call in new[:-1])
        arguments = printer.format_arguments(new[-1], kept_options) + extract_comments(last, start, end)
        if not arguments:
            start, end = parentheses.start_byte + 1, parentheses.end_byte - 1
            arguments = extract_comments(last, start, end)
        chain_start = get_name_node(old[0].expr.node).start_byte
        code = extract_comments(last, chain_start, name.start_byte) + prefix + new[-1].method
        method_change = CodeChange(source, chain_start, name.end_byte, code, last.node)
        return printer.build_change_set([method_change, CodeChange(source, start, end, arguments, last.node)])

    def _remove_calls(self, old: Sequence[ResolvedCall]) -> list[CodeChange]:
        first, last = old[0].expr, old[-1].expr
        receiver = get_field(get_callee(first.node), "object")
        parent = last.node.parent
        is_continued = parent is not None and parent.type == "member_expression"
        is_last_link = self._resolve_link(len(self._old_links) - 1) is old[-1]
        next_call = None if is_last_link else self._resolve_link(self._get_link_index(old[-1]) + 1)
        if receiver is None or (next_call and not (is_continued and is_chained_to(next_call.expr.node, last.node))):
            raise NotEditableError(_DIFFERENT_RECEIVER_MESSAGE)
        changes = [create_removal(last, receiver.end_byte, last.node.end_byte)]
        if next_call and next_call.method == "find" and old[0].method != "find" and get_node_text(receiver) == "cy":
            changes.append(_replace_method_name(next_call.expr, "get"))
        return changes

    def _get_link_index(self, resolved: ResolvedCall) -> int:
        return next(index for index in reversed(range(len(self._old_links))) if self._resolve_link(index) is resolved)

    def _insert_steps(self, index: int, steps: Steps) -> CodeChangeSet:
        resolved = self._resolve_link(min(index, len(self._old_links) - 1))
        if self._has_fixed_method(resolved):
            raise NotEditableError(f"`{resolved.method}` takes a selector here, so no call can be added to it.")
        if index == len(self._old_links):
            return self._append_steps(resolved, steps)
        self._reject_call_specific_steps([resolved], steps)
        call, printer = resolved.expr, create_call_printer(resolved.expr, ())
        name = get_name_node(call.node)
        separator = get_leading_whitespace(call, name.start_byte - 1) + "."
        prefix = "".join(
            printer.format_call(new_call) + separator for new_call in self._build_replacement_calls(resolved, steps)
        )
        method = "find" if resolved.method == "get" else resolved.method
        return printer.build_change_set([_replace_method_name(call, prefix + method)])

    def _append_steps(self, resolved: ResolvedCall, steps: Steps) -> CodeChangeSet:
        """Append `steps` to the chain. The result of a parameterized helper is narrowed at its call site."""
        call = resolved.expr
        if _is_parameterized([resolved]):
            while caller := _find_returning_call(call):
                call = caller
            if call is resolved.expr:
                self._reject_call_specific_steps([resolved], steps)
        printer = create_call_printer(call, ())
        separator = get_leading_whitespace(call, get_name_node(call.node).start_byte - 1) + "."
        code = "".join(
            separator + printer.format_call(new_call)
            for new_call in self._dialect.api.build_calls(Locator(steps), chained=True)
        )
        change_set = printer.build_change_set(
            [CodeChange(call.source, call.node.end_byte, call.node.end_byte, code, call.node)]
        )
        return change_set if call is resolved.expr else CodeChangeSet(change_set.changes)

    def _reject_call_specific_steps(self, old: Sequence[ResolvedCall], steps: Steps) -> None:
        """Raise NotEditableError if `steps` add an index or a text filter to a call that depends on a parameter."""
        old_steps = {step for resolved in old for step in self._parse_steps(resolved)}
        adds_index = any(isinstance(step, Nth) and step.index and step not in old_steps for step in steps)
        # A text filter on an unchanged step describes the element of this call only.
        first_added = next((step for step in steps if step not in old_steps), None)
        adds_text_filter = (
            isinstance(first_added, Filter)
            and (first_added.has_text or first_added.has_not_text)
            and not any(isinstance(step, Filter) for step in old_steps)
        )
        if _is_parameterized(old) and (adds_index or adds_text_filter):
            raise NotEditableError(HARD_CODED_VALUE_MESSAGE)


def _get_match_texts(steps: Iterable[LocatorStep], *, exact: bool) -> set[str]:
    matches = (
        step.name if isinstance(step, Role) else step.match
        for step in steps
        if isinstance(step, Role | GetBy | Contains)
    )
    return {match.value for match in matches if isinstance(match, Text) and match.exact == exact}


def _is_parameterized(calls: Sequence[ResolvedCall]) -> bool:
    return any(any(find_varying_values(argument)) for resolved in calls for argument in resolved.resolved_arguments)


def _find_returning_call(call: Expr) -> Expr | None:
    """Return the call of the enclosing function if that function returns the result of `call`, else None."""
    function = find_enclosing_node(call.node, FUNCTION_TYPES)
    activation = call.get_activation(function) if function else None
    if function is None or activation is None:
        return None
    results = find_return_expressions(call.source, function)
    if not results and get_node_text(get_receiver(call.node)) == "cy":
        results = [*filter(None, [get_last_expression(function)])]
    return activation.call if call.node in map(unwrap_expression, results) else None


def _replace_method_name(call: Expr, code: str) -> CodeChange:
    return CodeChange(call.source, *get_name_node(call.node).byte_range, code, call.node)


def _get_preserved_options(resolved: ResolvedCall) -> list[str]:
    """Return the code of options such as `timeout`. Options that are not an object literal are returned as a spread."""
    nodes = get_arguments(resolved.expr.node)
    if not nodes or unwrap_expression(nodes[-1]).type != "object":
        return [f"...{get_node_text(node)}" for node in nodes[len(resolved.resolved_arguments) :]]
    entries = get_children(unwrap_expression(nodes[-1]))
    is_all_kept = len(nodes) > len(resolved.resolved_arguments)
    return [get_node_text(entry) for entry in entries if is_all_kept or get_entry_name(entry) in NON_SELECTOR_OPTIONS]
