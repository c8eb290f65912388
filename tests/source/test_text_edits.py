import subprocess
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from locator_healer.core.errors import InputError
from locator_healer.core.locations import TextEdit
from locator_healer.source.files import MAX_FILE_BYTES, DirectoryFiles
from locator_healer.source.javascript.syntax import ParsedFile
from locator_healer.source.patch import create_patch
from locator_healer.source.registry import apply_text_edits
from locator_healer.source.text_edits import create_text_edit, has_overlap, relocate_text_edit
from tests.support.projects import run_git_command, write_files

CODE = b"// \xc3\xa9\nawait page.fill('#a', 'hunter2');\nawait page.click('#c');\n"


def create_edit(old="#a", new="#b", content=CODE):
    start = content.index(old.encode())
    return create_text_edit(ParsedFile("a.ts", content), start, start + len(old.encode()), new)


def test_edits_apply_in_any_order_and_duplicates_once():
    edited = apply_text_edits(
        CODE, [create_edit("#c", "#é"), create_edit(new="#long"), create_edit(new="#long")], "a.ts"
    )
    assert edited == CODE.replace(b"#a", b"#long").replace(b"#c", "#é".encode())


@pytest.mark.parametrize(
    ("text_edits", "message"),
    [
        ([create_edit(), create_edit("'#a'", "'x'")], "same code"),
        ([TextEdit("a.ts", 0, "#a", "#b", 1)], "has changed"),
        ([TextEdit("a.ts", 10**6, "", "#b", 1)], "has changed"),
        ([create_edit(new="'")], "syntax error"),
    ],
)
def test_invalid_edits_are_rejected(text_edits, message):
    with pytest.raises(InputError, match=message):
        apply_text_edits(CODE, text_edits, "a.ts")


def test_adjacent_edits_do_not_overlap():
    assert not has_overlap(create_edit("#"), create_edit("a',"))
    assert has_overlap(create_edit("#a"), create_edit("a',"))


@pytest.mark.parametrize(
    "revision",
    [CODE, b"\n\n" + CODE, CODE.replace(b"\n", b"\r\n"), b"\xef\xbb\xbf" + CODE.replace(b"await", b"    await")],
)
def test_edit_is_relocated_in_another_revision(revision):
    redacted_edit = replace(create_edit(), before="('", after="', '")
    for text_edit in (create_edit(), redacted_edit):
        assert apply_text_edits(revision, [relocate_text_edit(text_edit, revision)], "a.ts") == revision.replace(
            b"#a", b"#b"
        )


@pytest.mark.parametrize(
    "revision",
    [CODE.replace(b"#a", b"#z"), CODE.replace(b"fill", b"type"), b"\n" + CODE * 2, CODE.replace(b"#a", b"#b") + CODE],
)
def test_edit_with_missing_or_ambiguous_target_is_not_relocated(revision):
    assert relocate_text_edit(create_edit(), revision) is None


def test_git_applies_any_patch_byte_for_byte(tmp_path):
    fragments = st.sampled_from([b"a", b"\n", b"\r\n", b"\r", b"\xef\xbb\xbf", b"\xe9", b"--- ", b"\\", b"\x0c"])
    contents = st.lists(fragments, min_size=1, max_size=12).map(b"".join)
    changes = {}

    @settings(max_examples=100)
    @given(contents, contents, st.sampled_from(["a.ts", "a b.ts", 'ü"\\\t.ts']))
    def collect_change(before, after, name):
        changes[f"{len(changes)}/{name}"] = before, after

    collect_change()
    write_files(tmp_path, {path: before for path, (before, _) in changes.items()})
    run_git_command(tmp_path, "init", "--quiet")
    subprocess.run(["git", "apply"], input=create_patch(changes), cwd=tmp_path, check=True, capture_output=True)
    assert {path: (tmp_path / path).read_bytes() for path in changes} == {
        path: after for path, (_, after) in changes.items()
    }


def test_only_repository_files_are_listed_and_read(tmp_path):
    root = tmp_path / "repository"
    write_files(tmp_path, {"outside.ts": "a"})
    write_files(root, {"a.ts": "a", "dist/b.js": "b", "node_modules/c/c.js": "c", ".gitignore": "dist"})
    write_files(root, {"huge.js": b" " * (MAX_FILE_BYTES + 1)})
    (root / "link.ts").symlink_to(tmp_path / "outside.ts")
    (root / "linked").symlink_to(tmp_path)
    run_git_command(root, "init", "--quiet")
    files = DirectoryFiles(root)
    assert {path for path in files.list_paths() if files.read_file(path)} == {"a.ts", ".gitignore"}
    for path in ("../outside.ts", str(tmp_path / "outside.ts"), "linked/outside.ts", "node_modules/c/c.js", "dist"):
        assert files.read_file(path) is None
