"""The players."""

from ..color import GOLD, INK, IRON, LEATHER, SILVER, STEEL, WHITE
from ..model import Model, glow
from ..rig import Figure


def knight() -> Model:
    blue, red = 0x2F62C8, 0xDC3545
    it = Figure("knight", back=4.2)
    it.head.box(SILVER, 5, (23, 31), 4.8)
    it.head.box(SILVER, 5, (31, 33), 4.8, top=(0.65, 0.65))
    it.head.box(GOLD, 5.2, (29.4, 30.4), 5)
    it.head.box(INK, 4, (26.8, 28.8), (4.8, 4.95))
    it.head.pair(WHITE, (1.6, 2.8), (27.2, 28.4), (4.95, 5.05))
    it.head.box(GOLD, 0.6, (23.4, 29.4), (4.8, 5.4))
    for x in [1.6, 3]:
        it.head.pair(IRON, (x, x + 0.6), (24, 25.8), (4.8, 4.95))
    it.head.box(red, 0.9, (33, 36), (-4, 2.5), top=(1.3, 1.15))
    it.head.box(red, 1, (28.5, 35), (-6.8, -4.5), top=(1.1, 1.3))
    it.spine.box(STEEL, 5, (14, 23), 3.1)
    it.spine.box(blue, 3.6, (14, 22.4), (3.1, 3.35))
    it.spine.box(GOLD, 0.6, (15.6, 21.4), (3.35, 3.6))
    it.spine.box(GOLD, 2.2, (18.8, 20), (3.35, 3.55))
    it.spine.box(red, 5.4, (9, 22.8), (-4, -3.3), top=(0.85, 1)).turn("x", 7, (0, 22.8, -3.3))
    it.hips.box(IRON, 5.4, (10.4, 14), 3.3, top=(0.92, 0.92))
    it.hips.box(blue, 2.4, (8.4, 12.6), (3.1, 3.5))
    it.belt(LEATHER, GOLD)
    it.arm.box(SILVER, (5, 10), (20, 23.8), 3, top=(0.7, 0.75))
    it.arm.box(GOLD, (5, 10.2), (19.3, 20), 3.15)
    it.arm.box(IRON, (5.3, 8.7), (15, 19.3), 1.8)
    it.arm.box(SILVER, (5.2, 8.8), (10.6, 15.6), 1.9, top=(1.2, 1.2))
    it.leg.box(IRON, (0.5, 4.7), (5, 12), 2.2)
    it.boots(SILVER, STEEL, 5.6)
    return it.finish()


def ranger() -> Model:
    green, dark, hair, skin = 0x4C9A48, 0x2F6B3C, 0xD0682C, 0xF2C29A
    it = Figure("ranger", shoulder=6.6, back=5)
    it.face(skin, 0x2F7D43, 0xA04A1E)
    it.head.box(hair, 5.1, (23.6, 31.2), (-4.9, 0.6))
    it.head.box(hair, (-5, 1.5), (29.9, 31.2), (0.6, 5))
    it.head.mirror(
        it.head.box(skin, (4.6, 6), (26.4, 30.4), (0.7, 1.9), top=(0.2, 0.5)).turn("z", -32, (5, 26.4, 0))
    )
    it.head.box(dark, 5.7, (31, 32.4), (-5.6, 6.6), top=(1.08, 1.05))
    it.head.box(green, 5, (32.4, 35.4), 5, top=(0.3, 0.75))
    it.head.box(0xE8443C, (4.6, 5.1), (32, 37), (-1, 1.2), top=(1, 0.3)).turn("x", -40, (0, 32, 0))
    it.spine.box(green, 4.8, (14, 22.8), 2.9)
    it.spine.box(dark, 5.2, (20.6, 23.2), 3.7, top=(0.85, 0.9))
    it.spine.box(GOLD, 0.8, (20.6, 22.2), (3.4, 4))
    it.spine.box(LEATHER, 0.8, (13.4, 22.6), 3.2).turn("z", 42, (0, 18, 0))
    quiver = [
        it.spine.box(LEATHER, 1.6, (13.5, 22.5), (-5.6, -3)),
        it.spine.box(GOLD, 1.8, (21, 22), (-5.8, -3)),
        it.spine.box(WHITE, (-1.2, -0.2), (22.5, 26.4), (-5.6, -5)),
        it.spine.box(0xE8443C, (0.2, 1.2), (22.5, 25.6), (-5.6, -5)),
    ]
    for solid in quiver:
        solid.turn("z", 32, (0, 18, 0))
    it.hips.box(green, 5.5, (9.8, 14), 3.5, top=(0.88, 0.85))
    it.belt(LEATHER, SILVER)
    it.hips.box(0xC79A5C, (2.6, 4.8), (10.8, 13.6), (3.2, 4.5))
    it.arm.box(dark, (4.8, 8.7), (19.6, 23), 2.3, top=(0.8, 0.9))
    it.arm.box(0xEADFC2, (5, 8.2), (16, 19.6), 1.7)
    it.arm.box(LEATHER, (4.8, 8.4), (13, 16.2), 1.9)
    it.arm.box(skin, (5.1, 8.1), (10.8, 13), 1.6)
    it.leg.box(0x5A5442, (0.6, 4.6), (5, 12), 2.1)
    it.boots(LEATHER, 0xC79A5C, 5.4)
    return it.finish()


def mage() -> Model:
    violet, dark, beard, skin = 0x7446C8, 0x4A2C8E, 0xEEEEF4, 0xE8B494
    it = Figure("mage")
    it.face(skin, 0x2858C4, beard)
    it.head.box(beard, 5.1, (23, 30), (-4.9, 0.8))
    it.head.box(beard, 1.2, (17.6, 24.1), (3.6, 5.3), top=(3.6, 1))
    it.head.pair(beard, (0.3, 4.4), (24.7, 25.7), (4.5, 5.4))
    it.head.pair(beard, (1.8, 4.9), (23.6, 24.8), (2, 5.2))
    it.head.lathe(dark, 8, [(30, 8.8), (30.9, 8.4)])
    it.head.lathe(GOLD, 8, [(30.9, 6.9), (32.2, 6.4)])
    it.head.lathe(violet, 8, [(32.2, 6.2), (35, 3)])
    it.head.lathe(violet, 8, [(33.8, 3.2), (38.6, 0)]).turn("x", -32, (0, 34.4, 0))
    it.head.box(glow(0x7DE8FF), 0.9, (30.9, 32.7), (5.8, 6.7)).turn("z", 45, (0, 31.8, 0))
    it.spine.box(violet, 4.9, (14, 23), 3)
    it.spine.box(dark, 5.3, (20, 23.2), 3.5, top=(0.9, 0.9))
    it.spine.box(GOLD, 0.8, (14, 20), (3, 3.25))
    it.spine.box(GOLD, 1.2, (16, 18.4), (-3.2, -3)).turn("z", 45, (0, 17.2, 0))
    it.hips.box(violet, 5.4, (10, 14), 3.4, top=(0.92, 0.9))
    it.belt(0xB8324A, GOLD)
    it.hips.box(glow(0x7DE8FF), (-4.6, -3), (10.2, 12.6), (3.3, 4.7), top=(0.5, 0.5))
    it.arm.box(violet, (4.8, 9.4), (14.2, 22.8), 2.6, top=(0.75, 0.7))
    it.arm.box(GOLD, (4.7, 9.5), (13.3, 14.2), 2.7)
    it.arm.box(skin, (5.5, 8.5), (10.8, 13.3), 1.5)
    # The robe is split between the legs, so that it walks with them.
    it.leg.box(violet, (0, 5.7), (2.6, 12), 3.5, top=(0.85, 0.8))
    it.leg.box(GOLD, (0, 5.8), (1.7, 2.6), 3.6)
    it.leg.box(LEATHER, (0.9, 4.4), (0, 1.7), (-2, 4.8))
    return it.finish()
