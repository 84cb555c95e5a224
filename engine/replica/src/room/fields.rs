//! The encoded values of nodes' fields, let out at their rates.

use std::collections::BTreeSet;
use std::sync::Arc;

use smallvec::SmallVec;
use worldd_protocol::records::Handle;
use worldd_scene::{Registry, Scene, TraitSet};
use worldd_schema::{Audience, Authority, Delivery, Field, Kind, Misfit, NodeId, Schema};

use super::{Clock, Node, Stamp};

/// The largest value that is sent, which leaves room for others in a frame.
pub const MAX_FIELD_BYTES: usize = 2 << 20;

/// The largest newest-wins value that goes in a datagram. Larger ones go reliably.
pub const MAX_LOOSE_BYTES: usize = 512;

type Encoded = SmallVec<[u8; 16]>;

#[derive(Debug)]
pub struct SharedTrait {
    pub index: u8,
    pub is_present: bool,
    /// When it last came or went.
    pub since: Stamp,
    /// Who may know that the node has it.
    pub audience: Audience,
    /// By index. It lacks those that no client gets, and any that never had a value that fits.
    pub fields: Vec<SharedField>,
}

#[derive(Debug)]
pub struct SharedField {
    pub rules: FieldRules,
    value: Encoded,
    /// A newer value, which waits for the field's rate.
    held: Option<Encoded>,
    /// The tick at which `value` was let out.
    published: u64,
    /// When it last called for a record.
    pub reliable_at: Stamp,
    /// Whether its value has only gone in datagrams so far, and since when.
    pub is_loose: bool,
    pub loose_at: Stamp,
}

#[derive(Clone, Copy, Debug)]
pub struct FieldRules {
    pub index: u8,
    pub is_owner_only: bool,
    is_owner_written: bool,
    /// Whether it can name nodes, and so differs from client to client.
    pub has_references: bool,
    is_newest_wins: bool,
    /// The least ticks between two values.
    interval: u16,
}

impl SharedField {
    /// A client that may write the field gets it at once, since an older value would seem to undo its write.
    pub fn value_for(&self, is_owner: bool, is_operator: bool) -> &[u8] {
        self.held.as_ref().filter(|_| self.is_written_by(is_owner, is_operator)).unwrap_or(&self.value)
    }

    /// Whether a client is sent the field, and may write it.
    pub fn is_written_by(&self, is_owner: bool, is_operator: bool) -> bool {
        is_owner && self.rules.is_owner_written || is_operator && (is_owner || !self.rules.is_owner_only)
    }

    /// Whether records may lag behind its newest value.
    pub fn is_unsettled(&self) -> bool {
        self.is_loose || self.held.is_some()
    }
}

pub struct Publisher {
    registry: Arc<Registry>,
    /// By trait: who may know of it, and the fields that some client gets.
    rules: Vec<(Audience, Vec<FieldRules>)>,
    /// Each node that is named in a field, and that field's node, trait and index.
    references: BTreeSet<(NodeId, Handle, u8, u8)>,
    /// The fields whose misfits have been logged.
    warned: BTreeSet<(u8, u8)>,
    bytes: Vec<u8>,
}

impl Publisher {
    pub fn new(registry: Arc<Registry>, tick_rate: u64) -> Self {
        let rules = registry.schemas().traits.iter().map(|schema| trait_rules(schema, tick_rate)).collect();
        Self { registry, rules, references: BTreeSet::new(), warned: BTreeSet::new(), bytes: Vec::new() }
    }

    /// The traits that some client may know of.
    pub fn sent_traits(&self) -> TraitSet {
        let sent =
            self.rules.iter().zip(0..=u8::MAX).filter(|((audience, _), _)| *audience != Audience::Server);
        sent.map(|(_, index)| index).collect()
    }

    /// Takes in some of a node's traits.
    pub fn read(&mut self, scene: &Scene, handle: Handle, node: &mut Node, traits: TraitSet, clock: Clock) {
        for index in traits.iter() {
            let (audience, is_present) =
                (self.rules[usize::from(index)].0, scene.traits_at(node.slot).contains(index));
            let place = match node.traits.binary_search_by_key(&index, |shared| shared.index) {
                Ok(place) => place,
                Err(_) if !is_present || audience == Audience::Server => continue,
                Err(place) => {
                    let absent =
                        SharedTrait { index, is_present: false, since: 0, audience, fields: Vec::new() };
                    node.traits.insert(place, absent);
                    place
                }
            };
            let shared = &mut node.traits[place];
            if std::mem::replace(&mut shared.is_present, is_present) != is_present {
                (shared.since, node.changed_at) = (clock.stamp, clock.stamp);
            }
            // Most walkers are mobs, and most of a walker's fields are for an owner.
            let has_owner = node.owner.is_some();
            let is_sent = |rules: FieldRules| is_present && (has_owner || !rules.is_owner_only);
            for field in shared.fields.extract_if(.., |field| !is_sent(field.rules)) {
                self.index_references(handle, index, &field, false);
            }
            for number in 0..self.rules[usize::from(index)].1.len() {
                let rules = self.rules[usize::from(index)].1[number];
                if is_sent(rules) && self.encode(scene, node, index, rules.index) {
                    self.offer(handle, &mut node.traits[place], rules, clock);
                }
            }
        }
        summarize(node, clock);
    }

    /// Lets out the values whose time has come, and calls for records of those that have stopped changing.
    pub fn settle(&mut self, handle: Handle, node: &mut Node, clock: Clock) {
        for SharedTrait { index, fields, .. } in &mut node.traits {
            for field in fields {
                let (age, interval) =
                    (clock.tick.saturating_sub(field.published), u64::from(field.rules.interval));
                if let Some(value) = field.held.take_if(|_| age >= interval) {
                    self.publish(handle, *index, field, &value, clock);
                } else if field.is_loose && age >= clock.rest_ticks + interval {
                    (field.is_loose, field.reliable_at) = (false, clock.stamp);
                }
            }
        }
        summarize(node, clock);
    }

    pub fn forget(&mut self, handle: Handle, node: &mut Node) {
        for shared in std::mem::take(&mut node.traits) {
            shared.fields.iter().for_each(|field| self.index_references(handle, shared.index, field, false));
        }
    }

    /// Calls for records of the fields that name a node, since who may see it has changed. Returns their nodes.
    pub fn refresh_references(&self, target: NodeId, nodes: &mut [Node], clock: Clock) -> Vec<Handle> {
        let all = (target, Handle(0), 0, 0)..=(target, Handle(u32::MAX), u8::MAX, u8::MAX);
        let refresh = |&(_, handle, trait_index, index): &(NodeId, Handle, u8, u8)| {
            let node = &mut nodes[handle.0 as usize];
            let fields =
                node.traits.iter_mut().filter(|t| t.index == trait_index).flat_map(|t| &mut t.fields);
            fields
                .filter(|field| field.rules.index == index)
                .for_each(|field| field.reliable_at = clock.stamp);
            node.changed_at = clock.stamp;
            handle
        };
        self.references.range(all).map(refresh).collect()
    }

    /// Puts a field's value in `self.bytes`, if it fits. Otherwise clients keep the last one that did.
    fn encode(&mut self, scene: &Scene, node: &Node, trait_index: u8, index: u8) -> bool {
        let Some(value) = scene.value_at(node.slot, trait_index, index.into()) else { return false };
        let schema = &self.registry.schemas().traits[usize::from(trait_index)];
        let field = &schema.fields[usize::from(index)];
        self.bytes.clear();
        let misfit = match field.kind.encode(&value, &mut self.bytes) {
            Ok(()) if self.bytes.len() <= MAX_FIELD_BYTES => return true,
            Ok(()) => Misfit::new(format!("it takes over {MAX_FIELD_BYTES} bytes")),
            Err(misfit) => misfit,
        };
        if self.warned.insert((trait_index, index)) {
            tracing::warn!("{}.{} of node {} is not sent: {misfit}", schema.name, field.name, node.id);
        }
        false
    }

    /// Lets out the value in `self.bytes`, or holds it back.
    fn offer(&mut self, handle: Handle, shared: &mut SharedTrait, rules: FieldRules, clock: Clock) {
        let bytes = std::mem::take(&mut self.bytes);
        match shared.fields.binary_search_by_key(&rules.index, |field| field.rules.index) {
            Ok(place) => match &mut shared.fields[place] {
                // It goes out even if it is the old value again, since the owner may have had the one between.
                SharedField { held: Some(held), .. } => refill(held, &bytes),
                field if field.value[..] == bytes[..] => {}
                field if clock.tick < field.published + u64::from(rules.interval) => {
                    field.held = Some(Encoded::from_slice(&bytes));
                }
                field => self.publish(handle, shared.index, field, &bytes, clock),
            },
            Err(place) => {
                let (value, published, reliable_at) = (Encoded::from_slice(&bytes), clock.tick, clock.stamp);
                let field = SharedField {
                    rules,
                    value,
                    held: None,
                    published,
                    reliable_at,
                    is_loose: false,
                    loose_at: 0,
                };
                self.index_references(handle, shared.index, &field, true);
                shared.fields.insert(place, field);
            }
        }
        self.bytes = bytes;
    }

    fn publish(
        &mut self,
        handle: Handle,
        trait_index: u8,
        field: &mut SharedField,
        value: &[u8],
        clock: Clock,
    ) {
        self.index_references(handle, trait_index, field, false);
        refill(&mut field.value, value);
        self.index_references(handle, trait_index, field, true);
        field.published = clock.tick;
        field.is_loose = field.rules.is_newest_wins && value.len() <= MAX_LOOSE_BYTES;
        *if field.is_loose { &mut field.loose_at } else { &mut field.reliable_at } = clock.stamp;
    }

    fn index_references(&mut self, handle: Handle, trait_index: u8, field: &SharedField, keep: bool) {
        if !field.rules.has_references {
            return;
        }
        let kind = &self.registry.schemas().traits[usize::from(trait_index)].fields
            [usize::from(field.rules.index)]
        .kind;
        let Ok(mut value) = kind.decode_all(&field.value) else { return };
        value.map_nodes(&mut |target| {
            let reference = (target, handle, trait_index, field.rules.index);
            _ = if keep { self.references.insert(reference) } else { self.references.remove(&reference) };
            target
        });
    }
}

impl std::fmt::Debug for Publisher {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Publisher").field("references", &self.references.len()).finish_non_exhaustive()
    }
}

fn refill(encoded: &mut Encoded, bytes: &[u8]) {
    encoded.clear();
    encoded.extend_from_slice(bytes);
}

fn summarize(node: &mut Node, clock: Clock) {
    let fields = || node.traits.iter().flat_map(|shared| &shared.fields);
    node.has_loose_fields = fields().any(|field| field.is_loose);
    node.has_unsettled_fields = fields().any(SharedField::is_unsettled);
    if fields().any(|field| field.reliable_at == clock.stamp) {
        node.changed_at = clock.stamp;
    }
}

fn trait_rules(schema: &Schema, tick_rate: u64) -> (Audience, Vec<FieldRules>) {
    let rules = |(field, index): (&Field, u8)| FieldRules {
        index,
        is_owner_only: field.audience == Audience::Owner,
        is_owner_written: field.authority == Authority::Owner,
        has_references: names_nodes(&field.kind),
        is_newest_wins: field.delivery == Delivery::Newest && !names_nodes(&field.kind),
        interval: if field.rate == 0 { 0 } else { tick_rate.div_ceil(field.rate.into()) as u16 },
    };
    let is_sent = |(field, _): &(&Field, u8)| matches!(field.audience, Audience::Everyone | Audience::Owner);
    let fields: Vec<_> = schema.fields.iter().zip(0..).filter(is_sent).map(rules).collect();
    let audience = match fields.iter().all(|field| field.is_owner_only) {
        true if !fields.is_empty() => Audience::Owner,
        true if !schema.fields.is_empty() => Audience::Server,
        _ => Audience::Everyone,
    };
    (audience, fields)
}

fn names_nodes(kind: &Kind) -> bool {
    match kind {
        Kind::Node => true,
        Kind::List { of, .. } | Kind::Optional(of) => names_nodes(of),
        Kind::Record(members) | Kind::Union(members) => members.iter().any(|(_, kind)| names_nodes(kind)),
        _ => false,
    }
}
