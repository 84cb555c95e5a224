"""Keeps a session connected, and wakes the tasks that wait for it."""

import asyncio
import contextlib
import random
from collections import deque
from collections.abc import Callable
from typing import Any, Generic, TypeVar, cast
from weakref import WeakSet

from . import _wire as wire
from . import events
from ._endpoint import Endpoint, Identity, Server, locate
from ._errors import Closed, Refused, left_room
from ._link import Link
from ._roaming import PATIENCE_SECONDS, Atlas, Redirected, Search
from ._session import Epoch, Session

MAX_WAITING_EVENTS = 1 << 16
MAX_UNCONFIRMED_BYTES = 64 << 10

# What another try may get past.
_PASSING = ("network", "stopping", "failed", "timeout", "full")
_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 0.1, 2.0

_T = TypeVar("_T")
_E = TypeVar("_E", bound=events.Event, covariant=True)


class Connection:
    def __init__(
        self,
        server: Server,
        identity: Identity,
        hello: wire.Hello,
        is_operator: bool,
        connect_seconds: float,
        reconnect_seconds: float,
    ) -> None:
        self.session = Session(identity, hello, self._emit)
        self.failure: Exception | None = Closed("goodbye", "the client has not connected yet")
        """Why there is no connection and will be none."""
        self.readers: WeakSet[Events[Any]] = WeakSet()
        self._server = server
        self._host: Endpoint | None = None
        self._is_operator = is_operator
        self._connect_seconds = connect_seconds
        self._reconnect_seconds = reconnect_seconds
        self._link: Link | None = None
        self._keeper: asyncio.Task[None] | None = None
        self._waiters: dict[asyncio.Future[Any], Callable[[], Any]] = {}
        self._is_flush_due = False
        self._has_left = False
        self._is_loss_untold = False

    @property
    def host(self) -> Endpoint:
        return self._host or locate(self._server)

    async def open(self) -> None:
        if self.failure is None:
            raise RuntimeError("the client is connected already")
        self.failure, self._has_left = None, False
        self.session.atlas, self._host, self._is_loss_untold = Atlas(), None, False
        try:
            link = await self._log_in()
        except BaseException as error:
            self._fail(
                error if isinstance(error, Exception) else Closed("goodbye", "connecting was cancelled")
            )
            raise
        self._keeper = asyncio.create_task(self._keep(link))

    async def close(self) -> None:
        keeper, self._keeper = self._keeper, None
        goodbye = Closed("goodbye", "the client was closed")
        if self.failure is None:
            self._has_left = True
            self._fail(goodbye)
        try:
            if keeper:
                keeper.cancel()
                await asyncio.wait([keeper])
            if self._link:
                await self._link.leave()
        finally:
            if self._link:
                self._link.end(goodbye)

    def flush(self) -> None:
        """Sends the session's frames, with any others that are made before the loop next turns."""
        if self._link and not self._is_flush_due:
            asyncio.get_running_loop().call_soon(self._transmit)
            self._is_flush_due = True

    async def until(self, condition: Callable[[], _T | None]) -> _T:
        """Waits for a true result, asking again whenever there is news."""
        if result := condition():
            return result
        if self.failure:
            raise self.failure
        future: asyncio.Future[_T] = asyncio.get_running_loop().create_future()
        self._waiters[future] = condition
        try:
            return await future
        finally:
            del self._waiters[future]

    async def playing(self, stay: int | None = None) -> Epoch:
        """Waits out a reconnect. A call that is meant for one room gives the `stay` in which it was made."""
        while self.failure or not self.session.epoch:
            await self.until(lambda: not self.failure and self.session.epoch)
        if stay not in (None, self.session.stay):
            raise left_room()
        return self.session.epoch

    async def answer(self, epoch: Epoch, condition: Callable[[], _T | None]) -> _T:
        """Waits for what only this epoch can bring."""
        self.flush()
        link = self._link
        await self.until(lambda: condition() or self.session.epoch is not epoch)
        if result := condition():
            return result
        # To the program, a redirect is a change of rooms like any other.
        if link and link.ended.done() and not isinstance(link.ended.result(), Redirected):
            raise link.ended.result()
        raise Refused("cancelled", "the server welcomed the player anew before it answered")

    async def ping(self, epoch: Epoch) -> None:
        """Returns once the server has handled all that was sent, and its refusals have come."""
        id = self.session.ping(epoch)
        await self.answer(epoch, lambda: epoch.pong >= id)

    async def post(self, make: Callable[[], object]) -> None:
        """Sends a message that has no answer, once the server has read most of those before it.

        A loop of these would otherwise never let the event loop turn, and fill the memory.
        """
        stay = self.session.stay
        while (epoch := await self.playing(stay)).unconfirmed_bytes > MAX_UNCONFIRMED_BYTES:
            with contextlib.suppress(Closed, Refused):
                await self.ping(epoch)
            epoch.unconfirmed_bytes = 0
        before = len(self.session.outgoing)
        self.session.send(make())
        epoch.unconfirmed_bytes += len(self.session.outgoing) - before
        self.flush()

    async def _log_in(self) -> Link:
        """Starts from the server and the world that the program gave."""
        # A daemon that has started again may have other ports.
        endpoint = locate(self._server)
        if self._is_operator and not endpoint.admin_token:
            raise ValueError("an operator needs an endpoint with an admin_token")
        self.session.hello.token = endpoint.admin_token if self._is_operator else None
        self.session.atlas.head_for(None)
        link = await self._try(endpoint, self._connect_seconds)
        return await self._roam(link) if link.ended.done() else link

    async def _try(self, endpoint: Endpoint, seconds: float) -> Link:
        """Gives a link that has been welcomed, or has ended."""
        link = self._link = Link(endpoint, self.session, self._wake)
        link.ended.add_done_callback(lambda _: self._wake())
        try:
            async with asyncio.timeout(seconds):
                await link.open()
                await self.until(lambda: link.ended.done() or self.session.epoch)
        except TimeoutError:
            link.end(Closed("network", f"{endpoint.quic} did not answer within {round(seconds, 2):g} s"))
        except BaseException:
            link.end(Closed("goodbye", ""))
            raise
        return link

    async def _keep(self, link: Link) -> None:
        try:
            while True:
                await asyncio.shield(link.ended)
                deadline = asyncio.get_running_loop().time() + self._reconnect_seconds
                try:
                    link = await self._roam(link)
                except Closed as cause:
                    link = await self._log_in_again(cause, deadline)
        except Exception as error:
            self._fail(error)

    async def _roam(self, link: Link) -> Link:
        """Follows a cluster on from a link that has ended. If there is nowhere to go, it raises the cause."""
        if not self.session.atlas.can_get_past(link.ended.result()):
            raise link.ended.result()
        loop, search = asyncio.get_running_loop(), Search(self.session.atlas)
        deadline = loop.time() + PATIENCE_SECONDS
        while link.ended.done():
            cause = link.ended.result()
            pause, endpoint = search.after(cause, link.endpoint, link.address)
            if loop.time() + pause >= deadline:
                raise Closed("network", f"no host gave a welcome within {PATIENCE_SECONDS:g} s: {cause}")
            if isinstance(cause, Closed) and not isinstance(cause, Redirected):
                self._tell_loss(cause)
            await asyncio.sleep(pause)
            if self.failure:
                raise self.failure
            link = await self._try(endpoint, deadline - loop.time())
        return link

    async def _log_in_again(self, cause: Exception, deadline: float) -> Link:
        loop, pause = asyncio.get_running_loop(), _FIRST_PAUSE_SECONDS
        while isinstance(cause, Closed) and cause.code in _PASSING and loop.time() < deadline:
            self._tell_loss(cause)
            # The chance keeps a crowd of bots from coming back all at once.
            await asyncio.sleep(pause * random.uniform(0.5, 1))
            pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)
            try:
                return await self._log_in()
            except Closed as error:
                cause = error
        raise cause

    def _tell_loss(self, cause: Closed) -> None:
        if self._is_loss_untold:
            self._is_loss_untold = False
            self._emit(events.Disconnected(cause))
            self._wake()

    def _transmit(self) -> None:
        self._is_flush_due = False
        if self._link:
            self._link.transmit()

    def _fail(self, cause: Exception) -> None:
        self.failure = cause
        self._wake()

    def _wake(self) -> None:
        for future, condition in self._waiters.items():
            if future.done():
                continue
            try:
                if result := condition():
                    future.set_result(result)
                elif self.failure:
                    future.set_exception(self.failure)
            except StopIteration:
                future.set_exception(RuntimeError("a condition raised StopIteration"))
            except Exception as error:
                future.set_exception(error)

    def _emit(self, event: events.Event) -> None:
        if isinstance(event, events.Connected) and self._link:
            self._host, self._is_loss_untold = self._link.endpoint, True
        if self.readers:
            for reader in self.readers:
                reader._push(event)


class Events(Generic[_E]):
    """An asynchronous iterator of events, which collects them from its making until it is dropped."""

    def __init__(self, connection: Connection, kinds: tuple[type[events.Event], ...]) -> None:
        for kind in kinds:
            if not (isinstance(kind, type) and issubclass(kind, events.Event)):
                raise TypeError(f"{kind!r} is not a kind of event: give classes such as events.BlockChanged")
        self._connection = connection
        self._kinds = kinds
        self._waiting: deque[events.Event] = deque(maxlen=MAX_WAITING_EVENTS)
        self._missed = 0
        connection.readers.add(self)

    def __aiter__(self) -> "Events[_E]":
        return self

    async def __anext__(self) -> _E:
        while not self._waiting:
            await self._connection.until(lambda: bool(self._waiting) or self._connection._has_left)
            if not self._waiting and self._connection._has_left:
                raise StopAsyncIteration
        missed, self._missed = self._missed, 0
        is_told = missed and issubclass(events.Missed, self._kinds)
        return cast(_E, events.Missed(missed) if is_told else self._waiting.popleft())

    def _push(self, event: events.Event) -> None:
        if isinstance(event, self._kinds):
            self._missed += len(self._waiting) == MAX_WAITING_EVENTS
            self._waiting.append(event)
