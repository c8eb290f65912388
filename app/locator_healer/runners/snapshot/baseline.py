"""Builds a baseline from the traces of a passing run, whose snapshots mark the target element of each step."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from playwright import sync_api

from locator_healer.baseline.redaction import redact_fingerprint
from locator_healer.baseline.storage import Baseline, BaselineEntry, Fingerprint
from locator_healer.browser.observer import build_fingerprint_script, parse_fingerprint
from locator_healer.browser.sandbox import launch_isolated_browser
from locator_healer.core.errors import InputError
from locator_healer.core.redaction import Redactor
from locator_healer.locators.model import Dialect
from locator_healer.locators.selectors import parse_selector
from locator_healer.logs.model import Failure
from locator_healer.source.files import SourceFiles
from locator_healer.traces.dom import expand_snapshot
from locator_healer.traces.index import TraceIndex
from locator_healer.traces.model import FrameSnapshot, Trace
from locator_healer.traces.paths import TracePathResolver
from locator_healer.traces.reader import read_trace
from locator_healer.traces.renderer import open_renderer


def build_baseline_from_traces(
    trace_index: TraceIndex, files: SourceFiles, failures: Sequence[Failure] = (), secrets: Iterable[str] = ()
) -> Baseline:
    """Build a baseline for the tests of `failures`, or for all tests if it is empty. Failed traces are skipped."""
    path_resolver = TracePathResolver(files)
    if trace_index.notes and not trace_index.headers:
        raise InputError(trace_index.notes[0])
    headers = (
        [header for failure in failures for header in trace_index.find_candidates(failure)]
        if failures
        else trace_index.headers
    )
    if not headers:
        return Baseline()
    fingerprint_cache: dict[bytes, Fingerprint | None] = {}
    redactor = Redactor(secrets)
    with launch_isolated_browser() as (browser, _):
        traces = map(read_trace, dict.fromkeys(header.path for header in headers))
        return Baseline(
            entry
            for trace in traces
            if not trace.failed
            for entry in _read_entries(browser, trace, path_resolver, fingerprint_cache, redactor)
        )


def _read_entries(
    browser: sync_api.Browser,
    trace: Trace,
    path_resolver: TracePathResolver,
    fingerprint_cache: dict[bytes, Fingerprint | None],
    redactor: Redactor,
) -> Iterator[BaselineEntry]:
    test, usage_counts = path_resolver.resolve_test(trace), Counter[str]()
    redactor.add_secrets(*trace.secrets)
    with open_renderer(browser, trace, Dialect()) as renderer:
        for call in (call for call in trace.calls if call.selector):
            occurrence = usage_counts[call.selector]
            usage_counts[call.selector] += 1
            # An action's element is marked just before it is acted on, and an assertion's once it has passed.
            phase = "after" if call.method == "expect" else "action"
            snapshot = next((snapshot for snapshot in trace.get_snapshots(call) if snapshot.phase == phase), None)
            if snapshot is None or call.failed:
                continue
            key = _compute_cache_key(trace, snapshot, call.selector)
            if key not in fingerprint_cache:
                targets = renderer.render_snapshot(snapshot).targets
                serialized = targets.evaluate(build_fingerprint_script()) if targets else None
                fingerprint_cache[key] = (
                    redact_fingerprint(parse_fingerprint(serialized), redactor) if serialized else None
                )
            if fingerprint := fingerprint_cache[key]:
                yield BaselineEntry(test, parse_selector(call.selector), occurrence, fingerprint)


def _compute_cache_key(trace: Trace, snapshot: FrameSnapshot, selector: str) -> bytes:
    """Hash the DOM and `selector`, so that the first steps, which tests often share, are rendered only once."""
    frame_event = snapshot.event if "enter-frame" in selector else b""
    return hashlib.sha256(ascii((selector, expand_snapshot(trace, snapshot).nodes)).encode() + frame_event).digest()
