from pathlib import Path

import pytest

from locator_healer.core.errors import InputError
from locator_healer.core.locations import TestId
from locator_healer.core.settings import Settings
from locator_healer.logs.model import Failure
from locator_healer.runners.configs import find_config
from locator_healer.runners.playwright import CONFIG_PATTERNS
from locator_healer.runners.project import Project, is_opted_out
from tests.support.projects import write_files


def create_project(root=Path("/checkout"), **fields):
    return Project(root, fields.pop("working_directory", root), **fields)


@pytest.mark.parametrize(
    ("title", "tags", "ignore", "expected"),
    [
        ("pays @no-heal", (), (), True),
        ("pays", ("@no-heal",), (), True),
        ("pays @no-healthcheck", (), (), False),
        ("pays", (), ("**/billing/*",), True),
        ("pays", (), ("pay.spec.ts",), True),
        ("pays by card", (), ("pays *",), True),
        ("pays", (), ("admin/*",), False),
    ],
)
def test_opting_out(title, tags, ignore, expected):
    test = TestId("e2e/billing/pay.spec.ts", (title,))
    assert is_opted_out(Settings(ignore=ignore), test, tags) is expected


def test_localhost_and_the_loopback_address_identify_the_same_preview():
    local_project = create_project(preview_url="http://localhost:3000")
    local_project.require_preview_among(["about:blank", "https://login.example/", "http://127.0.0.1:3000/cart"])
    with pytest.raises(InputError, match="go to http://localhost:4000"):
        local_project.require_preview_among(["http://localhost:4000/cart"])


def test_the_config_is_that_of_the_package_with_the_failed_spec(tmp_path):
    names = ["playwright.config.ts", "a/playwright.config.ts", "b/playwright.config.ts", "b/playwright-ct.config.ts"]
    write_files(
        tmp_path, dict.fromkeys([*names, "package.json", "a/package.json", "b/package.json", "b/e2e/x.spec.ts"], "")
    )
    failure = Failure("playwright", "pays", "e2e/x.spec.ts", 1, None, None, "not_found")
    assert find_config(create_project(tmp_path), CONFIG_PATTERNS, [failure]) == tmp_path / "b/playwright.config.ts"
    assert (
        find_config(create_project(tmp_path, working_directory=tmp_path / "a"), CONFIG_PATTERNS, []).parent.name == "a"
    )
