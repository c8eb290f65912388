"""Finishes the session of a command, also if that command was killed.

Run as a module, it is the session's clean-up process. It inherits the lock, and waits until the command and the
clean-up processes of its runs have all closed its standard input.
"""

import hashlib
import json
import os
import shutil
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from locator_healer.core.git import run_git
from locator_healer.runners.protection.backups import BackupStore
from locator_healer.runners.protection.notes import INSTRUCTIONS_NAME, create_change_notes

HOLDER_NAME = "holder.txt"
"""Describes the command. It exists until the session's notes have been shown by a running command."""
_NOTES_NAME = "notes.json"


def get_session_prefix(root: Path) -> Path:
    """Return the common prefix of the session directories of `root`: in its git directory, if that is writable."""
    git_directory = (run_git(root, "rev-parse", "--absolute-git-dir") or "").removesuffix("\n")
    if git_directory and os.access(git_directory, os.W_OK):
        return Path(git_directory, "locator-healer-backup-")
    state_directory = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state").resolve()
    return state_directory / "locator-healer" / f"{hashlib.sha256(bytes(root)).hexdigest()[:16]}-"


def list_open_sessions(prefix: Path) -> list[Path]:
    """Return the directories of the sessions that are running or were killed, oldest first."""
    return sorted(path.parent for path in prefix.parent.glob(f"{prefix.name}*/{HOLDER_NAME}"))


def finish_session(store: BackupStore) -> list[str]:
    """Return the session's notes. Later calls return the same notes."""
    notes_path = store.directory / _NOTES_NAME
    with suppress(FileNotFoundError, ValueError):
        return list(json.loads(notes_path.read_text()))
    notes = create_change_notes(store)
    notes_path.write_text(json.dumps(notes))
    return notes


def close_session(directory: Path) -> None:
    """Delete a finished session, except for the backups that its notes refer to."""
    if (directory / INSTRUCTIONS_NAME).exists():
        (directory / HOLDER_NAME).unlink()
    else:
        shutil.rmtree(directory)


def print_notes(notes: Iterable[str]) -> None:
    with suppress(OSError):  # the terminal may be closed
        for note in notes:
            print(f"locator-healer: {note}", file=sys.stderr, flush=True)


def run_cleanup(store: BackupStore) -> None:
    is_command_running = bool(sys.stdin.buffer.read())
    if (store.directory / HOLDER_NAME).exists():
        notes = finish_session(store)
        print_notes(notes)
        # After a kill the terminal may be gone, so the next command repeats the notes.
        if is_command_running or not notes:
            close_session(store.directory)


if __name__ == "__main__":
    run_cleanup(BackupStore(Path(sys.argv[1]), Path(sys.argv[2])))
