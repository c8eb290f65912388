"""An unusable baseline gives an error or a note that names the cause."""

import zipfile

import pytest

from locator_healer.core.errors import InputError
from locator_healer.healing.baseline_input import load_baseline_input
from locator_healer.logs.model import Failure
from locator_healer.source.files import MemoryFiles
from tests.support.baselines import save_shard

FILES = MemoryFiles({"e2e/cart.spec.ts": b""})


def load_for_tests(directory, *titles, **options):
    failures = [Failure("playwright", title, "cart.spec.ts", 3, "x", "action", "not_found") for title in titles]
    return load_baseline_input(directory, FILES, failures, **options)


def test_baseline_with_every_failed_test_has_no_note(tmp_path):
    save_shard(tmp_path, "e2e/cart.spec.ts", "adds @smoke")
    loaded = load_for_tests(tmp_path, "adds")
    assert (len(loaded.baseline), loaded.notes) == (1, ())


def test_empty_directory_is_a_note(tmp_path):
    (note,) = load_for_tests(tmp_path, "adds").notes
    assert f"The baseline {tmp_path} is empty" in note and "locator-healer record" in note


def test_zip_without_traces_is_a_note(tmp_path):
    with zipfile.ZipFile(tmp_path / "locator-healer-baseline.zip", "w") as archive:
        archive.writestr("baseline-1.json", "{}")
    assert "the unzipped output of" in load_for_tests(tmp_path, "adds").notes[0]


def test_new_test_keeps_the_baseline_of_its_suite(tmp_path):
    save_shard(tmp_path, "e2e/cart.spec.ts", "adds")
    loaded = load_for_tests(tmp_path, "removes")
    assert len(loaded.baseline) == 1
    assert "no entry for 1 of 1 failed tests, such as `cart.spec.ts › removes`" in loaded.notes[0]


def test_baseline_of_another_project_is_not_used(tmp_path):
    save_shard(tmp_path, "tests/invoice.spec.ts", "adds")
    loaded = load_for_tests(tmp_path, "adds")
    assert len(loaded.baseline) == 0
    assert "from another project or suite" in loaded.notes[0] and "tests/invoice.spec.ts" in loaded.notes[0]


@pytest.mark.parametrize(
    ("corrupt", "cause"),
    [
        (lambda path: path.write_bytes(b""), "damaged or truncated"),
        (lambda path: path.write_bytes(path.read_bytes()[:-20]), "damaged or truncated"),
        (lambda path: path.write_text(path.read_text().replace('"element":0', '"element":9')), "damaged"),
        (lambda path: path.write_text(path.read_text().replace('"version":1', '"version":2')), "newer release"),
        (lambda path: (path.unlink(), path.mkdir()), "cannot be read"),
    ],
)
def test_unreadable_shard_is_an_error_unless_it_was_downloaded(tmp_path, corrupt, cause):
    save_shard(tmp_path, "e2e/cart.spec.ts", "adds")
    shard = save_shard(tmp_path, "e2e/cart.spec.ts", "removes")
    corrupt(shard)
    with pytest.raises(InputError, match=f"{shard.name}.*{cause}"):
        load_for_tests(tmp_path, "adds")
    loaded = load_for_tests(tmp_path, "adds", is_downloaded=True)
    (note,) = loaded.notes
    assert len(loaded.baseline) == 1
    assert shard.name in note and cause in note and str(tmp_path) not in note
