"""Minimal baseline shards."""

from locator_healer.baseline.storage import BaselineEntry, Fingerprint, save_baseline
from locator_healer.core.locations import TestId
from locator_healer.core.observation import Element
from locator_healer.locators.selectors import parse_selector


def save_shard(directory, spec, title):
    """Write a shard with one entry for the test `title` in `spec`, and return its path."""
    entry = BaselineEntry(TestId(spec, (title,)), parse_selector("#save"), 0, Fingerprint(Element(0, None, "button")))
    return save_baseline(directory, [entry], None)
