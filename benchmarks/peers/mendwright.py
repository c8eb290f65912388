"""mendwright, in its fingerprint tier: heals while Python tests run, then writes the heals back."""

import re
import shutil
from pathlib import Path

PACKAGES = ("mendwright==0.9.0", "pytest-playwright")
PORTS_DIRECTORY = Path(__file__).with_name("ports")


def run_repair(tool_run):
    tool_run.project = shutil.copytree(PORTS_DIRECTORY / tool_run.app.name, tool_run.work_directory / "port")
    shutil.copy(
        PORTS_DIRECTORY / "fixtures.py", tool_run.project / "conftest.py"
    )  # under that name our own pytest would load it
    (tool_run.project / "pytest.ini").write_text("[pytest]\npython_files = *_spec.py\n")
    with tool_run.serve_version("old"):
        assert not _parse_failures(tool_run, _run_pytest(tool_run)), "the port should be green on the old version"
    with tool_run.serve_version("new"):
        with tool_run.measure_time():  # the run in which it heals is also the one that confirms
            output = _run_pytest(tool_run)
            tool_run.run_peer_command("mendwright", "fix", "--apply")
        result = tool_run.score_repairs(_parse_failures(tool_run, output))
        shutil.move(tool_run.project / ".mendwright", tool_run.work_directory / "store")
        by_edits = tool_run.score_repairs(_parse_failures(tool_run, _run_pytest(tool_run, "--mendwright-disable")))
    finds = re.findall(r"^  \S+::test_\S+  (.* -> .*)", output, re.MULTILINE)
    return {**result, "finds": finds, "right_by_edits": by_edits["right"]}


def _run_pytest(tool_run, *options):
    return tool_run.run_peer_command("pytest", "-rA", "--tb=line", "--verbose", *options).stdout


def _parse_failures(tool_run, output):
    passed = set(re.findall(r"^PASSED \S+::test_(\w+)", output, re.MULTILINE))
    assert re.search(r"\d+ (?:passed|failed)", output), output
    return {title for title in tool_run.cases if re.sub(r"\W", "_", title) not in passed}
