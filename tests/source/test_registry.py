"""The registry dispatches to a language by file path or by dialect."""

import pytest

from locator_healer.core.errors import InputError
from locator_healer.core.locations import TextEdit
from locator_healer.source.registry import LANGUAGES, apply_text_edits, is_locator_edit

CODE = b"page.locator('#a')"
EDITED_CODE = b"page.locator('#b')"


class FakePythonSupport:
    suffixes = (".py",)

    def count_syntax_errors(self, path, content):
        return content.count(b"!")

    def is_locator_edit(self, path, before, after):
        return after == EDITED_CODE


def replace_selector(path, selector):
    return apply_text_edits(CODE, [TextEdit(path, CODE.index(b"#a"), "#a", selector, 1)], path)


def test_file_in_unsupported_language_is_neither_edited_nor_committed():
    with pytest.raises(InputError, match="supported language"):
        replace_selector("tests/a.rb", "#b")
    assert not is_locator_edit("tests/a.rb", CODE, EDITED_CODE)


def test_registered_language_checks_its_own_files(monkeypatch):
    monkeypatch.setitem(LANGUAGES, "python", FakePythonSupport())
    assert replace_selector("tests/a.py", "#b") == EDITED_CODE
    with pytest.raises(InputError, match="syntax error"):
        replace_selector("tests/a.py", "!")
    assert is_locator_edit("tests/a.py", CODE, EDITED_CODE)
    assert not is_locator_edit("tests/a.py", CODE, b"page.locator('#c')")


@pytest.mark.parametrize("path", [".github/a.py", "tests/.a.py", "../a.py", "node_modules/a.py"])
def test_path_restrictions_apply_to_every_language(monkeypatch, path):
    monkeypatch.setitem(LANGUAGES, "python", FakePythonSupport())
    assert not is_locator_edit(path, CODE, EDITED_CODE)
