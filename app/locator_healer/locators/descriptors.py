"""Syntax-independent descriptions of the elements on a locator's path."""

from dataclasses import dataclass
from typing import cast

from locator_healer.locators.constraints import TEXT_SUBJECTS, Constraint, PathSegment, TextKind, get_path_segments
from locator_healer.locators.model import Locator, TextMatcher
from locator_healer.locators.syntax.structure import Relation


@dataclass(frozen=True, slots=True)
class AttributeCondition:
    name: str
    operator: str
    """As in CSS: `=`, `*=`, `^=` and so on. Empty if only the attribute's presence is tested."""
    value: str
    ignore_case: bool = False


@dataclass(frozen=True, slots=True)
class TextCondition:
    kind: TextKind
    match: TextMatcher


@dataclass(frozen=True, slots=True)
class ElementDescriptor:
    relation: Relation = "descendant"
    """The relation to the element of the previous descriptor."""
    step_index: int = 0
    """The index of the step that introduced it."""
    tag: str = ""
    role: str = ""
    test_id: TextMatcher | None = None
    """From `getByTestId` and `findByTestId`. A test id in CSS or XPath is among the attributes."""
    ids: tuple[str, ...] = ()
    classes: tuple[str, ...] = ()
    attributes: tuple[AttributeCondition, ...] = ()
    texts: tuple[TextCondition, ...] = ()
    position: int | None = None
    """The zero-based index among siblings or matches. A negative index counts from the end."""
    is_positional: bool = False
    """Also true for positions that are not a single index, such as `:odd`."""
    required_descendants: tuple[ElementDescriptor, ...] = ()
    """From `has`."""
    is_opaque: bool = False
    """True for an alias or a custom engine, whose conditions are unknown."""
    is_frame: bool = False
    """True for an iframe whose document contains the subsequent elements."""


def get_element_descriptors(locator: Locator) -> tuple[ElementDescriptor, ...]:
    """Return one descriptor per path segment of `locator`, from the outermost to the target."""
    return tuple(map(_build_descriptor, get_path_segments(locator)))


def _build_descriptor(segment: PathSegment) -> ElementDescriptor:
    def get_constraints(*subjects: str) -> list[Constraint]:
        return [constraint for constraint in segment.constraints if constraint.subject in subjects]

    conditions = [
        AttributeCondition(constraint.attribute, constraint.operator, constraint.value, constraint.ignore_case)
        for constraint in get_constraints("attribute")
    ]
    # A condition with the `i` flag stays in `attributes`, the only field that can represent the flag.
    case_sensitive = [condition for condition in conditions if not condition.ignore_case]
    id_conditions = [condition for condition in case_sensitive if (condition.name, condition.operator) == ("id", "=")]
    role_conditions = [condition for condition in conditions if (condition.name, condition.operator) == ("role", "=")]
    class_conditions = [
        condition for condition in case_sensitive if condition.name == "class" and condition.operator in ("=", "~=")
    ]
    role_names = [constraint.value for constraint in get_constraints("role")]
    role_names += [
        condition.value.lower() if condition.ignore_case else condition.value for condition in role_conditions
    ]
    positions = get_constraints("position", "nth")
    return ElementDescriptor(
        segment.relation,
        segment.step_index,
        tag=next((constraint.value for constraint in get_constraints("tag")), ""),
        role=role_names[0] if role_names else "",
        test_id=next((constraint.match for constraint in get_constraints("test-id")), None),
        ids=tuple(condition.value for condition in id_conditions),
        classes=tuple(name for condition in class_conditions for name in condition.value.split()),
        attributes=tuple(
            condition for condition in conditions if condition not in id_conditions + role_conditions + class_conditions
        ),
        texts=tuple(
            TextCondition(cast(TextKind, constraint.subject), constraint.match)
            for constraint in get_constraints(*TEXT_SUBJECTS)
        ),
        position=next((int(constraint.value) for constraint in positions if constraint.value), None),
        is_positional=bool(positions),
        required_descendants=tuple(
            _build_descriptor(inner) for constraint in get_constraints("has") for inner in constraint.inner_segments
        ),
        is_opaque=bool(get_constraints("opaque")),
        is_frame=bool(get_constraints("frame")),
    )
