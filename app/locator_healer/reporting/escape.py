"""Escape text from pages, logs and users for Markdown, terminals and workflow logs."""

import re

# Control characters but tab and newline, line separators, characters that reorder a line, and lone surrogates.
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_MARKUP = re.compile(r"[\\`*_\[\]<>&|~$#]|^[-+=]")
_LIST_NUMBER = re.compile(r"^\d+(?=[.)])")
# GitHub finds these after it has rendered the Markdown, so a backslash does not stop them.
_LINK_STARTS = re.compile(r"@|#(?=\w)|\bgh-(?=\d)|:(?=//|[\w+-]+:)|\bwww(?=\.)", re.IGNORECASE)
_ZERO_WIDTH_SPACE = "\u200b"


def escape_unprintable(text: str) -> str:
    """Replace control and bidirectional formatting characters with escape sequences such as `\x1b`."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


def to_single_line(text: str) -> str:
    return re.sub(r"[\n\t]+", " ", escape_unprintable(text))


def escape_log_line(text: str) -> str:
    """Return `text` as one log line without workflow commands: `::name` at its start, or `##[name]` anywhere."""
    return re.sub(r"^(\s*):(?=:)", r"\1: ", to_single_line(text).replace("##[", "## ["))


def escape_markdown(text: str) -> str:
    """Return one line of Markdown that renders as `text`, without mentions, issue references or links."""
    unlinked = _LINK_STARTS.sub(lambda match: match[0] + _ZERO_WIDTH_SPACE, to_single_line(text).strip())
    return _LIST_NUMBER.sub(r"\g<0>\\", _MARKUP.sub(r"\\\g<0>", unlinked))


def escape_markdown_with_code(text: str) -> str:
    """Like `escape_markdown`, but text between backticks becomes a code span."""
    parts = split_code_spans(to_single_line(text).strip())
    return "".join(format_code_span(part) if is_code else _escape_keeping_spaces(part) for part, is_code in parts)


def split_code_spans(text: str) -> list[tuple[str, bool]]:
    """Split `text` into `(part, is_code)` pairs, where `is_code` marks text that was between backticks."""
    return [(part, index % 2 == 1) for index, part in enumerate(re.split(r"(?<!`)`([^`]+)`(?!`)", text))]


def format_code_span(text: str, *, in_table: bool = False) -> str:
    """Return `text` as inline code, with no invisible character added. With `in_table`, escape each `|`."""
    line = to_single_line(text) or " "
    fence = _build_fence(line, 1)
    padding = " " if line.strip(" ") and (line[0] in "` " or line[-1] in "` ") else ""
    code = line.replace("|", "\\|") if in_table else line
    return f"{fence}{padding}{code}{padding}{fence}"


def format_code_block(text: str, language: str = "") -> str:
    body = escape_unprintable(text).removesuffix("\n")
    fence = _build_fence(body, 3)
    return f"{fence}{language}\n{body}\n{fence}"


def _build_fence(text: str, min_length: int) -> str:
    return "`" * max([min_length, *(len(run) + 1 for run in re.findall(r"`+", text))])


def _escape_keeping_spaces(text: str) -> str:
    """Like `escape_markdown`, but keep the leading and trailing spaces of `text`."""
    return text.replace(text.strip(), escape_markdown(text), 1)
