"""Following a cluster from host to host, with reconnecting turned off."""

import asyncio
import time
from dataclasses import replace

import pytest
from cluster import Cluster, Peer
from conftest import player
from impostor import WELCOME, frame
from vectors import new_session

from worldd_client import Closed, ProtocolError, Refused, _connection, _watch, events
from worldd_client import _wire as wire
from worldd_client._roaming import Atlas, Search
from worldd_client._streams import Channel

NEWS = (events.Connected, events.Disconnected, events.RoomChanged)


@pytest.fixture
async def cluster(impostor):
    """Two hosts, which welcome anyone into the room that they ask for."""
    cluster = Cluster(impostor[2], impostor[0].cert_sha256)
    for name in "ab":
        await cluster.add(name)
    yield cluster
    for host in cluster.hosts:
        host.server.close()


def roamer(cluster, **options):
    return player(cluster.hosts[0].endpoint, **{"world": "lobby", "reconnect_seconds": 0, **options})


@pytest.fixture
async def client(cluster):
    async with roamer(cluster) as client:
        yield client


async def test_redirects_are_followed_at_the_login(cluster):
    a, b, c = *cluster.hosts, await cluster.add("c")
    a.on_login = lambda it: it.redirect(b, "lobby-1", "one")
    b.on_login = lambda it: it.redirect(c, "lobby-2", "two")
    client = roamer(cluster, operator=True)
    news = client.events(*NEWS)
    async with client:
        assert (client.room, client.host) == ("lobby-2", c.endpoint)
    assert [event async for event in news] == [events.Connected()]
    assert cluster.asked() == [("a", "lobby", None), ("b", "lobby-1", "one"), ("c", "lobby-2", "two")]
    for hello in (it.hello for it in cluster.logins):
        assert hello.capabilities & 64
        assert (hello.token, hello.public_key) == ("secret", client.identity.public_key)


async def test_a_redirect_in_play_is_a_change_of_rooms(cluster, client):
    first, news = cluster.logins[0], client.events(*NEWS)
    first.answers_pings = False
    calls = (client.undo(), client.teleport((0, 0, 0)), client.ping())
    edit, teleport, ping = map(asyncio.create_task, calls)
    await first.next(wire.Ping)
    first.redirect(cluster.hosts[1], "arena", "seat")
    assert [await anext(news), await anext(news)] == [
        events.Connected(),
        events.RoomChanged("arena", "lobby"),
    ]
    assert cluster.asked()[1:] == [("b", "arena", "seat")]
    await ping
    for call in (edit, teleport):
        with pytest.raises(Refused, match="cancelled"):
            await call


@pytest.mark.parametrize("ending", ["redirect", "stopping", "timeout", "moved"])
async def test_an_edit_goes_again_under_its_id_in_the_same_room(cluster, client, ending):
    first, back = cluster.logins[0], client.events(events.Connected)
    edit = asyncio.create_task(client.set_block((1, 2, 3), "stone"))
    sent = await first.next(wire.Edit)
    if ending == "redirect":
        first.redirect(cluster.hosts[1], "lobby", "seat")
    else:
        first.end(ending)
    await anext(back)
    second = cluster.logins[1]
    assert (second.host.name, await second.next(wire.Edit)) == ("b", sent)
    second.send(frame(wire.EditResult(request=sent.request, edit=8)))
    assert (await edit).edit == 8


async def test_a_silent_host_is_pinged_once_and_then_left(cluster, client):
    first, news = cluster.logins[0], client.events(*NEWS)
    first.answers_pings, start = False, time.monotonic()
    first.send(frame(replace(WELCOME, room="arena"), 2))
    await first.next(wire.Ping)
    assert time.monotonic() - start >= 1
    *_, lost, back = [await anext(news) for _ in range(4)]
    assert time.monotonic() - start >= 3
    assert "silent" in lost.cause.reason
    assert (first.pings, back, client.host) == (1, events.Connected(), cluster.hosts[1].endpoint)
    assert cluster.asked()[1:] == [("b", "arena", None)]


async def test_the_ticket_is_shown_until_a_welcome(cluster, client):
    a, b = cluster.hosts
    b.is_frozen, back = True, client.events(events.Connected)
    cluster.logins[0].redirect(b, "arena", "seat")
    await anext(back)
    b.is_frozen = False
    cluster.logins[1].end("stopping")
    await anext(back)
    assert cluster.asked()[1:] == [(a.name, "arena", "seat"), (b.name, "arena", None)]


async def test_a_room_that_has_gone_gives_way_to_the_first_choice(cluster, client):
    b, back = cluster.hosts[1], client.events(events.Connected)
    b.on_login = lambda it: it.end("no_world") if it.hello.world == "arena" else it.welcome()
    cluster.logins[0].redirect(b, "arena", "seat")
    await anext(back)
    assert cluster.asked()[1:] == [("b", "arena", "seat"), ("b", "lobby", None)]


@pytest.mark.parametrize(("code", "logins"), [("denied", 2), ("full", 2), ("no_world", 3)])
async def test_another_close_ends_the_search(cluster, client, code, logins):
    cluster.hosts[1].on_login = lambda it: it.end(code)
    cluster.logins[0].end("stopping")
    with pytest.raises(Closed, match=code):
        await client.wait_for_view()
    assert len(cluster.logins) == logins


@pytest.mark.parametrize("hosts", ["stop", "redirect", "stall"])
async def test_the_search_is_given_up(cluster, client, monkeypatch, hosts):
    monkeypatch.setattr(_connection, "PATIENCE_SECONDS", 1.5)
    a, b = cluster.hosts
    a.on_login = b.on_login = {
        "stop": lambda it: it.end("stopping"),
        "redirect": lambda it: it.redirect(a if it.host is b else b, "lobby", "seat"),
        "stall": Peer.tell_hosts,
    }[hosts]
    cluster.logins[0].end("stopping")
    with pytest.raises(Closed, match=r"no host gave a welcome within 1\.5 s"):
        await client.wait_for_view()
    assert len(cluster.logins) <= 11


async def test_reconnecting_goes_on_where_the_search_ends(cluster):
    cluster.hosts[1].on_login = lambda it: it.end("full")
    async with roamer(cluster, reconnect_seconds=60) as client:
        news = client.events(*NEWS)
        cluster.logins[0].end("stopping")
        assert [type(await anext(news)) for _ in range(2)] == [events.Disconnected, events.Connected]
    assert [name for name, *_ in cluster.asked()] == ["a", "b", "a"]


async def test_a_host_that_shows_life_is_waited_for(cluster, client):
    cluster.hosts[1].on_login, back = Peer.tell_hosts, client.events(events.Connected)
    cluster.logins[0].end("stopping")
    for _ in range(8):
        await asyncio.sleep(0.5)
        for peer in cluster.logins[1:]:
            peer.tell_hosts()
    cluster.logins[1].welcome()
    await anext(back)
    assert (len(cluster.logins), cluster.logins[1].pings) == (2, 0)


async def test_a_blocked_loop_is_not_a_silent_host(cluster, client):
    first = cluster.logins[0]
    first.answers_pings = False
    time.sleep(_watch.SILENCE_SECONDS)
    ping = await first.next(wire.Ping)
    time.sleep(_watch.SILENCE_SECONDS)
    await asyncio.sleep(0.1)
    first.answers_pings = True
    first.send(frame(wire.Pong(id=ping.id)))
    await client.ping()
    assert cluster.logins == [first]


async def test_a_single_daemon_is_neither_pinged_nor_left(cluster):
    cluster.hosts[0].on_login = lambda it: it.send(frame(WELCOME))
    async with roamer(cluster) as client:
        await asyncio.sleep(_watch.SILENCE_SECONDS + 0.5)
        assert (client.is_connected, cluster.logins[0].pings) == (True, 0)
        cluster.logins[0].end("stopping")
        with pytest.raises(Closed, match="stopping"):
            await client.wait_for_view()
    assert len(cluster.logins) == 1


async def test_closing_ends_a_search(cluster, client):
    cluster.hosts[1].is_frozen, lost = True, client.events(events.Disconnected)
    cluster.logins[0].end("stopping")
    await anext(lost)
    await client.close()
    assert asyncio.all_tasks() == {asyncio.current_task()}


HOST = wire.Host(quic="127.0.0.1:1", http="http://127.0.0.1:1", certificate=bytes(32))


def test_hosts_are_tried_in_turn_and_the_failed_one_last(daemon):
    atlas, firsts = Atlas(), set()
    atlas.hosts = [replace(HOST, quic=f"127.0.0.1:{port}") for port in (1, 2, 3, 4)]
    for _ in range(100):
        search, ports = Search(atlas), [1]
        for _ in range(8):
            _, host = search.after(Closed("network", ""), daemon.endpoint, ("127.0.0.1", ports[-1]))
            ports.append(int(host.quic[-1]))
        assert sorted(ports[:4]) == [1, 2, 3, 4]
        assert ports[4:] == ports[:5]
        firsts.add(ports[1])
    assert firsts == {2, 3, 4}


FAULTS = {
    "over 64 hosts": wire.Hosts(hosts=[HOST] * 65),
    "IP address": wire.Hosts(hosts=[HOST, replace(HOST, quic="localhost:1")]),
    "must start with": wire.Hosts(hosts=[replace(HOST, http="127.0.0.1:1")]),
    "32 bytes": wire.Redirect(host=replace(HOST, certificate=b"short"), room="a", ticket="t"),
    "ticket has over": wire.Redirect(host=HOST, room="a", ticket="t" * 1025),
}


@pytest.mark.parametrize("complaint", FAULTS)
def test_a_bad_host_or_ticket_is_an_error(complaint):
    with pytest.raises(ProtocolError, match=complaint):
        new_session().receive(Channel.CONTROL, frame(FAULTS[complaint], 0))
