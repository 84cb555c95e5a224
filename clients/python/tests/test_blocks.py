"""The mirror's blocks and light, and edits, against a real daemon."""

import asyncio
import random
from collections import Counter

import numpy as np
import pytest
from conftest import fill, player

from worldd_client import Api, NotLoaded, Refused, events


async def test_terrain_in_arrays_equals_the_servers(daemon):
    async with Api(daemon.data, "terrain") as api:
        await api.create("terrain", seed=7)
        async with player(daemon.data, world="terrain", view_radius=2, light=True) as bot:
            await bot.wait_for_view()
            world, low = bot.world, np.floor(bot.position).astype(int) - (9, 12, 11)
            high = low + np.array((20, 17, 22))
            ids, levels = world.ids(high, low), world.levels(low, high)
            assert (ids.shape, levels.shape, len(world.chunks)) == ((21, 18, 23), (21, 18, 23, 4), 81)

            keys = np.array(world.keys)[ids]
            counts = Counter(keys[ids != 0].tolist())
            assert len(counts) > 2
            assert counts == (await api.census((low, high)))["blocks"]
            rng = random.Random(1)
            for _ in range(40):
                at = tuple(map(rng.randrange, ids.shape))
                assert keys[at] == world.block(low + at) == await api.block(low + at)
                assert tuple(levels[at]) == world.light(low + at) == await api.light(low + at)


async def test_what_is_out_of_view_is_not_loaded_rather_than_air_or_dark(guest):
    assert guest.world.block((0, 9, 0)) == "air"
    with pytest.raises(NotLoaded, match=r"chunk at \(6, 0, 0\)"):
        guest.world.block((100, 9, 0))
    with pytest.raises(NotLoaded):
        guest.world.ids((0, 0, 0), (100, 0, 0))
    with pytest.raises(NotLoaded, match="light=True"):
        guest.world.light((0, 9, 0))
    with pytest.raises(ValueError, match="over the limit"):
        guest.world.ids((0, 0, 0), (9999, 999, 9999))
    with pytest.raises(ValueError, match="not a place"):
        guest.world.block((0, float("nan"), 0))


async def test_an_edit_is_in_the_mirror_when_it_returns_and_others_hear_of_it(guest, operator):
    heard, before = operator.events(events.BlockChanged), guest.world.chunks[-1, 0, 0]
    result = await guest.set_block((-2, 1, 3), "bricks")
    assert (result.changed, guest.world.block((-2, 1, 3))) == (1, "bricks")
    assert guest.world.chunks[-1, 0, 0].ids[14, 1, 3] == guest.world.id("bricks")
    assert before.ids[14, 1, 3] == 0
    assert await anext(heard) == events.BlockChanged((-2, 1, 3), "bricks")


async def test_light_follows_a_lamp(operator, api):
    await operator.set_block((2, 1, 2), "red_lamp")
    expected = await api.light((4, 1, 2))
    assert expected[1] > expected[3]
    await operator.wait_for(lambda: operator.world.light((4, 1, 2)) == expected)
    assert operator.world.definition("red_lamp").emission[0] == expected[1] + 2


async def test_refusals_have_codes_and_change_nothing(guest):
    for code, request in [
        ("reach", lambda: guest.set_block((14, 1, 0), "stone")),
        ("block", lambda: guest.set_block((2, 1, 0), "no_such_block")),
        ("too_large", lambda: guest.set_blocks({(x, 1, z): "stone" for x in range(1, 6) for z in range(4)})),
        ("denied", lambda: guest.bulk(fill((2, 1, 0), (3, 1, 0), "stone"))),
        ("denied", guest.undo),
    ]:
        with pytest.raises(Refused) as caught:
            await request()
        assert (caught.value.code, bool(caught.value.reason)) == (code, True)
    assert not guest.world.ids((0, 1, 0), (15, 1, 4)).any()


async def test_a_request_that_fits_no_frame_is_not_sent(operator):
    with pytest.raises(ValueError, match="split it"):
        await operator.bulk([fill((0, 1, 0), (0, 1, 0), "stone")] * 5000)
    with pytest.raises(ValueError, match="no node has the id 0"):
        await operator.set_block((2, 1, 0), "stone", structure=0)
    assert (await operator.set_block((2, 1, 0), "stone")).changed == 1


async def test_more_edits_at_once_than_the_server_queues_apply_in_order(operator):
    count, blocks = operator.rules.max_pending_edits + 50, ("stone", "dirt", "sand")
    results = await asyncio.gather(*(operator.set_block((3, 1, 3), blocks[n % 3]) for n in range(count)))
    numbers = [result.edit for result in results]
    assert numbers == sorted(set(numbers))
    assert operator.world.block((3, 1, 3)) == blocks[(count - 1) % 3]


async def test_bulk_edits_copies_undo_and_redo(operator):
    def count(key):
        return np.count_nonzero(operator.world.ids((0, 0, 0), (15, 15, 15)) == operator.world.id(key))

    assert (await operator.bulk(fill(np.array([2, 1, 2]), (4, 3, 4), "glass"))).changed == 27
    await operator.copy((4, 3, 4), (2, 1, 2))
    await operator.bulk([{"op": "paste", "at": (8, 1, 8)}])
    await operator.wait_for(lambda: count("glass") == 54)
    assert (await operator.undo()).changed == 27
    await operator.wait_for(lambda: count("glass") == 27)
    await operator.redo()
    await operator.wait_for(lambda: count("glass") == 54)
    with pytest.raises(Refused, match='did you mean "dirt"'):
        await operator.bulk(fill((0, 1, 0), (0, 1, 0), "drit"))


async def test_cancelling_the_task_gives_up_a_long_edit(operator, api):
    begun = asyncio.Event()
    ops = fill((100, 1, 100), (1123, 64, 1123), "stone,dirt,sand")
    task = asyncio.create_task(operator.bulk(ops, on_progress=lambda done, total: begun.set()))
    await begun.wait()
    task.cancel()
    # One player's edits apply in order, so this is answered after the other has ended.
    await operator.set_block((2, 1, 2), "stone")
    assert await api.block((100, 1, 100)) == "air"


async def test_placing_takes_the_held_block_and_using_opens_a_door(guest, operator):
    guest.hold("oak_door")
    await guest.place((3, 0, 0))
    assert "open=false" in guest.world.block((3, 1, 0))
    await guest.use_block((3, 1, 0))
    assert "open=true" in guest.world.block((3, 1, 0))
    await guest.set_block((0, 1, 3), "stone")
    await guest.place((0, 1, 3), "north", "oak_slab", upper_half=True)
    assert guest.world.block((0, 1, 2)) == "oak_slab[type=top]"
    seen = await operator.wait_for(lambda: operator.world.nodes.get(guest.world.player.id))
    await operator.wait_for(lambda: seen.traits.get("held", {}).get("block", "").startswith("oak_door"))
    assert seen.traits["player"] == {"id": guest.identity.player, "name": "guest"}


async def test_the_view_follows_a_teleport_and_a_new_radius(guest):
    unloads = guest.events(events.ChunkUnloaded)
    await guest.teleport((29_000_000.5, 1, -1000.25))
    guest.set_view_radius(2)
    await guest.wait_for_view()
    assert (len(guest.world.chunks), guest.world.block((29_000_000, 0, -1000))) == (81, "grass")
    assert (await anext(unloads)).position not in guest.world.chunks
    with pytest.raises(Refused, match="bounds"):
        await guest.teleport((40_000_000, 1, 0))
    await guest.teleport((0, 1, 0))
    assert guest.position == (0, 1, 0)
