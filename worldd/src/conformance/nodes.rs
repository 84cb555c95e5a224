//! The steps about nodes: a ship that faces west, and a flag that is its child.

use std::f64::consts::FRAC_PI_2;

use bytes::Bytes;
use worldd_motion::WalkState;
use worldd_protocol::Channel::{Datagram, Updates};
use worldd_protocol::records::{
    Anchor, Blocks, EntryBody, Handle, MovementHeader, MovementWriter, NodeRecord, OwnState, Place,
};
use worldd_protocol::{DATAGRAMS, ServerMessage};
use worldd_schema::{NodeId, Transform};
use worldd_voxel::BlockPos;

use super::Stop;
use super::frames::{GLASS, HOME, OWN, PLANKS, cells, delta, records, start};
use super::peer::{Peer, text};

/// Their ids are 700 and 701, which no handle is.
const SHIP: Handle = Handle(40);
const FLAG: Handle = Handle(2);
const SHIP_ID: u64 = 700;

/// The indices of the trait `sign`, and of its field `words`.
const SIGN: u8 = 1;
const WORDS: u8 = 1;

/// A client may wait for these before it does anything.
pub fn send_own(peer: &mut Peer) {
    let (handle, mut own) = (Handle(0), Vec::new());
    let place = Place { transform: start(), ..Place::default() };
    send(peer, 1, &[NodeRecord::Enter { handle, id: OWN, place }, NodeRecord::Owned { handle, owned: true }]);
    OwnState { executed: 0, teleports: 0, state: WalkState::new(start()) }.put(&mut own);
    peer.send(Updates, ServerMessage::Movement { tick: 1, data: Bytes::new(), own: own.into() });
}

pub fn places(peer: &mut Peer) -> Result<(), Stop> {
    let on_ship = Place {
        anchor: Anchor::Parent(SHIP),
        transform: Transform::at([0.0, 2.0, -3.0]),
        ..Place::default()
    };
    send(
        peer,
        10,
        &[
            NodeRecord::Enter {
                handle: SHIP,
                id: NodeId(SHIP_ID),
                place: Place { ended: Some(4), ..ship([-5.5, 70.25, 40.5]) },
            },
            NodeRecord::Labels { handle: SHIP, name: "ship", tags: vec!["wooden", "small"] },
            NodeRecord::Enter { handle: FLAG, id: NodeId(SHIP_ID + 1), place: on_ship },
            NodeRecord::Enter { handle: Handle(3), id: NodeId(SHIP_ID + 2), place: on_ship },
        ],
    );
    send(peer, 11, &[NodeRecord::Leave { handle: Handle(3) }]);
    peer.check("node 700", "-6 70 40", "it entered at -5.5, 70.25, 40.5")?;
    peer.check("node 701", "-9 72 40", "it is at 0, 2, -3 in the frame of node 700, which faces west")?;
    peer.check("node 702", "", "it has left")
}

pub fn movement(peer: &mut Peer) -> Result<(), Stop> {
    let entry = |tick, nodes_before, to| {
        let mut writer = MovementWriter::default();
        writer.begin(MovementHeader { nodes_before, center: HOME });
        writer.began(SHIP, 1);
        writer.place(SHIP, &EntryBody::new(&ship(to), false, &mut Vec::new()));
        ServerMessage::Movement { tick, data: writer.data().to_vec().into(), own: Bytes::new() }
    };
    let channel = if peer.takes(DATAGRAMS) { Datagram } else { Updates };
    let since = "a short entry of Movement has taken it to -100.5, 30.5, 200.5";
    // A datagram may be lost, so it goes with each question.
    peer.check_soon(("node 700", "-101 30 200", since), |peer| {
        peer.send(channel, entry(20, 3, [-100.5, 30.5, 200.5]))
    })?;
    peer.send(Updates, entry(19, 3, [1.5; 3]));
    peer.check("node 700", "-101 30 200", "an entry from tick 19 is older than the place from tick 20")?;
    peer.send(Updates, entry(21, 99, [2.5; 3]));
    peer.check("node 700", "-101 30 200", "entries that count on 99 Nodes frames must be dropped after 3")
}

pub fn traits(peer: &mut Peer) -> Result<(), Stop> {
    let sign = |present| NodeRecord::Trait { handle: FLAG, trait_index: SIGN, present };
    let field = |field, value| NodeRecord::Field { handle: FLAG, trait_index: SIGN, field, value };
    let words = text("<b>ahoy</b> ⚓");
    send(peer, 30, &[sign(true), field(0, &[1, 2]), field(WORDS, &words)]);
    peer.check(
        "field 701 sign words",
        "<b>ahoy</b> ⚓",
        "that is field 1 of trait 1, whose sized value is sized UTF-8",
    )?;
    send(peer, 31, &[sign(false)]);
    peer.check("field 701 sign words", "", "the node has lost that trait")
}

pub fn structures(peer: &mut Peer) -> Result<(), Stop> {
    let (at, grid, light) = (BlockPos::new(-1, 0, 17), SHIP_ID, Bytes::new);
    send(peer, 40, &[NodeRecord::Blocks { handle: SHIP, blocks: Blocks::Coming }]);
    peer.send(
        Updates,
        ServerMessage::Chunks { grid, data: records(1, [(at.chunk(), cells(|_| PLANKS))]), light: light() },
    );
    send(peer, 41, &[NodeRecord::Blocks { handle: SHIP, blocks: Blocks::Whole }]);
    peer.check("structure 700 -1 0 17", "planks", "a Chunks with the grid 700 has filled its chunk -1,0,1")?;
    peer.check("structure 700 0 0 0", "air", "a structure's chunk that was not sent is air")?;
    let data = delta(1, &[(at, GLASS)]);
    peer.send(Updates, ServerMessage::Deltas { grid, chunk_frames_before: 0, data, light: light() });
    peer.check("structure 700 -1 0 17", "glass", "a Deltas with the grid 700 has set that cell")
}

fn ship(at: [f64; 3]) -> Place {
    Place { transform: Transform::at(at).looking(FRAC_PI_2, 0.0), ..Place::default() }
}

fn send(peer: &mut Peer, tick: u64, all: &[NodeRecord<'_>]) {
    let mut data = Vec::new();
    all.iter().for_each(|record| record.put(tick, &mut data));
    peer.send(Updates, ServerMessage::Nodes { tick, data: data.into() });
}
