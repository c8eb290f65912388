"""The notes that name each path that a command left changed, and say how to recover its earlier content."""

import os
import re
import shlex
from collections.abc import Iterable
from pathlib import Path

from locator_healer.runners.protection.backups import BackupStore

INSTRUCTIONS_NAME = "README.txt"
MAX_INDIVIDUAL_NOTES = 5
# Backticks delimit code in a note, and GitHub's runner executes `##[name]` anywhere in a line.
_NOTE_SYNTAX = re.compile(r"`|#(?=#\[)")


def create_change_notes(store: BackupStore) -> list[str]:
    """Return the notes for `store`. If it keeps backups, also write the commands that restore them beside them."""
    changes, lost_paths = store.collect_changes()
    commands = {
        path: [_format_restore_command(backup_path, path) for backup_path in backup_paths]
        for path, backup_paths in changes.items()
        if backup_paths
    }
    recoverable_paths = list(commands)

    def format_paths(paths: Iterable[Path]) -> str:
        relative_paths = (path.relative_to(store.root) if path.is_relative_to(store.root) else path for path in paths)
        return ", ".join(f"`{_escape_text(str(path))}`" for path in relative_paths)

    notes = [
        f"{format_paths([path])} was {'changed' if os.path.lexists(path) else 'deleted'} by another process while the "
        f"tests ran, and was not reverted. To restore its earlier content, run `{commands[path][0]}`."
        for path in recoverable_paths[:MAX_INDIVIDUAL_NOTES]
    ]
    if remaining_paths := recoverable_paths[MAX_INDIVIDUAL_NOTES:]:
        notes.append(f"Also left changed, each with a backup: {format_paths(remaining_paths)}.")
    if commands:
        instructions_path = store.directory / INSTRUCTIONS_NAME
        lines = [command for path_commands in commands.values() for command in path_commands]
        header = "# Each command replaces a file with a backup. A file's oldest version comes first."
        instructions_path.write_text("\n".join([header, *lines, ""]), encoding="utf-8")
        notes.append(
            f"`{_escape_text(str(instructions_path))}` lists the restore command of every backed-up version. "
            "Backups may hold secrets: delete that directory when you no longer need them."
        )
    if lost_paths := lost_paths - commands.keys():
        notes.append(
            "Left changed by another process, with no backup (over the backup limits, or unreadable): "
            f"{format_paths(sorted(lost_paths))}."
        )
    if other_paths := sorted(changes.keys() - commands.keys() - lost_paths):
        notes.append(
            "Left changed, because another process wrote there while the tests ran (new paths, or files that git can "
            f"restore): {format_paths(other_paths)}."
        )
    return notes


def _format_restore_command(backup_path: Path, path: Path) -> str:
    """`mv` replaces a symlink at `path`, where `cp` would write through it."""
    command = f"mv {_quote_path(backup_path)} {_quote_path(path)}"
    return command if path.parent.is_dir() else f"mkdir -p {_quote_path(path.parent)} && {command}"


def _quote_path(path: Path) -> str:
    if _escape_text(str(path)) == str(path):
        return shlex.quote(str(path))
    return "$'" + _escape_text(str(path).replace("\\", "\\\\").replace("'", "\\'")) + "'"


def _escape_text(text: str) -> str:
    def escape_bytes(characters: str) -> str:
        return "".join(f"\\x{byte:02x}" for byte in os.fsencode(characters))

    printable_text = "".join(character if character.isprintable() else escape_bytes(character) for character in text)
    return _NOTE_SYNTAX.sub(lambda match: escape_bytes(match[0]), printable_text)
