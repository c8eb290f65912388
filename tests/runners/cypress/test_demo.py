"""The demo shop's Cypress suite: JavaScript, a CommonJS config, Cypress's own bundler, and `cy.session`."""

import pytest

from tests.support.cypress import create_cypress_demo_project
from tests.support.demo import serve_demo
from tests.support.healing import run_heal
from tests.support.projects import run_git_command


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return create_cypress_demo_project(tmp_path_factory.mktemp("demo") / "shop")


@pytest.fixture(scope="module")
def heal_result(project):
    with serve_demo("new") as url:
        return run_heal(project, project / "red.log", "--preview-url", url)


def test_outcomes_equal_those_of_the_playwright_demo(heal_result):
    assert {title: result["outcome"] for title, result in heal_result.results.items()} == {
        "sees their account": "proposed",
        "places an order": "proposed",
        "is narrowed by a search": "proposed",
        "takes a tenth off for a coupon": "proposed",
        "adds up its lines": "held",
        "saves a coffee for later": "refused",
    }


def test_heal_needs_one_instrumented_run_and_one_verification(heal_result):
    assert heal_result.report["runs"] == 2
    assert sorted(edit["reason"] for edit in heal_result.edits) == ["assertion-target", *["verified"] * 5]


def test_custom_command_argument_and_fixture_value_are_edited(project, heal_result):
    assert "+    cy.getById('login-submit').click();" in heal_result.patch
    assert '+  "couponCode": ".coupon__code",' in heal_result.patch
    assert run_git_command(project, "status", "--porcelain") == ""
    run_git_command(project, "apply", "--check", heal_result.out / "heal.patch")


def test_testing_library_is_not_offered_to_a_project_without_it(heal_result):
    replacements = [
        text_edit["new"] for edit in heal_result.edits for option in edit["options"] for text_edit in option["splices"]
    ]
    assert len(replacements) > len(heal_result.edits)
    assert [code for code in replacements if "findBy" in code] == []


def test_asserted_locator_is_held_and_verified(heal_result):
    assert "cart-total-amount" not in heal_result.patch
    assert heal_result.results["adds up its lines"]["passes_with_edits"]
