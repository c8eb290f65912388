"""Reads the application's source through git: its diff since the base, and the line that defines an element."""

import re
from collections import Counter
from collections.abc import Callable
from itertools import accumulate
from pathlib import Path

from locator_healer.core.errors import InputError
from locator_healer.core.git import run_git
from locator_healer.core.locations import SourceLocation
from locator_healer.core.observation import Element
from locator_healer.matching.application_diff import ApplicationDiff
from locator_healer.matching.markup_values import (
    MARKUP_SUFFIXES,
    TRANSLATION_SUFFIXES,
    extract_markup_values,
    is_application_file,
)

MAX_DIFF_LENGTH = 10 * 1024 * 1024
MAX_LINES_SEARCHED = 20_000

_EXCLUDED_PATHSPECS = (":(exclude,glob)**/node_modules/**", ":(exclude)*-lock.*", ":(exclude)*.min.js")
_DIFF_ARGUMENTS = (
    "-c", "core.quotePath=false", "-c", "core.bigFileThreshold=2m", "diff", "--unified=0", "--find-renames",
    "--no-color", "--no-ext-diff", "--no-textconv", "--src-prefix=a/", "--dst-prefix=b/",
)  # fmt: skip
_CHANGED_FILE = re.compile(r'^(?:--- "?a|\+\+\+ "?b)/(.*?)"?\t?$', re.MULTILINE)
_BINARY_FILE = re.compile(r"^Binary files .* and b/(.*) differ$", re.MULTILINE)
_ATTRIBUTE_WEIGHTS = {"id": 4, "name": 3, "aria-label": 3, "placeholder": 3, "title": 3, "alt": 3, "href": 2}
_TEXT_WEIGHT = 3
_MIN_LINE_SCORE = 2


def read_app_diff(root: Path, base_ref: str, add_note: Callable[[str], None] = lambda _: None) -> ApplicationDiff:
    """Return the diff from the merge base of `base_ref` to the work tree, which excludes the base's later commits.

    `add_note` receives the reason if the diff is empty or only partly read.
    """
    pathspecs = (f"*{suffix}" for suffix in MARKUP_SUFFIXES + TRANSLATION_SUFFIXES)
    diff = run_git(root, *_DIFF_ARGUMENTS, _find_merge_base(root, base_ref), "--", *pathspecs, *_EXCLUDED_PATHSPECS)
    if diff is None:
        raise InputError(f"git cannot compare the work tree with {base_ref}. Fetch it in full, or drop --base-ref.")
    app_diff = ApplicationDiff.from_unified_diff(diff if len(diff) <= MAX_DIFF_LENGTH else _keep_smallest_files(diff))
    subject = f"The application's diff since `{base_ref}`"
    if len(diff) > MAX_DIFF_LENGTH:
        add_note(f"{subject} is over {MAX_DIFF_LENGTH >> 20} MB, so only its smallest files were used as evidence.")
    elif skipped_paths := list(filter(is_application_file, _BINARY_FILE.findall(diff))):
        add_note(
            f"{subject} omits files that are binary or over 2 MB ({len(skipped_paths)}, such as `{skipped_paths[0]}`)."
        )
    elif not any(map(is_application_file, _CHANGED_FILE.findall(diff))):
        add_note(
            f"{subject} changes no markup or translation file, so it gave no evidence. If the application is in this "
            "repository, compare with a commit from before the change (`--base-ref`)."
        )
    return app_diff


def _keep_smallest_files(diff: str) -> str:
    """Cut `diff` to `MAX_DIFF_LENGTH` by dropping its largest files, which are usually generated.

    The diff is only evidence, so its size must not stop a heal.
    """
    file_diffs = sorted(re.split(r"(?<=\n)(?=diff --git )", diff), key=len)
    totals = accumulate(map(len, file_diffs))
    return "".join(file_diff for file_diff, total in zip(file_diffs, totals, strict=True) if total <= MAX_DIFF_LENGTH)


def _find_merge_base(root: Path, base_ref: str) -> str:
    if run_git(root, "rev-parse", "--verify", "--quiet", "HEAD") is None:
        raise InputError(f"--base-ref needs a git checkout with a commit, and {root} is not one. Remove the option.")
    # A CI checkout has the base as a remote branch only.
    names = (f"{name}^{{commit}}" for name in (base_ref, f"origin/{base_ref}"))
    commits = (run_git(root, "rev-parse", "--verify", "--quiet", "--end-of-options", name) for name in names)
    commit = next(filter(None, commits), None)
    if commit is None:
        raise InputError(
            f"--base-ref {base_ref} is not a commit in this checkout. "
            "Check the name, and fetch it (in a workflow, give actions/checkout `fetch-depth: 0`)."
        )
    base = run_git(root, "merge-base", commit.strip(), "HEAD")
    if base is None:
        raise InputError(
            f"This checkout has no history in common with --base-ref {base_ref}. "
            "Run `git fetch --unshallow` (in a workflow, give actions/checkout `fetch-depth: 0`)."
        )
    return base.strip()


def find_in_application(root: Path, element: Element) -> SourceLocation | None:
    """Return the template or component line that best matches `element`, or None if there is no unique best line."""
    weights = {(name, element.attributes.get(name, "")): weight for name, weight in _ATTRIBUTE_WEIGHTS.items()}
    weights |= {("class", name): 1 for name in element.classes[:20]}
    weights["", " ".join(element.text.split())] = _TEXT_WEIGHT
    pattern_arguments = [f"-e{text}" for _, text in weights if len(text) > 1 and text.isprintable()]
    if not pattern_arguments:
        return None
    pathspecs = (f"*{suffix}" for suffix in MARKUP_SUFFIXES)
    grep_output = run_git(
        root,
        "grep",
        "--untracked",
        "--no-color",
        "--no-column",
        "-nIFz",
        *pattern_arguments,
        "--",
        *pathspecs,
        *_EXCLUDED_PATHSPECS,
    )
    lines = (grep_output or "").split("\n")[:-1]
    if len(lines) > MAX_LINES_SEARCHED:
        return None
    scores: Counter[SourceLocation] = Counter()
    for path, line_number, text in (line.split("\0", 2) for line in lines if line.count("\0") >= 2):
        if is_application_file(path):
            values = set(extract_markup_values(text, path))
            score = sum(weights.get((value.key_name, value.text), 0) for value in values if value.kind != "tag")
            has_same_tag = any(value.kind == "tag" and value.text == element.tag for value in values)
            scores[SourceLocation(path, int(line_number))] = score + 1 if score and has_same_tag else score
    (best_location, best_score), (_, second_score) = [*scores.most_common(2), (None, 0), (None, 0)][:2]
    return best_location if best_score >= _MIN_LINE_SCORE and best_score > second_score else None
