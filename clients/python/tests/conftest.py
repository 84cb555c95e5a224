import itertools
from collections.abc import AsyncIterator, Iterator

import pytest
from daemon import PATIENCE_SECONDS, Daemon

from worldd_client import Api, Client

_worlds = itertools.count()


def player(server, **options) -> Client:
    """A client with a small view, and patience for a busy machine."""
    return Client(server, **{"view_radius": 1, "connect_seconds": PATIENCE_SECONDS, **options})


@pytest.fixture(scope="session")
def daemon(tmp_path_factory) -> Iterator[Daemon]:
    with Daemon(tmp_path_factory.mktemp("daemon")) as daemon:
        yield daemon


@pytest.fixture
async def api(daemon, world) -> AsyncIterator[Api]:
    async with Api(daemon.data, world) as api:
        await api.create("flat")
        yield api


@pytest.fixture
def world() -> str:
    """The name of a world of the test's own. It is flat, and players start at 0.5, 1, 0.5."""
    return f"test-{next(_worlds)}"


@pytest.fixture
async def operator(daemon, world, api) -> AsyncIterator[Client]:
    async with player(daemon.data, world=world, name="op", operator=True, light=True) as client:
        await client.wait_for_view()
        yield client


@pytest.fixture
async def guest(daemon, world, api) -> AsyncIterator[Client]:
    async with player(daemon.data, world=world, name="guest") as client:
        await client.wait_for_view()
        yield client


def fill(low, high, pattern) -> dict:
    return {"op": "fill", "min": low, "max": high, "pattern": pattern}
