//! Which nodes a client should hold. This runs on every turn, whatever the budget, and only notes what is owed.

use std::cmp::Reverse;

use worldd_protocol::records::{Anchor, Handle, SHORT_REACH};
use worldd_schema::NodeId;

use super::movement::{BEGAN_MARKS, FieldEntries, Mover, PlaceEntry};
use super::priority::FIRST_CREDIT;
use super::{Feed, Sending};
use crate::Replica;
use crate::room::{Node, Stamp, Window, Zone};

/// Under a short budget, a node this far away waits a second longer for its records than one that is near.
/// None waits longer for its distance than one twice as far.
const BLOCKS_PER_SECOND: f32 = 128.0;

/// A node that the client holds, or that is in the queue of those owed records.
#[derive(Debug, Default)]
pub struct Known {
    pub held: Option<Held>,
    pub is_wanted: bool,
    pub is_queued: bool,
}

/// What the client has of a node.
#[derive(Clone, Copy, Debug)]
pub struct Held {
    pub id: NodeId,
    pub born_at: Stamp,
    /// It has every change that calls for a record, up to this stamp.
    pub synced_at: Stamp,
    /// The motion whose start it has been told of, or is being told of.
    pub motion: u32,
    pub parent: Option<Handle>,
    /// What its places are relative to: its carrier, if the client holds that too.
    pub carrier: Option<Handle>,
    pub is_owned: bool,
    pub is_reparented: bool,
    /// Whether these are owed for a reason of the client's own, which no stamp shows.
    pub owes_place: bool,
    pub owes_references: bool,
}

/// A node whose leave is not sent yet.
#[derive(Clone, Copy, Debug)]
pub struct Leaver {
    pub handle: Handle,
    pub parent: Option<Handle>,
    /// How many of its ancestors leave with it.
    pub depth: u8,
}

/// What a client's interest depends on, besides its view.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Standpoint {
    /// The player's node, and its root, whose tree is always in interest.
    pub handle: Option<Handle>,
    root: Option<Handle>,
    /// Whether that root lies outside the view, where its notices are not read.
    is_astray: bool,
    team: Option<u32>,
    /// Whether the player's own state stands in for their node's movement.
    pub is_predicted: bool,
}

impl Feed {
    /// Reviews the nodes that have had news since the last turn, or to which the client now stands otherwise.
    pub(super) fn look(&mut self, send: &mut Sending<'_>) {
        let (board, view) = (&send.replica.board, send.turn.view);
        let mut handles = std::mem::take(&mut send.scratch.handles);
        let is_current =
            self.window.as_ref().is_some_and(|old| board.news(old, self.seen_notices, &mut handles));
        self.seen_notices = board.posted();

        let old = self.window.take_if(|old| old.view != view);
        let window = &*self.window.get_or_insert_with(|| Window::new(view));
        let standpoint = Standpoint::of(self.own_id, self.standpoint.handle, window, send);
        let before = std::mem::replace(&mut self.standpoint, standpoint);
        if !is_current || standpoint != before || standpoint.is_astray {
            board.members(window, |area| window.zone(area) != Zone::Outside, &mut handles);
            handles.extend(self.known.keys());
            if let Some(root) = standpoint.root.filter(|_| standpoint.is_astray) {
                list_tree(root, send, &mut handles);
            }
            for (handle, held) in
                self.known.iter_mut().filter_map(|(h, known)| Some((*h, known.held.as_mut()?)))
            {
                held.owes_references |= standpoint.team != before.team;
                held.owes_place |=
                    standpoint.is_predicted != before.is_predicted && Some(handle) == standpoint.handle;
            }
        } else if let Some(old) = old {
            // The first finds those that come nearer, and the second those that fall behind.
            let rank = |window: &Window, area| window.zone(area) as u8;
            board.members(window, |area| rank(window, area) < rank(&old, area), &mut handles);
            board.members(&old, |area| rank(window, area) > rank(&old, area), &mut handles);
        }

        handles.sort_unstable();
        handles.dedup();
        self.warm_up(&handles);
        handles.drain(..).for_each(|handle| self.review(handle, send));
        send.scratch.handles = handles;
        self.review_riders(send);
    }

    /// Riders get no notice when their carrier enters or leaves this client's interest.
    pub(super) fn review_riders(&mut self, send: &mut Sending<'_>) {
        if std::mem::take(&mut self.carriers_changed) {
            let mut handles = std::mem::take(&mut send.scratch.handles);
            handles.extend(&self.riders);
            handles.drain(..).for_each(|handle| self.review(handle, send));
            send.scratch.handles = handles;
        }
    }

    /// What the client has of the node that has this handle now.
    pub(super) fn held(&self, replica: &Replica, handle: Handle) -> Option<&Held> {
        let node = replica.node(handle);
        self.known.get(&handle)?.held.as_ref().filter(|held| node.is_alive && held.born_at == node.born_at)
    }

    pub(super) fn held_carrier(&self, replica: &Replica, node: &Node) -> Option<Handle> {
        node.carrier().filter(|carrier| self.held(replica, *carrier).is_some())
    }

    /// Brings a held node's standing among the movers and riders up to date. It has had all entries up to `sent_at`.
    pub(super) fn follow(&mut self, handle: Handle, held: &mut Held, sent_at: Stamp, send: &Sending<'_>) {
        let node = send.replica.node(handle);
        _ = if node.carrier().is_some() { self.riders.insert(handle) } else { self.riders.remove(&handle) };
        let track = node.track_for(held.carrier.is_some());
        // Until the client has the new parent, it could take that handle for another node.
        let has_place = track.is_moving && !held.is_reparented && !self.is_predicted(handle);
        let (center, chunk) = (send.turn.view.center, node.area.chunk);
        let is_far = !node.needs_long_entry()
            && [center.x.abs_diff(chunk.x), center.y.abs_diff(chunk.y), center.z.abs_diff(chunk.z)]
                .iter()
                .any(|chunks| *chunks > SHORT_REACH);
        let place = match node.carrier() != held.carrier || is_far && track.anchor == Anchor::World {
            _ if !has_place => PlaceEntry::None,
            true => PlaceEntry::Unusual,
            false => PlaceEntry::Shared,
        };
        let fields = match held.is_owned && node.owner == Some(self.player) {
            _ if !node.has_loose_fields => FieldEntries::None,
            true => FieldEntries::Owners,
            false => FieldEntries::Public,
        };
        let has_begun = has_place && std::mem::replace(&mut held.motion, track.motion()) != track.motion();
        let (sent_at, marks) = (sent_at as u32, if has_begun { BEGAN_MARKS } else { 0 });
        let mover = Mover { handle, sent_at, place, fields, marks, credit: FIRST_CREDIT };
        self.list_mover(mover);
    }

    pub(super) fn is_predicted(&self, handle: Handle) -> bool {
        self.standpoint.is_predicted && self.standpoint.handle == Some(handle)
    }

    /// In a crowd, all of a client's state has left the cache since its last turn. Read like this, the misses overlap.
    fn warm_up(&self, handles: &[Handle]) {
        if handles.len() > 1 {
            let held = handles.iter().filter_map(|handle| self.known.get(handle)?.held.as_ref());
            let lines = self.movers.iter().step_by(5).map(|mover| u64::from(mover.sent_at));
            std::hint::black_box(
                held.map(|held| held.synced_at).chain(lines).fold(0, |all, bits| all | bits),
            );
        }
    }

    fn review(&mut self, handle: Handle, send: &Sending<'_>) {
        let (replica, node) = (send.replica, send.replica.node(handle));
        let is_wanted = self.wants(node, send);
        let mut held = self.known.get(&handle).and_then(|known| known.held);
        if let Some(gone) = held.take_if(|held| !is_wanted || held.born_at != node.born_at) {
            self.leavers.push(Leaver { handle, parent: gone.parent, depth: 0 });
            self.held_ids.remove(&gone.id);
            self.riders.remove(&handle);
            self.carriers_changed |= node.carries || gone.born_at != node.born_at;
            self.list_mover(Mover { handle, ..Mover::default() });
            self.blocks.forget(handle);
        }
        if let Some(held) = &mut held {
            let carrier = self.held_carrier(replica, node);
            held.owes_place |=
                std::mem::replace(&mut held.carrier, carrier) != carrier && !self.is_predicted(handle);
            if node.parent_at > held.synced_at && !std::mem::replace(&mut held.is_reparented, true) {
                self.reparented.push(handle);
            }
            self.follow(handle, held, self.stamp, send);
            if node.blocks.is_some() {
                self.blocks.wake(handle);
            }
        }

        let is_behind =
            |held: Held| node.changed_at > held.synced_at || held.owes_place || held.owes_references;
        let known = self.known.entry(handle).or_default();
        (known.held, known.is_wanted) = (held, is_wanted);
        if is_wanted && held.is_none_or(is_behind) && !std::mem::replace(&mut known.is_queued, true) {
            let own = self.standpoint.handle.map(|own| replica.spot(own));
            let distance = own.map_or(0.0, |own| own.distance_squared(replica.spot(handle)).sqrt());
            let delay = (distance / BLOCKS_PER_SECOND).min(2.0) * replica.clock.tick_rate as f32;
            self.owed.push(Reverse((replica.clock.tick + delay as u64, handle)));
        } else if !is_wanted && !known.is_queued {
            self.known.remove(&handle);
        }
    }

    fn wants(&self, node: &Node, send: &Sending<'_>) -> bool {
        let is_near = || match self.window.as_ref().map(|window| window.zone(node.area)) {
            Some(Zone::Inside) => true,
            Some(Zone::Edge) if self.held(send.replica, node.root).is_some() => true,
            _ => self.standpoint.root == Some(node.root),
        };
        node.is_alive
            && is_near()
            && send.scene.id_at(node.slot) == Some(node.id)
            && send.scene.is_visible_to(node.slot, self.player, self.standpoint.team)
    }
}

impl Standpoint {
    /// `last` is the handle that the player's node had, which saves looking it up.
    fn of(own: NodeId, last: Option<Handle>, window: &Window, send: &Sending<'_>) -> Self {
        let is_own =
            |handle: &Handle| send.replica.node(*handle).is_alive && send.replica.node(*handle).id == own;
        let find = || send.replica.handle_at(send.scene.slot(own)?).filter(is_own);
        let Some(handle) = last.filter(is_own).or_else(find) else { return Self::default() };
        let node = send.replica.node(handle);
        Self {
            handle: Some(handle),
            root: Some(node.root),
            is_astray: window.zone(node.area) != Zone::Inside,
            team: node.team,
            is_predicted: send.turn.own.is_some() && node.parent.is_none(),
        }
    }
}

fn list_tree(top: Handle, send: &Sending<'_>, out: &mut Vec<Handle>) {
    out.push(top);
    let children = send.scene.children_at(send.replica.node(top).slot);
    children
        .iter()
        .filter_map(|slot| send.replica.handle_at(*slot))
        .for_each(|child| list_tree(child, send, out));
}
