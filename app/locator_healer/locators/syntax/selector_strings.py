"""Parses and formats Playwright's selector strings."""

import json
import re
from collections.abc import Iterable, Iterator

from locator_healer.locators.steps import (
    Combine,
    Contains,
    Css,
    Engine,
    EnterFrame,
    Filter,
    GetBy,
    Locator,
    LocatorStep,
    Nth,
    Pattern,
    Role,
    Text,
    TextMatcher,
    Traverse,
    XPath,
)
from locator_healer.locators.syntax import jquery
from locator_healer.locators.syntax.engines import parse_selector_part
from locator_healer.locators.syntax.structure import MAX_NESTING

_ENGINE_PREFIX = re.compile(r"([\w+:*-]+)\s*=", re.ASCII)
_BARE_XPATH = re.compile(r"\(*//|\.\.")
_DELIMITER = re.compile(r"\\.|[\"'`]|>>", re.DOTALL)
_UNQUOTED_TEXT = re.compile(r"\s*text\s*=[^\"'`]")
_NESTING_ENGINES = ("internal:has", "internal:has-not", "internal:and", "internal:or", "internal:chain")
_ROLE_OPTIONS = {
    **{name: name for name in ("checked", "disabled", "selected", "expanded", "level", "pressed", "description")},
    **dict.fromkeys(("includeHidden", "hidden"), "include-hidden"),
}
EMPTY_RESULT_STEP = Engine("internal:control", "return-empty")


def parse_selector(selector: str) -> Locator:
    """Parse `selector` without raising: an unrecognized part becomes an `Engine` step."""
    return _parse_at_depth(selector, 0)


def format_steps(steps: Iterable[LocatorStep], test_id_attribute: str = "data-testid") -> str:
    return " >> ".join(part for step in steps for part in _format_step_parts(step, test_id_attribute))


def format_public_part(step: Css | XPath) -> str:
    """Return `step` as one selector part, with an engine prefix only if Playwright would not infer the engine."""
    if step.original_syntax:
        return step.original_syntax
    engine, body = ("css", step.selector) if isinstance(step, Css) else ("xpath", step.expression)
    return body if _split_engine_prefix(body) == (engine, body) else f"{engine}={body}"


def format_role_body(step: Role, *, exact_suffix: str = "s") -> str:
    """Return the text that follows `role=`, such as `button[name="Save"i]`."""
    options = [] if step.name is None else [f"[name={_format_option_value(step.name, exact_suffix)}]"]
    for name, value in step.states:
        if name in _ROLE_OPTIONS:
            text = _format_option_value(value, exact_suffix) if isinstance(value, Text | Pattern) else json.dumps(value)
            options.append(f"[{_ROLE_OPTIONS[name]}={text}]")
    return step.role + "".join(options)


def format_pattern_body(pattern: Pattern) -> str:
    """Return `pattern` with escapes for the characters that would open a quote or end the selector part."""
    is_unicode_mode = bool(set(pattern.flags) & set("uv"))  # These flags forbid unnecessary escapes.

    def escape_delimiter(match: re.Match[str]) -> str:
        if match[0][0] == "\\":
            return match[0]
        return "".join(f"\\x{ord(character):x}" if is_unicode_mode else "\\" + character for character in match[0])

    return f"/{_DELIMITER.sub(escape_delimiter, pattern.source)}/{pattern.flags}"


def split_selector(selector: str) -> Iterator[str]:
    """Yield the parts between `>>`, by the same rules as Playwright."""
    start = 0
    quote = ""
    tracks_quotes = not _UNQUOTED_TEXT.match(selector)
    for delimiter in _DELIMITER.finditer(selector):
        if quote:
            quote = "" if delimiter[0] == quote else quote
        elif delimiter[0] == ">>":
            yield selector[start : delimiter.start()].strip()
            start = delimiter.end()
            tracks_quotes = not _UNQUOTED_TEXT.match(selector, start)
        elif len(delimiter[0]) == 1 and tracks_quotes:
            quote = delimiter[0]
    yield selector[start:].strip()


def _parse_at_depth(selector: str, depth: int) -> Locator:
    steps: list[LocatorStep] = []
    for part in filter(None, split_selector(selector)):
        engine, body = _split_engine_prefix(part)
        if engine in _NESTING_ENGINES and depth < MAX_NESTING:
            steps += _parse_nested_part(engine, body, depth)
        elif engine != "internal:describe":
            steps.append(parse_selector_part(engine, body, part))
    return Locator(tuple(steps))


def _split_engine_prefix(part: str) -> tuple[str, str]:
    if prefix := _ENGINE_PREFIX.match(part):
        return prefix[1], part[prefix.end() :]
    if len(part) > 1 and part[0] == part[-1] and part[0] in "\"'":
        return "text", part
    return "xpath" if _BARE_XPATH.match(part) else "css", part


def _parse_nested_part(engine: str, body: str, depth: int) -> tuple[LocatorStep, ...]:
    try:
        inner = _parse_at_depth(json.loads(body), depth + 1) if body.startswith('"') else None
    except ValueError:
        inner = None
    if inner is None:
        return (Engine(engine, body),)
    if engine == "internal:chain":
        return build_chained_steps(inner)
    if engine in ("internal:and", "internal:or"):
        return (Combine("and" if engine == "internal:and" else "or", inner),)
    return (Filter(has=inner) if engine == "internal:has" else Filter(has_not=inner),)


def build_chained_steps(inner: Locator) -> tuple[LocatorStep, ...]:
    """Return the steps of `outer.locator(inner)`. A position or union applies per outer match, so it stays nested."""
    if any(isinstance(step, Nth | Combine) for step in inner.steps):
        return (Engine("internal:chain", _quote_json(format_steps(inner.steps))),)
    return inner.steps


def _format_step_parts(step: LocatorStep, test_id_attribute: str) -> list[str]:
    if isinstance(step, Contains | Traverse):
        steps = jquery.translate_contains(step) if isinstance(step, Contains) else jquery.translate_traversal(step)
        if steps is None:
            steps = (EMPTY_RESULT_STEP,)
        return [part for translated_step in steps for part in _format_step_parts(translated_step, test_id_attribute)]
    if isinstance(step, Filter):
        return _format_filter_parts(step, test_id_attribute)
    return [_format_part(step, test_id_attribute)]


def _format_part(step: Css | XPath | Role | GetBy | Nth | EnterFrame | Combine | Engine, test_id_attribute: str) -> str:
    match step:
        case Css() | XPath():
            return format_public_part(step)
        case Role():
            return step.original_syntax or f"internal:role={format_role_body(step)}"
        case GetBy():
            return step.original_syntax or _format_get_by(step, test_id_attribute)
        case Nth():
            return f"nth={step.index}"
        case EnterFrame():
            return "internal:control=enter-frame"
        case Combine():
            return f"internal:{step.operator}={_quote_json(format_steps(step.other.steps, test_id_attribute))}"
        case Engine():
            return f"{step.name}={step.body}"


def _format_get_by(step: GetBy, test_id_attribute: str) -> str:
    if step.by in ("text", "label"):
        return f"internal:{step.by}={_format_text_body(step.match)}"
    if step.by == "test-id":
        attribute = step.attribute or (
            _quote_json(test_id_attribute) if "," in test_id_attribute else test_id_attribute
        )
        return f"internal:testid=[{attribute}={_format_option_value(step.match)}]"
    return f"internal:attr=[{'value' if step.by == 'display-value' else step.by}={_format_option_value(step.match)}]"


def _format_filter_parts(step: Filter, test_id_attribute: str) -> list[str]:
    texts = {"has-text": step.has_text, "has-not-text": step.has_not_text}
    inner_locators = {"has": step.has, "has-not": step.has_not}
    return [
        *(f"internal:{name}={_format_text_body(matcher)}" for name, matcher in texts.items() if matcher),
        *(
            f"internal:{name}={_quote_json(format_steps(inner.steps, test_id_attribute))}"
            for name, inner in inner_locators.items()
            if inner
        ),
        *([] if step.visible is None else [f"visible={json.dumps(step.visible)}"]),
    ]


def _format_text_body(matcher: TextMatcher) -> str:
    if isinstance(matcher, Pattern):
        return format_pattern_body(matcher)
    return _quote_json(matcher.value) + ("s" if matcher.exact else "i")


def _format_option_value(matcher: TextMatcher, exact_suffix: str = "s") -> str:
    if isinstance(matcher, Pattern):
        return format_pattern_body(matcher)
    return quote_engine_string(matcher.value) + (exact_suffix if matcher.exact else "i")


def quote_engine_string(text: str, quote: str = '"') -> str:
    """Quote `text` for the `text` and `role` engines, in which a backslash only escapes the next character."""
    return quote + text.replace("\\", "\\\\").replace(quote, "\\" + quote) + quote


def _quote_json(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
