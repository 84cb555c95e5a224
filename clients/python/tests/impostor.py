"""A server that does as a test says, over real QUIC on loopback."""

import asyncio

from aioquic.asyncio import QuicConnectionProtocol
from aioquic.quic import events as quic

from worldd_client import Transform
from worldd_client import _wire as wire
from worldd_client._frames import decode, encode, frame_length
from worldd_client._space import transform_bytes

PLACE = transform_bytes(Transform((1, 2, 3)))
WELCOME = wire.Welcome(
    **{"version": 1, "player": bytes(16), "node": 1, "transform": PLACE, "schemas": b"\0\0"},
    **{"tick_rate": 60, "send_rate": 20, "max_pending_edits": 8, "room": "main"},
)


def frame(message, epoch=1) -> bytes:
    return encode(epoch, message, wire.SERVER_MESSAGE)


class Server(QuicConnectionProtocol):
    """It welcomes anyone at their first frame, and then does as the test says."""

    def __init__(self, *args, **options):
        super().__init__(*args, **options)
        self.received = asyncio.Queue()
        self.close_code = asyncio.get_running_loop().create_future()
        self.is_greeted = False
        self.unread = bytearray()

    def quic_event_received(self, event):
        if isinstance(event, quic.ConnectionTerminated):
            self.close_code.set_result(event.error_code)
        elif isinstance(event, quic.StreamDataReceived) and event.end_stream:
            self.close()
        elif isinstance(event, quic.StreamDataReceived) and self.is_greeted:
            self.unread += event.data
            while len(self.unread) >= (length := frame_length(self.unread)):
                self.take(decode(bytes(self.unread[:length]), wire.CLIENT_MESSAGE)[1])
                del self.unread[:length]
        elif isinstance(event, quic.StreamDataReceived):
            self.is_greeted = True
            self.send(frame(WELCOME))

    def take(self, message):
        self.received.put_nowait(message)

    async def next(self, sort):
        """The client's next message of one sort."""
        while not isinstance(message := await self.received.get(), sort):
            pass
        return message

    def send(self, data, *, opening=None, end=False):
        stream = 0 if opening is None else self._quic.get_next_available_stream_id(is_unidirectional=True)
        self._quic.send_stream_data(stream, data if opening is None else bytes([opening]) + data, end)
        self.transmit()

    def send_datagram(self, data):
        self._quic.send_datagram_frame(data)
        self.transmit()
