"""One heal of fixtures/shapes-cypress, in a checkout that still contains the failed run's artifacts."""

import json
from urllib.request import urlopen

import pytest
from PIL import Image

from tests.support.cypress import LOCATOR_PATTERNS_DIRECTORY, create_locator_patterns_project, serve_locator_patterns
from tests.support.healing import hash_directory_contents, run_heal

FAILED_RUN_FILES = {
    "cypress/screenshots/failed.png": "a screenshot",
    "cypress/videos/workshop.mp4": "a video",
    "cypress/downloads/plans.txt": "stale plans",
    "kept.txt": "the user's",
}
HEALED_TITLES = [
    "get", "find", "find after an assertion", "contains", "within", "eq", "first", "filter", "parent",
    "jQuery pseudo-classes", "an alias", "a test that the hook cut off", "a custom command", "a custom query",
    "a page object and a constant", "JSON files", "Testing Library", "files that a test writes",
    "a frame and a shadow root", "a slow render before a break", "an error that the test stubs", "secrets",
    "is used by the next",
]  # fmt: skip
SECRET_TEXT_COLOR = (255, 0, 0)


@pytest.fixture(scope="module")
def heal_result(tmp_path_factory):
    project = create_locator_patterns_project(tmp_path_factory.mktemp("patterns") / "work shop", FAILED_RUN_FILES)
    original_hashes = hash_directory_contents(project)
    with serve_locator_patterns("new") as url:
        heal_result = run_heal(project, LOCATOR_PATTERNS_DIRECTORY / "red.log", "--preview-url", url)
        with urlopen(f"{url}/counts") as response:
            heal_result.request_counts = json.load(response)
    heal_result.original_hashes = original_hashes
    heal_result.final_hashes = hash_directory_contents(project)
    return heal_result


@pytest.mark.parametrize("title", HEALED_TITLES)
def test_broken_locator_is_healed(heal_result, title):
    assert heal_result.results[title]["reason"] == "verified", heal_result.results[title]


@pytest.mark.parametrize(
    ("title", "reason", "evidence"),
    [
        ("a hanging request", "environment-failure", "GET /api/orders"),
        ("a failing request", "environment-failure", "`GET /api/parts` answered 500"),
        ("a page error", "environment-failure", "drawChart is not defined"),
        ("a lost session", "lost-session", "asked for `/members`"),
        ("a removed control", "meaning-changed", "Delete"),
        ("a missing record", "different-data", "Oak"),
        ("another asserted text", "asserted-text-changed", "Payment declined"),
        ("a late element", "late-element", "2 s"),
    ],
)
def test_negative_case_is_refused_with_its_evidence(heal_result, title, reason, evidence):
    result = heal_result.results[title]
    assert (result["reason"], result["edits"]) == (reason, [])
    assert evidence in result["summary"]


@pytest.mark.parametrize(
    "line",
    [
        "    cy.getByTestId('sharpen-button').click();",
        "    cy.dataCy('measure-button').click();",
        "  Paint = '#paint-button',",
        '{ "sand": "#sand-button" }',
        '{ "weld": "#weld-button" }',
        "    cy.findByRole('button', { name: 'Book a work bench' }).click();",
    ],
)
def test_the_edit_is_made_where_the_selector_is_written(heal_result, line):
    assert f"\n+{line}\n" in heal_result.patch


def test_assertions_and_checks_that_can_no_longer_fail_are_held(heal_result):
    held_edits = {
        edit["reason"]: edit["options"][0]["splices"][0] for edit in heal_result.edits if edit["reason"] != "verified"
    }
    assert set(held_edits) == {"assertion-target", "stale-absence-check"}
    assert held_edits["assertion-target"]["new"] == "#stock-count-value"
    assert "not.exist" in held_edits["stale-absence-check"]["after"]
    assert heal_result.results["an assertion"]["passes_with_edits"]


def test_a_test_that_opts_out_is_never_run(heal_result):
    assert [heal_result.results[title]["reason"] for title in ("by title @no-heal", "by tag")] == ["opted-out"] * 2
    assert not {"/?by-title", "/?by-tag"} & set(heal_result.request_counts)


def test_a_failing_test_is_not_retried(heal_result):
    assert heal_result.report["runs"] == 2
    assert (heal_result.request_counts["/drafts"], heal_result.request_counts["/timber"]) == (1, 1)


def test_checkout_is_unchanged(heal_result):
    assert heal_result.final_hashes == heal_result.original_hashes


def test_no_output_contains_a_secret(heal_result):
    files = [path for path in heal_result.out.rglob("*") if path.is_file()]
    assert [path.name for path in files if b"-planted" in path.read_bytes()] == []
    assert "-planted" not in heal_result.printed


def test_screenshots_show_only_the_application_with_secrets_masked(heal_result):
    [edit] = [edit for edit in heal_result.edits if edit["id"] in heal_result.results["secrets"]["edits"]]
    image = Image.open(heal_result.out / edit["before"]["full"]).convert("RGB")
    assert image.size == (1000, 660)
    pixel_counts = {color: count for count, color in image.getcolors(2**24)}
    assert pixel_counts[255, 255, 255] > 0.9 * 1000 * 660
    assert SECRET_TEXT_COLOR not in pixel_counts
