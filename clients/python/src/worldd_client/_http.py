"""Carries calls to the HTTP port, and turns its failures into errors."""

import json
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from ._endpoint import Endpoint
from ._errors import Closed, HttpError, ProtocolError

if TYPE_CHECKING:
    import httpx

Json = dict[str, Any]

_CONNECT_SECONDS = 10


class Http:
    def __init__(self, endpoint: Endpoint) -> None:
        # It takes a tenth of a second, which a bot that never calls the API is spared.
        import httpx

        if not endpoint.http:
            raise ValueError("the HTTP API needs an endpoint with http")
        self._client = httpx.AsyncClient(
            base_url=endpoint.http,
            headers={"authorization": f"Bearer {endpoint.admin_token}"} if endpoint.admin_token else None,
            timeout=httpx.Timeout(None, connect=_CONNECT_SECONDS),
            # A proxy from the environment would be shown the token.
            trust_env=False,
        )

    async def close(self) -> None:
        await self._client.aclose()

    async def call(
        self,
        method: str,
        path: str,
        body: bytes | None = None,
        *,
        query: Mapping[str, Any] | None = None,
        headers: Mapping[str, str | None] | None = None,
    ) -> "httpx.Response":
        """Parameters and headers that are `None` are left out."""
        import httpx

        try:
            answer = await self._client.request(
                method, path, content=body, params=given(query or {}), headers=given(headers or {})
            )
        except httpx.RequestError as error:
            raise Closed("network", f"no answer from {self._client.base_url}: {error!r}") from error
        if not answer.is_success:
            raise _failure(answer)
        return answer


def segment(text: str) -> str:
    """A name as one part of a path. Dots are escaped too, or `..` would lead to another route."""
    return quote(text, safe="").replace(".", "%2E")


def given(fields: Mapping[str, Any]) -> Json:
    return {name: value for name, value in fields.items() if value is not None}


def parse_object(body: bytes) -> Json:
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
