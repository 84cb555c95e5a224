"""A game's traits and commands, as its server describes them."""

import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TypeVar

from ._errors import ProtocolError
from ._packed import Reader

NUMBERS = ("u8", "i8", "u16", "i16", "u32", "i32", "u64", "i64", "uint", "int", "f32", "f64")
MAX_VALUE_BYTES = 4 << 20
MAX_VALUE_PARTS = 1 << 18

# By tag.
_KINDS = (
    *("bool", *NUMBERS, "quaternion", "node", "quantized", "vector"),
    *("text", "bytes", "enum", "list", "record", "union", "optional"),
)
_MAX_SCHEMAS_BYTES = 256 << 10
_MAX_DEPTH = 32
_MAX_MEMBERS = 4096
_NAME = re.compile(r"[A-Za-z0-9_.:-]{1,64}")

_T = TypeVar("_T")


@dataclass(frozen=True, slots=True)
class Kind:
    """The type of a value. Only the parameters that suit its `name` are set."""

    name: str
    """Such as "bool", "u8", "text" or "record". A kind that this version can't read is "opaque"."""
    of: "Kind | None" = None
    """What a vector, a list or an optional holds."""
    members: Mapping[str, "Kind"] = field(default_factory=dict)
    """The fields of a record, or the contents of a union's variants."""
    variants: tuple[str, ...] = ()
    """Of an enum or a union."""
    length: int = 0
    """A vector's numbers, the most items of a list, or the most bytes of text or bytes."""
    bits: int = 0
    """With `min` and `max`, the steps of a quantized number."""
    min: float = 0.0
    max: float = 0.0


@dataclass(frozen=True, slots=True)
class FieldSchema:
    """A field of a trait."""

    name: str
    kind: Kind
    audience: str
    """Who is sent it: "everyone", "owner" or "server"."""
    delivery: str
    """It is "reliable", or "newest" if only the last value is sure to arrive."""
    authority: str
    """Who may write it: "server", or "owner" too."""
    rate: int
    """Sends a second at most, or 0 for every send."""


@dataclass(frozen=True, slots=True)
class TraitSchema:
    """Named data that a node can have."""

    name: str
    saved: bool
    fields: tuple[FieldSchema, ...]


@dataclass(frozen=True, slots=True)
class CommandSchema:
    """A message between a client and the game."""

    name: str
    sender: str
    """Who may send it: "client", "server" or "both"."""
    max_bytes: int
    rate: int
    """How many one client may send a second."""
    kind: Kind


@dataclass(frozen=True, slots=True)
class Schemas:
    """All that a game declares."""

    traits: tuple[TraitSchema, ...] = ()
    commands: tuple[CommandSchema, ...] = ()


_OPAQUE = Kind("opaque")


def decode_schemas(data: bytes) -> Schemas:
    if len(data) > _MAX_SCHEMAS_BYTES:
        raise ProtocolError(f"{len(data)} bytes of schemas are over the limit of {_MAX_SCHEMAS_BYTES}")
    reader = Reader(data)
    return Schemas(_entries(reader, 256, "traits", _trait), _entries(reader, 256, "commands", _command))


def _entries(reader: Reader, most: int, what: str, take: Callable[[Reader], _T]) -> tuple[_T, ...]:
    count = reader.uint()
    if count > most:
        raise ProtocolError(f"{count} {what} are over the limit of {most}")
    return tuple(take(Reader(reader.sized())) for _ in range(count))


def _trait(reader: Reader) -> TraitSchema:
    return TraitSchema(reader.text(), bool(reader.byte() & 1), _entries(reader, 64, "fields", _field))


def _field(reader: Reader) -> FieldSchema:
    name, (audience, delivery, authority, rate) = reader.text(), reader.take(4)
    return FieldSchema(
        name,
        take_kind(reader),
        {1: "owner", 2: "server"}.get(audience, "everyone"),
        "newest" if delivery == 1 else "reliable",
        "owner" if authority == 1 else "server",
        rate,
    )


def _command(reader: Reader) -> CommandSchema:
    name, sender = reader.text(), {0: "client", 1: "server"}.get(reader.byte(), "both")
    return CommandSchema(name, sender, reader.uint(), reader.uint(), take_kind(reader))


def take_kind(outer: Reader, depth: int = 1) -> Kind:
    reader = Reader(outer.sized())
    if not reader or depth > _MAX_DEPTH or (tag := reader.byte()) >= len(_KINDS):
        return _OPAQUE
    name, is_usable = _KINDS[tag], True
    kind = Kind(name)
    if name == "quantized":
        bits, low, high = reader.fixed("<Bdd")
        kind = Kind(name, bits=bits, min=low, max=high)
        is_usable = 1 <= bits <= 32 and low < high and math.isfinite(high - low)
    elif name == "vector":
        length, of = reader.byte(), take_kind(reader, depth + 1)
        kind = Kind(name, of, length=length)
        is_usable = 2 <= length <= 4 and of.name in (*NUMBERS, "quantized")
    elif name in ("text", "bytes"):
        kind = Kind(name, length=reader.uint())
        is_usable = kind.length <= MAX_VALUE_BYTES
    elif name == "list":
        kind = Kind(name, length=reader.uint(), of=take_kind(reader, depth + 1))
        is_usable = kind.length <= MAX_VALUE_PARTS
    elif name == "optional":
        of = take_kind(reader, depth + 1)
        kind, is_usable = Kind(name, of), of.name != "optional"
    elif name in ("enum", "record", "union"):
        names, members = [], {}
        for _ in range(reader.uint()):
            names.append(reader.text())
            if name != "enum":
                members[names[-1]] = take_kind(reader, depth + 1)
        kind = Kind(name, members=members, variants=() if name == "record" else tuple(names))
        is_unique = (name != "record") <= len(set(names)) == len(names) <= _MAX_MEMBERS
        is_usable = is_unique and all(map(_NAME.fullmatch, names))
    # Nothing tells where a value of an unknown kind ends, so it spoils all that is around it.
    holds_opaque = any(inner is _OPAQUE for inner in (kind.of, *kind.members.values()))
    return kind if is_usable and not holds_opaque else _OPAQUE
