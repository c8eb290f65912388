"""Compares the failures that were read from a log with its labels."""

import io
import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from unittest import mock

from locator_healer.logs.reader import read_logs

LOGS_DIRECTORY = Path(__file__).parents[2] / "fixtures" / "logs"
LABEL_FIELDS = ("framework", "test", "file", "line", "locator", "use", "symptom", "flaky")


def list_labeled_logs(directory):
    labels = sorted(directory.glob("*.expected.json"))
    return [
        (file.with_name(file.name.replace(".expected.json", ".log")), json.loads(file.read_bytes())) for file in labels
    ]


@dataclass
class LabelComparison:
    matched_count: int = 0
    mismatched: list = field(default_factory=list)
    missed: list = field(default_factory=list)
    unexpected: list = field(default_factory=list)

    def list_differences(self):
        return [
            *(
                f"{label['test']}: {name} is {actual[name]!r}, not {label[name]!r}"
                for label, actual in self.mismatched
                for name in LABEL_FIELDS
                if actual[name] != label[name]
            ),
            *(f"{label['test']}: missed" for label in self.missed),
            *(f"{actual['test']}: invented" for actual in self.unexpected),
        ]


def compare_with_labels(labels, failures):
    """Pair each failure with one label at most: exact matches first, then those with the same title."""
    result = LabelComparison(unexpected=[{name: failure[name] for name in LABEL_FIELDS} for failure in failures])
    inexact = []
    for label in ({name: label[name] for name in LABEL_FIELDS} for label in labels):
        if label in result.unexpected:
            result.unexpected.remove(label)
            result.matched_count += 1
        else:
            inexact.append(label)
    for label in inexact:
        if actual := next((actual for actual in result.unexpected if actual["test"] == label["test"]), None):
            result.unexpected.remove(actual)
            result.mismatched.append((label, actual))
        else:
            result.missed.append(label)
    return result


def serialize_failure(failure):
    """Return `failure` with the keys that the labels and `triage --json` use."""
    return {**asdict(failure), "use": failure.usage}


def read_sample_log(name):
    return (LOGS_DIRECTORY / f"{name}.log").read_bytes().decode(errors="replace")


def parse_log_text(log, root=None):
    data = log if isinstance(log, bytes) else log.encode(errors="replace")
    with mock.patch("sys.stdin", io.TextIOWrapper(io.BytesIO(data))):
        return read_logs([Path("-")], root)


def find_label_differences(name, log):
    """Return the differences between the failures in `log` and the labels of the sample `name`."""
    labels = json.loads((LOGS_DIRECTORY / f"{name}.expected.json").read_bytes())
    return compare_with_labels(labels, map(serialize_failure, parse_log_text(log).failures)).list_differences()
