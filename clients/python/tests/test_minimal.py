"""The example `clients/minimal`, which is written from the specification alone, against a real daemon."""

import re
import subprocess
import sys

import pytest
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
