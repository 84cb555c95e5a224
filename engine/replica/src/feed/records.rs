//! Writes the `Nodes` records that take a client from what it holds to what is so now.

use std::cmp::Reverse;

use worldd_protocol::records::{Blocks, Handle, NodeRecord, Place};
use worldd_schema::Audience;

use super::interest::{Held, Leaver};
use super::{Feed, NODE_FRAME_BYTES, Sending};
use crate::room::{Node, SharedField};

/// A frame is closed at this size even within a node, so that with the largest value it stays under the protocol's limit.
const MAX_NODE_FRAME_BYTES: usize = 1 << 20;

impl Feed {
    pub(super) fn send_records(&mut self, send: &mut Sending<'_>) {
        self.send_leaves(send);
        while let Some(handle) = self.reparented.pop() {
            if self.held(send.replica, handle).is_some() {
                self.sync(handle, send);
            }
        }
        self.answer_writes(send);

        // Each kind that waits gets a share, and nodes always get somewhere.
        let others = u64::from(self.blocks.is_busy()) + u64::from(!self.commands.is_empty());
        let (kept_back, mut has_sent) = (send.turn.stream_bytes / 4 * others, false);
        while !has_sent || send.stream_bytes_left() > kept_back {
            if self.owed.is_empty() {
                self.review_riders(send);
            }
            let Some(Reverse((_, handle))) = self.owed.pop() else { break };
            let Some(known) = self.known.get_mut(&handle) else { continue };
            known.is_queued = false;
            if known.is_wanted {
                has_sent |= self.sync(handle, send);
            } else {
                self.known.remove(&handle);
            }
        }
        self.review_riders(send);
        send.close_records(1, &mut self.guard);
    }

    /// Children first.
    fn send_leaves(&mut self, send: &mut Sending<'_>) {
        let leavers = &mut self.leavers;
        leavers.sort_unstable_by_key(|leaver| leaver.handle);
        for index in 0..leavers.len() {
            let parent = |leaver: &&Leaver| {
                Some(&leavers[leavers.binary_search_by_key(&leaver.parent?, |other| other.handle).ok()?])
            };
            let lineage = std::iter::successors(Some(&leavers[index]), parent);
            leavers[index].depth = lineage.skip(1).take(u8::MAX.into()).count() as u8;
        }
        leavers.sort_unstable_by_key(|leaver| (Reverse(leaver.depth), leaver.handle));
        for Leaver { handle, .. } in leavers.drain(..) {
            send.put(&NodeRecord::Leave { handle });
            self.guard.note_leave();
            send.close_records(MAX_NODE_FRAME_BYTES, &mut self.guard);
        }
    }

    fn answer_writes(&mut self, send: &mut Sending<'_>) {
        while let Some((handle, trait_index, index)) = self.answers.pop() {
            let node = send.replica.node(handle);
            let (is_owned, is_operator) = (node.owner == Some(self.player), send.turn.is_operator);
            if !(is_owned || is_operator) || self.held(send.replica, handle).is_none() {
                continue;
            }
            self.sync(handle, send);
            let fields =
                node.traits.iter().filter(|shared| shared.index == trait_index).flat_map(|t| &t.fields);
            let mut written = fields
                .filter(|field| field.rules.index == index && field.is_written_by(is_owned, is_operator));
            if let Some(field) = written.find(|field| field.is_unsettled()) {
                self.put_field(handle, trait_index, field, is_owned, send);
            }
        }
        if std::mem::replace(&mut self.told_writes, self.writes) != self.writes {
            send.put(&NodeRecord::Written { count: self.writes });
        }
    }

    /// Brings a wanted node up to date, after those of its ancestors that the client lacks or has under other parents.
    /// Returns whether it took a record.
    fn sync(&mut self, handle: Handle, send: &mut Sending<'_>) -> bool {
        let (replica, node) = (send.replica, send.replica.node(handle));
        let start = send.outbox.queued_bytes + send.scratch.records.len() as u64;
        let old = self.held(replica, handle).copied();
        if old.is_none_or(|old| old.is_reparented) {
            let mut ancestors = std::iter::successors(node.parent, |above| replica.node(*above).parent);
            let is_stale = |above: &Handle| self.held(replica, *above).is_none_or(|held| held.is_reparented);
            if let Some(ancestor) = ancestors.find(is_stale) {
                self.sync(ancestor, send);
            }
        }

        let mut held = Held {
            id: node.id,
            born_at: node.born_at,
            synced_at: replica.clock.stamp,
            motion: old.map_or(0, |old| old.motion),
            parent: node.parent,
            carrier: self.held_carrier(replica, node),
            is_owned: node.owner == Some(self.player),
            is_reparented: false,
            owes_place: false,
            owes_references: false,
        };
        self.put_place(handle, old, &mut held, send);
        let since = old.map_or(0, |old| old.synced_at);
        if node.labels_at > since {
            send.scratch.records.extend_from_slice(&node.labels);
        }
        if held.is_owned != old.is_some_and(|old| old.is_owned) {
            send.put(&NodeRecord::Owned { handle, owned: held.is_owned });
        }
        self.put_traits(handle, node, old, held.is_owned, send);
        if node.blocks_at > since && (node.blocks.is_some() || self.blocks.has(handle)) {
            self.blocks.forget(handle);
            let blocks = if node.blocks.is_some() { Blocks::Coming } else { Blocks::None };
            send.put(&NodeRecord::Blocks { handle, blocks });
            if node.blocks.is_some() {
                self.blocks.begin(handle);
            }
        }

        if old.is_none() {
            self.held_ids.insert(node.id, handle);
            self.carriers_changed |= node.carries;
        }
        self.follow(handle, &mut held, if old.is_none() { replica.clock.stamp } else { self.stamp }, send);
        let known = self.known.entry(handle).or_default();
        (known.held, known.is_wanted) = (Some(held), true);
        send.close_records(NODE_FRAME_BYTES, &mut self.guard);
        send.outbox.queued_bytes + send.scratch.records.len() as u64 > start
    }

    fn put_place(&self, handle: Handle, old: Option<Held>, held: &mut Held, send: &mut Sending<'_>) {
        let node = send.replica.node(handle);
        let track = node.track_for(held.carrier.is_some());
        let place = Place { ended: (!track.is_moving).then_some(track.moved), ..node.place_on(track) };
        let Some(old) = old else {
            held.motion = track.motion();
            return send.put(&NodeRecord::Enter { handle, id: node.id, place });
        };
        let teleported = node.teleported_at > old.synced_at;
        let has_moved = teleported || track.rested_at > old.synced_at || held.carrier != old.carrier;
        if old.is_reparented || old.owes_place || has_moved && !self.is_predicted(handle) {
            send.put(&NodeRecord::Place { handle, place: Place { teleported, began: track.began, ..place } });
        }
    }

    fn put_traits(
        &mut self,
        handle: Handle,
        node: &Node,
        old: Option<Held>,
        is_owned: bool,
        send: &mut Sending<'_>,
    ) {
        let (since, was_owned) = old.map_or((0, is_owned), |old| (old.synced_at, old.is_owned));
        let owes_references = old.is_some_and(|old| old.owes_references);
        for shared in &node.traits {
            let may_know = |is_owned: bool| is_owned || shared.audience == Audience::Everyone;
            let present = shared.is_present && may_know(is_owned);
            let is_anew = shared.since > since || is_owned != was_owned;
            if is_anew && (present || old.is_some() && may_know(was_owned)) {
                send.put(&NodeRecord::Trait { handle, trait_index: shared.index, present });
            }
            for field in shared.fields.iter().filter(|field| is_owned || !field.rules.is_owner_only) {
                if is_anew || field.reliable_at > since || owes_references && field.rules.has_references {
                    self.put_field(handle, shared.index, field, is_owned, send);
                }
            }
        }
    }

    fn put_field(
        &mut self,
        handle: Handle,
        trait_index: u8,
        field: &SharedField,
        is_owned: bool,
        send: &mut Sending<'_>,
    ) {
        send.close_records(MAX_NODE_FRAME_BYTES, &mut self.guard);
        let (index, mut value) = (field.rules.index, field.value_for(is_owned, send.turn.is_operator));
        if field.rules.has_references {
            let kind = &send.scene.registry().schemas().traits[usize::from(trait_index)].fields
                [usize::from(index)]
            .kind;
            let concealed = &mut send.scratch.bytes;
            concealed.clear();
            let Ok(mut decoded) = kind.decode_all(value) else { return };
            self.conceal(send.scene, &mut decoded);
            let Ok(()) = kind.encode(&decoded, concealed) else { return };
            value = concealed;
        }
        let record = NodeRecord::Field { handle, trait_index, field: index, value };
        record.put(send.replica.clock.tick, &mut send.scratch.records);
    }
}

impl Sending<'_> {
    pub(super) fn put(&mut self, record: &NodeRecord<'_>) {
        record.put(self.replica.clock.tick, &mut self.scratch.records);
    }
}
