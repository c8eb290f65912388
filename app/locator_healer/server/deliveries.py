"""Verifies and parses webhook deliveries."""

import hmac
import json
import re
from collections.abc import Mapping
from typing import Any, Literal, TypedDict

MAX_BODY_BYTES = 25 << 20
"""GitHub's maximum payload size."""

SUBSCRIBED_EVENTS: Mapping[str, tuple[str, ...] | None] = {
    "workflow_run": ("completed",),
    "check_suite": ("completed",),
    "pull_request": ("labeled", "unlabeled", "synchronize", "closed"),
    "issue_comment": ("created",),
    "issues": ("closed",),
    "deployment_status": None,
    "status": None,
    "push": None,
    "delete": None,
}
"""The events that the App subscribes to, each with the actions that it handles, or None for all actions."""

SIGNATURE_PATTERN = re.compile(r"sha256=[0-9a-f]{64}")
_DELIVERY_ID = re.compile(r"[\w-]{1,64}", re.ASCII)
_REPOSITORY_NAME = re.compile(r"[\w-]+/(?!\.\.?$)[\w.-]+", re.ASCII)


class DeliveryRejectedError(Exception):
    def __init__(self, status: int, reason: str) -> None:
        super().__init__(reason)
        self.status = status


class InstalledRepository(TypedDict):
    installation: int
    id: int
    name: str


class WebhookDelivery(TypedDict):
    """The argument of a `delivery` job. The keys are a stored format."""

    version: Literal[1]
    id: str
    event: str
    repository: InstalledRepository
    payload: dict[str, Any]


def check_signature(signature: str, body_digest: str) -> None:
    if not hmac.compare_digest(signature, f"sha256={body_digest}"):
        raise DeliveryRejectedError(
            401, "The signature does not match: check that GitHub and the App have the same secret."
        )


def parse_delivery(delivery_id: str, event: str, body: bytes) -> WebhookDelivery | None:
    """Return the delivery in `body`, or None if the App does not handle its event or action."""
    if not _DELIVERY_ID.fullmatch(delivery_id):
        raise DeliveryRejectedError(400, "The X-GitHub-Delivery header is missing or malformed.")
    if event not in SUBSCRIBED_EVENTS:
        return None
    try:
        payload = json.loads(body)
        actions = SUBSCRIBED_EVENTS[event]
        if actions and payload["action"] not in actions:
            return None
        repository = InstalledRepository(
            installation=int(payload["installation"]["id"]),
            id=int(payload["repository"]["id"]),
            name=payload["repository"]["full_name"],
        )
        if not _REPOSITORY_NAME.fullmatch(repository["name"]):
            raise ValueError
    except ValueError, KeyError, TypeError, OverflowError, RecursionError:
        raise DeliveryRejectedError(
            400, "The body is not a GitHub App's JSON with an installation and a repository."
        ) from None
    return WebhookDelivery(version=1, id=delivery_id, event=event, repository=repository, payload=payload)
