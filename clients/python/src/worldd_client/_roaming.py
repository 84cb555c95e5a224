"""Where in a cluster to log in next. It has no sockets, and reads no clock."""

import random

from . import _wire as wire
from ._endpoint import Endpoint, host_and_port
from ._errors import Closed

PATIENCE_SECONDS = 30.0
PAUSE_SECONDS = 0.25

# Hosts that keep sending a player on must not make the client spin.
_PROMPT_REDIRECTS = 4
# A host that has started again may show another certificate than the list has.
_HOST_FAILURES = ("network", "certificate", "stopping", "timeout", "moved")

Address = tuple[str, int]


class Redirected(Closed):
    """The end of a connection whose host has named another."""

    def __init__(self, host: wire.Host) -> None:
        super().__init__("moved", f"the room is at {host.quic}")
        self.host = host


class Atlas:
    """What a session has heard of a cluster."""

    def __init__(self) -> None:
        self.hosts: list[wire.Host] = []
        """There are none with a single daemon."""
        self.room: str | None = None
        """What to ask for, in the place of the program's `world`."""
        self.ticket: str | None = None

    def head_for(self, room: str | None, ticket: str | None = None) -> None:
        self.room, self.ticket = room, ticket

    def can_get_past(self, cause: Exception) -> bool:
        """Whether the end of a connection starts a search, or lets one go on."""
        if isinstance(cause, Redirected):
            return True
        return bool(self.hosts) and isinstance(cause, Closed) and cause.code in _HOST_FAILURES


class Search:
    """The tries from the end of one connection to the next `Welcome`."""

    def __init__(self, atlas: Atlas) -> None:
        self._atlas = atlas
        self._tries = 0
        self._last_tried: dict[Address, int] = {}
        # The chance spreads the players of a failed host over the others.
        self._first = random.randrange(1 << 30)

    def after(self, cause: Exception, here: Endpoint, address: Address) -> tuple[float, Endpoint]:
        """The seconds to pause and the host to try, once `here` has ended. Or else it raises the cause.

        `address` is where `here` was dialled, since the program may have given a name for it.
        """
        atlas, tries = self._atlas, self._tries
        self._last_tried[address], self._tries = tries, tries + 1
        if isinstance(cause, Redirected):
            return 0 if tries < _PROMPT_REDIRECTS else PAUSE_SECONDS, _endpoint(cause.host, here)
        if isinstance(cause, Closed) and cause.code == "no_world" and atlas.room is not None:
            atlas.head_for(None)
            return PAUSE_SECONDS, here
        if not atlas.can_get_past(cause):
            raise cause
        first = self._first % len(atlas.hosts)
        in_turn = atlas.hosts[first:] + atlas.hosts[:first]
        host = min(in_turn, key=lambda it: self._last_tried.get(host_and_port(it.quic), -1))
        return PAUSE_SECONDS if tries else 0, _endpoint(host, here)


def _endpoint(host: wire.Host, like: Endpoint) -> Endpoint:
    return Endpoint(host.quic, host.certificate.hex(), host.http, like.admin_token)
