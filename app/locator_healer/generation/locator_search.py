"""Generates and scores the candidate locators for one element."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice, pairwise

from locator_healer.core.observation import Element
from locator_healer.generation.element_locators import generate_element_locators, generate_xpath_expressions
from locator_healer.generation.page_changes import describe_page_change
from locator_healer.generation.page_data import DataEvidence, PageDataFilter
from locator_healer.generation.row_references import find_row_references
from locator_healer.generation.scoping import ScopeGenerator, generate_shadow_root_locators, is_css_only, join_steps
from locator_healer.generation.segment_repair import align_segments, generate_repairs
from locator_healer.locators.calls import NotExpressibleError
from locator_healer.locators.constraints import (
    TEXT_SUBJECTS,
    Constraint,
    get_path_segments,
    get_target_segment,
    is_narrowing_step,
    is_text_constraint,
    iter_constraints,
    list_constraints,
)
from locator_healer.locators.model import (
    Contains,
    Css,
    Dialect,
    GetBy,
    Locator,
    LocatorStep,
    LocatorSteps,
    Nth,
    Role,
    Text,
    Traverse,
    XPath,
)
from locator_healer.locators.page_index import PageIndex
from locator_healer.locators.stability import MAX_STABLE_TEXT_LENGTH, compute_stability
from locator_healer.locators.syntax.selector_strings import quote_engine_string
from locator_healer.locators.volatility import extract_numbers

_GENERIC_TAGS_AND_ROLES = ("a", "button", "div", "img", "input", "li", "link", "listitem", "p", "span", "textbox", "ul")

# Added to a locator's stability score for ranking.
_SAME_STYLE_BONUS = 0.07
_KEPT_STEP_BONUS = 0.02
_PREFIX_ONLY_REPAIR_BONUS = 0.5
_DISPLAYED_VALUE_PENALTY = -0.4
_ROW_KEY_PENALTY = -0.35
_LONG_TEXT_PENALTY = -0.2
_ROW_TEXT_PENALTY = -0.08
_NEIGHBOR_TEXT_PENALTY = -0.2
_FIRST_MATCH_PENALTY = -0.4


class LocatorSearch:
    def __init__(
        self,
        element: Element,
        elements: Sequence[Element],
        old_locator: Locator,
        dialect: Dialect,
        evidence: DataEvidence | None = None,
    ) -> None:
        self.page_index = page_index = PageIndex(elements, dialect)
        self.element = element
        self.element_index = page_index.index_by_ref[element.ref]
        self.frame_steps = old_locator.frame.steps
        self.old_steps = old_locator.steps[len(self.frame_steps) :]
        self.alignments = align_segments(page_index, self.old_steps, self.element_index)
        segments = get_path_segments(Locator(self.old_steps))
        self.row_references = find_row_references(page_index, segments, self.element_index)
        self.page_change = describe_page_change(page_index, self.old_steps, self.alignments, self.element_index)
        old_constraints = list_constraints(self.old_steps)
        row_constraints = [reference.constraint for reference in self.row_references]
        self._data_filter = PageDataFilter(
            page_index, self.element_index, old_constraints + row_constraints, evidence or DataEvidence()
        )
        self.scope_generator = ScopeGenerator(page_index, self.element_index, self.is_stable)
        target = get_target_segment(self.old_steps)
        text_constraints = [
            constraint for constraint in iter_constraints(target) if constraint.subject in TEXT_SUBJECTS
        ]
        label_constraints = [
            constraint for constraint in target.constraints if constraint.attribute in ("title", "aria-label")
        ]
        self.old_texts = [
            constraint.value for constraint in text_constraints + label_constraints if constraint.operator != "matches"
        ]
        self.had_text_constraint = bool(text_constraints)
        self._old_text_values = {
            constraint.value for constraint in old_constraints if constraint.subject in ("name", "text", "has-text")
        }
        self.old_numbers = {number for constraint in old_constraints for number in extract_numbers(constraint.value)}

    def is_unique(self, steps: LocatorSteps) -> bool:
        return self.page_index.is_unique_match(steps, self.element_index)

    def is_stable(self, steps: LocatorSteps) -> bool:
        """Return whether `steps` add no page data, counter or icon glyph to the old locator."""
        return not any(map(self._data_filter.is_page_data, list_constraints(steps)))

    def depends_on_content(self, steps: LocatorSteps) -> bool:
        content_subjects = ("text", "has-text") if self.element.label else ("text", "has-text", "name")
        constraints = get_target_segment(steps).constraints
        return (
            bool(self.element.text)
            and not self.had_text_constraint
            and any(constraint.subject in content_subjects for constraint in constraints)
        )

    def is_allowed(self, steps: LocatorSteps) -> bool:
        try:
            self.page_index.dialect.api.build_calls(Locator(steps))
        except NotExpressibleError:
            return False
        if self.element.tag == "iframe" and _ends_with_selector(self.old_steps) and not _ends_with_selector(steps):
            return False  # Only `frameLocator` exists in every Playwright version, and it takes a selector.
        if not self.is_stable(steps):
            return False
        return (
            steps != self.old_steps
            and not _is_generic_locator(steps)
            and all(reference.is_preserved_by(steps) for reference in self.row_references)
        )

    def find_same_style_locators(self) -> list[tuple[LocatorSteps, float]]:
        """Return repairs of the old locator with their scores. A larger change never scores above a smaller one."""
        repaired = list(
            dict.fromkeys(steps for steps, _ in generate_repairs(self.page_index, self.old_steps, self.alignments))
        )
        matching = [steps for steps in repaired if self.element_index in self.page_index.find_by_steps(steps)]
        unique = [steps for steps in matching if self.is_unique(steps)]
        narrowed = [] if matching[:1] == unique[:1] else list(self._generate_narrowed_locators(matching[0]))
        # An apparently ambiguous repair still ranks first: the runner may find fewer matches, as inside `within`.
        first_repair = [steps for steps in matching[:1] if not isinstance(steps[-1], Contains)]
        candidates = [*first_repair, *unique, *narrowed, *self._generate_rescoped_locators()]
        if not any(self.is_unique(steps) and self.is_allowed(steps) for steps in candidates):
            candidates += islice(self._generate_same_syntax_locators(), 1)
        candidates += [*matching[:2], *repaired[:1]]
        scored_locators = []
        max_score = 2.0
        for steps in filter(self.is_allowed, dict.fromkeys(candidates)):
            score = min(max_score, self._compute_score(steps) + self._compute_style_bonus(steps))
            if self.is_unique(steps):
                max_score = score - 1e-6
            scored_locators.append((steps, score))
        return scored_locators

    def _compute_style_bonus(self, steps: LocatorSteps) -> float:
        bonus = 0.0
        if len(get_path_segments(Locator(steps))) <= len(self.alignments):
            bonus += _SAME_STYLE_BONUS
        keeps_last_step = (
            len(steps) == len(self.old_steps) > 1
            and steps[-1] == self.old_steps[-1]
            and not self.alignments[-1].fix_options
        )
        if keeps_last_step:
            keeps_position = isinstance(steps[-1], Nth) and bool(self.alignments[0].fix_options)
            if keeps_position or not is_narrowing_step(steps[-1]):
                bonus += _PREFIX_ONLY_REPAIR_BONUS
        return bonus

    @cached_property
    def generated_locator_scores(self) -> dict[LocatorSteps, float]:
        """The scores of the locators that are generated from the element instead of repaired."""
        locators = []
        for reference in self.row_references:
            if reference.element_index == self.element_index:
                locators += reference.build_scopes(self.page_index)
        locators += generate_element_locators(self.page_index, self.element_index, self.old_texts)
        locators = [steps for steps in locators if self._preserves_target_references(steps) and self.is_stable(steps)]
        chains = (
            steps
            for prefix in [*self.valid_prefixes, *self._build_root_prefixes()]
            for steps in self._complete_prefix(prefix, locators)
        )
        return {steps: self._compute_score(steps) for steps in dict.fromkeys(chains) if self.is_allowed(steps)}

    def _generate_same_syntax_locators(self) -> Iterator[LocatorSteps]:
        """Yield new locators in the old selector's syntax (CSS or XPath), best first."""
        last_query = next((step for step in reversed(self.old_steps) if not is_narrowing_step(step)), None)
        candidates = sorted(self.generated_locator_scores, key=lambda steps: -self.generated_locator_scores[steps])
        if isinstance(last_query, XPath):
            paths = (
                XPath(path, f"xpath={path}" if last_query.original_syntax else "")
                for path in generate_xpath_expressions(self.page_index, self.element_index)
            )
            candidates = [(*prefix, path) for path in paths for prefix in (*self.valid_prefixes[:1], ())]
        if isinstance(last_query, Css | XPath):
            same_syntax = (
                steps
                for steps in candidates
                if type(steps[-1]) is type(last_query) and len(steps) <= len(self.old_steps)
            )
            yield from (steps for steps in same_syntax if self.is_unique(steps) and self.is_allowed(steps))

    @cached_property
    def valid_prefixes(self) -> list[LocatorSteps]:
        """The prefixes of the old chain that still match an ancestor of the element, longest first."""
        prefixes = [
            self.old_steps[:length]
            for length in range(len(self.old_steps) - 1, 0, -1)
            if not is_narrowing_step(self.old_steps[length])
        ]
        ancestors = self.page_index.get_ancestors(self.element_index)
        return [
            prefix for prefix in prefixes[:4] if not set(ancestors).isdisjoint(self.page_index.find_by_steps(prefix))
        ]

    def _build_root_prefixes(self) -> list[LocatorSteps]:
        """Return the prefixes for a new chain: the document, or the rows that the old locator referred to."""
        scopes = [
            reference.build_scopes(self.page_index)
            for reference in self.row_references
            if reference.element_index != self.element_index
        ]
        shadow_prefixes = generate_shadow_root_locators(self.page_index, self.element_index)
        roots: list[LocatorSteps] = [(), ()]
        for locators in filter(None, scopes):
            roots = [join_steps(roots[0], locators[0]), join_steps(roots[1], locators[-1])]
        shadow_roots = [prefix + root for prefix in shadow_prefixes for root in roots]
        return list(dict.fromkeys(shadow_roots + roots))

    def _preserves_target_references(self, steps: LocatorSteps) -> bool:
        return all(
            reference.is_preserved_by(steps)
            for reference in self.row_references
            if reference.element_index == self.element_index
        )

    def _complete_prefix(self, prefix: LocatorSteps, locators: Sequence[LocatorSteps]) -> Iterator[LocatorSteps]:
        """Yield `prefix` plus each of `locators` that is then unique, and scoped forms of the best ambiguous ones."""
        is_old_prefix = prefix == self.old_steps[: len(prefix)]
        applicable = [locator for locator in locators if not (prefix and isinstance(locator[0], XPath))]
        chains = {locator: prefix + locator if is_old_prefix else join_steps(prefix, locator) for locator in applicable}
        matching = [
            locator for locator in applicable if self.element_index in self.page_index.find_by_steps(chains[locator])
        ]
        unique = [locator for locator in matching if self.is_unique(chains[locator])]
        yield from (chains[locator] for locator in _select_by_strategy(unique))
        yield from (chains[locator] for locator in matching[:2] if not isinstance(locator[0], Contains))
        yield from (chains[locator] for locator in applicable if isinstance(locator[0], XPath))
        ambiguous = [locator for locator in matching if locator not in unique]
        content_independent = [locator for locator in ambiguous if not self.depends_on_content(locator)]
        for suffixes, max_count in ((ambiguous, 2), (filter(is_css_only, ambiguous), 1), (content_independent, 1)):
            yield from self._add_scopes(prefix, suffixes, max_count)

    def _add_scopes(
        self, prefix: LocatorSteps, suffixes: Iterable[LocatorSteps], max_count: int
    ) -> Iterator[LocatorSteps]:
        """Yield at most `max_count` scoped forms of the first of `suffixes` that a scope makes unique."""
        for suffix in islice(suffixes, 5):
            if scoped := list(islice(self.scope_generator.generate_scoped_locators(prefix, suffix), max_count)):
                yield from scoped
                return

    def _generate_narrowed_locators(self, steps: LocatorSteps) -> Iterator[LocatorSteps]:
        """Yield `steps` with the smallest additions that exclude the other matches."""
        start = get_target_segment(steps).step_index
        target = steps[start]
        variants = [(*steps[:start], exact_form, *steps[start + 1 :]) for exact_form in _generate_exact_forms(target)]
        yield from filter(self.is_unique, variants)
        for suffix in (steps, *variants):
            yield from islice(self.scope_generator.generate_scoped_locators((), suffix), 2)
            if start and not isinstance(target, Traverse):
                yield from islice(self.scope_generator.generate_scoped_locators(suffix[:start], suffix[start:]), 1)
        visible_steps = (*steps, self.page_index.dialect.api.visible_filter_step)
        if self.is_unique(visible_steps):
            yield visible_steps

    def _generate_rescoped_locators(self) -> Iterator[LocatorSteps]:
        """Yield the old chain's suffix under a new scope, for a lost prefix that is a variable or scopes an `nth`."""
        matched_alignments = [alignment for alignment in self.alignments if alignment.element_index is not None]
        if not matched_alignments or matched_alignments[0] is self.alignments[0]:
            return
        scopes = self.scope_generator.get_ranked_scopes()
        starts_step = matched_alignments[0].segment.step_index > 0
        item_indexes = [
            alignment.element_index
            for alignment in matched_alignments
            if any(constraint.subject == "nth" for constraint in alignment.segment.constraints)
        ]
        if item_indexes and item_indexes[0] is not None:
            # Any wider scope would make the position count the items of other lists too.
            list_index = self.page_index.parent_indexes[item_indexes[0]]
            scopes = [scope for scope in scopes if list(self.page_index.find_by_steps(scope)) == [list_index]]
        elif not starts_step:
            return
        repairs = generate_repairs(self.page_index, self.old_steps, self.alignments, allow_unscoped=True)
        for steps, _ in islice(repairs, 1):
            chains = (scope + steps if starts_step else join_steps(scope, steps) for scope in scopes)
            yield from islice(filter(self.is_unique, chains), 2)

    def _compute_score(self, steps: LocatorSteps) -> float:
        """Return the ranking score. A valid prefix of the old chain is not rated, since the author chose it."""
        kept_step_count = next((len(prefix) for prefix in self.valid_prefixes if steps[: len(prefix)] == prefix), 0)
        score = compute_stability(Locator(steps[kept_step_count:] or steps), self.page_index.dialect).score
        return score + _KEPT_STEP_BONUS * kept_step_count + self.compute_penalty(steps)

    def compute_penalty(self, steps: LocatorSteps) -> float:
        """Return the penalty (0 or less) for risks that are evident from the page but not from `steps` alone."""
        element = self.element
        constraints = list_constraints(steps)
        displays_value = not element.clickable and element.role not in ("heading", "columnheader", "rowheader")
        keys = [
            constraint.value
            for constraint in constraints
            if constraint.subject == "test-id" or _is_markup_constraint(constraint)
        ]
        new_text_constraints = [
            constraint
            for constraint in constraints
            if is_text_constraint(constraint) and constraint.value not in self._old_text_values
        ]
        long_name = element.name if len(element.name) > MAX_STABLE_TEXT_LENGTH else ""
        scopes = [
            segment for segment, inner in pairwise(get_path_segments(Locator(steps))) if inner.relation == "descendant"
        ]
        is_scoped_by_text = any(
            constraint.subject == "has-text" and constraint in new_text_constraints
            for scope in scopes
            for constraint in scope.constraints
        )
        penalty = 0.0
        if displays_value and self.depends_on_content(steps):
            penalty += _DISPLAYED_VALUE_PENALTY
        if any(extract_numbers(key) - self.old_numbers for key in keys):
            penalty += _ROW_KEY_PENALTY
        if any(
            len(constraint.value) > MAX_STABLE_TEXT_LENGTH / 2 and constraint.value in long_name
            for constraint in new_text_constraints
        ):
            penalty += _LONG_TEXT_PENALTY
        if is_scoped_by_text:
            penalty += _ROW_TEXT_PENALTY if element.row_text else _NEIGHBOR_TEXT_PENALTY
        if isinstance(steps[-1], Contains) and not self.is_unique(steps):
            penalty += _FIRST_MATCH_PENALTY
        return penalty


def _is_markup_constraint(constraint: Constraint) -> bool:
    return constraint.subject == "attribute" and not is_text_constraint(constraint)


def _ends_with_selector(steps: LocatorSteps) -> bool:
    return bool(steps) and isinstance(steps[-1], Css | XPath)


def _is_generic_locator(steps: LocatorSteps) -> bool:
    """Return whether `steps` test only a common tag or role, and so would match any such element on a later page."""
    constraints = [constraint for segment in get_path_segments(Locator(steps)) for constraint in segment.constraints]
    return bool(constraints) and all(
        constraint.subject in ("tag", "role") and constraint.value in _GENERIC_TAGS_AND_ROLES
        for constraint in constraints
    )


def _select_by_strategy(locators: Sequence[LocatorSteps]) -> list[LocatorSteps]:
    """Return the best locator per strategy, and three for the best strategy in case the runner finds more matches."""
    locators_by_strategy: dict[object, list[LocatorSteps]] = {}
    for locator in locators:
        segments = get_path_segments(Locator(locator))
        properties = [
            (constraint.subject, constraint.attribute) for segment in segments for constraint in segment.constraints
        ]
        strategy = (type(locator[0]), len(locator), len(segments), *properties[-1:])
        locators_by_strategy.setdefault(strategy, []).append(locator)
    selected = []
    for rank, group in enumerate(locators_by_strategy.values()):
        selected += group[:3] if rank == 0 else group[:1]
    return selected


def _generate_exact_forms(step: LocatorStep) -> Iterator[Role | GetBy]:
    if isinstance(step, Role) and isinstance(step.name, Text) and not step.name.exact and not step.original_syntax:
        yield replace(step, name=Text(step.name.value, exact=True))
    if isinstance(step, GetBy) and isinstance(step.match, Text) and not step.match.exact:
        exact_text = Text(step.match.value, exact=True)
        original_syntax = f"text={quote_engine_string(exact_text.value)}" if step.original_syntax else ""
        yield replace(step, match=exact_text, original_syntax=original_syntax)
