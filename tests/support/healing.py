"""Minimal Playwright projects, and the results of running `heal` on them."""

import hashlib
import json
from types import SimpleNamespace

from tests.support.projects import create_project, run_healer

IMPORTS = "const { test, expect } = require('@playwright/test');\n"


def build_playwright_config(extra="", use=""):
    return f"""module.exports = {{
  workers: 1, timeout: 60000, {extra}
  use: {{ baseURL: process.env.BASE_URL, launchOptions: {{ executablePath: process.env.CHROMIUM_PATH }}, {use} }},
}};
"""


def create_minimal_project(directory, spec, files=None):
    return create_project(
        directory, {"playwright.config.js": build_playwright_config(), "a.spec.js": IMPORTS + spec, **(files or {})}
    )


def write_failure_log(directory, *titles, project=""):
    """Write the list reporter's output for tests of a.spec.js, named `titles`, that timed out on a click."""
    project_prefix = f"[{project}] › " if project else ""
    headings = [f"{project_prefix}a.spec.js:2:1 › {title}" for title in titles]
    errors = "".join(
        f"  {number}) {heading} ───\n\n    TimeoutError: locator.click: Timeout 3000ms exceeded.\n"
        "    Call log:\n      - waiting for locator('#gone')\n\n"
        for number, heading in enumerate(headings, 1)
    )
    log = directory.parent / "failed.log"
    log.write_text(f"{errors}  {len(headings)} failed\n" + "".join(f"    {heading} ───\n" for heading in headings))
    return log


def run_heal(project, log, *options, **env):
    output_directory = project.parent / "out"
    process = run_healer(project, "heal", "--log", log, "--out", output_directory, *options, **env)
    assert process.returncode == 0, process.stdout + process.stderr
    report = json.loads((output_directory / "report.json").read_text())
    return SimpleNamespace(
        out=output_directory,
        report=report,
        edits=report["edits"],
        patch=(output_directory / "heal.patch").read_text(),
        results={result["test"]["titles"][-1]: result for result in report["results"]},
        printed=process.stdout + process.stderr,
    )


def hash_directory_contents(directory):
    """Return a digest of every file under `directory`, git-ignored ones too, and False for each directory."""
    paths = (path for path in directory.rglob("*") if not {".git", "node_modules"} & set(path.parts))
    return {path: path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest() for path in paths}
