"""Playwright's additions to the protocol of `probe_messages.py`. `js/payloads.d.ts` declares the same types."""

from pathlib import Path
from typing import Any

from locator_healer.core.observation import NetworkActivity
from locator_healer.runners.probe_messages import ProbeMessage, ProbeTest, TestEnded

type CallParams = dict[str, Any]
"""The parameters of a call in Playwright's own protocol, which vary by method and release."""


class PlaywrightOptions(ProbeMessage):
    arguments: tuple[str, ...]
    """Appended to Playwright's command line."""
    typed_parameters: dict[str, str]
    """For each protocol method that types, the parameter that holds the text."""


class PlaywrightLink(ProbeMessage):
    method: str
    selector: str
    """Of the whole chain, up to and including this call."""
    stack: tuple[str, ...]


class PlaywrightStep(PlaywrightLink):
    links: tuple[PlaywrightLink, ...]
    """The calls that built the locator. Empty if the test passed a selector directly to the method."""
    params: CallParams


class PlaywrightProject(ProbeMessage):
    name: str
    dependencies: tuple[str, ...]
    browser: str
    base_url: str | None = None
    test_id_attribute: str | None = None


class PlaywrightConfigured(ProbeMessage):
    root_directory: Path
    version: str | None = None
    starts_server: bool
    projects: tuple[PlaywrightProject, ...]


class PlaywrightTestDeclared(ProbeMessage):
    test: ProbeTest
    file: str
    tags: tuple[str, ...]
    serial_depth: int | None


class PlaywrightTestEnded(TestEnded):
    raw_status: str
    """Playwright's own status. Unlike `status`, it ignores `test.fail()`."""


class PlaywrightFingerprint(ProbeMessage):
    test: ProbeTest
    selector: str
    fingerprint: Any


class PlaywrightNetworkActivity(ProbeMessage):
    test_id: str
    activity: NetworkActivity
