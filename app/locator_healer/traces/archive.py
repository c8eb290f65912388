"""Opens a trace's zip file and reads its members into memory, within size limits."""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from locator_healer.core.errors import InputError

MAX_ENTRIES = 100_000
MAX_ARCHIVE_BYTES = 1 << 30
MAX_EVENT_BYTES = 256 << 20
"""The total uncompressed size of a trace's events, stacks and network log."""
MAX_RESOURCE_BYTES = 16 << 20

_EVENT_FILE_SUFFIXES = (".trace", ".network", ".stacks")
_ARCHIVE_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, OSError, NotImplementedError, RuntimeError)
_PARSE_ERRORS = (ValueError, KeyError, TypeError, AttributeError, IndexError, OverflowError)


@contextmanager
def open_archive(path: Path) -> Iterator[zipfile.ZipFile]:
    """Open the zip file at `path`. Errors from reading or parsing it in the `with` block become InputError."""
    try:
        if path.stat().st_size > MAX_ARCHIVE_BYTES:
            raise InputError(
                f"The trace {path.name} is over the limit of {MAX_ARCHIVE_BYTES >> 20} MB. Split the test."
            )
        with zipfile.ZipFile(path) as archive:
            _check_limits(path, archive.infolist())
            yield archive
    except _ARCHIVE_ERRORS + _PARSE_ERRORS as error:
        # The error's own text may quote the trace, which holds secrets.
        raise InputError(f"The trace {path.name} is corrupt ({type(error).__name__}): upload it again.") from None


def _check_limits(path: Path, members: list[zipfile.ZipInfo]) -> None:
    if len(members) > MAX_ENTRIES:
        raise InputError(f"The trace {path.name} has more than the limit of {MAX_ENTRIES:,} entries. Split the test.")
    # zipfile decompresses these two methods in bounded chunks, up to the declared size. Other methods are unbounded.
    if any(member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in members):
        raise InputError(
            f"The trace {path.name} uses an unsupported compression method. Upload it as Playwright wrote it."
        )
    if sum(member.file_size for member in members if member.filename.endswith(_EVENT_FILE_SUFFIXES)) > MAX_EVENT_BYTES:
        raise InputError(
            f"The events of the trace {path.name} are over the limit of {MAX_EVENT_BYTES >> 20} MB. Split the test."
        )


def read_resource(archive: zipfile.ZipFile, name: str) -> bytes | None:
    """Return the member `name`, or None if it is missing or too large, since a page renders without one image."""
    member = archive.NameToInfo.get(name)
    if member is None or member.file_size > MAX_RESOURCE_BYTES:
        return None
    with archive.open(member) as stream:
        return stream.read(member.file_size)
