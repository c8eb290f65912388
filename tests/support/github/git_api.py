"""Repositories, people and git data."""

from base64 import b64decode, encodebytes

from tests.support.github.repository import ACTIONS_BOT, build_account
from tests.support.github.routing import FakeApiError, register_route
from tests.support.github.storage import GitCommandError

READ, WRITE = "contents:read", "contents:write"


@register_route("repos/get")
def get_repository(call):
    return {"full_name": call.repo.name, "default_branch": "main", "has_issues": call.repo.has_issues}


@register_route("users/get-authenticated")
def get_authenticated_user(call):
    if call.user.endswith("[bot]"):
        raise FakeApiError(403, "Resource not accessible by integration")
    return {**build_account(call.user), "user_view_type": "private"}


@register_route("repos/get-collaborator-permission-level")
def get_collaborator_permission_level(call):
    role = call.repo.roles.get(call.path["username"])
    if role is None:
        raise FakeApiError(404, f"{call.path['username']} is not a user")
    return {"permission": {"triage": "read", "maintain": "write"}.get(role, role), "role_name": role}


@register_route("repos/get-branch", READ)
def get_branch(call):
    name = call.path["branch"]
    if not call.repo.get_branch_sha(name):
        raise FakeApiError(404, "Branch not found")
    return {"name": name, "commit": {"sha": call.repo.get_branch_sha(name)}, "protected": name in call.repo.protected}


@register_route("repos/get-content", READ)
def get_content(call):
    content = call.repo.read(call.query.get("ref", "main"), call.path["path"])
    if content is None:
        raise FakeApiError(404, "Not Found")
    return {"type": "file", "encoding": "base64", "size": len(content), "content": encodebytes(content).decode()}


@register_route("repos/compare-commits-with-basehead", READ)
def _compare_commits(call):
    base, head = map(call.repo.storage.resolve, call.path["basehead"].split("..."))
    diff_arguments = ("diff", "--no-renames", f"{base}...{head}")
    fields = read_object(call, *diff_arguments, "--name-status", "-z").decode().split("\0")[:-1]
    files = []
    for status, path in list(zip(fields[::2], fields[1::2], strict=True))[:300]:
        files.append({"filename": path, "status": {"A": "added", "D": "removed"}.get(status, "modified")})
        # GitHub omits the file header and the final newline, and has no patch for a binary file.
        if hunks := read_object(call, *diff_arguments, "--", path).decode().partition("\n@@")[2]:
            files[-1]["patch"] = f"@@{hunks}".removesuffix("\n")
    return {"files": files}


@register_route("git/list-matching-refs", READ)
def list_matching_refs(call):
    refs = sorted(call.repo.storage.refs.items())
    return [serialize_ref(ref, sha) for ref, sha in refs if ref.startswith(f"refs/{call.path['ref']}")]


@register_route("git/create-ref", WRITE)
def create_ref(call):
    ref = call.body["ref"]
    if ref in call.repo.storage.refs:
        raise FakeApiError(422, "Reference already exists")
    if not call.repo.custom_refs and not ref.startswith(("refs/heads/", "refs/tags/")):
        raise FakeApiError(422, "Reference update failed")
    return set_ref(call, ref)


@register_route("git/update-ref", WRITE)
def update_ref(call):
    ref = get_existing_ref(call)
    if not call.body.get("force") and not call.repo.storage.is_ancestor(call.repo.storage.refs[ref], call.body["sha"]):
        raise FakeApiError(422, "Update is not a fast forward")
    return set_ref(call, ref)


@register_route("git/delete-ref", WRITE)
def delete_ref(call):
    ref = get_existing_ref(call)
    if ref.startswith("refs/heads/"):
        call.repo.delete_branch(ref.removeprefix("refs/heads/"), call.user)
    else:
        call.repo.storage.set_ref(ref, None)


@register_route("git/get-commit", READ)
def get_commit(call):
    sha = call.path["commit_sha"]
    tree, *parents = read_object(call, "show", "--no-patch", "--format=%T %P", sha).decode().split()
    return {"sha": sha, "tree": {"sha": tree}, "parents": [{"sha": parent} for parent in parents]}


@register_route("git/get-tree", READ)
def get_tree(call):
    sha = call.repo.storage.resolve(call.path["tree_sha"])
    output = read_object(call, "ls-tree", "-z", "--long", *(["-r", "-t"] if "recursive" in call.query else []), sha)
    entries = []
    for line in filter(None, output.decode().split("\0")):
        metadata, path = line.split("\t", 1)
        mode, kind, object_id, size = metadata.split()
        size_field = {"size": int(size)} if kind == "blob" else {}
        entries.append({"path": path, "mode": mode, "type": kind, "sha": object_id, **size_field})
    return {"sha": sha, "tree": entries, "truncated": False}


@register_route("git/get-blob", READ)
def get_blob(call):
    content = read_object(call, "cat-file", "blob", call.path["file_sha"])
    return {"sha": call.path["file_sha"], "encoding": "base64", "content": encodebytes(content).decode()}


@register_route("git/create-blob", WRITE)
def create_blob(call):
    text = call.body["content"]
    return {"sha": call.repo.storage.write_blob(b64decode(text) if call.body.get("encoding") else text.encode())}


@register_route("git/create-tree", WRITE)
def create_tree(call):
    storage, entries = call.repo.storage, []
    for entry in call.body["tree"]:
        if entry["path"].startswith(".github/workflows/") and call.user == ACTIONS_BOT:
            raise FakeApiError(403, "Resource not accessible by integration")
        sha = storage.write_blob(entry["content"].encode()) if "content" in entry else entry["sha"]
        entries.append((entry["mode"], sha, entry["path"]))
    base = call.body.get("base_tree")
    if base and read_object(call, "cat-file", "-t", base).strip() != b"tree":
        raise FakeApiError(422, "base_tree is not a valid tree oid")
    try:
        return {"sha": storage.write_tree(entries, base)}
    except GitCommandError as error:
        raise FakeApiError(422, str(error)) from error


@register_route("git/create-commit", WRITE)
def create_commit(call):
    body = call.body
    assert not {"author", "committer"} & set(body), "GitHub would not sign this commit"
    parents, date = body.get("parents", []), call.github.timestamp
    return {"sha": call.repo.storage.write_commit(body["tree"], parents, body["message"], call.user, date)}


def read_object(call, *arguments):
    try:
        return call.repo.storage.object(*arguments)
    except GitCommandError as error:
        raise FakeApiError(404, "Not Found") from error


def get_existing_ref(call):
    ref = f"refs/{call.path['ref']}"
    if ref not in call.repo.storage.refs:
        raise FakeApiError(422, "Reference does not exist")
    return ref


def set_ref(call, ref):
    try:
        if ref.startswith("refs/heads/"):
            call.repo.update_branch(ref.removeprefix("refs/heads/"), call.body["sha"], call.user)
        else:
            call.repo.storage.set_ref(ref, call.body["sha"])
    except GitCommandError as error:
        raise FakeApiError(422, "Reference update failed") from error
    return serialize_ref(ref, call.body["sha"])


def serialize_ref(ref, sha):
    return {"ref": ref, "object": {"type": "commit", "sha": sha}}
