"""Formats changed files as a patch for `git apply`."""

from collections.abc import Iterator, Mapping
from difflib import diff_bytes, unified_diff
from io import BytesIO


def create_patch(changes: Mapping[str, tuple[bytes, bytes]]) -> bytes:
    """Return a unified diff for `changes`, which maps each path to its old and new content."""
    return b"".join(line for path in sorted(changes) for line in _create_file_patch(path, *changes[path]))


def _create_file_patch(path: str, before: bytes, after: bytes) -> Iterator[bytes]:
    if before == after:
        return
    old_name, new_name = _quote_path(f"a/{path}"), _quote_path(f"b/{path}")
    name_terminator = b"\t" if " " in path else b""
    yield b"diff --git %s %s\n" % (old_name, new_name)
    # Git ends a line at \n only, as BytesIO does.
    lines = BytesIO(before).readlines(), BytesIO(after).readlines()
    for line in diff_bytes(unified_diff, *lines, old_name + name_terminator, new_name + name_terminator):
        yield line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n"


def _quote_path(path: str) -> bytes:
    encoded = path.encode(errors="surrogateescape")
    escaped = b"".join(b"\\%03o" % byte if byte < 32 or byte in b'"\\\x7f' else bytes([byte]) for byte in encoded)
    return encoded if escaped == encoded else b'"%s"' % escaped
