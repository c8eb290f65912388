"""Times the whole `audit` command on a generated suite in which no two locators are the same.

python -m benchmarks.audit.speed [--locators N]
"""

import argparse
import json
import resource
import tempfile
import time
from pathlib import Path

from tests.support.projects import create_project, run_healer

LOCATORS_PER_FILE = 50
PLAYWRIGHT = (
    "await page.getByRole('button', { name: 'Save N' }).click();",
    "await page.locator('#form-N > div.row input[name=\"city\"]').fill('Oslo');",
    "await expect(page.getByTestId('total-N')).toHaveText('12');",
    "await page.click(`${ROW} .remove-N`);",
    "await page.locator('//ul[@id=\"list-N\"]/li[2]/a').click();",
    "await editor.panel.getByLabel('Field N').first().check();",
)
CYPRESS = (
    "cy.get('[data-cy=save-N]').click();",
    "cy.contains('tr', 'Order N').find('.remove').eq(1).click();",
    "cy.get(`${ROW} .total-N`).should('have.text', '12');",
)
IMPORTS = "import { test, expect } from '@playwright/test';\nimport { Editor } from './editor';\n"
SHARED = {
    "selectors.ts": "export const ROW = 'table.orders tr';\n",
    "editor.ts": "export class Editor { panel; constructor(page) { this.panel = page.getByRole('dialog'); } }\n",
}


def generate_spec(first_index):
    is_cypress = first_index // LOCATORS_PER_FILE % 2
    templates = CYPRESS if is_cypress else PLAYWRIGHT
    steps = [
        templates[number % len(templates)].replace("N", str(number))
        for number in range(first_index, first_index + LOCATORS_PER_FILE)
    ]
    opening = "it('a', () => {" if is_cypress else "test('a', async ({ page }) => { const editor = new Editor(page);"
    tests = ["\n".join((opening, *steps[start : start + 5], "});\n")) for start in range(0, LOCATORS_PER_FILE, 5)]
    imports = "import { ROW } from './selectors';\n" + ("" if is_cypress else IMPORTS)
    return f"{first_index}.{'cy' if is_cypress else 'spec'}.ts", imports + "".join(tests)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--locators", type=int, default=10_000)
    locator_count = parser.parse_args().locators
    with tempfile.TemporaryDirectory() as temporary_directory:
        project = create_project(
            Path(temporary_directory), SHARED | dict(map(generate_spec, range(0, locator_count, LOCATORS_PER_FILE)))
        )
        for options in ([], ["--sarif", "audit.sarif", "--json"]):
            before, start_time = resource.getrusage(resource.RUSAGE_CHILDREN), time.monotonic()
            process = run_healer(project, "audit", *options)
            seconds, after = time.monotonic() - start_time, resource.getrusage(resource.RUSAGE_CHILDREN)
            assert process.returncode == 0, process.stderr
            cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
            print(f"audit {' '.join(options)}: {seconds:.1f} s, {cpu:.1f} s of CPU, {after.ru_maxrss // 1024} MB")
        locators = json.loads(process.stdout)["locators"]
        assert len(locators) > locator_count and all(locator["exact"] for locator in locators)
        print(f"{len(locators):,} locators")


if __name__ == "__main__":
    main()
