"""Registers the App with GitHub's manifest flow: post a form, then exchange the returned code for credentials."""

import json
import os
import secrets
import socket
from collections.abc import Callable
from html import escape
from pathlib import Path
from urllib.parse import quote, urlsplit

import uvicorn
import yaml
from fastapi import FastAPI, Response
from fastapi.responses import HTMLResponse, PlainTextResponse, RedirectResponse
from githubkit import UnauthAuthStrategy

from locator_healer.core.errors import InputError
from locator_healer.github.client import GitHubClient, GitHubError
from locator_healer.server.config import CREDENTIALS_FILENAME, ServerSettings, load_server_settings
from locator_healer.server.deliveries import SUBSCRIBED_EVENTS
from locator_healer.server.installations import APP_PERMISSIONS

_FORM_HTML = """<!doctype html><meta charset="utf-8"><title>Create the App</title>
<form method="post" action="{action}">
<input type="hidden" name="manifest" value="{manifest}">
<p>GitHub will show what the App may do, and let you name it.</p>
<button>Create the App on GitHub</button>
</form>"""


def register_app(
    data_directory: Path,
    public_url: str,
    organization: str | None,
    listener: socket.socket,
    report_progress: Callable[[str], None],
) -> None:
    """Serve the registration page on `listener` until the credentials are saved."""
    if urlsplit(public_url).scheme not in ("http", "https") or not urlsplit(public_url).hostname:
        raise InputError("--register takes the address at which GitHub reaches this server: https://healer.example.com")
    credentials_path = data_directory / CREDENTIALS_FILENAME
    if credentials_path.exists():
        raise InputError(f"{credentials_path} already holds an App. Leave out --register, or move that file away.")
    try:  # GitHub returns the private key only once, so check first that it can be saved
        data_directory.mkdir(parents=True, exist_ok=True, mode=0o700)
    except OSError as error:
        raise InputError(f"{data_directory} cannot be created: {error.strerror}. Choose another --data.") from error
    if not os.access(data_directory, os.W_OK):
        raise InputError(f"{data_directory} cannot be written to. Choose another --data.")

    settings = load_server_settings(data_directory)
    expected_state = secrets.token_urlsafe()
    app = FastAPI(openapi_url=None)
    server = uvicorn.Server(uvicorn.Config(app, log_level="warning"))
    owner_path = f"/organizations/{quote(organization, safe='')}" if organization else ""

    @app.get("/register")
    def handle_registration(state: str = "", code: str = "") -> Response:
        if not secrets.compare_digest(state.encode(), expected_state.encode()):
            return PlainTextResponse("Open the link that `locator-healer serve --register` printed.", 403)
        if not code:
            manifest = json.dumps(_build_manifest(public_url.rstrip("/"), organization))
            action = f"{settings.github_url}{owner_path}/settings/apps/new?state={expected_state}"
            return HTMLResponse(_FORM_HTML.format(action=escape(action), manifest=escape(manifest)))
        try:
            app_url = _save_credentials(data_directory, settings, code)
        except GitHubError as error:
            return PlainTextResponse(f"GitHub rejected the code ({error.message}). Open the link again.", 502)
        report_progress(f"The App's credentials are in {credentials_path}. Install it at {app_url}/installations/new")
        server.should_exit = True
        return RedirectResponse(f"{app_url}/installations/new")

    report_progress(f"To create the App, open {public_url.rstrip('/')}/register?state={expected_state}")
    server.run([listener])


def _build_manifest(public_url: str, organization: str | None) -> dict[str, object]:
    return {
        "name": f"{organization or ''} locator-healer".strip(),
        "description": "Repairs broken Playwright and Cypress locators, and opens a pull request.",
        "url": public_url,
        "hook_attributes": {"url": f"{public_url}/webhook"},
        "redirect_url": f"{public_url}/register",
        "public": False,
        "default_permissions": APP_PERMISSIONS,
        "default_events": sorted(SUBSCRIBED_EVENTS),
    }


def _save_credentials(data_directory: Path, settings: ServerSettings, code: str) -> str:
    """Exchange `code` for the credentials, save them, and return the App's URL on GitHub."""
    with GitHubClient(UnauthAuthStrategy(), "", settings.resolved_api_url) as client:
        app = client.send_write("POST", f"/app-manifests/{quote(code, safe='')}/conversions")
    credentials = {
        "version": 1,
        "app-id": app["id"],
        "private-key": app["pem"],
        "webhook-secret": app["webhook_secret"],
    }
    (data_directory / CREDENTIALS_FILENAME).touch(mode=0o600)
    (data_directory / CREDENTIALS_FILENAME).write_text(yaml.safe_dump(credentials), encoding="utf-8")
    return str(app["html_url"])
