"""Checks whether the healed locator and the author's locator find the same element."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress
from difflib import SequenceMatcher

from locator_healer.browser.page import Page, PageGoneError
from locator_healer.core.locations import TestId
from locator_healer.locators.model import Locator
from locator_healer.runners.protocol import LocatorUsage, StepObserver


class ElementComparison:
    """Observes the healed tests, and records which of the author's locators find each step's element."""

    def __init__(self, author_usages: Sequence[LocatorUsage]) -> None:
        self.step_observer = StepObserver(lambda *_: True, self._observe_step)
        self._author_usages = author_usages
        self._equivalent_locators: dict[tuple[TestId, Locator, str], list[set[Locator]]] = defaultdict(list)

    def _observe_step(self, usage: LocatorUsage, page: Page) -> None:
        author_locators = [
            *{
                other.locator: None
                for other in self._author_usages
                if (other.test, other.action) == (usage.test, usage.action)
            }
        ]
        with suppress(PageGoneError):
            healed_refs, *author_refs = page.find_elements([usage.locator, *author_locators])
            equivalent_locators = {
                locator for locator, refs in zip(author_locators, author_refs, strict=True) if refs == healed_refs
            }
            self._equivalent_locators[usage.test, usage.locator, usage.action].append(equivalent_locators)

    def is_same_element(self, healed_usages: Sequence[LocatorUsage], passed_tests: Collection[TestId]) -> bool | None:
        """Return whether every changed step finds the author's element, or None if none could be compared."""
        results: list[bool | None] = []
        for test in {usage.test for usage in healed_usages}:
            author_steps, healed_steps = (
                [(usage.locator, usage.action) for usage in usages if usage.test == test]
                for usages in (self._author_usages, healed_usages)
            )
            opcodes = SequenceMatcher(None, author_steps, healed_steps, autojunk=False).get_opcodes()
            changed_steps = [
                pair
                for tag, author_start, author_end, healed_start, healed_end in opcodes
                if tag == "replace"
                for pair in zip(
                    author_steps[author_start:author_end], healed_steps[healed_start:healed_end], strict=False
                )
            ]
            for (author_locator, _), step in changed_steps:
                observations = self._equivalent_locators.get((test, *step))
                results.append(
                    all(author_locator in equivalent_locators for equivalent_locators in observations)
                    if observations
                    else None
                )
            if not changed_steps and test in passed_tests:
                results.append(True)
        known_results = [result for result in results if result is not None]
        return all(known_results) if known_results else None
