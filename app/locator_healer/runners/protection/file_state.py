"""The state of one path, in the format that `js/undo-journal.cjs` also writes."""

import hashlib
import os
import stat
from pathlib import Path
from typing import Any

MAX_DIGEST_BYTES = 64 * 1024
"""A larger file is identified by its inode, size and timestamps, so that logging one write takes constant time."""

FileState = dict[str, Any]
MISSING: FileState = {"kind": "missing"}


def has_real_parent(path: Path) -> bool:
    """Return whether the parent of the absolute `path` is a directory that is reached through no symlink."""
    return path.parent.is_dir() and path.parent.resolve() == path.parent


def read_state(path: Path) -> FileState:
    """Return the state of `path`. It counts as missing if it can only be reached through a symlink."""
    if not has_real_parent(path):
        return MISSING
    try:
        status = path.lstat()
    except FileNotFoundError:
        return MISSING
    mode = stat.S_IMODE(status.st_mode)
    if stat.S_ISLNK(status.st_mode):
        return {"kind": "symlink", "target": os.readlink(path)}  # noqa: PTH115 (Path would normalize the target)
    if not stat.S_ISREG(status.st_mode):
        return {"kind": "directory" if stat.S_ISDIR(status.st_mode) else "other", "mode": mode}
    state = {"kind": "file", "mode": mode, "size": status.st_size, "inode": str(status.st_ino)}
    state |= {"mtime": str(status.st_mtime_ns), "ctime": str(status.st_ctime_ns)}
    if status.st_size <= MAX_DIGEST_BYTES:
        state["digest"] = compute_digest(path)
    return state


def compute_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def is_same_state(first: FileState, second: FileState) -> bool:
    if "digest" in first:
        return all(first[name] == second.get(name) for name in ("digest", "mode"))
    return first == second
