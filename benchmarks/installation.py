"""Installs the package outside the checkout, and heals a suite in another directory with it.

    python -m benchmarks.installation wheel git

It is separate from the tests because it downloads the dependencies. `git` installs the last commit.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support.healing import create_minimal_project, write_failure_log
from tests.support.projects import ROOT, run_command
from tests.support.sites import serve_site

SPEC = "test('saves', async ({ page }) => { await page.goto('/'); await page.locator('#save-btn').click(); });"


def run_uv(*arguments):
    subprocess.run([Path(sys.executable).with_name("uv"), "--quiet", *arguments], check=True)


def build_wheel(work_directory):
    run_uv("build", "--wheel", "--out-dir", work_directory / "dist", ROOT)
    return next(work_directory.glob("dist/*.whl"))


def check_installation(source, work_directory):
    run_uv("venv", "--python", sys.executable, work_directory / "venv")
    package = build_wheel(work_directory) if source == "wheel" else f"git+{ROOT.as_uri()}"
    run_uv("pip", "install", "--python", work_directory / "venv", package)
    command = work_directory / "venv/bin/locator-healer"
    project = create_minimal_project(work_directory / "a suite", SPEC)
    with serve_site({"/": '<button id="save-button">Save</button>'}) as site:
        process = run_command(
            project, command, "heal", "--log", write_failure_log(project, "saves"), "--preview-url", site.url
        )
    assert process.returncode == 0, process.stderr
    report = json.loads((project / "heal-report/report.json").read_text())
    assert [edit["reason"] for edit in report["edits"]] == ["verified"], report
    for arguments in (["--help"], ["audit"], ["init", "--action", f"example/locator-healer@{'0' * 40}"]):
        process = run_command(project, command, *arguments)
        assert process.returncode == 0, process.stderr
    print(f"Installed from {source}, it heals a suite in another directory.")


if __name__ == "__main__":
    for source in sys.argv[1:]:
        with tempfile.TemporaryDirectory() as temporary_directory:
            check_installation(source, Path(temporary_directory))
