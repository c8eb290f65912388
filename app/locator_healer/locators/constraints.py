"""Decomposes a locator into path segments with one constraint per condition, each with its source span."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Literal

from locator_healer.locators.model import (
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
from locator_healer.locators.syntax.css import parse_css
from locator_healer.locators.syntax.structure import MAX_NESTING, CompoundSelector, Relation, SelectorCondition
from locator_healer.locators.syntax.xpath import parse_xpath

type TextKind = Literal["name", "label", "placeholder", "alt", "title", "display-value", "text", "has-text"]
"""`name` is the accessible name. `text` is the element's own text; `has-text` includes its descendants."""
type ConstraintSubject = (
    TextKind
    | Literal[
        "tag", "role", "level", "test-id", "attribute", "has", "visible", "position", "nth", "frame", "opaque", "other"
    ]
)
"""`position` counts siblings and `nth` counts matches. `opaque` is an alias or a custom engine."""

TEXT_SUBJECTS: frozenset[ConstraintSubject] = frozenset(
    {"name", "label", "placeholder", "alt", "title", "display-value", "text", "has-text"}
)
USER_FACING_ATTRIBUTES = ("aria-label", "title", "placeholder", "alt", "value")
# The HTML standard makes CSS selectors compare the values of these attributes case-insensitively.
_CASE_INSENSITIVE_ATTRIBUTES = frozenset({
    "accept", "accept-charset", "align", "alink", "axis", "bgcolor", "charset", "checked", "clear", "codetype",
    "color", "compact", "declare", "defer", "dir", "direction", "disabled", "enctype", "face", "frame", "hreflang",
    "http-equiv", "lang", "language", "link", "media", "method", "multiple", "nohref", "noresize", "noshade",
    "nowrap", "readonly", "rel", "rev", "rules", "scope", "scrolling", "selected", "shape", "target", "text", "type",
    "valign", "valuetype", "vlink",
})  # fmt: skip
_RELATION_BY_TRAVERSAL: dict[str, Relation] = {
    "children": "child",
    "parent": "parent",
    "next": "next",
    "prev": "previous",
    **dict.fromkeys(("parents", "parentsUntil", "closest"), "ancestor"),
    **dict.fromkeys(("nextAll", "nextUntil", "siblings"), "later"),
    **dict.fromkeys(("prevAll", "prevUntil"), "earlier"),
}


@dataclass(frozen=True, slots=True)
class Constraint:
    subject: ConstraintSubject
    value: str = ""
    operator: str = "="
    """See `SelectorCondition.operator`."""
    attribute: str = ""
    ignore_case: bool = False
    inner_segments: tuple[PathSegment, ...] = ()
    step_index: int = field(default=0, compare=False)
    condition: SelectorCondition | None = field(default=None, compare=False)
    """None if the constraint comes from the step's arguments and not from a selector string."""

    @property
    def match(self) -> TextMatcher:
        if self.operator == "matches":
            return Pattern(self.value, "i" if self.ignore_case else "")
        return Text(self.value, exact=self.operator == "=")


@dataclass(frozen=True, slots=True)
class PathSegment:
    """The constraints on one element of the path."""

    relation: Relation
    constraints: tuple[Constraint, ...]
    step_index: int = field(default=0, compare=False)
    compound: CompoundSelector | None = field(default=None, compare=False)


@lru_cache(maxsize=1024)
def get_path_segments(locator: Locator, depth: int = 0) -> tuple[PathSegment, ...]:
    """Return the segments from the outermost to the target. Of alternatives (`a, b`, `or`), only the first is used."""
    if depth > MAX_NESTING:
        return ()
    segments: list[PathSegment] = []
    for step_index, step in enumerate(locator.steps):
        if is_narrowing_step(step):
            last = segments[-1] if segments else PathSegment("descendant", (), step_index)
            segments[-1:] = [
                replace(last, constraints=(*last.constraints, *_iter_narrowing_constraints(step, step_index, depth)))
            ]
        else:
            segments += _build_step_segments(step, step_index, depth)
    return tuple(segments)


def is_narrowing_step(step: LocatorStep) -> bool:
    """Return whether `step` adds a constraint on the current element instead of moving to another element."""
    if isinstance(step, Traverse):
        return step.name not in _RELATION_BY_TRAVERSAL
    return isinstance(step, Filter | Nth | Combine | EnterFrame)


def get_compounds(step: LocatorStep) -> tuple[CompoundSelector, ...]:
    """Return the compound selectors in the CSS or XPath of `step`; empty if it has neither."""
    if isinstance(step, XPath):
        return parse_xpath(step.expression)
    return parse_css(step.selector) if isinstance(step, Css | Contains | Traverse) else ()


def iter_constraints(segment: PathSegment) -> Iterator[Constraint]:
    """Yield the constraints of `segment`, including those nested in `has`."""
    for constraint in segment.constraints:
        yield constraint
        for inner_segment in constraint.inner_segments:
            yield from iter_constraints(inner_segment)


def list_constraints(steps: Sequence[LocatorStep]) -> list[Constraint]:
    """Return the constraints of all segments of `steps`, including those nested in `has`."""
    segments = get_path_segments(Locator(tuple(steps)))
    return [constraint for segment in segments for constraint in iter_constraints(segment)]


def get_target_segment(steps: Sequence[LocatorStep]) -> PathSegment:
    """Return the last segment of `steps`, or one without constraints if there is none."""
    segments = get_path_segments(Locator(tuple(steps)))
    return segments[-1] if segments else PathSegment("descendant", ())


def is_text_constraint(constraint: Constraint) -> bool:
    """Return whether `constraint` tests text that is displayed or announced to the user."""
    return constraint.subject in TEXT_SUBJECTS or constraint.attribute in USER_FACING_ATTRIBUTES


def is_positional_constraint(constraint: Constraint) -> bool:
    """Return whether `constraint` selects by position, including grid attributes such as `aria-rowindex`."""
    return constraint.subject in ("nth", "position") or (
        constraint.attribute.endswith(("index", "posinset")) and "tab" not in constraint.attribute
    )


def create_text_constraint(
    subject: ConstraintSubject, matcher: TextMatcher, step_index: int = 0, *, match_case: bool = False
) -> Constraint:
    if isinstance(matcher, Pattern):
        return Constraint(subject, matcher.source, "matches", ignore_case="i" in matcher.flags, step_index=step_index)
    operator = "=" if matcher.exact else "*="
    return Constraint(
        subject, matcher.value, operator, ignore_case=not (matcher.exact or match_case), step_index=step_index
    )


def _build_step_segments(step: LocatorStep, step_index: int, depth: int) -> list[PathSegment]:
    match step:
        case Role():
            constraints = [Constraint("role", step.role, step_index=step_index)]
            if step.name:
                constraints.append(create_text_constraint("name", step.name, step_index))
            constraints += [
                Constraint("level", str(value), step_index=step_index) for name, value in step.states if name == "level"
            ]
            return [PathSegment("descendant", tuple(constraints), step_index)]
        case GetBy():
            return [PathSegment("descendant", (create_text_constraint(step.by, step.match, step_index),), step_index)]
        case Engine():
            return [PathSegment("descendant", (Constraint("opaque", step_index=step_index),), step_index)]
    *outer_segments, last = _build_selector_segments(step, step_index, depth) or [
        PathSegment("descendant", (), step_index)
    ]
    if isinstance(step, Contains):
        subject: ConstraintSubject = "has-text" if step.selector else "text"
        text_constraint = create_text_constraint(subject, step.match, step_index, match_case=step.match_case)
        last = replace(last, constraints=(*last.constraints, text_constraint))
    if isinstance(step, Traverse):
        return [replace(last, relation=_RELATION_BY_TRAVERSAL[step.name])]
    return [*outer_segments, last]


def _build_selector_segments(step: LocatorStep, step_index: int, depth: int) -> list[PathSegment]:
    segments = []
    for compound in get_compounds(step):
        if compound.relation == "or":
            break
        if [condition.name for condition in compound.conditions] != ["scope"]:
            constraints = tuple(
                _build_constraint(condition, step, step_index, depth) for condition in compound.conditions
            )
            segments.append(PathSegment(compound.relation, constraints, step_index, compound))
    return segments


def _build_constraint(condition: SelectorCondition, step: LocatorStep, step_index: int, depth: int) -> Constraint:
    subject: ConstraintSubject = "other"
    inner_segments: tuple[PathSegment, ...] = ()
    match condition.kind:
        case "id" | "class" | "attribute":
            subject = "attribute"
        case "text":
            subject = "has-text" if condition.name in ("has-text", "contains", ".") else "text"
        case "position":
            subject = "nth" if condition.name in ("eq", "nth", "first", "last", "group") else "position"
        case "has":
            subject = "has"
            inner_step = XPath(condition.value) if isinstance(step, XPath) else Css(condition.value)
            inner_segments = get_path_segments(Locator((inner_step,)), depth + 1)
        case "tag":
            subject = "tag"
        case "other" if condition.name == "visible":
            subject = "visible"
    attribute = condition.name if subject == "attribute" else ""
    operator = condition.operator if subject == "attribute" else condition.operator or "="
    ignore_case = condition.ignore_case
    if attribute in _CASE_INSENSITIVE_ATTRIBUTES and not isinstance(step, XPath):
        ignore_case = condition.case_flag != "s"
    return Constraint(subject, condition.value, operator, attribute, ignore_case, inner_segments, step_index, condition)


def _iter_narrowing_constraints(step: LocatorStep, step_index: int, depth: int) -> Iterator[Constraint]:
    match step:
        case Nth():
            yield Constraint("nth", str(step.index), step_index=step_index)
        case EnterFrame():
            yield Constraint("frame", step_index=step_index)
        case Filter():
            if step.has_text:
                yield create_text_constraint("has-text", step.has_text, step_index)
            if step.has:
                yield Constraint("has", inner_segments=get_path_segments(step.has, depth + 1), step_index=step_index)
            if step.visible:
                yield Constraint("visible", step_index=step_index)
        case Combine(operator="and"):
            for segment in get_path_segments(step.other, depth + 1)[-1:]:
                yield from (
                    replace(constraint, step_index=step_index, condition=None) for constraint in segment.constraints
                )
        case Traverse(name="filter"):
            for segment in _build_selector_segments(step, step_index, depth)[-1:]:
                yield from segment.constraints
