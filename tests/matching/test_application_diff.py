"""The diff's reader on any text. What it finds in real diffs is tested with git, in test_application_source.py."""

import difflib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from locator_healer.core.errors import InputError
from locator_healer.matching.application_diff import ApplicationDiff
from tests.support.complexity import assert_linear

FRAGMENTS = [
    "<a",
    " id=",
    '"x"',
    '"y"',
    "'",
    "`",
    ">",
    "<",
    "{",
    "}",
    "${n}",
    ": ",
    "\\",
    "\\u12",
    "Go",
    " ",
    "\n",
    "é",
]
SOURCES = st.lists(st.sampled_from(FRAGMENTS), max_size=30).map("".join)


def parse_diff(old, new, file="a.tsx"):
    lines = difflib.unified_diff(old.split("\n"), new.split("\n"), f"a/{file}", f"b/{file}", n=0, lineterm="")
    return ApplicationDiff.from_unified_diff("".join(f"{line}\n" for line in lines))


@given(SOURCES, SOURCES, st.sampled_from(["a.tsx", "a.json", "a.yml"]), st.sampled_from(["x", "y", "Go"]))
def test_a_rename_always_names_a_line_of_the_new_file_and_is_no_removal(old, new, file, token):
    diff = parse_diff(old, new, file)
    for rename in diff.find_renames(token):
        assert rename.old != rename.new
        assert 1 <= rename.location.line <= new.count("\n") + 1
        assert diff.find_removal(token) is None


def test_a_damaged_diff_is_named():
    with pytest.raises(InputError, match="cannot be read"):
        ApplicationDiff.from_unified_diff("--- a/a.html\n+++ b/a.html\n@@ -1,2 +1,2 @@\n-x\n")


@pytest.mark.parametrize("line", ['<a id="{}-{}">Go</a>', '"key{1}": "{0} {1}",', "<p class='{}'>" + "\"'`<" * 20])
def test_work_grows_linearly(line):
    def parse_large_diff(size):
        lines = [f"{sign}{line.format(word, index)}\n" for sign, word in ("-a", "+b") for index in range(size)]
        ApplicationDiff.from_unified_diff(
            f"--- a/a.tsx\n+++ b/a.tsx\n@@ -1,{size} +1,{size} @@\n" + "".join(lines)
        ).find_renames("a-1")

    assert_linear(parse_large_diff, size=100)
