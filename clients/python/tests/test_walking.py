"""Walking by the server's state, against a real daemon."""

import asyncio
import math

import pytest
from conftest import fill, player
from daemon import Daemon

from worldd_client import Error, Stuck, WalkCommand


def level_distance(client, goal):
    return math.dist(client.position[::2], goal[::2])


async def test_a_held_command_walks_at_the_walkers_speed(guest):
    await guest.walk(WalkCommand(yaw=math.pi / 2, forward=1), 1)
    await guest.wait_for_rest()
    # The server may put idle steps between, which delay a walker but do not change how far it gets.
    assert guest.position == pytest.approx((-4.5, 1, 0.5), abs=0.1)
    assert guest.transform.yaw == pytest.approx(math.pi / 2)
    assert guest.body.on_ground

    await guest.walk(WalkCommand(jump=True), 0.1)
    await guest.teleport((0, 1, 0), yaw=1)
    await guest.wait_for_rest()
    assert guest.transform.yaw == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize("datagrams", [True, False])
async def test_walk_to_jumps_a_wall_and_others_see_it_arrive(daemon, world, operator, datagrams):
    await operator.bulk(fill((3, 1, -8), (3, 1, 8), "stone"))
    async with player(daemon.data, world=world, datagrams=datagrams) as bot:
        await bot.walk_to(goal := (7, 1, 2), sprint=datagrams)
        await bot.wait_for_rest()
        assert level_distance(bot, goal) < 0.3
        seen = await operator.wait_for(lambda: operator.world.nodes.get(bot.world.player.id))
        await operator.wait_for(lambda: math.dist(seen.position, bot.position) < 0.01)


@pytest.mark.parametrize("ground", ["ice", "water"])
async def test_walk_to_arrives_over_other_ground(operator, guest, ground):
    await operator.bulk(fill((2, -2, -6), (6 if ground == "water" else 15, 0, 6), ground))
    await guest.walk_to(goal := (8, 1, 1))
    assert level_distance(guest, goal) <= 0.25


async def test_walk_to_gives_up_at_a_high_wall(operator, guest):
    await operator.bulk(fill((2, 1, -8), (2, 3, 8), "stone"))
    with pytest.raises(Stuck, match="no nearer"):
        await guest.walk_to((6, 1, 0.5))
    assert guest.position[0] == pytest.approx(1.7, abs=0.01)


async def test_walk_to_is_content_with_a_point_that_a_wall_keeps_it_just_short_of(operator, guest):
    await operator.bulk(fill((2, 1, -8), (2, 3, 8), "stone"))
    await guest.walk_to(goal := (1.94, 1, 0.5))
    assert level_distance(guest, goal) <= 0.25

    # Pushing at the wall ends well or as `Stuck` by the luck of timing, but it always turns the player.
    await guest.teleport((1.7, 1, 0.5), yaw=1)
    await guest.wait_for_rest()
    await guest.walk_to(goal)
    await guest.wait_for_rest()
    assert guest.transform.yaw == pytest.approx(1, abs=1e-3)


async def test_an_operator_flies_to_a_point_and_hovers(operator):
    await operator.walk_to(goal := (4, 6.3, -3), fly=True)
    await operator.wait_for_rest()
    assert operator.body.stance == "flying"
    assert operator.position == pytest.approx(goal, abs=0.3)


async def test_a_cancelled_walk_stops_and_the_next_takes_its_turn(guest):
    endless = asyncio.create_task(guest.walk(WalkCommand.toward((1, 0, 0)), math.inf))
    await guest.wait_for(lambda: guest.position[0] > 2)
    back = asyncio.create_task(guest.walk_to((0, 1, 0)))
    endless.cancel()
    await back
    assert level_distance(guest, (0, 1, 0)) <= 0.25


async def test_where_moves_are_trusted_walk_to_reports_places(tmp_path):
    with Daemon(tmp_path, "players.trusted_moves = true\nworld.border = 4") as daemon:
        async with player(daemon.data) as bot, player(daemon.data) as other:
            await bot.walk_to((2, 2, 1))
            seen = await other.wait_for(lambda: other.world.nodes.get(bot.world.player.id))
            await other.wait_for(lambda: seen.position == (2, 2, 1))
            with pytest.raises(Stuck):
                await bot.walk_to((9, 2, 1))
            with pytest.raises(Error, match="trusts moves"):
                await bot.walk(WalkCommand(forward=1), 1)


async def test_a_glide_carries_on_after_a_restart(tmp_path):
    with Daemon(tmp_path, "players.trusted_moves = true") as daemon:
        async with player(daemon.data, reconnect_seconds=170) as bot:
            walk = asyncio.create_task(bot.walk_to(goal := (5, 1, 0.5)))
            await bot.wait_for(lambda: bot.position[0] > 1)
            # This blocks the event loop, so the walk can't end first.
            daemon.stop()
            await asyncio.to_thread(daemon.start)
            await walk
            assert bot.position == goal
