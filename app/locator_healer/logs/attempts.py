"""Reads every attempt of every test, passing ones too, so that runs can be compared."""

from pathlib import Path

from locator_healer.core.locations import TestId
from locator_healer.logs.failure_builder import build_failures, resolve_spec_path
from locator_healer.logs.model import LoggedAttempt
from locator_healer.logs.paths import CheckoutPathResolver
from locator_healer.logs.scanner import find_log_files, scan_path


def read_attempts(path: Path, root: Path | None = None) -> list[LoggedAttempt]:
    """Return the attempts in the file or directory `path`, each test's in order.

    Playwright's dot and line reporters do not name passing tests.
    """
    attempts = []
    for file, _ in find_log_files([path]):
        collector = scan_path(file, keep_history=True)
        path_resolver = CheckoutPathResolver(collector.checkout_directories, root)
        for test in collector.tests:
            test_id = TestId(resolve_spec_path(test, path_resolver), test.titles, test.project, test.spec_line or 0)
            attempts += [
                LoggedAttempt(
                    test_id,
                    test.framework,
                    retry,
                    not attempt.errors,
                    build_failures(attempt, test, path_resolver),
                    collector.commit,
                )
                for retry, attempt in enumerate(test.attempts)
            ]
    return attempts
