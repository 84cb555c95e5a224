"""Makes commands and writes, and checks them against the game's schemas."""

from collections.abc import Sequence
from typing import Any, TypeVar

from . import _wire as wire
from ._requests import check_size
from ._schema import CommandSchema, FieldSchema, TraitSchema
from ._values import encode_value
from ._world import World

_S = TypeVar("_S", CommandSchema, FieldSchema, TraitSchema)


def command_message(world: World, name: str, value: Any) -> wire.Command:
    index, schema = _named(world.schemas.commands, name, "the game has no command")
    if schema.sender == "server":
        raise ValueError(f"only the server sends the command {name}")
    data = encode_value(schema.kind, value, name)
    if len(data) > schema.max_bytes:
        raise ValueError(f"{name}: {len(data)} bytes are over the limit of {schema.max_bytes}")
    message = wire.Command(index=index, data=data, seen_tick=world._nodes.tick)
    check_size(message)
    return message


def write_message(world: World, node: int, trait: str, field: str, value: Any) -> wire.Write:
    trait_index, schema = _named(world.schemas.traits, trait, "the game has no trait")
    index, found = _named(schema.fields, field, f"the trait {trait} has no field")
    data = encode_value(found.kind, value, f"{trait}.{field}")
    message = wire.Write(node=node, trait_index=trait_index, field=index, value=data)
    check_size(message)
    return message


def _named(schemas: Sequence[_S], name: str, complaint: str) -> tuple[int, _S]:
    for index, schema in enumerate(schemas):
        if schema.name == name:
            return index, schema
    raise ValueError(f"{complaint} {name!r}; it has {', '.join(it.name for it in schemas) or 'none'}")
