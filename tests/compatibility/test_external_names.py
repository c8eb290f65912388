"""The names that users' scripts, workflows and settings files contain. A later release may add more."""

import re

import pytest
import yaml

from locator_healer.core.outcomes import Reason
from locator_healer.core.settings import parse_settings
from locator_healer.server.config import load_config
from tests.support.app.github import get_private_key_pem
from tests.support.golden import GOLDEN, assert_compatible, read_golden_json, run_healer
from tests.support.projects import ROOT, write_files

NAMES = read_golden_json("names.json")


@pytest.mark.parametrize("command", NAMES["commands"])
def test_command_has_its_flags(command, tmp_path):
    help_text = run_healer(tmp_path, command, "--help").stdout
    assert set(NAMES["commands"][command]) <= set(re.findall(r"^  (--[\w-]+)", help_text, re.MULTILINE))


def test_each_reason_id_has_its_outcome():
    assert_compatible(NAMES["reasons"], {reason.value: reason.outcome.value for reason in Reason})


def test_action_has_its_inputs_defaults_and_outputs():
    action = yaml.safe_load((ROOT / "action.yml").read_bytes())
    defaults = {name: definition.get("default") for name, definition in action["inputs"].items()}
    assert_compatible(NAMES["action_inputs"], defaults)
    assert set(NAMES["action_outputs"]) <= set(action["outputs"])


def test_every_settings_key_is_read():
    content = (GOLDEN / "locator-healer.yml").read_bytes()
    assert_compatible(yaml.safe_load(content), parse_settings(content).model_dump(mode="json", by_alias=True))


def test_every_app_setting_is_read_from_its_key_and_from_its_variable(tmp_path, monkeypatch):
    settings = yaml.safe_load((GOLDEN / "server.yml").read_bytes())
    credentials = {"app-id": 71, "private-key": get_private_key_pem(), "webhook-secret": "secret"}
    write_files(tmp_path, {"server.yml": yaml.safe_dump(settings), "credentials.yml": yaml.safe_dump(credentials)})
    expected = load_config(tmp_path)  # raises InputError for an unknown key

    file_only_settings = {key: settings.pop(key) for key in ("version", "sessions")}
    write_files(tmp_path, {"server.yml": yaml.safe_dump(file_only_settings), "credentials.yml": ""})
    for key, value in (settings | credentials).items():
        monkeypatch.setenv(f"LOCATOR_HEALER_{key.upper().replace('-', '_')}", str(value))
    assert load_config(tmp_path) == expected
