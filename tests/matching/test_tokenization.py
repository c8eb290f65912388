import pytest
from hypothesis import given
from hypothesis import strategies as st

from locator_healer.matching.element_properties import extract_key_words, filter_distinctive_words
from locator_healer.matching.semantics import find_replaced_word, find_semantic_difference
from locator_healer.matching.tokenization import extract_words


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("saveUsers", "Save user…"),
        ("sign_in", "Log in"),
        ("qty", "Quantity"),
        ("Résumé", "resume"),
        ("Inbox (3)", "Inbox"),
        ("U.S.", "US"),
        ("Don’t save", "Do not save"),
    ],
)
def test_spellings_of_the_same_words(one, other):
    assert extract_words(one) == extract_words(other)


def test_hashes_and_boilerplate_do_not_say_which_element_is_meant():
    assert filter_distinctive_words(extract_key_words("js-Toolbar_printBtn__a1B2c")) == extract_words("toolbar print")


@pytest.mark.parametrize(
    ("old", "new", "differs"),
    [
        ("Delete", "Remove", False),
        ("Delete", "Archive", True),
        ("Close panel", "Hide panel", False),
        ("Show panel", "Hide panel", True),
        ("Submit order", "Send order", False),
        ("Page 2", "Page 3", True),
        ("Save", "Save and publish", True),
        ("Subscribe", "Unsubscribe", True),
    ],
)
def test_whether_two_labels_name_different_actions(old, new, differs):
    assert bool(find_semantic_difference(extract_words(old), extract_words(new))) is differs


@given(st.text(max_size=60))
def test_no_text_differs_from_itself(text):
    words = extract_words(text)
    assert find_semantic_difference(words, words) is find_replaced_word(words, words) is None
