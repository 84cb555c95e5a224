"""The conformance vectors. Of those for walking, a client that does not predict needs commands and states."""

import dataclasses

import pytest
from vectors import cases, check, give, kind_json, load, new_session, summary, value_from

from worldd_client import Identity, ProtocolError, Transform, WalkCommand, events
from worldd_client import _wire as wire
from worldd_client._frames import decode, encode
from worldd_client._packed import Reader
from worldd_client._schema import decode_schemas
from worldd_client._space import take_transform, transform_bytes
from worldd_client._streams import read_frame
from worldd_client._values import decode_value, encode_value
from worldd_client._walker import pack_command, take_body

STARTS = load("sessions")["starts"]


def leaves(value) -> tuple:
    """A struct's numbers in the schema's order, as the client holds them."""
    if isinstance(value, str):
        return (bytes.fromhex(value),)
    if not isinstance(value, dict):
        return (value,)
    order = ["min", "max", "at", "x", "y", "z", "u", "v", "r", "g", "b", "bytes"]
    return tuple(leaf for name in sorted(value, key=order.index) for leaf in leaves(value[name]))


def message_from(sort, fields):
    assert fields.keys() == {name for name, *_ in wire.LAYOUTS[sort]}
    values = {}
    for name, form, detail, _ in wire.LAYOUTS[sort]:
        value = fields[name]
        if value is None:
            value = b"" if form == "bytes" else None
        elif form == "bytes":
            value = bytes.fromhex(value)
        elif form == "scalar" and isinstance(value, str):
            value = int(value)
        elif form == "struct":
            value = leaves(value)
        elif form == "table":
            value = message_from(detail, value)
        elif form in ("structs", "tables"):
            value = [leaves(it) if form == "structs" else message_from(detail, it) for it in value]
        values[name] = value
    return sort(**values)


def comparable(value):
    if dataclasses.is_dataclass(value):
        return {it.name: comparable(getattr(value, it.name)) for it in dataclasses.fields(value)}
    if isinstance(value, list | tuple):
        return [comparable(item) for item in value]
    if isinstance(value, str | bytes):
        return (value.hex() if isinstance(value, bytes) else value) or None
    return str(value) if type(value) is int and abs(value) >= 2**53 else value


@cases("messages", "server")
def test_a_servers_message_is_read(case):
    epoch, message = read_frame(bytes.fromhex(case["frame"]))
    assert (epoch, message and type(message).__name__) == (case["epoch"], case["message"])
    if message:
        check(comparable(message), comparable(message_from(type(message), case["fields"])))


@cases("messages", "client")
def test_a_clients_message_is_written(case):
    message = message_from(getattr(wire, case["message"]), case["fields"])
    for frame in (encode(case["epoch"], message), bytes.fromhex(case["frame"])):
        epoch, read = decode(frame, wire.CLIENT_MESSAGE)
        assert (epoch, type(read)) == (case["epoch"], type(message))
        check(comparable(read), comparable(message))


@cases("messages", "invalid")
def test_an_invalid_frame_is_an_error(case):
    with pytest.raises(ProtocolError):
        read_frame(bytes.fromhex(case["frame"]))


@cases("messages", "logins")
def test_a_login_is_signed(case):
    identity, binding = Identity(bytes.fromhex(case["secret"])), bytes.fromhex(case["binding"])
    assert (identity.public_key.hex(), identity.player) == (case["public_key"], case["player"])
    assert identity._prove(binding, bytes.fromhex(case["nonce"])).hex() == case["signature"]


@cases("values", "schemas")
def test_schemas_are_read(case):
    data = bytes.fromhex(case["bytes"])
    if case.get("error"):
        with pytest.raises(ProtocolError):
            decode_schemas(data)
        return

    def field(it):
        return {
            **{"name": it.name, "rate": it.rate, "kind": kind_json(it.kind)},
            "audience": ["everyone", "owner", "server"].index(it.audience),
            "delivery": ["reliable", "newest"].index(it.delivery),
            "authority": ["server", "owner"].index(it.authority),
        }

    def command(it):
        return {
            **{"name": it.name, "max_bytes": it.max_bytes, "rate": it.rate, "kind": kind_json(it.kind)},
            "from": ["client", "server", "both"].index(it.sender),
        }

    schemas = decode_schemas(data)
    traits = [
        {"name": it.name, "saved": it.saved, "fields": [*map(field, it.fields)]} for it in schemas.traits
    ]
    check({"traits": traits, "commands": [*map(command, schemas.commands)]}, case["schemas"])


def check_ways(case, key, read, write):
    if case["way"] != "encode" and case.get("error"):
        with pytest.raises(ProtocolError):
            read(bytes.fromhex(case["bytes"]))
    elif case["way"] != "encode":
        check(read(bytes.fromhex(case["bytes"])), case[key])
    if case["way"] != "decode" and case.get("error"):
        with pytest.raises(ValueError, match=r"\w"):
            write(case[key])
    elif case["way"] != "decode":
        assert write(case[key]).hex() == case["bytes"]


@cases("values", "values")
def test_a_value_is_read_and_written(case):
    kind = decode_schemas(bytes.fromhex(case["schemas"])).commands[0].kind
    check_ways(
        case,
        "value",
        lambda data: decode_value(kind, data),
        lambda value: encode_value(kind, value_from(kind, value), "value"),
    )


@cases("values", "transforms")
def test_a_transform_is_read_and_written(case):
    check_ways(
        case,
        "transform",
        lambda data: take_transform(Reader(data)),
        lambda it: transform_bytes(Transform(**it)),
    )


def by_position(grid, read):
    found = {",".join(map(str, position)): read(chunk) for position, chunk in grid.chunks.items()}
    return {position: value for position, value in found.items() if value}


def node_json(node):
    blocks = node.structure
    return {
        **{"name": node.name, "tags": node.tags, "owned": node.owned, "traits": node.traits},
        **{"parent": node.parent and node.parent.id, "carrier": node.carrier and node.carrier.id},
        **{"transform": node.local_transform, "position": node.position},
        "blocks": blocks and {"whole": blocks.is_whole, "chunks": by_position(blocks, block_summary)},
    }


def block_summary(chunk):
    return summary(chunk.ids)


def light_summary(chunk):
    return chunk.light is not None and [summary(chunk.light[..., channel]) for channel in range(4)]


def definition_json(it):
    mode, hiding = wire.DRAW_MODE.index(it.mode), wire.HIDING.index(it.hiding)
    return {"mode": mode, "hiding": hiding, "quads": len(it.quads), "color": it.color}


# The client asks for neither of these capabilities.
@cases("sessions", "cases", without_starts=("dense", "horizon"))
def test_a_session_holds_what_it_was_sent(case):
    heard = []
    session = new_session(heard.append)
    world = session.world
    parts = {
        "keys": lambda: world.keys,
        "definitions": lambda: [definition_json(world.definition(key)) for key in world.keys],
        "view": lambda: (
            (view := world._view)
            and {"center": view.center, "radius": view.radius, "missing": world._missing()}
        ),
        "chunks": lambda: by_position(world, block_summary),
        "light": lambda: by_position(world, light_summary),
        "player": lambda: session.body.transform.position,
        "commands": lambda: [
            {"name": it.name, "value": it.value} for it in heard if type(it) is events.Command
        ],
        "nodes": lambda: {str(id): node_json(node) for id, node in world.nodes.items()},
    }
    for number, step in enumerate(STARTS[case["start"]] + case["steps"]):
        if "expect" in step:
            check({part: parts[part]() for part in step["expect"]}, step["expect"], f"step {number}")
        elif step.get("error"):
            with pytest.raises(ProtocolError):
                give(session, step)
        else:
            give(session, step)


@cases("walking", "commands")
def test_a_walking_command_is_packed(case):
    assert pack_command(WalkCommand(**case["command"])) == case["packed"]


@cases("walking", "states")
def test_a_walkers_state_is_read(case):
    reader = Reader(bytes.fromhex(case["bytes"]))
    if case.get("error"):
        with pytest.raises(ProtocolError):
            take_body(reader)
        return
    body = take_body(reader)
    riding = {"carrier": body.carrier, "position": body._local.position, "yaw": body._local.yaw}
    found = {
        **{"position": body.transform.position, "yaw": body.transform.yaw, "pitch": body.transform.pitch},
        **{"velocity": body.velocity, "stance": body.stance, "crouching": body.crouching},
        **{"at_rest": body.at_rest, "riding": body.carrier and riding},
    }
    check(found, {key: case["state"][key] for key in found})
    underfoot = case["state"]["underfoot"]
    assert (body.on_ground, body._underfoot) == (bool(underfoot), underfoot and underfoot["id"])


def test_every_state_of_every_walk_is_read_to_its_end():
    states = [run[2] for walk in load("walking")["walks"] for run in walk["runs"] if run[2]]
    assert len(states) > 100
    for state in states:
        take_body(reader := Reader(bytes.fromhex(state)))
        assert not reader, state
