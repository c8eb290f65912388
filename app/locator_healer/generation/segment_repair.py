"""Repairs in the old locator's style: each path segment is compared with the target or a related element."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from operator import mul

from locator_healer.generation.constraint_fixes import (
    MIN_RENAME_SIMILARITY,
    ConstraintFix,
    compute_token_similarity,
    find_constraint_fixes,
)
from locator_healer.generation.row_references import find_text_container
from locator_healer.generation.selector_rewrite import SegmentRepair, apply_segment_repairs
from locator_healer.locators.constraints import TEXT_SUBJECTS, Constraint, PathSegment, get_path_segments
from locator_healer.locators.model import Locator, LocatorSteps
from locator_healer.locators.page_index import PageIndex
from locator_healer.locators.row_keys import get_row_keys
from locator_healer.locators.syntax.structure import Relation

MAX_CONSTRAINTS = 60
"""A locator with more constraints and segments than this is replaced instead of repaired."""

_INVERSE_RELATIONS: dict[Relation, Relation] = {
    "descendant": "ancestor",
    "child": "ancestor",
    "next": "previous",
    "later": "earlier",
    "previous": "next",
    "earlier": "later",
    "parent": "child",
    "ancestor": "descendant",
}
_WEIGHT_BY_SUBJECT = {"tag": 0.3, "position": 0.1, "level": 0.1, "visible": 0.1, "has-text": 3.0, "has": 2.0}
_MIN_FIT_SCORE = 0.5
_MAX_FIXES_PER_CONSTRAINT = 4


@dataclass(frozen=True, slots=True)
class SegmentAlignment:
    """One segment of the old locator and the element on the current page that corresponds to it."""

    segment: PathSegment
    element_index: int | None
    """None if no element fits the segment."""
    fix_options: tuple[Sequence[ConstraintFix], ...] = ()
    """The fixes for each unsatisfied constraint, best first."""
    is_child_relaxed: bool = False

    @property
    def best_repair(self) -> SegmentRepair:
        best_fixes = tuple(fixes[0] for fixes in self.fix_options)
        return SegmentRepair(self.segment, best_fixes, self.element_index is None, self.is_child_relaxed)


def align_segments(page_index: PageIndex, steps: LocatorSteps, element_index: int) -> list[SegmentAlignment]:
    """Return one alignment per segment of `steps`, from the outermost to the target at `element_index`."""
    segments = get_path_segments(Locator(steps))
    if not segments or sum(len(segment.constraints) + 1 for segment in segments) > MAX_CONSTRAINTS:
        return []
    alignments = [
        SegmentAlignment(segments[-1], element_index, _find_fix_options(page_index, segments[-1], element_index))
    ]
    inner_index, relation = element_index, segments[-1].relation
    for segment in reversed(segments[:-1]):
        outer_index = _find_best_fit(page_index, segment, inner_index, relation)
        if outer_index is None:
            alignments.insert(0, SegmentAlignment(segment, None))
            relation = "descendant"
            continue
        if relation == "child" and outer_index != page_index.parent_indexes[inner_index]:
            alignments[0] = replace(alignments[0], is_child_relaxed=True)
        fix_options = _find_fix_options(page_index, segment, outer_index)
        alignments.insert(0, SegmentAlignment(segment, outer_index, fix_options))
        inner_index, relation = outer_index, segment.relation
    return alignments


def generate_repairs(
    page_index: PageIndex, steps: LocatorSteps, alignments: Sequence[SegmentAlignment], *, allow_unscoped: bool = False
) -> Iterator[tuple[LocatorSteps, list[SegmentRepair]]]:
    """Yield the most likely repair with its plan, then those that differ from it in one choice.

    `allow_unscoped` includes repairs that drop the scope of a position, for a caller that adds a new scope.
    """
    if not alignments:
        return
    best_plan = [alignment.best_repair for alignment in alignments]
    plans = [best_plan]
    for segment_index, alignment in reversed(list(enumerate(alignments))):
        for variant in _generate_variants(page_index, alignments, segment_index, is_target=alignment is alignments[-1]):
            plans.append([*best_plan[:segment_index], variant, *best_plan[segment_index + 1 :]])
    for plan in plans:
        plan = [replace(repair, is_dropped=True) if _removes_identity(repair) else repair for repair in plan]
        if plan[-1].is_dropped or (not allow_unscoped and _drops_position_scope(page_index, plan)):
            continue
        if repaired_steps := apply_segment_repairs(steps, plan, page_index.dialect):
            yield repaired_steps, plan


def _drops_position_scope(page_index: PageIndex, plan: Sequence[SegmentRepair]) -> bool:
    """Return whether `plan` keeps an `nth` and drops a segment that limited the matches that it counts."""
    is_unscoped = False
    for repair in plan:
        removed_constraints = [fix.old for fix in repair.fixes if fix.new is None]
        if repair.is_dropped:
            is_unscoped = True
        elif is_unscoped and any(
            constraint.subject == "nth" and constraint not in removed_constraints
            for constraint in repair.segment.constraints
        ):
            return True
        else:
            # A segment that is unique on the page is a scope by itself; one reduced to its tag is not.
            new_constraints = [fix.new for fix in repair.fixes if fix.new]
            old_constraints = [fix.old for fix in repair.fixes]
            constraints = (
                *(constraint for constraint in repair.segment.constraints if constraint not in old_constraints),
                *new_constraints,
            )
            is_widened = is_unscoped or (
                bool(removed_constraints) and all(constraint.subject == "tag" for constraint in constraints)
            )
            is_unscoped = (
                is_widened and len(page_index.match_segment(None, PathSegment("descendant", constraints))) != 1
            )
    return False


def _generate_variants(
    page_index: PageIndex, alignments: Sequence[SegmentAlignment], segment_index: int, *, is_target: bool
) -> Iterator[SegmentRepair]:
    alignment = alignments[segment_index]
    best_repair = alignment.best_repair
    for fix_index, fixes in enumerate(alignment.fix_options):
        for fix in fixes[1:_MAX_FIXES_PER_CONSTRAINT]:
            yield replace(best_repair, fixes=(*best_repair.fixes[:fix_index], fix, *best_repair.fixes[fix_index + 1 :]))
    if alignment.element_index is None:
        inner_indexes = [inner.element_index for inner in alignments[segment_index:] if inner.element_index is not None]
        yield from _find_renamed_scope(page_index, alignment.segment, inner_indexes[0])
    elif alignment.fix_options and not is_target:
        yield replace(best_repair, is_dropped=True)
    for constraint in alignment.segment.constraints:
        if constraint.subject == "nth" and alignment.element_index is not None:
            yield replace(
                best_repair, fixes=(*best_repair.fixes, ConstraintFix(constraint, None, alignment.element_index))
            )


def _find_renamed_scope(page_index: PageIndex, segment: PathSegment, inner_index: int) -> Iterator[SegmentRepair]:
    """Yield a repair that maps a missing id or test id to that of the nearest ancestor that has one."""
    if any(constraint.subject in TEXT_SUBJECTS or constraint.subject == "has" for constraint in segment.constraints):
        return
    for outer_index in page_index.get_ancestors(inner_index):
        fixes = [_get_first_replacement(fixes) for fixes in _find_fix_options(page_index, segment, outer_index)]
        if fixes and all(fix.new and fix.similarity >= MIN_RENAME_SIMILARITY for fix in fixes):
            yield SegmentRepair(segment, tuple(fixes))
            return


def _get_first_replacement(fixes: Sequence[ConstraintFix]) -> ConstraintFix:
    return next((fix for fix in fixes if fix.new), fixes[0])


def _find_fix_options(
    page_index: PageIndex, segment: PathSegment, element_index: int
) -> tuple[Sequence[ConstraintFix], ...]:
    unsatisfied = [
        constraint for constraint in segment.constraints if not _is_satisfied(page_index, constraint, element_index)
    ]
    is_still_identified = any(
        _is_id_constraint(constraint) for constraint in segment.constraints if constraint not in unsatisfied
    )
    fix_options = []
    for constraint in unsatisfied:
        fixes = [
            fix
            for fix in find_constraint_fixes(page_index, constraint, element_index)
            if fix.new not in segment.constraints
        ]
        if constraint.subject == "tag" and is_still_identified:
            fixes.sort(key=lambda fix: fix.new is not None)
        fix_options.append(fixes)
    return tuple(fix_options)


def _is_satisfied(page_index: PageIndex, constraint: Constraint, element_index: int) -> bool:
    """Return whether the element satisfies `constraint`. A text query also accepts the text of a descendant."""
    return page_index.is_constraint_satisfied(constraint, element_index) or (
        constraint.subject == "text"
        and constraint.condition is None
        and page_index.is_constraint_satisfied(replace(constraint, subject="has-text"), element_index)
    )


def _is_id_constraint(constraint: Constraint) -> bool:
    return constraint.subject == "attribute" and (constraint.attribute == "id" or "test" in constraint.attribute)


def _removes_identity(repair: SegmentRepair) -> bool:
    """Return whether `repair` leaves its segment without any constraint that identifies an element."""
    removed = [fix.old for fix in repair.fixes if fix.new is None]
    remaining = [constraint for constraint in repair.segment.constraints if constraint not in removed]
    return bool(removed) and all(
        constraint.subject in ("nth", "position", "visible", "other") for constraint in remaining
    )


def _find_best_fit(page_index: PageIndex, segment: PathSegment, inner_index: int, relation: Relation) -> int | None:
    candidates = list(page_index.get_related_elements(inner_index, _INVERSE_RELATIONS.get(relation, "ancestor")))
    fit_scores = {
        outer_index: _compute_fit_score(page_index, segment, outer_index, inner_index) for outer_index in candidates
    }
    best_index = max(candidates, key=fit_scores.__getitem__, default=None)
    return best_index if best_index is not None and fit_scores[best_index] >= _MIN_FIT_SCORE else None


def _compute_fit_score(page_index: PageIndex, segment: PathSegment, element_index: int, inner_index: int) -> float:
    weights = [_WEIGHT_BY_SUBJECT.get(constraint.subject, 1.0) for constraint in segment.constraints]
    scores = [
        _compute_constraint_score(page_index, constraint, element_index, inner_index)
        for constraint in segment.constraints
    ]
    return sum(map(mul, weights, scores, strict=True)) / sum(weights) if weights else 1.0


def _compute_constraint_score(
    page_index: PageIndex, constraint: Constraint, element_index: int, inner_index: int
) -> float:
    if _is_satisfied(page_index, constraint, element_index):
        # Every ancestor up to the root contains a row's text, so containing it is not sufficient.
        is_container_text = constraint.subject == "has-text" and page_index.contains_element(element_index, inner_index)
        return 0.0 if is_container_text and find_text_container(page_index, constraint, inner_index) is None else 1.0
    if get_row_keys(page_index).find_renamed_token(constraint, element_index):
        return 1.0
    if constraint.subject in ("tag", "role", "position", "level"):
        return 0.0
    similarities = []
    for fix in find_constraint_fixes(page_index, constraint, element_index):
        if fix.new is None:
            continue
        if fix.new.value == constraint.value or constraint.subject == "has":
            similarities.append(fix.similarity)
        else:
            similarities.append(min(fix.similarity, compute_token_similarity(constraint.value, fix.new.value)))
    return 0.95 * max((value for value in similarities if value >= MIN_RENAME_SIMILARITY), default=0.0)
