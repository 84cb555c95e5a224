"""Pixel art."""

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import product

from .color import GOLD, INK, IRON, LEATHER, SILVER, STEEL, WHITE, WOOD

# In each hue, a capital is the lighter.
PALETTE = {
    **{"W": WHITE, "S": SILVER, "s": STEEL, "i": IRON, "k": INK},
    **{"P": 0xFFB3B8, "R": 0xEE3B4B, "r": 0xA82040},
    **{"L": 0xFFF2A8, "Y": GOLD, "y": 0xC47F1E, "O": 0xFF7A2E},
    **{"E": 0xC2F59A, "G": 0x62C24E, "g": 0x2F7D43},
    **{"C": 0x9BF0FF, "B": 0x3FA0F5, "b": 0x2858C4},
    **{"M": 0xE6C2FF, "V": 0xAE6BF5, "v": 0x6A3AB8},
    **{"T": 0xD9A566, "N": WOOD, "n": LEATHER},
}


@dataclass
class Picture:
    """Pixels count from the top left. An absent one is transparent."""

    width: int
    height: int
    pixels: dict[tuple[int, int], int] = field(default_factory=dict)

    def outlined(self) -> "Picture":
        steps = [(1, 0), (-1, 0), (0, 1), (0, -1)]
        edge = {(x + dx, y + dy): INK for x, y in self.pixels for dx, dy in steps}
        return Picture(self.width, self.height, edge | self.pixels)


def icon(art: str) -> Picture:
    """Centres up to 14 by 14 letters of the palette in 16 by 16 pixels, which leaves room for an outline."""
    rows = art.split()
    if len(rows) > 14 or len(rows[0]) > 14 or any(len(row) != len(rows[0]) for row in rows):
        raise ValueError(f"an icon must be a rectangle of at most 14 by 14:{art}")
    left, top = (16 - len(rows[0])) // 2, (16 - len(rows)) // 2
    cells = ((left + x, top + y, letter) for y, row in enumerate(rows) for x, letter in enumerate(row))
    return Picture(16, 16, {(x, y): PALETTE[letter] for x, y, letter in cells if letter != "."}).outlined()


def painted(width: int, height: int, color_at: Callable[[int, int], int | None]) -> Picture:
    colors = (((x, y), color_at(x, y)) for y, x in product(range(height), range(width)))
    return Picture(width, height, {at: color for at, color in colors if color is not None})


def flip_book(frames: list[Picture]) -> Picture:
    width = frames[0].width
    book = Picture(width * len(frames), frames[0].height)
    for column, frame in enumerate(frames):
        book.pixels |= {(column * width + x, y): color for (x, y), color in frame.pixels.items()}
    return book
