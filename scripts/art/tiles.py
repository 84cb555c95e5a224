"""What the games' block tiles share."""

from collections.abc import Callable
from random import Random

from .color import shade
from .picture import Picture, painted


def tile(color_at: Callable[[int, int], int], grain: float) -> Picture:
    """Varies each pixel's brightness by up to the share `grain`."""
    random = Random(7)
    return painted(16, 16, lambda x, y: shade(color_at(x, y), 1 + random.uniform(-grain, grain)))


def bevel(x: int, y: int, width: int, height: int) -> float:
    """The brightness in a raised rectangle that is lit from the top left."""
    if x == width - 1 or y == height - 1:
        return 0.68
    return 1.18 if x == 0 or y == 0 else 1
