"""One tool on one application: its working directory, its duration and its score."""

import json
import shutil
import subprocess
import time
from contextlib import contextmanager

from unidiff import PatchSet

from benchmarks.upgrades import check_out_suite, run_suite, serve_application
from tests.support.projects import build_environment, find_free_port, run_git_command

SYSTEM_PATH = "/usr/bin:/bin"
MODEL_CLIENTS = ("claude", "codex", "opencode", "ollama")


class ToolRun:
    def __init__(self, app, work_directory, bin_directory):
        self.app, self.work_directory, self.bin_directory = app, work_directory, bin_directory
        self.cases = json.loads((app / "expected.json").read_text())
        self.project = check_out_suite(app, work_directory / "suite")
        self.seconds = 0.0
        self.url = ""
        self._port = find_free_port()

    @contextmanager
    def serve_version(self, version):
        with serve_application(self.app, version, self._port) as self.url:
            yield

    @contextmanager
    def measure_time(self):
        start_time = time.monotonic()
        yield
        self.seconds += time.monotonic() - start_time

    def run_peer_command(self, program, *arguments, **variables):
        """Run a peer's `program` with no API key and no model client available, and log its output."""
        installed = [name for name in MODEL_CLIENTS if shutil.which(name, path=SYSTEM_PATH)]
        assert not installed, f"a peer would call {installed}"
        environment = {
            "PATH": SYSTEM_PATH,
            "HOME": self.work_directory,
            "LANG": "C.UTF-8",
            "BASE_URL": self.url,
            **variables,
        }
        environment["CHROMIUM_PATH"] = build_environment()["CHROMIUM_PATH"]
        command = [str(part) for part in (self.bin_directory / program, *arguments)]
        process = subprocess.run(
            command,
            cwd=self.project,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            check=False,
        )
        with (self.work_directory / "output.log").open("a") as log:
            log.write(f"$ {' '.join(command)}\n{process.stdout}{process.stderr}\n")
        return process

    def find_failing_tests(self, name):
        return run_suite(self.project, self.url, self.work_directory / f"{name}.log")

    def get_expected_failures(self):
        return {title for title, case in self.cases.items() if case["kind"] != "green"}

    def find_unexpected_edits(self):
        """Changed lines on which no label names a broken locator. A chain's edit may span its neighbours."""
        broken = {
            (location["file"], location["line"])
            for case in self.cases.values()
            for location in case.get("locators", ())
        }
        return [
            f"{file.path}:{hunk.source_start}"
            for file in PatchSet(run_git_command(self.project, "diff", "--unified=0"))
            for hunk in file
            if not any((file.path, hunk.source_start + offset) in broken for offset in range(hunk.source_length))
        ]

    def score_repairs(self, failing, unexpected_edits=()):
        """Score any tool by the same rule, from the tests that are `failing` after its repairs."""
        kinds = {title: case["kind"] for title, case in self.cases.items()}
        changed = self.get_expected_failures() ^ failing
        return {
            "right": sorted(title for title in changed if kinds[title] == "heal"),
            "missed": sorted(title for title in failing if kinds[title] == "heal"),
            "wrong": sorted(
                {title for title in changed if kinds[title] in ("refuse", "green")} | set(unexpected_edits)
            ),
            "assertions_rewritten": sorted(title for title in changed if kinds[title] == "hold"),
            "seconds": round(self.seconds, 1),
        }
