//! What a host gives up while its ticks overrun.

use worldd_client::CloseCode;

use crate::harness::{Sim, TOKEN, options, settings};

fn beat(sim: &mut Sim, beats: u32, has_overrun: bool) -> u8 {
    for _ in 0..beats {
        sim.host.note_beat(has_overrun);
        sim.step();
    }
    sim.host.stats().overload
}

#[test]
fn levels_rise_one_by_one_and_fall_more_slowly() {
    let mut sim = Sim::with_player();
    beat(&mut sim, 15, true);
    assert_eq!(beat(&mut sim, 45, false), 0, "a short stall counts");
    assert_eq!([(); 4].map(|()| beat(&mut sim, 60, true)), [1, 2, 3, 3]);
    assert_eq!([120, 60, 180, 180].map(|beats| beat(&mut sim, beats, false)), [3, 2, 1, 0]);
}

#[test]
fn chunks_slow_down_only_from_the_second_level() {
    let ticks_to_join = [0, 1, 2].map(|level| {
        let mut settings = settings();
        settings.room.send_budget_bytes_per_second = 10_000;
        let mut sim = Sim::new(0, "flat", settings);
        beat(&mut sim, 60 * level, true);
        sim.join(options(0).view_radius(8).dense(false).definitions(false));
        sim.host.stats().ticks - u64::from(60 * level)
    });
    assert!(
        ticks_to_join[0] == ticks_to_join[1] && ticks_to_join[2] > ticks_to_join[0] * 5 / 4,
        "{ticks_to_join:?}"
    );
}

#[test]
fn at_the_last_level_guests_wait_their_turn_and_the_operator_does_not() {
    let mut sim = Sim::new(0, "void", settings());
    beat(&mut sim, 180, true);
    (0..250).for_each(|player| _ = sim.add_player(options(player).definitions(false)));
    let operator = sim.add_player(options(999).admin_token(TOKEN));
    let playing = |sim: &Sim| sim.players.iter().filter(|player| player.session.is_playing()).count();
    sim.run(60);
    assert!(
        sim.players[operator].session.is_playing() && (8..=11).contains(&playing(&sim)),
        "{}",
        playing(&sim)
    );
    sim.run(20 * 60);
    let (code, reason) = sim.players[249].closed.clone().unwrap();
    assert!(code == CloseCode::Full && reason.contains("overloaded"), "{reason}");
    assert!(sim.players[..190].iter().all(|player| player.session.is_playing()));
}
