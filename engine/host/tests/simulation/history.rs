//! Undo, redo, rollback, and who changed a cell.

use rand::RngExt;
use worldd_chunk_store::WorldStore;
use worldd_client::{RefusalCode, session::Session};
use worldd_edit::Op;
use worldd_host::{AdminReply, AdminRequest, CellHistory, Change, ErrorKind, Rollback, SettingsChange};
use worldd_voxel::{BlockBox, BlockPos, Chunk, Volume};

use crate::harness::{Sim, area, change, options, settings};

const CELLS: [BlockPos; 3] = [BlockPos::new(-1, 1, 0), BlockPos::new(0, 1, 0), BlockPos::new(1, 1, 0)];
const HOUR: u64 = 3_600_000;

fn arena() -> BlockBox {
    area([-64, -40, -64], [140, 63, 140])
}

fn with_players(names: &[&str]) -> Sim {
    let mut settings = settings();
    settings.room.rules.undo = true;
    let mut sim = Sim::new(0, "flat", settings);
    (0..).zip(names).for_each(|(number, name)| _ = sim.join(options(number).name(*name)));
    sim
}

fn history(sim: &mut Sim, at: BlockPos) -> Vec<CellHistory> {
    let Ok(AdminReply::History(changes)) = sim.ask(AdminRequest::History(at, 100)) else { panic!() };
    changes
}

fn row(sim: &mut Sim) -> [String; 3] {
    CELLS.map(|at| sim.block(at))
}

fn keep_history(sim: &mut Sim, days: u16) {
    let mut change = SettingsChange::default();
    change.history_days = Some(days);
    sim.ask(AdminRequest::Configure(change)).unwrap();
}

#[test]
fn undoing_every_edit_gives_each_earlier_hash_and_redoing_each_later_one() {
    const PATTERNS: [&str; 6] =
        ["air", "stone,dirt", "oak_fence", "30%glass_pane,70%air", "oak_stairs", "oak_door"];
    for seed in 0..4 {
        let mut sim = Sim::new(seed, ["flat", "terrain"][seed as usize % 2], settings());
        let mut hashes = vec![sim.hash(arena())];
        while hashes.len() < 14 {
            let mut corner = |reach: i32| [(); 3].map(|()| sim.random.random_range(-reach..reach));
            let (part, cell) = (area(corner(18), corner(18)), corner(3));
            let pattern = PATTERNS[sim.random.random_range(0..6)];
            let op = match sim.random.random_range(0..9) {
                0 => Op::fill(area([-20, 0, -20], [130, 17, 130]), pattern).mask("%3"),
                1 => Op::sphere(cell, 7.0, pattern),
                2 => Op::rotate_box(part, 90),
                3 => Op::move_box(part, cell),
                4 => Op::raise(part, 2),
                5 | 6 => Op::set(cell, ["oak_fence", "stone"][hashes.len() % 2]),
                _ => Op::fill(part, pattern),
            };
            if sim.op(op).changed > 0 {
                hashes.push(sim.hash(arena()));
            }
        }
        sim.crash();
        for hash in hashes.iter().rev().skip(1) {
            assert_eq!((sim.change(Change::Undo(None)).skipped, sim.hash(arena())), (0, *hash));
        }
        assert_eq!(sim.ask(change(Change::Undo(None))).unwrap_err().kind, ErrorKind::NotFound);
        sim.crash();
        for hash in &hashes[1..] {
            assert_eq!((sim.change(Change::Redo).skipped, sim.hash(arena())), (0, *hash));
        }
        sim.change(Change::Rollback(Rollback::since("1h")));
        assert_eq!(sim.hash(arena()), hashes[0]);
    }
}

#[test]
fn an_undo_leaves_what_others_have_changed_since_and_counts_it() {
    let mut sim = with_players(&["ann", "bob"]);
    sim.edit(0, &CELLS.map(|at| (at, "stone"))).unwrap();
    // The first is as Ann left it, but is now Bob's. The second was his for a while only.
    for (at, block) in [(CELLS[0], "air"), (CELLS[0], "stone"), (CELLS[1], "glass")] {
        sim.edit(1, &[(at, block)]).unwrap();
    }
    sim.act(1, Session::undo).unwrap();
    sim.crash();
    let ack = sim.act(0, Session::undo).unwrap();
    assert_eq!(
        ((ack.changed, ack.skipped), row(&mut sim)),
        ((2, 1), ["stone", "air", "air"].map(String::from))
    );
    sim.assert_converged();
    assert_eq!(sim.act(0, Session::undo).unwrap_err().code, RefusalCode::Nothing);
    assert_eq!(sim.act(0, Session::redo).unwrap().changed, 2);
    sim.edit(1, &[(CELLS[2], "sand")]).unwrap();
    assert_eq!(
        sim.act(1, Session::redo).unwrap_err().code,
        RefusalCode::Nothing,
        "a new edit ends the redos"
    );

    let story: Vec<_> = history(&mut sim, CELLS[1])
        .iter()
        .map(|change| format!("{} {} {}", change.name, change.kind, change.after))
        .collect();
    assert_eq!(
        story,
        ["ann redo stone", "ann undo air", "bob undo stone", "bob edit glass", "ann edit stone"]
    );
}

#[test]
fn a_players_requests_keep_their_order_around_an_undo() {
    let mut sim = with_players(&["ann"]);
    sim.send_edit(0, &[(CELLS[0], "stone")]);
    sim.send_edit(0, &[(CELLS[1], "stone")]);
    sim.players[0].session.undo().unwrap();
    sim.edit(0, &[(CELLS[2], "stone")]).unwrap();
    assert_eq!(row(&mut sim), ["stone", "air", "stone"]);
}

#[test]
fn a_fence_that_only_joined_up_is_still_its_builders_to_undo() {
    let mut sim = with_players(&["ann", "bob"]);
    (0..2)
        .for_each(|player| assert_eq!(sim.edit(player, &[(CELLS[player], "oak_fence")]).unwrap().changed, 1));
    assert_eq!(sim.act(0, Session::undo).map(|ack| (ack.changed, ack.skipped)), Ok((1, 0)));
    assert_eq!(row(&mut sim), ["air", "oak_fence[east=false,north=false,south=false,west=false]", "air"]);
}

#[test]
fn a_rollback_takes_back_one_players_recent_edits_in_a_box() {
    let mut sim = with_players(&["ann", "Griefer"]);
    sim.edit(1, &[(CELLS[0].offset(0, 1, 0), "sand")]).unwrap();
    sim.millis_skipped += 3 * HOUR;
    sim.edit(0, &CELLS.map(|at| (at, "bricks"))).unwrap();
    ["air", "lava"].into_iter().for_each(|block| _ = sim.edit(1, &CELLS.map(|at| (at, block))).unwrap());
    sim.edit(0, &[(CELLS[2], "glass")]).unwrap();

    let griefer = || Rollback::since(" 2H ").player("griefer");
    let dry = sim.change(Change::Rollback(griefer().dry_run()));
    assert_eq!(((dry.edit, dry.changed, dry.skipped), sim.block(CELLS[0])), ((0, 2, 1), "lava".into()));
    assert_eq!(sim.change(Change::Rollback(griefer().within(CELLS[1].into()))).changed, 1);
    assert_eq!(row(&mut sim), ["lava", "bricks", "glass"]);
    let rest = sim.change(Change::Rollback(griefer()));
    assert_eq!(
        ((rest.changed, rest.skipped), row(&mut sim)),
        ((1, 1), ["bricks", "bricks", "glass"].map(String::from))
    );
    assert_eq!(sim.block(CELLS[0].offset(0, 1, 0)), "sand");
    sim.change(Change::Undo(None));
    assert_eq!(row(&mut sim), ["lava", "bricks", "glass"]);

    // Without a player, the box is as it was then.
    sim.change(Change::Rollback(Rollback::since("2027-01-15 09:00:00").within(area([-1, 0, 0], [0, 9, 0]))));
    assert_eq!(
        (row(&mut sim), sim.block(CELLS[0].offset(0, 1, 0))),
        (["air", "air", "glass"].map(String::from), "sand".into())
    );
    sim.assert_converged();
}

#[test]
fn a_rollback_never_guesses_who_or_when() {
    let mut sim = with_players(&["twin"]);
    sim.edit(0, &[(CELLS[0], "stone")]).unwrap();
    // The name passes to another.
    for (key, name) in [(0, "single"), (1, "twin"), (2, "operator")] {
        sim.join(options(key).name(name));
    }
    (1..3).for_each(|player| _ = sim.edit(player + 1, &[(CELLS[player], "stone")]).unwrap());
    sim.op(Op::set([9, 9, 9], "stone"));
    let id = history(&mut sim, CELLS[1])[0].player.clone().unwrap();
    for (rollback, part) in [
        (Rollback::since("1h").player("twin"), &*id),
        (Rollback::since("1h").player("twni"), "did you mean \"twin\""),
        (Rollback::since("yesterday"), "such as 2h"),
        (Rollback::since("2999-01-01T00:00:00Z"), "future"),
    ] {
        let error = sim.ask(change(Change::Rollback(rollback))).unwrap_err();
        assert!(error.message.contains(part), "{error}");
    }
    sim.change(Change::Rollback(Rollback::since("1year").player(&id)));
    assert_eq!(row(&mut sim), ["stone", "air", "stone"]);
}

#[test]
fn history_expires_and_leaves_nothing_in_the_store() {
    let records = |sim: &mut Sim| {
        sim.run(60);
        let (store, mut count) = (WorldStore::open(&*sim.database, "main").unwrap().unwrap(), 0);
        let mut add = |key: &[u8], _: &[u8]| {
            count += usize::from(matches!(key, [0, 4..=6, ..] | [1, _, _, _, _, _, _, 3, ..]));
            Ok(())
        };
        store.read().verify(&mut add).unwrap();
        count
    };
    let mut sim = Sim::new(0, "flat", settings());
    keep_history(&mut sim, 2);
    sim.op(Op::fill(area([-1, 1, 0], [1600, 1, 1600]), "sand"));
    sim.millis_skipped += 30 * HOUR;
    sim.op(Op::set(CELLS[0], "stone"));
    assert!(records(&mut sim) > 10_000);
    sim.millis_skipped += 30 * HOUR;
    assert_eq!((records(&mut sim), history(&mut sim, CELLS[0]).len()), (3, 1));
    let too_early =
        |sim: &mut Sim, since| sim.ask(change(Change::Rollback(Rollback::since(since).dry_run()))).is_err();
    assert_eq!(["47h", "61h"].map(|since| too_early(&mut sim, since)), [false, true]);
    assert_eq!(sim.ask(change(Change::Undo(Some(1)))).unwrap_err().kind, ErrorKind::NotFound);

    // An edit that was not recorded would make the older ones mislead.
    keep_history(&mut sim, 0);
    sim.op(Op::set(CELLS[0], "glass"));
    assert!(sim.ask(change(Change::Undo(None))).unwrap_err().message.contains("history_days"));
    keep_history(&mut sim, 2);
    assert_eq!((history(&mut sim, CELLS[0]).len(), records(&mut sim)), (0, 0));
    assert!(too_early(&mut sim, "1h"));
}

#[test]
fn edits_that_were_taken_back_do_not_stand_in_the_way_however_they_wandered() {
    let mut sim = with_players(&["bob", "eve"]);
    let ground = BlockPos::new(0, 0, 0);
    sim.edit(0, &[(ground, "air")]).unwrap();
    ["dirt", "air"].into_iter().for_each(|block| _ = sim.op(Op::set(ground, block)));
    (0..2).for_each(|_| _ = sim.change(Change::Undo(None)));
    ["sand", "air", "glass"].into_iter().for_each(|block| _ = sim.edit(1, &[(ground, block)]).unwrap());
    let roll_back = |sim: &mut Sim, name| {
        let ack = sim.change(Change::Rollback(Rollback::since("1h").player(name)));
        (ack.changed, ack.skipped)
    };
    assert_eq!(["bob", "eve", "bob"].map(|name| roll_back(&mut sim, name)), [(0, 1), (1, 0), (1, 0)]);
    assert_eq!(sim.block(ground), "grass");
}

#[test]
fn an_edit_that_comes_while_a_rollback_is_planned_stands_whole() {
    let mut sim = with_players(&["ann"]);
    sim.op(Op::set([3, 3, 3], "stone"));
    sim.hold_results = true;
    let rollback = sim.call(change(Change::Rollback(Rollback::since("1h"))));
    sim.run(5);
    let across = [[-1, 3, 3], [3, 3, 3], [4, 3, 3]].map(BlockPos::from);
    sim.edit(0, &across.map(|at| (at, "glass"))).unwrap();
    sim.hold_results = false;
    assert_eq!(crate::harness::ack(sim.reply_to(rollback)).skipped, 1);
    assert_eq!(across.map(|at| sim.block(at)), ["glass"; 3]);
}

#[test]
fn imported_joins_are_undone_and_redone_exactly_also_by_number() {
    let mut sim = Sim::new(0, "flat", settings());
    let mut hashes = vec![sim.hash(arena())];
    let dangling = |key: &str| {
        let mut volume = Volume::new(CELLS[1].into());
        let state = volume.table.intern(&key.parse().unwrap()).unwrap();
        volume.insert(CELLS[1].chunk(), Chunk::filled(state));
        Op::paste_volume(volume.into()).unsettled()
    };
    let fences = ["east=true,north=false", "east=false,north=true"]
        .map(|sides| format!("oak_fence[{sides},south=false,west=false]"));
    for op in [Op::set([50, 5, 50], "stone"), dangling(&fences[0]), dangling(&fences[1])] {
        sim.op(op);
        hashes.push(sim.hash(arena()));
    }
    let mut step = |change| (sim.change(change).edit, sim.hash(arena()));
    assert_eq!([(); 3].map(|()| step(Change::Undo(None)).1), [hashes[2], hashes[1], hashes[0]]);
    assert_eq!([(); 3].map(|()| step(Change::Redo).1), hashes[1..]);
    let (undo, _) = step(Change::Undo(None));
    assert_eq!([step(Change::Undo(Some(undo))).1, step(Change::Undo(None)).1], [hashes[3], hashes[2]]);
}
