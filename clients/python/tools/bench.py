"""Measures how fast real terrain goes from a daemon's frames to NumPy arrays.

It starts $WORLDD_BIN, by default target/release/worldd, records a view's frames, and replays them.
"""

import asyncio
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import lz4.block

os.environ.setdefault("WORLDD_BIN", "target/release/worldd")
sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))

from daemon import Daemon

from worldd_client import Client, Identity, World
from worldd_client import _wire as wire
from worldd_client._grid import chunk_records
from worldd_client._packed import Reader
from worldd_client._session import Session
from worldd_client._streams import Channel, Streams

VIEW_RADIUS = 8
ROUNDS = 7
TARGET = 5000

Recording = list[tuple[Channel, bytes]]


async def record(daemon: Daemon, light: bool) -> tuple[Recording, float]:
    """The bytes as QUIC gave them, and the client's CPU seconds from connecting to the whole view."""
    client = Client(daemon.data, view_radius=VIEW_RADIUS, light=light, definitions=False)
    recording, receive = Recording(), client._session.receive

    def tap(channel: Channel, data: bytes) -> None:
        recording.append((channel, data))
        receive(channel, data)

    client._session.receive = tap
    start = time.process_time()
    async with client:
        await client.wait_for_view()
        return list(recording), time.process_time() - start


def mirror(recording: Recording) -> World:
    """The client's own path: frames, checks and the mirror, and then each chunk's arrays."""
    session = Session(Identity(), wire.Hello(public_key=b""), lambda event: None)
    for channel, data in recording:
        session.receive(channel, data)
    for chunk in session.world.chunks.values():
        _ = chunk.ids, chunk.light
    return session.world


def plain(recording: Recording) -> dict:
    """The baseline: the same frames and LZ4, with the cells unpacked into lists by plain Python."""
    streams, chunks = Streams(), {}
    for message in (message for channel, data in recording for message in streams.receive(channel, data)):
        if isinstance(message, wire.Chunks):
            for position, _, data in chunk_records(message.data):
                chunks[position] = [plain_ids(Reader(data))]
            for position, _, data in chunk_records(message.light or b""):
                chunks[position][1:] = plain_light(Reader(data))
    return chunks


def plain_ids(reader: Reader) -> list[int]:
    if not reader.byte():
        return [reader.uint()] * 4096
    palette = [reader.uint() for _ in range(reader.uint())]
    bits = next(bits for bits in (1, 2, 4, 8) if len(palette) <= 1 << bits)
    return [palette[slot] for slot in unpack(reader.rest(), bits)]


def plain_light(reader: Reader) -> list[list[int]]:
    channels = []
    while len(channels) < 4:
        codec = reader.byte() if reader else 0
        channels.append(
            [codec] * 4096 if codec < 16 else channels[-1] if codec == 16 else unpack(reader.sized(), 4)
        )
    return channels


def unpack(block: bytes, bits: int) -> list[int]:
    packed = lz4.block.decompress(block, uncompressed_size=512 * bits)
    mask, shifts = (1 << bits) - 1, range(0, 8, bits)
    return [byte >> shift & mask for byte in packed for shift in shifts]


def check_equal(world: World, baseline: dict) -> None:
    for position, chunk in world.chunks.items():
        arrays = [chunk.ids, *(() if chunk.light is None else chunk.light.transpose(3, 0, 1, 2))]
        if [array.transpose(1, 2, 0).ravel().tolist() for array in arrays] != baseline[position]:
            sys.exit(f"the baseline differs in the chunk at {position}")


def seconds(work: Callable[[Recording], object], recording: Recording) -> float:
    start = time.process_time()
    work(recording)
    return time.process_time() - start


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, Daemon(Path(folder), generator="terrain") as daemon:
        recordings = {light: asyncio.run(record(daemon, light)) for light in (False, True)}
    print(f"Chunks a second of CPU time, as medians of {ROUNDS} rounds. The target is {TARGET:,}.")
    print("A mixed chunk has over one block in it; that column charges all the time to those alone.\n")
    print(
        "| | chunks | mixed | all | mixed alone | plain Python | ratio | with QUIC, once |\n"
        + "|---" * 8
        + "|"
    )
    for light, (recording, live) in recordings.items():
        world = mirror(recording)
        check_equal(world, plain(recording))
        count, mixed = len(world.chunks), sum(chunk.uniform_id is None for chunk in world.chunks.values())
        rounds = [(seconds(mirror, recording), seconds(plain, recording)) for _ in range(ROUNDS)]
        ours, baseline = map(statistics.median, zip(*rounds, strict=True))
        figures = [f"{it:,.0f}" for it in (count, mixed, count / ours, mixed / ours, count / baseline)]
        row = [
            "blocks and light" if light else "blocks",
            *figures,
            f"{baseline / ours:.1f}",
            f"{count / live:,.0f}",
        ]
        print("|", " | ".join(row), "|")


if __name__ == "__main__":
    main()
