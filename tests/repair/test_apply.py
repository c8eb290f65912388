import hashlib
import os
from datetime import UTC, datetime

import pytest

from locator_healer.core.errors import InputError
from locator_healer.core.locations import SourceLocation, TextEdit
from locator_healer.core.outcomes import Reason
from locator_healer.core.report import Confidence, ConfidenceFactor, Edit, EditOption, Report
from locator_healer.repair.apply import apply_edits, select_edits
from tests.support.projects import run_git_command, run_healer, write_files

FILES = {
    "a.spec.ts": "\ufeffpage.click('#save'); // é\r\nexpect(page.locator('#note'));\r\npage.click('#drop');".encode(),
    "b.ts": b"export const MENU = '#menu';\n",
}
FULL_CONFIDENCE = ConfidenceFactor(score=1, explanation="")


def create_edit(edit_id, path, reason, *changes, group=""):
    def create_option(old, new):
        start = FILES[path].index(old.encode())
        return EditOption(locator=new, strategy="id", text_edits=(TextEdit(path, start, old, new, 1),) if new else ())

    return Edit(
        id=edit_id,
        reason=reason,
        location=SourceLocation(path, 1),
        old_locator=changes[0][0],
        options=tuple(create_option(*change) for change in changes),
        confidence=Confidence(
            score=1, semantic_match=FULL_CONFIDENCE, uniqueness=FULL_CONFIDENCE, stability=FULL_CONFIDENCE
        ),
        change="",
        group=group,
    )


REPORT = Report(
    created_at=datetime(2026, 1, 1, tzinfo=UTC),
    framework="playwright",
    method="rehearsal",
    edits=(
        create_edit(
            "aa", "a.spec.ts", Reason.VERIFIED, ("#save", "#save-2"), ("click('#save'", "getByText('Ü').click(")
        ),
        create_edit("bb", "a.spec.ts", Reason.ASSERTION_TARGET, ("#note", "#n"), group="renamed"),
        create_edit("cc", "a.spec.ts", Reason.LOW_CONFIDENCE, ("#drop", "#delete"), group="renamed"),
        create_edit("dd", "b.ts", Reason.VERIFIED, ("#menu", "nav"), group="renamed"),
        create_edit("ee", "b.ts", Reason.NOT_EDITABLE, ("#menu", "")),
    ),
    files={path: hashlib.sha256(content).hexdigest() for path, content in FILES.items()},
)


@pytest.fixture
def root(tmp_path):
    write_files(tmp_path, FILES)
    return tmp_path


def apply_selection(root, *edit_ids, **options):
    return apply_edits(root, REPORT, select_edits(REPORT, edit_ids, **options))


def read_files(root):
    return {path.name: path.read_bytes() for path in root.iterdir() if path.is_file()}


def get_expected_files(*changes):
    files = dict(FILES)
    for old, new in changes:
        files = {path: content.replace(old.encode(), new.encode()) for path, content in files.items()}
    return files


SAVE, NOTE, DROP, MENU = ("#save", "#save-2"), ("#note", "#n"), ("#drop", "#delete"), ("#menu", "nav")
SAVE_BY_TEXT = ("click('#save'", "getByText('Ü').click(")


@pytest.mark.parametrize(
    ("edit_ids", "options", "changes"),
    [
        ((), {}, [SAVE, MENU]),
        ((), {"held": True}, [SAVE, NOTE, MENU]),
        (("cc",), {}, [DROP]),
        ((" AA:2", "bb:1"), {}, [SAVE_BY_TEXT, NOTE]),
        (("bb",), {"group": True}, [NOTE, MENU]),
    ],
)
def test_selected_edits_are_applied_and_low_confidence_needs_its_id(root, edit_ids, options, changes):
    apply_selection(root, *edit_ids, **options)
    assert read_files(root) == get_expected_files(*changes)


def test_edits_apply_incrementally_and_option_can_be_replaced(root):
    for edit_id in ("bb", "aa", "cc", "aa:2"):
        assert apply_selection(root, edit_id) == ["a.spec.ts"]
    assert apply_selection(root, "aa:2", "bb") == []
    assert read_files(root) == get_expected_files(SAVE_BY_TEXT, NOTE, DROP)


def test_changed_file_aborts_all_edits(root):
    write_files(root, {"b.ts": FILES["b.ts"] + b"// mine\n"})
    before = read_files(root)
    with pytest.raises(InputError, match=r"b\.ts has changed since the report"):
        apply_selection(root)
    assert read_files(root) == before


def test_read_only_file_aborts_all_edits(root, monkeypatch):
    monkeypatch.setattr(os, "access", lambda path, _: path.name != "b.ts")  # root may write anything
    with pytest.raises(InputError, match="read-only"):
        apply_selection(root)
    assert read_files(root) == FILES


@pytest.mark.parametrize(
    ("edit_ids", "message"),
    [
        (["zz"], "no edit 'zz'"),
        (["aa:3"], "options 1 to 2"),
        (["aa:"], "options 1 to 2"),
        (["aa", "aa:2"], "Choose one"),
        (["ee"], "by hand"),
    ],
)
def test_invalid_selection_raises_input_error(edit_ids, message):
    with pytest.raises(InputError, match=message):
        select_edits(REPORT, edit_ids)


def test_command_runs_in_subdirectory_and_preserves_file_mode(root):
    run_git_command(root, "init", "--quiet")
    write_files(root, {"e2e/heal-report/report.json": REPORT.model_dump_json()})
    (root / "b.ts").chmod(0o750)
    process = run_healer(root / "e2e", "apply")
    assert process.returncode == 0, process.stderr
    assert "Changed 2 files" in process.stdout
    assert "bb (assertion-target)" in process.stdout
    assert read_files(root) == get_expected_files(SAVE, MENU)
    assert (root / "b.ts").stat().st_mode & 0o777 == 0o750
