"""Resolves the scope in which a locator's position or row key applies, and finds a renamed scope again."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from locator_healer.core.observation import Element
from locator_healer.locators.constraints import Constraint, PathSegment, get_path_segments, is_text_constraint
from locator_healer.locators.model import Locator
from locator_healer.locators.page_index import PageIndex
from locator_healer.locators.row_keys import RowKeys, Token, list_tokens, measure_word_overlap
from locator_healer.matching.match_request import MatchRequest

_POSITION_SUBJECTS = ("nth", "position")
_NESTING_RELATIONS = ("descendant", "child")


@dataclass(frozen=True, slots=True)
class RowScope:
    """What the leading hops of a locator with a position or a row key match on the page."""

    refs: frozenset[int] | None = None
    """The elements that contain the target. None if the hops do not restrict it."""
    is_lost: bool = False
    """A leading hop matches nothing and was not found again, or the target's row key is on no element."""
    has_row_key: bool = False
    new_tokens: tuple[Token, ...] = ()
    """The tokens by which renamed hops were found again."""
    other_row_refs: frozenset[int] = frozenset()
    """Elements that have the target's own row key with another index."""
    sibling_position_refs: frozenset[int] | None = None
    """If the target's position counts siblings, as `:nth-child()` does, the elements at that position."""
    target_refs: frozenset[int] = frozenset()
    """What the unchanged last hop matches in the scope."""


def resolve_row_scope(
    question: MatchRequest, elements: Sequence[Element], *, is_scope_confirmed: bool
) -> RowScope | None:
    """Return None if the locator has neither a position nor a row key.

    `is_scope_confirmed` says that the runner matched the texts of the leading hops, which `elements` may truncate.
    """
    hops = get_path_segments(Locator(question.locator.steps[len(question.locator.frame.steps) :]))
    claims = [claim for hop in hops for claim in hop.constraints]
    has_position = any(claim.subject in _POSITION_SUBJECTS for claim in claims)
    if not has_position and not any(character.isdigit() for claim in claims for character in claim.value):
        return None
    resolver = _ScopeResolver(question, PageIndex(elements, question.dialect), hops)
    if not has_position and not any(map(resolver.row_keys.has_index, claims)):
        return None
    return resolver.resolve_scope(is_scope_confirmed=is_scope_confirmed)


class _ScopeResolver:
    def __init__(self, question: MatchRequest, page_index: PageIndex, hops: Sequence[PathSegment]) -> None:
        self.row_keys = RowKeys(page_index)
        self._page_index, self._hops, self._renames = page_index, hops, question.renames
        self._runner_scope = sorted(
            page_index.index_by_ref[ref] for ref in question.scope_refs or () if ref in page_index.index_by_ref
        )
        self._new_tokens: list[Token] = []

    def resolve_scope(self, *, is_scope_confirmed: bool) -> RowScope:
        *leading_hops, target_hop = self._hops
        scope = self._find_root()
        is_lost = is_row_lost = has_row_key = False
        for hop_index, hop in enumerate(leading_hops):
            has_index = any(map(self.row_keys.has_index, hop.constraints))
            has_row_key |= has_index
            matches = self._match_leading_hop(scope, hop_index)
            if not matches and is_scope_confirmed and any(map(_tests_content, hop.constraints)):
                return RowScope()
            if not matches:
                # A hop that follows the last position and has no index does not select the row.
                is_lost |= has_index or any(map(_has_position, self._hops[hop_index:]))
                is_row_lost |= has_index or _has_position(hop)
                continue
            # An element that is unique on the page does not depend on a wrapper that is gone.
            is_lost &= is_row_lost or len(self._page_index.match_segment(None, _remove_positions(hop))) != 1
            scope = matches
        sibling_positions = [claim for claim in target_hop.constraints if claim.subject == "position" and claim.value]
        other_rows, is_target_key_lost = self._find_other_rows(target_hop)
        is_nested = target_hop.relation in _NESTING_RELATIONS
        return RowScope(
            self._to_refs(scope) if scope is not None and is_nested else None,
            is_lost or is_target_key_lost,
            has_row_key or is_target_key_lost,
            tuple(self._new_tokens),
            self._to_refs(other_rows),
            self._to_refs(self._page_index.find_by_constraint(sibling_positions[0]) or ())
            if sibling_positions
            else None,
            self._to_refs(self._page_index.match_segment(scope, target_hop)),
        )

    def _find_root(self) -> Sequence[int] | None:
        """Return the element at which the chain starts, as it does for an alias or in Cypress's `within`."""
        named_claims = ([claim for claim in hop.constraints if not _tests_content(claim)] for hop in self._hops)
        is_hop_match = any(
            any(self._page_index.find_by_constraint(claim) is not None for claim in claims)
            and all(
                self._page_index.is_constraint_satisfied(claim, index)
                for claim in claims
                for index in self._runner_scope[:1]
            )
            for claims in named_claims
        )
        has_implicit_scopes = self._page_index.dialect.api.has_implicit_scopes
        return self._runner_scope if self._runner_scope and has_implicit_scopes and not is_hop_match else None

    def _match_leading_hop(self, scope: Sequence[int] | None, hop_index: int) -> Sequence[int]:
        hop = self._hops[hop_index]
        if any(claim.subject == "opaque" for claim in hop.constraints):
            return self._runner_scope
        matches = self._match_at_any_depth(scope, hop)
        # `top: 0px` may still match a pane after the rows have moved to a transform.
        if matches and (
            not any(map(self.row_keys.has_index, hop.constraints)) or self._find_targets(matches, hop_index)
        ):
            return matches
        return self._match_renamed_hop(scope, hop_index) or matches

    def _match_at_any_depth(self, scope: Sequence[int] | None, hop: PathSegment) -> Sequence[int]:
        matches = self._page_index.match_segment(scope, hop)
        if matches or hop.relation != "child" or all(claim.subject in ("tag", "position") for claim in hop.constraints):
            return matches
        return self._page_index.match_segment(scope, replace(hop, relation="descendant"))

    def _match_renamed_hop(self, scope: Sequence[int] | None, hop_index: int) -> Sequence[int]:
        """Return the hop's matches with one claim respelled, if the best respellings lead to the same targets."""
        hop = self._hops[hop_index]
        options = []
        for old_claim, new_token, overlap in self._list_respellings(scope, hop):
            claims = [new_token.to_constraint(claim) if claim is old_claim else claim for claim in hop.constraints]
            renamed_hop = replace(hop, constraints=tuple(claim for claim in claims if claim.subject != "tag"))
            if matches := self._match_at_any_depth(scope, renamed_hop):
                options.append((overlap, new_token, matches, self._find_targets(matches, hop_index)))
        if any(targets for *_, targets in options):
            options = [option for option in options if option[3]]
        # If the rest of the chain is broken too, the scope's text tells two containers apart.
        outcomes = {
            (targets, () if targets else tuple(self._page_index.elements[index].text for index in matches))
            for _, _, matches, targets in options
        }
        if len(outcomes) != 1:
            return []
        _, new_token, matches, _ = max(options, key=lambda option: option[0])
        if list(matches) != list(self._match_at_any_depth(scope, hop)):
            self._new_tokens.append(new_token)
        return matches

    def _list_respellings(
        self, scope: Sequence[int] | None, hop: PathSegment
    ) -> Iterator[tuple[Constraint, Token, float]]:
        """Yield each claim with a token that keeps its index or all its words, and the overlap of their words."""
        page_index = self._page_index
        containers = page_index.match_segment(
            scope, PathSegment("descendant" if hop.relation == "child" else hop.relation, ())
        )
        for claim in hop.constraints:
            if (old_token := self.row_keys.parse_constraint(claim)) is None:
                continue
            new_tokens: dict[Token, None] = {}
            for element_index in (index for index in containers if page_index.get_descendants(index)):
                for token in list_tokens(page_index.elements[element_index]):
                    if token not in new_tokens and self._is_respelling(claim, old_token, token, element_index):
                        new_tokens[token] = None
            yield from ((claim, token, measure_word_overlap(old_token, token)) for token in new_tokens)

    def _is_respelling(self, claim: Constraint, old_token: Token, token: Token, element_index: int) -> bool:
        if token.numbers != old_token.numbers:
            return False
        is_unchanged = (token.attribute, token.text) == (old_token.attribute, old_token.text)
        if old_token.numbers:
            return token == self.row_keys.find_renamed_token(claim, element_index) or (
                is_unchanged and not token.is_offset
            )
        if self._page_index.find_by_constraint(claim):  # only the hop's tag can have changed
            return is_unchanged
        return (old_token.text, token.text) in self._renames or frozenset() < old_token.words <= token.words

    def _find_targets(self, scope: Sequence[int], hop_index: int) -> tuple[int, ...]:
        """Return what the hops after `hop_index` match in `scope`, without their positions."""
        for hop in self._hops[hop_index + 1 :]:
            scope = self._page_index.match_segment(scope, _remove_positions(hop))
        return tuple(scope)

    def _find_other_rows(self, target_hop: PathSegment) -> tuple[list[int], bool]:
        """Return the elements with the target's row key and another index, and whether its own index is missing."""
        other_rows, is_key_lost = [], False
        for claim in target_hop.constraints:
            old_token = self.row_keys.parse_constraint(claim)
            if old_token is None or not old_token.numbers or self._page_index.find_by_constraint(claim):
                continue
            has_own_index: dict[int, bool] = defaultdict(bool)
            for element_index, element in enumerate(self._page_index.elements):
                for token in list_tokens(element):
                    if token.numbers and self.row_keys.is_related(old_token, token):
                        has_own_index[element_index] |= token.numbers == old_token.numbers
            if any(has_own_index.values()):
                other_rows += [element_index for element_index, is_own in has_own_index.items() if not is_own]
            else:
                is_key_lost = True
        return other_rows, is_key_lost

    def _to_refs(self, element_indices: Iterable[int]) -> frozenset[int]:
        return frozenset(self._page_index.elements[index].ref for index in element_indices)


def _has_position(hop: PathSegment) -> bool:
    return any(claim.subject in _POSITION_SUBJECTS for claim in hop.constraints)


def _remove_positions(hop: PathSegment) -> PathSegment:
    return replace(
        hop, constraints=tuple(claim for claim in hop.constraints if claim.subject not in _POSITION_SUBJECTS)
    )


def _tests_content(claim: Constraint) -> bool:
    return is_text_constraint(claim) or claim.subject == "has"
