"""Applies fixes to a locator's steps and preserves every other character of the original syntax."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import cast

from locator_healer.generation.constraint_fixes import ConstraintFix
from locator_healer.locators.constraints import Constraint, PathSegment, get_compounds, is_narrowing_step
from locator_healer.locators.model import (
    Contains,
    Css,
    Dialect,
    Filter,
    GetBy,
    Locator,
    LocatorStep,
    LocatorSteps,
    Pattern,
    QueryKind,
    Role,
    Text,
    TextMatcher,
    Traverse,
    XPath,
)
from locator_healer.locators.syntax.engines import ATTRIBUTE_ENGINES, OPTION_PATTERN
from locator_healer.locators.syntax.quoting import (
    escape_css_identifier,
    escape_regex,
    format_css_attribute,
    is_plain_identifier,
    quote_css_string,
    quote_xpath_string,
)
from locator_healer.locators.syntax.selector_strings import format_pattern_body, quote_engine_string
from locator_healer.locators.syntax.structure import MAX_SELECTOR_LENGTH, SelectorCondition, SelectorSpan


@dataclass(frozen=True, slots=True)
class SegmentRepair:
    segment: PathSegment
    fixes: tuple[ConstraintFix, ...] = ()
    is_dropped: bool = False
    is_child_relaxed: bool = False
    """The element is no longer a direct child of the previous segment's element."""


class _UnsupportedSyntaxError(Exception):
    """The step's syntax cannot express the new constraint."""


def apply_segment_repairs(
    steps: LocatorSteps, repairs: Sequence[SegmentRepair], dialect: Dialect
) -> LocatorSteps | None:
    """Return `steps` with `repairs` applied, or None if a step's syntax cannot express a fix."""
    edited_steps: list[LocatorStep | None] = list(steps)
    try:
        # From right to left, so that the remaining spans stay valid.
        for repair in reversed(repairs):
            _repair_segment(steps, edited_steps, repair, dialect)
    except _UnsupportedSyntaxError:
        return None
    return tuple(step for step in edited_steps if step is not None)


def _repair_segment(
    steps: LocatorSteps, edited_steps: list[LocatorStep | None], repair: SegmentRepair, dialect: Dialect
) -> None:
    segment = repair.segment
    fixes = [] if repair.is_dropped else sorted(repair.fixes, key=_get_source_offset, reverse=True)
    for fix in fixes:
        if (step := edited_steps[fix.old.step_index]) is not None:
            edited_steps[fix.old.step_index] = _apply_fix(steps[fix.old.step_index], step, fix, dialect)
    step = edited_steps[segment.step_index]
    compounds = get_compounds(steps[segment.step_index])
    compound_index = next(
        (compound_index for compound_index, compound in enumerate(compounds) if compound == segment.compound), None
    )
    if repair.is_dropped:
        for constraint in segment.constraints:
            if constraint.step_index != segment.step_index and is_narrowing_step(steps[constraint.step_index]):
                edited_steps[constraint.step_index] = None
        edited_steps[segment.step_index] = (
            None if step is None or compound_index is None else _remove_compound(step, compound_index)
        )
    elif repair.is_child_relaxed and step is not None and compound_index:
        if len(get_compounds(step)) <= compound_index:
            raise _UnsupportedSyntaxError
        previous_compound, current_compound = get_compounds(step)[compound_index - 1 : compound_index + 1]
        edited_steps[segment.step_index] = _replace_span(
            step,
            SelectorSpan(previous_compound.span.end, current_compound.span.start),
            _get_descendant_combinator(step),
        )


def _get_source_offset(fix: ConstraintFix) -> int:
    """Return the offset of the fixed condition. A step's argument, such as the text of `contains`, sorts last."""
    return fix.old.condition.span.start if fix.old.condition else MAX_SELECTOR_LENGTH


def _remove_compound(step: LocatorStep, compound_index: int) -> LocatorStep | None:
    spans = [compound.span for compound in get_compounds(step)]
    if len(spans) <= 1 or compound_index >= len(spans):
        return None
    if compound_index == 0:
        return _replace_span(step, SelectorSpan(spans[0].start, spans[1].start), "")
    if compound_index == len(spans) - 1:
        return _replace_span(step, SelectorSpan(spans[compound_index - 1].end, spans[compound_index].end), "")
    return _replace_span(
        step,
        SelectorSpan(spans[compound_index - 1].end, spans[compound_index + 1].start),
        _get_descendant_combinator(step),
    )


def _get_descendant_combinator(step: LocatorStep) -> str:
    return "//" if isinstance(step, XPath) else " "


def _get_selector_source(step: LocatorStep) -> str:
    return step.expression if isinstance(step, XPath) else cast(Css | Contains | Traverse, step).selector


def _replace_span(step: LocatorStep, span: SelectorSpan, replacement: str) -> LocatorStep:
    old_source = _get_selector_source(step)
    new_source = span.replace_text(old_source, replacement)
    if not new_source.strip() and isinstance(step, Css | XPath):
        raise _UnsupportedSyntaxError
    if isinstance(step, XPath):
        return XPath(new_source, step.original_syntax.replace(old_source, new_source))
    if not isinstance(step, Css):
        return replace(cast(Contains | Traverse, step), selector=new_source)
    if step.original_syntax.partition("=")[0] not in ATTRIBUTE_ENGINES:
        return Css(new_source, step.original_syntax.replace(old_source, new_source))
    conditions = [condition for compound in get_compounds(Css(new_source)) for condition in compound.conditions]
    if len(conditions) == 1:
        condition = conditions[0]
        if (
            condition.name in ATTRIBUTE_ENGINES
            and condition.operator == "="
            and re.fullmatch(r"[\w .:-]+", condition.value)
        ):
            return Css(new_source, f"{condition.name}={condition.value}")
    return Css(new_source)


def _apply_fix(
    original_step: LocatorStep, step: LocatorStep, fix: ConstraintFix, dialect: Dialect
) -> LocatorStep | None:
    if fix.old.condition is None:
        return _apply_argument_fix(step, fix, dialect)
    # Removing one term of an XPath predicate changes the span of the adjacent term, so the step is parsed again.
    matching_conditions = (
        current_condition
        for original_compound, current_compound in zip(get_compounds(original_step), get_compounds(step), strict=False)
        for original_condition, current_condition in zip(
            original_compound.conditions, current_compound.conditions, strict=False
        )
        if original_condition == fix.old.condition
    )
    if (condition := next(matching_conditions, None)) is None:
        raise _UnsupportedSyntaxError
    if isinstance(step, XPath):
        return _replace_span(step, condition.span, _format_xpath_condition(step.expression, condition, fix))
    return _replace_span(
        step,
        condition.span,
        _format_css_condition(_get_selector_source(step), condition, fix, dialect) if fix.new else "",
    )


def _edit_condition(source: str, condition: SelectorCondition, name: str | None, value: str | None) -> str:
    """Return the source of `condition` with `name` and `value` substituted, unless they are None."""
    text = source[: condition.span.end]
    text = text if value is None else condition.value_span.replace_text(text, value)
    text = text if name is None else condition.name_span.replace_text(text, name)
    return text[condition.span.start :]


def _format_css_condition(source: str, condition: SelectorCondition, fix: ConstraintFix, dialect: Dialect) -> str:
    old, new = fix.old, cast(Constraint, fix.new)
    first_character = condition.value_span.extract_text(source)[:1]
    quote = "'" if first_character == "'" else '"'
    is_unquoted = first_character != quote and is_plain_identifier(new.value)
    value = new.value if is_unquoted else quote_css_string(new.value, quote)
    value_edit = None if new.value == old.value else value
    if new.subject == "tag":
        return escape_css_identifier(new.value)
    if new.subject == "position":
        return f":nth-{'of-type' if condition.name.endswith('of-type') else 'child'}({int(new.value) + 1})"
    if condition.kind == "attribute" and new.subject == "attribute":
        name = None if new.attribute == old.attribute else escape_css_identifier(new.attribute)
        text = _edit_condition(source, condition, name, value_edit)
        return text if new.operator == old.operator else text.replace(old.operator, new.operator, 1)
    if new.subject == "attribute":
        prefix = {("id", "="): "#", ("class", "~="): "."}.get((new.attribute, new.operator))
        if prefix and is_plain_identifier(new.value):
            return prefix + new.value
        return format_css_attribute(new.attribute, new.value, new.operator)
    if (new.subject, new.operator) == (old.subject, old.operator):
        return _edit_condition(source, condition, None, value_edit)
    api = dialect.api
    substring_pseudo_class = api.has_text_pseudo_class if new.subject == "has-text" else api.own_text_pseudo_class
    pseudo_class = {"*=": substring_pseudo_class, "=": api.exact_text_pseudo_class}.get(new.operator)
    if pseudo_class is None:
        raise _UnsupportedSyntaxError
    return f":{pseudo_class}({quote_css_string(new.value, quote)})"


def _format_xpath_condition(source: str, condition: SelectorCondition, fix: ConstraintFix) -> str:
    old, new = fix.old, fix.new
    if old.subject == "tag":
        return new.value if new else "*"
    if new is None:
        return ""
    quote = "'" if "'" in condition.value_span.extract_text(source)[:1] else '"'
    value = quote_xpath_string(new.value, quote)
    if new.subject == "position":
        return _edit_condition(source, condition, None, str(int(new.value) + 1))
    if condition.kind == "class" and new.attribute == "class":
        return _edit_condition(source, condition, None, new.value)
    if (new.subject, new.operator) == (old.subject, old.operator):
        name = None if new.attribute == old.attribute else new.attribute
        return _edit_condition(source, condition, name, None if new.value == old.value else value)
    subject = f"@{new.attribute}" if new.subject == "attribute" else "normalize-space()"
    predicates = {
        "=": f"{subject}={value}",
        "*=": f"contains({subject}, {value})",
        "^=": f"starts-with({subject}, {value})",
    }
    if new.operator not in predicates:
        raise _UnsupportedSyntaxError
    old_source = condition.span.extract_text(source)
    if old_source.startswith("["):
        return f"[{predicates[new.operator]}]"
    return (
        f" and {predicates[new.operator]}" if re.match(r"\s*and\b", old_source) else f"{predicates[new.operator]} and "
    )


def _apply_argument_fix(step: LocatorStep, fix: ConstraintFix, dialect: Dialect) -> LocatorStep | None:
    old, new = fix.old, fix.new
    match step:
        case Role():
            return _apply_role_fix(step, old, new)
        case GetBy() if new:
            new_step = GetBy(cast(QueryKind, new.subject), new.match, all_matches=step.all_matches)
            return (
                replace(new_step, original_syntax=_format_text_engine(step, new_step, dialect))
                if step.original_syntax
                else new_step
            )
        case Contains() if new and new.subject == old.subject:
            return replace(step, match=_convert_exact_to_pattern(new.match))
        case Contains() if not new and step.selector:
            return Css(step.selector)
        case Filter() if new:
            return Filter(has_text=_convert_exact_to_pattern(new.match))
        case _ if not new and is_narrowing_step(step):
            return None
    raise _UnsupportedSyntaxError


def _convert_exact_to_pattern(matcher: TextMatcher) -> TextMatcher:
    """Return an exact `matcher` as an anchored pattern, because `hasText` and `contains` have no exact option."""
    return Pattern(f"^{escape_regex(matcher.value)}$") if isinstance(matcher, Text) and matcher.exact else matcher


def _apply_role_fix(step: Role, old: Constraint, new: Constraint | None) -> Role:
    if old.subject == "level":
        states = {**dict(step.states), "level": int(new.value) if new and new.value.isdecimal() else 0}
        fixed_step = replace(step, states=tuple(state for state in sorted(states.items()) if state != ("level", 0)))
        value = new.value if new else None
    elif old.subject == "name":
        fixed_step = replace(step, name=new.match if new else None)
        value = _format_role_name(step.original_syntax, new.match) if new else None
    elif new:
        return replace(
            step, role=new.value, original_syntax=re.sub(r"(?<==)\s*\w+", new.value, step.original_syntax, count=1)
        )
    else:
        raise _UnsupportedSyntaxError
    option = next(
        (
            option_match
            for option_match in OPTION_PATTERN.finditer(step.original_syntax)
            if option_match["name"] == old.subject
        ),
        None,
    )
    if option is None:
        return fixed_step
    operator = "*=" if new and new.subject == "name" and new.operator == "*=" else "="
    option_source = f"[{old.subject}{operator}{value}]" if value else ""
    return replace(
        fixed_step, original_syntax=SelectorSpan(*option.span()).replace_text(step.original_syntax, option_source)
    )


def _format_role_name(original_syntax: str, matcher: TextMatcher) -> str:
    if isinstance(matcher, Pattern):
        return format_pattern_body(matcher)
    return quote_engine_string(matcher.value, "'" if "='" in original_syntax else '"') + ("" if matcher.exact else " i")


def _format_text_engine(old: GetBy, new: GetBy, dialect: Dialect) -> str:
    """Return `new` in the syntax of the `text=` engine, with the quote style of `old`."""
    if new.by == "text" and isinstance(new.match, Text) and new.match.exact:
        engine = "text=" if old.original_syntax.startswith("text") else ""
        return engine + quote_engine_string(new.match.value, "'" if old.original_syntax.endswith("'") else '"')
    selector = dialect.api.format_plain_selector(Locator((new,))) if new.by == "text" else None
    if selector is None:
        raise _UnsupportedSyntaxError
    return selector
