"""Scores the matcher on labelled pairs of elements from old and new versions of real home pages.

    python -m benchmarks.element_pairs PAIRS.jsonl.gz

The labels are by Nass, Alégroth, Feldt, Leotta and Ricca (ACM TOSEM 2023, doi:10.1145/3571855), and the properties
were recorded by Honglei Wu. The old element is given as the baseline, with no locator. This uses the weights that
are shipped, which have seen these pairs; `fit_matcher` prints the figures with each site left out.
"""

import argparse
import gzip
import json
import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from locator_healer.baseline.storage import Fingerprint
from locator_healer.core.observation import Element
from locator_healer.locators.model import Locator
from locator_healer.matching.candidates import find_candidates
from locator_healer.matching.match_request import MatchRequest
from locator_healer.matching.matcher import evaluate_candidates
from locator_healer.matching.ranking import rank_candidates
from locator_healer.matching.scoring import load_weights
from locator_healer.matching.target_description import build_target_description
from locator_healer.matching.word_index import PageWordIndex

ROLES = {"a": "link", "input": "textbox", "select": "combobox", "textarea": "textbox", "img": "img", "li": "listitem"}
ROLES |= {f"h{level}": "heading" for level in range(1, 7)}
REMOVED_WEIGHT = 0.2 / 0.8


@dataclass
class ElementPairCase:
    """One pair, with its element either present or removed."""

    site: str
    name: str
    page: PageWordIndex
    target_description: object
    candidates: list
    correct_refs: frozenset
    exact_ref: int | None


@cache
def _parse_xpath_steps(xpath):
    return tuple((tag, int(position)) for tag, position in re.findall(r"/([^/\[]+)\[(\d+)\]", xpath))


def _build_element(recorded, ref, parent):
    tag, text = recorded["tag"], recorded["text"][:160]
    attributes = {name: recorded[name] for name in ("id", "name", "href", "alt") if recorded[name]}
    attributes |= {"class": " ".join(recorded["classes"])} if recorded["classes"] else {}
    is_button = tag == "button" or (recorded["is_button"] and tag == "input")
    role = "button" if is_button else ROLES.get(tag, "")
    is_link = tag == "a" and not re.search(r"^$|#$|^javascript:", recorded["href"])
    return Element(
        ref,
        parent,
        tag,
        attributes,
        role,
        name=text or recorded["alt"],
        text=text,
        nearby_text=recorded["neighbor_text"],
        box=tuple(recorded["box"]),
        editable=role == "textbox",
        clickable=role in ("button", "link", "textbox", "combobox"),
        position=_parse_xpath_steps(recorded["xpath"])[-1][1],
        destination=re.sub(r"^\w+://(www\.)?|/$", "", recorded["href"]) if is_link else "",
    )


def _build_tree(recorded_by_ref):
    """The elements in document order, with the ancestors that only their paths tell of, which get negative refs."""
    by_path = {}
    for ref, recorded in recorded_by_ref.items():
        steps, parent = _parse_xpath_steps(recorded["xpath"]), None
        for depth in range(1, len(steps)):
            if (prefix := steps[:depth]) not in by_path:
                by_path[prefix] = Element(
                    -1 - len(by_path), parent, prefix[-1][0], position=prefix[-1][1], visible=False
                )
            parent = by_path[prefix].ref
        by_path.setdefault(steps, _build_element(recorded, ref, parent))
        if anchor := re.match(r"//\*\[@id='(.*?)'\](.+)", recorded["id_xpath"]):
            by_path[steps[: len(steps) - len(_parse_xpath_steps(anchor[2]))]].attributes["id"] = anchor[1]
    for steps, element in by_path.items():  # a link is named by the picture inside it
        if element.tag == "img" and (link := by_path.get(steps[:-1])) and link.clickable:
            link.name = link.name or element.name
    return list(by_path.values())


def load_pair_cases(path):
    for line in gzip.decompress(path.read_bytes()).splitlines():
        site = json.loads(line)
        recorded = dict(enumerate(site["candidates"]))
        full_page = PageWordIndex(_build_tree(recorded))
        for pair in (pair for pair in site["pairs"] if not pair["suspect"]):
            *ancestors, old = _build_tree({0: pair["target"]})
            request = MatchRequest(
                Locator(), "textContent", "read", baseline=Fingerprint(old, tuple(reversed(ancestors)))
            )
            removed_refs = {*pair["widget"], *pair["twins"]}
            reduced_page = PageWordIndex(
                _build_tree({ref: element for ref, element in recorded.items() if ref not in removed_refs})
            )
            for page, correct_refs, exact_ref in ((full_page, pair["accept"], pair["match"]), (reduced_page, (), None)):
                target = build_target_description(request, page)
                candidates = [c for c in find_candidates(target, page) if c.element.ref >= 0]
                yield ElementPairCase(
                    site["site"], pair["id"], page, target, candidates, frozenset(correct_refs), exact_ref
                )


def evaluate_pair_case(pair_case, weights):
    """Return whether the element is present, whether the best candidate is correct and exact, and its score (0 if
    refused).
    """
    best = rank_candidates(pair_case.candidates, weights.with_baseline)[0].element.ref
    match = evaluate_candidates(pair_case.target_description, pair_case.page, pair_case.candidates, weights)
    return (
        bool(pair_case.correct_refs),
        best in pair_case.correct_refs,
        best == pair_case.exact_ref,
        0 if match.rejection else match.score,
    )


def print_pair_results(title, results):
    present = sum(is_present for is_present, *_ in results)
    top, exact = (sum(result[index] for result in results) / present for index in (1, 2))
    print(f"\n{title}: {present} pairs, top-1 {top:.1%}, exact {exact:.1%}")
    correct_count, total, curve = 0, 0, []
    for is_present, is_correct, _, score in sorted(results, key=lambda result: (-result[3], result[1])):
        if score:
            correct_count, total = correct_count + is_correct, total + (1 if is_present else REMOVED_WEIGHT)
            curve.append((correct_count / total, correct_count / present, score))
    for floor in (0.99, 0.98, 0.95):
        coverage, score = max(((c, s) for precision, c, s in curve if precision >= floor), default=(0, 1))
        print(f"  coverage at {floor:.0%} precision: {coverage:.1%} (scores from {score:.2f})")
    for threshold in (0.9, 0.7, 0.5):
        precision, coverage, _ = [point for point in curve if point[2] >= threshold][-1]
        print(f"  scores from {threshold:.2f}: precision {precision:.1%}, coverage {coverage:.1%}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pairs", type=Path)
    print_pair_results(
        "Shipped weights",
        [evaluate_pair_case(pair_case, load_weights()) for pair_case in load_pair_cases(parser.parse_args().pairs)],
    )


if __name__ == "__main__":
    main()
