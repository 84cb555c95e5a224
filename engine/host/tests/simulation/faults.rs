//! A disk that fills up or fails, a room that panics, and a world that is closed for work on its store.

use serde_json::json;
use worldd_chunk_store::{Fault, StoreError};
use worldd_client::{CloseCode, RefusalCode};
use worldd_host::{AdminRequest, ErrorKind, HostRequest, Input, Maintenance, NewWorld, RoomOp};
use worldd_voxel::BlockPos;

use crate::harness::{Sim, ack, fill, options};

const CELL: BlockPos = BlockPos::new(1, 1, 1);
const BESIDE: BlockPos = BlockPos::new(2, 1, 1);

#[test]
fn below_the_reserve_edits_are_refused_and_moderation_goes_on() {
    let mut sim = Sim::with_player();
    let first = ack(sim.ask(fill(CELL, "glass", Some("first"))));
    sim.inputs.push(Input::FreeSpace(999));
    let refusal = sim.edit(0, &[(CELL, "stone")]).unwrap_err();
    assert!(refusal.code == RefusalCode::Busy && refusal.reason.contains("nearly full"), "{refusal}");
    assert_eq!(sim.ask(fill(CELL, "stone", None)).unwrap_err().kind, ErrorKind::Unavailable);
    assert_eq!(ack(sim.ask(fill(CELL, "glass", Some("first")))), first);
    sim.access(json!({"op": "ban", "target": "192.0.2.1"})).unwrap();
    assert_eq!((sim.join(options(1)), sim.seen(1, CELL)), (1, Some("glass")));

    sim.inputs.push(Input::FreeSpace(1050));
    assert!(sim.edit(0, &[(CELL, "stone")]).is_err() && sim.host.stats().is_read_only);
    sim.inputs.push(Input::FreeSpace(1100));
    assert_eq!((sim.edit(0, &[(CELL, "stone")]).unwrap().edit, sim.host.stats().room_restarts), (2, 0));
}

#[test]
fn a_write_that_failed_but_was_stored_has_no_answer_until_the_store_is_sound() {
    let mut sim = Sim::with_player();
    sim.database.fail_writes(Some(Fault::Stored));
    let request = sim.send_edit(0, &[(CELL, "glass")]);
    sim.step();
    sim.run(300);
    assert!(
        sim.players[0].answers.is_empty() && sim.players[0].closed.is_none() && sim.host.trouble().is_some()
    );
    assert!(sim.edit(0, &[(BESIDE, "stone")]).unwrap_err().reason.contains("can't write"));
    assert_eq!((sim.join(options(1).name("late")), sim.seen(1, BESIDE)), (1, Some("air")));

    sim.database.fail_writes(None);
    assert_eq!(sim.answer_to(0, request).unwrap().edit, 1);
    assert_eq!(sim.edit(1, &[(BESIDE, "stone")]).unwrap().edit, 2);
    sim.assert_converged();
}

#[test]
fn a_write_that_was_lost_is_unknown_to_its_caller_and_taken_back_from_clients() {
    let mut sim = Sim::with_player();
    sim.database.fail_writes(Some(Fault::Lost));
    let error = sim.ask(fill(CELL, "glass", Some("once"))).unwrap_err();
    assert!(error.kind == ErrorKind::Failed && error.message.contains("may or may not"), "{error}");
    sim.assert_converged();
    assert_eq!(sim.seen(0, CELL), Some("air"));
    assert_eq!(sim.ask(AdminRequest::SetSpawn(CELL)).unwrap_err().kind, ErrorKind::Unavailable);

    sim.database.fail_writes(None);
    sim.run_until(|sim| sim.host.trouble().is_none());
    assert_eq!(ack(sim.ask(fill(CELL, "glass", Some("once")))).edit, 1);
}

#[test]
fn a_failed_write_outside_any_commit_is_noticed_and_a_failing_host_can_stop() {
    let mut sim = Sim::with_player();
    sim.database.fail_writes(Some(Fault::Lost));
    assert_eq!(sim.access(json!({"op": "ban", "target": "192.0.2.1"})).unwrap_err().kind, ErrorKind::Failed);
    sim.run_until(|sim| sim.host.trouble().is_some());
    sim.run(100);
    sim.inputs.push(Input::Stop);
    sim.run_until(|sim| sim.stopped.is_some());
    assert!(matches!(sim.stopped, Some(Err(StoreError::Engine(_)))));
    assert_eq!(sim.players[0].closed.as_ref().unwrap().0, CloseCode::Stopping);
}

#[test]
fn a_panic_restarts_its_own_room_from_the_last_commit() {
    let mut sim = Sim::with_player();
    let call = sim.request(HostRequest::Rooms(RoomOp::Create {
        kind: "main".into(),
        name: Some("fork".into()),
        options: None,
    }));
    sim.reply_to(call).unwrap();
    let other = sim.join(options(1).world("fork"));
    for (index, room, spared) in [(0, "main", other), (other, "fork", 0)] {
        sim.edit(index, &[(CELL, "glass")]).unwrap();
        let (request, events) = (sim.send_edit(index, &[(BESIDE, "lamp")]), sim.players[spared].events.len());
        let call = sim.panic_in(room);
        assert!(sim.reply_to(call).unwrap_err().message.contains("panicked"));
        assert_eq!(sim.answer_to(index, request).unwrap().edit, 2);
        sim.assert_converged();
        assert_eq!([CELL, BESIDE].map(|at| sim.seen(index, at)), [Some("glass"), Some("lamp")]);
        assert_eq!((sim.players[index].session.room(), sim.players[spared].events.len()), (room, events));
    }
    assert_eq!(sim.host.stats().room_restarts, 2);
}

#[test]
fn a_room_that_keeps_panicking_stays_closed_until_it_is_stopped() {
    let mut sim = Sim::with_player();
    let call =
        sim.call_in("shaky", AdminRequest::Create(NewWorld { generator: Some("flat".into()), seed: None }));
    sim.reply_to(call).unwrap();
    let visitor = sim.join(options(1).world("shaky"));
    let info = |sim: &mut Sim| {
        let call = sim.call_in("shaky", AdminRequest::Info);
        sim.reply_to(call).map(drop).map_err(|error| error.message)
    };
    for _ in 0..4 {
        info(&mut sim).unwrap();
        let call = sim.panic_in("shaky");
        sim.reply_to(call).unwrap_err();
    }
    assert!(info(&mut sim).unwrap_err().contains("keeps panicking"));
    sim.run_until(|sim| sim.players[visitor].session.room() == "main");
    let call = sim.request(HostRequest::Rooms(RoomOp::Stop { room: "shaky".into() }));
    sim.reply_to(call).unwrap();
    info(&mut sim).unwrap();
}

#[test]
fn work_on_a_store_comes_after_the_last_commit_and_keeps_the_players() {
    let mut sim = Sim::with_player();
    sim.hold_syncs = true;
    let (request, (ran, has_run)) = (sim.send_edit(0, &[(CELL, "glass")]), std::sync::mpsc::channel());
    sim.run(5);
    let call = sim
        .request(HostRequest::Maintain("main".into(), Maintenance(Box::new(move || ran.send(()).unwrap()))));
    sim.run(30);
    assert!(has_run.try_recv().is_err());
    sim.hold_syncs = false;
    sim.reply_to(call).unwrap();
    assert_eq!((has_run.try_recv(), sim.answer_to(0, request).unwrap().edit), (Ok(()), 1));
    sim.assert_converged();
    assert_eq!((sim.seen(0, CELL), sim.host.stats().room_restarts), (Some("glass"), 0));
}
