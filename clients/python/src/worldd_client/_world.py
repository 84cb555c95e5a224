"""The mirror: a client's copy of what is in its view."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from types import MappingProxyType

import numpy as np

from . import _wire as wire
from . import events
from ._chunk import Chunk, Levels, changed_light, decode_cells, decode_light
from ._definitions import Definition, read_definitions
from ._errors import NotLoaded, ProtocolError
from ._grid import Emit, Grid, chunk_records, delta_records
from ._node import Node
from ._nodes import Nodes
from ._packed import Reader
from ._schema import Schemas
from ._space import Cell, Point, to_cell
from ._view import View, take_step

MAX_KEYS = 1 << 20


class World(Grid):
    """The chunks and nodes in view, as the server last told them. It changes at any `await`."""

    def __init__(self, emit: Emit) -> None:
        super().__init__([], emit, None)
        self._reset(Schemas(), 0)

    @property
    def keys(self) -> Sequence[str]:
        """The world's blocks by id. Ids hold until the next `Connected` event."""
        return tuple(self._keys)

    def id(self, key: str) -> int | None:
        """The id of one of the `keys`."""
        return self._ids.get(key)

    def definition(self, key: str) -> Definition | None:
        """The facts of one of the `keys`, if the client asked for `definitions`."""
        id = self._ids.get(key)
        return self._definitions[id] if id is not None and id < len(self._definitions) else None

    def light(self, cell: Point) -> tuple[int, int, int, int]:
        """The levels of sky, red, green and blue in a cell, each from 0 to 15."""
        cell = to_cell(cell)
        sky, red, green, blue = self.levels(cell, cell).ravel().tolist()
        return sky, red, green, blue

    def levels(self, corner: Point, opposite: Point) -> Levels:
        """A new array of a box's light, indexed `[x, y, z, channel]` from its lowest corner."""
        return self._gather(corner, opposite, (4,), np.uint8, _known_light)

    @property
    def nodes(self) -> Mapping[int, Node]:
        """By their ids, with the player's own."""
        return MappingProxyType(self._nodes.by_id)

    @property
    def player(self) -> Node | None:
        """The player's own node, which comes just after the login."""
        return self._nodes.by_id.get(self._nodes.own_id)

    def find(self, name: str) -> Node | None:
        """The node with a name. Of several, it is the oldest."""
        named = (node for node in self._nodes.by_id.values() if name and node.name == name)
        return min(named, key=lambda node: node.id, default=None)

    def tagged(self, tag: str) -> list[Node]:
        """The nodes that have a tag, oldest first."""
        return sorted((it for it in self._nodes.by_id.values() if tag in it.tags), key=lambda it: it.id)

    @property
    def schemas(self) -> Schemas:
        """The game's traits and commands."""
        return self._nodes.schemas

    def _reset(self, schemas: Schemas, own_id: int) -> None:
        self._chunks.clear()
        # A new list, because the structures of nodes that are gone still read the old one.
        self._keys, self._ids = ["air"], {"air": 0}
        self._definitions: list[Definition] = []
        self._unreadable: set[Cell] = set()
        self._view: View | None = None
        self._nodes = Nodes(schemas, own_id, self._keys, self._emit)

    def _missing(self) -> int | None:
        """How many chunks of the view have yet to come."""
        return self._view.chunk_count - len(self._chunks) - len(self._unreadable) if self._view else None

    def _add_keys(self, message: wire.Blocks) -> None:
        if message.first + len(message.keys) > MAX_KEYS:
            raise ProtocolError(f"the block table has over {MAX_KEYS} keys")
        if message.definitions and len(self._definitions) != message.first:
            raise ProtocolError("the block definitions have a gap or a repeat")
        for id, key in enumerate(message.keys, message.first):
            if self._ids.get(key, len(self._keys)) != id:
                raise ProtocolError("the block table has a gap or a repeat")
            if id == len(self._keys):
                self._ids[key] = id
                self._keys.append(key)
        self._definitions += read_definitions(message.definitions or [])

    def _set_view(self, message: wire.View) -> None:
        self._view = View((message.x, message.y, message.z), message.radius)
        reader, position = Reader(message.unload), (0, 0, 0)
        while reader:
            position = take_step(reader, position)
            self._unload(position)

    def _unload(self, position: Cell) -> None:
        self._unreadable.discard(position)
        if self._chunks.pop(position, None):
            self._emit(events.ChunkUnloaded(position))

    def _take_chunks(self, message: wire.Chunks) -> None:
        if not message.grid:
            self._add_chunks(message.data)
            self._add_light(message.light or b"")
        elif (node := self._nodes.by_id.get(message.grid)) and node.structure:
            node.structure._add_chunks(message.data)

    def _take_deltas(self, message: wire.Deltas) -> None:
        if not message.grid:
            self._apply_deltas(message.data)
            self._apply_light_deltas(message.light or b"")
        elif (node := self._nodes.by_id.get(message.grid)) and node.structure:
            node.structure._apply_deltas(message.data)

    def _add_chunks(self, data: bytes) -> None:
        for position, version, encoded in chunk_records(data):
            if not self._view or not self._view.contains(position):
                raise ProtocolError("a chunk lies outside the view")
            if not encoded:
                self._unload(position)
                self._unreadable.add(position)
                continue
            old, cells = self._chunks.get(position), decode_cells(encoded, len(self._keys))
            light = (old._light_version, old._light) if old else (0, None)
            self._chunks[position] = Chunk(position, version, cells, *light)
            self._unreadable.discard(position)
            self._emit(events.ChunkLoaded(position))

    def _add_light(self, data: bytes) -> None:
        for position, version, encoded in chunk_records(data):
            if not (old := self._chunks.get(position)):
                raise ProtocolError("light came before its chunk")
            self._chunks[position] = Chunk(position, old._version, old._cells, version, decode_light(encoded))
            if old._light:
                self._emit(events.LightChanged(position))

    def _apply_light_deltas(self, data: bytes) -> None:
        for position, old, new, delta in delta_records(data):
            chunk = self._chunks.get(position)
            if chunk and chunk._light and chunk._light_version == old:
                light = changed_light(chunk._light, delta)
                self._chunks[position] = replace(chunk, _light_version=new, _light=light)
                self._emit(events.LightChanged(position))


def _known_light(chunk: Chunk) -> Levels:
    if (light := chunk.light) is None:
        raise NotLoaded("there is no light in the mirror: connect with light=True, to a world that has it")
    return light
