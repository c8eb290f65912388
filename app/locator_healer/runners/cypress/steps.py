"""Converts a Cypress command chain to a locator usage, and a locator to the calls that the probe runs."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import takewhile, zip_longest
from typing import Any

from locator_healer.core.locations import SourceLocation, TestId
from locator_healer.core.usage_kinds import UsageKind
from locator_healer.locators.calls import CallArgument, NotExpressibleError
from locator_healer.locators.frameworks import LOCATOR_APIS
from locator_healer.locators.model import ChainLink, Dialect, Engine, Locator, LocatorStep, Pattern
from locator_healer.runners.cypress.payloads import CypressCall, CypressChain
from locator_healer.runners.protocol import LocatorUsage
from locator_healer.source.javascript.frameworks import cypress_methods

ACTION_COMMANDS = cypress_methods.CYPRESS_ACTION_COMMANDS
TYPING_COMMANDS = frozenset({"type", "realType"})
NAVIGATION_COMMANDS = frozenset({"visit", "reload", "go"})
_SINGLE_ELEMENT_COMMANDS = ACTION_COMMANDS - {"check", "uncheck", "clear", "dblclick"} | {"within"}
_ASSERTION_COMMANDS = frozenset({"should", "and"})
_READ_COMMANDS = frozenset({"invoke", "its", "then", "spread"})
_PASS_THROUGH_COMMANDS = frozenset({"as", "debug", "pause", "wait"})
_TEXT_CHAINER = re.compile(r"(?!not\.).*\b(text|value|html|contains?|includes?|string|eq|equals?|match)$")


@dataclass(frozen=True, slots=True)
class CypressStep:
    """The queries that find some elements, and the commands that follow them in the chain."""

    chain: CypressChain

    @property
    def locator(self) -> Locator:
        return Locator(tuple(map(_parse_query, self.chain.calls)))

    def to_usage(self, test: TestId, resolve_stack: Callable[[str], tuple[SourceLocation, ...]]) -> LocatorUsage:
        links = tuple(
            ChainLink(call.name, (_parse_query(call),), resolve_stack(call.stack)) for call in self.chain.calls
        )
        consumer = self._consumer
        if consumer and consumer.name in ACTION_COMMANDS:
            action = consumer.name
        else:
            action = self._first_command_name or links[-1].method
        stack = resolve_stack(self.chain.stack) or links[-1].stack
        return LocatorUsage(test, links, action, self._classify_usage(), stack, self._uses_all_matches())

    @property
    def requires_single_match(self) -> bool:
        """Whether the step fails if its locator matches several elements."""
        if self.chain.calls[-1].name.startswith("findBy"):
            return True
        consumer = self._consumer
        return consumer is not None and consumer.name in _SINGLE_ELEMENT_COMMANDS and not self._uses_all_matches()

    @property
    def leads_to_action(self) -> bool:
        """Whether the chain acts on the elements, or passes them to a command that may."""
        read_only_commands = _ASSERTION_COMMANDS | {"invoke", "its"}
        return any(command.name not in read_only_commands for command in self.chain.following)

    @property
    def expected_texts(self) -> tuple[str, ...]:
        """The texts that the step asserts, or the options that it selects."""
        values = []
        scanned_commands = _ASSERTION_COMMANDS | _PASS_THROUGH_COMMANDS | {"invoke", "select"}
        for command in takewhile(lambda command: command.name in scanned_commands, self.chain.following):
            first, *rest = command.args or [None]
            if command.name == "select":
                values += first if isinstance(first, list) else [first]
                break
            if command.name in _ASSERTION_COMMANDS and isinstance(first, str) and _TEXT_CHAINER.fullmatch(first):
                values += rest[:1]
        texts = (value.source if isinstance(value, Pattern) else value for value in map(_decode_argument, values))
        return tuple(text for text in texts if isinstance(text, str) and text)

    def encode_locator(self, locator: Locator, dialect: Dialect) -> list[dict[str, Any] | int] | None:
        """Return the calls that resolve `locator`, or None if Cypress cannot express it.

        A query that this step already has is sent as its index, so that it keeps its options.
        """
        own_steps = self.locator.steps
        shadow_options = {
            key: value
            for call in self.chain.calls
            for argument in call.args
            if isinstance(argument, dict)
            for key, value in argument.items()
            if key == "includeShadowDom"
        }
        encoded_calls: list[dict[str, Any] | int] = []
        for index, step in enumerate(locator.steps):
            if index < len(own_steps) and step == own_steps[index]:
                encoded_calls.append(index)
            elif isinstance(step, Engine) and step in own_steps:
                encoded_calls.append(own_steps.index(step))
            else:
                # The later steps decide between findBy and findAllBy.
                later_steps = takewhile(lambda later: not isinstance(later, Engine), locator.steps[index + 1 :])
                is_chained = self.chain.has_subject or index > 0
                try:
                    call = dialect.api.build_calls(Locator((step, *later_steps)), chained=is_chained)[0]
                except NotExpressibleError:
                    return None
                arguments = list(map(_encode_argument, call.arguments))
                if shadow_options and call.method in ("get", "find", "contains"):
                    options = arguments.pop() if isinstance(call.arguments[-1], dict) else {}
                    arguments.append(options | shadow_options)
                encoded_calls.append({"name": call.method, "args": arguments})
        return encoded_calls

    @property
    def _significant_commands(self) -> list[CypressCall]:
        """The following commands, except those that only yield their subject, as `invoke('show')` before a click."""
        commands = [command for command in self.chain.following if command.name not in _PASS_THROUGH_COMMANDS]
        return [
            command
            for command, next_command in zip_longest(commands, commands[1:])
            if not (command.name == "invoke" and next_command and next_command.name in ACTION_COMMANDS)
        ]

    @property
    def _first_command_name(self) -> str | None:
        commands = self._significant_commands
        return commands[0].name if commands else None

    @property
    def _consumer(self) -> CypressCall | None:
        """The first significant command that is not an assertion."""
        commands = self._significant_commands
        return next((command for command in commands if command.name not in _ASSERTION_COMMANDS), None)

    def _classify_usage(self) -> UsageKind:
        assertions = list(takewhile(lambda command: command.name in _ASSERTION_COMMANDS, self.chain.following))
        asserts_absence = bool(assertions) and all(_is_absence_assertion(command.args) for command in assertions)
        name = self._first_command_name
        # The `if` of the cypress-if plugin makes the element optional.
        if self.chain.passes_without_element or asserts_absence or name == "if":
            return UsageKind.ABSENCE
        if not self.chain.following or name in _ASSERTION_COMMANDS:
            return UsageKind.ASSERTION
        if name in ACTION_COMMANDS:
            return UsageKind.ACTION
        return UsageKind.READ if name in _READ_COMMANDS else UsageKind.WAIT

    def _uses_all_matches(self) -> bool:
        consumer = self._consumer
        for command in takewhile(lambda command: command is not consumer, self.chain.following):
            if command.name in _ASSERTION_COMMANDS and "length" in str(command.args[:1]):
                return True
        if consumer is None:
            return False
        match consumer.name, consumer.args:
            case ("each" | "spread", _) | ("its", ["length", *_]):
                return True
            case "check" | "uncheck", [str() | list(), *_]:
                return True
            case _, [*_, {"multiple": True}]:
                return True
        return False


def _is_absence_assertion(arguments: list[Any]) -> bool:
    return arguments[:1] == ["not.exist"] or arguments[:2] in (["have.length", 0], ["have.lengthOf", 0])


def _parse_query(call: CypressCall) -> LocatorStep:
    """An unsupported call, such as `filter` with a function, becomes an opaque step."""
    steps = LOCATOR_APIS["cypress"].parse_call(call.name, list(map(_decode_argument, call.args)))
    return steps[0] if steps else Engine(call.name, "")


def _decode_argument(value: Any) -> CallArgument:
    match value:
        case {"$pattern": [source, flags]}:
            return Pattern(source, flags)
        case dict():
            return {key: _decode_argument(item) for key, item in value.items()}
        case str() | int() | None:
            return value
    return str(value) if isinstance(value, float) else {}


def _encode_argument(argument: CallArgument) -> Any:
    if isinstance(argument, Pattern):
        return {"$pattern": [argument.source, argument.flags]}
    if isinstance(argument, dict):
        return {key: _encode_argument(value) for key, value in argument.items()}
    return argument
