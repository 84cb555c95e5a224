"""What a server says of each block: its shapes, its light and its look."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from . import _wire as wire
from ._errors import ProtocolError
from ._space import Vec3

Color = tuple[int, int, int]
Cuboid = tuple[Vec3, Vec3]

_T = TypeVar("_T")


@dataclass(frozen=True, slots=True)
class Quad:
    """One surface of a block."""

    corners: tuple[Vec3, ...]
    """Four, anticlockwise from the front."""
    uvs: tuple[tuple[float, float], ...]
    tile: str
    """The hash of its picture, for `Api.tile`."""
    tint: Color
    frame_millis: int
    cull: str | None
    """The face of the cell in which a neighbour may hide it."""


@dataclass(frozen=True, slots=True)
class Definition:
    """A block's facts, with the names that the protocol gives them. Lengths are from its lowest corner."""

    collision: tuple[Cuboid, ...]
    """The boxes that stop a body, each as its lowest and its highest corner."""
    selection: tuple[Cuboid, ...]
    friction: float
    bounce: float
    climbable: bool
    liquid: bool
    usable: bool
    replaceable: bool
    placeholder: bool
    emission: Color
    opacity: int
    color: Color
    mode: str
    hiding: str
    covers: int
    quads: tuple[Quad, ...]
    step_sound: str
    place_sound: str
    dig_sound: str


def read_definitions(states: list[wire.BlockState]) -> list[Definition]:
    # The states of a block share most of their parts, in the frame and so here too.
    made: dict[tuple[object, int], Any] = {}

    def once(make: Callable[[Any], _T], part: object) -> _T:
        if (make, id(part)) not in made:
            made[make, id(part)] = make(part)
        result: _T = made[make, id(part)]
        return result

    def definition(state: wire.BlockState) -> Definition:
        if max(*state.emission, state.opacity) > 15:
            raise ProtocolError("a block's emission or opacity is over 15")
        _check_finite([(state.friction, state.bounce)])
        fields = {name: getattr(state, name) for name in Definition.__match_args__}
        # A mode or a rule from a later version is read as the one that hides no block from view.
        fields["mode"] = dict(enumerate(wire.DRAW_MODE)).get(state.mode, "cutout")
        fields["hiding"] = dict(enumerate(wire.HIDING)).get(state.hiding, "never")
        fields["quads"] = tuple(once(_quad, quad) for quad in state.quads)
        fields["collision"] = once(_cuboids, state.collision)
        fields["selection"] = once(_cuboids, state.selection)
        return Definition(**fields)

    return [once(definition, state) for state in states]


def _quad(quad: wire.Quad) -> Quad:
    if len(quad.corners) != 4:
        raise ProtocolError("a quad must have four corners")
    if quad.cull is not None and quad.cull >= len(wire.FACE):
        raise ProtocolError("a quad lies in a face that cells do not have")
    _check_finite(quad.corners)
    corners, uvs = tuple(it[:3] for it in quad.corners), tuple(it[3:] for it in quad.corners)
    cull = None if quad.cull is None else wire.FACE[quad.cull]
    return Quad(corners, uvs, quad.tile[0].hex(), quad.tint, quad.frame_millis, cull)


def _cuboids(boxes: list[tuple[Any, ...]]) -> tuple[Cuboid, ...]:
    _check_finite(boxes)
    return tuple((box[:3], box[3:]) for box in boxes)


def _check_finite(rows: list[tuple[Any, ...]]) -> None:
    # No sum of 32-bit numbers overflows a float.
    if not math.isfinite(sum(map(sum, rows))):
        raise ProtocolError("a block's definition has a number that is not finite")
