"""Translates the Cypress commands in a spec into replay steps."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from locator_healer.core.usage_kinds import UsageKind
from locator_healer.locators.model import ChainLink
from locator_healer.runners.cypress.payloads import CypressCall, CypressChain
from locator_healer.runners.cypress.steps import CypressStep
from locator_healer.runners.replay.calls import (
    NO_ARGUMENT_ACTIONS,
    SHORT_WAIT,
    UNSUPPORTED_CALL,
    CallReader,
    ProtocolCalls,
    create_unsupported_step,
    get_receiver_expr,
)
from locator_healer.runners.replay.steps import REQUEST_METHOD, ReplayStep
from locator_healer.source.javascript.conventions import get_last_expression
from locator_healer.source.javascript.syntax import (
    FUNCTION_TYPES,
    find_chained_call,
    find_enclosing_node,
    get_member_path,
    get_method_name,
    get_node_type,
    get_outermost_wrapper,
)
from locator_healer.source.javascript.values import Expr, LocatorChain

_PASSIVE_COMMANDS = frozenset({
    "as", "log", "screenshot", "scrollIntoView", "scrollTo", "should", "and", "its", "invoke", "fixture", "wrap",
    "clearCookies", "clearAllCookies", "clearLocalStorage", "clearAllLocalStorage",
})  # fmt: skip
_GLOBALS = ("cy", "window", "document", "localStorage", "sessionStorage")
_WAITS = ("url", "location", "hash", "title", "wait")
_KEYS = {
    "enter": "Enter", "esc": "Escape", "backspace": "Backspace", "del": "Delete", "selectall": "ControlOrMeta+a",
    "uparrow": "ArrowUp", "downarrow": "ArrowDown", "leftarrow": "ArrowLeft", "rightarrow": "ArrowRight",
    "home": "Home", "end": "End", "{": "{",
}  # fmt: skip


class CypressCallReader(CallReader):
    def read_steps(self, call: Expr) -> list[ReplayStep]:
        method = get_method_name(call.node)
        arguments = self._resolve_arguments(call)
        receiver = get_receiver_expr(call)
        receiver_values = self._evaluator.evaluate_expression(receiver) if receiver else ()
        if not any(isinstance(value, LocatorChain) for value in receiver_values):
            return [create_unsupported_step(call)] if get_member_path(call.node)[0] in _GLOBALS else []
        if method in self._api.locator_methods:
            links = self._resolve_links(call) if _is_standalone_query(call) else ()
            return self._read_subject_call(call, links, [], [("waitForSelector", {})]) if links else []
        links, following = self._resolve_links(receiver), list(self._iter_chained_calls(call))
        if links and method in ("should", "and", "within", "its", "invoke") and _is_read_only(method, arguments):
            return self._read_subject_call(call, links, following, [("waitForSelector", {})])
        if links and method not in _PASSIVE_COMMANDS - {"invoke"} and method != "wait":
            return self._read_subject_call(call, links, following, _translate_element_call(method, arguments))
        protocol_calls = _translate_page_call(method, arguments)
        if protocol_calls is None:
            return [create_unsupported_step(call)]
        return [ReplayStep(name, params, call.stack) for name, params in protocol_calls]

    def _read_subject_call(
        self, call: Expr, links: tuple[ChainLink, ...], following: list[CypressCall], protocol_calls: ProtocolCalls
    ) -> list[ReplayStep]:
        """Return the steps of a command on the subject `links`. `CypressStep` decides its kind and strictness."""
        query = CypressCall(name=links[-1].method, args=[])
        cypress_step = CypressStep(CypressChain(calls=(query,), following=tuple(following)))
        usage = replace(cypress_step.to_usage(self._test, lambda _: call.stack), links=links)
        if protocol_calls[0][0] != "waitForSelector":
            usage = replace(usage, kind=UsageKind.ACTION)
        first_call, *keyboard_calls = protocol_calls
        keyboard_steps = [
            ReplayStep({"type": "keyboardType", "press": "keyboardPress"}[name], params, call.stack)
            for name, params in keyboard_calls
        ]
        allows_multiple_matches = not cypress_step.requires_single_match
        first_step = ReplayStep(*first_call, call.stack, usage, allows_multiple_matches, cypress_step.expected_texts)
        return [first_step, *keyboard_steps]

    def _iter_chained_calls(self, call: Expr) -> Iterator[CypressCall]:
        node = call.node
        while True:
            arguments = [
                argument if isinstance(argument, str | int) else None
                for argument in self._resolve_arguments(call.with_node(node))
            ]
            yield CypressCall(name=get_method_name(node), args=arguments)
            if (next_call := find_chained_call(node)) is None:
                return
            node = next_call


def _is_standalone_query(call: Expr) -> bool:
    """Return whether `call` is a bare query, which asserts existence, and not the return value of a helper."""
    function = find_enclosing_node(call.node, FUNCTION_TYPES)
    is_returned = bool(call.callers) and function is not None and get_last_expression(function) == call.node
    return get_node_type(get_outermost_wrapper(call.node).parent) == "expression_statement" and not is_returned


def _is_read_only(method: str, arguments: list[Any]) -> bool:
    if method != "invoke":
        return True
    match arguments:
        case ["text" | "val" | "html" | "attr" | "prop"] | ["attr" | "prop", _]:
            return True
    return False


def _translate_element_call(method: str, arguments: list[Any]) -> ProtocolCalls:
    options = arguments[-1] if arguments and isinstance(arguments[-1], dict) else None
    force_option = {"force": True} if options and options.get("force") else {}
    match arguments[:-1] if options is not None else arguments:
        case [] if method in NO_ARGUMENT_ACTIONS and not (options and options.get("multiple")):
            return [(method, force_option)]
        case [] if method == "rightclick":
            return [("click", {"button": "right", **force_option})]
        case [] if method == "clear":
            return [("fill", {"value": ""})]
        case [str(option)] if method == "select":
            return [("selectOption", {"options": [{"valueOrLabel": option}]})]
        case [str(text)] if method == "type" and text:
            parts = list(enumerate(re.split(r"\{(\{|[^{}]+)\}", text)))
            if all(part.lower() in _KEYS for index, part in parts if index % 2):
                return [
                    ("press", {"key": _KEYS[part.lower()]}) if index % 2 else ("type", {"text": part})
                    for index, part in parts
                    if part
                ]
    return [(UNSUPPORTED_CALL.format(method), {})]


def _translate_page_call(method: str, arguments: list[Any]) -> ProtocolCalls | None:
    match method, arguments:
        case "visit", [str(url)] | [str(url), dict()]:
            return [("goto", {"url": url})]
        case "reload", _:
            return [("reload", {})]
        case "go", ["back" | -1]:
            return [("goBack", {})]
        case "viewport", [int(width), int(height)]:
            return [("setViewportSize", {"viewportSize": {"width": width, "height": height}})]
        case "wait", [int(milliseconds)]:
            return [("waitForTimeout", {"timeout": milliseconds})]
        case "request", ["POST" | "PUT" | "PATCH" | "DELETE" as verb, str(url)]:
            return [(REQUEST_METHOD, {"method": verb, "url": url})]
        case "request", ["POST" | "PUT" | "PATCH" as verb, str(url), dict(body)]:
            return [(REQUEST_METHOD, {"method": verb, "url": url, "jsonData": json.dumps(body, default=str)})]
        case "intercept", [_] | ["GET" | "POST" | "PUT" | "PATCH" | "DELETE", _]:
            return []  # a spy; with one more argument it would stub the response
    if method in _WAITS:
        return SHORT_WAIT
    return [] if method in _PASSIVE_COMMANDS else None
