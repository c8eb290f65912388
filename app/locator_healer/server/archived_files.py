"""Reads a commit's files for a heal, which may read every script to find the usages of a definition."""

import hashlib
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from locator_healer.core.errors import InputError
from locator_healer.github.client import GitHubClient
from locator_healer.github.files import GitHubCommitFiles
from locator_healer.traces.archive import read_resource

MAX_SINGLE_FILE_READS = 20
MAX_ARCHIVE_BYTES = 500 << 20


class ArchivedFiles(GitHubCommitFiles):
    """Switches to the commit's archive after MAX_SINGLE_FILE_READS files, to conserve the rate limit."""

    def __init__(self, client: GitHubClient, sha: str, download_directory: Path) -> None:
        super().__init__(client, sha)
        self._archive_path = download_directory / "source.zip"
        self._requested_paths: set[str] = set()

    def read_file(self, path: str) -> bytes | None:
        entry = self.find_entry(path)
        if entry is None or not entry.mode.startswith("100"):
            return None
        if path not in self._requested_paths and len(self._requested_paths) >= MAX_SINGLE_FILE_READS and self._archive:
            root_name = self._archive.filelist[0].filename.partition("/")[0]
            content = read_resource(self._archive, f"{root_name}/{path}")
            # `.gitattributes` can leave a file out of the archive, or change it there.
            if content is not None and _compute_blob_id(content) == entry.sha:
                return content
        self._requested_paths.add(path)
        return super().read_file(path)

    @cached_property
    def _archive(self) -> ZipFile | None:
        with suppress(InputError, BadZipFile):
            self._client.download_file(f"zipball/{self.sha}", self._archive_path, MAX_ARCHIVE_BYTES)
            return ZipFile(self._archive_path)
        return None


def _compute_blob_id(content: bytes) -> str:
    return hashlib.sha1(b"blob %d\0%s" % (len(content), content), usedforsecurity=False).hexdigest()
