import pytest

from locator_healer.baseline.storage import SHARD_FILE_PATTERN
from locator_healer.core.errors import InputError
from locator_healer.core.urls import is_host_allowed
from locator_healer.github import archives, runs
from locator_healer.github.baselines import download_baseline
from locator_healer.github.files import GitHubCommitFiles, load_default_branch_settings
from locator_healer.github.previews import find_preview
from locator_healer.github.run_jobs import list_run_jobs
from tests.support.review import create_fake_client, zip_files

ALLOWED_HOSTS = ["*.preview.example.invalid"]
PREVIEW_URL = "https://one.preview.example.invalid"


def list_files(directory):
    return sorted(path.relative_to(directory).as_posix() for path in directory.rglob("*") if path.is_file())


def test_logs_of_finished_jobs_are_downloaded(repo, client, tmp_path):
    jobs = {
        "e2e (1)": ("failure", "first\n"),
        "e2e (2)": ("success", "passed\n"),
        "e2e (3)": ("timed_out", "third\n"),
        "deploy": ("skipped", ""),
        "locator-healer heal": (None, ""),
    }
    run = runs.get_run(client, repo.add_run("main", None, jobs)["id"])
    logs = runs.download_logs(client, list_run_jobs(client, run, "latest"), tmp_path / "logs")
    assert [log.read_text().split()[-1] for log in logs] == ["first", "passed", "third"]


def test_log_download_is_retried_until_the_log_exists(github, repo, client, tmp_path):
    fake_run = repo.add_run("main", jobs={"e2e": ("failure", None)})
    github.before_call = lambda call: len(github.calls) > 3 and fake_run.jobs[0].update(log="late\n")
    jobs = list_run_jobs(client, runs.get_run(client, fake_run["id"]), "latest")
    (log,) = runs.download_logs(client, jobs, tmp_path / "logs")
    assert log.read_text().endswith("late\n")


def test_artifacts_are_extracted_with_a_note_for_each_skipped_one(repo, client, tmp_path):
    trace = zip_files({"trace.trace": "{}"})
    artifacts = {
        "test-results-1": zip_files({"a/trace.zip": trace}),
        "playwright-1.50": zip_files({"index.html": "x"}),
        "trace.zip": trace,
        "results.json": b"{}",
        "docker-image": zip_files({"layer": "x"}),
        "test-results-corrupt": b"PK\x03\x04 cut off",
        "test-results-escaping": zip_files({"../../outside": "x"}),
    }
    fake_run = repo.add_run("main", artifacts=artifacts)
    repo.add_artifact(fake_run, "test-results-old", b"", expired=True)
    repo.add_artifact(fake_run, "test-results-huge", b"")["size_in_bytes"] = runs.MAX_ARTIFACT_BYTES + 1
    notes = runs.download_artifacts(client, runs.get_run(client, fake_run["id"]), tmp_path / "out")
    assert list_files(tmp_path / "out") == [
        "playwright-1.50/index.html", "results.json/results.json", "test-results-1/a/trace.zip", "trace.zip/trace.zip",
    ]  # fmt: skip
    expected_causes = ["not a readable zip", "points outside", "expired", "limit of 500 MB"]
    for note, cause in zip(notes, expected_causes, strict=True):
        assert cause in note


def test_archive_over_the_limits_is_refused_before_extraction(tmp_path, monkeypatch):
    archive = tmp_path / "a.zip"
    archive.write_bytes(zip_files({"zeros": bytes(3 << 20), "more": ""}))
    with pytest.raises(InputError, match="limit of 1 MB"):
        archives.extract_archive(archive, tmp_path / "out", max_bytes=1 << 20)
    monkeypatch.setattr(archives, "MAX_ENTRIES", 1)
    with pytest.raises(InputError, match="2 entries, more than the limit of 1"):
        archives.extract_archive(archive, tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_baseline_comes_from_the_latest_passing_run_with_all_shards(repo, client, tmp_path):
    def add_baseline_run(text, conclusion="success", **fields):
        shards = {f"locator-healer-baseline-{shard}": zip_files({"baseline-1.json": text}) for shard in (1, 2)}
        repo.add_run("main", conclusion, artifacts=shards, **fields)

    assert download_baseline(client, ["main"], tmp_path / "baseline").directory is None
    add_baseline_run("old")
    add_baseline_run("new")
    add_baseline_run("failed", "failure")
    add_baseline_run("fork", head_repository={"full_name": "outsider/shop"}, workflow="Other")
    repo.add_run("main", "success", workflow="Lint")
    download = download_baseline(client, ["main"], tmp_path / "baseline")
    assert [path.read_text() for path in download.directory.rglob(SHARD_FILE_PATTERN)] == ["new", "new"]


def test_baseline_download_failure_is_a_note(repo, client, tmp_path):
    run = repo.add_run("main", "success")
    repo.add_artifact(run, "locator-healer-baseline", zip_files({"baseline-1.json": ""}), expired=True)
    assert "it has expired" in download_baseline(client, ["main"], tmp_path).notes[-1]
    with create_fake_client(repo, permissions={}) as unauthorized_client:
        assert "could not be downloaded" in download_baseline(unauthorized_client, ["main"], tmp_path).notes[0]


def test_commit_files_are_read_through_the_api(repo, client):
    sha = repo.commit("main", {"a/b/c ü.ts": b"\xff\r\n", ".github/locator-healer.yml": "owner: maintainer\n"})
    repo.commit("feature", {".github/locator-healer.yml": "owner: someone-else\n"})
    files = GitHubCommitFiles(client, sha)
    assert files.read_file("a/b/c ü.ts") == b"\xff\r\n"
    for path in ("a/b", "a/x/y.ts", "README.md/x", "../README.md", "/README.md"):
        assert files.read_file(path) is None
    assert sorted(files.list_paths()) == [".github/locator-healer.yml", "README.md", "a/b/c ü.ts"]
    assert load_default_branch_settings(client).owner == "maintainer"


@pytest.mark.parametrize(
    ("url", "allowed"),
    [
        ("https://PR-1.Preview.example.invalid/shop?a=b", True),
        ("https://one.preview.example.invalid:8443", True),
        ("https://preview.example.invalid.other.invalid", False),
        ("https://other.invalid/.preview.example.invalid", False),
        ("https://one.preview.example.invalid@other.invalid", False),
        ("https://other.invalid\\@one.preview.example.invalid", False),
        ("file://one.preview.example.invalid/", False),
        ("https://[bad", False),
    ],
)
def test_allowed_hosts(url, allowed):
    assert is_host_allowed(url, ALLOWED_HOSTS) is allowed


def test_preview_is_found_in_deployments_or_statuses(repo, client):
    first_sha, second_sha = repo.get_branch_sha("main"), repo.commit("main", {"a": "b"})
    repo.add_deployment(first_sha, PREVIEW_URL)
    repo.add_status(second_sha, "ci/lint", url="https://logs.preview.example.invalid")
    repo.add_status(second_sha, "netlify/shop/deploy-preview", url="https://two.preview.example.invalid")
    assert find_preview(client, first_sha, ALLOWED_HOSTS).url == PREVIEW_URL
    assert find_preview(client, first_sha, [], explicit_url=f"{PREVIEW_URL}/shop").matches_commit
    assert find_preview(client, second_sha, ALLOWED_HOSTS).url == "https://two.preview.example.invalid"


def test_missing_pending_or_disallowed_preview_is_explained(repo, client):
    sha = repo.get_branch_sha("main")
    assert "No deployment" in find_preview(client, sha, ALLOWED_HOSTS).note
    repo.add_deployment(sha, "https://other.invalid")
    preview = find_preview(client, sha, ALLOWED_HOSTS)
    assert (preview.url, "`other.invalid` is outside the allowed hosts" in preview.note) == (None, True)
    with pytest.raises(InputError, match="outside the allowed hosts"):
        find_preview(client, sha, ALLOWED_HOSTS, explicit_url="https://other.invalid")
    repo.add_deployment(sha, PREVIEW_URL, state="in_progress")
    assert find_preview(client, sha, ALLOWED_HOSTS).is_pending


def test_preview_of_another_commit_is_refused(repo, client):
    first_sha, second_sha = repo.get_branch_sha("main"), repo.commit("main", {"a": "b"})
    assert "does not record which commit" in find_preview(client, first_sha, [], explicit_url=PREVIEW_URL).note
    repo.add_deployment(first_sha, PREVIEW_URL)
    repo.add_deployment(second_sha, PREVIEW_URL)
    for explicit_url in (None, PREVIEW_URL):
        with pytest.raises(InputError, match=f"shows commit {second_sha[:7]}"):
            find_preview(client, first_sha, ALLOWED_HOSTS, explicit_url)


def test_preview_of_the_test_merge_matches_the_commit(repo, client):
    head_sha = repo.commit("feature", {"a": "b"})
    merge_sha = repo.storage.write_commit(
        f"{head_sha}^{{tree}}", [repo.get_branch_sha("main"), head_sha], "Merge", "GitHub", repo.github.timestamp
    )
    repo.add_deployment(merge_sha, PREVIEW_URL)
    assert find_preview(client, head_sha, [], explicit_url=PREVIEW_URL).url == PREVIEW_URL
    with pytest.raises(InputError, match="shows commit"):
        find_preview(client, repo.get_branch_sha("main"), [], explicit_url=PREVIEW_URL)


def test_redeployed_pull_request_preview_is_refused(repo, client):
    first_sha, second_sha = repo.get_branch_sha("main"), repo.commit("main", {"a": "b"})
    for sha in (first_sha, second_sha):
        repo.add_status(sha, "netlify/shop/deploy-preview", url=PREVIEW_URL)
    with pytest.raises(InputError, match="shows commit"):
        find_preview(client, first_sha, ALLOWED_HOSTS, branch="main")
