"""Following a world through a real etcd, MinIO and three hosts."""

import asyncio
import itertools
import json
import os
import random
import signal
import socket
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest
from conftest import player
from daemon import BINARY, ROOT

from worldd_client import Api, Endpoint

PORTS = 9
EDITS_AT_ONCE = 4
EDITS_AT_EACH_HOST = 20


@pytest.fixture
def first_port() -> Iterator[int]:
    """The first of a row of free ports, below those that the system hands out.

    The port after them stays bound, which keeps other tests off the row. The TypeScript tests do the same.
    """
    for first in random.sample(range(20_000, 30_000, PORTS + 1), 100):
        with socket.socket() as lock:
            with suppress(OSError):
                lock.bind(("127.0.0.1", first + PORTS))
            if lock.getsockname()[1] and _are_free(range(first, first + PORTS)):
                yield first
                return
    pytest.fail("no row of ports is free")


@pytest.fixture
def hosts(tmp_path, first_port) -> Iterator[dict[str, Path]]:
    """Their data folders, by name."""
    settings = {
        "WORLDD_BIN": str(BINARY),
        "WORLDD_CLUSTER_DIR": str(tmp_path),
        "WORLDD_FIRST_PORT": str(first_port),
        "WORLDD_MIGRATE_FROM": "",
        # However slow the machine is, an empty world stays open.
        "WORLDD_CLUSTER_IDLE_SECONDS": "3600",
    }
    command = [ROOT / "scripts/cluster.sh", "--generator", "flat"]
    with subprocess.Popen(command, env=os.environ | settings, stdout=subprocess.PIPE, text=True) as script:
        try:
            assert any("The cluster runs" in line for line in script.stdout)
            yield {name: tmp_path / name for name in ("host-1", "host-2", "host-3")}
        finally:
            script.terminate()


async def test_edits_go_on_through_a_drain_and_a_kill_and_each_applies_once(hosts):
    names = {Endpoint.read(data).quic: name for name, data in hosts.items()}
    async with Api(hosts["host-1"]) as api:
        first = None
        while first is None:
            await api.block((0, 0, 0))
            listed = json.loads(await api.request("GET", "/v1/cluster"))["hosts"]
            first = next((host["name"] for host in listed if "main" in host["rooms"]), None)
    entry = next(name for name in hosts if name != first)
    indices, results, is_done = itertools.count(), [], False

    async with Api(hosts[first]) as api, player(hosts[entry], operator=True) as client:
        assert names[client.host.quic] == first

        async def build():
            while not is_done:
                index = next(indices)
                cell = (2 + index % 16, 1 + index // 256, index // 16 % 16)
                results.append(await client.set_block(cell, "bricks"))

        async def build_away_from(name):
            await client.wait_for(lambda: client.is_connected and names[client.host.quic] != name)
            enough = len(results) + EDITS_AT_EACH_HOST
            await client.wait_for(lambda: len(results) >= enough)

        async with asyncio.TaskGroup() as tasks:
            for _ in range(EDITS_AT_ONCE):
                tasks.create_task(build())
            await build_away_from(None)
            await api.request("POST", f"/v1/cluster/hosts/{first}/drain")
            await build_away_from(first)
            second = names[client.host.quic]
            os.kill(json.loads((hosts[second] / "endpoint.json").read_text())["pid"], signal.SIGKILL)
            await build_away_from(second)
            is_done = True

        sent = next(indices)
        assert {result.changed for result in results} == {1}
        assert len({result.edit for result in results}) == sent
        assert (await api.census(((2, 1, 0), (17, 1 + sent // 256, 15))))["blocks"] == {"bricks": sent}


def _are_free(ports: range) -> bool:
    with suppress(OSError), ExitStack() as stack:
        for port, kind in itertools.product(ports, (socket.SOCK_STREAM, socket.SOCK_DGRAM)):
            stack.enter_context(socket.socket(type=kind)).bind(("127.0.0.1", port))
        return True
    return False
