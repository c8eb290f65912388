"""Extracts untrusted zip archives within size limits."""

import shutil
import zlib
from pathlib import Path, PurePosixPath
from zipfile import BadZipFile, ZipFile, ZipInfo

from locator_healer.core.errors import InputError

MAX_ENTRIES = 50_000
MAX_EXTRACTED_BYTES = 2 << 30


def extract_archive(archive: Path, output_directory: Path, max_bytes: int = MAX_EXTRACTED_BYTES) -> int:
    """Extract regular files into `output_directory` and return their total size. A failure leaves no files."""
    try:
        with ZipFile(archive) as zip_file:
            entries = zip_file.infolist()
            size = _validate_entries(entries, max_bytes)
            zip_file.extractall(
                output_directory, entries
            )  # reads no more than each entry declares, and creates no links
            return size
    except (BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError) as error:
        shutil.rmtree(output_directory, ignore_errors=True)
        raise InputError(f"it is not a readable zip archive ({error})") from error


def _validate_entries(entries: list[ZipInfo], max_bytes: int) -> int:
    """Return the total size of `entries`. Raise InputError if they exceed a limit or a path escapes the archive."""
    if len(entries) > MAX_ENTRIES:
        raise InputError(f"it has {len(entries)} entries, more than the limit of {MAX_ENTRIES}")
    size = sum(entry.file_size for entry in entries)
    if size > max_bytes:
        raise InputError(f"its extracted size exceeds the limit of {max_bytes >> 20} MB")
    for entry in entries:
        path = PurePosixPath(entry.filename.replace("\\", "/"))
        if path.is_absolute() or ".." in path.parts:
            raise InputError(f"its entry {entry.filename!r} points outside the archive")
    return size
