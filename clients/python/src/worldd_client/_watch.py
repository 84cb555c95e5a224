"""Notices that a host of a cluster has fallen silent."""

import asyncio
from collections.abc import Callable

PING_AFTER_SECONDS = 1.0
SILENCE_SECONDS = 3.0

# The wait for an answer is counted in steps, not read from the clock. However long the program blocks
# the event loop, that is one step, and what came meanwhile is read before the next.
_STEPS = 8


class Watch:
    def __init__(self, ping: Callable[[], None], give_up: Callable[[], None]) -> None:
        self._ping = ping
        self._give_up = give_up
        self._loop = asyncio.get_running_loop()
        self._heard_at = self._loop.time()
        self._steps = 0
        self._timer: asyncio.TimerHandle | None = None

    def start(self) -> None:
        if not self._timer:
            self._timer = self._loop.call_later(PING_AFTER_SECONDS, self._check)

    def stop(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = None

    def heard(self) -> None:
        self._heard_at, self._steps = self._loop.time(), 0

    def _check(self) -> None:
        if (left := self._heard_at + PING_AFTER_SECONDS - self._loop.time()) > 0:
            self._timer = self._loop.call_later(left, self._check)
        elif self._steps == _STEPS:
            self._give_up()
        else:
            self._timer = self._loop.call_later((SILENCE_SECONDS - PING_AFTER_SECONDS) / _STEPS, self._check)
            self._steps += 1
            if self._steps == 1:
                self._ping()
