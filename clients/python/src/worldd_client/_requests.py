"""A player's requests, from their sending to their answers, across connections."""

import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from . import _wire as wire
from ._errors import Refused, code_name, left_room
from ._frames import MAX_CLIENT_FRAME_BYTES, encode


@dataclass(frozen=True, slots=True)
class EditResult:
    """An edit is applied, and on disk."""

    edit: int
    """Its number in the world. It is 0 for a copy, and for a use that wrote nothing."""
    changed: int
    """How many cells hold another block."""
    skipped: int
    """How many cells an undo left alone, because somebody else had changed them."""


@dataclass(eq=False)
class Request:
    message: Any
    held: str
    """What the player held when they made it."""
    on_progress: Callable[[int, int], object] | None
    outcome: EditResult | Refused | None = None
    """It is set once the mirror shows the effect."""
    was_sent: bool = False
    is_cancelled: bool = False


class Requests:
    def __init__(self, send: Callable[[object], None]) -> None:
        self._send = send
        self._last_id = 0
        self._unsent: deque[Request] = deque()
        self._unanswered: dict[int, Request] = {}
        self._unseen: list[tuple[int, Request, EditResult]] = []
        # How many may be unanswered, which is none without a connection.
        self._window = 0
        self._held = "air"
        # What the server has in the hand, or `None` if that is not known.
        self._in_hand: str | None = "air"
        self._has_held = False

    def add(self, message: Any, on_progress: Callable[[int, int], object] | None = None) -> Request:
        # The server takes an id that this player has used for a repeat, and applies nothing. So ids follow
        # the clock, which also passes those of other runs and of other clients with the same identity.
        message.request = self._last_id = max(self._last_id + 1, time.time_ns() // 1000)
        check_size(message)
        request = Request(message, self._held, on_progress)
        self._unsent.append(request)
        self._send_more()
        return request

    def hold(self, block: str) -> None:
        check_size(wire.Hold(block=block))
        self._held, self._has_held = block, True
        self._send_more()

    def cancel(self, request: Request) -> None:
        request.is_cancelled = True
        if request.message.request in self._unanswered:
            self._send(wire.Cancel(request=request.message.request))

    def pause(self) -> None:
        """The epoch has ended. All that has no answer goes again in the next, under the same id."""
        self._unsent.extendleft(reversed(self._unanswered.values()))
        self._unanswered.clear()
        # A rebuilt room keeps the block of the last Hold that it did not drop.
        self._window, self._in_hand = 0, None if self._has_held else "air"
        self.seen(1 << 64)

    def abandon(self) -> None:
        """The player is in another room, where these would change the wrong blocks."""
        self.pause()
        while self._unsent:
            self._unsent.popleft().outcome = left_room()

    def resume(self, window: int) -> None:
        self.pause()
        self._window = max(window, 1)
        self._send_more()

    def progressed(self, message: wire.Progress) -> None:
        if (request := self._unanswered.get(message.request)) and request.on_progress:
            request.on_progress(message.done, message.total)

    def answered(self, message: wire.EditResult) -> None:
        # A request that was repeated may be answered twice.
        if not (request := self._unanswered.pop(message.request, None)):
            return
        if message.refusal:
            request.outcome = refusal(message)
        else:
            result = EditResult(message.edit, message.changed, message.skipped)
            self._unseen.append((message.updates_before, request, result))
        self._send_more()

    def seen(self, updates: int) -> None:
        """So many frames of the updates stream have been handled."""
        for before, request, result in self._unseen:
            if before <= updates:
                request.outcome = result
        self._unseen = [entry for entry in self._unseen if entry[0] > updates]

    def _send_more(self) -> None:
        while self._unsent and len(self._unanswered) < self._window:
            request = self._unsent.popleft()
            if request.is_cancelled:
                # An earlier connection may have got it through.
                if request.was_sent:
                    self._send(wire.Cancel(request=request.message.request))
                continue
            self._take_in_hand(request.held)
            self._send(request.message)
            self._unanswered[request.message.request], request.was_sent = request, True
        if self._window and not self._unsent:
            self._take_in_hand(self._held)

    def _take_in_hand(self, block: str) -> None:
        if block != self._in_hand:
            self._in_hand = block
            self._send(wire.Hold(block=block))


def refusal(
    message: wire.EditResult | wire.TeleportRefused | wire.WriteRefused | wire.CommandRefused,
) -> Refused:
    return Refused(code_name(wire.REFUSAL_CODE, message.refusal), message.reason or "")


def check_size(message: object) -> None:
    """The server would close the connection for a larger frame."""
    # Any epoch but 0 takes the same room.
    if (size := len(encode(1, message))) > MAX_CLIENT_FRAME_BYTES:
        raise ValueError(f"a message of {size} bytes is over the limit of {MAX_CLIENT_FRAME_BYTES}; split it")
