"""The conformance vectors, and the client's values as their JSON. docs/conformance.md has the formats."""

import json
import math

import numpy as np
import pytest
from daemon import ROOT

from worldd_client import Identity, Kind, Transform, Variant
from worldd_client import _wire as wire
from worldd_client._session import Session
from worldd_client._streams import Channel


def load(file: str) -> dict:
    return json.loads((ROOT / "protocol/vectors" / f"{file}.json").read_text())


def cases(file: str, name: str, without_starts=()):
    """Runs a test for each `case` of a list."""
    found = [case for case in load(file)[name] if case.get("start") not in without_starts]
    assert found
    return pytest.mark.parametrize("case", found, ids=lambda case: case["name"])


def check(found, expected, path="") -> None:
    if isinstance(found, Transform):
        found = {"position": found.position, "rotation": found.rotation, "pitch": found.pitch}
    elif isinstance(found, Variant):
        found = {"variant": found.name, "value": found.value}
    elif isinstance(found, bytes):
        found = found.hex()
    elif type(found) is int and abs(found) >= 2**53:
        found = str(found)

    if isinstance(expected, dict):
        assert isinstance(found, dict), path
        assert found.keys() == expected.keys(), path
        for key in expected:
            check(found[key], expected[key], f"{path}.{key}")
    elif isinstance(expected, list):
        assert len(found) == len(expected), path
        for index, pair in enumerate(zip(found, expected, strict=True)):
            check(*pair, f"{path}[{index}]")
    elif type(expected) in (int, float) and type(found) in (int, float):
        assert math.isclose(found, expected, rel_tol=0, abs_tol=1e-6), f"{path}: {found} is not {expected}"
    else:
        assert found == expected, path


def kind_json(kind: Kind):
    of = kind.of and kind_json(kind.of)
    members = [[name, kind_json(member)] for name, member in kind.members.items()]
    parameters = {
        "quantized": {"bits": kind.bits, "min": kind.min, "max": kind.max},
        "vector": {"length": kind.length, "of": of},
        "list": {"max_items": kind.length, "of": of},
        "text": kind.length,
        "bytes": kind.length,
        "enum": kind.variants,
        "record": members,
        "union": members,
        "optional": of,
    }
    return {kind.name: parameters[kind.name]} if kind.name in parameters else kind.name


def value_from(kind: Kind, value):
    """What a program would pass for a vector's value, which may not fit its kind."""
    match kind.name, value:
        case "bytes" | "opaque", str():
            return bytes.fromhex(value)
        case "u64" | "i64" | "uint" | "int" | "node", str() if value.lstrip("-").isdigit():
            return int(value)
        case "vector" | "list", list():
            return [value_from(kind.of, item) for item in value]
        case "record", dict():
            return {name: value_from(kind.members.get(name, kind), item) for name, item in value.items()}
        case "union", {"variant": name, "value": content}:
            return Variant(name, value_from(kind.members[name], content) if name in kind.members else content)
        case "optional", _ if value is not None:
            return value_from(kind.of, value)
    return value


def summary(array) -> list[int]:
    cells, digest = np.transpose(array, (1, 2, 0)).ravel().tolist(), 0
    for cell in cells:
        digest = (digest * 31 + cell) % 1_000_000_007
    return [cells[0], cells[1], cells[16], cells[256], cells[4095], digest]


def new_session(emit=lambda event: None) -> Session:
    identity = Identity(bytes(32))
    session = Session(identity, wire.Hello(capabilities=7, public_key=identity.public_key), emit)
    session.start(bytes(32))
    return session


def give(session: Session, step: dict) -> None:
    session.receive(Channel[step["channel"].upper()], bytes.fromhex(step["frame"]))
