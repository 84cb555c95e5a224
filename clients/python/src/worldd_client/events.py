"""What `Client.events` yields. Later versions add more, so pass over those that you do not know."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ._errors import Closed, Refused
from ._space import Cell, Transform

if TYPE_CHECKING:
    from ._chat import Span
    from ._node import Node

__all__ = [
    "BlockChanged",
    "ChatLine",
    "ChunkLoaded",
    "ChunkUnloaded",
    "Command",
    "CommandRefused",
    "Connected",
    "Disconnected",
    "Event",
    "LightChanged",
    "Missed",
    "NodeAppeared",
    "NodeChanged",
    "NodeMoved",
    "NodeRemoved",
    "RoomChanged",
    "ScriptFault",
    "Teleported",
]


@dataclass(frozen=True, slots=True)
class Event:
    """The base of all events."""


@dataclass(frozen=True, slots=True)
class Connected(Event):
    """The server has welcomed the player, also to another room or to a rebuilt one.

    The mirror is empty, and fills again.
    """


@dataclass(frozen=True, slots=True)
class RoomChanged(Event):
    """The `Connected` just before this was to another room than the last."""

    room: str
    previous: str


@dataclass(frozen=True, slots=True)
class Disconnected(Event):
    """The connection is lost, and the client is trying for another."""

    cause: Closed


@dataclass(frozen=True, slots=True)
class Missed(Event):
    """The reader fell behind, and the oldest events were dropped."""

    count: int


@dataclass(frozen=True, slots=True)
class ChunkLoaded(Event):
    """A chunk has come whole, perhaps in place of an older copy."""

    position: Cell
    structure: int | None = None
    """The id of the node whose chunk it is, or `None` for the world's."""


@dataclass(frozen=True, slots=True)
class ChunkUnloaded(Event):
    """A chunk of the world is no longer in the mirror."""

    position: Cell


@dataclass(frozen=True, slots=True)
class BlockChanged(Event):
    """A cell holds another block. A large change comes as `ChunkLoaded` instead."""

    cell: Cell
    block: str
    structure: int | None = None


@dataclass(frozen=True, slots=True)
class LightChanged(Event):
    """The light of a chunk has changed."""

    position: Cell


@dataclass(frozen=True, slots=True)
class NodeAppeared(Event):
    """A node has come into view."""

    node: "Node"


@dataclass(frozen=True, slots=True)
class NodeMoved(Event):
    """A node has another place in its parent, on its carrier or in the world."""

    node: "Node"
    teleported: bool


@dataclass(frozen=True, slots=True)
class NodeChanged(Event):
    """A node's name, tags, owner, parent, traits or structure have changed."""

    node: "Node"


@dataclass(frozen=True, slots=True)
class NodeRemoved(Event):
    """A node is gone, or out of view."""

    node: "Node"


@dataclass(frozen=True, slots=True)
class Command(Event):
    """The game has sent a command."""

    name: str
    value: Any


@dataclass(frozen=True, slots=True)
class CommandRefused(Event):
    """The server did not take a command of `Client.send`."""

    name: str
    cause: Refused


@dataclass(frozen=True, slots=True)
class Teleported(Event):
    """The server has put the player somewhere."""

    transform: Transform


@dataclass(frozen=True, slots=True)
class ChatLine(Event):
    """A player, the game or a slash command has said something."""

    kind: str
    """One of "room", "team" and "private" from a player, and otherwise "notice" or "error"."""
    spans: tuple["Span", ...]
    player: str | None = None
    """The sender's id, as in `Identity.player`."""
    name: str = ""
    """The sender's name."""
    to: str = ""
    """The name of a private line's recipient. Its sender gets the line too."""

    @property
    def text(self) -> str:
        return "".join(span.text for span in self.spans)


@dataclass(frozen=True, slots=True)
class ScriptFault(Event):
    """The game's scripts or files have an error. Operators are told, and under `worldd dev` everyone."""

    file: str
    line: int | None
    message: str
    stack: str
