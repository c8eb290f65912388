"""Decides whether a variable keeps its meaning when the locator text around it changes."""

import re
from typing import NamedTuple

from tree_sitter import Node

from locator_healer.source.javascript.resolved_calls import get_method_and_arguments
from locator_healer.source.javascript.syntax import (
    contains_node,
    find_receiving_call,
    get_field,
    get_node_text,
    get_outermost_wrapper,
    get_property_key,
    unwrap_expression,
)

SELECTOR_SLOT = "selector"

_SLOTS_BY_CATEGORY = {
    "text": (
        "text", "text-is", "has-text", "hastext", "contains", "name", "label", "labeltext", "placeholder",
        "placeholdertext", "alt", "alttext", "title", "displayvalue",
        "@aria-label", "@title", "@placeholder", "@alt",
    ),
    "identifier": ("testid",),
    "role": ("role", "@role"),
    "zero-based index": ("nth", "eq"),
    "one-based index": ("nth-child", "nth-of-type"),
}  # fmt: skip
_CATEGORY_BY_SLOT = {slot: category for category, slots in _SLOTS_BY_CATEGORY.items() for slot in slots}

_QUERY_METHOD = re.compile(r"(?:get|find|query)(?:All)?By(\w+)")
_STRING_LITERAL = re.compile(r"""\\.|(["'])(?:\\.|(?!\1).)*(?:(\1)|\Z)""", re.DOTALL)
_UNQUOTED_TEXT_ENGINE = re.compile(r"(?:^|>>\s*)text=(?![\"'])((?:(?!>>).)*)\Z", re.DOTALL)
_SLOT_PATTERNS = (
    (re.compile(r"role=.*\[name\s*=\s*\Z"), "name"),
    (re.compile(r"(?:text\(\)|normalize-space\([^()]*\)|[\[(]\.)\)?\s*[=,]\s*\Z"), "text"),
    (re.compile(r"(?:\[\s*|@)([\w:-]+)\s*(?:[~|^$*]?=|,)\s*\Z"), r"@\1"),
    (re.compile(r"(?:^|\s)(?:id|data-test-?id|data-test)=\Z|#\Z"), "@id"),
    (re.compile(r"(?:^|\s)(text|nth|role)=\Z"), r"\1"),
    (re.compile(r"\.\Z"), "@class"),
    (re.compile(r":(?!not\(|has\(|is\()([\w-]+)\(\s*\Z"), r"\1"),
    (re.compile(r"/[\w*]+\[\Z"), "nth-of-type"),
)
_IDENTIFIER_CHARACTERS = re.compile(r"[\w-]*")
_WORD = re.compile(r"[^\W_]+")


class VariableContext(NamedTuple):
    slot: str
    """What the value is matched against: an option, a query kind, a pseudo-class, or `@` and an attribute name."""
    prefix: str = ""
    """The text before the variable in the same attribute value, identifier or text."""
    suffix: str = ""

    @property
    def category(self) -> str:
        return _CATEGORY_BY_SLOT.get(self.slot, "identifier" if self.slot.startswith("@") else self.slot)


def get_argument_slot(method: str, index: int, positional_count: int) -> str:
    """Return the slot of argument `index` of `method`. `positional_count` excludes the options object."""
    if method == "contains" and index == positional_count - 1:
        return "text"
    if index > 0 and method != "dragAndDrop":
        return "options"
    if query := _QUERY_METHOD.fullmatch(method):
        return query[1].lower()
    return method if method in ("nth", "eq") else SELECTOR_SLOT


def get_node_slot(node: Node) -> str:
    """Return the slot of `node`, which is an argument or the value of an option."""
    parent = get_outermost_wrapper(node).parent
    if node.type == "shorthand_property_identifier":
        return get_node_text(node).lower()
    if parent and parent.type == "pair":
        return (get_property_key(get_field(parent, "key")) or "").lower()
    if (call := find_receiving_call(node)) is None:
        return "options"
    method, arguments = get_method_and_arguments(call)
    index = next((index for index, argument in enumerate(arguments) if contains_node(argument, node)), 0)
    return get_argument_slot(method, index, sum(unwrap_expression(argument).type != "object" for argument in arguments))


def parse_context(slot: str, before: str, after: str) -> VariableContext:
    """Return the context of a variable between `before` and `after` in a string argument that fills `slot`."""
    if slot != SELECTOR_SLOT:
        return VariableContext(slot, before, after)
    if text_engine := _UNQUOTED_TEXT_ENGINE.search(before):
        return VariableContext("text", text_engine[1], after.partition(">>")[0].rstrip())
    unclosed = next((match for match in _STRING_LITERAL.finditer(before) if match[1] and not match[2]), None)
    if unclosed:
        leading_text, prefix = before[: unclosed.start()], unclosed[0][1:]
        suffix = after.partition(unclosed[1])[0]
    else:
        prefix, suffix = _get_leading_identifier(before[::-1])[::-1], _get_leading_identifier(after)
        leading_text = before.removesuffix(prefix)
    for pattern, slot_template in _SLOT_PATTERNS:
        if match := pattern.search(leading_text):
            return VariableContext(match.expand(slot_template), prefix, suffix)
    return VariableContext(SELECTOR_SLOT, before, after)


def can_reuse_variable(value: object, old: VariableContext, new: VariableContext, *, varies: bool) -> bool:
    """Return whether a variable that holds `value` may move from context `old` to context `new`.

    If it `varies` between calls, text added next to it may belong to this call's value alone, so it is rejected.
    """
    if old.category != new.category:
        return False
    is_number = not any(map(str.isalpha, str(value)))
    # Small numbers are equal by coincidence, so either the slot or the text around the number must be unchanged.
    if is_number and old.slot != new.slot and (old.prefix, old.suffix) != (new.prefix, new.suffix):
        return False
    affixes = ((old.prefix[::-1], new.prefix[::-1]), (old.suffix, new.suffix))
    return not varies or not any(_adds_adjacent_text(*pair, old.category) for pair in affixes)


def _adds_adjacent_text(old_affix: str, new_affix: str, category: str) -> bool:
    """Both affixes read away from the variable, so a prefix is passed reversed."""
    old_words, new_words = _WORD.findall(old_affix), _WORD.findall(new_affix)
    if not old_words:
        return bool(new_words) or len(new_affix) > len(old_affix)
    if new_affix.endswith(old_affix):
        return bool(new_affix.removesuffix(old_affix).strip("-_ "))
    return category == "text" and len(new_words) > len(old_words) and not new_affix.startswith(old_affix)


def _get_leading_identifier(selector_text: str) -> str:
    match = _IDENTIFIER_CHARACTERS.match(selector_text)
    return match[0] if match else ""
