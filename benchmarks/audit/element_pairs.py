"""Which ways of naming an element still hold years later, on the element pairs of Nass et al.

    python -m benchmarks.audit.element_pairs PAIRS.jsonl.gz

The old pages were not recorded, so a locator counts as broken only when it no longer describes its element.
"""

import argparse
import gzip
import json
from pathlib import Path

from benchmarks.audit.metrics import LocatorSurvival, print_metrics
from locator_healer.locators.model import Css, GetBy, Locator, Text, XPath
from locator_healer.locators.syntax.quoting import escape_css_identifier, format_css_attribute


def generate_locators(element):
    steps = [XPath(element[name]) for name in ("xpath", "id_xpath") if element[name]]
    steps += [Css(format_css_attribute(name, element[name])) for name in ("id", "name", "href", "alt") if element[name]]
    steps += [Css(f".{escape_css_identifier(name)}") for name in element["classes"]]
    steps += [GetBy("text", Text(element["text"].lower()))] if element["text"] else []
    return [Locator((step,)) for step in dict.fromkeys(steps)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pairs", type=Path)
    results = []
    for site in map(json.loads, gzip.decompress(parser.parse_args().pairs.read_bytes()).splitlines()):
        for pair in (pair for pair in site["pairs"] if not pair["suspect"]):
            current_locators = generate_locators(site["candidates"][pair["match"]])
            results += [LocatorSurvival(old, old not in current_locators) for old in generate_locators(pair["target"])]
    print_metrics("element pairs", results)


if __name__ == "__main__":
    main()
