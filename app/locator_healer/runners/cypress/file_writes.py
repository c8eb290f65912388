"""Logs the writes of Cypress's own process and of its browser, which do not load `js/undo-log.cjs`."""

import os
from base64 import b64decode
from itertools import takewhile
from pathlib import Path

from locator_healer.runners.bridge import TopicHandler
from locator_healer.runners.cypress.payloads import CypressDownload, CypressFileWrite
from locator_healer.runners.probe_messages import create_handler
from locator_healer.runners.project import Project
from locator_healer.runners.protection.file_state import MISSING
from locator_healer.runners.protection.journal import Record, UndoJournal


class FileWriteLogger:
    def __init__(self, project: Project, temp_directory: Path) -> None:
        self._project = project
        self._journal = UndoJournal(temp_directory)
        self._operations_by_id: dict[str, Record] = {}

    @property
    def handlers(self) -> dict[str, TopicHandler]:
        return {
            "write-begin": create_handler(CypressFileWrite, self._begin_write),
            "download-begin": create_handler(CypressDownload, self._begin_download),
            "write-end": create_handler(str, self._end_write),
        }

    def log_downloads_directory(self, path: Path) -> None:
        """Back up the directory's content, which Cypress deletes as it starts. Tests read downloads by their path."""
        if (directory := self._resolve_logged_path(path)) is None:
            return
        self._log_directory_creation(directory)
        for descendant in directory.rglob("*"):
            self._journal.begin_operation(descendant, MISSING)

    def _begin_write(self, message: CypressFileWrite) -> None:
        if path := self._resolve_logged_path(message.directory / message.name):
            self._log_directory_creation(path.parent)
            data = b64decode(message.base64)
            is_append = "a" in message.flag
            self._operations_by_id[message.id] = self._journal.begin_operation(path, data=data, is_append=is_append)

    def _begin_download(self, message: CypressDownload) -> None:
        if path := self._resolve_logged_path(message.path):
            self._operations_by_id[message.id] = self._journal.begin_unobserved_operation(path)

    def _end_write(self, operation_id: str) -> None:
        if operation := self._operations_by_id.pop(operation_id, None):
            self._journal.end_operation(operation)

    def _log_directory_creation(self, directory: Path) -> None:
        """The operations have no end, because Cypress does not report when it creates a missing directory."""
        for path in takewhile(lambda path: not path.exists(), (directory, *directory.parents)):
            self._journal.begin_operation(path, {"kind": "directory"})

    def _resolve_logged_path(self, path: Path) -> Path | None:
        real_path = path.resolve()
        is_logged = any(
            self._project.get_relative_path(candidate) for candidate in (real_path, Path(os.path.normpath(path)))
        )
        return real_path if is_logged and real_path != self._project.root else None
