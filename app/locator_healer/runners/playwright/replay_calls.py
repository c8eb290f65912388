"""Translates the Playwright API calls in a spec into replay steps."""

import re
from dataclasses import replace
from typing import Any

from locator_healer.locators.model import ChainLink
from locator_healer.runners.playwright.messages import build_usage
from locator_healer.runners.replay.calls import (
    NO_ARGUMENT_ACTIONS,
    SHORT_WAIT,
    UNSUPPORTED_CALL,
    CallReader,
    Params,
    ProtocolCalls,
    create_unsupported_step,
    get_receiver_expr,
)
from locator_healer.runners.replay.steps import ReplayStep
from locator_healer.source.javascript.frameworks.playwright_methods import READ_METHODS
from locator_healer.source.javascript.syntax import (
    get_arguments,
    get_field,
    get_member_path,
    get_method_name,
    get_node_type,
    get_receiver,
)
from locator_healer.source.javascript.values import Expr

_TEXT_ACTIONS = {"fill": ("fill", "value"), "type": ("type", "text"), "pressSequentially": ("type", "text"),
                    "press": ("press", "key")}  # fmt: skip
_KEYBOARD_ACTIONS = {"press": ("keyboardPress", "key"), "type": ("keyboardType", "text")}
_HANDLER_METHODS = ("on", "once", "route", "addInitScript")
_AWAITING_NODE_TYPES = ("await_expression", "return_statement", "arrow_function", "array")


class PlaywrightCallReader(CallReader):
    def read_steps(self, call: Expr) -> list[ReplayStep]:
        method = get_method_name(call.node)
        arguments = self._resolve_arguments(call)
        names = get_member_path(call.node)
        api = self._api
        if method in api.locator_methods or names[-1] == "expect" or names[-2:] == ("expect", "soft"):
            return []
        if names[0] == "expect":
            return self._read_expectation(call, method, arguments, negated="not" in names)
        links = self._resolve_links(get_receiver_expr(call))
        if not links and method in api.selector_methods and names[-2:-1] not in (("keyboard",), ("mouse",)):
            selector, *arguments = arguments or [None]
            locator_steps = api.parse_call(method, [selector]) if isinstance(selector, str) else None
            if not locator_steps:
                return [create_unsupported_step(call)]
            links = (ChainLink(method, locator_steps, call.stack),)
            return self._read_element_call(call, links, arguments, strict=False)
        if links:
            return self._read_element_call(call, links, arguments, strict=True)
        if protocol_calls := _translate_page_call(names, arguments):
            return [ReplayStep(name, params, call.stack) for name, params in protocol_calls]
        is_awaited = get_node_type(call.node.parent) in _AWAITING_NODE_TYPES
        return [create_unsupported_step(call)] if is_awaited or method in _HANDLER_METHODS else []

    def _read_element_call(
        self, call: Expr, links: tuple[ChainLink, ...], arguments: list[Any], *, strict: bool
    ) -> list[ReplayStep]:
        source_method = get_method_name(call.node)
        if source_method in READ_METHODS and "eval" not in source_method:
            return []
        method, params = _translate_element_call(source_method, arguments)
        params["strict"] = strict
        usage = build_usage(self._test, method, params, "", call.stack, links)
        return [ReplayStep.from_usage(replace(usage, action=source_method), method, params)]

    def _read_expectation(self, call: Expr, matcher: str, arguments: list[Any], *, negated: bool) -> list[ReplayStep]:
        subject = get_receiver(call.node)
        while subject and subject.type == "member_expression":
            subject = get_field(subject, "object")
        subject_arguments = get_arguments(subject) if subject else []
        links = self._resolve_links(call.with_node(subject_arguments[0])) if subject_arguments else ()
        if not links:
            return [ReplayStep(name, params, call.stack) for name, params in SHORT_WAIT]
        expression = re.sub(r"[A-Z]", lambda capital: f".{capital[0].lower()}", matcher)
        expected = next(iter(arguments), None)
        is_list = any(node.type == "array" for node in get_arguments(call.node))
        params: Params = {"expression": expression, "isNot": negated, "expectedNumber": expected, "expectedText": []}
        if is_list:
            params |= {"expression": f"{expression}.array", "expectedText": [{}]}
        if isinstance(expected, str):
            params["expectedText"] = [{"string": expected}]
        usage = build_usage(self._test, "expect", params, "", call.stack, links)
        return [ReplayStep.from_usage(usage, "expect", params)]


def _translate_element_call(method: str, arguments: list[Any]) -> tuple[str, Params]:
    match arguments:
        case [] | [dict()] if method in NO_ARGUMENT_ACTIONS:
            return method, dict(*arguments)
        case [] | [dict()] if method in ("waitFor", "waitForSelector", "scrollIntoViewIfNeeded"):
            return "waitForSelector", dict(*arguments)
        case [] if method == "clear":
            return "fill", {"value": ""}
        case [str(text), *_] if method in _TEXT_ACTIONS:
            return _TEXT_ACTIONS[method][0], {_TEXT_ACTIONS[method][1]: text}
        case [str() | dict() as option, *_] if method == "selectOption":
            return method, {"options": [option if isinstance(option, dict) else {"valueOrLabel": option}]}
    return UNSUPPORTED_CALL.format(method), {}


def _translate_page_call(names: tuple[str, ...], arguments: list[Any]) -> ProtocolCalls:
    match names[-2:], arguments:
        case (_, "goto"), [str(url), *_]:
            return [("goto", {"url": url})]
        case ("keyboard", method), [str(text), *_] if method in _KEYBOARD_ACTIONS:
            return [(_KEYBOARD_ACTIONS[method][0], {_KEYBOARD_ACTIONS[method][1]: text})]
        case (_, "reload" | "goBack" | "goForward" as method), _:
            return [(method, {})]
        case (_, "setViewportSize"), [dict(size)]:
            return [("setViewportSize", {"viewportSize": size})]
        case (_, "waitForTimeout"), [int(milliseconds)]:
            return [("waitForTimeout", {"timeout": milliseconds})]
        case (_, "waitForURL" | "waitForLoadState" | "waitForResponse" | "screenshot" | "title"), _:
            return SHORT_WAIT
    return []
