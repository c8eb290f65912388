"""Storing and looking up fingerprints."""

import json

import pytest

from locator_healer.baseline import storage
from locator_healer.baseline.storage import Baseline, BaselineEntry, Fingerprint, load_baseline, save_baseline
from locator_healer.core.errors import InputError
from locator_healer.core.locations import TestId
from locator_healer.core.observation import Element
from locator_healer.locators.selectors import parse_selector

SAVE_LOCATOR = parse_selector("#save")


def build_button(name):
    return Element(0, None, "button", {"class": "btn"}, "button", name, text=name, box=(1, 2, 30, 10), clickable=True)


def build_entry(title, name="Save", *, locator=SAVE_LOCATOR, occurrence=0, project=""):
    neighbors = tuple(build_button(f"Neighbor {number}") for number in range(20))
    fingerprint = Fingerprint(build_button(name), (Element(0, None, "form"),), neighbors, url_path="/profile")
    return BaselineEntry(TestId(spec="a.spec.ts", titles=(title,), project=project), locator, occurrence, fingerprint)


def find_element_name(baseline, entry):
    fingerprint = baseline.find_fingerprint(entry.test, entry.locator, entry.occurrence)
    return fingerprint.element.name if fingerprint else None


def test_a_fingerprint_round_trips(tmp_path):
    saved = build_entry("saves", "Größe ändern ✓")
    save_baseline(tmp_path, [saved], "abc123")
    assert load_baseline(tmp_path).find_fingerprint(saved.test, SAVE_LOCATOR) == saved.fingerprint


def test_steps_on_one_page_share_its_elements(tmp_path):
    path = save_baseline(tmp_path, [build_entry(f"test {number}") for number in range(200)], None)
    assert len(json.loads(path.read_text())["elements"]) == 22
    assert path.stat().st_size < 200 * 300


def test_shards_in_subdirectories_are_merged(tmp_path):
    save_baseline(tmp_path / "shard-1", [build_entry("first", "One")], None)
    save_baseline(tmp_path / "shard-2", [build_entry("second", "Two")], None)
    baseline = load_baseline(tmp_path)
    assert (
        len(baseline),
        find_element_name(baseline, build_entry("first")),
        find_element_name(baseline, build_entry("second")),
    ) == (2, "One", "Two")


def test_the_newer_recording_of_a_step_wins(tmp_path):
    save_baseline(tmp_path / "z", [build_entry("saves", "Old"), build_entry("other")], None)
    save_baseline(tmp_path / "a", [build_entry("saves", "New")], None)
    assert find_element_name(load_baseline(tmp_path), build_entry("saves")) == "New"


def test_recording_the_same_tests_again_leaves_one_file(tmp_path):
    for name in ("Old", "New"):
        save_baseline(tmp_path, [build_entry("saves", name)], None)
    assert len(list(tmp_path.iterdir())) == 1


def test_each_use_of_a_locator_has_its_own_fingerprint():
    baseline = Baseline([build_entry("wizard", "Next"), build_entry("wizard", "Finish", occurrence=1)])
    assert [find_element_name(baseline, build_entry("wizard", occurrence=index)) for index in range(3)] == [
        "Next",
        "Finish",
        None,
    ]


def test_an_unrecorded_test_gets_a_fingerprint_only_if_all_other_tests_agree():
    assert find_element_name(Baseline([build_entry("a"), build_entry("b")]), build_entry("new")) == "Save"
    assert find_element_name(Baseline([build_entry("a"), build_entry("b", "Publish")]), build_entry("new")) is None
    assert find_element_name(Baseline([build_entry("a")]), build_entry("a", locator=parse_selector("#other"))) is None


def test_the_same_test_in_another_project_is_preferred_to_other_tests():
    baseline = Baseline([build_entry("a", "Same test", project="firefox"), build_entry("b", "Other test")])
    assert find_element_name(baseline, build_entry("a", project="chromium")) == "Same test"


def test_neither_the_locator_nor_an_echo_of_a_secret_is_stored(tmp_path):
    secret = "hunter2"
    texts = dict.fromkeys(
        ("name", "label", "text", "nearby_text", "adjacent_label", "row_text", "section", "icon"), secret
    )
    echo = Element(0, None, "p", {"title": secret}, **texts)
    fingerprint = Fingerprint(echo, (echo,), (echo,), url_path=f"/{secret}").redact_texts(
        lambda text: text.replace(secret, "***")
    )
    stored = BaselineEntry(build_entry("a").test, parse_selector(f"text={secret}"), 0, fingerprint)
    assert secret not in save_baseline(tmp_path, [stored], None).read_text()


def test_a_byte_order_mark_is_ignored(tmp_path):
    path = save_baseline(tmp_path, [build_entry("saves")], None)
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes())
    assert len(load_baseline(tmp_path)) == 1


@pytest.mark.parametrize(
    ("corrupt", "message"),
    [
        (lambda stored: stored[:-20], "is damaged"),
        (lambda stored: b"\xff\xfe" + stored, "is damaged"),
        (lambda stored: b"[]", "is damaged"),
        (lambda stored: stored.replace(b'"element":0', b'"element":999'), "is damaged"),
        (lambda stored: stored.replace(b'"version":1', b'"version":2'), "newer release"),
    ],
)
def test_a_corrupt_shard_error_names_the_file_and_the_cause(tmp_path, corrupt, message):
    path = save_baseline(tmp_path, [build_entry("saves")], None)
    path.write_bytes(corrupt(path.read_bytes()))
    with pytest.raises(InputError, match=f"{path.name}.*{message}"):
        load_baseline(tmp_path)


def test_an_oversized_shard_and_a_missing_directory_are_rejected(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="not a directory"):
        load_baseline(tmp_path / "missing")
    assert len(load_baseline(tmp_path)) == 0
    save_baseline(tmp_path, [build_entry("saves")], None)
    monkeypatch.setattr(storage, "MAX_SHARD_BYTES", 100)
    with pytest.raises(InputError, match="more shards"):
        load_baseline(tmp_path)
