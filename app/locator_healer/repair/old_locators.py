"""Reconstructs the locator that a step would have used without an edit, for calls that no run has observed."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import fields, is_dataclass, replace
from typing import Any

from locator_healer.locators.model import Locator, LocatorStep

type _Steps = tuple[LocatorStep, ...]
_SEPARATOR = "\0"
_KIND_FIELDS = frozenset({"by", "flags", "name", "operator"})
MAX_VARIABLE_OCCURRENCES = 4
"""Per locator. Each is a regular expression group, and matching time grows with their number."""


class LocatorTemplate:
    """An edit of a shared definition as a mapping from new locators to old ones, for any argument values.

    `old` and `new` are the locators of one call, and `argument_values` are the values that differ between calls.
    `text_changes` holds the old and new text of each edited string literal, which other locators may contain too.
    """

    def __init__(
        self, old: Locator, new: Locator, argument_values: Iterable[str], text_changes: Iterable[tuple[str, str]]
    ) -> None:
        self._old_steps, self._new_steps = _remove_common_steps(old.steps, new.steps)
        self._text_changes = {new_text: old_text for old_text, new_text in text_changes if new_text.strip()}
        self._changed_text_pattern = _compile_token_pattern(self._text_changes)
        self._value_pattern = _compile_token_pattern(set(argument_values) - set(self._text_changes.values()))
        self._new_structure = get_structure(self._new_steps)
        parts = self._value_pattern.split(serialize_values(self._new_steps), MAX_VARIABLE_OCCURRENCES)
        self._observed_values = parts[1::2]
        self._new_pattern = re.compile(f"([^{_SEPARATOR}]*)".join(map(re.escape, parts[::2])))

    def get_old_locator(self, locator: Locator) -> Locator | None:
        """Return `locator` as it was before the edit, or None if it contains nothing that the edit wrote."""
        steps = locator.steps
        step_count = len(self._new_steps)
        for start in reversed(range(len(steps) - step_count + 1)):
            if (old_steps := self._get_old_steps(steps[start : start + step_count])) is not None:
                return Locator((*steps[:start], *old_steps, *steps[start + step_count :]))
        old_locator: Locator = _map_values(
            locator, lambda value: self._changed_text_pattern.sub(lambda match: self._text_changes[match[0]], value)
        )
        return old_locator if old_locator != locator else None

    def _get_old_steps(self, steps: _Steps) -> _Steps | None:
        if get_structure(steps) != self._new_structure:
            return None
        match = self._new_pattern.fullmatch(serialize_values(steps))
        if not match:
            return None
        pairs = zip(self._observed_values, match.groups(), strict=True)
        values = {observed: actual for observed, actual in pairs if observed != actual}
        old_steps: _Steps = _map_values(
            self._old_steps, lambda value: self._value_pattern.sub(lambda token: values.get(token[0], token[0]), value)
        )
        return old_steps


def get_structure(steps: _Steps) -> _Steps:
    """Return `steps` with every string and index replaced by a constant."""
    structure: _Steps = _map_values(steps, lambda _: "0")
    return structure


def serialize_values(steps: _Steps) -> str:
    """Return the strings and indexes of `steps`, in order, as one string."""
    return _SEPARATOR.join(_iterate_values(steps))


def _remove_common_steps(old: _Steps, new: _Steps) -> tuple[_Steps, _Steps]:
    """Strip the common prefix and suffix, but keep one step on each side to locate an inserted or deleted step."""
    while min(len(old), len(new)) > 1 and old[0] == new[0]:
        old, new = old[1:], new[1:]
    while min(len(old), len(new)) > 1 and old[-1] == new[-1]:
        old, new = old[:-1], new[:-1]
    return old, new


def _compile_token_pattern(tokens: Iterable[str]) -> re.Pattern[str]:
    """Return a pattern for any of `tokens`, longest first, that does not match inside a longer word or number."""
    alternatives = [
        _get_boundary(token[0], "<!") + re.escape(token) + _get_boundary(token[-1], "!")
        for token in sorted(set(filter(None, tokens)), key=lambda token: (-len(token), token))
    ]
    return re.compile(f"({'|'.join(alternatives) or '(?!)'})")


def _get_boundary(character: str, lookaround: str) -> str:
    if not character.isalnum():
        return ""
    return rf"(?{lookaround}\d)" if character.isdigit() else rf"(?{lookaround}[^\W_])"


def _get_value_fields(node: Any) -> dict[str, Any]:
    """Return the fields of `node` without those that select the step kind, such as `Named.by` and `Traverse.name`."""
    values = {field.name: getattr(node, field.name) for field in fields(node) if field.compare}
    return {name: value for name, value in values.items() if not (name in _KIND_FIELDS and isinstance(value, str))}


def _iterate_values(node: Any) -> Iterator[str]:
    if type(node) in (str, int):
        yield str(node)
    elif isinstance(node, tuple):
        for item in node:
            yield from _iterate_values(item)
    elif is_dataclass(node):
        yield from _iterate_values(tuple(_get_value_fields(node).values()))


def _map_values(node: Any, convert: Callable[[str], str]) -> Any:
    if type(node) is str:
        return convert(node)
    if type(node) is int:
        converted = convert(str(node))
        return int(converted) if converted.removeprefix("-").isdecimal() else node
    if isinstance(node, tuple):
        return tuple(_map_values(item, convert) for item in node)
    if not is_dataclass(node) or isinstance(node, type):
        return node
    changes = {name: _map_values(value, convert) for name, value in _get_value_fields(node).items()}
    if hasattr(node, "original_syntax") and replace(node, **changes) != node:
        changes["original_syntax"] = ""  # the runner would use this spelling, which holds the previous values
    return replace(node, **changes)
