"""The tests that a Playwright config declares, and which of them must run together."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from locator_healer.core.locations import RunSelection, SourceLocation, TestId, has_path_suffix
from locator_healer.core.outcomes import Reason
from locator_healer.core.titles import is_same_title, strip_tags
from locator_healer.logs.model import Failure
from locator_healer.runners.playwright.events import PlaywrightEventLog
from locator_healer.runners.project import Project, is_opted_out
from locator_healer.runners.protocol import UnreachableTest
from locator_healer.runners.skip_messages import OPTED_OUT_MESSAGE, describe_opted_out_dependency


@dataclass(frozen=True, slots=True)
class PlaywrightTest:
    test: TestId
    location: SourceLocation
    """Where `test(...)` is called, which may be in a file that the spec imports."""
    listed_path: str
    """The spec's path in the text that `--grep` matches."""
    tags: tuple[str, ...]
    serial_depth: int | None
    """The number of leading titles that name the outermost serial suite around the test; None without one."""


class PlaywrightTestIndex:
    def __init__(self, project: Project, events: PlaywrightEventLog) -> None:
        assert events.config, "the reporter sends `configured` before any test"
        self.message_parser = events.create_message_parser()
        self.starts_server = events.config.starts_server
        self.projects = {entry.name: entry for entry in events.config.projects}
        self._settings = project.settings
        self._entries: dict[TestId, PlaywrightTest] = {}
        self._entries_by_spec: dict[str, list[PlaywrightTest]] = {}
        for event in events.declared_tests:
            test = self.message_parser.parse_test_id(event.test)
            if test in self._entries:
                continue
            location = SourceLocation(project.get_relative_path(event.file) or test.spec, test.line)
            entry = PlaywrightTest(test, location, event.test.spec, event.tags, event.serial_depth)
            self._entries[test] = entry
            self._entries_by_spec.setdefault(test.spec, []).append(entry)

    def identify_test(self, failure: Failure) -> TestId | UnreachableTest:
        tests = self._find_declared_tests(failure)
        if not tests:
            message = (
                "The Playwright config in this checkout does not declare the test. "
                "Run locator-healer in the package whose tests failed."
            )
            return UnreachableTest(Reason.PAGE_NOT_REACHED, message)
        chromium_tests = [test for test in tests if self.projects[test.project].browser == "chromium"]
        if not chromium_tests:
            browser = self.projects[tests[0].project].browser
            message = f"The test runs only in {browser}, and locator-healer needs Chromium to re-run it."
            return UnreachableTest(Reason.UNSUPPORTED_BROWSER, message)
        test = next((test for test in chromium_tests if test.project == failure.project), chromium_tests[0])
        if message := self.get_opt_out_message(test):
            return UnreachableTest(Reason.OPTED_OUT, message)
        return test

    def get_opt_out_message(self, test: TestId) -> str:
        """Return why `test` must not be run, or an empty string if it may."""
        for required_test in (test, *self._list_serial_predecessors(test), *self._list_setup_tests(test.project)):
            if is_opted_out(self._settings, required_test, self._entries[required_test].tags):
                return OPTED_OUT_MESSAGE if required_test == test else describe_opted_out_dependency(required_test)
        return ""

    def list_selected_tests(self, selection: RunSelection) -> list[TestId]:
        return [test for test, entry in self._entries.items() if test in selection or entry.location in selection.tests]

    def has_spec(self, spec: str) -> bool:
        return spec in self._entries_by_spec

    def expand_serial_suites(self, tests: Iterable[TestId], *, include_following: bool) -> list[TestId]:
        """Add each test's predecessors in its serial suite, or with `include_following` all its tests that may run."""
        expanded_tests: list[TestId] = []
        for test in tests:
            if include_following:
                expanded_tests += [
                    other for other in self._list_serial_suite(test) if not self.get_opt_out_message(other)
                ]
            else:
                expanded_tests += self._list_serial_predecessors(test)
            expanded_tests.append(test)
        return list(dict.fromkeys(expanded_tests))

    def build_filter_arguments(self, tests: Sequence[TestId]) -> list[str]:
        """Return the command-line arguments that select exactly `tests`."""
        spec_filters = sorted({f"/{_escape_regex(self._entries[test].listed_path)}$/" for test in tests})
        title_paths = ((test.project, self._entries[test].listed_path, *test.titles) for test in tests)
        # In the text that `--grep` matches, tags follow the title that declares them.
        patterns = ("".join(rf"{_escape_regex(title)}(?: +@\S+)* *" for title in path) for path in title_paths)
        return [*spec_filters, f"--grep=/^ *(?:{'|'.join(patterns)})$/"]

    def _find_declared_tests(self, failure: Failure) -> list[TestId]:
        """Return the test that best matches `failure`, once for each Playwright project that runs it."""
        logged_path = failure.spec or failure.file
        specs = [
            spec
            for spec in self._entries_by_spec
            if has_path_suffix(spec, logged_path) or has_path_suffix(logged_path, spec)
        ]
        entries = [
            entry
            for spec in specs or self._entries_by_spec
            for entry in self._entries_by_spec[spec]
            if is_same_title(failure.test, entry.test.title)
            and (specs or has_path_suffix(entry.location.file, logged_path))
        ]
        if not entries:
            return []

        def rank_test(test: TestId) -> tuple[bool, bool, bool]:
            has_same_suites = list(map(strip_tags, test.titles[:-1])) == list(map(strip_tags, failure.suites))
            return has_same_suites, test.line == failure.spec_line, test.project == failure.project

        tests = [entry.test for entry in entries]
        best_test = max(tests, key=rank_test)
        return [test for test in tests if (test.spec, test.titles) == (best_test.spec, best_test.titles)]

    def _list_serial_suite(self, test: TestId) -> list[TestId]:
        depth = self._entries[test].serial_depth
        if depth is None:
            return []
        others = (entry.test for entry in self._entries_by_spec[test.spec] if entry.serial_depth == depth)
        return [
            other for other in others if (other.project, other.titles[:depth]) == (test.project, test.titles[:depth])
        ]

    def _list_serial_predecessors(self, test: TestId) -> list[TestId]:
        suite = self._list_serial_suite(test)
        return suite[: suite.index(test)] if suite else []

    def _list_setup_tests(self, project_name: str) -> list[TestId]:
        """Return the tests of the projects that `project_name` depends on, directly or indirectly."""
        dependencies = self.projects[project_name].dependencies
        if not dependencies:
            return []
        direct_tests = [test for test in self._entries if test.project in dependencies]
        return direct_tests + [test for name in dependencies for test in self._list_setup_tests(name)]


def _escape_regex(text: str) -> str:
    """Return a single-line JavaScript regular expression that matches `text` literally."""
    return re.sub(r"[\\^$.*+?()[\]{}|/\n\r\u2028\u2029]", lambda match: f"\\u{ord(match[0]):04x}", text)
