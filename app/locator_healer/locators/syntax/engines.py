"""Parses one `engine=body` part of a Playwright selector. `selectors` handles nested locators."""

import json
import re
from dataclasses import replace

from locator_healer.locators.steps import (
    Css,
    Engine,
    EnterFrame,
    Filter,
    GetBy,
    LocatorStep,
    Nth,
    Pattern,
    QueryKind,
    Role,
    Text,
    TextMatcher,
    XPath,
)
from locator_healer.locators.syntax.quoting import format_css_attribute, normalize_pattern

ATTRIBUTE_ENGINES = ("id", "data-testid", "data-test-id", "data-test")
NAMING_ATTRIBUTES: dict[str, QueryKind] = {"placeholder": "placeholder", "alt": "alt", "title": "title"}

_QUOTED = r""""(?:\\.|[^"\\])*+"|'(?:\\.|[^'\\])*+'"""
_PATTERN = r"/(?P<source>(?:\\.|\[(?:\\.|[^\]\\])*+\]|[^/\\\[])*+)/(?P<flags>[a-z]*)"
OPTION_PATTERN = re.compile(
    rf"""\s*\[\s*(?P<name>[\w:-]+|{_QUOTED})\s*(?:(?P<operator>[*^$|~]?=)\s*"""
    rf"""(?P<value>(?P<quoted>{_QUOTED})\s*(?P<case>[isIS]?)|{_PATTERN}|(?P<bare>[\w.+-]*))\s*)?\]""",
    re.DOTALL,
)


def parse_selector_part(engine: str, body: str, original_syntax: str) -> LocatorStep:
    """Return the step for `engine` and `body`. `original_syntax` is the part's text in the selector."""
    try:
        return (
            _parse_public_engine(engine, body, original_syntax)
            or _parse_internal_engine(engine, body)
            or Engine(engine, body)
        )
    except ValueError:
        return Engine(engine, body)


def _parse_public_engine(engine: str, body: str, original_syntax: str) -> LocatorStep | None:
    explicit_syntax = original_syntax if original_syntax != body else ""
    if engine == "css":
        return Css(body.strip(), explicit_syntax)
    if engine == "xpath":
        return XPath(body.strip(), explicit_syntax)
    if engine in ATTRIBUTE_ENGINES:
        return Css(format_css_attribute(engine, body), original_syntax)
    if engine == "text":
        return GetBy("text", _parse_public_text(body), original_syntax)
    if engine == "role":
        return replace(_parse_role(body), original_syntax=original_syntax)
    if engine == "nth":
        return Nth(int(body))
    if engine == "visible" and body in ("true", "false"):
        return Filter(visible=body == "true")
    return None


def _parse_internal_engine(engine: str, body: str) -> LocatorStep | None:
    match engine.removeprefix("internal:") if engine.startswith("internal:") else "":
        case "role":
            return _parse_role(body, internal=True)
        case "text":
            return GetBy("text", _parse_internal_text(body))
        case "label":
            return GetBy("label", _parse_internal_text(body))
        case "has-text":
            return Filter(has_text=_parse_internal_text(body))
        case "has-not-text":
            return Filter(has_not_text=_parse_internal_text(body))
        case "testid" if option := OPTION_PATTERN.fullmatch(body):
            return GetBy("test-id", _parse_option_matcher(option), attribute=option["name"])
        case "attr" if (option := OPTION_PATTERN.fullmatch(body)) and option["name"] in NAMING_ATTRIBUTES:
            return GetBy(NAMING_ATTRIBUTES[option["name"]], _parse_option_matcher(option))
        case "control" if body == "enter-frame":
            return EnterFrame()
    return None


def _parse_pattern(body: str) -> Pattern | None:
    source, slash, flags = body[1:].rpartition("/")
    return normalize_pattern(Pattern(source, flags)) if body.startswith("/") and slash else None


def _unquote_string(quoted: str) -> str:
    return re.sub(r"\\(.)", r"\1", quoted[1:-1], flags=re.DOTALL)


def _parse_public_text(body: str) -> TextMatcher:
    if len(body) > 1 and body[0] == body[-1] and body[0] in "\"'":
        return Text(_unquote_string(body), exact=True)
    return _parse_pattern(body) or Text(body.strip())


def _parse_internal_text(body: str) -> TextMatcher:
    if body.startswith('"'):
        return Text(json.loads(body.removesuffix("i").removesuffix("s")), exact=not body.endswith("i"))
    return _parse_pattern(body) or Text(body)


def _parse_option_matcher(option: re.Match[str], *, substring_unless_exact: bool = True) -> TextMatcher:
    if option["source"] is not None:
        return normalize_pattern(Pattern(option["source"], option["flags"]))
    if option["operator"] is None:
        raise ValueError(f"The option {option['name']} has no value.")
    is_exact = option["operator"] == "=" and not (substring_unless_exact and option["case"] in ("i", "I"))
    return Text(_unquote_string(option["quoted"]) if option["quoted"] else option["bare"], exact=is_exact)


def _parse_role(body: str, *, internal: bool = False) -> Role:
    role = body.partition("[")[0]
    name: TextMatcher | None = None
    states: dict[str, str | int | bool | TextMatcher] = {}
    offset = len(role)
    while offset < len(body):
        option = OPTION_PATTERN.match(body, offset)
        if option is None:
            raise ValueError(f"Expected a role option at offset {offset}.")
        offset = option.end()
        if option["name"] == "name":
            name = _parse_option_matcher(option, substring_unless_exact=internal)
        elif option["name"] == "description":
            states["description"] = _parse_option_matcher(option, substring_unless_exact=internal)
        else:
            states["includeHidden" if option["name"] == "include-hidden" else option["name"]] = _parse_role_state(
                option
            )
    return Role(role.strip().lower(), name, tuple(sorted(states.items())))


def _parse_role_state(option: re.Match[str]) -> str | int | bool:
    value = _unquote_string(option["quoted"]) if option["quoted"] else option["bare"] or "true"
    return int(value) if value.isdecimal() else {"true": True, "false": False}.get(value, value)
