"""Reads the trace formats of Playwright 1.41 and later (format versions 6 to 10) into a `Trace`."""

import json
import re
import zipfile
from collections.abc import Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

from locator_healer.core.errors import InputError
from locator_healer.core.locations import SourceLocation
from locator_healer.core.redaction.candidates import find_call_secrets
from locator_healer.traces.archive import open_archive
from locator_healer.traces.model import FrameSnapshot, HttpExchange, PageEvent, Trace, TraceCall
from locator_healer.traces.secrets import find_exchange_secrets, find_snapshot_secrets

MIN_FORMAT_VERSION = 6
MAX_EVENTS = 1_000_000
MAX_EVENT_LINE_BYTES = 32 << 20

type _Event = Mapping[str, Any]
_RUNNER_EVENT_FILE = "test.trace"
_SCRIPT_URL = re.compile(r"(https?://\S+?):\d+:\d+")
_KINDS_BY_TYPE = (
    ("css", "stylesheet"), ("script", "script"), ("image/", "image"), ("font", "font"),
    ("video/", "media"), ("audio/", "media"),
)  # fmt: skip
_KINDS_BY_DESTINATION = {"iframe": "document", "frame": "document", "style": "stylesheet", "empty": "fetch"}


def read_trace_header(path: Path) -> Trace:
    """Read only the title and options, which are in the first event. The title is empty if `path` is no test trace."""
    trace = Trace(path)
    with open_archive(path) as archive:
        for name in _list_members(archive, ".trace"):
            for _, event in islice(_iter_events(archive, name), 1):
                if event["type"] == "context-options":
                    _read_options(trace, event)
    return trace


def read_trace(path: Path) -> Trace:
    trace = Trace(path)
    with open_archive(path) as archive:
        for name in _list_members(archive, ".trace"):
            if name == _RUNNER_EVENT_FILE:
                _read_runner_events(trace, archive)
            else:
                _read_context_events(trace, archive, name)
        for name in _list_members(archive, ".network"):
            for _, event in _iter_events(archive, name):
                trace.exchanges.append(_parse_exchange(event["snapshot"]))
                trace.secrets.update(find_exchange_secrets(event["snapshot"]))
        trace.secrets.update(find_snapshot_secrets(trace))
    trace.calls.sort(key=lambda call: call.start)
    trace.exchanges.sort(key=lambda exchange: exchange.start)
    trace.secrets.discard("")
    return trace


def _list_members(archive: zipfile.ZipFile, suffix: str) -> list[str]:
    return sorted({name for name in archive.namelist() if name.endswith(suffix) and "/" not in name})


def _iter_events(archive: zipfile.ZipFile, name: str) -> Iterator[tuple[bytes, _Event]]:
    with archive.open(name) as stream:
        for count, line in enumerate(iter(lambda: stream.readline(MAX_EVENT_LINE_BYTES), b"")):
            if count >= MAX_EVENTS or len(line) >= MAX_EVENT_LINE_BYTES:
                limits = f"{MAX_EVENTS:,} events of {MAX_EVENT_LINE_BYTES >> 20} MB"
                raise InputError(f"The trace {Path(archive.filename or '').name} is over the limit of {limits}.")
            if line.strip():
                yield line, json.loads(line)


def _read_runner_events(trace: Trace, archive: zipfile.ZipFile) -> None:
    """Read whether the test failed and when an unfinished call was interrupted, which only `test.trace` records."""
    for _, event in _iter_events(archive, _RUNNER_EVENT_FILE):
        trace.failed |= event["type"] == "error"
        if event["type"] == "before" and event.get("title", event.get("apiName")) == "After Hooks":
            trace.last_time = float(event["startTime"])


def _read_context_events(trace: Trace, archive: zipfile.ZipFile, name: str) -> None:
    calls: dict[str, TraceCall] = {}
    for line, event in _iter_events(archive, name):
        match event["type"]:
            case "context-options":
                _read_options(trace, event)
            case "before":
                call = TraceCall(str(event["callId"]), str(event["class"]), str(event["method"]), dict(event["params"]))
                call.start, call.page = float(event["startTime"]), str(event.get("pageId", ""))
                calls[call.id] = call
                trace.secrets.update(find_call_secrets(call.method, call.params))
            case "after" if event["callId"] in calls:
                _finish_call(calls[event["callId"]], event)
            case "frame-snapshot":
                snapshot = _add_snapshot(trace, event["snapshot"], line)
                if snapshot.call in calls:
                    calls[snapshot.call].page = snapshot.page
            case "screencast-frame":
                trace.screencast_frames.append(
                    PageEvent(str(event["pageId"]), float(event["timestamp"]), get_member_name(event))
                )
            case "event" if event.get("method") == "pageError":
                trace.page_errors.append(_parse_page_error(event))
    stacks = _read_stacks(archive, name.removesuffix(".trace") + ".stacks")
    for call in calls.values():
        call.stack = stacks.get(call.id, stacks.get(call.id.removeprefix("call@"), ()))
        trace.last_time = max(trace.last_time, call.start)
    trace.calls.extend(calls.values())


def _read_options(trace: Trace, event: _Event) -> None:
    if int(event["version"]) < MIN_FORMAT_VERSION:
        raise InputError(f"The trace {trace.path.name} is too old: record it with Playwright 1.41 or later.")
    trace.title = trace.title or str(event.get("title", ""))
    trace.secrets.update(find_call_secrets("newContext", event["options"]))
    if event.get("browserName") and not trace.browser:
        trace.browser, trace.options = str(event["browserName"]), dict(event["options"])
        trace.test_id_attribute = str(event.get("testIdAttributeName", ""))


def _finish_call(call: TraceCall, event: _Event) -> None:
    call.end = float(event["endTime"])
    if event.get("error"):
        call.error = str(event["error"].get("message") or "Failed")
    elif call.method == "expect" and (event.get("result") or {}).get("matches") == bool(call.params.get("isNot")):
        call.error = "Expect failed"  # version 6 records no error for it


def _add_snapshot(trace: Trace, fields: _Event, line: bytes) -> FrameSnapshot:
    history = trace.frames.setdefault(str(fields["frameId"]), [])
    phase = str(fields.get("phase") or fields.get("snapshotName", "")).partition("@")[0]
    snapshot = FrameSnapshot(
        call=str(fields.get("callId", "")),
        phase="action" if phase == "input" else phase,
        page=str(fields["pageId"]),
        frame=str(fields["frameId"]),
        url=str(fields["frameUrl"]),
        time=float(fields["timestamp"]),
        main=bool(fields["isMainFrame"]),
        viewport=(int(fields["viewport"]["width"]), int(fields["viewport"]["height"])),
        index=len(history),
        event=line,
    )
    history.append(snapshot)
    return snapshot


def _parse_page_error(event: _Event) -> PageEvent:
    params = event["params"]
    error = params["error"].get("error") or {}
    script = _SCRIPT_URL.search(str(error.get("stack", "")))
    page = event.get("pageId") or params["page"]["guid"]
    return PageEvent(str(page), float(event["time"]), str(error.get("message", "")), script[1] if script else "")


def _read_stacks(archive: zipfile.ZipFile, name: str) -> dict[str, tuple[SourceLocation, ...]]:
    if name not in archive.NameToInfo:
        return {}
    return {
        str(call): tuple(
            SourceLocation(str(table["files"][file]), int(line), int(column)) for file, line, column, *_ in frames
        )
        for _, table in _iter_events(archive, name)
        for call, frames in table["stacks"]
    }


def get_member_name(resource: _Event) -> str:
    """Return the archive member of `resource`. Older traces identify it by its hash, newer ones by its path."""
    digest = resource.get("sha1") or resource.get("_sha1")
    return f"resources/{digest}" if digest else str(resource.get("file") or resource.get("_file") or "")


def _parse_exchange(entry: _Event) -> HttpExchange:
    request, response = entry["request"], entry["response"]
    start, duration, status = float(entry["_monotonicTime"]), float(entry["time"]), int(response["status"])
    failure = str(response.get("_failureText") or "")
    content_type = str(response["content"].get("mimeType", ""))
    return HttpExchange(
        method=str(request["method"]),
        url=str(request["url"]),
        kind=str(entry.get("_resourceType") or _infer_resource_type(request, content_type)),
        page=str(entry.get("pageref", "")),
        frame=str(entry.get("_frameref", "")),
        start=start,
        end=start + max(duration, 0) if duration >= 0 or status > 0 or failure else None,
        status=status if status > 0 else None,
        failure=failure,
        redirect=str(response.get("redirectURL", "")),
        content_type=content_type,
        body=get_member_name(response["content"]),
    )


def _infer_resource_type(request: _Event, content_type: str) -> str:
    """Infer the resource type from the headers of `request`, for older traces that do not record it."""
    headers = {str(header["name"]).lower(): str(header["value"]) for header in request["headers"]}
    if "event-stream" in content_type:
        return "eventsource"
    if destination := headers.get("sec-fetch-dest"):
        return _KINDS_BY_DESTINATION.get(destination, destination)
    if "upgrade-insecure-requests" in headers:
        return "document"
    media_types = headers.get("accept", "").partition(",")[0] + content_type
    return next((kind for keyword, kind in _KINDS_BY_TYPE if keyword in media_types), "fetch")
