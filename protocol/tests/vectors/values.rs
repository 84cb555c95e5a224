//! `values.json`: schemas, values and transforms.

use std::f64::consts::{FRAC_PI_2, FRAC_PI_4, PI};

use serde_json::{Value as Json, json};
use worldd_schema::wire::put_sized;
use worldd_schema::*;

use crate::json::{self, is_same};

pub fn file() -> Json {
    json!({"schemas": schemas(), "values": values(), "transforms": transforms(), "dense_chunks": crate::dense::cases()})
}

fn schemas() -> Vec<Json> {
    let case = |name: &str, bytes: &[u8], expected: Option<Schemas>| {
        assert_eq!(Schemas::decode(bytes).ok(), expected, "{name}");
        let outcome = expected.map_or(("error", json!(true)), |schemas| ("schemas", spell(&schemas)));
        json!({"name": name, "bytes": hex::encode(bytes), outcome.0: outcome.1})
    };
    let exact = |name, schemas: Schemas| case(name, &schemas.encode(), Some(schemas));
    let opaque = |name, kind| case(name, &declaring(kind).encode(), Some(declaring(Kind::Opaque)));
    let raw =
        |name, digits: &str, expected| case(name, &hex::decode(digits.replace(' ', "")).unwrap(), expected);
    let fields = [
        Field::new("fraction", Kind::Quantized { min: -1.0, max: 2.5, bits: 10 })
            .delivery(Delivery::Newest)
            .rate(10),
        Field::new("aim", Kind::vector(2, Kind::F32)).audience(Audience::Owner).authority(Authority::Owner),
        Field::new("secret", Kind::Opaque).audience(Audience::Server),
    ];
    let traits = vec![Schema::new("game:health", fields), Schema::new("marker", []).saved(false)];
    let commands = vec![
        CommandSchema::new("drink", potion()).sent_by(Sender::Client).rate(2).max_bytes(65_536),
        CommandSchema::new("say", Kind::Text { max_bytes: 300 }).sent_by(Sender::Server),
    ];
    let plain = Schemas::new(vec![Schema::new("t", [Field::new("f", Kind::U8)])], vec![]);
    let nested = |depth| (1..depth).fold(Kind::Bool, |kind, _| Kind::list(kind, 1));
    let mut crowded = vec![0, 0x81, 2];
    (0..257).for_each(|_| put_sized(b"\x01c\x02\x01\x01\x00", &mut crowded));
    vec![
        exact("none", Schemas::default()),
        exact("a game", Schemas::new(traits, commands)),
        exact("kinds 32 deep", declaring(nested(32))),
        raw("later flags and bytes", "01 10 0174 ff 01 0a 0166 07 08 09 00 02 01ee ee ee 00 ee", Some(plain)),
        raw("an unknown sender", "00 01 08 0163 09 8008 14 01 00", Some(declaring(Kind::Bool))),
        raw("an unknown kind", "00 01 0a 0163 02 8008 14 03 c80102", Some(declaring(Kind::Opaque))),
        opaque("a list of an opaque kind", Kind::list(Kind::Opaque, 4)),
        opaque("kinds 33 deep", nested(33)),
        opaque("a vector of five", Kind::vector(5, Kind::U8)),
        opaque("a vector of bools", Kind::vector(2, Kind::Bool)),
        opaque("an optional in an optional", Kind::optional(Kind::optional(Kind::U8))),
        opaque("a quantized number of 33 bits", Kind::Quantized { min: 0.0, max: 1.0, bits: 33 }),
        opaque("an enum of nothing", Kind::Enum(vec![])),
        opaque("a list with too many items", Kind::list(Kind::U8, 262_145)),
        raw("no bytes", "", None),
        raw("no count of commands", "00", None),
        raw("a trait that is cut short", "01 09 0174 01 00 00", None),
        raw("a count of 2^64 - 1", "ffffffffffffffffff01", None),
        raw("a name that is not UTF-8", "01 04 01ff 01 00 00", None),
        case("257 commands", &crowded, None),
    ]
}

fn values() -> Vec<Json> {
    let case = |name: &str, way: &str, kind: &Kind, rest: Json| {
        let mut case = rest;
        (case["name"], case["way"]) = (json!(name), json!(way));
        case["schemas"] = json!(hex::encode(declaring(kind.clone()).encode()));
        case
    };
    // A value that does not come back as it was is only to be encoded.
    let good = |name, kind: Kind, value: Value| {
        let mut bytes = Vec::new();
        kind.encode(&value, &mut bytes).unwrap();
        let (value, back) = (json::value(&value), json::value(&kind.decode_all(&bytes).unwrap()));
        let way = if is_same(&value, &back) { "both" } else { "encode" };
        case(name, way, &kind, json!({"bytes": hex::encode(bytes), "value": value}))
    };
    let unreadable = |name, kind: Kind, digits: &str| {
        assert!(kind.decode(&mut &hex::decode(digits).unwrap()[..]).is_err(), "{name}");
        case(name, "decode", &kind, json!({"bytes": digits, "error": true}))
    };
    let unfit = |name, kind: Kind, value: Value| {
        assert!(kind.encode(&value, &mut Vec::new()).is_err(), "{name}");
        case(name, "encode", &kind, json!({"value": json::value(&value), "error": true}))
    };
    let (text, quantized) =
        (|| Kind::Text { max_bytes: 6 }, |bits| Kind::Quantized { min: -1.0, max: 2.0, bits });
    let (sides, list) = (|| Kind::Enum(vec!["left".into(), "right".into()]), || Kind::list(Kind::Int, 3));
    let ints = |numbers: &[i64]| Value::List(numbers.iter().copied().map(Value::Int).collect());
    let record = |fields: &[(&'static str, Value)]| {
        Value::Record(fields.iter().map(|(name, value)| (Name::from(*name), value.clone())).collect())
    };
    let poison = Value::Union("poison".into(), Box::new(record(&[("seconds", Value::Float(1.5))])));
    let pair = || Kind::record([("b", Kind::Bool), ("a", Kind::optional(text()))]);
    let tilt = DQuat::from_xyzw(0.1, -0.8, 0.3, 0.5).normalize();
    let stored = |rotation| {
        let mut bytes = Vec::new();
        wire::put_quaternion(rotation, &mut bytes);
        Kind::Quaternion.decode_all(&bytes).unwrap()
    };
    vec![
        good("bool", Kind::Bool, Value::Bool(true)),
        good("u8", Kind::U8, Value::Uint(255)),
        good("i8", Kind::I8, Value::Int(-128)),
        good("u16", Kind::U16, Value::Uint(0xfffe)),
        good("i16", Kind::I16, Value::Int(-300)),
        good("u32", Kind::U32, Value::Uint(0xffff_fffe)),
        good("i32", Kind::I32, Value::Int(i32::MIN.into())),
        good("u64", Kind::U64, Value::Uint(u64::MAX - 1)),
        good("i64", Kind::I64, Value::Int(i64::MIN + 1)),
        good("a small i64", Kind::I64, Value::Int(-2)),
        good("uint", Kind::Uint, Value::Uint(394)),
        good("a uint over 32 bits", Kind::Uint, Value::Uint((1 << 53) - 1)),
        good("the largest uint", Kind::Uint, Value::Uint(u64::MAX)),
        good("int", Kind::Int, Value::Int(-65)),
        good("an int whose zigzag form is over 53 bits", Kind::Int, Value::Int(1 - (1 << 53))),
        good("the smallest int", Kind::Int, Value::Int(i64::MIN)),
        good("f32", Kind::F32, Value::Float(-0.15625)),
        good("f64", Kind::F64, Value::Float(30_000_000.125)),
        good("quaternion", Kind::Quaternion, stored(tilt)),
        good("a quaternion that is negated and rounded", Kind::Quaternion, Value::Quaternion(tilt)),
        good("node", Kind::Node, Value::Node(NodeId::MAX)),
        good("a hidden node", Kind::Node, Value::Node(NodeId::HIDDEN)),
        good("quantized", quantized(10), Value::Float(1.0)),
        good("the top of 32 quantized bits", quantized(32), Value::Float(2.0)),
        good("a quantized number that is rounded", quantized(3), Value::Float(0.6)),
        good("a quantized number that is clamped", quantized(17), Value::Float(9.0)),
        good("vector", Kind::vector(3, Kind::F64), Value::Vector(vec![1.5, -2.0, 0.0])),
        good("a vector of ints", Kind::vector(2, Kind::Int), Value::Vector(vec![-1.0, 300.0])),
        good("text", text(), Value::Text("é🌲".into())),
        good("bytes", Kind::Bytes { max_bytes: 3 }, Value::Bytes(vec![0, 255, 7])),
        good("enum", sides(), Value::Enum("right".into())),
        good("list", list(), ints(&[1, -1, 200])),
        good("an empty list", list(), ints(&[])),
        good("record", pair(), record(&[("b", Value::Bool(false)), ("a", Value::Text("x".into()))])),
        good("union", potion(), poison),
        good("a variant without fields", potion(), Value::Union("healing".into(), Box::new(record(&[])))),
        good("an empty optional", Kind::optional(Kind::U8), Value::None),
        good("an optional 0", Kind::optional(Kind::U8), Value::Uint(0)),
        good("opaque", Kind::Opaque, Value::Bytes(vec![1, 2, 3])),
        unreadable("a bool of 2", Kind::Bool, "02"),
        unreadable("a number that is cut short", Kind::U32, "010203"),
        unreadable("a uint that is cut short", Kind::Uint, "80"),
        unreadable("a uint of 11 bytes", Kind::Uint, "8080808080808080808001"),
        unreadable("a uint of 65 bits", Kind::Uint, "ffffffffffffffffff02"),
        unreadable("an f32 that is no number", Kind::F32, "0000c07f"),
        unreadable("an infinite f64", Kind::F64, "000000000000f07f"),
        unreadable("a quaternion that is too long", Kind::Quaternion, "000000000000"),
        unreadable("a quaternion with bit 47", Kind::Quaternion, "fffffe7fffbf"),
        unreadable("a node of 2^53", Kind::Node, "8080808080808010"),
        unreadable("a quantized number with too many bits", quantized(3), "08"),
        unreadable("text that is too long", text(), "0761616161616161"),
        unreadable("text that is cut short", text(), "0361"),
        unreadable("text that is not UTF-8", text(), "02c328"),
        unreadable("an index beyond an enum", sides(), "02"),
        unreadable("an index beyond a union", potion(), "02"),
        unreadable("a list that is too long", list(), "0400000000"),
        unreadable("an optional of 2", Kind::optional(Kind::U8), "0200"),
        unreadable(
            "too many values of no bytes",
            Kind::list(Kind::list(Kind::Record(vec![]), 200_000), 2),
            "02c09a0cc09a0c",
        ),
        unfit("256 for a u8", Kind::U8, Value::Uint(256)),
        unfit("-1 for a uint", Kind::Uint, Value::Int(-1)),
        unfit("a fraction for an int", Kind::Int, Value::Float(0.5)),
        unfit("too many bytes of text", text(), Value::Text("éééé".into())),
        unfit("an unknown name for an enum", sides(), Value::Enum("up".into())),
        unfit("too many items", list(), ints(&[0; 4])),
        unfit("too few numbers for a vector", Kind::vector(3, Kind::F32), Value::Vector(vec![1.0, 2.0])),
        unfit("a record that lacks a field", pair(), record(&[("a", Value::None)])),
    ]
}

fn transforms() -> Vec<Json> {
    let encode = |transform: Transform| {
        let mut bytes = Vec::new();
        transform.encode(DVec3::ZERO, &mut bytes);
        bytes
    };
    let decode = |mut bytes: &[u8]| Transform::decode(DVec3::ZERO, &mut bytes);
    let good = |name: &str, transform| {
        let (bytes, given) = (encode(transform), json::transform(transform));
        let way = if is_same(&given, &json::transform(decode(&bytes).unwrap())) { "both" } else { "encode" };
        json!({"name": name, "way": way, "bytes": hex::encode(bytes), "transform": given})
    };
    let unreadable = |name: &str, digits: &str| {
        assert!(decode(&hex::decode(digits).unwrap()).is_err(), "{name}");
        json!({"name": name, "way": "decode", "bytes": digits, "error": true})
    };
    let at = Transform::at([8.5, 65.0, -0.25]);
    let tilted = at.looking(0.0, -FRAC_PI_4).rotated(DQuat::from_xyzw(0.7, 0.1, -0.3, 0.5));
    vec![
        good("the origin", Transform::default()),
        good("facing west", at.looking(FRAC_PI_2, 0.0)),
        good("facing south", at.looking(PI, 0.0)),
        good("facing east and down", at.looking(-FRAC_PI_2, -FRAC_PI_4)),
        good("the world's corner", Transform::at([-30_000_000.0, -2048.0, 30_000_000.996_093_75])),
        good("tilted, with a pitch", decode(&encode(tilted)).unwrap()),
        good("a tilt that is rounded", tilted),
        good("a place that is rounded", Transform::at([0.1, -0.1, 1000.3]).looking(1.0, 0.2)),
        good("halves of a step", Transform::at(DVec3::new(0.5, -0.5, 2.5) / 256.0)),
        unreadable("no bytes", ""),
        unreadable("half a yaw", "00000000"),
        unreadable("a pitch that is missing", "0001000000"),
        unreadable("a tilt that is no rotation", "000200000000000000"),
    ]
}

fn declaring(kind: Kind) -> Schemas {
    Schemas::new(vec![], vec![CommandSchema::new("c", kind)])
}

fn potion() -> Kind {
    let poison = Kind::record([("seconds", Kind::F32)]);
    Kind::Union(vec![("healing".into(), Kind::Record(vec![])), ("poison".into(), poison)])
}

fn spell(schemas: &Schemas) -> Json {
    let field = |it: &Field| {
        json!({"name": it.name, "audience": it.audience as u8, "delivery": it.delivery as u8,
            "authority": it.authority as u8, "rate": it.rate, "kind": spell_kind(&it.kind)})
    };
    let traits = schemas.traits.iter().map(|it| {
        json!({"name": it.name, "saved": it.saved, "fields": Json::from_iter(it.fields.iter().map(field))})
    });
    let commands = schemas.commands.iter().map(|it| {
        json!({"name": it.name, "from": it.from as u8, "max_bytes": it.max_bytes, "rate": it.rate,
            "kind": spell_kind(&it.kind)})
    });
    json!({"traits": Json::from_iter(traits), "commands": Json::from_iter(commands)})
}

fn spell_kind(kind: &Kind) -> Json {
    let members =
        |all: &[(Name, Kind)]| Json::from_iter(all.iter().map(|it| json!([it.0, spell_kind(&it.1)])));
    match kind {
        Kind::Quantized { min, max, bits } => json!({"quantized": {"bits": bits, "min": min, "max": max}}),
        Kind::Vector { length, of } => json!({"vector": {"length": length, "of": spell_kind(of)}}),
        Kind::Text { max_bytes } => json!({"text": max_bytes}),
        Kind::Bytes { max_bytes } => json!({"bytes": max_bytes}),
        Kind::Enum(names) => json!({"enum": names}),
        Kind::List { of, max_items } => json!({"list": {"max_items": max_items, "of": spell_kind(of)}}),
        Kind::Record(fields) => json!({"record": members(fields)}),
        Kind::Union(variants) => json!({"union": members(variants)}),
        Kind::Optional(of) => json!({"optional": spell_kind(of)}),
        plain => json!(format!("{plain:?}").to_lowercase()),
    }
}
