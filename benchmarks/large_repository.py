"""Times reading a large generated suite inside a larger application, and mining a long history of it.

python -m benchmarks.large_repository EMPTY_DIRECTORY
"""

import random
import resource
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

from locator_healer.backtest.pipeline import BacktestOptions, run_backtest
from locator_healer.locators.model import Css, Dialect, Locator
from locator_healer.source.files import DirectoryFiles
from locator_healer.source.registry import create_codebase

COMPONENTS, PAGES, SPECS, COMMITS = 8000, 100, 400, 5000


def generate_component(number, revision=0):
    rows = "".join(
        f"  const field{n} = useField('field-{n}', {{ title: 'Field {n}', save: true }});\n" for n in range(40)
    )
    imports = f"import React from 'react';\nimport {{ useField }} from '../part{number % 50}/c{number % 50}';\n"
    return f"{imports}export function C{number}() {{\n{rows}  return <form id='form-{revision}' />;\n}}\n"


def generate_page_object(number, revision=0):
    fields = "".join(f"  field{n} = this.page.locator('#p{number}-field-{n}');\n" for n in range(18))
    return f"""import {{ IDS }} from '../ids';
export class Page{number} {{
  constructor(readonly page) {{}}
{fields}  save = this.page.locator('#save-{number}-v{revision}');
  menu = this.page.locator(IDS.menu);
  async send(text) {{ await this.field0.fill(text); await this.save.click(); await this.menu.click(); }}
}}
"""


def generate_spec(number, revision=0, text=0):
    tests = "".join(
        f"""test('case {n}', async ({{ page }}) => {{
  const form = new Page{number % PAGES}(page);
  await page.getByLabel('Name {number}').fill('Ann {text if n == 1 else 0}');
  await page.getByRole('row').filter({{ hasText: 'Row {n}' }}).getByRole('link').click();
  await page.click('#s{number}-{n}-v{revision if n == 2 else 0}');
  await form.send('text');
  await expect(page.getByTestId('status-{n}')).toHaveText('Done {text if n == 3 else 0}');
  await expect(form.field{n}).toBeVisible();
}});
"""
        for n in range(5)
    )
    imports = f"import {{ Page{number % PAGES} }} from '../pages/page{number % PAGES}';\n"
    return f"import {{ test, expect }} from '@playwright/test';\n{imports}{tests}"


def generate_ids(revision=0):
    return f"export const IDS = {{ menu: '#menu-v{revision}' }};\n"


def generate_history(seed=7):
    """Yield the files of each commit, and whether it changes a locator. Four in ten commits touch the suite."""
    files = {f"src/part{n % 50}/c{n}.tsx": generate_component(n) for n in range(COMPONENTS)}
    files |= {f"e2e/pages/page{n}.ts": generate_page_object(n) for n in range(PAGES)}
    yield (
        {**files, **{f"e2e/tests/s{n}.spec.ts": generate_spec(n) for n in range(SPECS)}, "e2e/ids.ts": generate_ids()},
        False,
    )
    rng, revisions = random.Random(seed), {}
    for step in range(1, COMMITS + 1):
        files = {f"src/part{n % 50}/c{n}.tsx": generate_component(n, step) for n in rng.sample(range(COMPONENTS), 2)}
        kind = rng.choices(["application", "text", "spec", "page", "constant"], [60, 20, 12, 6, 2])[0]
        number = rng.randrange(PAGES if kind == "page" else SPECS)
        if kind in ("text", "spec"):
            revisions[number, kind] = step
            spec_revisions = (revisions.get((number, revision_kind), 0) for revision_kind in ("spec", "text"))
            files[f"e2e/tests/s{number}.spec.ts"] = generate_spec(number, *spec_revisions)
        elif kind == "page":
            files[f"e2e/pages/page{number}.ts"] = generate_page_object(number, step)
        elif kind == "constant":
            files["e2e/ids.ts"] = generate_ids(step)
        yield files, kind not in ("application", "text")


def build_repository(root):
    """Create the repository at `root`, and return its number of locator changes."""
    subprocess.run(["git", "init", "--quiet", "--initial-branch=main", root], check=True)
    change_count = 0
    with subprocess.Popen(["git", "fast-import", "--quiet"], cwd=root, stdin=subprocess.PIPE, text=True) as git:
        for step, (files, is_change) in enumerate(generate_history()):
            git.stdin.write(
                f"commit refs/heads/main\ncommitter t <t@example.invalid> {10**9 + step} +0000\ndata 1\nc\n"
            )
            git.stdin.writelines(f"M 100644 inline {path}\ndata {len(code)}\n{code}\n" for path, code in files.items())
            change_count += is_change
    subprocess.run(["git", "checkout", "--quiet", "main"], cwd=root, check=True)
    return change_count


def get_cpu_seconds():
    return sum(sum(resource.getrusage(who)[:2]) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))


@contextmanager
def measure_time(label):
    wall, cpu = time.perf_counter(), get_cpu_seconds()
    yield
    print(f"{time.perf_counter() - wall:6.2f} s ({get_cpu_seconds() - cpu:5.2f} s of CPU)  {label}")


def main(directory):
    root = Path(directory) / "repository"
    expected_count = build_repository(root)
    codebase = create_codebase(DirectoryFiles(root), Dialect())
    for name, index in (("a page object's field, first question", -2), ("a constant that every test uses", -1)):
        with measure_time(f"rewrite and find the uses of {name}"):
            occurrence = codebase.list_occurrences("e2e/pages/page0.ts")[index]
            uses = codebase.find_usages(codebase.rewrite_locator(occurrence.links, Locator((Css("#new"),))).text_edits)
            codebase.find_occurrences(occurrence.locator)
        print(f"{'':10}{len(uses.selection.tests)} tests selected, {len(uses.assertions)} assertions")
    with measure_time("list every locator"):
        codebase = create_codebase(DirectoryFiles(root), Dialect())
        locators = sum(len(codebase.list_occurrences(file)) for file in codebase.list_test_files())
    print(f"{'':10}{locators} locators")
    with measure_time(f"mine {COMMITS} commits"):
        result = run_backtest(BacktestOptions(root, Path(directory) / "backtest.db"), lambda _: None)
    print(f"{'':10}{len(result.rows)} changes found, {expected_count} expected")


if __name__ == "__main__":
    main(sys.argv[1])
