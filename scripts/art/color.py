"""Colours, as sRGB numbers such as 0xFF8800."""

WHITE = 0xFFFFFF
INK = 0x1B1826
GOLD = 0xF5BE3C
SILVER = 0xCDD6E2
STEEL = 0x8D99AC
IRON = 0x474F60
LEATHER = 0x7A4E2D
WOOD = 0xA9713A


def channels(color: int) -> tuple[int, int, int]:
    return color >> 16, color >> 8 & 255, color & 255


def shade(color: int, factor: float) -> int:
    red, green, blue = (min(255, round(value * factor)) for value in channels(color))
    return red << 16 | green << 8 | blue


def linear(color: int) -> list[float]:
    values = (value / 255 for value in channels(color))
    return [value / 12.92 if value <= 0.04045 else ((value + 0.055) / 1.055) ** 2.4 for value in values]
