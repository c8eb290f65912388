"""The stages that `heal`, `flaky` and `audit --harden` share: plan, verify, decide, build the report and the patch."""

import time
from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import UTC, datetime
from typing import Literal

from locator_healer.core.locations import TestId
from locator_healer.core.outcomes import Reason
from locator_healer.core.redaction import Redactor
from locator_healer.core.report import HealMethod, Report
from locator_healer.locators.model import Dialect
from locator_healer.repair.analysis import ElementMatch, Refusal
from locator_healer.repair.collisions import check_collisions
from locator_healer.repair.context import HealResult, RepairContext
from locator_healer.repair.model import PlannedEdit
from locator_healer.repair.planning import plan_edits
from locator_healer.repair.policy import DecidedEdit
from locator_healer.repair.report_builder import ReportBuilder
from locator_healer.repair.results import FailureCase, build_failure_result
from locator_healer.repair.verification import EditVerifier
from locator_healer.runners.protocol import RunAttempt, RunResult, Verifier
from locator_healer.source.files import SourceFiles
from locator_healer.source.registry import create_codebase


class RepairPipeline:
    """Turns the element matches that a command has found into its result.

    `started_at` is the value of `time.monotonic()` when the command began.
    """

    def __init__(self, files: SourceFiles, dialect: Dialect, context: RepairContext, started_at: float) -> None:
        self.dialect = dialect
        self.context = context
        self.codebase = create_codebase(files, dialect)
        self.redactor = Redactor(context.secrets)
        self.report_builder = ReportBuilder(files, dialect, context, self.redactor)
        self.runs: list[RunResult] = []
        self._files = files
        self._started_at = started_at
        self._edited_attempts: dict[TestId, RunAttempt] = {}

    def add_runs(self, *runs: RunResult) -> None:
        """Count `runs` in the report, and redact the secrets that they used."""
        self.runs += runs
        self.redactor.add_secrets(*(secret for run in runs for secret in run.secrets))

    def compute_deadline(self, time_share: float) -> float:
        """Return the deadline for a stage that may use `time_share` of the remaining time budget."""
        now = time.monotonic()
        return now + (self.context.deadline - now) * time_share

    def plan_edits(self, matches: Iterable[ElementMatch], *, are_observed: bool = False) -> list[PlannedEdit]:
        """Plan the edits for `matches`. If they `are_observed` in a passing run, two may share one element."""
        edits = plan_edits(matches, self.codebase, self.dialect)
        return edits if are_observed else check_collisions(edits, self.dialect)

    def verify_edits(
        self,
        edits: Sequence[PlannedEdit],
        verifier: Verifier | None,
        failing_tests: Collection[TestId],
        refusals: Iterable[Refusal] = (),
        repeat_count: int = 1,
    ) -> list[DecidedEdit]:
        """Run the tests of `edits` and decide each edit. Without a `verifier`, decide on the plans alone."""
        if verifier is None:
            return [DecidedEdit(edit) for edit in edits]
        edit_verifier = EditVerifier(verifier, self._files, self.context, failing_tests, refusals, repeat_count)
        facts = edit_verifier.verify_edits(edits)
        self.add_runs(*edit_verifier.runs)
        self._edited_attempts = edit_verifier.attempts
        return [DecidedEdit(edit, facts.get(edit)) for edit in edits]

    def build_result(
        self,
        trigger: Literal["failure", "flaky", "harden"],
        method: HealMethod,
        decided_edits: Sequence[DecidedEdit] = (),
        cases: Iterable[FailureCase] = (),
        notes: Iterable[str] = (),
    ) -> HealResult:
        """Return the report, with one result for each of `cases` in their order. `notes` must be redacted already."""
        builder = self.report_builder
        edits = builder.build_edits(decided_edits)
        results = (build_failure_result(case, edits, self._edited_attempts.get(case.test), builder) for case in cases)
        preview_url = self.context.preview_url
        report = Report(
            created_at=datetime.now(UTC),
            trigger=trigger,
            framework=self.dialect.framework,
            method=method,
            commit=self.context.commit,
            preview_url=self.redactor.redact_url(preview_url) if preview_url else None,
            results=tuple(results),
            edits=edits,
            files=builder.compute_file_digests(edits),
            notes=(*notes, *self._describe_runs()),
            runs=sum(bool(run.attempts) for run in self.runs) if method == "rehearsal" else 0,
            seconds=round(time.monotonic() - self._started_at, 2),
        )
        return HealResult(report, builder.images, builder.build_patch(decided_edits))

    def _describe_runs(self) -> Iterator[str]:
        if any(run.timed_out for run in self.runs):
            yield "The time budget ended. This report contains what was verified by then."
        yield from dict.fromkeys(note for run in self.runs for note in run.notes)
        attempts = (attempt for run in self.runs for attempt in run.attempts)
        projects = {attempt.test.project for attempt in attempts if attempt.skip_reason is Reason.UNSUPPORTED_BROWSER}
        for project in sorted(projects):
            yield f"The browser of the project `{project}` did not start, so no edit is verified in it."
