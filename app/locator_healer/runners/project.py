"""The project under test, and the environment of its tests."""

import json
import os
import re
import socket
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

from locator_healer.core.errors import InputError
from locator_healer.core.locations import TestId
from locator_healer.core.settings import Settings
from locator_healer.core.urls import get_origin, get_port, is_loopback, is_same_server

BASE_URL_VARIABLES = ("BASE_URL", "PLAYWRIGHT_TEST_BASE_URL", "CYPRESS_BASE_URL")
PREVIEW_TIMEOUT_SECONDS = 15

# Tokens, and the files through which a process writes the job's environment, outputs and summary.
_WITHHELD_VARIABLES = re.compile(
    r"(GITHUB|GH|GH_ENTERPRISE|GITHUB_ENTERPRISE)_TOKEN|GITHUB_(ENV|OUTPUT|PATH|STATE|STEP_SUMMARY)"
    r"|ACTIONS_(RUNTIME|ID_TOKEN_REQUEST)_\w+|LOCATOR_HEALER_\w+"
)
_NO_HEAL = re.compile(r"@no-heal(?![\w-])", re.IGNORECASE)


class WrongServerError(InputError):
    """The tests use a different server than the preview."""


@dataclass(frozen=True, slots=True)
class Project:
    root: Path
    """The checkout's root."""
    working_directory: Path
    """Where the command was run."""
    settings: Settings = field(default_factory=Settings)
    preview_url: str | None = None
    preview_headers: Mapping[str, str] = field(default_factory=dict)
    """Sent only to the origin of `preview_url`."""
    test_command: str | None = None
    """A shell command that starts the runner; without it the runner is started directly."""

    def build_environment(self, directory: Path) -> dict[str, str]:
        """Return the environment for tests in `directory`: the user's variables and the preview URL, without tokens."""
        tokens = {os.environ.get(name) for name in ("GITHUB_TOKEN", "GH_TOKEN")} - {""}
        environment = {
            name: value
            for name, value in os.environ.items()
            if not _WITHHELD_VARIABLES.fullmatch(name) and value not in tokens
        }
        bin_directories = (str(parent / "node_modules" / ".bin") for parent in (directory, *directory.parents))
        environment["PATH"] = os.pathsep.join((*bin_directories, environment.get("PATH", os.defpath)))
        if self.preview_url:
            names = filter(None, (*BASE_URL_VARIABLES, self.settings.base_url_variable))
            environment.update(dict.fromkeys(names, self.preview_url))
        return environment

    def get_relative_path(self, path: str | Path) -> str | None:
        """Return `path` relative to `root`, or None if it is outside `root` or in node_modules."""
        file = Path(path)
        if not file.is_relative_to(self.root) or "node_modules" in file.parts:
            return None
        return file.relative_to(self.root).as_posix()

    def require_preview_reachable(self) -> None:
        if not self.preview_url:
            return
        parts = urlsplit(self.preview_url)
        if not is_loopback(self.preview_url) and parts.scheme in getproxies() and not proxy_bypass(parts.netloc):
            return  # behind a proxy, only the browser of the tests can check the connection
        try:
            # Only the connection is checked. An HTTP error is evidence for the environment checks.
            socket.create_connection((parts.hostname, get_port(self.preview_url)), PREVIEW_TIMEOUT_SECONDS).close()
        except OSError as error:
            raise InputError(
                f"The preview at {get_origin(self.preview_url)} does not answer ({error.strerror or error}). "
                "Start it or wait for its deployment, and check --preview-url."
            ) from error

    def require_preview_among(self, urls: Sequence[str]) -> None:
        """Raise WrongServerError if the tests opened `urls` and none of them is on the preview's host and port."""
        origins = [get_origin(url) for url in urls if url.startswith(("http://", "https://"))]
        if self.preview_url and origins and not any(is_same_server(origin, self.preview_url) for origin in origins):
            raise WrongServerError(
                f"The tests go to {origins[-1]}, not to the preview at {get_origin(self.preview_url)}. "
                "Make the config read BASE_URL, name its variable in the setting `base-url-variable`, "
                "or omit --preview-url."
            )


def is_opted_out(settings: Settings, test: TestId, tags: Iterable[str] = ()) -> bool:
    """Return whether `test` is tagged @no-heal or matches an `ignore` pattern, and so must never be re-run."""
    if any(_NO_HEAL.search(text) for text in (*test.titles, *tags)):
        return True
    parts = test.spec.split("/")
    names = (*("/".join(parts[index:]) for index in range(len(parts))), *test.titles)
    return any(fnmatchcase(name, glob.removeprefix("**/")) for glob in settings.ignore for name in names)


def add_node_preload(environment: Mapping[str, str], script: Path) -> dict[str, str]:
    """Return a copy of `environment` in which every Node.js process loads `script` first."""
    preload = f"--require {json.dumps(script.as_posix(), ensure_ascii=False)}"
    return {**environment, "NODE_OPTIONS": f"{environment.get('NODE_OPTIONS', '')} {preload}".strip()}
