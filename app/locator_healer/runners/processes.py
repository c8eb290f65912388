"""Runs a test runner so that none of its processes outlives the command."""

import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from rich.text import Text

from locator_healer.core.errors import InputError
from locator_healer.runners import cleanup_process
from locator_healer.runners.protection.session import get_active_session

_OUTPUT_TAIL_BYTES = 8000
_COMMAND_TIMEOUT_SECONDS = 60


@dataclass(frozen=True, slots=True)
class ProcessResult:
    exit_status: int | None
    """None if the process was terminated."""
    output: str
    """The last `_OUTPUT_TAIL_BYTES` of stdout and stderr."""


@contextmanager
def create_temp_directory() -> Iterator[Path]:
    """Yield a private directory for one run. On exit, even by a kill, its processes end and its writes are undone."""
    session = get_active_session()
    if session:
        session.store.take_snapshot()
    temp_directory = Path(tempfile.mkdtemp(prefix="locator-healer-")).resolve()
    command = [sys.executable, "-P", cleanup_process.__file__, str(temp_directory)]
    command += [str(session.store.directory), str(session.store.root)] if session else []
    cleanup = subprocess.Popen(
        command,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        pass_fds=session.inherited_descriptors if session else (),
        start_new_session=True,
    )
    try:
        yield temp_directory
    finally:
        cleanup.communicate()


def run_captured(
    command: Sequence[str] | str,
    directory: Path,
    environment: Mapping[str, str],
    temp_directory: Path,
    deadline: float,
    abort: threading.Event | None = None,
) -> ProcessResult:
    """Run `command` until it exits, `deadline` passes or `abort` is set. A string is run by the shell."""
    with (temp_directory / "output.log").open("w+b") as output:
        try:
            process = subprocess.Popen(
                command,
                shell=isinstance(command, str),
                cwd=directory,
                env={**environment, cleanup_process.PROCESS_MARKER_VARIABLE: str(temp_directory)},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )
        except FileNotFoundError as error:
            raise InputError(f"`{command[0]}` was not found. Install it, or put it on PATH.") from error
        while process.poll() is None and time.monotonic() < deadline and not (abort and abort.is_set()):
            time.sleep(0.01)
        status = process.poll()
        if status is None:
            cleanup_process.terminate_processes(temp_directory)
            process.wait()
        output.seek(max(0, output.seek(0, 2) - _OUTPUT_TAIL_BYTES))
        return ProcessResult(status, output.read().decode(errors="replace"))


def run_in_foreground(command: Sequence[str], directory: Path, environment: Mapping[str, str]) -> int:
    """Run `command` on the current terminal, and return its exit status (128 + n after signal n, as a shell does)."""
    try:
        process = subprocess.Popen(command, cwd=directory, env=environment)
    except OSError as error:
        raise InputError(
            f"`{command[0]}` could not be started: {error.strerror}. Check that it is executable."
        ) from error
    while True:
        try:
            status = process.wait()
        except KeyboardInterrupt:
            continue  # the runner received the same SIGINT and handles it
        return status if status >= 0 else 128 - status


def read_command_output(command: Sequence[str], directory: Path) -> str | None:
    """Return the stripped stdout of `command`, or None if it does not start, fails or times out."""
    try:
        process = subprocess.run(
            command, cwd=directory, capture_output=True, text=True, timeout=_COMMAND_TIMEOUT_SECONDS, check=True
        )
    except OSError, subprocess.SubprocessError:
        return None
    return process.stdout.strip()


def split_plain_lines(text: str) -> list[str]:
    return [line.strip() for line in Text.from_ansi(text).plain.splitlines() if line.strip()]
