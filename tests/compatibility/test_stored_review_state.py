"""Version 1 of the review state, in the repository and pull requests that the released version left."""

import json
from datetime import datetime
from itertools import count

import pytest

from locator_healer.automation import events
from locator_healer.core.settings import Settings
from locator_healer.github.proposal_store import ProposalStore
from tests.support.github.repository import FakeThread, FakeWorkflowRun
from tests.support.golden import GOLDEN, assert_compatible, read_golden_json, run_healer
from tests.support.review import create_fake_client

STORED_SERVER_URL = "https://github.example.invalid"
STATE_REF_PREFIX = "refs/locator-healer/"


def read_json_for_server(name, github):
    return json.loads((GOLDEN / name).read_text(encoding="utf-8").replace(STORED_SERVER_URL, github.server_url))


@pytest.fixture
def repository(github):
    """The stored repository, with the fake's clock set to the time of the snapshot so that nothing has expired."""
    snapshot = read_json_for_server("review/github.json", github)
    github.advance_clock(seconds=(datetime.fromisoformat(snapshot["now"]) - github.now).total_seconds())
    repository = github.create_repository(source=GOLDEN / "review/repository.bundle")
    for line in repository.storage.text("bundle", "list-heads", GOLDEN / "review/repository.bundle").splitlines():
        sha, ref = line.split()
        if ref.startswith(STATE_REF_PREFIX):
            repository.storage.git("fetch", GOLDEN / "review/repository.bundle", ref)
            repository.storage.set_ref(ref, sha)
    repository.threads = {thread["number"]: FakeThread(**thread) for thread in snapshot["threads"]}
    repository.labels = {"heal-approved"}
    repository.workflows = snapshot["workflows"]
    for stored_run in snapshot["runs"]:
        repository.runs.append(FakeWorkflowRun(stored_run["fields"]))
        repository.runs[-1].jobs = stored_run["jobs"]
    github.ids = count(snapshot["next_id"])
    return repository


@pytest.fixture
def client(repository):
    with create_fake_client(repository) as connected_client:
        yield connected_client


def find_state(repository, branch):
    """Return the ref and the parsed state.json of the one stored state of `branch`."""
    refs = (ref for ref in repository.storage.refs.items() if ref[0].startswith(STATE_REF_PREFIX))
    states = {ref: json.loads(repository.read(sha, "state.json")) for ref, sha in refs}
    (match,) = ((ref, state) for ref, state in states.items() if state["branch"] == branch)
    return match


def run_on_github(github, directory, *arguments):
    variables = {"GITHUB_SERVER_URL": github.server_url, "GITHUB_TOKEN": github.token()}
    return run_healer(directory, *arguments, "--repository", "acme/shop", **variables)


def get_decisions(state):
    keys = ("number", "picked", "taken_by", "dismissed", "dismissed_by")
    return {entry["edit"]["id"]: {key: entry[key] for key in keys} for entry in state["entries"]}


def set_remaining_fields(state):
    """Give a non-default value to each field of `state` that no stored state fills, so that its loss is detected."""
    state |= {"moved_at": "2027-01-02T03:04:05Z", "rounds": 2, "issue": 9, "notices": ["A notice."]}
    state["notes"] = [{"thread": 4, "key": "a", "text": "A note.", "mention": "author", "removes_label": True}]
    state["closings"] = [{"number": 9, "is_pull": False, "why": "expired"}]
    entry = state["entries"][0]
    entry["withdrawn"] = {"reason": "not-confirmed", "detail": "A detail."}
    entry["unplaced"] = {"reason": "conflicting-edits", "detail": "A detail."}
    entry["method"] = "replay"
    entry["origin"]["attempt"] = 2
    return state


@pytest.mark.parametrize(
    "state",
    [
        *(
            pytest.param(read_golden_json(f"review/states/{name}.json"), id=name)
            for name in ("open", "closing", "ended")
        ),
        pytest.param(set_remaining_fields(read_golden_json("review/states/open.json")), id="remaining-fields"),
    ],
)
def test_loading_and_saving_a_state_preserves_every_value(state, repository, client):
    ref, _ = find_state(repository, state["branch"])
    repository.storage.set_ref(ref, repository.commit("scratch", {"state.json": json.dumps(state)}))
    store = ProposalStore(client, Settings())
    proposal = store.load_proposal(state["branch"]).proposal
    repository.storage.set_ref(ref, None)
    store.save_proposal(store.load_proposal(state["branch"]), proposal)
    assert_compatible(state, find_state(repository, state["branch"])[1])


def test_reconciling_without_new_events_changes_no_state_and_no_commit(repository, client):
    """`build.recipe` and the keys of `pictures` are hashes that this recomputes from the stored edits."""
    thread_states = {number: (thread.state, len(thread.comments)) for number, thread in repository.threads.items()}
    assert len(events.reconcile_all_proposals(client, Settings())) >= 1
    expected = read_golden_json("review/states/open.json")
    assert_compatible(expected, find_state(repository, "feature")[1])
    assert repository.get_branch_sha("locator-healer/feature") == expected["build"]["commit"]
    assert {
        number: (thread.state, len(thread.comments)) for number, thread in repository.threads.items()
    } == thread_states


def test_publishing_the_same_edits_again_preserves_the_pick_the_acceptance_and_the_rejection(
    github, repository, project
):
    expected = read_golden_json("review/states/open.json")
    run_on_github(github, project, "publish", GOLDEN / "reports/heal", "--branch", "feature")
    _, actual = find_state(repository, "feature")
    assert (get_decisions(actual), actual["build"]) == (get_decisions(expected), expected["build"])
    source = repository.read("locator-healer/feature", "notes.spec.js").decode()
    entries = {entry["edit"]["old_locator"]: entry for entry in expected["entries"]}
    assert entries["locator('#save-btn')"]["edit"]["options"][1]["locator"] in source
    assert "getByTestId('notes-count')" in source
    assert "locator('#search-input')" in source


def test_an_ended_proposal_stays_closed_until_a_retry(github, repository, client, project):
    expected = read_golden_json("review/states/ended.json")
    run_on_github(github, project, "publish", GOLDEN / "reports/heal", "--branch", "abandoned")
    assert get_decisions(find_state(repository, "abandoned")[1]) == get_decisions(expected)
    assert repository.pulls(head="locator-healer/abandoned") == []

    event = repository.comment(expected["last_pull"], "/heal retry")
    events.handle_event(client, event.name, event.payload, Settings())
    assert len(repository.pulls(head="locator-healer/abandoned")) == 1


def test_queue_prints_the_same_json(github, repository, project):
    output = run_on_github(github, project, "queue", "--json").stdout
    assert_compatible(read_json_for_server("output/queue.json", github), json.loads(output))
