"""Checks the version of a runner, and detects a probe that observed nothing."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from locator_healer.core.errors import InputError
from locator_healer.core.outcomes import Reason
from locator_healer.logs.collector import ParsedError
from locator_healer.runners.protocol import RunAttempt, RunResult


@dataclass(frozen=True, slots=True)
class RunnerSupport:
    """The supported and tested versions of a test runner, each as (major, minor)."""

    name: str
    package: str
    min_version: tuple[int, int]
    min_tested_version: tuple[int, int]
    max_tested_version: tuple[int, int]
    parse_error: Callable[[str], ParsedError]
    load_error_title: str | None = None
    """The title of the placeholder test that the runner reports when a spec fails to load."""

    @property
    def range_text(self) -> str:
        return "supported: {}.{} and newer; tested: {}.{} to {}.{}".format(
            *self.min_version, *self.min_tested_version, *self.max_tested_version
        )


@dataclass(frozen=True, slots=True)
class RunnerVersion:
    support: RunnerSupport
    text: str | None
    """As in package.json; None if unknown."""

    def __str__(self) -> str:
        return f"{self.support.name} {self.text or '(unknown version)'}"

    @property
    def is_tested(self) -> bool:
        version = self._parse_version()
        return version is not None and self.support.min_tested_version <= version <= self.support.max_tested_version

    @property
    def notes(self) -> tuple[str, ...]:
        if self.is_tested or self.text is None:
            return ()
        return (
            f"{self} has not been tested with locator-healer ({self.support.range_text}). "
            f"If a result looks wrong, upgrade locator-healer or use a tested {self.support.name} version.",
        )

    def require_supported(self) -> None:
        version = self._parse_version()
        if version is not None and version < self.support.min_version:
            raise InputError(
                f"{self} is too old for locator-healer ({self.support.range_text}). "
                f"Upgrade it: `npm install --save-dev {self.support.package}@latest`."
            )

    def describe_probe_failure(self) -> str:
        return (
            f"locator-healer could not observe the locator calls of {self} ({self.support.range_text}). "
            f"Upgrade locator-healer, or use a tested {self.support.name} version."
        )

    def check_run(self, run: RunResult) -> RunResult:
        """Return `run` with the version's notes, and with no failure that the probe could not have explained.

        A test that fails on a locator although the probe saw none of its locator calls is marked as not reached.
        Raise InputError if the version is untested and the probe saw no locator call in the whole run.
        """
        observed_tests = {usage.test for usage in run.usages}
        attempts = tuple(
            attempt if attempt.test in observed_tests else self._mark_unobserved(attempt) for attempt in run.attempts
        )
        if not observed_tests and not self.is_tested and attempts != run.attempts:
            raise InputError(self.describe_probe_failure())
        return replace(run, attempts=attempts, notes=(*run.notes, *self.notes))

    def _mark_unobserved(self, attempt: RunAttempt) -> RunAttempt:
        if attempt.status != "failed":
            return attempt
        parsed_error = self.support.parse_error(attempt.error)
        if self.support.load_error_title in attempt.test.titles:
            cause = f"The spec failed to load: `{parsed_error.message}`."
        elif parsed_error.locator and parsed_error.symptom in ("not_found", "ambiguous"):
            cause = (
                f"The test fails on `{parsed_error.locator}`, but locator-healer could not observe that call "
                f"in {self}, so the page was not examined. Check the locator and update it by hand."
            )
        else:
            return attempt
        return replace(attempt, status="skipped", error=cause, skip_reason=Reason.PAGE_NOT_REACHED)

    def _parse_version(self) -> tuple[int, int] | None:
        match = re.match(r"(\d+)\.(\d+)", self.text or "")
        return (int(match[1]), int(match[2])) if match else None


def read_installed_version(support: RunnerSupport, directory: Path) -> RunnerVersion:
    """Read the version of the package that Node.js resolves from `directory`; unknown under Plug'n'Play."""
    manifests = (
        parent / "node_modules" / support.package / "package.json" for parent in (directory, *directory.parents)
    )
    manifest = next(filter(Path.is_file, manifests), None)
    return RunnerVersion(support, json.loads(manifest.read_bytes()).get("version") if manifest else None)
