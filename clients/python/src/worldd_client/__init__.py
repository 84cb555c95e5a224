"""An asyncio client of worldd, the voxel world server. `Client` is a player, and `Api` is the HTTP API."""

from . import events
from ._api import Api
from ._chat import Completions, Span
from ._chunk import Chunk
from ._client import Client
from ._definitions import Definition, Quad
from ._endpoint import Endpoint, Identity
from ._environment import Environment
from ._errors import Closed, Error, HttpError, NotLoaded, ProtocolError, Refused, Stuck
from ._grid import Structure
from ._node import Node
from ._requests import EditResult
from ._schema import CommandSchema, FieldSchema, Kind, Schemas, TraitSchema
from ._session import GameInfo, Rules
from ._space import Transform
from ._storage import Entry, Storage
from ._values import Variant
from ._walker import Body, WalkCommand
from ._world import World

__all__ = [
    "Api",
    "Body",
    "Chunk",
    "Client",
    "Closed",
    "CommandSchema",
    "Completions",
    "Definition",
    "EditResult",
    "Endpoint",
    "Entry",
    "Environment",
    "Error",
    "FieldSchema",
    "GameInfo",
    "HttpError",
    "Identity",
    "Kind",
    "Node",
    "NotLoaded",
    "ProtocolError",
    "Quad",
    "Refused",
    "Rules",
    "Schemas",
    "Span",
    "Storage",
    "Structure",
    "Stuck",
    "TraitSchema",
    "Transform",
    "Variant",
    "WalkCommand",
    "World",
    "events",
]
