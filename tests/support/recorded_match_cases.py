"""Locators that real releases broke, each with the page on which it failed. See fixtures/matching/README.md."""

import gzip
import json
from dataclasses import dataclass, replace

from pydantic import TypeAdapter

from locator_healer.baseline.storage import Fingerprint
from locator_healer.core.observation import Element, NetworkActivity, Observation
from locator_healer.locators.selectors import parse_selector
from locator_healer.matching.match_request import MatchRequest
from tests.support.match_cases.builders import MIN_PROPOSAL_SCORE
from tests.support.projects import FIXTURES

CASES_PATH = FIXTURES / "matching/questions.jsonl.gz"
ELEMENTS, FINGERPRINT = TypeAdapter(tuple[Element, ...]), TypeAdapter(Fingerprint | None)


@dataclass
class RecordedMatchCase:
    app: str
    origin: str
    """`suite` if a test used the locator, or `generated` if the locator was made from the old page."""
    match_request: MatchRequest
    observation: Observation
    correct_refs: frozenset
    """Empty if the element is gone."""
    selector: str

    def classify_result(self, match_result):
        if match_result.rejection or match_result.score < MIN_PROPOSAL_SCORE:
            return "missed" if self.correct_refs else "refused"
        return "found" if match_result.element.ref in self.correct_refs else "wrong"

    def remove_target_element(self):
        """Return the case without its element, or None if the expected result would then be unclear."""
        if (
            not self.correct_refs
            or self.match_request.matched_refs
            or self.match_request.uses_all_matches
            or ">> nth=" in self.selector
        ):
            return None
        removed_refs = set(self.correct_refs)
        for element in self.observation.elements:
            if element.parent in removed_refs:
                removed_refs.add(element.ref)
        elements = tuple(element for element in self.observation.elements if element.ref not in removed_refs)
        return replace(self, observation=replace(self.observation, elements=elements), correct_refs=frozenset())


def load_recorded_match_cases():
    for line in gzip.decompress(CASES_PATH.read_bytes()).splitlines():
        page = json.loads(line)
        observation = Observation(NetworkActivity(page["url"]), "", ELEMENTS.validate_python(page["elements"]))
        for stored_request in page["questions"]:
            fields = {
                name: tuple(value) if isinstance(value, list) else value
                for name, value in stored_request["fields"].items()
            }
            baseline = FINGERPRINT.validate_python(stored_request["baseline"])
            match_request = MatchRequest(parse_selector(stored_request["selector"]), baseline=baseline, **fields)
            yield RecordedMatchCase(
                page["app"],
                page["origin"],
                match_request,
                observation,
                frozenset(stored_request["right"]),
                stored_request["selector"],
            )
