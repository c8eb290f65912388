"""`locator-healer serve`"""

import os
import signal
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from locator_healer.core.errors import InputError
lazy from locator_healer.server.config import load_config
lazy from locator_healer.server.manifest import register_app
lazy from locator_healer.server.supervisor import create_listener, run_server


def command(
    data: Annotated[
        Path, typer.Option(envvar="LOCATOR_HEALER_DATA", help="The directory for credentials, settings and jobs.")
    ] = Path("locator-healer-data"),
    host: Annotated[str, typer.Option(envvar="LOCATOR_HEALER_HOST", help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(envvar="LOCATOR_HEALER_PORT", min=0, max=65535, help="The port.")] = 8080,
    register: Annotated[
        str | None, typer.Option(metavar="PUBLIC_URL", help="First create the App on GitHub, for this public URL.")
    ] = None,
    organization: Annotated[str | None, typer.Option(help="With --register: the App's owner, if not you.")] = None,
) -> None:
    """Run the GitHub App: heal failed workflow runs from webhooks."""
    if not all(map(find_spec, ("dbos", "fastapi", "prometheus_client", "uvicorn"))):
        raise InputError("`serve` needs the `server` extra. Install locator-healer again, as `locator-healer[server]`.")
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with tempfile.TemporaryDirectory(prefix="locator-healer-metrics-") as metrics_directory:
        # prometheus_client reads this when the lazy imports load it.
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = metrics_directory
        if register:
            register_app(data, register, organization, create_listener(host, port), typer.echo)
        run_server(load_config(data), create_listener(host, port))
