"""The closed list of outcomes of a failure or an edit, and their reasons."""

from enum import StrEnum
from typing import Self


class Outcome(StrEnum):
    PROPOSED = "proposed"
    HELD = "held"
    REFUSED = "refused"


_PROPOSED, _HELD, _REFUSED = Outcome


class Reason(StrEnum):
    """A reason id, with the outcome that it implies and advice for the test's author."""

    outcome: Outcome
    advice: str

    def __new__(cls, value: str, outcome: Outcome = _REFUSED, advice: str = "") -> Self:
        member = str.__new__(cls, value)
        member._value_, member.outcome, member.advice = value, outcome, advice
        return member

    VERIFIED = "verified", _PROPOSED, "Check that the change in the application was intended, then approve the edit."
    NOT_YET_VERIFIED = "not-yet-verified", _PROPOSED, "Let CI run the edited test before you approve the edit."

    ASSERTION_TARGET = (
        "assertion-target",
        _HELD,
        "An assertion uses this locator. Accept the edit if it checks the right element.",
    )
    STALE_ABSENCE_CHECK = (
        "stale-absence-check",
        _HELD,
        "With the old locator, this absence check always passes. Accept the edit to fix it.",
    )
    LOW_CONFIDENCE = (
        "low-confidence",
        _HELD,
        "The match is uncertain. Accept the edit only if the screenshot shows the right element.",
    )
    NEEDS_CLEAR_MATCH = (
        "needs-clear-match",
        _HELD,
        "Acting on a wrong element could change data. Check the element before you accept the edit.",
    )
    NOT_CONFIRMED = "not-confirmed", _HELD, "The re-run did not confirm the edit. Apply it locally and run the test."
    FAILS_AFTER_REPAIR = (
        "fails-after-repair",
        _HELD,
        "With the edit, the test fails at a later step. Check that step for an application bug.",
    )
    STILL_NEEDED = (
        "still-needed",
        _HELD,
        "Another test still needs the old locator. Define a separate locator for each test.",
    )
    NOT_EDITABLE = "not-editable", _HELD, "Replace the locator with the suggested one by hand."
    CONFLICTING_EDITS = (
        "conflicting-edits",
        _HELD,
        "Tests need different edits of one definition. Choose one, or split the definition.",
    )

    ENVIRONMENT_FAILURE = (
        "environment-failure",
        _REFUSED,
        "Fix the failed request or page error shown, then run the test again.",
    )
    LOST_SESSION = (
        "lost-session",
        _REFUSED,
        "The page asked the test to sign in. Check its login step and stored session.",
    )
    UNEXPECTED_PAGE = (
        "unexpected-page",
        _REFUSED,
        "The test is on an unexpected page. Check its earlier steps and any redirects.",
    )
    DIFFERENT_DATA = (
        "different-data",
        _REFUSED,
        "The expected row or item is missing, while similar ones exist. Check the test data.",
    )
    NOT_ACTIONABLE = (
        "not-actionable",
        _REFUSED,
        "The element exists but is hidden, disabled or covered. Check the page's state at this step.",
    )
    LATE_ELEMENT = (
        "late-element",
        _REFUSED,
        "The element appears only after the test's timeout. Find out what delays it.",
    )
    FEATURE_REMOVED = (
        "feature-removed",
        _REFUSED,
        "No equivalent element was found. Restore the element, or update the test.",
    )
    MEANING_CHANGED = (
        "meaning-changed",
        _REFUSED,
        "The most similar element has a different function. Check that this change was intended.",
    )
    AMBIGUOUS_MATCH = (
        "ambiguous-match",
        _REFUSED,
        "Several elements match equally well. Add a test id to the right one.",
    )
    PROBABLE_REGRESSION = (
        "probable-regression",
        _REFUSED,
        "The control lost its accessible name or translation. Fix the application.",
    )
    ASSERTED_TEXT_CHANGED = (
        "asserted-text-changed",
        _REFUSED,
        "Decide which text is correct, then update the page or the assertion.",
    )
    NOT_A_LOCATOR_BREAK = (
        "not-a-locator-break",
        _REFUSED,
        "The failure is not caused by a locator. See the test's error message.",
    )
    NOT_REPRODUCED = (
        "not-reproduced",
        _REFUSED,
        "The test passed when re-run. Run the job again, or run `locator-healer flaky`.",
    )
    FLAKY = "flaky", _REFUSED, "The test passed on a retry. Run `locator-healer flaky` on its reports."
    UNSTABLE_LOCATOR = "unstable-locator", _REFUSED, "No stable locator was found. Add a test id to the element."
    TIMING_RACE = "timing-race", _REFUSED, "Make the test wait for what it needs; a new locator will not help."
    SLOW_BACK_END = "slow-back-end", _REFUSED, "Make the request shown faster and steadier, or wait for its reply."
    SHARED_DATA = "shared-data", _REFUSED, "Give the test its own data, which no other test changes."
    CAUSE_UNKNOWN = "cause-unknown", _REFUSED, "Compare the traces of a passing and a failing run."
    OPTED_OUT = "opted-out", _REFUSED, "The test is tagged @no-heal or matches the setting `ignore`. Fix it by hand."
    UNSUPPORTED_BROWSER = "unsupported-browser", _REFUSED, "Add a Chromium project that runs this test."
    UNSUPPORTED_LANGUAGE = (
        "unsupported-language",
        _REFUSED,
        "Only JavaScript and TypeScript tests are healed. Edit this test by hand.",
    )
    PAGE_NOT_REACHED = (
        "page-not-reached",
        _REFUSED,
        "The failing step could not be reached. Fix the cause shown, then heal again.",
    )
    LIMIT_REACHED = "limit-reached", _REFUSED, "Raise the limit shown, or heal fewer tests at a time."
