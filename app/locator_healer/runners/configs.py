"""Finds the runner's config file for the failed tests, including in a monorepo."""

import os
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from locator_healer.logs.model import Failure
from locator_healer.runners.project import Project

_SUFFIXES = (".ts", ".js", ".mts", ".mjs", ".cts", ".cjs")


def find_config(project: Project, patterns: Sequence[str], failures: Sequence[Failure]) -> Path | None:
    """Return the config file whose package contains the most failed specs, or None if no name matches `patterns`.

    Ties go to a config under the working directory, then the innermost package, the first pattern and the nearest file.
    """
    files = list(_iter_source_files(project.root))
    specs = {f"/{failure.spec or failure.file}" for failure in failures}
    names = {spec.rpartition("/")[2] for spec in specs}
    spec_files = [file for file in files if file.name in names]

    def rank_config(config: Path) -> tuple[int, bool, int, int, int]:
        package = find_package_directory(config, project.root)
        package_specs = [file.as_posix() for file in spec_files if file.is_relative_to(package)]
        spec_count = sum(any(path.endswith(spec) for path in package_specs) for spec in specs)
        pattern_index = next(index for index, glob in enumerate(patterns) if fnmatchcase(config.name, glob))
        distance = len(Path(os.path.relpath(config.parent, project.working_directory)).parts)
        is_outside = not config.is_relative_to(project.working_directory)
        # A workspace root contains every spec, so prefer a nested package that also contains them.
        package_depth = len(package.parts) if spec_count else 0
        return -spec_count, is_outside, -package_depth, pattern_index, distance

    configs = sorted(file for file in files if any(fnmatchcase(file.name, glob) for glob in patterns))
    return min(configs, key=rank_config, default=None)


def find_package_directory(config: Path, root: Path) -> Path:
    """Return the directory in which the tests run: the nearest parent of `config` that has a package.json."""
    parents = (directory for directory in config.parents if directory.is_relative_to(root))
    return next((directory for directory in parents if (directory / "package.json").exists()), config.parent)


def _iter_source_files(root: Path) -> Iterator[Path]:
    for directory, subdirectories, names in os.walk(root):
        subdirectories[:] = [name for name in subdirectories if name != "node_modules" and not name.startswith(".")]
        yield from (Path(directory, name) for name in names if name.endswith(_SUFFIXES))
