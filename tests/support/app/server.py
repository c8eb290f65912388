"""The real `locator-healer serve`, as an operator starts it."""

import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress

import httpx
import yaml

from tests.support.app.github import APP_ID, WEBHOOK_SECRET, get_private_key_pem
from tests.support.projects import build_environment, write_files

SERVE_COMMAND = [sys.executable, "-m", "locator_healer", "serve"]


def wait_until(condition, timeout=240, explain=str):
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        assert time.monotonic() < deadline, f"Still waiting after {timeout} s. {explain()}"
        time.sleep(0.05)
    return result


def write_server_config(directory, github, **settings):
    """Write the data directory of an App that is registered with the fake, and may open previews on loopback."""
    settings = {"github-url": github.server_url, "private-networks": ["127.0.0.1/32"], **settings}
    credentials = {"app-id": APP_ID, "private-key": get_private_key_pem(), "webhook-secret": WEBHOOK_SECRET}
    write_files(directory, {"server.yml": yaml.safe_dump(settings), "credentials.yml": yaml.safe_dump(credentials)})
    return directory


class ServerProcess:
    def __init__(self, process, output):
        self.process, self._output, self._partial_line = process, output, b""
        self._lines, self.printed = [], ""
        self._http = httpx.Client(timeout=60, trust_env=False)

    def find_log_entries(self, message=None, **fields):
        *complete_lines, self._partial_line = (self._partial_line + self._output.read()).split(b"\n")
        self.printed += "".join(f"{line.decode()}\n" for line in complete_lines)
        self._lines += [json.loads(line) for line in complete_lines if line.startswith(b"{")]
        expected = {**fields, **({"message": message} if message else {})}
        return [line for line in self._lines if expected.items() <= line.items()]

    def wait_for(self, condition, seconds=240):
        def check_condition():
            self.find_log_entries()
            assert self.process.poll() is None, self.printed
            return condition()

        return wait_until(check_condition, seconds, lambda: self.printed[-4000:])

    @property
    def url(self):
        return f"http://127.0.0.1:{self.wait_for(lambda: self.find_log_entries('listening'))[0]['address'][1]}"

    def get(self, path):
        return self._http.get(self.url + path)

    def get_metric(self, sample):
        result = re.search(rf"^locator_healer_{re.escape(sample)} (\S+)$", self.get("/metrics").text, re.MULTILINE)
        return float(result[1]) if result else 0

    def wait_until_idle(self, seconds=240):
        self.wait_for(lambda: self.find_log_entries("worker ready") and not self.get_metric("unfinished_jobs"), seconds)
        assert not self.find_log_entries(level="error"), self.printed

    def process_pending_events(self, app, repo):
        """Until the App has answered every event, those that it causes itself included."""
        while app.deliver_pending_events(repo):
            self.wait_until_idle()

    @property
    def worker_pid(self):
        """The id of the worker's process, once it is ready."""

        def get_ready_pid():
            starts = self.find_log_entries("worker ready")
            return starts and os.path.exists(f"/proc/{starts[-1]['pid']}") and starts[-1]["pid"]  # noqa: PTH110

        return self.wait_for(get_ready_pid)

    def kill_worker(self):
        restart_count = len(self.find_log_entries("the worker died and is started again"))
        os.kill(self.worker_pid, signal.SIGKILL)
        self.wait_for(lambda: len(self.find_log_entries("the worker died and is started again")) > restart_count)


@contextmanager
def start_server(directory, *arguments, **variables):
    with tempfile.NamedTemporaryFile() as log, open(log.name, "rb") as output:  # noqa: PTH123
        command = [*SERVE_COMMAND, "--data", str(directory), "--port", "0", *arguments]
        with subprocess.Popen(command, env=build_environment(**variables), stdout=log, stderr=log) as process:
            try:
                yield ServerProcess(process, output)
            finally:
                process.terminate()
                with suppress(subprocess.TimeoutExpired):
                    process.wait(30)
                process.kill()


@contextmanager
def start_installed_server(directory, app, **settings):
    """A running server that the fake sends its webhooks to."""
    with start_server(write_server_config(directory, app.github, **settings)) as server:
        app.url = server.url
        try:
            yield server
        finally:
            app.url = None
