"""A locator method call in a test's source, and conversions of its arguments."""

from dataclasses import dataclass

from locator_healer.locators.steps import Locator, Pattern, Text, TextMatcher
from locator_healer.locators.syntax.quoting import normalize_pattern

type CallArgument = str | int | bool | Pattern | Locator | dict[str, CallArgument] | None
type RoleStates = tuple[tuple[str, str | int | bool | TextMatcher], ...]

_NON_STATE_OPTIONS = ("name", "exact", "timeout", "log", "includeShadowDom")


@dataclass(frozen=True, slots=True)
class LocatorCall:
    method: str
    arguments: tuple[CallArgument, ...] = ()


class NotExpressibleError(Exception):
    """The project's framework has no call that creates the locator."""


def to_text_matcher(argument: CallArgument, *, exact: bool) -> TextMatcher | None:
    if isinstance(argument, Pattern):
        return normalize_pattern(argument)
    return Text(argument, exact) if isinstance(argument, str) else None


def to_call_argument(matcher: TextMatcher) -> str | Pattern:
    return matcher.value if isinstance(matcher, Text) else matcher


def get_options(argument: CallArgument) -> dict[str, CallArgument]:
    return argument if isinstance(argument, dict) else {}


def parse_role_states(options: dict[str, CallArgument], *, exact: bool) -> RoleStates:
    states: dict[str, str | int | bool | TextMatcher] = {}
    for name, value in options.items():
        if name == "description" and (description := to_text_matcher(value, exact=exact)):
            states[name] = description
        elif name not in _NON_STATE_OPTIONS and isinstance(value, str | int):
            states[name] = value
    return tuple(sorted(states.items()))


def build_role_options(name: TextMatcher | None, states: RoleStates) -> dict[str, CallArgument]:
    options = (("name", name), *states) if name else states
    return {key: to_call_argument(value) if isinstance(value, Text | Pattern) else value for key, value in options}
