"""A SOCKS proxy that restricts a browser to the allowed hosts and blocks private networks.

Every connection of Chromium passes through it, including those of redirects, frames, workers and WebSockets. The proxy
resolves each host name itself and connects to the address that it checked, which prevents DNS rebinding.
"""

import ipaddress
import selectors
import socket
import socketserver
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from locator_healer.core.urls import matches_host_globs

CONNECT_TIMEOUT_SECONDS = 15
MAX_CONNECTIONS = 256

type IPAddress = ipaddress.IPv4Address | ipaddress.IPv6Address
Network = ipaddress.IPv4Network | ipaddress.IPv6Network

_IPV4_EMBEDDING_NETWORKS = tuple(map(ipaddress.IPv6Network, ("::ffff:0:0/96", "::/96", "64:ff9b::/96")))
_INTERNAL_GLOBAL_NETWORKS = tuple(map(ipaddress.ip_network, (
    "168.63.129.16/32",  # Azure's platform address
    "192.0.0.0/24", "64:ff9b:1::/48", "2002::/16", "fec0::/10",
)))  # fmt: skip
_SUCCESS_REPLY, _NOT_ALLOWED_REPLY = (b"\x05" + status + b"\x00\x01" + bytes(6) for status in (b"\x00", b"\x02"))


@dataclass(frozen=True, slots=True)
class NetworkPolicy:
    hosts: tuple[str, ...]
    private_networks: tuple[Network, ...] = ()
    """The non-public networks to which an allowed host may resolve."""

    def is_address_allowed(self, address: IPAddress) -> bool:
        if any(address in network for network in self.private_networks):
            return True
        if any(address in network for network in _IPV4_EMBEDDING_NETWORKS):
            return self.is_address_allowed(ipaddress.IPv4Address(address.packed[-4:]))
        is_internal = any(address in network for network in _INTERNAL_GLOBAL_NETWORKS)
        return address.is_global and not address.is_multicast and not is_internal

    def resolve_allowed_addresses(self, host: str, port: int) -> list[str]:
        """Return the allowed IP addresses of `host`, or raise PermissionError. A disallowed host is not resolved."""
        if not matches_host_globs(host, port, self.hosts):
            raise PermissionError(f"`{host}` is not in `preview.allowed-hosts`")
        addresses = (str(entry[4][0]) for entry in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))
        allowed_addresses = [address for address in addresses if self.is_address_allowed(ipaddress.ip_address(address))]
        if not allowed_addresses:
            raise PermissionError(f"`{host}` is in a private network, which the operator has not allowed")
        return allowed_addresses


class FilteringProxy(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = MAX_CONNECTIONS

    def __init__(self, policy: NetworkPolicy) -> None:
        super().__init__(("127.0.0.1", 0), _SocksConnectHandler)
        self.policy = policy
        self.connection_slots = threading.BoundedSemaphore(MAX_CONNECTIONS)
        self.refused: dict[str, str] = {}
        """The reason for each blocked host."""

    @property
    def url(self) -> str:
        return f"socks5://127.0.0.1:{self.server_address[1]}"


@contextmanager
def start_proxy(policy: NetworkPolicy) -> Iterator[FilteringProxy]:
    with FilteringProxy(policy) as proxy:
        threading.Thread(target=proxy.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield proxy
        finally:
            proxy.shutdown()


class _SocksConnectHandler(socketserver.BaseRequestHandler):
    """The CONNECT command of SOCKS 5 (RFC 1928)."""

    server: FilteringProxy

    def handle(self) -> None:
        if not self.server.connection_slots.acquire(blocking=False):
            return
        try:
            with suppress(OSError, ValueError), self._open_connection(*self._read_destination()) as remote:
                self.request.sendall(_SUCCESS_REPLY)
                self._relay_traffic(remote)
        finally:
            self.server.connection_slots.release()

    def _read_exactly(self, size: int) -> bytes:
        data: bytes = self.request.recv(size, socket.MSG_WAITALL)
        if len(data) < size:
            raise ConnectionError
        return data

    def _read_destination(self) -> tuple[str, int]:
        self._read_exactly(self._read_exactly(2)[1])
        self.request.sendall(b"\x05\x00")
        _, command, _, address_type = self._read_exactly(4)
        if command != 1:
            raise ConnectionError
        if address_type == 3:
            host = self._read_exactly(self._read_exactly(1)[0]).decode("ascii")
        else:
            host = str(ipaddress.ip_address(self._read_exactly(4 if address_type == 1 else 16)))
        return host, int.from_bytes(self._read_exactly(2))

    def _open_connection(self, host: str, port: int) -> socket.socket:
        try:
            addresses = self.server.policy.resolve_allowed_addresses(host, port)
        except PermissionError as refusal:
            self.server.refused[host] = str(refusal)
            addresses = []
        for address in addresses:
            with suppress(OSError):
                return socket.create_connection((address, port), CONNECT_TIMEOUT_SECONDS)
        self.request.sendall(_NOT_ALLOWED_REPLY)
        raise ConnectionError

    def _relay_traffic(self, remote: socket.socket) -> None:
        with selectors.DefaultSelector() as selector:
            selector.register(self.request, selectors.EVENT_READ, (self.request, remote))
            selector.register(remote, selectors.EVENT_READ, (remote, self.request))
            while True:
                for ready, _ in selector.select():
                    source, target = ready.data
                    if not (data := source.recv(1 << 16)):
                        return
                    target.sendall(data)
