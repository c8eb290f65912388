"""Expands a frame snapshot, which references unchanged subtrees of earlier snapshots, into a flat list of nodes."""

import json
from dataclasses import dataclass
from typing import Any

from locator_healer.core.errors import InputError
from locator_healer.traces.model import FrameSnapshot, Trace
from locator_healer.traces.reader import get_member_name

MAX_NODES = 500_000
MAX_CHARACTERS = 64 << 20
"""References let a small trace describe a huge page."""

type SnapshotNode = tuple[int, str] | tuple[int, str, dict[str, str]]
"""The index of the parent node, followed by either a text or a tag and its attributes."""


@dataclass(frozen=True, slots=True)
class SnapshotDocument:
    doctype: bool
    nodes: list[SnapshotNode]
    styles: dict[str, str]
    """Maps the URL of each style sheet that a script modified to the archive member with its content."""


def expand_snapshot(trace: Trace, snapshot: FrameSnapshot) -> SnapshotDocument:
    try:
        return _SnapshotExpander(trace.frames[snapshot.frame]).expand_document(snapshot.index)
    except LookupError, TypeError, ValueError, AttributeError, RecursionError:
        raise InputError(f"A snapshot in the trace {trace.path.name} is corrupt: upload it again.") from None


class _SnapshotExpander:
    def __init__(self, history: list[FrameSnapshot]) -> None:
        self._history = history
        self._parsed: dict[int, Any] = {}
        self._referable_nodes: dict[int, list[Any]] = {}

    def expand_document(self, snapshot_index: int) -> SnapshotDocument:
        return SnapshotDocument(
            bool(self._parse_snapshot(snapshot_index).get("doctype")),
            self._expand_nodes(snapshot_index),
            self._resolve_styles(snapshot_index),
        )

    def _parse_snapshot(self, snapshot_index: int) -> Any:
        if snapshot_index < 0:
            raise IndexError(snapshot_index)
        if snapshot_index not in self._parsed:
            self._parsed[snapshot_index] = json.loads(self._history[snapshot_index].event)["snapshot"]
        return self._parsed[snapshot_index]

    def _list_referable_nodes(self, snapshot_index: int) -> list[Any]:
        """Return the nodes that the snapshot itself defines, in the post-order in which references index them."""
        if snapshot_index not in self._referable_nodes:
            nodes, stack = [], [self._parse_snapshot(snapshot_index)["html"]]
            while stack:
                node = stack.pop()
                if isinstance(node, str):
                    nodes.append(node)
                elif isinstance(node[0], str):
                    nodes.append(node)
                    stack.extend(node[2:])
            self._referable_nodes[snapshot_index] = nodes[::-1]
        return self._referable_nodes[snapshot_index]

    def _expand_nodes(self, root_index: int) -> list[SnapshotNode]:
        nodes: list[SnapshotNode] = []
        character_count = 0
        stack = [(self._parse_snapshot(root_index)["html"], root_index, -1)]
        while stack:
            node, snapshot_index, parent = stack.pop()
            if not isinstance(node, str) and not isinstance(node[0], str):
                offset, index = node[0]
                snapshot_index -= offset
                node = self._list_referable_nodes(snapshot_index)[index]
            if isinstance(node, str):
                nodes.append((parent, node))
                character_count += len(node)
            else:
                attributes = {str(name): str(value) for name, value in (node[1] if len(node) > 1 else {}).items()}
                stack.extend((child, snapshot_index, len(nodes)) for child in reversed(node[2:]))
                nodes.append((parent, node[0], attributes))
                character_count += len(node[0]) + sum(len(name) + len(value) for name, value in attributes.items())
            if len(nodes) + len(stack) > MAX_NODES or character_count > MAX_CHARACTERS:
                raise InputError(f"The page is over the limit of {MAX_NODES:,} nodes or {MAX_CHARACTERS >> 20} MB.")
        return nodes

    def _resolve_styles(self, snapshot_index: int) -> dict[str, str]:
        styles = {}
        for override in self._parse_snapshot(snapshot_index).get("resourceOverrides", ()):
            referenced_overrides = self._parse_snapshot(snapshot_index - override.get("ref", 0))["resourceOverrides"]
            member_names = (get_member_name(other) for other in referenced_overrides if other["url"] == override["url"])
            styles[str(override["url"])] = next(member_names, "")
        return styles
