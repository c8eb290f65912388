"""Parses the `/heal` commands in a comment and applies them to a proposal."""

import re
from dataclasses import dataclass
from datetime import datetime

from locator_healer.review.lifecycle import dismiss_proposal
from locator_healer.review.state import MAX_HISTORY_LENGTH, Proposal, ProposalEntry

MAX_COMMANDS = 20
USAGE = (
    "The commands are `/heal pick EDIT OPTION`, `/heal accept EDIT...`, `/heal accept group EDIT`, `/heal accept all`, "
    "`/heal reject [EDIT...]` and `/heal retry`."
)


@dataclass(frozen=True, slots=True)
class ReviewCommand:
    name: str
    arguments: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class CommandRequest:
    """The commands in one comment by a user with write access."""

    id: int
    thread: int
    author: str
    created_at: datetime
    commands: tuple[ReviewCommand, ...]


class _CommandRefusedError(Exception):
    pass


def parse_commands(comment: str) -> tuple[ReviewCommand, ...]:
    """Return the commands on the first lines of `comment`. A quoted or later mention of a command is ignored."""
    commands = []
    for line in filter(str.strip, comment.lower().splitlines()):
        words = re.findall(r"[^\s,#]+", line.strip().rstrip("."))
        if words[:1] != ["/heal"]:
            break
        commands.append(ReviewCommand(words[1] if len(words) > 1 else "", tuple(words[2:])))
    return tuple(commands[:MAX_COMMANDS])


def apply_commands(proposal: Proposal, request: CommandRequest, *, is_user_owned: bool) -> Proposal:
    """Apply all commands of `request` or none, and queue one reply."""
    if request.id in proposal.handled_comment_ids:
        return proposal
    updated, replies = proposal, []
    try:
        for command in request.commands:
            updated, reply = _apply_command(updated, command, request, is_user_owned)
            replies.append(reply)
    except _CommandRefusedError as error:
        updated, replies = proposal, [f"Nothing was changed: {error}"]
    updated = updated.copy_with(
        handled_comment_ids=(*proposal.handled_comment_ids, request.id)[-MAX_HISTORY_LENGTH:], ci_verdict_key=""
    )
    return updated.queue_comment(request.thread, f"reply-{request.id}", " ".join(replies), request.author)


def _apply_command(
    proposal: Proposal, command: ReviewCommand, request: CommandRequest, is_user_owned: bool
) -> tuple[Proposal, str]:
    if is_user_owned and (command.name in ("pick", "accept") or command.arguments):
        raise _CommandRefusedError("someone has pushed to the heal branch, so the healer no longer changes it.")
    match command:
        case ReviewCommand("pick", (option,)) if len(proposal.active_entries) == 1:
            return _pick_option(proposal, proposal.active_entries[0], option, request)
        case ReviewCommand("pick", (number, option)):
            return _pick_option(proposal, _get_entry(proposal, number), option, request)
        case ReviewCommand("accept", arguments):
            return _accept_entries(proposal, _select_entries_to_accept(proposal, arguments), request)
        case ReviewCommand("reject", arguments):
            return _reject_entries(proposal, arguments, request)
        case ReviewCommand("retry", ()):
            return _restore_entries(proposal)
    raise _CommandRefusedError(f"the command is not valid. {USAGE}")


def _get_entry(proposal: Proposal, reference: str) -> ProposalEntry:
    for entry in proposal.active_entries:
        if reference in (str(entry.number), entry.edit.id):
            return entry
    raise _CommandRefusedError(f"no edit is listed as `{reference[:40]}`. {USAGE}")


def _pick_option(
    proposal: Proposal, entry: ProposalEntry, option: str, request: CommandRequest
) -> tuple[Proposal, str]:
    numbers = [str(number) for number in range(1, len(entry.edit.options) + 1)]
    if option not in numbers:
        raise _CommandRefusedError(f"the options of edit {entry.number} are {', '.join(numbers)}.")
    picked_entry = _accept_entry(entry.copy_with(option_index=numbers.index(option)), request)
    reply = f"Edit {entry.number} now uses option {option}."
    ci_note = " CI must pass with it before an approval merges it." if picked_entry.needs_ci else ""
    return proposal.replace_entries({entry.number: picked_entry}), reply + ci_note


def _select_entries_to_accept(proposal: Proposal, arguments: tuple[str, ...]) -> list[ProposalEntry]:
    editable_entries = [entry for entry in proposal.held_entries if entry.option.text_edits]
    match arguments:
        case ("all",):
            return editable_entries
        case ("group", number):
            group_member = _get_entry(proposal, number)
            return [
                entry
                for entry in editable_entries
                if entry is group_member or (entry.edit.group and entry.edit.group == group_member.edit.group)
            ]
        case () if len(editable_entries) > 1:
            raise _CommandRefusedError("several edits are held. List their numbers, or comment `/heal accept all`.")
        case ():
            return editable_entries
    return [entry for entry in (_get_entry(proposal, reference) for reference in arguments) if entry.is_held]


def _accept_entries(proposal: Proposal, entries: list[ProposalEntry], request: CommandRequest) -> tuple[Proposal, str]:
    if not entries:
        raise _CommandRefusedError("there is no such held edit that can be committed.")
    accepted_entries = {entry.number: _accept_entry(entry, request) for entry in entries}
    edit_numbers = _format_edit_numbers(list(accepted_entries))
    reply = f"You accepted {edit_numbers}. CI must pass on the new commit before an approval merges it."
    return proposal.replace_entries(accepted_entries), reply


def _accept_entry(entry: ProposalEntry, request: CommandRequest) -> ProposalEntry:
    if not entry.option.text_edits:
        raise _CommandRefusedError(f"that option of edit {entry.number} cannot be committed. Edit the test manually.")
    if entry.found_at > request.created_at:
        raise _CommandRefusedError(f"edit {entry.number} changed after you wrote this. Review it, then comment again.")
    return entry.copy_with(accepted_by=request.author, ci_hold=None, relocation_hold=None, ci_verdict=None)


def _reject_entries(proposal: Proposal, arguments: tuple[str, ...], request: CommandRequest) -> tuple[Proposal, str]:
    if not proposal.is_open:
        raise _CommandRefusedError("nothing is proposed on this branch.")
    consequence = "will not be proposed again on this branch until someone comments `/heal retry`."
    if arguments in ((), ("all",)):
        return dismiss_proposal(proposal, "rejected", request.author), f"Rejected. These edits {consequence}"
    entries = [_get_entry(proposal, reference) for reference in arguments]
    rejected = {entry.number: entry.copy_with(dismissed="rejected", dismissed_by=request.author) for entry in entries}
    updated = proposal.replace_entries(rejected)
    if not updated.is_open:
        updated = dismiss_proposal(updated, "rejected")
    return updated, f"You rejected {_format_edit_numbers(list(rejected))}, which {consequence}"


def _restore_entries(proposal: Proposal) -> tuple[Proposal, str]:
    restored_entries = {
        entry.number: entry.copy_with(dismissed=None, dismissed_by="", ci_hold=None)
        for entry in proposal.entries
        if entry.dismissed or entry.ci_hold
    }
    refusals = tuple(refusal.copy_with(dismissed=None) for refusal in proposal.refusals)
    summary = (
        f"Restored {_format_edit_numbers([*restored_entries])}, unless the code has changed since."
        if restored_entries
        else "No edit was dismissed."
    )
    reply = f"{summary} If the last run failed, it is healed again."
    return proposal.replace_entries(restored_entries).copy_with(refusals=refusals), reply


def _format_edit_numbers(numbers: list[int]) -> str:
    return f"edit{'s' if len(numbers) > 1 else ''} {', '.join(map(str, numbers))}"
