"""The flag, the blaster and the hover bike."""

import math

from ..color import GOLD, INK, IRON, LEATHER, SILVER, STEEL, WHITE
from ..model import DARK_TINT, TINT, Clip, Model, Part, glow

ORANGE = 0xFF8A2E
PLASMA = glow(0x5CE8FF)


def flag() -> Model:
    it = Model("flag")
    it.lathe(SILVER, 6, [(0, 0.8), (41, 0.8)])
    it.lathe(LEATHER, 6, [(12, 1.05), (18, 1.05)])
    it.lathe(GOLD, 6, [(40.4, 0.8), (41.6, 1.8), (42.8, 1.8), (44, 0.6)])
    for y in [25, 38.6]:
        it.lathe(GOLD, 6, [(y, 1.2), (y + 1.2, 1.2)])
    # Each strip hinges on the last, so a wave runs along the cloth with no skin.
    strip: Part = it
    for index in range(5):
        left = 0.8 + index * 4.2
        strip = strip.child(f"cloth_{index}", (left, 32, 0))
        x = (left - 0.1, left + 4.3)
        strip.box(DARK_TINT, x, (25, 26.4), 0.4)
        strip.box(DARK_TINT, x, (38.4, 39.8), 0.4)
        # The last is a swallow's tail.
        for band in [(26.4, 30.2), (34.6, 38.4)] if index == 4 else [(26.4, 38.4)]:
            strip.box(TINT, x, band, 0.3)
        if index in (1, 2):
            # Half of a diamond each, with its base on their hinge.
            half = strip.box(GOLD, 4.6, (0, 4), 0.5, top=(0, 1))
            half.turn("z", 90 if index == 1 else -90).move(9.2, 32.4, 0)
    it.clips = {"wave": _ripple(2, 16), "flutter": _ripple(0.5, 27)}
    return it


def blaster() -> Model:
    it = Model("blaster")
    it.box(IRON, 0.8, (-2.4, 2), (-1.1, 1)).turn("x", 12)
    it.box(IRON, 0.3, (0, 0.5), (0.8, 3.2))
    it.box(IRON, 0.3, (0.5, 1.8), (2.7, 3.2))
    it.box(0xEEF1F5, 1.3, (1.7, 5), (-2.6, 6), top=(0.8, 1))
    it.box(ORANGE, 1.4, (1.5, 2.6), (-2.8, 6.2))
    it.box(IRON, 1, (2.2, 4.5), (-3.6, -2.6))
    it.box(PLASMA, 1.35, (3.2, 4), (0, 4.4))
    it.box(IRON, 0.35, (5, 5.6), (-1.6, 5))
    it.box(ORANGE, 0.3, (5.6, 6.2), (4, 5))
    barrel = [
        it.lathe(STEEL, 8, [(6, 0.95), (11, 0.95)]),
        it.lathe(ORANGE, 8, [(10.4, 1.2), (12.2, 1.6)]),
        *(it.lathe(PLASMA, 6, [(z, r), (z + 0.6, r)]) for z, r in [(7, 1.45), (8.5, 1.45), (11.8, 0.9)]),
    ]
    for solid in barrel:
        solid.turn("x", 90).move(0, 3.4, 0)
    return it


def hover() -> Model:
    it = Model("hover")
    it.box(IRON, 3.2, (2.5, 6), (-15, 13), top=(1.3, 1.08))
    it.box(TINT, 4.2, (6, 10.5), (-16, 7), top=(0.85, 1))
    it.box(0x4A3428, 3.2, (10.5, 12), (-8, 3), top=(0.9, 0.96))
    it.box(0x4A3428, 3.2, (10.5, 15), (-10.4, -8), top=(0.8, 0.6))
    # A box tapers upwards, so the nose is made standing and then laid down.
    it.box(TINT, 5, (0, 14), 4.5, top=(0.45, 0.3)).turn("x", 96).move(0, 10, 5.5)
    it.box(WHITE, 1, (0.4, 13.6), 4.7, top=(0.6, 0.34)).turn("x", 96).move(0, 10, 5.5)
    it.box(PLASMA, 1.7, (7.8, 9.2), (19, 20))
    it.box(0xA8E4F5, 3.8, (13.5, 20), (8.4, 9), top=(0.7, 1)).turn("x", -25, (0, 13.5, 9))
    it.box(IRON, 0.8, (10.5, 16.5), (3.8, 5.4))
    it.box(STEEL, 5, (16.2, 17.1), (4.1, 5))
    it.pair(INK, (4, 6.8), (16, 17.3), (3.9, 5.2))
    it.pair(STEEL, (3.4, 7.4), (4, 4.8), (0, 6))
    it.pair(ORANGE, (3, 9), (7, 7.8), (10, 14))
    it.box(ORANGE, 0.5, (10.5, 17), (-17, -11.5), top=(1, 0.45)).turn("x", -18, (0, 10.5, -12))
    pod = [
        it.lathe(SILVER, 8, [(-18, 2.4), (-16, 3.1), (-8, 3.1), (-5, 1.6)]),
        it.lathe(ORANGE, 8, [(-13, 3.3), (-11, 3.3)]),
        it.lathe(PLASMA, 8, [(-20.5, 0.6), (-18, 1.9)]),
    ]
    for solid in pod:
        it.mirror(solid.turn("x", 90).move(6.4, 6.5, 0))
    for z in [-9, 8]:
        it.lathe(PLASMA, 8, [(1.2, 2), (2.5, 3.2)]).move(0, 0, z)
    return it


def _ripple(seconds: float, degrees: float) -> Clip:
    def angles(strip: int) -> list[float]:
        reach = degrees * (0.6 + 0.2 * strip)
        return [reach * math.sin(math.tau * key / 12 - strip * 1.2) for key in range(13)]

    return Clip(seconds, "y", {f"cloth_{strip}": angles(strip) for strip in range(5)})
