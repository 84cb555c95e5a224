"""The hosts of a cluster, as a test scripts them, over real QUIC on loopback."""

import asyncio
from dataclasses import replace

from aioquic.asyncio import serve
from aioquic.quic import events as quic
from impostor import WELCOME, Server, frame

from worldd_client import Endpoint
from worldd_client import _wire as wire
from worldd_client._frames import decode


class Cluster:
    def __init__(self, configuration, cert_sha256):
        self.hosts = []
        self.logins = []
        """Each connection that has said `Hello`, in order."""
        self.configuration = configuration
        self.cert_sha256 = cert_sha256

    async def add(self, name):
        self.hosts.append(host := Host(self, name))
        await host.listen()
        return host

    def asked(self):
        """The host, the world and the ticket of each login."""
        return [(it.host.name, it.hello.world, it.hello.ticket) for it in self.logins]


class Host:
    def __init__(self, cluster, name):
        self.cluster, self.name = cluster, name
        self.on_login = Peer.welcome
        self.is_frozen = False
        """Whether it drops every packet."""

    async def listen(self):
        def accept(*args, **options):
            return Peer(self, *args, **options)

        configuration, pin = self.cluster.configuration, self.cluster.cert_sha256
        self.server = await serve("127.0.0.1", 0, configuration=configuration, create_protocol=accept)
        address = f"127.0.0.1:{self.server._transport.get_extra_info('sockname')[1]}"
        self.endpoint = Endpoint(address, pin, f"http://{address}", "secret")
        self.entry = wire.Host(
            name=self.name, quic=address, http=self.endpoint.http, certificate=bytes.fromhex(pin)
        )


class Peer(Server):
    """It answers a `Hello` as its host's `on_login` says, and answers pings."""

    def __init__(self, host, *args, **options):
        super().__init__(*args, **options)
        self.host = host
        self.pings = 0
        self.answers_pings = True

    def datagram_received(self, data, addr):
        if not self.host.is_frozen:
            super().datagram_received(data, addr)

    def quic_event_received(self, event):
        if isinstance(event, quic.StreamDataReceived) and not self.is_greeted:
            self.is_greeted, self.hello = True, decode(event.data, wire.CLIENT_MESSAGE)[1]
            self.host.cluster.logins.append(self)
            self.host.on_login(self)
        else:
            super().quic_event_received(event)

    def take(self, message):
        super().take(message)
        if isinstance(message, wire.Ping):
            self.pings += 1
            if self.answers_pings:
                self.send(frame(wire.Pong(id=message.id)))

    def tell_hosts(self):
        self.send(frame(wire.Hosts(hosts=[it.entry for it in self.host.cluster.hosts]), 0))

    def welcome(self):
        self.tell_hosts()
        self.send(frame(replace(WELCOME, room=self.hello.world or "main")))

    def redirect(self, host, room, ticket):
        self.tell_hosts()
        self.send(frame(wire.Redirect(host=host.entry, room=room, ticket=ticket), 0))
        self.end("moved")

    def end(self, code):
        # What has been sent goes first.
        asyncio.get_running_loop().call_soon(self.close, wire.CLOSE_CODE.index(code))
