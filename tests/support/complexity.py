"""Tells linear work from quadratic without depending on the machine's speed."""

import time

FACTOR = 8
MIN_MEASURABLE_SECONDS = 0.1


def _measure_cpu_seconds(function, size):
    started = time.thread_time()
    function(size)
    return time.thread_time() - started


def assert_linear(function, size):
    """Eight times the input may cost twenty-four times the CPU time. Quadratic work costs sixty-four times."""
    for _ in range(3):  # a garbage collection can spoil one measurement
        small, large = _measure_cpu_seconds(function, size), _measure_cpu_seconds(function, size * FACTOR)
        if large < max(3 * FACTOR * small, MIN_MEASURABLE_SECONDS):
            return
    raise AssertionError(f"{size} took {small:.3f} s of CPU, and {size * FACTOR} took {large:.3f} s")
