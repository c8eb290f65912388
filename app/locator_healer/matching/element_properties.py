"""What one element says about itself: its texts, its keys and its kind."""

import re
from functools import lru_cache
from urllib.parse import unquote

from locator_healer.core.observation import Element
from locator_healer.matching.tokenization import BOILERPLATE_WORDS, extract_words

TEXT_ATTRIBUTES = (
    *("aria-label", "title", "placeholder", "alt", "value", "label"),
    *("data-tooltip", "data-original-title", "data-bs-original-title"),
)
_DISPLAYED_ATTRIBUTES = frozenset(TEXT_ATTRIBUTES) - {"value"}
STATE_ATTRIBUTE = re.compile(
    r"aria-(?!label$|controls$)|(data-)?(state|disabled|checked|selected|open|active|hidden|readonly|required)$"
)
URL_ATTRIBUTES = ("href", "src", "action", "formaction", "xlink:href", "routerlink")
_KEY_ATTRIBUTES = frozenset({"id", "name", "for", "aria-controls", "autocomplete", "formcontrolname", "ng-model"})
_DISTINCTIVE_INPUT_TYPES = frozenset({"email", "password", "search", "tel", "url", "date", "file", "submit", "reset"})
_HASH = re.compile(
    r"(?<![a-zA-Z\d])(?:(?=[a-zA-Z\d]*\d[a-zA-Z]+\d|[a-zA-Z\d]*[a-zA-Z]\d+[a-zA-Z]{1,3}\b)[a-zA-Z\d]{5,}|\d[a-z]{4,6}\b)|[:«_]r\w{1,3}[:»_]"
)
_WORD_CHARACTER = re.compile(r"\w")
_SHORT_PREFIX = re.compile(r"(?!ok|no|up|go|on|to|in)[a-z]{1,2}")

FIELD_TAGS = frozenset({"input", "select", "textarea"})
_ROLES_BY_KIND = {
    "press": "button link tab menuitem menuitemcheckbox menuitemradio option treeitem switch",
    "toggle": "checkbox radio switch menuitemcheckbox menuitemradio option",
    "entry": "textbox searchbox combobox spinbutton slider",
    "choice": "combobox listbox",
    "cell": "cell gridcell columnheader rowheader",
    "record": "row listitem article option treeitem",
    "collection": "table grid treegrid list listbox tree menu menubar tablist toolbar navigation",
    "dialog": "dialog alertdialog",
    "message": "alert status log",
}
_KINDS_BY_ROLE = {
    role: frozenset(kind for kind, roles in _ROLES_BY_KIND.items() if role in roles.split())
    for role in " ".join(_ROLES_BY_KIND.values()).split()
}


def get_role_kinds(role: str) -> frozenset[str]:
    """Roles that share a kind often replace one another in a redesign."""
    return _KINDS_BY_ROLE.get(role, frozenset({role or "plain"}))


def get_element_kinds(element: Element) -> frozenset[str]:
    kinds = get_role_kinds(element.role)
    if element.editable:
        return kinds | {"entry"}
    return kinds | {"press"} if element.clickable and not is_form_field(element) else kinds


def is_form_field(element: Element) -> bool:
    return element.editable or (element.tag in FIELD_TAGS and element.role != "button")


def get_display_text(element: Element) -> str:
    """What a user would call it."""
    if is_form_field(element):
        return element.name or element.adjacent_label
    said = element.name or element.text
    return said if said[:1].isalnum() or _WORD_CHARACTER.search(said) else element.attributes.get("title", said)


def list_displayed_texts(element: Element) -> list[str]:
    """Everything that a user can read or hear of it."""
    texts = [get_display_text(element), "" if element.tag == "select" else element.text]
    texts += [value for name, value in element.attributes.items() if name in _DISPLAYED_ATTRIBUTES]
    return list(dict.fromkeys(filter(None, texts)))


def extract_keys(element: Element) -> list[str]:
    """What its developers call it: ids, test ids, names, data attributes and the end of its address."""
    found = []
    for name, value in element.attributes.items():
        if name in URL_ATTRIBUTES:
            found.append(get_last_url_segment(value))
        elif name in _KEY_ATTRIBUTES or (name == "type" and value in _DISTINCTIVE_INPUT_TYPES):
            found.append(value)
        elif name == "value":
            found.append(value * (value != element.text))
        elif name.startswith("data-") and name not in TEXT_ATTRIBUTES and not STATE_ATTRIBUTE.match(name):
            found.append(value if value not in ("", "true", "false") else name)
    if element.tag == "summary":
        found.append("expand")
    if "-" in element.tag:
        found.append(element.tag)
    return [key for key in found if key]


def get_last_url_segment(url: str) -> str:
    """The last segment of a path or fragment, which names the page or the action."""
    segments = re.split(r"[/#]", re.sub(r"\?[^#]*|^\w+:(//[^/]*)?", "", unquote(url)))
    return next((re.sub(r"\.(html?|php|aspx?|svg|png|jpg)$", "", s) for s in reversed(segments) if s), "")


@lru_cache(maxsize=1 << 16)
def extract_key_words(key: str) -> tuple[str, ...]:
    """The words of an id or class, without hashes."""
    return extract_words(_HASH.sub(" ", key))


def filter_distinctive_words(words: tuple[str, ...]) -> tuple[str, ...]:
    """Those that say which element is meant."""
    return tuple(word for word in words if word not in BOILERPLATE_WORDS and not _SHORT_PREFIX.fullmatch(word))


def extract_row_words(element: Element) -> frozenset[str]:
    """What its row or card says besides the element itself."""
    own = element.label if is_form_field(element) and element.label else element.text
    return frozenset(extract_words(element.row_text.replace(own, " ", 1) if own else element.row_text))


def is_menu_role(role: str) -> bool:
    return role.startswith("menuitem") or role in ("option", "treeitem")


def is_dialog(element: Element) -> bool:
    return element.modal or element.role in ("dialog", "alertdialog")


def describe_element(element: Element) -> str:
    """For a sentence: `the button "Save"`."""
    noun = element.role if element.role not in ("", "presentation", "none") else f"<{element.tag}>"
    if text := get_display_text(element):
        return f"the {noun} {quote_text(text)}"
    key = element.attributes.get("id") or next(iter(extract_keys(element) + element.classes), "")
    return f"the unnamed {noun} {key}".rstrip()


def quote_text(text: str) -> str:
    return f'"{text}"' if len(text) <= 80 else f'"{text[:79]}…"'
