"""Selects the owner of a proposal.

The `codeowners` package is not used: it reads a mention in a trailing comment as an owner, a space in a path as a
directory separator, and `[id]` as a character class.
"""

import re
from collections import Counter
from collections.abc import Iterable
from fnmatch import fnmatchcase

from locator_healer.review.state import Proposal
from locator_healer.source.files import SourceFiles

CODEOWNERS_PATHS = (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS")
_MENTION_PATTERN = re.compile(r"@([\w.-]{1,100}(?:/[\w.-]{1,100})?)")  # an email address cannot be mentioned


def select_owner(proposal: Proposal, files: SourceFiles, author: str) -> str:
    """Return the code owner of the most edits, else the source pull request's `author`, else the run's actor."""
    content = next((content for path in CODEOWNERS_PATHS if (content := files.read_file(path)) is not None), b"")
    paths = [entry.edit.location.file for entry in proposal.active_entries] or [
        refusal.result.test.spec for refusal in proposal.active_refusals
    ]
    owners = Counter(find_code_owners(content.decode("utf-8-sig", errors="replace"), paths))
    actors = (origin.actor for origin in proposal.origins)
    return next(filter(None, [*(owner for owner, _ in owners.most_common()), author, *actors]), "")


def find_code_owners(codeowners: str, paths: Iterable[str]) -> list[str]:
    """Return, for each of `paths`, the first mentionable owner in the last matching rule, or "" if there is none."""
    lines = (re.findall(r"(?:\\.|\S)+", re.sub(r"(^|\s)#.*", "", line)) for line in codeowners.splitlines())
    rules = [words for words in lines if words][::-1]
    path_owners = []
    for path in paths:
        owners = next((owners for pattern, *owners in rules if _matches_pattern(pattern, path)), [])
        path_owners.append(next((match[1] for owner in owners if (match := _MENTION_PATTERN.fullmatch(owner))), ""))
    return path_owners


def _matches_pattern(pattern: str, path: str) -> bool:
    """Match as .gitignore does, except that `[` is literal and `docs/*` excludes subdirectories."""
    parts = re.sub(r"\\(.)", r"\1", pattern).replace("[", "[[]").strip("/").split("/")
    if parts[-1] == "**":
        parts.append("*")  # `docs/**` matches the contents of a directory, not a file named `docs`
    if "/" not in pattern.rstrip("/"):
        parts.insert(0, "**")
    names, matched_depths = path.split("/"), {0}
    for part in parts:
        if part == "**":
            matched_depths = set(range(min(matched_depths, default=len(names) + 1), len(names) + 1))
        else:
            matched_depths = {
                index + 1 for index in matched_depths if index < len(names) and fnmatchcase(names[index], part)
            }
    matches_file = len(names) in matched_depths and not pattern.endswith("/")
    return matches_file or (not pattern.endswith("/*") and any(index < len(names) for index in matched_depths))
