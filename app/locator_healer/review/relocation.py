"""Relocates each edit on the branch's head. Only edits that pass these checks are committed."""

from collections import namedtuple
from collections.abc import Iterable, Mapping
from dataclasses import astuple, dataclass, replace
from hashlib import sha256

from locator_healer.core.errors import InputError
from locator_healer.core.locations import TextEdit
from locator_healer.core.outcomes import Reason
from locator_healer.review.state import EditHold, Proposal, ProposalEntry
from locator_healer.source.files import SourceFiles
from locator_healer.source.registry import apply_text_edits, is_locator_edit
from locator_healer.source.text_edits import group_by_file, has_overlap, relocate_text_edit

_NOT_LOCATOR_EDIT_HOLD = EditHold(
    reason=Reason.NOT_EDITABLE, detail="The stored edit would change more than a locator."
)
# The stored hash covers the repr of this tuple, so its type name and fields are part of the stored format.
_HashedEdit = namedtuple("Splice", "file start old new line before after")  # type: ignore[name-match]


@dataclass(frozen=True, slots=True)
class RelocationResult:
    proposal: Proposal
    contents: Mapping[str, bytes]
    """The new content of each file that changes."""


def compute_input_hash(proposal: Proposal) -> str:
    """Hash everything in `proposal` that determines the result of `relocate_edits` on a given head."""
    parts = [
        (entry.number, entry.is_selected, entry.accepted_by, tuple(_HashedEdit(*astuple(edit)) for edit in edits))
        for entry in proposal.active_entries
        for edits in [entry.option.text_edits]
    ]
    return sha256(ascii(parts).encode()).hexdigest()


def relocate_edits(proposal: Proposal, files: SourceFiles) -> RelocationResult:
    """Apply the selected edits to `files`. Drop entries whose old code is gone, and hold those that cannot apply."""
    relocations = {
        entry.number: _relocate_text_edits(entry.option.text_edits, files) for entry in proposal.active_entries
    }
    edits_by_number = {number: text_edits for number, text_edits in relocations.items() if text_edits is not None}
    selected_entries = [
        entry for entry in proposal.active_entries if entry.is_selected and entry.number in edits_by_number
    ]
    holds = {
        entry.number: _NOT_LOCATOR_EDIT_HOLD
        for entry in selected_entries
        if _apply_locator_edits(edits_by_number[entry.number], files) is None
    }
    holds |= _find_conflicts([entry for entry in selected_entries if entry.number not in holds], edits_by_number)
    committable_numbers = [entry.number for entry in selected_entries if entry.number not in holds]
    contents = _apply_locator_edits(
        [text_edit for number in committable_numbers for text_edit in edits_by_number[number]], files
    )
    if contents is None:
        holds |= dict.fromkeys(committable_numbers, _NOT_LOCATOR_EDIT_HOLD)
    kept_entries = (entry for entry in proposal.entries if entry.dismissed or entry.number in edits_by_number)
    entries = tuple(entry.copy_with(relocation_hold=holds.get(entry.number)) for entry in kept_entries)
    return RelocationResult(proposal.copy_with(entries=entries), contents or {})


def _relocate_text_edits(text_edits: Iterable[TextEdit], files: SourceFiles) -> list[TextEdit] | None:
    relocated_edits = []
    for text_edit in text_edits:
        content = files.read_file(text_edit.file)
        try:
            relocated_edit = relocate_text_edit(text_edit, content) if content is not None and text_edit.old else None
        except UnicodeError:
            return None
        if content is None or relocated_edit is None:
            return None
        # If the repaired line already exists, a match on another line may be a copy of the broken line.
        if (
            relocated_edit.line != text_edit.line
            and text_edit.new
            and relocate_text_edit(replace(text_edit, old=text_edit.new), content)
        ):
            return None
        relocated_edits.append(relocated_edit)
    return relocated_edits


def _apply_locator_edits(text_edits: Iterable[TextEdit], files: SourceFiles) -> dict[str, bytes] | None:
    """Return the new content of each edited file, or None unless every change is a locator edit."""
    contents = {}
    for path, file_edits in group_by_file(text_edits).items():
        before = files.read_file(path) or b""
        try:
            contents[path] = apply_text_edits(before, file_edits, path)
        except InputError, UnicodeError:
            return None
        if contents[path] == before or not is_locator_edit(path, before, contents[path]):
            return None
    return contents


def _find_conflicts(entries: list[ProposalEntry], edits_by_number: Mapping[int, list[TextEdit]]) -> dict[int, EditHold]:
    """Return holds for both of two overlapping edits, or only for the other one if a user accepted just one."""
    sorted_edits = sorted(
        (text_edit, index) for index, entry in enumerate(entries) for text_edit in edits_by_number[entry.number]
    )
    holds = {}
    for position, (text_edit, index) in enumerate(sorted_edits):
        for later_edit, other_index in sorted_edits[position + 1 :]:
            if later_edit.file != text_edit.file or later_edit.start > text_edit.end:
                break
            first, second = entries[index], entries[other_index]
            for entry, other_entry in ((first, second), (second, first)):
                if has_overlap(text_edit, later_edit) and (other_entry.accepted_by or not entry.accepted_by):
                    detail = f"Edit {other_entry.number} changes the same code. Reject one of the two."
                    holds[entry.number] = EditHold(reason=Reason.CONFLICTING_EDITS, detail=detail)
    return holds
