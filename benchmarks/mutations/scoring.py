"""Score the match of one mutation case, and print the results of many."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from locator_healer.core.report import CONFIDENCE_BANDS

CACHE_DIRECTORY = Path.home() / ".cache/locator-healer-corpus/mutations"
MIN_PROPOSAL_SCORE = 0.5


@dataclass(frozen=True)
class MutationResult:
    seed: int
    change: str
    must_refuse: bool
    score: float | None
    """None for a refusal."""
    is_correct: bool

    @property
    def is_proposed(self):
        return self.score is not None and self.score >= MIN_PROPOSAL_SCORE


def score_case(case, match):
    is_correct = match.element is not None and match.element.ref in case.correct_refs
    return MutationResult(
        case.seed, case.change, case.must_refuse, None if match.rejection else match.score, is_correct
    )


def print_mutation_results(title, results):
    healable = [result for result in results if not result.must_refuse]
    proposed = [result for result in results if result.is_proposed]
    incorrect = [result for result in proposed if not result.is_correct]
    healed = Counter(result.change for result in healable if result.is_proposed and result.is_correct)
    print(f"\n{title}: {len(results)} cases, {len(results) - len(healable)} to refuse")
    print(f"  healed {healed.total()} of {len(healable)} ({healed.total() / len(healable):.1%})")
    print(
        "    "
        + ", ".join(
            f"{name} {healed[name]}/{n}" for name, n in sorted(Counter(result.change for result in healable).items())
        )
    )
    print(f"  wrong {len(incorrect)} of {len(proposed)} proposals ({len(incorrect) / len(proposed):.2%})")
    for result in incorrect:
        print(f"    seed {result.seed}, {result.change}, score {result.score:.2f}")
    ceiling = 2
    for floor, _ in CONFIDENCE_BANDS:
        band = [result for result in results if result.score is not None and floor <= result.score < ceiling]
        mean = sum(result.score for result in band) / (len(band) or 1)
        print(
            f"  from {floor:.2f}: {len(band)} cases, mean score {mean:.2f},",
            f"{sum(result.is_correct for result in band)} right",
        )
        ceiling = floor
