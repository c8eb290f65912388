"""The base of each framework's translator from API calls in a spec to replay steps."""

from abc import ABC, abstractmethod
from typing import Any

from locator_healer.core.locations import TestId
from locator_healer.locators.api import LocatorApi
from locator_healer.locators.model import ChainLink
from locator_healer.runners.replay.steps import ReplayStep
from locator_healer.source.javascript.evaluator import ExpressionEvaluator
from locator_healer.source.javascript.resolved_calls import resolve_argument, resolve_call
from locator_healer.source.javascript.syntax import (
    get_arguments,
    get_method_name,
    get_receiver,
)
from locator_healer.source.javascript.values import Expr, LocatorChain

type Params = dict[str, Any]
type ProtocolCalls = list[tuple[str, Params]]
UNSUPPORTED_CALL = "{}(…)"
SHORT_WAIT: ProtocolCalls = [("waitForTimeout", {"timeout": 250})]
"""Replaces a wait or an assertion that a replay does not evaluate."""
NO_ARGUMENT_ACTIONS = ("click", "dblclick", "hover", "tap", "check", "uncheck", "focus", "blur", "submit")


class CallReader(ABC):
    def __init__(self, evaluator: ExpressionEvaluator, api: LocatorApi, test: TestId) -> None:
        self._evaluator, self._api, self._test = evaluator, api, test

    @abstractmethod
    def read_steps(self, call: Expr) -> list[ReplayStep]:
        """Return the steps that replay `call`. A call that cannot be replayed gives a step that is not repeatable."""

    def _resolve_arguments(self, call: Expr) -> list[Any]:
        """Return the argument values of `call`, with `...` for each one that is not a literal."""
        alternatives = (resolve_argument(self._evaluator, call.with_node(node)) for node in get_arguments(call.node))
        return [terms[0].argument if len(terms) == 1 and terms[0].is_known else ... for terms in alternatives]

    def _resolve_links(self, expr: Expr | None) -> tuple[ChainLink, ...]:
        """Return the chain links of `expr`, or () unless it evaluates to one locator with literal arguments."""
        values = self._evaluator.evaluate_expression(expr) if expr else ()
        if len(values) != 1 or not isinstance(values[0], LocatorChain):
            return ()
        links = []
        for call in values[0].calls:
            resolved_calls = resolve_call(self._evaluator, call)
            if len(resolved_calls) != 1 or not (resolved_call := resolved_calls[0]).is_known:
                return ()
            steps = self._api.parse_call(resolved_call.method, resolved_call.call.arguments)
            if steps is None:
                return ()
            links.append(ChainLink(resolved_call.method, steps, call.stack))
        return tuple(links)


def get_receiver_expr(call: Expr) -> Expr | None:
    node = get_receiver(call.node)
    return call.with_node(node) if node else None


def create_unsupported_step(call: Expr) -> ReplayStep:
    return ReplayStep(UNSUPPORTED_CALL.format(get_method_name(call.node)), stack=call.stack)
