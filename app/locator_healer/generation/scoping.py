"""Narrows an ambiguous locator with a scope: an identifiable ancestor, or a row with a distinctive text."""

from collections.abc import Callable, Iterator
from functools import cache
from itertools import islice

from locator_healer.generation.element_locators import (
    build_text_selector,
    generate_css_selectors,
    generate_role_locators,
    generate_test_id_locators,
    sort_by_stability,
)
from locator_healer.locators.constraints import get_compounds, get_target_segment
from locator_healer.locators.model import Css, Locator, LocatorSteps, Role, Text, TextMatcher, XPath
from locator_healer.locators.page_index import PageIndex
from locator_healer.locators.stability import LANDMARK_ROLES, MAX_STABLE_TEXT_LENGTH, compute_stability
from locator_healer.locators.syntax.quoting import escape_css_identifier
from locator_healer.locators.volatility import (
    extract_static_text,
    has_dynamic_text,
    has_volatile_value,
    is_generated_token,
)

ROW_ROLES = ("row", "listitem", "article", "option", "treeitem")
ROOT_TAGS = ("html", "body")
_REGION_ROLES = (
    *LANDMARK_ROLES, "navigation", "form", "region", "complementary", "group", "radiogroup", "toolbar", "menubar",
    "tablist", "listbox", "table", "grid", "tree", "list", "figure", "alert", "status",
)  # fmt: skip
_REGION_TAGS = (
    "form", "nav", "main", "header", "footer", "aside", "dialog", "table", "thead", "tbody", "tfoot", "fieldset",
    "section", "article", "details", "tr", "li",
)  # fmt: skip
_DISTANCE_PENALTY = 0.015
"""Subtracted from a scope's stability score for each level between it and the element."""
_NON_ROW_TEXT_PENALTY = 0.1
"""Subtracted if a scope selects by text an element that is not a row or a list item."""
_MAX_TEXTS = 4


def is_css_only(steps: LocatorSteps) -> bool:
    return all(isinstance(step, Css) for step in steps)


def join_steps(scope: LocatorSteps, inner: LocatorSteps) -> LocatorSteps:
    """Return `scope` followed by `inner`. Adjacent CSS steps are merged, which is shorter and fits in a constant."""
    if scope and inner and isinstance(last := scope[-1], Css) and isinstance(first := inner[0], Css):
        has_selector_list = any(compound.relation == "or" for step in (last, first) for compound in get_compounds(step))
        if not (has_selector_list or last.original_syntax or first.original_syntax):
            return (*scope[:-1], Css(f"{last.selector} {first.selector}"), *inner[1:])
    return scope + inner


def generate_container_locators(page_index: PageIndex, element_index: int) -> list[LocatorSteps]:
    """Return locators for the element as a scope, without its text, most stable first."""
    element = page_index.elements[element_index]
    locators = list(generate_test_id_locators(page_index, element))
    if element.role in _REGION_ROLES:
        locators += generate_role_locators(page_index, element)
    if element.role in _REGION_ROLES + ROW_ROLES and page_index.dialect.api.supports_role_queries:
        locators.append((Role(element.role),))
    locators += [(Css(selector),) for selector in generate_css_selectors(element)]
    if element.tag in _REGION_TAGS or "-" in element.tag:
        locators.append((Css(escape_css_identifier(element.tag)),))
    return sort_by_stability(page_index, locators)


def generate_shadow_root_locators(page_index: PageIndex, element_index: int) -> list[LocatorSteps]:
    """Return prefixes that enter the element's shadow root, unless the framework pierces it by default."""
    shadow_root_step = page_index.dialect.api.shadow_root_step
    if shadow_root_step is None or not page_index.elements[element_index].in_shadow:
        return []
    hosts = [index for index in page_index.get_ancestors(element_index) if not page_index.elements[index].in_shadow]
    if not hosts:
        return []
    locators = generate_container_locators(page_index, hosts[0])
    return [(*locator, shadow_root_step) for locator in locators if page_index.is_unique_match(locator, hosts[0])][:1]


def generate_text_filtered_locators(
    page_index: PageIndex, locator: LocatorSteps, text: TextMatcher
) -> Iterator[LocatorSteps]:
    """Yield `locator` restricted to the elements that contain `text`."""
    last = locator[-1]
    substring_matcher = Text(text.value) if isinstance(text, Text) else text
    if filtered_locator := page_index.dialect.api.add_text_filter(locator, substring_matcher):
        yield filtered_locator
    if isinstance(last, Css) and isinstance(text, Text):
        yield (*locator[:-1], build_text_selector(page_index, last.selector, text.value))


class ScopeGenerator:
    """Generates scopes from the ancestors of one element."""

    def __init__(self, page_index: PageIndex, element_index: int, is_stable: Callable[[LocatorSteps], bool]) -> None:
        self._page_index = page_index
        self._element_index = element_index
        self._is_stable = is_stable
        self.get_ranked_scopes = cache(self._rank_scopes)

    def generate_scoped_locators(self, prefix: LocatorSteps, suffix: LocatorSteps) -> Iterator[LocatorSteps]:
        """Yield `prefix` + scope + `suffix` for each scope that makes the element the only match, best first."""
        if isinstance(suffix[0], XPath) and not suffix[0].expression.startswith(("/", ".")):
            return
        prefers_css = is_css_only(suffix)
        for scope in sorted(self.get_ranked_scopes(), key=lambda scope: prefers_css and not is_css_only(scope)):
            steps = prefix + join_steps(scope, suffix)
            if self._page_index.is_unique_match(steps, self._element_index):
                yield steps

    def _rank_scopes(self) -> list[LocatorSteps]:
        page_index = self._page_index
        scores: dict[LocatorSteps, float] = {}
        for distance, ancestor in enumerate(page_index.get_ancestors(self._element_index)):
            if page_index.elements[ancestor].tag not in ROOT_TAGS:
                for scope in filter(self._is_stable, self._generate_ancestor_scopes(ancestor)):
                    subjects = {constraint.subject for constraint in get_target_segment(scope).constraints}
                    penalty = _DISTANCE_PENALTY * distance
                    if "has-text" in subjects and page_index.elements[ancestor].role not in ROW_ROLES:
                        penalty += _NON_ROW_TEXT_PENALTY
                    scores.setdefault(scope, compute_stability(Locator(scope), page_index.dialect).score - penalty)
        return sorted(scores, key=lambda scope: -scores[scope])

    def _generate_ancestor_scopes(self, ancestor: int) -> Iterator[LocatorSteps]:
        page_index = self._page_index
        locators = generate_container_locators(page_index, ancestor)
        repeated = [locator for locator in locators if len(page_index.find_by_steps(locator)) > 1]
        # A row counts as repeated even if the page currently has only one.
        is_row = page_index.elements[ancestor].role in ROW_ROLES
        yield from (
            locator for locator in locators if not is_row or (locator not in repeated and not _is_type_locator(locator))
        )
        candidates = locators if is_row else repeated
        base_locators = [*candidates[:1], *islice(filter(is_css_only, candidates), 1)]
        for locator in dict.fromkeys(base_locators):
            for text in self._list_distinctive_texts(ancestor):
                scopes = list(generate_text_filtered_locators(page_index, locator, Text(text)))
                if scopes and page_index.is_unique_match(scopes[0], ancestor) and self._is_stable(scopes[0]):
                    yield from scopes
                    break

    def _list_distinctive_texts(self, ancestor: int) -> list[str]:
        """Return texts that may distinguish the row from the others: headings first, amounts and dates last."""
        page_index = self._page_index
        leaves = [
            page_index.elements[leaf]
            for leaf in page_index.find_text_leaves(ancestor)
            if not page_index.contains_element(self._element_index, leaf)
        ]
        texts = [leaf.text for leaf in sorted(leaves, key=lambda leaf: leaf.role != "heading") if leaf.visible]
        texts += [page_index.elements[self._element_index].adjacent_label]
        texts = [extract_static_text(text) if has_volatile_value(text) else text for text in texts]
        usable = [text for text in texts if 0 < len(text) <= MAX_STABLE_TEXT_LENGTH and not is_generated_token(text)]
        return sorted(usable, key=lambda text: has_dynamic_text(text) and not extract_static_text(text))[:_MAX_TEXTS]


def _is_type_locator(locator: LocatorSteps) -> bool:
    """Return whether `locator` selects by role, tag or class, which identifies a type instead of one element."""
    step = locator[0]
    return isinstance(step, Role) or (isinstance(step, Css) and not set(step.selector) & set("#["))
