"""The undo journal of one run: which states of each path the run wrote, and what was there before.

Every operation has up to three JSON lines in `journal.jsonl`, each with its `id` and real `path`:

- `begin`, before the path is inspected.
- `prepare`, before the write. `before` is the state of the path (null if it could not be read in time), and
  `<id>.backup` its content unless the run wrote it. `expected` holds fields of the resulting state, `appended_size`
  the bytes added to the end, and `data_path` the bytes that go to `offset`.
- `end`, with the state `after` the write. It is absent if the process was killed.
"""

import hashlib
import json
import shutil
import uuid
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from locator_healer.runners.protection.file_state import MISSING, FileState, is_same_state, read_state

Record = dict[str, Any]
_CHUNK_BYTES = 1 << 20


@dataclass(frozen=True, slots=True)
class Version:
    """A state that the run did not write."""

    state: FileState
    backup_path: Path


@dataclass(slots=True)
class PathHistory:
    versions: list[Version] = field(default_factory=list)
    """The original, then each version that another process wrote between two writes of the run."""
    written_states: list[FileState] = field(default_factory=list)
    """The states that the run's last operations can have left."""
    interrupted_operations: list[Record] = field(default_factory=list)

    def is_written_by_run(self, state: FileState, content_path: Path) -> bool:
        return any(is_same_state(state, written) for written in self.written_states) or any(
            _is_partial_result(operation, state, content_path) for operation in self.interrupted_operations
        )


class UndoJournal:
    def __init__(self, temporary_directory: Path) -> None:
        self._directory = temporary_directory / "undo"
        self._journal_path = self._directory / "journal.jsonl"

    def begin_operation(
        self, path: Path, expected: FileState | None = None, *, data: bytes | None = None, is_append: bool = False
    ) -> Record:
        """Back up `path` before a process without the Node.js hooks writes `data` to it or makes it `expected`."""
        operation = self._append_begin(path)
        before = read_state(path)
        if before["kind"] == "file":
            shutil.copyfile(path, self._directory / f"{operation['id']}.backup")
        prediction: Record = {"expected": expected}
        if data is not None:
            data_path, offset = self._directory / f"{operation['id']}.data", before.get("size", 0) if is_append else 0
            data_path.write_bytes(data)
            expected = {"kind": "file", "size": offset + len(data)}
            prediction = {"expected": expected, "data_path": str(data_path), "offset": offset}
        operation |= {"before": before, **prediction}
        self._append_record({**operation, "type": "prepare"})
        return operation

    def begin_unobserved_operation(self, path: Path) -> Record:
        """Log a write that may have started already, so that the last logged state of `path` is the one to restore."""
        operation = self._append_begin(path)
        self._append_record({**operation, "type": "prepare", "before": None})
        return operation

    def end_operation(self, operation: Record) -> None:
        """Log the result of `operation`. If the path does not hold its data, it remains logged as interrupted."""
        path = Path(operation["path"])
        after = read_state(path)
        if "data_path" not in operation or _is_partial_result(operation, after, path):
            self._append_record({"type": "end", "id": operation["id"], "path": str(path), "after": after})

    def read_histories(self) -> dict[Path, PathHistory]:
        records_by_path = defaultdict(list)
        for record in self._read_records():
            records_by_path[record["path"]].append(record)
        histories = {Path(path): self._replay_records(records) for path, records in records_by_path.items()}
        return {path: history for path, history in histories.items() if history.versions}

    def _append_begin(self, path: Path) -> Record:
        self._directory.mkdir(exist_ok=True)
        operation = {"id": str(uuid.uuid4()), "path": str(path)}
        self._append_record({**operation, "type": "begin"})
        return operation

    def _append_record(self, record: Record) -> None:
        with self._journal_path.open("ab", buffering=0) as file:
            file.write(f"\n{json.dumps(record)}\n".encode())

    def _read_records(self) -> Iterator[Record]:
        with suppress(FileNotFoundError), self._journal_path.open("rb") as file:
            for line in filter(bytes.strip, file):
                with suppress(ValueError):  # truncated by a kill
                    yield json.loads(line)

    def _replay_records(self, records: Sequence[Record]) -> PathHistory:
        """Overlapping operations form one batch, because each may observe the others' intermediate states."""
        history = PathHistory()
        ended_ids = {record["id"] for record in records if record["type"] == "end"}
        active_ids: set[str] = set()
        batch: list[Record] = []
        results: list[FileState] = []
        for record in records:
            if record["type"] == "begin":
                active_ids |= {record["id"]} & ended_ids
            elif record["type"] == "prepare":
                if not batch:
                    self._add_version(history, record)
                (batch if record["id"] in ended_ids else history.interrupted_operations).append(record)
            else:
                active_ids.discard(record["id"])
                results.append(record["after"])
                if not active_ids:
                    history.written_states = [state for state in results if _is_batch_result(batch, state)]
                    batch, results = [], []
        return history

    def _add_version(self, history: PathHistory, operation: Record) -> None:
        if operation["before"] is None and history.versions:
            return
        version = Version(operation["before"] or MISSING, self._directory / f"{operation['id']}.backup")
        if not history.is_written_by_run(version.state, version.backup_path):
            history.versions.append(version)
            history.written_states = [version.state]


def _matches_expected(operation: Record, state: FileState) -> bool:
    return all(state.get(name) == value for name, value in (operation.get("expected") or {}).items())


def _is_batch_result(batch: Sequence[Record], state: FileState) -> bool:
    """Return whether the operations in `batch` explain `state`, which was read just after one of them ended."""
    before = batch[0]["before"] or MISSING
    if is_same_state(before, state) or any(_matches_expected(operation, state) for operation in batch):
        return True
    if len(batch) == 1 or not all("appended_size" in operation for operation in batch):
        return False
    return bool(state.get("size") == before.get("size", 0) + sum(operation["appended_size"] for operation in batch))


def _is_partial_result(operation: Record, state: FileState, content_path: Path) -> bool:
    """Return whether `operation` leaves `state`, with the content at `content_path`, if it is stopped at some point."""
    expected = operation.get("expected")
    if not expected or state["kind"] != expected["kind"]:
        return False
    if _matches_expected(operation, state) and (state["kind"] != "file" or expected.keys() & {"digest", "mtime"}):
        return True
    if "data_path" not in operation:
        return False
    offset, before = operation["offset"], operation["before"]
    try:
        with content_path.open("rb") as content, Path(operation["data_path"]).open("rb") as data:
            if offset and not (offset == before.get("size") <= state["size"] and before["inode"] == state["inode"]):
                return False
            if offset and "digest" in before and hashlib.sha256(content.read(offset)).hexdigest() != before["digest"]:
                return False
            content.seek(offset)
            return all(chunk == data.read(len(chunk)) for chunk in iter(lambda: content.read(_CHUNK_BYTES), b""))
    except OSError:
        return False
