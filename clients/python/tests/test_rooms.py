"""Rooms, forks and snapshots, against a real daemon that runs no game."""

import asyncio

import pytest
from conftest import fill, player

from worldd_client import Api, Closed, HttpError, Refused, events

CELL = (2, 1, 2)


async def rooms(api: Api) -> dict:
    return {room["name"]: room for room in await api.rooms()}


async def test_a_player_with_no_world_starts_in_main(daemon):
    client = player(daemon.data)
    assert client.room == ""
    async with client:
        await client.ping()
        assert (client.room, client.game) == ("main", None)


async def test_a_player_is_moved_to_a_throw_away_fork_and_back(api, guest, world):
    await guest.set_block(CELL, "bricks")
    guest.hold("glass")
    guest.set_view_radius(2)
    await guest.wait_for_view()
    news = guest.events(events.RoomChanged, events.Disconnected)
    room = await api.create_room(world, name=f"{world}-copy", options={"mode": "duel"})
    assert (room["name"], room["persistent"], room["options"]) == (f"{world}-copy", False, {"mode": "duel"})

    await api.move(guest.identity.player, room["name"])
    assert await anext(news) == events.RoomChanged(room["name"], world)
    await guest.wait_for_view()
    assert (guest.room, guest.world.block(CELL), len(guest.world.chunks)) == (room["name"], "bricks", 81)
    assert (await rooms(api))[guest.room]["players"] == [{"id": guest.identity.player, "name": "guest"}]
    await guest.place(CELL)
    assert (guest.world.block((2, 2, 2)), await api.block((2, 2, 2))) == ("glass", "air")

    assert (await api.leave(guest.identity.player))["name"] == "main"
    assert await anext(news) == events.RoomChanged("main", room["name"])


async def test_edits_around_a_move_apply_in_the_old_room_or_are_cancelled(daemon, api, operator, world):
    other = (await api.fork(f"{world}-other"))["name"]
    answered = []

    async def build(x: int) -> None:
        for y in range(1, 2000):
            await operator.set_block((x, y, 5), "stone")
            answered.append((x, y, 5))
            if operator.room != world:
                return

    builders = asyncio.gather(*map(build, range(8)), return_exceptions=True)
    await operator.wait_for(lambda: answered)
    await operator.say(f"/join {other}")
    outcomes = await builders
    assert all(it is None or (isinstance(it, Refused) and it.code == "cancelled") for it in outcomes)
    await operator.ping()
    box = (0, 1, 5), (7, 2000, 5)
    assert (await api.census(box))["non_air"] == len(answered)
    async with Api(daemon.data, other) as there:
        assert (await there.census(box))["non_air"] == 0


async def test_a_locked_room_keeps_guests_out(daemon, api, world):
    name = (await api.create_room(world))["name"]
    assert (await api.lock_room(name))["locked"]
    with pytest.raises(Closed, match="denied"):
        await player(daemon.data, world=name).connect()
    await api.lock_room(name, False)
    async with player(daemon.data, world=name) as client:
        assert client.room == name


async def test_a_stopped_room_is_gone(daemon, api, world):
    name = (await api.create_room(world))["name"]
    assert name in await rooms(api)
    await api.stop_room(name)
    assert name not in await rooms(api)
    with pytest.raises(Closed, match="no_world"):
        await player(daemon.data, world=name).connect()


async def test_a_fork_outlasts_the_world_that_it_came_from(daemon, api, world):
    await api.bulk(fill(CELL, CELL, "bricks"))
    room = await api.fork(f"{world}-fork")
    assert (room["name"], room["persistent"]) == (f"{world}-fork", True)
    await api.bulk(fill(CELL, CELL, "glass"))
    await api.delete()
    with pytest.raises(HttpError, match="not_found"):
        await api.info()
    async with Api(daemon.data, room["name"]) as fork:
        assert await fork.block(CELL) == "bricks"


async def test_a_snapshot_is_restored_as_a_new_world(daemon, api, world):
    await api.bulk(fill(CELL, CELL, "bricks"))
    snapshot = await api.snapshot()
    await api.bulk(fill(CELL, CELL, "glass"))
    room = await api.restore(f"{world}-then", snapshot)
    async with Api(daemon.data, room["name"]) as then:
        assert (await then.block(CELL), await api.block(CELL)) == ("bricks", "glass")
    with pytest.raises(HttpError, match="invalid"):
        await api.restore(f"{world}-never", b"not a snapshot")


async def test_edits_around_a_snapshot_apply_once(api, operator):
    news = operator.events(events.Connected, events.RoomChanged, events.Disconnected)
    cells = [(x, y, 5) for x in range(8) for y in range(1, 26)]
    *results, _ = await asyncio.gather(*(operator.set_block(it, "stone") for it in cells), api.snapshot())
    assert await anext(news) == events.Connected()
    assert (len({it.edit for it in results}), {it.changed for it in results}) == (len(cells), {1})
    await operator.wait_for_view()
    assert operator.world.block(cells[-1]) == "stone"


@pytest.mark.parametrize("name", ["..", "a/b c?"])
async def test_a_player_is_kicked_by_any_name(daemon, api, world, name):
    async with player(daemon.data, world=world, name=name) as client:
        await client.wait_for_view()
        await api.kick(name, "enough")
        with pytest.raises(Closed, match=r"enough \(kicked\)"):
            await anext(client.events(events.Disconnected))
