"""What a player says and hears."""

from dataclasses import dataclass

from . import _wire as wire
from . import events

MAX_CHAT_BYTES = 1024


@dataclass(frozen=True, slots=True)
class Span:
    """A run of plain text in one style."""

    text: str
    color: tuple[int, int, int] | None = None
    bold: bool = False
    italic: bool = False


@dataclass(frozen=True, slots=True)
class Completions:
    """The ways to go on with a slash command."""

    options: tuple[str, ...]
    """Each replaces what follows the text's last space, or else all of it."""
    usage: str
    """The command's usage line, or empty."""


def checked_text(text: str) -> str:
    """The server would refuse a longer one with a line of chat, which a program would hardly notice."""
    if not isinstance(text, str):
        raise TypeError(f"expected text, found {text!r:.60}")
    if (size := len(text.encode())) > MAX_CHAT_BYTES:
        raise ValueError(f"a message of {size} bytes is over the limit of {MAX_CHAT_BYTES}; split it")
    return text


def read_line(message: wire.ChatLine) -> events.ChatLine:
    return events.ChatLine(
        kind=wire.CHAT_KIND[message.kind] if message.kind < len(wire.CHAT_KIND) else "notice",
        spans=tuple(Span(it.text, it.color, it.bold, it.italic) for it in message.spans),
        player=message.player.hex() if message.player else None,
        name=message.name or "",
        to=message.to or "",
    )
