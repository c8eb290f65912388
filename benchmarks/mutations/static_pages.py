"""Static copies of pages of the applications in fixtures/upgrades, in both their versions."""

import json

from benchmarks.upgrades import serve_application
from tests.support.projects import FIXTURES, find_free_port

# Scripts are dropped and style sheets are written in, so that the copy needs no server.
SERIALIZE_SCRIPT = """() => {
  const rules = (sheet) =>
    [...sheet.cssRules].map((rule) => rule.styleSheet ? rules(rule.styleSheet) : rule.cssText).join('');
  const css = [...document.styleSheets].map(rules).join('').replace(/url\\([^)]*\\)/g, 'none');
  const body = document.body.cloneNode(true);
  body.querySelectorAll('script, iframe, style, link').forEach((element) => element.remove());
  return `<!doctype html><style>${css}</style>${body.outerHTML}`;
}"""


def _visit_django_admin(page, url):
    page.goto(f"{url}/admin/login/?next=/admin/")
    yield "login"
    page.fill("#id_username", "admin")
    page.fill("#id_password", "corpus-password")
    page.keyboard.press("Enter")
    page.wait_for_url(f"{url}/admin/")
    yield "home"
    for name, path in {"list": "library/book", "book": "library/book/1/change", "user": "auth/user/2/change"}.items():
        page.goto(f"{url}/admin/{path}/")
        yield name


def _visit_locust(page, url):
    page.goto(url)
    page.get_by_text("Advanced options").first.click()
    yield "start"
    page.request.post(f"{url}/swarm", form={"user_count": 1, "spawn_rate": 1, "host": "http://127.0.0.1"})
    page.goto(url)
    page.get_by_role("cell", name="/basket").first.wait_for()
    yield "statistics"
    page.get_by_text("Download Data").click()
    yield "downloads"
    page.get_by_text("Edit", exact=True).click()
    yield "edit"


def _visit_tinymce(page, url):
    for name, role, label in (
        ("toolbar", "button", "Bold"),
        ("menu", "menuitem", "Format"),
        ("search", "button", "Find and replace"),
        ("link", "button", "Insert/edit link"),
    ):
        page.goto(url)
        page.locator("body[data-ready]").wait_for()
        page.get_by_role(role, name=label, exact=True).click()
        yield name


PAGE_VISITORS = {"django-admin": _visit_django_admin, "locust": _visit_locust, "tinymce": _visit_tinymce}


def load_static_pages(browser, cache):
    """Return HTML by `app/version/page`, captured once and stored in `cache`."""
    cache_file = cache / "pages.json"
    if not cache_file.exists():
        pages = {}
        for app, visit_pages in PAGE_VISITORS.items():
            for version in ("old", "new"):
                with (
                    serve_application(FIXTURES / "upgrades" / app, version, find_free_port()) as url,
                    browser.new_context() as context,
                ):
                    context.route(
                        lambda request_url: not request_url.startswith("http://127.0.0.1"), lambda route: route.abort()
                    )
                    page = context.new_page()
                    for name in visit_pages(page, url):
                        page.wait_for_timeout(1500)  # transitions
                        pages[f"{app}/{version}/{name}"] = page.evaluate(SERIALIZE_SCRIPT)
        cache.mkdir(parents=True, exist_ok=True)
        cache_file.write_text(json.dumps(pages))
    return json.loads(cache_file.read_text())
