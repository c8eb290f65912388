"""The model of `report.json`: the result of one heal, and the input of every renderer and review rule."""

from datetime import datetime
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field

from locator_healer.core.locations import Framework, SourceLocation, TestId, TextEdit
from locator_healer.core.outcomes import Outcome, Reason
from locator_healer.core.thresholds import CLEAR_MATCH_SCORE, MIN_MATCH_SCORE, UNAMBIGUOUS_MATCH_SCORE

HealMethod = Literal["rehearsal", "replay", "snapshot"]
LocatorStrategy = Literal["test-id", "role", "label", "placeholder", "text", "attribute", "id", "class", "tag", "xpath"]
Instability = Literal["generated-id", "generated-class", "varying-order", "sometimes-ambiguous"]

CONFIDENCE_BANDS = (
    (UNAMBIGUOUS_MATCH_SCORE, "safe to approve"),
    (CLEAR_MATCH_SCORE, "quick review"),
    (MIN_MATCH_SCORE, "review carefully; consider a test id"),
    (0.0, "look at the screenshot"),
)


class FrozenModel(BaseModel):
    """An immutable value. A field's `alias` is its key in the stored format."""

    model_config = ConfigDict(frozen=True, validate_by_name=True, serialize_by_alias=True)

    def copy_with(self, **changes: Any) -> Self:
        """Return a copy with `changes`, whose keys must be field names: `model_copy` would ignore other keys."""
        if unknown_names := changes.keys() - type(self).model_fields.keys():
            raise TypeError(f"{type(self).__name__} has no field named {', '.join(sorted(unknown_names))}")
        return self.model_copy(update=changes)


class ConfidenceFactor(FrozenModel):
    score: float = Field(ge=0, le=1)
    explanation: str = Field(alias="why")


class Confidence(FrozenModel):
    score: float = Field(ge=0, le=1)
    semantic_match: ConfidenceFactor = Field(description="Is it the same element?")
    uniqueness: ConfidenceFactor = Field(description="How far does it lead the second-best candidate?")
    stability: ConfidenceFactor = Field(description="Is the new locator stable?")

    @property
    def advice(self) -> str:
        return next(advice for min_score, advice in CONFIDENCE_BANDS if self.score >= min_score)


class EditOption(FrozenModel):
    """One way to write the repair. Every option of an edit finds the same element, and no other."""

    locator: str = Field(description="The whole new locator, as code.")
    strategy: LocatorStrategy
    same_style: bool = False
    text_edits: tuple[TextEdit, ...] = Field(
        alias="splices", description="Empty when the source cannot be edited safely."
    )


class ScreenshotPaths(FrozenModel):
    """Image paths relative to the report directory. Only `public`, cropped and masked, may be published."""

    full: str
    public: str


class Verification(FrozenModel):
    """The results, on the edited source, of the tests that use the edited definition."""

    newly_passing: tuple[TestId, ...] = Field((), alias="turned_green")
    still_passing: tuple[TestId, ...] = Field((), alias="stayed_green")
    still_failing: tuple[TestId, ...] = Field((), alias="still_red")
    regressed: tuple[TestId, ...] = Field((), alias="got_worse")
    required_held_edits: tuple[str, ...] = Field(
        (), alias="with_held", description="Held edits that some of these tests need in order to pass."
    )
    repeats: int = Field(1, description="How often each test was run. One failure among them counts.")
    assertion_coverage: str = Field(
        "", alias="would_notice", description="Whether the tests would have noticed a wrong element, in a sentence."
    )


class Edit(FrozenModel):
    id: str = Field(description="Derived from the file and the broken locator, so it is the same in every run.")
    reason: Reason
    detail: str = Field("", description="Why the edit is held, in a sentence.")
    location: SourceLocation = Field(alias="site", description="Where the locator is defined.")
    old_locator: str
    options: tuple[EditOption, ...] = Field(min_length=1, description="The chosen option, then the alternatives.")
    confidence: Confidence
    change: str = Field(description="What changed in the product, in a sentence.")
    group: str = Field("", description="Edits that follow from one rename share this description of it.")
    evidence: tuple[str, ...] = ()
    tests: tuple[TestId, ...] = Field((), description="The tests in which the old locator failed.")
    verification: Verification | None = None
    before: ScreenshotPaths | None = Field(None, description="The page at the failing step, with the element outlined.")
    after: ScreenshotPaths | None = Field(None, description="The page just after the repaired step.")
    test_id_advice: str = ""
    other_uses: tuple[SourceLocation, ...] = Field(
        (), description="The old locator is also written here, in code not run."
    )

    @property
    def outcome(self) -> Outcome:
        return self.reason.outcome

    @property
    def chosen_option(self) -> EditOption:
        return self.options[0]


class FailureResult(FrozenModel):
    """The outcome of one failed test."""

    test: TestId
    location: SourceLocation | None = Field(None, alias="site")
    locator: str | None = None
    outcome: Outcome
    reason: Reason
    summary: str = Field(description="What was found, in a sentence.")
    advice: str = Field(description="What the author should do.")
    evidence: tuple[str, ...] = ()
    edits: tuple[str, ...] = Field((), description="Every edit that the test needs, held ones too.")
    passes_with_edits: bool | None = Field(None, description="Null when the test was not run with them.")
    screenshot: ScreenshotPaths | None = Field(None, alias="picture")
    instability: Instability | None = Field(None, description="Set when a locator is shown to make the test flaky.")


class Report(FrozenModel):
    version: Literal[1] = 1
    created_at: datetime
    trigger: Literal["failure", "flaky", "harden"] = "failure"
    framework: Framework
    method: HealMethod
    commit: str | None = None
    preview_url: str | None = None
    results: tuple[FailureResult, ...] = ()
    edits: tuple[Edit, ...] = ()
    files: dict[str, str] = Field({}, description="SHA-256 of each file that an option edits, before any edit.")
    notes: tuple[str, ...] = ()
    runs: int = Field(0, description="How many times the test runner was started to run tests.")
    seconds: float = 0

    def filter_edits(self, outcome: Outcome) -> tuple[Edit, ...]:
        return tuple(edit for edit in self.edits if edit.outcome is outcome)
