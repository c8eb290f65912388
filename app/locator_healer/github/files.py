"""Reads a commit's files, branches and repository settings through the API."""

from base64 import b64decode
from collections.abc import Iterable
from urllib.parse import quote

from locator_healer.core import settings
from locator_healer.core.errors import InputError
from locator_healer.github.client import GitHubClient
from locator_healer.github.models import Branch, GitBlob, GitHubRepository, GitTree, TreeEntry

MAX_FILE_BYTES = 16 << 20
FILE_MODES = ("100644", "100755")  # not links or submodules
DIRECTORY_MODE = "040000"


class GitHubCommitFiles:
    """Implements `SourceFiles` with the API. Each directory and file is fetched once, on first use."""

    def __init__(self, client: GitHubClient, sha: str) -> None:
        self._client, self.sha = client, sha
        self._entries: dict[str, TreeEntry] = {}
        self._loaded_directories: set[str] = set()
        self._is_fully_loaded = False
        self._blobs: dict[str, bytes] = {}

    def read_file(self, path: str) -> bytes | None:
        entry = self.find_entry(path)
        if entry is None or entry.mode not in FILE_MODES or entry.size > MAX_FILE_BYTES:
            return None
        if entry.sha not in self._blobs:
            self._blobs[entry.sha] = b64decode(self._client.get_resource(f"git/blobs/{entry.sha}", GitBlob).content)
        return self._blobs[entry.sha]

    def list_paths(self) -> Iterable[str]:
        if not self._is_fully_loaded:
            tree = self._client.get_resource(f"git/trees/{self.sha}", GitTree, recursive="1")
            if tree.truncated:
                raise InputError(f"{self._client.repository} has too many files for GitHub's tree API. Use the Action.")
            self._entries, self._is_fully_loaded = {entry.path: entry for entry in tree.tree}, True
        return [path for path, entry in self._entries.items() if entry.mode in FILE_MODES]

    def find_entry(self, path: str) -> TreeEntry | None:
        directory = path.rpartition("/")[0]
        if not self._is_fully_loaded and directory not in self._loaded_directories:
            self._load_directory(directory)
        return self._entries.get(path)

    def _load_directory(self, directory: str) -> None:
        sha = self.sha
        if directory:
            parent = self.find_entry(directory)
            if parent is None or parent.mode != DIRECTORY_MODE:
                return
            sha = parent.sha
        for entry in self._client.get_resource(f"git/trees/{sha}", GitTree).tree:
            self._entries[f"{directory}/{entry.path}" if directory else entry.path] = entry
        self._loaded_directories.add(directory)


def find_branch(client: GitHubClient, name: str) -> Branch | None:
    return client.find_resource(f"branches/{quote(name)}", Branch)


def get_default_branch(client: GitHubClient) -> str:
    return client.get_resource("", GitHubRepository).default_branch


def load_default_branch_settings(client: GitHubClient) -> settings.Settings:
    """Load the settings from the default branch, so that a pull request cannot change the rules applied to it."""
    for path in settings.SETTINGS_PATHS:
        if file := client.find_resource(f"contents/{path}", GitBlob):
            return settings.parse_settings(b64decode(file.content))
    return settings.Settings()
