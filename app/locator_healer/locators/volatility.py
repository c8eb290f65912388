"""Detects tokens and texts that can differ in the next build or the next run."""

import re
from functools import lru_cache

_GENERATED_TOKEN = re.compile(
    r"""
    :[rR][0-9a-zA-Z]*: | «[rR]\w*» | (?:^|[-_])_?[rR]_[0-9a-z]{1,6}_(?:$|[-_])        # React's useId
    | ^(?:mui|ember|jss|mce[a-z]?|ext|yui|gwt-uid|ui-id|el-id|p[nvr]_id|rc|j_idt?|__BVID|tippy|downshift|headlessui
         |radix|reka|react-(?:select|aria|tabs)|mat|cdk|ngb|dijit|jsx)
      (?:(?:[-_]+[a-z]+)*[-_]+|-gen)?\d+(?:$|[-_:])                                       # a library's counter
    | ^(?:u?id|v|field|input|popover|tooltip)[-_]\d+(?:-\d+)*$
    | ^(?:makeStyles|Private\w+)-.*-\d+$ | ^_?ng(?:content|host|-tns)- | ^data-v-[0-9a-f]{6,}
    | ^(?:css|emotion|svelte|astro)-(?=[a-z]*\d|[a-z]{6}(?:$|-Mui))[0-9a-z]{5,}(?:$|-) | ^sc-(?=[a-z]*[A-Z\d])\w{5,}
    | ^_[a-zA-Z][\w-]*_[0-9a-z]{5}_\d+$                                                   # Vite's CSS modules
    | [0-9a-f]{8}-[0-9a-f]{4}- | \d{5,}
    """,
    re.VERBOSE,
)
_MODULE_HASH = re.compile(r"[a-zA-Z]_{2,3}([\w-]{5,6})$")
_STATE_CLASS = re.compile(
    r"(?:^|[-_])(?:active|selected|open(?:ed)?|closed|focus(?:ed)?|hover(?:ed)?|disabled|enabled|checked|expanded"
    r"|collapsed|show|visible|hidden|loading|current|dirty|pristine|touched|untouched|valid|invalid|odd|even)$"
    r"|^(?:is|has|current|active|selected)-",
    re.IGNORECASE,
)
_LAYOUT_CLASS = re.compile(
    r"^-?(?:[mp][trblxyse]?|[wh]|gap|space|grid|col|row|offset|order|z|top|left|right|bottom|inset|min|max|opacity)-"
    r"(?:\w+-)*(?:\d[\d./]*|auto|full|screen|px)$"
    r"|^(?:text|bg|font|border|rounded|shadow|flex|items|justify|align|d|float|pull|overflow|cursor|leading|tracking)-"
    r"(?:\d?x[sl]|sm|md|lg|base|left|right|center|start|end|between|bold|medium|semibold|white|black|none|flex|block"
    r"|full|col|row|wrap|pointer|muted|(?:\w+-)?\d+)$"
    r"|^(?:flex|grid|block|inline(?:-\w+)?|relative|absolute|fixed|sticky|container|row|col|clearfix|border|rounded"
    r"|shadow|transition|truncate|underline|small|large|left|right|center)$|[:\[/]"
    r"|^ng-(?:star-inserted|scope|binding)$"
    r"|^Mui\w+-\w*(?:[cC]olor|[sS]ize|[wW]idth|elevation|edge|gutters|padding|margin|align|Primary|Secondary)"
)
_MONTH_OR_WEEKDAY = (
    r"(?:Jan|Feb|Mar|Apr|May|June?|July?|Aug|Sept?|Oct|Nov|Dec|(?:Mon|Tues?|Wed(?:nes)?|Thu(?:rs)?|Fri|Sat(?:ur)?|Sun)"
    r"(?:day)?|January|February|March|April|August|September|October|November|December)\b[.,]?"
)
_DYNAMIC_TEXT = re.compile(
    rf"(?:\b{_MONTH_OR_WEEKDAY}\s+)*(?<!\S)[^\w\s]*\d(?!(?:FA|D)\b)\S*"
    rf"(?:\s+(?:{_MONTH_OR_WEEKDAY}|[AaPp][Mm]\b|(?:second|minute|hour|day|week|month|year)s?\s+ago))*"
    r"|\(\d[^)]*\)|[\ue000-\uf8ff]"  # The last alternative matches icon font glyphs.
)
_GLYPH = re.compile(
    r"[\u2190-\u21ff\u2261\u22ee-\u22f1\u2300-\u23ff\u25a0-\u27ff\u2900-\u297f\u2b00-\u2bff]"  # arrows and shapes
    r"|[\ufe0e\ufe0f\u20e3\u2139\U0001f000-\U0001faff]"  # emoji
    r"|[\ue000-\uf8ff\U000f0000-\U0010ffff]"  # private use
    r"|^[«‹›»]+(?!\w)|(?<!\w)[«‹›»]+$"  # chevrons
)
_VOLATILE_VALUE = re.compile(
    rf"\d\s*{_MONTH_OR_WEEKDAY}|\b{_MONTH_OR_WEEKDAY}\s*\d|\d[/.-]\d\d?[/.-]\d|\d:\d\d|\d\s*\w+ ago\b"  # date or time
    r"|[$€£¥₹]\s?\d|\d\s?[$€£¥₹]|\(\d+\+?\)"  # amount or count
)
MAX_TOKEN_LENGTH = 200
"""Characters after this length are not examined."""


@lru_cache(maxsize=8192)
def is_generated_token(token: str) -> bool:
    """Return whether a build tool or a library generated `token`, an id, class or attribute value."""
    token = token[:MAX_TOKEN_LENGTH]
    if _GENERATED_TOKEN.search(token):
        return True
    module_hash = _MODULE_HASH.search(token)
    if module_hash and re.search(r"\d.*[a-zA-Z]|[A-Z].*[A-Z\d]|[a-z][A-Z].?$", module_hash[1]):
        return True
    return any(map(_is_hash_like, re.findall(r"[0-9a-zA-Z]{5,}", token)))


def _is_hash_like(word: str) -> bool:
    if re.fullmatch(r"(?=.*\d.*\d)(?=.*\d[a-f])[0-9a-f]{6,}", word):
        return True
    # A name consists of words; a hash splits into runs of one or two letters or digits.
    runs = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+", re.sub(r"a11y|i18n|l10n|e2e|k8s|b2[bc]", "word", word))
    max_length = 2 * len(runs) - 1 if word.isalpha() else 2 * len(runs)
    is_fragmented = len(runs) >= 3 and len(word) <= max_length
    return is_fragmented and not re.fullmatch(r"\d+x\d+|[a-z]{3,}\d+[a-z]?", word)


def is_state_class(class_name: str) -> bool:
    return _STATE_CLASS.search(class_name[:MAX_TOKEN_LENGTH]) is not None


def is_presentational_class(class_name: str) -> bool:
    """Return whether `class_name` describes an element's styling or state instead of its identity."""
    return is_state_class(class_name) or _LAYOUT_CLASS.search(class_name[:MAX_TOKEN_LENGTH]) is not None


def has_dynamic_text(text: str) -> bool:
    """Return whether `text` contains a count, an amount, a date or a time."""
    return _DYNAMIC_TEXT.search(text[:MAX_TOKEN_LENGTH]) is not None


def find_glyphs(text: str) -> list[str]:
    """Return the icon characters in `text`: private-use characters, emoji, arrows and shapes."""
    return _GLYPH.findall(text)


def has_volatile_value(text: str) -> bool:
    """Return whether `text` has a number that cannot be part of a name, unlike "Order 17" or "Heading 2"."""
    return _VOLATILE_VALUE.search(text[:MAX_TOKEN_LENGTH]) is not None


def extract_numbers(token: str) -> set[str]:
    """Return the standalone numbers in `token`: 17 for `row-17` and `/books/17/`, none for `oauth2`."""
    return set(re.findall(r"(?<![a-zA-Z\d])\d+(?![a-zA-Z\d])", token[:MAX_TOKEN_LENGTH]))


def extract_static_text(text: str) -> str:
    """Return the longest part of `text` without dynamic values or outer punctuation; empty if none is meaningful."""
    text = max(_GLYPH.split(text), key=lambda part: sum(map(str.isalnum, part))).strip(" \u200d")
    parts = [part.strip(" \t\n:*,;·•|-–—([#") for part in _DYNAMIC_TEXT.split(text[:MAX_TOKEN_LENGTH])]
    longest = re.sub(r"\s*\([^)]*$", "", max(parts, key=len))
    return longest if len(parts) == 1 or sum(map(str.isalpha, longest)) >= 3 else ""
