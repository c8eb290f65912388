"""API calls that authenticate as the App: installation tokens, repositories and webhook redelivery."""

from collections.abc import Callable, Iterator, Mapping
from datetime import UTC, datetime, timedelta
from functools import cached_property
from itertools import takewhile

from githubkit import AppAuthStrategy

from locator_healer.core.report import FrozenModel
from locator_healer.github.client import GitHubClient, GitHubError
from locator_healer.server.config import ServerConfig
from locator_healer.server.deliveries import InstalledRepository

APP_PERMISSIONS = {
    "actions": "read", "checks": "read", "deployments": "read", "statuses": "read", "metadata": "read",
    "contents": "write", "issues": "write", "pull_requests": "write",
}  # fmt: skip
READ_ONLY_PERMISSIONS = {"actions": "read", "contents": "read", "metadata": "read"}
"""For the heal subprocess, which opens artifacts and pages."""

_MIN_TOKEN_LIFETIME = timedelta(minutes=30)  # more than the longest job
_PERMANENT_REJECTION_STATUSES = (400, 413)
_DELIVERY_GONE_STATUSES = (400, 404, 422)


class _AppIdentity(FrozenModel):
    slug: str


class _InstallationToken(FrozenModel):
    token: str
    expires_at: datetime


class _Installation(FrozenModel):
    id: int
    suspended_at: datetime | None = None


class _ListedRepository(FrozenModel):
    id: int
    full_name: str
    archived: bool = False


class _DeliveryAttempt(FrozenModel):
    id: int
    guid: str
    delivered_at: datetime
    status_code: int


class GitHubApp:
    def __init__(self, config: ServerConfig) -> None:
        self._config = config
        self._auth = AppAuthStrategy(config.app_id, config.private_key.get_secret_value())
        self._tokens: dict[tuple[int, int], _InstallationToken] = {}

    def create_client(self, repository: InstalledRepository) -> GitHubClient:
        """Return a client whose token is restricted to `repository`."""
        key = (repository["installation"], repository["id"])
        min_expiry = datetime.now(UTC) + _MIN_TOKEN_LIFETIME
        self._tokens = {
            cached_key: token for cached_key, token in self._tokens.copy().items() if token.expires_at > min_expiry
        }
        token = self._tokens.get(key) or self._create_token(
            repository["installation"], APP_PERMISSIONS, repository["id"]
        )
        self._tokens[key] = token
        return GitHubClient(
            token.token, repository["name"], self._config.resolved_api_url, self._config.github_url, self._login
        )

    def invalidate_token(self, repository: InstalledRepository) -> None:
        self._tokens.pop((repository["installation"], repository["id"]), None)

    def create_read_only_token(self, repository: InstalledRepository) -> str:
        return self._create_token(repository["installation"], READ_ONLY_PERMISSIONS, repository["id"]).token

    def list_repositories(self) -> Iterator[InstalledRepository]:
        with self._create_app_client() as app:
            installations = [
                installation
                for installation in app.iterate_items("/app/installations", _Installation)
                if not installation.suspended_at
            ]
        for installation in installations:
            token = self._create_token(installation.id, {"metadata": "read"}).token
            with GitHubClient(token, "", self._config.resolved_api_url) as client:
                for repository in client.iterate_items("/installation/repositories", _ListedRepository, "repositories"):
                    if not repository.archived:
                        yield InstalledRepository(
                            installation=installation.id, id=repository.id, name=repository.full_name
                        )

    def request_redeliveries(self, since: datetime, is_stored: Callable[[str], bool]) -> int:
        """Request redelivery of the failed deliveries after `since`, and return their count. GitHub never retries."""
        with self._create_app_client() as app:
            newest_first = app.iterate_items("/app/hook/deliveries", _DeliveryAttempt)
            attempts = list(takewhile(lambda attempt: attempt.delivered_at >= since, newest_first))
            handled_guids = {
                attempt.guid
                for attempt in attempts
                if 200 <= attempt.status_code < 300 or attempt.status_code in _PERMANENT_REJECTION_STATUSES
            }
            attempt_ids = {
                attempt.guid: attempt.id for attempt in reversed(attempts) if attempt.guid not in handled_guids
            }
            missed_ids = [attempt_id for guid, attempt_id in attempt_ids.items() if not is_stored(guid)]
            for attempt_id in missed_ids:
                try:
                    app.send_write("POST", f"/app/hook/deliveries/{attempt_id}/attempts")
                except GitHubError as error:
                    if error.status not in _DELIVERY_GONE_STATUSES:
                        raise
        return len(missed_ids)

    @cached_property
    def _login(self) -> str:
        with self._create_app_client() as app:
            return f"{app.get_resource('/app', _AppIdentity).slug}[bot]"

    def _create_app_client(self) -> GitHubClient:
        return GitHubClient(self._auth, "", self._config.resolved_api_url)

    def _create_token(
        self, installation_id: int, permissions: Mapping[str, str], repository_id: int | None = None
    ) -> _InstallationToken:
        body: dict[str, object] = {"permissions": permissions}
        if repository_id:
            body["repository_ids"] = [repository_id]
        with self._create_app_client() as app:
            return _InstallationToken.model_validate(
                app.send_write("POST", f"/app/installations/{installation_id}/access_tokens", body)
            )
