"""Makes docs/pull-request.png: a real heal of the demo, published to the fake GitHub, and rendered in Chromium.

python -m benchmarks.pull_request_screenshot [REPORT DIRECTORY OF THE DEMO]
"""

import re
import sys
from base64 import b64encode
from pathlib import Path
from tempfile import TemporaryDirectory

import cmarkgfm
from cmarkgfm.cmark import Options

from locator_healer.automation.publishing import load_report_bundle, publish_report
from locator_healer.browser.chromium import launch_chromium
from locator_healer.core.settings import Settings
from locator_healer.github.runs import build_run_origin, get_run
from tests.support.demo import create_demo_project, run_demo_suite, serve_demo
from tests.support.github import FakeGitHub
from tests.support.projects import ROOT, run_healer
from tests.support.review import create_fake_client

# Close to how GitHub shows a comment.
STYLE = """
body { margin: 0; padding: 20px; width: 880px; font: 14px/1.5 "Liberation Sans", sans-serif; color: #1f2328; }
h1 { font-size: 28px; font-weight: 400; margin: 0; } h1 span, header { color: #59636e; } h3 { margin: 24px 0 16px; }
header { margin: 6px 0 16px; } header b { background: #1f883d; color: #fff; padding: 5px 12px; border-radius: 2em; }
main { border: 1px solid #d1d9e0; border-radius: 6px; padding: 16px 16px 0; }
p, ul, ol, table, details, pre { margin: 0 0 16px; } details[open] > summary { margin-bottom: 16px; }
ul, ol { padding-left: 2em; } li > ul { margin: 0; } li + li { margin-top: .25em; } a { color: #0969da; }
code { font: 85% "Liberation Mono", monospace; background: #818b981f; padding: .2em .4em; border-radius: 6px; }
pre { background: #f6f8fa; padding: 16px; } pre code { background: none; padding: 0; }
table { border-collapse: collapse; } td, th { border: 1px solid #d1d9e0; padding: 6px 13px; }
tr:nth-child(2n) { background: #f6f8fa; } img { max-width: 100%; } hr { border: 0; height: .25em; background: #d1d9e0; }
"""


def heal_demo(project, output_directory):
    with serve_demo("old") as url:
        run_healer(
            project, "record", "--out", output_directory / "baseline", "--", "npx", "playwright", "test", BASE_URL=url
        )
    with serve_demo("new") as url:
        (output_directory / "red.log").write_text(run_demo_suite(project, url).stdout)
        options = [
            "--log",
            output_directory / "red.log",
            "--baseline",
            output_directory / "baseline",
            "--preview-url",
            url,
            "--out",
            output_directory,
        ]
        process = run_healer(project, "heal", *options)
    assert process.returncode == 0, process.stderr


def publish_demo_report(directory, project, report):
    with (
        FakeGitHub(directory / "github") as github,
        create_fake_client(repo := github.create_repository(source=project)) as client,
    ):
        repo.commit("restyle", {".github/CODEOWNERS": "/tests/ @acme/qa\n"})
        repo.open_pull("restyle")
        origin = build_run_origin(get_run(client, repo.add_run("restyle")["id"]))
        pull = repo.threads[publish_report(client, load_report_bundle(report, origin), Settings()).proposal.pull]
        html = cmarkgfm.github_flavored_markdown_to_html(pull.body, options=Options.CMARK_OPT_UNSAFE)
        return pull, re.sub(
            r'src="[^"]+/blob/(\w+)/([\w.-]+)\?raw=true"',
            lambda match: f'src="data:image/png;base64,{b64encode(repo.read(*match.groups())).decode()}"',
            html,
        )


def main(report=None):
    with TemporaryDirectory() as temporary_directory:
        directory = Path(temporary_directory)
        project, output_directory = create_demo_project(directory / "shop"), Path(report or directory / "report")
        if not (output_directory / "report.json").exists():
            heal_demo(project, output_directory)
        pull, html = publish_demo_report(directory, project, output_directory)
    header = (
        f"<b>Open</b> {pull.author} wants to merge 1 commit into <code>{pull.base}</code> from <code>{pull.head}</code>"
    )
    with launch_chromium() as browser:
        page = browser.new_page(viewport={"width": 920, "height": 600}, device_scale_factor=1.25)
        title = f"<h1>{pull.title} <span>#{pull.number}</span></h1>"
        page.set_content(f"<!doctype html><style>{STYLE}</style>{title}<header>{header}</header><main>{html}</main>")
        table_box = page.locator("details[open] table").bounding_box()
        clip = {"x": 0, "y": 0, "width": 920, "height": table_box["y"] + table_box["height"] + 12}
        page.screenshot(path=ROOT / "docs/pull-request.png", full_page=True, clip=clip)


if __name__ == "__main__":
    main(*sys.argv[1:])
