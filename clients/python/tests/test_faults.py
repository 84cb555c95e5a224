"""A server that misbehaves, over real QUIC on loopback."""

import asyncio
import math
from dataclasses import replace

import pytest
from conftest import player
from cryptography.hazmat.primitives.asymmetric import ec
from impostor import WELCOME, frame
from vectors import new_session

from worldd_client import Closed, ProtocolError, Refused, Transform, _connection, events
from worldd_client import _wire as wire
from worldd_client._frames import encode
from worldd_client._space import transform_bytes
from worldd_client._streams import MAX_WAITING_BYTES, Channel


def unknown_frame() -> bytes:
    """Its message is the 200th of the union."""
    return encode(1, wire.Pong(id=1), (object,) * 199 + (wire.Pong,))


VIEW = frame(wire.View(radius=1, unload=b""))
FAULTS = {
    "over the limit": lambda it: it.send((5 << 20).to_bytes(4, "little"), opening=Channel.CHUNKS),
    "middle of a frame": lambda it: it.send(VIEW[:-3], opening=Channel.CHUNKS, end=True),
    "length is not what it says": lambda it: it.send_datagram(frame(wire.Movement(data=b""))[:-1]),
    "view is too large": lambda it: it.send(frame(wire.View(radius=200, unload=b"")), opening=Channel.CHUNKS),
    "over 1048576 keys": lambda it: it.send(
        frame(wire.Blocks(first=1 << 20, keys=["a"])), opening=Channel.CHUNKS
    ),
    "must have 16 bytes": lambda it: it.send(frame(wire.ChatLine(player=b"short", spans=[]))),
    "must be finite": lambda it: it.send(frame(wire.Environment(day_seconds=math.inf))),
    "64 hexadecimal": lambda it: it.send(frame(wire.GameInfo(name="game", content="../v1/game"))),
    "table does not have": lambda it: it.send(
        VIEW + frame(wire.Chunks(data=b"\0\0\0\1\2\0\x09")), opening=Channel.CHUNKS
    ),
}


@pytest.mark.parametrize("complaint", FAULTS)
async def test_a_bad_frame_ends_the_connection_with_an_error_for_all_who_wait(pair, complaint):
    client, server = pair
    edit = asyncio.create_task(client.set_block((0, 0, 0), "stone"))
    await server.received.get()
    ping = asyncio.create_task(client.ping())
    await server.received.get()
    FAULTS[complaint](server)
    for waiting in (anext(client.events(events.Disconnected)), edit, ping, client.redo()):
        with pytest.raises(ProtocolError, match=complaint):
            await waiting
    assert wire.CLOSE_CODE[await server.close_code] == "protocol"


async def test_unknown_streams_messages_and_codes_are_passed_over(pair):
    client, server = pair
    server.send(b"not a frame at all", opening=9)
    server.send(unknown_frame())
    server.send_datagram(unknown_frame())
    edit = asyncio.create_task(client.undo())
    request = (await server.received.get()).request
    server.send(frame(wire.EditResult(request=request, refusal=99, reason="a new rule")))
    with pytest.raises(Refused, match=r"a new rule \(99\)"):
        await edit
    server.close(77, "a new ending")
    with pytest.raises(Closed, match=r"a new ending \(77\)"):
        await client.wait_for_view()


async def test_an_answer_waits_for_the_updates_before_it(pair):
    client, server = pair
    edit = asyncio.create_task(client.undo())
    request = (await server.received.get()).request
    server.send(
        frame(wire.EditResult(request=request, edit=5, updates_before=1)) + frame(wire.Bounds(border=9))
    )
    await client.wait_for(lambda: client.rules.border == 9)
    await asyncio.sleep(0)
    assert not edit.done()
    server.send(unknown_frame(), opening=Channel.UPDATES)
    assert (await edit).edit == 5


async def test_a_request_goes_again_under_its_id_after_a_lost_connection(impostor, pair):
    client, server = pair
    edit = asyncio.create_task(client.undo())
    first = await server.received.get()
    back = client.events(events.Connected)
    server.close(wire.CLOSE_CODE.index("stopping"))
    await anext(back)
    second = impostor[1][-1]
    assert await second.received.get() == first
    second.send(frame(wire.EditResult(request=first.request, edit=8)))
    assert (await edit).edit == 8


async def test_a_reader_that_falls_behind_is_told_how_much_it_missed(pair, monkeypatch):
    client, server = pair
    monkeypatch.setattr(_connection, "MAX_WAITING_EVENTS", 3)
    news = client.events(events.Teleported, events.Missed)
    places = (transform_bytes(Transform((x, 0, 0))) for x in range(10))
    server.send(b"".join(frame(wire.Teleport(id=id, transform=it)) for id, it in enumerate(places, 1)))
    await client.wait_for(lambda: client.position[0] == 9)
    assert await anext(news) == events.Missed(7)
    assert (await anext(news)).transform.position[0] == 7


@pytest.mark.parametrize("lacks", ["certificate", "key"])
async def test_the_token_goes_only_to_the_holder_of_the_pinned_certificate(impostor, lacks):
    endpoint, peers, configuration = impostor
    if lacks == "key":
        configuration.private_key = ec.generate_private_key(ec.SECP256R1())
    else:
        endpoint = replace(endpoint, cert_sha256="00" * 32)
    with pytest.raises(Closed, match=r"not the pinned one|connection was lost"):
        await player(endpoint, operator=True).connect()
    await peers[0].close_code
    assert not peers[0].is_greeted


def test_a_stream_that_waits_for_ever_can_not_fill_the_memory():
    session = new_session()
    session.receive(Channel.CONTROL, frame(WELCOME))
    session.receive(Channel.UPDATES, frame(wire.Deltas(chunk_frames_before=1, data=b"")))
    with pytest.raises(ProtocolError, match="does not come"):
        session.receive(Channel.UPDATES, bytes(MAX_WAITING_BYTES + 1))
