"""The operator's settings: `credentials.yml` and `server.yml` in the data directory, overridden by the environment."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

import yaml
from cryptography.hazmat.primitives.serialization import load_pem_private_key
from pydantic import Field, IPvAnyNetwork, SecretStr, ValidationError, field_validator

from locator_healer.core.errors import InputError
from locator_healer.core.settings import SettingsSection

CREDENTIALS_FILENAME = "credentials.yml"
SETTINGS_FILENAME = "server.yml"
VARIABLE_PREFIX = "LOCATOR_HEALER_"
DEFAULT_GITHUB_URL = "https://github.com"


class SessionSettings(SettingsSection):
    """The credentials with which a replay authenticates to one repository's previews."""

    hosts: tuple[str, ...] = Field(min_length=1, description="The only previews that are given the session.")
    cookies: dict[str, str] = Field({}, repr=False)
    headers: dict[str, str] = Field({}, repr=False)
    local_storage: dict[str, str] = Field({}, repr=False)


class ServerSettings(SettingsSection):
    """The settings that do not depend on a registered App."""

    version: Literal[1] = 1
    github_url: str = DEFAULT_GITHUB_URL
    api_url: str = ""
    database_url: SecretStr | None = None
    jobs: int = Field(4, ge=1, le=64)
    job_minutes: float = Field(15, gt=0, le=25)
    private_networks: tuple[IPvAnyNetwork, ...] = ()
    chromium_sandbox: bool = True
    sessions: dict[str, SessionSettings] = Field({})

    @field_validator("private_networks", mode="before")
    @classmethod
    def _split_networks(cls, value: object) -> object:
        return value.replace(",", " ").split() if isinstance(value, str) else value

    @field_validator("github_url", "api_url")
    @classmethod
    def _validate_http_url(cls, url: str) -> str:
        if not url.startswith(("https://", "http://")):
            raise ValueError("it must start with https://")
        return url.rstrip("/")

    @field_validator("database_url")
    @classmethod
    def _validate_postgres_url(cls, url: SecretStr | None) -> SecretStr | None:
        scheme, _, rest = url.get_secret_value().partition("://") if url else ("postgresql", "", "")
        if scheme not in ("postgresql", "postgres"):
            raise ValueError("it must start with postgresql://; leave it out for SQLite")
        return url and SecretStr(f"postgresql://{rest}")

    @property
    def resolved_api_url(self) -> str:
        default_url = "https://api.github.com" if self.github_url == DEFAULT_GITHUB_URL else f"{self.github_url}/api/v3"
        return self.api_url or default_url

    def find_session(self, repository: str) -> SessionSettings | None:
        return next((session for name, session in self.sessions.items() if name.lower() == repository.lower()), None)


class ServerConfig(ServerSettings):
    data_directory: Path
    app_id: int
    private_key: SecretStr
    webhook_secret: SecretStr = Field(min_length=1)

    @field_validator("private_key")
    @classmethod
    def _validate_private_key(cls, key: SecretStr) -> SecretStr:
        pem = key.get_secret_value().replace("\\n", "\n")  # as a one-line variable holds it
        try:
            load_pem_private_key(pem.encode(), None, unsafe_skip_rsa_key_validation=True)
        except ValueError, TypeError:
            raise ValueError("it must be the content of the App's .pem file") from None
        return SecretStr(pem)

    @property
    def resolved_database_url(self) -> str:
        return (
            self.database_url.get_secret_value()
            if self.database_url
            else f"sqlite:///{self.data_directory}/jobs.sqlite"
        )


def load_config(data_directory: Path) -> ServerConfig:
    values = {
        **_read_yaml(data_directory / CREDENTIALS_FILENAME),
        **_read_yaml(data_directory / SETTINGS_FILENAME),
        **_read_environment(ServerConfig),
    }
    for name in ("webhook-secret", "app-id", "private-key"):
        if not str(values.get(name) or "").strip():
            raise InputError(
                f"The App does not start without its {name.replace('-', ' ')}. Run `locator-healer serve --register "
                f"PUBLIC_URL` to create the App, or set {VARIABLE_PREFIX}{name.upper().replace('-', '_')}."
            )
    return _validate_settings(ServerConfig, {**values, "data_directory": data_directory.resolve()})


def load_server_settings(data_directory: Path) -> ServerSettings:
    credentials = ("app-id", "private-key", "webhook-secret")
    values = {
        name: value for name, value in _read_yaml(data_directory / SETTINGS_FILENAME).items() if name not in credentials
    }
    return _validate_settings(ServerSettings, {**values, **_read_environment(ServerSettings)})


def _read_environment(model: type[ServerSettings]) -> dict[str, str]:
    names = model.model_fields.keys() - {"version", "data_directory", "sessions"}
    return {
        name.replace("_", "-"): value for name in names if (value := os.environ.get(VARIABLE_PREFIX + name.upper()))
    }


def _read_yaml(path: Path) -> Mapping[str, Any]:
    try:
        values = yaml.safe_load(path.read_bytes()) if path.exists() else None
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)  # the error's own text would quote the line, and so a secret
        raise InputError(f"{path} is not valid YAML{f' at line {mark.line + 1}' if mark else ''}.") from None
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Check its owner and permissions.") from None
    if not isinstance(values, dict | None):
        raise InputError(f"{path} must hold `name: value` lines.")
    return values or {}


def _validate_settings[Model: ServerSettings](model: type[Model], values: Mapping[str, Any]) -> Model:
    try:
        return model.model_validate(values)
    except ValidationError as error:
        problems = "; ".join(f"{'.'.join(map(str, item['loc']))}: {item['msg']}" for item in error.errors())
        raise InputError(f"The App has a bad setting. {problems}") from None
