"""Private copies of uncommitted files, and the list of paths that a command leaves changed.

All state is on disk, so that a clean-up process or a later command can finish after a kill.
"""

import hashlib
import json
import os
import shutil
import stat
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from locator_healer.core.errors import InputError
from locator_healer.runners.protection.file_state import FileState, compute_digest, read_state
from locator_healer.runners.protection.scan import list_uncommitted_paths

MEBIBYTE = 1 << 20
_BACKUP_SUFFIX = ".backup"


@dataclass(frozen=True, slots=True)
class BackupLimits:
    file_bytes: int
    total_bytes: int
    file_count: int


UNIGNORED_LIMITS = BackupLimits(100 * MEBIBYTE, 500 * MEBIBYTE, 10_000)
IGNORED_LIMITS = BackupLimits(20 * MEBIBYTE, 100 * MEBIBYTE, 2_000)


class BackupStore:
    """`directory` must be readable by its owner only. Backups have flat names, so no runner takes one for a spec."""

    def __init__(self, directory: Path, root: Path) -> None:
        self.directory, self.root = directory, root
        self._snapshot_path = directory / "snapshot.json"
        self._changes_path = directory / "changes.jsonl"

    def take_snapshot(self) -> None:
        """Record what changed since the last snapshot, and back up the uncommitted files that have no backup yet."""
        paths, snapshot = list_uncommitted_paths(self.root), self._read_snapshot()
        entries = self._compare_with_snapshot(snapshot, [*paths.unignored, *paths.ignored]) if snapshot else {}
        try:
            for group, limits in ((paths.unignored, UNIGNORED_LIMITS), (paths.ignored, IGNORED_LIMITS)):
                self._back_up_files(group, limits, entries)
            pending_path = self._snapshot_path.with_suffix(".pending")
            pending_path.write_text(json.dumps({"entries": entries}))
            pending_path.replace(self._snapshot_path)
        except OSError as error:
            raise InputError(
                f"The tests were not started: uncommitted files could not be backed up to {self.directory} "
                f"({error.strerror})."
            ) from error

    def save_version(self, path: Path, state: FileState, content_path: Path) -> str | None:
        """Store the file or symlink `state` of `path`, and return the backup's name, or None if there is no content."""
        try:
            name = _compute_backup_name(path, state, content_path)
        except FileNotFoundError, PermissionError:
            return None
        if name is None or os.path.lexists(self.directory / name):
            return name
        if state["kind"] == "symlink":
            (self.directory / name).symlink_to(state["target"])
            return name
        pending_path = self.directory / f"pending{_BACKUP_SUFFIX}"
        shutil.copyfile(content_path, pending_path)
        pending_path.chmod(state["mode"])
        pending_path.replace(self.directory / name)
        return name

    def add_change(self, path: Path, backup_name: str | None, *, is_content_lost: bool = False) -> None:
        with self._changes_path.open("a") as file:
            file.write(f"\n{json.dumps([str(path), backup_name, is_content_lost])}\n")

    def collect_changes(self) -> tuple[dict[Path, list[Path]], set[Path]]:
        """Return each changed path with its backups, oldest first, and the paths whose content had no backup.

        All other backups are deleted.
        """
        if snapshot := self._read_snapshot():
            paths = list_uncommitted_paths(self.root)
            self._compare_with_snapshot(snapshot, [*paths.unignored, *paths.ignored])
        backup_names: dict[Path, dict[str | None, None]] = {}
        lost_paths = set()
        for line in self._changes_path.read_text().splitlines() if self._changes_path.exists() else ():
            with suppress(ValueError):  # blank, or truncated by a kill
                path_text, name, is_content_lost = json.loads(line)
                backup_names.setdefault(Path(path_text), {})[name] = None
                lost_paths |= {Path(path_text)} if is_content_lost else set()
        changes = {}
        for path, names in sorted(backup_names.items()):
            current_name = _find_current_name(path) if any(names) else None
            if current_name is None or set(names) != {current_name}:
                changes[path] = [self.directory / name for name in names if name and name != current_name]
        self._snapshot_path.unlink(missing_ok=True)
        for backup_path in set(self.directory.glob(f"*{_BACKUP_SUFFIX}")).difference(*changes.values()):
            backup_path.unlink()
        return changes, lost_paths

    def _read_snapshot(self) -> dict[str, Any] | None:
        if not self._snapshot_path.exists():
            return None
        return {**json.loads(self._snapshot_path.read_text()), "time_ns": self._snapshot_path.stat().st_mtime_ns}

    def _compare_with_snapshot(self, snapshot: dict[str, Any], paths: Sequence[Path]) -> dict[str, Any]:
        """Record each path that differs from `snapshot`, and return the entries that are still current."""
        current_entries, output_inodes = {}, _list_output_inodes()
        for path_text, (old_signature, name) in snapshot["entries"].items():
            path = Path(path_text)
            signature = _read_signature(path)
            if signature and signature.inode in output_inodes:
                continue
            if signature == (old_signature and _Signature(*old_signature)):
                current_entries[path_text] = (signature, name)
            elif name:
                if name != _find_current_name(path):
                    self.add_change(path, name)
            # An undo restores the mode, size and modification time, and not the inode or the change time.
            elif not (signature and old_signature and list(signature[:3]) == old_signature[:3]):
                self.add_change(path, None, is_content_lost=old_signature is not None)
        for path in paths:
            if str(path) not in snapshot["entries"] and not path.is_relative_to(self.directory):
                signature = _read_signature(path)
                if not signature or (
                    signature.ctime_ns >= snapshot["time_ns"] and signature.inode not in output_inodes
                ):
                    self.add_change(path, None)
        return current_entries

    def _back_up_files(self, paths: Sequence[Path], limits: BackupLimits, entries: dict[str, Any]) -> None:
        """Add `paths` to `entries`. The smallest files get a backup first."""
        signatures = {path: _read_signature(path) for path in paths if not path.is_relative_to(self.directory)}
        sizes = {path: signature.size if signature else 0 for path, signature in signatures.items()}
        total_bytes = 0
        for index, path in enumerate(sorted(sizes, key=sizes.__getitem__)):
            total_bytes += sizes[path]
            if str(path) in entries:
                continue
            name = None
            if sizes[path] <= limits.file_bytes and total_bytes <= limits.total_bytes and index < limits.file_count:
                with suppress(FileNotFoundError, PermissionError):
                    name = self.save_version(path, read_state(path), path)
            entries[str(path)] = (signatures[path], name)


class _Signature(NamedTuple):
    mode: int
    size: int
    mtime_ns: int
    ctime_ns: int
    inode: int


def _read_signature(path: Path) -> _Signature | None:
    try:
        status = path.lstat()
    except OSError:
        return None
    if stat.S_ISDIR(status.st_mode):  # only its creation or removal is reported
        return _Signature(stat.S_IFDIR, 0, 0, status.st_ctime_ns, status.st_ino)
    return _Signature(status.st_mode, status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino)


def _list_output_inodes() -> set[int]:
    """Return the inodes of standard output and standard error, which may be redirected into the checkout."""
    inodes = set()
    for file_descriptor in (1, 2):
        with suppress(OSError):
            inodes.add(os.fstat(file_descriptor).st_ino)
    return inodes


def _compute_backup_name(path: Path, state: FileState, content_path: Path) -> str | None:
    if state["kind"] not in ("file", "symlink"):
        return None
    content = state.get("target") or compute_digest(content_path)
    return (
        hashlib.sha256(json.dumps([str(path), state.get("mode"), content]).encode()).hexdigest()[:16] + _BACKUP_SUFFIX
    )


def _find_current_name(path: Path) -> str | None:
    """Return the name that a backup of the current content of `path` would have."""
    try:
        return _compute_backup_name(path, read_state(path), path)
    except OSError:
        return None
