"""Compares the test titles in a log with those in the source."""

import re

TAG_PATTERN = re.compile(r"(?<!\S)@\S+")
_TAG_WITH_LEADING_SPACE = re.compile(rf"\s*{TAG_PATTERN.pattern}")


def strip_tags(title: str) -> str:
    return _TAG_WITH_LEADING_SPACE.sub("", title).strip()


def is_same_title(logged_title: str, declared_title: str) -> bool:
    """Compare titles without their tags. `***` in `logged_title` is a masked secret, and matches any text."""
    pattern = ".+".join(map(re.escape, strip_tags(logged_title).split("***")))
    return re.fullmatch(pattern, strip_tags(declared_title), re.DOTALL) is not None
