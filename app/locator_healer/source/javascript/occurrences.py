"""Finds the locators in a suite's source statically."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import islice, product

from tree_sitter import Node

from locator_healer.core.usage_kinds import UsageKind
from locator_healer.locators.calls import CallArgument, NotExpressibleError
from locator_healer.locators.model import ChainLink, Dialect, Locator, LocatorStep, Pattern
from locator_healer.source.javascript.evaluator import ExpressionEvaluator
from locator_healer.source.javascript.frameworks.cypress_methods import CYPRESS_COMMANDS
from locator_healer.source.javascript.frameworks.playwright_methods import ACTION_METHODS, READ_METHODS, WAIT_METHODS
from locator_healer.source.javascript.import_graph import ImportGraph
from locator_healer.source.javascript.invocations import resolve_call_targets
from locator_healer.source.javascript.literals import decode_literal, split_literal
from locator_healer.source.javascript.resolved_calls import (
    ResolvedArgument,
    ResolvedCall,
    get_method_and_arguments,
    resolve_call,
    unify_with_steps,
)
from locator_healer.source.javascript.syntax import (
    STRING_TYPES,
    ParsedFile,
    find_chained_call,
    get_arguments,
    get_method_name,
    get_node_text,
)
from locator_healer.source.javascript.usages.steps import find_step_chains, has_selector_argument
from locator_healer.source.javascript.values import Expr, LocatorChain, StringValue
from locator_healer.source.protocol import PLACEHOLDER, LocatorOccurrence

MAX_EVALUATIONS = 8

_NON_HELPER_METHODS = (
    CYPRESS_COMMANDS | ACTION_METHODS | READ_METHODS | WAIT_METHODS | {"expect", "test", "it", "describe", "goto"}
)
_FORMAT_PLACEHOLDER = re.compile(r"\{\w*\}|%\w")
_WORD = re.compile(r"\w+")


def find_locator_calls(evaluator: ExpressionEvaluator, source: ParsedFile) -> Iterator[Expr]:
    """Yield the calls that complete a locator: the last of a chain, `page.click(selector)`, or a helper call."""
    locator_methods = evaluator.api.locator_methods
    selector_methods = evaluator.api.selector_methods
    for node in source.find_nodes_by_type("call_expression"):
        method = get_method_name(node)
        call = Expr(source, node)
        if method in selector_methods:
            if has_selector_argument(evaluator, call) and not resolve_call_targets(evaluator, call):
                yield call
        elif method in locator_methods or (method not in _NON_HELPER_METHODS and _may_take_string(node)):
            chained_call = find_chained_call(node)
            is_continued = (
                chained_call
                and get_method_name(chained_call) in locator_methods
                and get_method_name(chained_call) != "get"
            )
            if not is_continued and any(
                isinstance(value, LocatorChain) and value.calls for value in evaluator.evaluate_expression(call)
            ):
                yield call


def _may_take_string(call: Node) -> bool:
    return any(
        argument.type in STRING_TYPES or argument.type == "member_expression" for argument in get_arguments(call)
    )


def find_call_occurrences(
    evaluator: ExpressionEvaluator, call: Expr, find_usage_kind: Callable[[Expr], UsageKind]
) -> Iterator[LocatorOccurrence]:
    for chain in find_step_chains(evaluator, call):
        for resolved_calls in islice(product(*(resolve_call(evaluator, link) for link in chain)), MAX_EVALUATIONS):
            filled_calls = [
                replace(resolved, resolved_arguments=tuple(map(_insert_placeholders, resolved.resolved_arguments)))
                for resolved in resolved_calls
            ]
            steps = [evaluator.api.parse_call(resolved.method, resolved.call.arguments) for resolved in filled_calls]
            if locator := _assemble_locator(filled_calls, steps, evaluator):
                links = tuple(
                    ChainLink(resolved.method, call_steps or (), resolved.expr.stack)
                    for resolved, call_steps in zip(filled_calls, steps, strict=True)
                )
                is_exact = all(resolved.is_known for resolved in resolved_calls)
                yield LocatorOccurrence(
                    call.location, locator, links, get_node_text(call.node), is_exact, lambda: find_usage_kind(call)
                )


def _assemble_locator(
    calls: Sequence[ResolvedCall], steps: Sequence[tuple[LocatorStep, ...] | None], evaluator: ExpressionEvaluator
) -> Locator | None:
    if None in steps:
        return None
    if any(resolved.method == "frameLocator" for resolved in calls):
        return evaluator.api.build_locator([resolved.call for resolved in calls])
    return Locator(tuple(step for call_steps in steps for step in call_steps or ()))


def _insert_placeholders(resolved: ResolvedArgument) -> ResolvedArgument:
    if resolved.is_known:
        return resolved
    if resolved.options is not None:
        options = {name: _insert_placeholders(option).argument for name, option in resolved.options.items()}
        return replace(resolved, argument={name: value for name, value in options.items() if value is not None})
    if isinstance(resolved.value, StringValue):
        return replace(
            resolved,
            argument="".join(
                PLACEHOLDER if segment.text is None else segment.text for segment in resolved.value.segments
            ),
        )
    parent = resolved.expr.node.parent
    call = parent.parent if parent else None
    return replace(resolved, argument=1 if call and get_method_name(call) in ("nth", "eq") else PLACEHOLDER)


def find_candidate_literals(imports: ImportGraph, locator: Locator, dialect: Dialect) -> Iterator[Expr]:
    """Yield the literals that contain the rarest word of the distinctive text of `locator` and may be part of it."""
    search_text = _get_distinctive_text(locator, dialect)
    counts = [
        (word.isdecimal(), count, word)
        for word in set(_WORD.findall(search_text))
        if (count := imports.count_word(word))
    ]
    for *_, word in sorted(counts)[:1]:
        for source in imports.find_sources_containing(word):
            literals = dict.fromkeys(node.parent for node in source.find_nodes_containing(word))
            yield from (
                Expr(source, literal)
                for literal in literals
                if literal and _may_contribute_text(source, literal, search_text)
            )


def _may_contribute_text(source: ParsedFile, literal: Node, search_text: str) -> bool:
    if literal.type not in STRING_TYPES:
        return literal.type == "regex"
    texts = (decode_literal(source, literal, span) for span in split_literal(literal) if isinstance(span, tuple))
    literal_words, search_words = (
        {*_WORD.findall(text)} for text in (_FORMAT_PLACEHOLDER.sub("", " ".join(texts)), search_text)
    )
    return literal_words <= search_words or search_words <= literal_words


def _get_distinctive_text(locator: Locator, dialect: Dialect) -> str:
    try:
        calls = replace(dialect, testing_library=True).api.build_calls(locator)
    except NotExpressibleError:
        return ""
    return next(
        (
            text
            for call in reversed(calls)
            for argument in call.arguments[::-1]
            if (text := _get_argument_text(argument))
        ),
        "",
    )


def _get_argument_text(argument: CallArgument) -> str:
    if isinstance(argument, dict):
        return next(filter(None, map(_get_argument_text, argument.values())), "")
    if isinstance(argument, Pattern):
        return argument.source
    return argument if isinstance(argument, str) else ""


def build_links(
    evaluator: ExpressionEvaluator, chain: Sequence[Expr], steps: tuple[LocatorStep, ...], dialect: Dialect
) -> tuple[ChainLink, ...] | None:
    """Distribute `steps` over the calls of `chain`, or return None if the calls cannot produce them."""
    if not chain:
        return None if steps else ()
    resolved_calls = resolve_call(evaluator, chain[0])
    for step_count in range(len(steps) + 1) if len(chain) > 1 else [len(steps)]:
        is_match = any(unify_with_steps(resolved, steps[:step_count], dialect) for resolved in resolved_calls)
        if is_match and (remaining_links := build_links(evaluator, chain[1:], steps[step_count:], dialect)) is not None:
            return (
                ChainLink(get_method_and_arguments(chain[0].node)[0], steps[:step_count], chain[0].stack),
                *remaining_links,
            )
    return None
