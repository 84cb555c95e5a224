"""The tiles that the game's `blocks.toml` names."""

import math

from ..color import SILVER, STEEL, WOOD, shade
from ..picture import Picture
from ..tiles import bevel, tile


def tiles() -> dict[str, Picture]:
    return {
        "sandbag": tile(_sandbag, 0.04),
        "crate": tile(_crate, 0.04),
        "red_panel": tile(lambda x, y: _panel(0xD23C3C, x, y), 0.015),
        "blue_panel": tile(lambda x, y: _panel(0x3670D8, x, y), 0.015),
        "steel": tile(_steel, 0.02),
    }


def _sandbag(x: int, y: int) -> int:
    along, down = (x + y // 8 * 8) % 16, y % 8
    # How near the pixel is to the edge of a rounded, plump bag.
    edge = math.pow(abs(along - 7.5) / 8, 6) + math.pow(abs(down - 3.3) / 4, 3)
    if edge > 0.85:
        return 0x6E5B3A
    is_stitch = down == 4 and along % 3 != 0 and 0 < along < 15
    return shade(0xC9B07A, 1.12 - 0.035 * down - 0.25 * edge - 0.1 * is_stitch)


def _crate(x: int, y: int) -> int:
    inset = min(x, y, 15 - x, 15 - y)
    if x in (1, 14) and y in (1, 14):
        return 0x55505A
    if inset < 2:
        return shade(0xC8924E, bevel(x, y, 16, 16))
    if abs(x + y - 15) < 2:
        return shade(0xC8924E, 1.1 if x + y == 14 else 1)
    return shade(WOOD, 0.66 if inset == 2 or x + y == 17 else 0.78 if y % 3 == 0 else 0.95)


def _panel(color: int, x: int, y: int) -> int:
    if x in (2, 13) and y in (2, 13):
        return SILVER
    if 4 <= x < 12 and 4 <= y < 12:
        is_slot = 5 < x < 10 and y in (6, 9)
        return shade(color, 0.6 if is_slot else 0.9 / bevel(x - 4, y - 4, 8, 8) ** 0.6)
    return shade(color, bevel(x, y, 16, 16))


def _steel(x: int, y: int) -> int:
    def is_tread(x: int, y: int) -> bool:
        (column, u), (row, v) = divmod(x - 2, 4), divmod(y - 2, 4)
        return (
            0 <= column < 3 and 0 <= row < 3 and max(u, v) < 3 and u == (v if (column + row) % 2 else 2 - v)
        )

    light = 1.25 if is_tread(x, y) else 0.75 if is_tread(x, y - 1) else bevel(x, y, 16, 16)
    return shade(STEEL, light)
