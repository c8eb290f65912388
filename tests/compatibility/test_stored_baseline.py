"""Version 1 of the baseline. A shard omits default values, so the defaults are part of the format."""

import json

import pytest

from locator_healer.baseline.storage import BaselineEntry, load_baseline, save_baseline
from locator_healer.core.locations import TestId
from locator_healer.locators.calls import LocatorCall
from locator_healer.locators.frameworks import LOCATOR_APIS
from locator_healer.locators.model import Pattern
from tests.support.golden import GOLDEN, assert_compatible, run_healer
from tests.support.projects import create_project, write_files
from tests.support.sites import serve_site

# The call chain of each item in a shard's `uses`, in order. A shard stores only a digest of the locator.
CALL_CHAINS = {
    "playwright": [
        [("getByPlaceholder", "Title")],
        [("getByLabel", "Shared", {"exact": True})],
        [
            ("getByRole", "listitem"),
            ("filter", {"hasText": Pattern("dune", "i")}),
            ("getByRole", "link", {"name": "Open"}),
        ],
        [("locator", "//ul/li[2]/a")],
        [("locator", ".row > a"), ("first",)],
        [("locator", ".row")],
        [("getByAltText", "Cover")],
        [("getByTitle", "Sync")],
        [("locator", "#draft")],
        [("getByText", "Help")],
        [("getByRole", "button", {"name": "Settings", "exact": True})],
        [("locator", "dialog button")],
        [("locator", "#settings")],
        [("locator", "#save-btn")],
        [("getByRole", "status")],
        [("locator", "#search-input")],
        [("getByLabel", "Search")],
        [("locator", "#b1")],
        [("getByRole", "status")],
        [("getByTestId", "note-count")],
        [("getByRole", "button", {"name": "Export as PDF"})],
    ],
    "cypress": [
        [("get", "[placeholder=Title]")],
        [("contains", "Settings")],
        [("contains", "li", "Dune"), ("find", "a")],
        [("get", ".row"), ("eq", 1), ("children", "a")],
        [("get", 'li:contains("Emma") a:first')],
    ],
}
ELEMENT_DEFAULTS = {
    "attributes": {},
    "box": [0, 0, 0, 0],
    "position": 1,
    **dict.fromkeys(("role", "name", "label", "text", "nearby_text", "caption", "record", "section"), ""),
    **dict.fromkeys(("icon", "destination"), ""),
    **dict.fromkeys(("visible", "enabled", "exposed"), True),
    **dict.fromkeys(("editable", "clickable", "covered", "modal", "in_shadow"), False),
}


def find_shard(directory):
    (path,) = directory.glob("baseline-*.json")
    return path


def read_shard(directory):
    return json.loads(find_shard(directory).read_bytes())


def serialize_element(element):
    """Map each stored key to the attribute that must receive its value."""
    return {
        "ref": element.ref,
        "parent": element.parent,
        "tag": element.tag,
        "attributes": element.attributes,
        "role": element.role,
        "name": element.name,
        "label": element.label,
        "text": element.text,
        "nearby_text": element.nearby_text,
        "box": list(element.box),
        "visible": element.visible,
        "enabled": element.enabled,
        "editable": element.editable,
        "clickable": element.clickable,
        "exposed": element.exposed,
        "covered": element.covered,
        "modal": element.modal,
        "in_shadow": element.in_shadow,
        "position": element.position,
        "caption": element.adjacent_label,
        "record": element.row_text,
        "section": element.section,
        "icon": element.icon,
        "destination": element.destination,
    }


@pytest.fixture(
    params=[(framework, variant) for framework in CALL_CHAINS for variant in ("stored", "remaining-fields")],
    ids="-".join,
)
def shard_and_entries(request, tmp_path):
    """A shard's JSON, and the `BaselineEntry` that `find_fingerprint` returns for each of its uses.

    The variant `remaining-fields` sets the flags that the recorded pages leave at their defaults.
    """
    framework, variant = request.param
    shard = read_shard(GOLDEN / "baselines" / framework)
    if variant == "remaining-fields":
        shard["elements"][0] |= {"covered": True, "modal": True}
    write_files(tmp_path, {"input/baseline-0.json": json.dumps(shard)})
    baseline, entries = load_baseline(tmp_path / "input"), []
    assert len(baseline) == len(shard["uses"])
    for use, chain in zip(shard["uses"], CALL_CHAINS[framework], strict=True):
        test = use["test"]
        test_id = TestId(test["spec"], tuple(test["titles"]), test.get("project", ""), test.get("line", 0))
        locator = LOCATOR_APIS[framework].build_locator(
            [LocatorCall(method, tuple(arguments)) for method, *arguments in chain]
        )
        fingerprint = baseline.find_fingerprint(test_id, locator, use["occurrence"])
        assert fingerprint, f"No entry for {chain} under the stored key {use['locator']}"
        entries.append(BaselineEntry(test_id, locator, use["occurrence"], fingerprint))
    return shard, entries


def test_lookup_finds_every_entry_with_every_field(shard_and_entries):
    shard, entries = shard_and_entries
    elements = [ELEMENT_DEFAULTS | element for element in shard["elements"]]
    for use, entry in zip(shard["uses"], entries, strict=True):
        fingerprint = entry.fingerprint
        assert serialize_element(fingerprint.element) == elements[use["element"]]
        assert [*map(serialize_element, fingerprint.ancestors)] == [elements[index] for index in use["ancestors"]]
        assert [*map(serialize_element, fingerprint.similar_elements)] == [
            elements[index] for index in use["look_alikes"]
        ]
        assert (fingerprint.match_count, fingerprint.url_path) == (use.get("count", 1), use.get("path", ""))


def test_saving_the_loaded_entries_writes_the_same_shard(shard_and_entries, tmp_path):
    shard, entries = shard_and_entries
    save_baseline(tmp_path / "output", entries, shard["commit"])
    assert_compatible(shard, read_shard(tmp_path / "output"), type_only_keys={"recorded_at"})


@pytest.mark.parametrize(
    ("framework", "source", "runner", "subcommand"),
    [("playwright", "project", "playwright-newest", "test"), ("cypress", "project-cypress", "cypress", "run")],
)
def test_record_uses_the_same_file_name_and_keys(framework, source, runner, subcommand, tmp_path):
    def get_keys(directory):
        uses = read_shard(directory)["uses"]
        return find_shard(directory).name, [(use["test"], use["locator"], use["occurrence"]) for use in uses]

    project = create_project(tmp_path / "project", copy=GOLDEN / source, runner=runner)
    with serve_site(GOLDEN / "site/old") as site:
        arguments = ("--out", tmp_path / "baseline", "--", f"node_modules/.bin/{framework}", subcommand)
        run_healer(project, "record", *arguments, BASE_URL=site.url, CYPRESS_BASE_URL=site.url)
    assert get_keys(tmp_path / "baseline") == get_keys(GOLDEN / "baselines" / framework)
