"""Identifies Playwright tests from the source files and the traces, without starting Playwright."""

from contextlib import suppress

from locator_healer.core.errors import InputError
from locator_healer.core.locations import TestId
from locator_healer.core.outcomes import Reason
from locator_healer.core.settings import Settings
from locator_healer.locators.model import Dialect
from locator_healer.logs.model import Failure
from locator_healer.runners.project import is_opted_out
from locator_healer.runners.protocol import UnreachableTest
from locator_healer.source.files import SourceFiles
from locator_healer.traces.index import TraceIndex
from locator_healer.traces.paths import TracePathResolver
from locator_healer.traces.reader import read_trace


class TracedSuite:
    def __init__(self, files: SourceFiles, settings: Settings, trace_index: TraceIndex) -> None:
        self._settings, self._trace_index = settings, trace_index
        self._path_resolver = TracePathResolver(files)
        self._identified_failures: list[Failure] = []

    @property
    def dialect(self) -> Dialect:
        """The dialect with the test id attribute that the traces of the tests identified so far recorded."""
        for failure in self._identified_failures:
            for header in self._trace_index.find_candidates(failure):
                if header.test_id_attribute:
                    return Dialect("playwright", header.test_id_attribute)
        return Dialect("playwright", self._settings.test_id_attribute or Dialect().test_id_attribute)

    def identify_test(self, failure: Failure) -> TestId | UnreachableTest:
        logged_spec = failure.spec or failure.file
        spec = self._path_resolver.resolve_path(logged_spec) or self._resolve_spec_from_trace(failure)
        if spec is None:
            message = f"The spec `{logged_spec}` matches no file, or several, in this commit."
            return UnreachableTest(Reason.PAGE_NOT_REACHED, message)
        test = TestId(spec, (*failure.suites, failure.test), failure.project, failure.spec_line or 0)
        if is_opted_out(self._settings, test, failure.tags):
            message = "Skipped: the test is tagged @no-heal or matches an `ignore` pattern."
            return UnreachableTest(Reason.OPTED_OUT, message)
        self._identified_failures.append(failure)
        return test

    def _resolve_spec_from_trace(self, failure: Failure) -> str | None:
        """Resolve the spec by the full path in its trace, since several packages may have a spec of the same name."""
        if headers := self._trace_index.find_candidates(failure):
            with suppress(InputError):
                traced_test = self._path_resolver.resolve_test(read_trace(headers[0].path))
                return self._path_resolver.resolve_path(traced_test.spec)
        return None
