"""Distribute a new text over the segments of a composed string, with the smallest possible change."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate

from rapidfuzz.distance import Indel, Prefix

from locator_healer.locators.printer import escape_string
from locator_healer.source.javascript.editing.variable_context import can_reuse_variable, parse_context
from locator_healer.source.javascript.literals import decode_characters, decode_literal, split_literal
from locator_healer.source.javascript.syntax import STRING_TYPES, ParsedFile, get_children
from locator_healer.source.javascript.values import LiteralRange, StringSegment

MIN_SIMILARITY = 0.6
"""Required similarity of the old and new literal text when both that text and a variable change."""

_TOKEN = re.compile(r"\w+|.", re.DOTALL)
_WORD = re.compile(r"[\w-]*")
_QUOTES = ("'", '"')


def rewrite_string_segments(segments: Sequence[StringSegment], new: str, slot: str) -> list[str] | None:
    """Return one text per segment, which together form `new`, or None if a variable would change its meaning."""
    old = [segment.text or "" for segment in segments]
    literal_ranges = [segment.literal_range for segment in segments]
    editable = [
        literal_range is not None and literal_ranges.count(literal_range) == 1 for literal_range in literal_ranges
    ]
    for strategy in (_change_single_segment, _change_literal_segments, _change_by_token_diff):
        for texts in strategy(segments, old, new):
            changed_indexes = [index for index, text in enumerate(texts) if text != old[index]]
            is_valid = all(
                editable[index] and _preserves_syntax(segments, old, index, texts[index]) for index in changed_indexes
            )
            if is_valid and _preserves_variable_contexts(segments, old, texts, slot):
                return texts
    return None


def _preserves_variable_contexts(segments: Sequence[StringSegment], old: list[str], new: list[str], slot: str) -> bool:
    """Return whether each variable keeps its meaning for other calls, which get only the changes to shared text."""
    is_argument = [segment.is_varying and not segment.is_template_text for segment in segments]
    shared = [old[index] if is_argument[index] else text for index, text in enumerate(new)]
    for index, segment in enumerate(segments):
        if is_argument[index] or (
            segment.interpolation_nodes and old[index] and old[index] == new[index] and not segment.is_varying
        ):
            old_context, new_context = (
                parse_context(slot, "".join(texts[:index]), "".join(texts[index + 1 :])) for texts in (old, shared)
            )
            if not can_reuse_variable(old[index], old_context, new_context, varies=is_argument[index]):
                return False
    return True


def _change_single_segment(segments: Sequence[StringSegment], old: list[str], new: str) -> Iterator[list[str]]:
    candidates = []
    for index, segment in enumerate(segments):
        before, after = "".join(old[:index]), "".join(old[index + 1 :])
        if len(new) >= len(before) + len(after) and new.startswith(before) and new.endswith(after):
            text = new[len(before) : len(new) - len(after)]
            # At a segment boundary, prefer the caller's own segment, then the one whose word the addition continues.
            continues_word = bool(old[index]) and _WORD.sub("", text) == _WORD.sub("", old[index])
            sort_key = (not segment.is_varying, not continues_word, len(segment.interpolation_nodes), not old[index])
            candidates.append((sort_key, index, text))
    for _, index, text in sorted(candidates):
        yield [*old[:index], text, *old[index + 1 :]]


def _change_literal_segments(segments: Sequence[StringSegment], old: list[str], new: str) -> Iterator[list[str]]:
    """Yield texts in which every variable keeps its value and its word boundaries."""
    for depth in range(1, max(len(segment.interpolation_nodes) for segment in segments) + 1):
        is_fixed = [len(segment.interpolation_nodes) >= depth or segment.literal_range is None for segment in segments]
        texts, position, gap = list(old), 0, []
        for index, text in enumerate([*old, ""]):
            if index < len(old) and not is_fixed[index]:
                gap.append(index)
                continue
            if index == len(old):
                offset = len(new)
            else:
                offset = _find_variable_offset(new, position, old, index) if gap else position
            gap_texts = (
                _fill_gap([old[gap_index] for gap_index in gap], new[position:offset]) if offset >= position else None
            )
            if gap_texts is None or not new.startswith(text, offset):
                break
            for gap_index, gap_text in zip(gap, gap_texts, strict=True):
                texts[gap_index] = gap_text
            position, gap = offset + len(text), []
        else:
            yield texts


def _find_variable_offset(new: str, start: int, old: list[str], index: int) -> int:
    """Return the offset of `old[index]` in `new[start:]` whose context is most similar to the old one, or -1."""
    text, before, after = old[index], "".join(old[:index]), "".join(old[index + 1 :])
    offsets = [
        offset
        for offset in range(start, len(new) - len(text) + 1)
        if new.startswith(text, offset)
        and (before[-1:].isalnum() or not new[:offset][-1:].isalnum())
        and (after[:1].isalnum() or not new[offset + len(text) :][:1].isalnum())
    ]
    return min(
        offsets,
        key=lambda offset: Indel.distance(before, new[:offset]) + Indel.distance(after, new[offset + len(text) :]),
        default=-1,
    )


def _fill_gap(old: list[str], new: str) -> list[str] | None:
    """Distribute `new` over the adjacent segments `old`. Return None if there is text but no segment."""
    if not old:
        return None if new else []
    if len(old) == 1:
        return [new]
    return _align_tokens(old, new, [bool(text) for text in old])


def _change_by_token_diff(segments: Sequence[StringSegment], old: list[str], new: str) -> Iterator[list[str]]:
    texts = _align_tokens(old, new, [bool(segment.interpolation_nodes) for segment in segments])
    literal_indexes = [index for index, segment in enumerate(segments) if not segment.interpolation_nodes]
    old_literal_text, new_literal_text = (
        "".join(version[index] for index in literal_indexes) for version in (old, texts)
    )
    if old_literal_text and Indel.normalized_similarity(old_literal_text, new_literal_text) >= MIN_SIMILARITY:
        yield texts


def _align_tokens(old: list[str], new: str, accepts_insertions: list[bool]) -> list[str]:
    """Assign each token of `new` to the segment of `old` whose token it equals or replaces."""
    tokens = [_TOKEN.findall(text) for text in old]
    segment_indexes = [index for index, segment_tokens in enumerate(tokens) for _ in segment_tokens]
    new_tokens, texts = _TOKEN.findall(new), [""] * len(old)
    target_index, deletion_index = 0, None
    opcodes = Indel.opcodes([token for segment_tokens in tokens for token in segment_tokens], new_tokens)
    for tag, start, end, new_start, new_end in opcodes.as_list():
        if tag == "equal":
            for target_index, token in zip(segment_indexes[start:end], new_tokens[new_start:new_end], strict=True):
                texts[target_index] += token
        elif tag == "insert":
            next_index = segment_indexes[start] if start < len(segment_indexes) else target_index
            if deletion_index is not None:
                target_index = deletion_index
            elif accepts_insertions[next_index]:
                target_index = next_index
            texts[target_index] += "".join(new_tokens[new_start:new_end])
        deletion_index = max(target_index, segment_indexes[start]) if tag == "delete" else None
    return texts


def _preserves_syntax(segments: Sequence[StringSegment], old: list[str], index: int, text: str) -> bool:
    """Return False if `text` would empty an interpolated variable or move selector syntax into it."""
    before, after = "".join(old[:index]), "".join(old[index + 1 :])
    if not segments[index].interpolation_nodes or not (before or after):
        return True
    if not text:
        return False
    if before.endswith(_QUOTES) or after.startswith(_QUOTES):
        return all(
            text.count(quote) <= old[index].count(quote) for quote in _QUOTES if quote in before[-1:] + after[:1]
        )
    if before[-1:] in ("#", ".", "[", "=", "-", "_") and _WORD.fullmatch(old[index]) and not before.endswith("text="):
        return bool(_WORD.fullmatch(text))
    return all(_get_bracket_depths(text, *pair) == _get_bracket_depths(old[index], *pair) for pair in ("[]", "()"))


def _get_bracket_depths(text: str, opening: str, closing: str) -> tuple[int, int]:
    """Return the minimum and the final bracket depth in `text`."""
    depths = [0, *accumulate((character == opening) - (character == closing) for character in text)]
    return min(depths), depths[-1]


def format_literal_range(literal_range: LiteralRange, new: str) -> str:
    """Return the code for `new` in `literal_range`. The unchanged prefix and suffix keep their escape sequences."""
    source, literal, (start, end) = literal_range
    quote = chr(source.content[literal.start_byte])
    units = decode_characters(source, literal, literal_range.span)
    old = "".join(decoded for decoded, _ in units)
    head, head_bytes = _measure_units(units, Prefix.similarity(old, new))
    tail, tail_bytes = _measure_units(units[::-1], Prefix.similarity(old[head:][::-1], new[head:][::-1]))
    tail_bytes = min(tail_bytes, end - start - head_bytes)
    middle = escape_string(new[head : len(new) - tail], quote)
    content = source.content
    code = (content[start : start + head_bytes] + middle.encode() + content[end - tail_bytes : end]).decode()
    # Adjacent old and new characters can form a different token, such as `${` or a longer octal escape.
    return code if _parse_string_literal(quote + code + quote) == new else escape_string(new, quote)


def _measure_units(units: list[tuple[str, int]], max_length: int) -> tuple[int, int]:
    """Return the character count and byte count of the whole `units` that fit into `max_length` characters."""
    length = byte_count = 0
    for decoded, unit_size in units:
        if length + len(decoded) > max_length:
            break
        length, byte_count = length + len(decoded), byte_count + unit_size
    return length, byte_count


def _parse_string_literal(code: str) -> str | None:
    source = ParsedFile("literal.ts", code.encode())
    literal = next((node for statement in get_children(source.root) for node in get_children(statement)), None)
    if literal is None or source.root.has_error or literal.type not in STRING_TYPES:
        return None
    span, *rest = split_literal(literal)
    return decode_literal(source, literal, span) if isinstance(span, tuple) and not rest else None
