"""Logging in, leaving and reconnecting, against a real daemon."""

import asyncio
import math
import signal
import socket
import time
from dataclasses import replace
from unittest import mock

import pytest
from conftest import player
from daemon import Daemon

from worldd_client import Api, Client, Closed, Endpoint, Identity, WalkCommand, events


async def refusal(client: Client) -> Closed:
    with pytest.raises(Closed) as caught:
        await client.connect()
    assert not client.is_connected
    return caught.value


async def test_a_failed_login_names_its_cause(daemon, tmp_path):
    endpoint = daemon.endpoint
    assert (await refusal(player(endpoint, world="nowhere"))).code == "no_world"
    assert (await refusal(player(replace(endpoint, admin_token="x" * 32), operator=True))).code == "denied"
    other = await refusal(player(replace(endpoint, cert_sha256="00" * 32)))
    assert other.code == "certificate"
    assert endpoint.cert_sha256 in other.reason
    assert "is `worldd serve` running" in (await refusal(player(tmp_path))).reason
    assert endpoint.admin_token not in repr(endpoint)


async def test_a_silent_server_is_given_up():
    with socket.socket(type=socket.SOCK_DGRAM) as silent:
        silent.bind(("127.0.0.1", 0))
        endpoint = Endpoint(f"127.0.0.1:{silent.getsockname()[1]}", "00" * 32)
        assert "did not answer within 0.2 s" in (await refusal(Client(endpoint, connect_seconds=0.2))).reason


@pytest.mark.parametrize(
    ("make", "complaint"),
    [
        (lambda: Endpoint("localhost", "00" * 32), "host:port"),
        (lambda: Endpoint("http://localhost:5566", "00" * 32), "host:port"),
        (lambda: Endpoint("[::1]:5566", "abc"), "64 hexadecimal"),
        (lambda: Identity(b""), "32 bytes"),
        (lambda: Client("data", view_radius=33), "1 to 32"),
        (lambda: Client("data", name="é" * 33), "64 bytes"),
    ],
)
def test_bad_arguments_say_what_is_wanted(make, complaint):
    with pytest.raises(ValueError, match=complaint):
        make()


async def test_the_same_identity_replaces_a_player_who_then_stays_away(daemon, world, guest):
    await guest.teleport((5, 1, 5))
    news = guest.events(events.Disconnected)
    async with player(daemon.endpoint, world=world, identity=Identity(guest.identity.secret)) as again:
        assert again.position == (5, 1, 5)
        with pytest.raises(Closed, match="replaced"):
            await anext(news)
        with pytest.raises(Closed, match="replaced"):
            await guest.set_block((5, 1, 7), "stone")
        assert await again.ping() > 0


async def test_clients_that_take_turns_with_an_identity_lose_no_edits(daemon, world, api):
    identity = Identity()
    # Made in the same instant, as by a coarse clock.
    with mock.patch("time.time_ns", return_value=time.time_ns()):
        clients = [player(daemon.data, world=world, identity=identity) for _ in range(2)]
    for client, block in zip(clients, ("stone", "glass"), strict=True):
        async with client:
            await client.set_block((2, 1, 2), block)
        assert await api.block((2, 1, 2)) == block


async def test_an_argument_of_the_wrong_type_is_named_and_the_connection_lasts(guest):
    for complaint, call in [
        ("not a kind of event", lambda: guest.events([events.Teleported])),
        ("expected text, found b'", lambda: guest.set_block((2, 1, 2), b"\xff")),
        ("expected text, found None", lambda: guest.hold(None)),
        ("a Node or its id, found None", lambda: guest.write(None, "held", "block", "air")),
        ("a WalkCommand, found 'north'", lambda: guest.walk("north", 1)),
    ]:
        with pytest.raises(TypeError, match=complaint):
            await call()
    await guest.teleport((3, 1, 0), pitch=1e308)
    assert guest.transform.pitch == pytest.approx(math.pi / 2)


async def test_closing_while_connecting_leaves_no_socket(daemon):
    client = player(daemon.data)
    connecting = asyncio.create_task(client.connect())
    await asyncio.sleep(0)
    await client.close()
    with pytest.raises(Closed, match="was closed"):
        await connecting
    assert client._connection._link._socket.is_closing()


async def test_a_close_that_is_cancelled_still_leaves(guest):
    await guest.walk(WalkCommand(forward=1), 0.05)
    closing = asyncio.create_task(guest.close())
    await asyncio.sleep(0)
    closing.cancel()
    await asyncio.wait([closing])
    assert not guest.is_connected


async def test_closing_ends_events_and_waits_and_takes_the_player_out(guest, operator):
    id = guest.world.player.id
    await operator.wait_for(lambda: id in operator.world.nodes)
    news, waiting = guest.events(events.Command), asyncio.create_task(guest.wait_for(lambda: False))
    await guest.close()
    assert [event async for event in news] == []
    with pytest.raises(Closed, match="was closed"):
        await waiting
    await operator.wait_for(lambda: id not in operator.world.nodes)
    await guest.connect()
    await guest.set_block((2, 1, 2), "stone")


async def test_a_fault_in_a_condition_reaches_its_caller_alone(guest):
    with pytest.raises(ZeroDivisionError):
        await asyncio.gather(
            guest.wait_for(lambda: guest.position[0] > 1 and 1 / 0), guest.teleport((3, 1, 0))
        )
    assert await guest.ping() > 0


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
async def test_edits_outlast_a_restart_and_apply_once(tmp_path, how):
    with Daemon(tmp_path) as daemon:
        async with player(daemon.data, operator=True, reconnect_seconds=170) as bot:
            news = bot.events(events.Disconnected, events.Connected)
            bot.hold("bricks")
            # Were one of these to apply twice, its second time would be refused as occupied.
            edits = [asyncio.create_task(bot.place((3, y, 3))) for y in range(10)]
            await edits[0]
            edits += [asyncio.create_task(bot.place((3, y, 3))) for y in range(10, 12)]
            await asyncio.to_thread(daemon.stop, how)
            edits.append(asyncio.create_task(bot.place((3, 12, 3))))
            lost = await anext(news)
            assert lost.cause.code in (("stopping", "network") if how == signal.SIGTERM else ("network",))
            bot.set_view_radius(2)

            await asyncio.to_thread(daemon.start)
            assert await anext(news) == events.Connected()
            assert [result.changed for result in await asyncio.gather(*edits)] == [1] * 13
            await bot.wait_for_view()
            assert len(bot.world.chunks) == 81
            await bot.wait_for(lambda: (bot.world.ids((3, 1, 3), (3, 13, 3)) == bot.world.id("bricks")).all())
            await bot.walk_to((1.5, 1, 0.5))
        async with Api(daemon.data) as api:
            assert len(await api.history((3, 1, 3))) == 1


async def test_reconnecting_is_given_up_in_time(tmp_path):
    with Daemon(tmp_path) as daemon:
        async with player(daemon.data, reconnect_seconds=0.3) as bot:
            await asyncio.to_thread(daemon.stop, signal.SIGTERM)
            with pytest.raises(Closed, match=r"endpoint\.json"):
                await bot.wait_for(lambda: False)
