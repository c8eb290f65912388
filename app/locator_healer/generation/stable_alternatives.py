"""Suggests more stable locators for an element that the old locator still matches.

No test is failing, so the rules are stricter than for a repair: the new locator may neither add a dependency on page
data nor remove a condition that may be intentional.
"""

from collections.abc import Sequence

from locator_healer.core.observation import Element
from locator_healer.generation.element_locators import is_state_attribute
from locator_healer.generation.locator_search import LocatorSearch
from locator_healer.generation.page_data import MENU_ROLES
from locator_healer.generation.scoping import ROW_ROLES
from locator_healer.generation.suggestions import LocatorSuggestion
from locator_healer.locators.constraints import (
    Constraint,
    get_compounds,
    get_target_segment,
    is_narrowing_step,
    is_positional_constraint,
    is_text_constraint,
    list_constraints,
)
from locator_healer.locators.identifiers import split_identifier
from locator_healer.locators.model import Combine, Dialect, Filter, Locator, LocatorStep, LocatorSteps, Role, Traverse
from locator_healer.locators.stability import compute_stability
from locator_healer.locators.volatility import extract_numbers, has_dynamic_text

MIN_STABILITY_GAIN = 0.15
MAX_ALTERNATIVES = 12


def suggest_stable_locators(
    element: Element,
    elements: Sequence[Element],
    old_locator: Locator,
    dialect: Dialect,
    *,
    kept_step_count: int = 0,
    min_stability: float = 0,
) -> list[LocatorSuggestion]:
    """Return unvalidated suggestions, best first.

    The first `kept_step_count` steps are preserved, and the others must score at least `min_stability`.
    """
    kept_step_count = max(kept_step_count, len(old_locator.frame.steps))
    replaced_steps = old_locator.steps[kept_step_count:]
    if not replaced_steps or is_narrowing_step(replaced_steps[0]) or _has_conditions(replaced_steps):
        return []
    search = LocatorSearch(element, elements, old_locator, dialect)
    rules = _HardeningRules(search, replaced_steps)
    if rules.selects_data_by_position():
        return []
    old_rating = compute_stability(Locator(replaced_steps), dialect)
    prefix = old_locator.steps[len(search.frame_steps) : kept_step_count]
    scores = {}
    for steps in search.generated_locator_scores:
        new_steps = steps[len(prefix) :]
        if new_steps and steps[: len(prefix)] == prefix and rules.is_allowed(steps, new_steps):
            scores[steps] = compute_stability(Locator(new_steps), dialect).score + search.compute_penalty(steps)
    # Estimated ambiguity does not exclude a locator: inside Cypress's `within`, the runner finds fewer matches.
    accepted = [steps for steps in scores if scores[steps] >= max(min_stability, old_rating.score + MIN_STABILITY_GAIN)]
    description = " ".join(("The page has not changed, and the old locator is fragile.", *old_rating.reasons[:2]))
    return [
        LocatorSuggestion(
            Locator(search.frame_steps + steps), False, description, None, search.depends_on_content(steps)
        )
        for steps in sorted(accepted, key=lambda steps: -scores[steps])[:MAX_ALTERNATIVES]
    ]


def preserves_assertion_coverage(old_locator: Locator, new_locator: Locator) -> bool:
    """Return whether an assertion on `new_locator` still checks every text and position that `old_locator` checks."""

    def collect_checks(locator: Locator) -> set[tuple[str, str]]:
        constraints = list_constraints(locator.steps)
        return {
            (constraint.operator, constraint.value)
            for constraint in constraints
            if is_text_constraint(constraint) or is_positional_constraint(constraint)
        }

    return collect_checks(old_locator) <= collect_checks(new_locator)


class _HardeningRules:
    def __init__(self, search: LocatorSearch, old_steps: LocatorSteps) -> None:
        self._search = search
        self._element = search.element
        self._old_constraints = list_constraints(old_steps)
        page_index = search.page_index
        roles = [
            page_index.elements[index].role
            for index in (search.element_index, *page_index.get_ancestors(search.element_index))
        ]
        self._is_in_menu = any(role in MENU_ROLES for role in roles) or "columnheader" in roles
        # The rows of a form repeat like cards, but their content is fixed.
        is_field = self._element.editable or self._element.tag == "select"
        is_listed = any(role in ROW_ROLES for role in roles) or (bool(self._element.row_text) and not is_field)
        self._is_in_row = is_listed and not self._is_in_menu

    def selects_data_by_position(self) -> bool:
        """Return whether the position selects variable data (the first result) instead of a fixed tab or field."""
        has_fixed_position = self._is_in_menu or (self._is_control() and not self._is_in_row)
        return any(map(is_positional_constraint, self._old_constraints)) and not has_fixed_position

    def is_allowed(self, steps: LocatorSteps, new_steps: LocatorSteps) -> bool:
        if not self._element.clickable and self._search.depends_on_content(steps):
            return False
        old_values = {constraint.value for constraint in self._old_constraints}
        added_constraints = [
            constraint
            for constraint in list_constraints(new_steps)
            if constraint.value not in old_values and constraint.subject != "level"
        ]
        if any(extract_numbers(constraint.value) - self._search.old_numbers for constraint in added_constraints):
            return False
        text_constraints = [
            constraint
            for constraint in added_constraints
            if is_text_constraint(constraint) or constraint.attribute == "href"
        ]
        if any(has_dynamic_text(constraint.value) for constraint in text_constraints):
            return False
        target_constraints = get_target_segment(new_steps).constraints
        return not self._is_in_row or all(
            constraint in target_constraints and self._is_row_independent(constraint) for constraint in text_constraints
        )

    def _is_control(self) -> bool:
        return self._element.role == "button" or self._element.tag in ("input", "select", "textarea")

    def _is_row_independent(self, constraint: Constraint) -> bool:
        """Return whether the text of `constraint` would be the same in every row."""
        element = self._element
        rest_of_row = _extract_words(element.row_text) - _extract_words(element.text)
        is_repeated = (
            len(self._search.page_index.find_by_constraint(constraint) or ()) > 1 and constraint.subject != "has-text"
        )
        return (self._is_control() or is_repeated) and rest_of_row.isdisjoint(_extract_words(constraint.value))


def _extract_words(text: str) -> set[str]:
    return set(split_identifier(text, split_digits=False))


def _has_conditions(steps: LocatorSteps) -> bool:
    """Return whether `steps` test a state, a negation or an alternative. `.tab.active` also acts as a wait."""
    return any(map(_is_conditional_step, steps)) or any(
        constraint.subject in ("visible", "other", "opaque")
        or is_state_attribute(constraint.attribute, constraint.value)
        for constraint in list_constraints(steps)
    )


def _is_conditional_step(step: LocatorStep) -> bool:
    match step:
        case Role():
            return any(name != "level" for name, _ in step.states)
        case Filter():
            return bool(step.has_not or step.has_not_text) or step.visible is not None
        case Combine() | Traverse(name="not"):
            return True
    return any(compound.relation == "or" for compound in get_compounds(step))
