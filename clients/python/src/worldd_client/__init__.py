"""An asyncio client of worldd, the voxel world server. `Client` is a player, and `Api` is the HTTP API."""

from . import events
from ._api import Api
from ._chunk import Chunk
from ._client import Client
from ._definitions import Definition, Quad
from ._endpoint import Endpoint, Identity
from ._errors import Closed, Error, HttpError, NotLoaded, ProtocolError, Refused, Stuck
from ._grid import Structure
from ._node import Node
from ._requests import EditResult
from ._schema import CommandSchema, FieldSchema, Kind, Schemas, TraitSchema
from ._session import Rules
from ._space import Transform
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
    "Definition",
    "EditResult",
    "Endpoint",
    "Error",
    "FieldSchema",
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
    "Structure",
    "Stuck",
    "TraitSchema",
    "Transform",
    "Variant",
    "WalkCommand",
    "World",
    "events",
]
