//! `docs/protocol.md` and the vectors must cover the schema, and the document's example must be true.

use std::f64::consts::FRAC_PI_2;

use bytes::Bytes;
use worldd_light::{ChunkLight, Light};
use worldd_protocol::records::*;
use worldd_protocol::*;
use worldd_schema::{
    Authority, CommandSchema, DQuat, DVec3, Delivery, Field, Kind, NodeId, Schemas, Transform,
};
use worldd_voxel::{BlockPos, Chunk, ChunkPos, LocalPos, Reader, StateId, delta_cells};

use crate::builder::{CLIENT, SERVER, Schema};

const TEXT: &str = include_str!("../../../docs/protocol.md");

#[test]
fn every_message_has_its_type_its_section_and_its_vector() {
    let schema = Schema::present();
    let overview = Vec::from_iter(section("All messages").lines().map(|row| Vec::from_iter(row.split('|'))));
    for (side, column) in [(CLIENT, 2), (SERVER, 5)] {
        for (name, number) in schema.messages(side).iter().zip(1..) {
            let is_its_row = |row: &Vec<&str>| {
                row.len() > column && row[1].trim().parse() == Ok(number) && mentions(row[column], name)
            };
            assert!(
                overview.iter().any(is_its_row),
                "the table of all messages lacks {name} as type {number}"
            );
            // The section on requests has the id that they all share.
            let fields = schema.tables[name].iter().filter(|field| field.name != "request");
            let text = section(name);
            fields.for_each(|it| assert!(mentions(text, it.name), "the section {name} lacks `{}`", it.name));
            assert!(crate::messages::tables(side).contains(name), "messages.json has no case of {name}");
        }
    }
}

#[test]
fn every_table_field_and_code_is_named() {
    let schema = Schema::present();
    let tables = schema.tables.iter().chain(&schema.structs);
    let fields = tables.flat_map(|(name, fields)| fields.iter().map(|field| field.name).chain([*name]));
    let values = schema.enums.values().flat_map(|(_, values)| values.iter().copied());
    let missing = Vec::from_iter(fields.chain(values).filter(|name| !mentions(TEXT, name)));
    assert!(missing.is_empty(), "docs/protocol.md does not mention {missing:?}");
    for codes in ["CloseCode", "RefusalCode"] {
        for (number, name) in schema.enums[codes].1.iter().enumerate() {
            assert!(TEXT.contains(&format!("\n| {number} | `{name}` |")), "{name} is the {codes} {number}");
        }
    }
}

#[test]
fn the_worked_example_means_what_it_says() {
    let [hello, challenge, statement, proof, welcome, keys, view, chunks, edit, deltas, result] =
        hex_blocks("A worked example");
    let sent = |frame: &Bytes, epoch| {
        ClientMessage::decode(frame)
            .map(|frame| (frame.epoch == epoch).then_some(frame.message))
            .unwrap()
            .unwrap()
    };
    let told = |frame: &Bytes, epoch| {
        ServerMessage::decode(frame)
            .map(|frame| (frame.epoch == epoch).then_some(frame.message))
            .unwrap()
            .unwrap()
    };

    let (ann, binding) = (Identity::from_secret([1; 32]), CertHash::of(b"localhost:5566"));
    let ([world, name, token], public_key) = (["", "ann", ""].map(String::from), ann.public_key());
    let said = Hello {
        versions: 1..=1,
        capabilities: 0,
        world,
        name,
        view_radius: 1,
        public_key,
        token,
        tables: vec![],
        ticket: String::new(),
    };
    assert_eq!(sent(&hello, 0), ClientMessage::Hello(Box::new(said)));
    let ServerMessage::Challenge { nonce } = told(&challenge, 0) else { panic!("no challenge") };
    assert_eq!(
        statement,
        [&b"worldd login 1"[..], &hex::decode(binding.to_string()).unwrap(), &nonce].concat()
    );
    assert_eq!(sent(&proof, 0), ClientMessage::Proof { signature: Box::new(ann.prove(binding, &nonce)) });

    let ServerMessage::Welcome(welcome) = told(&welcome, 1) else { panic!("no welcome") };
    let mut rules = Rules::default();
    rules.max_horizon = 0;
    assert_eq!((welcome.player, welcome.node.0, welcome.rules), (ann.player_id(), 7, rules));
    assert_eq!(welcome.transform, Transform::at([8.5, 65.0, 8.5]).looking(FRAC_PI_2, 0.0));
    let table = ["air", "stone", "glass"].map(|key| key.parse().unwrap()).into();
    assert_eq!(told(&keys, 1), ServerMessage::Blocks { first: 0, keys: table, definitions: vec![] });
    let around = View::around(welcome.transform.position, 1);
    assert_eq!(told(&view, 1), ServerMessage::View { view: around, unload: Bytes::new() });
    assert_eq!(around.chunk_count(), 19);

    let ServerMessage::Chunks { grid: 0, data, .. } = told(&chunks, 1) else { panic!("no chunks") };
    let (mut reader, mut positions) = (Reader(&data), PositionList::default());
    for (y, version, cells_of_stone) in [(4, 5, 256), (3, 1, 4096)] {
        let record = ChunkRecord::take(&mut positions, &mut reader).unwrap();
        assert_eq!((record.pos, record.version), (ChunkPos::new(0, y, 0), version));
        let chunk = Chunk::decode(record.chunk).unwrap();
        assert!((0..4096).all(|n| chunk.get(LocalPos::from_index(n)).0 == u32::from(n < cells_of_stone)));
    }
    assert!(reader.is_empty());

    let at = BlockPos::new(10, 65, 8);
    let action = Action::Edit { grid: 0, cells: vec![(at, "glass".into())] };
    assert_eq!(sent(&edit, 1), ClientMessage::Request { request: 1, action });
    let ServerMessage::Deltas { grid: 0, chunk_frames_before: 3, data, .. } = told(&deltas, 1) else {
        panic!("no deltas")
    };
    let delta = DeltaRecord::take(&mut Reader(&data)).unwrap();
    assert_eq!((delta.pos, delta.from_version, delta.to_version), (at.chunk(), 5, 6));
    assert_eq!(Vec::from_iter(delta_cells(delta.cells)), [Ok((at.local(), StateId(2)))]);
    let outcome = Ok(Ack::new(42, 1));
    assert_eq!(told(&result, 1), ServerMessage::EditResult { request: 1, updates_before: 1, outcome });
}

#[test]
fn the_packed_examples_mean_what_they_say() {
    let [schemas, nodes, movement, own, light] = hex_blocks("Packed fields by example");
    let lit = Field::new("lit", Kind::Bool).authority(Authority::Owner);
    let lamp =
        worldd_schema::Schema::new("lamp", [lit, Field::new("heat", Kind::U8).delivery(Delivery::Newest)]);
    assert_eq!(
        schemas,
        Schemas::new(vec![lamp], vec![CommandSchema::new("say", Kind::Text { max_bytes: 64 })]).encode()
    );

    let (handle, mut data) = (Handle(3), Vec::new());
    let transform = Transform::at([1.5, 65.0, -2.0]).rotated(DQuat::from_xyzw(0.5, 0.0, 0.0, 0.75f64.sqrt()));
    for record in [
        NodeRecord::Enter {
            handle,
            id: NodeId(700),
            place: Place { transform, ended: Some(90), ..Place::default() },
        },
        NodeRecord::Trait { handle, trait_index: 0, present: true },
        NodeRecord::Field { handle, trait_index: 0, field: 0, value: &[1] },
    ] {
        record.put(100, &mut data);
    }
    assert_eq!(nodes, data);

    let (transform, mut writer) =
        (Transform::at([2.5, 65.0, -2.0]).looking(FRAC_PI_2, 0.0), MovementWriter::default());
    writer.begin(MovementHeader { nodes_before: 1, center: ChunkPos::new(0, 4, 0) });
    writer.began(handle, 1);
    writer.place(handle, &EntryBody::new(&Place { transform, ..Place::default() }, false, &mut data));
    writer.field(handle, 0, 1, &[7]);
    assert_eq!(movement, writer.data());

    let OwnState { executed: 60, teleports: 0, state } = OwnState::take(&own).unwrap() else {
        panic!("other counts")
    };
    assert_eq!(
        (state.position(), state.yaw(), state.is_at_rest()),
        (DVec3::new(8.5, 65.0, 8.5), FRAC_PI_2, true)
    );
    assert_eq!(
        state.underfoot().map(|it| (it.cell, it.state)),
        Some((Some(BlockPos::new(8, 64, 8)), StateId(1)))
    );

    let (light, yellow) = (ChunkLight::decode(&light).unwrap(), |n| if n < 16 { n as u8 } else { 0 });
    assert!((0..4096).all(|n| light.get(LocalPos::from_index(n)) == Light::new(15, yellow(n), yellow(n), 0)));
}

/// The bytes of a section's examples, without their comments.
fn hex_blocks<const N: usize>(title: &str) -> [Bytes; N] {
    let blocks = section(title).split("```hex").skip(1).map(|block| {
        let lines = block.split("```").next().unwrap().lines();
        let digits = lines.flat_map(|line| line.split('#').next().unwrap().split(' '));
        Bytes::from(hex::decode(String::from_iter(digits)).unwrap())
    });
    Vec::from_iter(blocks).try_into().unwrap()
}

/// The text from a heading to the next.
fn section(title: &str) -> &'static str {
    let found = TEXT
        .split("\n#")
        .find(|part| part.trim_start_matches('#').lines().next() == Some(&format!(" {title}")));
    found.unwrap_or_else(|| panic!("docs/protocol.md has no section {title}"))
}

fn mentions(text: &str, name: &str) -> bool {
    text.contains(&format!("`{name}`"))
}
