"""Version 1 of report.json."""

import json

import pytest

from locator_healer.reporting.report_directory import load_report, write_report
from tests.support.golden import GOLDEN, assert_compatible, read_golden_json, run_healer
from tests.support.projects import FIXTURES, create_project, run_git_command, write_files
from tests.support.sites import serve_site


def set_remaining_fields(report):
    """Give a non-default value to each field of `report` that no stored report fills, so that its loss is detected."""
    report["notes"] = ["A note."]
    edit = report["edits"][0]
    edit["test_id_advice"] = "Add a test id."
    edit["verification"] |= {
        "stayed_green": [report["results"][0]["test"]],
        "still_red": [report["results"][1]["test"]],
        "got_worse": [report["results"][2]["test"]],
        "with_held": [report["edits"][-1]["id"]],
    }
    return report


REPORTS = {name: read_golden_json(f"reports/{name}/report.json") for name in ("heal", "harden", "flaky")}
REPORTS["remaining-fields"] = set_remaining_fields(read_golden_json("reports/heal/report.json"))


@pytest.mark.parametrize("name", REPORTS)
def test_loading_and_writing_a_report_preserves_every_value(name, tmp_path):
    write_files(tmp_path, {"input/report.json": json.dumps(REPORTS[name])})
    write_report(tmp_path / "output", load_report(tmp_path / "input"), {}, b"")
    assert_compatible(REPORTS[name], json.loads((tmp_path / "output/report.json").read_bytes()))


@pytest.mark.parametrize(
    ("name", "source"), [("heal", GOLDEN / "project"), ("flaky", FIXTURES / "flaky")], ids=["heal", "flaky"]
)
def test_apply_makes_the_changes_of_the_stored_patch(name, source, tmp_path):
    project = create_project(tmp_path / "project", copy=source)
    run_git_command(project, "apply", "--index", GOLDEN / "reports" / name / "heal.patch")
    expected_diff = run_git_command(project, "diff", "HEAD")
    run_git_command(project, "reset", "--hard")
    run_healer(project, "apply", "--report", GOLDEN / "reports" / name)
    assert run_git_command(project, "diff", "HEAD") == expected_diff != ""


def test_apply_selects_a_held_edit_by_id_and_option_number(project):
    edit = next(
        edit for edit in read_golden_json("reports/heal/report.json")["edits"] if edit["reason"] == "assertion-target"
    )
    run_healer(project, "apply", f"{edit['id']}:2", "--report", GOLDEN / "reports/heal")
    assert edit["options"][1]["locator"] in (project / "notes.spec.js").read_text(encoding="utf-8")


def test_healing_the_same_source_gives_the_same_edit_ids(project):
    """The locator `#b1` is healed only from its entry in the stored baseline."""

    def get_edit_ids(report):
        return {edit["old_locator"]: edit["id"] for edit in report["edits"]}

    with serve_site(GOLDEN / "site/new") as site:
        inputs = ("--log", GOLDEN / "red.log", "--baseline", GOLDEN / "baselines/playwright")
        run_healer(project, "heal", *inputs, "--preview-url", site.url)
    actual = json.loads((project / "heal-report/report.json").read_bytes())
    assert get_edit_ids(actual) == get_edit_ids(read_golden_json("reports/heal/report.json"))
