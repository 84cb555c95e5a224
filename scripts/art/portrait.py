"""Draws an avatar's head and shoulders from its model, so that the two can't drift apart."""

import math
from itertools import product

from .color import WHITE, shade
from .model import Model, Point, turned
from .picture import Picture

SIZE = 64
PIXELS_PER_UNIT = 2.6
LOWEST = 16


def portrait(model: Model, tint: int = WHITE) -> Picture:
    """`tint` stands in for a team's colour."""
    picture = Picture(SIZE, SIZE)
    depths: dict[tuple[int, int], float] = {}
    for solid in model.every_solid():
        paint = solid.paint
        base = shade(tint, (paint.color & 255) / 255) if paint.material == "tint" else paint.color
        points = [_project(point) for point in solid.points]
        for a, b, c in ([points[at] for at in triangle] for triangle in solid.triangles):
            if (area := _area(a, b, c)) <= 0:
                continue
            color = base if paint.emission else shade(base, _light(a, b, c))
            for x, y in product(_within(a[0], b[0], c[0]), _within(a[1], b[1], c[1])):
                centre = (x + 0.5, y + 0.5, 0)
                u, v, w = _area(centre, b, c), _area(a, centre, c), _area(a, b, centre)
                depth = (u * a[2] + v * b[2] + w * c[2]) / area
                if min(u, v, w) >= 0 and depth > depths.get((x, y), -math.inf):
                    depths[x, y] = depth
                    picture.pixels[x, SIZE - 1 - y] = color
    return picture.outlined()


def _project(point: Point) -> Point:
    # On a grid of a power of two, the tests of edges are exact, so every machine fills the same pixels.
    x, y, z = (round(value * PIXELS_PER_UNIT * 64) / 64 for value in turned(point, "y", 18))
    return x + SIZE / 2, y - round(LOWEST * PIXELS_PER_UNIT), z


def _within(*values: float) -> range:
    """The pixels that these span, less a margin for the outline."""
    return range(max(1, math.floor(min(values))), min(SIZE - 1, math.ceil(max(values))))


def _area(a: Point, b: Point, c: Point) -> float:
    return (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])


def _light(a: Point, b: Point, c: Point) -> float:
    (ux, uy, uz), (vx, vy, vz) = ([p[axis] - a[axis] for axis in range(3)] for p in (b, c))
    x, y, z = uy * vz - uz * vy, uz * vx - ux * vz, ux * vy - uy * vx
    return round(0.74 + (0.12 * x + 0.15 * y + 0.24 * z) / math.hypot(x, y, z), 2)
