"""Models as trees of parts, which are made of boxes and turned shapes.

Every length is in twentieths of a block from the model's origin, whichever part it is in.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal, Self

from .color import shade

UNIT = 0.05

Point = tuple[float, float, float]
Axis = Literal["x", "y", "z"]
# From and to. One number reaches that far to either side of zero.
Span = float | tuple[float, float]


@dataclass(frozen=True)
class Paint:
    color: int
    material: str = "paint"
    emission: int = 0


# A game multiplies these by a team's colour.
TINT = Paint(0xFAFAFA, "tint")
DARK_TINT = Paint(0xC4C4C4, "tint")


def glow(color: int) -> Paint:
    return Paint(color, "glow", shade(color, 0.75))


@dataclass
class Solid:
    paint: Paint
    points: list[Point]
    triangles: list[tuple[int, int, int]]

    def colors(self) -> list[int]:
        """The colour of each point. A darker foot sets a shape off from the next in flat light."""
        heights = [y for _, y, _ in self.points]
        top = max(heights)
        return [shade(self.paint.color, 1 - min(0.16, round(top - y, 3) * 0.0213)) for y in heights]

    def turn(self, axis: Axis, degrees: float, about: Point = (0, 0, 0)) -> Self:
        self.points = [turned(point, axis, degrees, about) for point in self.points]
        return self

    def move(self, right: float, up: float, forward: float) -> Self:
        self.points = [(x + right, y + up, z + forward) for x, y, z in self.points]
        return self

    def mirrored(self) -> "Solid":
        points = [(-x, y, z) for x, y, z in self.points]
        return Solid(self.paint, points, [(c, b, a) for a, b, c in self.triangles])


@dataclass
class Part:
    name: str
    origin: Point = (0, 0, 0)
    solids: list[Solid] = field(default_factory=list)
    children: list["Part"] = field(default_factory=list)

    def child(self, name: str, origin: Point) -> "Part":
        self.children.append(Part(name, origin))
        return self.children[-1]

    def box(self, paint: int | Paint, x: Span, y: Span, z: Span, top: tuple[float, float] = (1, 1)) -> Solid:
        """`top` scales the upper face along X and Z."""
        (across, wide), (up, high), (along, deep) = _middle(x), _middle(y), _middle(z)
        corners = [(1, 1), (1, -1), (-1, -1), (-1, 1)]
        rings = [
            [(across + i * wide * sx, level, along + k * deep * sz) for i, k in corners]
            for level, (sx, sz) in [(up - high, (1.0, 1.0)), (up + high, top)]
        ]
        return self._loft(paint, rings)

    def pair(self, paint: int | Paint, x: Span, y: Span, z: Span, top: tuple[float, float] = (1, 1)) -> None:
        """A box, and its mirror image."""
        self.mirror(self.box(paint, x, y, z, top))

    def mirror(self, solid: Solid) -> None:
        self.solids.append(solid.mirrored())

    def lathe(self, paint: int | Paint, sides: int, profile: Sequence[tuple[float, float]]) -> Solid:
        """A shape about the Y axis, from rising pairs of a height and a radius."""
        angles = [math.tau * (side + 0.5) / sides for side in range(sides)]
        rings = [[(r * math.sin(angle), y, r * math.cos(angle)) for angle in angles] for y, r in profile]
        return self._loft(paint, rings)

    def every_solid(self) -> Iterator[Solid]:
        yield from self.solids
        for child in self.children:
            yield from child.every_solid()

    def _loft(self, paint: int | Paint, rings: list[list[Point]]) -> Solid:
        sides, last = len(rings[0]), len(rings[0]) * (len(rings) - 1)
        triangles = []
        for start in range(0, last, sides):
            for side in range(sides):
                a, b = start + side, start + (side + 1) % sides
                triangles += [(a, b, b + sides), (a, b + sides, a + sides)]
        for side in range(1, sides - 1):
            triangles += [(0, side + 1, side), (last, last + side, last + side + 1)]
        points = [point for ring in rings for point in ring]
        # A tip would leave triangles of no area.
        triangles = [corners for corners in triangles if len({points[at] for at in corners}) == 3]
        self.solids.append(Solid(Paint(paint) if isinstance(paint, int) else paint, points, triangles))
        return self.solids[-1]


@dataclass
class Clip:
    """Turns parts about one axis, through evenly spaced angles in degrees."""

    seconds: float
    axis: Axis
    angles: dict[str, list[float]]


@dataclass
class Model(Part):
    clips: dict[str, Clip] = field(default_factory=dict)


def turned(point: Point, axis: Axis, degrees: float, about: Point = (0, 0, 0)) -> Point:
    a, b = {"x": (1, 2), "y": (2, 0), "z": (0, 1)}[axis]
    sin, cos = math.sin(math.radians(degrees)), math.cos(math.radians(degrees))
    u, v, out = point[a] - about[a], point[b] - about[b], list(point)
    out[a], out[b] = about[a] + u * cos - v * sin, about[b] + u * sin + v * cos
    return out[0], out[1], out[2]


def _middle(span: Span) -> tuple[float, float]:
    """A span's middle, and half its length."""
    return ((span[0] + span[1]) / 2, abs(span[1] - span[0]) / 2) if isinstance(span, tuple) else (0, span)
