"""How a handler is tied to an operation of the description."""

from dataclasses import dataclass, field
from typing import Any

ROUTES = {}


class FakeApiError(Exception):
    def __init__(self, status, message, headers=None, **fields):
        self.status, self.body, self.headers = status, {"message": message, **fields}, headers or {}


def create_validation_error(message):
    return FakeApiError(422, "Validation Failed", errors=[{"code": "custom", "message": message}])


@dataclass
class PaginatedResponse:
    """A list that the server pages. `key` names it inside the object `envelope`."""

    items: list
    key: str | None = None
    envelope: dict = field(default_factory=dict)


@dataclass
class DownloadRedirect:
    """A download, served once from another origin that must not be sent the token."""

    content: bytes | None


@dataclass
class ApiCall:
    github: Any
    operation: str
    method: str
    path: dict
    query: dict
    body: Any
    headers: Any
    user: str = ""
    repo: Any = None
    status: int = 0


@dataclass
class ApiRoute:
    handler: Any
    required_permissions: tuple
    anonymous: bool


def register_route(operation, *permissions, anonymous=False):
    """Any one of `permissions`, such as "contents:write", grants access.

    The handler maps an `ApiCall` to fields, `(status, fields)`, a `PaginatedResponse` or a `DownloadRedirect`.
    """

    def register(handler):
        ROUTES[operation] = ApiRoute(handler, permissions, anonymous)
        return handler

    return register
