"""`.github/locator-healer.yml`. Every setting is optional."""

from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal

import yaml
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError
from pydantic_core import ErrorDetails

from locator_healer.core.errors import InputError

SETTINGS_PATH = ".github/locator-healer.yml"
SETTINGS_PATHS = (SETTINGS_PATH, ".github/locator-healer.yaml")
MAX_SETTINGS_BYTES = 256 << 10

_YAML_NULLS = ("", "~", "null", "Null", "NULL")


def _validate_host_glob(glob: str) -> str:
    if not glob or any(character in glob for character in "/@, "):
        raise ValueError(f"{glob!r} is not one host. Write each like '*.example.com', with no scheme or path")
    return glob


Host = Annotated[str, AfterValidator(_validate_host_glob)]


class SettingsSection(BaseModel):
    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        alias_generator=lambda name: name.replace("_", "-"),
        validate_by_name=True,
        allow_inf_nan=False,
        str_strip_whitespace=True,
    )


class PreviewSettings(SettingsSection):
    allowed_hosts: tuple[Host, ...] = Field((), description="Hosts that a discovered preview may be on; `*` is a glob.")
    disposable_hosts: tuple[Host, ...] = Field((), description="Shared hosts whose data a replay may change.")


class ExpirySettings(SettingsSection):
    runs: int = Field(5, ge=1, description="Further runs of the failing workflow, at most one counted a day.")
    days: int = Field(14, ge=1, le=3650, description="Days after which a proposal closes.")


class Settings(SettingsSection):
    test_command: str | None = Field(None, description="The command that starts the runner, if it needs a wrapper.")
    base_url_variable: str | None = Field(
        None, pattern=r"^[A-Za-z_]\w*$", description="One more variable that carries the preview's URL."
    )
    test_id_attribute: str | None = Field(
        None, pattern=r"^[\w:.-]+$", description="Used where the runner's config does not name one."
    )
    ignore: tuple[str, ...] = Field((), description="Globs of spec files or test titles that are never re-run.")
    time_budget_minutes: float = Field(20, gt=0, description="After this, what is verified so far is reported.")
    owner: str | None = Field(
        None, pattern=r"^@?[\w.-]{1,100}(/[\w.-]{1,100})?$", description="The user or team that owns every proposal."
    )
    images: bool = Field(True, description="Whether cropped, masked screenshots are published with a pull request.")
    merge_method: Literal["merge", "squash", "rebase"] = Field("squash", description="How an approval merges.")
    state_in: Literal["refs", "branches"] = Field("refs", description="Where the review's state and images are kept.")
    preview: PreviewSettings = PreviewSettings()
    expiry: ExpirySettings = ExpirySettings()


class _SettingsLoader(yaml.BaseLoader):
    """Loads every scalar as a string. YAML's implicit typing would read 010 as 8, and 1:30 as 90."""

    def construct_scalar(self, node: yaml.ScalarNode | yaml.MappingNode) -> str:
        if "\u00a0" in node.value:  # it looks like a space, so a glob would silently match nothing
            line = node.start_mark.line + 1
            raise InputError(
                f"{SETTINGS_PATH} has a no-break space on line {line}. Type a plain space, or `?` in a glob."
            )
        return str(node.value)

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        mapping = super().construct_mapping(node, deep)
        keys = set()
        for key, value in node.value:
            if key.value in keys:
                raise InputError(
                    f"{SETTINGS_PATH} sets `{key.value}` twice, again on line {key.start_mark.line + 1}. Keep one."
                )
            keys.add(key.value)
            if value.value in _YAML_NULLS and not value.style:
                del mapping[key.value]
        return mapping


def parse_settings(content: bytes) -> Settings:
    if len(content) > MAX_SETTINGS_BYTES:
        raise InputError(f"{SETTINGS_PATH} is larger than the limit of {MAX_SETTINGS_BYTES >> 10} KB. Shorten it.")
    try:
        return Settings.model_validate(yaml.load(content, _SettingsLoader) or {})
    except (yaml.YAMLError, RecursionError) as error:
        cause = " ".join(str(error).replace('in "<byte string>", ', "at ").split())
        hint = "Save it as UTF-8, indent with spaces, and quote a value that starts with * or @."
        raise InputError(f"{SETTINGS_PATH} is not valid YAML ({cause}). {hint}") from error
    except ValidationError as error:
        details = " ".join(map(_describe_validation_error, error.errors()[:10]))
        raise InputError(f"{SETTINGS_PATH} has a bad setting. {details}") from error


def load_settings(root: Path) -> Settings:
    for name in SETTINGS_PATHS:
        if (root / name).is_file():
            return parse_settings((root / name).read_bytes())
    return Settings()


def list_setting_names(section: type[SettingsSection] = Settings, prefix: str = "") -> list[str]:
    """Return the dotted names that the docs and error messages use, such as `expiry.days`."""
    names = []
    for field in section.model_fields.values():
        name = f"{prefix}{field.alias}"
        if isinstance(field.default, SettingsSection):
            names += list_setting_names(type(field.default), f"{name}.")
        else:
            names.append(name)
    return names


def _describe_validation_error(error: ErrorDetails) -> str:
    name = ".".join(map(str, error["loc"]))
    match error["type"]:
        case "extra_forbidden":
            suggestions = get_close_matches(name.lower(), list_setting_names(), 1, 0.5)
            return f"`{name}` is not a setting." + (
                f" Did you mean `{suggestions[0].replace('.', ': ')}`?" if suggestions else ""
            )
        case "tuple_type":
            return f"`{name}` must be a list, such as ['one', 'two']."
        case "model_type":
            return f"{f'`{name}`' if name else 'The file'} must hold lines of the form `name: value`."
    return f"`{name}`: {error['msg'].removeprefix('Value error, ')}."
