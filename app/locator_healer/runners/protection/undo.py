"""Reverts the paths that still hold exactly what one run wrote."""

import filecmp
import os
import shutil
import stat
from contextlib import suppress
from pathlib import Path

from locator_healer.runners.protection.backups import BackupStore
from locator_healer.runners.protection.file_state import has_real_parent, is_same_state, read_state
from locator_healer.runners.protection.journal import PathHistory, UndoJournal, Version


def undo_writes(temporary_directory: Path, store: BackupStore | None) -> None:
    """Revert the run's writes. Each path that is left changed is added to `store`, with its earlier versions."""
    histories = UndoJournal(temporary_directory).read_histories()
    paths = sorted(histories)  # a directory sorts before its descendants
    # A step that fails leaves its path changed, which the last loop detects.
    restorable_paths = []
    for path in paths:
        with suppress(OSError):
            if _prepare_restore(path, histories[path]):
                restorable_paths.append(path)
    for path in reversed(restorable_paths):
        with suppress(OSError):
            _remove_written_entry(path, histories[path])
    for path in restorable_paths:
        with suppress(OSError):
            _restore_entry(path, histories[path])
    for path in reversed(restorable_paths):
        state = histories[path].versions[-1].state
        with suppress(OSError):
            if state["kind"] == read_state(path)["kind"] == "directory":
                path.chmod(state["mode"])
    if store:
        for path in paths:
            _report_if_changed(path, histories[path], store)


def _prepare_restore(path: Path, history: PathHistory) -> bool:
    """Return whether `path` holds what the run wrote and needs restoring. Such a directory is made writable."""
    state, version = read_state(path), history.versions[-1]
    if state == version.state or not history.is_written_by_run(state, path):
        return False
    if version.state["kind"] == "other" or (version.state["kind"] == "file" and not version.backup_path.exists()):
        return False
    if state["kind"] == "directory":
        path.chmod(state["mode"] | stat.S_IRWXU)
    return True


def _remove_written_entry(path: Path, history: PathHistory) -> None:
    state, original = read_state(path), history.versions[-1].state
    if state["kind"] == "missing" or not history.is_written_by_run(state, path):
        return
    if state["kind"] == "directory":
        if original["kind"] != "directory":
            path.rmdir()  # fails unless the directory is empty
    # The original inode is rewritten in place, which preserves its owner and hard links.
    elif state["kind"] != "file" or state["inode"] != original.get("inode"):
        path.unlink()


def _restore_entry(path: Path, history: PathHistory) -> None:
    version, state = history.versions[-1], read_state(path)
    kind, is_missing = version.state["kind"], state["kind"] == "missing"
    if not has_real_parent(path):
        return
    if kind == "directory" and is_missing:
        path.mkdir()
    elif kind == "symlink" and is_missing:
        path.symlink_to(version.state["target"])
    elif kind == "file" and is_missing:
        _write_version(path, version, os.O_CREAT | os.O_EXCL)
    elif kind == "file" and state.get("inode") == version.state["inode"] and history.is_written_by_run(state, path):
        path.chmod(state["mode"] | stat.S_IWUSR)
        _write_version(path, version, os.O_TRUNC)


def _write_version(path: Path, version: Version, flags: int) -> None:
    with (
        version.backup_path.open("rb") as backup,
        os.fdopen(os.open(path, os.O_WRONLY | os.O_NOFOLLOW | flags, 0o600), "wb") as file,
    ):
        shutil.copyfileobj(backup, file)
        file.flush()
        os.fchmod(file.fileno(), version.state["mode"])
        os.utime(file.fileno(), ns=(int(version.state["mtime"]),) * 2)


def _holds_version(path: Path, version: Version) -> bool:
    with suppress(OSError):
        state = read_state(path)
        if state["kind"] == version.state["kind"] == "file" and "digest" not in state:
            return state["mode"] == version.state["mode"] and filecmp.cmp(path, version.backup_path, shallow=False)
        return is_same_state(state, version.state)
    return False


def _report_if_changed(path: Path, history: PathHistory, store: BackupStore) -> None:
    replaced_versions = [version for version in history.versions if not _holds_version(path, version)]
    for version in replaced_versions:
        store.add_change(path, store.save_version(path, version.state, version.backup_path))
