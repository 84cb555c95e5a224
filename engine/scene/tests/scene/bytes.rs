//! The bytes of saved nodes.

use worldd_scene::{NodeData, Random, Structure, decode_nodes, encode_nodes};
use worldd_schema::NodeId;

use crate::common::*;
use crate::saving::fleet;

fn sample() -> Vec<NodeData> {
    let mut scene = scene();
    let [ship, ..] = fleet(&mut scene);
    exported(&scene, ship)
}

#[test]
fn nodes_come_back_exactly_with_or_without_their_blocks() {
    let mut nodes = sample();
    assert_eq!(decode_nodes(&encode_nodes(&nodes, true)).unwrap(), nodes);
    let bare = encode_nodes(&nodes, false);
    nodes[0].blocks = Some(Structure::new());
    assert_eq!(decode_nodes(&bare).unwrap(), nodes);
}

#[test]
fn the_bytes_are_as_the_manual_says() {
    let node = NodeData {
        name: "a".into(),
        persistent: true,
        team: Some(9),
        ..NodeData::new(NodeId(300), [2.0, 0.0, 0.0])
    };
    let transform = [2.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0].map(f64::to_le_bytes);
    let bytes = [&[1, 1, 0xac, 2, 0, 10, 1, b'a', 0], transform.as_flattened(), &[0, 9, 0, 0]].concat();
    assert_eq!(encode_nodes(&[node], true), bytes);
}

#[test]
fn short_long_and_newer_bytes_are_refused() {
    let mut bytes = encode_nodes(&sample(), true);
    assert!((0..bytes.len()).all(|length| decode_nodes(&bytes[..length]).is_err()));
    bytes.push(0);
    assert_refused(decode_nodes(&bytes), "follow the last node");
    assert_refused(decode_nodes(&[2, 0]), "version 2");
    assert_refused(decode_nodes(&[1, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0x7f]), "cut short");
}

#[test]
fn any_bytes_give_an_error_or_nodes_that_can_be_saved_again() {
    let (mut random, valid, mut loaded) = (Random::new(5), encode_nodes(&sample(), true), 0);
    let mut scene = scene();
    for round in 0..20_000 {
        let mut bytes = valid.clone();
        for _ in 0..if round % 10 == 0 { valid.len() } else { random.range(1..4) } {
            bytes[random.range(1..valid.len())] = random.range(0..=255);
        }
        let Ok(nodes) = decode_nodes(&bytes).and_then(|nodes| scene.load(&nodes).map(|()| nodes)) else {
            assert!(scene.is_empty());
            continue;
        };
        for root in nodes.iter().filter(|node| node.parent.is_none()) {
            let saved = encode_nodes(&exported(&scene, root.id), true);
            worldd_scene::check_nodes(&decode_nodes(&saved).unwrap()).unwrap();
            scene.retire(root.id);
        }
        scene.end_tick();
        loaded += 1;
    }
    assert!((1000..19_000).contains(&loaded), "{loaded} loaded");
}
