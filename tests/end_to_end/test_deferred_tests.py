"""Of many tests that failed on one locator, only one gets an instrumented run, unless they turn out to differ."""

from collections import Counter

from tests.support.healing import create_minimal_project, run_heal, write_failure_log
from tests.support.sites import serve_site

PAGE = '<h1>Notes</h1><button id="save-button">Save</button><button id="print-button">Print</button>'
SIMILAR_TITLES = [f"note {number}" for number in range(9)]
SPEC = """const save = (page) => page.locator('#save-btn').click();
for (let number = 0; number < 9; number++)
  test(`note ${number}`, async ({ page }) => { await page.goto(`/?${number}`); await save(page); });
"""
DIFFERENT_TESTS = """
test('on another page', async ({ page }) => { await page.goto('/other'); await save(page); });
test('breaks again', async ({ page }) => { await page.goto('/'); await save(page); await page.click('#print-btn'); });
"""


def test_similar_tests_run_only_once(tmp_path):
    project = create_minimal_project(tmp_path / "checkout", SPEC)
    with serve_site({"/": PAGE}) as site:
        heal_result = run_heal(project, write_failure_log(project, *SIMILAR_TITLES), "--preview-url", site.url)
    assert {result["reason"] for result in heal_result.results.values()} == {"verified"}
    assert [len(edit["tests"]) for edit in heal_result.edits] == [9]
    visits = Counter(request.path for request in site.requests if request.path.startswith("/?"))
    assert sorted(visits.values()) == [1] * 8 + [2]


def test_tests_that_differ_are_analyzed_separately(tmp_path):
    project = create_minimal_project(tmp_path / "checkout", SPEC + DIFFERENT_TESTS)
    with serve_site({"/": PAGE, "/other": f"<h1>Something went wrong</h1>{PAGE}"}) as site:
        heal_result = run_heal(
            project,
            write_failure_log(project, *SIMILAR_TITLES, "on another page", "breaks again"),
            "--preview-url",
            site.url,
        )
    assert len(heal_result.results["breaks again"]["edits"]) == 2
    assert heal_result.results["breaks again"]["passes_with_edits"]
    assert heal_result.results["on another page"]["reason"] == "environment-failure"
    (save,) = (edit for edit in heal_result.edits if "#save-btn" in edit["old_locator"])
    assert save["reason"] == "not-confirmed"
    assert "on another page` pass, which was refused" in save["detail"]
