"""Detects dead workers without heartbeats: each worker holds a lock for the lifetime of its process."""

import fcntl
import hashlib
import uuid
from pathlib import Path
from typing import Protocol

import psycopg

from locator_healer.core.errors import InputError

# After a network partition, the worker stops within about 15 s, and the database frees its lock after about 40 s.
_CLIENT_KEEPALIVE_OPTIONS = {
    "keepalives_idle": 5,
    "keepalives_interval": 3,
    "keepalives_count": 3,
    "tcp_user_timeout": 15_000,
}
_SERVER_KEEPALIVE_SQL = "SET tcp_keepalives_idle = 25; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3"


class WorkerLock(Protocol):
    worker_id: str

    def is_worker_dead(self, worker_id: str) -> bool: ...

    def check_lock(self) -> None:
        """Raise an exception if the lock may be lost, so that other workers would consider this one dead."""


class FileWorkerLock:
    """For SQLite, which has one worker. Its id is constant, so it resumes the jobs of its predecessor."""

    worker_id = "only"

    def __init__(self, data_directory: Path) -> None:
        self._lock = (data_directory / "worker.lock").open("w")
        try:
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"Another App uses {data_directory}. For several workers, set `database-url`.") from None

    def is_worker_dead(self, worker_id: str) -> bool:
        return worker_id != self.worker_id

    def check_lock(self) -> None:
        """A file lock cannot be lost."""


class PostgresWorkerLock:
    """Uses a PostgreSQL advisory lock."""

    def __init__(self, database_url: str) -> None:
        self.worker_id = str(uuid.uuid4())
        self._connection = psycopg.connect(
            psycopg.conninfo.make_conninfo(database_url, **_CLIENT_KEEPALIVE_OPTIONS), autocommit=True
        )
        self._connection.execute(_SERVER_KEEPALIVE_SQL)
        self._connection.execute("SELECT pg_advisory_lock(%s)", [_compute_lock_key(self.worker_id)])

    def is_worker_dead(self, worker_id: str) -> bool:
        row = self._connection.execute(
            "SELECT pg_try_advisory_xact_lock(%s)", [_compute_lock_key(worker_id)]
        ).fetchone()
        return worker_id != self.worker_id and row == (True,)

    def check_lock(self) -> None:
        self._connection.execute("SELECT 1")


def _compute_lock_key(worker_id: str) -> int:
    return int.from_bytes(hashlib.sha256(worker_id.encode()).digest()[:8], signed=True)
