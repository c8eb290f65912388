"""Issues, and the comments, labels and history that pull requests share with them."""

from tests.support.github.pulls_api import apply_thread_update
from tests.support.github.repository import check_body_length
from tests.support.github.routing import FakeApiError, PaginatedResponse, register_route

READ, WRITE = ("issues:read", "pull-requests:read"), ("issues:write", "pull-requests:write")


@register_route("issues/list-for-repo", "issues:read")
def list_issues(call):
    state, labels = call.query.get("state", "open"), set(filter(None, call.query.get("labels", "").split(",")))
    threads = [item for item in call.repo.threads.values() if state in ("all", item.state) and labels <= {*item.labels}]
    return PaginatedResponse([call.repo.serialize_issue(thread) for thread in reversed(threads)])


@register_route("issues/get", *READ)
def get_issue(call):
    return call.repo.serialize_issue(get_thread(call))


@register_route("issues/create", "issues:write")
def create_issue(call):
    if not call.repo.has_issues:
        raise FakeApiError(410, "Issues has been disabled in this repository.")
    issue = call.repo.open_issue(call.body["title"], call.body.get("body", ""), call.user)
    for name in call.body.get("labels", ()):
        call.repo.label(issue.number, name, call.user)
    return call.repo.serialize_issue(issue)


@register_route("issues/update", *WRITE)
def update_issue(call):
    apply_thread_update(call, get_thread(call))
    return call.repo.serialize_issue(get_thread(call))


@register_route("issues/list-comments", *READ)
def list_comments(call):
    return PaginatedResponse(get_thread(call).comments)


@register_route("issues/create-comment", *WRITE)
def create_comment(call):
    call.repo.comment(get_thread(call).number, call.body["body"], call.user)
    return get_thread(call).comments[-1]


@register_route("issues/update-comment", *WRITE)
def update_comment(call):
    check_body_length(call.body["body"])
    _, comment = get_comment(call)
    comment["body"] = call.body["body"]
    return comment


@register_route("issues/delete-comment", *WRITE)
def delete_comment(call):
    thread, comment = get_comment(call)
    thread.comments.remove(comment)


@register_route("issues/list-events", *READ)
def list_events(call):
    return PaginatedResponse(get_thread(call).history)


@register_route("issues/remove-label", *WRITE)
def remove_label(call):
    thread = get_thread(call)
    if call.path["name"] not in thread.labels:
        raise FakeApiError(404, "Label does not exist")
    call.repo.remove_label(thread.number, call.path["name"], call.user)
    return [{"name": name} for name in thread.labels]


@register_route("issues/get-label", *READ)
def get_label(call):
    if call.path["name"] not in call.repo.labels:
        raise FakeApiError(404, "Not Found")
    return {"name": call.path["name"]}


@register_route("issues/create-label", *WRITE)
def create_label(call):
    if call.body["name"] in call.repo.labels:
        raise FakeApiError(422, "Validation Failed", errors=[{"resource": "Label", "code": "already_exists"}])
    call.repo.labels.add(call.body["name"])
    return {"name": call.body["name"]}


def get_thread(call):
    thread = call.repo.threads.get(int(call.path["issue_number"]))
    if thread is None:
        raise FakeApiError(404, "Not Found")
    return thread


def get_comment(call):
    for thread in call.repo.threads.values():
        for comment in thread.comments:
            if comment["id"] == int(call.path["comment_id"]):
                return thread, comment
    raise FakeApiError(404, "Not Found")
