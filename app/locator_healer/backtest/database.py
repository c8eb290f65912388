"""The backtest's SQLite database. Each result is committed at once, so that an interrupted run can resume."""

import sqlite3
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any

from locator_healer.backtest.git_history import GitCommit
from locator_healer.backtest.mining import LocatorChange
from locator_healer.core.errors import InputError
from locator_healer.core.locations import TextEdit

SCHEMA_VERSION = 1
APPLICATION_ID = int.from_bytes(b"LHbt")

_SCHEMA = f"""
BEGIN;
CREATE TABLE commits (
    repository TEXT NOT NULL, commit_hash TEXT NOT NULL, parent_hash TEXT NOT NULL, committed_at INTEGER NOT NULL,
    PRIMARY KEY (repository, commit_hash)
);
CREATE TABLE changes (
    id INTEGER PRIMARY KEY,
    repository TEXT NOT NULL, commit_hash TEXT NOT NULL, parent_hash TEXT NOT NULL,
    test_file TEXT NOT NULL, line INTEGER NOT NULL, framework TEXT NOT NULL,
    old_locator TEXT NOT NULL, new_locator TEXT NOT NULL, start_byte INTEGER NOT NULL,
    status TEXT, detail TEXT, setup TEXT, fixed TEXT, reproduce_break TEXT,
    overwrite TEXT, reason TEXT, healed_locator TEXT, same_element INTEGER,
    UNIQUE (repository, commit_hash, test_file, start_byte)
);
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {SCHEMA_VERSION};
COMMIT;
"""


class ValidationStatus(StrEnum):
    BREAK = "break"
    NOT_A_BREAK = "not-a-break"
    INCONCLUSIVE = "inconclusive"


@dataclass(frozen=True, slots=True)
class ValidationResult:
    status: ValidationStatus
    detail: str = ""
    fixed: str | None = None
    """The status, `passed` or `failed`, of the tests with the author's locator."""
    reproduce_break: str | None = None
    """The status of the tests with the old locator restored."""
    overwrite: str | None = None
    """The heal's outcome."""
    reason: str | None = None
    healed_locator: str | None = None
    same_element: bool | None = None


class BacktestDatabase:
    def __init__(self, connection: sqlite3.Connection, repository: str) -> None:
        self._connection, self._repository = connection, repository

    def list_mined_commits(self) -> set[str]:
        rows = self._connection.execute("SELECT commit_hash FROM commits WHERE repository = ?", [self._repository])
        return {row[0] for row in rows}

    def add_changes(self, commits: Iterable[GitCommit], changes: Iterable[LocatorChange]) -> None:
        with self._connection as connection:
            connection.executemany(
                "INSERT OR IGNORE INTO commits VALUES (?, ?, ?, ?)",
                ((self._repository, commit.hash, commit.parent, commit.time) for commit in commits),
            )
            connection.executemany(
                "INSERT OR IGNORE INTO changes (repository, commit_hash, parent_hash, test_file, line, framework,"
                " old_locator, new_locator, start_byte) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
                ((self._repository, *_get_change_columns(change)) for change in changes),
            )

    def list_rows(self, commits: Sequence[GitCommit]) -> list[dict[str, Any]]:
        """Return the changes of `commits`, in the order of `commits`."""
        order = {commit.hash: index for index, commit in enumerate(commits)}
        cursor = self._connection.execute("SELECT * FROM changes WHERE repository = ? ORDER BY id", [self._repository])
        rows = (dict(row) for row in cursor if row["commit_hash"] in order)
        return sorted(rows, key=lambda row: order[row["commit_hash"]])

    def list_pending_changes(
        self, commits: Sequence[GitCommit], setup: str, *, retry: bool
    ) -> dict[int, LocatorChange]:
        """Return, by id, the changes that were never validated or were inconclusive with another `setup`."""
        commits_by_hash = {commit.hash: commit for commit in commits}
        return {
            row["id"]: LocatorChange(commits_by_hash[row["commit_hash"]], row["framework"], _build_revert_edit(row))
            for row in self.list_rows(commits)
            if row["status"] is None
            or (row["status"] == ValidationStatus.INCONCLUSIVE and (retry or row["setup"] != setup))
        }

    def save_result(self, ids: Collection[int], setup: str, result: ValidationResult) -> None:
        values = {**asdict(result), "setup": setup}
        assignments = ", ".join(f"{name} = :{name}" for name in values)
        with self._connection as connection:
            connection.executemany(
                f"UPDATE changes SET {assignments} WHERE id = :id", ({**values, "id": change_id} for change_id in ids)
            )


def _get_change_columns(change: LocatorChange) -> tuple[str | int, ...]:
    commit, edit = change.commit, change.revert_edit
    return commit.hash, commit.parent, edit.file, edit.line, change.framework, edit.new, edit.old, edit.start


def _build_revert_edit(row: Mapping[str, Any]) -> TextEdit:
    return TextEdit(row["test_file"], row["start_byte"], row["new_locator"], row["old_locator"], row["line"])


@contextmanager
def open_database(path: Path, repository: str) -> Iterator[BacktestDatabase]:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(path, timeout=60)) as connection:
            connection.row_factory = sqlite3.Row
            _initialize_schema(connection, path)
            yield BacktestDatabase(connection, repository)
    except (sqlite3.Error, FileExistsError, NotADirectoryError) as error:
        raise InputError(f"The database {path} cannot be used ({error}). Choose another with --db.") from error


def _initialize_schema(connection: sqlite3.Connection, path: Path) -> None:
    application_id, version = (
        connection.execute(f"PRAGMA {name}").fetchone()[0] for name in ("application_id", "user_version")
    )
    if not application_id and not connection.execute("SELECT 1 FROM sqlite_master").fetchone():
        connection.executescript(_SCHEMA)
    elif application_id != APPLICATION_ID:
        raise InputError(f"{path} is another program's database. Choose another with --db.")
    elif version != SCHEMA_VERSION:
        raise InputError(
            f"{path} has version {version}, and this locator-healer reads version {SCHEMA_VERSION}. Upgrade it."
        )
