"""The locator API of Playwright."""

import json
from collections.abc import Iterator, Sequence

from locator_healer.locators.api import LocatorApi
from locator_healer.locators.calls import (
    CallArgument,
    LocatorCall,
    NotExpressibleError,
    build_role_options,
    get_options,
    parse_role_states,
    to_call_argument,
    to_text_matcher,
)
from locator_healer.locators.steps import (
    Combine,
    Css,
    Engine,
    EnterFrame,
    Filter,
    GetBy,
    Locator,
    LocatorStep,
    LocatorSteps,
    Nth,
    Pattern,
    QueryKind,
    Role,
    Text,
    TextMatcher,
    XPath,
)
from locator_healer.locators.syntax.selector_strings import (
    build_chained_steps,
    format_pattern_body,
    format_public_part,
    format_role_body,
    format_steps,
    parse_selector,
)

_KIND_BY_METHOD: dict[str, QueryKind] = {
    "getByTestId": "test-id",
    "getByText": "text",
    "getByLabel": "label",
    "getByPlaceholder": "placeholder",
    "getByAltText": "alt",
    "getByTitle": "title",
}
_METHOD_BY_KIND = {kind: method for method, kind in _KIND_BY_METHOD.items()}
_STEPS_BY_METHOD: dict[str, tuple[LocatorStep, ...]] = {
    "first": (Nth(0),),
    "last": (Nth(-1),),
    "contentFrame": (EnterFrame(),),
    "visible": (Filter(visible=True),),
    "describe": (),
}
_ANY_FRAME = Engine("internal:control", "any-frame")
_SELECTOR_METHODS = frozenset({
    "$", "$$", "$eval", "$$eval", "check", "click", "dblclick", "dispatchEvent", "dragAndDrop", "fill", "focus",
    "getAttribute", "hover", "innerHTML", "innerText", "inputValue", "isChecked", "isDisabled", "isEditable",
    "isEnabled", "isHidden", "isVisible", "press", "selectOption", "setChecked", "setInputFiles", "tap",
    "textContent", "type", "uncheck", "waitForSelector",
})  # fmt: skip


class PlaywrightLocatorApi(LocatorApi):
    root_locator_methods = frozenset({"locator", "frameLocator", "getByRole", *_KIND_BY_METHOD})
    locator_methods = root_locator_methods | {"filter", "nth", "and", "or", *_STEPS_BY_METHOD}
    selector_methods = _SELECTOR_METHODS
    chain_reset_methods = frozenset()

    has_text_pseudo_class = "has-text"
    own_text_pseudo_class = "text"
    exact_text_pseudo_class = "text-is"
    has_text_ignores_case = True

    queries_match_substrings = True
    supports_contains = False
    supports_xpath = True
    has_implicit_scopes = False

    visible_filter_step = Filter(visible=True)
    parent_step = XPath("..")
    next_sibling_step = None
    shadow_root_step = None

    @property
    def supports_role_queries(self) -> bool:
        return True

    def parse_call(self, method: str, arguments: Sequence[CallArgument]) -> LocatorSteps | None:
        first, second, *_ = (*arguments, None, None)
        if method in _STEPS_BY_METHOD:
            return _STEPS_BY_METHOD[method]
        if method in _KIND_BY_METHOD or method == "getByRole":
            step = _parse_get_by(method, first, get_options(second))
            return (step,) if step else None
        match method, first:
            case "locator", str(selector):
                return (*parse_selector(selector).steps, *_parse_filters(get_options(second)))
            case "locator", Locator() as inner:
                return (*build_chained_steps(inner), *_parse_filters(get_options(second)))
            case "frameLocator", str(selector):
                return (*parse_selector(selector).steps, EnterFrame())
            case "frameLocator", None if not arguments:
                return (_ANY_FRAME,)
            case "filter", dict(options):
                return tuple(_parse_filters(options))
            case "nth", int(index):
                return (Nth(index),)
            case "and" | "or", Locator() as other:
                return (Combine("and" if method == "and" else "or", other),)
            case _, str(selector) if method in self.selector_methods:
                return parse_selector(selector).steps
        return None

    def build_calls(self, locator: Locator, *, chained: bool = False) -> tuple[LocatorCall, ...]:
        calls: list[LocatorCall] = []
        for step in locator.steps:
            if isinstance(step, EnterFrame):
                _append_frame_call(calls)
            else:
                calls += _build_filter_calls(step) if isinstance(step, Filter) else [_build_call(step)]
        return tuple(calls)

    def format_selector(self, locator: Locator) -> str:
        return format_steps(locator.steps, self.test_id_attribute)

    def format_plain_selector(self, locator: Locator) -> str | None:
        parts = []
        for step in locator.steps:
            part = self._format_attribute_query(step) or _format_plain_step(step)
            if not part:
                return None
            parts.append(part)
        return " >> ".join(parts) or None

    def add_text_filter(self, steps: LocatorSteps, matcher: TextMatcher) -> LocatorSteps:
        return (*steps, Filter(has_text=matcher))

    def build_label_query(self, text: str, tag_selector: str) -> LocatorStep:
        return GetBy("text", Text(text, exact=True))


def _format_plain_step(step: LocatorStep) -> str | None:
    match step:
        case Css() | XPath():
            return format_public_part(step)
        case Role() | GetBy() if step.original_syntax:
            return step.original_syntax
        case Role(name=None | Pattern() | Text(exact=True)) if "description" not in dict(step.states):
            return f"role={format_role_body(step, exact_suffix='')}"
        case GetBy(by="text", match=Pattern() as pattern):
            return f"text={format_pattern_body(pattern)}"
        case GetBy(by="text", match=Text(value=value, exact=False)):
            round_trips = parse_selector(f"text={value} >> nth=0").steps == (step, Nth(0))
            return f"text={value}" if round_trips else None
        case Nth() | Engine() | Filter(has_text=None, has_not_text=None, has=None, has_not=None):
            part = format_steps([step])
            return None if part.startswith("internal:") else part
    return None


def _parse_get_by(method: str, first: CallArgument, options: dict[str, CallArgument]) -> LocatorStep | None:
    exact = bool(options.get("exact")) or method == "getByTestId"
    if method != "getByRole":
        matcher = to_text_matcher(first, exact=exact)
        return GetBy(_KIND_BY_METHOD[method], matcher) if matcher else None
    if not isinstance(first, str):
        return None
    return Role(
        first.lower(), to_text_matcher(options.get("name"), exact=exact), parse_role_states(options, exact=exact)
    )


def _parse_filters(options: dict[str, CallArgument]) -> Iterator[Filter]:
    """Yield the filters in the order in which Playwright applies them. Playwright ignores an empty text."""
    if text := to_text_matcher(options.get("hasText") or None, exact=False):
        yield Filter(has_text=text)
    if text := to_text_matcher(options.get("hasNotText") or None, exact=False):
        yield Filter(has_not_text=text)
    if isinstance(inner := options.get("has"), Locator):
        yield Filter(has=inner)
    if isinstance(inner := options.get("hasNot"), Locator):
        yield Filter(has_not=inner)
    if isinstance(visible := options.get("visible"), bool):
        yield Filter(visible=visible)


def _append_frame_call(calls: list[LocatorCall]) -> None:
    """Use `frameLocator` where possible, because `contentFrame` requires Playwright 1.43."""
    index = len(calls) - 1
    if index > 0 and calls[index].method in ("first", "last", "nth"):
        index -= 1
    if calls and calls[index].method == "locator" and isinstance(calls[index].arguments[0], str):
        calls[index] = LocatorCall("frameLocator", calls[index].arguments)
    else:
        calls.append(LocatorCall("contentFrame"))


def _build_call(step: LocatorStep) -> LocatorCall:
    match step:
        case Css() | XPath():
            return LocatorCall("locator", (format_public_part(step),))
        case Role() | GetBy() if step.original_syntax:
            return LocatorCall("locator", (step.original_syntax,))
        case Role():
            options = build_role_options(step.name, step.states)
            if any(isinstance(value, Text) and value.exact for value in (step.name, *dict(step.states).values())):
                options["exact"] = True
            return LocatorCall("getByRole", (step.role, options) if options else (step.role,))
        case GetBy() if step.by in _METHOD_BY_KIND:
            exact = isinstance(step.match, Text) and step.match.exact and step.by != "test-id"
            text = to_call_argument(step.match)
            return LocatorCall(_METHOD_BY_KIND[step.by], (text, {"exact": True}) if exact else (text,))
        case Nth():
            return {0: LocatorCall("first"), -1: LocatorCall("last")}.get(step.index, LocatorCall("nth", (step.index,)))
        case Combine():
            return LocatorCall(step.operator, (step.other,))
        case Engine():
            return _build_engine_call(step)
    raise NotExpressibleError(f"Playwright has no call for {step}.")


def _build_engine_call(step: Engine) -> LocatorCall:
    if step == _ANY_FRAME:
        return LocatorCall("frameLocator")
    if step.name == "internal:chain":
        try:
            return LocatorCall("locator", (parse_selector(str(json.loads(step.body))),))
        except ValueError as error:
            raise NotExpressibleError(f"The inner locator {step.body} is malformed.") from error
    if step.name.startswith("internal:"):
        raise NotExpressibleError(f"Playwright has no public call for {step.name}.")
    return LocatorCall("locator", (f"{step.name}={step.body}",))


def _build_filter_calls(step: Filter) -> list[LocatorCall]:
    options: dict[str, CallArgument] = {}
    for name, matcher in (("hasText", step.has_text), ("hasNotText", step.has_not_text)):
        if isinstance(matcher, Text) and matcher.exact:
            raise NotExpressibleError(f"Playwright's {name} has no exact form.")
        if matcher:
            options[name] = to_call_argument(matcher)
    options |= {name: inner for name, inner in (("has", step.has), ("hasNot", step.has_not)) if inner}
    calls = [LocatorCall("filter", (options,))] if options else []
    if step.visible is not None:
        # Before 1.51, `filter({ visible })` is accepted and ignored.
        calls.append(LocatorCall("locator", (f"visible={json.dumps(step.visible)}",)))
    return calls
