"""The monsters that walk. Their eyes glow, because they come at night."""

from ..color import GOLD, INK, IRON, LEATHER, STEEL, shade
from ..model import Model, glow
from ..rig import Figure

BONE = 0xF0E8CE


def ghoul() -> Model:
    skin, rags = 0x8DB584, 0x5C4A6E
    it = Figure("ghoul", shoulder=6.2, hand=10)
    it.head.box(skin, 4.4, (26, 34.5), (-3, 5.5), top=(1.12, 1))
    it.head.box(0x3A1824, 3, (23.6, 26), (-1.5, 4.8))
    it.head.box(shade(skin, 0.85), 3.5, (22.4, 23.8), (-1.5, 5.8))
    it.head.pair(BONE, (1.5, 2.5), (24.6, 26), (4.8, 5.4))
    it.head.box(BONE, (-0.6, 0.4), (23.8, 24.8), (4.9, 5.5))
    it.head.pair(INK, (0.8, 3.9), (28, 31.2), (5.5, 5.65))
    it.head.box(glow(0xF2FF5C), (1.3, 3.3), (28.6, 30.6), (5.65, 5.8))
    it.head.box(glow(0xF2FF5C), (-2.9, -1.6), (28.8, 30.1), (5.65, 5.8))
    it.head.box(INK, 0.5, (26.6, 27.7), (5.5, 5.65), top=(0.3, 1))
    it.head.mirror(it.head.box(skin, (4, 6), (28, 33), (0, 1), top=(0.1, 1)).turn("z", -48, (4.6, 28.6, 0)))
    for x, z in [(-3.2, 1.0), (-0.8, -2.0), (1.6, 2.0)]:
        it.head.box(0x38404A, (x, x + 1.8), (34.5, 36), (z - 1, z + 2), top=(0.3, 0.6))
    it.spine.box(skin, 3.2, (14, 23), 2.3, top=(1.45, 1.1))
    it.spine.box(rags, 4.9, (17, 25), (-4.4, -0.6), top=(0.85, 0.8))
    it.spine.box(rags, (-4.8, -2.2), (15.5, 23.2), (-0.6, 2.8))
    for y in [16.4, 18.2, 20]:
        it.spine.box(BONE, (-1.8, 2.9), (y, y + 0.8), (2.2, 2.75))
    it.hips.box(rags, 4.6, (10.5, 14), 2.7, top=(0.85, 1))
    it.hips.box(0xB8A06A, 4.3, (13.2, 14.2), 2.9)
    it.hips.box(rags, (-1.4, 0.8), (7.5, 10.5), (2.2, 2.7))
    it.arm.box(rags, (4.5, 7.9), (19.4, 23), 1.8)
    it.arm.box(skin, (5.1, 7.3), (11, 19.4), 1.1)
    it.arm.box(shade(skin, 0.85), (4.9, 7.5), (8.8, 11.6), 1.8)
    for z in [-1.7, -0.4, 0.9]:
        it.arm.box(BONE, (6, 6.4), (6, 8.8), (z + 0.25, z + 0.55), top=(3, 3))
    it.leg.box(rags, (0.8, 4.4), (6.8, 12), 1.9)
    it.leg.box(skin, (1.5, 3.7), (1.5, 6.8), 1.1)
    it.leg.box(shade(skin, 0.85), (0.9, 4.3), (0, 1.6), (-1.6, 4), top=(0.85, 0.85))
    return it.finish()


def brute() -> Model:
    skin, fur = 0xB85C48, 0x4A3630
    it = Figure("brute", shoulder=10.6, hand=8.5, back=5.5)
    it.head.box(skin, 4.4, (24, 32.4), (-2, 6.4), top=(0.88, 0.92))
    it.head.box(shade(skin, 0.85), 4.9, (22.6, 26), (0, 7.6))
    it.head.pair(BONE, (2.6, 4.2), (26, 28.4), (6.4, 7.6), top=(0.3, 0.4))
    it.head.box(INK, 2.6, (26, 26.5), (6.3, 6.6))
    it.head.box(shade(skin, 0.8), 1.1, (27, 28.4), (6, 7.2))
    it.head.pair(glow(0xFFC83C), (1.2, 3), (28.5, 29.7), (6, 6.5))
    it.head.mirror(it.head.box(fur, (0.4, 4), (29.4, 30.5), (5.8, 7)).turn("z", 16, (0.4, 29.4, 0)))
    it.head.pair(BONE, (3.8, 7.4), (29.8, 32), (1, 3.4))
    it.head.pair(BONE, (5.4, 7.6), (32, 36), (1, 3.4), top=(0.15, 0.15))
    it.spine.box(skin, 6, (14, 25.5), (-5, 4), top=(1.35, 1.05))
    it.spine.box(0xDB9270, 4.2, (14, 19.5), (4, 5.2), top=(1.1, 1))
    it.spine.box(fur, 6.4, (22.5, 28), (-6, -0.5), top=(0.65, 0.7))
    it.spine.box(LEATHER, 1, (13.6, 26), (-5.4, 5.4)).turn("z", -42, (0, 19.6, 0))
    it.hips.box(fur, 6.6, (9.6, 13), 4.7)
    it.hips.box(IRON, 6.7, (12.4, 14.8), 5.4)
    it.hips.box(BONE, 1.4, (11.6, 15.2), (5.4, 6.2), top=(1.4, 1))
    it.hips.pair(INK, (0.35, 1.15), (13.3, 14.2), (6.2, 6.3))
    it.arm.box(skin, (7.8, 13.2), (14, 24), 2.9)
    it.arm.box(IRON, (7.2, 14.2), (21.6, 26), 3.8, top=(0.75, 0.8))
    it.arm.box(BONE, (10, 12.4), (26, 29.4), 1.2, top=(0.1, 0.1))
    it.arm.box(STEEL, (7.3, 13.9), (11.2, 14.8), 3.4)
    it.arm.box(GOLD, (9.9, 11.3), (12.3, 13.7), 3.8)
    it.arm.box(skin, (7.5, 13.7), (6, 11.2), 3.2)
    it.leg.box(shade(skin, 0.9), (0.7, 6.1), (3, 12), 2.9)
    it.leg.box(fur, (0.4, 6.4), (2.4, 5.4), 3.3)
    it.leg.box(skin, (0.6, 6.2), (0, 2.4), (-3, 5))
    return it.finish()
