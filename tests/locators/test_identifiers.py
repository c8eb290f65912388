import pytest

from locator_healer.locators.identifiers import split_identifier


@pytest.mark.parametrize("text", ["saveUser", "SaveUser", "save-user", "save_user", "SAVE__USER", " Save user… "])
def test_every_naming_convention_gives_the_same_words(text):
    assert split_identifier(text) == ["save", "user"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("HTMLParser", ["html", "parser"]),
        ("copyURLs", ["copy", "urls"]),
        ("row12-cell_3", ["row", "12", "cell", "3"]),
        ("löschenButton", ["löschen", "button"]),
        ("保存btn", ["保存", "btn"]),
        ("--", []),
    ],
)
def test_word_boundaries(text, expected):
    assert split_identifier(text) == expected


def test_digits_can_stay_in_their_word():
    assert split_identifier("oauth2-step_3", split_digits=False) == ["oauth2", "step", "3"]


def test_normalization_runs_after_camel_case_is_split():
    assert split_identifier("saveUser", normalize=str.upper) == ["SAVE", "USER"]
