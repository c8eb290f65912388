"""The demo shop as a repository on the fake GitHub, with a CI that really runs its suite."""

import shutil
from dataclasses import dataclass

from tests.support.app.github import zip_artifact
from tests.support.demo import serve_demo
from tests.support.projects import FIXTURES, FULL_CHROMIUM, run_command, run_git_command

SETTINGS_FILE = ".github/locator-healer.yml"
SOURCE_BRANCH, HEAL_BRANCH = "restyle", "locator-healer/restyle"


@dataclass
class SimulatedCiRun:
    conclusion: str
    log: str
    artifacts: dict

    def add_to_repository(self, repo, branch, **fields):
        return repo.add_run(branch, self.conclusion, {"e2e": (self.conclusion, self.log)}, self.artifacts, **fields)


def create_shop_repository(github, name, project, settings="preview: {allowed-hosts: [127.0.0.1]}"):
    """Its pull request 1 stands for the restyle."""
    repo = github.create_repository(name, {SETTINGS_FILE: settings}, source=project)
    repo.commit(SOURCE_BRANCH, {"CHANGES": "A new look.\n"})
    repo.open_pull(SOURCE_BRANCH)
    return repo


def run_ci(repo, branch, directory, *arguments, version="new"):
    """Checks the branch out, and runs its suite on a shop of its own."""
    shutil.rmtree(directory, ignore_errors=True)
    run_git_command(directory.parent, "clone", "--quiet", "--branch", branch, repo.storage.path, directory)
    if (directory / "cypress.config.js").exists():
        runner, command = "cypress", ["cypress", "run", "--browser", FULL_CHROMIUM]
    else:
        runner, command = "playwright-newest", ["playwright", "test", "--trace=retain-on-failure"]
    (directory / "node_modules").symlink_to(FIXTURES / "runners" / runner / "node_modules")
    with serve_demo(version) as url:
        process = run_command(directory, "npx", *command, *arguments, BASE_URL=url, CYPRESS_BASE_URL=url)
    results = directory / "test-results"
    artifacts = {"test-results": zip_artifact(results)} if results.exists() else {}
    return SimulatedCiRun("failure" if process.returncode else "success", process.stdout + process.stderr, artifacts)
