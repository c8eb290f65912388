"""The published schemas and the documented outcomes must match the code."""

import json

import jsonschema
import pytest

from locator_healer.core.outcomes import Reason
from locator_healer.core.report import Report
from locator_healer.core.settings import Settings
from tests.reporting.samples import REPORT, VERSION_1_REPORT_PATH
from tests.support.projects import ROOT
from tests.support.snapshots import assert_matches_file

SCHEMAS_DIRECTORY = ROOT / "schemas"


def validate_against_schema(name, value):
    jsonschema.validate(value, json.loads((SCHEMAS_DIRECTORY / f"{name}.schema.json").read_bytes()))


@pytest.mark.parametrize(("name", "model"), [("report", Report), ("settings", Settings)])
def test_the_schema_is_current(name, model):
    schema = {"$schema": "https://json-schema.org/draft/2020-12/schema", **model.model_json_schema()}
    assert_matches_file(json.dumps(schema, indent=2) + "\n", SCHEMAS_DIRECTORY / f"{name}.schema.json")


def test_a_version_1_report_passes_the_schema():
    validate_against_schema("report", json.loads(VERSION_1_REPORT_PATH.read_bytes()))


def test_the_settings_schema_uses_the_documented_keys():
    validate_against_schema("settings", {"test-command": "npm test", "preview": {"allowed-hosts": ["*.example.test"]}})
    with pytest.raises(jsonschema.ValidationError):
        validate_against_schema("settings", {"test-comand": "npm test"})


def test_every_reason_is_documented_under_its_outcome_with_its_advice():
    documented = {}
    for section in (ROOT / "docs" / "outcomes.md").read_text(encoding="utf-8").split("\n## ")[1:]:
        for row in section.splitlines():
            if row.startswith("| `"):
                reason, _, advice = row.strip("| ").split(" | ")
                documented[reason.strip("`")] = (section.split()[0].lower(), advice)
    assert documented == {reason.value: (reason.outcome.value, reason.advice) for reason in Reason}


def test_a_stored_report_round_trips_with_every_field():
    assert REPORT.model_dump(mode="json") == json.loads(VERSION_1_REPORT_PATH.read_bytes())
