"""The host comparisons that decide where a test may act."""

import pytest

from locator_healer.core.urls import is_loopback, is_loopback_server, is_same_server, is_same_site


@pytest.mark.parametrize(
    ("url", "expected_loopback", "expected_server"),
    [
        ("http://localhost", True, True),
        ("http://LOCALHOST.:3000/", True, True),
        ("http://app.localhost:1", True, True),
        ("http://127.0.0.2/", True, True),
        ("http://[::1]/", True, True),
        ("about:blank", True, False),
        ("file:///index.html", True, False),
        ("https://localhost.example", False, False),
        ("https://127.0.0.1.example", False, False),
        ("https://shop.example\\@localhost/", False, False),
        ("http://[::1", False, False),
    ],
)
def test_loopback(url, expected_loopback, expected_server):
    assert (is_loopback(url), is_loopback_server(url)) == (expected_loopback, expected_server)


@pytest.mark.parametrize(
    ("url", "other_url", "expected_server", "expected_site"),
    [
        ("http://localhost:80/a", "http://127.0.0.1/b", True, True),
        ("http://[::1]:3000", "http://localhost:4000", False, True),
        ("http://api.localhost", "http://127.0.0.1", False, True),
        ("https://api.shop.example", "https://www.shop.example", False, True),
        ("https://shop.example", "https://other.example", False, False),
        ("https://shop.example", "http://localhost", False, False),
    ],
)
def test_same_server_and_site(url, other_url, expected_server, expected_site):
    assert (is_same_server(url, other_url), is_same_site(url, other_url)) == (expected_server, expected_site)
