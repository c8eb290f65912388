"""Cypress projects in temporary directories."""

from tests.support.demo import DEMO_DIRECTORY, start_node_server
from tests.support.projects import FIXTURES, create_project

LOCATOR_PATTERNS_DIRECTORY = FIXTURES / "shapes-cypress"
SPEC = "cypress/e2e/[shop]/a.cy.js"  # Cypress takes the paths of specs as globs


def create_cypress_project(directory, files=None, *, copy=None):
    return create_project(directory, files, copy=copy, runner="cypress")


def create_cypress_demo_project(directory, files=None):
    return create_cypress_project(directory, files, copy=DEMO_DIRECTORY / "cypress")


def create_locator_patterns_project(directory, files=None):
    return create_cypress_project(directory, files, copy=LOCATOR_PATTERNS_DIRECTORY / "suite")


def serve_locator_patterns(version):
    return start_node_server(LOCATOR_PATTERNS_DIRECTORY / "site" / "server.js", version)


def create_minimal_cypress_project(directory, spec, files=None):
    """A project with one spec and no support file."""
    config = "module.exports = { e2e: { supportFile: false, screenshotOnRunFailure: false } };"
    return create_cypress_project(
        directory, {"cypress.config.js": config, "package.json": "{}", SPEC: spec, **(files or {})}
    )


def write_cypress_failure_log(directory, title):
    """Write the log that Cypress prints when the minimal project's test `title` finds no element."""
    log = directory.parent / "failed.log"
    log.write_text(f"""
  Running:  [shop]/a.cy.js                                                                  (1 of 1)

  0 passing (4s)
  1 failing

  1) {title}:
     AssertionError: Timed out retrying after 4000ms: Expected to find element: `#gone`, but never found it.
      at Context.eval (webpack:///./{SPEC}:1:1)
""")
    return log
