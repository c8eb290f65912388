"""Lists the files of a checkout that git could not restore."""

import os
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

MAX_IGNORED_DIRECTORY_FILES = 500
"""An ignored directory with more files counts as build output, and is not read."""
MAX_FILES_OUTSIDE_GIT = 50_000
_SKIPPED_NAMES = frozenset({".git", "node_modules", ".venv", "__pycache__"})


@dataclass(slots=True)
class UncommittedPaths:
    unignored: list[Path] = field(default_factory=list)
    """Modified, deleted and untracked files."""
    ignored: list[Path] = field(default_factory=list)
    """Ignored files, and the ignored directories that have too many files to list."""


def list_uncommitted_paths(root: Path) -> UncommittedPaths:
    paths = UncommittedPaths()
    options = ("--porcelain", "--untracked-files=all", "--ignored=matching", "--no-renames", "--ignore-submodules=all")
    status_entries = _run_git(root, "status", *options) if (root / ".git").exists() else None
    if status_entries is None:
        paths.unignored += islice(_walk_files(root), MAX_FILES_OUTSIDE_GIT)
        return paths
    entries = [(entry[0] == "!", entry[3:]) for entry in status_entries]
    # `git status` omits files that are marked assume-unchanged or skip-worktree, and the files of submodules.
    for entry in _run_git(root, "ls-files", "-v", "--stage") or ():
        if not entry.startswith("H ") or entry.startswith("H 160000"):
            name = entry.partition("\t")[2]
            entries += [(False, name)] if os.path.lexists(f"{root}/{name}") else []
    for is_ignored, name in entries:
        path = root / name
        if not _SKIPPED_NAMES.isdisjoint(name.split("/")):
            continue
        if path.is_symlink() or not path.is_dir():
            (paths.ignored if is_ignored else paths.unignored).append(path)
        elif is_ignored:
            files = list(islice(_walk_files(path), MAX_IGNORED_DIRECTORY_FILES + 1))
            paths.ignored += files if len(files) <= MAX_IGNORED_DIRECTORY_FILES else [path]
        else:
            nested_paths = list_uncommitted_paths(path)
            paths.unignored += nested_paths.unignored
            paths.ignored += nested_paths.ignored
    return paths


def _run_git(root: Path, *arguments: str) -> list[str] | None:
    """Return the entries that git prints, decoded as file names, or None if it fails or is not installed."""
    try:
        command = ["git", "--no-optional-locks", *arguments, "-z"]
        output = subprocess.run(command, cwd=root, capture_output=True, check=True).stdout
    except FileNotFoundError, subprocess.CalledProcessError:
        return None
    return os.fsdecode(output).split("\0")[:-1]


def _walk_files(directory: Path) -> Iterator[Path]:
    for parent, directory_names, file_names in directory.walk():
        directory_names[:] = sorted(set(directory_names) - _SKIPPED_NAMES)
        yield from (parent / name for name in sorted(set(file_names) - _SKIPPED_NAMES))
