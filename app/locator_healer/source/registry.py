"""The supported languages, and the operations that dispatch to one of them by dialect or by file path."""

import re
from collections.abc import Iterable

from locator_healer.core.errors import InputError
from locator_healer.core.locations import Language, TextEdit
from locator_healer.locators.model import Dialect, Locator
from locator_healer.source.files import SourceFiles, is_repository_path
from locator_healer.source.javascript.support import JavaScriptSupport
from locator_healer.source.protocol import Codebase, LanguageSupport
from locator_healer.source.text_edits import apply_with_syntax_check

LANGUAGES: dict[Language, LanguageSupport] = {"javascript": JavaScriptSupport()}

_HIDDEN_PATH = re.compile(r"(^|/)(\.github/|\.[^/]*$)")


def find_language_by_path(path: str) -> LanguageSupport | None:
    return next((language for language in LANGUAGES.values() if path.endswith(language.suffixes)), None)


def create_codebase(files: SourceFiles, dialect: Dialect) -> Codebase:
    return LANGUAGES[dialect.language].create_codebase(files, dialect)


def format_locator(locator: Locator, dialect: Dialect) -> str:
    return LANGUAGES[dialect.language].format_locator(locator, dialect)


def apply_text_edits(content: bytes, text_edits: Iterable[TextEdit], path: str) -> bytes:
    """Return `content` with the `text_edits` for `path` applied.

    Raises InputError if `path` is in no supported language, or if edits overlap, are stale or add a syntax error.
    """
    language = find_language_by_path(path)
    if language is None:
        raise InputError(f"{path} cannot be edited: it is not a source file in a supported language.")
    return apply_with_syntax_check(content, text_edits, path, language.count_syntax_errors)


def is_locator_edit(path: str, before: bytes, after: bytes) -> bool:
    """Return whether `path` is test code whose contents `before` and `after` differ only in locators.

    This guards every commit: an edit arrives in a report or in stored state, and either may have been tampered with.
    """
    language = find_language_by_path(path)
    if language is None or not is_repository_path(path) or _HIDDEN_PATH.search(path):
        return False
    return language.is_locator_edit(path, before, after)
