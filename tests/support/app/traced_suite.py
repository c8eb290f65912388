"""One small suite, run by a real Playwright with traces on: passing on the old site and failing on the new."""

from contextlib import contextmanager
from types import SimpleNamespace

from tests.support.projects import create_project, run_command
from tests.support.sites import serve_site

RUNNERS = ("playwright-1.41", "playwright-1.50", "playwright-newest")
PASSWORD, COOKIE = "planted-pass-4417", "planted-cookie-9023"

CONFIG = """module.exports = {
  workers: 1, fullyParallel: true, timeout: 120000, testDir: 'tests', reporter: [['list'], ['blob']],
  use: { trace: 'on', testIdAttribute: 'data-qa', launchOptions: { executablePath: process.env.CHROMIUM_PATH } },
  projects: [
    { name: 'old', grep: /sends the form/, outputDir: 'test-results/green', use: { baseURL: process.env.OLD_URL } },
    { name: 'new', outputDir: 'test-results/red', use: { baseURL: process.env.BASE_URL } },
  ],
};
"""
PAGE_OBJECT = """exports.SignIn = class {
  constructor(page) {
    this.password = page.getByLabel('Password');
    this.submit = page.locator('#login-btn');
  }
};
"""
# The steps that fail are given little time, and those that pass a lot.
SPEC = """const { test, expect } = require('@playwright/test');
const { SignIn } = require('./sign-in');
const soon = { timeout: 1000 };
let started;
test.beforeEach(() => { started = Date.now(); });

test('signs in', async ({ page }) => {
  const form = new SignIn(page);
  await page.goto('/');
  await form.password.fill(process.env.PASSWORD);
  await form.submit.click(soon);
  await page.locator('#open-orders').click();
  await expect(page.getByRole('heading')).toHaveText('Orders');
});

test('sends the form', async ({ page }) => {
  await page.goto('/contact');
  await page.locator('.c7').click(process.env.OLD_URL === new URL(page.url()).origin ? {} : soon);
});

test.describe('inside', () => {
  test('a frame and a shadow root', async ({ page }) => {
    await page.goto('/framed');
    await page.frameLocator('#editor').locator('#save-draft').click(soon);
  });
});

test('shows the total', async ({ page }) => {
  await page.goto('/cart');
  await expect(page.locator('#cart-total')).toHaveText('12.00', soon);
});

test('exports', async ({ page }) => {
  await page.goto('/outage');
  await page.getByText('Try later').waitFor();
  await page.locator('#export-report').click(soon);
});

test('runs out of time', async ({ page }) => {
  await page.goto('/cart');
  test.setTimeout(Date.now() - started + 3000);
  await page.locator('#newsletter-email').fill('someone@example.test');
});
"""


def _build_page(body):
    return f'<!doctype html><title>Shop</title><link rel="stylesheet" href="/shop.css">{body}'


OLD = {
    "/contact": _build_page('<h1>Contact</h1><form><textarea></textarea><button type="button" class="c7">Send</button>')
}
NEW = {
    "/shop.css": ".gone { display: none }",
    "/": (
        200,
        {"Set-Cookie": f"session={COOKIE}"},
        _build_page("""<h1>Shop</h1><label>Password <input type="password"></label>
            <button id="login-submit" data-qa="log-in" onclick="location = '/account'">Log in</button>
            <button id="login-button" class="gone">Log in</button>"""),
    ),
    "/cart": _build_page("""<h1>Cart</h1><p>Total <span id="cart-total-amount">12.00</span></p>
        <label>Newsletter <input type="email" id="newsletter-email-input"></label>"""),
    "/account": _build_page("""<h1>Account</h1><a id="open-orders-link" href="/orders">Open orders</a>
        <a href="/">Home</a>"""),
    "/orders": _build_page("<h1>Orders</h1>"),
    "/contact": _build_page("""<h1>Contact</h1><form><textarea></textarea><button type="button" class="k2">Send</button>
        <button type="button" class="k3">Preview</button>"""),
    "/framed": _build_page('<h1>Editor</h1><iframe id="editor" src="/editor"></iframe>'),
    "/editor": _build_page("""<div></div><script>
        document.querySelector('div').attachShadow({ mode: 'open' }).innerHTML =
          '<button id="save-draft-button">Save draft</button><button id="publish">Publish</button>';
        </script>"""),
    "/outage": _build_page("""<h1>Reports</h1><button id="export-report-help">Export report</button><script>
        fetch('/api/reports').then(() => document.body.append('Try later'));
        </script>"""),
    "/api/reports": (503, {}, ""),
}


@contextmanager
def run_traced_suite(directory, runner):
    """Yields while the new site is still served."""
    files = {"playwright.config.js": CONFIG, "tests/shop.spec.js": SPEC, "tests/sign-in.js": PAGE_OBJECT}
    project = create_project(directory / "project", files, runner=runner)
    with serve_site({**NEW, **OLD}) as old, serve_site(dict(NEW)) as new:
        process = run_command(
            project, "node_modules/.bin/playwright", "test", OLD_URL=old.url, BASE_URL=new.url, PASSWORD=PASSWORD
        )
        assert "6 failed" in process.stdout and "1 passed" in process.stdout, process.stdout + process.stderr
        (directory / "red.log").write_text(process.stdout)
        results = (project / "test-results").rename(directory / "results")
        (project / "blob-report").rename(results / "blob")
        (project / "node_modules").unlink()  # from here on the suite cannot be run
        yield SimpleNamespace(project=project, log=directory / "red.log", results=results, site=new)
