//! Logins, epochs, the order between channels, what to skip, and where the player is.

use worldd_motion::WalkState;
use worldd_protocol::Channel::{Chunks, Control, Datagram, Updates};
use worldd_protocol::records::OwnState;
use worldd_protocol::{MAX_SERVER_FRAME_BYTES, Refusal};

use super::*;
use crate::json::summary;

pub fn cases() -> Vec<Script> {
    [logins(), waiting(), skipping(), moving()].into_iter().flatten().collect()
}

fn logins() -> Vec<Script> {
    let case = |name| Script::new("login", name);
    let refused = |name, change: fn(&mut Welcome)| case(name).on(Control, welcome(change)).fails();
    let with = |name: &str, value: Json| {
        let mut fields = json!({"version": 1, "player": "03".repeat(16), "node": 1, "transform": "80048020ff0b0000",
            "schemas": "0000", "tick_rate": 60, "send_rate": 20, "max_view_radius": 8});
        fields[name] = value;
        fields
    };
    let malformed =
        |name, field, digits: &str| case(name).fields(Control, "Welcome", with(field, json!(digits))).fails();
    vec![
        case("a welcome places the player")
            .on(Control, welcome(|it| (it.rules.reach, it.rules.is_operator) = (f64::INFINITY, true)))
            .expect(json!({"player": [8.5, 65, 8.5], "view": null, "chunks": {}})),
        case("a welcome has unknown fields")
            .fields(Control, "Welcome", with("later_text", json!("more")))
            .expect(json!({"player": [1, 2, -3]})),
        case("the chunks channel overtakes the welcome")
            .on(Chunks, keys(0, &KEYS))
            .on(Chunks, view(HOME, 0, &[]))
            .on(Control, welcome(|_| {}))
            .expect(json!({"keys": KEYS, "view": {"center": HOME, "radius": 0, "missing": 1}})),
        case("a welcome in epoch 0").in_epoch(0).on(Control, welcome(|_| {})).fails(),
        refused("a version that was not offered", |it| it.version = 999),
        refused("a tick rate of 0", |it| it.rules.tick_rate = 0),
        refused("a send rate of 0", |it| it.rules.send_rate = 0),
        refused("an ambient level of 16", |it| it.ambient = Some(16)),
        malformed("a player id of 2 bytes", "player", "0303"),
        malformed("a transform that is cut short", "transform", "8004"),
        malformed("schemas that are cut short", "schemas", "01"),
        case("a table that does not start with air")
            .on(Control, welcome(|_| {}))
            .on(Chunks, keys(0, &["stone"]))
            .fails(),
    ]
}

fn waiting() -> Vec<Script> {
    let case = |name| Script::new("blocks", name);
    let (air, first) = (|| chunks(&[(HOME, 1, &[0, 0])]), |id| summary(|n| if n == 0 { id } else { 0 }));
    let set_first = |before, version, id| deltas(before, &[delta(HOME, version, &pairs(&[(0, id)]))]);
    let moved = || welcome(|it| it.transform = Transform::at([1.0, 70.0, 2.0]));
    vec![
        case("a delta waits for its chunk")
            .on(Updates, set_first(3, 1, 2))
            .expect(json!({"chunks": {}}))
            .on(Chunks, air())
            .expect(json!({"chunks": {"0,4,0": first(2)}})),
        case("a delta waits for its key, and holds up those behind it")
            .on(Chunks, air())
            .on(Updates, set_first(4, 1, 5))
            .on(Updates, set_first(3, 2, 3))
            .on(Control, ServerMessage::Pong(1))
            .expect(json!({"chunks": {"0,4,0": first(0)}}))
            .on(Chunks, keys(5, &["sand"]))
            .expect(json!({"chunks": {"0,4,0": first(3)}})),
        case("a new epoch starts from nothing")
            .on(Chunks, air())
            .in_epoch(2)
            .on(Chunks, keys(0, &["air", "sand"]))
            .on(Updates, set_first(3, 1, 1))
            .expect(json!({"keys": KEYS, "chunks": {"0,4,0": first(0)}}))
            .on(Control, moved())
            .expect(json!({"keys": ["air", "sand"], "view": null, "chunks": {}, "player": [1, 70, 2]}))
            .on(Chunks, view(HOME, 1, &[]))
            .on(Chunks, air())
            .expect(json!({"chunks": {"0,4,0": first(1)}})),
        case("frames of an older epoch are dropped, and not counted")
            .on(Updates, set_first(9, 1, 1))
            .in_epoch(5)
            .on(Control, moved())
            .in_epoch(1)
            .on(Chunks, air())
            .in_epoch(5)
            .on(Chunks, keys(0, &KEYS))
            .on(Chunks, view(HOME, 1, &[]))
            .on(Updates, set_first(3, 1, 2))
            .expect(json!({"chunks": {}}))
            .on(Chunks, air())
            .expect(json!({"chunks": {"0,4,0": first(2)}})),
        case("a welcome to another room, whose ids mean other blocks")
            .on(Chunks, air())
            .in_epoch(2)
            .on(Control, welcome(|it| it.room = "arena-7".into()))
            .fields(Control, "Environment", json!({"time": 16.5}))
            .fields(Control, "GameInfo", json!({"name": "Spleef", "content": "ab".repeat(32)}))
            .fields(Control, "ChatLine", json!({"spans": [{"text": "Dig!"}]}))
            .expect(json!({"view": null, "chunks": {}}))
            .on(Chunks, keys(0, &["air", "snow"]))
            .expect(json!({"keys": ["air", "snow"]})),
        case("a second welcome to the same epoch").on(Control, moved()).fails(),
        case("a frame of a later epoch on the control channel")
            .in_epoch(2)
            .on(Control, ServerMessage::Pong(1))
            .fails(),
        case("a length over the limit, with nothing after it")
            .bytes(Chunks, "a length", &(MAX_SERVER_FRAME_BYTES as u32 - 3).to_le_bytes())
            .fails(),
        case("a frame that is no FlatBuffer")
            .bytes(Updates, "noise", &bytes("08000000 ffffffff ffffffff"))
            .fails(),
        case("a datagram that is cut short")
            .bytes(Datagram, "Movement", &own(1, 0, [0.0; 3]).encode(1)[..40])
            .fails(),
    ]
}

fn skipping() -> Vec<Script> {
    let case = |name| Script::new("blocks", name);
    let (later, stone) = (json!({"later_number": 1, "later_text": "more"}), records(&[(HOME, 1, &[0, 1])]));
    let dig = |before| deltas(before, &[delta(HOME, 1, &pairs(&[(0, 0)]))]);
    let dug = json!({"chunks": {"0,4,0": summary(|n| u32::from(n > 0))}});
    let refusal = Refusal::new(200.into(), "a later cause");
    vec![
        case("unknown messages are skipped, and counted")
            .fields(Control, "Later", later.clone())
            .fields(Updates, "Later", later.clone())
            .fields(Datagram, "Later", later.clone())
            .on(Updates, dig(5))
            .fields(Chunks, "Later", later)
            .on(Chunks, ServerMessage::Unknown)
            .on(Chunks, chunks(&[(HOME, 1, &[0, 1])]))
            .expect(dug.clone()),
        case("unknown fields are ignored")
            .fields(Chunks, "Chunks", json!({"data": hex::encode(&stone), "later_text": "more"}))
            .expect(json!({"chunks": {"0,4,0": summary(|_| 1)}})),
        case("frames of an unknown grid are skipped, but wait")
            .on(Updates, ServerMessage::Chunks { grid: 7, data: stone, light: Bytes::new() })
            .on(
                Updates,
                ServerMessage::Deltas {
                    grid: 7,
                    chunk_frames_before: 3,
                    data: delta(HOME, 1, &pairs(&[(9, 2)])),
                    light: Bytes::new(),
                },
            )
            .on(Updates, dig(0))
            .expect(json!({"chunks": {}}))
            .on(Chunks, chunks(&[(HOME, 1, &[0, 1])]))
            .expect(dug),
        case("answers to nothing are ignored")
            .on(Control, ServerMessage::EditResult { request: 77, updates_before: 0, outcome: Err(refusal) })
            .on(Control, ServerMessage::Progress { request: 77, done: 1, total: 2 })
            .on(Control, ServerMessage::Pong(77))
            .fields(Control, "Completions", json!({"id": 77, "options": ["/help"]}))
            .expect(json!({"keys": KEYS})),
    ]
}

fn moving() -> Vec<Script> {
    let case = |name| Script::new("blocks", name);
    let teleport =
        |id, to: [f64; 3]| ServerMessage::Teleport { id, requested: false, transform: Transform::at(to) };
    let raw = |digits| ServerMessage::Movement { tick: 5, data: Bytes::new(), own: bytes(digits) };
    vec![
        case("a teleport")
            .on(Control, teleport(1, [-100.25, 3.0, 7.5]))
            .expect(json!({"player": [-100.25, 3, 7.5]})),
        case("a teleport has an unknown cause, and bytes after its transform")
            .fields(Control, "Teleport", json!({"id": 1, "cause": 200, "transform": "80048020ff0b0000eeee"}))
            .expect(json!({"player": [1, 2, -3]})),
        case("the player's state counts unless it is old")
            .on(Datagram, own(10, 0, [29_999_999.5, 64.0, -0.125]))
            .expect(json!({"player": [29_999_999.5, 64, -0.125]}))
            .on(Updates, own(9, 0, [1.0; 3]))
            .expect(json!({"player": [29_999_999.5, 64, -0.125]}))
            .on(Control, teleport(1, [2.0; 3]))
            .on(Datagram, own(11, 0, [3.0; 3]))
            .expect(json!({"player": [2, 2, 2]})),
        case("the player's state overtakes its teleport")
            .on(Datagram, own(10, 1, [2.0, 1.5, 2.0]))
            .on(Control, teleport(1, [2.0; 3]))
            .expect(json!({"player": [2, 1.5, 2]})),
        case("a state on a block, with bytes after it")
            .on(Updates, raw("00 00 e018 808008 808010 808018 000000 0040 0000 07 03 0010 000100 01 eeee"))
            .expect(json!({"player": [1, 2, 3]})),
        case("datagrams of other epochs and messages are dropped")
            .on(Datagram, teleport(1, [2.0; 3]))
            .in_epoch(2)
            .on(Datagram, own(10, 0, [1.0; 3]))
            .in_epoch(0)
            .on(Datagram, own(10, 0, [1.0; 3]))
            .expect(json!({"player": [8.5, 65, 8.5]})),
        case("a state that is cut short").on(Updates, raw("00 00 0000 00")).fails(),
        case("a state with an unknown stance")
            .on(Updates, raw("00 00 0700 000000 000000 0000 0000 00"))
            .fails(),
        case("a state that is too fast")
            .on(Updates, raw("00 00 0000 000000 8080801000 00 0000 0000 00"))
            .fails(),
        case("a command that was never sent")
            .on(Updates, raw("e807 00 0000 000000 000000 0000 0000 00"))
            .fails(),
        case("a border that is no number")
            .on(Control, ServerMessage::Bounds(Bounds { border: f64::NAN, lowest: 0.0 }))
            .fails(),
    ]
}

fn own(tick: u64, teleports: u32, at: [f64; 3]) -> ServerMessage {
    let mut own = Vec::new();
    OwnState { executed: 0, teleports, state: WalkState::new(Transform::at(at)) }.put(&mut own);
    ServerMessage::Movement { tick, data: Bytes::new(), own: own.into() }
}
