//! `messages.json`. Each case gives a message both as fields and in Rust, and its frame must decode to the latter.

mod client;
mod room;
mod server;

use bytes::Bytes;
use serde_json::{Value as Json, json};
use worldd_protocol::{CertHash, ClientMessage, Frame, Identity, ServerMessage};

pub use self::server::definition;
use crate::builder::{CLIENT, SERVER, Schema};

/// A case's name, its epoch, its fields and its meaning. The name starts with that of the table.
type Case<M> = (&'static str, u32, Json, M);

pub fn file() -> Json {
    let (present, later) = (Schema::present(), Schema::later());
    let case = |name: &str, epoch: u32, fields: &Json, frame: &[u8]| {
        let table = Some(table_of(name)).filter(|table| present.tables.contains_key(table));
        let fields = table.map(|table| present.complete(table, fields));
        json!({"name": name, "epoch": epoch, "message": table, "fields": fields, "frame": hex::encode(frame)})
    };
    let client = client::cases().into_iter().map(|(name, epoch, fields, message)| {
        let frame = present.frame(CLIENT, epoch, table_of(name), &fields);
        assert_eq!(ClientMessage::decode(&frame), Ok(Frame { epoch, message }), "{name}");
        case(name, epoch, &fields, &frame)
    });
    let server = [
        (&present, server::cases()),
        (&present, room::cases()),
        (&later, server::later_cases()),
        (&later, room::later_cases()),
    ];
    let server = server.into_iter().flat_map(|(schema, cases)| {
        cases.into_iter().map(move |(name, epoch, fields, message)| {
            let frame = schema.frame(SERVER, epoch, table_of(name), &fields);
            assert_eq!(ServerMessage::decode(&frame), Ok(Frame { epoch, message }), "{name}");
            case(name, epoch, &fields, &frame)
        })
    });
    let invalid = invalid(&present).into_iter().map(|(name, frame)| {
        assert!(ServerMessage::decode(&frame).is_err(), "{name}");
        json!({"name": name, "frame": hex::encode(frame)})
    });
    json!({
        "client": Json::from_iter(client),
        "server": Json::from_iter(server),
        "invalid": Json::from_iter(invalid),
        "logins": logins(),
    })
}

/// The tables that a side's cases are of.
pub fn tables(side: &str) -> Vec<&'static str> {
    match side {
        CLIENT => client::cases().iter().map(|case| table_of(case.0)).collect(),
        _ => server::cases().iter().chain(&room::cases()).map(|case| table_of(case.0)).collect(),
    }
}

fn table_of(name: &str) -> &str {
    name.split(' ').next().filter(|word| word.starts_with(char::is_uppercase)).unwrap_or_default()
}

fn invalid(schema: &Schema) -> Vec<(&'static str, Bytes)> {
    let frame = |message, fields| schema.frame(SERVER, 1, message, &fields);
    let good = frame("Nodes", json!({"tick": 5, "data": "08010801"}));
    let with =
        |at: usize, number: u32| Bytes::from([&good[..at], &number.to_le_bytes(), &good[at + 4..]].concat());
    let root = 4 + usize::from(good[4]);
    let cut = [&(good.len() as u32 - 12).to_le_bytes(), &good[4..good.len() - 8]].concat();
    let mut garbled = frame("TeleportRefused", json!({"refusal": 1, "reason": "abc"})).to_vec();
    *garbled.iter_mut().rfind(|byte| **byte == b'b').unwrap() = 0xff;
    let mut heavy = definition();
    heavy["quads"] = Json::from(vec![heavy["quads"][0].clone(); 250]);
    vec![
        ("no bytes", Bytes::new()),
        ("half a length", good.slice(..2)),
        ("a length of 0", Bytes::from_static(&[0; 4])),
        ("fewer bytes than the length says", good.slice(..good.len() - 1)),
        ("more bytes than the length says", [&good[..], &[0; 4]].concat().into()),
        ("a length over the limit", with(0, u32::MAX)),
        ("no length", good.slice(4..)),
        ("a root beyond the frame", with(4, 4096)),
        ("a vtable before the frame", with(root, 4096)),
        ("a vtable beyond the frame", with(root, 4096u32.wrapping_neg())),
        ("bytes that reach beyond the frame", with(good.len() - 8, 5)),
        ("a count of 2^32 - 1", with(good.len() - 8, u32::MAX)),
        ("cut short, with a length to match", cut.into()),
        ("a type without its table", frame("Pong", Json::Null)),
        ("a required field that is absent", frame("Chunks", json!({"grid": 1}))),
        ("a required struct that is absent", frame("Tiles", json!({"tiles": [{"pixels": ""}]}))),
        ("a required field that is absent within", frame("ChatLine", json!({"spans": [{"bold": true}]}))),
        ("text that is not UTF-8", garbled.into()),
        (
            "shared offsets that stand for over 4 MiB",
            frame("Blocks", json!({"keys": vec!["air"; 250], "definitions": vec![heavy; 250]})),
        ),
    ]
}

fn logins() -> Json {
    let login = |name: &str, seed: u8, host: Option<&str>| {
        let (secret, nonce) =
            (std::array::from_fn(|n| seed + n as u8), std::array::from_fn(|n| seed ^ n as u8));
        let (player, binding) =
            (Identity::from_secret(secret), CertHash::of(host.unwrap_or(name).as_bytes()));
        json!({
            "name": name,
            "secret": hex::encode(secret),
            "public_key": hex::encode(player.public_key()),
            "player": player.player_id().to_string(),
            "host": host,
            "binding": binding.to_string(),
            "nonce": hex::encode(nonce),
            "signature": hex::encode(player.prove(binding, &nonce)),
        })
    };
    json!([
        login("a certificate", 1, None),
        login("a host and a port", 70, Some("localhost:5566")),
        login("a host at a default port", 140, Some("play.example.org")),
        login("an IPv6 address", 210, Some("[::1]:5566")),
    ])
}
