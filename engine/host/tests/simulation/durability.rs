//! An edit at each awkward moment in the life of its chunk and of its commit.

use worldd_chunk_store::{Batch, Database};
use worldd_client::{CloseCode, Event, RefusalCode, Transform};
use worldd_edit::Op;
use worldd_host::{AdminReply, AdminRequest, Change, ErrorKind, Input, Program};
use worldd_protocol::Channel;
use worldd_voxel::{BlockBox, BlockPos};

use crate::harness::{Sim, ack, area, change, fill, options, settings};

const CELL: BlockPos = BlockPos::new(-1, 1, -1);
const BESIDE: BlockPos = BlockPos::new(-2, 1, -1);
const FAR: [f64; 3] = [900.0, 1.0, 0.0];

#[test]
fn the_delta_goes_out_at_once_and_the_answer_after_the_sync() {
    let mut sim = Sim::with_player();
    let watcher = sim.join(options(1));
    sim.hold_syncs = true;
    let request = sim.send_edit(0, &[(CELL, "glass")]);
    sim.run(30);
    assert_eq!((sim.seen(watcher, CELL), sim.players[0].answers.len()), (Some("glass"), 0));
    sim.hold_syncs = false;
    assert_eq!(sim.answer_to(0, request).unwrap().changed, 1);
}

#[test]
fn edits_that_come_during_a_sync_share_the_next() {
    let mut sim = Sim::with_player();
    sim.hold_syncs = true;
    let mut last = None;
    for block in ["glass", "stone"].repeat(20) {
        last = Some(sim.send_edit(0, &[(CELL, block)]));
        sim.step();
    }
    sim.hold_syncs = false;
    assert_eq!((sim.answer_to(0, last.unwrap()).unwrap().edit, sim.commit_count), (40, 2));
    sim.crash();
    assert_eq!(sim.block(CELL), "stone");
}

#[test]
fn a_client_that_saw_a_lost_delta_converges() {
    let mut sim = Sim::with_player();
    sim.hold_syncs = true;
    sim.call(fill(CELL, "new:lost", None));
    sim.run_until(|sim| sim.seen(0, CELL) == Some("new:lost"));
    sim.crash();
    sim.hold_syncs = false;
    // The lost key's id now goes to another.
    sim.ask(fill(BESIDE, "new:kept", None)).unwrap();
    sim.assert_converged();
    assert_eq!((sim.seen(0, CELL), sim.seen(0, BESIDE)), (Some("air"), Some("new:kept")));
}

#[test]
fn a_repeat_gets_the_first_answer_even_from_out_of_reach() {
    let mut sim = Sim::with_player();
    sim.players[0].reading = false;
    let request = sim.send_edit(0, &[(CELL, "glass")]);
    sim.run(10);
    sim.ask(fill(CELL, "stone", None)).unwrap();
    sim.players[0].session.request_teleport(Transform::at(FAR));
    sim.run(10);
    sim.disconnect(0);
    sim.run(10);
    sim.crash();
    sim.players[0].reading = true;
    let ack = sim.answer_to(0, request).unwrap();
    assert_eq!((ack.edit, ack.changed, sim.block(CELL)), (1, 1, "stone".into()));
    assert_eq!(
        sim.players[0].session.transform().position,
        FAR.into(),
        "a player comes back where they left"
    );
}

#[test]
fn the_operators_repeats_share_one_edit() {
    let mut sim = Sim::with_player();
    let calls = [(); 3].map(|()| sim.call(fill(CELL, "glass", Some("once"))));
    let first = ack(sim.reply_to(calls[0]));
    sim.crash();
    let later = sim.call(fill(CELL, "stone", Some("once")));
    assert_eq!([calls[1], calls[2], later].map(|call| ack(sim.reply_to(call))), [first; 3]);
    assert_eq!((sim.durable_edits(), sim.block(CELL)), (1, "glass".into()));
}

#[test]
fn an_edit_while_its_chunk_is_being_sent_reaches_the_client() {
    let mut sim = Sim::with_player();
    sim.players[0].reading = false;
    sim.players[0].session.request_teleport(Transform::at(FAR));
    sim.run(20);
    let cell = BlockPos::containing(FAR);
    sim.ask(fill(cell, "glass", None)).unwrap();
    sim.run(5);
    // The delta arrives first, and must wait for its chunk.
    for channel in [Channel::Control, Channel::Updates] {
        while let Some(bytes) = sim.players[0].down.receive(channel, u64::MAX) {
            sim.players[0].session.receive(channel, bytes).unwrap();
        }
    }
    assert!(!sim.players[0].session.wants(Channel::Updates));
    sim.assert_converged();
    assert_eq!((sim.seen(0, cell), sim.players[0].session.stats().deltas_applied), (Some("glass"), 1));
}

#[test]
fn an_unsaved_chunk_outlasts_a_cache_of_no_bytes() {
    let mut sim = Sim::new(0, "flat", settings());
    sim.hold_syncs = true;
    let cells = [[-8, 8, -8], [-9, 8, -8]].map(BlockPos::from);
    let calls = cells.map(|at| {
        let call = sim.call(fill(at, "glass", None));
        sim.run(20);
        call
    });
    assert_eq!((sim.host.stats().cached_chunks, sim.host.stats().chunks_loaded), (4, 4));
    sim.hold_syncs = false;
    calls.into_iter().for_each(|call| _ = sim.reply_to(call).unwrap());
    assert_eq!(sim.host.stats().cached_chunks, 0);
    assert_eq!(cells.map(|at| sim.block(at)), ["glass", "glass"]);
}

#[test]
fn the_cache_keeps_to_its_budget_and_drops_the_oldest() {
    let mut sim = Sim::new(0, "flat", worldd_host::HostSettings { cache_bytes: 60_000, ..settings() });
    let column = |x: i32| BlockPos::new(16 * x, 0, 0);
    (0..40).for_each(|x| _ = sim.block(column(x)));
    let stats = sim.host.stats();
    assert!((50_000..=60_000).contains(&stats.cached_bytes), "{stats:?}");
    sim.block(column(38));
    assert_eq!(sim.host.stats().chunks_loaded, stats.chunks_loaded);
    sim.block(column(0));
    assert_eq!(sim.host.stats().chunks_loaded, stats.chunks_loaded + 4);
}

#[test]
fn an_edit_while_its_chunk_is_being_generated_waits_for_it() {
    let mut sim = Sim::with_player();
    sim.hold_results = true;
    sim.players[0].session.request_teleport(Transform::at(FAR));
    let cell = BlockPos::containing(FAR);
    let request = sim.send_edit(0, &[(cell, "glass")]);
    sim.run(20);
    assert_eq!(sim.host.stats().edits, 0);
    sim.hold_results = false;
    sim.answer_to(0, request).unwrap();
    sim.assert_converged();
    assert_eq!((sim.seen(0, cell), sim.seen(0, cell.offset(0, -1, 0))), (Some("glass"), Some("grass")));
}

#[test]
fn a_pregen_that_began_before_an_edit_does_not_undo_it() {
    let mut sim = Sim::with_player();
    sim.hold_results = true;
    let cell = BlockPos::new(3, 3, 3);
    let pregen = sim.call(AdminRequest::Pregen(cell.into()));
    sim.run(3);
    sim.edit(0, &[(cell, "glass")]).unwrap();
    sim.hold_results = false;
    assert!(matches!(sim.reply_to(pregen), Ok(AdminReply::Pregenerated { generated: 1, non_empty: 1 })));
    sim.crash();
    assert_eq!(sim.block(cell), "glass");
}

#[test]
fn an_edit_with_one_bad_operation_changes_nothing() {
    let mut sim = Sim::with_player();
    let outside = BlockBox::from(BlockPos::new(0, 2048, 0));
    for (area, block, kind) in [
        (BESIDE.into(), "stnoe", ErrorKind::UnknownBlock),
        (outside, "stone", ErrorKind::OutOfBounds),
        (BlockBox::WORLD, "stone", ErrorKind::TooLarge),
    ] {
        let ops = vec![Op::set(CELL, "glass"), Op::fill(area, block)];
        assert_eq!(sim.ask(change(Change::Ops(ops))).unwrap_err().kind, kind);
    }
    assert_eq!(sim.block(CELL), "air");
}

#[test]
fn a_damaged_chunk_is_reported_and_never_generated_over() {
    let mut sim = Sim::with_player();
    sim.edit(0, &[(CELL, "glass")]).unwrap();
    let engine = sim.database.open("main").unwrap().unwrap();
    let mut last = None;
    let mut keep = |key: &[u8], value: &[u8]| {
        // A chunk's key.
        if key[0] == 1 && key[7] == 1 {
            last = Some((key.to_vec(), value.to_vec()));
        }
        Ok(())
    };
    engine.view().scan(&[][..]..&[255][..], &mut keep).unwrap();
    let (key, mut value) = last.unwrap();
    value[9] ^= 4;
    engine.write(Batch { puts: vec![(key.clone(), value.clone())], ..Batch::default() }).unwrap();
    sim.database.sync();
    sim.crash();

    sim.run_until(|sim| sim.players[0].session.has_view());
    assert!(sim.players[0].events.contains(&Event::ChunkUnreadable(CELL.chunk())));
    assert_eq!((sim.seen(0, CELL), sim.seen(0, CELL.offset(1, -2, 0))), (None, Some("dirt")));
    assert_eq!(sim.edit(0, &[(BESIDE, "stone")]).unwrap_err().code, RefusalCode::Damaged);
    assert!(sim.light(CELL.offset(1, 0, 0)).is_some_and(|light| light.sky() == 15));
    sim.edit(0, &[(CELL.offset(1, 0, 0), "oak_fence")]).unwrap();
    let whole = CELL.chunk().bounds();
    for request in [
        AdminRequest::Get(CELL, true),
        fill(whole.grown(60), "air", None),
        change(Change::Undo(Some(1))),
        change(Change::Copy(whole)),
        fill(whole, "air", None),
        AdminRequest::Pregen(whole),
        AdminRequest::Census(None),
    ] {
        let error = sim.ask(request).unwrap_err();
        assert!(error.kind == ErrorKind::Damaged && error.message.contains("chunk -1,0,-1"), "{error}");
    }
    let Ok(AdminReply::Verified(report)) = sim.ask(AdminRequest::Verify) else { panic!() };
    assert_eq!((report.damaged, report.places[0].chunk), (1, Some(CELL.chunk())));
    assert_eq!(sim.database.open("main").unwrap().unwrap().view().get(&key), Ok(Some(value)));
}

#[test]
fn a_stop_answers_what_was_begun_and_says_why() {
    let mut sim = Sim::with_player();
    sim.hold_syncs = true;
    let request = sim.send_edit(0, &[(CELL, "glass")]);
    sim.run(2);
    sim.inputs.push(Input::Stop);
    assert_eq!(sim.ask(AdminRequest::Info).unwrap_err().kind, ErrorKind::Unavailable);
    sim.run(10);
    assert_eq!(sim.stopped, None);
    sim.hold_syncs = false;
    sim.run_until(|sim| sim.stopped == Some(Ok(())));
    assert!(sim.players[0].answers[&request].is_ok());
    assert_eq!(sim.players[0].closed.as_ref().unwrap().0, CloseCode::Stopping);
}

#[test]
fn programs_can_pin_only_so_many_chunks() {
    let mut sim = Sim::new(0, "void", settings());
    let layer = |side: i32| {
        let (area, program) = (area([0, 16, 0], [side - 1, 31, side - 1]), Program(Box::new(|_, _| ())));
        change(Change::Run { area, blocks: Vec::new(), bulk: true, program })
    };
    assert_eq!(sim.ask(layer(2049)).unwrap_err().kind, ErrorKind::TooLarge);
    sim.hold_results = true;
    (0..2).for_each(|_| _ = sim.call(layer(2048)));
    assert_eq!(sim.ask(layer(2048)).unwrap_err().kind, ErrorKind::Unavailable);
}
