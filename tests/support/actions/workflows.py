"""Starts the workflows that an event calls for, and their jobs in order."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import Any

from tests.support.actions.expressions import evaluate_condition
from tests.support.actions.jobs import SimulatedJob, parse_yaml
from tests.support.projects import ROOT


@dataclass
class ActionsSimulator:
    repo: Any
    directory: Path
    packages: Path | None
    env: dict = field(default_factory=dict)
    action: Path = ROOT
    recorded_jobs: dict = field(default_factory=dict)
    """Jobs that are not run again, by name: their outputs and artifacts are taken from an earlier real run."""

    def start(self, file, event):
        """Runs a workflow of the default branch. Returns its run, with the jobs that ran in `ran`."""
        repo, path = self.repo, f".github/workflows/{file}"
        workflow = parse_yaml(repo.read("main", path))
        name, payload = (event, {}) if isinstance(event, str) else (event.name, event.payload)
        _assert_triggered(workflow["on"], name, payload)
        pull = payload.get("pull_request")
        branch = pull["head"]["ref"] if pull else payload.get("ref", "main").removeprefix("refs/heads/")
        head = pull["head"]["sha"] if pull else repo.get_branch_sha(branch)
        source = {"full_name": pull["head"]["repo"]["full_name"] if pull else repo.name}
        fields = {"path": path, "event": name, "head_sha": head, "head_repository": source}
        run = repo.add_run(branch, None, {}, workflow=workflow["name"], **fields)
        sha = self._create_test_merge(pull) if pull and pull["state"] == "open" else head
        github = {"event_name": name, "event": payload, "repository": repo.name, "sha": sha}
        run.ran, needs, logs = {}, {}, {}
        for key, definition in workflow["jobs"].items():
            dependencies = definition.get("needs", [])
            needed = {item: needs[item] for item in ([dependencies] if isinstance(dependencies, str) else dependencies)}
            contexts = {"github": github, "needs": needed}
            needs[key] = {"result": "skipped", "outputs": {}}
            if evaluate_condition(
                definition.get("if"), contexts, any(item["result"] != "success" for item in needed.values())
            ):
                permissions = definition.get("permissions", workflow.get("permissions"))
                if source["full_name"] != repo.name:
                    permissions = dict.fromkeys(permissions, "read")
                jobs = self._run_job(run, key, {**definition, "permissions": permissions}, contexts)
                run.ran |= jobs
                result = "failure" if any(job.failed for job in jobs.values()) else "success"
                needs[key] = {"result": result, "outputs": next(iter(jobs.values())).outputs}
                logs |= {title: ("failure" if job.failed else "success", job.log) for title, job in jobs.items()}
                repo.set_jobs(run, logs)
        results = {item["result"] for item in needs.values()}
        repo.finish_run(run, next(result for result in ("failure", "success", "skipped") if result in results))
        run.log = "\n".join(f"--- {title}\n{log}" for title, (_, log) in logs.items())
        return run

    def _run_job(self, run, key, definition, contexts):
        if recorded_job := self.recorded_jobs.get(key):
            for artifact in recorded_job.run.artifacts:
                self.repo.add_artifact(run, artifact["name"], artifact["content"])
            return {key: recorded_job}
        matrix = definition.get("strategy", {}).get("matrix", {})
        jobs = {}
        for index, values in enumerate(product(*matrix.values())):
            job_contexts = {
                **contexts,
                "matrix": dict(zip(matrix, values, strict=True)),
                "strategy": {"job-index": index},
            }
            title = f"{key} ({', '.join(values)})" if values else key
            jobs[title] = SimulatedJob(
                self, run, key, definition, job_contexts, self.directory / f"{run['id']}-{key}-{index}"
            )
        with ThreadPoolExecutor() as pool:
            return dict(zip(jobs, pool.map(SimulatedJob.start, jobs.values()), strict=True))

    def _create_test_merge(self, pull):
        """On `pull_request`, GitHub checks out the merge of the head into the base."""
        storage, parents = self.repo.storage, [pull["base"]["sha"], pull["head"]["sha"]]
        return storage.write_commit(
            storage.compute_merge_tree(*parents), parents, "Merge", "GitHub", self.repo.github.timestamp
        )


def _assert_triggered(on, name, payload):
    filters = on[name] or {}
    if name != "schedule":
        assert payload.get("action") in filters.get("types", [payload.get("action")])
        assert name != "workflow_run" or payload["workflow_run"]["name"] in filters["workflows"]
