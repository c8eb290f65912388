"""ordel-cli: maps the old page, then runs the suite and offers patches."""

import json
import re
from pathlib import Path

from tests.support.projects import build_environment, run_command, run_git_command, write_files

PACKAGES = ("ordel-cli==0.5.0",)

_LAUNCH = "require('@playwright/test').chromium.launch().catch((error) => console.log(error.message))"
_BROWSER = '#!/bin/sh\nexec "{}" "--host-resolver-rules=MAP * ~NOTFOUND , EXCLUDE 127.0.0.1" "$@"\n'


def run_repair(tool_run):
    browsers = _install_default_browser(tool_run)

    def run_ordel(*arguments):
        process = tool_run.run_peer_command("ordel", *arguments, PLAYWRIGHT_BROWSERS_PATH=browsers)
        assert "Traceback" not in process.stderr, process.stderr
        return process

    with tool_run.serve_version("old"):
        run_ordel("init")
        explored = run_ordel(
            "explore", tool_run.url + json.loads((tool_run.app / "app.json").read_text())["ready_path"]
        )
        assert explored.returncode == 0, explored.stdout + explored.stderr
    with tool_run.serve_version("new"), tool_run.measure_time():
        report = json.loads(run_ordel("adopt", "--runs", "1", "--json").stdout)["heal"]
        assert report["failures"] == len(tool_run.get_expected_failures()), "its run does not agree with the labels"
        patches = {item["patch"] for item in report["items"] if item["status"] == "patch_ready"}
        for patch in sorted(patches):  # its own --apply refuses a second patch to one file
            run_git_command(tool_run.project, "apply", patch)
        failing = tool_run.find_failing_tests("after") if patches else tool_run.get_expected_failures()
    return tool_run.score_repairs(failing, tool_run.find_unexpected_edits())


def _install_default_browser(tool_run):
    """Install our Chromium at the path of Playwright's own browser, which ordel launches."""
    browsers = tool_run.work_directory / "browsers"
    error_output = run_command(
        tool_run.project, "node", "--eval", _LAUNCH, PLAYWRIGHT_BROWSERS_PATH=str(browsers)
    ).stdout
    executable = Path(re.search(r"doesn't exist at (.+)", error_output)[1])
    write_files(executable.parent, {executable.name: _BROWSER.format(build_environment()["CHROMIUM_PATH"])})
    executable.chmod(0o755)
    return browsers
