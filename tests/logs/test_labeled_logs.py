"""Real runners' output, raw and as CI services and task runners pass it on."""

import pytest

from locator_healer.logs import decoding
from tests.support.ci_log_formats import CI_LOG_FORMATS, WORKSPACE, create_prefix_formatter
from tests.support.labeled_logs import (
    LOGS_DIRECTORY,
    find_label_differences,
    list_labeled_logs,
    parse_log_text,
    read_sample_log,
)

NAMES = [
    log.relative_to(LOGS_DIRECTORY).with_suffix("").as_posix()
    for directory in (LOGS_DIRECTORY, LOGS_DIRECTORY / "relatives")
    for log, _ in list_labeled_logs(directory)
]
TERMINAL_OUTPUT = ["pw166-list-actions", "relatives/pw141-github", "relatives/cy14-spec", "relatives/pytest-native"]
REPORTS = ["pw166-json-report", "pw150-junit-report", "relatives/cy14-json", "relatives/cy14-junit"]


@pytest.mark.parametrize("name", NAMES)
def test_every_label_is_matched_and_no_failure_is_invented(name):
    assert find_label_differences(name, (LOGS_DIRECTORY / f"{name}.log").read_bytes()) == []


@pytest.mark.parametrize("ci_format", CI_LOG_FORMATS)
@pytest.mark.parametrize("name", TERMINAL_OUTPUT)
def test_what_surrounds_the_runners_lines_changes_nothing(name, ci_format):
    formatted_log = CI_LOG_FORMATS[ci_format](read_sample_log(name))
    assert find_label_differences(name, formatted_log) == []
    assert parse_log_text(formatted_log).notes == parse_log_text(read_sample_log(name)).notes


@pytest.mark.parametrize("ci_format", ["GitHub", "Compose in GitHub", "Jenkins, clock only", "gh run view --log"])
@pytest.mark.parametrize("name", REPORTS)
def test_a_report_printed_into_a_log_is_read(name, ci_format):
    formatted_log = CI_LOG_FORMATS[ci_format](f"> shop@1.0.0 test\n{read_sample_log(name)}\nnpm error code 1\n")
    assert find_label_differences(name, formatted_log) == []
    assert parse_log_text(formatted_log).notes == ()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
@pytest.mark.parametrize("name", ["pw166-list-actions", *REPORTS[:2]])
def test_a_file_as_powershell_or_notepad_saves_it(name, encoding):
    assert find_label_differences(name, read_sample_log(name).replace("\n", "\r\n").encode(encoding)) == []


@pytest.mark.parametrize("size", [1001, 4099])
@pytest.mark.parametrize("name", [name for name in NAMES if "/" not in name] + REPORTS[2:])
def test_chunk_boundaries_do_not_change_the_result(name, size, monkeypatch):
    expected = parse_log_text(read_sample_log(name))
    monkeypatch.setattr(decoding, "CHUNK_SIZE", size)
    assert parse_log_text(read_sample_log(name)) == expected


def test_no_break_spaces_are_layout_in_a_copied_log_and_text_in_a_locator():
    assert find_label_differences("cy14-queries", read_sample_log("cy14-queries").replace(" ", "\xa0")) == []
    log = read_sample_log("pw166-list-actions").replace("\n    ", "\n\xa0 \xa0 ").replace("Log in", "Log\xa0in")
    assert "getByRole('button', { name: 'Log\xa0in' })" in {failure.locator for failure in parse_log_text(log).failures}


def test_runs_that_share_a_log_line_by_line_are_each_read():
    names = ["pw166-list-actions", "pw150-line-actionability", "cy14-queries"]
    logs = [
        create_prefix_formatter(f"[shard-{index}] ")(read_sample_log(name)).split("\n")
        for index, name in enumerate(names)
    ]
    mixed = "\n".join(log[row] for row in range(max(map(len, logs))) for log in logs if row < len(log))
    assert set(parse_log_text(mixed).failures) == {
        failure for name in names for failure in parse_log_text(read_sample_log(name)).failures
    }


def test_shards_that_follow_one_another_add_up():
    first, second = (read_sample_log(name) for name in ("pw166-list-actions", "pw138-list-logs-banner"))
    sharded = first.replace("1 worker", "1 worker, shard 1 of 2") + second
    assert parse_log_text(sharded).failures == parse_log_text(first).failures + parse_log_text(second).failures
    assert (
        parse_log_text(sharded).passed_count == parse_log_text(first).passed_count + parse_log_text(second).passed_count
    )


@pytest.mark.parametrize(
    "checkout",
    [
        "/__w/shop/shop",
        "/builds/acme/shop",
        "/home/circleci/project",
        "/var/lib/jenkins/workspace/shop_main",
        "/home/vsts/work/1/s",
        "/app",
        "/Users/ann/My Projects (old)/shop",
        "file:///srv/ci/shop",
    ],
)
def test_paths_are_relative_wherever_the_checkout_was(checkout):
    assert (
        find_label_differences("pw166-list-actions", read_sample_log("pw166-list-actions").replace(WORKSPACE, checkout))
        == []
    )


def test_local_checkout_resolves_a_path_that_the_log_cannot(tmp_path):
    page = tmp_path / "frontend/tests/pages/login-page.ts"
    page.parent.mkdir(parents=True)
    page.touch()
    log = read_sample_log("pw166-list-actions").replace(WORKSPACE, "/mnt/x/frontend")
    assert "frontend/tests/pages/login-page.ts" in {failure.file for failure in parse_log_text(log, tmp_path).failures}


@pytest.mark.parametrize("name", ["pw166-list-actions", "cy14-queries"])
def test_a_package_that_pnpm_names_is_part_of_the_path(name):
    log = create_prefix_formatter("sites/shop e2e: ")(
        read_sample_log(name).replace(WORKSPACE, f"{WORKSPACE}/sites/shop")
    )
    assert [failure.file for failure in parse_log_text(log).failures] == [
        f"sites/shop/{failure.file}" for failure in parse_log_text(read_sample_log(name)).failures
    ]


def test_a_masked_digit_affects_only_the_numbers_that_contain_it():
    log = read_sample_log("pw166-list-actions")
    expected = [
        (failure.test, failure.file, None if "1" in str(failure.line) else failure.line, failure.symptom)
        for failure in parse_log_text(log).failures
    ]
    assert [
        (failure.test, failure.file, failure.line, failure.symptom)
        for failure in parse_log_text(log.replace("1", "***")).failures
    ] == expected
