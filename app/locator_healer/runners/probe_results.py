"""Converts what the probe of any runner reports to the healer's values."""

import os
from collections.abc import Sequence
from pathlib import Path

from locator_healer.core.locations import SourceLocation, TestId
from locator_healer.core.redaction.candidates import Candidate, find_secrets, find_typed_values
from locator_healer.runners.probe_messages import ProbeTest, TestEnded
from locator_healer.runners.project import Project
from locator_healer.runners.protocol import RunAttempt


class RunSecrets:
    """Accumulates the secrets of all workers of a run, each of which sends a candidate only once."""

    def __init__(self) -> None:
        self._secrets: set[str] = set()
        self._typed_values: set[str] = set()

    def add_candidates(self, candidates: Sequence[Candidate]) -> None:
        self._typed_values.update(find_typed_values(candidates))
        self._secrets.update(find_secrets(candidates))

    @property
    def secrets(self) -> tuple[str, ...]:
        return tuple(self._secrets.copy())  # Other threads may add to the set.

    @property
    def typed_values(self) -> tuple[str, ...]:
        return tuple(self._typed_values.copy())


def get_spec_path(project: Project, absolute_path: str | Path) -> str:
    """Return the path relative to the checkout's root, even for a spec outside it."""
    return Path(os.path.relpath(absolute_path, project.root)).as_posix()


def parse_test_id(project: Project, test: ProbeTest, test_directory: Path | None = None) -> TestId:
    spec = get_spec_path(project, (test_directory or project.root) / test.spec)
    return TestId(spec, test.titles, test.project, test.line)


def build_attempt(project: Project, test: TestId, message: TestEnded) -> RunAttempt:
    """Return the attempt that `message` reports. A failure is located at its innermost frame in the checkout."""
    if message.status != "failed":
        return RunAttempt(
            test, message.status, seconds=message.duration_seconds, repeat_index=message.test.repeat_index
        )
    locations = (
        SourceLocation(file, frame.line, frame.column)
        for frame in message.error_stack
        if (file := project.get_relative_path(frame.file))
    )
    location = next(locations, None)
    return RunAttempt(
        test, "failed", message.error, location, message.duration_seconds, repeat_index=message.test.repeat_index
    )
