"""The voxel models."""

from ..color import GOLD, INK, IRON, SILVER, STEEL, WHITE
from ..voxels import Voxels, octagon


def grenade() -> Voxels:
    it = Voxels()
    for y, radius in enumerate([2, 3, 3, 3, 3, 2]):
        for x, z, _ in octagon(radius):
            it.cells[x, y, z] = GOLD if y == 3 else 0x5E9445 if (x + y + z) % 2 else 0x477536
    it.box(IRON, (-1, 1), (6, 7), (-1, 1))
    it.box(SILVER, (-1, 2), (7, 8), (-1, 1))
    it.box(SILVER, (2, 3), (4, 7), (-1, 1))
    it.box(0xEE3B4B, (-2, -1), (6, 8), (-1, 1))
    return it


def medkit() -> Voxels:
    it, green = Voxels(), 0x2FBF5F
    it.box(WHITE, (-6, 6), (0, 8), (-3, 3))
    it.box(SILVER, (-6, 6), (0, 8), (-1, 1))
    it.box(green, (-1, 1), (1, 7), (-3, 3))
    it.box(green, (-3, 3), (3, 5), (-3, 3))
    for x in [-6, 5]:
        for y in [0, 7]:
            it.box(STEEL, (x, x + 1), (y, y + 1), (-3, 3))
    for x in [-3, 2]:
        it.box(IRON, (x, x + 1), (8, 9), (-1, 1))
    it.box(IRON, (-3, 3), (9, 10), (-1, 1))
    return it


def stand() -> Voxels:
    it = Voxels()
    for x, z, out in octagon(12):
        it.cells[x, 0, z] = IRON
        if out < 11:
            is_spoke = abs(x + 0.5) < 1 or abs(z + 0.5) < 1
            it.cells[x, 1, z] = GOLD if is_spoke else STEEL if out > 9 else SILVER
        if out < 6:
            it.cells[x, 2, z] = WHITE if out > 5 else STEEL
        if out < 3:
            it.cells[x, 3, z] = GOLD if out > 1 else INK
    return it


def pad() -> Voxels:
    it, rings = Voxels(), [WHITE, 0x9BF0FF, 0x1F4E8C, 0x4FD8FF, 0x1F4E8C, 0x3FA0F5]
    for x, z, out in octagon(12):
        it.cells[x, 0, z] = IRON
        if out < 9:
            it.cells[x, 1, z] = rings[int(out / 1.5)]
        elif out < 11:
            it.cells[x, 1, z] = GOLD if (x + z) // 3 % 2 else INK
    return it
