"""The tiles that the game's `blocks.toml` names."""

import math
from functools import partial

from ..color import shade
from ..picture import Picture
from ..tiles import bevel, tile

RUNE = """
    ...##...
    ..#..#..
    .#....#.
    #..##..#
    #.####.#
    #.####.#
    #..##..#
    .#....#.
    ..#..#..
    ...##...
"""


def tiles() -> dict[str, Picture]:
    # A tile's frames lie one below the other.
    runes = Picture(16, 64)
    for frame, light in enumerate([0xA060F0, 0xBC84FF, 0xDCB8FF, 0xBC84FF]):
        pixels = tile(partial(_rune_stone, light), 0.05).pixels
        runes.pixels |= {(x, y + 16 * frame): color for (x, y), color in pixels.items()}
    return {"moss_brick": tile(_moss_brick, 0.06), "grave_soil": tile(_grave_soil, 0.12), "rune_stone": runes}


def _moss_brick(x: int, y: int) -> int:
    brick, along = divmod((x + y // 4 % 2 * 4) % 16, 8)
    light = bevel(along, y % 4, 8, 4)
    moss = _patches(x, y) + (0.45 if light < 1 else 0)
    if moss > 0.75:
        return shade(0x5E8C42, light**0.7)
    return shade(0x7C828A, light * (0.9 + (brick + y // 4) % 3 * 0.06))


def _grave_soil(x: int, y: int) -> int:
    if (x, y) in [(3, 4), (4, 5), (5, 5), (6, 6), (12, 12), (13, 11)]:
        return 0xA89E88
    if (x, y) in [(11, 2), (1, 12), (7, 10), (14, 7)]:
        return 0x625C6C
    return shade(0x483A38, 1 + 0.08 * _patches(x * 2, y * 3))


def _rune_stone(light: int, x: int, y: int) -> int:
    rows = RUNE.split()

    def is_carved(x: int, y: int) -> bool:
        return 4 <= x < 12 and 3 <= y < 13 and rows[y - 3][x - 4] == "#"

    if is_carved(x, y):
        return light
    is_lit = any(is_carved(x + dx, y + dy) for dx, dy in [(1, 0), (-1, 0), (0, 1), (0, -1)])
    return 0x4E3880 if is_lit else shade(0x403C52, bevel(x, y, 16, 16))


def _patches(x: int, y: int) -> float:
    """Soft blotches that join up across tiles."""
    u, v = math.tau * x / 16, math.tau * y / 16
    return 0.6 * math.sin(u + 1) * math.cos(v) + 0.5 * math.sin(2 * u - v + 2) + 0.35 * math.sin(u + 3 * v)
