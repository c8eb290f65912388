"""Loads the JavaScript functions that run inside pages."""

from functools import cache
from pathlib import Path

SCRIPT_DIRECTORY = Path(__file__).parent / "js"


@cache
def load_page_script(name: str) -> str:
    """Return the source of `js/<name>.js`, a file that consists of one function expression."""
    return (SCRIPT_DIRECTORY / f"{name}.js").read_text(encoding="utf-8").rstrip().removesuffix(";")
