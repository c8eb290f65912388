"""The HTTP side: tokens and permissions, paging, downloads, injected faults, and the check of every exchange."""

import json
import secrets
import threading
import traceback
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from urllib.parse import parse_qsl, urlencode, urlsplit

from tests.support.github.openapi import load_operations
from tests.support.github.repository import ACTIONS_BOT, FakeRepository
from tests.support.github.routing import ROUTES, ApiCall, DownloadRedirect, FakeApiError, PaginatedResponse

API_PATH = "/api/v3"  # as on Enterprise Server, so that no caller can assume github.com's layout
FAULTS = ("server-error", "rate-limit", "secondary-limit", "lost-reply", "error-after-write")


@dataclass
class FakeToken:
    login: str
    permissions: dict | None
    repository: str | None

    def has_permission(self, need):
        scope, level = need.split(":")
        if self.permissions is None:
            return True
        return (self.permissions.get(scope) or self.permissions.get(scope.replace("-", "_"))) in (level, "write")


class FakeGitHub:
    def __init__(self, directory):
        self.directory = directory
        self.repositories, self.tokens, self.downloads = {}, {}, {}
        self.calls, self.violations = [], []
        self.ids = count(1000)
        self.lock = threading.RLock()
        self.before_call = None
        """Called with each `ApiCall` before it is handled, outside the lock: to let something else happen first."""
        self._faults, self._clock_offset = {}, timedelta()
        self._servers = [_FakeHttpServer(self._handle_api_request), _FakeHttpServer(self._handle_download)]
        self.server_url, self._storage_url = (f"http://127.0.0.1:{server.server_port}" for server in self._servers)
        self.api_url = self.server_url + API_PATH

    def __enter__(self):
        for server in self._servers:
            threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        for server in self._servers:
            server.shutdown()
            server.server_close()
        assert not self.violations, "\n".join(self.violations)

    @property
    def now(self):
        return (datetime.now(UTC) + self._clock_offset).replace(microsecond=0)

    @property
    def timestamp(self):
        return self.now.strftime("%Y-%m-%dT%H:%M:%SZ")

    def advance_clock(self, **time):
        self._clock_offset += timedelta(**time)

    def create_repository(self, name="acme/shop", files=None, source=None):
        self.repositories[name] = FakeRepository(self, name, files, source)
        return self.repositories[name]

    def token(self, login=ACTIONS_BOT, permissions=None, repository=None):
        """Without `permissions`, a token that may do anything."""
        text = f"ghs_{secrets.token_hex(18)}"
        self.tokens[text] = FakeToken(login, permissions, repository)
        return text

    def inject_fault(self, fault, at=0):
        """Inject `fault` into the call that comes after `at` more calls."""
        assert fault in FAULTS
        self._faults[len(self.calls) + at] = fault

    def list_write_operations(self):
        return [call.operation for call in self.calls if call.method != "GET" and 0 < call.status < 400]

    def _handle_api_request(self, method, url, headers, content):
        operation, path = _find_operation(method, url.path)
        if operation is None:
            self.violations.append(f"{method} {url.path} is not an operation that the fake knows")
            return 404, {}, b"{}"
        call = ApiCall(
            self, operation.id, method, path, dict(parse_qsl(url.query)), json.loads(content or "null"), headers
        )
        if self.before_call:
            self.before_call(call)
        with self.lock:
            fault = self._faults.pop(len(self.calls), None)
            self.calls.append(call)
            if problem := operation.find_request_error(call.query, call.body):
                self.violations.append(f"request {operation.id}: {problem}")
            try:
                _raise_early_fault(fault)
                call.status, extra, partial = self._dispatch_call(call, operation, url)
            except FakeApiError as error:
                call.status, extra, partial = error.status, error.headers, error.body
            except Exception:
                self.violations.append(traceback.format_exc())
                return 400, {}, b"{}"
            text, problem = operation.build_response(call.status, partial)
            if problem:
                self.violations.append(f"reply {operation.id}: {problem}")
        if fault == "lost-reply":
            return None
        if fault == "error-after-write":
            return 502, {}, b"<html>Bad gateway</html>"
        date = format_datetime(self.now, usegmt=True)
        return call.status, {"Content-Type": "application/json", "Date": date, **extra}, text.encode()

    def _dispatch_call(self, call, operation, url):
        route = ROUTES[operation.id]
        if "repo" in call.path:
            call.repo = self.repositories.get(f"{call.path['owner']}/{call.path['repo']}")
            if call.repo is None:
                raise FakeApiError(404, "Not Found")
        if not route.anonymous:
            self._authorize_call(call, route)
        result = route.handler(call)
        if isinstance(result, DownloadRedirect):
            key = secrets.token_hex(8)
            self.downloads[key] = result.content
            return 302, {"Location": f"{self._storage_url}/{key}"}, None
        if isinstance(result, PaginatedResponse):
            return self._paginate_response(result, call.query, url.path)
        status, partial = result if isinstance(result, tuple) else (int(min(operation.spec["responses"])), result)
        return status, {}, partial

    def _authorize_call(self, call, route):
        token = self.tokens.get(call.headers.get("Authorization", "").rpartition(" ")[2])
        if token is None:
            raise FakeApiError(401, "Bad credentials")
        if call.repo and token.repository not in (None, call.repo.name):
            raise FakeApiError(404, "Not Found")
        if route.required_permissions and not any(map(token.has_permission, route.required_permissions)):
            raise FakeApiError(403, "Resource not accessible by integration")
        call.user = token.login

    def _paginate_response(self, page, query, path):
        size, number = min(int(query.get("per_page", 30)), 100), int(query.get("page", 1))
        items = page.items[(number - 1) * size : number * size]
        link = f'<{self.server_url}{path}?{urlencode({**query, "page": number + 1})}>; rel="next"'
        body = {**page.envelope, "total_count": len(page.items), page.key: items} if page.key else items
        return 200, {"Link": link} if page.items[number * size :] else {}, body

    def _handle_download(self, _method, url, headers, _content):
        if "Authorization" in headers:
            self.violations.append("The token was sent to the storage host")
        content = self.downloads.pop(url.path[1:], None)
        return (404, {}, b"<Error><Code>BlobNotFound</Code></Error>") if content is None else (200, {}, content)


def _find_operation(method, path):
    if path.startswith(API_PATH):
        for operation in sorted((load_operations()[name] for name in ROUTES), key=lambda item: -len(item.path)):
            if (path_parameters := operation.match(method, path.removeprefix(API_PATH))) is not None:
                return operation, path_parameters
    return None, None


def _raise_early_fault(fault):
    if fault == "server-error":
        raise FakeApiError(500, "Server Error")
    if fault == "rate-limit":
        raise FakeApiError(429, "API rate limit exceeded", {"retry-after": "1"})
    if fault == "secondary-limit":
        raise FakeApiError(403, "You have exceeded a secondary rate limit.", {"x-ratelimit-remaining": "4000"})


class _FakeHttpServer(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, answer):
        super().__init__(("127.0.0.1", 0), _FakeRequestHandler)
        self.answer = answer


class _FakeRequestHandler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):  # the caller was killed
            super().handle()

    def respond(self):
        content = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        answer = self.server.answer(self.command, urlsplit(self.path), self.headers, content)
        if answer is None:
            self.close_connection = True
            return
        status, headers, body = answer
        self.send_response_only(status)
        for name, value in {**headers, "Content-Length": len(body)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = respond  # noqa: N815
