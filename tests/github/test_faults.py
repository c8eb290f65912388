"""A fault at any API call leads to the same final state: no duplicate pull request or comment, and no lost state.

`python -m benchmarks.faults` injects every fault at every call separately, which takes minutes.
"""

import pytest

from tests.support import faults


@pytest.fixture(scope="module", params=faults.FLOWS)
def flow(request):
    return request.param, *faults.run_without_faults(request.param)


@pytest.mark.parametrize("fault", ["server-error", "rate-limit", "lost-reply"])
def test_every_call_fails_once(flow, fault):
    run_flow, expected, _ = flow
    assert faults.run_with_every_call_failing_once(run_flow, fault) == expected


def test_process_is_killed_after_each_write(flow):
    """A kill at a read or after an unreferenced git object is equivalent to a kill at the previous write."""
    run_flow, expected, calls = flow
    object_writes = ("git/create-blob", "git/create-tree", "git/create-commit")
    write_indexes = [
        index for index, call in enumerate(calls) if call.method != "GET" and call.operation not in object_writes
    ]
    assert len(write_indexes) > 2
    for index in write_indexes:
        assert faults.run_with_fault(run_flow, "kill", index) == expected, (
            f"killed at call {index}, {calls[index].operation}"
        )
