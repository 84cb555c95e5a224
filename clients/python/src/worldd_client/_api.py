"""The operator's HTTP API."""

import json
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Literal, Self
from urllib.parse import quote

from ._endpoint import Server, locate
from ._errors import Closed, HttpError, ProtocolError
from ._json import Ops, op_list, plain
from ._requests import EditResult
from ._space import Point, to_box, to_cell

if TYPE_CHECKING:
    import httpx

Json = dict[str, Any]
Box = tuple[Point, Point]

_CONNECT_SECONDS = 10


class Api:
    """One world's part of the HTTP API, which needs no player and no view. `async with` closes it.

    `server` is the data folder of a daemon on this machine, or an `Endpoint` with `http` and `admin_token`.
    A call waits as long as the work takes, so bound it with `asyncio.timeout`. An edit that is repeated with
    the same `key` gets its first answer.
    """

    def __init__(self, server: Server, world: str = "main") -> None:
        # It takes a tenth of a second, which a bot that never calls the API is spared.
        import httpx

        endpoint = locate(server)
        if not endpoint.http or not endpoint.admin_token:
            raise ValueError("the HTTP API needs an endpoint with http and admin_token")
        self._world = f"/v1/worlds/{quote(world, safe='')}"
        self._http = httpx.AsyncClient(
            base_url=endpoint.http,
            headers={"authorization": f"Bearer {endpoint.admin_token}"},
            timeout=httpx.Timeout(None, connect=_CONNECT_SECONDS),
            # A proxy from the environment would be shown the token.
            trust_env=False,
        )

    async def close(self) -> None:
        await self._http.aclose()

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
        return await self.request("GET", f"/v1/tiles/{quote(hash, safe='')}")

    async def pregen(self, corner: Point, opposite: Point) -> Json:
        return await self._json("POST", "pregen", _body(corner, opposite))

    async def verify(self) -> Json:
        return await self._json("GET", "verify")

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
        import httpx

        if not path.startswith("/"):
            path = f"{self._world}/{path}".removesuffix("/")
        if isinstance(body, Mapping):
            body = json.dumps(_given(body), default=plain).encode()
        headers = _given({"idempotency-key": key})
        try:
            answer = await self._http.request(
                method, path, content=body, params=_given(query or {}), headers=headers
            )
        except httpx.RequestError as error:
            raise Closed("network", f"no answer from {self._http.base_url}: {error!r}") from error
        if not answer.is_success:
            raise _failure(answer)
        return answer.content

    async def _json(self, method: str, path: str, body: Json | bytes | None = None, **query: Any) -> Json:
        return _parse(await self.request(method, path, body, query=query))

    async def _edit(self, path: str, body: Json | None, key: str | None) -> EditResult:
        answer = _parse(await self.request("POST", path, body, key=key))
        return EditResult(answer["edit"], answer["changed"], answer["skipped"])


def _given(fields: Mapping[str, Any]) -> Json:
    return {name: value for name, value in fields.items() if value is not None}


def _text(cell: Point) -> str:
    return ",".join(map(str, to_cell(cell)))


def _body(corner: Point, opposite: Point) -> Json:
    return dict(zip(("min", "max"), to_box(corner, opposite), strict=True))


def _query(corner: Point, opposite: Point) -> Json:
    return {name: _text(cell) for name, cell in _body(corner, opposite).items()}


def _parse(body: bytes) -> Json:
    try:
        return {**json.loads(body)}
    except (ValueError, TypeError):
        raise ProtocolError(f"an answer is not a JSON object: {body[:60]!r}") from None


def _failure(answer: "httpx.Response") -> HttpError:
    try:
        error = answer.json()["error"]
        return HttpError(error["code"], error["message"], answer.status_code)
    except (ValueError, KeyError, TypeError):
        return HttpError(str(answer.status_code), answer.reason_phrase, answer.status_code)
