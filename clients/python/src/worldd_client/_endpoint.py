"""Where a daemon is, and who a player is."""

import hashlib
import json
import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from ._errors import Closed

_ADDRESS = re.compile(r"\[?(.+?)\]?:(\d{1,5})")


@dataclass(frozen=True, slots=True)
class Endpoint:
    """How to reach a daemon. `worldd serve` prints the first three."""

    quic: str
    """The address for players, as `host:port`."""
    cert_sha256: str
    """The hash of the only certificate to accept, in hexadecimal."""
    http: str = ""
    """The URL of the HTTP API."""
    admin_token: str = field(default="", repr=False)

    def __post_init__(self) -> None:
        host_and_port(self.quic)
        if not re.fullmatch(r"[0-9a-fA-F]{64}", self.cert_sha256):
            raise ValueError(f"{self.cert_sha256!r} is not a certificate's hash: give 64 hexadecimal digits")

    @classmethod
    def read(cls, data_dir: str | os.PathLike[str]) -> "Endpoint":
        """That of the daemon which runs on a data folder of this machine."""
        path = Path(data_dir, "endpoint.json")
        try:
            found = json.loads(path.read_bytes())
            return cls(found["quic"], found["cert_sha256"], found["http"], found["admin_token"])
        except (OSError, ValueError, KeyError, TypeError) as error:
            cause = error.strerror if isinstance(error, OSError) else "it is malformed"
            hint = "is `worldd serve` running on that folder?"
            raise Closed("network", f"can't read {path}: {cause}; {hint}") from error


Server = Endpoint | str | os.PathLike[str]
"""An endpoint, or the data folder of a daemon on this machine."""


class Identity:
    """A player's key. Keep its `secret` to be the same player next time."""

    def __init__(self, secret: bytes | None = None) -> None:
        if secret is not None and len(secret) != 32:
            raise ValueError(f"a secret has 32 bytes, not {len(secret)}")
        self._key = Ed25519PrivateKey.from_private_bytes(secret or os.urandom(32))

    @property
    def secret(self) -> bytes:
        return self._key.private_bytes_raw()

    @property
    def public_key(self) -> bytes:
        return self._key.public_key().public_bytes_raw()

    @property
    def player(self) -> str:
        """The id by which worlds know the player, in hexadecimal."""
        return hashlib.sha256(self.public_key).hexdigest()[:32]

    def _prove(self, binding: bytes, nonce: bytes) -> bytes:
        return self._key.sign(b"worldd login 1" + binding + nonce)

    def __repr__(self) -> str:
        return f"<Identity of {self.player}>"


def locate(server: Server) -> Endpoint:
    return server if isinstance(server, Endpoint) else Endpoint.read(server)


def host_and_port(address: str) -> tuple[str, int]:
    found = _ADDRESS.fullmatch(address)
    if not found or "/" in address or not 0 < int(found[2]) < 65536:
        raise ValueError(f"{address!r} is not an address: give host:port")
    return found[1], int(found[2])
