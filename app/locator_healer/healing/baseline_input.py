"""Loads the baseline for a heal, and explains whatever makes it less useful than expected."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from locator_healer.baseline.storage import SHARD_FILE_PATTERN, Baseline, load_baseline
from locator_healer.core.errors import InputError
from locator_healer.core.locations import TestId, has_path_suffix
from locator_healer.core.titles import is_same_title
from locator_healer.healing.log_filter import reject_by_log
from locator_healer.logs.model import Failure
from locator_healer.source.files import SourceFiles
lazy from locator_healer.runners.snapshot.baseline import build_baseline_from_traces  # Playwright is slow to import
lazy from locator_healer.traces.index import TraceIndex

_CONSEQUENCE = "Without a baseline, fewer locators are healed and matches are less certain."
_RECORD_COMMAND = "`locator-healer record --out DIR -- TEST COMMAND`"


@dataclass(frozen=True, slots=True)
class LoadedBaseline:
    baseline: Baseline = field(default_factory=Baseline)
    notes: tuple[str, ...] = ()


def load_baseline_input(
    directory: Path,
    files: SourceFiles,
    failures: Sequence[Failure],
    secrets: Sequence[str] = (),
    *,
    is_downloaded: bool = False,
) -> LoadedBaseline:
    """Load the shards or passing traces in `directory`.

    An unreadable shard raises InputError, unless `is_downloaded`: then it is skipped with a note.
    """
    subject = "The downloaded baseline" if is_downloaded else f"The baseline {directory}"
    failures = [failure for failure in failures if not reject_by_log(failure)]
    errors: list[InputError] = []
    baseline = load_baseline(directory, errors.append if is_downloaded else None)
    notes = _describe_skipped_files(subject, [str(error).replace(f"{directory}/", "") for error in errors])
    if not failures:
        return LoadedBaseline(baseline, notes)
    if not len(baseline) and not is_downloaded and any(directory.rglob("*.zip")):
        return _load_traces(subject, directory, files, failures, secrets)
    if not len(baseline):
        cause = (
            "has no readable entry"
            if any(directory.rglob(SHARD_FILE_PATTERN))
            else f"is empty: it has no `{SHARD_FILE_PATTERN}` file"
        )
        note = f"{subject} {cause}. {_CONSEQUENCE} Record one on a passing commit with {_RECORD_COMMAND}."
        return LoadedBaseline(baseline, (note, *notes))

    tests = baseline.get_tests()
    missing_tests = _find_missing_tests(tests, failures)
    specs = sorted({test.spec for test in tests})
    # A new test shares locators with recorded tests, and can use their entries. Another project's would mislead.
    if len(missing_tests) == len(_get_failed_tests(failures)) and not _has_any_spec(files, specs):
        note = (
            f"{subject} was not used: it is from another project or suite. None of its specs ({len(specs)}, such as "
            f"`{specs[0]}`) is in this checkout. {_CONSEQUENCE} Record this suite with {_RECORD_COMMAND}."
        )
        return LoadedBaseline(Baseline(), (note, *notes))
    return LoadedBaseline(baseline, (*_describe_missing_tests(subject, missing_tests, failures), *notes))


def _load_traces(
    subject: str, directory: Path, files: SourceFiles, failures: Sequence[Failure], secrets: Sequence[str]
) -> LoadedBaseline:
    trace_index = TraceIndex(directory)
    baseline = build_baseline_from_traces(trace_index, files, failures, secrets)
    notes = _describe_skipped_files(subject, trace_index.notes)
    if len(baseline):
        missing_tests = _find_missing_tests(baseline.get_tests(), failures)
        return LoadedBaseline(baseline, (*_describe_missing_tests(subject, missing_tests, failures), *notes))
    note = (
        f"{subject} has no passing trace of any failed test (traces read: {len(trace_index.headers)}). {_CONSEQUENCE} "
        f"Pass the traces of a passing run of this suite, or the unzipped output of {_RECORD_COMMAND}."
    )
    return LoadedBaseline(baseline, (note, *notes))


def _describe_skipped_files(subject: str, causes: Sequence[str]) -> tuple[str, ...]:
    return (f"{subject} is incomplete (files skipped: {len(causes)}). {causes[0]}",) if causes else ()


def _describe_missing_tests(
    subject: str, missing_tests: Sequence[TestId], failures: Sequence[Failure]
) -> tuple[str, ...]:
    if not missing_tests:
        return ()
    return (
        f"{subject} has no entry for {len(missing_tests)} of {len(_get_failed_tests(failures))} failed tests, such as "
        f"`{missing_tests[0]}`, so their matches may be less certain. That is expected for a new or renamed test. "
        "Otherwise record this suite again on a commit where they pass.",
    )


def _get_failed_tests(failures: Sequence[Failure]) -> list[TestId]:
    return sorted({TestId(failure.spec or failure.file, (*failure.suites, failure.test)) for failure in failures})


def _find_missing_tests(recorded_tests: Collection[TestId], failures: Sequence[Failure]) -> list[TestId]:
    tests_by_file_name: dict[str, list[TestId]] = defaultdict(list)
    for test in recorded_tests:
        tests_by_file_name[PurePosixPath(test.spec).name].append(test)
    # Mocha's reports join nested suite titles with spaces.
    return [
        failed_test
        for failed_test in _get_failed_tests(failures)
        if not any(
            _is_same_path(failed_test.spec, test.spec)
            and is_same_title(" ".join(failed_test.titles), " ".join(test.titles))
            for test in tests_by_file_name[PurePosixPath(failed_test.spec).name]
        )
    ]


def _has_any_spec(files: SourceFiles, specs: Sequence[str]) -> bool:
    file_names = {PurePosixPath(spec).name for spec in specs}
    paths = (path for path in files.list_paths() if PurePosixPath(path).name in file_names)
    return any(_is_same_path(path, spec) for path in paths for spec in specs)


def _is_same_path(first: str, second: str) -> bool:
    return has_path_suffix(first, second) or has_path_suffix(second, first)
