"""Translates Cypress's steps to the closest equivalent in Playwright's selector engines."""

from locator_healer.locators.steps import (
    Combine,
    Contains,
    Css,
    Filter,
    GetBy,
    Locator,
    LocatorStep,
    Nth,
    Pattern,
    Text,
    Traverse,
    XPath,
)
from locator_healer.locators.syntax.css import parse_css
from locator_healer.locators.syntax.quoting import escape_regex, format_css_attribute, quote_css_string
from locator_healer.locators.syntax.structure import MAX_NESTING, SelectorCondition

_CSS_BY_PSEUDO_CLASS = {
    "hidden": ":not(:visible)",
    "selected": ":checked",
    "parent": ":not(:empty)",
    "input": ":is(input, textarea, select, button)",
    "header": ":is(h1, h2, h3, h4, h5, h6)",
    "button": ":is(button, input[type=button])",
    "submit": ":is(input[type=submit], button[type=submit], button:not([type]))",
    "text": ":is(input[type=text], input:not([type]))",
    **{kind: f"[type={kind}]" for kind in ("checkbox", "radio", "file", "password", "image", "reset")},
}
_XPATH_BY_TRAVERSAL = {
    "parent": "..",
    "parents": "ancestor::*",
    "children": "*",
    "next": "following-sibling::*[1]",
    "nextAll": "following-sibling::*",
    "prev": "preceding-sibling::*[1]",
    "prevAll": "preceding-sibling::*",
    "siblings": "preceding-sibling::* | following-sibling::*",
}
_PREFERRED_BY_CONTAINS = "(ancestor-or-self::*[self::a or self::button or self::label][1] | .)[1]"


def translate_selector(selector: str) -> tuple[LocatorStep, ...]:
    """Return `selector` as steps. jQuery applies `:eq` and the like to all matches so far, so each becomes an `Nth`."""
    steps: list[LocatorStep] = []
    start = 0
    prefix = ""
    for compound in parse_css(selector):
        for condition in compound.conditions:
            if condition.name in ("eq", "nth", "first", "last") and condition.kind == "position" and condition.value:
                universal_selector = "*" if condition.span.start == compound.span.start else ""
                steps += [
                    _translate_css(prefix + selector[start : condition.span.start] + universal_selector),
                    Nth(int(condition.value)),
                ]
                start = condition.span.end
                prefix = ":scope"
    if selector[start:].strip() or not steps:
        steps.append(_translate_css(prefix + selector[start:]))
    return tuple(steps)


def translate_contains(step: Contains) -> tuple[LocatorStep, ...]:
    matcher = step.match
    if isinstance(matcher, Text):
        matcher = Pattern(r"\s+".join(map(escape_regex, matcher.value.split())) or "(?:)")
    if not step.match_case and "i" not in matcher.flags:
        matcher = Pattern(matcher.source, matcher.flags + "i")
    # Playwright tests a pattern against the raw text, and Cypress against the trimmed text.
    source = matcher.source
    if source.startswith("^"):
        source = r"^\s*" + source[1:]
    if source.endswith("$") and not source.endswith(r"\$"):
        source = source[:-1] + r"\s*$"
    matcher = Pattern(source, matcher.flags)
    if not step.selector:
        return GetBy("text", matcher), Nth(0), XPath(_PREFERRED_BY_CONTAINS)
    container_steps = (*translate_selector(step.selector), Filter(has_text=matcher))
    return *container_steps, Filter(has_not=Locator(container_steps)), Nth(0)


def translate_traversal(step: Traverse) -> tuple[LocatorStep, ...] | None:
    """Return None if `step` has no equivalent."""
    filter_steps = (Combine("and", Locator(translate_selector(step.selector))),) if step.selector else ()
    if step.name in _XPATH_BY_TRAVERSAL:
        return XPath(_XPATH_BY_TRAVERSAL[step.name]), *filter_steps
    if step.name == "closest":
        return XPath("ancestor-or-self::*"), *filter_steps, Nth(-1)
    if step.name in ("filter", "not"):
        if step.selector.strip() in (":first", ":last") and step.name == "filter":
            return translate_selector(step.selector)[1:]
        pseudo_class = "is" if step.name == "filter" else "not"
        return (Css(f":scope:{pseudo_class}({_translate_css(step.selector).selector})"),)
    return () if step.name == "shadow" else None


def _translate_css(selector: str, depth: int = 0) -> Css:
    for compound in reversed(parse_css(selector)):
        for condition in reversed(compound.conditions):
            selector = condition.span.replace_text(selector, _translate_condition(condition, selector, depth))
    return Css(selector.strip())


def _translate_condition(condition: SelectorCondition, selector: str, depth: int) -> str:
    if condition.kind == "text" and condition.name == "contains":
        return f":has-text({quote_css_string(condition.value)})"
    if condition.kind == "attribute" and condition.operator:
        value, ignore_case = condition.value, condition.ignore_case
        if condition.case_flag and selector[condition.value_span.start] not in "\"'":
            # Stored baseline keys hash this output, in which the flag is part of an unquoted value.
            value = selector[condition.value_span.start : condition.span.end].removesuffix("]").rstrip()
            ignore_case = False
        if condition.operator == "!=":
            return f":not({format_css_attribute(condition.name, value)})"
        if not ignore_case:
            return format_css_attribute(condition.name, value, condition.operator)
    if condition.kind in ("has", "other") and condition.name in ("has", "not", "is") and depth < MAX_NESTING:
        return f":{condition.name}({_translate_css(condition.value, depth + 1).selector})"
    if condition.kind == "other" and condition.name in _CSS_BY_PSEUDO_CLASS:
        return _CSS_BY_PSEUDO_CLASS[condition.name]
    return condition.span.extract_text(selector)
