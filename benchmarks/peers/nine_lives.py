"""9lives, in its offline tier: runs a spec, rewrites a selector, and runs the spec again."""

import re

from tests.support.projects import build_environment

PACKAGES = ("9lives==0.2.1",)

_TEST = re.compile(r"^( *)test\('(.*?)',.*?^\1\}\);$", re.MULTILINE | re.DOTALL)


def run_repair(tool_run):
    """Give each test its own spec: 9lives repairs only the first failure, and only if the whole spec then passes."""
    failing = tool_run.get_expected_failures()
    with tool_run.serve_version("new"):
        for number, title in enumerate(sorted(failing)):
            spec = tool_run.project / tool_run.cases[title]["spec"]
            single_test_spec = spec.with_name(f"alone-{number}.{spec.name}")
            single_test_spec.write_text(_keep_single_test(title, spec.read_text()))
            with tool_run.measure_time():
                process = tool_run.run_peer_command(
                    "9l",
                    "heal",
                    single_test_spec,
                    "--yes",
                    NINELIVES_CHROMIUM_PATH=build_environment()["CHROMIUM_PATH"],
                )
            assert process.returncode in (0, 1), process.stdout + process.stderr
            assert "already passing" not in process.stdout, f"{title} should be red"
            if process.returncode == 0:  # it has seen the test pass
                failing.remove(title)
    return tool_run.score_repairs(failing)


def _keep_single_test(title, source):
    assert title in (match[2] for match in _TEST.finditer(source)), f"{title} was not found in its spec"
    return _TEST.sub(lambda match: match[0] if match[2] == title else "", source)
