"""What the matcher is asked, and what it answers."""

from dataclasses import dataclass, field

from locator_healer.baseline.storage import Fingerprint
from locator_healer.core.observation import Element
from locator_healer.core.outcomes import Reason
from locator_healer.core.usage_kinds import UsageKind
from locator_healer.locators.model import Dialect, Locator
from locator_healer.matching.application_diff import ApplicationDiff


@dataclass(frozen=True, slots=True)
class MatchRequest:
    """Which element did this locator mean?"""

    locator: Locator
    action: str = "click"
    kind: UsageKind = UsageKind.ACTION
    uses_all_matches: bool = False
    expected_texts: tuple[str, ...] = ()
    """Texts that the step asserts, or options that it selects."""
    definition_names: tuple[str, ...] = ()
    """Of the variables, properties and methods that hold the locator."""
    test_title: str = ""
    """The test's own."""
    test_words: tuple[str, ...] = ()
    """From the test's title and its later steps."""
    previous_locators: tuple[Locator, ...] = ()
    interacted_refs: tuple[int, ...] = ()
    """What the test's earlier actions, through other locators, acted on in this document; oldest first."""
    matched_refs: tuple[int, ...] = ()
    """What the old locator matches, when it has become ambiguous."""
    scope_refs: tuple[int, ...] | None = None
    """What the longest leading part of the chain still matches."""
    baseline: Fingerprint | None = None
    renames: tuple[tuple[str, str], ...] = ()
    """Old and new tokens of the repairs made so far in this run."""
    diff: ApplicationDiff | None = None
    dialect: Dialect = field(default_factory=Dialect)


@dataclass(frozen=True, slots=True)
class MatchRejection:
    reason: Reason
    message: str


@dataclass(frozen=True, slots=True)
class MatchResult:
    """With an objection, `element` is only the nearest look-alike, to be shown and never acted on."""

    element: Element | None = None
    score: float = 0
    """The estimated probability that `element` is the one that was meant."""
    runner_up: Element | None = None
    margin: float = 0
    """`score` less the runner-up's."""
    evidence: tuple[str, ...] = ()
    rejection: MatchRejection | None = None
    is_destructive: bool = False
