"""Writes each format, and reads back enough of it to compare two files."""

import struct
import wave
import zlib
from collections.abc import Callable

from . import gltf, png, wav

# A decoder gives what must be equal, and the numbers that another libm may round differently.
DECODERS: dict[str, Callable[[bytes], tuple[object, list[float]]]] = {
    ".glb": gltf.decode,
    ".png": png.decode,
    ".vox": lambda data: (data, []),
    ".wav": wav.decode,
}

# One step of a sample or a channel; a thousandth of a block.
TOLERANCES = {".glb": 0.001, ".png": 1, ".vox": 0, ".wav": 1}


def is_same(suffix: str, stored: bytes, fresh: bytes) -> bool:
    """Whether two files hold the same, whichever zlib and libm made them."""
    layout, numbers = DECODERS[suffix](fresh)
    try:
        stored_layout, stored_numbers = DECODERS[suffix](stored)
    except (ValueError, LookupError, EOFError, struct.error, wave.Error, zlib.error):
        return False
    if layout != stored_layout or len(numbers) != len(stored_numbers):
        return False
    return all(abs(a - b) <= TOLERANCES[suffix] for a, b in zip(numbers, stored_numbers, strict=True))
