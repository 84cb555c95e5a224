"""The bytes of nodes' places, in records and in movement."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from ._errors import ProtocolError
from ._packed import Reader, signed
from ._space import Cell, Transform, take_transform, upright, with_largest

_ON_PARENT, _ON_CARRIER, _BEGAN, _ENDED, _TELEPORTED = 4, 8, 16, 32, 64
_ROTATED, _LONG = 2, 3
_SHORT_BYTES = (8, 9, 11)
_BEGAN_ENTRY, _FIELD_ENTRY = b"\x80", b"\x81"


class Place(NamedTuple):
    transform: Transform
    teleports: int
    anchor: int | None = None
    """A handle."""
    is_child: bool = False
    was_teleported: bool = False


class FieldValue(NamedTuple):
    trait: int
    field: int
    data: bytes


def take_place(reader: Reader, tick: int) -> Place:
    flags = reader.byte()
    if flags & 128 or (flags & _ON_PARENT and flags & _ON_CARRIER):
        raise ProtocolError("a place has flags that mean nothing")
    anchor = reader.uint(32) if flags & (_ON_PARENT | _ON_CARRIER) else None
    transform = take_transform(reader)
    for _ in range((flags & (_BEGAN | _ENDED)).bit_count()):
        _skip_time(reader, tick)
    return Place(transform, flags & 3, anchor, bool(flags & _ON_PARENT), bool(flags & _TELEPORTED))


def take_field(reader: Reader) -> FieldValue:
    return FieldValue(reader.byte(), reader.byte(), reader.sized())


def movement_entries(reader: Reader, center: Cell, tick: int) -> Iterator[tuple[int, Place | FieldValue]]:
    """Each with its handle."""
    handle = 0
    while reader:
        gap, form = divmod(reader.uint(), 4)
        if (handle := handle + gap) >> 32:
            raise ProtocolError("a handle is too large")
        if form != _LONG:
            yield handle, _short_place(form, reader.take(_SHORT_BYTES[form]), center)
        elif reader.skips(_BEGAN_ENTRY):
            _skip_time(reader, tick)
        elif reader.skips(_FIELD_ENTRY):
            yield handle, take_field(reader)
        else:
            yield handle, take_place(reader, tick)


def _skip_time(reader: Reader, tick: int) -> None:
    """Only interpolation needs the times."""
    if reader.uint() > tick:
        raise ProtocolError("a time lies before the first tick")


def _short_place(form: int, data: bytes, center: Cell) -> Place:
    bits = int.from_bytes(data, "little")

    def axis(index: int) -> float:
        middle = (center[index] * 16 + 8) * 256
        return (middle + signed((bits >> 17 * index) - middle, 17)) / 256

    position, teleports, turn = (axis(0), axis(1), axis(2)), bits >> 51 & 3, bits >> 53
    if form == _ROTATED:
        others = [signed(turn >> shift, 11) / 1023 * math.sqrt(0.5) for shift in (2, 13, 24)]
        return Place(Transform(position, with_largest(turn & 3, others)), teleports)
    yaw, pitch = signed(turn, 11) / 2048 * math.tau, signed(turn >> 11, 8) / 127 * math.pi / 2
    return Place(upright(position, yaw, pitch), teleports)
