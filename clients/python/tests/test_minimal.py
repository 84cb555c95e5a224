"""The example `clients/minimal`, which is written from the specification alone, against a real daemon."""

import asyncio
import re
import runpy
import subprocess
import sys

import pytest
from conftest import fill
from daemon import ROOT, Daemon

from worldd_client import Api

EXAMPLE = ROOT / "clients/minimal/client.py"
# It is run with our package out of its reach.
ALONE = (
    "import runpy, sys; sys.modules['worldd_client'] = None; del sys.argv[0];"
    "runpy.run_path(sys.argv[0], run_name='__main__')"
)


@pytest.fixture(scope="module")
def terrain(tmp_path_factory):
    with Daemon(tmp_path_factory.mktemp("terrain"), generator="terrain") as daemon:
        yield daemon


def run(daemon: Daemon, block: str) -> subprocess.CompletedProcess[str]:
    command = [sys.executable, "-c", ALONE, EXAMPLE, daemon.endpoint.http, block]
    return subprocess.run(command, capture_output=True, text=True)


async def test_it_reads_the_block_underfoot_and_places_one(terrain):
    done = run(terrain, "glass")
    assert (done.returncode, done.stderr) == (0, "")
    printed = re.fullmatch(r"standing on (\S+) at (\S+)\nplaced glass at (\S+)\n", done.stdout)
    assert printed, done.stdout
    ground, underfoot, placed = printed.groups()
    async with Api(terrain.data) as api:
        assert await api.block(underfoot.split(",")) == ground != "air"
        assert await api.block(placed.split(",")) == "glass"
        assert [change["before"] for change in await api.history(placed.split(","))] == ["air"]


def test_it_fails_with_the_servers_reason_for_a_refused_block(terrain):
    done = run(terrain, "no_such_block")
    assert done.returncode == 1
    assert re.fullmatch(r"refused with code 5: .*no_such_block.*\n", done.stderr)
    assert "placed" not in done.stdout


async def run_with_a_pause(daemon: Daemon, monkeypatch, meanwhile) -> None:
    """The example picks a cell. Before it sends its edit, `meanwhile` is awaited."""
    example, loop = runpy.run_path(str(EXAMPLE)), asyncio.get_running_loop()
    look, pauses = example["Client"].empty_cell, [meanwhile]

    def look_and_pause(client):
        cell = look(client)
        if pauses:
            asyncio.run_coroutine_threadsafe(pauses.pop()(), loop).result()
        return cell

    monkeypatch.setattr(example["Client"], "empty_cell", look_and_pause)
    await asyncio.to_thread(example["main"], daemon.endpoint.http, "glass")


async def test_it_repeats_its_edit_when_its_room_is_rebuilt(tmp_path, monkeypatch, capsys):
    with Daemon(tmp_path) as daemon:
        async with Api(daemon.data) as api:
            await run_with_a_pause(daemon, monkeypatch, api.snapshot)
            assert capsys.readouterr().out == "standing on grass at 0,0,0\nplaced glass at 2,1,0\n"
            assert len(await api.history((2, 1, 0))) == 1


async def test_it_starts_again_in_another_room(tmp_path, monkeypatch, capsys):
    with Daemon(tmp_path) as daemon:
        async with Api(daemon.data) as api, Api(daemon.data, "annex") as annex:
            await annex.create("flat")
            await annex.bulk(fill((0, 0, 0), (0, 0, 0), "bricks"))
            await annex.bulk(fill((2, 1, 0), (2, 1, 0), "stone"))

            async def move() -> None:
                guest = next(it["id"] for room in await api.rooms() for it in room["players"])
                await api.move(guest, "annex")

            await run_with_a_pause(daemon, monkeypatch, move)
            printed = capsys.readouterr().out.splitlines()
            assert printed[1:] == ["standing on bricks at 0,0,0", "placed glass at 2,1,2"]
            assert [await annex.block((2, 1, z)) for z in (0, 2)] == ["stone", "glass"]
            assert await api.block((2, 1, 0)) == "air"


def test_it_stays_short():
    assert len(EXAMPLE.read_text().splitlines()) <= 200
