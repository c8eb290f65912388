"""The `record` command: runs the user's tests unchanged and stores the element that each locator matched."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from locator_healer.baseline.redaction import redact_fingerprint
from locator_healer.baseline.storage import SHARD_FILE_PATTERN, BaselineEntry, save_baseline
from locator_healer.browser.observer import parse_fingerprint
from locator_healer.core.git import Checkout
from locator_healer.core.locations import TestId
from locator_healer.core.redaction import Redactor
from locator_healer.core.redaction.local_sources import find_local_secrets
from locator_healer.core.settings import load_settings
from locator_healer.healing.empty_recording import explain_empty_recording
from locator_healer.locators.model import Locator
from locator_healer.runners.compatibility import RunnerVersion
from locator_healer.runners.manifest import expand_package_scripts
from locator_healer.runners.project import Project
from locator_healer.runners.registry import detect_for_test_command


@dataclass(frozen=True, slots=True)
class RecordingSummary:
    exit_status: int
    locator_count: int
    test_count: int
    warnings: tuple[str, ...] = ()


def record_baseline(command: Sequence[str], directory: Path, output_directory: Path) -> RecordingSummary:
    checkout = Checkout.discover(directory)
    project = Project(checkout.root, directory.resolve(), load_settings(checkout.root))
    command_text = expand_package_scripts(" ".join(command), project.working_directory)
    adapter = detect_for_test_command(project, command_text)
    recording = adapter.create_runner(project).record_tests(command)
    version = RunnerVersion(adapter.support, recording.runner_version)
    redactor = Redactor((*recording.secrets, *find_local_secrets(checkout.root)))
    occurrence_counts = Counter[tuple[TestId, Locator]]()
    entries = []
    for test, locator, raw_fingerprint in recording.fingerprints:
        entries.append(
            BaselineEntry(
                test,
                locator,
                occurrence_counts[test, locator],
                redact_fingerprint(parse_fingerprint(raw_fingerprint), redactor),
            )
        )
        occurrence_counts[test, locator] += 1
    if entries:
        try:
            save_baseline(output_directory, entries, checkout.commit)
        except OSError as error:
            cause = (
                f"It could not be written to {output_directory}: {error.strerror}. Pass a writable directory as --out."
            )
        else:
            return RecordingSummary(
                recording.exit_status, len(entries), len({entry.test for entry in entries}), version.notes
            )
    else:
        cause = explain_empty_recording(recording, version, command_text)
    existing_note = (
        f" The existing baseline in {output_directory} is unchanged."
        if any(output_directory.glob(SHARD_FILE_PATTERN))
        else ""
    )
    return RecordingSummary(recording.exit_status, 0, 0, (f"No baseline was recorded. {cause}{existing_note}",))
