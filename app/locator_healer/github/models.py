"""The fields that the healer reads from GitHub's responses and webhook payloads."""

from datetime import datetime

from pydantic import AliasPath, Field

from locator_healer.core.report import FrozenModel


class GitHubUser(FrozenModel):
    login: str
    type: str = "User"

    @property
    def is_bot(self) -> bool:
        return self.type == "Bot"


class GitHubRepository(FrozenModel):
    default_branch: str
    has_issues: bool = True
    allow_merge_commit: bool = True
    allow_squash_merge: bool = True
    allow_rebase_merge: bool = True
    can_push: bool | None = Field(None, validation_alias=AliasPath("permissions", "push"))


class Branch(FrozenModel):
    sha: str = Field(validation_alias=AliasPath("commit", "sha"))
    protected: bool = False


class GitRef(FrozenModel, validate_by_name=True):
    ref: str
    sha: str = Field(validation_alias=AliasPath("object", "sha"))


class TreeEntry(FrozenModel):
    path: str
    mode: str
    sha: str
    size: int = 0


class GitTree(FrozenModel):
    tree: tuple[TreeEntry, ...]
    truncated: bool = False


class CommitParent(FrozenModel):
    sha: str


class GitHubCommit(FrozenModel):
    tree: str = Field(validation_alias=AliasPath("tree", "sha"))
    parents: tuple[CommitParent, ...]


class GitBlob(FrozenModel):
    content: str


class IssueLabel(FrozenModel):
    name: str


class PullRequestRef(FrozenModel):
    """A pull request's head or base. The repository is None when a fork was deleted."""

    ref: str
    sha: str
    repository: str | None = Field(None, validation_alias=AliasPath("repo", "full_name"))


class Issue(FrozenModel):
    number: int
    state: str
    title: str
    body: str | None = None
    html_url: str
    user: GitHubUser | None = None
    labels: tuple[IssueLabel, ...] = ()

    @property
    def is_open(self) -> bool:
        return self.state == "open"

    def has_label(self, name: str) -> bool:
        return any(label.name.lower() == name for label in self.labels)


class PullRequest(Issue):
    head: PullRequestRef
    base: PullRequestRef
    merged_at: datetime | None = None

    @property
    def is_from_fork(self) -> bool:
        return self.head.repository != self.base.repository


class IssueComment(FrozenModel):
    id: int
    body: str = ""
    html_url: str
    user: GitHubUser | None = None
    created_at: datetime


class IssueEvent(FrozenModel):
    id: int = 0
    event: str = ""
    actor: GitHubUser | None = None
    label: IssueLabel | None = None
    created_at: datetime | None = None


class WorkflowRun(FrozenModel):
    id: int
    name: str | None = None
    path: str
    workflow_id: int
    run_attempt: int = 1
    event: str
    status: str | None = None
    conclusion: str | None = None
    head_branch: str | None = None
    head_sha: str
    head_repository: str | None = Field(None, validation_alias=AliasPath("head_repository", "full_name"))
    actor: GitHubUser | None = None
    check_suite_id: int | None = None
    created_at: datetime
    html_url: str

    def is_from_fork(self, repository: str) -> bool:
        return (self.head_repository or "").lower() != repository.lower()


class WorkflowJob(FrozenModel):
    id: int
    name: str
    status: str
    conclusion: str | None = None


class WorkflowArtifact(FrozenModel):
    id: int
    name: str
    size_in_bytes: int
    expired: bool


class CheckRun(FrozenModel):
    name: str
    status: str
    conclusion: str | None = None
    check_suite_id: int | None = Field(None, validation_alias=AliasPath("check_suite", "id"))


class CommitStatus(FrozenModel):
    context: str
    state: str
    target_url: str | None = None


class Deployment(FrozenModel):
    id: int
    sha: str
    environment: str
    production_environment: bool = False
    transient_environment: bool = False


class DeploymentStatus(FrozenModel):
    state: str
    environment_url: str | None = None


class WorkflowPermissions(FrozenModel):
    can_approve_pull_request_reviews: bool


class CollaboratorPermission(FrozenModel):
    permission: str
