"""The files that `init` writes. test_action_end_to_end.py runs them."""

import json
import re
import shutil

import pytest
import yaml

from locator_healer.core.errors import InputError
from locator_healer.core.settings import Settings, load_settings
from locator_healer.onboarding.initialization import BASELINE_WORKFLOW_PATH, HEALER_WORKFLOW_PATH, initialize_repository
from tests.support.actions.jobs import parse_yaml
from tests.support.projects import ROOT, run_command, run_git_command, write_files

ACTION = f"acme/locator-healer@{'a' * 40}"
USER_WORKFLOW_PATH = ".github/workflows/tests.yml"

SHARDED_WORKFLOW = """\ufeffname: "Tests [it's e2e]"
on:
  push: { branches: [main] }
  pull_request: { branches: [main] }
env:
  GH_TOKEN: ${{ secrets.GITHUB_TOKEN }}
jobs:
  build:
    runs-on: ubuntu-latest
    steps: [{ run: make }]
  e2e:
    needs: build
    runs-on: ${{ matrix.os }}
    strategy:
      matrix: { os: [macos-latest, ubuntu-latest], shard: [1, 2] }
    defaults: { run: { working-directory: web } }
    services:
      db: { image: "postgres:17", ports: ["5432:5432"] }
    steps:
      - uses: actions/checkout@v4
        with: { ref: "${{ github.head_ref }}", submodules: true }
      - uses: pnpm/action-setup@v4
      - uses: actions/setup-node@v4
        with: { node-version: "20.10", cache: pnpm }
      - id: browsers
        uses: actions/cache@v4
        with: { path: ~/.cache/ms-playwright, key: browsers }
      - if: steps.browsers.outputs.cache-hit != 'true'
        run: pnpm exec playwright install
      - uses: actions/download-artifact@v4
        with: { name: "build-${{ github.sha }}" }
      - name: Say hello
        run: echo "${{ needs.build.outputs.hello }}"
      - run: |
          pnpm start &
          pnpm e2e \\
            --shard=${{ matrix.shard }}/2 2>&1 | tee log
        env:
          PASSWORD: ${{ secrets.PASSWORD }}
      - run: echo after
"""
PREVIEW_WORKFLOW = """
on: deployment_status
jobs:
  e2e:
    if: github.event.deployment_status.state == 'success'
    runs-on: ubuntu-latest
    container: mcr.example.invalid/playwright:v1.50.0
    steps:
      - uses: actions/checkout@v4
      - run: npm ci && cd e2e && npx playwright test
        env:
          SITE_URL: ${{ github.event.deployment_status.environment_url }}
"""
CYPRESS_WORKFLOW = """
name: Cypress
on: [push]
jobs:
  cypress:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: cypress-io/github-action@v6
        with: { build: npm run build, start: npm start, wait-on: "http://localhost:3000", record: true }
"""
REPOSITORIES = {
    "sharded": {
        USER_WORKFLOW_PATH: SHARDED_WORKFLOW.replace("\n", "\r\n"),
        ".github/workflows/lint.yml": "name: Lint\non: pull_request\njobs: {a: {steps: [{run: eslint}]}}",
        "web/package.json": json.dumps({"scripts": {"e2e": "pnpm pw -c e2e.config.ts", "pw": "playwright test"}}),
    },
    "preview": {USER_WORKFLOW_PATH: PREVIEW_WORKFLOW},
    "cypress": {USER_WORKFLOW_PATH: CYPRESS_WORKFLOW},
    "no workflow": {"apps/web/playwright.config.ts": "", "apps/web/package.json": "{}", "pnpm-lock.yaml": ""},
}


def run_init(directory, files, action=ACTION):
    write_files(directory, files)
    run_git_command(directory, "init", "--quiet", "--initial-branch=trunk")
    return "\n".join(initialize_repository(directory, None, action, force=False))


def read_heal_job(directory):
    return parse_yaml((directory / HEALER_WORKFLOW_PATH).read_text())["jobs"]["heal"]


def assert_linters_pass(directory, *files):
    """actionlint also checks each `with:` and each output against action.yml, when the Action is a local one."""
    process = run_command(directory, "zizmor", "--offline", "--strict-collection", *files)
    assert process.returncode == 0, process.stdout + process.stderr
    shutil.copy(ROOT / "action.yml", directory)
    for file in files:
        (directory / file).write_text(
            re.sub(r"uses: \S+/locator-healer@\S+", "uses: ./", (directory / file).read_text())
        )
    process = run_command(directory, shutil.which("actionlint") or ROOT / ".tools/bin/actionlint", *files)
    assert process.returncode == 0, process.stdout + process.stderr


@pytest.mark.parametrize("kind", REPOSITORIES)
def test_actionlint_and_zizmor_pass_on_the_generated_workflows(tmp_path, kind):
    output = run_init(tmp_path, REPOSITORIES[kind], None if kind == "cypress" else ACTION)
    assert_linters_pass(tmp_path, *re.findall(r"Wrote (.github/workflows/.*)", output))


def test_actionlint_and_zizmor_pass_on_the_workflows_in_the_docs(tmp_path):
    blocks = re.findall(r"(?s)```yaml\n(name: .*?)```", (ROOT / "docs/action.md").read_text(encoding="utf-8"))
    files = {
        f".github/workflows/{index}.yml": text.replace("@SHA", f"@{'a' * 40}") for index, text in enumerate(blocks)
    }
    write_files(tmp_path, files)
    run_git_command(tmp_path, "init", "--quiet")
    assert_linters_pass(tmp_path, *files)


def test_zizmor_and_actionlint_pass_on_the_action(tmp_path):
    process = run_command(ROOT, "zizmor", "--offline", "--strict-collection", "--persona=pedantic", "action.yml")
    assert process.returncode == 0, process.stdout + process.stderr
    # actionlint reads no composite steps, so they are wrapped in a workflow with the same inputs.
    action = yaml.safe_load((ROOT / "action.yml").read_text())
    outputs = {name: output["value"] for name, output in action["outputs"].items()}
    job = {"runs-on": "ubuntu-latest", "outputs": outputs, "steps": action["runs"]["steps"]}
    triggers = {"workflow_call": {"inputs": {name: {"type": "string"} for name in action["inputs"]}}}
    write_files(tmp_path, {"as-workflow.yml": json.dumps({"on": triggers, "jobs": {"action": job}}, indent=1)})
    process = run_command(tmp_path, shutil.which("actionlint") or ROOT / ".tools/bin/actionlint", "as-workflow.yml")
    assert process.returncode == 0, process.stdout + process.stderr


def test_heal_job_copies_the_setup_without_credentials_or_cache_saving(tmp_path):
    output = run_init(tmp_path, REPOSITORIES["sharded"])
    job, text = read_heal_job(tmp_path), (tmp_path / HEALER_WORKFLOW_PATH).read_text()
    checkout, _, node, cache, install, download, start, heal, _ = job["steps"]
    assert checkout["with"] == {
        "submodules": "true",
        "persist-credentials": "false",
        "ref": "${{ needs.review.outputs.commit }}",
        "fetch-depth": "0",
    }
    assert "node-version: '20.10'" in text and "cache" not in node["with"]
    assert cache["uses"].startswith("actions/cache/restore@") and "playwright install" in install["run"]
    assert download["with"]["run-id"] == heal["with"]["run-id"]
    assert start["run"] == "pnpm start &"
    assert (heal["with"]["test-command"], heal["with"]["working-directory"]) == ("pnpm e2e", "web")
    assert heal["env"] == {"PASSWORD": "${{ secrets.PASSWORD }}"}
    assert job["strategy"] == {"matrix": {"os": ["ubuntu-latest"]}}
    assert set(job["permissions"].values()) == {"read"} and "GH_TOKEN" not in text and "db" in job["services"]
    assert parse_yaml(text)["on"]["workflow_run"]["workflows"] == ["Tests \\[it's e2e\\]", "Lint"]
    assert "“Say hello”" in output and "no `branches:` filter" in output
    assert load_settings(tmp_path) == Settings()


def test_preview_url_is_resolved_at_run_time(tmp_path):
    output = run_init(tmp_path, REPOSITORIES["preview"])
    assert load_settings(tmp_path).base_url_variable == "SITE_URL"
    assert read_heal_job(tmp_path)["steps"][-2]["with"]["working-directory"] == "e2e"
    assert "allowed-hosts" in output and not (tmp_path / BASELINE_WORKFLOW_PATH).exists()


def test_cypress_action_still_starts_the_application_and_a_baseline_is_recorded(tmp_path):
    run_init(tmp_path, REPOSITORIES["cypress"])
    options = read_heal_job(tmp_path)["steps"][1]["with"]
    assert (options["start"], options["runTests"], "record" in options) == ("npm start", "false", False)
    baseline = parse_yaml((tmp_path / BASELINE_WORKFLOW_PATH).read_text())
    assert baseline["on"] == {"push": {"branches": ["trunk"]}}
    assert baseline["jobs"]["record"]["steps"][-2]["run"].endswith("-- npx cypress run")


def test_repository_without_workflows_gets_a_starter_workflow(tmp_path):
    run_init(tmp_path, REPOSITORIES["no workflow"])
    steps = parse_yaml((tmp_path / ".github/workflows/e2e.yml").read_text())["jobs"]["e2e"]["steps"]
    assert steps[-1] == {"run": "pnpm exec playwright test", "working-directory": "apps/web"}


def test_user_files_are_not_overwritten(tmp_path):
    run_init(tmp_path, {**REPOSITORIES["cypress"], ".github/locator-healer.yml": "images: false\n"})
    initialize_repository(tmp_path, None, ACTION, force=False)
    write_files(tmp_path, {HEALER_WORKFLOW_PATH: "# mine\n"})
    with pytest.raises(InputError, match="--force"):
        initialize_repository(tmp_path, None, ACTION, force=False)
    assert (tmp_path / HEALER_WORKFLOW_PATH).read_text() == "# mine\n"
    initialize_repository(tmp_path, None, ACTION, force=True)
    assert not load_settings(tmp_path).images and (tmp_path / USER_WORKFLOW_PATH).read_text() == CYPRESS_WORKFLOW


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"README.md": ""}, "repository that contains the tests"),
        ({USER_WORKFLOW_PATH: "a: ["}, "tests.yml is not valid YAML"),
        ({USER_WORKFLOW_PATH: "jobs: {a: {steps: [npx playwright test]}}"}, "tests.yml is not a valid workflow"),
    ],
)
def test_invalid_repository_raises_input_error(tmp_path, files, message):
    with pytest.raises(InputError, match=message):
        run_init(tmp_path, files)
