//! Placing, using and joining blocks, a game's hooks, the clipboard, and declarations that come and go.

use std::sync::{Arc, Mutex};

use worldd_blocks::{BlockDef, Property, Registry};
use worldd_client::{RefusalCode, Transform};
use worldd_edit::Op;
use worldd_host::{Change, Program};
use worldd_sim::{BlockEvent, Game, HookResult, Stage, UseEvent, UseTarget};
use worldd_voxel::{BlockPos, Face};

use crate::harness::{Sim, TOKEN, area, options, settings};

const GROUND: BlockPos = BlockPos::new(0, 0, -2);

static HEARD: Mutex<Vec<String>> = Mutex::new(Vec::new());

/// Doors open only for those who hold a torch.
struct Doorman;

impl Game for Doorman {
    fn block_changed(&mut self, _: &mut Stage, event: &BlockEvent) -> HookResult {
        let who = if event.player.is_some() { "player" } else { "operator" };
        HEARD.lock().unwrap().push(format!("{who} {:?} {}", event.kind, event.at));
        Ok(())
    }

    fn allow_use(&mut self, _: &mut Stage, event: &UseEvent) -> bool {
        event.held.name() == "torch" && matches!(event.target, UseTarget::Block(..) | UseTarget::Node(_))
    }
}

#[test]
fn a_door_is_placed_opened_and_broken_as_one_and_the_game_hears_who_did_it() {
    let mut sim = Sim::with_player();
    sim.game = Some(|| Box::new(|_| Box::new(Doorman)));
    sim.crash();
    sim.assert_converged();
    let heard = || std::mem::take(&mut *HEARD.lock().unwrap());
    let halves = [1, 2].map(|y| GROUND.offset(0, y, 0));
    let both = |kind: &str| halves.map(|at| format!("player {kind} {at}"));
    let place = |sim: &mut Sim| sim.act(0, |session| session.place(GROUND, Face::Up, false, None));

    assert_eq!(place(&mut sim).unwrap_err().code, RefusalCode::Nothing);
    sim.players[0].session.hold("oak_door").unwrap();
    assert_eq!((place(&mut sim).unwrap().changed, heard()), (2, both("Built").into()));
    assert_eq!(place(&mut sim).unwrap_err().code, RefusalCode::Occupied);

    assert_eq!(sim.act(0, |session| session.use_block(halves[1])).unwrap_err().code, RefusalCode::Vetoed);
    assert!(halves.iter().all(|at| sim.block(*at).contains("open=false")));
    sim.players[0].session.hold("torch").unwrap();
    sim.act(0, |session| session.use_block(halves[1])).unwrap();
    assert!(halves.iter().all(|at| sim.block(*at).contains("open=true")));
    assert_eq!(heard(), both("StateChanged"));
    assert_eq!(sim.act(0, |session| session.use_block(GROUND)).unwrap().edit, 0);
    assert_eq!(
        sim.act(0, |session| session.use_block(GROUND.offset(50, 0, 0))).unwrap_err().code,
        RefusalCode::Reach
    );

    sim.edit(0, &[(halves[1], "air")]).unwrap();
    assert_eq!(
        (halves.map(|at| sim.block(at)), heard()),
        (["air"; 2].map(String::from), both("Broken").into())
    );

    // Bulk writes settle, and are not heard of.
    sim.op(Op::fill(area([-1, 1, 5], [0, 1, 5]), "oak_fence"));
    assert!(sim.block([0, 1, 5].into()).contains("west=true") && heard().is_empty());
    for (bulk, z) in [(true, 8), (false, 10)] {
        let at = BlockPos::new(3, 1, z);
        let program = Program(Box::new(move |editor, blocks| editor.set_block(at, blocks[0]).unwrap()));
        sim.change(Change::Run { area: at.into(), blocks: vec!["stone".into()], bulk, program });
    }
    assert_eq!(heard(), ["operator Built 3,1,10"]);

    let other = sim.join(options(1));
    sim.assert_converged();
    let nodes = sim.players[other].session.world().nodes();
    let (holder, _) =
        { nodes }.find(|(_, node)| node.held().is_some_and(|key| key.starts_with("torch"))).unwrap();
    assert!(sim.act(0, |session| session.use_node(holder)).is_ok());
    assert_eq!(sim.act(other, |session| session.use_node(holder)).unwrap_err().code, RefusalCode::Vetoed);
    sim.teleport(other, [20.0, 1.0, 0.0]);
    assert_eq!(sim.act(other, |session| session.use_node(holder)).unwrap_err().code, RefusalCode::Reach);
}

#[test]
fn placing_follows_the_players_facing() {
    let mut sim = Sim::with_player();
    sim.players[0]
        .session
        .set_transform(Transform::at([0.5, 1.0, 0.5]).looking(std::f64::consts::FRAC_PI_2, 0.0))
        .unwrap();
    sim.act(0, |session| session.place(GROUND, Face::Up, false, Some("oak_stairs"))).unwrap();
    assert!(sim.block(GROUND.offset(0, 1, 0)).contains("facing=west"));
}

#[test]
fn fences_join_across_the_border_of_a_chunk_that_was_not_loaded() {
    let mut sim = Sim::new(0, "void", settings());
    let joined = |sim: &mut Sim| {
        [(15, "east=true"), (16, "west=true")].map(|(x, side)| sim.block([x, 0, 0].into()).contains(side))
    };
    [15, 16].into_iter().for_each(|x| _ = sim.op(Op::set([x, 0, 0], "oak_fence")));
    assert_eq!(joined(&mut sim), [true; 2]);
    // As a job.
    sim.op(Op::fill(area([16, 0, 0], [300, 0, 300]), "air"));
    assert_eq!(joined(&mut sim), [false; 2]);
    sim.change(Change::Undo(None));
    assert_eq!(joined(&mut sim), [true; 2]);
}

#[test]
fn bulk_edits_on_the_wire_need_permission_and_use_the_players_own_hand_and_clipboard() {
    let mut sim = Sim::with_player();
    let (builder, hut) = (sim.join(options(1).admin_token(TOKEN)), area([0, 1, 0], [2, 2, 0]));
    let ops = |op: Op| serde_json::json!([op]);
    for refused in [
        sim.act(0, |session| session.bulk(ops(Op::fill(hut, "stone")))),
        sim.act(0, |session| session.copy(hut)),
        sim.act(0, |session| session.undo()),
    ] {
        assert_eq!(refused.unwrap_err().code, RefusalCode::Denied);
    }
    assert_eq!(sim.act(builder, |session| session.bulk("[{")).unwrap_err().code, RefusalCode::Invalid);
    sim.players[builder].session.hold("oak_stairs[facing=north]").unwrap();
    sim.act(builder, |session| session.bulk(ops(Op::fill(hut, "$active")))).unwrap();
    sim.change(Change::Copy(area([0, 0, 0], [9, 0, 9])));
    assert_eq!(sim.act(builder, |session| session.copy(hut)).unwrap().changed, 6);
    sim.crash();
    assert_eq!(
        sim.act(builder, |session| session.bulk(ops(Op::paste().at([5, 1, 5]).rotate(90)))).unwrap().changed,
        6
    );
    assert!(sim.block([5, 2, 7].into()).contains("facing=east"));
    sim.assert_converged();
}

#[test]
fn a_world_loses_nothing_while_a_declaration_is_missing_or_gains_a_property() {
    let restart = |sim: &mut Sim, block: Option<BlockDef>| {
        let mut registry = Registry::builtin();
        block.into_iter().for_each(|block| registry.declare(block).unwrap());
        sim.registry = Arc::new(registry);
        sim.crash();
    };
    let stove = || {
        BlockDef::new("stove").with("lit", Property::Bool).when("lit=true", |lit| lit.emission([12, 0, 0]))
    };
    let (mut sim, at) = (Sim::new(0, "flat", settings()), BlockPos::new(3, 3, 3));
    restart(&mut sim, Some(stove()));
    sim.op(Op::set(at, "stove[lit=true]"));

    for (round, block) in
        (0..).zip([None, Some(stove()), Some(stove().with("hot", Property::Bool)), Some(stove())])
    {
        let glow = if block.is_some() { 11 } else { 0 };
        restart(&mut sim, block);
        // The same chunk is edited, turned all the way round and saved.
        sim.op(Op::set([8, 8, round], "glass"));
        (0..4).for_each(|_| _ = sim.op(Op::rotate_box(area([0, 1, 0], [9, 9, 9]), 90)));
        assert_eq!((sim.block(at), sim.light([4, 3, 3]).unwrap().red()), ("stove[lit=true]".into(), glow));
    }
    assert!((0..4).all(|z| sim.block([8, 8, z].into()) == "glass"));
}
