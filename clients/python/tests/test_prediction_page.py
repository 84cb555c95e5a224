"""Runs the pseudocode of docs/prediction.md on the walking vectors, so that the page stays complete."""

from __future__ import annotations

import copy
import json
import math
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from types import SimpleNamespace as Record
from typing import Any, NamedTuple

import pytest

ROOT = Path(__file__).parents[3]
VECTORS = json.loads((ROOT / "protocol/vectors/walking.json").read_text())
PAGE = (ROOT / "docs/prediction.md").read_text()
CODE = compile("".join(re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)), "prediction.md", "exec")
SETTINGS = re.findall(
    r"^\| `(\w+)` \| ([\d.]+) \| ([\d.]+) to ([\d.,]+) \|",
    (ROOT / "docs/walking.md").read_text(),
    re.MULTILINE,
)

# The page leaves the search of other shapes than boxes to the reader.
WALKS = [walk for walk in VECTORS["walks"] if walk["tolerance"] < 1 / 256]


@pytest.mark.parametrize("walk", WALKS, ids=lambda walk: walk["name"])
def test_the_pseudocode_follows_a_walk(walk: dict[str, Any]) -> None:
    page = load_page(walk)
    state = None
    for index, (steps, command, after) in enumerate(walk["runs"]):
        if after is None:
            with pytest.raises(NotLoadedError):
                step(page, state, command)
            continue
        for _ in range(steps):
            state = step(page, state, command)
        expected = decode_state(after)
        assert steps == 0 or state == expected, f"run {index}"
        state = expected


def test_the_clock_shows_a_steady_server_two_sends_behind() -> None:
    page = load_page(WALKS[0])
    page["on_frame"](600)
    page["on_round_trip"](0.1)
    for tick in range(603, 1203, 3):
        page["now"] += 0.05
        page["on_time"](0.05)
        page["on_frame"](tick)
    assert page["now"] + page["c"].shown == pytest.approx(20 - 0.1)
    assert page["now"] + page["c"].present == pytest.approx(20 + 0.125)


def test_a_wrong_prediction_is_replayed_from_the_servers_state() -> None:
    page = load_page(WALKS[0])
    page["predict"] = lambda state, command, time: step(page, state, command)
    start, first, second = WALKS[0]["runs"][:3]
    page["on_own"](1, 0, 0, decode_state(start[2]))
    page["cfg"].walk_speed *= 2
    for command in [first[1]] * first[0] + [second[1]] * second[0]:
        page["walk"](command)
    page["cfg"].walk_speed /= 2
    assert page["p"].state != decode_state(second[2])
    page["on_own"](20, first[0], 0, decode_state(first[2]))
    assert (page["p"].state, len(page["p"].steps)) == (decode_state(second[2]), second[0])


class V(NamedTuple):
    x: float
    y: float
    z: float

    def __add__(self, other: V) -> V:  # type: ignore[override]
        return V(self.x + other.x, self.y + other.y, self.z + other.z)

    def __sub__(self, other: V) -> V:
        return V(self.x - other.x, self.y - other.y, self.z - other.z)

    def __mul__(self, by: float) -> V:  # type: ignore[override]
        return V(self.x * by, self.y * by, self.z * by)

    def __truediv__(self, by: float) -> V:
        return V(self.x / by, self.y / by, self.z / by)

    def __neg__(self) -> V:
        return self * -1

    def __abs__(self) -> V:
        return V(*map(abs, self))

    def min(self, other: V) -> V:
        return V(*map(min, self, other))

    def max(self, other: V) -> V:
        return V(*map(max, self, other))

    def with_y(self, y: float) -> V:
        return V(self.x, y, self.z)


class NotLoadedError(Exception):
    pass


def load_page(walk: dict[str, Any]) -> dict[str, Any]:
    """The page's functions, with all that its prose says that they are given."""
    page = {
        name: getattr(math, name)
        for name in ["atan2", "copysign", "cos", "floor", "inf", "pi", "sin", "sqrt"]
    }
    page.update(V=V, X=V(1, 0, 0), Y=V(0, 1, 0), Z=V(0, 0, 1), Record=Record, clamp=clamp, agree=agree)
    page.update(now=100, tick_rate=60, send_rate=20)
    exec(CODE, page)
    cfg = {
        "ledge_grab": False,
        "blocks_characters": False,
        "may_fly": False,
        "mode": "walk",
        **walk["settings"],
    }
    for name, usual, low, high in SETTINGS:
        cfg[name] = clamp(cfg.get(name, float(usual)), float(low), float(high.replace(",", "")))
    shapes = [Record(boxes=[(V(*a), V(*b)) for a, b in it["collision"]], **it) for it in VECTORS["blocks"]]
    low = high = V(0, 0, 0)
    for a, b in (box for shape in shapes for box in shape.boxes):
        low, high = low.min(a), high.max(b - V(1, 1, 1))
    page.update(cfg=Record(**cfg), shapes=shapes, overhang=(low, high), border=walk["border"])
    page["world"] = grid(walk["fills"], walk["missing"])
    page["solids"] = [solid(index + 1, it) for index, it in enumerate(walk["solids"])]
    return page


def step(page: dict[str, Any], before: Record | None, packed: int) -> Record:
    for it in page["solids"]:
        it.position += it.velocity / 60
        it.rotation = page["normalized"](page["compose"](it.turn, it.rotation))
    buttons = ["jump", "sprint", "crouch", "fly", "absolute"]
    command = Record(
        yaw=signed(packed, 16),
        pitch=clamp(signed(packed >> 16, 16), -16384, 16384),
        right=max(signed(packed >> 32, 8), -127),
        forward=max(signed(packed >> 40, 8), -127),
        **{name: bool(packed >> bit & 1) for bit, name in enumerate(buttons, 48)},
    )
    state = copy.deepcopy(before)
    page.update(before=before, s=state, cmd=command, w=Record())
    page["step"]()
    assert state
    return state


def grid(fills: list[list[int]], missing: list[list[int]]) -> Record:
    def block(cell: tuple[int, int, int]) -> int:
        x, y, z = cell
        if [x >> 4, y >> 4, z >> 4] in missing:
            raise NotLoadedError
        ids = (n for a, b, c, d, e, f, n in reversed(fills) if a <= x <= d and b <= y <= e and c <= z <= f)
        return next(ids, 0)

    return Record(id=block)


def solid(node: int, case: dict[str, Any]) -> Record:
    made = Record(
        id=node, rotation=case["rotation"], turn=case["turn"], blocks=None, parts=None, character=None
    )
    vars(made).update({name: V(*case[name]) for name in ["position", "velocity", "spin"]})
    if "fills" in case:
        made.blocks = grid(case["fills"], [])
    elif "character" in case:
        made.character = Record(**case["character"])
    else:
        half = V(*case["shape"]["value"]["size"]) / 2
        made.parts = [Record(position=V(0, 0, 0), rotation=(0, 0, 0, 1), half=half, bounds=(-half, half))]
    return made


def decode_state(text: str) -> Record:
    data: Iterator[int] = iter(bytes.fromhex(text))

    def short() -> int:
        return signed(next(data) | next(data) << 8, 16)

    def uint() -> int:
        byte = next(data)
        return byte if byte < 128 else byte - 128 | uint() << 7

    def ints(unit: float = 1 / 65536) -> V:
        return V(*((n >> 1 ^ -(n & 1)) * unit for n in [uint(), uint(), uint()]))

    flags = short()
    has = [bool(flags >> bit & 1) for bit in range(13)]
    state = Record(position=ints(), velocity=ints(), yaw=short(), pitch=short(), coyote=next(data))
    state.stance = ["walking", "swimming", "climbing", "hanging", "flying"][flags & 7]
    state.crouching, state.jump_held, state.at_rest = has[3:6]
    state.buffer, state.turn = next(data) if has[12] else 0, short() if has[11] else 0
    state.grip = V(signed(next(data), 8), 0, signed(next(data), 8)) if flags & 7 == 3 else V(0, 0, 0)
    block = (V(*map(math.floor, state.position)) + ints(1), uint()) if has[7] else None
    state.ride = Record(carrier=uint(), by_side=has[9]) if has[8] else None
    if state.ride:
        state.ride.seen = Record(position=ints(), velocity=ints(), heading=short(), skew=short())
    state.footing = Record(carrier=state.ride.carrier if has[10] else None, block=block) if has[6] else None
    return state


def agree(a: Record, b: Record, ignoring: Sequence[str] = ()) -> bool:
    rides = [it.ride and (it.ride.carrier, it.ride.by_side) for it in (a, b)]
    return rides[0] == rides[1] and all(
        vars(a)[key] == vars(b)[key] for key in vars(a).keys() - {"ride", *ignoring}
    )


def clamp(value: float, low: float, high: float) -> float:
    return min(value if value > low else low, high)


def signed(value: int, bits: int) -> int:
    return (value + (1 << bits - 1)) % (1 << bits) - (1 << bits - 1)
