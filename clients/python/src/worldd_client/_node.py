"""What a program can read of a node."""

from collections.abc import Mapping
from typing import Any

from ._grid import Structure
from ._space import Transform, Vec3, on_carrier, on_parent

# Carriers from different ticks can form a loop for a moment.
_MAX_ANCHORS = 256


class Node:
    """A thing that is not a block, such as a player, a mob or a ship.

    It follows the server while it is in `World.nodes`. One that comes again, also after a reconnect, is a new
    object with the same `id`.
    """

    def __init__(self, id: int, tick: int) -> None:
        self.id = id
        self.name = ""
        """Empty if it has none. A player's is in the trait "player"."""
        self.tags: tuple[str, ...] = ()
        self.owned = False
        """Whether this player owns it, and so sees and writes the fields that are its owner's."""
        self.structure: Structure | None = None
        """Its own blocks, if it has any."""
        self._traits: dict[str, dict[str, Any]] = {}
        # By the index of a trait that it has, the tick of each field.
        self._field_ticks: dict[int, list[int]] = {}
        self._entered = self._place_tick = tick
        self._local = Transform()
        self._anchor: Node | None = None
        self._is_child = False
        self._anchored: set[Node] = set()
        self._teleports = 0

    @property
    def traits(self) -> Mapping[str, Mapping[str, Any]]:
        """By trait and by field, the values that this player may see."""
        return self._traits

    @property
    def parent(self) -> "Node | None":
        return self._anchor if self._is_child else None

    @property
    def children(self) -> list["Node"]:
        """Those in view, oldest first."""
        return sorted((node for node in self._anchored if node._is_child), key=lambda node: node.id)

    @property
    def carrier(self) -> "Node | None":
        """The body that it rides."""
        return None if self._is_child else self._anchor

    @property
    def local_transform(self) -> Transform:
        """Where it is in the frame of its parent or carrier, or else in the world."""
        return self._local

    @property
    def transform(self) -> Transform:
        """Where it is in the world."""
        chain = [self]
        while (anchor := chain[-1]._anchor) and len(chain) <= _MAX_ANCHORS:
            chain.append(anchor)
        transform = chain.pop()._local
        for node in reversed(chain):
            transform = (on_parent if node._is_child else on_carrier)(transform, node._local)
        return transform

    @property
    def position(self) -> Vec3:
        """In the world. A walker's is the middle of its feet."""
        return self.transform.position

    def __repr__(self) -> str:
        return f"<Node {self.id} {self.name!r}>"

    def _put(self, local: Transform, anchor: "Node | None" = None, is_child: bool = False) -> None:
        if self._anchor:
            self._anchor._anchored.discard(self)
        if anchor:
            anchor._anchored.add(self)
        self._local, self._anchor, self._is_child = local, anchor, is_child
