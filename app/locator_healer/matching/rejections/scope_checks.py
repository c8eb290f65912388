"""The best candidate is not where the test looks, or cannot be reached."""

from locator_healer.core.observation import Element
from locator_healer.matching.element_properties import describe_element, is_dialog
from locator_healer.matching.features import Feature
from locator_healer.matching.rejections.match_context import MatchContext, describe_missing_element
from locator_healer.matching.target_description import DIALOG_WORDS

_CONTAINER_TAGS = ("form", "fieldset", "section", "article", "table", "tr", "li", "dialog")
_ACTIONS_WITHOUT_VISIBILITY_CHECK = ("setinputfiles", "selectfile", "attachfile", "dispatchevent")


def check_preexisting_element(match_context: MatchContext) -> str:
    if match_context.best_candidate.candidate.similar_element is None:
        return ""
    nearest = f"The nearest match, {describe_element(match_context.element)}, already existed in the baseline."
    return f"{describe_missing_element(match_context.target)} {nearest}"


def check_missing_dialog(match_context: MatchContext) -> str:
    """The button that opens a dialog often reads like the one that confirms it."""
    if not any(head.is_dialog for head in match_context.target.broken_scopes) or match_context.get_feature(
        Feature.IN_DIALOG
    ):
        return ""
    page, element = match_context.page, match_context.element
    if any(map(is_dialog, page.get_element_path(element))) or not DIALOG_WORDS.isdisjoint(
        page.get_context_words(element)
    ):
        return ""
    return "The locator is scoped to a dialog, and no open dialog contains such an element."


def check_different_container(match_context: MatchContext) -> str:
    """The form or row in which the test looks is still there, and the match is in another like it."""
    if not match_context.get_feature(Feature.OUT_OF_SCOPE) or not match_context.is_related:
        return ""
    scopes = [
        match_context.page.elements_by_ref[ref]
        for ref in match_context.target.scope_refs or ()
        if ref in match_context.page.elements_by_ref
    ]
    around = {holder.ref for scope in scopes for holder in match_context.page.iter_ancestors(scope)}
    kinds = set(filter(None, map(_get_container_kind, scopes)))
    for holder in match_context.page.iter_ancestors(match_context.element):
        if holder.ref not in around and _get_container_kind(holder) in kinds:
            nearest = f"The nearest match, {describe_element(match_context.element)}, is in another <{holder.tag}>."
            return f"{describe_missing_element(match_context.target)} {nearest}"
    return ""


def check_actionability(match_context: MatchContext) -> str:
    wanted, page, element = match_context.target, match_context.page, match_context.element
    action = wanted.request.action.lower()
    acts = wanted.request.kind == "action" and action not in _ACTIONS_WITHOUT_VISIBILITY_CHECK
    if not element.visible and (acts or "visible" in action):
        state = "is hidden"
    elif acts and not element.enabled and action != "hover":
        state = "is disabled"
    elif acts and (page.find_control(element) or element).covered:
        state = "is covered by a dialog or another layer"
    elif not element.exposed and (page.open_dialog or (wanted.descriptor.role and wanted.is_satisfied_by(element))):
        state = "is behind a dialog" if page.open_dialog else "is hidden from assistive technology"
    else:
        return ""
    return f"The best match, {describe_element(element)}, {state}."


def _get_container_kind(element: Element) -> tuple[str, ...]:
    if element.tag in _CONTAINER_TAGS:
        return (element.tag,)
    marks = element.role or element.attributes.get("class", "")
    return (element.tag, marks) if marks else ()
