"""The App's registration, credentials and settings."""

import html
import json
import re

import httpx
import pytest
import yaml

from locator_healer.core.errors import InputError
from locator_healer.server.config import ServerSettings, load_config
from tests.support.app.github import (
    APP_ID,
    APP_SLUG,
    MANIFEST_CODE,
    WEBHOOK_SECRET,
    create_repository_with_pull,
    get_private_key_pem,
    list_bot_replies,
    post_retry_command,
)
from tests.support.app.server import SERVE_COMMAND, start_server, write_server_config
from tests.support.projects import ROOT, find_free_port, run_command, write_files


def test_one_command_registers_the_app_and_serves_it(app, tmp_path):
    data_directory, port = tmp_path / "data", find_free_port()
    url = f"http://127.0.0.1:{port}"
    options = ["--port", str(port), "--register", url, "--organization", "acme"]
    with (
        start_server(data_directory, *options, LOCATOR_HEALER_GITHUB_URL=app.github.server_url) as server,
        httpx.Client(timeout=60, trust_env=False) as browser,
    ):
        link, state = server.wait_for(lambda: re.search(r"http\S+state=(\S+)", server.printed)).group(0, 1)
        form = browser.get(link).text
        action, manifest = (html.unescape(re.search(f'{name}="(.*?)"', form)[1]) for name in ("action", "value"))
        assert action == f"{app.github.server_url}/organizations/acme/settings/apps/new?state={state}"
        manifest = json.loads(manifest)
        assert manifest["hook_attributes"]["url"] == f"{url}/webhook" and "workflow_run" in manifest["default_events"]

        def get_redirect_url(**query):
            return browser.get(manifest["redirect_url"], params=query)

        assert get_redirect_url(code=MANIFEST_CODE, state="someone-elses").status_code == 403
        assert get_redirect_url(code="expired", state=state).status_code == 502
        assert not (data_directory / "credentials.yml").exists()
        assert (
            get_redirect_url(code=MANIFEST_CODE, state=state)
            .headers["location"]
            .endswith(f"/{APP_SLUG}/installations/new")
        )

        repo, app.url = create_repository_with_pull(app.github, "acme/shop"), server.url
        app.deliver_event(post_retry_command(repo))
        server.wait_for(lambda: list_bot_replies(repo))
        assert browser.get(link).status_code == 404
    assert (data_directory / "credentials.yml").stat().st_mode & 0o777 == 0o600
    assert WEBHOOK_SECRET not in server.printed


def test_server_does_not_start_without_a_webhook_secret(tmp_path):
    variables = {
        "LOCATOR_HEALER_APP_ID": "1",
        "LOCATOR_HEALER_PRIVATE_KEY": get_private_key_pem(),
        "LOCATOR_HEALER_WEBHOOK_SECRET": " ",
    }
    process = run_command(tmp_path, *SERVE_COMMAND, "--port", 0, **variables)
    assert process.returncode == 2 and "does not start without its webhook secret" in process.stderr


def test_the_environment_overrides_the_files(app, tmp_path, monkeypatch):
    write_server_config(tmp_path, app.github, jobs=2)
    monkeypatch.setenv("LOCATOR_HEALER_PRIVATE_KEY", get_private_key_pem().replace("\n", "\\n"))
    monkeypatch.setenv("LOCATOR_HEALER_PRIVATE_NETWORKS", "10.0.0.0/8, fd00::/8")
    monkeypatch.setenv("LOCATOR_HEALER_DATABASE_URL", "postgres://db/healer")
    config = load_config(tmp_path)
    assert (config.app_id, config.jobs, config.private_key.get_secret_value()) == (APP_ID, 2, get_private_key_pem())
    assert (list(map(str, config.private_networks)), config.resolved_database_url) == (
        ["10.0.0.0/8", "fd00::/8"], "postgresql://db/healer"
    )  # fmt: skip


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("job: 3", "job: Extra inputs"),
        ("database-url: mysql://root:hunter2@db", "it must start with postgresql://"),
        ("private-key: hunter2", "the App's .pem file"),
        ("sessions: {acme/shop: {cookies: {sid: hunter2}}}", "sessions.acme/shop.hosts"),
        ("jobs: 1\nsessions: hunter2: [", "not valid YAML at line 2"),
        ("version: 2", "version"),
    ],
)
def test_error_names_the_invalid_setting_but_not_its_value(app, tmp_path, text, expected):
    write_files(write_server_config(tmp_path, app.github), {"server.yml": text})
    with pytest.raises(InputError, match=re.escape(expected)) as error_info:
        load_config(tmp_path)
    assert "hunter2" not in str(error_info.value)


def test_the_operators_page_lists_every_setting_and_its_example_is_valid():
    page = (ROOT / "docs/app.md").read_text()
    names = {field.alias for field in ServerSettings.model_fields.values()} - {"version"}
    assert [name for name in names if f"| `{name}` |" not in page] == []
    example = re.search(r"```yaml\n# server.yml\n(.*?)```", page, re.DOTALL)[1]
    assert ServerSettings.model_validate(yaml.safe_load(example)).sessions
