"""Decodes string and template literals, keeping track of the source bytes of each character."""

from tree_sitter import Node

from locator_healer.source.javascript.syntax import ParsedFile, get_children

_SIMPLE_ESCAPES = {"n": "\n", "r": "\r", "t": "\t", "b": "\b", "f": "\f", "v": "\v"}
_LINE_ENDS = ("\n", "\r", "\u2028", "\u2029")

type ByteSpan = tuple[int, int]


def split_literal(literal: Node) -> list[ByteSpan | Node]:
    """Return the text spans of `literal`, which may be empty, alternating with its `${}` expressions."""
    parts: list[ByteSpan | Node] = []
    start = literal.start_byte + 1
    for child in literal.named_children:
        if child.type == "template_substitution":
            parts += [(start, child.start_byte), *get_children(child)[:1]]
            start = child.end_byte
    return [*parts, (start, max(start, literal.end_byte - 1))]


def decode_characters(source: ParsedFile, literal: Node, span: ByteSpan) -> list[tuple[str, int]]:
    """Return the decoded text and the source byte count of each character or escape sequence in `span`."""
    characters: list[tuple[str, int]] = []
    position, end = span
    for child in literal.named_children:
        if child.type == "escape_sequence" and position <= child.start_byte < end:
            characters += _decode_unescaped(source.content[position : child.start_byte])
            escape = source.content[child.start_byte + 1 : child.end_byte].decode(errors="replace")
            characters.append((_decode_escape(escape), child.end_byte - child.start_byte))
            position = child.end_byte
    return _join_surrogates([*characters, *_decode_unescaped(source.content[position:end])])


def decode_literal(source: ParsedFile, literal: Node, span: ByteSpan) -> str:
    encoded = source.content[span[0] : span[1]]
    if b"\\" not in encoded and b"\r" not in encoded:
        return encoded.decode(errors="replace")
    return "".join(character for character, _ in decode_characters(source, literal, span))


def _decode_unescaped(encoded: bytes) -> list[tuple[str, int]]:
    characters: list[tuple[str, int]] = []
    previous = ""
    for character in encoded.decode(errors="replace"):
        if previous + character == "\r\n":  # a template normalizes every line terminator to \n
            characters[-1] = ("\n", 2)
        else:
            characters.append(("\n" if character == "\r" else character, len(character.encode())))
        previous = character
    return characters


def _decode_escape(escape: str) -> str:
    if escape.startswith(_LINE_ENDS):
        return ""
    if escape[0] in "ux" and len(escape) > 1:
        code_point = int(escape[1:].strip("{}"), 16)
        return chr(code_point) if code_point <= 0x10FFFF else "\ufffd"
    if all(digit in "01234567" for digit in escape):
        return chr(int(escape, 8))
    return _SIMPLE_ESCAPES.get(escape, escape)


def _join_surrogates(characters: list[tuple[str, int]]) -> list[tuple[str, int]]:
    joined: list[tuple[str, int]] = []
    for character, byte_count in characters:
        if joined and "\ud800" <= joined[-1][0] <= "\udbff" and "\udc00" <= character <= "\udfff":
            high_surrogate, high_byte_count = joined.pop()
            character, byte_count = (
                (high_surrogate + character).encode("utf-16", "surrogatepass").decode("utf-16"),
                byte_count + high_byte_count,
            )
        joined.append((character, byte_count))
    return joined
