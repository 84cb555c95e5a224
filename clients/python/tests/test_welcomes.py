"""What a further Welcome does to calls under way. A real daemon can't be made to send one at such moments."""

import asyncio
from dataclasses import replace

import pytest
from impostor import WELCOME, frame

from worldd_client import Completions, Environment, Refused, WalkCommand, events
from worldd_client import _wire as wire

ARENA = replace(WELCOME, room="arena")


async def has_left(call) -> None:
    with pytest.raises(Refused, match=r"the player has left that room \(cancelled\)"):
        await call


async def test_a_rebuilt_room_is_sent_the_unanswered_requests_again(pair):
    client, server = pair
    news = client.events(events.Connected, events.RoomChanged)
    client.hold("glass")
    edit = asyncio.create_task(client.place((0, 0, 0)))
    sent = [await server.received.get() for _ in range(2)]
    server.send(frame(WELCOME, 2))
    assert [await server.received.get() for _ in range(2)] == sent
    server.send(frame(wire.EditResult(request=sent[1].request, edit=3), 2))
    assert (await edit).edit == 3
    await client.close()
    assert [event async for event in news] == [events.Connected()]


async def test_a_rebuilt_room_is_told_again_that_the_hand_is_empty(pair):
    client, server = pair
    client.hold("glass")
    client.hold("air")
    assert [(await server.next(wire.Hold)).block for _ in range(2)] == ["glass", "air"]
    server.send(frame(WELCOME, 2))
    assert await server.next(wire.Hold) == wire.Hold(block="air")


async def test_another_room_is_sent_the_held_block_and_no_request(pair):
    client, server = pair
    news = client.events(events.Connected, events.RoomChanged)
    client.hold("glass")
    # Two more than may be unanswered, which wait in the client.
    answered, *edits = (asyncio.create_task(client.undo()) for _ in range(11))
    sent = [await server.next(wire.Undo) for _ in range(8)]
    server.send(frame(wire.EditResult(request=sent[0].request, edit=3, updates_before=9)))
    await server.next(wire.Undo)
    server.send(frame(ARENA, 2))
    assert (await answered).edit == 3
    for edit in edits:
        await has_left(edit)
    assert [await anext(news), await anext(news)] == [events.Connected(), events.RoomChanged("arena", "main")]
    await client.say("here")
    assert [await server.received.get() for _ in range(2)] == [
        wire.Hold(block="glass"),
        wire.Say(text="here"),
    ]


async def test_a_reconnect_to_another_room_cancels_calls_from_before_and_meanwhile(
    impostor, pair, monkeypatch
):
    client, server = pair
    before = asyncio.create_task(client.undo())
    await server.received.get()
    lost = client.events(events.Disconnected)
    monkeypatch.setattr("impostor.WELCOME", ARENA)
    server.close(wire.CLOSE_CODE.index("stopping"))
    await anext(lost)
    meanwhile = [client.redo(), client.teleport((0, 9, 0)), client.say("hi"), client.write(1, "a", "b", 0)]
    await asyncio.gather(*map(has_left, [before, *meanwhile]))
    assert client.room == "arena"
    await client.say("here")
    assert await impostor[1][-1].received.get() == wire.Say(text="here")


async def test_a_walk_outlasts_a_rebuild_but_not_a_change_of_rooms(pair):
    client, server = pair
    walks = [asyncio.create_task(client.walk(WalkCommand(forward=1), 600)) for _ in range(2)]
    assert (await server.next(wire.Steps)).first == 1
    server.send(frame(WELCOME, 2))
    while (await server.next(wire.Steps)).first != 1:
        pass
    server.send(frame(ARENA, 3))
    for walk in walks:
        await has_left(walk)


async def test_questions_are_asked_again_and_a_teleport_is_cancelled(pair):
    client, server = pair
    calls = client.ping(), client.complete("/he"), client.teleport((0, 9, 0))
    ping, completing, teleport = map(asyncio.create_task, calls)
    for _ in calls:
        await server.received.get()
    server.send(frame(WELCOME, 2))
    again = {type(it): it for it in [await server.received.get() for _ in range(2)]}
    id = again[wire.Complete].id
    server.send(frame(wire.Completions(id=id + 1, options=["/unasked"]), 2))
    server.send(frame(wire.Completions(id=id, options=["/help"]), 2))
    server.send(frame(wire.Pong(id=again[wire.Ping].id), 2))
    assert await completing == Completions(("/help",), "")
    assert await ping > 0
    with pytest.raises(Refused, match="cancelled"):
        await teleport


async def test_a_welcome_forgets_the_environment_the_game_and_its_fault(pair):
    client, server = pair
    server.send(frame(wire.Environment(time=3, sky=(0, 0, 0))))
    server.send(frame(wire.GameInfo(name="game", content="0" * 64)))
    server.send(frame(wire.ScriptFault(message="broken")))
    assert await client.wait_for(lambda: client.script_fault) == events.ScriptFault("", None, "broken", "")
    assert (client.environment, client.game.name) == (Environment(time=3, sky=(0, 0, 0)), "game")
    server.send(frame(WELCOME, 2))
    await anext(client.events(events.Connected))
    assert (client.environment, client.game, client.script_fault) == (Environment(), None, None)
