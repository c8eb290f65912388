"""Times a verified heal against one green run, on a restyle that breaks every test through ten locators.

    python -m benchmarks.restyle [--tests 30] [--rounds 3]

It also times `record` against the same green run. Timeouts are Playwright's defaults.
"""

import argparse
import json
import statistics
import tempfile
import time
from pathlib import Path

from tests.support.projects import create_project, run_command, run_healer
from tests.support.sites import serve_site

TOOLBAR_ACTIONS = ("compose", "reply", "forward", "label", "snooze", "print", "translate", "pin", "mute", "star")
CONFIG = """module.exports = {
  fullyParallel: true,
  use: {
    baseURL: process.env.BASE_URL,
    launchOptions: { executablePath: process.env.CHROMIUM_PATH },
    actionTimeout: Number(process.env.ACTION_TIMEOUT ?? 0),
  },
};
"""


def build_mail_page(restyled):
    """Return a page with ten toolbar buttons above a list of messages."""
    pattern = "mail-toolbar__{}" if restyled else "btn-{}"
    buttons = "".join(f'<button class="{pattern.format(name)}">{name.title()}</button>' for name in TOOLBAR_ACTIONS)
    rows = "".join(f"<tr><td>Sender {n}</td><td><a href='/{n}'>Message {n}</a></td></tr>" for n in range(50))
    return f"""<!doctype html><title>Mail</title><h1>Inbox</h1><label>Search <input id="search"></label>
<div role="toolbar">{buttons}</div><p id="status"></p><table>{rows}</table>
<script>document.querySelector('[role=toolbar]').onclick = (event) =>
  (document.querySelector('#status').textContent = event.target.textContent + ' done');</script>"""


def generate_suite(test_count):
    fields = "".join(f"    this.{name} = page.locator('.btn-{name}');\n" for name in TOOLBAR_ACTIONS)
    files = {
        "playwright.config.js": CONFIG,
        "package.json": "{}",
        "toolbar.js": f"exports.Toolbar = class {{\n  constructor(page) {{\n{fields}  }}\n}};\n",
    }
    imports = "const { test, expect } = require('@playwright/test');\nconst { Toolbar } = require('../toolbar');\n"
    for number in range(test_count):
        name, spec = TOOLBAR_ACTIONS[number % len(TOOLBAR_ACTIONS)], f"tests/mail-{number // 10}.spec.js"
        files[spec] = f"""{files.get(spec, imports)}
test('case {number}', async ({{ page }}) => {{
  await page.goto('/');
  await page.locator('#search').fill('from {number}');
  await new Toolbar(page).{name}.click();
  await expect(page.locator('#status')).toHaveText('{name.title()} done');
}});
"""
    return files


def measure_command(action):
    start_time = time.monotonic()
    process = action()
    assert process.returncode == 0, process.stdout + process.stderr
    return time.monotonic() - start_time


def run_restyle_benchmark(description, create_suite, command, short_timeout_arguments):
    """`short_timeout_arguments` shorten the failing run, whose failures do not depend on the timeout."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--tests", type=int, default=30)
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as temporary_directory,
        serve_site({"/": build_mail_page(False)}) as old,
        serve_site({"/": build_mail_page(True)}) as new,
    ):
        work_directory = Path(temporary_directory)
        project = create_suite(work_directory / "suite", arguments.tests)
        old_environment, new_environment = (
            dict.fromkeys(("BASE_URL", "CYPRESS_BASE_URL"), site.url) for site in (old, new)
        )
        (work_directory / "red.log").write_text(
            run_command(project, *command, *short_timeout_arguments, **new_environment, ACTION_TIMEOUT="1000").stdout
        )
        heal_arguments = (
            "heal",
            "--log",
            work_directory / "red.log",
            "--preview-url",
            new.url,
            "--out",
            work_directory / "out",
        )
        rounds = [
            (
                measure_command(lambda: run_command(project, *command, **old_environment)),
                measure_command(
                    lambda: run_healer(
                        project, "record", "--out", work_directory / "baseline", "--", *command, **old_environment
                    )
                ),
                measure_command(lambda: run_healer(project, *heal_arguments)),
            )
            for _ in range(arguments.rounds)
        ]
        report = json.loads((work_directory / "out/report.json").read_text())
    green_seconds, record_seconds, heal_seconds = map(statistics.median, zip(*rounds, strict=True))
    verified_count = sum(result["reason"] == "verified" for result in report["results"])
    print(
        f"{verified_count} of {arguments.tests} tests healed by {len(report['edits'])} edits in {report['runs']} runs"
    )
    print(f"green {green_seconds:.1f} s, heal {heal_seconds:.1f} s ({heal_seconds / green_seconds:.2f}x)")
    print(f"record {record_seconds:.1f} s ({record_seconds / green_seconds - 1:+.0%})")


if __name__ == "__main__":
    run_restyle_benchmark(
        __doc__,
        lambda directory, test_count: create_project(directory, generate_suite(test_count)),
        ("npx", "playwright", "test", "--reporter=list"),
        short_timeout_arguments=["--workers=3"],
    )
