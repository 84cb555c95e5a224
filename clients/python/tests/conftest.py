import itertools
from collections.abc import AsyncIterator, Iterator

import pytest
from aioquic.asyncio import serve
from aioquic.quic.configuration import QuicConfiguration
from daemon import PATIENCE_SECONDS, Daemon
from impostor import Server

from worldd_client import Api, Client, Endpoint, Identity

_worlds = itertools.count()

# A name belongs to its first key, and all tests share one daemon.
_OP, _GUEST = Identity(), Identity()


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
    async with player(daemon.data, world=world, name="op", identity=_OP, operator=True, light=True) as client:
        await client.wait_for_view()
        yield client


@pytest.fixture
async def guest(daemon, world, api) -> AsyncIterator[Client]:
    async with player(daemon.data, world=world, name="guest", identity=_GUEST) as client:
        await client.wait_for_view()
        yield client


@pytest.fixture
async def impostor(daemon):
    """Its endpoint, and its connections so far. It borrows the test daemon's certificate."""
    configuration = QuicConfiguration(
        is_client=False, alpn_protocols=["worldd/1"], max_datagram_frame_size=9999
    )
    configuration.load_cert_chain(daemon.data / "certificate.pem")
    peers = []

    def accept(*args, **options):
        peers.append(Server(*args, **options))
        return peers[-1]

    server = await serve("127.0.0.1", 0, configuration=configuration, create_protocol=accept)
    port = server._transport.get_extra_info("sockname")[1]
    yield (
        Endpoint(f"127.0.0.1:{port}", daemon.endpoint.cert_sha256, admin_token="secret"),
        peers,
        configuration,
    )
    server.close()


@pytest.fixture
async def pair(impostor):
    endpoint, peers, _ = impostor
    async with player(endpoint) as client:
        yield client, peers[0]


def fill(low, high, pattern) -> dict:
    return {"op": "fill", "min": low, "max": high, "pattern": pattern}
