"""A real PostgreSQL on loopback, from Debian's package."""

import os
import shutil
import signal
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from tests.support.app.server import wait_until
from tests.support.projects import find_free_port


@contextmanager
def start_postgres():
    """Yields the URL of an empty database."""
    installed = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")) or [shutil.which("initdb")]
    assert installed[-1], "PostgreSQL is not installed: run scripts/setup --all"
    programs, port = Path(installed[-1]).parent, str(find_free_port())
    user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
    with tempfile.TemporaryDirectory() as directory:
        if user:
            shutil.chown(directory, user)
        options = {"user": user, "cwd": directory, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        create = [programs / "initdb", "--no-sync", "--auth=trust", "--username=healer", "--encoding=UTF8", directory]
        subprocess.run(create, check=True, **options)
        address = ["-h", "127.0.0.1", "-p", port]
        with subprocess.Popen([programs / "postgres", "-D", directory, "-k", directory, *address], **options) as server:
            try:
                wait_until(lambda: not subprocess.run([programs / "pg_isready", *address], **options).returncode)
                yield f"postgresql://healer@127.0.0.1:{port}/postgres"
            finally:
                server.send_signal(signal.SIGQUIT)
