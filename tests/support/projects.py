"""Real projects in temporary directories, and the real command line run in them."""

import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
FIXTURES = ROOT / "fixtures"
FULL_CHROMIUM = os.environ.get("CHROMIUM_PATH") or shutil.which("chromium")
# Playwright's own default is the headless shell, which opens a page three times as fast. Cypress cannot drive it.
CHROMIUM = os.environ.get("CHROMIUM_PATH") or shutil.which("chromium-headless-shell") or FULL_CHROMIUM


def build_environment(**extra):
    """Return a user's environment: ours without the variables of the CI job that runs these tests."""
    inherited = {key: value for key, value in os.environ.items() if key != "CI" and not key.startswith("GITHUB_")}
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return {**inherited, "CHROMIUM_PATH": CHROMIUM, "PATH": path, **extra}


def run_command(directory, *command, **env):
    command = [str(part) for part in command]
    return subprocess.run(
        command, cwd=directory, env=build_environment(**env), capture_output=True, text=True, check=False
    )


def run_healer(directory, *arguments, **env):
    return run_command(directory, sys.executable, "-m", "locator_healer", *arguments, **env)


def run_git_command(directory, *arguments):
    process = run_command(directory, "git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", *arguments)
    assert process.returncode == 0, process.stderr
    return process.stdout


def write_files(directory, files):
    for name, content in files.items():
        path = directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())


def create_project(directory, files=None, *, copy=None, runner="playwright-newest"):
    """A committed git repository with `copy`'s and `files`' contents, and a runner from fixtures/runners."""
    if copy:
        shutil.copytree(copy, directory, dirs_exist_ok=True, ignore=shutil.ignore_patterns("node_modules"))
    write_files(directory, files or {})
    (directory / "node_modules").symlink_to(FIXTURES / "runners" / runner / "node_modules")
    run_git_command(directory, "init", "--quiet", "--initial-branch=main")
    write_files(directory, {".git/info/exclude": "node_modules\ntest-results\nplaywright-report\n"})
    run_git_command(directory, "add", "--all")
    run_git_command(directory, "commit", "--quiet", "--message=Start")
    return directory


def find_free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]
