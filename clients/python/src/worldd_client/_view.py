"""The extent of the world, and the ball of chunks that a client is sent."""

import math
from dataclasses import dataclass
from functools import cached_property

from ._errors import ProtocolError
from ._packed import Reader
from ._space import Cell, Vec3

MAX_VIEW_RADIUS = 32

_LOWEST, _HIGHEST = (-30_000_000, -2048, -30_000_000), (30_000_000, 2047, 30_000_000)
_MAX_CHUNK_XZ, _MIN_CHUNK_Y, _MAX_CHUNK_Y = _HIGHEST[0] >> 4, _LOWEST[1] >> 4, _HIGHEST[1] >> 4

# How far a player may stray from the centre chunk before the view follows, in blocks.
_SLACK = 2


@dataclass(frozen=True)
class View:
    center: Cell
    radius: int

    def contains(self, chunk: Cell) -> bool:
        (x, y, z), (a, b, c) = chunk, self.center
        return (x - a) ** 2 + (y - b) ** 2 + (z - c) ** 2 <= self.radius * (self.radius + 1)

    def suits(self, point: Vec3) -> bool:
        """Whether a player there keeps this view."""
        inside = [min(max(axis, low), high) for axis, low, high in zip(point, _LOWEST, _HIGHEST, strict=True)]
        x, y, z = (math.floor(axis) >> 4 for axis in inside)
        strays = (abs(axis - 16 * chunk - 8) for axis, chunk in zip(inside, self.center, strict=True))
        return max(strays) <= 8 + _SLACK and self.contains((x, y, z))

    @cached_property
    def chunk_count(self) -> int:
        """How many of its chunks lie in the world."""
        (x, y, z), radius, count = self.center, self.radius, 0
        for dx in range(-radius, radius + 1):
            for dz in range(-radius, radius + 1):
                left = radius * (radius + 1) - dx * dx - dz * dz
                if left >= 0 and in_world((x + dx, y, z + dz)):
                    reach = math.isqrt(left)
                    count += min(y + reach, _MAX_CHUNK_Y) - max(y - reach, _MIN_CHUNK_Y) + 1
        return count


def in_world(chunk: Cell) -> bool:
    x, y, z = chunk
    return abs(x) <= _MAX_CHUNK_XZ and abs(z) <= _MAX_CHUNK_XZ and _MIN_CHUNK_Y <= y <= _MAX_CHUNK_Y


def take_step(reader: Reader, last: Cell = (0, 0, 0)) -> Cell:
    """A chunk's position, which is coded as its difference from the one before."""
    position = last[0] + reader.sint(), last[1] + reader.sint(), last[2] + reader.sint()
    if not in_world(position):
        raise ProtocolError("a chunk lies outside the world")
    return position
