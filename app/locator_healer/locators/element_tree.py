"""Observed elements as a tree. An element is identified by its index in document order."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from locator_healer.core.observation import Element


class ElementTree:
    def __init__(self, elements: Sequence[Element]) -> None:
        self.elements = elements
        self.index_by_ref = {element.ref: index for index, element in enumerate(elements)}
        self.parent_indexes = [
            None if element.parent is None else self.index_by_ref.get(element.parent) for element in elements
        ]
        self.child_indexes: dict[int | None, list[int]] = defaultdict(list)
        self.last_descendant_indexes = list(range(len(elements)))
        for index, parent_index in enumerate(self.parent_indexes):
            self.child_indexes[parent_index].append(index)
        for index in reversed(range(len(elements))):
            if (parent_index := self.parent_indexes[index]) is not None:
                last_indexes = self.last_descendant_indexes
                last_indexes[parent_index] = max(last_indexes[parent_index], last_indexes[index])

    def iter_ancestors(self, element_index: int) -> Iterator[int]:
        """Yield the indexes of the element's ancestors, nearest first."""
        while (parent_index := self.parent_indexes[element_index]) is not None:
            yield parent_index
            element_index = parent_index

    def get_descendants(self, element_index: int) -> range:
        return range(element_index + 1, self.last_descendant_indexes[element_index] + 1)

    def contains_element(self, outer_index: int, inner_index: int) -> bool:
        """Return whether `inner_index` is `outer_index` or one of its descendants."""
        return outer_index <= inner_index <= self.last_descendant_indexes[outer_index]
