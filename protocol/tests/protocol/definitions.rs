//! Block definitions through their frames.

use std::sync::Arc;

use worldd_blocks::{BlockState, Cuboid, MAX_BOXES, MAX_QUADS, Quad, Registry, Sounds};
use worldd_protocol::{DefinitionsFrame, Frame, MAX_SERVER_FRAME_BYTES, ServerMessage};
use worldd_voxel::{BlockKey, MAX_KEY_BYTES};

type States = Vec<(BlockKey, Arc<BlockState>)>;

/// Checks that the states come back equal, and returns the size of their frames.
fn round_trip(states: &States) -> usize {
    let (mut received, mut bytes) = (States::new(), 0);
    while received.len() < states.len() {
        let shared = DefinitionsFrame::new(received.len(), states[received.len()..].iter().cloned());
        let (frame, epoch) = (shared.in_epoch(1 + bytes as u32), 1 + bytes as u32);
        assert!(frame.len() < MAX_SERVER_FRAME_BYTES / 4);
        let Frame { epoch: stamped, message: ServerMessage::Blocks { first, keys, definitions } } =
            ServerMessage::decode(&frame).unwrap()
        else {
            panic!("not a Blocks frame");
        };
        assert_eq!(
            (stamped, first as usize, shared.end),
            (epoch, received.len(), received.len() + keys.len())
        );
        received.extend(keys.into_iter().zip(definitions));
        bytes += frame.len();
    }
    assert!(received == *states);
    bytes
}

/// A state at every limit of a registry. Those of different seeds have no part in common.
fn largest(seed: usize) -> BlockState {
    let (mut state, length) = (BlockState::default(), |n: usize| (seed * MAX_QUADS + n) as f32 / 65_536.0);
    for n in 0..MAX_QUADS {
        state.look.quads.push_mut(Quad::default()).corners[0][0] = length(n);
    }
    state.collision = (0..MAX_BOXES).map(|n| Cuboid::new([0.0; 3], [length(n); 3])).collect();
    state.selection = state.collision.iter().rev().copied().collect();
    state.sounds = Sounds::of(&format!("{seed:0>122}"));
    state
}

fn longest_key(n: usize) -> BlockKey {
    format!("a:{n:0>width$}", width = MAX_KEY_BYTES - 2).parse().unwrap()
}

#[test]
fn built_in_and_foreign_blocks_arrive_equal() {
    let registry = Registry::builtin();
    let foreign =
        ["minecraft:oak_stairs[facing=east]", "color:123456", "gone"].map(|key| key.parse().unwrap());
    let keys = registry.states().iter().chain(&foreign);
    let states: States = keys.map(|key| (key.clone(), Arc::new(registry.describe(key)))).collect();
    let quads: usize = states.iter().map(|(_, state)| state.look.quads.len()).sum();
    let bytes = round_trip(&states);
    println!("{} states with {quads} quads take {bytes} bytes", states.len());
    assert!(bytes < states.len() * 200 + quads * 80, "less than the quads' own corners, so they are shared");
}

#[test]
fn the_largest_states_stay_within_the_limits_whether_shared_or_not() {
    let distinct = round_trip(&(0..40).map(|n| (longest_key(n), Arc::new(largest(n)))).collect());
    let equal = round_trip(&(0..40).map(|n| (longest_key(n), Arc::new(largest(0)))).collect());
    assert!(equal * 5 < distinct, "{equal} against {distinct}");
    round_trip(&(0..5000).map(|n| (format!("a:{n}").parse().unwrap(), Arc::default())).collect());
}

#[test]
fn definitions_that_a_client_could_not_use_are_errors() {
    let error = |keys: usize, state: BlockState, copies: usize| {
        let state = Arc::new(state);
        let (keys, definitions) = (vec![BlockKey::air(); keys], vec![state; copies]);
        ServerMessage::decode(&ServerMessage::Blocks { first: 0, keys, definitions }.encode(1)).unwrap_err().0
    };
    assert!(error(2, BlockState::default(), 1).contains("one definition for each"));
    let (mut endless, mut blinding) = (largest(0), BlockState::default());
    (endless.look.quads[7].uv[3][1], blinding.optics.emission[1]) = (f32::NAN, 16);
    assert!(error(1, endless, 1).contains("not finite"));
    assert!(error(1, blinding, 1).contains("over 15"));
    // A small frame that would take far more memory once read.
    assert!(error(500, largest(0), 500).contains("not valid"));
}
