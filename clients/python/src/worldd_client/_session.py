"""The client as a state machine, with no sockets: bytes go in, and frames and events come out."""

import math
import time
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, replace

from . import _wire as wire
from . import events
from ._chat import Completions, read_line
from ._endpoint import Identity
from ._environment import Environment, advanced, read_environment
from ._errors import ProtocolError, Refused
from ._frames import encode
from ._grid import Emit
from ._packed import Reader, signed
from ._requests import Requests, refusal
from ._roaming import Atlas, Redirected
from ._schema import CommandSchema, decode_schemas
from ._space import Transform, take_transform, transform_bytes
from ._streams import Channel, Streams
from ._values import decode_value
from ._walker import Body, WalkCommand, steps_bytes, take_body
from ._world import World

VERSION = 1
DATAGRAMS, LIGHT, DEFINITIONS, CLUSTERS = 1, 2, 4, 64


@dataclass(frozen=True, slots=True)
class Rules:
    """The rates and limits that the server holds the player to, named as in the protocol."""

    tick_rate: int = 0
    send_rate: int = 0
    max_view_radius: int = 0
    max_speed: float = 0.0
    reach: float = 0.0
    cells_per_second: int = 0
    max_edit_cells: int = 0
    max_pending_edits: int = 0
    bulk_edits: bool = False
    undo: bool = False
    trusted_moves: bool = False
    is_operator: bool = False
    ambient: int | None = None
    border: float = math.inf
    lowest: float = -math.inf


@dataclass(frozen=True, slots=True)
class GameInfo:
    """The game that a room runs."""

    name: str
    content: str
    """The hash of the index of its assets, for `Api.assets`."""


class Epoch:
    """What the client counts from one `Welcome` to the next."""

    def __init__(self) -> None:
        self.executed = 0
        self.unexecuted: deque[WalkCommand] = deque()
        self.walked = 0
        """The number of the last step that did more than wait."""
        self.body_tick = -1
        self.teleport_id = 0
        self.moves = 0
        self.teleports_asked = 0
        self.teleports_answered = 0
        self.teleport_refusal: Refused | None = None
        self.writes = 0
        self.write_refusal: Refused | None = None
        self.unconfirmed_bytes = 0
        """Of commands, which have no answer to show that the server has read them."""
        self.pings = 0
        self.pong = 0
        self.completions_asked = 0
        self.completions: dict[int, Completions | None] = {}
        """By id, those that somebody waits for."""


class Session:
    """One player's dealings with a server, across any number of connections."""

    def __init__(self, identity: Identity, hello: wire.Hello, emit: Emit) -> None:
        self.hello = hello
        self.world = World(emit)
        self.rules = Rules()
        self.body = Body(Transform())
        self.epoch: Epoch | None = None
        """`None` while the player is not in a world."""
        self.room: str | None = None
        self.stay = 0
        """How often the player has changed rooms. A call belongs to the stay in which it was made."""
        self.game: GameInfo | None = None
        self.script_fault: events.ScriptFault | None = None
        self.atlas = Atlas()
        self.requests = Requests(self.send)
        self.streams = Streams()
        self.outgoing = bytearray()
        """For the control stream. Nothing goes in datagrams, since only prediction gains by them."""
        self._identity = identity
        self._emit = emit
        self._binding = b""
        self._told_radius = 0
        self._set_environment(Environment())

    def start(self, binding: bytes) -> None:
        """Begins the login on a new connection."""
        self.streams, self.outgoing, self._binding = Streams(), bytearray(), binding
        self._told_radius = self.hello.view_radius
        self.send(replace(self.hello, world=self.atlas.room or self.hello.world, ticket=self.atlas.ticket))

    def stop(self) -> None:
        self.epoch = None
        self.requests.pause()

    def send(self, message: object) -> None:
        self.outgoing += encode(self.streams.epoch, message)

    def receive(self, channel: Channel, data: bytes) -> None:
        for message in self.streams.receive(channel, data):
            if isinstance(message, wire.Welcome):
                self._enter(message)
            elif isinstance(message, wire.Hosts):
                self.atlas.hosts = message.hosts
            elif isinstance(message, wire.Redirect):
                self.atlas.head_for(message.room, message.ticket)
                raise Redirected(message.host)
            elif self.epoch:
                self._handle(message, self.epoch)
            elif isinstance(message, wire.Challenge):
                self.send(wire.Proof(signature=self._identity._prove(self._binding, message.nonce)))
            elif message is not None:
                raise ProtocolError(f"a {type(message).__name__} came before the Welcome")
        self.requests.seen(self.streams.updates_read)

    def ping(self, epoch: Epoch) -> int:
        epoch.pings += 1
        self.send(wire.Ping(id=epoch.pings))
        return epoch.pings

    def tell_view_radius(self) -> None:
        if self.epoch and self._told_radius != self.hello.view_radius:
            self._told_radius = self.hello.view_radius
            self.send(wire.SetViewRadius(radius=self._told_radius))

    def environment(self) -> Environment:
        return advanced(self._environment, time.monotonic() - self._environment_since)

    def has_view(self) -> bool:
        """Whether every chunk of the view from where the player is has come."""
        view, player, most = self.world._view, self.world.player, self.rules.max_view_radius
        if not (self.epoch and view and player) or self.world._missing():
            return False
        return view.radius == min(self.hello.view_radius or most, most) and view.suits(player.position)

    def step(self, epoch: Epoch, commands: Sequence[WalkCommand]) -> None:
        self.send(
            wire.Steps(first=epoch.executed + len(epoch.unexecuted) + 1, commands=steps_bytes(commands))
        )
        epoch.unexecuted += commands

    def move(self, epoch: Epoch, to: Transform) -> None:
        """Reports a place, to a server that trusts moves."""
        epoch.moves += 1
        self.send(wire.Move(sequence=epoch.moves, teleport=epoch.teleport_id, transform=transform_bytes(to)))
        self._put(to)

    def _enter(self, welcome: wire.Welcome) -> None:
        if welcome.version != VERSION:
            raise ProtocolError(f"the server chose version {welcome.version}, which was not offered")
        start = take_transform(Reader(welcome.transform))
        self.world._reset(decode_schemas(welcome.schemas), welcome.node)
        names = (name for name in Rules.__match_args__ if hasattr(welcome, name))
        self.rules = Rules(**{name: getattr(welcome, name) for name in names})
        self.epoch = Epoch()
        self.game = self.script_fault = None
        self._set_environment(Environment())
        self._put(start)
        self.tell_view_radius()
        self._emit(events.Connected())
        previous, self.room = self.room, welcome.room or ""
        self.atlas.head_for(self.room)
        if previous is not None and previous != self.room:
            self.stay += 1
            self.requests.abandon()
            self._emit(events.RoomChanged(self.room, previous))
        self.requests.resume(welcome.max_pending_edits)

    def _handle(self, message: object, epoch: Epoch) -> None:
        world = self.world
        match message:
            case wire.Movement():
                world._nodes.take_movement(message.tick, message.data)
                if message.own and not self.rules.trusted_moves:
                    self._follow(epoch, message.tick, Reader(message.own))
            case wire.Nodes():
                world._nodes.take_records(message.tick, message.data)
            case wire.Chunks():
                world._take_chunks(message)
            case wire.Deltas():
                world._take_deltas(message)
            case wire.View():
                world._set_view(message)
            case wire.Blocks():
                world._add_keys(message)
            case wire.EditResult():
                self.requests.answered(message)
            case wire.Progress():
                self.requests.progressed(message)
            case wire.Command():
                schema = self._command(message.index)
                self._emit(events.Command(schema.name, decode_value(schema.kind, message.data)))
            case wire.CommandRefused():
                self._emit(events.CommandRefused(self._command(message.index).name, refusal(message)))
            case wire.WriteRefused():
                traits, index = world.schemas.traits, message.trait_index
                if index >= len(traits) or message.field >= len(traits[index].fields):
                    raise ProtocolError("a refusal names a field that was not announced")
                epoch.write_refusal = refusal(message)
            case wire.Teleport():
                self._teleported(epoch, message)
            case wire.TeleportRefused():
                epoch.teleports_answered += 1
                epoch.teleport_refusal = refusal(message)
            case wire.Bounds():
                self.rules = replace(self.rules, border=message.border, lowest=message.lowest)
            case wire.Tiles() if message.tiles:
                raise ProtocolError("a tile was not asked for")
            case wire.Pong():
                epoch.pong = message.id
            case wire.ChatLine():
                self._emit(read_line(message))
            case wire.Completions() if message.id <= epoch.completions_asked:
                for id, answer in epoch.completions.items():
                    if id == message.id:
                        epoch.completions[id] = Completions(tuple(message.options), message.usage or "")
                    elif id < message.id and answer is None:
                        # A client that is behind with reading is sent only its last answer.
                        epoch.completions[id] = Completions((), "")
            case wire.Environment():
                self._set_environment(read_environment(message))
            case wire.GameInfo():
                self.game = GameInfo(message.name, message.content)
            case wire.ScriptFault(message=str(text)) if text:
                file, line, stack = message.file or "", message.line or None, message.stack or ""
                self.script_fault = events.ScriptFault(file, line, text, stack)
                self._emit(self.script_fault)
            case wire.ScriptFault():
                self.script_fault = None

    def _set_environment(self, environment: Environment) -> None:
        self._environment, self._environment_since = environment, time.monotonic()

    def _command(self, index: int) -> CommandSchema:
        if index >= len(self.world.schemas.commands):
            raise ProtocolError("a command was not announced")
        return self.world.schemas.commands[index]

    def _follow(self, epoch: Epoch, tick: int, own: Reader) -> None:
        executed, teleport_id, body = own.uint(), own.uint(32), take_body(own)
        if tick < epoch.body_tick or executed < epoch.executed or _is_later(epoch.teleport_id, teleport_id):
            return
        if executed > epoch.executed + len(epoch.unexecuted):
            raise ProtocolError("the server has executed a command that was never sent")
        for _ in range(executed - epoch.executed):
            epoch.unexecuted.popleft()
        epoch.executed, epoch.teleport_id, epoch.body_tick = executed, teleport_id, tick
        self.body = body
        self.world._nodes.follow(body)

    def _teleported(self, epoch: Epoch, message: wire.Teleport) -> None:
        transform = take_transform(Reader(message.transform))
        if message.cause == wire.TELEPORT_CAUSE.index("requested"):
            epoch.teleports_answered += 1
            epoch.teleport_refusal = None
        # The body's state may have overtaken this.
        if self.rules.trusted_moves or _is_later(message.id, epoch.teleport_id):
            epoch.teleport_id = message.id
            self._put(transform)
        self._emit(events.Teleported(transform))

    def _put(self, transform: Transform) -> None:
        self.body = Body(transform, at_rest=self.rules.trusted_moves)
        self.world._nodes.follow(self.body)


def _is_later(id: int, than: int) -> bool:
    return signed(id - than, 32) > 0
