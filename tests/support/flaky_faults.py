"""Replaces the flaky analysis in a child Python process."""

from tests.support.projects import ROOT, write_files

FAULTS = {
    "input error": "raise InputError('The trace is damaged.')",
    "exception": "raise KeyError('planted')",
    "crash": "os.kill(os.getpid(), signal.SIGKILL)",
    "timeout": "signal.pause()",
}


def create_python_path(directory, statement):
    """Return a PYTHONPATH with which both entry points of the flaky analysis execute `statement` instead."""
    source = f"""import os, signal
from locator_healer.core.errors import InputError
from locator_healer.flaky import inputs
def analyze(*arguments, **options):
    {statement}
inputs.analyze_flakes_in_checkout = inputs.analyze_flakes_in_artifacts = analyze
"""
    write_files(directory, {"sitecustomize.py": source})
    return f"{directory}:{ROOT}"
