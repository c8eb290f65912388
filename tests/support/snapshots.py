"""Whole outputs, kept as files. `UPDATE_SNAPSHOTS=1 pytest` rewrites them, and the diff is the review."""

import os


def assert_matches_file(actual, path):
    if os.environ.get("UPDATE_SNAPSHOTS"):
        path.parent.mkdir(exist_ok=True)
        path.write_text(actual, encoding="utf-8")
    assert actual == path.read_text(encoding="utf-8"), f"{path} is out of date: run pytest with UPDATE_SNAPSHOTS=1"
