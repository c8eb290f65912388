"""Version 1 of the backtest's database."""

import json

import pytest

from tests.support.golden import (
    GOLDEN,
    assert_compatible,
    query_database,
    read_golden_json,
    restore_database,
    run_healer,
)
from tests.support.projects import FIXTURES, run_git_command, write_files

BACKTEST = ("backtest", "--db", "../backtest.db")


@pytest.fixture
def checkout(tmp_path):
    """A clone without a remote, so that the repository is named after its directory as in the database."""
    restore_database("backtest/database.sql", tmp_path / "backtest.db")
    run_git_command(tmp_path, "clone", "--quiet", GOLDEN / "backtest/repository.bundle", "notes")
    run_git_command(tmp_path / "notes", "remote", "remove", "origin")
    write_files(tmp_path / "notes", {".git/info/exclude": "node_modules\n"})
    (tmp_path / "notes/node_modules").symlink_to(FIXTURES / "runners/playwright-newest/node_modules")
    return tmp_path / "notes"


def test_backtest_prints_the_same_json_and_summary(checkout):
    output = run_healer(checkout, *BACKTEST, "--json").stdout
    assert_compatible(read_golden_json("output/backtest.json"), json.loads(output))
    assert run_healer(checkout, *BACKTEST).stdout == (GOLDEN / "output/backtest.txt").read_text(encoding="utf-8")


def test_stored_commits_are_not_mined_again(checkout):
    query_database(checkout.parent / "backtest.db", "DELETE FROM changes")
    assert json.loads(run_healer(checkout, *BACKTEST, "--json").stdout)["changes"] == []


def test_only_the_unvalidated_change_is_validated(checkout):
    """The inconclusive change is skipped only if the digest of `--setup` equals the stored one."""
    expected = read_golden_json("output/backtest.json")
    inconclusive, unvalidated, *_ = expected["changes"]
    assert (inconclusive["status"], unvalidated["status"]) == ("inconclusive", None)
    unvalidated |= {"status": "inconclusive", "detail": inconclusive["detail"]}

    process = run_healer(checkout, *BACKTEST, "--json", "--setup", "exit 7")
    assert unvalidated["commit_hash"][:10] in process.stderr
    assert inconclusive["commit_hash"][:10] not in process.stderr
    assert_compatible(expected, json.loads(process.stdout), type_only_keys={"detail"})
