"""Passes an InputError from a child process to its parent through a file."""

import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from locator_healer.core.errors import InputError
from locator_healer.core.report import FrozenModel
from locator_healer.github.client import GitHubError

_ERROR_FILENAME = "error.json"


class TransientError(InputError):
    """A child process met an outage, a rate limit or a revoked token."""


class _StoredError(FrozenModel):
    message: str
    is_transient: bool


def is_transient_error(error: BaseException | None) -> bool:
    """Return whether `error` or its cause is an outage, a rate limit or a revoked token."""
    if isinstance(error, GitHubError):
        return error.may_have_succeeded or error.retry_after is not None or error.status == 401
    return error is not None and (isinstance(error, TransientError) or is_transient_error(error.__cause__))


@contextmanager
def store_errors(directory: Path) -> Iterator[None]:
    """In the child: write an InputError to `directory`, and exit with status 1 on any other exception."""
    try:
        yield
    except InputError as error:
        stored_error = _StoredError(message=str(error), is_transient=is_transient_error(error))
        (directory / _ERROR_FILENAME).write_text(stored_error.model_dump_json(), encoding="utf-8")
    except Exception as error:  # its message could quote a trace or a page, so only the traceback is printed
        sys.exit("".join((*traceback.format_tb(error.__traceback__), type(error).__name__)))


def load_stored_error(directory: Path) -> InputError | None:
    """In the parent: return the error that `store_errors` wrote to `directory`, or None."""
    if not (directory / _ERROR_FILENAME).exists():
        return None
    stored_error = _StoredError.model_validate_json((directory / _ERROR_FILENAME).read_bytes())
    return TransientError(stored_error.message) if stored_error.is_transient else InputError(stored_error.message)
