//! Nodes in clipboards and files, and the undoing of pastes.

use worldd_client::RefusalCode;
use worldd_edit::{Axis, Op};
use worldd_formats::Format;
use worldd_motion::Shape;
use worldd_physics::{Body, Joint};

use super::*;

fn original() -> BlockBox {
    area([0, 64, 0], [7, 75, 3])
}

fn far() -> BlockBox {
    area([100, 64, 100], [111, 75, 111])
}

/// A block, a cart with a structure on a child, the cart's friend, and a node that is out of the box.
fn yard(settings: HostSettings) -> (Sim, [NodeId; 4]) {
    let mut sim = start(0, settings, scripted);
    load(&mut sim, home());
    let nodes = on_stage(&mut sim, |stage| {
        stage.set_block([1, 69, 1], "glass").unwrap();
        let outsider = stage.spawn(purse_at([9.0, 70.0, 1.0], 3)).unwrap();
        let friend = Spawn::at([6.5, 70.0, 2.5]).with(Purse { coins: 2, friend: Some(outsider) });
        let friend = stage.spawn(friend.persistent()).unwrap();
        let cart = Spawn::at([1.5, 70.0, 1.5]).with(Purse { coins: 1, friend: Some(friend) });
        let cart = stage.spawn(cart.persistent()).unwrap();
        let blocks = structure(stage, &[([0, 0, 0], "minecraft:tuff")]);
        [cart, stage.spawn(Spawn::at([0.0, 1.0, 0.0]).parent(cart).blocks(blocks)).unwrap(), friend, outsider]
    });
    (sim, nodes)
}

fn copies(sim: &Sim, originals: [NodeId; 4]) -> Vec<NodeData> {
    stored(sim).into_values().filter(|node| !originals.contains(&node.id)).collect()
}

fn with_coins(stage: &Stage, coins: u64, area: BlockBox) -> NodeId {
    let is_inside = |id| area.contains(BlockPos::containing(stage.position(id).unwrap()));
    stage.iter::<Purse>().find(|(id, purse)| purse.coins == coins && is_inside(*id)).unwrap().0
}

fn export(sim: &mut Sim, format: Format) -> (Vec<u8>, Exported) {
    let Ok(AdminReply::File(bytes, report)) = sim.ask(AdminRequest::Export(original(), format)) else {
        panic!()
    };
    (bytes, report)
}

fn paste_file(bytes: &[u8]) -> Op {
    Op::paste_volume(Arc::new(worldd_formats::read(bytes).unwrap().volume))
}

#[test]
fn a_paste_makes_copies_that_refer_to_each_other_of_nodes_as_they_are_now() {
    let (mut sim, [_, _, friend, outsider]) = yard(purse_settings());
    play(&mut sim, move |stage| stage.set_transform(friend, [5.5, 70.0, 2.5]).unwrap());
    sim.change(Change::Copy(original()));
    load(&mut sim, far());
    sim.op(Op::paste().at(far().min()).rotate(90));
    play(&mut sim, move |stage| {
        let [cart, copy] = [1, 2].map(|coins| with_coins(stage, coins, far()));
        assert_eq!(
            [cart, copy].map(|id| stage.get::<Purse>(id).unwrap().friend),
            [Some(copy), Some(outsider)]
        );
        assert_eq!(stage.position(copy), Some(DVec3::new(101.5, 70.0, 105.5)));
        let below = BlockPos::containing(stage.position(cart).unwrap() - DVec3::Y);
        assert_eq!((stage.block(below).unwrap().as_str(), stage.len()), ("glass", 7));
    });
}

#[test]
fn a_copy_that_is_hinged_to_the_world_swings_as_the_mirror_image_of_its_original() {
    let mut sim = at_home();
    load(&mut sim, far());
    let bob = on_stage(&mut sim, |stage| {
        stage.set_gravity(DVec3::ZERO).unwrap();
        let bob = stage.spawn(purse_at([5.0, 72.0, 1.0], 1).with(Body::dynamic(Shape::sphere(0.3)))).unwrap();
        let hinge = Joint::hinge(None, bob, [3.0, 72.0, 1.0], DVec3::Z).limits(-0.5, 0.1);
        stage.insert(bob, hinge).map(|()| bob).unwrap()
    });
    sim.run(5);
    sim.change(Change::Copy(original()));
    sim.op(Op::paste().at(far().min()).mirror(Axis::X).rotate(90));
    play(&mut sim, |stage| stage.set_gravity(DVec3::Y * -20.0).unwrap());
    sim.run(120);
    play(&mut sim, move |stage| {
        let DVec3 { x, y, z } = stage.position(bob).unwrap();
        let copy = stage.position(with_coins(stage, 1, far())).unwrap();
        assert!((y - 71.04).abs() < 0.1, "the original rests at {y}");
        assert!(copy.distance(DVec3::new(104.0 - z, y, 108.0 - x)) < 0.05, "the copy rests at {copy}");
    });
}

#[test]
fn a_scene_file_carries_nodes_to_another_world_and_other_formats_count_them() {
    let (mut sim, _) = yard(purse_settings());
    let (bytes, report) = export(&mut sim, Format::Scene);
    assert_eq!((report.nodes, report.lost.len()), (3, 0));
    for format in [Format::Schem, Format::Vox] {
        assert_eq!(export(&mut sim, format).1.lost["nodes left out"], 3);
    }

    let mut other = start(1, purse_settings(), scripted);
    other.op(Op::set([0, 0, 0], "minecraft:calcite"));
    other.op(paste_file(&bytes));
    other.crash();
    load(&mut other, home());
    play(&mut other, |stage| {
        let [cart, friend] = [1, 2].map(|coins| with_coins(stage, coins, original()));
        let hull = stage.blocks(stage.children(cart).next().unwrap()).unwrap();
        assert_eq!(stage.key(hull.get(BlockPos::default())).as_str(), "minecraft:tuff");
        assert_eq!(stage.get::<Purse>(cart).unwrap().friend, Some(friend));
        assert!(!stage.contains(stage.get::<Purse>(friend).unwrap().friend.unwrap()));
    });
}

#[test]
fn nodes_from_a_file_in_a_clipboard_refer_to_each_other_and_to_no_stranger() {
    let (mut sim, [.., outsider]) = yard(purse_settings());
    let (bytes, _) = export(&mut sim, Format::Scene);
    let loaded = sim.ask(AdminRequest::SetClipboard(None, bytes.into()));
    assert!(matches!(loaded, Ok(AdminReply::Clipboard(clipboard)) if clipboard.nodes == 3));
    load(&mut sim, far());
    sim.op(Op::paste().at(far().min()));
    play(&mut sim, move |stage| {
        let [cart, friend] = [1, 2].map(|coins| with_coins(stage, coins, far()));
        let hull = stage.blocks(stage.children(cart).next().unwrap()).unwrap();
        assert_eq!(stage.key(hull.get(BlockPos::default())).as_str(), "minecraft:tuff");
        assert_eq!(stage.get::<Purse>(cart).unwrap().friend, Some(friend));
        assert!(
            stage.contains(outsider) && !stage.contains(stage.get::<Purse>(friend).unwrap().friend.unwrap())
        );
    });
}

#[test]
fn a_guest_may_paste_their_clipboard_but_no_nodes_of_their_own_making() {
    let mut settings = purse_settings();
    settings.room.rules.bulk_edits = true;
    let (mut sim, originals) = yard(settings);
    let (bytes, _) = export(&mut sim, Format::Scene);
    sim.join(options(0));
    let ops = |op: Op| serde_json::json!({"ops": [op.at(far().min())]});
    let refusal = sim.act(0, |session| session.bulk(ops(paste_file(&bytes)))).unwrap_err();
    assert_eq!((refusal.code, copies(&sim, originals).len()), (RefusalCode::Denied, 0));
    sim.act(0, |session| session.copy(original())).unwrap();
    sim.act(0, |session| session.bulk(ops(Op::paste()))).unwrap();
    assert_eq!(copies(&sim, originals).len(), 3);
}

#[test]
fn a_power_cut_leaves_all_of_a_paste_or_none() {
    let mut outcomes = BTreeMap::new();
    for ticks in 1..14 {
        let (mut sim, originals) = yard(purse_settings());
        sim.change(Change::Copy(original()));
        // Large enough to be put in place by several commits.
        let floor = area([-160, 200, -160], [160, 290, 160]);
        sim.call(change(Change::Ops(vec![Op::fill(floor, "stone"), Op::paste().at(far().min())])));
        sim.run(ticks);
        sim.crash();
        let landed = [floor.max(), BlockPos::new(101, 69, 101)].map(|at| sim.block(at) != "air");
        let has_nodes = copies(&sim, originals).len() == 3;
        assert_eq!(landed, [has_nodes; 2], "after {ticks} ticks");
        outcomes.insert(has_nodes, ticks);
    }
    assert_eq!(outcomes.len(), 2, "{outcomes:?}");
}

#[test]
fn an_undo_finds_the_copies_wherever_they_are_and_a_redo_brings_back_those_that_lived() {
    let (mut sim, originals) = yard(purse_settings());
    sim.change(Change::Copy(original()));
    load(&mut sim, far());
    sim.change(Change::Ops(vec![Op::paste().at(far().min()), Op::paste().at([100, 64, 106])]));
    let (stays, strays) = play(&mut sim, |stage| {
        let carts = [far().min().z, 106].map(|z| with_coins(stage, 1, area([100, 64, z], [111, 75, z + 3])));
        let friend = with_coins(stage, 2, far());
        stage.destroy(friend);
        stage.get_mut::<Purse>(carts[0]).unwrap().coins = 50;
        stage.set_transform(carts[1], [-120.0, 70.0, 0.0]).unwrap();
        (carts[0], carts[1])
    });
    sim.run(5);
    let before = copies(&sim, originals);
    assert_eq!((before.len(), has(&mut sim, strays)), (5, false));

    let undo = sim.change(Change::Undo(None));
    assert_eq!((copies(&sim, originals), has(&mut sim, stays)), (vec![], false));
    sim.crash();
    load(&mut sim, far());
    sim.change(Change::Redo);
    assert_eq!((copies(&sim, originals), has(&mut sim, stays)), (before, true));

    // What has come back is no longer history's to give.
    on_stage(&mut sim, move |stage| stage.destroy(stays));
    sim.change(Change::Undo(Some(undo.edit)));
    assert_eq!((copies(&sim, originals).len(), has(&mut sim, stays)), (3, false));
}

#[test]
fn an_undo_finds_a_copy_that_leaves_while_it_is_being_planned() {
    let (mut sim, originals) = yard(purse_settings());
    sim.change(Change::Copy(original()));
    load(&mut sim, far());
    sim.op(Op::paste().at(far().min()));
    sim.hold_results = true;
    let undo = sim.call(change(Change::Undo(None)));
    sim.run(5);
    play(&mut sim, |stage| {
        let cart = with_coins(stage, 1, far());
        stage.set_transform(cart, [-120.0, 70.0, 0.0]).unwrap();
    });
    sim.run(5);
    sim.hold_results = false;
    ack(sim.reply_to(undo));
    assert_eq!(copies(&sim, originals), []);
}

#[test]
fn a_rollback_takes_back_pastes_of_nodes_alone_within_its_box() {
    let (mut sim, originals) = yard(purse_settings());
    sim.change(Change::Copy(area([0, 70, 0], [7, 75, 3])));
    sim.millis_skipped += 3_600_000;
    for x in [50, 100] {
        assert_eq!(sim.op(Op::paste().at([x, 70, 100])).changed, 0);
    }
    sim.change(Change::Rollback(Rollback::since("1m").within(far())));
    let left = copies(&sim, originals);
    assert!(left.len() == 3 && left.iter().all(|node| node.transform.position.x < 60.0));
    sim.change(Change::Undo(None));
    assert_eq!(copies(&sim, originals).len(), 6);
    sim.change(Change::Undo(None));
    assert_eq!(copies(&sim, originals), left);
}
