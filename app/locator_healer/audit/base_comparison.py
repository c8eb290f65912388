"""The locators that a branch has added or changed."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from pathlib import Path

from locator_healer.audit.scoring import AuditEntry
from locator_healer.core.errors import InputError
from locator_healer.core.git import run_git
from locator_healer.source.files import SourceFiles, is_repository_path


class BaseFiles:
    """The files of the checkout at the merge base of HEAD and `ref`."""

    def __init__(self, root: Path, current_files: SourceFiles, ref: str) -> None:
        merge_base = run_git(root, "merge-base", "--end-of-options", ref, "HEAD")
        if merge_base is None:
            raise InputError(
                f"Git finds no commit that HEAD shares with {ref!r}. Check the name, and in CI fetch the history."
            )
        self._root = root
        self._current_files = current_files
        self._merge_base = merge_base.strip()
        self._paths = self._list_git_paths("ls-tree", "-r", "--name-only", "-z", self._merge_base)
        self._changed_paths = self._list_git_paths("diff", "--name-only", "--no-renames", "-z", self._merge_base, "--")

    def read_file(self, path: str) -> bytes | None:
        if path not in self._paths:
            return None
        if path not in self._changed_paths:
            return self._current_files.read_file(path)
        content = run_git(self._root, "cat-file", "blob", f"{self._merge_base}:{path}")
        return None if content is None else content.encode()

    def list_paths(self) -> Iterable[str]:
        return self._paths

    def _list_git_paths(self, *arguments: str) -> set[str]:
        return set(filter(is_repository_path, (run_git(self._root, *arguments) or "").split("\0")))


def filter_new_entries(entries: Sequence[AuditEntry], base_entries: Sequence[AuditEntry]) -> list[AuditEntry]:
    """Return the `entries` that are not in `base_entries`.

    Moving or reformatting a locator does not make it new; copying it, or changing a constant in it, does.
    """
    key_functions: tuple[Callable[[AuditEntry], Hashable], ...] = (
        lambda entry: (entry.code, entry.location),
        lambda entry: (entry.code, entry.location.file),
        lambda entry: entry.code,
    )
    for get_key in key_functions:
        entries, base_entries = (
            _subtract_entries(entries, base_entries, get_key),
            _subtract_entries(base_entries, entries, get_key),
        )
    return list(entries)


def _subtract_entries(
    entries: Sequence[AuditEntry], others: Sequence[AuditEntry], get_key: Callable[[AuditEntry], Hashable]
) -> list[AuditEntry]:
    """Return the multiset difference of `entries` and `others`, compared by `get_key`."""
    remaining_counts = Counter(map(get_key, others))
    remaining_entries = []
    for entry in entries:
        key = get_key(entry)
        remaining_counts[key] -= 1
        if remaining_counts[key] < 0:
            remaining_entries.append(entry)
    return remaining_entries
