"""The tiles that the game's `blocks.toml` names."""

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
    along = (x + y // 4 % 2 * 4) % 8
    if along == 7 or (along in (0, 6) and y % 4 in (0, 3)):
        return 0x857049 if y % 4 in (1, 2) else 0x6E5B3A if along == 7 else 0x9A8456
    return shade(0xC9B07A, [1.1, 1.02, 0.94, 0.74][y % 4])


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
        u, v = (x - 2) % 5, (y - 2) % 5
        return u < 2 and v < 2 and (u == v) == ((x // 5 + y // 5) % 2 == 0)

    light = 1.25 if is_tread(x, y) else 0.8 if is_tread(x, y - 1) else bevel(x, y, 16, 16)
    return shade(STEEL, light)
