"""The messages with which any runner explains why it did not run a test."""

from locator_healer.core.locations import TestId

OPTED_OUT_MESSAGE = "Skipped: the test is tagged `@no-heal` or matches a pattern in the `ignore` setting."
TIMED_OUT_MESSAGE = "The time budget ended before the test finished."


def describe_opted_out_dependency(dependency: TestId) -> str:
    return f"Skipped: the test depends on `{dependency}`, which is tagged `@no-heal` or matches an `ignore` pattern."
