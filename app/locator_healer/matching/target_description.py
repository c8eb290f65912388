"""What the old locator and its test say about the element that they want, read against one page."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from locator_healer.baseline.storage import Fingerprint
from locator_healer.core.observation import Element
from locator_healer.locators.descriptors import ElementDescriptor, get_element_descriptors
from locator_healer.matching.element_properties import (
    extract_key_words,
    filter_distinctive_words,
    get_element_kinds,
    is_form_field,
)
from locator_healer.matching.match_request import MatchRequest
from locator_healer.matching.scopes import RowScope, resolve_row_scope
from locator_healer.matching.target_constraints import TargetConstraint, build_target_constraints
from locator_healer.matching.tokenization import (
    OPTIONAL_WORDS,
    ROLE_BY_WORD,
    extract_words,
    parse_stems,
    strip_bracketed_text,
)
from locator_healer.matching.word_index import PageWordIndex

_ROLE_BY_TAG = {
    "a": "link",
    "button": "button",
    "select": "combobox",
    "textarea": "textbox",
    "img": "img",
    "table": "table",
    "tr": "row",
    "td": "cell",
    "th": "columnheader",
    "dialog": "dialog",
    "option": "option",
    **{f"h{level}": "heading" for level in range(1, 7)},
}
_ROLE_BY_INPUT_TYPE = {
    "submit": "button",
    "button": "button",
    "checkbox": "checkbox",
    "radio": "radio",
    "text": "textbox",
}
DIALOG_WORDS = parse_stems("dialog modal alertdialog")
_POINTER_ACTIONS = ("click", "dblclick", "tap", "rightclick", "realclick")
_GENERIC_TAGS = ("html", "body", "div", "span")
_TEST_STOP_WORDS = parse_stems(
    "should can get go to in on from when then that test page check verify expect work click locator"
)


@dataclass(frozen=True, slots=True)
class BrokenScope:
    """A leading part of the chain that no longer matches."""

    constraints: tuple[TargetConstraint, ...]
    words: tuple[str, ...]
    sibling_count: int
    """How many elements fit it in everything but its text, number or position."""
    position: int | None = None
    """Where that alone is what no longer fits."""

    @property
    def source(self) -> str:
        """Of its most telling clue."""
        sources = {clue.source for clue in self.constraints if clue.words}
        return next((source for source in ("text", "key") if source in sources), "class")

    @property
    def is_dialog(self) -> bool:
        return not DIALOG_WORDS.isdisjoint((*self.words, *(clue.value for clue in self.constraints)))


@dataclass(slots=True)
class TargetDescription:
    request: MatchRequest
    descriptor: ElementDescriptor
    constraints: list[TargetConstraint]
    """Everything that is asked of the target itself."""
    identifying_constraints: list[TargetConstraint] = field(default_factory=list)
    """Those that say which element it is."""
    satisfiable_constraints: list[TargetConstraint] = field(default_factory=list)
    """Those that some element of the page still satisfies."""
    word_weights: dict[str, float] = field(default_factory=dict)
    """How much each word of `names` tells."""
    style_words: tuple[str, ...] = ()
    role: str = ""
    hinted_role: str = ""
    position: int | None = None
    """The last one in the chain, if it is on the target or its parent."""
    scope_refs: frozenset[int] | None = None
    row_scope: RowScope | None = None
    """Set if the locator has a position or a row key."""
    broken_scopes: list[BrokenScope] = field(default_factory=list)
    scope_words: frozenset[str] = frozenset()
    """Of every leading part, broken or not."""
    definition_words: tuple[str, ...] = ()
    title_words: tuple[str, ...] = ()
    later_step_words: tuple[str, ...] = ()

    @property
    def is_pointer_action(self) -> bool:
        return self.request.action.lower() in _POINTER_ACTIONS

    @property
    def is_scope_renamed(self) -> bool:
        """Whether the scope of a position or a row key was found again under another spelling."""
        return self.row_scope is not None and bool(self.row_scope.new_tokens) and not self.row_scope.is_lost

    @property
    def reads_content(self) -> bool:
        """What a plain element shows is content, which may change; what a control shows is its job."""
        baseline = self.request.baseline
        return self.request.kind != "action" and not self.texts and not (baseline and baseline.element.clickable)

    @property
    def texts(self) -> list[str]:
        """What the locator says that the element reads."""
        return [clue.value for clue in self.identifying_constraints if clue.source == "text"]

    @property
    def test_words(self) -> frozenset[str]:
        """What the test says of the element, apart from the last part of the locator."""
        expected = (word for text in self.request.expected_texts for word in extract_words(text))
        return self.scope_words.union(self.definition_words, self.title_words, expected)

    def is_satisfied_by(self, element: Element) -> bool:
        """The last part of the old locator, taken alone, still describes it."""
        return bool(self.constraints) and all(clue.is_satisfied_by(element) for clue in self.constraints)

    def allows_extra_words(self, element: Element) -> bool:
        """The locator's texts still match by its own rule, so the old element may have had the other words too."""
        kept = (clue for clue in self.constraints if clue.source == "text" or clue.property_name in ("tag", "role"))
        return bool(self.texts) and all(clue.is_satisfied_by(element) for clue in kept)

    def supports_action(self, element: Element) -> bool:
        action = self.request.action.lower()
        if action in ("fill", "type", "clear", "presssequentially"):
            return is_form_field(element) and element.tag != "select" and "toggle" not in get_element_kinds(element)
        if action in ("selectoption", "select"):
            return element.tag == "select"
        if action in ("check", "uncheck", "setchecked", "ischecked", "to.be.checked"):
            return bool({"toggle"} & get_element_kinds(element))
        if action == "setinputfiles":
            return element.attributes.get("type") == "file"
        if action in ("inputvalue", "to.have.value", "to.have.values"):
            return is_form_field(element)
        if action in ("to.have.text", "to.contain.text") and element.tag == "input":
            return False
        return element.tag not in ("html", "body") or element.tag == self.descriptor.tag


def build_target_description(request: MatchRequest, page: PageWordIndex) -> TargetDescription:
    if request.baseline and request.action.lower() in _POINTER_ACTIONS:
        request = replace(request, baseline=request.baseline.to_enclosing_control())
    parts = get_element_descriptors(request.locator)
    first = max((index + 1 for index, part in enumerate(parts[:-1]) if part.is_frame), default=0)
    *heads, target = parts[first:] or (ElementDescriptor(),)
    wanted = TargetDescription(request, target, build_target_constraints(target, request.dialect, page))
    wanted.satisfiable_constraints = [
        clue for clue in wanted.constraints if any(map(clue.is_satisfied_by, page.elements))
    ]
    wanted.position = next((part.position for part in (target, *heads[-1:]) if part.position is not None), None)
    _select_identifying_constraints(wanted, page)
    _resolve_scopes(wanted, heads, page)
    _apply_row_scope(wanted, page)
    _extract_test_hints(wanted)
    return wanted


def _apply_row_scope(wanted: TargetDescription, page: PageWordIndex) -> None:
    question = wanted.request
    is_confirmed = bool(question.scope_refs) and not wanted.broken_scopes
    wanted.row_scope = row_scope = resolve_row_scope(question, page.elements, is_scope_confirmed=is_confirmed)
    if row_scope is None or not (row_scope.new_tokens or row_scope.other_row_refs or row_scope.is_lost):
        return
    if question.baseline:
        wanted.request = replace(question, baseline=_remove_volatile_records(question.baseline, page))
    if wanted.is_scope_renamed:
        wanted.scope_refs = row_scope.refs
    elif row_scope.is_lost and any(part.is_positional for part in get_element_descriptors(question.locator)[:-1]):
        # `_follow_heads` applied that position outside its scope. Only the runner's own matches remain valid.
        wanted.scope_refs = frozenset(ref for ref in question.scope_refs or () if ref in page.elements_by_ref) or None


def _remove_volatile_records(baseline: Fingerprint, page: PageWordIndex) -> Fingerprint:
    """If most recorded rows are not on the page, their texts vary between runs and identify no row."""
    recorded = baseline.element
    records = {element.row_text for element in (recorded, *baseline.similar_elements) if element.row_text}
    if not recorded.row_text or 2 * len(records & {element.row_text for element in page.elements}) > len(records):
        return baseline
    return replace(
        baseline,
        element=replace(recorded, row_text="", section="", adjacent_label="", nearby_text=""),
        similar_elements=tuple(
            element for element in baseline.similar_elements if element.row_text == recorded.row_text
        ),
    )


def _select_identifying_constraints(target: TargetDescription, page: PageWordIndex) -> None:
    """Beside a text or a key, a class is a style. So is one that other elements still have, beside one that is gone."""
    named = [clue for clue in target.constraints if clue.source in ("text", "key") and clue.words]
    classes = [clue for clue in target.constraints if clue.source == "class" and clue.words]
    lost = [clue for clue in classes if clue not in target.satisfiable_constraints]
    target.identifying_constraints = named or lost or classes
    target.style_words = filter_distinctive_words(tuple(word for clue in lost for word in clue.words)) if named else ()
    for clue in target.identifying_constraints:
        meaningful = (
            clue.words
            if clue.source == "text"
            else filter_distinctive_words(clue.words) + _extract_prepositional_objects(clue.value)
        )
        is_counter = all(word.isdigit() for word in meaningful) and clue.source != "text"
        main = extract_words(strip_bracketed_text(clue.value)) if clue.source == "text" else ()
        for word in clue.words:
            share = 1.0 if word in meaningful else 0.1
            if is_counter or (word in OPTIONAL_WORDS and len(meaningful) > 1) or (main and word not in main):
                share *= 0.2
            target.word_weights[word] = max(target.word_weights.get(word, 0), share * page.get_word_rarity(word))


def _extract_prepositional_objects(key: str) -> tuple[str, ...]:
    """In `share-by-link` the last word is no boilerplate."""
    return extract_words(
        " ".join(re.findall(r"(?:[-_](?:by|as|via|to|from|with)[-_]|[a-z](?:By|As|Via)(?=[A-Z]))([A-Za-z]+)", key))
    )


def _resolve_scopes(
    target: TargetDescription, scope_descriptors: Sequence[ElementDescriptor], page: PageWordIndex
) -> None:
    scope: frozenset[int] | None = None
    nests = all(part.relation in ("descendant", "child") for part in (*scope_descriptors, target.descriptor))
    # The first steps of a long path still lead somewhere after a redesign, but not to the same place.
    is_path = sum(part.is_positional for part in (*scope_descriptors, target.descriptor)) > 2
    given = frozenset(ref for ref in target.request.scope_refs or () if ref in page.elements_by_ref)
    for part in scope_descriptors:
        clues = build_target_constraints(part, target.request.dialect, page)
        if all(clue.source == "shape" and (is_path or clue.value in _GENERIC_TAGS) for clue in clues):
            continue
        pool = page.elements if scope is None else page.find_elements_within(scope)
        fitting = [element for element in pool if all(clue.is_satisfied_by(element) for clue in clues)]
        found = fitting if part.position is None else _select_at_position(part.position, fitting)
        words = tuple(
            word
            for clue in clues
            for word in (clue.words if clue.source == "text" else filter_distinctive_words(clue.words))
        )
        target.scope_words |= frozenset(words)
        if not fitting and (confirmed := _find_runner_confirmed_refs(clues, given, pool)):
            scope = confirmed
        elif fitting and not found and not target.broken_scopes:
            target.broken_scopes.append(BrokenScope(tuple(clues), (), len(fitting), part.position))
        elif not found:
            target.broken_scopes.append(_build_broken_scope(clues, words, pool))
        elif nests:
            scope = frozenset(element.ref for element in found)
    if not nests:
        given = frozenset() if target.broken_scopes else _find_container_refs(given, target.descriptor.relation, page)
    if given and not (scope and all(page.is_within(page.elements_by_ref[ref], given) for ref in scope)):
        scope = given
    target.scope_refs = scope


def _find_runner_confirmed_refs(
    constraints: list[TargetConstraint], runner_refs: frozenset[int], pool: Sequence[Element]
) -> frozenset[int]:
    """The rows that the runner picked by a text which an observation does not hold, such as an editable one."""
    rest = [clue for clue in constraints if not clue.property_name.startswith("inner")]
    alike = {element.ref for element in pool if all(clue.is_satisfied_by(element) for clue in rest)}
    return runner_refs if len(rest) < len(constraints) and runner_refs < alike else frozenset()


def _find_container_refs(matched_refs: frozenset[int], relation: str, page: PageWordIndex) -> frozenset[int]:
    """What the target is inside, given what the step before it found."""
    if relation in ("next", "previous", "later", "earlier"):
        return frozenset(parent for ref in matched_refs if (parent := page.elements_by_ref[ref].parent) is not None)
    return matched_refs if relation in ("descendant", "child") else frozenset()


def _select_at_position(position: int, elements: list[Element]) -> list[Element]:
    """A position may count among the matches or among siblings."""
    return elements[position:][:1] or [element for element in elements if element.position == position + 1]


def _build_broken_scope(
    constraints: list[TargetConstraint], words: tuple[str, ...], pool: Sequence[Element]
) -> BrokenScope:
    rest = [clue for clue in constraints if clue.source != "text" and not re.search(r"\d", clue.value)]
    siblings = (
        sum(all(clue.is_satisfied_by(element) for clue in rest) for element in pool)
        if 0 < len(rest) < len(constraints)
        else 0
    )
    return BrokenScope(tuple(constraints), words, siblings)


def _extract_test_hints(target: TargetDescription) -> None:
    question, part = target.request, target.descriptor
    types = [test.value for test in part.attributes if test.name == "type"]
    target.role = part.role or _ROLE_BY_TAG.get(part.tag.lower()) or _ROLE_BY_INPUT_TYPE.get("".join(types), "")
    keys = [clue.value for clue in target.identifying_constraints if clue.source != "text"] + list(
        question.definition_names[:1]
    )
    hints = (ROLE_BY_WORD.get(word) for key in keys for word in reversed(extract_key_words(key)))
    target.hinted_role = next(filter(None, hints), "")

    def extract_new_words(texts: Sequence[str], used_words: Sequence[str]) -> tuple[str, ...]:
        words = dict.fromkeys(word for text in texts for word in filter_distinctive_words(extract_words(text)))
        return tuple(
            word for word in words if word not in target.word_weights and word not in (*used_words, *_TEST_STOP_WORDS)
        )

    target.definition_words = extract_new_words(question.definition_names, ())
    target.title_words = extract_new_words([question.test_title], target.definition_words)
    target.later_step_words = extract_new_words(question.test_words, target.definition_words + target.title_words)
