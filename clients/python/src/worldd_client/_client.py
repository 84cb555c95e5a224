"""A player in a world."""

import asyncio
import contextlib
import json
import math
import numbers
from collections.abc import AsyncIterator, Callable, Iterable, Mapping
from typing import Any, Literal, Self, TypeVar, overload

from . import _wire as wire
from ._chat import Completions, checked_text
from ._connection import Connection, Events
from ._endpoint import Endpoint, Identity, Server
from ._environment import Environment
from ._errors import Closed, NotLoaded, Refused
from ._game import command_message, write_message
from ._json import Ops, op_list, plain
from ._node import Node
from ._pilot import Pilot
from ._requests import EditResult
from ._session import CLUSTERS, DATAGRAMS, DEFINITIONS, LIGHT, VERSION, Epoch, GameInfo, Rules
from ._space import Point, Transform, Vec3, to_box, to_cell, to_point, transform_bytes, upright
from ._view import MAX_VIEW_RADIUS
from ._walker import Body, WalkCommand
from ._world import World
from .events import Event, ScriptFault

Face = Literal["west", "east", "down", "up", "north", "south"]

_T = TypeVar("_T")
_E = TypeVar("_E", bound=Event)


class Client:
    """A player in a world. `async with` connects and closes it, and in between it runs in the background.

    `server` is an `Endpoint`, or the data folder of a daemon on this machine. `world` is a room, a kind of
    room to be matched into, or empty for the game's start. An `operator` logs in with the admin token. A
    `view_radius` of 0 is the server's largest. After a lost connection the client tries for
    `reconnect_seconds` to get another. In a cluster it follows its room from host to host, whatever that is
    set to.
    """

    def __init__(
        self,
        server: Server,
        *,
        name: str = "",
        world: str = "",
        identity: Identity | None = None,
        operator: bool = False,
        view_radius: int = 0,
        light: bool = False,
        definitions: bool = True,
        datagrams: bool = True,
        connect_seconds: float = 10.0,
        reconnect_seconds: float = 60.0,
    ) -> None:
        for label, text in (("name", name), ("world", world)):
            if len(text.encode()) > 64:
                raise ValueError(f"a {label} has at most 64 bytes")
        self._identity = identity or Identity()
        hello = wire.Hello(
            min_version=VERSION,
            max_version=VERSION,
            capabilities=DATAGRAMS * datagrams | LIGHT * light | DEFINITIONS * definitions | CLUSTERS,
            world=world,
            name=name,
            view_radius=_radius(view_radius),
            public_key=self._identity.public_key,
        )
        self._connection = Connection(
            server, self._identity, hello, operator, connect_seconds, reconnect_seconds
        )
        self._session = self._connection.session
        self._pilot = Pilot(self._connection)
        # A refusal does not say which of several teleports or writes it is for, so they go one at a time.
        self._asking = asyncio.Lock()

    async def connect(self) -> None:
        """Logs in, or raises `Closed` at the first failure that no other host of a cluster gets past."""
        await self._connection.open()

    async def close(self) -> None:
        """Leaves the world. Calls that still wait raise `Closed`."""
        # The connection goes first, so that it ends even if this call is cancelled.
        await self._connection.close()
        await self._pilot.stop()

    async def __aenter__(self) -> Self:
        await self.connect()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    @property
    def identity(self) -> Identity:
        return self._identity

    @property
    def is_connected(self) -> bool:
        return self._session.epoch is not None

    @property
    def host(self) -> Endpoint:
        """Where the player was last welcomed, which changes in a cluster. `Api` takes it."""
        return self._connection.host

    @property
    def rules(self) -> Rules:
        return self._session.rules

    @property
    def room(self) -> str:
        """The name of the room that the player is in, or was in last. It is empty before the first."""
        return self._session.room or ""

    @property
    def environment(self) -> Environment:
        """The room's sky, with the time of day as of this moment."""
        return self._session.environment()

    @property
    def game(self) -> GameInfo | None:
        """The room's game, if it has one. It comes just after the login."""
        return self._session.game

    @property
    def script_fault(self) -> ScriptFault | None:
        """The last error in the game, until a reload succeeds or the player is welcomed anew."""
        return self._session.script_fault

    @property
    def world(self) -> World:
        return self._session.world

    @property
    def body(self) -> Body:
        return self._session.body

    @property
    def transform(self) -> Transform:
        """Where the player is and looks, as the server last said."""
        player = self.world.player
        return player.transform if player else self.body.transform

    @property
    def position(self) -> Vec3:
        """The middle of the player's feet."""
        return self.transform.position

    @overload
    def events(self) -> AsyncIterator[Event]: ...
    @overload
    def events(self, *kinds: type[_E]) -> AsyncIterator[_E]: ...
    def events(self, *kinds: type[Event]) -> AsyncIterator[Event]:
        """The events from now on, of some kinds or of all.

        They end when the client is closed, and raise the cause if the connection is lost for good.
        """
        return Events(self._connection, kinds or (Event,))

    async def wait_for(self, condition: Callable[[], _T | None]) -> _T:
        """Asks now and after each packet, until the answer is true. `NotLoaded` counts as false."""

        def ask() -> _T | None:
            try:
                return condition()
            except NotLoaded:
                return None

        return await self._connection.until(ask)

    async def wait_for_view(self) -> None:
        """Waits for the player's node, and for every chunk of the view from where it is."""
        await self._connection.until(self._session.has_view)

    async def wait_for_rest(self) -> None:
        """Waits until the server has run the player's steps, and the body has stopped."""
        await self._connection.until(self._pilot.is_at_rest)

    def set_view_radius(self, radius: int) -> None:
        self._session.hello.view_radius = _radius(radius)
        self._session.tell_view_radius()
        self._connection.flush()

    async def ping(self) -> float:
        """The seconds until the server's next tick has answered."""
        loop = asyncio.get_running_loop()
        while True:
            epoch, start = await self._connection.playing(), loop.time()
            # A Welcome voids a ping, though the connection is sound.
            with contextlib.suppress(Refused):
                await self._connection.ping(epoch)
                return loop.time() - start

    async def walk(self, command: WalkCommand, seconds: float) -> None:
        """Holds a command for some time, and returns when its last step is sent. Walks take turns."""
        if not isinstance(command, WalkCommand):
            raise TypeError(f"expected a WalkCommand, found {command!r}")
        if not seconds >= 0:
            raise ValueError(f"a walk can't last {seconds} seconds")
        await self._pilot.walk(command, seconds)

    async def walk_to(self, point: Point, *, sprint: bool = False, fly: bool = False) -> None:
        """Walks straight to within a quarter of a block of a point, and stops. It jumps when it is blocked.

        It minds the point's height only in flight, and raises `Stuck` when it gets no nearer.
        """
        await self._pilot.walk_to(to_point(point), sprint, fly)

    async def teleport(self, point: Point, *, yaw: float | None = None, pitch: float | None = None) -> None:
        """Puts the player anywhere, if the server allows it."""
        now = self.transform
        yaw, pitch = now.yaw if yaw is None else yaw, now.pitch if pitch is None else pitch
        if not math.isfinite(yaw + pitch):
            raise ValueError("a yaw and a pitch must be finite")
        pitch = min(max(pitch, -math.pi / 2), math.pi / 2)
        message = wire.TeleportRequest(transform=transform_bytes(upright(to_point(point), yaw, pitch)))
        stay = self._session.stay
        async with self._asking:
            await self._pilot.let_steps_end()
            epoch = await self._connection.playing(stay)
            epoch.teleports_asked += 1
            self._session.send(message)
            await self._connection.answer(epoch, lambda: epoch.teleports_answered >= epoch.teleports_asked)
            if epoch.teleport_refusal:
                raise epoch.teleport_refusal

    async def set_block(self, cell: Point, block: str, *, structure: Node | int | None = None) -> EditResult:
        """Sets a cell of the world, or of a node's `structure`.

        Each request returns once it is on disk and its deltas are in the mirror, or raises `Refused`.
        """
        return await self.set_blocks([(cell, block)], structure=structure)

    async def set_blocks(
        self, cells: Mapping[Any, str] | Iterable[tuple[Point, str]], *, structure: Node | int | None = None
    ) -> EditResult:
        """Sets up to `rules.max_edit_cells` cells, all or none."""
        writes = []
        for cell, block in cells.items() if isinstance(cells, Mapping) else cells:
            x, y, z = to_cell(cell)
            writes.append(wire.CellWrite(x=x, y=y, z=z, block=block))
        return await self._request(wire.Edit(cells=writes, grid=_grid(structure)))

    def hold(self, block: str) -> None:
        """Takes a block in the hand, also on later connections. "air" empties it."""
        self._session.requests.hold(block)
        self._connection.flush()

    async def place(
        self,
        against: Point,
        face: Face = "up",
        block: str | None = None,
        *,
        upper_half: bool = False,
        structure: Node | int | None = None,
    ) -> EditResult:
        """Places a block, or else the held one, as a click on a face of a cell does."""
        if face not in wire.FACE:
            raise ValueError(f"{face!r} is not a face: give one of {', '.join(wire.FACE)}")
        message = wire.Place(against=to_cell(against), face=wire.FACE.index(face), upper_half=upper_half)
        message.yaw, message.block, message.grid = self.transform.yaw, block, _grid(structure)
        return await self._request(message)

    async def use_block(self, cell: Point, *, structure: Node | int | None = None) -> EditResult:
        """Uses a block, which opens or shuts a door."""
        return await self._request(wire.UseBlock(at=to_cell(cell), grid=_grid(structure)))

    async def use_node(self, node: Node | int) -> EditResult:
        return await self._request(wire.UseNode(node=_id(node)))

    async def bulk(self, ops: Ops, *, on_progress: Callable[[int, int], object] | None = None) -> EditResult:
        """Makes one edit of an op or a list of them. `on_progress` is told how much is done of a total."""
        loop, text = asyncio.get_running_loop(), json.dumps({"ops": op_list(ops)}, default=plain)
        # A fault in the caller's function must not end the connection.
        tell = on_progress and (lambda done, total: loop.call_soon(on_progress, done, total))
        return await self._request(wire.Bulk(json=text), tell)

    async def copy(self, corner: Point, opposite: Point) -> EditResult:
        """Copies a box to the player's clipboard, for the op "paste"."""
        low, high = to_box(corner, opposite)
        return await self._request(wire.CopyBox(min=low, max=high))

    async def undo(self) -> EditResult:
        return await self._request(wire.Undo())

    async def redo(self) -> EditResult:
        return await self._request(wire.Redo())

    async def say(self, text: str) -> None:
        """Says something to the room, or runs a command such as "/join arena".

        Any answer or refusal comes as a `ChatLine` event.
        """
        message = wire.Say(text=checked_text(text))
        await self._connection.post(lambda: message)

    async def complete(self, text: str) -> Completions:
        """Asks how the last word of a slash command can go on."""
        checked_text(text)
        while True:
            # A Welcome voids the question, and asking again does no harm.
            epoch = await self._connection.playing()
            with contextlib.suppress(Closed, Refused):
                return await self._complete(epoch, text)

    async def send(self, name: str, value: Any = None) -> None:
        """Sends a command to the game. If the server refuses it, there is a `CommandRefused` event."""
        await self._connection.post(lambda: command_message(self.world, name, value))

    async def write(self, node: Node | int, trait: str, field: str, value: Any) -> None:
        """Writes a field of a node. It returns once the mirror has the value, or raises `Refused`."""
        stay = self._session.stay
        async with self._asking:
            epoch = await self._connection.playing(stay)
            message, nodes = write_message(self.world, _id(node), trait, field, value), self.world._nodes
            if nodes.written < epoch.writes:
                # The refusal of a write that nobody waits for any more must not pass for this one's.
                await self._connection.ping(epoch)
            epoch.writes, epoch.write_refusal = epoch.writes + 1, None
            self._session.send(message)
            await self._connection.ping(epoch)
            await self._connection.answer(epoch, lambda: nodes.written >= epoch.writes)
            if epoch.write_refusal:
                raise epoch.write_refusal

    async def _complete(self, epoch: Epoch, text: str) -> Completions:
        id = epoch.completions_asked = epoch.completions_asked + 1
        epoch.completions[id] = None
        try:
            self._session.send(wire.Complete(id=id, text=text))
            return await self._connection.answer(epoch, lambda: epoch.completions[id])
        finally:
            del epoch.completions[id]

    async def _request(self, message: object, tell: Callable[[int, int], object] | None = None) -> EditResult:
        if self._connection.failure:
            raise self._connection.failure
        request = self._session.requests.add(message, tell)
        self._connection.flush()
        try:
            outcome = await self._connection.until(lambda: request.outcome)
        except BaseException:
            self._session.requests.cancel(request)
            self._connection.flush()
            raise
        if isinstance(outcome, Refused):
            raise outcome
        return outcome


def _radius(radius: int) -> int:
    if radius not in range(MAX_VIEW_RADIUS + 1):
        raise ValueError(
            f"a view radius is from 1 to {MAX_VIEW_RADIUS} chunks, or 0 for the server's largest"
        )
    return int(radius)


def _id(node: Node | int) -> int:
    id = node.id if isinstance(node, Node) else node
    if not isinstance(id, numbers.Integral):
        raise TypeError(f"expected a Node or its id, found {node!r}")
    # A reference to a hidden node reads 0, which as a grid would be the world.
    if id <= 0:
        raise ValueError(f"no node has the id {id}")
    return int(id)


def _grid(structure: Node | int | None) -> int:
    return 0 if structure is None else _id(structure)
