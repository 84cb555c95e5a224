"""The chest, the crystal and the weapons."""

from ..color import GOLD, INK, IRON, LEATHER, STEEL, WHITE, WOOD, shade
from ..model import Clip, Model, Paint


def chest() -> Model:
    it = Model("chest")
    it.box(LEATHER, 8, (0, 6.5), 5.2)
    for y, light in [(0.4, 0.9), (3.2, 1), (6, 0.95)]:
        for z in [(-6.0, -5.0), (5.0, 6.0)]:
            it.box(shade(WOOD, light), 8.6, (y, y + 2.7), z)
        it.pair(shade(WOOD, light), (7.6, 8.6), (y, y + 2.7), 5)
    for z in [(-6.3, -4.7), (4.7, 6.3)]:
        it.pair(IRON, (7.3, 8.9), (0, 8.8), z)
    it.pair(GOLD, (8.6, 9.2), (5, 5.8), 2)
    it.box(GOLD, 1.7, (5, 8.6), (6, 6.5))
    it.box(INK, 0.4, (5.7, 7.2), (6.5, 6.6))
    it.box(GOLD, 7.6, (6.5, 8.4), 5, top=(0.6, 0.5))
    it.box(0xEE3B4B, (2, 3.8), (7.6, 9.4), (0.6, 2.4), top=(0.5, 0.5))
    it.box(0x3FA0F5, (-4.4, -2.8), (7.6, 9.2), (-0.4, 1.2), top=(0.5, 0.5))
    lid = it.child("lid", (0, 8.8, -6))
    lid.box(WOOD, 8.6, (8.8, 11.4), 6)
    lid.box(shade(WOOD, 1.1), 8.6, (11.4, 14), 6, top=(1, 0.55))
    for x in [(7.3, 8.9), (2.8, 4)]:
        color = IRON if x[0] > 7 else GOLD
        lid.pair(color, x, (8.85, 11.5), 6.3)
        lid.pair(color, x, (11.5, 14.3), 6.3, top=(1, 0.55))
    lid.box(GOLD, 1, (7.8, 10.8), (6, 6.9))
    it.clips = {
        "open": Clip(0.5, "x", {"lid": [0, -18, -58, -96, -114, -108, -105]}),
        # A still pose: a closed chest must not slam when it comes into view, and clips fade into each other.
        "closed": Clip(0.25, "x", {"lid": [0, 0]}),
    }
    return it


def crystal() -> Model:
    it = Model("crystal")
    it.lathe(0x5C6070, 8, [(0, 10), (2, 10), (2.6, 8.4)])
    it.lathe(GOLD, 8, [(2.6, 7.8), (3.4, 7.8)])
    it.lathe(0x7C8294, 8, [(3.4, 7.2), (5, 6.4)])
    # Facets differ in colour, since a glow would flatten their shading.
    for third, color in enumerate([0xB8F6FF, 0x3FA8F5, 0x70E0FF]):
        shard = it.lathe(_gem(color), 6, [(5, 2.2), (13, 5.4), (24, 4.6), (32, 0)])
        shard.triangles = [(a, b, c) for a, b, c in shard.triangles if sum(divmod(a, 6)) % 3 == third]
    for index, height in enumerate([11, 8, 12, 7, 9]):
        color = 0xB48CFF if index % 2 else 0x70E0FF
        small = it.lathe(_gem(color), 5, [(0, 1.2), (height - 3, 2), (height, 0)])
        small.turn("x", 28).move(0, 4, 3.8).turn("y", 20 + index * 72)
    return it


def sword() -> Model:
    it = Model("sword")
    it.box(LEATHER, 0.6, 2.2, 0.7)
    it.lathe(GOLD, 6, [(-4, 0.6), (-3.1, 1.3), (-2.2, 0.7)])
    it.box(GOLD, 0.8, (2.2, 3.4), 3, top=(1, 1.2))
    it.box(0xEE3B4B, 1, (2.2, 3.6), 0.7).turn("x", 45, (0, 2.9, 0))
    it.box(0xE8EFF7, 0.3, (3.4, 16), 1.5)
    it.box(WHITE, 0.3, (16, 19), 1.5, top=(0.3, 0.04))
    it.box(STEEL, 0.42, (3.4, 15), 0.45)
    return it


def axe() -> Model:
    it = Model("axe")
    it.box(WOOD, 0.65, (-4, 15.6), 0.65)
    it.box(LEATHER, 0.85, 2.2, 0.85)
    it.box(GOLD, 0.95, (-4.6, -3.6), 0.95)
    it.box(IRON, 1.05, (10.4, 14.6), 1.2)
    it.box(GOLD, 1.15, (12, 13), 1.3)
    # A box tapers upwards, so each piece of the head is made standing and then laid down.
    it.box(STEEL, 0.7, (1.2, 5.4), 1.6, top=(0.6, 2.4)).turn("x", 90).move(0, 12.5, 0)
    it.box(WHITE, 0.42, (5.4, 7), 3.84, top=(0.15, 0.75)).turn("x", 90).move(0, 12.5, 0)
    it.box(STEEL, 0.7, (1.2, 4), 1.3, top=(0.1, 0.1)).turn("x", -90).move(0, 12.5, 0)
    return it


def wand() -> Model:
    it = Model("wand")
    it.lathe(0x6A4230, 6, [(-3, 0.7), (10, 0.5)])
    it.lathe(0x7446C8, 6, [(-1.8, 0.9), (2, 0.9)])
    it.lathe(GOLD, 6, [(-3.8, 0.4), (-3, 1), (-2.6, 0.7)])
    it.lathe(GOLD, 6, [(8.4, 0.6), (10, 1.3)])
    for side in range(3):
        claw = it.box(GOLD, 0.3, (9.8, 12.8), (0.7, 1.3), top=(0.5, 0.5))
        claw.turn("x", 22, (0, 9.8, 1)).turn("y", side * 120)
    it.lathe(_gem(0xC890FF), 6, [(10, 0.3), (12.4, 1.7), (15.6, 0)])
    return it


def _gem(color: int) -> Paint:
    """Glows faintly, and in one material whatever its colour."""
    return Paint(color, "glow", 0x3C64A0)
