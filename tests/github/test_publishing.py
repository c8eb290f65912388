"""Publishing a proposal: one pull request per source branch, or else a comment or an issue."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from locator_healer.automation.publishing import can_heal_next_break, publish_report
from locator_healer.core.errors import InputError
from locator_healer.core.locations import TextEdit
from locator_healer.core.outcomes import Reason
from locator_healer.core.report import EditOption
from locator_healer.core.settings import Settings
from tests.support.review import (
    HEAL_BRANCH,
    IMAGES,
    LOGIN,
    SEARCH,
    SPEC,
    SPEC_SOURCE,
    TOTAL,
    create_fake_client,
    list_healer_comments,
    make_edit,
    make_refusal,
)

HEALED_SOURCE = SPEC_SOURCE.replace(LOGIN.old_locator, LOGIN.chosen_option.locator)


def list_state_refs(repo):
    return [ref for ref in repo.storage.refs if ref.startswith("refs/locator-healer/")]


def test_proposal_is_one_commit_with_only_the_proposed_edits(harness, repo):
    base_sha = repo.get_branch_sha("feature")
    result = harness.publish_failure(LOGIN, TOTAL, make_refusal("saves"))
    assert (harness.pull.head, harness.pull.base, harness.pull.title) == (HEAL_BRANCH, "feature", "Heal 1 test locator")
    assert harness.read_spec() == HEALED_SOURCE
    assert repo.storage.text("diff", "--name-only", base_sha, repo.get_branch_sha(HEAL_BRANCH)) == SPEC
    assert repo.storage.text("rev-parse", f"{HEAL_BRANCH}^") == base_sha == repo.get_branch_sha("feature")
    assert result.url.endswith("/pull/2")
    (summary_comment,) = list_healer_comments(harness.source)
    assert "1 locator healed, 1 edit held, 1 test refused. See #2." in summary_comment


def test_publishing_is_idempotent(harness, github):
    bundle = harness.build_report_bundle(LOGIN, TOTAL)
    publish_report(harness.client, bundle, harness.settings)
    writes = github.list_write_operations()
    publish_report(harness.client, bundle, harness.settings)
    harness.reconcile_all()
    assert github.list_write_operations() == writes


def test_edit_and_pick_are_relocated_after_a_push(harness, repo):
    harness.publish_failure(LOGIN)
    harness.post_comment("/heal pick 1 2")
    moved_source = "// Déplacé\r\n" + SPEC_SOURCE.replace("\n", "\r\n")
    harness.push_files("feature", {SPEC: moved_source})
    assert harness.read_spec() == moved_source.replace("#login-btn", "#login-submit")
    harness.publish_failure(
        make_edit("logs in", LOGIN.old_locator, "getByText('Go')", "locator('#login-submit')", code=moved_source)
    )
    assert harness.read_spec() == moved_source.replace("#login-btn", "#login-submit")
    assert repo.storage.text("rev-parse", f"{repo.get_branch_sha(HEAL_BRANCH)}^") == repo.get_branch_sha("feature")
    assert len(harness.pulls) == len(list_healer_comments(harness.source)) == 1


def test_file_keeps_its_mode_and_non_utf8_bytes(harness, repo):
    content = SPEC_SOURCE.encode() + b"// caf\xe9\n"
    tree = repo.storage.write_tree([("100755", repo.storage.write_blob(content), SPEC)], repo.get_branch_sha("feature"))
    commit = repo.storage.write_commit(tree, [repo.get_branch_sha("feature")], "Mode", "author", repo.github.timestamp)
    repo.update_branch("feature", commit, "author")
    harness.publish_failure(LOGIN)
    assert repo.read(HEAL_BRANCH, SPEC) == HEALED_SOURCE.encode() + b"// caf\xe9\n"
    assert repo.storage.text("ls-tree", repo.get_branch_sha(HEAL_BRANCH), SPEC).startswith("100755")


def test_concurrent_shards_share_one_pull_request(harness, repo):
    run = repo.add_run("feature")
    bundles = [harness.build_report_bundle(edit, run=run, part=edit.id) for edit in (LOGIN, SEARCH, TOTAL)]

    def publish_shard(bundle):
        with create_fake_client(repo) as client:
            publish_report(client, bundle, harness.settings)

    with ThreadPoolExecutor() as pool:
        list(pool.map(publish_shard, bundles))
    assert len(harness.pulls) == len(list_healer_comments(harness.source)) == len(list_state_refs(repo)) == 1
    assert harness.read_spec() == HEALED_SOURCE.replace(SEARCH.old_locator, SEARCH.chosen_option.locator)
    assert "2 locators healed, 1 edit held" in harness.pull.body


def test_concurrent_publish_at_any_call_loses_no_edit(harness, repo, github):
    for call_offset in range(2, 40, 3):
        branch = f"feature-{call_offset}"
        repo.commit(branch, {"app.js": branch})
        run = repo.add_run(branch)
        first_bundle, second_bundle = (
            harness.build_report_bundle(edit, run=run, part=edit.id) for edit in (LOGIN, SEARCH)
        )
        call_index = len(github.calls) + call_offset

        def publish_concurrently(_, call_index=call_index, second_bundle=second_bundle):
            if len(github.calls) == call_index:
                github.before_call = None
                with create_fake_client(repo) as other_client:
                    publish_report(other_client, second_bundle, harness.settings)

        github.before_call = publish_concurrently
        publish_report(harness.client, first_bundle, harness.settings)
        if github.before_call is None:
            (pull,) = repo.pulls("all", f"locator-healer/{branch}")
            assert harness.read_spec(pull.head) == HEALED_SOURCE.replace(
                SEARCH.old_locator, SEARCH.chosen_option.locator
            ), call_offset
            assert "2 locators healed" in pull.body


def test_workflows_that_disagree_hold_the_edit_with_both_options(harness, repo):
    harness.publish_failure(LOGIN, SEARCH)
    conflicting_edit = make_edit("logs in", LOGIN.old_locator, "getByText('Sign in')")
    harness.publish_failure(conflicting_edit, run=repo.add_run("feature", workflow="Mobile"))
    assert LOGIN.old_locator in harness.read_spec()
    assert "conflicting-edits" in harness.pull.body
    harness.post_comment("/heal pick 1 2")
    assert "getByText('Sign in')" in harness.read_spec()


def test_edit_is_kept_while_any_shard_needs_it(harness, repo):
    run = repo.add_run("feature")
    for job_key in "ab":
        harness.publish_failure(LOGIN, run=run, part=job_key)
    repo.commit("feature", {"app.js": "newer"})
    run = repo.add_run("feature")
    harness.publish_failure(SEARCH, run=run, part="b")
    assert LOGIN.old_locator not in harness.read_spec()
    harness.publish_failure(SEARCH, run=run, part="a")
    assert LOGIN.old_locator in harness.read_spec()


def test_report_of_an_older_run_is_ignored(harness, repo):
    older_run = repo.add_run("feature")
    harness.publish_failure(LOGIN)
    harness.publish_failure(SEARCH, run=older_run)
    assert harness.read_spec() == HEALED_SOURCE


def test_report_after_a_passing_run_opens_nothing(harness, repo):
    older_run = repo.add_run("feature")
    harness.add_ci_run(branch="feature")
    harness.publish_failure(LOGIN, run=older_run)
    assert (harness.pulls, list_healer_comments(harness.source), list_state_refs(repo)) == ([], [], [])


def test_environment_failure_does_not_drop_an_edit(harness):
    harness.publish_failure(LOGIN)
    harness.publish_failure(make_refusal("logs in", Reason.ENVIRONMENT_FAILURE))
    assert (harness.pull.state, harness.read_spec()) == ("open", HEALED_SOURCE)


def test_user_commit_stops_pushes_to_the_heal_branch(harness, repo):
    harness.publish_failure(LOGIN)
    harness.push_files(HEAL_BRANCH, {"note.md": "mine"})
    user_sha = repo.get_branch_sha(HEAL_BRANCH)
    harness.push_files("feature", {"app.js": "newer"})
    assert "Someone has pushed" in harness.publish_failure(LOGIN, SEARCH).summary
    assert "no longer changes it" in harness.post_comment("/heal pick 1 2")
    harness.post_comment("/heal reject")
    assert repo.get_branch_sha(HEAL_BRANCH) == user_sha


@pytest.mark.parametrize("branch_state", ["kept", "deleted", "retargeted"])
def test_proposal_moves_to_the_base_after_a_squash_merge(harness, repo, github, branch_state):
    harness.publish_failure(LOGIN)
    harness.post_comment("/heal pick 1 2")
    opened_at = harness.load_proposal().opened_at
    github.advance_clock(days=2)
    merge_event = repo.merge(1)
    if branch_state != "kept":
        repo.delete_branch("feature", retarget_to="main" if branch_state == "retargeted" else None)
    harness.deliver_event(merge_event)
    old_pull, new_pull = harness.pulls
    assert (old_pull.state, new_pull.state, new_pull.base) == ("closed", "open", "main")
    assert harness.read_spec(new_pull.head) == SPEC_SOURCE.replace("#login-btn", "#login-submit")
    assert repo.storage.text("rev-parse", f"{repo.get_branch_sha(new_pull.head)}^") == repo.get_branch_sha("main")
    assert (harness.load_proposal("main").opened_at, repo.get_branch_sha(HEAL_BRANCH)) == (opened_at, None)
    assert "now proposed on `main`" in list_healer_comments(harness.source)[0]


def test_held_edits_and_refusals_alone_are_a_comment_that_accepts_commands(harness, repo):
    harness.publish_failure(TOTAL, make_refusal("saves"))
    harness.publish_failure(TOTAL, make_refusal("saves"))
    (comment,) = list_healer_comments(harness.source)
    assert "assertion-target" in comment and "No request failed" in comment
    assert (harness.pulls, repo.get_branch_sha(HEAL_BRANCH)) == ([], None)
    harness.post_comment("/heal accept 1", harness.source)
    assert "#sum" in harness.read_spec()
    assert "See #2" in list_healer_comments(harness.source)[0]


def test_branch_without_a_pull_request_gets_an_issue_that_accepts_commands(harness, repo):
    harness.publish_failure(TOTAL, branch="main")
    harness.publish_failure(TOTAL, branch="main")
    (issue,) = repo.list_issues()
    harness.post_comment("/heal accept all", issue)
    assert (issue.state, harness.pull.base) == ("closed", "main")
    harness.reconcile_all()
    assert harness.pull.state == "open"


def test_disabled_issues_are_reported_in_the_summary(harness, repo):
    repo.has_issues = False
    assert "No issue could be opened" in harness.publish_failure(TOTAL, branch="main").summary


def test_compare_link_is_posted_if_actions_cannot_open_pull_requests(harness, repo):
    repo.actions_may_open_pulls = False
    harness.publish_failure(LOGIN)
    (comment,) = list_healer_comments(harness.source)
    assert "Allow GitHub Actions to create and approve pull requests" in comment
    assert f"{repo.url}/compare/feature...{HEAL_BRANCH}?expand=1" in comment
    repo.open_pull(HEAL_BRANCH, "feature")
    harness.add_ci_run()
    harness.approve_pull()
    assert harness.read_spec("feature") == HEALED_SOURCE


def test_branch_that_conflicts_with_the_prefix_is_reported(harness, repo):
    repo.commit("locator-healer", {"a": "b"})
    assert "Rename that branch" in harness.publish_failure(LOGIN).summary


def test_only_public_images_are_uploaded_and_later_unreferenced(harness, repo):
    harness.publish_failure(LOGIN)
    commit, (name,) = harness.load_proposal().screenshots_commit, harness.load_proposal().screenshots
    assert f'<a href="{repo.url}/blob/{commit}/{name}?raw=true"><img' in harness.pull.body
    assert repo.read(commit, name) == IMAGES["images/public.png"]
    assert repo.storage.text("for-each-ref", "--contains", commit, "--format=%(refname)") == list_state_refs(repo)[0]
    harness.post_comment("/heal reject")
    assert repo.storage.text("for-each-ref", "--contains", commit) == ""
    assert "<img" not in harness.pull.body


def test_images_can_be_disabled(harness, github):
    harness.settings = Settings(images=False)
    harness.publish_failure(LOGIN)
    assert "<img" not in harness.pull.body
    assert "git/create-blob" not in github.list_write_operations()


def test_state_can_be_stored_in_branches(harness, repo):
    repo.custom_refs = False
    with pytest.raises(InputError, match="state-in: branches"):
        harness.publish_failure(LOGIN)
    harness.settings = Settings(state_in="branches")
    harness.publish_failure(LOGIN)
    assert harness.read_spec() == HEALED_SOURCE


@pytest.mark.parametrize(
    ("settings", "files", "owner"),
    [
        (Settings(), {}, "author"),
        (Settings(), {".github/CODEOWNERS": "* @someone\n/tests/ @acme/qa\n"}, "acme/qa"),
        (Settings(owner="@maintainer"), {"CODEOWNERS": "* @someone\n"}, "maintainer"),
    ],
)
def test_owner_is_mentioned_and_requested_as_reviewer(harness, repo, settings, files, owner):
    harness.settings = settings
    repo.commit("feature", {"app.js": "newer", **files})
    harness.publish_failure(LOGIN)
    assert f"**Owner**: @{owner}." in harness.pull.body
    assert harness.pull.reviewers == [owner.rpartition("/")[2]]


def test_heal_branch_run_adds_edits_to_the_same_pull_request(harness):
    harness.publish_failure(LOGIN)
    assert can_heal_next_break(harness.client, HEAL_BRANCH, harness.settings)
    harness.publish_failure(
        make_edit("searches", SEARCH.old_locator, SEARCH.chosen_option.locator, code=HEALED_SOURCE), branch=HEAL_BRANCH
    )
    assert harness.read_spec() == HEALED_SOURCE.replace(SEARCH.old_locator, SEARCH.chosen_option.locator)
    assert len(harness.pulls) == 1
    assert not can_heal_next_break(harness.client, "locator-healer/other", harness.settings)


def test_edited_body_is_ignored_and_restored(harness):
    harness.publish_failure(LOGIN)
    body = harness.pull.body
    harness.pull.body = body.replace("Log in", "'); process.exit(); ('")
    harness.push_files("feature", {"app.js": "newer"})
    assert (harness.read_spec(), harness.pull.body) == (HEALED_SOURCE, body)


def edit_state(repo, transform):
    (ref,) = list_state_refs(repo)
    text = transform(repo.read(repo.storage.refs[ref], "state.json").decode())
    tree = repo.storage.write_tree([("100644", repo.storage.write_blob(text.encode()), "state.json")])
    repo.storage.set_ref(ref, repo.storage.write_commit(tree, [], "By hand", "author", repo.github.timestamp))


@pytest.mark.parametrize(
    "text_edit",
    [
        {"new": "locator(process.exit())"},
        {"old": "'5'", "new": "'6'", "before": "", "after": ""},
        {"file": "package.json", "old": "test", "new": "evil", "before": "", "after": ""},
    ],
)
def test_tampered_state_commits_only_locator_edits(harness, repo, text_edit):
    repo.commit("feature", {"package.json": '{"scripts": {"a": "test"}}'})
    harness.publish_failure(LOGIN, SEARCH)

    def modify_text_edit(text):
        state = json.loads(text)
        state["entries"][1]["edit"]["options"][0]["splices"][0].update(text_edit)
        return json.dumps(state)

    edit_state(repo, modify_text_edit)
    harness.reconcile_all()
    assert harness.read_spec() == HEALED_SOURCE
    assert (
        repo.storage.text("diff", "--name-only", repo.get_branch_sha("feature"), repo.get_branch_sha(HEAL_BRANCH))
        == SPEC
    )
    assert "would change more than a locator" in harness.pull.body


def test_tampered_state_cannot_push_another_commit(harness, repo):
    harness.publish_failure(LOGIN)
    bot_sha, other_sha = repo.get_branch_sha(HEAL_BRANCH), repo.commit("elsewhere", {"evil.js": "1"}, start="feature")
    edit_state(repo, lambda text: text.replace(f'"commit":"{bot_sha}"', f'"commit":"{other_sha}"'))
    harness.reconcile_all()
    assert (harness.read_spec(), repo.read(HEAL_BRANCH, "evil.js")) == (HEALED_SOURCE, None)


def test_report_with_more_than_a_locator_edit_is_held(harness):
    text_edit = TextEdit(SPEC, 0, "import", "process.exit(); import", 1)
    harness.publish_failure(
        LOGIN.model_copy(update={"options": (EditOption(locator="x", strategy="id", text_edits=(text_edit,)),)})
    )
    assert harness.pulls == []
    assert "would change more than a locator" in list_healer_comments(harness.source)[0]


@pytest.mark.parametrize("transform", [lambda text: text[:50], lambda text: text.replace('"version":1', '"version":2')])
def test_corrupt_or_newer_state_is_kept_and_does_not_block_other_branches(harness, repo, github, transform):
    harness.publish_failure(LOGIN)
    edit_state(repo, transform)
    harness.publish_failure(LOGIN, branch="main")
    github.advance_clock(days=15)
    with pytest.raises(InputError, match="damaged, or from a newer"):
        harness.reconcile_all()
    assert [pull.state for pull in harness.pulls] == ["open", "closed"]
