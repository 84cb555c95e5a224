"""Nodes, traits, structures and commands, against the example game `playground`."""

import asyncio
import math

import numpy as np
import pytest
from conftest import player
from daemon import Daemon

from worldd_client import Refused, Variant, events


@pytest.fixture(scope="module")
def playground(tmp_path_factory):
    with Daemon(tmp_path_factory.mktemp("playground"), example="playground") as daemon:
        yield daemon


@pytest.fixture
async def bot(playground):
    async with player(playground.data, view_radius=3) as client:
        await client.wait_for(lambda: client.world.player and "mood" in client.world.player.traits)
        yield client


@pytest.fixture
async def admin(playground):
    async with player(playground.data, view_radius=3, operator=True) as client:
        yield client


async def test_traits_are_plain_values_without_the_servers_own_fields(bot):
    gadget = await bot.wait_for(lambda: bot.world.find("gadget"))
    values = gadget.traits["gadget"]
    assert values["label"] == "<img src=x onerror=alert(1)>"
    assert (values["serial"], values["offset"], values["secret"]) == (2**64 - 1, -7, b"\1\2\3")
    assert (values["color"], values["target"], values["scores"]) == ("green", (1, 2, 3), [10, 20, 30])
    assert (values["range"], values["friend"]) == ({"low": -1, "high": 9}, None)
    assert "uses" not in values
    await bot.wait_for(lambda: len(bot.world.tagged("crate")) == 3)


async def test_a_ship_moves_with_its_child_and_its_newest_field(bot):
    lantern = await bot.wait_for(lambda: bot.world.find("lantern"))
    ship = lantern.parent
    assert (ship.name, ship.children) == ("ship", [lantern])
    start, seconds = lantern.position, ship.traits["log"]["seconds"]
    await bot.wait_for(lambda: math.dist(lantern.position, start) > 0.5)
    await bot.wait_for(lambda: ship.traits["log"]["seconds"] > seconds)
    assert lantern.position == pytest.approx(ship.transform.point((0.5, 4.3, -1.5)), abs=0.01)


async def test_a_structure_is_an_array_and_can_be_edited(admin):
    ship = await admin.wait_for(lambda: admin.world.find("ship"))
    await admin.wait_for(lambda: ship.structure and ship.structure.is_whole)
    deck = ship.structure.ids((-40, 0, -40), (40, 0, 40))
    assert np.count_nonzero(deck) == np.count_nonzero(deck == admin.world.id("oak_planks")) == 35
    await admin.set_block((2, 1, 3), "glass", structure=ship)
    assert ship.structure.block((2, 1, 3)) == "glass"


async def test_a_rider_goes_with_its_carrier(admin):
    ship = await admin.wait_for(lambda: admin.world.find("ship"))
    # The ship sails on meanwhile, so on a slow machine a drop can miss it.
    while admin.world.player is None or admin.world.player.carrier is not ship:
        await admin.teleport(ship.transform.point((1.5, 1.3, -0.5)))
        await admin.wait_for(lambda: admin.body.on_ground)
    start = admin.position
    await admin.wait_for(lambda: math.dist(admin.position, start) > 1)
    assert admin.body.carrier == ship.id
    assert admin.position == pytest.approx(admin.body.transform.position, abs=0.5)


async def test_commands_go_both_ways_and_a_flood_is_refused(bot):
    heard, refused = bot.events(events.Command), bot.events(events.CommandRefused)
    await bot.send("say", {"text": "héllo"})
    assert await anext(heard) == events.Command("said", {"from": bot.world.player.id, "text": "héllo"})
    for _ in range(50):
        await bot.send("say", {"text": ""})
    event = await anext(refused)
    assert (event.name, event.cause.code) == ("say", "rate")


async def test_a_loop_of_commands_waits_for_the_server(bot):
    refused = asyncio.ensure_future(anext(bot.events(events.CommandRefused)))
    for _ in range(2000):
        await bot.send("say", {"text": "a" * 200})
        if refused.done():
            break
    assert refused.done(), "the commands piled up in the client"


async def test_a_node_comes_moves_and_goes_as_events(bot):
    news = bot.events(events.NodeAppeared, events.NodeMoved, events.NodeRemoved)
    await bot.send("toss", {"direction": np.array([0, 1, 0.1])})
    kinds = []
    async for event in news:
        if "ball" in event.node.tags and type(event) not in kinds:
            kinds.append(type(event))
            if isinstance(event, events.NodeRemoved):
                break
    assert kinds == [events.NodeAppeared, events.NodeMoved, events.NodeRemoved]
    assert not bot.world.tagged("ball")


@pytest.mark.parametrize(
    ("name", "value", "complaint"),
    [
        ("shout", None, "no command 'shout'; it has .*say"),
        ("said", {"from": 1, "text": ""}, "only the server"),
        ("say", {"text": 5}, "say.text: expected text"),
        ("say", {"text": "a" * 201}, "over the limit of 200"),
    ],
)
async def test_a_command_is_checked_before_it_is_sent(bot, name, value, complaint):
    with pytest.raises(ValueError, match=complaint):
        await bot.send(name, value)


async def test_a_write_is_in_the_mirror_when_it_returns_or_is_refused(bot, admin):
    me, gadget = bot.world.player, await bot.wait_for(lambda: bot.world.find("gadget"))
    with pytest.raises(Refused, match="vetoed"):
        await bot.write(me, "mood", "motto", "forbidden")
    await bot.write(me, "mood", "motto", "onward")
    assert me.owned
    assert me.traits["mood"]["motto"] == "onward"
    with pytest.raises(Refused, match="denied"):
        await bot.write(gadget, "gadget", "level", 9)

    power = Variant("battery", {"volts": 9.0})
    await admin.wait_for(lambda: admin.world.find("gadget"))
    await admin.write(gadget.id, "gadget", "power", power)
    await bot.wait_for(lambda: gadget.traits["gadget"]["power"] == power)
    await bot.use_node(gadget)
    await bot.wait_for(lambda: not gadget.traits["gadget"]["enabled"])
