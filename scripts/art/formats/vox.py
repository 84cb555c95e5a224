"""MagicaVoxel files of one model."""

import struct

from ..color import channels
from ..voxels import Voxels


def encode(voxels: Voxels) -> bytes:
    # The format has Z up.
    cells = {(x, -z, y): color for (x, y, z), color in voxels.cells.items()}
    low = [min(cell[axis] for cell in cells) for axis in range(3)]
    size = [max(cell[axis] for cell in cells) - low[axis] + 1 for axis in range(3)]
    palette = sorted(set(cells.values()))
    body = b"".join(
        bytes([x - low[0], y - low[1], z - low[2], palette.index(color) + 1])
        for (x, y, z), color in sorted(cells.items())
    )
    colors = b"".join(bytes([*channels(color), 255]) for color in palette).ljust(1024, b"\0")
    children = (
        _chunk(b"SIZE", struct.pack("<3I", *size))
        + _chunk(b"XYZI", struct.pack("<I", len(cells)) + body)
        + _chunk(b"RGBA", colors)
    )
    return b"VOX " + struct.pack("<I", 150) + _chunk(b"MAIN", b"", children)


def _chunk(kind: bytes, body: bytes, children: bytes = b"") -> bytes:
    return kind + struct.pack("<II", len(body), len(children)) + body + children
