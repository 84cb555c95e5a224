"""The blocks of the world or of a structure."""

import itertools
import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from types import MappingProxyType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import events
from ._chunk import Chunk, Ids, changed_cells, decode_cells, delta_cells
from ._errors import NotLoaded
from ._packed import Reader
from ._space import Cell, Point, to_box, to_cell
from ._view import take_step

Emit = Callable[[events.Event], None]

MAX_BOX_CELLS = 1 << 27


class Grid:
    """Cells that hold blocks. A box is given by two opposite corners, and includes both."""

    def __init__(self, keys: list[str], emit: Emit, node: int | None) -> None:
        self._keys = keys
        self._emit = emit
        self._node = node
        self._chunks: dict[Cell, Chunk] = {}

    @property
    def chunks(self) -> Mapping[Cell, Chunk]:
        """By their positions. It changes at any `await`."""
        return MappingProxyType(self._chunks)

    def block(self, cell: Point) -> str:
        """The key of the block in a cell. One that is not in the mirror raises `NotLoaded`."""
        x, y, z = to_cell(cell)
        chunk = self._chunk((x >> 4, y >> 4, z >> 4))
        return self._keys[chunk._cells.id((y & 15) << 8 | (z & 15) << 4 | x & 15) if chunk else 0]

    def ids(self, corner: Point, opposite: Point) -> Ids:
        """A new array of a box's block ids, indexed `[x, y, z]` from its lowest corner."""
        return self._gather(corner, opposite, (), np.uint32, lambda chunk: chunk.ids)

    def _chunk(self, position: Cell) -> Chunk | None:
        """`None` if it is known to be air."""
        try:
            return self._chunks[position]
        except KeyError:
            raise NotLoaded(f"the chunk at {position} is not in the mirror") from None

    def _gather(
        self,
        corner: Point,
        opposite: Point,
        depth: tuple[int, ...],
        dtype: type[np.generic],
        read: Callable[[Chunk], NDArray[Any]],
    ) -> NDArray[Any]:
        spans = list(zip(*to_box(corner, opposite), strict=True))
        shape = [high - low + 1 for low, high in spans]
        if math.prod(shape) > MAX_BOX_CELLS:
            raise ValueError(f"a box of {math.prod(shape)} cells is over the limit of {MAX_BOX_CELLS}")
        out = np.zeros((*shape, *depth), dtype)
        for x, y, z in itertools.product(*(_overlaps(low, high) for low, high in spans)):
            if chunk := self._chunk((x[0], y[0], z[0])):
                out[x[1], y[1], z[1]] = read(chunk)[x[2], y[2], z[2]]
        return out

    def _apply_deltas(self, data: bytes) -> None:
        for position, old, new, delta in delta_records(data):
            chunk = self._chunks.get(position)
            # Otherwise an unload or a newer copy has overtaken the delta.
            if chunk and chunk._version == old:
                changes = list(delta_cells(delta, len(self._keys)))
                self._chunks[position] = replace(
                    chunk, _version=new, _cells=changed_cells(chunk._cells, changes)
                )
                x, y, z = (16 * axis for axis in position)
                for index, block in changes:
                    cell = x + (index & 15), y + (index >> 8), z + (index >> 4 & 15)
                    self._emit(events.BlockChanged(cell, self._keys[block], self._node))


class Structure(Grid):
    """A node's own blocks, in the node's frame. Once it is whole, a cell outside its `chunks` is air."""

    _is_whole = False

    @property
    def is_whole(self) -> bool:
        """Whether all of its chunks have come."""
        return self._is_whole

    def _chunk(self, position: Cell) -> Chunk | None:
        return self._chunks.get(position) if self._is_whole else super()._chunk(position)

    def _add_chunks(self, data: bytes) -> None:
        for position, version, encoded in chunk_records(data):
            self._chunks[position] = Chunk(position, version, decode_cells(encoded, len(self._keys)))
            self._emit(events.ChunkLoaded(position, self._node))


def chunk_records(data: bytes) -> Iterator[tuple[Cell, int, bytes]]:
    reader, position = Reader(data), (0, 0, 0)
    while reader:
        position = take_step(reader, position)
        yield position, reader.uint(), reader.sized()


def delta_records(data: bytes) -> Iterator[tuple[Cell, int, int, bytes]]:
    reader = Reader(data)
    while reader:
        yield take_step(reader), reader.uint(), reader.uint(), reader.sized()


def _overlaps(low: int, high: int) -> Iterator[tuple[int, slice, slice]]:
    """Each chunk that a span of one axis meets, and their common part, in the span and in the chunk."""
    for chunk in range(low >> 4, (high >> 4) + 1):
        start, end = max(low, 16 * chunk), min(high + 1, 16 * chunk + 16)
        yield chunk, slice(start - low, end - low), slice(start - 16 * chunk, end - 16 * chunk)
