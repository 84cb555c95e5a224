"""A chunk's blocks and light, from their bytes to NumPy arrays."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import lz4.block
import numpy as np
from numpy.typing import NDArray

from ._errors import ProtocolError
from ._packed import Reader
from ._space import Cell

Ids = NDArray[np.uint32]
Levels = NDArray[np.uint8]

# The four channels, each with two levels to a byte.
PackedLight = tuple[bytes, ...]

CELLS = 4096
_UNKNOWN_BLOCK = "a chunk or a delta names a block that the table does not have"
_UNIFORM_LIGHT = [bytes([level * 17]) * (CELLS // 2) for level in range(16)]

# By the bits of a slot, the slots in each byte as one wider number, so that a single `take` unpacks a chunk.
_SPREAD = {
    bits: (np.arange(256)[:, None] >> np.arange(0, 8, bits) & (1 << bits) - 1)
    .astype(np.uint8)
    .view(f"u{8 // bits}")
    .ravel()
    for bits in (1, 2, 4)
}


@dataclass(frozen=True, slots=True)
class Cells:
    """A chunk's blocks, at about a quarter of the size of its ids."""

    palette: Ids
    slots: NDArray[np.uint8] | NDArray[np.uint16] | None
    """By cell, `256y + 16z + x`. It is `None` if one block fills the chunk."""

    def ids(self) -> Ids:
        if self.slots is None:
            return np.full(CELLS, self.palette[0], np.uint32)
        return self.palette.take(self.slots)

    def id(self, index: int) -> int:
        return int(self.palette[0 if self.slots is None else self.slots[index]])


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class Chunk:
    """16 by 16 by 16 cells, as they were at one time. A change makes a new `Chunk`."""

    position: Cell
    """In chunks: cell `c` lies in chunk `c // 16`."""
    _version: int
    _cells: Cells
    _light_version: int = 0
    _light: PackedLight | None = None

    @property
    def ids(self) -> Ids:
        """A new array of its block ids, indexed `[x, y, z]`. `World.keys` names them."""
        return self._cells.ids().reshape(16, 16, 16).transpose(2, 0, 1)

    @property
    def uniform_id(self) -> int | None:
        """The block that fills it, if it is known to be all one. Air is 0."""
        return self._cells.id(0) if self._cells.slots is None else None

    @property
    def light(self) -> Levels | None:
        """A new array of its levels, indexed `[x, y, z, channel]`: sky, red, green, blue.

        `None` is not known, not dark.
        """
        if self._light is None:
            return None
        return _unpack(b"".join(self._light), 4).reshape(4, 16, 16, 16).transpose(3, 1, 2, 0)

    def __repr__(self) -> str:
        return f"<Chunk at {self.position}>"


def decode_cells(data: bytes, known_blocks: int) -> Cells:
    reader = Reader(data)
    codec = reader.byte()
    if codec > 1:
        raise ProtocolError("a chunk has an unknown codec")
    count = reader.uint() if codec else 1
    if codec and not 2 <= count <= CELLS:
        raise ProtocolError("a chunk's palette must have 2 to 4,096 entries")
    palette = [reader.uint(32) for _ in range(count)]
    if max(palette) >= known_blocks:
        raise ProtocolError(_UNKNOWN_BLOCK)
    if not codec:
        return Cells(np.array(palette, np.uint32), None)
    bits = 1 if count <= 2 else 2 if count <= 4 else 4 if count <= 16 else 8 if count <= 256 else 16
    packed = _decompress(reader.rest(), CELLS * bits // 8)
    slots = _unpack(packed, bits) if bits < 8 else np.frombuffer(packed, f"<u{bits // 8}")
    if count < 1 << bits and slots.max() >= count:
        raise ProtocolError("a cell names a slot beyond its chunk's palette")
    return Cells(np.array(palette, np.uint32), slots)


def delta_cells(delta: bytes, known_blocks: int) -> Iterator[tuple[int, int]]:
    """Each changed cell's index and its block id."""
    reader, index = Reader(delta), -1
    while reader:
        index += 1 + reader.uint()
        if index >= CELLS:
            raise ProtocolError("a delta names a cell beyond its chunk")
        block = reader.uint(32)
        if block >= known_blocks:
            raise ProtocolError(_UNKNOWN_BLOCK)
        yield index, block


def changed_cells(cells: Cells, changes: list[tuple[int, int]]) -> Cells:
    # Blocks that have gone stay in a palette, so it is made anew when it might grow too long.
    if cells.slots is None or len(cells.palette) + len(changes) > CELLS:
        cells = _compact(cells.ids())
    slot_of = {block: slot for slot, block in enumerate(cells.palette.tolist())}
    palette = cells.palette.tolist()
    for _, block in changes:
        if block not in slot_of:
            slot_of[block] = len(palette)
            palette.append(block)
    slots: NDArray[Any] = np.array(cells.slots, np.uint8 if len(palette) <= 256 else np.uint16)
    for index, block in changes:
        slots[index] = slot_of[block]
    return Cells(np.array(palette, np.uint32), slots)


def decode_light(data: bytes) -> PackedLight:
    reader, channels = Reader(data), list[bytes]()
    while reader or not channels:
        codec = reader.byte()
        if len(channels) == 4:
            raise ProtocolError("a chunk's light has more than four channels")
        if codec < 16:
            channels.append(_UNIFORM_LIGHT[codec])
        elif codec == 16 and channels:
            channels.append(channels[-1])
        elif codec == 17:
            channels.append(_decompress(reader.sized(), CELLS // 2))
        else:
            raise ProtocolError("a channel of light has an unknown codec")
    return (*channels, *[_UNIFORM_LIGHT[0]] * (4 - len(channels)))


def changed_light(light: PackedLight, delta: bytes) -> PackedLight:
    reader, channels = Reader(delta), [bytearray(channel) for channel in light]
    while reader:
        row, named, levels = reader.fixed("BB8s")
        if not 0 < named < 16:
            raise ProtocolError("a row of a light delta names no channel, or an unknown one")
        for number, channel in enumerate(channels):
            if named >> number & 1:
                channel[8 * row : 8 * row + 8] = levels
    return tuple(old if old == new else bytes(new) for old, new in zip(light, channels, strict=True))


def _compact(ids: Ids) -> Cells:
    palette, slots = np.unique(ids, return_inverse=True)
    return Cells(palette, slots.astype(np.uint16))


def _unpack(packed: bytes, bits: int) -> NDArray[np.uint8]:
    return _SPREAD[bits].take(np.frombuffer(packed, np.uint8)).view(np.uint8)


def _decompress(block: bytes, size: int) -> bytes:
    try:
        data: bytes = lz4.block.decompress(block, uncompressed_size=size)
    except lz4.block.LZ4BlockError:
        data = b""
    if len(data) != size:
        raise ProtocolError(f"an LZ4 block does not decompress to {size} bytes")
    return data
