"""The inputs and the result that `heal`, `flaky` and `audit --harden` share."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Self

from locator_healer.baseline.storage import Baseline
from locator_healer.core.locations import SourceLocation
from locator_healer.core.observation import Element
from locator_healer.core.report import Report
from locator_healer.matching.application_diff import ApplicationDiff


@dataclass(frozen=True, slots=True)
class RepairContext:
    commit: str | None = None
    preview_url: str | None = None
    baseline: Baseline = field(default_factory=Baseline)
    diff: ApplicationDiff | None = None
    deadline: float = math.inf
    """A value of `time.monotonic()`."""
    report_progress: Callable[[str], None] = lambda _: None
    find_in_application: Callable[[Element], SourceLocation | None] = lambda _: None
    secrets: tuple[str, ...] = ()
    """Values to redact, in addition to the secrets that the tests are observed to use."""
    notes: tuple[str, ...] = ()
    """For the report: why the baseline or the diff is missing or incomplete."""


@dataclass(frozen=True, slots=True)
class HealResult:
    report: Report
    images: dict[str, bytes]
    """PNG data, keyed by the image paths in `report`."""
    patch: bytes

    def copy_with_report_fields(self, **changes: object) -> Self:
        return replace(self, report=self.report.copy_with(**changes))

    def copy_with_notes(self, *notes: str) -> Self:
        """Return a copy whose report has `notes` appended."""
        return self.copy_with_report_fields(notes=(*self.report.notes, *notes))
