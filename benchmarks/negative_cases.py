"""Report the outcome of each case in fixtures/traps."""

import argparse
import sys
import tempfile
from collections import Counter
from pathlib import Path

from tests.support.negative_cases import NEGATIVE_CASES, heal_negative_cases


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--baseline", action="store_true", help="record the old version first")
    parser.add_argument("--keep", type=Path, help="a new directory that keeps the project and the report")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory:
        healing = heal_negative_cases(arguments.keep or Path(directory), baseline=arguments.baseline)
    counts = Counter()
    for name, case in NEGATIVE_CASES.items():
        errors = healing.list_case_errors(case)
        counts[
            "True renames" if case["reasons"] == ["verified"] else "Negative cases", next(iter(errors), "right")
        ] += 1
        if errors:
            print(f"{name}: {', '.join(errors)}\n    {healing.format_result_text(case)}")
    for (kind, outcome), count in sorted(counts.items()):
        print(f"{kind}, {outcome}: {count}")
    print(f"The heal took {healing.report.seconds:.0f} s")
    sys.exit(0 if all(outcome == "right" for _, outcome in counts) else 1)


if __name__ == "__main__":
    main()
