//! The steps about blocks and light. Each sends a new copy of the chunk at the centre before it changes it.

use bytes::Bytes;
use worldd_light::ChunkLight;
use worldd_protocol::Channel::{Chunks, Control, Updates};
use worldd_protocol::records::PositionList;
use worldd_protocol::{
    Ack, Action, ClientMessage, LIGHT, Refusal, RefusalCode, ServerMessage, View, WORLD_GRID,
};
use worldd_voxel::{BlockPos, ChunkPos};

use super::frames::*;
use super::peer::{Peer, describe};
use super::{Stop, failure, nodes};
use crate::net::Transport;

/// The types of `Chunks`, and of no message so far.
const CHUNKS_TYPE: u8 = 8;
const LATER_TYPE: u8 = 200;

pub fn welcome(peer: &mut Peer) -> Result<(), Stop> {
    peer.next_epoch();
    send_welcome(peer);
    // The chunks channel may overtake a welcome, but the last step is there to test that.
    peer.give_head_start();
    send_keys(peer, 0, (0..32).map(key));
    send_view(peer, filling);
    nodes::send_own(peer);
    block(
        peer,
        home(0, 0, 0),
        STONE,
        "the first record of the first Chunks fills the chunk -1,4,2 with the id 1",
    )
}

pub fn positions(peer: &mut Peer) -> Result<(), Stop> {
    block(peer, home(15, 15, 15), STONE, "a cell's chunk is its position over 16, rounded down")?;
    for pos in VIEW.nearest_first(1) {
        let since = format!(
            "the steps add up to the chunk {},{},{}, filled with the id {}",
            pos.x,
            pos.y,
            pos.z,
            filling(pos)
        );
        block(peer, pos.origin().offset(3, 5, 7), filling(pos), &since)?;
    }
    peer.check(&question("block", home(32, 0, 0)), "", "that chunk was never sent")
}

pub fn palettes(peer: &mut Peer) -> Result<(), Stop> {
    send_keys(peer, 32, (32..400).map(key));
    for (length, bits) in [(2, 1), (4, 2), (5, 4), (16, 4), (17, 8), (256, 8), (257, 16)] {
        // The first cells tell the axes apart, those from 1,000 on have every id, and the rest gives LZ4 its runs.
        let id = |index: usize| {
            let shade = match index {
                ..300 => index + index / 16,
                1000..1300 => index - 1000,
                _ => index / 700,
            };
            399 - (shade % length) as u32
        };
        peer.send(Chunks, home_chunk(2, cells(id)));
        for index in [0, 1, 7, 16, 17, 256, 273, 999 + length, 2500, 4095] {
            let since = format!(
                "the chunk has a palette of {length}, so {bits}-bit slots, and the cell has the index {index}"
            );
            block(
                peer,
                home(index as i32 % 16, index as i32 / 256, index as i32 / 16 % 16),
                id(index),
                &since,
            )?;
        }
    }
    Ok(())
}

pub fn deltas(peer: &mut Peer) -> Result<(), Stop> {
    let (first, second, third) = (home(2, 0, 0), home(3, 0, 0), home(10, 9, 8));
    peer.send(Chunks, home_chunk(10, cells(|_| STONE)));
    peer.send_deltas(0, delta(10, &[(first, DIRT), (second, GLASS), (third, 300)]), Bytes::new());
    block(peer, first, DIRT, "a delta's first pair skips 2 cells")?;
    block(peer, second, GLASS, "a delta's second pair skips none, and so sets the cell after the first")?;
    block(peer, third, 300, "a delta's skips and ids are uints of any length")?;
    block(peer, home(4, 0, 0), STONE, "no delta has named this cell")?;

    let below = home(0, -1, 0);
    peer.send_deltas(
        0,
        [delta(1, &[(below, DIRT)]), delta(11, &[(first, PLANKS)])].concat().into(),
        Bytes::new(),
    );
    block(
        peer,
        first,
        PLANKS,
        "a record's position is not a step, and the last delta left the chunk at version 11",
    )?;
    peer.send_deltas(0, delta(10, &[(first, GLASS)]), Bytes::new());
    block(peer, first, PLANKS, "a delta from version 10 must be dropped for a chunk at version 12")
}

pub fn unknown_messages(peer: &mut Peer) -> Result<(), Stop> {
    peer.send(Chunks, home_chunk(20, cells(|_| DIRT)));
    for channel in [Control, Updates, Chunks] {
        peer.send_frame(channel, later_frame(peer.epoch(), LATER_TYPE, b"later", 8));
    }
    block(peer, home(0, 0, 0), DIRT, "frames of the unknown type 200 are skipped, and counted")
}

pub fn unknown_fields(peer: &mut Peer) -> Result<(), Stop> {
    peer.send_frame(
        Chunks,
        later_frame(peer.epoch(), CHUNKS_TYPE, &records(21, [(HOME, cells(|_| GLASS))]), 8),
    );
    block(peer, home(0, 0, 0), GLASS, "a Chunks counts, though it has a field that the schema lacks")
}

pub fn large_frame(peer: &mut Peer) -> Result<(), Stop> {
    // Some WebSocket libraries stop at 1 MiB unless they are told otherwise.
    let frame = later_frame(peer.epoch(), CHUNKS_TYPE, &records(22, [(HOME, cells(|_| PLANKS))]), 1 << 20);
    peer.send_frame(Chunks, frame);
    block(peer, home(0, 0, 0), PLANKS, "a frame may have up to 4 MiB, and come in many reads")
}

pub fn order(peer: &mut Peer) -> Result<(), Stop> {
    if peer.transport() == Some(Transport::WebSocket) {
        return Err(Stop::Skipped("a WebSocket keeps all frames in order".into()));
    }
    let (at, asked) = (home(1, 2, 3), question("block", home(1, 2, 3)));
    peer.send_deltas(1, delta(30, &[(at, GLASS)]), Bytes::new());
    peer.ask(&asked);
    peer.give_head_start();
    peer.send(Chunks, home_chunk(30, cells(|_| STONE)));
    peer.judge(&asked, &key(GLASS), "a Deltas that overtakes its chunk must wait for chunk_frames_before")
}

pub fn edits(peer: &mut Peer) -> Result<(), Stop> {
    let (at, mut used) = (home(9, 1, 8), None);
    peer.send(Chunks, home_chunk(40, cells(|_| STONE)));
    for (id, outcome) in
        [(GLASS, Ok(Ack::new(1, 1))), (DIRT, Err(Refusal::new(RefusalCode::Vetoed, "as a test")))]
    {
        let asked = format!("{} {}", question("edit", at), key(id));
        let expected =
            format!("an Edit that sets [{at} to {:?}] in grid 0, since the question was {asked:?}", key(id));
        peer.ask(&asked);
        let (message, wanted) =
            (peer.next_message(&expected)?, Action::Edit { grid: WORLD_GRID, cells: vec![(at, key(id))] });
        let request = match &message {
            ClientMessage::Request { request, action } if *action == wanted => *request,
            other => return failure(expected, describe(other)),
        };
        if used.replace(request) == Some(request) {
            return failure(
                "a new id for each request, or a server takes it for a repeat",
                describe(&message),
            );
        }
        match peer.answer(&asked, "\"ok\" after the Edit")? {
            answer if answer == "ok" => {}
            answer => return failure(format!("\"ok\" for {asked:?}"), format!("{answer:?}")),
        }
        if outcome.is_ok() {
            peer.send_deltas(0, delta(40, &[(at, id)]), Bytes::new());
        }
        peer.send(
            Control,
            ServerMessage::EditResult { request, updates_before: peer.count(Updates), outcome },
        );
    }
    peer.check_soon(
        (&question("block", at), &key(GLASS), "the first edit was applied, and the second refused"),
        |_| {},
    )
}

pub fn light(peer: &mut Peer) -> Result<(), Stop> {
    if !peer.takes(LIGHT) {
        return Err(Stop::Skipped("the Hello did not ask for light".into()));
    }
    let level = |peer: &mut Peer, at, right, since| peer.check(&question("light", at), right, since);
    level(
        peer,
        home(0, 0, 0),
        "15 0 0 0",
        "the chunk's light is the byte 15, and outlasts new copies of its blocks",
    )?;

    // The row at y = 1 and z = 2 rises along x, in red and green.
    let (row, mut light) =
        ([18, 6, 0x10, 0x32, 0x54, 0x76, 0x98, 0xba, 0xdc, 0xfe], ChunkLight::decode(&[4]));
    let bytes =
        light.as_mut().ok().and_then(|light| light.apply_delta(&row).ok().map(|()| light.encoded().to_vec()));
    let light = records(7, [(HOME, bytes.expect("the script's light is sound"))]);
    peer.send(Chunks, ServerMessage::Chunks { grid: WORLD_GRID, data: Bytes::new(), light });
    level(
        peer,
        home(6, 1, 2),
        "4 6 6 0",
        "sky is even, red is packed with the earlier cell low, and green repeats red",
    )?;

    let row = [18, 12, 0x9a, 0, 0, 0x21, 0, 0, 0, 0];
    peer.send_deltas(0, Bytes::new(), packed_delta(HOME, 7, &row));
    level(
        peer,
        home(6, 1, 2),
        "4 6 1 1",
        "a delta from the light's version 7 has replaced that row's green and blue",
    )
}

pub fn unloading(peer: &mut Peer) -> Result<(), Stop> {
    peer.send(Chunks, home_chunk(0, Vec::new()));
    peer.check(&question("block", home(0, 0, 0)), "", "a chunk of no bytes can't be read, and is not air")?;

    let (view, mut positions, mut unload) =
        (View { center: home(16, 0, 0).chunk(), ..VIEW }, PositionList::default(), Vec::new());
    VIEW.nearest_first(0).filter(|pos| !view.contains(*pos)).for_each(|pos| positions.put(pos, &mut unload));
    peer.send(Chunks, ServerMessage::View { view, unload: unload.into() });
    peer.check(&question("block", home(0, 16, 16)), "", "a View has unloaded that chunk")?;
    block(peer, home(16, 0, 0), filling(view.center), "that chunk has stayed in the view")
}

pub fn new_epoch(peer: &mut Peer) -> Result<(), Stop> {
    let may_overtake = peer.transport() != Some(Transport::WebSocket);
    peer.next_epoch();
    if !may_overtake {
        send_welcome(peer);
    }
    send_keys(peer, 0, ["air", "sand"].map(String::from));
    peer.send(Chunks, ServerMessage::View { view: VIEW, unload: Bytes::new() });
    let light = records(1, peer.takes(LIGHT).then(|| (HOME, vec![15])));
    peer.send(
        Chunks,
        ServerMessage::Chunks { grid: WORLD_GRID, data: records(1, [(HOME, cells(|_| 1))]), light },
    );
    if may_overtake {
        peer.give_head_start();
        send_welcome(peer);
    }
    let asked = question("block", home(0, 0, 0));
    peer.check(
        &asked,
        "sand",
        "frames of epoch 2 wait for its Welcome, which empties the table and the counts",
    )?;
    peer.check(&question("block", home(16, 0, 0)), "", "a Welcome drops all chunks")?;
    peer.send_outdated(Chunks, home_chunk(2, cells(|_| 0)));
    send_keys(peer, 2, ["gravel".into()]);
    peer.check(&asked, "sand", "a Chunks of epoch 1 must be dropped in epoch 2")
}

/// The block that fills a chunk at first. No two have the same.
fn filling(pos: ChunkPos) -> u32 {
    STONE + VIEW.nearest_first(0).take_while(|nearer| *nearer != pos).count() as u32
}

fn block(peer: &mut Peer, at: BlockPos, id: u32, since: &str) -> Result<(), Stop> {
    peer.check(&question("block", at), &key(id), since)
}
