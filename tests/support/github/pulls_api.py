"""Pull requests."""

from tests.support.github.repository import ACTIONS_BOT, check_body_length
from tests.support.github.routing import FakeApiError, PaginatedResponse, create_validation_error, register_route

READ, WRITE = "pull-requests:read", "pull-requests:write"


@register_route("pulls/list", READ)
def list_pulls(call):
    owner, _, head = call.query.get("head", "").rpartition(":")
    assert owner or not head, "GitHub ignores a head without its owner"
    pulls = call.repo.pulls(call.query.get("state", "open"), head or None)
    return PaginatedResponse([call.repo.serialize_pull(pull) for pull in reversed(pulls)])


@register_route("pulls/get", READ)
def handle_get_pull(call):
    return call.repo.serialize_pull(get_pull(call))


@register_route("pulls/create", WRITE)
def create_pull(call):
    repo, head, base = call.repo, call.body["head"], call.body["base"]
    if call.user == ACTIONS_BOT and not repo.actions_may_open_pulls:
        raise FakeApiError(403, "GitHub Actions is not permitted to create or approve pull requests.")
    if not repo.get_branch_sha(head) or not repo.get_branch_sha(base):
        raise create_validation_error("The head or the base is not a branch")
    if any(pull.base == base for pull in repo.pulls(head=head)):
        raise create_validation_error(f"A pull request already exists for {call.path['owner']}:{head}.")
    if repo.storage.is_ancestor(repo.get_branch_sha(head), repo.get_branch_sha(base)):
        raise create_validation_error(f"No commits between {base} and {head}")
    return repo.serialize_pull(repo.open_pull(head, base, call.user, call.body["title"], call.body.get("body", "")))


@register_route("pulls/update", WRITE)
def update_pull(call):
    pull = get_pull(call)
    apply_thread_update(call, pull)
    pull.base = call.body.get("base", pull.base)
    return call.repo.serialize_pull(pull)


@register_route("pulls/request-reviewers", WRITE)
def request_reviewers(call):
    pull, reviewers = get_pull(call), call.body.get("reviewers", [])
    if any(login not in call.repo.roles for login in reviewers):
        raise FakeApiError(422, "Reviews may only be requested from collaborators.")
    if pull.author in reviewers:
        raise FakeApiError(422, "Review cannot be requested from pull request author.")
    pull.reviewers = sorted({*pull.reviewers, *reviewers, *call.body.get("team_reviewers", [])})
    return call.repo.serialize_pull(pull)


@register_route("pulls/merge", "contents:write")
def merge_pull(call):
    repo, pull = call.repo, get_pull(call)
    if call.body.get("sha", pull.head_sha) != pull.head_sha:
        raise FakeApiError(409, "Head branch was modified. Review and try the merge again.")
    if repo.merge_block:
        raise FakeApiError(405, repo.merge_block)
    if repo.merge_queue is not None:
        raise FakeApiError(405, "Repository rule violations found\n\nChanges must be made through the merge queue")
    repo.merge(pull.number, call.user, call.body.get("merge_method", "merge"))
    return {"merged": True, "sha": repo.get_branch_sha(pull.base)}


@register_route("pulls/merge-async", "contents:write")
def merge_pull_async(call):
    assert call.body["merge_action"] == "merge_queue" and "bypass_rules" not in call.body
    if get_pull(call).number not in call.repo.merge_queue:
        call.repo.merge_queue.append(get_pull(call).number)
    return {"status": "enqueued", "details": {"message": "Pull request is in the merge queue."}}


def get_pull(call):
    pull = call.repo.threads.get(int(call.path["pull_number"]))
    if pull is None or not pull.head:
        raise FakeApiError(404, "Not Found")
    return pull


def apply_thread_update(call, thread):
    check_body_length(call.body.get("body"))
    thread.title, thread.body = call.body.get("title", thread.title), call.body.get("body", thread.body)
    if call.body.get("state") == "closed" and thread.state == "open":
        call.repo.close(thread.number, call.user)
