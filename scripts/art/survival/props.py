"""The voxel models."""

import math

from ..color import GOLD, IRON, LEATHER, STEEL, WOOD, shade
from ..voxels import Voxels, octagon


def gate() -> Voxels:
    """A portcullis, which lets players see what it keeps from them."""
    it = Voxels()
    for x in range(0, 32, 6):
        it.box(IRON, (x, x + 2), (3, 48), (1, 2))
        it.box(STEEL, (x, x + 2), (0, 3), (1, 2))
    for y in [6, 19, 32, 45]:
        for row, light in enumerate([0.75, 0.9, 1]):
            it.box(shade(WOOD, light), (0, 32), (y + row, y + row + 1), (0, 3))
        for x in range(0, 32, 6):
            it.box(STEEL, (x, x + 2), (y + 1, y + 2), (0, 3))
    for y in [13, 39]:
        it.box(shade(IRON, 1.25), (0, 32), (y, y + 2), (1, 2))
    it.box(shade(GOLD, 0.75), (12, 20), (22, 32), (0, 3))
    it.box(GOLD, (13, 19), (23, 31), (0, 3))
    it.box(shade(IRON, 0.4), (14, 18), (27, 30), (0, 3))
    it.box(shade(IRON, 0.4), (15, 17), (24, 27), (0, 3))
    return it


def logs() -> Voxels:
    it = Voxels()
    for x, z, out in octagon(7):
        is_ember = out < 5 and (x * 3 + z * 5) % 4 == 0
        it.cells[x, 0, z] = 0xFF7A2E if is_ember else 0x38302E
    for stone in range(10):
        angle = math.tau * (stone + 0.3) / 10
        x, z = round(7.5 * math.cos(angle) - 1.5), round(7.5 * math.sin(angle) - 1.5)
        it.box(shade(0x8C8C94, 0.8 + stone % 3 * 0.14), (x, x + 3), (0, 2 + stone % 2), (z, z + 3))
    for along in range(-5, 5):
        bark = shade(LEATHER, (0.6 if -2 <= along < 2 else 1) + along % 2 * 0.12)
        color = 0xD9A566 if along in (-5, 4) else bark
        for side in [-4, 2]:
            it.box(color, (along, along + 1), (1, 3), (side, side + 2))
        for side in [-3, 1]:
            it.box(color, (side, side + 2), (3, 5), (along, along + 1))
    return it
