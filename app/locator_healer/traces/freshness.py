"""Finds the snapshot that shows the page on which a step failed.

If the test timeout interrupts a step, the trace has only the DOM from before the step began to wait. The page may have
been partly rendered then, and matching against it could select the wrong element.
"""

from io import BytesIO
from urllib.parse import urlsplit

from PIL import Image, ImageChops

from locator_healer.core.urls import is_same_site
from locator_healer.traces.archive import open_archive, read_resource
from locator_healer.traces.model import FrameSnapshot, PageEvent, Trace, TraceCall

SCREENCAST_LAG_MS = 100
MIN_CHANGED_PIXEL_RATIO = 0.004
"""A blinking caret or a ticking clock changes fewer pixels."""
MAX_IMAGE_PIXELS = 20_000_000

_THUMBNAIL_SIZE = (160, 90)
_NOISE_THRESHOLD = 16


def find_final_snapshot(trace: Trace, call: TraceCall) -> FrameSnapshot | None:
    """Return the first snapshot taken after `call` failed, or else the last snapshot of `call` itself."""
    call_snapshots = trace.get_snapshots(call)
    last_snapshot = call_snapshots[-1] if call_snapshots else None
    if last_snapshot and last_snapshot.phase == "after":
        return last_snapshot
    end_time = trace.get_end_time(call)
    later_snapshots = (
        snapshot
        for snapshot in trace.iter_snapshots()
        if snapshot.main and snapshot.page == call.page and snapshot.time >= end_time and snapshot.phase == "before"
    )
    return min(later_snapshots, key=lambda snapshot: snapshot.time, default=last_snapshot)


def has_changed_since(trace: Trace, snapshot: FrameSnapshot, call: TraceCall) -> bool:
    """Return whether the page loaded more content or changed visually between `snapshot` and the end of `call`."""
    end_time = trace.get_end_time(call)
    if snapshot.phase == "after" or snapshot.time >= end_time:
        return False
    return _has_loaded_content(trace, snapshot, end_time) or _has_visual_change(trace, snapshot, end_time)


def _has_loaded_content(trace: Trace, snapshot: FrameSnapshot, end_time: float) -> bool:
    """Ignore polling, third-party requests and failed requests, which the environment checks examine instead."""
    loaded_paths = set()
    for exchange in trace.exchanges:
        if exchange.page != snapshot.page or exchange.end is None or not 0 < (exchange.status or 0) < 400:
            continue
        parts = urlsplit(exchange.url)
        is_first_party = is_same_site(exchange.url, snapshot.url)
        is_content = is_first_party and exchange.kind in ("document", "script", "xhr", "fetch")
        if exchange.end <= snapshot.time:
            loaded_paths.add(parts.path)
        elif (
            exchange.end <= end_time and is_content and (parts.path not in loaded_paths or exchange.kind == "document")
        ):
            return True
    return False


def _has_visual_change(trace: Trace, snapshot: FrameSnapshot, end_time: float) -> bool:
    frames = [frame for frame in trace.screencast_frames if frame.page == snapshot.page and frame.time <= end_time]
    earlier_frames = [frame for frame in frames if frame.time <= snapshot.time + SCREENCAST_LAG_MS]
    if len(earlier_frames) == len(frames):
        return False
    if not earlier_frames:
        return True
    difference = ImageChops.difference(
        _load_thumbnail(trace, earlier_frames[-1]), _load_thumbnail(trace, frames[-1])
    ).histogram()
    return sum(difference[_NOISE_THRESHOLD:]) > MIN_CHANGED_PIXEL_RATIO * sum(difference)


def _load_thumbnail(trace: Trace, frame: PageEvent) -> Image.Image:
    with open_archive(trace.path) as archive:
        try:
            image = Image.open(BytesIO(read_resource(archive, frame.text) or b""), formats=("JPEG", "PNG", "WEBP"))
        except Image.DecompressionBombError as error:
            raise ValueError from error
        if image.width * image.height > MAX_IMAGE_PIXELS:
            raise ValueError
        return image.convert("L").resize(_THUMBNAIL_SIZE)
