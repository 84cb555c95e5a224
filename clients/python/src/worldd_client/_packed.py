"""The parts that packed bytes are made of."""

import struct
from typing import Any

from ._errors import ProtocolError

CUT_SHORT = "packed bytes are cut short"


class Reader:
    """Takes values from untrusted bytes. It is true while some are left."""

    __slots__ = ("at", "data")

    def __init__(self, data: bytes) -> None:
        self.data = data
        self.at = 0

    def __bool__(self) -> bool:
        return self.at < len(self.data)

    def byte(self) -> int:
        try:
            value = self.data[self.at]
        except IndexError:
            raise ProtocolError(CUT_SHORT) from None
        self.at += 1
        return value

    def uint(self, bits: int = 64) -> int:
        value = self.byte()
        if value < 128:
            return value
        value -= 128
        for shift in range(7, 70, 7):
            byte = self.byte()
            value |= (byte & 127) << shift
            if byte < 128 and not value >> bits:
                return value
            if byte < 128:
                break
        raise ProtocolError(f"a number has over {bits} bits")

    def sint(self, bits: int = 64) -> int:
        return unzigzag(self.uint(bits))

    def take(self, count: int) -> bytes:
        end = self.at + count
        if end > len(self.data):
            raise ProtocolError(CUT_SHORT)
        value, self.at = self.data[self.at : end], end
        return value

    def skips(self, prefix: bytes) -> bool:
        """Passes over some bytes, if they come next."""
        is_next = self.data.startswith(prefix, self.at)
        self.at += len(prefix) * is_next
        return is_next

    def fixed(self, layout: str) -> tuple[Any, ...]:
        return struct.unpack(layout, self.take(struct.calcsize(layout)))

    def sized(self) -> bytes:
        return self.take(self.uint())

    def text(self) -> str:
        return utf8(self.sized())

    def rest(self) -> bytes:
        return self.take(len(self.data) - self.at)


def uint(value: int) -> bytes:
    out = bytearray()
    while value >= 128:
        out.append(value & 127 | 128)
        value >>= 7
    out.append(value)
    return bytes(out)


def sized(data: bytes) -> bytes:
    return uint(len(data)) + data


def zigzag(value: int) -> int:
    return value << 1 if value >= 0 else ~(value << 1)


def unzigzag(value: int) -> int:
    return value >> 1 ^ -(value & 1)


def signed(value: int, bits: int) -> int:
    """The number whose two's complement is the lowest bits."""
    half = 1 << bits - 1
    return (value + half) % (2 * half) - half


def utf8(data: bytes) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError:
        raise ProtocolError("text is not UTF-8") from None
