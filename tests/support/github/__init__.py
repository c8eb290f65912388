"""A fake GitHub: HTTP on loopback over real bare git repositories, held to GitHub's OpenAPI description."""

from tests.support.github import actions_api, git_api, issues_api, pulls_api  # noqa: F401 (they register routes)
from tests.support.github.server import FakeGitHub

__all__ = ["FakeGitHub"]
