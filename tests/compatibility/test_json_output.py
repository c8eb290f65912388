"""`triage --json`, `audit --json` and SARIF. A later release may add keys and reword sentences."""

import json

import pytest

from tests.support.golden import GOLDEN, assert_compatible, read_golden_json, run_healer
from tests.support.projects import FIXTURES


@pytest.mark.parametrize("name", sorted(path.stem for path in (GOLDEN / "output/triage").iterdir()))
def test_triage_prints_the_same_json(name, tmp_path):
    output = run_healer(tmp_path, "triage", "--json", FIXTURES / f"logs/{name}.log").stdout
    assert_compatible(read_golden_json(f"output/triage/{name}.json"), json.loads(output), type_only_keys={"notes"})


def test_audit_prints_the_same_json_and_sarif(project):
    output = run_healer(project, "audit", "--json", "--sarif", "audit.sarif").stdout
    assert_compatible(read_golden_json("output/audit.json"), json.loads(output), type_only_keys={"reasons"})

    expected, actual = read_golden_json("output/audit.sarif"), json.loads((project / "audit.sarif").read_bytes())
    assert actual["version"] == expected["version"]
    assert_compatible(expected, actual, type_only_keys={"text", "version"})  # `tool.driver.version` is the release
