"""The HTTP API, against a real daemon."""

from dataclasses import replace

import pytest
from conftest import fill
from daemon import Daemon

from worldd_client import Api, Closed, HttpError

PNG = b"\x89PNG"
BOX = (4, 3, 4), (2, 1, 2)


async def test_a_world_is_made_and_set_up(api, world):
    await api.set_spawn((3, 1, 4))
    await api.configure(ambient=5, light=False)
    info = await api.info()
    assert (info["name"], info["generator"], info["ambient"]) == (world, "flat", 5)
    assert [int(axis) for axis in info["spawn"]] == [3, 1, 4]
    assert await api.light((0, 5, 0)) is None
    assert (await api.pregen((0, 0, 0), (31, 15, 15)))["generated"] == 2
    assert (await api.verify())["damaged"] == 0


async def test_edits_their_keys_and_their_history(api):
    before = await api.hashes([(0, 0, 0)])
    first = await api.bulk(fill(*BOX, "glass"), key="cube")
    assert first.changed == 27
    assert await api.bulk(fill(*BOX, "glass"), key="cube") == first
    assert (await api.census(BOX))["blocks"] == {"glass": 27}
    assert await api.hashes([(0, 0, 0)]) != before
    await api.undo()
    assert await api.hashes([(0, 0, 0)]) == before
    await api.redo()
    second = await api.bulk([fill(*BOX, "stone")])
    assert [change["after"] for change in await api.history((3, 2, 3), 2)] == ["stone", "glass"]
    await api.undo(second.edit)
    assert (await api.rollback("1h", box=((3, 2, 3), (3, 2, 3)), dry_run=True)).changed == 1
    assert await api.block((3, 2, 3)) == "glass"
    await api.rollback("1h")
    assert await api.block((3, 2, 3)) == "air"
    assert await api.jobs() == []


async def test_files_and_pictures(api, operator):
    await api.bulk(fill(*BOX, "bricks"))
    assert (await api.copy(*BOX)).changed == (await api.clipboard())["non_air"] == 27
    await api.set_clipboard(await api.export(*BOX, "scene"), operator.identity.player)
    assert (await operator.bulk({"op": "paste", "at": (9, 1, 9)})).changed == 27
    assert (await api.map(*BOX, scale=2)).startswith(PNG)
    assert (await api.tile(operator.world.definition("bricks").quads[0].tile)).startswith(PNG)
    assert tuple(block["key"] for block in await api.table()) == operator.world.keys
    assert await api.request("GET", "/healthz") == b"ok\n"


async def test_errors_have_the_servers_status_code_and_words(api, daemon):
    async with Api(replace(daemon.endpoint, admin_token="wrong")) as stranger:
        for expected, call in [
            ((401, "unauthorized"), stranger.info),
            ((404, "not_found"), lambda: api.cancel(99)),
            ((409, "conflict"), lambda: api.create("void")),
            ((400, "invalid"), lambda: api.configure(colour=1)),
        ]:
            with pytest.raises(HttpError) as caught:
                await call()
            assert (caught.value.status, caught.value.code) == expected
    assert "colour" in caught.value.reason


async def test_a_daemon_that_has_gone_is_closed(tmp_path):
    with Daemon(tmp_path) as daemon:
        api = Api(daemon.data)
    async with api:
        with pytest.raises(Closed, match="no answer"):
            await api.info()
