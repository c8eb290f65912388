"""Heals one real failure on many branches with one App, and reports the resources of its long-running processes.

    python -m benchmarks.app.memory [--heals 200]

Each heal downloads the log and the trace, renders the snapshot in Chromium and opens a pull request.
"""

import argparse
import statistics
import tempfile
from pathlib import Path

import psutil

from tests.support.app.github import FakeApp
from tests.support.app.server import start_server, write_server_config
from tests.support.app.shop import SOURCE_BRANCH, create_shop_repository, run_ci
from tests.support.demo import create_demo_project
from tests.support.github import FakeGitHub

HEALS_PER_REPOSITORY = 10


def format_resource_usage(server, temporary_directory):
    receiver = psutil.Process(server.process.pid)
    processes = [receiver, *receiver.children(recursive=True)]
    megabytes = sum(process.memory_info().rss for process in processes) / 2**20
    descriptors = sum(process.num_fds() for process in processes)
    directory_count = len([*temporary_directory.iterdir()])
    memory = f"{megabytes:.0f} MB in {len(processes)} processes"
    return f"{memory}, {descriptors} open files, {directory_count} temporary directories"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--heals", type=int, default=200)
    heal_count = parser.parse_args().heals
    with tempfile.TemporaryDirectory() as temporary, FakeGitHub(Path(temporary, "github")) as github:
        directory, app = Path(temporary), FakeApp(github)
        project, temporary_directory = create_demo_project(directory / "demo"), directory / "tmp"
        failed_run = run_ci(
            create_shop_repository(github, "acme/first", project), SOURCE_BRANCH, directory / "ci", "login.spec"
        )
        temporary_directory.mkdir()
        with start_server(write_server_config(directory / "data", github), TMPDIR=str(temporary_directory)) as server:
            app.url = server.url
            for index in range(heal_count):
                if index % HEALS_PER_REPOSITORY == 0:
                    repo = create_shop_repository(github, f"acme/shop-{index}", project)
                branch = f"change-{index}"
                repo.commit(branch, {"CHANGES": branch})
                app.deliver_event(failed_run.add_to_repository(repo, branch).event)
                server.wait_until_idle()
                assert repo.pulls(head=f"locator-healer/{branch}"), server.printed[-3000:]
                if (index + 1) % 20 == 0 or index in (0, heal_count - 1):
                    print(f"after {index + 1} heals: {format_resource_usage(server, temporary_directory)}", flush=True)
            seconds = [line["seconds"] for line in server.find_log_entries("job done", kind="heal")]
            print(f"a heal took {statistics.median(seconds):.1f} s (median)")


if __name__ == "__main__":
    main()
