"""Estimates which observed elements a locator matches.

The estimate only ranks candidate locators; the runner's result is authoritative. A constraint that cannot be evaluated
from an observation counts as satisfied.
"""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from locator_healer.core.observation import Element
from locator_healer.locators.constraints import Constraint, PathSegment, get_path_segments
from locator_healer.locators.element_tree import ElementTree
from locator_healer.locators.evaluation import create_value_getter, create_value_predicate, get_attribute_name
from locator_healer.locators.model import Dialect, Locator, LocatorSteps
from locator_healer.locators.syntax.structure import Relation

MAX_NEIGHBORS = 200
"""The maximum number of siblings or descendants that are examined per element."""
MAX_ANCESTORS = 40
MAX_OBSERVED_TEXT_LENGTH = 160
"""An observed text of this length may be truncated."""


class PageIndex(ElementTree):
    def __init__(self, elements: Sequence[Element], dialect: Dialect) -> None:
        super().__init__(elements)
        self.dialect = dialect
        self._value_indexes: dict[tuple[str, str], dict[str | None, list[int]]] = {}
        self._matches_by_constraint: dict[Constraint, frozenset[int] | None] = {}
        self._matches_by_constraints: dict[tuple[Constraint, ...], list[int]] = {}

    def get_ancestors(self, element_index: int) -> list[int]:
        """Return the indexes of at most `MAX_ANCESTORS` ancestors, nearest first."""
        return list(islice(self.iter_ancestors(element_index), MAX_ANCESTORS))

    def get_related_elements(self, element_index: int, relation: Relation) -> Iterable[int]:
        """Return the indexes of the elements that have `relation` to `element_index`, nearest first."""
        if relation in ("parent", "ancestor"):
            return self.get_ancestors(element_index)[: 1 if relation == "parent" else None]
        if relation == "child":
            return self.child_indexes[element_index]
        if relation in ("descendant", "or"):
            return self.get_descendants(element_index)[:MAX_NEIGHBORS]
        siblings = self.child_indexes[self.parent_indexes[element_index]]
        position = bisect_left(siblings, element_index)
        limit = 1 if relation in ("next", "previous") else MAX_NEIGHBORS
        if relation in ("next", "later"):
            return siblings[position + 1 : position + 1 + limit]
        return reversed(siblings[max(0, position - limit) : position])

    def find_text_leaves(self, element_index: int) -> Iterator[int]:
        """Yield the indexes of the innermost elements with text in the subtree of `element_index`."""
        for index in (element_index, *self.get_related_elements(element_index, "descendant")):
            children = islice(self.child_indexes[index], MAX_NEIGHBORS)
            if self.elements[index].text and not any(self.elements[child].text for child in children):
                yield index

    def get_actual_value(self, constraint: Constraint, element_index: int) -> str | None:
        """Return the element's value of the property that `constraint` tests, or None if it has none."""
        return create_value_getter(constraint, self.dialect)(self.elements[element_index])

    def is_constraint_satisfied(self, constraint: Constraint, element_index: int) -> bool:
        matches = self.find_by_constraint(constraint)
        return matches is None or element_index in matches

    def find_by_constraint(self, constraint: Constraint) -> frozenset[int] | None:
        """Return the indexes of the elements that satisfy `constraint`, or None if it cannot be evaluated."""
        if constraint not in self._matches_by_constraint:
            matches = self._evaluate_constraint(constraint)
            self._matches_by_constraint[constraint] = None if matches is None else frozenset(matches)
        return self._matches_by_constraint[constraint]

    def find_by_steps(self, steps: LocatorSteps) -> Sequence[int]:
        return self._match_path(get_path_segments(Locator(steps)))

    def is_unique_match(self, steps: LocatorSteps, element_index: int) -> bool:
        matches = self.find_by_steps(steps)
        return len(matches) == 1 and matches[0] == element_index

    def match_segment(self, origins: Sequence[int] | None, segment: PathSegment) -> Sequence[int]:
        """Return the elements that `segment` matches from `origins`, or from the document if `origins` is None."""
        candidates = self._find_by_constraints(segment.constraints)
        matches = candidates if origins is None else self._filter_reachable(origins, segment.relation, candidates)
        for constraint in segment.constraints:
            if constraint.subject == "nth" and constraint.value:
                index = int(constraint.value)
                matches = matches[index:][:1] if -index <= len(matches) else []
        return matches

    def _match_path(self, segments: Sequence[PathSegment]) -> Sequence[int]:
        matches: Sequence[int] | None = None
        for segment in segments:
            if any(constraint.subject == "opaque" for constraint in segment.constraints):
                matches = None
                continue
            matches = self.match_segment(matches, segment)
        return range(len(self.elements)) if matches is None else matches

    def _find_by_constraints(self, constraints: tuple[Constraint, ...]) -> list[int]:
        if constraints not in self._matches_by_constraints:
            match_sets = sorted(
                (matches for constraint in constraints if (matches := self.find_by_constraint(constraint)) is not None),
                key=len,
            )
            self._matches_by_constraints[constraints] = sorted(
                match_sets[0].intersection(*match_sets[1:]) if match_sets else range(len(self.elements))
            )
        return self._matches_by_constraints[constraints]

    def _filter_reachable(self, origins: Sequence[int], relation: Relation, candidates: list[int]) -> list[int]:
        if relation != "descendant":
            return sorted(
                {index for origin in origins for index in self.get_related_elements(origin, relation)} & set(candidates)
            )
        matches: list[int] = []
        last_covered_index = -1
        for origin in origins:
            if origin > last_covered_index:
                last_covered_index = self.last_descendant_indexes[origin]
                matches += candidates[bisect_right(candidates, origin) : bisect_right(candidates, last_covered_index)]
        return matches

    def _evaluate_constraint(self, constraint: Constraint) -> Iterable[int] | None:
        if constraint.subject == "visible":
            return (index for index, element in enumerate(self.elements) if element.visible)
        if constraint.subject == "position":
            return self._find_by_position(constraint) if constraint.value else None
        if constraint.subject == "has":
            if not constraint.inner_segments or constraint.inner_segments[0].relation not in ("descendant", "child"):
                return None
            return self._collect_ancestors(self._match_path(constraint.inner_segments))
        predicate = create_value_predicate(constraint)
        if predicate is None:
            return None
        matches = {
            index
            for value, indexes in self._get_value_index(constraint).items()
            if predicate(value)
            for index in indexes
        }
        if constraint.subject == "role":
            return (index for index in matches if self.elements[index].visible and self.elements[index].exposed)
        if constraint.subject == "text":
            return matches - {self.parent_indexes[index] for index in matches}
        if constraint.subject == "has-text" and constraint.operator != "=":
            # The truncated text of an ancestor may have lost the part that matches.
            return matches | {
                index
                for index in self._collect_ancestors(matches)
                if len(self.elements[index].text) >= MAX_OBSERVED_TEXT_LENGTH - 1
            }
        return matches

    def _collect_ancestors(self, element_indexes: Iterable[int]) -> set[int]:
        ancestors: set[int] = set()
        for element_index in element_indexes:
            parent = self.parent_indexes[element_index]
            while parent is not None and parent not in ancestors:
                ancestors.add(parent)
                parent = self.parent_indexes[parent]
        return ancestors

    def _find_by_position(self, constraint: Constraint) -> Iterator[int]:
        position = int(constraint.value)
        is_of_type = is_of_type_position(constraint)
        for siblings in list(self.child_indexes.values()):
            siblings_by_tag: dict[str, list[int]] = defaultdict(list)
            for element_index in siblings:
                siblings_by_tag[self.elements[element_index].tag if is_of_type else ""].append(element_index)
            yield from (group[position] for group in siblings_by_tag.values() if -len(group) <= position < len(group))

    def _get_value_index(self, constraint: Constraint) -> dict[str | None, list[int]]:
        """Return the element indexes, grouped by their value of the property that `constraint` tests."""
        key = (constraint.subject, constraint.attribute)
        if key not in self._value_indexes:
            indexes_by_value = self._value_indexes[key] = defaultdict(list)
            for element_index, value in enumerate(map(create_value_getter(constraint, self.dialect), self.elements)):
                indexes_by_value[value].append(element_index)
        return self._value_indexes[key]

    def get_attribute_name(self, constraint: Constraint) -> str:
        return get_attribute_name(constraint, self.dialect)


def is_of_type_position(constraint: Constraint) -> bool:
    return constraint.condition is not None and constraint.condition.name.endswith("of-type")
