"""GitHub's REST API for one repository, under one retry policy.

githubkit supplies authentication, transport and rate limit parsing. Its generated endpoints are not used: each call
imports its response models, which slows the Action's idle run, and they need more code than these paths.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import closing
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Self

import httpx2
from githubkit import BaseAuthStrategy, GitHubCore
from githubkit.exception import RateLimitExceeded, RequestError, RequestFailed
from pydantic import BaseModel
from tenacity import RetryCallState, Retrying, retry_if_exception, stop_after_attempt, wait_exponential_jitter

from locator_healer.core.errors import InputError
from locator_healer.github.models import GitHubUser

API_VERSION = "2022-11-28"  # the one that Enterprise Server also speaks
TIMEOUT_SECONDS = 30
MAX_ATTEMPTS = 5
MAX_WAIT_SECONDS = 300
SECONDARY_RATE_LIMIT_SECONDS = 60
MAX_PAGES = 30


class GitHubError(InputError):
    """A failed request. `status` is 0 if there was no response. `retry_after` is set for a rate limit, in seconds."""

    def __init__(self, request: str, status: int, message: str, retry_after: float | None = None) -> None:
        self.status, self.message, self.retry_after = status, message, retry_after
        outcome = f"returned HTTP {status}" if status else "got no response"
        super().__init__(f"The GitHub request {request} {outcome}: {message}. {self._format_advice()}".strip())

    @property
    def may_have_succeeded(self) -> bool:
        return self.status == 0 or self.status >= 500

    @property
    def is_retryable(self) -> bool:
        return self.may_have_succeeded or (self.retry_after is not None and self.retry_after <= MAX_WAIT_SECONDS)

    def _format_advice(self) -> str:
        if self.retry_after is not None:
            return f"This is a rate limit: run this again in {self.retry_after:.0f} seconds."
        if self.may_have_succeeded:
            return "Run this again: completed steps are not repeated."
        if self.status == 401:
            return "The token is invalid or has expired."
        return "Check the job's `permissions:`, or run `locator-healer doctor`." if self.status == 403 else ""


_RETRY_TRANSIENT_ERRORS = retry_if_exception(lambda error: isinstance(error, GitHubError) and error.is_retryable)

_get_ssl_context = cache(httpx2.create_ssl_context)  # loading them takes 30 ms


class GitHubClient:
    """A context manager, for one thread. A `path` is relative to the repository unless it starts with `/`."""

    def __init__(
        self,
        auth: str | BaseAuthStrategy,
        repository: str,
        api_url: str = "https://api.github.com",
        server_url: str = "https://github.com",
        login: str | None = None,
        sleep: Callable[[float], None] = time.sleep,
    ) -> None:
        self.repository, self.web_url = repository, f"{server_url.rstrip('/')}/{repository}"
        self.server_time = datetime.now(UTC)
        """The `Date` header of the last response, so that all runners use the same clock."""
        self._login = login
        self._github: GitHubCore[Any] = GitHubCore(
            auth, base_url=api_url, user_agent="locator-healer", timeout=TIMEOUT_SECONDS, http_cache=False,
            auto_retry=False, ssl_verify=_get_ssl_context(),
        )  # fmt: skip
        self._retrying = Retrying(
            retry=_RETRY_TRANSIENT_ERRORS,
            stop=stop_after_attempt(MAX_ATTEMPTS),
            wait=_compute_retry_delay,
            sleep=sleep,
            reraise=True,
        )

    def __enter__(self) -> Self:
        self._github.__enter__()  # type: ignore[no-untyped-call]
        return self

    def __exit__(self, *_: object) -> None:
        self._github.__exit__()

    def get_resource[Model: BaseModel](self, path: str, model: type[Model], **params: Any) -> Model:
        return model.model_validate_json(self._send_read(path, params).content)

    def find_resource[Model: BaseModel](self, path: str, model: type[Model], **params: Any) -> Model | None:
        try:
            return self.get_resource(path, model, **params)
        except GitHubError as error:
            if error.status in (404, 410):
                return None
            raise

    def iterate_items[Model: BaseModel](
        self, path: str, model: type[Model], key: str | None = None, **params: Any
    ) -> Iterator[Model]:
        """Yield the items of a paginated list lazily. `key` names the list if the response wraps it in an object."""
        response = self._send_read(path, {"per_page": 100, **params})
        for _ in range(MAX_PAGES):
            yield from map(model.model_validate, response.json()[key] if key else response.json())
            if "next" not in response.links:
                return
            response = self._send_read(path, dict(httpx2.URL(response.links["next"]["url"]).params))

    def list_items[Model: BaseModel](self, path: str, model: type[Model]) -> list[Model]:
        """Return the items of a list that is not paginated."""
        return [model.model_validate(item) for item in self._send_read(path, {}).json()]

    def send_write(
        self, method: str, path: str, body: Any = None, find_existing: Callable[[], Any] | None = None
    ) -> Any:
        """Send a write request and return the response's JSON.

        After a lost response, `find_existing` checks whether the write was applied, and a truthy result is returned
        instead of retrying. Omit it only for an idempotent request.
        """
        may_have_succeeded = False

        def attempt_write() -> Any:
            nonlocal may_have_succeeded
            if may_have_succeeded and find_existing and (existing := find_existing()):
                return existing
            try:
                response = self._send_request(method, path, json=body)
            except GitHubError as error:
                may_have_succeeded = may_have_succeeded or error.may_have_succeeded
                raise
            return response.json() if response.content else None

        return self._retrying.copy()(attempt_write)

    def download_file(self, path: str, target: Path, max_bytes: int, *, retry_not_found: bool = False) -> None:
        """Download `path` to `target`. Each attempt calls the API again, because its redirect expires in one minute.

        With `retry_not_found`, a 404 is retried too: a job's log appears shortly after the job ends.
        """

        def attempt_download() -> None:
            with closing(self._send_request("GET", path, stream=True)) as response, target.open("wb") as file:
                try:
                    for chunk in response.iter_bytes():
                        if file.tell() + len(chunk) > max_bytes:
                            raise InputError(f"it is larger than the limit of {max_bytes >> 20} MB")
                        file.write(chunk)
                except httpx2.HTTPError as error:
                    raise GitHubError(f"GET {path}", 0, "the download was interrupted") from error

        retry_missing_file = retry_if_exception(
            lambda error: retry_not_found and isinstance(error, GitHubError) and error.status == 404
        )
        self._retrying.copy(retry=_RETRY_TRANSIENT_ERRORS | retry_missing_file)(attempt_download)

    def is_own_account(self, author: GitHubUser | None) -> bool:
        """Return whether `author` may be the healer. Any bot may be: an installation token cannot query its login."""
        if author is None:
            return False
        if self._login:
            return author.login == self._login
        return author.is_bot or author.login == self.token_owner

    @cached_property
    def token_owner(self) -> str | None:
        try:
            return self.get_resource("/user", GitHubUser).login
        except GitHubError as error:
            if error.status == 403 and error.retry_after is None:
                return None
            raise

    def _send_read(self, path: str, params: dict[str, Any]) -> httpx2.Response:
        return self._retrying.copy()(self._send_request, "GET", path, params=params or None)

    def _send_request(self, method: str, path: str, **options: Any) -> httpx2.Response:
        url = path if path.startswith("/") else f"/repos/{self.repository}/{path}".rstrip("/")
        try:
            response = self._github.request(method, url, headers={"X-GitHub-Api-Version": API_VERSION}, **options)
        except RequestFailed as error:
            raise _convert_error(f"{method} {url}", error) from error
        except RequestError as error:
            raise GitHubError(f"{method} {url}", 0, type(error.exc).__name__) from error
        if date := response.headers.get("date"):
            self.server_time = parsedate_to_datetime(date)
        return response.raw_response


def _convert_error(request: str, error: RequestFailed) -> GitHubError:
    response = error.response.raw_response
    try:
        body = response.json()
        details = [item.get("message", "") if isinstance(item, dict) else item for item in body.get("errors", [])]
        message = ": ".join(filter(None, [body["message"], *details]))
    except ValueError, KeyError, AttributeError:
        message = response.reason_phrase
    retry_after = None
    if isinstance(error, RateLimitExceeded):
        retry_after = error.retry_after.total_seconds()
    elif response.status_code == 429 or "rate limit" in message.lower():
        retry_after = SECONDARY_RATE_LIMIT_SECONDS
    return GitHubError(request, response.status_code, message.rstrip("."), retry_after)


def _compute_retry_delay(state: RetryCallState) -> float:
    error = state.outcome.exception() if state.outcome else None
    retry_after = error.retry_after if isinstance(error, GitHubError) else None
    return (retry_after or 0) + wait_exponential_jitter(max=20)(state)
