"""One repository's state, and what people and CI do to it. Whatever happens is also recorded as a webhook event."""

from dataclasses import dataclass, field
from functools import cached_property

from tests.support.github.openapi import build_webhook_payload
from tests.support.github.routing import FakeApiError, create_validation_error
from tests.support.github.storage import BareGitRepository, GitCommandError

ACTIONS_BOT = "github-actions[bot]"
MAX_BODY_LENGTH = 65_536


def build_account(login):
    return {"login": login, "type": "Bot" if login.endswith("[bot]") else "User"}


@dataclass
class FakeWebhookEvent:
    name: str
    partial: dict

    @property
    def action(self):
        return self.partial.get("action")

    @property
    def sender(self):
        return self.partial["sender"]["login"]

    @cached_property
    def payload(self):
        return build_webhook_payload("-".join(filter(None, [self.name.replace("_", "-"), self.action])), self.partial)


@dataclass
class FakeThread:
    """An issue, or with a `head` a pull request."""

    number: int
    title: str
    body: str
    author: str
    created_at: str
    head: str | None = None
    base: str | None = None
    fork: str | None = None
    head_sha: str | None = None
    state: str = "open"
    merged_at: str | None = None
    labels: list = field(default_factory=list)
    comments: list = field(default_factory=list)
    history: list = field(default_factory=list)
    reviewers: list = field(default_factory=list)


class FakeRepository:
    def __init__(self, github, name, files=None, source=None):
        self.github, self.name, self.id = github, name, next(github.ids)
        self.url = f"{github.server_url}/{name}"
        self.storage = BareGitRepository(github.directory / f"{name}.git")
        self.roles = {"maintainer": "write", "author": "write", "triager": "triage"}
        self.threads, self.labels, self.events = {}, set(), []
        self.runs, self.statuses, self.check_runs, self.deployments, self.workflows = [], [], [], [], {}
        self.actions_may_open_pulls = self.has_issues = self.custom_refs = True
        self.protected, self.merge_block, self.merge_queue = set(), None, None
        """`merge_block` is branch protection's error message; `merge_queue`, if a list, holds the queued numbers."""
        if source:
            self.storage.fetch(source)
        if files or not source:
            self.commit("main", files or {"README.md": "A shop.\n"})

    # Git

    def get_branch_sha(self, branch):
        return self.storage.refs.get(f"refs/heads/{branch}")

    def read(self, ref, path):
        try:
            return self.storage.object("cat-file", "blob", f"{self.storage.resolve(ref)}:{path}")
        except GitCommandError:
            return None

    def commit(self, branch, files, start=None, user="author"):
        """A person's push. A new branch starts from `start`, or from main. A content of None deletes the file."""
        with self.github.lock:
            parent = self.get_branch_sha(branch) or (
                self.storage.resolve(start) if start else self.get_branch_sha("main")
            )
            entries = [
                ("100644", text and self.storage.write_blob(text if isinstance(text, bytes) else text.encode()), path)
                for path, text in files.items()
            ]
            tree = self.storage.write_tree(entries, parent)
            sha = self.storage.write_commit(tree, [parent] if parent else [], "Change", user, self.github.timestamp)
            self.update_branch(branch, sha, user)
            return sha

    def update_branch(self, branch, sha, sender):
        before = self.get_branch_sha(branch)
        self.storage.set_ref(f"refs/heads/{branch}", sha)
        self.emit_event("push", sender, ref=f"refs/heads/{branch}", before=before or "0" * 40, after=sha)
        for pull in self.pulls(head=branch):
            pull.head_sha = sha
            self.emit_pull_event(pull, "synchronize", sender, before=before, after=sha)

    def delete_branch(self, branch, user="author", retarget_to=None):
        """GitHub closes the pull requests that use it. Its own button after a merge retargets those based on it."""
        self.storage.set_ref(f"refs/heads/{branch}", None)
        self.emit_event("delete", user, ref=branch, ref_type="branch")
        for pull in self.pulls():
            if pull.base == branch and retarget_to:
                pull.base = retarget_to
            elif branch in (pull.base, None if pull.fork else pull.head):
                self.record_issue_event(pull, "base_ref_deleted" if pull.base == branch else "head_ref_deleted", user)
                self.close(pull.number, user)

    # Pull requests and issues

    def pulls(self, state="open", head=None):
        pulls = [thread for thread in self.threads.values() if thread.head and state in ("all", thread.state)]
        return [pull for pull in pulls if head is None or (pull.head == head and not pull.fork)]

    def list_issues(self, state="open"):
        return [thread for thread in self.threads.values() if not thread.head and state in ("all", thread.state)]

    def open_issue(self, title, body="", user="author", **fields):
        check_body_length(body)
        thread = FakeThread(len(self.threads) + 1, title, body, user, self.github.timestamp, **fields)
        self.threads[thread.number] = thread
        return thread

    def open_pull(self, head, base="main", user="author", title="A change", body="", fork=None):
        """With `fork`, an "owner/name", the head is said to be in that repository."""
        pull = self.open_issue(title, body, user, head=head, base=base, fork=fork, head_sha=self.get_branch_sha(head))
        self.emit_pull_event(pull, "opened", user)
        return pull

    def label(self, number, name, user="maintainer"):
        thread = self.threads[number]
        if name in thread.labels:
            return None
        self.labels.add(name)
        thread.labels.append(name)
        self.record_issue_event(thread, "labeled", user, label={"name": name})
        return self.emit_pull_event(thread, "labeled", user, label={"name": name}) if thread.head else None

    def remove_label(self, number, name, user="maintainer"):
        thread = self.threads[number]
        thread.labels.remove(name)
        self.record_issue_event(thread, "unlabeled", user, label={"name": name})
        return self.emit_pull_event(thread, "unlabeled", user, label={"name": name}) if thread.head else None

    def comment(self, number, text, user="maintainer"):
        check_body_length(text)
        thread, object_id = self.threads[number], next(self.github.ids)
        url = f"{self.get_thread_url(thread)}#issuecomment-{object_id}"
        comment = {"id": object_id, "body": text, "user": build_account(user), "html_url": url}
        thread.comments.append({**comment, "created_at": self.github.timestamp})
        issue, comment = self.serialize_issue(thread), dict(thread.comments[-1])
        return self.emit_event("issue_comment", user, action="created", issue=issue, comment=comment)

    def close(self, number, user="maintainer"):
        thread = self.threads[number]
        thread.state = "closed"
        self.record_issue_event(thread, "closed", user)
        if thread.head:
            return self.emit_pull_event(thread, "closed", user)
        return self.emit_event("issues", user, action="closed", issue=self.serialize_issue(thread))

    def merge(self, number, user="maintainer", method="squash"):
        pull = self.threads[number]
        base = self.get_branch_sha(pull.base)
        tree = self.storage.compute_merge_tree(base, pull.head_sha) if pull.state == "open" else None
        if tree is None:
            raise FakeApiError(405, "Pull Request is not mergeable")
        parents = [base, pull.head_sha] if method == "merge" else [base]
        self.update_branch(
            pull.base, self.storage.write_commit(tree, parents, pull.title, user, self.github.timestamp), user
        )
        pull.merged_at = self.github.timestamp
        return self.close(number, user)

    # CI

    def add_run(self, branch, conclusion="failure", jobs=None, artifacts=None, workflow="E2E", **fields):
        """`jobs` maps a name to (conclusion, log). A conclusion of None means still running."""
        object_id = next(self.github.ids)
        run = {
            "id": object_id,
            "name": workflow,
            "path": f".github/workflows/{workflow.lower().replace(' ', '-')}.yml",
            "workflow_id": self.workflows.setdefault(workflow, next(self.github.ids)),
            "run_attempt": 1,
            "event": "pull_request" if self.pulls(head=branch) else "push",
            "status": "in_progress",
            "conclusion": None,
            "head_branch": branch,
            "head_sha": self.get_branch_sha(branch),
            "head_repository": {"full_name": self.name},
            "check_suite_id": next(self.github.ids),
            "created_at": self.github.timestamp,
            "html_url": f"{self.url}/actions/runs/{object_id}",
            **fields,
        }
        self.runs.append(FakeWorkflowRun(run))
        for name, content in (artifacts or {}).items():
            self.add_artifact(self.runs[-1], name, content)
        self.set_jobs(self.runs[-1], {"e2e": (conclusion, "")} if jobs is None else jobs)
        if conclusion:
            self.finish_run(self.runs[-1], conclusion)
        return self.runs[-1]

    def set_jobs(self, run, jobs):
        run.jobs = [
            {"id": next(self.github.ids), "name": name, **build_status_fields(conclusion), "log": log}
            for name, (conclusion, log) in jobs.items()
        ]

    def finish_run(self, run, conclusion, jobs=None):
        if jobs is not None:
            self.set_jobs(run, jobs)
        for job in run.jobs:
            job.update(build_status_fields(job["conclusion"] or conclusion))
        run.update(build_status_fields(conclusion))
        run.event = self.emit_event("workflow_run", "author", action="completed", workflow_run=dict(run))
        return run.event

    def rerun_workflow(self, run, conclusion, jobs):
        run.earlier_jobs += run.jobs
        run["run_attempt"] += 1
        return self.finish_run(run, conclusion, jobs)

    def add_artifact(self, run, name, content, expired=False):
        artifact = {"id": next(self.github.ids), "name": name, "size_in_bytes": len(content), "expired": expired}
        run.artifacts.append({**artifact, "workflow_run": {"id": run["id"]}, "content": content})
        return run.artifacts[-1]

    def add_status(self, sha, context, state="success", url=None):
        self.statuses.append({"sha": sha, "context": context, "state": state, "target_url": url})
        branches = [{"name": ref[11:]} for ref, tip in self.storage.refs.items() if tip == sha]
        person = {"email": "someone@example.invalid"}
        commit = {"sha": sha, "commit": {"author": person, "committer": person}}
        return self.emit_event(
            "status", "ci[bot]", sha=sha, context=context, state=state, branches=branches, commit=commit
        )

    def add_check(self, sha, name, conclusion):
        """A check run of some other app."""
        self.check_runs.append(
            {"head_sha": sha, "name": name, **build_status_fields(conclusion), "check_suite": {"id": 1}}
        )

    def add_deployment(self, sha, url, state="success", environment="Preview"):
        deployment = {"id": next(self.github.ids), "sha": sha, "environment": environment}
        status = {"state": state, "environment_url": url, "environment": environment}
        self.deployments.append({**deployment, "statuses": [status]})
        return self.emit_event(
            "deployment_status", "ci[bot]", action="created", deployment=deployment, deployment_status=status
        )

    # What GitHub sends

    def emit_event(self, name, sender, **fields):
        repository = {"id": self.id, "full_name": self.name, "name": self.name.split("/")[1], "default_branch": "main"}
        self.events.append(
            FakeWebhookEvent(name, {**fields, "repository": repository, "sender": build_account(sender)})
        )
        return self.events[-1]

    def emit_pull_event(self, pull, action, sender, **fields):
        pull_request = self.serialize_pull(pull)
        return self.emit_event(
            "pull_request", sender, action=action, number=pull.number, pull_request=pull_request, **fields
        )

    def record_issue_event(self, thread, event, actor, **fields):
        issue_event = {"id": next(self.github.ids), "event": event, "created_at": self.github.timestamp}
        thread.history.append({**issue_event, "actor": build_account(actor), **fields})

    def get_thread_url(self, thread):
        return f"{self.url}/{'pull' if thread.head else 'issues'}/{thread.number}"

    def serialize_issue(self, thread):
        return {**self._serialize_thread(thread), **({"pull_request": {}} if thread.head else {})}

    def serialize_pull(self, pull):
        return {
            **self._serialize_thread(pull),
            "head": {"ref": pull.head, "sha": pull.head_sha, "repo": {"full_name": pull.fork or self.name}},
            "base": {
                "ref": pull.base,
                "sha": self.get_branch_sha(pull.base) or "0" * 40,
                "repo": {"full_name": self.name},
            },
            "merged_at": pull.merged_at,
        }

    def _serialize_thread(self, thread):
        fields = {name: getattr(thread, name) for name in ("number", "title", "body", "state")}
        labels = [{"name": name} for name in thread.labels]
        return {
            **fields,
            "user": build_account(thread.author),
            "labels": labels,
            "html_url": self.get_thread_url(thread),
        }


class FakeWorkflowRun(dict):
    """A workflow run's JSON, with its jobs, its artifacts and the event of its end beside it."""

    def __init__(self, fields):
        super().__init__(fields)
        self.jobs, self.earlier_jobs, self.artifacts, self.event = [], [], [], None


def build_status_fields(conclusion):
    return {"status": "completed" if conclusion else "in_progress", "conclusion": conclusion}


def check_body_length(body):
    if len(body or "") > MAX_BODY_LENGTH:
        raise create_validation_error(f"Body is too long (maximum is {MAX_BODY_LENGTH} characters)")
