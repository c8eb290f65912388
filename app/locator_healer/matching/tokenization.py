"""Texts and identifiers as comparable words: `btnSaveUsers`, `save-user` and "Save user…" say the same."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from itertools import pairwise

from rapidfuzz.distance import OSA

from locator_healer.locators.identifiers import UNSPACED_SCRIPT_RANGES, split_identifier
from locator_healer.matching import lexicon

_TYPOGRAPHY_TABLE = str.maketrans("‘’‚`´“”„«»‐‑–—−", "'''''\"\"\"\"\"-----")

_PARENTHESIZED_COUNT = re.compile(r"(?<=\w)\s*\(\d+\+?\)")
_BRACKETED_TEXT = re.compile(r"\([^)]*\)?|\[[^\]]*\]")
_ACRONYM_PERIOD = re.compile(r"(?<=\b[a-z])\.(?=[a-z]\b)")
_COMBINING_ACCENT = re.compile("[\u0300-\u036f]")
_NEGATION_PREFIXES = ("un", "de", "dis", "in", "non", "re")
_STEMMING_EXCEPTIONS = frozenset(
    {"selected", "checked", "published", "news", "status", "heading", "billing", "pending"}
)


def _parse_pairs(table: str) -> dict[str, str]:
    return {key: value for key, _, value in (entry.partition(":") for entry in table.split())}


_STOP_WORDS = frozenset(lexicon.STOP_WORDS.split())
_ABBREVIATIONS = _parse_pairs(lexicon.ABBREVIATIONS)
_COMPOUND_WORDS = {written.replace("+", ""): word for written, word in _parse_pairs(lexicon.COMPOUND_WORDS).items()}


def normalize_text(text: str) -> str:
    """Without differences of case, accents, spacing and typography."""
    plain = (
        text
        if text.isascii()
        else _COMBINING_ACCENT.sub("", unicodedata.normalize("NFKD", text.translate(_TYPOGRAPHY_TABLE)))
    )
    return " ".join(plain.casefold().split())


@lru_cache(maxsize=1 << 16)
def stem_word(token: str) -> str:
    word = _ABBREVIATIONS.get(token) or _COMPOUND_WORDS.get(token, token)
    if word in _STEMMING_EXCEPTIONS or not word.isascii():
        return word
    if len(word) > 3 and word.endswith("s") and not word.endswith(("ss", "us", "is")):
        singular = word[:-3] + "y" if word.endswith("ies") else word[:-1]
        word = _ABBREVIATIONS.get(singular, singular)
    if word not in _STEMMING_EXCEPTIONS and (ending := re.search(r"(?<=...)(ing|ed)$|(?<=...[st])ion$", word)):
        word = re.sub(r"(?<=..)([bgmnpt])\1$", r"\1", word[: ending.start()]) if word != "setting" else word
    return word[:-1] if len(word) > 3 and word.endswith("e") else word


def _tokenize_text(text: str) -> list[str]:
    tokens: list[str] = []
    for token in split_identifier(text, normalize=lambda spaced: _ACRONYM_PERIOD.sub("", normalize_text(spaced))):
        if tokens and tokens[-1] + token in _COMPOUND_WORDS:
            tokens[-1] += token
        elif token[0] >= "\u0e00" and len(token) > 2 and re.match(f"[{UNSPACED_SCRIPT_RANGES}]", token):
            tokens.extend(map("".join, pairwise(token)))
        else:
            tokens.append(token)
    return tokens


@lru_cache(maxsize=1 << 17)
def extract_words(text: str) -> tuple[str, ...]:
    """Its stems in order, each once, without a count in brackets. A text of fillers alone keeps them."""
    tokens = _tokenize_text(_PARENTHESIZED_COUNT.sub("", text) if "(" in text else text)
    return tuple(dict.fromkeys(map(stem_word, [token for token in tokens if token not in _STOP_WORDS] or tokens)))


def strip_bracketed_text(text: str) -> str:
    return _BRACKETED_TEXT.sub(" ", text)


def find_original_spelling(word: str, texts: Iterable[str]) -> str:
    """A stem as the texts write it, for a sentence."""
    return next((token for text in texts for token in _tokenize_text(text) if stem_word(token) == word), word)


def parse_stems(table: str) -> frozenset[str]:
    return frozenset(map(stem_word, table.split()))


def parse_synonym_groups(table: str) -> list[frozenset[str]]:
    return [parse_stems(meaning) for meaning in table.split("|")]


BOILERPLATE_WORDS = parse_stems(lexicon.BOILERPLATE_WORDS)
OPTIONAL_WORDS = parse_stems(lexicon.OPTIONAL_WORDS)
ROLE_BY_WORD = {stem_word(word): role for word, role in _parse_pairs(lexicon.ROLE_WORDS).items()}
_SYNONYMS: dict[str, frozenset[str]] = {}
for _meaning in (*parse_synonym_groups(lexicon.ACTION_VERBS), *parse_synonym_groups(lexicon.SYNONYMS)):
    for _word in _meaning:
        _SYNONYMS[_word] = _SYNONYMS.get(_word, frozenset()) | _meaning


def get_synonyms(word: str) -> frozenset[str]:
    """Itself among them."""
    return _SYNONYMS.get(word) or frozenset({word})


def is_negation_pair(one: str, other: str) -> bool:
    """As "unlock" does "lock"."""
    short, long = sorted((one, other), key=len)
    return len(short) > 2 and long.endswith(short) and long.removesuffix(short) in _NEGATION_PREFIXES


def compute_word_similarity(one: str, other: str) -> float:
    """How well one word stands for the other, from 0 to 1."""
    if one == other:
        return 1
    if other in get_synonyms(one):
        return 0.8
    short, long = (one, other) if len(one) < len(other) else (other, one)
    if len(short) < 4 or short.isdigit():
        return 0
    if long.startswith(short) or long.endswith(short):
        rest = long.removeprefix(short) if long.startswith(short) else long.removesuffix(short)
        return (
            0
            if is_negation_pair(short, long)
            else 0.9
            if stem_word(rest) in BOILERPLATE_WORDS and len(rest) > 2
            else 0.5
        )
    is_respelling = len(short) > 5 and short[:2] == long[:2] and OSA.distance(short, long, score_cutoff=1) == 1
    return 0.8 if is_respelling else 0
