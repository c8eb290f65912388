"""Scores the matcher on seeded changes to real pages, with and without a baseline.

python -m benchmarks.mutations [--cache DIR]
"""

import argparse
from pathlib import Path

from benchmarks.mutations.cases import SCORING_SEEDS, load_mutation_cases
from benchmarks.mutations.scoring import CACHE_DIRECTORY, print_mutation_results, score_case
from locator_healer.matching.matcher import match_element


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cache", type=Path, default=CACHE_DIRECTORY, help="keeps the pages and cases between runs")
    results_by_mode = {"without a baseline": [], "with a baseline": []}
    for case in load_mutation_cases(SCORING_SEEDS, parser.parse_args().cache):
        for results, request in zip(
            results_by_mode.values(), (case.request_without_baseline, case.match_request), strict=True
        ):
            results.append(score_case(case, match_element(request, case.observation)))
    for title, results in results_by_mode.items():
        print_mutation_results(title, results)


if __name__ == "__main__":
    main()
