//! What touches what, and since when.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use glam::DVec3;
use serde::{Deserialize, Serialize};
use worldd_schema::NodeId;
use worldd_voxel::BlockPos;

/// A body touching something, or something within a sensor.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Contact {
    /// Whether it is new, goes on or is over.
    pub phase: Phase,
    /// The body that reports it. If the contact has ended, the node may be gone.
    pub node: NodeId,
    /// That body's own cell, if it is a structure and no sensor.
    pub cell: Option<BlockPos>,
    /// What it touches.
    pub other: Touched,
    /// Where, in the world.
    pub point: DVec3,
    /// The direction in which the body is pushed. A sensor's is zero.
    pub normal: DVec3,
    /// How hard it was pushed in this tick, in newton-seconds.
    pub impulse: f64,
    /// Whether the body is a sensor.
    pub sensor: bool,
}

/// The stage of a [`Contact`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Phase {
    /// They did not touch in the tick before.
    Began,
    /// They still touch. This is not reported while both sleep.
    Persisted,
    /// They have parted, or one is gone.
    Ended,
}

/// What a contact, a ray, a cast or an overlap found.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Touched {
    /// A block.
    Block {
        /// The structure that it is part of, or `None` for the world.
        structure: Option<NodeId>,
        /// Its place in that grid.
        cell: BlockPos,
    },
    /// A body.
    Body(NodeId),
    /// A player or a mob.
    Character(NodeId),
}

impl Touched {
    /// The structure, body or character.
    pub fn node(self) -> Option<NodeId> {
        match self {
            Self::Block { structure, .. } => structure,
            Self::Body(node) | Self::Character(node) => Some(node),
        }
    }
}

/// The contacts that have begun and not ended. They are kept by node and cell, so what rapier adds or drops is no news.
#[derive(Default)]
pub(crate) struct Ledger(BTreeMap<(NodeId, Option<BlockPos>, Touched), Record>);

struct Record {
    contact: Contact,
    is_noted: bool,
}

impl Ledger {
    /// The contacts between two ticks.
    pub fn contacts(&self) -> Vec<Contact> {
        self.0.values().map(|record| record.contact).collect()
    }

    pub fn with(contacts: &[Contact]) -> Self {
        let entry = |&contact: &Contact| {
            ((contact.node, contact.cell, contact.other), Record { contact, is_noted: false })
        };
        Self(contacts.iter().map(entry).collect())
    }

    /// Notes a touch in this tick. One that is not firm can go on, but can't begin.
    pub fn note(&mut self, contact: Contact, is_firm: bool) {
        match self.0.entry((contact.node, contact.cell, contact.other)) {
            Entry::Vacant(place) if is_firm => drop(place.insert(Record { contact, is_noted: true })),
            Entry::Vacant(_) => {}
            Entry::Occupied(record) => {
                let Record { contact: known, is_noted } = record.into_mut();
                let impulse = known.impulse + contact.impulse;
                if !*is_noted {
                    *known = Contact { phase: Phase::Persisted, ..contact };
                } else if impulse > 0.0 {
                    known.point = known.point.lerp(contact.point, contact.impulse / impulse);
                    known.normal = known
                        .normal
                        .lerp(contact.normal, contact.impulse / impulse)
                        .normalize_or(contact.normal);
                    known.impulse = impulse;
                }
                *is_noted = true;
            }
        }
    }

    /// Reports what was noted, and ends the rest unless nobody has looked at it since it `sleeps`.
    pub fn report(&mut self, sleeps: impl Fn(&Contact) -> bool, out: &mut Vec<Contact>) {
        self.0.retain(|_, Record { contact, is_noted }| {
            if std::mem::take(is_noted) {
                out.push(*contact);
            } else if !sleeps(contact) {
                out.push(Contact { phase: Phase::Ended, impulse: 0.0, ..*contact });
                return false;
            }
            true
        });
    }
}
