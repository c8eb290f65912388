"""The features of a candidate element. Evidence sources compute them, and `weights.json` has their weights."""

from enum import StrEnum, auto
from typing import Self


class Feature(StrEnum):
    """A property of a candidate, with a value from 0 to 1. The member's value is its key in `weights.json`."""

    prior: float
    """The weight that fitting starts from and is regularized toward. Its sign is the sign of the fitted weight."""
    explanation: str
    """What a high value says about the candidate."""
    report_threshold: float | None
    """The value from which a report lists `explanation`, in the order of the members. None if it never does."""

    def __new__(cls, key: str, prior: float, explanation: str, report_threshold: float | None = None) -> Self:
        feature = str.__new__(cls, key)
        feature._value_ = key
        feature.prior = prior
        feature.explanation = explanation
        feature.report_threshold = report_threshold
        return feature

    @property
    def requires_baseline(self) -> bool:
        return self.name.startswith("BASELINE_")

    INTERCEPT = auto(), -4.0, "The constant term of every candidate."

    # The old locator: its scope
    MATCHES_AMBIGUOUS_LOCATOR = auto(), 3.0, "It is one of the elements that the old locator now matches.", 1
    MATCHES_LAST_SEGMENT = auto(), 1.5, "It still matches the last part of the old locator.", 1
    IN_SCOPE = auto(), 1.5, "It is inside the container that the first part of the locator still matches.", 1
    SCOPE_WORDS_FOUND = auto(), 2.5, "Its container has the words of the first part of the locator.", 0.6
    IN_DIALOG = auto(), 0.5, "It is in the open dialog.", 1
    IN_ACTIVE_FORM = auto(), 2.5, "It is in the form that the test was filling in.", 1
    SUBMITS_ACTIVE_FORM = auto(), 1.5, "It submits the form that the test was filling in."
    OUT_OF_SCOPE = auto(), -3.0, "It is outside the container that the first part of the locator matches.", 1
    GENERIC_LABEL_OUT_OF_SCOPE = auto(), -6.0, "It has a generic label and is outside the locator's scope."
    SCOPE_TEXT_MISSING = auto(), -6.0, "Its container lacks the text of the locator's scope."
    SCOPE_KEY_MISSING = auto(), -2.0, "Its container lacks the id words of the locator's scope."
    SCOPE_CLASS_MISSING = auto(), -1.0, "Its container lacks the class words of the locator's scope."

    # The test
    DEFINITION_WORDS = auto(), 2.0, "It matches the name of the variable or method that holds the locator.", 0.3
    DEFINITION_WORDS_DECISIVE = (
        auto(),
        4.0,
        "It matches the name of the variable or method that holds the locator.",
        0.3,
    )
    TITLE_WORDS = auto(), 1.5, "It matches words in the test's title.", 0.3
    TITLE_WORDS_DECISIVE = auto(), 4.0, "It matches words in the test's title.", 0.3
    LATER_STEP_WORDS = auto(), 0.3, "It matches words in the test's later steps."
    NAMED_BY_TEST = auto(), 2.0, "The test contains every word of its label."
    NAMED_AND_IN_POSITION = auto(), 2.5, "The test names it, and it is at the locator's position."
    HAS_EXPECTED_TEXT = auto(), 4.5, "It has the text or option that the step expects.", 0.5
    LACKS_EXPECTED_TEXT = auto(), -1.5, "It lacks the text or option that the step expects."
    ALREADY_USED = auto(), -2.0, "The test has already acted on it through another locator."

    # The old locator: its words
    LOCATOR_HAS_WORDS = auto(), -1.0, "The locator has distinctive words to match."
    NO_SHARED_WORD = auto(), -2.0, "It shares no word with the locator."
    WORD_COVERAGE = auto(), 3.0, "The locator's words are on or near it."
    ALL_WORDS = auto(), 1.5, "One of its texts or attributes has all of the locator's words."
    SAME_WORDS = auto(), 1.0, "One of its texts or attributes has the locator's words and no others."
    SAME_SOURCE = auto(), 0.5, "The words are in the same kind of property as before."
    SAME_TEXT = auto(), 0.7, "Its text equals the locator's."
    TEXT_AND_KEY = auto(), 1.0, "Both its text and its id or class have the locator's words."
    SATISFIES_CONSTRAINTS = auto(), 1.5, "It satisfies the identifying constraints of the locator."
    SPELLING_SIMILARITY = auto(), 2.0, "It is spelled like the locator's value."
    KEY_EXTENDED = auto(), 1.5, "Its id or class is the old one with words added."
    STYLE_WORDS = auto(), 1.0, "It has the locator's style words."
    LABEL_IN_LOCATOR = auto(), 2.0, "The locator contains every word of its label."
    SHORTENED = auto(), 1.5, "Its label is a shortened form of the old one."
    VERB_KEPT = auto(), 1.5, "Its shortened label keeps the action verb."
    SHORTENED_LABEL_AMBIGUOUS = auto(), -2.5, "Its shortened label is also part of another control's label."
    UNEXPLAINED_WORDS = auto(), -1.0, "It has words that neither the locator nor the test explains."
    EXTRA_VISIBLE_WORDS = auto(), -2.5, "Its label has additional words."
    EXTRA_KEY_WORDS = auto(), -0.5, "Its id or class has additional words."
    ONLY_SYNONYMS = auto(), -0.7, "It has only synonyms of the locator's words."
    UNRELATED_ATTRIBUTE_VALUE = auto(), -2.5, "The attribute that the locator reads has an unrelated value."
    LACKS_ATTRIBUTE = auto(), -1.0, "It lacks the attribute that the locator reads and other controls have."
    CONTRAST_WORD_MISSING = auto(), -3.0, "It lacks a word that distinguishes similar controls."
    WORD_REPLACED = auto(), -2.5, "Some of the locator's words were replaced by others.", 0.5
    WORD_ON_OTHER_ELEMENT = auto(), -2.5, "A word that it lacks is in the id or class of another element."
    CLAUSE_DROPPED = auto(), -2.5, "Its label lacks a clause of the old one."
    TEXT_CHANGED = auto(), -1.0, "Its text differs from the locator's."
    STYLE_CONSTRAINTS_FAILED = auto(), -1.5, "It fails the locator's secondary constraints."

    # The old locator: the kind and state of its element
    SAME_ROLE = auto(), 1.0, "It has the locator's role or tag."
    HINTED_ROLE = auto(), 0.5, "It has the role that the locator's words suggest."
    DIFFERENT_KIND = auto(), -4.0, "It is a different kind of element than the locator selects.", 1
    LEFT_ROLE_GROUP = auto(), -5.0, "It lacks the locator's item role, which other elements still have."
    MENU_ROLE_CHANGED = auto(), -2.0, "It moved into or out of a menu."
    NOT_INTERACTIVE = auto(), -4.0, "It is not part of a control."
    PART_OF_CONTROL = auto(), -0.3, "It is only a part of a control."
    ACCEPTS_INPUT = auto(), 1.5, "It is a form field, as the action requires."
    IN_LIST = auto(), 2.5, "It is one of several items with the locator's words."
    LIST_TOO_SHORT = auto(), -4.0, "Its list is too short for the locator's index."
    BEHIND_DIALOG = auto(), -3.0, "A dialog is open in front of it.", 1
    OFF_SCREEN = auto(), -2.0, "It is positioned off the screen."

    # The application's diff
    RENAMED_IN_DIFF = auto(), 8.0, "The diff renames the locator's value to one of its values."
    REMOVED_IN_DIFF = auto(), -1.0, "The diff removes the locator's value."

    # Renames in this run
    FOLLOWS_RENAME = auto(), 5.5, "It follows the pattern of another rename in this run."

    # The baseline: text
    BASELINE_NO_TEXT = auto(), 1.5, "The recorded element had no text."
    BASELINE_BOTH_NO_TEXT = auto(), 1.0, "Neither it nor the recorded element has text."
    BASELINE_TEXT_EQUAL = auto(), 2.0, "It has the recorded text."
    BASELINE_TEXT_RECALL = auto(), 2.0, "Its text has the recorded words."
    BASELINE_TEXT_PRECISION = auto(), 1.5, "The recorded element had the words of its text."
    BASELINE_TEXT_SPELLING = auto(), 1.0, "Its text is spelled like the recorded one."
    BASELINE_TEXT_REPLACED = auto(), -1.5, "Words of the recorded text were replaced by others."
    BASELINE_TEXT_IN_KEYS = auto(), 0.5, "Its id or class has the words of the recorded text."
    BASELINE_TEXT_MISSING = auto(), -0.5, "It has no text, and the recorded element had one."
    BASELINE_TEXT_AND_POSITION = auto(), 1.5, "Both its text and its position agree with the recording."
    BASELINE_CONTENT_SIMILAR = auto(), 3.5, "Its content differs from the recording only in numbers."
    BASELINE_CONTENT_DIFFERS = auto(), -0.5, "Its content differs from the recording."
    BASELINE_LABEL_IS_TEXT = auto(), 3.0, "Its text is the label next to the recorded element."
    BASELINE_SYNONYM_ELSEWHERE = auto(), -3.0, "It has a synonym of the recorded text, at another position."
    BASELINE_RELABELED = auto(), -0.3, "It is the recorded field or link with a new label."
    BASELINE_ICON_EQUAL = auto(), 2.5, "It has the icon of the recorded icon-only element."
    BASELINE_ICON_DIFFERS = auto(), -1.0, "Its icon differs from the recorded one."

    # The baseline: attributes
    BASELINE_KEY_EQUAL = auto(), 3.0, "It has the recorded id or name."
    BASELINE_KEY_RECALL = auto(), 1.5, "It has the words of the recorded id or name."
    BASELINE_KEYS_DIFFER = auto(), -0.5, "Its id or name differs from the recorded one."
    BASELINE_CLASS_OVERLAP = auto(), 1.0, "It shares class words with the recorded element."
    BASELINE_CLASSES_EQUAL = auto(), 0.3, "It has the recorded class attribute."
    BASELINE_DESTINATION_EQUAL = auto(), 2.0, "It links to the recorded URL."
    BASELINE_URL_END_EQUAL = auto(), 1.5, "Its URL ends like the recorded one."
    BASELINE_URL_DIFFERS = auto(), -1.0, "It links to another URL than the recorded element."
    BASELINE_TAG_EQUAL = auto(), 0.5, "It has the recorded tag."
    BASELINE_ROLE_EQUAL = auto(), 0.5, "It has the recorded role."
    BASELINE_KIND_DIFFERS = auto(), -2.5, "It is a different kind of element than the recorded one."
    BASELINE_NOT_INTERACTIVE = auto(), -2.0, "It is not part of a control, and the recorded element was clickable."

    # The baseline: context and geometry
    BASELINE_NEARBY_TEXT = auto(), 1.5, "The text near it is like the recorded one."
    BASELINE_ANCESTOR_WORDS = auto(), 1.0, "Its ancestors have the recorded ids and classes."
    BASELINE_LANDMARK_DIFFERS = auto(), -1.5, "It is in another landmark than the recorded element."
    BASELINE_PATH = auto(), 0.5, "Its DOM path is like the recorded one."
    BASELINE_PATH_END = auto(), 0.5, "The last tags of its DOM path are like the recorded ones."
    BASELINE_ROW = auto(), 2.0, "Its row has the recorded text."
    BASELINE_ROW_DIFFERS = auto(), -1.0, "It is in another row than the recorded element."
    BASELINE_SECTION = auto(), 1.5, "Its section has the recorded heading."
    BASELINE_SECTION_DIFFERS = auto(), -1.0, "It is in another section than the recorded element."
    BASELINE_POSITION = auto(), 0.5, "It is at the recorded position."
    BASELINE_REGION = auto(), 1.0, "It is in the recorded region of the page."
    BASELINE_VERTICAL_DISTANCE = auto(), -3.0, "It is far above or below the recorded position."
    BASELINE_X = auto(), 0.3, "It has the recorded x coordinate."
    BASELINE_Y = auto(), 0.5, "It has the recorded y coordinate."
    BASELINE_WIDTH = auto(), 0.3, "It has the recorded width."
    BASELINE_HEIGHT = auto(), 0.3, "It has the recorded height."
    BASELINE_OTHER_ELEMENT = auto(), -6.0, "It resembles another element that existed next to the recorded one."


type FeatureVector = dict[Feature, float]
"""A feature that is absent has the value 0."""
