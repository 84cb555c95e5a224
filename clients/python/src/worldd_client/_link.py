"""Carries a session's bytes over one QUIC connection."""

import asyncio
import ssl
from collections.abc import Callable

from aioquic.asyncio.protocol import QuicConnectionProtocol
from aioquic.quic import events as quic
from aioquic.quic.configuration import QuicConfiguration
from aioquic.quic.connection import NetworkAddress, QuicConnection
from cryptography.hazmat.primitives.hashes import SHA256

from ._endpoint import Endpoint, host_and_port
from ._errors import Closed, ProtocolError, code_name
from ._session import Session
from ._streams import Channel
from ._watch import SILENCE_SECONDS, Watch
from ._wire import CLOSE_CODE

ALPN = "worldd/1"

_CONTROL_STREAM = 0
_IDLE_SECONDS = 15
_LINGER_SECONDS = 1
# A closing server may take a second to deliver its last answers, before it gives its reason.
_REASON_SECONDS = 3


class Link(QuicConnectionProtocol):
    def __init__(self, endpoint: Endpoint, session: Session, on_news: Callable[[], None]) -> None:
        configuration = QuicConfiguration(
            alpn_protocols=[ALPN],
            idle_timeout=_IDLE_SECONDS,
            max_datagram_frame_size=65535,
            # aioquic still checks that the server has the certificate's key, and the pin replaces all else.
            verify_mode=ssl.CERT_NONE,
        )
        super().__init__(QuicConnection(configuration=configuration))
        self.ended: asyncio.Future[Exception] = asyncio.get_running_loop().create_future()
        """Why it has ended."""
        self.endpoint = endpoint
        self.address = host_and_port(endpoint.quic)
        """With the IP address in the place of a name, once that is known."""
        self._session = session
        self._on_news = on_news
        self._socket: asyncio.BaseTransport | None = None
        self._watch = Watch(self._ping, self._give_up)
        self._is_pinned = False
        self._is_heard = True
        self._is_leaving = False
        self._channels: dict[int, Channel | None] = {_CONTROL_STREAM: Channel.CONTROL}

    async def open(self) -> None:
        """Starts the handshake, after which the session logs in, or else ends the link."""
        loop = asyncio.get_running_loop()
        try:
            self._socket, _ = await loop.create_datagram_endpoint(lambda: self, remote_addr=self.address)
        except (OSError, UnicodeError) as error:
            cause = Closed("network", f"can't reach {self.endpoint.quic}: {error}")
            cause.__cause__ = error
            self.end(cause)
            return
        if self.ended.done():
            self._socket.close()
        else:
            peer = self._socket.get_extra_info("peername")
            self.address = peer[:2]
            self.connect(peer)
            self._keep_watch()

    async def leave(self) -> None:
        """Delivers what is left. The server answers the end of the control stream by closing."""
        if self._can_send():
            self._quic.send_stream_data(_CONTROL_STREAM, bytes(self._session.outgoing), end_stream=True)
            self._is_leaving = True
            self.transmit()
            await asyncio.wait([self.ended], timeout=_LINGER_SECONDS)

    def end(self, cause: Exception) -> None:
        if self.ended.done():
            return
        if self._socket:
            is_fault = isinstance(cause, ProtocolError)
            code = CLOSE_CODE.index("protocol" if is_fault else "goodbye")
            self._quic.close(code, reason_phrase=str(cause) if is_fault else "")
            self.transmit()
            self._socket.close()
        self._watch.stop()
        self._session.stop()
        self.ended.set_result(cause)

    def transmit(self) -> None:
        if self.ended.done():
            return
        if self._session.outgoing and self._can_send():
            self._quic.send_stream_data(_CONTROL_STREAM, bytes(self._session.outgoing))
            self._session.outgoing.clear()
        super().transmit()

    def datagram_received(self, data: bytes | str, addr: NetworkAddress) -> None:
        super().datagram_received(data, addr)
        # aioquic tells of a close only after a wait for stray packets.
        if self._is_leaving and self._quic.is_closing():
            self.end(Closed("goodbye", ""))
        self._on_news()

    def error_received(self, exc: Exception) -> None:
        # Once the server has closed the connection, its own reason is the better one.
        if isinstance(exc, ConnectionError) and not self._quic.is_closing():
            cause = Closed("network", f"nothing listens at {self.endpoint.quic}")
            asyncio.get_running_loop().call_soon(self.end, cause)

    def quic_event_received(self, event: quic.QuicEvent) -> None:
        if self.ended.done():
            return
        try:
            self._handle(event)
        except Exception as error:
            # The event loop would only log it, and whoever waits would wait for ever.
            self.end(error)

    def _can_send(self) -> bool:
        is_over = self._is_leaving or self.ended.done() or self._quic.is_closing()
        return self._is_pinned and self._is_heard and not is_over

    def _handle(self, event: quic.QuicEvent) -> None:
        match event:
            case quic.HandshakeCompleted(peer_certificates=chain):
                found = chain[0].fingerprint(SHA256()) if chain else b""
                if found != bytes.fromhex(self.endpoint.cert_sha256):
                    raise Closed(
                        "certificate", f"the server's certificate is {found.hex()}, not the pinned one"
                    )
                self._is_pinned = True
                self._session.start(found)
            case quic.ConnectionTerminated(frame_type=None):
                raise Closed(code_name(CLOSE_CODE, event.error_code), event.reason_phrase)
            case quic.ConnectionTerminated():
                raise Closed("network", f"the connection was lost: {event.reason_phrase or event.error_code}")
            case quic.DatagramFrameReceived() if self._is_pinned:
                self._receive(Channel.DATAGRAM, event.data)
            case quic.StreamDataReceived() if self._is_pinned:
                self._read(event.stream_id, event.data, event.end_stream)
            case quic.StreamReset() if self._channels.get(event.stream_id) is not None:
                self._end_soon(Closed("network", "the server gave up a stream"))
            case quic.StopSendingReceived(error_code=code):
                self._is_heard = False
                # The close itself may be lost, and a player who was kicked must not come back.
                name = code_name(CLOSE_CODE, code) if code else "network"
                self._end_soon(Closed(name, "the server stopped reading"))

    def _read(self, stream: int, data: bytes, is_last: bool) -> None:
        if data and stream not in self._channels:
            is_known = data[0] in (Channel.UPDATES, Channel.CHUNKS) and data[0] not in self._channels.values()
            self._channels[stream], data = Channel(data[0]) if is_known else None, data[1:]
        if (channel := self._channels.get(stream)) is not None:
            self._receive(channel, data)
            if is_last and self._session.streams.is_mid_frame(channel):
                self._end_soon(ProtocolError("a stream ended in the middle of a frame"))

    def _receive(self, channel: Channel, data: bytes) -> None:
        self._session.receive(channel, data)
        self._keep_watch()

    def _keep_watch(self) -> None:
        """Starts the host's time anew. A single daemon may be silent for as long as it likes."""
        if self._session.atlas.hosts:
            self._watch.heard()
            self._watch.start()
        else:
            self._watch.stop()

    def _ping(self) -> None:
        if self._session.epoch:
            self._session.ping(self._session.epoch)
            self.transmit()

    def _give_up(self) -> None:
        # A host that has begun to close has a reason, which may be one not to come back.
        if self._is_heard and not self._quic.is_closing():
            self.end(Closed("network", f"{self.endpoint.quic} has been silent for {SILENCE_SECONDS:g} s"))

    def _end_soon(self, cause: Exception) -> None:
        """A server that is closing drops its streams first, and gets a moment to give its reason."""

        def end() -> None:
            if not self._quic.is_closing():
                self.end(cause)

        asyncio.get_running_loop().call_later(_REASON_SECONDS, end)
