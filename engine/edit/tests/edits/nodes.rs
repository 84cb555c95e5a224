//! Pasted nodes, which must land as the blocks around them do.

use std::collections::BTreeMap;
use std::sync::Arc;

use worldd_edit::{Axis, EditError, EditErrorKind, Op};
use worldd_scene::{NodeData, Structure, encode_nodes};
use worldd_schema::{DVec3, NodeId, Transform, Value};
use worldd_voxel::{BlockPos, StateId, Volume};

use crate::world::{World, area, volume};

const STAIRS: &str = "minecraft:oak_stairs[facing=east,half=bottom,shape=straight]";

fn with_nodes(base: &Volume, nodes: &[NodeData]) -> Arc<Volume> {
    Arc::new(Volume { nodes: encode_nodes(nodes, true), ..base.clone() })
}

fn pasted(world: &mut World, op: Op) -> Result<Vec<NodeData>, EditError> {
    let edit = world.prepare(&[op]);
    assert!(!edit.is_quick());
    let paste = edit.pasted_nodes()?.remove(0);
    let states: Vec<_> = paste.keys().iter().map(|key| world.catalog.intern(key).unwrap()).collect();
    Ok(paste.nodes(&states))
}

#[test]
fn a_structure_lands_on_the_blocks_that_it_covered() {
    // The child is turned a quarter to the west, and its structure covers the same cells as the volume's blocks.
    let root = NodeData::new(NodeId(5), Transform::at([-4.0, 3.0, 20.0]).looking(0.0, 0.25));
    let child = Transform::at([1.0, 0.0, 2.0]).looking(std::f64::consts::FRAC_PI_2, 0.0);
    let middle = |at: BlockPos| DVec3::new(at.x.into(), at.y.into(), at.z.into()) + 0.5;
    let covered = |frame: Transform, at: BlockPos| BlockPos::containing(frame.point(middle(at)));
    let cells = [([0, 0, 0], "stone"), ([-1, 1, 0], "sand"), ([17, 0, -3], "glass")];
    let cells = cells.map(|(at, key)| (BlockPos::from(at), key));
    let in_world = cells.map(|(at, key)| (covered(root.transform.then(child), at), key.parse().unwrap()));
    let base = volume(area([-9, 0, 1], [2, 8, 30]), in_world);
    let mut blocks = Structure::new();
    blocks.set_all(cells.map(|(at, key)| (at, base.table.id(key).unwrap()))).unwrap();
    let child = NodeData { parent: Some(root.id), blocks: Some(blocks), ..NodeData::new(NodeId(9), child) };
    let volume = with_nodes(&base, &[root, child]);

    for (degrees, mirror) in [0, 90, 180, 270]
        .into_iter()
        .flat_map(|degrees| [None, Some(Axis::X), Some(Axis::Z)].map(|mirror| (degrees, mirror)))
    {
        let op = Op::paste_volume(volume.clone()).at([29_000_000, -70, 5]).rotate(degrees);
        let op = mirror.into_iter().fold(op, Op::mirror);
        let mut world = World::with(std::slice::from_ref(&op));
        let nodes = pasted(&mut world, op).unwrap();
        let frame = nodes[0].transform.then(nodes[1].transform);
        let landed: BTreeMap<_, _> = nodes[1]
            .blocks
            .as_ref()
            .unwrap()
            .cells()
            .map(|(at, state)| (covered(frame, at), state))
            .collect();
        assert_eq!(landed.len(), 3);
        for (at, state) in landed {
            assert_eq!(world.chunk(at.chunk()).get(at.local()), state, "{degrees} {mirror:?}");
        }
        assert!(nodes[0].persistent && nodes[0].transform.is_upright() && nodes[0].transform.pitch == 0.25);
    }
}

#[test]
fn only_a_mirror_changes_the_facings_in_a_structure() {
    let mut base = Volume::new(area([0; 3], [9; 3]));
    let mut blocks = Structure::new();
    blocks.set(BlockPos::default(), base.table.intern(&STAIRS.parse().unwrap()).unwrap()).unwrap();
    let volume =
        with_nodes(&base, &[NodeData { blocks: Some(blocks), ..NodeData::new(NodeId(1), [1.0; 3]) }]);
    let paste = Op::paste_volume(volume);
    for (op, facing) in [(paste.clone().rotate(90), "facing=east"), (paste.mirror(Axis::X), "facing=west")] {
        let mut world = World::new();
        let (_, state) = pasted(&mut world, op).unwrap()[0].blocks.as_ref().unwrap().cells().next().unwrap();
        assert!(world.catalog.table().key(state).unwrap().as_str().contains(facing));
    }
}

#[test]
fn a_reference_out_of_a_file_names_no_node_and_one_out_of_the_clipboard_stays() {
    let fields = vec![("own".into(), Value::Node(NodeId(1))), ("other".into(), Value::Node(NodeId(2)))];
    let node = NodeData { traits: vec![("leash".into(), fields)], ..NodeData::new(NodeId(1), [1.0; 3]) };
    let (volume, mut world) = (with_nodes(&Volume::new(area([0; 3], [9; 3])), &[node]), World::new());
    world.context.clipboard = Some(volume.clone());
    for (op, other) in [(Op::paste(), 2), (Op::paste_volume(volume), (1 << 53) - 1)] {
        let nodes = pasted(&mut world, op).unwrap();
        let named: Vec<_> =
            nodes[0].traits[0].1.iter().map(|(_, value)| value.as_node().unwrap().0).collect();
        assert_eq!(named, [1, other]);
    }
}

#[test]
fn nodes_that_no_world_could_load_are_refused() {
    let (base, node) = (Volume::new(area([0; 3], [9; 3])), |id| NodeData::new(NodeId(id), [1.0; 3]));
    let child_of = |parent, id| NodeData { parent: Some(NodeId(parent)), ..node(id) };
    let mut blocks = Structure::new();
    blocks.set(BlockPos::default(), StateId(7)).unwrap();
    for (nodes, cause) in [
        (vec![node(1), node(1)], "given twice"),
        (vec![child_of(2, 1)], "does not follow its parent"),
        (vec![node(1), node(2), child_of(1, 3)], "does not follow its parent"),
        (vec![NodeData::new(NodeId(1), [f64::NAN; 3])], "can't be pasted"),
        (vec![NodeData { blocks: Some(blocks), ..node(1) }], "has no key"),
    ] {
        let error = pasted(&mut World::new(), Op::paste_volume(with_nodes(&base, &nodes))).unwrap_err();
        assert!(error.message.contains(cause), "{error}");
    }
    let paste = Op::paste_volume(with_nodes(&base, &[node(1)]));
    let error = pasted(&mut World::new(), paste.at([0, 2047, 0])).unwrap_err();
    assert_eq!(error.kind, EditErrorKind::OutOfBounds);

    let crowd = Op::paste_volume(with_nodes(&base, &(1..=33_000).map(node).collect::<Vec<_>>()));
    let error = World::new().prepare(&[crowd.clone(), crowd]).pasted_nodes().unwrap_err();
    assert_eq!(error.kind, EditErrorKind::TooLarge);
}
