//! Edits that are too large for a tick.

use rand::RngExt;
use worldd_client::{Event, RefusalCode};
use worldd_edit::Op;
use worldd_host::{AdminReply, AdminRequest, Change, ErrorKind, Input, JobState};
use worldd_voxel::{BlockBox, BlockPos, Face};

use crate::harness::{Sim, TOKEN, ack, area, change, fill, options, settings};
use crate::wire::Weather;

/// 2,048 chunks, which are moved into place by several commits.
fn large() -> BlockBox {
    area([0, -16, -128], [255, 111, 127])
}

fn bricks(sim: &mut Sim) -> u64 {
    let Ok(AdminReply::Census(census)) = sim.ask(AdminRequest::Census(None)) else { panic!() };
    census.blocks.get("bricks").copied().unwrap_or(0)
}

fn run_to(sim: &mut Sim, state: JobState) -> u64 {
    loop {
        if let Some(job) = sim.jobs().first().filter(|job| job.state == state && job.done > 0) {
            return job.id;
        }
    }
}

#[test]
fn a_crash_at_any_moment_leaves_all_of_a_job_or_none_and_the_edits_beside_it() {
    let mut outcomes = [0; 2];
    for seed in (0..48).step_by(2) {
        let mut sim = Sim::new(seed, "flat", settings());
        sim.weather = Weather { max_delay_ticks: 1, datagram_loss: 0.0, ..Weather::default() };
        sim.join(options(0));
        sim.call(fill(large(), "bricks", Some("large")));
        let beside: Vec<_> = (0..seed as i32)
            .map(|tick| {
                let at = BlockPos::new(-2 - tick % 4, 1 + tick / 16, tick / 4 % 4);
                let request = sim.send_edit(0, &[(at, "glass")]);
                sim.step();
                (at, request)
            })
            .collect();
        let acknowledged: Vec<_> =
            beside.iter().filter(|(_, request)| sim.players[0].answers.contains_key(request)).collect();
        assert!(acknowledged.len() + 10 >= beside.len(), "edits beside the job were held up");
        sim.crash();
        sim.disconnect(0);
        let found = bricks(&mut sim);
        assert!(found == 0 || found == large().volume(), "{found}");
        outcomes[usize::from(found > 0)] += 1;
        acknowledged.iter().for_each(|(at, _)| assert_eq!(sim.block(*at), "glass"));

        // A repeat is applied once, and has its whole history either way.
        let done = ack(sim.ask(fill(large(), "bricks", Some("large"))));
        assert_eq!((done.changed, bricks(&mut sim)), (large().volume(), large().volume()));
        if seed % 8 == 0 {
            assert_eq!(
                (sim.change(Change::Undo(Some(done.edit))).changed, bricks(&mut sim)),
                (done.changed, 0)
            );
        }
    }
    assert!(outcomes.iter().all(|count| *count >= 5), "{outcomes:?}");
}

#[test]
fn no_read_sees_a_part_of_a_job_and_clients_get_all_of_it() {
    let mut sim = Sim::new(3, "flat", settings());
    sim.weather = Weather { max_delay_ticks: 3, datagram_loss: 0.0, ..Weather::default() };
    sim.join(options(0));
    let job = sim.call(fill(large(), "bricks", None));
    let mut censuses = Vec::new();
    while !sim.replies.contains_key(&job) {
        censuses.push(sim.call(AdminRequest::Census(Some(area([0, 5, -128], [255, 5, 127])))));
        sim.run(2);
    }
    let counts = censuses.into_iter().map(|call| match sim.reply_to(call) {
        Ok(AdminReply::Census(census)) => census.non_air,
        other => panic!("{other:?}"),
    });
    assert_eq!(counts.collect::<std::collections::BTreeSet<_>>(), [0, 256 * 256].into());
    sim.assert_converged();
    assert_eq!(sim.seen(0, BlockPos::new(0, 1, 0)), Some("bricks"));
}

#[test]
fn a_player_is_refused_in_a_jobs_chunks_and_the_operator_waits() {
    let (mut sim, inside) = (Sim::with_player(), BlockPos::new(2, 2, 2));
    sim.hold_syncs = true;
    // Not stored yet when the job comes.
    sim.call(fill(inside, "glass", None));
    let job = sim.call(change(Change::Ops(vec![Op::fill(large(), "bricks").mask("!glass")])));
    sim.run(10);
    sim.hold_syncs = false;
    run_to(&mut sim, JobState::Working);
    let later = sim.call(fill(inside.offset(1, 0, 0), "sand", None));
    assert_eq!(sim.edit(0, &[(inside, "stone")]).unwrap_err().code, RefusalCode::Busy);
    assert!(ack(sim.reply_to(later)).edit > ack(sim.reply_to(job)).edit);
    assert_eq!([0, 1, 2].map(|x| sim.block(inside.offset(x, 0, 0))), ["glass", "sand", "bricks"]);
}

#[test]
fn a_job_can_be_cancelled_until_it_is_published() {
    let mut sim = Sim::new(0, "flat", settings());
    let player = sim.join(options(0).admin_token(TOKEN));
    let call = sim.call(fill(large(), "bricks", None));
    let job = run_to(&mut sim, JobState::Working);
    sim.ask(AdminRequest::Cancel(job)).unwrap();
    assert_eq!(sim.reply_to(call).unwrap_err().kind, ErrorKind::Cancelled);

    let request = sim.players[player].session.bulk(serde_json::json!([Op::fill(large(), "bricks")])).unwrap();
    sim.run_until(|sim| {
        sim.players[player].events.iter().any(|event| matches!(event, Event::Progress { .. }))
    });
    sim.players[player].session.cancel(request);
    assert_eq!(sim.answer_to(player, request).unwrap_err().code, RefusalCode::Cancelled);
    assert_eq!(bricks(&mut sim), 0);

    let call = sim.call(fill(large(), "sand", None));
    let job = run_to(&mut sim, JobState::Finishing);
    assert_eq!(sim.ask(AdminRequest::Cancel(job)).unwrap_err().kind, ErrorKind::Conflict);
    sim.inputs.push(Input::Stop);
    assert_eq!(ack(sim.reply_to(call)).changed, large().volume());
    sim.crash();
    assert_eq!(bricks(&mut sim), 0);
}

#[test]
fn a_stop_cancels_a_job_that_is_not_published() {
    let mut sim = Sim::new(0, "flat", settings());
    let call = sim.call(fill(large().grown(100), "bricks", None));
    run_to(&mut sim, JobState::Working);
    sim.inputs.push(Input::Stop);
    assert!(sim.reply_to(call).unwrap_err().message.contains("stopping"));
    sim.run_until(|sim| sim.stopped == Some(Ok(())));
    sim.crash();
    assert_eq!(bricks(&mut sim), 0);
}

/// An op far away that changes nothing makes a job of any edit.
#[test]
fn a_job_gives_the_same_blocks_as_an_edit_within_a_tick() {
    const PATTERNS: [&str; 6] = [
        "oak_fence",
        "air",
        "stone,air,glass_pane",
        "oak_stairs[facing=east],oak_stairs",
        "oak_door",
        "stone",
    ];
    let mut sims = [(); 2].map(|()| Sim::new(1, "flat", settings()));
    for _ in 0..80 {
        let random = &mut sims[0].random;
        let mut corner = || [(); 3].map(|()| 16 + [-4, -1, -1, 0, 0, 3][random.random_range(0..6)]);
        let part = area(corner(), corner());
        let op = match random.random_range(0..8) {
            6 => Op::move_box(part, [1, 0, -1]),
            7 => Op::stack(part, Face::West, 1),
            pattern => Op::fill(part, PATTERNS[pattern]).seed(1),
        };
        let padding = Op::fill(area([500, 500, 0], [500, 500, 2200]), "air");
        let acks = [sims[0].op(op.clone()), sims[1].change(Change::Ops(vec![op.clone(), padding]))];
        let hashes = sims.each_mut().map(|sim| sim.hash(area([0; 3], [31; 3])));
        assert_eq!((acks[0], hashes[0]), (acks[1], hashes[1]), "{op:?}");
    }
}
