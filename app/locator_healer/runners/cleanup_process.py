"""Cleans up after one run of a test runner, even if the healer was killed.

Run as a script, it waits for its standard input to close, which happens whenever the healer exits.
"""

import shutil
import signal
import sys
from contextlib import suppress
from pathlib import Path

import psutil

from locator_healer.runners.protection.backups import BackupStore
from locator_healer.runners.protection.undo import undo_writes

PROCESS_MARKER_VARIABLE = "LOCATOR_HEALER_SCRATCH"
_GRACE_SECONDS = 2


def terminate_processes(temp_directory: Path) -> None:
    """Terminate every process of the run that uses `temp_directory`.

    Web servers and browsers leave the process group, but they inherit `PROCESS_MARKER_VARIABLE`.
    """
    for signal_number in (signal.SIGTERM, signal.SIGKILL):
        marked_processes = [
            process
            for process in psutil.process_iter(["environ"])
            if (process.info["environ"] or {}).get(PROCESS_MARKER_VARIABLE) == str(temp_directory)
        ]
        processes = set(marked_processes)
        for process in marked_processes:
            with suppress(psutil.Error):
                processes.update(process.children(recursive=True))
        for process in processes:
            with suppress(psutil.Error):
                process.send_signal(signal_number)
        psutil.wait_procs(processes, timeout=_GRACE_SECONDS)


def clean_up(temp_directory: Path, store: BackupStore | None) -> None:
    terminate_processes(temp_directory)
    undo_writes(temp_directory, store)
    shutil.rmtree(temp_directory, ignore_errors=True)


if __name__ == "__main__":
    sys.stdin.buffer.read()
    directory_argument, *store_arguments = map(Path, sys.argv[1:])
    clean_up(directory_argument, BackupStore(*store_arguments) if store_arguments else None)
