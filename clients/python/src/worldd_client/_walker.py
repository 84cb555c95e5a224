"""A walker's commands and its state, and their bytes."""

import itertools
import math
from collections.abc import Iterable
from dataclasses import dataclass, field

from ._errors import ProtocolError
from ._packed import Reader, uint
from ._space import Point, Transform, Vec3, add, radians, rotate, to_point, upright

STEPS_PER_SECOND = 60

_STANCES = ("walking", "swimming", "climbing", "hanging", "flying")
_CROUCHING, _AT_REST, _ON_GROUND, _ON_BLOCK, _RIDING = 1 << 3, 1 << 5, 1 << 6, 1 << 7, 1 << 8
_ON_CARRIER, _TURNED, _BUFFERED = 1 << 10, 1 << 11, 1 << 12
_MAX_POSITION, _MAX_SPEED = 1 << 26, 240
_QUARTER_TURN = 1 << 14
_MAX_YAW = 1e9


@dataclass(frozen=True, slots=True, kw_only=True)
class WalkCommand:
    """What a player does for 1/60 of a second. A number that is not finite counts as 0."""

    yaw: float = 0.0
    """Where they face, in radians anticlockwise from north."""
    pitch: float = 0.0
    """How far above the horizon they look. It does not steer."""
    forward: float = 0.0
    """From -1 to 1, as is `right`."""
    right: float = 0.0
    jump: bool = False
    sprint: bool = False
    crouch: bool = False
    fly: bool = False
    absolute: bool = False
    """Whether `yaw` is the world's, however carriers have turned the player."""

    @classmethod
    def toward(cls, direction: Point) -> "WalkCommand":
        """Faces a direction of the world, and walks that way."""
        x, _, z = to_point(direction)
        return cls(yaw=math.atan2(-x, -z), forward=1.0, absolute=True) if x or z else cls()


@dataclass(frozen=True, slots=True)
class Body:
    """The player's body, as the server last told it."""

    transform: Transform
    """In the world, at the middle of its feet."""
    velocity: Vec3 = (0.0, 0.0, 0.0)
    """In the world, in blocks a second."""
    stance: str = "walking"
    """Or "swimming", "climbing", "hanging" or "flying"."""
    crouching: bool = False
    on_ground: bool = False
    at_rest: bool = False
    """Whether it stays as it is while nothing touches it."""
    carrier: int | None = None
    """The id of the node that it rides."""
    # These three are relative to the carrier.
    _command_yaw: float | None = field(default=None, repr=False)
    _local: Transform = field(default=Transform(), repr=False)
    _own_velocity: Vec3 = field(default=(0.0, 0.0, 0.0), repr=False)
    _underfoot: int | None = field(default=None, repr=False)


def pack_command(command: WalkCommand) -> int:
    def within(number: float, most: float) -> float:
        return min(max(number, -most), most) if math.isfinite(number) else 0.0

    # `round` takes ties to the even number, as the server's controller does.
    yaw = round(command.yaw / math.tau * 65536) if abs(command.yaw) < _MAX_YAW else 0
    pitch = round(within(command.pitch, math.pi / 2) / math.tau * 65536)
    right, forward = (round(127 * within(axis, 1)) & 0xFF for axis in (command.right, command.forward))
    buttons = (command.jump, command.sprint, command.crouch, command.fly, command.absolute)
    bits = sum(bool(button) << bit for bit, button in enumerate(buttons, 48))
    return bits | yaw & 0xFFFF | (pitch & 0xFFFF) << 16 | right << 32 | forward << 40


def steps_bytes(commands: Iterable[WalkCommand]) -> bytes:
    runs = itertools.groupby(map(pack_command, commands))
    return b"".join(uint(len(list(run))) + uint(packed) for packed, run in runs)


def take_body(reader: Reader) -> Body:
    (flags,) = reader.fixed("<H")
    needs = ((_ON_BLOCK, _ON_GROUND), (_ON_CARRIER, _ON_GROUND), (_ON_CARRIER, _RIDING))
    is_sound = flags < 2 * _BUFFERED and all(flags & other for bit, other in needs if flags & bit)
    if not is_sound or flags & 7 >= len(_STANCES):
        raise ProtocolError("a walker's flags make no sense")
    stance = _STANCES[flags & 7]
    position, velocity = _take_vector(reader, _MAX_POSITION), _take_vector(reader, _MAX_SPEED)
    yaw, pitch, _coyote = reader.fixed("<hhB")
    pitch = radians(min(max(pitch, -_QUARTER_TURN), _QUARTER_TURN))
    # Only prediction needs the jump's buffer, the grip and the cell underfoot.
    reader.take(1 if flags & _BUFFERED else 0)
    command_yaw = radians(yaw)
    yaw += reader.fixed("<h")[0] if flags & _TURNED else 0
    reader.take(2 if stance == "hanging" else 0)
    underfoot = [reader.uint(32) for _ in range(4)][-1] if flags & _ON_BLOCK else None

    transform = local = upright(position, radians(yaw), pitch)
    carrier, own_velocity = None, velocity
    if flags & _RIDING:
        carrier, in_world = reader.uint(), _take_vector(reader, _MAX_POSITION)
        carried, (heading, skew) = _take_vector(reader, _MAX_SPEED), reader.fixed("<hh")
        transform = upright(in_world, radians(yaw + heading), pitch)
        local = upright(position, radians(yaw + skew), pitch)
        own_velocity = rotate(upright(position, radians(heading), 0).rotation, velocity)
        velocity = add(own_velocity, carried)
    crouching, on_ground, at_rest = (bool(flags & bit) for bit in (_CROUCHING, _ON_GROUND, _AT_REST))
    hidden = command_yaw, local, own_velocity, underfoot
    return Body(transform, velocity, stance, crouching, on_ground, at_rest, carrier, *hidden)


def _take_vector(reader: Reader, limit: float) -> Vec3:
    vector = reader.sint() / 65536, reader.sint() / 65536, reader.sint() / 65536
    if max(map(abs, vector)) > limit:
        raise ProtocolError("a walker's position or speed is out of range")
    return vector
