"""Reads a page into an `Observation`, and an element into a `Fingerprint`."""

import json
from typing import Any

from locator_healer.baseline.storage import Fingerprint
from locator_healer.browser.page import MAIN_FRAME, Page
from locator_healer.browser.scripts import load_page_script
from locator_healer.core.observation import Element, Observation
from locator_healer.locators.model import Locator

MAX_ELEMENTS = 100_000


def observe_page(page: Page, frame: Locator = MAIN_FRAME) -> Observation:
    """Describe up to `MAX_ELEMENTS` elements of the document in `frame`."""
    helpers = f"{_build_describer_script()}, {load_page_script('refs')}, {load_page_script('covered')}"
    script = f"limit => ({load_page_script('collect')})(document, {helpers}, limit)"
    payload = json.loads(page.evaluate(script, MAX_ELEMENTS, frame))
    elements = tuple(map(_parse_element, payload["elements"]))
    return Observation(page.get_network_activity(), payload["title"], elements, payload["complete"])


def build_fingerprint_script() -> str:
    """Return a page function that maps a locator's elements to the input of `parse_fingerprint`, or to null."""
    return (
        "elements => { const document = elements[0]?.ownerDocument; "
        f"return document ? ({load_page_script('fingerprint')})(elements, {_build_describer_script()}) : null; }}"
    )


def parse_fingerprint(serialized: str) -> Fingerprint:
    payload = json.loads(serialized)
    return Fingerprint(
        _parse_element(payload["element"]),
        tuple(map(_parse_element, payload["ancestors"])),
        tuple(map(_parse_element, payload["look_alikes"])),
        payload["count"],
        payload["path"],
    )


def _build_describer_script() -> str:
    return f"({load_page_script('describer')})(document, {load_page_script('semantics')})"


def _parse_element(fields: dict[str, Any]) -> Element:
    fields["box"] = tuple(fields.get("box", (0, 0, 0, 0)))
    return Element(fields.pop("ref", 0), fields.pop("parent", None), **fields)
