"""The loopback HTTP server through which a probe inside a runner sends requests to the healer.

A probe starts an exchange by posting `{"topic", "body"}`. Each reply is either `{"response"}`, which ends the exchange,
or `{"exchangeId", "command", "argument"}`, to which the probe posts `{"exchangeId", "value" or "error"}`.
"""

import itertools
import json
import secrets
import threading
from collections.abc import Callable, Mapping
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from queue import SimpleQueue
from typing import Any, Self

from locator_healer.browser.page import PageGoneError

type SendCommand = Callable[[str, Any], Any]
"""Makes the probe execute a command with an argument, and returns its value or raises PageGoneError."""
type TopicHandler = Callable[[Any, SendCommand], Any]
type _Frame = dict[str, Any]

_SHUTDOWN_POLL_SECONDS = 0.02
_RUNNER_EXITED = {"error": "The test runner has exited."}


class _Exchange:
    def __init__(self, exchange_id: int) -> None:
        self.id = exchange_id
        self.to_probe: SimpleQueue[_Frame] = SimpleQueue()
        self.from_probe: SimpleQueue[_Frame] = SimpleQueue()

    def send_command(self, command: str, argument: Any) -> Any:
        self.to_probe.put({"exchangeId": self.id, "command": command, "argument": argument})
        result = self.from_probe.get()
        if result is _RUNNER_EXITED:
            self.from_probe.put(_RUNNER_EXITED)  # Later commands must fail too, and not block.
        if "error" in result:
            raise PageGoneError(result["error"])
        return result.get("value")


class Bridge:
    """Serves inside a `with` block. If a handler raises, `failed` is set, and the error is re-raised on exit."""

    def __init__(self, handlers: Mapping[str, TopicHandler]) -> None:
        self.failed = threading.Event()
        self._handlers = handlers
        self._error: Exception | None = None
        self._exchanges: dict[int, _Exchange] = {}
        self._exchange_ids = itertools.count()
        self._server = _BridgeServer(f"/{secrets.token_urlsafe()}", self._dispatch_frame)
        self.url = f"http://127.0.0.1:{self._server.server_port}{self._server.secret_path}"

    def __enter__(self) -> Self:
        threading.Thread(target=self._server.serve_forever, args=(_SHUTDOWN_POLL_SECONDS,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.shutdown()
        self._server.server_close()
        for exchange in list(self._exchanges.values()):
            exchange.from_probe.put(_RUNNER_EXITED)
        if self._error:
            raise self._error

    def _dispatch_frame(self, frame: _Frame) -> _Frame:
        """Pass `frame` to its exchange, or start one, and block until that exchange has a reply."""
        if "exchangeId" in frame:
            exchange = self._exchanges[frame["exchangeId"]]
            exchange.from_probe.put(frame)
        else:
            exchange = _Exchange(next(self._exchange_ids))
            self._exchanges[exchange.id] = exchange
            threading.Thread(target=self._run_handler, args=(frame, exchange), daemon=True).start()
        return exchange.to_probe.get()

    def _run_handler(self, request: _Frame, exchange: _Exchange) -> None:
        try:
            response = self._handlers[request["topic"]](request.get("body"), exchange.send_command)
        except PageGoneError:
            response = None
        except Exception as error:
            self._error = self._error or error
            self.failed.set()
            return  # Without a response, the step stays paused until the runner is killed.
        del self._exchanges[exchange.id]
        exchange.to_probe.put({"response": response})


class _BridgeServer(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, secret_path: str, dispatch_frame: Callable[[_Frame], _Frame]) -> None:
        super().__init__(("127.0.0.1", 0), _BridgeRequestHandler)
        self.secret_path = secret_path
        self.dispatch_frame = dispatch_frame

    def handle_error(self, *_: object) -> None:
        """Print nothing: a runner that exits drops its connections."""


class _BridgeRequestHandler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: _BridgeServer

    def do_POST(self) -> None:
        if not secrets.compare_digest(self.path.encode(), self.server.secret_path.encode()):
            self.send_error(404)
            return
        frame = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        body = json.dumps(self.server.dispatch_frame(frame)).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Access-Control-Allow-Origin", "*")  # The Cypress probe runs in the browser.
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: object) -> None:
        pass
