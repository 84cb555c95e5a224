"""What can go wrong. A bad argument raises `ValueError` or `TypeError` instead."""


class Error(Exception):
    """The base of this package's errors."""


class ProtocolError(Error):
    """The server sent what the protocol does not allow. The client does not reconnect after this."""


class _Coded(Error):
    def __init__(self, code: str, reason: str) -> None:
        super().__init__(code, reason)
        self.code = code
        """A word for programs. Later versions add more, and one that is not known here is its number."""
        self.reason = reason
        """Text for people."""

    def __str__(self) -> str:
        return f"{self.reason} ({self.code})" if self.reason else self.code


class Closed(_Coded):
    """There is no connection.

    `code` is one of the server's, such as "denied", "no_world" or "kicked". It is "network" if the server
    can't be reached, and "certificate" if its certificate is not the pinned one.
    """


class Refused(_Coded):
    """The server refused a request, and nothing has changed. `code` is "reach", "rate" or the like.

    It is "cancelled" for a call that a change of rooms cut short, which may have had its effect there.
    """


class HttpError(_Coded):
    """The HTTP API answered with an error. `code` is "not_found", "invalid" or the like."""

    def __init__(self, code: str, reason: str, status: int) -> None:
        super().__init__(code, reason)
        self.args = (code, reason, status)
        self.status = status


class NotLoaded(Error):
    """A part of the world that was asked for is not in the mirror."""


class Stuck(Error):
    """`Client.walk_to` did not get there."""


def left_room() -> Refused:
    return Refused("cancelled", "the player has left that room")


def code_name(names: tuple[str, ...], number: int) -> str:
    return names[number] if number < len(names) else str(number)
