"""The durable values of a game or of a player, over HTTP."""

import json
import re
from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import Any

from ._errors import HttpError, ProtocolError
from ._http import Http, parse_object, segment
from ._json import plain

_KEY = re.compile(r"[A-Za-z0-9_/:.-]{1,128}")
_PAGE_ENTRIES = 100


@dataclass(frozen=True, slots=True)
class Entry:
    """A stored value."""

    key: str
    value: Any
    version: int
    """It changes with each write."""


class Storage:
    """JSON values by key, from `Api.storage`.

    A write with a `version` applies only if that is still the key's, and otherwise raises an `HttpError` with
    the code "version_conflict".
    """

    def __init__(self, http: Http, player: str | None) -> None:
        self._http = http
        self._path = "/v1/storage/project" if player is None else f"/v1/storage/players/{segment(player)}"

    async def get(self, key: str) -> Entry | None:
        try:
            answer = await self._http.call("GET", self._place(key))
        except HttpError as error:
            if error.code == "not_found":
                return None
            raise
        try:
            return Entry(key, json.loads(answer.content), int(answer.headers["etag"].strip('W/"')))
        except (ValueError, KeyError):
            raise ProtocolError(f"the value of {key} is not JSON, or has no version") from None

    async def set(self, key: str, value: Any, *, version: int | None = None) -> int:
        """Returns the new version. A `version` of 0 asks that the key does not exist yet."""
        # The limit is on bytes, so none go on spaces or escapes.
        text = json.dumps(value, default=plain, allow_nan=False, ensure_ascii=False, separators=(",", ":"))
        condition = {"if-none-match": "*"} if version == 0 else _if_match(version)
        answer = await self._http.call("PUT", self._place(key), text.encode(), headers=condition)
        return int(parse_object(answer.content)["version"])

    async def delete(self, key: str, *, version: int | None = None) -> None:
        await self._http.call("DELETE", self._place(key), headers=_if_match(version))

    async def entries(self, prefix: str = "") -> AsyncIterator[Entry]:
        """Those whose keys start with a prefix, in the keys' order. It fetches a page at a time."""
        query: dict[str, Any] = {"prefix": prefix, "limit": _PAGE_ENTRIES}
        while True:
            page = parse_object((await self._http.call("GET", self._path, query=query)).content)
            for entry in page["entries"]:
                yield Entry(entry["key"], entry["value"], entry["version"])
            if page["cursor"] is None:
                return
            query["cursor"] = page["cursor"]

    def _place(self, key: str) -> str:
        if not _KEY.fullmatch(key):
            raise ValueError(f"{key!r:.140} is not a key: give 1 to 128 of A-Z, a-z, 0-9 and _/:.-")
        return f"{self._path}/{segment(key)}"


def _if_match(version: int | None) -> dict[str, str]:
    return {} if version is None else {"if-match": f'"{version:d}"'}
