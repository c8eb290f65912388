"""Read access to a repository's files, on disk or in memory."""

import os
import stat
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Protocol

from locator_healer.core.git import run_git

MAX_FILE_BYTES = 5_000_000
EXCLUDED_DIRECTORIES = frozenset({"node_modules", ".git"})


class SourceFiles(Protocol):
    def read_file(self, path: str) -> bytes | None:
        """Return the content of `path`, or None if it does not exist or is not an editable repository file."""

    def list_paths(self) -> Iterable[str]: ...


def is_repository_path(path: str) -> bool:
    """Return whether `path` is inside the repository and outside `EXCLUDED_DIRECTORIES`."""
    parts = set(path.lower().split("/")) - {"", "."}
    return (
        bool(parts)
        and not path.startswith("/")
        and "\0" not in path
        and parts.isdisjoint({"..", *EXCLUDED_DIRECTORIES})
    )


@dataclass(frozen=True, slots=True)
class MemoryFiles:
    contents: Mapping[str, bytes]

    def read_file(self, path: str) -> bytes | None:
        return self.contents.get(path) if is_repository_path(path) else None

    def list_paths(self) -> Iterable[str]:
        return filter(is_repository_path, self.contents)


class DirectoryFiles:
    """The files of a checkout. Paths through a symbolic link are excluded, because git cannot patch them."""

    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        self._has_no_symlink = cache(lambda directory: (self.root / directory).resolve() == self.root / directory)

    def read_file(self, path: str) -> bytes | None:
        if not is_repository_path(path):
            return None
        file = f"{self.root}/{path}"
        try:
            file_status = os.lstat(file)
            if not (stat.S_ISREG(file_status.st_mode) and file_status.st_size <= MAX_FILE_BYTES):
                return None
            return Path(file).read_bytes() if self._has_no_symlink(path.rpartition("/")[0]) else None
        except OSError:
            return None

    def list_paths(self) -> Iterable[str]:
        """Return the paths that git does not ignore, or all paths if git lists none."""
        git_output = run_git(self.root, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
        if not git_output:
            return self._walk_directory(self.root)
        paths: list[str] = []
        for path in filter(is_repository_path, git_output.split("\0")):
            is_submodule = "." not in path.rpartition("/")[2] and (self.root / path / ".git").exists()
            paths += self._walk_directory(self.root / path) if is_submodule else [path]
        return paths

    def list_ignored_paths(self, directory: str) -> set[str]:
        """Return the paths under `directory` that git ignores, except those in `EXCLUDED_DIRECTORIES`."""
        return set(self._walk_directory(self.root / directory)).difference(self.list_paths())

    def _walk_directory(self, start_directory: Path) -> Iterable[str]:
        for directory, subdirectories, file_names in os.walk(start_directory):
            subdirectories[:] = [name for name in subdirectories if name not in EXCLUDED_DIRECTORIES]
            yield from (Path(directory, name).relative_to(self.root).as_posix() for name in file_names)
