"""Takes in what the server says of nodes."""

from . import events
from ._errors import ProtocolError
from ._grid import Emit, Structure
from ._node import Node
from ._packed import Reader
from ._places import FieldValue, Place, movement_entries, take_field, take_place
from ._schema import Schemas
from ._values import decode_value
from ._view import take_step
from ._walker import Body

_ENTER, _LEAVE, _PLACE, _LABELS, _OWNED, _TRAIT, _FIELD, _BLOCKS, _WRITTEN = range(9)


class Nodes:
    """The nodes of one epoch."""

    def __init__(self, schemas: Schemas, own_id: int, keys: list[str], emit: Emit) -> None:
        self.schemas = schemas
        self.own_id = own_id
        self.by_id: dict[int, Node] = {}
        self.tick = 0
        self.written = 0
        """How many of the client's writes the values take in."""
        self._by_handle: dict[int, Node] = {}
        self._frames = 0
        self._body: Body | None = None
        self._keys = keys
        self._emit = emit

    def take_records(self, tick: int, data: bytes) -> None:
        self.tick, self._frames = max(self.tick, tick), self._frames + 1
        # A node's records come together, and make one event.
        reader, announced = Reader(data), None
        while reader:
            kind = reader.byte()
            if kind > _WRITTEN:
                raise ProtocolError(f"there is no node record of kind {kind}")
            if kind == _WRITTEN:
                self.written = reader.uint()
                continue
            handle = reader.uint(32)
            if kind == _ENTER:
                announced = self._enter(handle, reader.uint(), take_place(reader, tick), tick)
            elif kind == _LEAVE:
                self._leave(handle)
            elif (node := self._change(kind, handle, reader, tick)) and node is not announced:
                announced = node
                self._emit(events.NodeChanged(node))
        self._place_own()

    def take_movement(self, tick: int, data: bytes) -> None:
        self.tick, reader = max(self.tick, tick), Reader(data)
        if not reader:
            return
        frames_before, center = reader.uint(), take_step(reader)
        if frames_before > self._frames:
            return
        for handle, entry in movement_entries(reader, center, tick):
            if not (node := self._named(handle, tick)):
                continue
            if isinstance(entry, Place):
                self._move(node, entry, tick, is_record=False)
            elif self._set_field(node, entry, tick):
                self._emit(events.NodeChanged(node))

    def follow(self, body: Body) -> None:
        """The server leaves out the movement of the player's own node, so it goes where their body does."""
        self._body = body
        self._place_own()

    def _place_own(self) -> None:
        node, body = self.by_id.get(self.own_id), self._body
        if node and body and not node.parent:
            carrier = self.by_id.get(body.carrier or 0)
            node._put(body._local if carrier else body.transform, carrier)

    def _named(self, handle: int, tick: int) -> Node | None:
        """The node that a message of that tick means."""
        node = self._by_handle.get(handle)
        return node if node and node._entered <= tick else None

    def _held(self, handle: int) -> Node:
        if handle not in self._by_handle:
            raise ProtocolError("a record names a node that has not entered")
        return self._by_handle[handle]

    def _anchor(self, place: Place) -> Node | None:
        return None if place.anchor is None else self._held(place.anchor)

    def _enter(self, handle: int, id: int, place: Place, tick: int) -> Node:
        if handle in self._by_handle or id in self.by_id:
            raise ProtocolError("a node entered twice")
        node = Node(id, tick)
        node._put(place.transform, self._anchor(place), place.is_child)
        node._teleports = place.teleports
        self._by_handle[handle] = self.by_id[id] = node
        self._emit(events.NodeAppeared(node))
        return node

    def _leave(self, handle: int) -> None:
        node = self._held(handle)
        for stranded in (*node._anchored, node):
            stranded._put(stranded.transform)
        del self._by_handle[handle], self.by_id[node.id]
        self._emit(events.NodeRemoved(node))

    def _change(self, kind: int, handle: int, reader: Reader, tick: int) -> Node | None:
        """Returns the node, if more than its place has changed."""
        if kind == _FIELD:
            value, named = take_field(reader), self._named(handle, tick)
            return named if named and self._set_field(named, value, tick) else None
        node = self._held(handle)
        if kind == _PLACE:
            place, parent = take_place(reader, tick), node.parent
            self._anchor(place)
            self._move(node, place, tick, is_record=True)
            return None if node.parent is parent else node
        if kind == _LABELS:
            node.name, node.tags = reader.text(), tuple(reader.text() for _ in range(reader.uint()))
        elif kind == _OWNED:
            node.owned = bool(reader.byte())
        elif kind == _TRAIT:
            self._set_trait(node, reader.byte(), bool(reader.byte()), tick)
        else:
            self._set_blocks(node, reader.byte())
        return node

    def _move(self, node: Node, place: Place, tick: int, *, is_record: bool) -> None:
        anchor = None if place.anchor is None else self._named(place.anchor, tick)
        if place.anchor is not None and not anchor:
            return
        is_adopted = node.parent is not (anchor if place.is_child else None)
        if not is_record if is_adopted else tick < node._place_tick:
            return
        node._place_tick = tick
        if node.id == self.own_id and not (is_adopted or place.is_child):
            return
        has_moved = (node._local, node._anchor) != (place.transform, anchor)
        is_teleport = place.teleports != node._teleports or (place.was_teleported and has_moved)
        node._put(place.transform, anchor, place.is_child)
        node._teleports = place.teleports
        if has_moved or is_teleport:
            self._emit(events.NodeMoved(node, is_teleport))

    def _set_trait(self, node: Node, index: int, is_present: bool, tick: int) -> None:
        if index >= len(self.schemas.traits):
            raise ProtocolError("a node has a trait that was not announced")
        schema = self.schemas.traits[index]
        values = node._traits.pop(schema.name, {})
        ticks = node._field_ticks.pop(index, [0] * len(schema.fields))
        if is_present:
            # A datagram may have brought a later value.
            later = [field.name for field, then in zip(schema.fields, ticks, strict=True) if then > tick]
            node._traits[schema.name] = {name: values[name] for name in later if name in values}
            node._field_ticks[index] = [max(then, tick) for then in ticks]

    def _set_field(self, node: Node, told: FieldValue, tick: int) -> bool:
        """Returns whether that made a difference."""
        ticks = node._field_ticks.get(told.trait, [])
        if told.field >= len(ticks) or tick < ticks[told.field]:
            return False
        trait = self.schemas.traits[told.trait]
        field, values = trait.fields[told.field], node._traits.setdefault(trait.name, {})
        value = decode_value(field.kind, told.data)
        differs = field.name not in values or values[field.name] != value
        ticks[told.field], values[field.name] = tick, value
        return differs

    def _set_blocks(self, node: Node, state: int) -> None:
        if state > 2:
            raise ProtocolError("a node's blocks are in a state that means nothing")
        if state == 0:
            node.structure = None
            return
        if state == 1 or not node.structure:
            node.structure = Structure(self._keys, self._emit, node.id)
        node.structure._is_whole = state == 2
