"""Workflow runs, logs, artifacts, checks, statuses and deployments."""

from tests.support.github.routing import DownloadRedirect, FakeApiError, PaginatedResponse, register_route

READ = "actions:read"
RUN_FILTERS = {"branch": "head_branch", "head_sha": "head_sha", "event": "event"}


@register_route("actions/list-workflow-runs-for-repo", READ)
@register_route("actions/list-workflow-runs", READ)
def list_workflow_runs(call):
    query, runs = call.query, call.repo.runs[::-1]
    for parameter, name in RUN_FILTERS.items():
        runs = [run for run in runs if query.get(parameter, run[name]) == run[name]]
    if "workflow_id" in call.path:
        runs = [run for run in runs if run["workflow_id"] == int(call.path["workflow_id"])]
    if "status" in query:
        runs = [run for run in runs if query["status"] in (run["status"], run["conclusion"])]
    assert "created" not in query, "the fake does not filter by date"
    return PaginatedResponse(runs, "workflow_runs")


@register_route("actions/get-workflow-run", READ)
def get_workflow_run(call):
    return get_run(call)


@register_route("actions/list-jobs-for-workflow-run", READ)
def list_jobs_for_workflow_run(call):
    run = get_run(call)
    jobs = run.earlier_jobs + run.jobs if call.query.get("filter") == "all" else run.jobs
    return PaginatedResponse([omit_key(job, "log") for job in jobs], "jobs")


@register_route("actions/download-job-logs-for-workflow-run", READ)
def download_job_logs_for_workflow_run(call):
    job = get_by_id([job for run in call.repo.runs for job in run.earlier_jobs + run.jobs], call.path["job_id"])
    if job["conclusion"] in (None, "skipped") or job["log"] is None:
        return DownloadRedirect(None)
    log = job["log"] if isinstance(job["log"], bytes) else job["log"].encode()
    if log.startswith(b"\xef\xbb\xbf"):  # already as GitHub stores it
        return DownloadRedirect(log)
    timestamp = call.github.timestamp.replace("Z", ".1234567Z ").encode()
    return DownloadRedirect(b"\xef\xbb\xbf" + b"".join(timestamp + line for line in log.splitlines(keepends=True)))


@register_route("actions/list-workflow-run-artifacts", READ)
def list_workflow_run_artifacts(call):
    return PaginatedResponse(
        [omit_key(artifact, "content") for artifact in reversed(get_run(call).artifacts)], "artifacts"
    )


@register_route("actions/download-artifact", READ)
def download_artifact(call):
    artifact = get_by_id([artifact for run in call.repo.runs for artifact in run.artifacts], call.path["artifact_id"])
    if artifact["expired"]:
        raise FakeApiError(410, "Artifact has expired")
    return DownloadRedirect(artifact["content"])


@register_route("actions/get-github-actions-default-workflow-permissions-repository", "administration:read")
def get_default_workflow_permissions(call):
    return {
        "default_workflow_permissions": "read",
        "can_approve_pull_request_reviews": call.repo.actions_may_open_pulls,
    }


@register_route("checks/list-for-ref", "checks:read")
def list_checks_for_ref(call):
    sha = call.path["ref"]
    jobs = [
        {**omit_key(job, "log"), "check_suite": {"id": run["check_suite_id"]}}
        for run in call.repo.runs
        for job in run.jobs
        if run["head_sha"] == sha
    ]
    return PaginatedResponse(jobs + [check for check in call.repo.check_runs if check["head_sha"] == sha], "check_runs")


@register_route("repos/get-combined-status-for-ref", "statuses:read")
def get_combined_status_for_ref(call):
    latest = {item["context"]: omit_key(item, "sha") for item in call.repo.statuses if item["sha"] == call.path["ref"]}
    return PaginatedResponse(list(latest.values()), "statuses", {"sha": call.path["ref"]})


@register_route("repos/list-deployments", "deployments:read")
def list_deployments(call):
    filters = {name: call.query[name] for name in ("sha", "environment") if name in call.query}
    matching = [
        item for item in reversed(call.repo.deployments) if all(item[name] == filters[name] for name in filters)
    ]
    return PaginatedResponse([omit_key(deployment, "statuses") for deployment in matching])


@register_route("repos/list-deployment-statuses", "deployments:read")
def list_deployment_statuses(call):
    return PaginatedResponse(get_by_id(call.repo.deployments, call.path["deployment_id"])["statuses"][::-1])


def get_run(call):
    return get_by_id(call.repo.runs, call.path["run_id"])


def get_by_id(items, item_id):
    for item in items:
        if item["id"] == int(item_id):
            return item
    raise FakeApiError(404, "Not Found")


def omit_key(item, name):
    return {key: value for key, value in item.items() if key != name}
