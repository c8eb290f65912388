"""Selects which tests of a Cypress spec to run."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace

from locator_healer.core.locations import TestId
from locator_healer.core.settings import Settings
from locator_healer.core.titles import strip_tags
from locator_healer.runners.project import is_opted_out
from locator_healer.runners.skip_messages import OPTED_OUT_MESSAGE, describe_opted_out_dependency


@dataclass(frozen=True, slots=True)
class CypressTest:
    test: TestId
    tags: tuple[str, ...] = ()
    is_isolated: bool = True
    """False under `testIsolation: false`, where the test starts on the page that the previous test left."""


def match_logged_tests(entries: Sequence[CypressTest], logged_ids: Iterable[TestId]) -> dict[TestId, TestId]:
    """Return the logged ID of each declared test that is in the log.

    A logged ID may lack tags, join suite titles, or name only the suites around a failed hook.
    """
    tests_by_title: dict[tuple[str, str], list[TestId]] = {}
    for entry in entries:
        tests_by_title.setdefault((entry.test.spec, _get_title_key(entry.test)), []).append(entry.test)
    matches = {}
    for logged_id in logged_ids:
        candidates = tests_by_title.get((logged_id.spec, _get_title_key(logged_id)), [])
        exact_matches = [test for test in candidates if _get_suite_key(test) == _get_suite_key(logged_id)]
        for test in exact_matches or [test for test in candidates if _is_in_suite_of(test, logged_id)][:1]:
            matches[test] = replace(logged_id, line=test.line)
    return matches


def find_opted_out_tests(entries: Sequence[CypressTest], settings: Settings) -> dict[TestId, str]:
    """Return the tests that must not be run, each with a message that says why."""
    messages = {entry.test: OPTED_OUT_MESSAGE for entry in entries if is_opted_out(settings, entry.test, entry.tags)}
    for group in _group_by_shared_page(entries):
        first_index = next((index for index, test in enumerate(group) if test in messages), len(group))
        for test in group[first_index + 1 :]:
            messages.setdefault(test, describe_opted_out_dependency(group[first_index]))
    return messages


def select_tests_to_run(
    entries: Sequence[CypressTest], failed_tests: Collection[TestId], hook_failures: Iterable[TestId]
) -> set[TestId]:
    """Return `failed_tests`, the tests that a failed hook made Cypress skip, and their non-isolated predecessors.

    `hook_failures` are logged IDs, which name only the suites around the hook.
    """
    selected_tests = set(failed_tests)
    for logged_id in hook_failures:
        suite_tests = [entry.test for entry in entries if _is_in_suite_of(entry.test, logged_id)]
        titles = [_get_title_key(test) for test in suite_tests]
        if _get_title_key(logged_id) in titles:
            selected_tests.update(suite_tests[titles.index(_get_title_key(logged_id)) :])
    for group in _group_by_shared_page(entries):
        last_index = max((index for index, test in enumerate(group) if test in selected_tests), default=-1)
        selected_tests.update(group[: last_index + 1])
    return selected_tests


def _group_by_shared_page(entries: Sequence[CypressTest]) -> list[list[TestId]]:
    """Return the sequences of consecutive tests without test isolation."""
    groups: list[list[TestId]] = [[]]
    for entry in entries:
        if entry.is_isolated:
            groups.append([])
        else:
            groups[-1].append(entry.test)
    return groups


def _is_in_suite_of(test: TestId, logged_id: TestId) -> bool:
    """Return whether `test` is in the suite of `logged_id`, or in one nested in it."""
    return test.spec == logged_id.spec and _get_suite_key(test).startswith(_get_suite_key(logged_id))


def _get_title_key(test: TestId) -> str:
    return _normalize_titles(test.titles[-1:])


def _get_suite_key(test: TestId) -> str:
    return _normalize_titles(test.titles[:-1])


def _normalize_titles(titles: Iterable[str]) -> str:
    """Join the words of `titles` without tags. Each ends in a space, so that a prefix consists of whole words."""
    return "".join(f"{word} " for title in titles for word in strip_tags(title).split())
