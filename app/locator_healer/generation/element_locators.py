"""Generates the locators that describe one element, without checking that they are unique."""

import re
from collections.abc import Iterator, Sequence

from locator_healer.core.observation import Element
from locator_healer.generation.decorations import find_decorations, remove_decorations
from locator_healer.generation.text_matchers import (
    build_stable_attribute_condition,
    displays_selected_value,
    extract_stable_text,
    generate_text_matchers,
)
from locator_healer.locators.constraints import USER_FACING_ATTRIBUTES
from locator_healer.locators.model import (
    Contains,
    Css,
    GetBy,
    Locator,
    LocatorSteps,
    Pattern,
    QueryKind,
    Role,
    Text,
    TextMatcher,
    XPath,
)
from locator_healer.locators.page_index import PageIndex
from locator_healer.locators.stability import MAX_STABLE_TEXT_LENGTH, compute_stability, is_test_id_attribute
from locator_healer.locators.syntax.quoting import (
    escape_css_identifier,
    escape_regex,
    format_css_attribute,
    is_plain_identifier,
    quote_css_string,
    quote_xpath_string,
)
from locator_healer.locators.volatility import (
    extract_static_text,
    has_dynamic_text,
    has_volatile_value,
    is_generated_token,
    is_presentational_class,
    is_state_class,
)

NON_SEMANTIC_ROLES = ("", "generic", "none", "presentation", "paragraph")
_FIELD_TAGS = ("input", "select", "textarea")
_IDENTIFYING_ATTRIBUTES = (
    "name", "aria-label", "placeholder", "alt", "title", "for", "href", "action", "formcontrolname"
)  # fmt: skip
_STATE_ATTRIBUTES = ("checked", "disabled", "hidden", "open", "readonly", "selected", "style", "value")
_STATE_ATTRIBUTE_NAME = re.compile(
    r"state|status|active|selected|checked|open|focus|hover|disabled|highlight|expanded|pressed|current|busy|invalid"
    r"|hidden|load|ready"
)
_INCIDENTAL_ATTRIBUTE_NAME = re.compile(
    r"index|count|time|date|size|width|color|variant|orientation|side|align|theme|react|tabstop"
)
_MAX_CLASSES = 3


def generate_element_locators(
    page_index: PageIndex, element_index: int, old_texts: Sequence[str] = ()
) -> list[LocatorSteps]:
    """Return locators for the element, most stable first. `old_texts` are the texts that the old locator tested."""
    element = page_index.elements[element_index]
    locators = [
        *generate_test_id_locators(page_index, element),
        *_generate_semantic_locators(page_index, element, old_texts),
        *_generate_text_locators(page_index, element_index, old_texts),
    ]
    locators += [(Css(selector),) for selector in generate_css_selectors(element)]
    locators += _generate_adjacent_label_locators(page_index, element_index)
    locators += _generate_label_parent_locators(page_index, element_index)
    locators += _generate_icon_locators(page_index, element_index)
    locators += _generate_role_and_tag_locators(page_index, element)
    return sort_by_stability(page_index, locators)


def sort_by_stability(page_index: PageIndex, locators: Sequence[LocatorSteps]) -> list[LocatorSteps]:
    return sorted(
        dict.fromkeys(locators), key=lambda steps: -compute_stability(Locator(steps), page_index.dialect).score
    )


def generate_test_id_locators(page_index: PageIndex, element: Element) -> Iterator[LocatorSteps]:
    configured_attributes = page_index.dialect.test_id_attribute.split(",")
    for attribute in sorted(element.attributes, key=lambda name: name not in configured_attributes):
        value = element.attributes[attribute]
        if (
            is_test_id_attribute(attribute, page_index.dialect)
            and is_stable_value(value)
            and not is_state_attribute(attribute, value)
        ):
            if attribute in configured_attributes and page_index.dialect.api.supports_role_queries:
                yield (GetBy("test-id", Text(value, exact=True)),)
            yield (Css(format_css_attribute(attribute, value)),)


def generate_role_locators(
    page_index: PageIndex, element: Element, old_texts: Sequence[str] = ()
) -> Iterator[LocatorSteps]:
    if element.role not in NON_SEMANTIC_ROLES and element.name and page_index.dialect.api.supports_role_queries:
        decorations = find_decorations(page_index, page_index.index_by_ref[element.ref])
        matchers = generate_text_matchers(element.name, element, old_texts, decorations)
        for matcher in adapt_matchers_to_dialect(page_index, matchers, element.name):
            yield (Role(element.role, matcher),)


def adapt_matchers_to_dialect(
    page_index: PageIndex, matchers: Sequence[TextMatcher], full_text: str
) -> list[TextMatcher]:
    """Return `matchers` for `full_text`. Where queries compare full texts, a substring becomes a pattern."""
    if page_index.dialect.api.queries_match_substrings:
        return list(matchers)

    def adapt_matcher(matcher: TextMatcher) -> TextMatcher:
        if not isinstance(matcher, Text):
            return matcher
        return Text(full_text, exact=True) if matcher.value == full_text else Pattern(escape_regex(matcher.value))

    return list(dict.fromkeys(map(adapt_matcher, matchers)))


def build_text_selector(page_index: PageIndex, selector: str, text: str) -> Css:
    """Return a CSS step for the elements that match `selector` and contain `text`."""
    return Css(f"{selector}:{page_index.dialect.api.has_text_pseudo_class}({quote_css_string(text)})")


def generate_css_selectors(element: Element) -> Iterator[str]:
    """Yield selectors by id, attribute and class, excluding test ids."""
    tag = escape_css_identifier(element.tag)
    attributes = element.attributes
    if is_stable_value(element_id := attributes.get("id", "")):
        yield f"#{element_id}" if is_plain_identifier(element_id) else format_css_attribute("id", element_id)
    for name in _IDENTIFYING_ATTRIBUTES:
        if is_stable_value(value := attributes.get(name, "")) and not re.search(r"=(&|$)|^#?$|^\w+:$", value):
            operator, stable_value = (
                build_stable_attribute_condition(value, element) if name in USER_FACING_ATTRIBUTES else ("=", value)
            )
            if stable_value:
                yield tag + format_css_attribute(name, stable_value, operator)
            if operator != "=" and not has_volatile_value(value):
                yield tag + format_css_attribute(name, value)
    for name, value in attributes.items():
        if name.startswith("data-") and _is_identifying_data_attribute(name, value):
            yield tag + format_css_attribute(name, value)
    yield from (f".{name}" for name in _list_distinctive_classes(element))
    if attributes.get("type") not in (None, "button", "text") and element.tag in ("input", "button"):
        yield tag + format_css_attribute("type", attributes["type"])


def generate_xpath_expressions(page_index: PageIndex, element_index: int) -> Iterator[str]:
    """Yield replacements for an old locator that uses XPath."""
    element = page_index.elements[element_index]
    attribute_names = sorted(element.attributes, key=lambda name: not is_test_id_attribute(name, page_index.dialect))
    for name in attribute_names:
        value = element.attributes[name]
        is_identifying = is_test_id_attribute(name, page_index.dialect) or name in ("id", *_IDENTIFYING_ATTRIBUTES)
        if is_identifying and is_stable_value(value) and not has_dynamic_text(value):
            yield f"//{element.tag}[@{name}={quote_xpath_string(value)}]"
    if stable_text := extract_stable_text(element.text, element):
        predicate_template = "normalize-space()={}" if stable_text == element.text else "contains(., {})"
        yield f"//{element.tag}[{predicate_template.format(quote_xpath_string(stable_text))}]"


def _list_distinctive_classes(element: Element) -> list[str]:
    """Return the longest first, because a variant's class usually extends its component's class."""
    classes = [name for name in element.classes if is_plain_identifier(name) and is_distinctive_class(name)]
    return sorted(classes, key=len, reverse=True)[:_MAX_CLASSES]


def is_distinctive_class(name: str) -> bool:
    return not is_generated_token(name) and not is_presentational_class(name)


def is_state_attribute(attribute: str, value: str) -> bool:
    if attribute == "class":
        return any(map(is_state_class, value.split()))
    return attribute in _STATE_ATTRIBUTES or (
        attribute.startswith(("data-", "aria-")) and bool(_STATE_ATTRIBUTE_NAME.search(attribute))
    )


def is_stable_value(value: str) -> bool:
    """Return whether a locator may test `value`. The page collector replaces a possible secret with `*`."""
    return 0 < len(value) <= 2 * MAX_STABLE_TEXT_LENGTH and "*" not in value and not is_generated_token(value)


def _is_identifying_data_attribute(name: str, value: str) -> bool:
    if is_state_attribute(name, value) or _INCIDENTAL_ATTRIBUTE_NAME.search(name):
        return False
    return (
        is_stable_value(value)
        and not is_generated_token(name)
        and value not in ("true", "false")
        and not value.isdigit()
    )


def _generate_semantic_locators(
    page_index: PageIndex, element: Element, old_texts: Sequence[str]
) -> Iterator[LocatorSteps]:
    def generate_queries(kind: QueryKind, text: str) -> Iterator[LocatorSteps]:
        if text and page_index.dialect.api.supports_role_queries:
            matchers = generate_text_matchers(text, element, old_texts)
            yield from ((GetBy(kind, matcher),) for matcher in adapt_matchers_to_dialect(page_index, matchers, text))

    # The label is preferred for a form field, and the role for any other element.
    if element.tag in _FIELD_TAGS:
        yield from generate_queries("label", element.label)
    if element.label or element.name != element.attributes.get("placeholder"):
        yield from generate_role_locators(page_index, element, old_texts)
    yield from generate_queries("label", element.label)
    yield from generate_queries("placeholder", element.attributes.get("placeholder", ""))
    yield from generate_queries("alt", element.attributes.get("alt", ""))
    yield from generate_queries("title", element.attributes.get("title", ""))


def _generate_text_locators(
    page_index: PageIndex, element_index: int, old_texts: Sequence[str]
) -> Iterator[LocatorSteps]:
    element = page_index.elements[element_index]
    displays_input = element.editable or element.tag in ("select", "textarea") or displays_selected_value(element)
    if not element.text or element.tag in ("html", "body") or displays_input:
        return
    tag = escape_css_identifier(element.tag)
    selectors = [tag, *(f".{name}" for name in _list_distinctive_classes(element)[:1])]
    if explicit_role := element.attributes.get("role"):
        selectors.insert(0, format_css_attribute("role", explicit_role))
    # Browsers and runners join the texts of several elements differently, so only one leaf's text is used.
    leaves = list(page_index.find_text_leaves(element_index))
    decorations = find_decorations(page_index, element_index)
    leaf_texts = [page_index.elements[leaf].text for leaf in leaves]
    labels = [text for text in leaf_texts if text not in decorations and extract_static_text(text)]
    text = (labels or leaf_texts)[0] if len(leaves) > 1 else element.text
    matchers = generate_text_matchers(text, element, old_texts, decorations)
    substrings = [matcher.value for matcher in matchers if isinstance(matcher, Text) and not matcher.exact]
    is_stable_text = Text(text, exact=True) in matchers
    api = page_index.dialect.api
    if api.supports_contains:
        yield from ((Contains(Text(substring), selector),) for substring in substrings for selector in selectors)
        if is_stable_text:
            yield (Contains(Pattern(f"^{escape_regex(text)}$"), selectors[0]),)
    elif leaves == [element_index]:
        yield from ((GetBy("text", matcher),) for matcher in matchers)
    yield from (
        (build_text_selector(page_index, selector, substring),) for substring in substrings for selector in selectors
    )
    is_short_leaf = leaves == [element_index] and len(text) <= MAX_STABLE_TEXT_LENGTH
    if api.exact_text_pseudo_class and is_short_leaf and is_stable_text:
        yield (Css(f"{selectors[0]}:{api.exact_text_pseudo_class}({quote_css_string(text)})"),)


def _generate_adjacent_label_locators(page_index: PageIndex, element_index: int) -> Iterator[LocatorSteps]:
    """Yield locators that use the adjacent text, and so do not depend on the element's own content."""
    element = page_index.elements[element_index]
    tag = escape_css_identifier(element.tag)
    api = page_index.dialect.api
    for ancestor in (page_index.elements[index] for index in page_index.get_ancestors(element_index)[:2]):
        if ancestor.tag == "label" and api.supports_contains and (text := extract_stable_text(element.label, ancestor)):
            yield Contains(Text(text), "label"), Css(tag)
    for previous_index in page_index.get_related_elements(element_index, "previous"):
        if not _is_label_for(page_index, previous_index, element):
            continue
        label = page_index.elements[previous_index]
        label_tag = escape_css_identifier(label.tag)
        if api.next_sibling_step:
            yield api.build_label_query(label.text, label_tag), api.next_sibling_step
        elif api.exact_text_pseudo_class and not page_index.child_indexes[previous_index]:
            sibling_selector = tag if element.tag in _FIELD_TAGS else "*"
            yield (Css(f":{api.exact_text_pseudo_class}({quote_css_string(label.text)}) + {sibling_selector}"),)
        label_step = build_text_selector(page_index, label_tag, label.text)
        yield (Css(f"{label_step.selector} + {tag}"),)
    has_stable_label = element.adjacent_label and not has_dynamic_text(element.adjacent_label)
    is_field_or_value = element.tag in _FIELD_TAGS or not element.clickable
    if has_stable_label and is_field_or_value and api.supports_xpath and not element.in_shadow:
        quoted_label = quote_xpath_string(element.adjacent_label)
        yield (XPath(f"//text()[normalize-space()={quoted_label}]/following::{element.tag}[1]"),)


def _generate_label_parent_locators(page_index: PageIndex, element_index: int) -> Iterator[LocatorSteps]:
    """Yield locators that select a container of a label and a value as the label's parent."""
    first_child, *other_children = page_index.child_indexes[element_index] or [element_index]
    if (
        other_children
        and not page_index.child_indexes[first_child]
        and _is_label_for(page_index, first_child, page_index.elements[other_children[0]])
    ):
        label = page_index.elements[first_child]
        api = page_index.dialect.api
        yield api.build_label_query(label.text, escape_css_identifier(label.tag)), api.parent_step


def _is_label_for(page_index: PageIndex, candidate_index: int, element: Element) -> bool:
    """Return whether the candidate labels `element`. A preceding list item or cell of the same kind is data."""
    candidate = page_index.elements[candidate_index]
    is_same_kind = (
        candidate.tag == element.tag
        and candidate.classes == element.classes
        and candidate.tag not in ("span", "div", "p")
    )
    subtree = (
        page_index.elements[member]
        for member in (candidate_index, *page_index.get_related_elements(candidate_index, "descendant"))
    )
    has_control = candidate.tag != "label" and any(member.clickable for member in subtree)
    return 0 < len(candidate.text) <= MAX_STABLE_TEXT_LENGTH and not (
        has_dynamic_text(candidate.text) or is_same_kind or has_control
    )


def _generate_icon_locators(page_index: PageIndex, element_index: int) -> Iterator[LocatorSteps]:
    """Yield locators that identify a control without text by its icon."""
    element = page_index.elements[element_index]
    label = remove_decorations(element.name or element.text, find_decorations(page_index, element_index))
    if not element.clickable or extract_static_text(label):
        return
    for icon in (page_index.elements[descendant] for descendant in page_index.get_descendants(element_index)[:3]):
        test_id_selectors = (
            step.selector for (step,) in generate_test_id_locators(page_index, icon) if isinstance(step, Css)
        )
        for selector in (*test_id_selectors, *generate_css_selectors(icon)):
            yield (Css(f"{escape_css_identifier(element.tag)}:has({selector})"),)


def _generate_role_and_tag_locators(page_index: PageIndex, element: Element) -> Iterator[LocatorSteps]:
    if element.role not in NON_SEMANTIC_ROLES and page_index.dialect.api.supports_role_queries:
        level = re.fullmatch(r"h([1-6])", element.tag)
        yield (Role(element.role, states=(("level", int(level[1])),) if level and element.role == "heading" else ()),)
    if element.tag not in ("div", "span"):
        yield (Css(escape_css_identifier(element.tag)),)
