"""A trace is untrusted data."""

import json
import zipfile
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from locator_healer.browser.sandbox import launch_isolated_browser
from locator_healer.core.errors import InputError
from locator_healer.locators.model import Dialect
from locator_healer.traces import archive, index
from locator_healer.traces.dom import expand_snapshot
from locator_healer.traces.freshness import find_final_snapshot, has_changed_since
from locator_healer.traces.index import TraceIndex
from locator_healer.traces.reader import read_trace
from locator_healer.traces.renderer import open_renderer
from tests.support.sites import serve_site

OPTIONS = {"type": "context-options", "version": 8, "options": {}, "browserName": "chromium", "title": "a.js:1 › t"}
CLICK = {"type": "before", "callId": "1", "class": "Frame", "method": "click", "params": {}, "startTime": 100}


def build_snapshot_event(html, url="http://shop.test/"):
    frame = {"pageId": "p", "frameId": "f", "frameUrl": url, "isMainFrame": True, "timestamp": 100}
    fields = {"callId": "1", "phase": "before", "viewport": {"width": 400, "height": 300}, "html": html}
    return {"type": "frame-snapshot", "snapshot": {**frame, **fields}}


def write_trace(path, *events, members=None, compression=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(path, "w", compression) as zip_file:
        for name, lines in {"0-trace.trace": events, **(members or {})}.items():
            zip_file.writestr(name, "\n".join(map(json.dumps, lines)))
    return path


def test_each_invalid_archive_is_reported_with_its_cause(tmp_path, monkeypatch):
    monkeypatch.setattr(archive, "MAX_EVENT_BYTES", 1 << 20)
    monkeypatch.setattr(archive, "MAX_ENTRIES", 5)
    content = write_trace(tmp_path / "good.zip", OPTIONS).read_bytes()
    (tmp_path / "cut.zip").write_bytes(content[:-30])
    write_trace(tmp_path / "huge.zip", OPTIONS, " " * (2 << 20))
    write_trace(tmp_path / "many.zip", OPTIONS, members={f"resources/{n}": () for n in range(5)})
    write_trace(tmp_path / "odd.zip", OPTIONS, compression=zipfile.ZIP_BZIP2)
    write_trace(tmp_path / "old.zip", {**OPTIONS, "version": 5})
    trace_index = TraceIndex(tmp_path)
    assert [header.path.name for header in trace_index.headers] == ["good.zip"]
    assert trace_index.notes == [
        "The trace cut.zip is corrupt (BadZipFile): upload it again.",
        "The events of the trace huge.zip are over the limit of 1 MB. Split the test.",
        "The trace many.zip has more than the limit of 5 entries. Split the test.",
        "The trace odd.zip uses an unsupported compression method. Upload it as Playwright wrote it.",
        "The trace old.zip is too old: record it with Playwright 1.41 or later.",
    ]


def test_a_blob_report_is_extracted_within_its_directory_and_size_limit(tmp_path, monkeypatch):
    inner = write_trace(tmp_path / "inner.bin", OPTIONS)
    with zipfile.ZipFile(tmp_path / "report.zip", "w") as report:
        report.writestr("report.jsonl", "")
        report.writestr("../../out.zip", inner.read_bytes())
    trace_index = TraceIndex(tmp_path)
    assert trace_index.headers[0].path.resolve().parents[1].name.startswith("locator-healer-traces-")
    monkeypatch.setattr(index, "MAX_ARCHIVE_BYTES", 10)
    assert "The traces in report.zip are over the limit" in TraceIndex(tmp_path).notes[0]


@pytest.mark.parametrize(
    "pages",
    [
        [["HTML", {}, [[0, 0]]]],
        [["P", {}, "x"], *(["P", {}, [[1, index]], [[1, index]]] for index in (1, *[0] * 40))],
    ],
    ids=["a loop", "doubling"],
)
def test_a_small_trace_cannot_describe_a_huge_page(tmp_path, pages, monkeypatch):
    monkeypatch.setattr("locator_healer.traces.dom.MAX_NODES", 10_000)
    trace = read_trace(write_trace(tmp_path / "trace.zip", OPTIONS, *map(build_snapshot_event, pages)))
    with pytest.raises(InputError, match="over the limit of 10,000 nodes"):
        expand_snapshot(trace, trace.frames["f"][-1])


JSON = st.recursive(
    st.none() | st.integers(-2, 2) | st.sampled_from(["", "P"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["url", "error"]), inner),
    max_leaves=8,
)


@given(data=st.data())
def test_any_value_in_any_field_is_read_or_refused_as_invalid_input(tmp_path_factory, data):
    events = json.loads(json.dumps([OPTIONS, CLICK, build_snapshot_event(["HTML", {}])]))
    event = data.draw(st.sampled_from([*events, events[-1]["snapshot"]]))
    event[data.draw(st.sampled_from(sorted(event)))] = data.draw(JSON)
    with suppress(InputError):
        trace = read_trace(write_trace(tmp_path_factory.getbasetemp() / "fuzzed.zip", *events))
        for snapshot in trace.iter_snapshots():
            assert all(node[0] < index for index, node in enumerate(expand_snapshot(trace, snapshot).nodes))


@pytest.mark.parametrize(("duration", "stale"), [(50, False), (900, True)])
def test_a_snapshot_from_before_the_page_had_loaded_is_stale(tmp_path, duration, stale):
    request = {"method": "GET", "url": "http://shop.test/api/cart", "headers": []}
    timing = {"pageref": "p", "_monotonicTime": 10, "time": duration, "_resourceType": "fetch"}
    members = {
        "0-trace.network": [{"snapshot": {"request": request, "response": {"status": 200, "content": {}}, **timing}}],
        "test.trace": [{"type": "before", "title": "After Hooks", "startTime": 5000}],
    }
    trace = read_trace(
        write_trace(tmp_path / "trace.zip", OPTIONS, CLICK, build_snapshot_event(["HTML"]), members=members)
    )
    assert has_changed_since(trace, find_final_snapshot(trace, trace.calls[0]), trace.calls[0]) is stale


def test_a_snapshot_runs_no_script_and_sends_no_request(tmp_path):
    with serve_site({}) as site, launch_isolated_browser() as (browser, _):
        script = "document.title = 'ran'"
        body = [
            ["SCRIPT", {}, script],
            ["IMG", {"src": f"{site.url}/image", "onerror": script}],
            ["svg", {"onload": script}, ["script", {}, script]],
            ["IFRAME", {"srcdoc": f"<script>top.{script}</script>", "src": f"{site.url}/frame"}],
            ["LINK", {"rel": "stylesheet", "href": f"{site.url}/style"}],
            ["META", {"http-equiv": "refresh", "content": f"0;{site.url}/refresh"}],
            ["INPUT", {"__playwright_value_": "typed"}],
        ]
        trace = read_trace(
            write_trace(tmp_path / "t.zip", OPTIONS, build_snapshot_event(["HTML", {}, ["BODY", {}, *body]], site.url))
        )
        with open_renderer(browser, trace, Dialect()) as renderer:
            page = renderer.render_snapshot(trace.frames["f"][0]).page
            assert page.evaluate("() => [document.title, document.querySelector('input').value]") == ["", ""]
    assert site.requests == []
