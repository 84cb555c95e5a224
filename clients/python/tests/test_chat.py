"""Chat and slash commands."""

import asyncio

import pytest
from conftest import player
from impostor import frame

from worldd_client import Closed, Completions, Span, events
from worldd_client import _wire as wire


async def heard(lines, kind: str) -> events.ChatLine:
    return await anext(line async for line in lines if line.kind == kind)


async def test_the_room_hears_a_line_as_plain_text(guest, operator):
    readers = [client.events(events.ChatLine) for client in (guest, operator)]
    await guest.say("<b>héllo</b>\tall")
    expected = events.ChatLine("room", (Span("<b>héllo</b> all"),), guest.identity.player, "guest")
    assert [await heard(lines, "room") for lines in readers] == [expected] * 2


async def test_a_private_line_reaches_both_ends(daemon, world, guest):
    async with player(daemon.data, world=world, name="confidant") as other:
        readers = [client.events(events.ChatLine) for client in (guest, other)]
        await guest.say("/msg confidant a secret")
        for lines in readers:
            line = await heard(lines, "private")
            assert (line.name, line.to, line.text) == ("guest", "confidant", "a secret")


async def test_a_command_answers_with_a_notice_or_an_error(guest):
    lines = guest.events(events.ChatLine)
    await guest.say("/help")
    notice = await heard(lines, "notice")
    assert ("/msg" in notice.text, notice.player) == (True, None)
    await guest.say("/nonsense")
    assert "nonsense" in (await heard(lines, "error")).text


async def test_a_flood_is_answered_with_an_error(guest):
    lines = guest.events(events.ChatLine)
    for number in range(30):
        await guest.say(str(number))
    assert (await heard(lines, "error")).text
    assert await guest.ping() > 0


async def test_the_longest_message_is_heard_and_a_longer_one_is_not_sent(guest):
    lines = guest.events(events.ChatLine)
    for call in (guest.say, guest.complete):
        with pytest.raises(ValueError, match="1025 bytes is over the limit of 1024"):
            await call("é" * 512 + "!")
        with pytest.raises(TypeError, match="expected text"):
            await call(b"hello")
    await guest.say("é" * 512)
    assert (await heard(lines, "room")).text == "é" * 512


async def test_each_completion_gets_its_own_answer(guest, operator):
    name, argument, nothing = await asyncio.gather(*map(guest.complete, ("/he", "/msg o", "/zzz")))
    assert (name.options, nothing.options, nothing.usage) == (("/help",), (), "")
    assert "op" in argument.options
    assert argument.usage.startswith("/msg")


async def test_a_question_that_the_server_passes_over_gets_no_options(pair):
    client, server = pair
    answers = asyncio.gather(*map(client.complete, ("/h", "/he")))
    _, last = [await server.next(wire.Complete) for _ in range(2)]
    server.send(frame(wire.Completions(id=last.id, options=["/help"])))
    assert await answers == [Completions((), ""), Completions(("/help",), "")]


async def test_a_kicked_player_is_told_why_and_stays_away(daemon, world, operator):
    async with player(daemon.data, world=world, name="rowdy") as rowdy:
        news = rowdy.events(events.Disconnected)
        await rowdy.wait_for_view()
        await operator.say("/kick rowdy too loud")
        with pytest.raises(Closed, match=r"too loud.* \(kicked\)"):
            await anext(news)


async def test_a_kick_holds_though_its_close_is_lost(pair):
    client, server = pair
    server._quic.stop_stream(0, wire.CLOSE_CODE.index("kicked"))
    server.transmit()
    with pytest.raises(Closed, match="kicked"):
        await anext(client.events(events.Disconnected))


async def test_a_line_of_an_unknown_kind_is_a_notice(pair):
    client, server = pair
    server.send(frame(wire.ChatLine(kind=99, spans=[wire.Span(text="news")])))
    assert await anext(client.events(events.ChatLine)) == events.ChatLine("notice", (Span("news"),))
