"""The messages of the protocol. tools/generate.py made this from wire.fbs, so do not edit it."""

# fmt: off
from dataclasses import dataclass
from typing import Any


@dataclass(slots=True, kw_only=True)
class Hello:
    min_version: int = 0
    max_version: int = 0
    capabilities: int = 0
    world: str | None = None
    name: str | None = None
    view_radius: int = 0
    public_key: bytes
    token: str | None = None
    tables: bytes | None = None
    ticket: str | None = None


@dataclass(slots=True, kw_only=True)
class Proof:
    signature: bytes


@dataclass(slots=True, kw_only=True)
class Move:
    sequence: int = 0
    teleport: int = 0
    transform: bytes


@dataclass(slots=True, kw_only=True)
class Steps:
    first: int = 0
    commands: bytes


@dataclass(slots=True, kw_only=True)
class Write:
    node: int = 0
    trait_index: int = 0
    field: int = 0
    value: bytes


@dataclass(slots=True, kw_only=True)
class Command:
    index: int = 0
    data: bytes
    seen_tick: float = 0.0


@dataclass(slots=True, kw_only=True)
class CellWrite:
    x: int = 0
    y: int = 0
    z: int = 0
    block: str


@dataclass(slots=True, kw_only=True)
class Edit:
    request: int = 0
    cells: list[CellWrite]
    grid: int = 0


@dataclass(slots=True, kw_only=True)
class Place:
    request: int = 0
    against: tuple[Any, ...]
    face: int = 0
    upper_half: bool = False
    yaw: float = 0.0
    block: str | None = None
    grid: int = 0


@dataclass(slots=True, kw_only=True)
class UseBlock:
    request: int = 0
    at: tuple[Any, ...]
    grid: int = 0


@dataclass(slots=True, kw_only=True)
class UseNode:
    request: int = 0
    node: int = 0


@dataclass(slots=True, kw_only=True)
class Bulk:
    request: int = 0
    json: str


@dataclass(slots=True, kw_only=True)
class CopyBox:
    request: int = 0
    min: tuple[Any, ...]
    max: tuple[Any, ...]


@dataclass(slots=True, kw_only=True)
class Undo:
    request: int = 0


@dataclass(slots=True, kw_only=True)
class Redo:
    request: int = 0


@dataclass(slots=True, kw_only=True)
class Cancel:
    request: int = 0


@dataclass(slots=True, kw_only=True)
class Hold:
    block: str


@dataclass(slots=True, kw_only=True)
class FetchTiles:
    hashes: list[tuple[Any, ...]]


@dataclass(slots=True, kw_only=True)
class TeleportRequest:
    transform: bytes


@dataclass(slots=True, kw_only=True)
class SetViewRadius:
    radius: int = 0


@dataclass(slots=True, kw_only=True)
class Ping:
    id: int = 0


@dataclass(slots=True, kw_only=True)
class Say:
    text: str


@dataclass(slots=True, kw_only=True)
class Complete:
    id: int = 0
    text: str


@dataclass(slots=True, kw_only=True)
class Missing:
    chunks: bytes


@dataclass(slots=True, kw_only=True)
class SetHorizon:
    distance: int = 0


@dataclass(slots=True, kw_only=True)
class Challenge:
    nonce: bytes


@dataclass(slots=True, kw_only=True)
class Welcome:
    version: int = 0
    capabilities: int = 0
    player: bytes
    node: int = 0
    transform: bytes
    schemas: bytes
    tick_rate: int = 0
    send_rate: int = 0
    max_view_radius: int = 0
    max_speed: float = 0.0
    reach: float = 0.0
    cells_per_second: int = 0
    max_edit_cells: int = 0
    max_pending_edits: int = 0
    bulk_edits: bool = False
    undo: bool = False
    ambient: int | None = None
    trusted_moves: bool = False
    is_operator: bool = False
    room: str | None = None
    max_horizon: int = 0


@dataclass(slots=True, kw_only=True)
class Teleport:
    id: int = 0
    cause: int = 0
    transform: bytes


@dataclass(slots=True, kw_only=True)
class TeleportRefused:
    refusal: int = 0
    reason: str | None = None


@dataclass(slots=True, kw_only=True)
class EditResult:
    request: int = 0
    edit: int = 0
    changed: int = 0
    updates_before: int = 0
    refusal: int = 0
    reason: str | None = None
    skipped: int = 0


@dataclass(slots=True, kw_only=True)
class Progress:
    request: int = 0
    done: int = 0
    total: int = 0


@dataclass(slots=True, kw_only=True)
class Quad:
    corners: list[tuple[Any, ...]]
    tile: tuple[Any, ...]
    tint: tuple[Any, ...]
    frame_millis: int = 0
    cull: int | None = None


@dataclass(slots=True, kw_only=True)
class BlockState:
    mode: int = 0
    hiding: int = 0
    covers: int = 0
    quads: list[Quad]
    collision: list[tuple[Any, ...]]
    selection: list[tuple[Any, ...]]
    emission: tuple[Any, ...]
    opacity: int = 0
    friction: float = 0.0
    bounce: float = 0.0
    climbable: bool = False
    liquid: bool = False
    usable: bool = False
    replaceable: bool = False
    step_sound: str
    place_sound: str
    dig_sound: str
    color: tuple[Any, ...]
    placeholder: bool = False


@dataclass(slots=True, kw_only=True)
class Blocks:
    first: int = 0
    keys: list[str]
    definitions: list[BlockState] | None = None


@dataclass(slots=True, kw_only=True)
class Tile:
    hash: tuple[Any, ...]
    pixels: bytes


@dataclass(slots=True, kw_only=True)
class Tiles:
    tiles: list[Tile]


@dataclass(slots=True, kw_only=True)
class View:
    x: int = 0
    y: int = 0
    z: int = 0
    radius: int = 0
    unload: bytes


@dataclass(slots=True, kw_only=True)
class Chunks:
    data: bytes
    light: bytes | None = None
    grid: int = 0


@dataclass(slots=True, kw_only=True)
class Deltas:
    chunk_frames_before: int = 0
    data: bytes
    light: bytes | None = None
    grid: int = 0


@dataclass(slots=True, kw_only=True)
class Nodes:
    tick: int = 0
    data: bytes


@dataclass(slots=True, kw_only=True)
class Movement:
    tick: int = 0
    data: bytes
    own: bytes | None = None


@dataclass(slots=True, kw_only=True)
class WriteRefused:
    node: int = 0
    trait_index: int = 0
    field: int = 0
    refusal: int = 0
    reason: str | None = None


@dataclass(slots=True, kw_only=True)
class CommandRefused:
    index: int = 0
    refusal: int = 0
    reason: str | None = None


@dataclass(slots=True, kw_only=True)
class Bounds:
    border: float = 0.0
    lowest: float = 0.0


@dataclass(slots=True, kw_only=True)
class Pong:
    id: int = 0


@dataclass(slots=True, kw_only=True)
class Span:
    text: str
    color: tuple[Any, ...] | None = None
    bold: bool = False
    italic: bool = False


@dataclass(slots=True, kw_only=True)
class ChatLine:
    kind: int = 0
    player: bytes | None = None
    name: str | None = None
    to: str | None = None
    spans: list[Span]


@dataclass(slots=True, kw_only=True)
class Completions:
    id: int = 0
    options: list[str]
    usage: str | None = None


@dataclass(slots=True, kw_only=True)
class Environment:
    time: float = 0.0
    day_seconds: float = 0.0
    sky: tuple[Any, ...] | None = None
    fog: tuple[Any, ...] | None = None
    fog_distance: float = 0.0
    sun: tuple[Any, ...] | None = None
    sun_bearing: float = 0.0


@dataclass(slots=True, kw_only=True)
class GameInfo:
    name: str
    content: str


@dataclass(slots=True, kw_only=True)
class ScriptFault:
    file: str | None = None
    line: int = 0
    message: str | None = None
    stack: str | None = None


@dataclass(slots=True, kw_only=True)
class Compressed:
    size: int = 0
    data: bytes
    hash: bytes | None = None


@dataclass(slots=True, kw_only=True)
class Horizon:
    patches: bytes


@dataclass(slots=True, kw_only=True)
class Host:
    name: str | None = None
    quic: str
    http: str
    certificate: bytes


@dataclass(slots=True, kw_only=True)
class Hosts:
    hosts: list[Host]


@dataclass(slots=True, kw_only=True)
class Redirect:
    host: Host
    room: str
    ticket: str


CLOSE_CODE: tuple[str, ...] = (
    "goodbye",
    "protocol",
    "version",
    "denied",
    "no_world",
    "full",
    "replaced",
    "stopping",
    "timeout",
    "failed",
    "kicked",
    "moved",
)

REFUSAL_CODE: tuple[str, ...] = (
    "none",
    "denied",
    "reach",
    "rate",
    "bounds",
    "block",
    "too_large",
    "busy",
    "damaged",
    "invalid",
    "cancelled",
    "nothing",
    "vetoed",
    "occupied",
)

TELEPORT_CAUSE: tuple[str, ...] = (
    "requested",
    "corrected",
)

FACE: tuple[str, ...] = (
    "west",
    "east",
    "down",
    "up",
    "north",
    "south",
)

DRAW_MODE: tuple[str, ...] = (
    "invisible",
    "opaque",
    "cutout",
    "translucent",
)

HIDING: tuple[str, ...] = (
    "never",
    "same",
    "all",
)

CHAT_KIND: tuple[str, ...] = (
    "notice",
    "room",
    "team",
    "private",
    "error",
)

CLIENT_MESSAGE: tuple[type[Any], ...] = (
    Hello,
    Proof,
    Move,
    Edit,
    TeleportRequest,
    SetViewRadius,
    Place,
    UseBlock,
    UseNode,
    Bulk,
    CopyBox,
    Undo,
    Redo,
    Cancel,
    Hold,
    FetchTiles,
    Steps,
    Write,
    Command,
    Ping,
    Say,
    Complete,
    Missing,
    SetHorizon,
)

SERVER_MESSAGE: tuple[type[Any], ...] = (
    Challenge,
    Welcome,
    Teleport,
    TeleportRefused,
    EditResult,
    Blocks,
    View,
    Chunks,
    Deltas,
    Nodes,
    Movement,
    Progress,
    Tiles,
    Command,
    WriteRefused,
    CommandRefused,
    Bounds,
    Pong,
    ChatLine,
    Completions,
    Environment,
    GameInfo,
    ScriptFault,
    Compressed,
    Horizon,
    Hosts,
    Redirect,
)

# Each field's name, form, `struct` format or table, and default. A required one has `...`.
LAYOUTS: dict[type[Any], tuple[tuple[str, str, Any, Any], ...]] = {
    Hello: (
        ("min_version", "scalar", "<H", 0),
        ("max_version", "scalar", "<H", 0),
        ("capabilities", "scalar", "<I", 0),
        ("world", "text", None, None),
        ("name", "text", None, None),
        ("view_radius", "scalar", "<B", 0),
        ("public_key", "bytes", None, ...),
        ("token", "text", None, None),
        ("tables", "bytes", None, None),
        ("ticket", "text", None, None),
    ),
    Proof: (
        ("signature", "bytes", None, ...),
    ),
    Move: (
        ("sequence", "scalar", "<Q", 0),
        ("teleport", "scalar", "<I", 0),
        ("transform", "bytes", None, ...),
    ),
    Steps: (
        ("first", "scalar", "<Q", 0),
        ("commands", "bytes", None, ...),
    ),
    Write: (
        ("node", "scalar", "<Q", 0),
        ("trait_index", "scalar", "<B", 0),
        ("field", "scalar", "<B", 0),
        ("value", "bytes", None, ...),
    ),
    Command: (
        ("index", "scalar", "<B", 0),
        ("data", "bytes", None, ...),
        ("seen_tick", "scalar", "<d", 0.0),
    ),
    CellWrite: (
        ("x", "scalar", "<i", 0),
        ("y", "scalar", "<i", 0),
        ("z", "scalar", "<i", 0),
        ("block", "text", None, ...),
    ),
    Edit: (
        ("request", "scalar", "<Q", 0),
        ("cells", "tables", CellWrite, ...),
        ("grid", "scalar", "<Q", 0),
    ),
    Place: (
        ("request", "scalar", "<Q", 0),
        ("against", "struct", "<iii", ...),
        ("face", "scalar", "<B", 0),
        ("upper_half", "scalar", "<?", False),
        ("yaw", "scalar", "<d", 0.0),
        ("block", "text", None, None),
        ("grid", "scalar", "<Q", 0),
    ),
    UseBlock: (
        ("request", "scalar", "<Q", 0),
        ("at", "struct", "<iii", ...),
        ("grid", "scalar", "<Q", 0),
    ),
    UseNode: (
        ("request", "scalar", "<Q", 0),
        ("node", "scalar", "<Q", 0),
    ),
    Bulk: (
        ("request", "scalar", "<Q", 0),
        ("json", "text", None, ...),
    ),
    CopyBox: (
        ("request", "scalar", "<Q", 0),
        ("min", "struct", "<iii", ...),
        ("max", "struct", "<iii", ...),
    ),
    Undo: (
        ("request", "scalar", "<Q", 0),
    ),
    Redo: (
        ("request", "scalar", "<Q", 0),
    ),
    Cancel: (
        ("request", "scalar", "<Q", 0),
    ),
    Hold: (
        ("block", "text", None, ...),
    ),
    FetchTiles: (
        ("hashes", "structs", "<16s", ...),
    ),
    TeleportRequest: (
        ("transform", "bytes", None, ...),
    ),
    SetViewRadius: (
        ("radius", "scalar", "<B", 0),
    ),
    Ping: (
        ("id", "scalar", "<I", 0),
    ),
    Say: (
        ("text", "text", None, ...),
    ),
    Complete: (
        ("id", "scalar", "<I", 0),
        ("text", "text", None, ...),
    ),
    Missing: (
        ("chunks", "bytes", None, ...),
    ),
    SetHorizon: (
        ("distance", "scalar", "<H", 0),
    ),
    Challenge: (
        ("nonce", "bytes", None, ...),
    ),
    Welcome: (
        ("version", "scalar", "<H", 0),
        ("capabilities", "scalar", "<I", 0),
        ("player", "bytes", None, ...),
        ("node", "scalar", "<Q", 0),
        ("transform", "bytes", None, ...),
        ("schemas", "bytes", None, ...),
        ("tick_rate", "scalar", "<H", 0),
        ("send_rate", "scalar", "<H", 0),
        ("max_view_radius", "scalar", "<B", 0),
        ("max_speed", "scalar", "<d", 0.0),
        ("reach", "scalar", "<d", 0.0),
        ("cells_per_second", "scalar", "<I", 0),
        ("max_edit_cells", "scalar", "<I", 0),
        ("max_pending_edits", "scalar", "<I", 0),
        ("bulk_edits", "scalar", "<?", False),
        ("undo", "scalar", "<?", False),
        ("ambient", "scalar", "<B", None),
        ("trusted_moves", "scalar", "<?", False),
        ("is_operator", "scalar", "<?", False),
        ("room", "text", None, None),
        ("max_horizon", "scalar", "<H", 0),
    ),
    Teleport: (
        ("id", "scalar", "<I", 0),
        ("cause", "scalar", "<B", 0),
        ("transform", "bytes", None, ...),
    ),
    TeleportRefused: (
        ("refusal", "scalar", "<B", 0),
        ("reason", "text", None, None),
    ),
    EditResult: (
        ("request", "scalar", "<Q", 0),
        ("edit", "scalar", "<Q", 0),
        ("changed", "scalar", "<Q", 0),
        ("updates_before", "scalar", "<Q", 0),
        ("refusal", "scalar", "<B", 0),
        ("reason", "text", None, None),
        ("skipped", "scalar", "<Q", 0),
    ),
    Progress: (
        ("request", "scalar", "<Q", 0),
        ("done", "scalar", "<Q", 0),
        ("total", "scalar", "<Q", 0),
    ),
    Quad: (
        ("corners", "structs", "<fffff", ...),
        ("tile", "struct", "<16s", ...),
        ("tint", "struct", "<BBB", ...),
        ("frame_millis", "scalar", "<H", 0),
        ("cull", "scalar", "<B", None),
    ),
    BlockState: (
        ("mode", "scalar", "<B", 0),
        ("hiding", "scalar", "<B", 0),
        ("covers", "scalar", "<B", 0),
        ("quads", "tables", Quad, ...),
        ("collision", "structs", "<ffffff", ...),
        ("selection", "structs", "<ffffff", ...),
        ("emission", "struct", "<BBB", ...),
        ("opacity", "scalar", "<B", 0),
        ("friction", "scalar", "<f", 0.0),
        ("bounce", "scalar", "<f", 0.0),
        ("climbable", "scalar", "<?", False),
        ("liquid", "scalar", "<?", False),
        ("usable", "scalar", "<?", False),
        ("replaceable", "scalar", "<?", False),
        ("step_sound", "text", None, ...),
        ("place_sound", "text", None, ...),
        ("dig_sound", "text", None, ...),
        ("color", "struct", "<BBB", ...),
        ("placeholder", "scalar", "<?", False),
    ),
    Blocks: (
        ("first", "scalar", "<I", 0),
        ("keys", "texts", None, ...),
        ("definitions", "tables", BlockState, None),
    ),
    Tile: (
        ("hash", "struct", "<16s", ...),
        ("pixels", "bytes", None, ...),
    ),
    Tiles: (
        ("tiles", "tables", Tile, ...),
    ),
    View: (
        ("x", "scalar", "<i", 0),
        ("y", "scalar", "<i", 0),
        ("z", "scalar", "<i", 0),
        ("radius", "scalar", "<B", 0),
        ("unload", "bytes", None, ...),
    ),
    Chunks: (
        ("data", "bytes", None, ...),
        ("light", "bytes", None, None),
        ("grid", "scalar", "<Q", 0),
    ),
    Deltas: (
        ("chunk_frames_before", "scalar", "<Q", 0),
        ("data", "bytes", None, ...),
        ("light", "bytes", None, None),
        ("grid", "scalar", "<Q", 0),
    ),
    Nodes: (
        ("tick", "scalar", "<Q", 0),
        ("data", "bytes", None, ...),
    ),
    Movement: (
        ("tick", "scalar", "<Q", 0),
        ("data", "bytes", None, ...),
        ("own", "bytes", None, None),
    ),
    WriteRefused: (
        ("node", "scalar", "<Q", 0),
        ("trait_index", "scalar", "<B", 0),
        ("field", "scalar", "<B", 0),
        ("refusal", "scalar", "<B", 0),
        ("reason", "text", None, None),
    ),
    CommandRefused: (
        ("index", "scalar", "<B", 0),
        ("refusal", "scalar", "<B", 0),
        ("reason", "text", None, None),
    ),
    Bounds: (
        ("border", "scalar", "<d", 0.0),
        ("lowest", "scalar", "<d", 0.0),
    ),
    Pong: (
        ("id", "scalar", "<I", 0),
    ),
    Span: (
        ("text", "text", None, ...),
        ("color", "struct", "<BBB", None),
        ("bold", "scalar", "<?", False),
        ("italic", "scalar", "<?", False),
    ),
    ChatLine: (
        ("kind", "scalar", "<B", 0),
        ("player", "bytes", None, None),
        ("name", "text", None, None),
        ("to", "text", None, None),
        ("spans", "tables", Span, ...),
    ),
    Completions: (
        ("id", "scalar", "<I", 0),
        ("options", "texts", None, ...),
        ("usage", "text", None, None),
    ),
    Environment: (
        ("time", "scalar", "<d", 0.0),
        ("day_seconds", "scalar", "<d", 0.0),
        ("sky", "struct", "<BBB", None),
        ("fog", "struct", "<BBB", None),
        ("fog_distance", "scalar", "<d", 0.0),
        ("sun", "struct", "<BBB", None),
        ("sun_bearing", "scalar", "<d", 0.0),
    ),
    GameInfo: (
        ("name", "text", None, ...),
        ("content", "text", None, ...),
    ),
    ScriptFault: (
        ("file", "text", None, None),
        ("line", "scalar", "<I", 0),
        ("message", "text", None, None),
        ("stack", "text", None, None),
    ),
    Compressed: (
        ("size", "scalar", "<I", 0),
        ("data", "bytes", None, ...),
        ("hash", "bytes", None, None),
    ),
    Horizon: (
        ("patches", "bytes", None, ...),
    ),
    Host: (
        ("name", "text", None, None),
        ("quic", "text", None, ...),
        ("http", "text", None, ...),
        ("certificate", "bytes", None, ...),
    ),
    Hosts: (
        ("hosts", "tables", Host, ...),
    ),
    Redirect: (
        ("host", "table", Host, ...),
        ("room", "text", None, ...),
        ("ticket", "text", None, ...),
    ),
}
