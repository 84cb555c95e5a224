"""Binary glTF files.

They have no normals: the format then asks for flat shading, and a box takes 8 vertices instead of 24.
"""

import json
import math
import struct
from collections.abc import Sequence
from typing import Any

from ..color import linear
from ..model import UNIT, Clip, Model, Part, Solid

Json = dict[str, Any]

COMPONENTS = {"B": 5121, "H": 5123, "f": 5126}
WIDTHS = {"SCALAR": 1, "VEC3": 3, "VEC4": 4}
VERTICES, INDICES = 34962, 34963


def encode(model: Model) -> bytes:
    writer = _Writer()
    writer.node(model, None)
    for name, clip in model.clips.items():
        writer.animation(name, clip)
    document = {
        "asset": {"version": "2.0"},
        "scene": 0,
        "scenes": [{"nodes": [0]}],
        "buffers": [{"byteLength": len(writer.binary)}],
        **writer.lists,
    }
    text = json.dumps(document, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 4)
    chunks = struct.pack("<I4s", len(text), b"JSON") + text
    chunks += struct.pack("<I4s", len(writer.binary), b"BIN\0") + writer.binary
    return struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks


def decode(data: bytes) -> tuple[object, list[float]]:
    numbers: list[float] = []
    (length,) = struct.unpack_from("<I", data, 12)
    document = json.loads(data[20 : 20 + length], parse_float=lambda text: numbers.append(float(text)))
    codes = {component: code for code, component in COMPONENTS.items()}
    for accessor in document["accessors"]:
        layout = f"<{accessor['count'] * WIDTHS[accessor['type']]}{codes[accessor['componentType']]}"
        start = 28 + length + document["bufferViews"][accessor["bufferView"]]["byteOffset"]
        values = struct.unpack_from(layout, data, start)
        numbers += [value / 65535 for value in values] if accessor.get("normalized") else values
    return (data[:8], document), numbers


class _Writer:
    def __init__(self) -> None:
        self.lists: dict[str, list[Json]] = {}
        self.binary = bytearray()
        self.nodes: dict[str, int] = {}

    def add(self, kind: str, item: Json) -> int:
        self.lists.setdefault(kind, []).append(item)
        return len(self.lists[kind]) - 1

    def node(self, part: Part, parent: Part | None) -> int:
        node: Json = {"name": part.name}
        self.nodes[part.name] = index = self.add("nodes", node)
        if parent:
            node["translation"] = _from(parent, part.origin)
        groups: dict[int, list[Solid]] = {}
        for solid in part.solids:
            groups.setdefault(self.material(solid), []).append(solid)
        if groups:
            primitives = [self.primitive(part, solids, material) for material, solids in groups.items()]
            node["mesh"] = self.add("meshes", {"primitives": primitives})
        if part.children:
            node["children"] = [self.node(child, part) for child in part.children]
        return index

    def material(self, solid: Solid) -> int:
        material: Json = {"name": solid.paint.material, "pbrMetallicRoughness": {"metallicFactor": 0}}
        if solid.paint.emission:
            material["emissiveFactor"] = [round(value, 3) for value in linear(solid.paint.emission)]
        known = self.lists.get("materials", [])
        return known.index(material) if material in known else self.add("materials", material)

    def primitive(self, part: Part, solids: list[Solid], material: int) -> Json:
        points: list[list[float]] = []
        colors: list[list[int]] = []
        indices: list[list[int]] = []
        for solid in solids:
            indices += [[len(points) + corner] for triangle in solid.triangles for corner in triangle]
            points += [_from(part, point) for point in solid.points]
            colors += [[round(value * 65535) for value in (*linear(color), 1)] for color in solid.colors()]
        attributes = {
            "POSITION": self.accessor("f", points, VERTICES, **_bounds(points)),
            "COLOR_0": self.accessor("H", colors, VERTICES, normalized=True),
        }
        # The greatest index of a type is reserved.
        order = self.accessor("B" if len(points) < 256 else "H", indices, INDICES)
        return {"attributes": attributes, "indices": order, "material": material}

    def animation(self, name: str, clip: Clip) -> None:
        channels: list[Json] = []
        samplers: list[Json] = []
        for part, angles in clip.angles.items():
            times = [[_single(clip.seconds * key / (len(angles) - 1))] for key in range(len(angles))]
            halves = [math.radians(angle) / 2 for angle in angles]
            turns = [
                [*(math.sin(half) * (axis == clip.axis) for axis in "xyz"), math.cos(half)] for half in halves
            ]
            target = {"node": self.nodes[part], "path": "rotation"}
            channels.append({"sampler": len(samplers), "target": target})
            keys = self.accessor("f", times, None, **_bounds(times))
            samplers.append({"input": keys, "output": self.accessor("f", turns, None)})
        self.add("animations", {"name": name, "channels": channels, "samplers": samplers})

    def accessor(self, code: str, rows: Sequence[Sequence[float]], target: int | None, **more: object) -> int:
        values = [value for row in rows for value in row]
        data = struct.pack(f"<{len(values)}{code}", *values)
        view = {"buffer": 0, "byteOffset": len(self.binary), "byteLength": len(data)}
        self.binary += data + bytes(-len(data) % 4)
        accessor = {
            "bufferView": self.add("bufferViews", view | ({"target": target} if target else {})),
            "componentType": COMPONENTS[code],
            "count": len(rows),
            "type": next(kind for kind, width in WIDTHS.items() if width == len(rows[0])),
        }
        return self.add("accessors", accessor | more)


def _from(part: Part, point: Sequence[float]) -> list[float]:
    return [_single((value - origin) * UNIT) for value, origin in zip(point, part.origin, strict=True)]


def _single(value: float) -> float:
    """Rounds to what 32 bits hold exactly, so that an accessor's bounds equal its data."""
    return round(value * 2048) / 2048


def _bounds(rows: Sequence[Sequence[float]]) -> Json:
    columns = list(zip(*rows, strict=True))
    return {"min": [min(column) for column in columns], "max": [max(column) for column in columns]}
