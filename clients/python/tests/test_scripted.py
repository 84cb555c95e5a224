"""A game in Luau, against a real daemon: its rooms, assets, analytics and versions."""

import asyncio
import csv
import io
import json
import subprocess
from datetime import UTC, datetime, timedelta, timezone
from pathlib import Path

import pytest
from conftest import player
from daemon import BINARY, Daemon

from worldd_client import Api, GameInfo, HttpError, Span, events

MANIFEST = """
format = 1
name = "Trial"
world.generator = "flat"
rooms.arena = { generator = "flat", players = 2 }
"""
SCRIPT = """
game.on("join", function(player, data)
	chat.tell(player, "<b>{}</b> says VERSION", data or "nobody")
end)
chat.command("day", { help = "Starts the clock." }, function()
	room.set_environment({ time = 12, day_seconds = 1e6, fog = "#e8b088" })
end)
chat.command("earn", { help = "Records events." }, function(player)
	analytics.funnel(player, "tour", 2, { fields = { side = "red" } })
	analytics.gained(player, "coins", 5, "=chest")
	storage.of(player):set("coins", 5)
	chat.tell(player, "earned")
end)
chat.command("fail", { help = "Has an error." }, function()
	error("on purpose")
end)
"""


def write_game(folder: Path, version: str, more: str = "") -> Path:
    files = {
        "game.toml": MANIFEST + more,
        "scripts/main.luau": SCRIPT.replace("VERSION", version),
        "assets/note.txt": version,
    }
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)
    return folder


def packed(folder: Path, version: str, more: str = "") -> bytes:
    file = folder / f"{version}.worldd"
    command = [BINARY, "build", write_game(folder / version, version, more), "--out", file]
    subprocess.run(command, check=True, capture_output=True)
    return file.read_bytes()


@pytest.fixture
def daemon(tmp_path):
    with Daemon(tmp_path, game=write_game(tmp_path / "game", "one")) as daemon:
        yield daemon


@pytest.fixture
def world() -> str:
    return "main"


@pytest.fixture
async def api(daemon):
    async with Api(daemon.data) as api:
        yield api


async def told(lines, part: str) -> events.ChatLine:
    return await anext(line async for line in lines if part in line.text)


async def test_a_kind_of_room_is_filled_before_another_is_made(daemon):
    first, second, third = (player(daemon.data, world="arena") for _ in range(3))
    async with first, second, third:
        assert first.room == second.room != third.room
        assert third.room.startswith("arena-")


async def test_a_party_is_matched_and_carries_data(api, guest, operator):
    lines = guest.events(events.ChatLine)
    room = await api.match(["guest", operator.identity.player], "arena", options={"mode": 1}, data="<i>ann")
    assert (room["kind"], room["options"], len(room["players"])) == ("arena", {"mode": 1}, 2)
    assert (await told(lines, "ann")).spans == (Span("<i>ann", bold=True), Span(" says one"))
    assert guest.room == room["name"]
    await api.leave("guest", data="bo")
    await told(lines, "bo says one")
    assert guest.room == "main"


async def test_time_passes_between_messages_and_stays_in_its_room(api, guest):
    await guest.say("/day")
    await guest.wait_for(lambda: guest.environment.fog == (0xE8, 0xB0, 0x88))
    before = guest.environment.time
    await asyncio.sleep(0.05)
    assert 12 <= before < guest.environment.time
    await api.match("guest", "arena")
    await guest.wait_for(lambda: guest.room != "main")
    await guest.ping()
    assert (guest.environment.fog, guest.environment.time) == (None, 10)


async def test_the_games_assets_are_fetched_by_their_hashes(api, guest):
    content = (await api.game())["content"]
    assert await guest.wait_for(lambda: guest.game) == GameInfo("Trial", content)
    assets = await api.assets(content)
    assert {path: await api.asset(hash) for path, hash in assets.items()} == {"assets/note.txt": b"one"}
    with pytest.raises(HttpError, match="not_found"):
        await api.asset("0" * 64)


async def test_only_an_operator_sees_a_fault_and_a_reload_clears_it(api, guest, operator, tmp_path):
    await guest.say("/fail")
    fault = await operator.wait_for(lambda: operator.script_fault)
    line = SCRIPT.splitlines().index('\terror("on purpose")') + 1
    assert (fault.file, fault.line, fault.message) == ("scripts/main.luau", line, "on purpose")
    await guest.ping()
    assert guest.script_fault is None
    await api.deploy_game(packed(tmp_path, "two"))
    await operator.wait_for(lambda: operator.script_fault is None)


async def test_what_scripts_record_is_summed_up_and_exported(api, guest):
    lines = guest.events(events.ChatLine)
    await guest.say("/earn")
    await told(lines, "earned")
    assert (await api.storage(guest.identity.player).get("coins")).value == 5

    report = await api.analytics(since="1h", by="side")
    [funnel], [total] = report["funnels"], report["totals"]
    assert (funnel["group"], [step["count"] for step in funnel["steps"]], total["sum"]) == ("red", [1, 1], 5)
    [event] = map(json.loads, (await api.export_analytics("jsonl", name="coins")).splitlines())
    rows = csv.DictReader(io.StringIO((await api.export_analytics("csv", name="coins")).decode()))
    assert (event["detail"], [row["detail"] for row in rows]) == ("=chest", ["'=chest"])

    moment = datetime(1970, 1, 1, tzinfo=UTC) + timedelta(milliseconds=event["time"])
    east, local = moment.astimezone(timezone(timedelta(hours=9))), moment.astimezone().replace(tzinfo=None)
    assert (await api.analytics(since=east, until=local))["events"] == 2
    assert (await api.analytics(since=east + timedelta(milliseconds=1)))["events"] == 0


async def test_a_version_is_tried_made_live_and_rolled_back(api, guest, tmp_path):
    first, second = await api.game(), packed(tmp_path, "two", 'traits.score.fields.points = "int"')
    lines = guest.events(events.ChatLine)
    trial = await api.try_game(second, "arena")
    await api.move("guest", trial["name"])
    await told(lines, "says two")
    await api.leave("guest")
    await told(lines, "says one")
    assert (trial["kind"], (await api.try_game(second))["kind"], await api.game()) == ("arena", None, first)

    # Another trait takes a new Welcome, to the same room.
    news = guest.events(events.Connected, events.RoomChanged, events.Disconnected)
    live = await api.deploy_game(second)
    assert (live["hash"], live["previous"], live["failed"]) == (trial["game"], [first["hash"]], [])
    await guest.wait_for(lambda: guest.game == GameInfo("Trial", live["content"]))
    assert "score" in [it.name for it in guest.world.schemas.traits]
    assert (await api.rollback_game())["hash"] == first["hash"]
    await guest.wait_for(lambda: guest.game == GameInfo("Trial", first["content"]))
    await guest.close()
    assert [event async for event in news] == [events.Connected()] * 2
