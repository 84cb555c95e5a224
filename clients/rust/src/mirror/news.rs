//! Takes in what the server says of nodes.

use std::collections::BTreeSet;

use worldd_protocol::ProtocolError;
use worldd_protocol::records::{Blocks, Handle, MovementEntry, MovementReader, NodeRecord, Place};
use worldd_schema::{NodeId, Value};
use worldd_voxel::Reader;

use super::nodes::{Entry, HeldField, HeldTrait};
use super::structure::Structure;
use crate::event::Events;
use crate::track::{Placement, Report, Track};
use crate::{Event, Mirror};

const NOT_HELD: &str = "a record names a node that has not entered";

/// A field of a node: its id, and the indices of the trait and the field.
pub type FieldId = (NodeId, u8, u8);

impl Mirror {
    /// Returns how many of the client's writes the values take in, if the records say.
    pub(crate) fn update_nodes(
        &mut self,
        tick: u64,
        data: &[u8],
        events: &mut Events,
    ) -> Result<Option<u64>, ProtocolError> {
        self.observe(tick);
        self.node_frames += 1;
        let (mut reader, mut written) = (Reader(data), None);
        // A node's records come together, and make one event.
        let mut announced = None;
        while !reader.is_empty() {
            let changed = match NodeRecord::take(tick, &mut reader)? {
                NodeRecord::Enter { handle, id, place } => {
                    self.enter(handle, id, tick, place, events)?;
                    announced = Some(id);
                    None
                }
                NodeRecord::Leave { handle } => {
                    let id = self.held(handle)?.id;
                    self.leave(id, events);
                    None
                }
                NodeRecord::Place { handle, place } => {
                    let frame = self.nodes.frame(place.anchor, u64::MAX).ok_or(NOT_HELD)?;
                    let entry = self.held(handle)?;
                    let (id, is_adopted) = (entry.id, entry.place.frame.parent() != frame.parent());
                    if is_adopted {
                        entry.tick = entry.tick.min(tick);
                    }
                    self.put(handle, tick, place, true, events);
                    is_adopted.then_some(id)
                }
                NodeRecord::Labels { handle, name, tags } => {
                    let entry = self.held(handle)?;
                    entry.details.name = name.into();
                    entry.details.tags = tags.into_iter().map(String::from).collect();
                    Some(entry.id)
                }
                NodeRecord::Owned { handle, owned } => {
                    let entry = self.held(handle)?;
                    entry.details.is_ours = owned;
                    Some(entry.id)
                }
                // Their fields are then dropped too.
                NodeRecord::Trait { handle, .. }
                    if self.skims && Some(self.held(handle)?.id) != self.own_node =>
                {
                    None
                }
                NodeRecord::Trait { handle, trait_index, present } => {
                    Some(self.set_trait(handle, tick, trait_index, present)?)
                }
                NodeRecord::Field { handle, trait_index, field, value } => {
                    self.set_field(handle, tick, trait_index, field, value)?
                }
                NodeRecord::Blocks { handle, blocks } => Some(self.set_blocks(handle, blocks, events)?),
                NodeRecord::Written { count } => {
                    written = Some(count);
                    None
                }
            };
            if let Some(id) = changed.filter(|id| announced.replace(*id) != Some(*id)) {
                events.push(Event::NodeChanged(id));
            }
        }
        Ok(written)
    }

    pub(crate) fn move_nodes(
        &mut self,
        tick: u64,
        data: &[u8],
        events: &mut Events,
    ) -> Result<(), ProtocolError> {
        self.observe(tick);
        let entries = MovementReader::new(tick, data)?;
        if entries.header.nodes_before > self.node_frames {
            return Ok(());
        }
        events.stats.movement_bytes += data.len() as u64;
        if self.skims {
            return Ok(());
        }
        for entry in entries {
            match entry? {
                MovementEntry::Place { handle, place } => {
                    events.stats.movement_updates += 1;
                    self.put(handle, tick, place, false, events);
                }
                MovementEntry::Field { handle, trait_index, field, value } => {
                    if let Some(id) = self.set_field(handle, tick, trait_index, field, value)? {
                        events.push(Event::NodeChanged(id));
                    }
                }
            }
        }
        Ok(())
    }

    /// Shows a write of this client's over the server's value, or no longer. Returns whether that makes a difference.
    pub(crate) fn show_write(&mut self, (node, trait_index, field): FieldId, value: Option<Value>) -> bool {
        let held = self.nodes.get_mut(node).and_then(|entry| entry.details.field(trait_index, field));
        held.is_some_and(|held| {
            let differs = held.shown() != value.as_ref().or(held.value.as_ref());
            held.written = value.map(Box::new);
            differs
        })
    }

    fn observe(&mut self, tick: u64) {
        self.tick = self.tick.max(tick);
        self.clock.observe(tick);
    }

    fn held(&mut self, handle: Handle) -> Result<&mut Entry, ProtocolError> {
        Ok(self.nodes.named(handle, u64::MAX).ok_or(NOT_HELD)?)
    }

    fn enter(
        &mut self,
        handle: Handle,
        id: NodeId,
        tick: u64,
        place: Place,
        events: &mut Events,
    ) -> Result<(), ProtocolError> {
        let frame = self.nodes.frame(place.anchor, u64::MAX).ok_or(NOT_HELD)?;
        let entry = Entry {
            id,
            entered: tick,
            tick,
            place: Placement { frame, local: place.transform },
            teleports: place.teleports,
            is_at_rest: place.ended.is_some(),
            track: None,
            details: Box::default(),
        };
        self.nodes.insert(handle, entry)?;
        if Some(id) == self.own_node {
            self.settings.take();
            self.place_own_node();
        } else {
            events.stats.node_updates += 1;
            events.push(Event::NodeAppeared(id));
        }
        Ok(())
    }

    fn leave(&mut self, id: NodeId, events: &mut Events) {
        let stranded = self.nodes.get(id).map(|entry| self.nodes.anchored_to(entry)).unwrap_or_default();
        for node in stranded {
            let place = self.node(node).map(|node| Placement::in_world(node.transform()));
            if let Some((entry, place)) = self.nodes.get_mut(node).zip(place) {
                (entry.place, entry.track) = (place, None);
            }
        }
        self.nodes.remove(id);
        events.push(Event::NodeRemoved(id));
    }

    /// Takes a place, unless a later one has overtaken it. Only a record may change the parent.
    fn put(&mut self, handle: Handle, tick: u64, told: Place, is_record: bool, events: &mut Events) {
        let Some(frame) = self.nodes.frame(told.anchor, tick) else { return };
        let Some(entry) = self.nodes.named(handle, tick) else { return };
        let (id, old, place) = (entry.id, entry.place, Placement { frame, local: told.transform });
        let is_own = Some(id) == self.own_node;
        let keeps_parent = is_record || old.frame.parent() == frame.parent();
        if tick < entry.tick || !keeps_parent || self.loses_moves && !is_own {
            return;
        }
        // The record of a teleport may follow a datagram that has told of it.
        let has_moved = old.frame != frame || old.local.position != place.local.position;
        let is_teleport =
            told.teleports != entry.teleports || told.teleported && has_moved && entry.is_at_rest;
        if is_own && frame.parent().is_none() {
            entry.track = None;
        } else if self.interpolates && (place != old || entry.track.is_some()) {
            let seconds = |tick| self.clock.seconds(tick);
            let report = Report {
                time: seconds(told.ended.unwrap_or(tick)),
                place,
                is_teleport,
                began: told.began.map(seconds),
                is_at_rest: told.ended.is_some(),
            };
            let first = || Box::new(Track::new(seconds(entry.tick), old, entry.is_at_rest));
            let is_body = entry.details.collider.get().is_some_and(Option::is_some);
            entry.track.get_or_insert_with(first).push(report, &self.clock, is_body);
        }
        (entry.tick, entry.place, entry.teleports) = (tick, place, told.teleports);
        entry.is_at_rest = told.ended.is_some();
        if old.frame != frame {
            self.nodes.relink(id, old.frame, frame);
        }
        if is_own {
            self.place_own_node();
        } else if is_teleport || place != old {
            events.stats.node_updates += 1;
            events.push(if is_teleport { Event::NodeTeleported(id) } else { Event::NodeMoved(id) });
        }
    }

    fn set_trait(
        &mut self,
        handle: Handle,
        tick: u64,
        index: u8,
        present: bool,
    ) -> Result<NodeId, ProtocolError> {
        let schema = self.schemas.traits.get(usize::from(index));
        let schema = schema.ok_or("a node has a trait that was not announced")?;
        let (fields, is_body) = (schema.fields.len(), schema.name == "body");
        let Entry { id, details, .. } = self.held(handle)?;
        let old =
            details.traits.iter().position(|held| held.index == index).map(|at| details.traits.remove(at));
        if present {
            // A datagram may have brought a later value, and a write may be on its way.
            let renew =
                |old: HeldField| if old.tick > tick { old } else { HeldField { tick, value: None, ..old } };
            let old = old.map_or_else(|| vec![HeldField::default(); fields], |old| old.fields.into_vec());
            let at = details.traits.partition_point(|held| held.index < index);
            details.traits.insert(at, HeldTrait { index, fields: old.into_iter().map(renew).collect() });
        }
        let id = *id;
        if is_body {
            set_member(&mut self.nodes.bodies, id, present);
        }
        self.trait_changed(id, index);
        Ok(id)
    }

    /// Returns the node, if what it shows has changed.
    fn set_field(
        &mut self,
        handle: Handle,
        tick: u64,
        trait_index: u8,
        field: u8,
        mut bytes: &[u8],
    ) -> Result<Option<NodeId>, ProtocolError> {
        let Some(Entry { id, details, .. }) = self.nodes.named(handle, tick) else { return Ok(None) };
        let Some(held) = details.field(trait_index, field).filter(|held| held.tick <= tick) else {
            return Ok(None);
        };
        let kind = &self.schemas.traits[usize::from(trait_index)].fields[usize::from(field)].kind;
        let (id, value) = (*id, Some(kind.decode(&mut bytes)?));
        let shows = held.written.is_none() && held.value != value;
        (held.tick, held.value) = (tick, value);
        self.trait_changed(id, trait_index);
        Ok(shows.then_some(id))
    }

    /// Forgets what was worked out from a trait.
    fn trait_changed(&mut self, id: NodeId, index: u8) {
        match (&*self.schemas.traits[usize::from(index)].name, self.nodes.get_mut(id)) {
            ("body", Some(entry)) => _ = entry.details.collider.take(),
            ("walker", _) if Some(id) == self.own_node => _ = self.settings.take(),
            _ => {}
        }
    }

    fn set_blocks(
        &mut self,
        handle: Handle,
        blocks: Blocks,
        events: &mut Events,
    ) -> Result<NodeId, ProtocolError> {
        let Entry { id, details, .. } = self.held(handle)?;
        let id = *id;
        if blocks == Blocks::Whole {
            details.structure.get_or_insert_default().is_whole = true;
        } else {
            let new = (blocks == Blocks::Coming).then(Structure::default);
            let old = std::mem::replace(&mut details.structure, new).unwrap_or_default();
            old.chunks().for_each(|(pos, _)| events.push(Event::StructureChanged(id, pos)));
        }
        set_member(&mut self.nodes.structures, id, blocks != Blocks::None);
        Ok(id)
    }
}

fn set_member(set: &mut BTreeSet<NodeId>, id: NodeId, is_member: bool) {
    if is_member {
        set.insert(id);
    } else {
        set.remove(&id);
    }
}
