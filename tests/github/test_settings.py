import pytest

from locator_healer.core.errors import InputError
from locator_healer.core.settings import Settings, load_settings, parse_settings
from tests.support.projects import write_files

SETTINGS_TEXT = 'owner: "@acme/qa"\nimages: no\nignore:\n  - Größe *\nexpiry:\n  days: 010\n'
EXPECTED_SETTINGS = Settings(owner="@acme/qa", images=False, ignore=("Größe *",), expiry={"days": 10})


@pytest.mark.parametrize(
    "content",
    [
        SETTINGS_TEXT.encode(),
        SETTINGS_TEXT.replace("\n", "\r\n").encode("utf-8-sig"),
        SETTINGS_TEXT.encode("utf-16"),
        f"---\n# ours\n{SETTINGS_TEXT.replace('no', 'False', 1)}\n\ntest-command:\npreview: ~\n".encode(),
    ],
)
def test_encoding_and_formatting_do_not_change_the_settings(content):
    assert parse_settings(content) == EXPECTED_SETTINGS


@pytest.mark.parametrize("content", [b"", b"# nothing yet\n", b"---\n"])
def test_empty_file_gives_the_defaults(content):
    assert parse_settings(content) == Settings()


def test_yaml_extension_is_accepted(tmp_path):
    write_files(tmp_path, {".github/locator-healer.yaml": SETTINGS_TEXT})
    assert load_settings(tmp_path) == EXPECTED_SETTINGS


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("ignore: [a]\nimages: no\nignore: [b]", "sets `ignore` twice, again on line 3"),
        ("test-command: a\ntest_command: b", "test.command"),
        ("test-comand: a", "Did you mean `test-command`"),
        ("expiry:\ndays: 3", "Did you mean `expiry: days`"),
        ("ignore: a, b", "must be a list"),
        ("owner: @qa", "quote a value that starts with"),
        ("preview:\n  allowed-hosts:\n    - *.example.invalid", "line 3"),
        ("preview:\n  allowed-hosts: ['https://a.invalid']", "no scheme or path"),
        ("time-budget-minutes: 1:30", "valid number"),
        ("time-budget-minutes: inf", "finite"),
        ("expiry: {runs: true}", "valid integer"),
        ("ignore:\n  - sends\u00a0mail", "no-break space on line 2"),
        ("- a", "The file must hold lines"),
        ("a: " + "[" * 5000, "not valid YAML"),
        ("#" * 300_000, "larger than the limit"),
    ],
    ids=lambda value: value[:20],
)
def test_invalid_or_ambiguous_settings_are_refused_with_the_cause(text, message):
    with pytest.raises(InputError, match=message):
        parse_settings(text.encode())
