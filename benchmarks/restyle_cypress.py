"""The restyle benchmark with a Cypress suite, in Cypress's default configuration.

python -m benchmarks.restyle_cypress [--tests 30] [--rounds 3]
"""

from benchmarks.restyle import TOOLBAR_ACTIONS, run_restyle_benchmark
from tests.support.cypress import create_cypress_project


def generate_suite(test_count):
    getters = "".join(f"  {name}: () => cy.get('.btn-{name}'),\n" for name in TOOLBAR_ACTIONS)
    files = {
        "cypress.config.js": "module.exports = { e2e: {} };\n",
        "package.json": "{}",
        "cypress/support/e2e.js": "",
        "cypress/support/toolbar.js": f"export const toolbar = {{\n{getters}}};\n",
    }
    for number in range(test_count):
        name, spec = TOOLBAR_ACTIONS[number % len(TOOLBAR_ACTIONS)], f"cypress/e2e/mail-{number // 10}.cy.js"
        files.setdefault(spec, "import { toolbar } from '../support/toolbar';\n")
        files[spec] += f"""
it('case {number}', () => {{
  cy.visit('/');
  cy.get('#search').type('from {number}');
  toolbar.{name}().click();
  cy.get('#status').should('have.text', '{name.title()} done');
}});
"""
    return files


if __name__ == "__main__":
    run_restyle_benchmark(
        __doc__,
        lambda directory, test_count: create_cypress_project(directory, generate_suite(test_count)),
        ("npx", "cypress", "run"),
        short_timeout_arguments=["--config", "defaultCommandTimeout=700,screenshotOnRunFailure=false"],
    )
