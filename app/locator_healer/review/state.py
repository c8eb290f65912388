"""The review state of one source branch. It is stored on GitHub and validated on every read.

The aliases are the stored key names.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import date
from hashlib import sha256
from typing import Annotated, Literal, Self

from pydantic import AwareDatetime, Field, model_validator

from locator_healer.core.outcomes import Outcome, Reason
from locator_healer.core.report import Edit, EditOption, FailureResult, FrozenModel, HealMethod, Report

MAX_ENTRIES = 1000
MAX_REFUSALS = 200
MAX_HISTORY_LENGTH = 50  # of `bot_commits` and of `handled_comment_ids`

Sha = Annotated[str, Field(pattern=r"^[0-9a-f]{40,64}$")]
Login = Annotated[str, Field(pattern=r"^([\w.-]{1,100}(/[\w.-]{1,100}|\[bot\])?)?$")]
DismissalReason = Literal["rejected", "closed", "expired"]
CiVerdict = Literal["passed", "failed", "fails-further-on", "not-run"]


class RunOrigin(FrozenModel):
    """The run in which tests failed. Outside CI only the branch is known."""

    branch: str
    commit: str = ""
    workflow: int = 0
    workflow_name: str = ""
    run: int = 0
    attempt: int = 1
    job_key: str = Field("", alias="part", description="Distinguishes the jobs of a run that publish separately.")
    actor: Login = Field("", description="The person who started the run.")

    @property
    def sort_key(self) -> tuple[int, int]:
        return self.run, self.attempt

    def is_same_job(self, other: RunOrigin) -> bool:
        return (self.workflow, self.job_key) == (other.workflow, other.job_key)


@dataclass(frozen=True, slots=True)
class ReportBundle:
    report: Report
    images: Mapping[str, bytes]
    origin: RunOrigin


class EditHold(FrozenModel):
    reason: Reason
    detail: str


class ProposalEntry(FrozenModel):
    """An edit under review. Its number stays the same for as long as it is listed."""

    number: int = Field(ge=1)
    edit: Edit
    origin: RunOrigin
    found_at: AwareDatetime
    method: HealMethod = "rehearsal"
    repairs_failure: bool = Field(True, description="False for flaky and fragile locators, which a passing run keeps.")
    other_origins: tuple[RunOrigin, ...] = Field((), alias="others", description="The other jobs that need this edit.")
    option_index: int = Field(0, alias="picked", ge=0, description="The index of the selected option.")
    accepted_by: Login = Field("", alias="taken_by", description="Who picked the option or accepted the held edit.")
    ci_hold: EditHold | None = Field(None, alias="withdrawn", description="The pull request's CI failed with the edit.")
    relocation_hold: EditHold | None = Field(
        None, alias="unplaced", description="The edit cannot be committed on the branch as it is now."
    )
    ci_verdict: CiVerdict | None = Field(
        None, alias="ci", description="The CI result for the head in `Proposal.ci_verdict_key`."
    )
    dismissed: DismissalReason | None = None
    dismissed_by: Login = ""

    @model_validator(mode="after")
    def _validate_option_index(self) -> Self:
        if self.option_index >= len(self.edit.options):
            raise ValueError("option_index is out of range")
        return self

    def remove_origins(self, should_remove: Callable[[RunOrigin], bool]) -> Self | None:
        """Return a copy without the origins that match `should_remove`, or None if no origin remains."""
        origins = [origin for origin in (self.origin, *self.other_origins) if not should_remove(origin)]
        return self.copy_with(origin=origins[0], other_origins=tuple(origins[1:])) if origins else None

    @property
    def option(self) -> EditOption:
        return self.edit.options[self.option_index]

    @property
    def hold(self) -> EditHold:
        """The reason why the entry is held, if it is."""
        return self.relocation_hold or self.ci_hold or EditHold(reason=self.edit.reason, detail=self.edit.detail)

    @property
    def is_selected(self) -> bool:
        """Whether the healer proposed the edit or a user accepted it, and it was not withdrawn or dismissed since."""
        allowed = bool(self.accepted_by) or (self.edit.outcome is Outcome.PROPOSED and self.option_index == 0)
        return allowed and not self.ci_hold and not self.dismissed

    @property
    def is_committed(self) -> bool:
        return self.is_selected and bool(self.option.text_edits) and not self.relocation_hold

    @property
    def is_held(self) -> bool:
        return not self.is_committed and not self.dismissed

    @property
    def needs_ci(self) -> bool:
        return self.is_committed and (self.option_index > 0 or self.edit.reason is not Reason.VERIFIED)


class RefusalEntry(FrozenModel):
    result: FailureResult
    origin: RunOrigin
    dismissed: DismissalReason | None = None


class CommitBuild(FrozenModel):
    """The commit that contains the edits, and its inputs."""

    base: Sha
    input_hash: str = Field(alias="recipe")
    commit: Sha | None


class Approval(FrozenModel):
    approver: Login = Field(alias="by")
    head: Sha | None
    event: int = Field(description="The id of the event that added the label.")
    approved_at: AwareDatetime = Field(alias="at")
    is_acknowledged: bool = Field(False, alias="told", description="Whether the “waiting” comment was queued.")


class PendingComment(FrozenModel):
    """A comment to post. It is stored before it is posted, and `key` prevents a duplicate."""

    thread: int
    key: str = Field(pattern=r"^[\w-]+$")
    text: str
    mention: Login = ""
    removes_label: bool = False


class PendingClosure(FrozenModel):
    """A detached pull request or issue. It is stored first, so that its closing is not taken for a rejection."""

    number: int
    is_pull: bool
    title_suffix: str = Field(
        "", alias="why", description="Added to the title. Empty if the healer must not close the thread."
    )


class Proposal(FrozenModel):
    version: Literal[1] = 1
    branch: str
    owner: Login = ""
    opened_at: AwareDatetime | None = None
    inherited_at: AwareDatetime | None = Field(
        None, alias="moved_at", description="When entries were last inherited from a merged branch."
    )
    run_days: tuple[date, ...] = Field((), description="Days on which the failing workflow ran again.")
    entries: tuple[ProposalEntry, ...] = Field((), max_length=MAX_ENTRIES)
    refusals: tuple[RefusalEntry, ...] = Field((), max_length=MAX_REFUSALS)
    report_notes: tuple[str, ...] = Field((), alias="notices", description="The last report's notes.")
    next_number: int = 1
    rounds: int = Field(0, description="How many runs of the heal branch added edits.")
    screenshots: dict[Annotated[str, Field(pattern=r"^[\w-]+\.png$")], Sha] = Field(
        {}, alias="pictures", description="The blob of each published image, by its name."
    )
    screenshots_commit: Sha | None = Field(None, alias="pictures_commit")
    build: CommitBuild | None = None
    bot_commits: tuple[Sha, ...] = Field((), alias="our_commits", max_length=MAX_HISTORY_LENGTH)
    ci_verdict_key: str = Field(
        "", alias="judged", description="The head and the runs that the entries' CI verdicts come from."
    )
    approval: Approval | None = None
    handled_comment_ids: tuple[int, ...] = Field((), alias="answered", max_length=MAX_HISTORY_LENGTH)
    pull: int | None = None
    review_requested_pull: int = Field(
        0, alias="asked_on", description="The pull request that the owner has been asked to review."
    )
    last_pull: int = Field(0, description="The most recently detached pull request.")
    issue: int | None = None
    source_pull: int | None = Field(None, description="The source branch's pull request, with the summary comment.")
    close_message: str = Field("", alias="ending", description="Why the proposal closed, for the summary comment.")
    pending_closures: tuple[PendingClosure, ...] = Field((), alias="closings")
    pending_comments: tuple[PendingComment, ...] = Field((), alias="notes")

    @property
    def committed_entries(self) -> tuple[ProposalEntry, ...]:
        return tuple(entry for entry in self.entries if entry.is_committed)

    @property
    def held_entries(self) -> tuple[ProposalEntry, ...]:
        return tuple(entry for entry in self.entries if entry.is_held)

    @property
    def active_refusals(self) -> tuple[RefusalEntry, ...]:
        return tuple(refusal for refusal in self.refusals if not refusal.dismissed)

    @property
    def active_entries(self) -> tuple[ProposalEntry, ...]:
        return tuple(entry for entry in self.entries if not entry.dismissed)

    @property
    def is_open(self) -> bool:
        return bool(self.active_entries or self.active_refusals)

    @property
    def thread(self) -> int | None:
        """The number of the pull request or issue that shows the proposal."""
        return self.pull or self.issue or self.source_pull

    @property
    def origins(self) -> tuple[RunOrigin, ...]:
        entry_origins = (origin for entry in self.active_entries for origin in (entry.origin, *entry.other_origins))
        return (*entry_origins, *(refusal.origin for refusal in self.active_refusals))

    def replace_entries(self, entries_by_number: Mapping[int, ProposalEntry]) -> Self:
        return self.copy_with(entries=tuple(entries_by_number.get(entry.number, entry) for entry in self.entries))

    def queue_comment(
        self, thread: int | None, key: str, text: str, mention: str = "", *, removes_label: bool = False
    ) -> Self:
        if thread is None or any(comment.key == key for comment in self.pending_comments):
            return self
        comment = PendingComment(thread=thread, key=key, text=text, mention=mention, removes_label=removes_label)
        return self.copy_with(pending_comments=(*self.pending_comments, comment))


def get_screenshot_paths(entry: ProposalEntry) -> dict[str, str]:
    """Return the paths of the entry's publishable screenshots (before, then after), keyed by published name."""
    edit = entry.edit
    stem = sha256(ascii((edit.id, edit.chosen_option.locator)).encode()).hexdigest()[:12]
    screenshots = {"before": edit.before, "after": edit.after}
    return {f"{stem}-{suffix}.png": paths.public for suffix, paths in screenshots.items() if paths}
