"""PNG files of 8-bit RGBA, with no filters."""

import struct
import zlib

from ..color import channels
from ..picture import Picture

SIGNATURE = b"\x89PNG\r\n\x1a\n"


def encode(picture: Picture) -> bytes:
    rows = bytearray()
    for y in range(picture.height):
        rows.append(0)
        for x in range(picture.width):
            color = picture.pixels.get((x, y))
            rows += bytes(4) if color is None else bytes([*channels(color), 255])
    header = struct.pack(">IIBBBBB", picture.width, picture.height, 8, 6, 0, 0, 0)
    return (
        SIGNATURE + _chunk(b"IHDR", header) + _chunk(b"IDAT", zlib.compress(rows, 9)) + _chunk(b"IEND", b"")
    )


def decode(data: bytes) -> tuple[object, list[float]]:
    chunks, at = {}, len(SIGNATURE)
    while at < len(data):
        length, kind = struct.unpack_from(">I4s", data, at)
        chunks[kind] = data[at + 8 : at + 8 + length]
        at += length + 12
    return (data[: len(SIGNATURE)], list(chunks), chunks[b"IHDR"]), list(zlib.decompress(chunks[b"IDAT"]))


def _chunk(kind: bytes, body: bytes) -> bytes:
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))
