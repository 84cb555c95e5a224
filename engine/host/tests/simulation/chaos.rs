//! Everything at once: players walk, teleport, edit, stall and reconnect while the power, the disk and the room keep failing.

use std::collections::BTreeMap;
use std::hash::Hasher;

use rand::RngExt;
use worldd_chunk_store::Fault;
use worldd_client::{DVec3, Transform};
use worldd_host::{AdminReply, AdminRequest};
use worldd_voxel::{BlockBox, BlockPos};

use crate::harness::{Sim, fill, options, settings};
use crate::wire::Weather;

const BLOCKS: [&str; 5] = ["air", "stone", "glass", "lamp", "oak_slab[type=top]"];
const PLAYERS: usize = 5;

/// Every edit falls in here, around the corner that eight chunks share.
fn arena() -> BlockBox {
    BlockBox::new(BlockPos::new(-48, -32, -48), BlockPos::new(47, 31, 47))
}

#[test]
fn acknowledged_edits_apply_once_and_clients_converge() {
    let seeds = std::env::var("WORLDD_SEEDS").map_or(150, |seeds| seeds.parse().unwrap());
    let acknowledged: usize = (0..seeds).map(|seed| run(seed).1).sum();
    assert!(acknowledged > 100 * seeds as usize, "only {acknowledged} edits got through");
}

#[test]
fn a_seed_replays_the_same_frames() {
    assert_eq!(run(7), run(7));
    assert_ne!(run(7).0, run(8).0);
}

/// Returns a hash of all frames, and the number of acknowledged edits.
fn run(seed: u64) -> (u64, usize) {
    let mut sim = Sim::new(seed, "flat", settings());
    sim.weather = Weather { max_delay_ticks: 1 + seed % 7, datagram_loss: 0.3, ..Weather::default() };
    (0..PLAYERS).for_each(|player| _ = sim.add_player(options(player as u16).datagrams(player > 0)));

    let (mut sent, mut fills) = (Vec::new(), Vec::new());
    let mut may_panic = true;
    for _ in 0..900 {
        sim.step();
        let player = sim.random.random_range(0..PLAYERS);
        let feet = sim.players[player].session.transform().position;
        let near = |sim: &mut Sim, by: f64| DVec3::from([(); 3].map(|()| sim.random.random_range(-by..by)));
        let is_playing = sim.players[player].session.is_playing();
        match sim.random.random_range(0..1000) {
            0..4 => sim.crash(),
            4..12 => sim.connect(player),
            12..16 => {
                sim.disconnect(player);
                sim.connect(player);
            }
            16..40 => sim.players[player].reading ^= true,
            40..70 if is_playing => {
                let far = if sim.random.random() { DVec3::X * 500.0 } else { DVec3::ZERO };
                let to = near(&mut sim, 12.0) + far;
                sim.players[player].session.request_teleport(Transform::at(to));
            }
            70..90 => {
                let [a, b] = [(); 2].map(|()| BlockPos::containing(near(&mut sim, 20.0)));
                // A key that is new to the table, and may be lost with the commit that first uses it.
                let (area, block, key) =
                    (BlockBox::new(a, b), format!("new:block_{}", fills.len()), fills.len().to_string());
                sim.call(fill(area, &block, Some(&key)));
                fills.push((area, block, key));
            }
            90..95 => _ = sim.call(AdminRequest::Pregen(arena())),
            95..97 => {
                sim.database.fail_writes(Some(if sim.random.random() { Fault::Lost } else { Fault::Stored }))
            }
            97 if std::mem::take(&mut may_panic) => _ = sim.panic_in("main"),
            98..130 => sim.database.fail_writes(None),
            130..400 if sim.players[player].session.is_playing() && feet.abs().max_element() < 20.0 => {
                let to = feet + near(&mut sim, 2.0);
                sim.players[player].session.set_transform(Transform::at(to)).unwrap();
            }
            400.. if feet.abs().max_element() < 23.0 => {
                let cell = |sim: &mut Sim| {
                    (BlockPos::containing(feet + near(sim, 4.0)), BLOCKS[sim.random.random_range(0..5)])
                };
                let cells = [cell(&mut sim), cell(&mut sim)];
                sent.push((player, sim.send_edit(player, &cells), cells));
            }
            _ => {}
        }
    }

    sim.database.fail_writes(None);
    sim.run(30);
    sim.run_until(|sim| sim.host.trouble().is_none());
    sim.run(30);
    // The operator repeats every fill, since a crash may have eaten it or its answer.
    let mut edits = BTreeMap::<u64, Vec<(BlockBox, String)>>::new();
    for (area, block, key) in fills {
        let Ok(AdminReply::Edited(ack)) = sim.ask(fill(area, &block, Some(&key))) else {
            panic!("a fill failed")
        };
        assert!(edits.insert(ack.edit, vec![(area, block)]).is_none());
    }
    sim.assert_converged();
    for (player, request, cells) in sent {
        if let Ok(ack) = &sim.players[player].answers[&request] {
            assert!(edits.insert(ack.edit, cells.map(|(at, key)| (at.into(), key.into())).into()).is_none());
        }
    }
    assert_eq!(sim.durable_edits(), edits.len() as u64, "an edit was applied twice, or applied and refused");

    let mut twin = Sim::new(seed, "flat", settings());
    edits.values().flatten().for_each(|(area, block)| _ = twin.ask(fill(*area, block, None)).unwrap());
    assert_eq!(sim.hash(arena()), twin.hash(arena()));
    (sim.trace.finish(), edits.len())
}
