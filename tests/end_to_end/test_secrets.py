"""A planted password, cookie and token reach no output, although the page shows them wherever it can."""

import base64
from urllib.parse import quote

import pytest
from PIL import Image

from locator_healer.core.outcomes import Outcome
from locator_healer.reporting.report_directory import load_report
from tests.support.demo import run_demo_suite, start_node_server
from tests.support.projects import create_project, run_healer

SECRETS = {"PASSWORD": "pl4nted p@ss-w0rd", "COOKIE": "c00kie-7d1e40b2f9", "TOKEN": "t0ken-91c3aa58e6"}
SECRET_COLOR = (255, 0, 0)

SERVER = """
const isNew = process.argv[2] === 'new';
const server = require('node:http').createServer((request, response) => {
  if (request.url.startsWith('/api')) return response.writeHead(isNew ? 500 : 200).end();
  const cookie = request.headers.cookie?.split('=')[1];
  const token = request.headers.authorization?.split(' ')[1];
  response.writeHead(200, { 'content-type': 'text/html' }).end(`<!doctype html>
    <title>Vault ${token}</title><style>input, b { color: #f00; font: bold 30px sans-serif; caret-color: #000 }</style>
    <h1>Vault</h1>
    <label>Passphrase
      <input id="passphrase" oninput="this.setAttribute('value', echo.textContent = this.value)"></label>
    <p><b id="echo"></b></p><p>Session <b>${cookie}</b></p><a href="/keys?token=${token}">Key <b>${token}</b></a>
    <button id="${isNew ? 'unlock-button' : 'unlock-btn'}" data-csrf="${cookie}" onclick="unlock()">Unlock</button>
    <p role="status"></p>
    <script>
      async function unlock() {
        document.querySelector('[role=status]').textContent = 'Unlocked';
        if (location.pathname !== '/keys') return;
        const reply = await fetch('/api/keys/${cookie}?passphrase=' + encodeURIComponent(passphrase.value));
        if (!reply.ok) throw new Error('No keys for ' + passphrase.value + ' with ${token}');
        document.body.insertAdjacentHTML('beforeend', '<button id="rotate">Rotate</button>');
      }
    </script>`);
});
server.listen(0, '127.0.0.1', () => console.log(`http://127.0.0.1:${server.address().port}`));
"""
CONFIG = """
module.exports = {
  reporter: 'list',
  use: {
    baseURL: process.env.BASE_URL,
    actionTimeout: 3000,
    extraHTTPHeaders: { authorization: `Bearer ${process.env.TOKEN}` },
    launchOptions: { executablePath: process.env.CHROMIUM_PATH },
  },
};
"""
SPEC = """
const { test, expect } = require('@playwright/test');

test.beforeEach(({ context, baseURL }) =>
  context.addCookies([{ name: 'session', value: process.env.COOKIE, url: baseURL, httpOnly: true }]));

test('unlocks the vault', async ({ page }) => {
  await page.goto(`/?access=${process.env.TOKEN}`);
  await page.getByLabel('Passphrase').fill(process.env.PASSWORD);
  await page.locator('#unlock-btn').click();
  await expect(page.getByRole('status')).toHaveText('Unlocked');
});

test('rotates the keys', async ({ page }) => {
  await page.goto('/keys');
  await page.getByLabel('Passphrase').fill(process.env.PASSWORD);
  await page.getByRole('button', { name: 'Unlock' }).click();
  await page.locator('#rotate').click();
});
"""


@pytest.fixture(scope="module")
def outputs(tmp_path_factory):
    """A directory with everything that `record` and `heal` wrote or printed."""
    files = {"server.js": SERVER, "playwright.config.js": CONFIG, "vault.spec.js": SPEC}
    project, output_directory = (
        create_project(tmp_path_factory.mktemp("vault"), files),
        tmp_path_factory.mktemp("outputs"),
    )
    with pytest.MonkeyPatch.context() as patch:
        for name, value in SECRETS.items():
            patch.setenv(name, value)
        with start_node_server(project / "server.js", "old") as url:
            recorded = run_healer(
                project,
                "record",
                "--out",
                output_directory / "baseline",
                "--",
                "npx",
                "playwright",
                "test",
                BASE_URL=url,
            )
        with start_node_server(project / "server.js", "new") as url:
            (project / "failed.log").write_text(run_demo_suite(project, url).stdout, encoding="utf-8")
            options = (
                "--preview-url",
                url,
                "--baseline",
                output_directory / "baseline",
                "--out",
                output_directory / "report",
            )
            heal_result = run_healer(project, "heal", "--log", "failed.log", *options)
    assert (recorded.returncode, heal_result.returncode) == (0, 0), (
        recorded.stdout + recorded.stderr + heal_result.stderr
    )
    (output_directory / "printed.txt").write_text(
        recorded.stdout + recorded.stderr + heal_result.stdout + heal_result.stderr, "utf-8"
    )
    return output_directory


def test_the_outputs_cover_an_edit_a_refusal_and_a_baseline(outputs):
    report = load_report(outputs / "report")
    assert {result.outcome for result in report.results} == {Outcome.PROPOSED, Outcome.REFUSED}
    assert "/api/keys" in report.model_dump_json()
    assert any(b"unlock-btn" in path.read_bytes() for path in (outputs / "baseline").iterdir())


@pytest.mark.parametrize("secret", SECRETS.values(), ids=SECRETS)
def test_no_output_holds_the_secret(outputs, secret):
    # Its two ends on their own: a value may have been split or cut short before it was masked.
    forms = {secret[:10], secret[-10:], quote(secret), base64.b64encode(secret.encode()).decode()}
    files = [path for path in outputs.rglob("*") if path.is_file()]
    assert [path.name for path in files if any(form.encode() in path.read_bytes() for form in forms)] == []


def test_no_screenshot_shows_a_secret(outputs):
    screenshots = list((outputs / "report").rglob("*.png"))
    assert len(screenshots) >= 4
    for path in screenshots:
        image = Image.open(path).convert("RGB")
        assert SECRET_COLOR not in {color for _, color in image.getcolors(2**24)}, path.name
