"""Shared by the audit's benchmarks: alternative locators for an element, and the metrics."""

from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from scipy.stats import mannwhitneyu

from benchmarks.mutations.mutable_page import ELEMENT_REGISTRY_SCRIPT
from locator_healer.audit.scoring import DEFAULT_THRESHOLD, compute_fragility
from locator_healer.generation.stable_alternatives import preserves_assertion_coverage, suggest_stable_locators
from locator_healer.locators.model import Dialect, Locator, XPath
from locator_healer.locators.stability import compute_stability, get_locator_strategy

ROBULA = Path(__file__).with_name("robula.js").read_text().rstrip().removesuffix(";")


@dataclass
class LocatorSurvival:
    """Whether a locator and its alternatives broke. An alternative that does not exist has None."""

    locator: Locator
    broke: bool
    hardened_broke: bool | None = None
    robula_broke: bool | None = None


def compute_locator_fragility(locator):
    return compute_fragility(compute_stability(locator, Dialect()))


def build_robula_locator(page, ref, frame=Locator()):  # noqa: B008
    path = page.evaluate(f"ref => ({ROBULA})({ELEMENT_REGISTRY_SCRIPT}[ref])", ref, frame)
    return Locator((*frame.steps, XPath(path)))


def find_hardened_locator(page, element, elements, old, *, is_asserted):
    """Return the locator that `audit --harden` would choose at its default threshold, or None."""
    if compute_locator_fragility(old) <= DEFAULT_THRESHOLD:
        return None
    candidates = (
        suggestion.locator
        for suggestion in suggest_stable_locators(
            element, elements, old, Dialect(), min_stability=1 - DEFAULT_THRESHOLD
        )
    )
    allowed = (new for new in candidates if not is_asserted or preserves_assertion_coverage(old, new))
    return next((new for new in allowed if page.find_elements([new]) == [(element.ref,)]), None)


def print_metrics(title, results):
    groups = {}
    for result in sorted(results, key=lambda result: compute_locator_fragility(result.locator)):
        groups.setdefault(get_locator_strategy(result.locator, Dialect()), []).append(result.broke)
    strategy_auc = _compute_auc(results, lambda locator: fmean(groups[get_locator_strategy(locator, Dialect())]))
    print(
        f"{title}: {_format_ratio([result.broke for result in results])} broke,",
        f"AUC {_compute_auc(results, compute_locator_fragility):.2f};",
        f"{strategy_auc:.2f} if each strategy were scored by how often it broke here",
    )
    print("  broke, by strategy:", ", ".join(f"{name} {_format_ratio(outcomes)}" for name, outcomes in groups.items()))
    fragile = [result.broke for result in results if compute_locator_fragility(result.locator) > DEFAULT_THRESHOLD]
    others = [result.broke for result in results if compute_locator_fragility(result.locator) <= DEFAULT_THRESHOLD]
    print(f"  broke, of the fragile: {_format_ratio(fragile)}; of the others: {_format_ratio(others)}")
    if changed := [result for result in results if result.hardened_broke is not None]:
        print(
            f"  broke, of those hardened: original {_format_ratio([result.broke for result in changed])},",
            f"hardened {_format_ratio([result.hardened_broke for result in changed])},",
            f"Robula+ {_format_ratio([result.robula_broke for result in changed])}",
            flush=True,
        )


def _compute_auc(results, score):
    broken, intact = ([score(result.locator) for result in results if result.broke is broke] for broke in (True, False))
    return mannwhitneyu(broken, intact).statistic / len(broken) / len(intact)


def _format_ratio(outcomes):
    return f"{sum(outcomes)}/{len(outcomes)} ({sum(outcomes) / max(len(outcomes), 1):.0%})"
