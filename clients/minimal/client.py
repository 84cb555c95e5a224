"""A minimal worldd client: it joins as a guest, reads the block underfoot and places one beside it.

    pip install websockets flatbuffers lz4 cryptography
    python client.py http://127.0.0.1:5566 [BLOCK]

Names in [brackets] are sections of docs/protocol.md. Slots are the order of fields in wire.fbs [Frames].
"""

import contextlib
import hashlib
import itertools
import struct
import sys
import time
from io import BytesIO
from urllib.parse import urlsplit

import lz4.block
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from flatbuffers import Builder
from flatbuffers.table import Table
from websockets.exceptions import WebSocketException
from websockets.sync.client import ClientConnection, connect

HELLO, PROOF, EDIT = 1, 2, 4  # [All messages]
CHALLENGE, WELCOME, EDIT_RESULT, BLOCKS, CHUNKS = 1, 2, 5, 6, 8
Cell = tuple[int, int, int]


def number(table: Table, slot: int, form: str) -> int:
    at = table.Offset(4 + 2 * slot)
    return int(struct.unpack_from(form, table.Bytes, table.Pos + at)[0]) if at else 0


def blob(table: Table, slot: int) -> bytes:
    at = table.Offset(4 + 2 * slot)
    return bytes(table.String(table.Pos + at)) if at else b""  # strings and byte vectors read alike


def uint(data: BytesIO) -> int:
    value = shift = 0
    while (byte := data.read(1)[0]) & 128:  # LEB128 [Packed bytes]
        value |= (byte & 127) << shift
        shift += 7
    return value | byte << shift


def unzigzag(value: int) -> int:
    return (value >> 1) ^ -(value & 1)


def decode_chunk(packed: bytes) -> list[int]:
    """Returns the block id of each cell [Chunks]."""
    data = BytesIO(packed)
    if data.read(1) == b"\0":
        return [uint(data)] * 4096
    palette = [uint(data) for _ in range(uint(data))]
    bits = next(bits for bits in (1, 2, 4, 8, 16) if len(palette) <= 1 << bits)
    slots = int.from_bytes(lz4.block.decompress(data.read(), uncompressed_size=512 * bits), "little")
    return [palette[(slots >> i * bits) % (1 << bits)] for i in range(4096)]


class Welcomed(Exception):
    """The player is in another room, or theirs was rebuilt, so all that was read is void [Epochs]."""


class Client:
    """Skips View and Deltas, as it reads the world only once. A client that stays must apply both."""

    def __init__(self, socket: ClientConnection) -> None:
        self.socket = socket
        self.epoch, self.room, self.underfoot = 0, b"", (0, 0, 0)
        self.unanswered: tuple[int, Cell] | None = None
        self.keys: list[str] = []
        self.chunks: dict[Cell, bytes] = {}

    def send(self, builder: Builder, kind: int, message: int) -> None:
        builder.StartObject(3)
        builder.PrependUint32Slot(0, self.epoch, 0)
        builder.PrependUint8Slot(1, kind, 0)
        builder.PrependUOffsetTRelativeSlot(2, message, 0)
        builder.FinishSizePrefixed(builder.EndObject())  # a length added by hand would misalign it [Frames]
        self.socket.send(bytes(builder.Output()))

    def receive(self, wanted: int) -> Table:
        """Handles frames up to one of the wanted type. On a WebSocket none has to wait [WebSocket]."""
        while True:
            data = self.socket.recv(timeout=30, decode=False)
            if data[0] > 2:  # an unknown channel
                continue
            root = Table(data[1:], 4 + int.from_bytes(data[5:9], "little"))
            kind, message = number(root, 1, "<B"), Table(root.Bytes, 0)
            if kind not in (wanted, WELCOME, BLOCKS, CHUNKS):
                continue
            root.Union(message, root.Offset(8))
            if kind == WELCOME:
                self.enter(number(root, 0, "<I"), message)
                if wanted != WELCOME:
                    raise Welcomed
            elif kind == BLOCKS:
                start, count = message.Vector(message.Offset(6)), message.VectorLen(message.Offset(6))
                self.keys += [message.String(start + 4 * i).decode() for i in range(count)]
            elif kind == CHUNKS and number(message, 2, "<Q") == 0:  # other grids are [Structures]
                self.keep_chunks(blob(message, 0))
            if kind == wanted:
                return message

    def enter(self, epoch: int, welcome: Table) -> None:
        if blob(welcome, 19) != self.room:  # an edit is repeated only in its own room [Changing rooms]
            self.unanswered = None
        self.epoch, self.room, self.keys, self.chunks = epoch, blob(welcome, 19), [], {}
        data = BytesIO(blob(welcome, 4))
        x, y, z = unzigzag(uint(data)), unzigzag(uint(data) >> 2), unzigzag(uint(data))  # [Transforms]
        self.underfoot = x // 256, (y - 1) // 256, z // 256  # just below the feet, so that a slab counts too

    def keep_chunks(self, records: bytes) -> None:
        data, x, y, z = BytesIO(records), 0, 0, 0
        while data.tell() < len(records):
            x, y, z = (before + unzigzag(uint(data)) for before in (x, y, z))  # a step [Packed bytes]
            uint(data)  # the version matters only to [Deltas]
            self.chunks[x, y, z] = data.read(uint(data))

    def block(self, x: int, y: int, z: int) -> str:
        while (chunk := self.chunks.get((x // 16, y // 16, z // 16))) is None:
            self.receive(CHUNKS)  # every chunk of the view comes unasked, air too [View]
        if not chunk:  # no bytes is not air [Chunks]
            sys.exit(f"the server can't read the chunk of {x},{y},{z}")
        return self.keys[decode_chunk(chunk)[256 * (y % 16) + 16 * (z % 16) + x % 16]]

    def log_in(self, host: str) -> None:
        key = Ed25519PrivateKey.generate()  # keep the key to come back as the same player [Login]
        builder = Builder()
        public_key = builder.CreateByteVector(key.public_key().public_bytes_raw())
        builder.StartObject(8)
        builder.PrependUint16Slot(0, 1, 0)  # min_version
        builder.PrependUint16Slot(1, 1, 0)  # max_version
        builder.PrependUint8Slot(5, 2, 0)  # view_radius: 1 would leave out the corner chunks [View]
        builder.PrependUOffsetTRelativeSlot(6, public_key, 0)
        self.send(builder, HELLO, builder.EndObject())

        nonce = blob(self.receive(CHALLENGE), 0)
        binding = hashlib.sha256(host.lower().removesuffix(":80").removesuffix(":443").encode())  # [Proof]
        builder = Builder()
        signature = builder.CreateByteVector(key.sign(b"worldd login 1" + binding.digest() + nonce))
        builder.StartObject(1)
        builder.PrependUOffsetTRelativeSlot(0, signature, 0)
        self.send(builder, PROOF, builder.EndObject())
        self.receive(WELCOME)

    def empty_cell(self) -> Cell:
        x, y, z = self.underfoot
        print(f"standing on {self.block(x, y, z)} at {x},{y},{z}")
        # An Edit overwrites whatever is there [Edit], so look first, and keep out of the player's column.
        for dy, dx, dz in itertools.product((1, 2, 3), (2, -2, 0), (0, 2, -2)):
            if (dx or dz) and self.block(x + dx, y + dy, z + dz) == "air":
                return x + dx, y + dy, z + dz
        sys.exit("no cell near the player is empty")

    def place(self, key: str) -> Cell:
        # An id is never used for two requests [Requests].
        request, cell = self.unanswered = self.unanswered or (time.time_ns() // 1000, self.empty_cell())
        builder = Builder()
        block = builder.CreateString(key)
        builder.StartObject(4)
        for slot, coordinate in enumerate(cell):
            builder.PrependInt32Slot(slot, coordinate, 0)
        builder.PrependUOffsetTRelativeSlot(3, block, 0)
        write = builder.EndObject()
        builder.StartVector(4, 1, 4)
        builder.PrependUOffsetTRelative(write)
        cells = builder.EndVector()
        builder.StartObject(3)
        builder.PrependUint64Slot(0, request, 0)
        builder.PrependUOffsetTRelativeSlot(1, cells, 0)
        self.send(builder, EDIT, builder.EndObject())

        result = self.receive(EDIT_RESULT)  # with one request under way, this is its answer
        if refusal := number(result, 4, "<B"):
            sys.exit(f"refused with code {refusal}: {blob(result, 5).decode()}")  # [Refusals]
        return cell


def main(address: str, key: str = "lamp") -> None:
    url = urlsplit(address)
    scheme = "wss" if url.scheme == "https" else "ws"
    with connect(f"{scheme}://{url.netloc}/play", max_size=(4 << 20) + 1) as socket:  # [WebSocket]
        client = Client(socket)
        client.log_in(url.netloc)
        while True:
            with contextlib.suppress(Welcomed):
                return print("placed {} at {},{},{}".format(key, *client.place(key)))


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit("usage: client.py http://HOST:PORT [BLOCK]")
    try:
        main(*sys.argv[1:])
    except (WebSocketException, OSError) as error:  # a close's text has its status and reason [Closing]
        sys.exit(f"connection failed: {error}")
