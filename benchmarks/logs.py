"""Scores `triage --json` on a directory of labelled logs: python -m benchmarks.logs fixtures/logs"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support.labeled_logs import LABEL_FIELDS, compare_with_labels, list_labeled_logs


def run_triage(log):
    """Run `triage` in an empty directory, so that no checkout helps to resolve the paths in `log`."""
    with tempfile.TemporaryDirectory() as empty_directory:
        command = [sys.executable, "-m", "locator_healer", "triage", "--json", str(log.resolve())]
        return json.loads(subprocess.run(command, cwd=empty_directory, capture_output=True, check=True).stdout)[
            "failures"
        ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path, help="NAME.log and NAME.expected.json, as in fixtures/logs")
    logs = list_labeled_logs(parser.parse_args().directory)
    if not logs:
        parser.error("the directory holds no NAME.log with a NAME.expected.json")
    label_count = matched_count = unexpected_count = 0
    for log, labels in logs:
        result = compare_with_labels(labels, run_triage(log))
        label_count += len(labels)
        matched_count += result.matched_count
        unexpected_count += len(result.unexpected)
        print(f"{log.name:48} {result.matched_count:3} of {len(labels):3}")
        for line in result.list_differences():
            print(f"    {line}")
    print(
        f"{matched_count} of {label_count} failures in {len(logs)} logs match on {', '.join(LABEL_FIELDS)};",
        f"{unexpected_count} unexpected.",
    )


if __name__ == "__main__":
    main()
