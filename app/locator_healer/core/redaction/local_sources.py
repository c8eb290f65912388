"""The secrets that are available without a test run: in the environment and in a checkout's configuration files."""

import io
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from dotenv.parser import parse_stream

from locator_healer.core.redaction.candidates import find_storage_state_secrets
from locator_healer.core.redaction.classification import find_variable_secrets, parse_json

MAX_DIRECTORY_DEPTH = 4
MAX_DIRECTORY_COUNT = 5000
MAX_FILE_BYTES = 10_000_000

_DOTENV_FILE = re.compile(r"(?!.*\b(?:example|sample|template|dist)\b)(?:\.env(?:\..+)?|.+\.env)")
_STORAGE_STATE_FILE = re.compile(r".*(?:state|auth|session).*\.json", re.IGNORECASE)


def find_local_secrets(root: Path) -> set[str]:
    """Search the environment, and the dotenv, `cypress.env.json` and storage state files under `root`."""
    secrets = set(find_variable_secrets("", dict(os.environ)))
    for path in _find_files(root):
        # The tests run as the same user, so they cannot load an unreadable file either.
        with suppress(OSError):
            if path.is_file() and path.stat().st_size <= MAX_FILE_BYTES:
                secrets.update(_find_file_secrets(path))
    return secrets


def _find_files(root: Path) -> Iterator[Path]:
    """Breadth-first, so that MAX_DIRECTORY_COUNT drops the deepest directories. Files that git ignores are included."""
    queue = [(root, 0)]
    for directory, depth in queue:
        with suppress(OSError), os.scandir(directory) as entries:
            for entry in entries:
                name = entry.name
                if entry.is_dir(follow_symlinks=False):
                    is_searched = name == ".auth" or not (name.startswith(".") or name == "node_modules")
                    if is_searched and depth < MAX_DIRECTORY_DEPTH and len(queue) < MAX_DIRECTORY_COUNT:
                        queue.append((Path(entry.path), depth + 1))
                elif (
                    name == "cypress.env.json"
                    or _DOTENV_FILE.fullmatch(name)
                    or _STORAGE_STATE_FILE.fullmatch(f"{directory.name}/{name}" if "auth" in directory.name else name)
                ):
                    yield Path(entry.path)


def _find_file_secrets(path: Path) -> Iterator[str]:
    content = path.read_text(encoding="utf-8-sig", errors="replace")
    if path.name == "cypress.env.json":
        yield from find_variable_secrets("", parse_json(content.strip()))
    elif path.suffix == ".json":
        # Most files with such a name are not storage states.
        with suppress(KeyError, TypeError, AttributeError):
            yield from find_storage_state_secrets(parse_json(content.strip()))
    else:
        # Unlike `dotenv_values`, the parser logs no warnings, and returns each value of a repeated name.
        for binding in parse_stream(io.StringIO(content)):
            yield from find_variable_secrets(binding.key or "", binding.value)
