"""Converts paths of the machine that ran the tests into paths relative to the checkout."""

import posixpath
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath

from locator_healer.logs.collector import ParsedTest

MAX_PATH_DEPTH = 30

_ABSOLUTE = re.compile(r"(?:[A-Za-z]:)?/")
_CI_CHECKOUT = re.compile(
    r""".*?/(?:_?work|__w|a)/([^/]+)/\1/                    # GitHub Actions
    | /github/workspace/
    | .*?/(?:_?work|__w|a)/\d+/s/                           # Azure Pipelines
    | /(?:home/circleci|root|Users/distiller)/(?:project|repo)/
    | .*?/[^/]*jenkins[^/]*/(?:agent/)?workspace/[^/]+/
    | .*?/buildkite[^/]*/builds/[^/]+/[^/]+/[^/]+/
    | /(?:builds|home/travis/build)/[^/]+/[^/]+/            # GitLab and Travis
    | /opt/atlassian/pipelines/agent/build/
    | (?:/usr/src|/home/node|/opt|/srv)?/app/               # the usual working directories of a container
    """,
    re.VERBOSE | re.IGNORECASE,
)
_PACKAGE_OR_TEST_DIRECTORY = re.compile(
    r"(?<=[^/:]/)(?:(?:apps|packages)/[^/]+/|(?:(?:tests?|e2e|specs?|__tests__|playwright|cypress)/)+$)"
)


def is_absolute(path: str) -> bool:
    return _ABSOLUTE.match(path) is not None


def assign_base_directories(tests: Sequence[ParsedTest], default_directory: str = "") -> list[ParsedTest]:
    """Return the `tests` of one run with `base_directory` set from any of their stacks, or else to the default."""
    base_directory = find_base_directory(tests)
    if base_directory is None:
        return [replace(test, base_directory=default_directory, guessed_spec_path=test.spec) for test in tests]
    return [replace(test, base_directory=base_directory) for test in tests]


def find_base_directory(tests: Iterable[ParsedTest]) -> str | None:
    """Return the prefix that a stack frame in a test's own spec has before the spec path, if there is one."""
    for test in tests:
        for frame in (frame for attempt in test.attempts for error in attempt.errors for frame in error.frames):
            if f"/{frame.file}".endswith(f"/{test.spec}"):
                return frame.file.removesuffix(test.spec)
    return None


class CheckoutPathResolver:
    """Finds the checkout root in a logged path, trying the most reliable evidence first."""

    def __init__(self, logged_roots: Iterable[str], local_root: Path | None) -> None:
        self._logged_roots = sorted((root.rstrip("/") + "/" for root in logged_roots), key=len, reverse=True)
        self._local_root = local_root
        self._cache: dict[tuple[str, str], str] = {}

    def get_relative_path(self, path: str, base_directory: str) -> str:
        """Return `path`, which is absolute or relative to `base_directory`, relative to the checkout."""
        if path and (path, base_directory) not in self._cache:
            self._cache[path, base_directory] = self._resolve_path(path, base_directory)
        return self._cache.get((path, base_directory), "")

    def _resolve_path(self, path: str, base_directory: str) -> str:
        path = posixpath.normpath(path if is_absolute(path) else posixpath.join(base_directory, path))
        if not is_absolute(path):
            return path
        if self._local_root and Path(path).is_relative_to(self._local_root) and posixpath.isfile(path):
            return Path(path).relative_to(self._local_root).as_posix()
        for root in self._logged_roots:
            if path.lower().startswith(root.lower()):
                return path[len(root) :]
        if ci_root := _CI_CHECKOUT.match(path):
            guess = path[ci_root.end() :]
        else:
            guess = _guess_relative_path(path, base_directory.rstrip("/") + "/")
        return self._find_local_suffix(guess) or self._find_local_suffix(path) or guess

    def _find_local_suffix(self, path: str) -> str | None:
        """Return the longest suffix of `path`, of two segments at least, that is a file in the local checkout."""
        parts = [part for part in path.split("/") if part][-MAX_PATH_DEPTH:]
        suffixes = ("/".join(parts[start:]) for start in range(len(parts) - 1))
        return next(
            (suffix for suffix in suffixes if self._local_root and posixpath.isfile(self._local_root / suffix)), None
        )


def _guess_relative_path(path: str, base_directory: str) -> str:
    """Assume that the checkout is the runner's working directory, or the parent of its package or test directory."""
    if not is_absolute(base_directory) or base_directory == "/":
        base_directory = posixpath.dirname(path) + "/"
    elif not path.startswith(base_directory):
        common_parent = next(
            (parent for parent in PurePosixPath(base_directory).parents if path.startswith(f"{parent}/")), ""
        )
        base_directory = f"{common_parent}/"
    inner_directory = _PACKAGE_OR_TEST_DIRECTORY.search(base_directory)
    return path[inner_directory.start() if inner_directory else len(base_directory) :]
