"""Whatever a server sends, the client takes it or raises `ProtocolError`, and its mirror stays readable."""

import dataclasses
import random
from collections import Counter

import pytest
from vectors import give, load, new_session

from worldd_client import ProtocolError
from worldd_client import _wire as wire
from worldd_client._frames import decode, encode
from worldd_client._streams import read_frame

SESSIONS = load("sessions")
SCRIPTS = [
    [step for step in SESSIONS["starts"][case["start"]] + case["steps"] if "frame" in step]
    for case in SESSIONS["cases"]
    if not any(step.get("error") for step in case["steps"])
]


def mutate(data: bytes, rng: random.Random) -> bytes:
    out = bytearray(data)
    for _ in range(rng.choice((1, 1, 2, 5))):
        at = rng.randrange(len(out) + 1)
        out[at : at + rng.choice((0, 1, 1, 1, 4, len(out)))] = rng.choice(
            (b"", rng.randbytes(1), rng.randbytes(1), b"\0", b"\1", b"\x7f", b"\xff" * 4, b"\xff" * 9 + b"\1")
        )
    return bytes(out)


def spoil_frame(frame: bytes, rng: random.Random) -> bytes:
    body = bytearray(frame[4:])
    for _ in range(rng.choice((1, 2, 5))):
        body[rng.randrange(len(body))] = rng.choice((0, 1, 4, 127, 128, 255, rng.randrange(256)))
    return frame[:4] + body


def spoil_packed_bytes(frame: bytes, rng: random.Random) -> bytes:
    """The FlatBuffer stays sound, so that the fault gets past it."""
    epoch, message = decode(frame)
    fields = dataclasses.fields(message) if message else ()
    if packed := [it.name for it in fields if isinstance(getattr(message, it.name), bytes)]:
        name = rng.choice(packed)
        spoiled = dataclasses.replace(message, **{name: mutate(getattr(message, name), rng)})
        return encode(epoch, spoiled, wire.SERVER_MESSAGE)
    return spoil_frame(frame, rng)


def read_everything(world) -> None:
    grids = [world, *(node.structure for node in world.nodes.values() if node.structure)]
    for chunk in (chunk for grid in grids for chunk in grid.chunks.values()):
        assert chunk.ids.max() < len(world.keys)
        assert chunk.light is None or chunk.light.max() < 16
    for node in world.nodes.values():
        assert -4 < node.transform.yaw < 4


@pytest.mark.parametrize("spoil", [spoil_frame, spoil_packed_bytes])
def test_a_spoiled_frame_is_taken_or_is_a_protocol_error(spoil):
    outcomes = Counter()
    for seed in range(2000):
        rng, session = random.Random(seed), new_session()
        steps = list(rng.choice(SCRIPTS))
        # Later frames are likelier, since all scripts start alike.
        at = max(rng.randrange(len(steps)), rng.randrange(len(steps)))
        steps[at] = {**steps[at], "frame": spoil(bytes.fromhex(steps[at]["frame"]), rng).hex()}
        try:
            try:
                for step in steps:
                    give(session, step)
                outcomes["taken"] += 1
            except ProtocolError:
                outcomes["refused"] += 1
            read_everything(session.world)
            session.has_view()
        except Exception as error:
            error.add_note(f"the seed is {seed}")
            raise
    assert min(outcomes["taken"], outcomes["refused"]) > 200


def test_a_frame_that_is_cut_anywhere_is_an_error_or_has_lost_only_padding():
    for case in load("messages")["server"]:
        frame = bytes.fromhex(case["frame"])
        whole = read_frame(frame)
        for length in range(min(len(frame), 600)):
            with pytest.raises(ProtocolError):
                read_frame(frame[:length])
            try:
                read = read_frame(length.to_bytes(4, "little") + frame[4 : 4 + length])
            except ProtocolError:
                continue
            assert read == whole, (case["name"], length)
