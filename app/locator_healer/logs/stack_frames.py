"""Finds the user's own code in a JavaScript stack trace."""

import re
from urllib.parse import unquote

from locator_healer.core.locations import SourceLocation
from locator_healer.logs.collector import parse_integer

MAX_FRAMES = 12

_FRAME = re.compile(r"\n *+at (.{1,1000}):([\d*]{1,9}):([\d*]{1,9})(\)?) *(?=\n|\Z)")
_BUNDLER = re.compile(r"webpack://(?:@[^/]+/)?[^/]*/")
_DEV_SERVER = re.compile(r"https?://[^/]+/__cypress/src/(?:@fs(?=/))?")
_THIRD_PARTY_PATH = re.compile(r"node_modules/|^node:|^internal/|^[a-z-]{2,20}://|<|\beval at ")
_SCRIPT_SUFFIX = re.compile(r"\.(?:[cm]?[jt]sx?|coffee|vue|svelte|feature)$")


def parse_user_frames(stack: str) -> tuple[SourceLocation, ...]:
    """Return the frames of `stack`, innermost first, without the runner's, libraries', Node's and the page's."""
    frames: list[SourceLocation] = []
    for match in _FRAME.finditer("\n" + stack):
        location = match[1].partition(" (")[2] if match[4] else match[1].removeprefix("async ")
        path = _parse_frame_path(location)
        is_complete = location.count("(") <= location.count(")")  # the log may end within the frame
        if is_complete and _SCRIPT_SUFFIX.search(path) and not _THIRD_PARTY_PATH.search(path):
            frames.append(SourceLocation(path, parse_integer(match[2]) or 0, parse_integer(match[3]) or 0))
            if len(frames) == MAX_FRAMES:
                break
    return tuple(frames)


def _parse_frame_path(location: str) -> str:
    if url_prefix := _BUNDLER.match(location) or _DEV_SERVER.match(location):
        location = location[url_prefix.end() :].partition("?")[0]
    elif location.startswith("file://"):
        location = re.sub(r"^/(?=[A-Za-z]:)", "", unquote(location.removeprefix("file://")))
    return to_posix_path(location)


def to_posix_path(path: str) -> str:
    return path.replace("\\", "/").removeprefix("./")
