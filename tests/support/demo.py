"""The demo shop in fixtures/demo: its server, and its suite as a project."""

import subprocess
from contextlib import contextmanager

from tests.support.projects import FIXTURES, create_project, run_command

DEMO_DIRECTORY = FIXTURES / "demo"


@contextmanager
def start_node_server(script, *arguments):
    """Runs a Node server that prints its URL when it is ready, and yields that URL."""
    with subprocess.Popen(["node", script, *map(str, arguments)], stdout=subprocess.PIPE, text=True) as server:
        try:
            url = server.stdout.readline().strip()
            assert url, f"{script} did not start"
            yield url
        finally:
            server.terminate()


def serve_demo(version="new", *, hang_auth=False, port=0):
    return start_node_server(
        DEMO_DIRECTORY / "shop" / "server.js", version, port, *(["--hang-auth"] if hang_auth else [])
    )


def create_demo_project(directory, files=None, *, runner="playwright-newest"):
    return create_project(directory, files, copy=DEMO_DIRECTORY, runner=runner)


def run_demo_suite(project, url, *arguments):
    return run_command(project, "node_modules/.bin/playwright", "test", *arguments, BASE_URL=url)
