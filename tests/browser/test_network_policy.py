"""The network policy of the isolated browser. Every server is started by the test, on loopback."""

import select
import socket
from ipaddress import ip_address, ip_network

import pytest
from playwright import sync_api

from locator_healer.browser.proxy import NetworkPolicy
from locator_healer.browser.sandbox import launch_isolated_browser
from locator_healer.core.urls import is_host_allowed
from locator_healer.runners.replay.preview import open_preview
from locator_healer.runners.replay.target import PreviewSession, ReplayTarget
from tests.support.app.server import wait_until
from tests.support.sites import serve_site

LOOPBACK = (ip_network("127.0.0.1/32"),)
REQUEST_KINDS = ("image", "fetch", "redirect", "frame", "worker", "socket", "beacon", "popup")
SEND_EVERY_REQUEST_KIND = """async (other) => {
  const waitForEvent = (target, ...types) =>
    new Promise((resolve) => types.forEach((type) => target.addEventListener(type, resolve)));
  const addElement = (tag, path) =>
    document.body.appendChild(Object.assign(document.createElement(tag), { src: other + path }));
  const script = `fetch('${other}/worker').catch(() => {}).then(() => postMessage(0))`;
  navigator.sendBeacon(`${other}/beacon`);
  open(`${other}/popup`);
  await Promise.allSettled([
    waitForEvent(addElement('img', '/image'), 'load', 'error'),
    waitForEvent(addElement('iframe', '/frame'), 'load'),
    fetch(`${other}/fetch`),
    fetch('/away'),
    waitForEvent(new Worker(URL.createObjectURL(new Blob([script]))), 'message'),
    waitForEvent(new WebSocket(`${other.replace('http', 'ws')}/socket`), 'close'),
  ]);
}"""
GATHER_ICE_CANDIDATES = """async (port) => {
  const peer = new RTCPeerConnection({ iceServers: [{ urls: `stun:127.0.0.1:${port}` }] });
  peer.createDataChannel('');
  const gathered = new Promise((done) => (peer.onicecandidate = (event) => event.candidate || done()));
  await peer.setLocalDescription();
  await Promise.race([gathered, new Promise((done) => setTimeout(done, 2000))]);
}"""


class CatchAllPages(dict):
    def get(self, path, _):
        return (200, {}, "")


def get_host(site):
    return site.url.removeprefix("http://")


@pytest.fixture(scope="module")
def isolated_browser():
    with launch_isolated_browser() as browser_and_proxy:
        yield browser_and_proxy


@pytest.fixture
def sites():
    with serve_site(CatchAllPages()) as other:
        pages = {"/": "<body>", "/away": (302, {"Location": f"{other.url}/redirect"}, "")}
        with serve_site(pages) as preview:
            yield preview, other


@pytest.fixture
def open_page(isolated_browser, sites):
    def open_with_policy(policy, session=None):
        browser, proxy = isolated_browser
        proxy.policy = policy
        return open_preview(browser, ReplayTarget(sites[0].url, policy, session or PreviewSession()), {})

    return open_with_policy


def test_a_page_reaches_another_host_only_if_that_is_allowed(open_page, sites):
    preview, other = sites
    with open_page(NetworkPolicy((get_host(preview),), LOOPBACK)) as page:
        page.goto(preview.url)
        page.evaluate(SEND_EVERY_REQUEST_KIND, other.url)
        with pytest.raises(sync_api.Error):
            page.request.get(other.url)
        with pytest.raises(sync_api.Error):
            page.goto(f"{preview.url}/away")
    assert other.requests == []

    with open_page(NetworkPolicy((get_host(preview), get_host(other)), LOOPBACK)) as page:
        page.goto(preview.url)
        page.evaluate(SEND_EVERY_REQUEST_KIND, other.url)
        wait_until(lambda: {request.path[1:] for request in other.requests} >= set(REQUEST_KINDS) - {"beacon"}, 60)


def test_an_allowed_host_in_a_private_network_is_blocked_by_default(open_page, isolated_browser, sites):
    preview, _ = sites
    localhost_url = preview.url.replace("127.0.0.1", "localhost")
    for url in (preview.url, localhost_url):
        with open_page(NetworkPolicy(("127.0.0.1", "localhost"))) as page:
            with pytest.raises(sync_api.Error):
                page.goto(url)
            with pytest.raises(sync_api.Error):
                page.request.get(url)
    assert preview.requests == []
    assert "private network" in isolated_browser[1].refused["localhost"]


def test_webrtc_does_not_bypass_the_proxy(open_page, sites):
    preview, _ = sites
    with (
        socket.socket(type=socket.SOCK_DGRAM) as listener,
        open_page(NetworkPolicy((get_host(preview),), LOOPBACK)) as page,
    ):
        listener.bind(("127.0.0.1", 0))
        page.goto(preview.url)
        page.evaluate(GATHER_ICE_CANDIDATES, listener.getsockname()[1])
        assert select.select([listener], [], [], 0)[0] == []


def test_the_session_is_sent_only_to_the_preview_and_does_not_persist(open_page, sites):
    preview, other = sites
    policy = NetworkPolicy(("127.0.0.1",), LOOPBACK)
    with open_page(policy, PreviewSession({"sid": "c00kie"}, {"X-Bypass": "let-me-in"}, {"token": "st0red"})) as page:
        page.goto(preview.url)
        assert page.evaluate("localStorage.token") == "st0red"
        page.goto(f"{preview.url}/away")
        assert page.evaluate("localStorage.token") is None
    headers = preview.requests[-1].headers if preview.requests[-1].path == "/away" else preview.requests[-2].headers
    assert (headers["X-Bypass"], headers["Cookie"]) == ("let-me-in", "sid=c00kie")
    assert other.requests and not any("X-Bypass" in request.headers for request in other.requests)

    with open_page(policy) as page:
        page.goto(preview.url)
        assert page.evaluate("[document.cookie, localStorage.length]") == ["", 0]


@pytest.mark.parametrize(
    "address",
    [
        "127.0.0.2", "0.0.0.0", "10.1.2.3", "172.16.0.1", "192.168.1.1", "169.254.0.1", "100.64.0.1", "224.0.0.1",
        "::1", "::", "fe80::1", "fc00::1", "::ffff:10.1.2.3", "64:ff9b::a01:203", "2002:a01:203::1",
    ],
)  # fmt: skip
def test_a_non_public_address_is_blocked(address):
    assert not NetworkPolicy(("*",), LOOPBACK).is_address_allowed(ip_address(address))


def test_a_public_address_or_one_in_private_networks_is_allowed():
    policy = NetworkPolicy(("*",), (ip_network("10.1.0.0/16"),))
    assert all(
        policy.is_address_allowed(ip_address(address))
        for address in ("11.0.0.1", "2600::1", "10.1.2.3", "::ffff:10.1.2.3")
    )
    assert not policy.is_address_allowed(ip_address("10.2.0.1"))


@pytest.mark.parametrize(
    ("url", "allowed"),
    [
        ("https://pr-7.preview.test/cart", True),
        ("https://PR-7.Preview.test./", True),
        ("http://staging.test:8080", True),
        ("http://staging.test:9090", False),
        ("https://preview.test.other.test", False),
        ("https://pr-7.preview.test@other.test", False),
        ("https://other.test\\@pr-7.preview.test", False),
        ("https://other.test/pr-7.preview.test", False),
        ("file://pr-7.preview.test/", False),
        ("https://[", False),
    ],
)
def test_allowed_hosts(url, allowed):
    assert is_host_allowed(url, ["*.preview.test", "staging.test:8080"]) is allowed
