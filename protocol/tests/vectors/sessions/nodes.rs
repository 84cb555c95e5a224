//! Nodes, their movement, their blocks, and commands.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_PI_2};

use worldd_protocol::Channel::{Chunks, Control, Datagram, Updates};
use worldd_protocol::records::*;
use worldd_protocol::{Refusal, RefusalCode, Refused};
use worldd_schema::{CommandSchema, DQuat, Delivery, Field, Kind, Schema, Sender};

use super::*;
use crate::json::{self, summary};

/// The node that most cases start with, and a second. A node's id is its handle plus 1,000.
const A: Handle = Handle(3);
const B: Handle = Handle(200);

/// The index of the trait, and of its fields.
const LAMP: u8 = 1;
const LABEL: u8 = 0;
const HEAT: u8 = 1;

pub fn welcome() -> ServerMessage {
    let text = || Kind::Text { max_bytes: 64 };
    let lamp = [
        Field::new("label", text()),
        Field::new("heat", Kind::U8).delivery(Delivery::Newest),
        Field::new("later", Kind::Opaque),
    ];
    let traits = vec![Schema::new("marker", []), Schema::new("lamp", lamp)];
    let score = Kind::record([("by", Kind::Node), ("points", Kind::Int)]);
    let commands =
        [("say", text()), ("score", score)].map(|it| CommandSchema::new(it.0, it.1).sent_by(Sender::Server));
    super::welcome(|it| it.schemas = Schemas::new(traits, commands.into()))
}

pub fn cases() -> Vec<Script> {
    [records_and_trees(), motion(), structures_and_commands(), bad()].into_iter().flatten().collect()
}

fn records_and_trees() -> Vec<Script> {
    let (west, beside) = (Transform::at([10.0, 64.0, 0.0]).looking(FRAC_PI_2, 0.0), [0.0, 1.0, -2.0]);
    let turned = || node(west.position.into(), json!({"transform": json::transform(west)}));
    let turn = || NodeRecord::Place { handle: A, place: Place { transform: west, ..Place::default() } };
    let on = |anchor| Place { anchor, ..at(beside) };
    let anchored = |key: &str| node(beside, json!({key: 1003, "position": [8, 65, 0]}));
    let stranded =
        json!({"transform": json::transform(Transform::at([8.0, 65.0, 0.0]).looking(FRAC_PI_2, 0.0))});
    let later = NodeRecord::Field { handle: A, trait_index: LAMP, field: 2, value: &[1, 2, 3] };
    vec![
        with_a("a node has labels, an owner and traits")
            .on(
                Updates,
                nodes(
                    101,
                    &[
                        NodeRecord::Labels { handle: A, name: "<img src=x>", tags: vec!["é", "b"] },
                        NodeRecord::Owned { handle: A, owned: true },
                        NodeRecord::Trait { handle: A, trait_index: 0, present: true },
                        lamp(true),
                        field(LABEL, b"\x02on\xee"),
                        later,
                        NodeRecord::Written { count: 0 },
                    ],
                ),
            )
            .expect(only_a(
                [1.0; 3],
                json!({"name": "<img src=x>", "tags": ["é", "b"], "owned": true,
                "traits": {"marker": {}, "lamp": {"label": "on", "later": "010203"}}}),
            )),
        with_a("a trait record forgets the values")
            .on(Updates, nodes(101, &[lamp(true), field(LABEL, b"\x02on"), field(HEAT, &[7])]))
            .on(Updates, nodes(102, &[lamp(true), field(HEAT, &[8])]))
            .expect(only_a([1.0; 3], json!({"traits": {"lamp": {"heat": 8}}})))
            .on(Updates, nodes(103, &[lamp(false), field(HEAT, &[9])]))
            .expect(only_a([1.0; 3], json!({}))),
        with_a("a place has times and teleports")
            .on(
                Updates,
                nodes(
                    300,
                    &[
                        NodeRecord::Place {
                            handle: A,
                            place: Place {
                                teleports: 3,
                                teleported: true,
                                began: Some(110),
                                ended: Some(290),
                                ..at([-5.5; 3])
                            },
                        },
                        lamp(true),
                    ],
                ),
            )
            .expect(only_a([-5.5; 3], json!({"traits": {"lamp": {}}}))),
        with_a("a child is in its parent's frame")
            .on(Updates, nodes(101, &[enter(B, on(Anchor::Parent(A))), turn()]))
            .expect(json!({"nodes": {"1003": turned(), "1200": anchored("parent")}}))
            .on(Datagram, movement(103, 2, |it| put(it, B, at([7.0; 3]))))
            .expect(json!({"nodes": {"1003": turned(), "1200": anchored("parent")}}))
            .on(Datagram, movement(105, 2, |it| put(it, B, on(Anchor::Parent(A)))))
            .on(Updates, nodes(104, &[NodeRecord::Place { handle: B, place: at([2.0; 3]) }]))
            .expect(json!({"nodes": {"1003": turned(), "1200": node([2.0; 3], json!({}))}})),
        with_a("a rider stays when its carrier leaves")
            .on(Updates, nodes(101, &[turn(), enter(B, at([0.0; 3]))]))
            .on(Datagram, movement(102, 2, |it| put(it, B, on(Anchor::Carrier(A)))))
            .expect(json!({"nodes": {"1003": turned(), "1200": anchored("carrier")}}))
            .on(Updates, nodes(103, &[NodeRecord::Leave { handle: A }]))
            .expect(json!({"nodes": {"1200": node([8.0, 65.0, 0.0], stranded)}})),
        with_a("a new epoch forgets nodes").in_epoch(2).on(Control, welcome()).expect(json!({"nodes": {}})),
    ]
}

fn motion() -> Vec<Script> {
    let short = |name, transform: Transform| {
        with_a(name)
            .on(
                Datagram,
                movement(101, 1, |it| put(it, A, Place { transform, teleports: 2, ..Place::default() })),
            )
            .expect(only_a(transform.position.into(), json!({"transform": json::transform(transform)})))
    };
    let here = Transform::at([-200.5, 70.25, 240.0]);
    let [x, z, w] = [300.0, -500.0, 7.0].map(|steps: f64| steps / 1023.0 * FRAC_1_SQRT_2);
    let tilt = DQuat::from_xyzw(x, (1.0 - x * x - z * z - w * w).sqrt(), z, w);
    let (far, mut writer) = ([-29_999_990.5, -2000.0, 29_999_900.25], MovementWriter::default());
    writer.begin(MovementHeader { nodes_before: 1, center: [-1_875_000, -128, 1_874_999].into() });
    put(&mut writer, A, at(far));
    let from_afar =
        ServerMessage::Movement { tick: 101, data: writer.data().to_vec().into(), own: Bytes::new() };
    let place = |tick, to| nodes(tick, &[NodeRecord::Place { handle: A, place: at(to) }]);
    let (to, heat) = (
        |tick, to| movement(tick, 1, |it| put(it, A, at(to))),
        |heat| json!({"traits": {"lamp": {"heat": heat}}}),
    );
    let successor = NodeRecord::Enter { handle: A, id: NodeId::MAX, place: at([2.0; 3]) };
    vec![
        short("a short entry with a yaw", here.looking(-FRAC_PI_2, 0.0)),
        short("a short entry with a pitch", here.looking(FRAC_PI_2 / 2.0, -FRAC_PI_2 * 50.0 / 127.0)),
        short("a short entry with a rotation", here.rotated(tilt)),
        with_a("a short entry at the world's edge").on(Updates, from_afar).expect(only_a(far, json!({}))),
        with_a("entries name handles by their gaps")
            .on(Updates, nodes(100, &[lamp(true), enter(B, at([0.0; 3]))]))
            .on(
                Datagram,
                movement(101, 2, |it| {
                    it.began(A, 1);
                    put(it, A, at([2.0; 3]));
                    it.field(A, LAMP, HEAT, &[9]);
                    put(it, Handle(50), at([3.0; 3]));
                    it.place(B, &EntryBody::new(&at([4000.0; 3]), true, &mut Vec::new()));
                    it.field(B, LAMP, HEAT, &[1]);
                }),
            )
            .expect(
                json!({"nodes": {"1003": node([2.0; 3], heat(9)), "1200": node([4000.0; 3], json!({}))}}),
            ),
        with_a("a place from an earlier tick is ignored")
            .on(Datagram, to(110, [2.0; 3]))
            .on(Datagram, to(109, [3.0; 3]))
            .on(Updates, place(108, [4.0; 3]))
            .expect(only_a([2.0; 3], json!({})))
            .on(Updates, place(110, [5.0; 3]))
            .expect(only_a([5.0; 3], json!({}))),
        with_a("a value from an earlier tick is ignored")
            .on(Updates, nodes(101, &[lamp(true)]))
            .on(Datagram, movement(110, 2, |it| it.field(A, LAMP, HEAT, &[9])))
            .on(Datagram, movement(109, 2, |it| it.field(A, LAMP, HEAT, &[8])))
            .on(Updates, nodes(108, &[lamp(true), field(HEAT, &[7])]))
            .expect(only_a([1.0; 3], heat(9))),
        with_a("entries that count on more records are dropped")
            .on(Datagram, movement(101, 2, |it| put(it, A, at([2.0; 3]))))
            .expect(only_a([1.0; 3], json!({}))),
        with_a("an entry for a handle's earlier node is skipped")
            .on(Updates, nodes(110, &[NodeRecord::Leave { handle: A }, successor]))
            .on(Datagram, to(109, [3.0; 3]))
            .expect(json!({"nodes": {NodeId::MAX.to_string(): node([2.0; 3], json!({}))}})),
        with_a("an entry on an unknown carrier is skipped")
            .on(
                Datagram,
                movement(101, 1, |it| put(it, A, Place { anchor: Anchor::Carrier(B), ..at([2.0; 3]) })),
            )
            .expect(only_a([1.0; 3], json!({}))),
    ]
}

fn structures_and_commands() -> Vec<Script> {
    let blocks = |tick, blocks| nodes(tick, &[NodeRecord::Blocks { handle: A, blocks }]);
    let hull = |chunk| ServerMessage::Chunks {
        grid: 1003,
        data: records(&[([-1, 0, 9], 1, chunk)]),
        light: Bytes::new(),
    };
    let change = |chunk_frames_before, data| ServerMessage::Deltas {
        grid: 1003,
        chunk_frames_before,
        data,
        light: Bytes::new(),
    };
    let held = |whole: bool, cells| {
        only_a([1.0; 3], json!({"blocks": {"whole": whole, "chunks": {"-1,0,9": cells}}}))
    };
    let command = |index, digits| ServerMessage::Command { index, data: bytes(digits) };
    vec![
        with_a("a structure comes, changes and goes")
            .on(Updates, blocks(101, Blocks::Coming))
            .on(Updates, change(3, Bytes::new()))
            .on(Updates, hull(&[0, 5]))
            .on(Chunks, keys(5, &["planks"]))
            .expect(held(false, summary(|_| 5)))
            .on(Updates, blocks(102, Blocks::Whole))
            .on(Updates, change(0, delta([-1, 0, 9], 1, &pairs(&[(256, 3)]))))
            .expect(held(true, summary(|n| if n == 256 { 3 } else { 5 })))
            .on(Updates, blocks(103, Blocks::None))
            .on(Updates, hull(&[0, 1]))
            .expect(only_a([1.0; 3], json!({}))),
        with_a("a structure with an id beyond the table")
            .on(Updates, blocks(101, Blocks::Coming))
            .on(Updates, hull(&[0, 5]))
            .fails(),
        Script::new("nodes", "commands come in order")
            .on(Updates, command(1, "eb07 05"))
            .on(Updates, command(0, "026869 ee"))
            .expect(json!({"commands": [
                {"name": "score", "value": {"by": 1003, "points": -3}}, {"name": "say", "value": "hi"}]})),
        Script::new("nodes", "a command beyond the schemas").on(Updates, command(2, "00")).fails(),
        Script::new("nodes", "a command that does not fit its kind").on(Updates, command(0, "05 68")).fails(),
        Script::new("nodes", "a refusal of a command beyond the schemas")
            .on(
                Control,
                ServerMessage::Refused {
                    what: Refused::Command(2),
                    refusal: Refusal::new(RefusalCode::Rate, ""),
                },
            )
            .fails(),
    ]
}

fn bad() -> Vec<Script> {
    let case = |name, all: &[NodeRecord<'_>]| with_a(name).on(Updates, nodes(101, all)).fails();
    let raw = |name, digits| {
        with_a(name).on(Updates, ServerMessage::Nodes { tick: 101, data: bytes(digits) }).fails()
    };
    let entries = |name, digits| {
        with_a(name)
            .on(Datagram, ServerMessage::Movement { tick: 101, data: bytes(digits), own: Bytes::new() })
            .fails()
    };
    vec![
        case("a handle enters twice", &[NodeRecord::Enter { handle: A, id: NodeId(9), place: at([0.0; 3]) }]),
        case(
            "a node enters twice",
            &[NodeRecord::Enter { handle: B, id: NodeId(1003), place: at([0.0; 3]) }],
        ),
        case("an unknown handle leaves", &[NodeRecord::Leave { handle: B }]),
        case(
            "a parent that has not entered",
            &[enter(B, Place { anchor: Anchor::Parent(Handle(9)), ..at([0.0; 3]) })],
        ),
        case("a trait beyond the schemas", &[NodeRecord::Trait { handle: A, trait_index: 2, present: true }]),
        case("a value that does not fit its kind", &[lamp(true), field(LABEL, b"\x01\xff")]),
        raw("a record of an unknown kind", "09 03"),
        raw("a place that is cut short", "02 03 00 0000"),
        raw("a place with both anchors", "02 03 0c 03 000000 0000"),
        raw("a time before tick 0", "02 03 20 000000 0000 66"),
        raw("a name that is not UTF-8", "03 03 01ff 00"),
        raw("2^40 tags", "03 03 00 808080808020"),
        raw("blocks in an unknown state", "07 03 03"),
        entries("a short entry that is cut short", "01 000800 0c 00000000"),
        entries("an entry of an unknown kind", "01 000800 0f 82 000000 0000"),
        entries("movement centred outside the world", "01 00800200"),
    ]
}

fn with_a(name: &'static str) -> Script {
    Script::new("nodes", name).on(Updates, nodes(100, &[enter(A, at([1.0; 3]))]))
}

fn at(position: [f64; 3]) -> Place {
    Place { transform: Transform::at(position), ..Place::default() }
}

fn enter(handle: Handle, place: Place) -> NodeRecord<'static> {
    NodeRecord::Enter { handle, id: NodeId(1000 + u64::from(handle.0)), place }
}

fn lamp(present: bool) -> NodeRecord<'static> {
    NodeRecord::Trait { handle: A, trait_index: LAMP, present }
}

fn field(field: u8, value: &[u8]) -> NodeRecord<'_> {
    NodeRecord::Field { handle: A, trait_index: LAMP, field, value }
}

fn nodes(tick: u64, all: &[NodeRecord<'_>]) -> ServerMessage {
    let mut data = Vec::new();
    all.iter().for_each(|record| record.put(tick, &mut data));
    ServerMessage::Nodes { tick, data: data.into() }
}

fn movement(tick: u64, nodes_before: u64, write: impl FnOnce(&mut MovementWriter)) -> ServerMessage {
    let mut writer = MovementWriter::default();
    writer.begin(MovementHeader { nodes_before, center: HOME.into() });
    write(&mut writer);
    ServerMessage::Movement { tick, data: writer.data().to_vec().into(), own: Bytes::new() }
}

fn put(writer: &mut MovementWriter, handle: Handle, place: Place) {
    writer.place(handle, &EntryBody::new(&place, false, &mut Vec::new()));
}

/// A node that has nothing but its position and the keys of `rest`.
fn node(position: [f64; 3], rest: Json) -> Json {
    let mut node = json!({"name": "", "tags": [], "owned": false, "parent": null, "carrier": null,
        "transform": json::transform(Transform::at(position)), "position": position, "traits": {}, "blocks": null});
    node.as_object_mut().unwrap().extend(rest.as_object().unwrap().clone());
    node
}

fn only_a(position: [f64; 3], rest: Json) -> Json {
    json!({"nodes": {"1003": node(position, rest)}})
}
