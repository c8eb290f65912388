"""Which locators of an element break when the mutation benchmark changes it and leaves it on the page.

python -m benchmarks.audit.mutations [--cache DIR]
"""

import argparse
import random
from collections import defaultdict
from functools import cache, partial
from pathlib import Path

from benchmarks.audit.metrics import LocatorSurvival, build_robula_locator, find_hardened_locator, print_metrics
from benchmarks.mutations import operators
from benchmarks.mutations.cases import SCORING_SEEDS, generate_locators, open_mutable_pages
from benchmarks.mutations.scoring import CACHE_DIRECTORY
from benchmarks.mutations.static_pages import load_static_pages
from locator_healer.browser.chromium import launch_chromium


def find_alternatives(mutable_page, ref):
    """Return the hardened form of each unique locator of the element `ref`, and the element's Robula+ XPath."""
    mutable_page.apply_mutation([])
    target, page = mutable_page.by_ref[ref], mutable_page.page
    generated = list(dict.fromkeys(generate_locators(mutable_page, target)))
    unique = [old for old, refs in zip(generated, page.find_elements(generated), strict=True) if refs == (ref,)]
    hardened = {
        old: find_hardened_locator(page, target, mutable_page.elements, old, is_asserted=not target.clickable)
        for old in unique
    }
    return hardened, build_robula_locator(page, ref)


def measure_survival(mutable_page, seeds):
    targets, get_alternatives = mutable_page.find_targets(), cache(partial(find_alternatives, mutable_page))
    for rng in map(random.Random, seeds):
        steps = []
        while not steps:
            target, change = rng.choice(targets), rng.choice(operators.REPAIRABLE_MUTATIONS)
            steps = change(rng, mutable_page, target)
        hardened, xpath = get_alternatives(target.ref)
        (ref,) = mutable_page.apply_mutation(steps, [target])
        locators = list({xpath, *hardened, *filter(None, hardened.values())})
        broke = {
            locator: refs != (ref,)
            for locator, refs in zip(locators, mutable_page.page.find_elements(locators), strict=True)
        }
        for old, new in hardened.items():
            yield change.__name__, LocatorSurvival(old, broke[old], broke.get(new), broke[xpath])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cache", type=Path, default=CACHE_DIRECTORY, help="keeps the pages between runs")
    directory, by_change = parser.parse_args().cache, defaultdict(list)
    with launch_chromium() as browser:
        page_count = len(load_static_pages(browser, directory))
        for index, (_, mutable_page) in enumerate(open_mutable_pages(browser, directory)):
            for change, result in measure_survival(mutable_page, SCORING_SEEDS[index::page_count]):
                by_change[change].append(result)
    print_metrics("all changes", [result for results in by_change.values() for result in results])
    for change, results in sorted(by_change.items()):
        print_metrics(change, results)


if __name__ == "__main__":
    main()
