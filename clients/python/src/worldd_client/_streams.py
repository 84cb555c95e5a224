"""Turns the server's bytes into checked messages, in the order in which they must be handled."""

import enum
import ipaddress
import math
import re
from collections.abc import Iterator

from . import _wire as wire
from ._endpoint import host_and_port
from ._errors import ProtocolError
from ._frames import decode, frame_length
from ._view import MAX_VIEW_RADIUS, in_world

# aioquic can't leave a stream unread, so one that waits for another is kept here.
MAX_WAITING_BYTES = 32 << 20
MAX_HOSTS = 64
MAX_TICKET_BYTES = 1 << 10

_WORD = r"[a-z0-9_.:/+-]+"
_KEY = re.compile(rf"(?=.{{1,512}}$){_WORD}(\[{_WORD}={_WORD}(,{_WORD}={_WORD})*\])?")
_SHA256 = re.compile(r"[0-9a-fA-F]{64}")


class Channel(enum.IntEnum):
    CONTROL = 0
    UPDATES = 1
    CHUNKS = 2
    DATAGRAM = 3


class _Stream:
    def __init__(self) -> None:
        self.unread = bytearray()
        self.early: tuple[int, object] | None = None
        """A frame that has overtaken one that it depends on."""
        self.count = 0
        """The frames handled in this epoch."""

    def next_frame(self) -> tuple[int, object] | None:
        if self.early:
            frame, self.early = self.early, None
            return frame
        if len(self.unread) < 4 or len(self.unread) < (length := frame_length(self.unread)):
            return None
        data = bytes(self.unread[:length])
        del self.unread[:length]
        return read_frame(data)


class Streams:
    """Those of one connection."""

    def __init__(self) -> None:
        self.epoch = 0
        """0 until the first `Welcome`."""
        self._streams = [_Stream(), _Stream(), _Stream()]

    @property
    def updates_read(self) -> int:
        return self._streams[Channel.UPDATES].count

    def is_mid_frame(self, channel: Channel) -> bool:
        stream = self._streams[channel]
        return bool(stream.unread) and not stream.early

    def receive(self, channel: Channel, data: bytes) -> Iterator[object]:
        """Takes a datagram or a stream's next bytes, and gives the messages that are due."""
        if channel == Channel.DATAGRAM:
            epoch, message = read_frame(data)
            if isinstance(message, wire.Movement) and epoch == self.epoch > 0:
                yield message
            return
        self._streams[channel].unread += data
        # Each waits only for those before it here.
        for next_channel in (Channel.CONTROL, Channel.CHUNKS, Channel.UPDATES):
            yield from self._due(next_channel)
        if len(self._streams[channel].unread) > MAX_WAITING_BYTES:
            raise ProtocolError(f"over {MAX_WAITING_BYTES} bytes wait for a frame that does not come")

    def _due(self, channel: Channel) -> Iterator[object]:
        stream, chunks = self._streams[channel], self._streams[Channel.CHUNKS]
        while frame := stream.next_frame():
            epoch, message = frame
            if isinstance(message, wire.Hosts | wire.Redirect):
                if channel != Channel.CONTROL:
                    raise ProtocolError(f"a {type(message).__name__} must come on the control stream")
                # These belong to the connection, and to none of its epochs.
                yield message
                continue
            if epoch < self.epoch:
                continue
            if isinstance(message, wire.Welcome):
                if channel != Channel.CONTROL or epoch == self.epoch:
                    raise ProtocolError("a Welcome must start a higher epoch, on the control stream")
                self.epoch = epoch
                for each in self._streams:
                    each.count = 0
            needs = message.chunk_frames_before if isinstance(message, wire.Deltas) else 0
            if epoch > self.epoch or needs > chunks.count:
                if channel == Channel.CONTROL:
                    raise ProtocolError("a frame on the control stream waits for another")
                stream.early = frame
                return
            stream.count += 1
            yield message


def read_frame(frame: bytes) -> tuple[int, object]:
    """Decodes a server's frame and checks its fields. Packed bytes are checked later, as they are read."""
    epoch, message = decode(frame)
    if fault := _fault(message):
        raise ProtocolError(fault)
    return epoch, message


def _fault(message: object) -> str | None:
    match message:
        case wire.Challenge(nonce=nonce) if len(nonce) != 32:
            return "a nonce must have 32 bytes"
        case wire.Welcome(player=player) if len(player) != 16:
            return "a player's id must have 16 bytes"
        case wire.Welcome(tick_rate=0) | wire.Welcome(send_rate=0):
            return "a server's rates can't be 0"
        case wire.Welcome(ambient=int(level)) if level > 15:
            return "the ambient level is over 15"
        case wire.View(x=x, y=y, z=z, radius=radius) if radius > MAX_VIEW_RADIUS or not in_world((x, y, z)):
            return "a view is too large or lies outside the world"
        case wire.Bounds(border=border, lowest=low) if not (0 <= border < math.inf and math.isfinite(low)):
            return "a world's bounds must be finite, and its border not negative"
        case wire.Blocks(keys=keys, definitions=list(states)) if len(states) != len(keys):
            return "there must be one definition for each block key"
        case wire.Blocks(keys=keys) if not all(map(_KEY.fullmatch, keys)):
            return "a block's key is malformed"
        case wire.ChatLine(player=bytes(player)) if len(player) not in (0, 16):
            return "a player's id must have 16 bytes"
        case wire.Environment() as it if not all(
            map(math.isfinite, (it.time, it.day_seconds, it.fog_distance, it.sun_bearing))
        ):
            return "an environment's numbers must be finite"
        case wire.GameInfo(content=content) if not _SHA256.fullmatch(content):
            return "a game's content must be 64 hexadecimal digits"
        case wire.Hosts(hosts=hosts) if len(hosts) > MAX_HOSTS:
            return f"there are over {MAX_HOSTS} hosts"
        case wire.Hosts(hosts=hosts):
            return next(filter(None, map(_host_fault, hosts)), None)
        case wire.Redirect(ticket=ticket) if len(ticket.encode()) > MAX_TICKET_BYTES:
            return f"a ticket has over {MAX_TICKET_BYTES} bytes"
        case wire.Redirect(host=host):
            return _host_fault(host)
    return None


def _host_fault(host: wire.Host) -> str | None:
    try:
        ipaddress.ip_address(host_and_port(host.quic)[0])
    except ValueError:
        return "a host's address must be an IP address and a port"
    if not host.http.startswith(("http://", "https://")):
        return "a host's URL must start with http:// or https://"
    return None if len(host.certificate) == 32 else "a certificate's hash must have 32 bytes"
