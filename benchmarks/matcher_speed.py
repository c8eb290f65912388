"""Times discovery and fingerprinting on pages of growing size.

    python -m benchmarks.matcher_speed

Discovery is reading the page, matching, and generating and validating new locators. Each time is the best of three.
"""

import random
import string
import time

from locator_healer.browser.chromium import ChromiumPage, launch_chromium
from locator_healer.browser.observer import build_fingerprint_script, observe_page, parse_fingerprint
from locator_healer.healing.discovery import find_validated_suggestions
from locator_healer.locators.model import Dialect
from locator_healer.locators.selectors import parse_selector
from locator_healer.matching.matcher import MatchRequest, match_element

SIZES = (500, 5_000, 15_000, 50_000)
ROW = """<tr class="row"><td><input type="checkbox" name="pick-{n}"></td><td><a href="/items/{n}">{0} {1}</a></td>
<td><span class="badge">{2}</span></td><td><button class="btn edit"><i class="icon-pen"></i>Edit</button></td></tr>"""
ELEMENTS_PER_ROW = 10


def build_html(size, key):
    rng = random.Random(size)
    words = ["".join(rng.choices(string.ascii_lowercase, k=rng.randint(4, 9))) for _ in range(size // 5)]
    rows = "".join(ROW.format(*rng.sample(words, 3), n=n) for n in range(size // ELEMENTS_PER_ROW))
    return f'<h1>Items</h1><button id="{key}">Edit columns</button><table>{rows}</table>'


def measure_call(function, *arguments):
    start_time = time.perf_counter()
    return function(*arguments), time.perf_counter() - start_time


def measure_discovery(tab, size):
    page, old_locator = ChromiumPage(tab, Dialect()), parse_selector("#edit-columns")
    tab.set_content(build_html(size, "edit-columns"))
    target = tab.locator("#edit-columns")
    target.evaluate_all("() => 0")  # the first call installs Playwright's own script
    _, round_trip = measure_call(target.evaluate_all, "() => 0")
    raw_fingerprint, fingerprint_seconds = measure_call(target.evaluate_all, build_fingerprint_script())
    tab.set_content(build_html(size, "columnsEditBtn"))
    page.find_elements([old_locator])
    observation, read_seconds = measure_call(observe_page, page)
    match, match_seconds = measure_call(
        match_element, MatchRequest(old_locator, baseline=parse_fingerprint(raw_fingerprint)), observation
    )
    suggestions, suggest_seconds = measure_call(
        find_validated_suggestions, page, match.element, observation, old_locator, Dialect()
    )
    assert suggestions
    assert match.element.text == "Edit columns"
    return (
        read_seconds,
        match_seconds,
        suggest_seconds,
        read_seconds + match_seconds + suggest_seconds,
        fingerprint_seconds,
        round_trip,
    )


def main():
    print("elements    read   match  suggest  discovery  fingerprint  empty call  (ms)")
    with launch_chromium() as browser:
        tab = browser.new_page()
        for size in SIZES:
            best = map(min, zip(*(measure_discovery(tab, size) for _ in range(3)), strict=True))
            print(f"{size:8}" + "".join(f"{seconds * 1000:10.0f}" for seconds in best), flush=True)


if __name__ == "__main__":
    main()
