"""Parsing of `/heal` commands and CODEOWNERS."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from locator_healer.review.commands import CommandRequest, ReviewCommand, apply_commands, parse_commands
from locator_healer.review.owners import find_code_owners, select_owner
from locator_healer.review.report_merge import merge_report
from locator_healer.review.state import Proposal, ReportBundle, RunOrigin
from locator_healer.source.files import DirectoryFiles
from tests.support.review import LOGIN, TOTAL, make_report

WORDS = ["pick", "accept", "reject", "retry", "group", "all", "0", "1", "2", "3", "-1", "²", "x"]
REPORT = make_report(LOGIN, TOTAL)
PROPOSAL = merge_report(
    Proposal(branch="a", pull=2), ReportBundle(REPORT, {}, RunOrigin(branch="a")), REPORT.created_at
)


@pytest.mark.parametrize(
    "comment", ["/heal pick 1 2", "\r\n  /HEAL  Pick #1, 2.\r\n\r\nIt reads better.", "/heal\u00a0pick 1 2"]
)
def test_command_parsing_ignores_case_whitespace_and_punctuation(comment):
    assert parse_commands(comment) == (ReviewCommand("pick", ("1", "2")),)


@pytest.mark.parametrize(
    "comment", ["", "> /heal reject", "`/heal reject`", "Should we\n/heal reject", "/healer reject"]
)
def test_quoted_or_mentioned_command_is_ignored(comment):
    assert parse_commands(comment) == ()


@given(st.lists(st.lists(st.sampled_from(WORDS), max_size=4)))
def test_any_commands_get_one_reply_and_leave_serializable_state(lines):
    commands = parse_commands("\n".join(f"/heal {' '.join(words)}" for words in lines))
    request = CommandRequest(7, 2, "maintainer", REPORT.created_at, commands)
    updated = apply_commands(PROPOSAL, request, is_user_owned=False)
    assert [comment.key for comment in updated.pending_comments] == ["reply-7"]
    assert (
        Proposal.model_validate_json(updated.model_dump_json())
        == updated
        == apply_commands(updated, request, is_user_owned=False)
    )
    assert all(entry.accepted_by for entry in updated.committed_entries if entry.edit == TOTAL)


@pytest.mark.parametrize(
    ("codeowners", "path", "owner"),
    [
        ("* @all\n*.ts @types", "e2e/a.ts", "types"),
        ("*.ts @types\n* @all # last wins", "e2e/a.ts", "all"),
        ("/e2e/ @acme/qa\r\n", "e2e/pages/a.ts", "acme/qa"),
        ("/e2e/ @qa", "app/e2e/a.ts", ""),
        ("e2e/ @qa", "app/e2e/a.ts", "qa"),
        ("e2e/* @qa", "e2e/pages/a.ts", ""),
        ("**/pages @qa", "e2e/pages/a.ts", "qa"),
        ("* @all\n/e2e/", "e2e/a.ts", ""),
        ("* qa@example.invalid @second", "a.ts", "second"),
        ("/my\\ tests/ @qa", "my tests/a.ts", "qa"),
        ("/[id]/ @qa", "[id]/a.ts", "qa"),
        ("/[id]/ @qa", "i/a.ts", ""),
        ("* @all\n/a[b @qa", "a.ts", "all"),
        ("* @all\n/e2e/ # was @old", "e2e/a.ts", ""),
        ("# * @old\n\n* qa@example.invalid", "a.ts", ""),
        ("/e2e/*.ts @qa", "e2e/log in.spec.ts", "qa"),
        ("tests/ @qa", "unit tests/a.ts", ""),
        ("/e2e/** @qa", "e2e/pages/a.ts", "qa"),
        ("/e2e/** @qa", "e2e", ""),
        ("e2e/**/a.ts @qa", "e2e/a.ts", "qa"),
        ("/E2E/ @qa", "e2e/a.ts", ""),
    ],
)
def test_code_owners(codeowners, path, owner):
    assert find_code_owners(codeowners, [path]) == [owner]


def test_codeowners_with_bom_and_crlf_is_read(tmp_path):
    (tmp_path / "CODEOWNERS").write_bytes("/tests/ @acme/qa\r\n/docs/ @writer\r\n".encode("utf-8-sig"))
    assert select_owner(PROPOSAL, DirectoryFiles(tmp_path), "author") == "acme/qa"
