"""The values that a line of a template, component or translation file gives to the page.

A diff holds fragments that no parser accepts, so lines are read by their shape.
"""

import html
import re
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Literal, NamedTuple

MAX_LINE_LENGTH = 2000
"""A longer line is minified or generated."""

MARKUP_SUFFIXES = (
    ".html", ".htm", ".jsx", ".tsx", ".js", ".mjs", ".ts", ".vue", ".svelte", ".astro", ".erb", ".ejs", ".hbs",
    ".njk", ".jinja", ".jinja2", ".j2", ".twig", ".liquid", ".php", ".cshtml", ".razor", ".heex", ".jsp", ".tmpl",
)  # fmt: skip
TRANSLATION_SUFFIXES = (".json", ".arb", ".yml", ".yaml", ".po", ".xlf", ".xliff", ".properties")

_NON_APPLICATION_PATH = re.compile(
    r"(?:^|/)(?:tests?|e2e|e2e[-_]tests?|specs?|cypress|playwright|__\w+__|node_modules|\.[^/]+|[\w.]+-e2e)/"
    r"|[.-](?:spec|test|cy|e2e|stories|config|min|d)\.\w+$|(?:^|/)(?:package|tsconfig[^/]*|[^/]*-lock)\.\w+$"
)
_LOCATOR_CALL = re.compile(
    r"\.(?:locator|(?:get|find)(?:All)?By[A-Z]\w+)\(|\bcy\.\w+\("
)  # a page object, in any folder
_STRING_LITERAL = r""""(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|`[^`]*+`"""
_MARKUP_TOKEN = re.compile(
    rf"""<(?P<tag>[a-zA-Z][\w.:-]*+)
    | (?<![=-])>(?P<text>[^<>]++)(?=<|$)
    | (?:(?<![\w.:@\[-])(?P<name>[\w.:@\[\]-]++)\s*+(?:=\s*+\{{?|:)\s*+ | (?P<key>{_STRING_LITERAL})\s*+:\s*+)?
      (?P<string>{_STRING_LITERAL})
    | (?<![\w.:@\[-])(?P<bare_name>[\w-]++)=(?P<bare>[\w-]++)
    """,
    re.VERBOSE,
)
_LEADING_TEXT = re.compile(r"\s*+([^\W_][^<>=;`\"]*+)(?=<|$)")
_CODE_SYNTAX = re.compile(r"[\w\]]\(|&&|\|\||[{(\[]\s*$|^(?:import|export|return|const|let|else)\b|:\s*['`]")
_TRANSLATION_ENTRY = re.compile(
    rf"""\s*+(?:-\s)?(?:(?P<key>{_STRING_LITERAL}|[\w.-]++)\s*+[:=]|(?P<field>msg\w++)\S*+)?\s*+(?P<value>[^\s#].*)"""
)
_BINDING_SYNTAX = re.compile(r"^(?::|v-bind:|\[(?:attr\.)?)|\]$")


class MarkupValue(NamedTuple):
    kind: Literal["tag", "attribute", "text", "string"]
    key_name: str
    """The attribute or key that holds it, if any."""
    text: str


def is_application_file(path: str) -> bool:
    return path.lower().endswith(MARKUP_SUFFIXES + TRANSLATION_SUFFIXES) and not _NON_APPLICATION_PATH.search(path)


def extract_markup_values(line: str, path: str) -> list[MarkupValue]:
    if len(line) > MAX_LINE_LENGTH or line.lstrip().startswith(("//", "/*", "* ", "<!--", "import ")):
        return []
    if _LOCATOR_CALL.search(line):
        return []
    suffix = PurePosixPath(path.lower()).suffix
    by_key = suffix in (".yml", ".yaml", ".po", ".properties")
    found = _parse_translation(line.rstrip()) if by_key else _parse_markup(line.rstrip())
    tidy = (value._replace(text=" ".join(html.unescape(value.text).split())) for value in found)
    return [value for value in tidy if re.search(r"\w", value.text)]


def _parse_translation(line: str) -> Iterator[MarkupValue]:
    if found := _TRANSLATION_ENTRY.match(line):
        quoted = re.match(_STRING_LITERAL, found["value"])
        text = _unquote_string(quoted[0]).replace("''", "'") if quoted else found["value"].partition(" #")[0]
        if not text.endswith(":") or quoted or found["key"]:
            yield MarkupValue("text", (found["key"] or found["field"] or "").strip("\"'"), text)


def _parse_markup(line: str) -> Iterator[MarkupValue]:
    position = 0
    if (leading := _LEADING_TEXT.match(line)) and not _CODE_SYNTAX.search(leading[1]):
        position = leading.end()
        yield MarkupValue("text", "", leading[1])
    for piece in _MARKUP_TOKEN.finditer(line, position):
        if piece["tag"]:
            yield MarkupValue("tag", "", piece["tag"])
        elif piece["text"]:
            yield from _parse_text_content(piece["text"])
        elif piece["bare"]:
            yield MarkupValue("attribute", piece["bare_name"], piece["bare"])
        elif piece["name"]:
            yield from _parse_attribute(piece["name"], _unquote_string(piece["string"]))
        elif piece["key"]:
            yield MarkupValue("text", _unquote_string(piece["key"]), _unquote_string(piece["string"]))
        elif "<" in piece["string"]:  # a template within a script
            yield from _parse_markup(_unquote_string(piece["string"]))
        else:
            yield MarkupValue("string", "", _unquote_string(piece["string"]))


def _parse_text_content(text: str) -> Iterator[MarkupValue]:
    """Text between tags. Where it is all one expression, the strings in that are what may be shown."""
    if text.strip().startswith("{") and text.strip().endswith("}") and (strings := re.findall(_STRING_LITERAL, text)):
        yield from (MarkupValue("text", "", _unquote_string(string)) for string in strings)
    else:
        yield MarkupValue("text", "", text)


def _parse_attribute(name: str, value: str) -> Iterator[MarkupValue]:
    plain = _BINDING_SYNTAX.sub("", name)
    if plain == name and "<" in value:
        yield from _parse_markup(value)
        return
    # Vue and Angular bind an expression, in which only the strings are values.
    for text in [value] if plain == name else map(_unquote_string, re.findall(_STRING_LITERAL, value)):
        if plain in ("class", "className", "ngClass"):
            yield from (MarkupValue("attribute", "class", word) for word in text.split())
        else:
            yield MarkupValue("attribute", plain, text)


def _unquote_string(string: str) -> str:
    return re.sub(r"\\(?:u([0-9a-fA-F]{4})|(.))", lambda m: chr(int(m[1], 16)) if m[1] else m[2], string[1:-1])
