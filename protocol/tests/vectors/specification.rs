//! `docs/protocol.md` and the vectors must cover the schema, and the document's example must be true.

use bytes::Bytes;
use worldd_protocol::records::{ChunkRecord, DeltaRecord, PositionList};
use worldd_protocol::*;
use worldd_schema::Transform;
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
    let blocks = section("A worked example").split("```hex").skip(1).map(|block| {
        let lines = block.split("```").next().unwrap().lines();
        let digits = lines.flat_map(|line| line.split('#').next().unwrap().split(' '));
        Bytes::from(hex::decode(String::from_iter(digits)).unwrap())
    });
    let [hello, challenge, statement, proof, welcome, keys, view, chunks, edit, deltas, result] =
        Vec::from_iter(blocks).try_into().unwrap();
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
    let said = Hello { versions: 1..=1, capabilities: 0, world, name, view_radius: 1, public_key, token };
    assert_eq!(sent(&hello, 0), ClientMessage::Hello(Box::new(said)));
    let ServerMessage::Challenge { nonce } = told(&challenge, 0) else { panic!("no challenge") };
    assert_eq!(
        statement,
        [&b"worldd login 1"[..], &hex::decode(binding.to_string()).unwrap(), &nonce].concat()
    );
    assert_eq!(sent(&proof, 0), ClientMessage::Proof { signature: Box::new(ann.prove(binding, &nonce)) });

    let ServerMessage::Welcome(welcome) = told(&welcome, 1) else { panic!("no welcome") };
    assert_eq!((welcome.player, welcome.node.0, welcome.rules), (ann.player_id(), 7, Rules::default()));
    assert_eq!(welcome.transform, Transform::at([8.5, 65.0, 8.5]).looking(std::f64::consts::FRAC_PI_2, 0.0));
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
