"""Suggests ranked replacement locators for an element that has been identified."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from locator_healer.core.observation import Element
from locator_healer.generation.constraint_fixes import ConstraintFix
from locator_healer.generation.locator_search import LocatorSearch
from locator_healer.generation.page_data import DataEvidence
from locator_healer.generation.scoping import is_css_only
from locator_healer.generation.segment_repair import generate_repairs
from locator_healer.locators.constraints import TEXT_SUBJECTS
from locator_healer.locators.model import Dialect, Locator, LocatorSteps

MAX_SUGGESTIONS = 25


@dataclass(frozen=True, slots=True)
class LocatorSuggestion:
    locator: Locator
    is_same_style: bool
    change_description: str
    """One sentence that describes how the page changed."""
    rename: tuple[str, str] | None
    """The old and the new token, if one was renamed."""
    depends_on_content: bool = False
    """`locator` depends on the element's own text, and the old locator did not."""


def suggest_locators(
    element: Element,
    elements: Sequence[Element],
    old_locator: Locator,
    dialect: Dialect,
    evidence: DataEvidence | None = None,
) -> list[LocatorSuggestion]:
    """Return unvalidated suggestions, best first. The caller keeps those that match exactly `element` on the page."""
    search = LocatorSearch(element, elements, old_locator, dialect, evidence)
    same_style_scores = search.find_same_style_locators()
    scores = search.generated_locator_scores | dict(same_style_scores)
    ranked = sorted(scores, key=lambda steps: -scores[steps])
    # Reserve a few results for each kind of edit, because the source may allow only that kind.
    reserved = [
        *(steps for steps, _ in same_style_scores[:8]),
        *islice(filter(is_css_only, ranked), 3),
        *islice((steps for steps in ranked if not search.depends_on_content(steps) and search.is_unique(steps)), 2),
    ]
    for prefix in search.valid_prefixes:
        reserved += [steps for steps in ranked if steps[: len(prefix)] == prefix][:2]
    selected = set(list(dict.fromkeys([*ranked[:3], *reserved, *ranked]))[:MAX_SUGGESTIONS])
    same_style_steps = {steps for steps, _ in same_style_scores}
    # Equal steps can differ in `original_syntax`; the same-style form takes precedence.
    preferred_forms = {steps: steps for steps in (*ranked, *same_style_steps)}
    return [
        _build_suggestion(search, preferred_forms[steps], is_same_style=steps in same_style_steps)
        for steps in ranked
        if steps in selected
    ]


def suggest_list_locators(
    sample: Element,
    elements: Sequence[Element],
    old_locator: Locator,
    dialect: Dialect,
    evidence: DataEvidence | None = None,
) -> list[LocatorSuggestion]:
    """Return same-style repairs of a locator that should match several elements, including `sample`."""
    search = LocatorSearch(sample, elements, old_locator, dialect, evidence)
    repairs = []
    for steps, plan in generate_repairs(search.page_index, search.old_steps, search.alignments):
        if not any(map(_changes_matched_set, plan[-1].fixes)) and search.is_allowed(steps):
            repairs.append(steps)
    return [_build_suggestion(search, steps, is_same_style=True) for steps in dict.fromkeys(repairs)][:MAX_SUGGESTIONS]


def _changes_matched_set(fix: ConstraintFix) -> bool:
    """Return whether `fix` removes a constraint or tests the sample's own text or position, which changes a count."""
    if fix.new is None:
        return fix.old.subject != "tag"
    return fix.new.value != fix.old.value and fix.new.subject in (*TEXT_SUBJECTS, "position")


def _build_suggestion(search: LocatorSearch, steps: LocatorSteps, *, is_same_style: bool) -> LocatorSuggestion:
    locator = Locator(search.frame_steps + steps)
    change = search.page_change
    return LocatorSuggestion(
        locator, is_same_style, change.description, change.rename, search.depends_on_content(steps)
    )
