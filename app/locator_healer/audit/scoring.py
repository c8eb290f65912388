"""Computes a fragility score for each locator in a suite's source."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from typing import get_args

from locator_healer.core.locations import Framework, SourceLocation
from locator_healer.core.report import LocatorStrategy
from locator_healer.core.settings import Settings
from locator_healer.locators.calls import NotExpressibleError
from locator_healer.locators.constraints import get_path_segments
from locator_healer.locators.model import Dialect, Locator
from locator_healer.locators.selectors import format_selector
from locator_healer.locators.stability import StabilityRating, compute_stability, get_locator_strategy
from locator_healer.source.files import SourceFiles
from locator_healer.source.protocol import PLACEHOLDER, LocatorOccurrence
from locator_healer.source.registry import create_codebase, format_locator

DEFAULT_THRESHOLD = 0.4
"""Classes, bare tags, XPath, positions and generated names score above it; ids, texts, roles and test ids do not."""

_CONFIG_PATH = re.compile(r"(?:^|/)(?:playwright[^/]*\.config|support/[^/]+)\.[cm]?[jt]s$")
_TEST_ID_ATTRIBUTE = re.compile(rb"""\btestIdAttribute['"]?\s*:\s*['"`]([\w,-]+)""")


@dataclass(frozen=True, slots=True)
class AuditEntry:
    occurrence: LocatorOccurrence
    framework: Framework
    code: str
    """The whole chain with its constants filled in. The source line is not used, since it may contain a password."""
    fragility: float | None
    """None if the selector is known only at run time."""
    strategy: LocatorStrategy | None
    reasons: tuple[str, ...]

    @property
    def location(self) -> SourceLocation:
        return self.occurrence.location

    def exceeds_threshold(self, threshold: float) -> bool:
        return self.fragility is not None and self.fragility > threshold


def compute_fragility(stability: StabilityRating) -> float:
    return round(1 - stability.score, 2)


def score_suite(files: SourceFiles, settings: Settings, is_included: Callable[[str], bool]) -> list[AuditEntry]:
    """Return the entries of all frameworks for the files that `is_included` accepts, in source order."""
    attribute = settings.test_id_attribute or _read_test_id_attribute(files)
    entries = (
        entry
        for framework in get_args(Framework)
        for entry in _score_occurrences(files, Dialect(framework, attribute, testing_library=True), is_included)
    )
    return sorted(entries, key=lambda entry: entry.location)


def _score_occurrences(
    files: SourceFiles, dialect: Dialect, is_included: Callable[[str], bool]
) -> Iterator[AuditEntry]:
    codebase = create_codebase(files, dialect)

    @cache
    def score_locator(
        locator: Locator, *, is_exact: bool
    ) -> tuple[float | None, LocatorStrategy | None, tuple[str, ...]]:
        if _is_unknown(locator, is_exact=is_exact):
            return None, None, ("The selector is known only at run time.",)
        stability = compute_stability(locator, dialect)
        return compute_fragility(stability), get_locator_strategy(locator, dialect), stability.reasons

    for file in filter(is_included, codebase.list_test_files()):
        for occurrence in {
            (occurrence.location, occurrence.locator): occurrence for occurrence in codebase.list_occurrences(file)
        }.values():
            yield AuditEntry(
                occurrence,
                dialect.framework,
                _format_code(occurrence.locator, dialect),
                *score_locator(occurrence.locator, is_exact=occurrence.is_exact),
            )


def _is_unknown(locator: Locator, *, is_exact: bool) -> bool:
    """Return whether the selector is known only at run time. A variable selector parses as a `PLACEHOLDER` tag."""
    return any(
        constraint.subject == "opaque"
        or (constraint.subject == "tag" and PLACEHOLDER in constraint.value and not is_exact)
        for segment in get_path_segments(locator)[-1:]
        for constraint in segment.constraints
    )


def _format_code(locator: Locator, dialect: Dialect) -> str:
    try:
        return format_locator(locator, dialect)
    except NotExpressibleError:
        return format_selector(locator, replace(dialect, framework="playwright"))


def _read_test_id_attribute(files: SourceFiles) -> str:
    configs = (files.read_file(path) or b"" for path in sorted(files.list_paths()) if _CONFIG_PATH.search(path))
    attribute_names = dict.fromkeys(name.decode() for config in configs for name in _TEST_ID_ATTRIBUTE.findall(config))
    return ",".join(attribute_names) or Dialect().test_id_attribute
