"""Injects each fault at each API call of each flow in turn, and compares the final state with a run without faults.

python -m benchmarks.faults [FLOW...]
"""

import sys

from tests.support import faults

FAULTS = ("server-error", "rate-limit", "lost-reply", "kill")


def main(names):
    mismatch_count = 0
    for flow in (flow for flow in faults.FLOWS if not names or flow.__name__ in names):
        expected, calls = faults.run_without_faults(flow)
        cases = [(fault, call_index) for call_index in range(len(calls)) for fault in FAULTS]
        mismatches = [
            (fault, call_index, calls[call_index].operation)
            for fault, call_index in cases
            if faults.run_with_fault(flow, fault, call_index) != expected
        ]
        write_count = sum(call.method != "GET" for call in calls)
        print(
            f"{flow.__name__}: {len(calls)} calls ({write_count} writes), {len(cases)} cases, wrong: {mismatches}",
            flush=True,
        )
        mismatch_count += len(mismatches)
    return bool(mismatch_count)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
