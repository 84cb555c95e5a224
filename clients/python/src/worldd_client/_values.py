"""The values of fields and commands, to and from their bytes."""

import math
import numbers
import struct
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from ._errors import ProtocolError
from ._packed import Reader, sized, uint, utf8, zigzag
from ._schema import MAX_VALUE_BYTES, MAX_VALUE_PARTS, Kind
from ._space import nearest, quaternion_bytes, take_quaternion

_CODES = {"u8": "B", "i8": "b", "u16": "H", "i16": "h", "u32": "I", "i32": "i", "u64": "Q", "i64": "q"}
_RANGES = {
    **{f"u{bits}": range(1 << bits) for bits in (8, 16, 32, 64)},
    **{f"i{bits}": range(-1 << bits - 1, 1 << bits - 1) for bits in (8, 16, 32, 64)},
    **{"uint": range(1 << 64), "int": range(-1 << 63, 1 << 63), "node": range(1 << 53)},
}
_MAX_COMPONENT = 1 << 53


class Variant(NamedTuple):
    """The value of a union."""

    name: str
    value: Any


def decode_value(kind: Kind, data: bytes) -> Any:
    """The value at the start of some bytes. Any after it are left for later versions."""
    return _Decoder(data).value(kind)


def encode_value(kind: Kind, value: Any, name: str) -> bytes:
    """A value's bytes. One that does not fit raises a `ValueError` that names the place, from `name` on."""
    encoder = _Encoder(name)
    try:
        encoder.put(kind, value)
    except (ValueError, OverflowError) as error:
        raise ValueError(f"{'.'.join(encoder.path)}: {error}") from None
    return bytes(encoder.out)


class _Decoder(Reader):
    __slots__ = ("parts",)

    def __init__(self, data: bytes) -> None:
        super().__init__(data)
        self.parts = 0

    def value(self, kind: Kind) -> Any:
        # An empty record takes no bytes, so their length alone would not bound the work.
        self.parts += 1
        if self.parts > MAX_VALUE_PARTS:
            raise ProtocolError(f"a value has over {MAX_VALUE_PARTS} parts")
        match kind:
            case Kind(name="bool"):
                return self.flag()
            case Kind(name="quaternion"):
                return take_quaternion(self)
            case Kind(name="vector", of=Kind() as of):
                vector = tuple(self.number(of) for _ in range(kind.length))
                if of.name in _RANGES and max(map(abs, vector)) > _MAX_COMPONENT:
                    raise ProtocolError("a vector has an integer beyond 2^53")
                return vector
            case Kind(name="text" | "bytes"):
                data = self.take(self.count(kind.length, "bytes"))
                return data if kind.name == "bytes" else utf8(data)
            case Kind(name="enum"):
                return self.variant(kind)
            case Kind(name="list", of=Kind() as of):
                return [self.value(of) for _ in range(self.count(kind.length, "items"))]
            case Kind(name="record"):
                return {name: self.value(member) for name, member in kind.members.items()}
            case Kind(name="union"):
                name = self.variant(kind)
                return Variant(name, self.value(kind.members[name]))
            case Kind(name="optional", of=Kind() as of):
                return self.value(of) if self.flag() else None
            case Kind(name="opaque"):
                return self.rest()
        return self.number(kind)

    def number(self, kind: Kind) -> float:
        if kind.name in ("uint", "node"):
            return self.uint(53 if kind.name == "node" else 64)
        if kind.name == "int":
            return self.sint()
        if kind.name == "quantized":
            step, last = int.from_bytes(self.take((kind.bits + 7) // 8), "little"), (1 << kind.bits) - 1
            if step > last:
                raise ProtocolError(f"a quantized number has over {kind.bits} bits")
            return kind.max if step == last else kind.min + (kind.max - kind.min) * (step / last)
        number: float = self.fixed("<" + _CODES.get(kind.name, "f" if kind.name == "f32" else "d"))[0]
        if not math.isfinite(number):
            raise ProtocolError(f"{number} is not a finite number")
        return number

    def flag(self) -> bool:
        if (byte := self.byte()) > 1:
            raise ProtocolError(f"a value has {byte} where 0 or 1 belongs")
        return bool(byte)

    def count(self, most: int, unit: str) -> int:
        if (count := self.uint()) > most:
            raise ProtocolError(f"{count} {unit} in a value are over its limit of {most}")
        return count

    def variant(self, kind: Kind) -> str:
        if (index := self.uint()) >= len(kind.variants):
            raise ProtocolError(f"a value names variant {index}, which its kind does not have")
        return kind.variants[index]


class _Encoder:
    def __init__(self, name: str) -> None:
        self.out = bytearray()
        self.path = [name]
        self.parts = 0

    def put(self, kind: Kind, value: Any) -> None:
        self.parts += 1
        if self.parts > MAX_VALUE_PARTS or len(self.out) > MAX_VALUE_BYTES:
            raise ValueError(f"the value has over {MAX_VALUE_PARTS} parts or {MAX_VALUE_BYTES} bytes")
        match kind:
            case Kind(name="bool"):
                self.out.append(bool(_expect(value, bool | np.bool_, "a bool")))
            case Kind(name="quaternion"):
                self.out += quaternion_bytes([_real(part) for part in _items(value)])
            case Kind(name="vector", of=Kind() as of):
                if len(vector := _items(value)) != kind.length:
                    raise ValueError(f"expected {kind.length} numbers, found {len(vector)}")
                self.out += b"".join(_number(of, part) for part in vector)
                if of.name in _RANGES and max(abs(int(part)) for part in vector) > _MAX_COMPONENT:
                    raise ValueError("a vector's integers must be within 2^53 of 0")
            case Kind(name="text"):
                self.out += sized(_at_most(_expect(value, str, "text").encode(), kind.length, "bytes"))
            case Kind(name="bytes"):
                self.out += sized(_at_most(_expect(value, bytes | bytearray, "bytes"), kind.length, "bytes"))
            case Kind(name="enum"):
                self.out += _variant(kind, value)
            case Kind(name="list", of=Kind() as of):
                items = _at_most(_items(value), kind.length, "items")
                self.out += uint(len(items))
                for index, item in enumerate(items):
                    self.within(str(index), of, item)
            case Kind(name="record"):
                fields = _expect({} if value is None else value, Mapping, "a dict")
                if fields.keys() != kind.members.keys():
                    raise ValueError(f"expected the fields {list(kind.members)}, found {list(fields)}")
                for name, member in kind.members.items():
                    self.within(name, member, fields[name])
            case Kind(name="union"):
                name, content = _expect(value, tuple, "a Variant")
                self.out += _variant(kind, name)
                self.within(name, kind.members[name], content)
            case Kind(name="optional", of=Kind() as of):
                self.out.append(value is not None)
                if value is not None:
                    self.put(of, value)
            case Kind(name="opaque"):
                self.out += _expect(value, bytes | bytearray, "bytes")
            case _:
                self.out += _number(kind, value)

    def within(self, name: str, kind: Kind, value: Any) -> None:
        self.path.append(name)
        self.put(kind, value)
        self.path.pop()


def _number(kind: Kind, value: Any) -> bytes:
    if kind.name in _RANGES:
        if isinstance(value, float | np.floating) and value.is_integer():
            value = int(value)
        whole, allowed = int(_expect(value, numbers.Integral, "a whole number")), _RANGES[kind.name]
        if whole not in allowed:
            raise ValueError(f"{whole} is not from {allowed[0]} to {allowed[-1]}")
        if kind.name in _CODES:
            return struct.pack("<" + _CODES[kind.name], whole)
        return uint(zigzag(whole) if kind.name == "int" else whole)
    if kind.name == "quantized":
        share = (min(max(_real(value), kind.min), kind.max) - kind.min) / (kind.max - kind.min)
        return nearest(share * ((1 << kind.bits) - 1)).to_bytes((kind.bits + 7) // 8, "little")
    return struct.pack("<f" if kind.name == "f32" else "<d", _real(value))


def _real(value: Any) -> float:
    if not math.isfinite(_expect(value, numbers.Real, "a number")):
        raise ValueError(f"{value} is not a finite number")
    return float(value)


def _variant(kind: Kind, name: Any) -> bytes:
    if _expect(name, str, "the name of a variant") not in kind.variants:
        raise ValueError(f"there is no variant {name!r}; it takes {', '.join(kind.variants[:16])}")
    return uint(kind.variants.index(name))


def _items(value: Any) -> list[Any]:
    return list(_expect(value, list | tuple | np.ndarray, "a list"))


def _expect(value: Any, sort: Any, wanted: str) -> Any:
    if not isinstance(value, sort):
        raise ValueError(f"expected {wanted}, found {type(value).__name__}")
    return value


def _at_most(items: Any, most: int, unit: str) -> Any:
    if len(items) > most:
        raise ValueError(f"{len(items)} {unit} are over the limit of {most}")
    return items
