"""Voxel models, with Y up and 16 cells to a block."""

import math
from collections.abc import Iterator
from itertools import product


class Voxels:
    def __init__(self) -> None:
        self.cells: dict[tuple[int, int, int], int] = {}

    def box(self, color: int, x: tuple[int, int], y: tuple[int, int], z: tuple[int, int]) -> None:
        """Each range leaves out its end."""
        for cell in product(range(*x), range(*y), range(*z)):
            self.cells[cell] = color


def octagon(radius: int) -> Iterator[tuple[int, int, float]]:
    """The X and Z of each cell in an octagon about the origin, and how far out it is."""
    for x, z in product(range(-radius, radius), repeat=2):
        across, along = abs(x + 0.5), abs(z + 0.5)
        if (distance := max(across, along, (across + along) / math.sqrt(2))) < radius:
            yield x, z, distance
