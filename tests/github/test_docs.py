"""The docs match the Action's inputs and outputs, and the settings."""

import re
from functools import reduce

import pytest

from locator_healer.core.settings import Settings, list_setting_names, parse_settings
from tests.support.actions.jobs import parse_yaml
from tests.support.projects import ROOT

ACTION = parse_yaml((ROOT / "action.yml").read_text())


def read_page(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


def read_table(name, heading):
    """Return the second cell of each row under `heading`, keyed by the first cell."""
    section = read_page(name).partition(f"\n## {heading}\n")[2].partition("\n## ")[0]
    return {key: value.strip("` ") for key, value in re.findall(r"(?m)^\| `([\w.-]+)` \|([^|]*)\|", section)}


def test_every_input_is_documented_with_its_default():
    assert read_table("action.md", "Inputs") == {
        name: definition.get("default", "") for name, definition in ACTION["inputs"].items()
    }


def test_every_output_is_documented():
    assert read_table("action.md", "Outputs").keys() == ACTION["outputs"].keys()


@pytest.mark.parametrize("name", ACTION["inputs"])
def test_every_input_reaches_a_step(name):
    assert re.search(rf"inputs\.{name}(?![\w-])", str(ACTION["runs"]))


def test_every_setting_is_documented_with_its_default():
    documented = read_table("settings.md", "All settings")
    assert list(documented) == list_setting_names()
    for name, default in documented.items():
        text = reduce(lambda value, key: f"{{{key}: {value}}}", reversed(name.split(".")), default or "~")
        assert parse_settings(text.encode()) == Settings(), name


def test_the_example_settings_are_valid():
    (example,) = re.findall(r"(?s)```yaml\n(.*?)```", read_page("settings.md"))
    assert parse_settings(example.encode()) != Settings()
