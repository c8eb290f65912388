"""Rates how likely a locator is to survive page changes, from the locator alone."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from math import prod

from locator_healer.core.report import LocatorStrategy
from locator_healer.locators.constraints import (
    Constraint,
    PathSegment,
    get_path_segments,
    is_positional_constraint,
    is_text_constraint,
    iter_constraints,
)
from locator_healer.locators.model import Dialect, Locator, XPath
from locator_healer.locators.volatility import has_dynamic_text, is_generated_token, is_presentational_class

_COMMON_TEST_ID = re.compile(
    r"(?:data-)?(?:test|cy|qa|e2e|pw|automation)(?:-?(?:id|subj|selector))?|data-(?:cy|test)-.+"
)
LANDMARK_ROLES = ("dialog", "alertdialog", "main", "banner", "contentinfo", "search", "searchbox", "tabpanel", "menu")
MAX_STABLE_TEXT_LENGTH = 50


@dataclass(frozen=True, slots=True)
class _StrategyRating:
    strategy: LocatorStrategy
    score: float
    explanation: str


# In descending order of score. A locator's base score is that of the best strategy on its target.
_RATINGS = {
    "test-id": _StrategyRating("test-id", 0.98, "A test id exists only for tests."),
    "name": _StrategyRating("role", 0.90, "Role and name change only when the user would notice."),
    "label": _StrategyRating("label", 0.90, "A label changes only when the user would notice."),
    "placeholder": _StrategyRating("placeholder", 0.82, "A placeholder is a hint, which may be reworded."),
    "aria-label": _StrategyRating("label", 0.80, "An aria-label follows the wording, and must match exactly."),
    "landmark": _StrategyRating("role", 0.79, "A page seldom has two elements with this role."),
    "text": _StrategyRating("text", 0.78, "Text changes when it is reworded or translated."),
    "field": _StrategyRating("attribute", 0.74, "A field's name changes with the form's data."),
    "id": _StrategyRating("id", 0.72, "An id can be renamed with no visible change."),
    "attribute": _StrategyRating("attribute", 0.62, "An attribute can change with no visible change."),
    "role": _StrategyRating("role", 0.60, "A role with no name stops being unique when another such element is added."),
    "class": _StrategyRating("class", 0.52, "A class changes with the styling."),
    "opaque": _StrategyRating("attribute", 0.50, "An alias or a custom engine cannot be rated from the source alone."),
    "tag": _StrategyRating("tag", 0.40, "Only the tag or the position identifies the element."),
}
_MARKUP_RATINGS = [_RATINGS[name] for name in ("field", "id", "attribute", "class")]
_RATING_KEY_BY_SUBJECT = {"has-text": "text", "display-value": "text", "alt": "text", "title": "attribute"}
_RATING_KEY_BY_ATTRIBUTE = {"name": "field", "alt": "text"} | {
    name: name for name in ("id", "class", "role", "placeholder", "aria-label")
}

# The factor by which each risk multiplies the score.
RISKS = {
    "generated": 0.30,
    "absolute-path": 0.60,
    "position": 0.65,
    "presentational": 0.70,
    "xpath": 0.70,
    "changing-text": 0.80,
    "first-match": 0.85,
    "long-text": 0.88,
    "structure": 0.90,
    "weak-scope": 0.92,
    "qualifier": 0.95,
    "scope": 0.98,
}


@dataclass(frozen=True, slots=True)
class StabilityRating:
    score: float
    """From 0 (certain to break) to 1."""
    reasons: tuple[str, ...]
    """The explanation of the target's strategy, then those of the risks in descending severity."""


def get_locator_strategy(locator: Locator, dialect: Dialect) -> LocatorStrategy:
    segments = get_path_segments(locator)
    if segments and isinstance(locator.steps[segments[-1].step_index], XPath):
        return "xpath"
    return _rate_target(segments, dialect).strategy


def compute_stability(locator: Locator, dialect: Dialect) -> StabilityRating:
    segments = get_path_segments(locator)
    rating = _rate_target(segments, dialect)
    risks = sorted(_find_risks(locator, segments, dialect), key=lambda risk: RISKS[risk[0]])
    # A chain breaks with any of its links, so a role inside `.modal` is no more stable than that class.
    scope_ratings = (_rate_segment(segment, dialect) for segment in segments[:-1])
    base_score = min([rating.score, *(scope.score for scope in scope_ratings if scope in _MARKUP_RATINGS)])
    score = base_score * prod(RISKS[name] for name, _ in risks)
    return StabilityRating(
        round(score, 3),
        tuple(dict.fromkeys([rating.explanation, *(explanation for _, explanation in risks if explanation)])),
    )


def is_test_id_attribute(attribute: str, dialect: Dialect) -> bool:
    return bool(_COMMON_TEST_ID.fullmatch(attribute)) or attribute in dialect.test_id_attribute.split(",")


def _rate_target(segments: tuple[PathSegment, ...], dialect: Dialect) -> _StrategyRating:
    if not segments:
        return _RATINGS["tag"]
    rating = _rate_segment(segments[-1], dialect)
    if rating.score <= _RATINGS["role"].score and len(segments) > 1:
        # "The checkbox in this row" is identified mostly by the row.
        mean_score = (rating.score + _rate_segment(segments[-2], dialect).score) / 2
        return _StrategyRating(rating.strategy, max(rating.score, mean_score), rating.explanation)
    return rating


def _rate_segment(segment: PathSegment, dialect: Dialect) -> _StrategyRating:
    ratings = [_rate_constraint(constraint, dialect) for constraint in iter_constraints(segment)]
    return max(ratings, key=lambda rating: rating.score, default=_RATINGS["tag"])


def _rate_constraint(constraint: Constraint, dialect: Dialect) -> _StrategyRating:
    if constraint.subject == "role" and constraint.value in LANDMARK_ROLES:
        return _RATINGS["landmark"]
    if constraint.subject != "attribute":
        return _RATINGS.get(_RATING_KEY_BY_SUBJECT.get(constraint.subject, constraint.subject), _RATINGS["tag"])
    if is_test_id_attribute(constraint.attribute, dialect):
        return _RATINGS["test-id"]
    return _RATINGS[_RATING_KEY_BY_ATTRIBUTE.get(constraint.attribute, "attribute")]


def _find_risks(locator: Locator, segments: tuple[PathSegment, ...], dialect: Dialect) -> Iterator[tuple[str, str]]:
    """Yield the key in `RISKS` and the explanation of each risk."""
    paths = [step.expression for step in locator.steps if isinstance(step, XPath) and step.expression != ".."]
    if paths:
        yield "xpath", "XPath is tied to the markup."
    if any(re.match(r"\(*/+html", path) for path in paths):
        yield "absolute-path", "A path from the document's root breaks when anything above the element moves."
    for segment in segments[:-1]:
        if _rate_segment(segment, dialect).score >= _RATINGS["text"].score:
            yield "scope", ""
        else:
            yield "weak-scope", "It also depends on the markup of the elements around it."
    for segment in segments:
        if segment.relation != "descendant":
            yield "structure", "It depends on which element is the parent or the sibling."
        markup_constraints = [
            constraint for constraint in segment.constraints if constraint.subject in ("tag", "attribute")
        ]
        for _ in markup_constraints[1:]:
            yield "qualifier", "Each extra tag, class or attribute is one more thing that can change."
        for constraint in iter_constraints(segment):
            yield from _find_constraint_risks(constraint, is_target=segment is segments[-1])


def _find_constraint_risks(constraint: Constraint, *, is_target: bool) -> Iterator[tuple[str, str]]:
    if constraint.subject == "nth" and constraint.value in ("0", "-1"):
        yield "first-match", "Taking the first or last match hides that several elements match."
    elif is_positional_constraint(constraint):
        yield "position", "A position changes when an element is added or moved."
    elif is_text_constraint(constraint):
        # In a scope, a number usually identifies the row that the test is about.
        if is_target and constraint.operator != "matches" and has_dynamic_text(constraint.value):
            yield "changing-text", "The text contains a count, an amount or a date."
        if len(constraint.value) > MAX_STABLE_TEXT_LENGTH:
            yield "long-text", "A long text is likely to be reworded."
    elif constraint.subject in ("attribute", "test-id"):
        tokens = constraint.value.split() if constraint.attribute == "class" else [constraint.value]
        if generated_token := next(filter(is_generated_token, [*tokens, constraint.attribute]), None):
            yield (
                "generated",
                f"{format_inline_code(generated_token)} looks generated, so it can differ in the next build.",
            )
        elif constraint.attribute == "style" or (
            constraint.attribute == "class" and any(map(is_presentational_class, tokens))
        ):
            yield (
                "presentational",
                f"{format_inline_code(constraint.value)} describes styling or state, not what the element is.",
            )


def format_inline_code(token: str) -> str:
    """Return `token` as single-line Markdown code, truncated to 60 characters."""
    text = " ".join(token.replace("`", "'").split())
    return f"`{text if len(text) <= 60 else text[:59] + '…'}`"
