"""The wisp, the flame and the spark."""

import math
from functools import partial

from ..color import WHITE
from ..picture import Picture, flip_book, painted

FRAMES = 4


def wisp() -> Picture:
    return flip_book([painted(32, 32, partial(_wisp, frame)).outlined() for frame in range(FRAMES)])


def flame() -> Picture:
    return flip_book([painted(32, 32, partial(_flame, frame)) for frame in range(FRAMES)])


def spark() -> Picture:
    """White, so that particles can give it any colour."""

    def star(x: int, y: int) -> int | None:
        return WHITE if math.sqrt(abs(x - 7.5) - 0.4) + math.sqrt(abs(y - 7.5) - 0.4) < 2.9 else None

    return painted(16, 16, star)


def _wisp(frame: int, x: int, y: int) -> int | None:
    across, down = abs(x - 15.5), y - (0, 1, 1, 0)[frame]
    is_eye = 2 < across < 6 and 21 - across / 1.4 <= down <= 21
    is_mouth = (across < 3 and down == 25 - (across > 1)) or (across < 1 and down == 26 and frame % 2 == 1)
    if is_eye or is_mouth:
        return 0x2A1650
    return _band(_heat(frame, x, y, 9.5), [0x7A4CE0, 0x58A8FF, 0x9BF0FF, 0xE8FFFF])


def _flame(frame: int, x: int, y: int) -> int | None:
    embers = [(8, 12), (23, 6)]
    if any((x, y) == (left + frame % 2, (top - frame * 4) % 16) for left, top in embers):
        return 0xFFC23C
    return _band(_heat(frame, x, y - 2, 9) - max(0, 24 - y) * 0.006, [0xE03C1E, 0xFF7A2E, 0xFFC23C, 0xFFF2A8])


def _heat(frame: int, x: int, y: int, radius: float) -> float:
    """1 at the heart of a swaying drop with two tongues beside it, and 0 at its edge."""
    phase = math.tau * frame / FRAMES

    def tongue(centre: float, base: float, width: float, height: float, lag: float) -> float:
        rise = (base - y) / (height + 1.5 * math.sin(phase + lag))
        if rise <= 0:
            return 1 - math.hypot(x - centre, y - base) / width
        sway = 2.4 * rise * math.sin(rise * 5 - phase + lag)
        return 1 - abs(x - centre - sway) / width * (1 + rise * 0.5) - math.pow(rise, 1.6)

    sides = max(tongue(9.5, 18, 3, 10, 2), tongue(21.5, 18, 3, 11, 4))
    return max(tongue(15.5, 21, radius, 19, 0), sides * 0.4)


def _band(heat: float, colors: list[int]) -> int | None:
    return colors[min(len(colors) - 1, int(heat * 5.3))] if heat > 0.003 else None
