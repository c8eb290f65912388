"""The fake GitHub's side of an App: its registration, its tokens, and the webhooks that it is sent."""

import hmac
import io
import json
import uuid
import zipfile
from datetime import timedelta
from functools import cache

import httpx
import jwt
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from locator_healer.server.deliveries import SUBSCRIBED_EVENTS
from locator_healer.server.installations import APP_PERMISSIONS
from tests.support.github.repository import build_account
from tests.support.github.routing import DownloadRedirect, FakeApiError, PaginatedResponse, register_route

APP_ID, INSTALLATION_ID, APP_SLUG, WEBHOOK_SECRET = 71, 72, "acme-healer", "It's a Secret to Everybody"
BOT_LOGIN = f"{APP_SLUG}[bot]"
MANIFEST_CODE = "a180b1a3d263c81bc6441d7b990bae27d4c10679"


@cache
def get_private_key():
    return rsa.generate_private_key(public_exponent=65537, key_size=2048)


def get_private_key_pem():
    form = serialization.Encoding.PEM, serialization.PrivateFormat.TraditionalOpenSSL, serialization.NoEncryption()
    return get_private_key().private_bytes(*form).decode()


def build_signed_headers(event, body, guid=None, secret=WEBHOOK_SECRET):
    return {
        "Content-Type": "application/json",
        "X-GitHub-Event": event,
        "X-GitHub-Delivery": guid or str(uuid.uuid4()),
        "X-Hub-Signature-256": f"sha256={hmac.new(secret.encode(), body, 'sha256').hexdigest()}",
    }


def serialize_event(event):
    return json.dumps({**event.payload, "installation": {"id": INSTALLATION_ID, "node_id": "x"}}).encode()


class FakeApp:
    """Installed on every repository of `github`."""

    def __init__(self, github):
        self.github, github.app = github, self
        self.url = None
        """Where webhooks go. With None the App is down."""
        self.attempts, self.issued_tokens = [], []
        self._sent = {}
        self._http = httpx.Client(timeout=60, trust_env=False)

    def deliver_event(self, event, guid=None):
        return self._send_delivery(event.name, serialize_event(event), guid or str(uuid.uuid4()))

    def deliver_pending_events(self, repo):
        """Sends the events that the App subscribes to and has not been sent, and says whether there were any."""
        pending_events = repo.events[self._sent.get(repo.name, 0) :]
        self.skip_pending_events(repo, len(pending_events))
        return bool([self.deliver_event(event) for event in pending_events if event.name in SUBSCRIBED_EVENTS])

    def skip_pending_events(self, repo, count=None):
        self._sent[repo.name] = len(repo.events) if count is None else self._sent.get(repo.name, 0) + count

    def _send_delivery(self, name, body, guid):
        response = self.url and self._http.post(
            f"{self.url}/webhook", content=body, headers=build_signed_headers(name, body, guid)
        )
        attempt = {"id": next(self.github.ids), "guid": guid, "event": name, "delivered_at": self.github.timestamp}
        self.attempts.append(({**attempt, "status_code": response.status_code if response else 0}, body))
        return response


def _authenticate_app(call):
    """Validate the App's JWT as GitHub does, and return the App."""
    try:
        token = call.headers.get("Authorization", "").removeprefix("Bearer ")
        claims = jwt.decode(token, get_private_key().public_key(), ["RS256"], issuer=str(APP_ID))
    except jwt.PyJWTError:
        raise FakeApiError(401, "A JSON web token could not be decoded") from None
    assert claims["exp"] - claims["iat"] <= 600
    return call.github.app


def _serialize_app(github):
    return {"id": APP_ID, "slug": APP_SLUG, "html_url": f"{github.server_url}/apps/{APP_SLUG}"}


@register_route("apps/get-authenticated", anonymous=True)
def get_authenticated_app(call):
    return _serialize_app(_authenticate_app(call).github)


@register_route("apps/create-from-manifest", anonymous=True)
def create_app_from_manifest(call):
    if call.path["code"] != MANIFEST_CODE:
        raise FakeApiError(404, "Not Found")
    return {**_serialize_app(call.github), "pem": get_private_key_pem(), "webhook_secret": WEBHOOK_SECRET}


@register_route("apps/list-installations", anonymous=True)
def list_installations(call):
    _authenticate_app(call)
    return PaginatedResponse([{"id": INSTALLATION_ID, "account": build_account("acme"), "suspended_at": None}])


@register_route("apps/create-installation-access-token", anonymous=True)
def create_installation_access_token(call):
    app, github, permissions = _authenticate_app(call), call.github, call.body.get("permissions", APP_PERMISSIONS)
    if int(call.path["installation_id"]) != INSTALLATION_ID:
        raise FakeApiError(404, "Not Found")
    if any(APP_PERMISSIONS.get(scope) not in (level, "write") for scope, level in permissions.items()):
        raise FakeApiError(422, "The permissions requested are not granted to this installation.")
    names = [repo.name for repo in github.repositories.values() if repo.id in call.body.get("repository_ids", ())]
    if len(names) != len(call.body.get("repository_ids", ())):
        raise FakeApiError(422, "There is at least one repository that does not exist or is not accessible.")
    app.issued_tokens.append(github.token(BOT_LOGIN, permissions, *names))
    return {
        "token": app.issued_tokens[-1],
        "expires_at": (github.now + timedelta(hours=1)).strftime("%Y-%m-%dT%H:%M:%SZ"),
    }


@register_route("apps/list-repos-accessible-to-installation", "metadata:read")
def list_repos_accessible_to_installation(call):
    return PaginatedResponse(
        [{"id": repo.id, "full_name": name} for name, repo in call.github.repositories.items()], "repositories"
    )


@register_route("apps/list-webhook-deliveries", anonymous=True)
def list_webhook_deliveries(call):
    return [attempt for attempt, _ in reversed(_authenticate_app(call).attempts)][: int(call.query.get("per_page", 30))]


@register_route("apps/redeliver-webhook-delivery", anonymous=True)
def redeliver_webhook_delivery(call):
    app = _authenticate_app(call)
    attempt, body = next(item for item in app.attempts if item[0]["id"] == int(call.path["delivery_id"]))
    app._send_delivery(attempt["event"], body, attempt["guid"])
    return {}


@register_route("repos/download-zipball-archive", "contents:read")
def download_zipball_archive(call):
    root_directory = f"{call.repo.name.replace('/', '-')}-{call.path['ref'][:7]}/"
    return DownloadRedirect(
        call.repo.storage.git("archive", "--format=zip", f"--prefix={root_directory}", call.path["ref"])
    )


def zip_artifact(directory):
    """Return `directory` zipped as actions/upload-artifact does."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for path in sorted(directory.rglob("*")):
            if path.is_file() and not path.name.startswith("."):
                archive.write(path, path.relative_to(directory))
    return buffer.getvalue()


def create_repository_with_pull(github, name):
    repo = github.create_repository(name)
    repo.commit("change", {"README.md": "Changed.\n"})
    repo.open_pull("change")
    return repo


def post_retry_command(repo):
    """An event whose work shows: the App answers each such comment once."""
    return repo.comment(1, "/heal retry")


def list_bot_replies(repo):
    return [comment["body"] for comment in repo.threads[1].comments if comment["user"]["login"] == BOT_LOGIN]
