"""Jobs survive process kills, outages and upgrades, on real SQLite and PostgreSQL."""

import json
import os
import signal
import sqlite3
import threading
from contextlib import ExitStack, closing, contextmanager, suppress

import psutil
from dbos import DBOS, DBOSClient, DBOSPortableJSONSerializer

from tests.support.app.github import (
    INSTALLATION_ID,
    create_repository_with_pull,
    list_bot_replies,
    post_retry_command,
    serialize_event,
)
from tests.support.app.postgres import start_postgres
from tests.support.app.server import SERVE_COMMAND, start_installed_server, wait_until
from tests.support.projects import run_command


@contextmanager
def block_api_call(github, repo, operation):
    """Block the first call of `operation` on `repo` until the context exits. Yield a function that waits for it."""
    is_blocked, is_released = threading.Event(), threading.Event()

    def block_first_call(call):
        if (call.operation, call.path.get("repo")) == (operation, repo.name.split("/")[1]) and not is_blocked.is_set():
            is_blocked.set()
            is_released.wait(240)

    github.before_call = block_first_call
    try:
        yield lambda: wait_until(is_blocked.is_set)
    finally:
        is_released.set()
        github.before_call = None


def test_repository_runs_one_job_at_a_time_and_blocks_no_other(server, shared_app):
    busy_repo, idle_repo = (
        create_repository_with_pull(shared_app.github, f"acme/{name}") for name in ("busy", "quiet")
    )
    with block_api_call(shared_app.github, busy_repo, "pulls/get") as wait_until_blocked:
        for _ in range(6):
            shared_app.deliver_event(post_retry_command(busy_repo))
        wait_until_blocked()
        shared_app.deliver_event(post_retry_command(idle_repo))
        server.wait_for(lambda: list_bot_replies(idle_repo))
        assert list_bot_replies(busy_repo) == []
    server.wait_until_idle()
    assert len(list_bot_replies(busy_repo)) == 6


def test_job_with_a_revoked_token_is_retried_with_a_new_token(server, shared_app):
    repo = create_repository_with_pull(shared_app.github, "acme/revoked")
    shared_app.deliver_event(post_retry_command(repo))
    server.wait_until_idle()
    shared_app.github.tokens.clear()
    shared_app.deliver_event(post_retry_command(repo))
    server.wait_until_idle()
    assert (len(server.find_log_entries("job postponed", repository=repo.name)), len(list_bot_replies(repo))) == (1, 2)


def test_a_killed_workers_job_is_finished_and_deliveries_are_answered_meanwhile(server, shared_app):
    repo = create_repository_with_pull(shared_app.github, "acme/killed")
    with block_api_call(shared_app.github, repo, "issues/create-comment") as wait_until_blocked:
        shared_app.deliver_event(post_retry_command(repo))
        wait_until_blocked()
        server.kill_worker()
    wait_until(lambda: list_bot_replies(repo))  # GitHub created the comment, but the worker got no response
    assert shared_app.deliver_event(post_retry_command(repo)).status_code == 202
    server.wait_until_idle()
    assert len(list_bot_replies(repo)) == 2
    assert server.get_metric("worker_restarts_total") == 1


def test_on_postgresql_recovers_the_job_of_a_dead_host(app, tmp_path):
    repo, other_repo = (create_repository_with_pull(app.github, f"acme/{name}") for name in ("shop", "other"))
    with ExitStack() as servers, ExitStack() as database:
        settings, event = {"database-url": database.enter_context(start_postgres())}, post_retry_command(repo)
        first_server = servers.enter_context(start_installed_server(tmp_path / "one", app, **settings))
        with block_api_call(app.github, repo, "pulls/get") as wait_until_blocked:
            app.deliver_event(event, "shared")
            wait_until_blocked()
            second_server = servers.enter_context(start_installed_server(tmp_path / "two", app, **settings))
            assert app.deliver_event(event, "shared").json() == {"result": "repeated"}
            app.deliver_event(post_retry_command(other_repo))
            second_server.wait_for(
                lambda: second_server.find_log_entries("worker ready") and list_bot_replies(other_repo)
            )
            assert list_bot_replies(repo) == []  # its worker is blocked, but alive
            worker = first_server.worker_pid
            first_server.process.kill()
            with suppress(ProcessLookupError):
                os.kill(worker, signal.SIGKILL)
            second_server.wait_until_idle()
            assert second_server.find_log_entries("took over a dead worker's jobs") and len(list_bot_replies(repo)) == 1

        database.close()
        assert (app.deliver_event(post_retry_command(repo)).status_code, second_server.get("/health").status_code) == (
            503,
            503,
        )


def test_restart_runs_stored_jobs_and_requests_missed_deliveries(app, tmp_path):
    """The job is enqueued in the format of version 1, which every later release must run."""
    repo, database = create_repository_with_pull(app.github, "acme/shop"), f"sqlite:///{tmp_path}/jobs.sqlite"
    DBOS.migrate(database)
    client = DBOSClient(system_database_url=database, serializer=DBOSPortableJSONSerializer())
    enqueue_options = {"workflow_name": "delivery", "queue_name": "repositories", "app_version": "1"}
    repository = {"installation": INSTALLATION_ID, "id": repo.id, "name": repo.name}
    client.enqueue(
        {**enqueue_options, "workflow_id": "delivery:old", "queue_partition_key": str(repo.id)},
        {"version": 1, "id": "old", "event": "issue_comment", "repository": repository,
         "payload": json.loads(serialize_event(post_retry_command(repo)))},
    )  # fmt: skip
    client.destroy()
    app.deliver_event(post_retry_command(repo), "missed")

    with start_installed_server(tmp_path, app) as server:
        server.wait_for(lambda: len(list_bot_replies(repo)) == 2)
        server.wait_until_idle()
        assert server.find_log_entries("job done", kind="sweep", repository=repo.name)
        second_process = run_command(tmp_path, *SERVE_COMMAND, "--data", tmp_path, "--port", 0)
        assert second_process.returncode == 2 and "Another App uses" in second_process.stderr
        worker = psutil.Process(server.worker_pid)
        server.process.kill()
        wait_until(lambda: not worker.is_running() or worker.status() == psutil.STATUS_ZOMBIE)

    with closing(sqlite3.connect(tmp_path / "jobs.sqlite")) as connection, connection:
        connection.execute("UPDATE application_versions SET version_name = '2'")
    downgraded_process = run_command(tmp_path, *SERVE_COMMAND, "--data", tmp_path, "--port", 0)
    assert downgraded_process.returncode == 2 and "The job database has version 2" in downgraded_process.stderr
