"""Plans one edit for each locator definition, however many steps failed on it."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from locator_healer.core.locations import RunSelection, SourceLocation, TestId, TextEdit
from locator_healer.core.outcomes import Reason
from locator_healer.locators.model import Dialect
from locator_healer.locators.stability import compute_stability
from locator_healer.matching.confidence import compute_confidence
from locator_healer.repair.analysis import ElementMatch, Finding
from locator_healer.repair.model import PlannedEdit, PlannedOption
from locator_healer.repair.old_locators import LocatorTemplate
from locator_healer.source.protocol import Codebase, LocatorRewrite, UneditableLocator
from locator_healer.source.text_edits import has_overlap

MAX_OPTIONS = 4
_MAX_LISTED_ASSERTIONS = 5


class _MatchOptions(NamedTuple):
    match: ElementMatch
    options: list[PlannedOption]


def plan_edits(matches: Iterable[ElementMatch], codebase: Codebase, dialect: Dialect) -> list[PlannedEdit]:
    options_cache: dict[object, list[PlannedOption]] = {}
    groups: list[list[_MatchOptions]] = []
    for match in sorted(matches, key=lambda match: (match.is_repeat, match.usage.test, match.usage.stack)):
        key = (match.usage.links, match.suggestions)
        if key not in options_cache:
            options_cache[key] = _plan_options(match, codebase)
        member = _MatchOptions(match, options_cache[key])
        if group := next((group for group in groups if _is_same_definition(group[0], member)), None):
            group.append(member)
        else:
            groups.append([member])
    edits = [_plan_edit(group, codebase, dialect) for group in groups]
    return [_check_overlap(edit, edits) for edit in edits]


def create_selection(tests: Iterable[TestId]) -> RunSelection:
    """Return a selection of `tests`. A test without a line number selects its whole spec."""
    tests = list(tests)
    specs = frozenset(test.spec for test in tests if not test.line)
    return RunSelection(specs, frozenset(SourceLocation(test.spec, test.line) for test in tests if test.line))


def _plan_options(match: ElementMatch, codebase: Codebase) -> list[PlannedOption]:
    """Return the distinct editable options for `match`, best first, or all options if none is editable."""
    options = [
        PlannedOption(suggestion, codebase.rewrite_locator(match.usage.links, suggestion.locator))
        for suggestion in match.suggestions
    ]
    editable = [option for text_edits, option in _index_by_text_edits(options).items() if text_edits]
    # In a template, a constant or a helper's argument, the smallest change comes first.
    same_style = next((option for option in editable if option.suggestion.is_same_style), None)
    if same_style and isinstance(same_style.rewrite, LocatorRewrite) and same_style.rewrite.is_token_only:
        editable.sort(key=lambda option: option is not same_style)
    return editable or options


def _index_by_text_edits(options: Iterable[PlannedOption]) -> dict[tuple[TextEdit, ...], PlannedOption]:
    """Return the first of `options` for each distinct source change."""
    index: dict[tuple[TextEdit, ...], PlannedOption] = {}
    for option in options:
        index.setdefault(option.text_edits, option)
    return index


def _is_same_definition(first: _MatchOptions, second: _MatchOptions) -> bool:
    first_edits, second_edits = first.options[0].text_edits, second.options[0].text_edits
    if first_edits and second_edits:
        return not set(first_edits).isdisjoint(second_edits) or _have_overlap(first_edits, second_edits)
    first_links, second_links = (
        [(link.steps, link.stack[:1]) for link in member.match.usage.links] for member in (first, second)
    )
    return first_links == second_links


def _have_overlap(first_edits: Sequence[TextEdit], second_edits: Sequence[TextEdit]) -> bool:
    return any(has_overlap(first, second) for first in first_edits for second in second_edits)


def _check_overlap(edit: PlannedEdit, edits: Sequence[PlannedEdit]) -> PlannedEdit:
    if any(other is not edit and _have_overlap(edit.text_edits, other.text_edits) for other in edits):
        return edit.copy_with_finding(Finding(Reason.CONFLICTING_EDITS, "Another edit changes the same code."))
    return edit


def _plan_edit(group: Sequence[_MatchOptions], codebase: Codebase, dialect: Dialect) -> PlannedEdit:
    matches = tuple(member.match for member in group)
    indexes = [_index_by_text_edits(member.options) for member in group]
    common_options = [option for option in group[0].options if all(option.text_edits in index for index in indexes)]
    options = _select_options(common_options or group[0].options)
    chosen = options[0]
    weakest_result = min((match.match_result for match in matches), key=lambda result: result.score)
    confidence = compute_confidence(weakest_result, compute_stability(chosen.suggestion.locator, dialect))
    replaced_locators = frozendict(
        (index[chosen.text_edits].suggestion.locator, match.usage.locator)
        for match, index in zip(matches, indexes, strict=True)
        if chosen.text_edits in index
    )
    edit = PlannedEdit(matches, options, confidence, replaced_locators=replaced_locators)
    rewrite = chosen.rewrite
    if isinstance(rewrite, UneditableLocator):
        return edit.copy_with_finding(Finding(Reason.NOT_EDITABLE, rewrite.message))

    if not common_options:
        message = "No single locator finds the right element for every test that uses it."
        edit = edit.copy_with_finding(Finding(Reason.CONFLICTING_EDITS, message))
    usages = codebase.find_usages(edit.text_edits, {test.spec for test in edit.tests})
    if finding := _check_assertions(matches, [*usages.assertions, *usages.absence_checks]):
        edit = edit.copy_with_finding(finding)
    template = LocatorTemplate(
        matches[0].usage.locator, chosen.suggestion.locator, rewrite.argument_values, rewrite.text_changes
    )
    selection = usages.selection | create_selection(edit.tests)
    return replace(edit, template=template, call_sites=usages.call_sites, selection=selection)


def _check_assertions(matches: Sequence[ElementMatch], source_assertions: Sequence[SourceLocation]) -> Finding | None:
    asserted_matches = [match for match in matches if match.is_asserted]
    if not asserted_matches and not source_assertions:
        return None
    locations = [*source_assertions, *(location for match in asserted_matches for location in match.usage.stack[:1])]
    lines = sorted({SourceLocation(location.file, location.line) for location in locations})
    line_list = ", ".join(f"`{line}`" for line in lines[:_MAX_LISTED_ASSERTIONS])
    return Finding(Reason.ASSERTION_TARGET, f"It is asserted at {line_list}." if lines else "")


def _select_options(options: Sequence[PlannedOption]) -> tuple[PlannedOption, ...]:
    """Return the best `MAX_OPTIONS` options, always including the one in the old locator's style."""
    best = tuple(options[:MAX_OPTIONS])
    same_style = next((option for option in options if option.suggestion.is_same_style), best[-1])
    return best if same_style in best else (*best[:-1], same_style)
