"""Applies the selected edits of a report to the checkout: all of them, or none."""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from locator_healer.core.errors import InputError
from locator_healer.core.locations import TextEdit
from locator_healer.core.outcomes import Outcome, Reason
from locator_healer.core.report import Edit, EditOption, Report
from locator_healer.source.files import DirectoryFiles
from locator_healer.source.registry import apply_text_edits
from locator_healer.source.text_edits import group_by_file

MAX_CANDIDATE_STATES = 256
BULK_ACCEPTABLE_REASONS = (Reason.ASSERTION_TARGET, Reason.STALE_ABSENCE_CHECK)
"""Hold reasons that do not question the match. An edit with any other hold reason must be selected by its id."""


@dataclass(frozen=True, slots=True)
class SelectedEdit:
    edit: Edit
    option: EditOption


def apply_proposed_edits(root: Path, report: Report) -> None:
    apply_edits(root, report, select_edits(report))


def select_edits(
    report: Report, edit_ids: Sequence[str] = (), *, held: bool = False, group: bool = False
) -> list[SelectedEdit]:
    """Return the edits named by `edit_ids` (`ID` or `ID:OPTION`), or all proposed edits if it is empty.

    `held` adds the held edits with a reason in `BULK_ACCEPTABLE_REASONS`. `group` adds the proposed and the
    bulk-acceptable edits that share a group with a named edit.
    """
    selected_by_id: dict[str, SelectedEdit] = {}
    for edit_id in edit_ids:
        selected = _resolve_edit_id(report, edit_id)
        if selected_by_id.setdefault(selected.edit.id, selected) != selected:
            raise InputError(f"Two options of the edit {selected.edit.id} were chosen. Choose one.")
    groups = {selected.edit.group for selected in selected_by_id.values() if group and selected.edit.group}
    for edit in report.edits:
        if edit.outcome is Outcome.PROPOSED:
            is_selected = not edit_ids or edit.group in groups
        else:
            is_selected = edit.reason in BULK_ACCEPTABLE_REASONS and (held or edit.group in groups)
        if is_selected and edit.chosen_option.text_edits:
            selected_by_id.setdefault(edit.id, SelectedEdit(edit, edit.chosen_option))
    return list(selected_by_id.values())


def _resolve_edit_id(report: Report, selector: str) -> SelectedEdit:
    edit_id, separator, option_number = selector.strip().lower().partition(":")
    edit = next((edit for edit in report.edits if edit.id == edit_id), None)
    if edit is None:
        available_ids = ", ".join(edit.id for edit in report.edits[:20]) or "none"
        raise InputError(f"The report has no edit {edit_id!r}. Its edits: {available_ids}.")
    if separator and option_number not in map(str, range(1, len(edit.options) + 1)):
        raise InputError(f"The edit {edit.id} has options 1 to {len(edit.options)}, and no option {option_number!r}.")
    option = edit.options[int(option_number or 1) - 1]
    if not option.text_edits:
        raise InputError(f"The edit {edit.id} must be made by hand at {edit.location}: {option.locator}. {edit.detail}")
    return SelectedEdit(edit, option)


def apply_edits(root: Path, report: Report, selected_edits: Iterable[SelectedEdit]) -> list[str]:
    """Apply `selected_edits` and return the changed paths. Edits of `report` that were applied earlier are kept."""
    files = DirectoryFiles(root)
    contents = {}
    for path, text_edits in group_by_file(
        text_edit for selected in selected_edits for text_edit in selected.option.text_edits
    ).items():
        current = files.read_file(path)
        if current is None:
            raise InputError(f"{path} is not a file of this checkout. Run `apply` where `heal` ran.")
        original, applied = _restore_original(path, current, report)
        kept = [text_edit for text_edit in applied if not _is_replaced(text_edit, text_edits, report)]
        edited = apply_text_edits(original, [*kept, *text_edits], path)
        if edited != current:
            contents[files.root / path] = edited
    _write_files(contents)
    return [path.relative_to(files.root).as_posix() for path in contents]


def _is_replaced(applied: TextEdit, selected_text_edits: Sequence[TextEdit], report: Report) -> bool:
    """Return whether `selected_text_edits` has an option of the edit that `applied` belongs to."""
    for edit in report.edits:
        option_edits = {text_edit for option in edit.options for text_edit in option.text_edits}
        if applied in option_edits and option_edits.intersection(selected_text_edits):
            return True
    return False


def _restore_original(path: str, content: bytes, report: Report) -> tuple[bytes, list[TextEdit]]:
    """Return the content of `path` when `report` was created, and the report's text edits applied to it since."""
    options = [option for edit in report.edits for option in edit.options]
    file_edits = group_by_file(text_edit for option in options for text_edit in option.text_edits)[path]
    # A state is the text edits assumed to be applied so far, and the byte shift that they cause.
    states: list[tuple[list[TextEdit], int]] = [([], 0)]
    for start, group in groupby(file_edits, lambda text_edit: text_edit.start):
        alternatives = list(group)
        next_states = []
        for applied, shift in states:
            if applied and start < applied[-1].end:
                next_states.append((applied, shift))
                continue
            if any(
                _has_text_at_offset(content, text_edit.old, start + shift)
                or _contains_other_edit(text_edit, file_edits)
                for text_edit in alternatives
            ):
                next_states.append((applied, shift))
            next_states += [
                ([*applied, text_edit], shift + len(text_edit.new.encode()) - len(text_edit.old.encode()))
                for text_edit in alternatives
                if _has_text_at_offset(content, text_edit.new, start + shift)
            ]
        states = next_states[:MAX_CANDIDATE_STATES]
    for applied, _ in states:
        original = content
        for text_edit in applied:
            end = text_edit.start + len(text_edit.new.encode())
            original = original[: text_edit.start] + text_edit.old.encode() + original[end:]
        if hashlib.sha256(original).hexdigest() == report.files.get(path):
            return original, applied
    raise InputError(f"{path} has changed since the report was created, so nothing was applied. Run `heal` again.")


def _has_text_at_offset(content: bytes, text: str, offset: int) -> bool:
    return content.startswith(text.encode(), offset)


def _contains_other_edit(text_edit: TextEdit, file_edits: Sequence[TextEdit]) -> bool:
    """Return whether one of `file_edits` starts inside `text_edit`, and so may have been applied instead."""
    return any(text_edit.start < other.start < text_edit.end for other in file_edits)


def _write_files(contents: Mapping[Path, bytes]) -> None:
    """Write temporary files first and then rename them, so that a full disk or read-only directory changes no file."""
    temp_paths: dict[Path, Path] = {}
    try:
        for path, content in contents.items():
            if not os.access(path, os.W_OK):
                raise PermissionError(0, "it is read-only")
            with tempfile.NamedTemporaryFile(dir=path.parent, prefix=".heal-", delete=False) as file:
                temp_paths[path] = Path(file.name)
                file.write(content)
            shutil.copymode(path, temp_paths[path])
        for path, temp_path in temp_paths.items():
            temp_path.replace(path)
    except OSError as error:
        raise InputError(
            f"{path} could not be written: {error.strerror}. Fix that and apply the edits again."
        ) from error
    finally:
        for temp_path in temp_paths.values():
            temp_path.unlink(missing_ok=True)
