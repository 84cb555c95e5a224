//! The packed bytes of nodes and their movement.

use std::f64::consts::{FRAC_PI_2, PI};

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;
use worldd_motion::WalkState;
use worldd_protocol::Packed;
use worldd_protocol::records::*;
use worldd_schema::{DQuat, DVec3, NodeId, Transform};
use worldd_voxel::{ChunkPos, Reader};

fn records() -> Vec<NodeRecord<'static>> {
    let (handle, transform) = (Handle(70_000), Transform::at([-29_999_999.5, 3.25, 0.0]));
    let plain = Place { transform, ..Place::default() };
    let full = Place { teleports: 3, teleported: true, began: Some(0), ended: Some(999), ..plain };
    vec![
        NodeRecord::Enter { handle, id: NodeId(1 << 52), place: plain },
        NodeRecord::Place { handle, place: Place { anchor: Anchor::Parent(Handle(0)), ..full } },
        NodeRecord::Place { handle, place: Place { anchor: Anchor::Carrier(handle), began: None, ..full } },
        NodeRecord::Labels { handle, name: "Zoë", tags: vec!["a", ""] },
        NodeRecord::Owned { handle, owned: true },
        NodeRecord::Trait { handle, trait_index: 255, present: true },
        NodeRecord::Field { handle, trait_index: 1, field: 63, value: b"value" },
        NodeRecord::Blocks { handle, blocks: Blocks::Whole },
        NodeRecord::Written { count: 1 << 40 },
        NodeRecord::Leave { handle },
    ]
}

#[test]
fn records_come_back_and_cut_ones_do_not() {
    for record in records() {
        let mut bytes = Vec::new();
        record.put(1000, &mut bytes);
        let mut reader = Reader(&bytes);
        assert_eq!(NodeRecord::take(1000, &mut reader), Ok(record));
        assert!(reader.is_empty());
        assert!((0..bytes.len()).all(|cut| NodeRecord::take(1000, &mut Reader(&bytes[..cut])).is_err()));
    }
    let own =
        OwnState { executed: 1 << 40, teleports: 7, state: WalkState::new(Transform::at([1.0, 2.0, 3.0])) };
    let mut bytes = Vec::new();
    own.put(&mut bytes);
    assert_eq!(OwnState::take(&bytes), Ok(own));
}

#[test]
fn short_entries_hold_all_over_their_reach_anywhere_in_the_world() {
    let (mut random, mut writer) = (Pcg64::seed_from_u64(1), MovementWriter::default());
    for round in 0..6000 {
        let [x, z] = [(); 2].map(|()| random.random_range(-1_875_000..1_875_000));
        let header = MovementHeader {
            nodes_before: round,
            center: ChunkPos::new(x, random.random_range(-128..128), z),
        };
        let reach = f64::from(SHORT_REACH) * 16.0;
        let corner = DVec3::from(<[i32; 3]>::from(header.center.origin()).map(f64::from));
        let at =
            Transform::at(corner + DVec3::from([(); 3].map(|()| random.random_range(-reach..reach + 16.0))));
        let (yaw, pitch) = (random.random_range(-PI..PI), random.random_range(0.01..=FRAC_PI_2));
        let (transform, size) = match round % 3 {
            0 => (at.looking(yaw, 0.0), 8),
            1 => (at.looking(yaw, pitch.copysign(yaw)), 9),
            _ => (at.rotated(DQuat::from_array([(); 4].map(|()| random.random_range(-1.0..1.0)))), 11),
        };
        let sent = Place { transform, teleports: round as u8 & 3, ..Place::default() };
        let body = EntryBody::new(&sent, false, &mut Vec::new());
        assert_eq!(body.size(), size);
        writer.begin(header);
        writer.place(Handle(31), &body);

        let mut reader = MovementReader::new(5, writer.data()).unwrap();
        let Some(Ok(MovementEntry::Place { handle: Handle(31), place })) = reader.next() else { panic!() };
        assert_eq!((reader.header, reader.next()), (header, None));
        assert_eq!((place.transform.position, place.teleports), (transform.wire_position(), sent.teleports));
        assert!(place.transform.rotation.angle_between(transform.rotation) < 0.003);
        assert!((place.transform.pitch - transform.pitch).abs() < 0.007);
    }
}

#[test]
fn long_entries_marks_and_fields_come_back() {
    let (mut writer, transform) = (MovementWriter::default(), Transform::at([60_000_000.0, -1.5, 0.25]));
    let place =
        Place { anchor: Anchor::Carrier(Handle(u32::MAX)), transform, teleports: 2, ..Place::default() };
    writer.begin(MovementHeader::default());
    writer.field(Handle(3), 1, 2, b"new");
    writer.began(Handle(u32::MAX), 4);
    writer.place(Handle(u32::MAX), &EntryBody::new(&place, false, &mut Vec::new()));
    let entries: Result<Vec<_>, _> = MovementReader::new(10, writer.data()).unwrap().collect();
    let expected = [
        MovementEntry::Field { handle: Handle(3), trait_index: 1, field: 2, value: b"new" },
        MovementEntry::Place { handle: Handle(u32::MAX), place: Place { began: Some(6), ..place } },
    ];
    assert_eq!(entries.unwrap(), expected);
    assert!(MovementReader::new(3, writer.data()).unwrap().any(|entry| entry.is_err()));
}

#[test]
fn any_bytes_give_errors_or_finite_places() {
    let (mut random, mut places) = (Pcg64::seed_from_u64(2), 0);
    for _ in 0..50_000 {
        let bytes: Vec<u8> = (0..40).map(|_| random.random::<u8>() >> random.random_range(0..8)).collect();
        let entries = MovementReader::new(9, &bytes).into_iter().flatten().flatten();
        let moved = entries.filter_map(|entry| match entry {
            MovementEntry::Place { place, .. } => Some(place),
            MovementEntry::Field { .. } => None,
        });
        let placed = match NodeRecord::take(9, &mut Reader(&bytes)) {
            Ok(NodeRecord::Enter { place, .. } | NodeRecord::Place { place, .. }) => Some(place),
            _ => None,
        };
        places += moved.chain(placed).inspect(|place| assert!(place.transform.is_finite())).count();
    }
    assert!(places > 10_000, "only {places}");
}

#[test]
fn framing_stays_within_its_bound() {
    for (data, own) in (0..16).flat_map(|data| (0..16).map(move |own| (data, own))) {
        let movement = Packed::Movement { tick: u64::MAX, data: &[1; 16][..data], own: &[1; 16][..own] };
        assert!(movement.encode(u32::MAX, <[u8]>::len) <= data + own + Packed::FRAMING_BYTES);
    }
}
