"""Tests and comparisons of the hosts in URLs."""

import ipaddress
from collections.abc import Sequence
from fnmatch import fnmatchcase
from urllib.parse import urlsplit

LOOPBACK_HOSTS = ("localhost", "127.0.0.1", "::1")
"""The usual names of this machine, which are treated as one host."""


def get_origin(url: str) -> str:
    """Return the scheme, host and port of `url`, without its credentials."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"


def get_port(url: str) -> int:
    parts = urlsplit(url)
    return parts.port or (443 if parts.scheme == "https" else 80)


def is_loopback(url: str) -> bool:
    """Return whether `url` is on a loopback host or has no host, like `about:blank` and file URLs."""
    host = _parse_host(url)
    if host is None:
        return False
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return not host or _is_localhost_name(host)


def is_loopback_server(url: str) -> bool:
    """Return whether `url` is an HTTP(S) URL on a loopback host."""
    return is_host_allowed(url, ["*"]) and is_loopback(url)


def is_host_allowed(url: str, allowed_hosts: Sequence[str]) -> bool:
    """Return whether `url` is an HTTP(S) URL on one of `allowed_hosts`, which are globs with an optional port."""
    host = _parse_host(url)
    if not host or urlsplit(url).scheme not in ("http", "https"):
        return False
    try:
        return matches_host_globs(host, get_port(url), allowed_hosts)
    except ValueError:
        return False


def matches_host_globs(host: str, port: int, globs: Sequence[str]) -> bool:
    host = host.lower().removesuffix(".")
    return bool(host) and any(fnmatchcase(name, glob.lower()) for glob in globs for name in (host, f"{host}:{port}"))


def is_same_server(url: str, other_url: str) -> bool:
    """Return whether both URLs have the same host and port."""
    return _get_canonical_host(url) == _get_canonical_host(other_url) and get_port(url) == get_port(other_url)


def is_same_site(url: str, other_url: str) -> bool:
    """Return whether both hosts end in the same two labels. This errs toward treating a request as first-party."""
    host, other_host = _get_canonical_host(url), _get_canonical_host(other_url)
    if _is_localhost_name(host) and _is_localhost_name(other_host):
        return True
    return host.split(".")[-2:] == other_host.split(".")[-2:]


def _is_localhost_name(host: str) -> bool:
    return host.removesuffix(".").rpartition(".")[2] == "localhost"


def _get_canonical_host(url: str) -> str:
    host = urlsplit(url).hostname or ""
    return "localhost" if host in LOOPBACK_HOSTS else host


def _parse_host(url: str) -> str | None:
    """Return the host of `url`, an empty string if it has none, or None if it is malformed or ambiguous."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return None
    # A browser reads a backslash as a slash, so it would connect to a different host than `urlsplit` reports.
    return None if "\\" in parts.netloc else parts.hostname or ""
