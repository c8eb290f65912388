"""Fits the matcher's weights, writes them into the package, and validates them leaving one site or app out.

    python -m benchmarks.fit_matcher PAIRS.jsonl.gz [--cache DIR]

The model is a conditional logit with a "not on this page" option. It learns from the mutation benchmark's fitting
seeds (never its scoring seeds), from the cases of the unit tests, and, for the baseline's features, from the
element pairs.
"""

import argparse
import random
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_array, vstack

from benchmarks import element_pairs
from benchmarks.matcher_priors import PRIORS
from benchmarks.mutations.cases import FITTING_SEEDS, load_mutation_cases
from benchmarks.mutations.scoring import CACHE_DIRECTORY, print_mutation_results, score_case
from locator_healer.browser.chromium import launch_chromium
from locator_healer.core.observation import Element
from locator_healer.matching.candidates import find_candidates
from locator_healer.matching.features import Feature
from locator_healer.matching.matcher import evaluate_candidates
from locator_healer.matching.ranking import rank_candidates
from locator_healer.matching.rejections.match_context import MatchContext
from locator_healer.matching.rejections.row_checks import check_missing_row
from locator_healer.matching.rejections.scope_checks import check_different_container
from locator_healer.matching.rejections.semantic_checks import check_different_action
from locator_healer.matching.scoring import WEIGHTS_FILE, FeatureWeights
from locator_healer.matching.target_description import build_target_description
from locator_healer.matching.word_index import PageWordIndex
from tests.support.match_cases.ambiguous import RESOLVABLE_CASES, RESOLVABLE_WITH_BASELINE_CASES
from tests.support.match_cases.builders import prepare_match_case
from tests.support.match_cases.negative import DIFFERENT_ACTION_CASES, REMOVED_ELEMENT_CASES
from tests.support.match_cases.positive import BASELINE_REQUIRED_CASES, LOCATOR_ONLY_CASES
from tests.support.recorded_match_cases import load_recorded_match_cases

# The weight of one case of each kind. Real changes weigh more than generated ones. The unit test cases are few, and
# the only data for some features.
WEIGHT = {"mutation": 0.5, "generated": 1.5, "pair": 4, "unit": 5, "suite": 6}
# A wrong heal costs more than a missed one, so a case with no right answer counts for more.
ABSENT_WEIGHT = 2.5
# Taking the element out of a real page makes one such case for nearly every other, far more than there are.
REMOVED_WEIGHT = 0.15
# The model need not learn to reject what a rule rejects anyway.
RULED_OUT_WEIGHT = 0.15
# Some cases cannot be decided from the page, as when a duplicate remains. This bounds the loss of each.
MIN_LIKELIHOOD = 0.02
REGULARIZATION_WEIGHT = 6.0


@dataclass
class TrainingExample:
    source: str
    """The site or the application."""
    features: csr_array
    """A row for each candidate, those of one group together."""
    group_starts: np.ndarray
    is_correct: np.ndarray
    weight: float


def build_example(source, candidates, correct_refs, model, weight):
    names = {name: column for column, name in enumerate(PRIORS[model])}
    groups = {}
    for candidate in (c for c in candidates if c.element.visible or c.element.ref in correct_refs):
        groups.setdefault(candidate.group, []).append(candidate)
    ordered = [candidate for group in groups.values() for candidate in group]
    features = np.zeros((len(ordered), len(names)))
    for row, candidate in zip(features, ordered, strict=True):
        for name, value in {Feature.INTERCEPT: 1, **candidate.features}.items():
            row[names[name]] = value
    starts = np.cumsum([0, *map(len, groups.values())])[:-1]
    is_correct = np.array([any(c.element.ref in correct_refs for c in group) for group in groups.values()], dtype=bool)
    return TrainingExample(source, csr_array(features), starts, is_correct, weight)


def fit_weights(examples, priors):
    examples = [e for e in examples if len(e.is_correct)]
    features = vstack([e.features for e in examples], format="csr")
    first_rows = np.cumsum([0, *(e.features.shape[0] for e in examples)])
    starts = np.concatenate([e.group_starts + first for e, first in zip(examples, first_rows, strict=False)])
    group_of_row = np.repeat(np.arange(len(starts)), np.diff([*starts, first_rows[-1]]))
    example_of_row = np.repeat(np.arange(len(examples)), [len(e.is_correct) for e in examples])
    is_correct = np.concatenate([e.is_correct for e in examples])
    absent = np.array([not e.is_correct.any() for e in examples])
    weight, prior = np.array([e.weight for e in examples]), np.array(list(priors.values()))

    def compute_loss(values):
        points = features @ values
        best = np.maximum.reduceat(points, starts)
        is_best = points == best[group_of_row]
        odds = np.exp(best)
        total_odds, correct_odds = (
            1 + np.bincount(example_of_row, odds),
            absent + np.bincount(example_of_row, odds * is_correct),
        )
        likelihood = correct_odds / total_odds
        trust = likelihood / (likelihood + MIN_LIKELIHOOD)
        slope = (
            (weight * trust)[example_of_row]
            * odds
            * (1 / total_odds[example_of_row] - is_correct / correct_odds[example_of_row])
        )
        gradient = features.T @ (is_best * (slope / np.bincount(group_of_row, is_best))[group_of_row])
        pull = REGULARIZATION_WEIGHT * (values - prior)
        return -weight @ np.log(likelihood + MIN_LIKELIHOOD) + pull @ (values - prior) / 2, gradient + pull

    bounds = [(value / 4, 12) if value > 0 else (-20, value / 4) for value in prior]
    fitted = minimize(compute_loss, prior, jac=True, method="L-BFGS-B", bounds=bounds, options={"ftol": 1e-7}).x
    return {name: round(float(value), 2) for name, value in zip(priors, fitted, strict=True)}


def simulate_redesign(case):
    """Return the baseline of `case` with other geometry and styles, since a real release changes more than a mutation
    does.
    """
    rng, recorded = random.Random(case.seed), case.match_request.baseline

    def restyle_element(element):
        _, top, width, height = element.box
        box = rng.randrange(1200), abs(top + rng.randrange(-200, 300)), int(width * rng.uniform(0.5, 2)), height + 8
        attributes = (
            element.attributes | {"class": "former-look"} if "class" in element.attributes else element.attributes
        )
        nearby = element.nearby_text if rng.random() < 0.6 else ""
        return replace(element, box=box, attributes=attributes, nearby_text=nearby)

    ancestors = tuple(Element(0, None, "div") for _ in range(rng.randrange(3, 10)))
    similar_elements = tuple(map(restyle_element, recorded.similar_elements))
    return replace(
        recorded, element=restyle_element(recorded.element), ancestors=ancestors, similar_elements=similar_elements
    )


def prepare_inputs(request, observation):
    """Return the arguments of `evaluate_candidates` for each of the two models."""
    page = PageWordIndex(observation.elements)
    requests = {"without_baseline": replace(request, baseline=None), "with_baseline": request}
    if request.baseline is None:
        del requests["with_baseline"]
    target = {model: build_target_description(item, page) for model, item in requests.items()}
    return {model: (item, page, find_candidates(item, page)) for model, item in target.items()}


def generate_mutation_inputs(cache):
    for case in load_mutation_cases(FITTING_SEEDS, cache):
        baseline = simulate_redesign(case) if case.seed % 3 == 0 else case.match_request.baseline
        yield case, prepare_inputs(replace(case.match_request, baseline=baseline), case.observation)


def load_unit_test_cases():
    """Return the unit test cases that the model decides, as opposed to a rejection rule."""
    tables = (
        LOCATOR_ONLY_CASES,
        BASELINE_REQUIRED_CASES,
        RESOLVABLE_CASES,
        RESOLVABLE_WITH_BASELINE_CASES,
        REMOVED_ELEMENT_CASES,
        DIFFERENT_ACTION_CASES,
    )
    with launch_chromium() as browser:
        tab = browser.new_page()
        return [prepare_match_case(tab, unit_case) for table in tables for unit_case in table.values()]


def is_ruled_out(target, page, candidates, model):
    ranked = rank_candidates(candidates, PRIORS[model])
    return bool(ranked) and any(
        rule(MatchContext(target, page, ranked))
        for rule in (check_different_action, check_missing_row, check_different_container)
    )


def build_examples(prepared, recorded_cases, unit_cases, pair_cases):
    examples = {model: [] for model in PRIORS}

    def add_examples(source, by_model, correct_refs, weight):
        for model, (target, page, candidates) in by_model.items():
            factor = (
                1
                if correct_refs
                else RULED_OUT_WEIGHT
                if is_ruled_out(target, page, candidates, model)
                else ABSENT_WEIGHT
            )
            examples[model].append(build_example(source, candidates, correct_refs, model, weight * factor))

    for case, by_model in prepared:
        add_examples(case.app, by_model, case.correct_refs, WEIGHT["mutation"])
    for item, by_model in recorded_cases:
        add_examples(item.app, by_model, item.correct_refs, WEIGHT[item.origin])
        if removed := item.remove_target_element():
            add_examples(
                item.app,
                prepare_inputs(removed.match_request, removed.observation),
                (),
                WEIGHT[item.origin] * REMOVED_WEIGHT,
            )
    for unit_case in unit_cases:
        correct_refs = {element.ref for element in unit_case.observation.elements if "it" in element.attributes}
        add_examples(
            "unit-tests", prepare_inputs(unit_case.match_request, unit_case.observation), correct_refs, WEIGHT["unit"]
        )
    examples["with_baseline"] += [
        build_example(t.site, t.candidates, t.correct_refs, "with_baseline", WEIGHT["pair"]) for t in pair_cases
    ]
    return examples


def fit_weights_excluding(source, examples):
    fitted = {model: fit_weights([e for e in examples[model] if e.source != source], PRIORS[model]) for model in PRIORS}
    return FeatureWeights(version=1, **fitted)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pairs", type=Path)
    parser.add_argument("--cache", type=Path, default=CACHE_DIRECTORY, help="keeps the pages and cases between runs")
    arguments = parser.parse_args()
    prepared, pair_cases = (
        list(generate_mutation_inputs(arguments.cache)),
        list(element_pairs.load_pair_cases(arguments.pairs)),
    )
    recorded_cases = [
        (item, prepare_inputs(item.match_request, item.observation)) for item in load_recorded_match_cases()
    ]
    examples = build_examples(prepared, recorded_cases, load_unit_test_cases(), pair_cases)
    WEIGHTS_FILE.write_text(fit_weights_excluding(None, examples).model_dump_json(indent=2) + "\n")
    sources = {pair_case.site for pair_case in pair_cases} | {item.app for item, _ in recorded_cases}
    without = {source: fit_weights_excluding(source, examples) for source in sources}
    element_pairs.print_pair_results(
        "Each site left out", [element_pairs.evaluate_pair_case(t, without[t.site]) for t in pair_cases]
    )
    for model in PRIORS:
        outcomes = [
            score_case(case, evaluate_candidates(*by_model[model], without[case.app])) for case, by_model in prepared
        ]
        print_mutation_results(f"Fitting seeds, each application left out, {model.replace('_', ' a ')}", outcomes)
        print_recorded_results(model, recorded_cases, without)


def print_recorded_results(model, recorded_cases, weights_by_app):
    for origin in ("suite", "generated"):
        requests = [
            (item, by_model[model]) for item, by_model in recorded_cases if item.origin == origin and model in by_model
        ]
        counts = Counter(
            item.classify_result(evaluate_candidates(*prepared, weights_by_app[item.app]))
            for item, prepared in requests
        )
        print(f"  real releases, {origin} locators: {dict(sorted(counts.items()))}")


if __name__ == "__main__":
    main()
