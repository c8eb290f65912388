"""The lock of a checkout: `flock` on its root directory.

It needs no file, and the kernel releases it when the last process that inherited the descriptor ends, so it is never
stale.
"""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from locator_healer.core.errors import InputError
from locator_healer.core.settings import load_settings
from locator_healer.runners.protection.recovery import HOLDER_NAME, get_session_prefix, list_open_sessions, print_notes

_POLL_SECONDS = 0.1


@contextmanager
def lock_checkout(root: Path) -> Iterator[int]:
    """Yield the descriptor that holds the lock. Waits for another holder for at most `time-budget-minutes`."""
    file_descriptor = os.open(root, os.O_RDONLY | os.O_DIRECTORY)
    try:
        if not _try_lock(file_descriptor):
            _wait_for_lock(file_descriptor, root)
        yield file_descriptor
    finally:
        os.close(file_descriptor)  # LOCK_UN would also release the lock of the clean-up processes


def _try_lock(file_descriptor: int) -> bool:
    try:
        fcntl.flock(file_descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _wait_for_lock(file_descriptor: int, root: Path) -> None:
    timeout_minutes = load_settings(root).time_budget_minutes
    deadline = time.monotonic() + timeout_minutes * 60
    print_notes([f"The checkout is locked by {_describe_holder(root)}. Waiting for up to {timeout_minutes:g} minutes."])
    while not _try_lock(file_descriptor):
        if time.monotonic() >= deadline:
            raise InputError(
                f"The checkout is still locked by {_describe_holder(root)} after {timeout_minutes:g} minutes "
                "(`time-budget-minutes`). Wait for that command to end, or stop it."
            )
        time.sleep(_POLL_SECONDS)


def _describe_holder(root: Path) -> str:
    for directory in reversed(list_open_sessions(get_session_prefix(root))):
        with suppress(OSError):
            return (directory / HOLDER_NAME).read_text()
    return "another process"
