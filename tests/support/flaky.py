"""The flaky helpdesk in fixtures/flaky: its server, and its two suites as projects."""

import json

from tests.support.demo import start_node_server
from tests.support.projects import FIXTURES, FULL_CHROMIUM, create_project, run_command

HELPDESK = FIXTURES / "flaky"
EXPECTED = json.loads((HELPDESK / "expected.json").read_bytes())


def serve_helpdesk(*seed):
    return start_node_server(HELPDESK / "site" / "server.js", 0, *seed)


def create_flaky_project(directory, runner="playwright"):
    if runner == "cypress":
        return create_project(directory, copy=HELPDESK / "cypress", runner="cypress")
    return create_project(directory, copy=HELPDESK)


def run_flaky_suite(project, runner, url, spec, *arguments, retries=0, repeat=1):
    """Return the runner's output. `spec` is the prefix of the spec file names."""
    if runner == "playwright":
        options = (f"--retries={retries}", f"--repeat-each={repeat}", *arguments)
        return run_command(
            project, "node_modules/.bin/playwright", "test", f"{spec}.*spec", *options, BASE_URL=url
        ).stdout
    if repeat > 1:
        tests = (project / "e2e" / f"{spec}.cy.js").read_text()
        spec = "repeated"
        (project / "e2e" / "repeated.cy.js").write_text(f"for (let run = 0; run < {repeat}; run++) {{\n{tests}}}\n")
    options = ("--spec", f"e2e/{spec}*.cy.js", "--browser", FULL_CHROMIUM, "--config", f"retries={retries}", *arguments)
    return run_command(project, "node_modules/.bin/cypress", "run", *options, CYPRESS_BASE_URL=url).stdout


def summarize_result(result):
    return {"reason": result.reason.value, "instability": result.instability}
