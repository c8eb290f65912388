"""Reads commits and their files from git's object database, without a checkout."""

import re
import subprocess
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import IO

from locator_healer.core.errors import InputError
from locator_healer.core.git import run_git
from locator_healer.source.files import MAX_FILE_BYTES, is_repository_path
from locator_healer.source.javascript.frameworks.registry import detect_script_framework
from locator_healer.source.javascript.import_graph import is_test_code_path
from locator_healer.source.javascript.syntax import SOURCE_SUFFIXES

_DIFF_ENTRY = re.compile(r":(\d+) (\d+) (\w+) (\w+) (\w)\d*")


@dataclass(frozen=True, slots=True)
class GitCommit:
    hash: str
    parent: str
    time: int


@dataclass(frozen=True, slots=True)
class ModifiedFile:
    path: str
    old_blob: str
    new_blob: str


def list_commits(root: Path, revisions: str) -> list[GitCommit]:
    """Return the commits of `revisions`, newest first, without merge commits and root commits."""
    output = run_git(root, "rev-list", "--no-merges", "--parents", "--timestamp", "--end-of-options", revisions, "--")
    if output is None:
        raise InputError(
            f"Git finds no commits for {revisions!r} in {root}. Name a branch, or a range such as v1..main."
        )
    lines = (line.split() for line in output.splitlines())
    return [GitCommit(line[1], line[2], int(line[0])) for line in lines if len(line) == 3]


class GitHistory:
    def __init__(self, root: Path, requests: IO[bytes], replies: IO[bytes]) -> None:
        self.root, self._requests, self._replies = root, requests, replies
        self.read_blob = lru_cache(maxsize=4096)(self._fetch_blob)
        self._runner_usage_cache: dict[str, bool] = {}

    def _fetch_blob(self, name: str) -> bytes | None:
        """Return the content of the blob with the hash `name`, or None if it exceeds `MAX_FILE_BYTES`."""
        self._requests.write(f"{name}\n".encode())
        self._requests.flush()
        header = self._replies.readline().split()
        if len(header) != 3:
            raise InputError(f"Git cannot read the object {name}. Fetch the history in full, or run `git fsck`.")
        content = self._replies.read(int(header[2]) + 1)[:-1]
        return content if len(content) <= MAX_FILE_BYTES else None

    def uses_test_runner(self, blob: str) -> bool:
        if blob not in self._runner_usage_cache:
            self._runner_usage_cache[blob] = detect_script_framework(self._fetch_blob(blob) or b"") is not None
        return self._runner_usage_cache[blob]

    def list_modified_files(self, commits: Sequence[GitCommit]) -> dict[str, list[ModifiedFile]]:
        """Return, by commit hash, the scripts and JSON files that each commit modifies or renames."""
        command = ["git", "diff-tree", "--stdin", "-r", "-z", "--raw", "--no-abbrev", "-M", "--diff-filter=MR"]
        standard_input = "".join(f"{commit.hash}\n" for commit in commits).encode()
        process = subprocess.run(
            [*command, "--", *(f"*{suffix}" for suffix in SOURCE_SUFFIXES)],
            cwd=self.root,
            input=standard_input,
            capture_output=True,
            check=False,
        )
        if process.returncode:
            raise InputError(
                f"Git cannot read the history: {process.stderr.decode(errors='replace').strip()}. Run `git fsck`."
            )
        modified_files: dict[str, list[ModifiedFile]] = {commit.hash: [] for commit in commits}
        fields, commit_hash = iter(process.stdout.decode(errors="replace").split("\0")), commits[0].hash
        for field in fields:
            if (entry := _DIFF_ENTRY.fullmatch(field)) is None:
                commit_hash = field
                continue
            if entry[5] == "R":
                next(fields)  # the path before the rename
            path = next(fields)
            if (
                entry[1].startswith("100")
                and entry[2].startswith("100")
                and entry[3] != entry[4]
                and is_repository_path(path)
            ):
                modified_files[commit_hash].append(ModifiedFile(path, entry[3], entry[4]))
        return modified_files


@contextmanager
def open_history(root: Path) -> Iterator[GitHistory]:
    with subprocess.Popen(
        ["git", "cat-file", "--batch"], cwd=root, stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as reader:
        assert reader.stdin and reader.stdout
        yield GitHistory(root, reader.stdin, reader.stdout)


class GitCommitFiles:
    """The files of one commit. `list_paths` returns only possible test code; `read_file` reads any file."""

    def __init__(self, history: GitHistory, commit: str) -> None:
        self._history, self._commit = history, commit

    @cached_property
    def _blobs(self) -> dict[str, str]:
        output = run_git(self._history.root, "ls-tree", "-r", "-z", "--full-tree", self._commit) or ""
        entries = (entry.partition("\t") for entry in output.split("\0") if entry.endswith(SOURCE_SUFFIXES))
        return {path: metadata.rpartition(" ")[2] for metadata, _, path in entries if metadata.startswith("100")}

    def read_file(self, path: str) -> bytes | None:
        return self._history.read_blob(self._blobs[path]) if path in self._blobs and is_repository_path(path) else None

    def list_paths(self) -> Iterable[str]:
        return [
            path
            for path, blob in self._blobs.items()
            if path.endswith("package.json") or is_test_code_path(path) or self._history.uses_test_runner(blob)
        ]
