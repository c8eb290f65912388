"""Runs the receiver and supervises a worker process. Deliveries are accepted even while the worker is down."""

import logging
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress

import uvicorn

from locator_healer.core.errors import InputError
from locator_healer.server.config import ServerConfig
from locator_healer.server.job_store import JobStore
from locator_healer.server.telemetry import WORKER_RESTART_COUNTER, configure_logging, log_event
from locator_healer.server.web import build_app

MAX_CONNECTIONS = 1000
RESTART_DELAY_SECONDS = 1


def create_listener(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise InputError(f"Cannot listen on {host}:{port}: {error.strerror}. Choose another --port.") from error


def run_server(config: ServerConfig, listener: socket.socket) -> None:
    configure_logging()
    store = JobStore(config)
    worker = _WorkerProcess(config)
    app = build_app(config.webhook_secret.get_secret_value(), store, worker.is_ready)
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, access_log=False, limit_concurrency=MAX_CONNECTIONS))

    def supervise_worker() -> None:
        worker.supervise_process()
        server.should_exit = True

    threading.Thread(target=supervise_worker, daemon=True).start()
    log_event(
        "listening", address=listener.getsockname()[:2], database="postgresql" if config.database_url else "sqlite"
    )
    with suppress(KeyboardInterrupt):
        server.run([listener])
    if worker.startup_error:
        raise InputError(worker.startup_error)


class _WorkerProcess:
    def __init__(self, config: ServerConfig) -> None:
        self._command = [sys.executable, "-P", "-m", "locator_healer.server.worker", str(config.data_directory)]
        self._is_ready = False
        self.startup_error = ""

    def is_ready(self) -> bool:
        return self._is_ready

    def supervise_process(self) -> None:
        """Restart the worker until it reports a startup error. It exits when its stdin closes with this process."""
        while not self.startup_error:
            pipe = subprocess.PIPE
            with subprocess.Popen(self._command, stdin=pipe, stdout=pipe, text=True, start_new_session=True) as process:
                for line in process.stdout or ():
                    status, _, detail = line.strip().partition(" ")
                    if status == "ready":
                        self._is_ready = True
                    elif status == "refused":
                        self.startup_error = detail
            self._is_ready = False
            if not self.startup_error:
                WORKER_RESTART_COUNTER.inc()
                log_event("the worker died and is started again", logging.WARNING, status=process.returncode)
                time.sleep(RESTART_DELAY_SECONDS)
