"""Finds the tests that both passed and failed on one commit."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from locator_healer.core.locations import TestId
from locator_healer.logs.attempts import read_attempts
from locator_healer.logs.model import Failure, LoggedAttempt
from locator_healer.logs.reader import intern_spec_path

_SHORT_HASH_LENGTH = 7


@dataclass(frozen=True, slots=True)
class FlakyTest:
    test: TestId
    failure: Failure
    """The failure of the last failed attempt."""
    pass_count: int
    failure_count: int

    @property
    def history_summary(self) -> str:
        return f"In the reports it failed {self.failure_count} of {self.pass_count + self.failure_count} times."


def read_flaky_tests(paths: Sequence[Path], root: Path | None = None) -> list[FlakyTest]:
    return find_flaky_tests(read_all_attempts(paths, root))


def read_all_attempts(paths: Sequence[Path], root: Path | None = None) -> list[LoggedAttempt]:
    return [attempt for path in paths for attempt in read_attempts(path, root)]


def find_flaky_tests(attempts: Iterable[LoggedAttempt]) -> list[FlakyTest]:
    """Return the tests with both results on one commit. All attempts without a commit count as one commit."""
    by_test: dict[object, dict[str, list[LoggedAttempt]]] = defaultdict(lambda: defaultdict(list))
    specs: dict[object, list[str]] = defaultdict(list)
    for attempt in attempts:
        test = attempt.test
        test_key = (test.spec.rpartition("/")[2], " ".join(test.titles), test.project)
        commit = (attempt.commit or "")[:_SHORT_HASH_LENGTH]
        by_test[test_key, intern_spec_path(test.spec, specs[test_key])][commit].append(attempt)
    flaky_tests = []
    for commits in by_test.values():
        mixed_attempts = []
        for commit_attempts in commits.values():
            if len({attempt.passed for attempt in commit_attempts}) == 2:
                mixed_attempts += commit_attempts
        if failed_attempts := [attempt for attempt in mixed_attempts if not attempt.passed]:
            flaky_tests.append(
                FlakyTest(
                    failed_attempts[-1].test,
                    failed_attempts[-1].failures[0],
                    len(mixed_attempts) - len(failed_attempts),
                    len(failed_attempts),
                )
            )
    return flaky_tests
