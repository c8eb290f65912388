"""Reads a project's package.json."""

import json
from pathlib import Path
from typing import Any

from locator_healer.core.errors import InputError


def read_package_manifest(directory: Path) -> dict[str, Any]:
    """Return the package.json in `directory`, or {} if there is none."""
    path = directory / "package.json"
    try:
        return dict(json.loads(path.read_bytes())) if path.is_file() else {}
    except (ValueError, TypeError) as error:
        raise InputError(f"{path} is not a valid package.json: {error}") from error


def expand_package_scripts(command: str, directory: Path) -> str:
    """Return `command`, followed by each script of the package.json in `directory` that it names, transitively."""
    scripts = dict(read_package_manifest(directory).get("scripts") or {})
    commands = [command]
    for text in commands:  # grows during the loop
        commands += [str(scripts.pop(word)) for word in text.split() if word in scripts]
    return " ".join(commands)
