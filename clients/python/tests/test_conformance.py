"""`worldd conformance` takes the whole client through its script."""

import asyncio
import json
import math

import pytest
from conftest import player
from daemon import BINARY

from worldd_client import Client, Closed, Endpoint, NotLoaded, events


def answer(client: Client, question: str, tasks: list) -> str:
    world = client.world
    match question.split():
        case ["block", *cell]:
            return world.block(map(int, cell))
        case ["edit", *cell, key]:
            tasks.append(asyncio.create_task(client.set_block(map(int, cell), key)))
            return "ok"
        case ["light", *cell]:
            return " ".join(map(str, world.light(map(int, cell))))
        case ["node", id]:
            return " ".join(str(math.floor(axis)) for axis in world.nodes[int(id)].position)
        case ["field", id, trait, field]:
            return world.nodes[int(id)].traits[trait][field]
        case ["structure", id, *cell] if structure := world.nodes[int(id)].structure:
            return structure.block(map(int, cell))
        case ["structure", *_]:
            return ""
    return "?"


async def follow(client: Client, tasks: list) -> None:
    questions = client.events(events.Command)
    async with client:
        async for question in questions:
            try:
                text = answer(client, question.value, tasks)
            except (NotLoaded, KeyError):
                text = ""
            # This lets an edit go out before its answer.
            await asyncio.sleep(0)
            await client.send("probe", text)


async def test_every_step_of_the_script_passes():
    ports = ["--listen", "127.0.0.1:0", "--http", "127.0.0.1:0"]
    server = await asyncio.create_subprocess_exec(
        BINARY, "conformance", *ports, "--timeout", "60", "--json", stdout=asyncio.subprocess.PIPE
    )
    edits = []
    try:
        found = json.loads(await server.stdout.readline())
        with pytest.raises(Closed) as ending:
            await follow(player(Endpoint(found["quic"], found["cert_sha256"]), light=True), edits)
        report = json.loads((await server.communicate())[0].splitlines()[-1])
    finally:
        if server.returncode is None:
            server.kill()
            await server.communicate()
        await asyncio.gather(*edits, return_exceptions=True)
    assert [step for step in report["steps"] if step["outcome"] != "passed"] == []
    assert (report["passed"], ending.value.code) == (True, "goodbye")
