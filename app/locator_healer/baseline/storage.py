"""Store and look up the fingerprint of the element that each locator matched in the last passing run."""

import hashlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from pydantic import AwareDatetime, BaseModel, ConfigDict, NonNegativeInt, ValidationError

from locator_healer.core.errors import InputError
from locator_healer.core.locations import TestId
from locator_healer.core.observation import Element
from locator_healer.locators.model import Dialect, Locator
from locator_healer.locators.selectors import format_selector

MAX_SHARD_BYTES = 200_000_000
SHARD_FILE_PATTERN = "baseline-*.json"


@dataclass(frozen=True, slots=True)
class Fingerprint:
    """An element and its context at recording time. The element indexes in it are not meaningful."""

    element: Element
    ancestors: tuple[Element, ...] = ()
    """Innermost first, mostly with only their tag, attributes, role and position."""
    similar_elements: tuple[Element, ...] = ()
    """Its nearest neighbors and same-name elements. They existed together with it, so none of them is its successor."""
    match_count: int = 1
    """How many elements the locator matched."""
    url_path: str = ""
    """The URL path of its document."""

    def to_enclosing_control(self) -> Fingerprint:
        """Return the fingerprint of the enclosing control if this element is only its icon or label, else `self`."""
        for depth, ancestor in enumerate(() if self.element.clickable else self.ancestors[:3], 1):
            is_same_control = (
                ancestor.text == self.element.text if self.element.text else ancestor.tag in ("a", "button")
            )
            if ancestor.clickable and is_same_control:
                return replace(self, element=ancestor, ancestors=self.ancestors[depth:])
        return self

    def redact_texts(self, redact: Callable[[str], str]) -> Fingerprint:
        """Return a copy with `redact` applied to every text, since a page may echo a typed secret."""

        def redact_element(element: Element) -> Element:
            return replace(
                element,
                attributes={name: redact(value) for name, value in element.attributes.items()},
                name=redact(element.name),
                label=redact(element.label),
                text=redact(element.text),
                nearby_text=redact(element.nearby_text),
                adjacent_label=redact(element.adjacent_label),
                row_text=redact(element.row_text),
                section=redact(element.section),
                icon=redact(element.icon),
            )

        ancestors, similar_elements = (
            tuple(map(redact_element, self.ancestors)),
            tuple(map(redact_element, self.similar_elements)),
        )
        return Fingerprint(
            redact_element(self.element), ancestors, similar_elements, self.match_count, redact(self.url_path)
        )


@dataclass(frozen=True, slots=True)
class BaselineEntry:
    test: TestId
    locator: Locator
    occurrence: int
    """How many earlier steps of the test used the same locator."""
    fingerprint: Fingerprint


class Baseline:
    def __init__(self, entries: Iterable[BaselineEntry] = ()) -> None:
        self._by_locator: dict[str, dict[TestId, dict[int, Fingerprint]]] = {}
        for entry in entries:
            self._add_fingerprint(_hash_locator(entry.locator), entry.test, entry.occurrence, entry.fingerprint)

    def __len__(self) -> int:
        return sum(len(usages) for tests in self._by_locator.values() for usages in tests.values())

    def get_tests(self) -> set[TestId]:
        return {test for tests in self._by_locator.values() for test in tests}

    def find_fingerprint(self, test: TestId, locator: Locator, occurrence: int = 0) -> Fingerprint | None:
        """Return the fingerprint of this step, or else that of the most closely related usages if they all agree."""
        tests = self._by_locator.get(_hash_locator(locator), {})
        other_project_usages = [
            usages for other, usages in tests.items() if (other.spec, other.titles) == (test.spec, test.titles)
        ]
        closest_usages = [tests[test]] if test in tests else other_project_usages
        for usages in closest_usages:
            if occurrence in usages:
                return usages[occurrence]
        fingerprints = [fingerprint for usages in closest_usages or tests.values() for fingerprint in usages.values()]
        identities = {
            (element.tag, element.name or element.text, element.attributes.get("id"), element.row_text)
            for element in (fingerprint.element for fingerprint in fingerprints)
        }
        return fingerprints[0] if len(identities) == 1 else None

    def _add_fingerprint(self, locator_hash: str, test: TestId, occurrence: int, fingerprint: Fingerprint) -> None:
        self._by_locator.setdefault(locator_hash, {}).setdefault(test, {})[occurrence] = fingerprint


_STORED_KEYS = {
    "usages": "uses",
    "similar_elements": "look_alikes",
    "match_count": "count",
    "url_path": "path",
    "adjacent_label": "caption",
    "row_text": "record",
}
"""The JSON key of each field, including those of `Element`, whose stored name differs from its Python name."""


class _StoredModel(BaseModel):
    model_config = ConfigDict(
        alias_generator=lambda name: _STORED_KEYS.get(name, name), validate_by_name=True, serialize_by_alias=True
    )


class _StoredUsage(_StoredModel):
    """Elements are indices into the shard's table, because the steps on one page share most of them."""

    test: TestId
    locator: str
    occurrence: int
    element: NonNegativeInt
    ancestors: list[NonNegativeInt]
    similar_elements: list[NonNegativeInt]
    match_count: int = 1
    url_path: str = ""


class _BaselineShard(_StoredModel):
    version: Literal[1]
    commit: str | None
    recorded_at: AwareDatetime
    elements: list[Element]
    usages: list[_StoredUsage]


def save_baseline(directory: Path, entries: Iterable[BaselineEntry], commit: str | None) -> Path:
    """Write `entries` as one shard in `directory`, which may contain the shards of other jobs, and return its path."""
    table: dict[str, tuple[int, Element]] = {}

    def get_element_index(element: Element) -> int:
        return table.setdefault(repr(element), (len(table), element))[0]

    usages = [
        _StoredUsage(
            test=entry.test,
            locator=_hash_locator(entry.locator),
            occurrence=entry.occurrence,
            element=get_element_index(entry.fingerprint.element),
            ancestors=list(map(get_element_index, entry.fingerprint.ancestors)),
            similar_elements=list(map(get_element_index, entry.fingerprint.similar_elements)),
            match_count=entry.fingerprint.match_count,
            url_path=entry.fingerprint.url_path,
        )
        for entry in entries
    ]
    elements = [element for _, element in table.values()]
    shard = _BaselineShard(version=1, commit=commit, recorded_at=datetime.now(UTC), elements=elements, usages=usages)
    # The file name is a hash of the test ids, so that recording the same tests again replaces the shard.
    tests = "\n".join(sorted({str(usage.test) for usage in usages}))
    path = directory / SHARD_FILE_PATTERN.replace("*", hashlib.sha256(tests.encode()).hexdigest()[:12])
    directory.mkdir(parents=True, exist_ok=True)
    temp_path = path.with_suffix(".part")
    temp_path.write_text(shard.model_dump_json(exclude_defaults=True), encoding="utf-8")
    return temp_path.replace(path)


def load_baseline(directory: Path, on_error: Callable[[InputError], None] | None = None) -> Baseline:
    """Merge all shards under `directory`, which may have none. If two contain the same step, the newer one wins.

    An unreadable shard raises InputError. With `on_error`, the error is passed to it and the shard is skipped.
    """
    if not directory.is_dir():
        raise InputError(f"The baseline {directory} is not a directory. Pass the directory that `record --out` wrote.")
    baseline = Baseline()
    shards = []
    for path in sorted(directory.rglob(SHARD_FILE_PATTERN)):
        try:
            shards.append(_read_shard(path))
        except InputError as error:
            if on_error is None:
                raise
            on_error(error)
    for shard in sorted(shards, key=lambda shard: shard.recorded_at):
        get_element = shard.elements.__getitem__
        for usage in shard.usages:
            ancestors, similar_elements = (
                tuple(map(get_element, usage.ancestors)),
                tuple(map(get_element, usage.similar_elements)),
            )
            fingerprint = Fingerprint(
                get_element(usage.element), ancestors, similar_elements, usage.match_count, usage.url_path
            )
            baseline._add_fingerprint(usage.locator, usage.test, usage.occurrence, fingerprint)
    return baseline


def _read_shard(path: Path) -> _BaselineShard:
    try:
        if path.stat().st_size > MAX_SHARD_BYTES:
            limit = MAX_SHARD_BYTES // 10**6
            raise InputError(f"The baseline file {path} is over {limit} MB. Record it in more shards.")
        shard = _BaselineShard.model_validate_json(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"The baseline file {path} cannot be read: {error.strerror}. Fix or delete it.") from error
    except UnicodeDecodeError:
        raise _create_corrupt_shard_error(path) from None
    except ValidationError as error:
        if any(detail["loc"] == ("version",) and detail["type"] == "literal_error" for detail in error.errors()):
            raise InputError(f"The baseline file {path} is from a newer release. Upgrade locator-healer.") from None
        raise _create_corrupt_shard_error(path) from None
    if any(
        max(usage.element, 0, *usage.ancestors, *usage.similar_elements) >= len(shard.elements)
        for usage in shard.usages
    ):
        raise _create_corrupt_shard_error(path)
    return shard


def _create_corrupt_shard_error(path: Path) -> InputError:
    return InputError(f"The baseline file {path} is damaged or truncated. Delete it and run `record` again.")


def _hash_locator(locator: Locator) -> str:
    """Return the stored key of `locator`. It is a hash, because a locator can contain a secret that the test typed."""
    return hashlib.sha256(format_selector(locator, Dialect()).encode(errors="replace")).hexdigest()[:16]
