"""Version 1 of the App's database, with queued jobs and with each kind of job interrupted after its last step."""

import re
from types import SimpleNamespace

import pytest

from tests.support.app.github import FakeApp, create_repository_with_pull, list_bot_replies, post_retry_command
from tests.support.app.server import start_installed_server
from tests.support.github import FakeGitHub
from tests.support.golden import assert_compatible, query_database, read_golden_json, restore_database
from tests.support.review import build_runner_log

REPOSITORY_IDS = {"acme/queued": 1000, "acme/healed": 1001, "acme/swept": 1002, "acme/other": 1003}
SELECT_STATUSES = "SELECT workflow_uuid, status FROM workflow_status"
# Finished jobs are deleted eight days after these timestamps, which would make the result depend on the date.
REFRESH_TIMESTAMPS = """
    UPDATE workflow_status SET created_at = created_at + shift, updated_at = updated_at + shift,
        completed_at = completed_at + shift, started_at_epoch_ms = started_at_epoch_ms + shift
    FROM (SELECT strftime('%s', 'now') * 1000 - max(updated_at) AS shift FROM workflow_status)
"""


@pytest.fixture(scope="module")
def recovery(tmp_path_factory):
    """Run the server on the stored database until it is idle."""
    data_directory = tmp_path_factory.mktemp("data")
    database = restore_database("app/jobs.sql", data_directory / "jobs.sqlite")
    query_database(database, REFRESH_TIMESTAMPS)
    stored_statuses = dict(query_database(database, SELECT_STATUSES))
    with FakeGitHub(tmp_path_factory.mktemp("github")) as github:
        app = FakeApp(github)
        for name, repository_id in REPOSITORY_IDS.items():
            create_repository_with_pull(github, name).id = repository_id
        queued, healed = github.repositories["acme/queued"], github.repositories["acme/healed"]
        queued.add_run("change", jobs={"e2e": ("failure", build_runner_log(failed="pays"))}, id=1100)
        healed_run = healed.add_run("change", jobs={}, id=1101)
        healed.commit("main", {".github/locator-healer.yml": "preview: {allowed-hosts: ['*.example.invalid']}"})
        healed.add_deployment(healed.get_branch_sha("change"), "https://pr-1.example.invalid")
        post_retry_command(queued)
        with start_installed_server(data_directory, app) as server:
            server.wait_until_idle()
            app.deliver_event(healed_run.event, "repeated")
            server.wait_until_idle()
            yield SimpleNamespace(database=database, stored_statuses=stored_statuses, server=server, queued=queued)


def test_every_stored_job_succeeds(recovery):
    """DBOS fails a recovered job if a step's name differs from the stored one."""
    assert {"ENQUEUED", "PENDING"} <= set(recovery.stored_statuses.values())
    expected = dict.fromkeys(recovery.stored_statuses, "SUCCESS")
    assert_compatible(expected, dict(query_database(recovery.database, SELECT_STATUSES)))


def test_queued_jobs_run_and_completed_steps_do_not_run_again(recovery):
    executed_ids = {
        entry["job"] for entry in recovery.server.find_log_entries("job done")
    } & recovery.stored_statuses.keys()
    assert executed_ids == {job_id for job_id, status in recovery.stored_statuses.items() if status == "ENQUEUED"}
    assert recovery.server.find_log_entries("published", repository="acme/queued")
    assert sum("<!-- locator-healer: reply-" in reply for reply in list_bot_replies(recovery.queued)) == 1


def test_a_repeated_run_event_maps_to_the_stored_heal_job(recovery):
    """The id of a heal job contains a hash of the preview, and deduplicates heals across an upgrade."""
    statement = "SELECT child_workflow_id FROM operation_outputs WHERE function_name = 'heal' AND workflow_uuid = '{}'"
    expected = query_database(recovery.database, statement.format("delivery:completed"))
    assert query_database(recovery.database, statement.format("delivery:repeated")) == expected != []


def test_metrics_have_their_names_and_labels(recovery):
    samples = re.findall(r"^(locator_healer_\w+)(\{.*\})? ", recovery.server.get("/metrics").text, re.MULTILINE)
    actual = {name: sorted(re.findall(r'(\w+)="', labels)) for name, labels in samples}
    assert_compatible(read_golden_json("app/metrics.json"), actual)
