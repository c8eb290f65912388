"""Cypress's additions to the protocol of `probe_messages.py`. `js/payloads.d.ts` declares the same types."""

from pathlib import Path
from typing import Any

from locator_healer.runners.probe_messages import ProbeMessage, ProbeTest, TestEnded


class CypressOptions(ProbeMessage):
    specs: tuple[Path, ...]
    browser: str
    browser_arguments: tuple[str, ...]
    browser_probe_path: Path
    devtools_port: int
    config_overrides: dict[str, Any]
    locator_commands: frozenset[str]
    action_commands: frozenset[str]
    """Those that act on an element or navigate."""
    typing_commands: frozenset[str]


class CypressCall(ProbeMessage):
    name: str
    args: list[Any]
    """A regular expression is `{"$pattern": [source, flags]}`, and a function or an element is `{}`."""
    stack: str = ""


class CypressChain(ProbeMessage):
    calls: tuple[CypressCall, ...]
    """The queries that find the elements."""
    following: tuple[CypressCall, ...]
    """The rest of the chain, which receives the elements."""
    stack: str = ""
    passes_without_element: bool = False
    has_subject: bool = False
    """True if the first query starts from a previous subject, and not from `cy`."""
    fingerprint: Any = None


class CypressPageError(ProbeMessage):
    message: str
    source_url: str
    time_ms: float


class CypressApplicationState(ProbeMessage):
    """Times are Unix times."""

    url: str
    reset_time_ms: float
    """When test isolation last blanked the page."""
    capture_time_ms: float
    errors: tuple[CypressPageError, ...]
    visits: tuple[tuple[str, str | None], ...]
    """The requested and the final URL of each `cy.visit`."""
    stubbed_requests: tuple[str, ...]
    """As `METHOD URL`."""


class CypressScreenshot(ProbeMessage):
    """A PNG of Cypress's whole window. Boxes are left, top, right and bottom in its pixels."""

    base64: str
    application_box: tuple[int, int, int, int]
    frame_box: tuple[int, int, int, int]
    frame_size: tuple[int, int]
    """In CSS pixels."""


class CypressConfigured(ProbeMessage):
    base_url: str | None = None
    downloads_directory: Path


class CypressBundleBuilt(ProbeMessage):
    project_root: Path
    working_directory: Path
    entry_path: Path
    bundle_path: Path


class CypressTestDeclared(ProbeMessage):
    test: ProbeTest
    tags: tuple[str, ...]
    is_isolated: bool


class CypressSpecLoaded(ProbeMessage):
    spec: str
    tests: tuple[CypressTestDeclared, ...]
    target_id: str
    """The DevTools ID of the browser tab."""


class CypressTestEnded(TestEnded):
    steps: tuple[CypressChain, ...]
    last_command: str = ""
    application: CypressApplicationState | None = None
    """At the time of the failure. None unless the test failed."""


class CypressFile(ProbeMessage):
    directory: Path
    name: str


class CypressFileWrite(CypressFile):
    id: str
    base64: str
    flag: str


class CypressDownload(ProbeMessage):
    id: str
    path: Path
