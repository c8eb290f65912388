"""An audit of a checkout, as the command line starts it."""

from collections.abc import Callable, Sequence
from pathlib import Path, PurePosixPath

from locator_healer.audit.base_comparison import BaseFiles, filter_new_entries
from locator_healer.audit.scoring import AuditEntry, score_suite
from locator_healer.core.errors import InputError
from locator_healer.core.git import Checkout
from locator_healer.core.settings import load_settings
from locator_healer.source.files import DirectoryFiles


def audit_checkout(directory: Path, paths: Sequence[Path] = (), base_ref: str | None = None) -> list[AuditEntry]:
    """Score the locators under `paths`, or under `directory`; with `base_ref`, only those added or changed since."""
    root = Checkout.discover(directory).root
    files = DirectoryFiles(root)
    settings = load_settings(root)
    is_included = _create_path_filter(root, [directory / path for path in paths] or [directory])
    base_files = BaseFiles(root, files, base_ref) if base_ref is not None else None
    entries = score_suite(files, settings, is_included)
    if not entries:
        path_list = ", ".join(map(str, paths)) or "this directory"
        raise InputError(
            f"No Playwright or Cypress locator is written in {path_list}. Only JavaScript and TypeScript files that "
            "git does not ignore are read."
        )
    return filter_new_entries(entries, score_suite(base_files, settings, is_included)) if base_files else entries


def _create_path_filter(root: Path, paths: Sequence[Path]) -> Callable[[str], bool]:
    for path in paths:
        if not path.exists():
            raise InputError(f"There is no file or directory {path}. Check the path.")
        if not path.resolve().is_relative_to(root):
            raise InputError(f"{path} is outside {root}. Run the command in the project that contains it.")
    relative_paths = {path.resolve().relative_to(root).as_posix() for path in paths}
    return lambda file: (
        file in relative_paths or any(str(parent) in relative_paths for parent in PurePosixPath(file).parents)
    )
