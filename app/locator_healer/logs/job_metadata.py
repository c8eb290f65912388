"""Parses the job's lines around the tests: the checkout directory, the commit, and why no test ran."""

import re

from locator_healer.logs.collector import LogResultCollector, get_first_line
from locator_healer.logs.stack_frames import to_posix_path

MAX_CHECKOUTS = 100

_CHECKOUT_PATTERNS = (
    re.compile(r"Working directory is '(.{1,300})'"),
    re.compile(r"Git repository in (.{1,300})/\.git/"),
)
_COMMIT_PATTERNS = (
    re.compile(r"HEAD is now at ([0-9a-f]{7,40})\b"),
    re.compile(r"Checking out (?:Revision )?([0-9a-f]{7,40}) "),
    re.compile(r"log -1 --format='?%H'?\n'?([0-9a-f]{40})\b"),
)
_STARTUP_FAILURES = {
    ("from config.webServer", "is already used, make sure that"): (
        "Playwright's webServer did not start, so no test ran. Fix the server's start-up and run the job again."
    ),
    ("Cypress failed to verify that your server is running",): (
        "Cypress could not reach its baseUrl. Start the application before the tests, and run the job again."
    ),
    ("Error: No tests found", "no spec files were found"): (
        "The runner found no tests. Check its test directory and filters, and look for a spec that does not load."
    ),
    ("we found an error preparing this test file",): (
        "Cypress could not compile a spec, so none of its tests ran. Fix the error that it printed."
    ),
    ("Executable doesn't exist at", "Cypress binary is missing"): (
        "The runner's browser or binary is not installed. Install it in the job, and run the job again."
    ),
}


def parse_job_metadata(lines: str, collector: LogResultCollector) -> None:
    for pattern in _CHECKOUT_PATTERNS:
        if len(collector.checkout_directories) < MAX_CHECKOUTS:
            collector.checkout_directories.update(
                to_posix_path(get_first_line(directory)) for directory in pattern.findall(lines)[:MAX_CHECKOUTS]
            )
    for pattern in _COMMIT_PATTERNS:
        match = pattern.search(lines)
        if match and match[1].startswith(collector.commit or ""):
            collector.commit = match[1]
    for phrases, advice in _STARTUP_FAILURES.items():
        if any(phrase in lines for phrase in phrases):
            collector.add_note(advice)
