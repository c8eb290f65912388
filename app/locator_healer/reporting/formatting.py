"""Sentences and groupings that all renderers share. The results are plain text, which the renderer escapes."""

import math
import shlex
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from locator_healer.core.locations import TestId
from locator_healer.core.outcomes import Outcome
from locator_healer.core.report import (
    CONFIDENCE_BANDS,
    Confidence,
    ConfidenceFactor,
    Edit,
    EditOption,
    FailureResult,
    Report,
)
from locator_healer.logs.model import OUTSIDE_TEST_TITLES

DEFAULT_REPORT_DIRECTORY = Path("heal-report")

_TEST_NOUNS = {"failure": "failed test", "flaky": "flaky test", "harden": "test"}
_METHOD_DESCRIPTIONS = {
    "rehearsal": "by re-running the tests",
    "replay": "by replaying the tests' steps",
    "snapshot": "from the traces' snapshots",
}


@dataclass(frozen=True, slots=True)
class EditGroup:
    """The edits that follow from one rename, or a single edit with an empty `title`."""

    title: str
    edits: tuple[Edit, ...]


@dataclass(frozen=True, slots=True)
class RefusalGroup:
    """One refusal and all the tests that it applies to."""

    result: FailureResult
    tests: tuple[TestId, ...]


@dataclass(frozen=True, slots=True)
class BlockedTestGroup:
    """Tests that fail until the same held edits are applied."""

    tests: tuple[TestId, ...]
    held_edit_ids: tuple[str, ...]
    passes_with_edits: bool | None
    """None if the tests were not run with all of those edits."""

    @property
    def verification_summary(self) -> str:
        subject = "the test" if len(self.tests) == 1 else "the tests"
        edits = "this edit" if len(self.held_edit_ids) == 1 else "these edits"
        if self.passes_with_edits is None:
            return f"Not verified with {edits}."
        return f"With {edits}, {subject} {'passed' if self.passes_with_edits else 'still failed'}."


def format_count(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def format_score(value: float) -> str:
    """Format `value` rounded down, so that it never appears to be in a higher confidence band."""
    return f"{math.floor(round(value * 100, 6)) / 100:.2f}"


def get_confidence_advice(confidence: Confidence, *, is_held: bool) -> str:
    """Return the label of the confidence band. A held edit is never called safe to approve."""
    is_top_band = confidence.score >= CONFIDENCE_BANDS[0][0]
    return "strong match" if is_held and is_top_band else confidence.advice


def format_confidence(edit: Edit) -> str:
    advice = get_confidence_advice(edit.confidence, is_held=edit.outcome is Outcome.HELD)
    return f"{format_score(edit.confidence.score)}, {advice}"


def get_confidence_factors(confidence: Confidence) -> dict[str, ConfidenceFactor]:
    return {
        "Semantic match": confidence.semantic_match,
        "Uniqueness": confidence.uniqueness,
        "Stability": confidence.stability,
    }


def describe_option(option: EditOption, number: int, chosen_number: int = 1) -> str:
    traits = {
        "chosen": number == chosen_number,
        "same style": option.same_style,
        "needs a manual edit": not option.text_edits,
        "not run": number > 1 and bool(option.text_edits),
    }
    return ", ".join([f"by {option.strategy}", *(trait for trait, applies in traits.items() if applies)])


def format_headline(report: Report) -> str:
    test_results = tuple(result for result in report.results if result.test.titles != OUTSIDE_TEST_TITLES)
    if error_count := len(report.results) - len(test_results):
        errors = f"{format_count(error_count, 'error')} outside any test, not healed"
        return f"{format_headline(report.copy_with(results=test_results))}; {errors}" if test_results else errors
    if not report.results and not report.edits:
        return {"flaky": "No flaky test", "harden": "Nothing to harden"}.get(report.trigger, "Nothing to heal")
    proposed_count, held_count = (len(report.filter_edits(outcome)) for outcome in (Outcome.PROPOSED, Outcome.HELD))
    refused_count = sum(result.outcome is Outcome.REFUSED for result in report.results)
    unstable_count = sum(result.instability is not None for result in report.results)
    parts = [f"{unstable_count} with an unstable locator"] if unstable_count else []
    parts.append(f"{format_count(proposed_count, 'edit')} proposed" if proposed_count else "no edit proposed")
    if held_count:
        parts.append(f"{held_count} held")
    if refused_count:
        parts.append(f"{format_count(refused_count, 'test')} refused")
    if not report.results:
        return ", ".join(parts).capitalize()
    return f"{format_count(len(report.results), _TEST_NOUNS[report.trigger])}: {', '.join(parts)}"


def format_run_statistics(report: Report) -> str:
    """Describe the duration and the number of runs, which matters because each run repeats the tests' side effects."""
    runs = f"The test runner ran {_format_times(report.runs)}" if report.runs else "No test was run"
    method = f" Pages were reached {_METHOD_DESCRIPTIONS[report.method]}." if report.edits else ""
    return f"{runs}; the whole job took {report.seconds:.1f} s.{method}"


def describe_verification(edit: Edit) -> str:
    verification = edit.verification
    if verification is None:
        return "The tests were not run with this edit."
    tests_by_status = {
        "fixed": verification.newly_passing,
        "still passing": verification.still_passing,
        "still failing": verification.still_failing,
        "regressed": verification.regressed,
    }
    counts = ", ".join(
        f"{format_count(len(tests), 'test')} {status}" for status, tests in tests_by_status.items() if tests
    )
    other_edits = [f"`{edit_id}`" for edit_id in verification.required_held_edits if edit_id != edit.id]
    dependencies = f", together with the held {', '.join(other_edits)}" if other_edits else ""
    repeats = f", in {verification.repeats} runs in a row" if verification.repeats > 1 else ""
    summary = f"On the edited source{dependencies}{repeats}: {counts or 'no test ran'}."
    return f"{summary} {verification.assertion_coverage}".strip()


def get_additional_evidence(edit: Edit) -> list[str]:
    """Return the evidence of `edit` that its semantic match explanation does not already contain."""
    return [line for line in edit.evidence if line != edit.confidence.semantic_match.explanation]


def get_result_labels(result: FailureResult) -> list[str]:
    """Return the reason of `result`, followed by its instability flag if it has one."""
    return [result.reason, *([result.instability] if result.instability else [])]


def format_apply_command(choices: Iterable[str], report_directory: Path) -> str:
    """Return the command that applies `choices`: edit ids, with `:N` for the Nth option, or `--held`."""
    report_option = [] if report_directory == DEFAULT_REPORT_DIRECTORY else ["--report", str(report_directory)]
    return shlex.join(["locator-healer", "apply", *choices, *report_option])


def get_display_path(directory: Path) -> Path:
    """Return `directory` relative to the working directory if it is inside it."""
    working_directory, resolved = Path.cwd().resolve(), directory.resolve()
    return resolved.relative_to(working_directory) if resolved.is_relative_to(working_directory) else directory


def group_edits(edits: Iterable[Edit]) -> list[EditGroup]:
    edits_by_group: dict[tuple[str, str], list[Edit]] = {}
    for edit in edits:
        edits_by_group.setdefault((edit.group, "" if edit.group else edit.id), []).append(edit)
    return [
        EditGroup(title if len(members) > 1 else "", tuple(members)) for (title, _), members in edits_by_group.items()
    ]


def group_refusals(report: Report) -> list[RefusalGroup]:
    groups: dict[object, list[FailureResult]] = {}
    for result in report.results:
        if result.outcome is Outcome.REFUSED:
            groups.setdefault((result.reason, result.location, result.locator, result.summary), []).append(result)
    return [
        RefusalGroup(_merge_evidence(results), tuple(result.test for result in results)) for results in groups.values()
    ]


def group_blocked_tests(report: Report) -> list[BlockedTestGroup]:
    held_edits = {edit.id: edit for edit in report.filter_edits(Outcome.HELD)}
    groups: dict[tuple[tuple[str, ...], bool | None], list[TestId]] = {}
    for result in report.results:
        if edit_ids := tuple(edit_id for edit_id in result.edits if edit_id in held_edits):
            passes = result.passes_with_edits
            # The test may have failed in a run that had only its other edits.
            if not passes and not all(_failed_with_edit(result.test, held_edits[edit_id]) for edit_id in edit_ids):
                passes = None
            groups.setdefault((edit_ids, passes), []).append(result.test)
    return [BlockedTestGroup(tuple(tests), edit_ids, passes) for (edit_ids, passes), tests in groups.items()]


def _failed_with_edit(test: TestId, edit: Edit) -> bool:
    verification = edit.verification
    return verification is not None and test in (*verification.still_failing, *verification.regressed)


def _format_times(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count, f"{count} times")


def _merge_evidence(results: list[FailureResult]) -> FailureResult:
    evidence = dict.fromkeys(line for result in results for line in result.evidence)
    return results[0].copy_with(evidence=tuple(evidence))
