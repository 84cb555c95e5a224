"""Frames to and from the classes of `_wire`. Reading checks every offset and length."""

import struct
from typing import Any

import flatbuffers

from ._errors import ProtocolError
from ._packed import utf8
from ._wire import CLIENT_MESSAGE, LAYOUTS, SERVER_MESSAGE

MAX_SERVER_FRAME_BYTES = 4 << 20
MAX_CLIENT_FRAME_BYTES = 256 << 10

# What shared offsets may add to four times a frame's length.
_MAX_SHARED_BYTES = 4 << 20


def decode(frame: bytes, union: tuple[type[Any], ...] = SERVER_MESSAGE) -> tuple[int, object]:
    """A frame's epoch and its message, which is `None` if this version does not know it."""
    if len(frame) < 4 or frame_length(frame) != len(frame):
        raise ProtocolError("a frame's length is not what it says")
    buffer = _Buffer(frame)
    epoch_at, tag_at, message_at = buffer.fields(buffer.follow(4), 3)
    epoch = buffer.unpack("<I", epoch_at)[0] if epoch_at else 0
    tag = buffer.unpack("<B", tag_at)[0] if tag_at else 0
    if bool(tag_at) != bool(message_at):
        raise ProtocolError("a frame has a message without its type, or a type without its message")
    if not 0 < tag <= len(union):
        return epoch, None
    return epoch, buffer.table(union[tag - 1], buffer.follow(message_at))


def encode(epoch: int, message: object, union: tuple[type[Any], ...] = CLIENT_MESSAGE) -> bytes:
    """The frame of a message."""
    builder = flatbuffers.Builder(128)
    table = _build_table(builder, message)
    builder.StartObject(3)
    builder.PrependUint32Slot(0, epoch, 0)
    builder.PrependUOffsetTRelativeSlot(2, table, 0)
    builder.PrependUint8Slot(1, union.index(type(message)) + 1, 0)
    builder.FinishSizePrefixed(builder.EndObject())
    return bytes(builder.Output())


def frame_length(start: bytes | bytearray) -> int:
    """The length of a frame with its prefix, from its first four bytes."""
    length = int.from_bytes(start[:4], "little") + 4
    if length > MAX_SERVER_FRAME_BYTES:
        raise ProtocolError(f"a frame of {length} bytes is over the limit of {MAX_SERVER_FRAME_BYTES}")
    return length


class _Buffer:
    """One pass over a FlatBuffer. What several offsets share is read once, but counted at each use."""

    def __init__(self, data: bytes) -> None:
        self.data = data
        self.budget = 4 * len(data) + _MAX_SHARED_BYTES
        self.seen: dict[tuple[str, Any, int], tuple[Any, int]] = {}

    def spend(self, size: int) -> None:
        self.budget -= size
        if self.budget < 0:
            raise ProtocolError("a frame is too large with its shared offsets counted at each use")

    def check(self, at: int, size: int) -> None:
        if at < 0 or at + size > len(self.data):
            raise ProtocolError("an offset or a length points outside its frame")
        self.spend(size)

    def unpack(self, layout: str, at: int) -> tuple[Any, ...]:
        self.check(at, struct.calcsize(layout))
        return struct.unpack_from(layout, self.data, at)

    def follow(self, at: int) -> int:
        offset: int = self.unpack("<I", at)[0]
        return at + offset

    def fields(self, at: int, count: int) -> list[int]:
        """Where a table's first fields lie, with 0 for one that is absent."""
        vtable = at - self.unpack("<i", at)[0]
        (size,) = self.unpack("<H", vtable)
        if size % 2 or vtable + size > len(self.data):
            raise ProtocolError("a table's list of fields is cut short")
        present = max(0, min(count, size // 2 - 2))
        offsets = self.unpack(f"<{present}H", vtable + 4) if present else ()
        return [offset and at + offset for offset in offsets] + [0] * (count - present)

    def table(self, sort: type[Any], at: int) -> Any:
        layout, values = LAYOUTS[sort], {}
        for (name, form, detail, default), place in zip(layout, self.fields(at, len(layout)), strict=True):
            if not place:
                if default is ...:
                    raise ProtocolError(f"a {sort.__name__} lacks its {name}")
            elif form == "scalar":
                values[name] = self.unpack(detail, place)[0]
            elif form == "struct":
                values[name] = self.unpack(detail, place)
            else:
                values[name] = self.shared(form, detail, self.follow(place))
        return sort(**values)

    def shared(self, form: str, detail: Any, at: int) -> Any:
        if known := self.seen.get((form, detail, at)):
            self.spend(known[1])
            return known[0]
        before = self.budget
        value = self.table(detail, at) if form == "table" else self.vector(form, detail, at)
        self.seen[form, detail, at] = value, before - self.budget
        return value

    def vector(self, form: str, detail: Any, at: int) -> Any:
        (count,), start = self.unpack("<I", at), at + 4
        if form in ("texts", "tables"):
            places = range(start, start + 4 * count, 4)
            return [self.shared(form[:-1], detail, self.follow(place)) for place in places]
        size = count * struct.calcsize(detail) if form == "structs" else count
        self.check(start, size)
        data = self.data[start : start + size]
        if form == "structs":
            return list(struct.iter_unpack(detail, data))
        if form == "text" and self.data[start + size : start + size + 1] != b"\0":
            raise ProtocolError("a string does not end with a zero")
        return utf8(data) if form == "text" else data


def _build_table(builder: Any, table: object) -> Any:
    layout = LAYOUTS[type(table)]
    present = [
        (slot, form, detail, value if form in ("scalar", "struct") else _build(builder, form, detail, value))
        for slot, (name, form, detail, default) in enumerate(layout)
        if (value := getattr(table, name)) != default
    ]
    builder.StartObject(len(layout))
    for slot, form, detail, value in present:
        if form in ("scalar", "struct"):
            _prepend(builder, detail, [value if form == "struct" else (value,)])
        else:
            builder.PrependUOffsetTRelative(value)
        builder.Slot(slot)
    return builder.EndObject()


def _build(builder: Any, form: str, detail: Any, value: Any) -> Any:
    if form == "text":
        # The builder would take bytes, and the server closes the connection if they are not UTF-8.
        if not isinstance(value, str):
            raise TypeError(f"expected text, found {value!r:.60}")
        return builder.CreateSharedString(value)
    if form == "bytes":
        return builder.CreateByteVector(value)
    if form == "table":
        return _build_table(builder, value)
    if form == "structs":
        builder.StartVector(struct.calcsize(detail), len(value), _alignment(detail))
        _prepend(builder, detail, value)
        return builder.EndVector()
    offsets = [builder.CreateString(it) if form == "texts" else _build_table(builder, it) for it in value]
    builder.StartVector(4, len(offsets), 4)
    for offset in reversed(offsets):
        builder.PrependUOffsetTRelative(offset)
    return builder.EndVector()


def _prepend(builder: Any, layout: str, items: list[tuple[Any, ...]]) -> None:
    try:
        data = b"".join(struct.pack(layout, *item) for item in items)
    except struct.error as error:
        raise ValueError(f"{items[0]} does not fit its place in a message: {error}") from None
    builder.Prep(_alignment(layout), len(data))
    builder.head -= len(data)
    builder.Bytes[builder.head : builder.head + len(data)] = data


def _alignment(layout: str) -> int:
    return max(struct.calcsize(f"<{code}") for code in layout[1:] if not code.isdigit())
