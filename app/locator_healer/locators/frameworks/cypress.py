"""The locator API of Cypress and Cypress Testing Library."""

from collections.abc import Sequence
from dataclasses import replace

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
    Contains,
    Css,
    Engine,
    Filter,
    GetBy,
    Locator,
    LocatorStep,
    LocatorSteps,
    Nth,
    QueryKind,
    Role,
    Text,
    TextMatcher,
    Traverse,
    XPath,
)
from locator_healer.locators.syntax import jquery
from locator_healer.locators.syntax.css import parse_css
from locator_healer.locators.syntax.quoting import format_css_attribute
from locator_healer.locators.syntax.selector_strings import EMPTY_RESULT_STEP, format_steps

_KIND_BY_QUERY: dict[str, QueryKind] = {
    "TestId": "test-id",
    "Text": "text",
    "LabelText": "label",
    "PlaceholderText": "placeholder",
    "AltText": "alt",
    "Title": "title",
    "DisplayValue": "display-value",
}
_QUERY_BY_KIND = {kind: query for query, kind in _KIND_BY_QUERY.items()}
_TRAVERSALS = frozenset({
    "children", "closest", "filter", "next", "nextAll", "nextUntil", "not", "parent", "parents", "parentsUntil",
    "prev", "prevAll", "prevUntil", "shadow", "siblings",
})  # fmt: skip

_TESTING_LIBRARY_METHODS = frozenset(
    f"find{quantifier}By{query}" for quantifier in ("", "All") for query in ("Role", *_KIND_BY_QUERY)
)


class CypressLocatorApi(LocatorApi):
    root_locator_methods = _TESTING_LIBRARY_METHODS | {"get", "contains", "xpath"}
    locator_methods = root_locator_methods | _TRAVERSALS | {"find", "eq", "first", "last"}
    selector_methods = frozenset()
    chain_reset_methods = frozenset({"get"})

    has_text_pseudo_class = "contains"
    own_text_pseudo_class = "contains"
    exact_text_pseudo_class = None
    has_text_ignores_case = False

    queries_match_substrings = False
    supports_contains = True
    supports_xpath = False
    has_implicit_scopes = True

    visible_filter_step = Traverse("filter", ":visible")
    parent_step = Traverse("parent")
    next_sibling_step = Traverse("next")
    shadow_root_step = Traverse("shadow")

    @property
    def supports_role_queries(self) -> bool:
        return self.testing_library

    def parse_call(self, method: str, arguments: Sequence[CallArgument]) -> LocatorSteps | None:
        step = _parse_step(method, arguments)
        return (step,) if step else None

    def build_calls(self, locator: Locator, *, chained: bool = False) -> tuple[LocatorCall, ...]:
        calls = []
        for index, step in enumerate(locator.steps):
            match locator.steps[index + 1 : index + 2]:
                case [Nth() | Traverse(name="filter" | "not")]:
                    is_narrowed = True
                case _:
                    is_narrowed = False
            calls.append(_build_call(step, self, chained=chained or index > 0, is_narrowed=is_narrowed))
        return tuple(calls)

    def format_selector(self, locator: Locator) -> str:
        return format_steps(_translate_locator(locator).steps, self.test_id_attribute)

    def format_plain_selector(self, locator: Locator) -> str | None:
        parts = []
        for step in locator.steps:
            part = step.selector if isinstance(step, Css) else self._format_attribute_query(step)
            if not part:
                return None
            parts.append(part)
        if len(parts) > 1 and any(compound.relation == "or" for part in parts for compound in parse_css(part)):
            return None
        return " ".join(parts) or None

    def add_text_filter(self, steps: LocatorSteps, matcher: TextMatcher) -> LocatorSteps | None:
        last_step = steps[-1]
        return (*steps[:-1], Contains(matcher, last_step.selector)) if isinstance(last_step, Css) else None

    def build_label_query(self, text: str, tag_selector: str) -> LocatorStep:
        return Contains(Text(text), tag_selector)


def _translate_locator(locator: Locator) -> Locator:
    """Return `locator` with jQuery's selector extensions in Playwright's syntax. An alias matches nothing."""
    steps: list[LocatorStep] = []
    for step in locator.steps:
        match step:
            case Css():
                steps += jquery.translate_selector(step.selector)
            case Engine():
                steps.append(EMPTY_RESULT_STEP)
            case Combine():
                steps.append(replace(step, other=_translate_locator(step.other)))
            case Filter():
                has = _translate_locator(step.has) if step.has else None
                has_not = _translate_locator(step.has_not) if step.has_not else None
                steps.append(replace(step, has=has, has_not=has_not))
            case _:
                steps.append(step)
    return Locator(tuple(steps))


def _parse_step(method: str, arguments: Sequence[CallArgument]) -> LocatorStep | None:
    first, second, *_ = (*arguments, None, None)
    if method in _TESTING_LIBRARY_METHODS:
        return _parse_testing_library_call(method, first, get_options(second))
    match method, first:
        case "get", str(selector) if selector.startswith("@"):
            return Engine("alias", selector[1:])
        case "get" | "find", str(selector):
            return Css(selector)
        case "xpath", str(expression):
            return XPath(expression.strip(), f"xpath={expression.strip()}")
        case "contains", _:
            return _parse_contains(arguments)
        case "eq", int(index):
            return Nth(index)
        case "first" | "last", _:
            return Nth(0 if method == "first" else -1)
        case _, str(selector) if method in _TRAVERSALS:
            return Traverse(method, selector)
        case _, dict() | None if method in _TRAVERSALS - {"closest", "filter", "not"}:
            return Traverse(method)
    return None


def _parse_contains(arguments: Sequence[CallArgument]) -> Contains | None:
    positional = [argument for argument in arguments if argument is not None and not isinstance(argument, dict)]
    if not positional:
        return None
    selector = positional[0] if len(positional) > 1 else ""
    content = positional[-1]
    matcher = to_text_matcher(str(content) if isinstance(content, int) else content, exact=False)
    if matcher is None or not isinstance(selector, str):
        return None
    return Contains(matcher, selector, get_options(arguments[-1]).get("matchCase") is not False)


def _parse_testing_library_call(
    method: str, first: CallArgument, options: dict[str, CallArgument]
) -> LocatorStep | None:
    query = method.partition("By")[2]
    all_matches = method.startswith("findAll")
    if query != "Role":
        matcher = to_text_matcher(first, exact=options.get("exact") is not False)
        return GetBy(_KIND_BY_QUERY[query], matcher, all_matches=all_matches) if matcher else None
    if not isinstance(first, str):
        return None
    name = to_text_matcher(options.get("name"), exact=True)
    return Role(first, name, parse_role_states(options, exact=True), all_matches=all_matches)


def _build_call(step: LocatorStep, api: LocatorApi, *, chained: bool, is_narrowed: bool) -> LocatorCall:
    match step:
        case Css():
            return LocatorCall("find" if chained else "get", (step.selector,))
        case XPath() if step.original_syntax:  # `xpath` needs a plugin, so only an existing call is printed.
            return LocatorCall("xpath", (step.expression,))
        case Engine(name="alias") if not chained:
            return LocatorCall("get", (f"@{step.body}",))
        case Contains():
            selector = (step.selector,) if step.selector else ()
            options: tuple[CallArgument, ...] = () if step.match_case else ({"matchCase": False},)
            return LocatorCall("contains", (*selector, to_call_argument(step.match), *options))
        case Nth():
            return {0: LocatorCall("first"), -1: LocatorCall("last")}.get(step.index, LocatorCall("eq", (step.index,)))
        case Traverse():
            return LocatorCall(step.name, (step.selector,) if step.selector else ())
        case Role() | GetBy() if api.testing_library:
            return _build_testing_library_call(step, "findAllBy" if is_narrowed or step.all_matches else "findBy")
        case GetBy(by="test-id", match=Text(value=value, exact=True)):
            return LocatorCall("find" if chained else "get", (format_css_attribute(api.test_id_attribute, value),))
    raise NotExpressibleError(f"This Cypress project has no query for {step}.")


def _build_testing_library_call(step: Role | GetBy, prefix: str) -> LocatorCall:
    if isinstance(step, GetBy):
        text = to_call_argument(step.match)
        is_substring = isinstance(step.match, Text) and not step.match.exact
        return LocatorCall(prefix + _QUERY_BY_KIND[step.by], (text, {"exact": False}) if is_substring else (text,))
    if isinstance(step.name, Text) and not step.name.exact:
        raise NotExpressibleError("Testing Library cannot match a substring of a role's name.")
    options = build_role_options(step.name, step.states)
    return LocatorCall(f"{prefix}Role", (step.role, options) if options else (step.role,))
