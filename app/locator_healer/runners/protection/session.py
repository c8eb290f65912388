"""The protection of a checkout for the duration of one command."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from locator_healer.core.errors import InputError
from locator_healer.runners.protection import recovery
from locator_healer.runners.protection.backups import BackupStore
from locator_healer.runners.protection.lock import lock_checkout


@dataclass(slots=True)
class CheckoutSession:
    store: BackupStore
    inherited_descriptors: tuple[int, ...]
    """A run's clean-up process keeps these open, so that the session and its lock outlast it."""
    lock_wait_seconds: float
    are_notes_collected: bool = False

    def collect_notes(self) -> list[str]:
        """Return the notes on the paths that were left changed. Call it after the last run, and show the notes."""
        self.are_notes_collected = True
        return recovery.finish_session(self.store)


_active_sessions: list[CheckoutSession] = []


def get_active_session() -> CheckoutSession | None:
    """Return the session of the running command. `record`, `backtest` and the App have none."""
    return _active_sessions[-1] if _active_sessions else None


def get_lock_wait_seconds() -> float:
    session = get_active_session()
    return session.lock_wait_seconds if session else 0


@contextmanager
def protect_checkout(root: Path, command_name: str) -> Iterator[CheckoutSession]:
    """Lock `root`, and track what the runs in it leave changed.

    The notes go to standard error, unless the body collects them and then ends without an exception.
    """
    start_time = time.monotonic()
    with lock_checkout(root) as lock_descriptor:
        lock_wait_seconds = time.monotonic() - start_time
        prefix = recovery.get_session_prefix(root)
        _report_killed_sessions(prefix, root)
        store = BackupStore(_create_session_directory(prefix, command_name), root)
        cleanup_process = subprocess.Popen(
            [sys.executable, "-P", "-m", recovery.__name__, str(store.directory), str(root)],
            stdin=subprocess.PIPE,
            pass_fds=[lock_descriptor],
            start_new_session=True,
        )
        assert cleanup_process.stdin
        session = CheckoutSession(store, (lock_descriptor, cleanup_process.stdin.fileno()), lock_wait_seconds)
        _active_sessions.append(session)
        try:
            yield session
            if session.are_notes_collected:
                recovery.close_session(store.directory)
        finally:
            _active_sessions.pop()
            cleanup_process.communicate(b"running")


def _report_killed_sessions(prefix: Path, root: Path) -> None:
    for directory in recovery.list_open_sessions(prefix):
        with suppress(PermissionError):  # another user's session
            holder = (directory / recovery.HOLDER_NAME).read_text()
            if notes := recovery.finish_session(BackupStore(directory, root)):
                recovery.print_notes([f"An earlier command was killed: {holder}.", *notes])
            recovery.close_session(directory)


def _create_session_directory(prefix: Path, command_name: str) -> Path:
    try:
        prefix.parent.mkdir(parents=True, exist_ok=True)
        directory = Path(tempfile.mkdtemp(prefix=f"{prefix.name}{time.strftime('%Y%m%d-%H%M%S')}-", dir=prefix.parent))
        holder = f"`locator-healer {command_name}` (pid {os.getpid()}, started {time.strftime('%Y-%m-%d %H:%M:%S')})"
        (directory / recovery.HOLDER_NAME).write_text(holder)
    except OSError as error:
        raise InputError(
            f"The backup directory could not be created in {prefix.parent}: {error.strerror}. "
            "Make it writable, or set XDG_STATE_HOME to a writable directory."
        ) from error
    return directory
