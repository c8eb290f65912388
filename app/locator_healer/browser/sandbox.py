"""Launches an isolated Chromium for untrusted pages."""

import math
import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import psutil
from playwright import sync_api

from locator_healer.browser.chromium import launch_chromium
from locator_healer.browser.proxy import FilteringProxy, NetworkPolicy, start_proxy

NO_NETWORK = NetworkPolicy(hosts=())
KILL_GRACE_SECONDS = 10

# Playwright sends TCP through the proxy, loopback included, and disables Chromium's DNS lookups. That leaves UDP.
_DISABLE_UDP_ARGUMENTS = (
    "--disable-quic",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
)


@contextmanager
def launch_isolated_browser(
    policy: NetworkPolicy = NO_NETWORK, *, sandbox: bool = False, deadline: float = math.inf
) -> Iterator[tuple[sync_api.Browser, FilteringProxy]]:
    """Yield a browser whose connections `policy` filters, and its proxy.

    The browser is killed `KILL_GRACE_SECONDS` after `deadline`, because a page in an infinite loop never responds.
    """
    sandbox = sandbox and os.geteuid() != 0  # Chromium has no sandbox for root
    with (
        start_proxy(policy) as proxy,
        launch_chromium(
            proxy={"server": proxy.url, "bypass": "<-loopback>"}, args=_DISABLE_UDP_ARGUMENTS, chromium_sandbox=sandbox
        ) as browser,
    ):
        processes = browser.new_browser_cdp_session().send("SystemInfo.getProcessInfo")["processInfo"]
        process = psutil.Process(next(info["id"] for info in processes if info["type"] == "browser"))
        watchdog = threading.Timer(
            min(deadline + KILL_GRACE_SECONDS - time.monotonic(), threading.TIMEOUT_MAX), _kill_process, [process]
        )
        watchdog.start()
        try:
            yield browser, proxy
        finally:
            watchdog.cancel()


def _kill_process(process: psutil.Process) -> None:
    with suppress(psutil.Error):
        process.kill()
