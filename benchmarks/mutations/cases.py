"""Seeded cases: a locator that found an element on a real page, and that page after a change broke the locator."""

import json
import pickle
import random
from collections import defaultdict
from dataclasses import dataclass, replace

from benchmarks.mutations import operators
from benchmarks.mutations.mutable_page import FIELD_TAGS, MutablePage, get_label, split_words
from benchmarks.mutations.static_pages import load_static_pages
from locator_healer.browser.chromium import launch_chromium
from locator_healer.browser.observer import observe_page
from locator_healer.core.observation import Observation
from locator_healer.locators.model import Css, Filter, GetBy, Locator, Role, Text, XPath
from locator_healer.matching.match_request import MatchRequest

# Frozen before any weight was fitted. Nothing may be fitted or tuned on these.
SCORING_SEEDS = range(1_000_000, 1_001_200)
FITTING_SEEDS = range(1_600)

_MAX_ATTEMPTS = 30


@dataclass
class MutationCase:
    seed: int
    page: str
    change: str
    match_request: MatchRequest
    """With the baseline; `request_without_baseline` drops it."""
    observation: Observation
    correct_refs: frozenset
    """The refs that may be chosen."""
    must_refuse: bool

    @property
    def app(self):
        return self.page.split("/")[0]

    @property
    def request_without_baseline(self):
        return replace(self.match_request, baseline=None)


def generate_locators(mutable_page, target):
    """Return typical locators for `target`. Not all of them are unique."""
    attributes, label, tag = target.attributes, get_label(target), target.tag
    steps = [
        Css(f"{tag}[{name}={json.dumps(attributes[name])}]")
        for name in (*operators.KEY_ATTRIBUTES[1:], "title", "aria-label")
        if name in attributes
    ]
    steps += [Css(f"[id={json.dumps(attributes['id'])}]")] * 2 if "id" in attributes else []
    steps += [Css(f"{tag}.{name}") for name in target.classes[-2:] if name.replace("-", "_").isidentifier()]
    steps += [GetBy("test-id", Text(attributes["data-testid"], exact=True))] if "data-testid" in attributes else []
    steps += [GetBy("placeholder", Text(attributes["placeholder"]))] if attributes.get("placeholder") else []
    if target.clickable:
        steps += [Role(target.role, Text(label, exact)) for exact in (False, True) if target.role and target.name]
        steps += [GetBy("label", Text(target.label))] * 2 if target.label else []
        steps += [GetBy("text", Text(target.text))] if target.text and tag not in FIELD_TAGS else []
    locators = [Locator((step,)) for step in steps]
    ancestors = mutable_page.get_ancestors(target)
    if container := next((a for a in ancestors if a.attributes.get("id", "-").replace("-", "_").isidentifier()), None):
        locators += [
            Locator((Css(f"[id={json.dumps(container.attributes.get('id'))}]"), step))
            for step in (*steps[-2:], Css(tag))
        ]
    if row := next((a for a in ancestors if a.tag == "tr" and a.text != target.text), None):
        title = Text(" ".join(row.text.split()[:2]))
        locators += [Locator((Css("tr"), Filter(has_text=title), step)) for step in (*steps[-2:], Css(tag))]
    path = "/".join(f"{e.tag}[{e.position}]" for e in reversed([target, *ancestors]))
    return [*locators, Locator((XPath(f"/{path}"),))]


def open_mutable_pages(browser, cache):
    """Yield the name and the `MutablePage` of each static page."""
    for index, (name, html) in enumerate(load_static_pages(browser, cache).items()):
        with browser.new_context() as context:
            yield name, MutablePage(context.new_page(), html, with_test_ids=index % 3 == 0)


def load_mutation_cases(seeds, cache):
    """Yield one case per seed, generated once and stored in `cache`. Every fourth case must be refused."""
    directory = cache / f"seeds-{seeds.start}-{seeds.stop}"
    if not (directory / "complete").exists():
        directory.mkdir(parents=True, exist_ok=True)
        with launch_chromium() as browser:
            page_count, seeds_by_page = len(load_static_pages(browser, cache)), defaultdict(list)
            for seed in seeds:
                seeds_by_page[seed // 4 % page_count].append(seed)
            for index, (name, mutable_page) in enumerate(open_mutable_pages(browser, cache)):
                if not (path := directory / f"{index:02}.pickle").exists():
                    path.write_bytes(
                        pickle.dumps(
                            list(map(_MutationCaseGenerator(name, mutable_page).generate_case, seeds_by_page[index]))
                        )
                    )
        (directory / "complete").touch()
    for path in sorted(directory.glob("*.pickle")):
        yield from pickle.loads(path.read_bytes())


class _MutationCaseGenerator:
    def __init__(self, name, mutable_page):
        self.name, self.mutable_page, self.targets = name, mutable_page, mutable_page.find_targets()
        self.target_cache = {}

    def generate_case(self, seed):
        rng = random.Random(seed)
        must_refuse = seed % 4 == 0
        for _ in range(_MAX_ATTEMPTS):
            target = rng.choice(self.targets)
            change = rng.choice(operators.UNREPAIRABLE_MUTATIONS if must_refuse else operators.REPAIRABLE_MUTATIONS)
            if case := self._try_mutation(rng, seed, target, change, must_refuse):
                return case
        raise AssertionError(f"Seed {seed} broke no locator on {self.name}")

    def _get_original_locators(self, target):
        if target.ref not in self.target_cache:
            self.mutable_page.apply_mutation([])
            candidates = generate_locators(self.mutable_page, target)
            unique = [
                locator
                for locator, refs in zip(candidates, self.mutable_page.page.find_elements(candidates), strict=True)
                if refs == (target.ref,)
            ]
            self.target_cache[target.ref] = unique, self.mutable_page.capture_fingerprint(target)
        return self.target_cache[target.ref]

    def _try_mutation(self, rng, seed, target, change, must_refuse):
        mutable_page, steps = self.mutable_page, change(rng, self.mutable_page, target)
        if not steps:
            return None
        if change is not operators.duplicate and rng.random() < 0.35:  # a redesign changes several things at once
            second_mutation = (
                operators.rename
                if must_refuse
                else rng.choice([c for c in operators.REPAIRABLE_MUTATIONS[:-1] if c is not change])
            )
            extra_steps = second_mutation(rng, mutable_page, target)
            steps = extra_steps + steps if must_refuse else steps + extra_steps
        locators, fingerprint = self._get_original_locators(target)
        # A path from the root breaks under almost any change, and would crowd out the rest.
        locators = [locator for locator in locators if not isinstance(locator.steps[0], XPath) or rng.random() < 0.2]
        (ref,) = mutable_page.apply_mutation(steps, [target])
        for locator in rng.sample(locators, len(locators)):
            (matched,) = mutable_page.page.find_elements([locator])
            if not matched or (len(matched) > 1 and ref in matched and not must_refuse):
                break
        else:
            return None
        observation = observe_page(mutable_page.page)
        current = next((element for element in observation.elements if element.ref == ref), None)
        if not must_refuse and not current.visible:
            return None
        if must_refuse and current and get_label(current) == get_label(target):
            return None  # it is named from elsewhere, so it reads as before and has only new keys
        prefix_matches = mutable_page.page.find_elements(
            [Locator(locator.steps[:n]) for n in range(len(locator.steps) - 1, 0, -1)]
        )
        request = _build_request(rng, locator, target, self.targets)
        request = replace(
            request, matched_refs=matched, scope_refs=next(filter(None, prefix_matches), None), baseline=fingerprint
        )
        correct_refs = _find_correct_refs(observation, target, None if must_refuse else current)
        return MutationCase(seed, self.name, change.__name__, request, observation, correct_refs, must_refuse)


def _build_request(rng, locator, target, others):
    """Build a request in which a variable name and the test title each mention `target` with probability 0.5."""
    words = split_words(get_label(target))
    noise = split_words(get_label(rng.choice(others)))[:1] if rng.random() < 0.5 else []
    mentioned = rng.sample(words, min(len(words), 2)) if rng.random() < 0.5 else []
    action = "fill" if target.editable else "selectOption" if target.tag == "select" else "click"
    return MatchRequest(
        locator,
        action if target.clickable else "to.have.text",
        "action" if target.clickable else "assertion",
        expected_texts=() if target.clickable else (target.text,),
        definition_names=("_".join([*words[:2], target.role]),) if rng.random() < 0.5 else (),
        test_title=" ".join(["handles", *mentioned, "correctly", *noise]).lower(),
        test_words=tuple(split_words(get_label(rng.choice(others)))),
    )


def _find_correct_refs(observation, old, current):
    """Return the refs of the element, of links to the same destination, and of their parts, labels and wrappers."""
    elements = observation.elements
    equivalents = [e for e in elements if e is current or (old.destination and e.destination == old.destination)]
    correct_refs, by_ref = (
        {equivalent.ref for equivalent in equivalents},
        {element.ref: element for element in elements},
    )
    for element in elements:
        if element.parent in correct_refs or (
            current and element.attributes.get("for", 0) == current.attributes.get("id")
        ):
            correct_refs.add(element.ref)
    for equivalent in equivalents:
        while (parent := by_ref.get(equivalent.parent)) and (
            parent.tag == "label" or (equivalent.text and parent.text == equivalent.text)
        ):
            correct_refs.add(parent.ref)
            equivalent = parent
    return frozenset(correct_refs)
