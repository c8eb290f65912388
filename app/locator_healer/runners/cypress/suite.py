"""Identifies tests and the locator dialect from a suite's files, because starting Cypress takes many seconds."""

import re
from collections import Counter
from functools import cached_property
from pathlib import PurePosixPath

from locator_healer.core.locations import TestId, has_path_suffix
from locator_healer.core.outcomes import Reason
from locator_healer.core.settings import Settings
from locator_healer.locators.model import Dialect
from locator_healer.logs.model import Failure
from locator_healer.runners.project import is_opted_out
from locator_healer.runners.protocol import UnreachableTest
from locator_healer.runners.skip_messages import OPTED_OUT_MESSAGE
from locator_healer.source.files import DirectoryFiles, SourceFiles

_SPEC_PATH = re.compile(r"[._-](cy|spec|test)\.[cm]?[jt]sx?$|\.feature$")
_SCRIPT_PATH = re.compile(r"\.[cm]?[jt]sx?$")
_TEST_DIRECTORY = re.compile(r"(^|/)(cypress[^/]*|support|e2e[^/]*|integration|tests?)/")
_TEST_DECLARATION = re.compile(r"\s*(it|test|specify)\(")
_TESTING_LIBRARY_IMPORT = re.compile(r"""(?m)^[ \t]*(?:import|require\()\s*['"]@testing-library/cypress/add-commands""")
_TEST_ID_SETTING = re.compile(r"""\btestIdAttribute['"]?\s*:\s*['"]([\w-]+)""")
_TEST_ID_SELECTOR = re.compile(r"\[(data-(?:cy|qa|e2e|test|test-?id|automation-id))[~^$*]?=")


def find_git_ignored_specs(files: DirectoryFiles, directory: str) -> set[str]:
    """Return the files under `directory` that git ignores and that are named like Cypress specs."""
    paths = filter(_SPEC_PATH.search, files.list_ignored_paths(directory))
    # Outside a test directory, `.spec` and `.test` files are unit tests in build output.
    return {path for path in paths if ".cy." in path or path.endswith(".feature") or _TEST_DIRECTORY.search(path)}


class CypressSuite:
    def __init__(self, files: SourceFiles, settings: Settings, directory: str = "") -> None:
        """`directory` contains the suite, and is relative to the root of `files`."""
        self._files = files
        self._settings = settings
        self._paths = sorted(path for path in files.list_paths() if PurePosixPath(path).is_relative_to(directory))

    def identify_test(self, failure: Failure) -> TestId | UnreachableTest:
        spec = self._find_spec(failure)
        if spec is None:
            message = "The spec is not in this checkout. Run locator-healer in the package whose tests failed."
            return UnreachableTest(Reason.PAGE_NOT_REACHED, message)
        lines = enumerate(self._read_text(spec).split("\n"), 1)
        line_numbers = [number for number, line in lines if failure.test in line and _TEST_DECLARATION.match(line)]
        test = TestId(spec, (*failure.suites, failure.test), line=line_numbers[0] if len(line_numbers) == 1 else 0)
        if is_opted_out(self._settings, test, failure.tags):
            return UnreachableTest(Reason.OPTED_OUT, OPTED_OUT_MESSAGE)
        return test

    @cached_property
    def dialect(self) -> Dialect:
        """A wrong guess is harmless: a query that the project lacks matches nothing, so it is never proposed."""
        texts = {
            path: self._read_text(path)
            for path in self._paths
            if _SCRIPT_PATH.search(path) and (_SPEC_PATH.search(path) or _TEST_DIRECTORY.search(path))
        }
        all_text = "\n".join(texts.values())
        has_testing_library = any(
            _TESTING_LIBRARY_IMPORT.search(text) for path, text in texts.items() if not _SPEC_PATH.search(path)
        )
        if has_testing_library:
            attributes = [*_TEST_ID_SETTING.findall(all_text), "data-testid"]
        else:
            attributes = [name for name, _ in Counter(_TEST_ID_SELECTOR.findall(all_text)).most_common()] or ["data-cy"]
        return Dialect("cypress", self._settings.test_id_attribute or attributes[0], has_testing_library)

    def _find_spec(self, failure: Failure) -> str | None:
        """Cypress logs a spec's path relative to the common directory of the run's specs, and some reports omit it."""
        logged_path = failure.spec or failure.file
        specs = [
            path for path in self._paths if has_path_suffix(path, logged_path) or has_path_suffix(logged_path, path)
        ]
        if not failure.spec and not _SPEC_PATH.search(logged_path):
            declaring_specs = [
                path for path in self._paths if _SPEC_PATH.search(path) and failure.test in self._read_text(path)
            ]
            specs = declaring_specs or specs

        def rank_spec(path: str) -> tuple[bool, int, int]:
            text = self._read_text(path)
            title_count = sum(title in text for title in (*failure.suites, failure.test))
            return "/" in failure.file and has_path_suffix(path, failure.file), title_count, -len(path)

        return max(specs, key=rank_spec, default=None)

    def _read_text(self, path: str) -> str:
        return (self._files.read_file(path) or b"").decode("utf-8-sig", errors="replace")
