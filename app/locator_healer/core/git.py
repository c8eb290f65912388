"""The repository that the command runs in."""

import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Self


def run_git(directory: Path, *arguments: str) -> str | None:
    """Run git in `directory`, and return its stdout, or None if it fails or is not installed."""
    try:
        process = subprocess.run(["git", *arguments], cwd=directory, capture_output=True, check=False)
    except FileNotFoundError:
        return None
    return process.stdout.decode(errors="replace") if process.returncode == 0 else None


@dataclass(frozen=True, slots=True)
class Checkout:
    root: Path
    commit: str | None

    @classmethod
    def discover(cls, directory: Path) -> Self:
        """Return the git work tree that contains `directory`, or `directory` itself outside a repository."""
        root = run_git(directory, "rev-parse", "--show-toplevel")
        if root is None:
            return cls(directory.resolve(), None)
        head = run_git(directory, "rev-parse", "--verify", "--quiet", "HEAD")
        return cls(Path(root.strip()).resolve(), head.strip() if head else None)
