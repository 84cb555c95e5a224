"""Points, cells, rotations and transforms, and their bytes."""

import math
import struct
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import SupportsFloat

from ._errors import ProtocolError
from ._packed import Reader, signed, uint, unzigzag, zigzag

Vec3 = tuple[float, float, float]
Quat = tuple[float, float, float, float]
Cell = tuple[int, int, int]

Point = Iterable[SupportsFloat]
"""Any three numbers, also in a NumPy array. Where a cell is wanted, it is the one that holds the point."""

_ROOT_HALF = math.sqrt(0.5)
_QUATERNION_STEPS = 16383


@dataclass(frozen=True, slots=True)
class Transform:
    """Where something is. Y is up, north is -Z, and angles are in radians."""

    position: Vec3 = (0.0, 0.0, 0.0)
    rotation: Quat = (0.0, 0.0, 0.0, 1.0)
    """x, y, z and w."""
    pitch: float = 0.0
    """How far above the horizon it looks. This does not turn it."""

    @property
    def yaw(self) -> float:
        """Its heading, anticlockwise from north."""
        x, y, z, w = self.rotation
        west, north = 2 * (x * z + w * y), w * w - x * x - y * y + z * z
        if west * west + north * north > 1e-18:
            return math.atan2(west, north)
        # Its nose points straight up or down, so only its right side tells.
        right = rotate(self.rotation, (1, 0, 0))
        return math.atan2(-right[2], right[0])

    def point(self, local: Point) -> Vec3:
        """Where a point of its own frame lies."""
        x, y, z = map(float, local)
        return add(self.position, rotate(self.rotation, (x, y, z)))


def to_point(point: Point) -> Vec3:
    numbers = tuple(map(float, point))
    if isinstance(point, str | bytes) or len(numbers) != 3 or not all(abs(it) < 2**31 - 1 for it in numbers):
        raise ValueError(f"{point!r} is not a place: give three finite numbers, each under 2^31")
    return numbers[0], numbers[1], numbers[2]


def to_cell(point: Point) -> Cell:
    x, y, z = to_point(point)
    return math.floor(x), math.floor(y), math.floor(z)


def to_box(corner: Point, opposite: Point) -> tuple[Cell, Cell]:
    (ax, ay, az), (bx, by, bz) = to_cell(corner), to_cell(opposite)
    return (min(ax, bx), min(ay, by), min(az, bz)), (max(ax, bx), max(ay, by), max(az, bz))


def add(a: Vec3, b: Vec3, scale: float = 1.0) -> Vec3:
    return a[0] + b[0] * scale, a[1] + b[1] * scale, a[2] + b[2] * scale


def rotate(rotation: Quat, vector: Vec3) -> Vec3:
    (x, y, z, w), (a, b, c) = rotation, vector
    p, q, r = 2 * (y * c - z * b), 2 * (z * a - x * c), 2 * (x * b - y * a)
    return a + w * p + y * r - z * q, b + w * q + z * p - x * r, c + w * r + x * q - y * p


def upright(position: Vec3, yaw: float, pitch: float) -> Transform:
    return Transform(position, (0.0, math.sin(yaw / 2), 0.0, math.cos(yaw / 2)), pitch)


def on_parent(parent: Transform, local: Transform) -> Transform:
    (x, y, z, w), (a, b, c, d) = parent.rotation, local.rotation
    rotation = (
        w * a + x * d + y * c - z * b,
        w * b - x * c + y * d + z * a,
        w * c + x * b - y * a + z * d,
        w * d - x * a - y * b - z * c,
    )
    return Transform(parent.point(local.position), rotation, local.pitch)


def on_carrier(carrier: Transform, local: Transform) -> Transform:
    return upright(carrier.point(local.position), carrier.yaw + local.yaw, local.pitch)


def nearest(number: float) -> int:
    """Rounds halves away from zero, as the server does."""
    whole = math.trunc(number)
    return whole + math.trunc(2 * (number - whole))


def angle_steps(angle: float) -> int:
    return signed(nearest(angle / math.tau * 65536), 16)


def radians(steps: int) -> float:
    # South is π, not -π: the two give quaternions of opposite sign.
    steps = signed(steps, 16)
    return math.pi if steps == -32768 else steps / 65536 * math.tau


def take_transform(reader: Reader) -> Transform:
    x, flagged, z = reader.sint(), reader.uint(), reader.sint()
    position = (x / 256, unzigzag(flagged >> 2) / 256, z / 256)
    tilt = take_quaternion(reader) if flagged & 2 else None
    yaw = 0.0 if tilt else radians(reader.fixed("<h")[0])
    pitch = radians(reader.fixed("<h")[0]) if flagged & 1 else 0.0
    return Transform(position, tilt, pitch) if tilt else upright(position, yaw, pitch)


def transform_bytes(transform: Transform) -> bytes:
    x, y, z = (zigzag(nearest(axis * 256)) for axis in transform.position)
    pitch, rotation = angle_steps(transform.pitch), transform.rotation
    is_tilted = rotation[0] ** 2 + rotation[2] ** 2 >= 1e-12
    turn = quaternion_bytes(rotation) if is_tilted else struct.pack("<h", angle_steps(transform.yaw))
    position = uint(x) + uint(y << 2 | is_tilted << 1 | bool(pitch)) + uint(z)
    return position + turn + (struct.pack("<h", pitch) if pitch else b"")


def take_quaternion(reader: Reader) -> Quat:
    bits = int.from_bytes(reader.take(6), "little")
    steps = ((bits >> shift & 0x7FFF) - _QUATERNION_STEPS for shift in (2, 17, 32))
    others = [step / _QUATERNION_STEPS * _ROOT_HALF for step in steps]
    if bits >> 47 or sum(part * part for part in others) > 1:
        raise ProtocolError("a quaternion is not a rotation")
    return with_largest(bits & 3, others)


def with_largest(index: int, others: list[float]) -> Quat:
    """The rotation whose three smallest parts these are."""
    largest = math.sqrt(max(0.0, 1 - sum(part * part for part in others)))
    parts = [*others[:index], largest, *others[index:]]
    x, y, z, w = parts
    length = math.hypot(x, y, z, w) if largest == 0 else 1.0
    return x / length, y / length, z / length, w / length


def quaternion_bytes(rotation: Sequence[float]) -> bytes:
    length = math.hypot(*rotation)
    if len(rotation) != 4 or not 1e-150 < length < 1e150:
        raise ValueError("a quaternion is four finite numbers that are not all 0")
    bits = largest = max(range(4), key=lambda index: abs(rotation[index]))
    scale = math.copysign(_QUATERNION_STEPS / _ROOT_HALF / length, rotation[largest])
    for shift, part in zip((2, 17, 32), (*rotation[:largest], *rotation[largest + 1 :]), strict=True):
        bits |= nearest(part * scale) + _QUATERNION_STEPS << shift
    return bits.to_bytes(6, "little")
