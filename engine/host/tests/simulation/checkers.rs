//! What must hold of all that a host puts out, in every test. These know only the wire and the store.

use std::collections::{BTreeMap, BTreeSet};

use worldd_chunk_store::{Commit, MemoryDatabase, WorldStore};
use worldd_client::Ack;
use worldd_host::{ConnectionId, Input, WorldId};
use worldd_protocol::{Channel, MAX_DATAGRAM_BYTES, MAX_SERVER_FRAME_BYTES, ServerMessage};

/// It lasts as long as one run of a host.
#[derive(Default)]
pub struct Watch {
    /// The epoch and the room of each connection's last welcome.
    welcomes: BTreeMap<ConnectionId, (u32, String)>,
    committing: BTreeSet<WorldId>,
    /// The revision, the edits and the block states of each room's last commit.
    counters: BTreeMap<WorldId, (u64, u64, u32)>,
}

impl Watch {
    pub fn frame(
        &mut self,
        database: &MemoryDatabase,
        to: ConnectionId,
        channel: Channel,
        frame: &bytes::Bytes,
    ) {
        assert!(channel != Channel::Datagram || frame.len() <= MAX_DATAGRAM_BYTES);
        let (frame, (epoch, room)) =
            (ServerMessage::decode(frame).unwrap(), self.welcomes.entry(to).or_default());
        match frame.message {
            ServerMessage::Welcome(welcome) => {
                assert!(frame.epoch > *epoch, "a welcome does not raise the epoch");
                (*epoch, *room) = (frame.epoch, welcome.room);
            }
            ServerMessage::EditResult { outcome: Ok(ack), .. } => Self::acknowledged(database, room, ack),
            _ => {}
        }
        assert_eq!(frame.epoch, *epoch, "a frame is not of its connection's epoch");
    }

    /// Acknowledged means durable, but for a throw-away room.
    pub fn acknowledged(database: &MemoryDatabase, world: &str, ack: Ack) {
        if let Some(store) = WorldStore::open(&database.survivor(), world).unwrap() {
            assert!(
                ack.edit <= store.read().meta().unwrap().edits,
                "edit {} was acknowledged before its sync",
                ack.edit
            );
        }
    }

    /// A slow reader gets the newest state late, not a growing backlog.
    pub fn backlog(bytes: usize) {
        assert!(bytes < MAX_SERVER_FRAME_BYTES, "{bytes} bytes wait for one client");
    }

    /// Commits go one at a time, and the table of keys only grows, by the keys that they hold.
    pub fn commit(&mut self, world: WorldId, Commit { meta, new_keys, .. }: &Commit) {
        assert!(self.committing.insert(world), "two commits at once");
        if let Some((revision, edits, states)) =
            self.counters.insert(world, (meta.revision, meta.edits, meta.block_states))
        {
            assert!(meta.revision == revision + 1 && meta.edits >= edits, "a commit is out of order");
            assert_eq!(meta.block_states, states + new_keys.len() as u32, "a key is used and not stored");
        }
    }

    pub fn committed(&mut self, input: &Input) {
        let Input::Committed(world, _) = input else { panic!("{input:?} ends no commit") };
        self.committing.remove(world);
    }
}
