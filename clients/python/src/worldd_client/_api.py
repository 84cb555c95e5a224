"""The operator's HTTP API."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from typing import Any, Literal, Self

from ._endpoint import Server, locate
from ._errors import ProtocolError
from ._http import Http, Json, given, parse_object, segment
from ._json import Ops, op_list, plain
from ._requests import EditResult
from ._space import Point, to_box, to_cell
from ._storage import Storage

Box = tuple[Point, Point]
Players = str | Iterable[str]
"""One or several, each by their id or by their name."""
Moment = datetime | str
"""A time, or a while ago such as "2h". A `datetime` with no zone is local time."""


class Api:
    """The HTTP API, which needs no player and no view. `async with` closes it.

    `server` is the data folder of a daemon on this machine, or an `Endpoint` with `http`, and for all but
    assets with `admin_token`. Calls about a world are about `world`. A call waits as long as the work takes,
    so bound it with `asyncio.timeout`. An edit that is repeated with the same `key` gets its first answer.
    """

    def __init__(self, server: Server, world: str = "main") -> None:
        self._world = world
        self._http = Http(locate(server))

    async def close(self) -> None:
        await self._http.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def info(self) -> Json:
        return await self._json("GET", "")

    async def create(self, generator: str | None = None, seed: int | None = None) -> Json:
        """Makes the world, or checks the one that exists."""
        return await self._json("PUT", "", {"generator": generator, "seed": seed})

    async def set_spawn(self, cell: Point) -> Json:
        return await self._json("PUT", "spawn", {"at": to_cell(cell)})

    async def configure(self, **settings: Any) -> Json:
        """Changes any of `light`, `ambient`, `history_days`, `border` and `lowest`."""
        return await self._json("PUT", "settings", settings)

    async def table(self) -> list[Json]:
        """The world's blocks by id, each with its `key` and its `state`."""
        return list((await self._json("GET", "table"))["blocks"])

    async def block(self, cell: Point) -> str:
        return str((await self._json("GET", f"blocks/{_text(cell)}", light=False))["block"])

    async def light(self, cell: Point) -> tuple[int, int, int, int] | None:
        """Sky, red, green and blue, settled for all answered edits. It is `None` in a world without light."""
        light = (await self._json("GET", f"blocks/{_text(cell)}")).get("light")
        return (light["sky"], light["r"], light["g"], light["b"]) if light else None

    async def history(self, cell: Point, limit: int | None = None) -> list[Json]:
        """The changes to a cell, newest first."""
        return list((await self._json("GET", f"history/{_text(cell)}", limit=limit))["changes"])

    async def census(self, box: Box | None = None) -> Json:
        """Counts the blocks of a box, or all that are stored."""
        return await self._json("GET", "census", **(_query(*box) if box else {}))

    async def hashes(self, chunks: Iterable[Point]) -> list[str]:
        """The census hash of each chunk."""
        return list(
            (await self._json("POST", "hashes", {"chunks": [to_cell(it) for it in chunks]}))["hashes"]
        )

    async def bulk(self, ops: Ops, *, key: str | None = None) -> EditResult:
        return await self._edit("edits", {"ops": op_list(ops)}, key)

    async def undo(self, edit: int | None = None, *, key: str | None = None) -> EditResult:
        """Takes back any one edit, or else the last that was made over HTTP."""
        return await self._edit("undo" if edit is None else f"edits/{edit:d}/undo", None, key)

    async def redo(self, *, key: str | None = None) -> EditResult:
        return await self._edit("redo", None, key)

    async def rollback(
        self,
        since: str,
        *,
        player: str | None = None,
        box: Box | None = None,
        dry_run: bool = False,
        key: str | None = None,
    ) -> EditResult:
        """Takes back all edits since a while ago, such as "10m", or since a time in UTC."""
        body = {"since": since, "player": player, "dry_run": dry_run, **(_body(*box) if box else {})}
        return await self._edit("rollback", body, key)

    async def copy(self, corner: Point, opposite: Point) -> EditResult:
        return await self._edit("copy", _body(corner, opposite), None)

    async def clipboard(self, player: str | None = None) -> Json:
        """That of a player, by their id, or else that of the API."""
        return await self._json("GET", "clipboard", player=player)

    async def set_clipboard(self, file: bytes, player: str | None = None) -> Json:
        """Puts a `.schem`, `.vox` or `.scene` file in a clipboard, for the op "paste"."""
        return await self._json("PUT", "clipboard", file, player=player)

    async def jobs(self) -> list[Json]:
        return list((await self._json("GET", "jobs"))["jobs"])

    async def cancel(self, job: int) -> None:
        await self.request("DELETE", f"jobs/{job:d}")

    async def export(self, corner: Point, opposite: Point, format: Literal["schem", "vox", "scene"]) -> bytes:
        return await self.request("GET", "export", query={"format": format, **_query(corner, opposite)})

    async def map(self, corner: Point, opposite: Point, scale: int | None = None) -> bytes:
        """A PNG of a box from above."""
        return await self.request("GET", "map", query={"scale": scale, **_query(corner, opposite)})

    async def tile(self, hash: str) -> bytes:
        """A PNG of the picture that a `Quad` names."""
        return await self.request("GET", f"/v1/tiles/{segment(hash)}")

    async def pregen(self, corner: Point, opposite: Point) -> Json:
        return await self._json("POST", "pregen", _body(corner, opposite))

    async def verify(self) -> Json:
        return await self._json("GET", "verify")

    async def fork(self, name: str) -> Json:
        """Makes a lasting copy of the world, and returns its room."""
        return await self._json("POST", "fork", {"name": name})

    async def delete(self) -> None:
        """Deletes the world."""
        await self.request("DELETE", "")

    async def snapshot(self) -> bytes:
        """The world's room as it is now, for `restore`."""
        return await self.request("GET", "snapshot")

    async def restore(self, name: str, snapshot: bytes) -> Json:
        """Makes a new world of a snapshot, and returns its room."""
        return await self._json("PUT", f"/v1/worlds/{segment(name)}/snapshot", snapshot)

    async def rooms(self) -> list[Json]:
        return list((await self._json("GET", "/v1/rooms"))["rooms"])

    async def create_room(self, kind: str, *, name: str | None = None, options: Json | None = None) -> Json:
        """Makes a throw-away room of one of the game's kinds, or as a fork of a world."""
        return await self._json("POST", "/v1/rooms", {"kind": kind, "name": name, "options": options})

    async def lock_room(self, room: str, locked: bool = True) -> Json:
        """Keeps matchmaking and guests out of a room, or lets them in again."""
        return await self._json("PUT", f"/v1/rooms/{segment(room)}/lock", {"locked": locked})

    async def stop_room(self, room: str) -> None:
        """Ends a throw-away room, or closes a world until it is next needed."""
        await self.request("POST", f"/v1/rooms/{segment(room)}/stop")

    async def move(self, players: Players, room: str, *, data: Any = None) -> Json:
        """Moves connected players to a room, all or none, and returns it. Its scripts get `data`."""
        body = {"players": _players(players), "data": data}
        return await self._json("POST", f"/v1/rooms/{segment(room)}/players", body)

    async def match(
        self, players: Players, kind: str, *, options: Json | None = None, data: Any = None
    ) -> Json:
        """Moves them to the fullest room of a kind that has space and those options, or to a new one."""
        body = {"players": _players(players), "kind": kind, "options": options, "data": data}
        return await self._json("POST", "/v1/match", body)

    async def leave(self, player: str, *, data: Any = None) -> Json:
        """Sends a player back to the game's start, and returns that room."""
        return await self._json("POST", f"/v1/players/{segment(player)}/leave", {"data": data})

    async def kick(self, player: str, reason: str | None = None) -> None:
        await self.request("POST", f"/v1/players/{segment(player)}/kick", {"reason": reason})

    def storage(self, player: str | None = None) -> Storage:
        """The stored values of a player, by their id, or else those of the game."""
        return Storage(self._http, player)

    async def analytics(
        self,
        *,
        since: Moment | None = None,
        until: Moment | None = None,
        name: str | None = None,
        by: str | None = None,
    ) -> Json:
        """The `funnels` and `totals` of what scripts have recorded, grouped `by` one breakdown field."""
        return await self._json("GET", "/v1/analytics", name=name, by=by, **_period(since, until))

    async def export_analytics(
        self,
        format: Literal["jsonl", "csv"],
        *,
        since: Moment | None = None,
        until: Moment | None = None,
        name: str | None = None,
    ) -> bytes:
        """A file of the single events."""
        return await self.request(
            "GET", "/v1/analytics/events", query={"format": format, "name": name, **_period(since, until)}
        )

    async def game(self) -> Json:
        """The `name`, `hash` and `content` of the live game, and the hashes of the `previous` ones."""
        return await self._json("GET", "/v1/game")

    async def try_game(self, packed: bytes, world: str | None = None) -> Json:
        """Runs a file from `worldd build` in a throw-away room, and returns that.

        `world` is a world to fork or a kind of room, and by default where that game starts.
        """
        return await self._json("POST", "/v1/game/try", packed, world=world)

    async def deploy_game(self, packed: bytes) -> Json:
        """Makes a file from `worldd build` the live game."""
        return await self._json("PUT", "/v1/game", packed)

    async def rollback_game(self) -> Json:
        return await self._json("POST", "/v1/game/rollback")

    async def assets(self, content: str) -> dict[str, str]:
        """The hash of each of a game's assets by its path, for the `content` of a `GameInfo`."""
        return dict(parse_object(await self.asset(content))["assets"])

    async def asset(self, hash: str) -> bytes:
        """The file that has a SHA-256."""
        data = await self.request("GET", f"/content/{segment(hash)}")
        # These may come from any cache on the way.
        if (found := hashlib.sha256(data).hexdigest()) != hash.lower():
            raise ProtocolError(f"the asset {hash} came with the hash {found}")
        return data

    async def request(
        self,
        method: str,
        path: str,
        body: Mapping[str, Any] | bytes | None = None,
        *,
        query: Mapping[str, Any] | None = None,
        key: str | None = None,
    ) -> bytes:
        """The body of any route's answer. A path with no slash at its start is under the world."""
        if not path.startswith("/"):
            path = f"/v1/worlds/{segment(self._world)}/{path}".removesuffix("/")
        if isinstance(body, Mapping):
            body = json.dumps(given(body), default=plain).encode()
        answer = await self._http.call(method, path, body, query=query, headers={"idempotency-key": key})
        return answer.content

    async def _json(self, method: str, path: str, body: Json | bytes | None = None, **query: Any) -> Json:
        return parse_object(await self.request(method, path, body, query=query))

    async def _edit(self, path: str, body: Json | None, key: str | None) -> EditResult:
        answer = parse_object(await self.request("POST", path, body, key=key))
        return EditResult(answer["edit"], answer["changed"], answer["skipped"])


def _text(cell: Point) -> str:
    return ",".join(map(str, to_cell(cell)))


def _body(corner: Point, opposite: Point) -> Json:
    return dict(zip(("min", "max"), to_box(corner, opposite), strict=True))


def _query(corner: Point, opposite: Point) -> Json:
    return {name: _text(cell) for name, cell in _body(corner, opposite).items()}


def _players(players: Players) -> list[str]:
    return [players] if isinstance(players, str) else list(players)


def _period(since: Moment | None, until: Moment | None) -> Json:
    ends = given({"since": since, "until": until})
    return {
        name: it if isinstance(it, str) else f"{it.astimezone(UTC):%Y-%m-%dT%H:%M:%S.%fZ}"
        for name, it in ends.items()
    }
