"""The contents of a trace. Times are milliseconds on the monotonic clock of the recording machine."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from locator_healer.core.locations import SourceLocation
from locator_healer.core.observation import NetworkActivity, PageError, Request


@dataclass(slots=True)
class TraceCall:
    """One message of Playwright's protocol, such as `Frame.click`."""

    id: str
    target: str
    method: str
    params: Mapping[str, Any] = field(repr=False)
    start: float = 0
    end: float | None = None
    """None if the test timeout interrupted the call."""
    error: str = ""
    page: str = ""
    stack: tuple[SourceLocation, ...] = ()
    """Innermost first, with the recording machine's paths."""

    @property
    def selector(self) -> str:
        return str(self.params.get("selector") or "")

    @property
    def failed(self) -> bool:
        return bool(self.error) or self.end is None


@dataclass(frozen=True, slots=True)
class FrameSnapshot:
    call: str
    phase: str
    """`before`, `action` or `after`."""
    page: str
    frame: str
    url: str
    time: float
    main: bool
    viewport: tuple[int, int]
    index: int
    """The index among the snapshots of its frame, which reference one another by offset."""
    event: bytes = field(repr=False)
    """The unparsed JSON line, since most snapshots are never read."""


@dataclass(frozen=True, slots=True)
class HttpExchange:
    """A request with its response or failure."""

    method: str
    url: str
    kind: str
    page: str
    frame: str
    start: float
    end: float | None
    status: int | None
    failure: str
    redirect: str
    content_type: str
    body: str
    """The archive member that contains the response body, if any."""


@dataclass(frozen=True, slots=True)
class PageEvent:
    """An uncaught exception, with its message as `text`, or a screencast frame, with its archive member as `text`."""

    page: str
    time: float
    text: str
    source_url: str = ""


@dataclass(slots=True)
class Trace:
    path: Path
    title: str = ""
    """`file:line › suite › test`, where the file is relative to the project's test directory."""
    browser: str = ""
    options: Mapping[str, Any] = field(default_factory=dict, repr=False)
    test_id_attribute: str = ""
    calls: list[TraceCall] = field(default_factory=list)
    frames: dict[str, list[FrameSnapshot]] = field(default_factory=dict)
    exchanges: list[HttpExchange] = field(default_factory=list)
    page_errors: list[PageEvent] = field(default_factory=list)
    screencast_frames: list[PageEvent] = field(default_factory=list)
    failed: bool = False
    last_time: float = 0
    secrets: set[str] = field(default_factory=set, repr=False)

    def iter_snapshots(self) -> Iterator[FrameSnapshot]:
        for snapshots in self.frames.values():
            yield from snapshots

    def get_snapshots(self, call: TraceCall) -> list[FrameSnapshot]:
        """Return the main-frame snapshots of `call`, oldest first."""
        snapshots = (snapshot for snapshot in self.iter_snapshots() if snapshot.call == call.id and snapshot.main)
        return sorted(snapshots, key=lambda snapshot: snapshot.time)

    def get_end_time(self, call: TraceCall) -> float:
        return self.last_time if call.end is None else call.end

    def get_network_activity(self, snapshot: FrameSnapshot, now: float) -> NetworkActivity:
        """Return the requests and errors of the page of `snapshot` as of the time `now`."""
        page = snapshot.page
        exchanges = [exchange for exchange in self.exchanges if exchange.page == page and exchange.start <= now]
        redirect_sources = {exchange.redirect: exchange.url for exchange in exchanges if exchange.redirect}
        requests = []
        for exchange in exchanges:
            pending = exchange.end is None or exchange.end > now
            request = Request(
                exchange.method,
                exchange.url,
                exchange.kind,
                age=(now - exchange.start) / 1000,
                pending=pending,
                status=None if pending and exchange.end is not None else exchange.status,
                failure="" if pending else exchange.failure,
                redirected_from=redirect_sources.get(exchange.url, ""),
                main_frame=exchange.frame == snapshot.frame,
            )
            requests.append(request)
        errors = (
            PageError(error.text, (now - error.time) / 1000, error.source_url)
            for error in self.page_errors
            if error.page == page and error.time <= now
        )
        return NetworkActivity(snapshot.url, tuple(requests), tuple(errors))
