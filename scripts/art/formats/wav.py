"""Mono WAV files."""

import io
import struct
import wave

from ..synth import Sound


def encode(sound: Sound) -> bytes:
    if sound.bits == 8:
        frames = bytes(128 + round(sample * 127) for sample in sound.samples)
    else:
        # `wave` takes the machine's byte order.
        frames = struct.pack(f"={len(sound.samples)}h", *(round(sample * 32767) for sample in sound.samples))
    out = io.BytesIO()
    with wave.open(out, "wb") as file:
        file.setnchannels(1)
        file.setsampwidth(sound.bits // 8)
        file.setframerate(sound.rate)
        file.writeframes(frames)
    return out.getvalue()


def decode(data: bytes) -> tuple[object, list[float]]:
    with wave.open(io.BytesIO(data)) as file:
        frames, count = file.readframes(file.getnframes()), file.getnframes()
        samples = struct.unpack(f"={count}{'B' if file.getsampwidth() == 1 else 'h'}", frames)
        return tuple(file.getparams()), list(samples)
