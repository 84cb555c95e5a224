//! The nodes that walk: players, and mobs that a game drives. Those at rest sleep, and cost nothing.

mod lattice;
mod pacer;
mod stepping;
mod trail;

use std::sync::Arc;

use glam::DVec3;
use worldd_motion::{WalkCommand, WalkSettings, WalkState};
use worldd_navigation::Follower;
use worldd_physics::{Character, Characters};
use worldd_scene::{Change, Changed, Interest, Scene, Slot, Tracker, TraitSet};
use worldd_schema::{NodeId, Transform};

use self::lattice::Lattice;
pub use self::pacer::Pacer;
pub use self::stepping::{Beat, Surroundings};
pub use self::trail::MAX_REWIND_SECONDS;
use self::trail::Trail;
use crate::Player;

/// How far a character may have gone since the tick that it is rewound to: a fall at the terminal speed.
const REWOUND_REACH: f64 = 24.0;

/// A walker this near to a change may stand on it, or lean on it.
const WAKING_REACH: f64 = 0.75;

const HERE: &str = "the slot has been found to hold a node";

#[derive(Debug)]
pub struct Walkers {
    /// By slot.
    rows: Vec<Option<Box<Walker>>>,
    awake: Awake,
    lattice: Lattice,
    /// The greatest width that any has had.
    widest: f64,
    /// The last that a walker was given. Those that are alike share them, and so keep them in the cache.
    last_settings: Arc<WalkSettings>,
    tracker: Tracker,
    changes: Vec<Change>,
    /// The tick at which [`Characters`] shows them, if not the present one.
    pub rewound: Option<f64>,
    pub news: Vec<(NodeId, News)>,
    /// The players who have been put somewhere, and whose clients have yet to be told, each as they were put.
    pub placed: Vec<(NodeId, Transform)>,
}

#[derive(Debug)]
pub struct Walker {
    pub id: NodeId,
    pub state: WalkState,
    pub driver: Driver,
    /// The last command that it ran, or that it holds.
    pub command: WalkCommand,
    settings: Arc<WalkSettings>,
    /// Whether it goes where its node is put, instead of walking: it has a parent, or it has lost its trait.
    is_seated: bool,
    /// The root of its tree, if it has a parent. That is not to collide with it.
    seat: Option<NodeId>,
    /// The node's, as last seen. Any other is the game's doing.
    transform: Transform,
    trail: Trail,
}

#[derive(Debug)]
pub enum Driver {
    Held,
    Following(Box<Follower>),
    Player(Pilot),
}

#[derive(Debug)]
pub struct Pilot {
    /// `None` if the client says where the player is.
    pub pacer: Option<Pacer>,
    /// Counts the times that the server has placed them.
    pub teleports: u32,
    /// How many ticks behind the room their client showed others, when it last said.
    pub lag_ticks: f64,
    /// What walks in their place, if they are a game's test.
    pub guide: Option<Box<Follower>>,
}

#[derive(Clone, Copy, Debug)]
pub enum News {
    Landed(f64),
    FellOut,
}

/// A set of slots, in the order in which they woke.
#[derive(Debug, Default)]
struct Awake {
    slots: Vec<u32>,
    is_listed: Vec<bool>,
    /// Whether each keeps to the room's [`Stride`](crate::stride::Stride).
    strides: Vec<bool>,
    /// Scratch space.
    due: Vec<u32>,
}

impl Walkers {
    pub fn new(scene: &mut Scene) -> Self {
        let index = |index: Option<_>| index.expect("a stage's own traits are registered");
        let walker = index(scene.registry().trait_index::<WalkSettings>());
        let player = index(scene.registry().trait_index::<Player>());
        let what = Changed::SPAWNED | Changed::DESTROYED | Changed::UNLOADED | Changed::PARENT;
        let tracker = scene.track(Interest {
            what: what | Changed::MOVED | Changed::TELEPORTED | Changed::TRAITS,
            traits: TraitSet::of(walker),
            only_with: Some(TraitSet::of(walker).with(player)),
            only_saved: false,
        });
        Self {
            rows: Vec::new(),
            awake: Awake::default(),
            lattice: Lattice::default(),
            widest: 0.0,
            last_settings: Arc::default(),
            tracker,
            changes: Vec::new(),
            rewound: None,
            news: Vec::new(),
            placed: Vec::new(),
        }
    }

    pub fn get(&self, slot: Slot) -> Option<&Walker> {
        self.rows.get(slot.0 as usize)?.as_deref()
    }

    /// Also wakes it.
    pub fn get_mut(&mut self, slot: Slot) -> Option<&mut Walker> {
        self.rows.get_mut(slot.0 as usize)?.as_deref_mut().inspect(|_| self.awake.add(slot.0))
    }

    pub fn iter(&self) -> impl Iterator<Item = &Walker> {
        self.rows.iter().flatten().map(|walker| &**walker)
    }

    pub fn awake_count(&self) -> usize {
        self.awake.slots.len()
    }

    /// Takes in what has been done to the scene.
    pub fn sync(&mut self, scene: &mut Scene) {
        let mut changes = std::mem::take(&mut self.changes);
        scene.take_changes(self.tracker, &mut changes);
        changes.iter().for_each(|change| self.take_in(change, scene));
        self.changes = changes;
    }

    /// Wakes those that a change within a box may concern.
    pub fn wake_near(&mut self, min: DVec3, max: DVec3) {
        let Self { rows, awake, lattice, widest, .. } = self;
        let (min, max) = (min - WAKING_REACH, max + WAKING_REACH);
        lattice.near(min - *widest, max + *widest, |slot| {
            if rows[slot as usize].as_ref().is_some_and(|walker| walker.meets(walker.position(), min, max)) {
                awake.add(slot);
            }
        });
    }

    fn take_in(&mut self, &Change { id, slot, what, .. }: &Change, scene: &mut Scene) {
        let index = slot.0 as usize;
        self.rows.resize_with(self.rows.len().max(index + 1), || None);
        let settings = scene.get_at::<WalkSettings>(slot);
        let row = &mut self.rows[index];
        let is_player =
            row.as_ref().is_some_and(|row| row.id == id && matches!(row.driver, Driver::Player(_)));
        if scene.id_at(slot) != Some(id) || settings.is_none() && !is_player {
            if row.take_if(|walker| walker.id == id).is_some() {
                self.lattice.remove(slot.0);
                if scene.id_at(slot) == Some(id) {
                    scene.set_riding(slot, None);
                }
            }
            return;
        }
        let transform = scene.transform_at(slot).expect(HERE);
        let is_new = row.is_none();
        let walker =
            row.get_or_insert_with(|| Box::new(Walker::new(id, transform, self.last_settings.clone())));
        if is_new || what.intersects(Changed::TRAITS | Changed::PARENT) {
            if let Some(settings) = settings {
                if *self.last_settings != *settings {
                    self.last_settings = Arc::new(*settings);
                }
                walker.settings = self.last_settings.clone();
            }
            walker.seat = scene.parent_at(slot).and_then(|_| scene.root(id));
            walker.is_seated = settings.is_none() || walker.seat.is_some();
            self.widest = self.widest.max(walker.settings.width);
        } else if transform == walker.transform && !what.contains(Changed::TELEPORTED) {
            return;
        }
        let is_teleport = what.contains(Changed::TELEPORTED);
        if is_teleport || transform.position != walker.position() || what.contains(Changed::PARENT) {
            walker.put(transform, is_teleport, scene.tick(), &mut self.placed);
            scene.set_riding(slot, None);
        }
        // A seated player's command says where they look, whichever way their seat turns.
        let is_steering = walker.seat.is_some() && walker.pilot().is_some();
        if transform != walker.transform && !is_steering || is_teleport {
            walker.face(transform);
        }
        walker.transform = transform;
        self.lattice.place(slot.0, transform.position);
        self.awake.add(slot.0);
    }

    /// A player has left, whatever traits the game has left on their node.
    pub fn remove(&mut self, slot: Slot) {
        self.rows[slot.0 as usize] = None;
        self.lattice.remove(slot.0);
    }

    /// Moves a player whose client says where they are.
    pub fn report(&mut self, scene: &mut Scene, slot: Slot, to: Transform) {
        if let Some(walker) = self.rows[slot.0 as usize].as_deref_mut().filter(|walker| !walker.is_seated) {
            walker.state = WalkState::new(to);
            walker.show(to, slot, scene, &mut self.lattice);
            // It is looked at once, in case it has fallen out.
            self.awake.add(slot.0);
        }
    }
}

impl Characters for Walkers {
    fn is_empty(&self) -> bool {
        self.lattice.is_empty()
    }

    fn near(&self, min: DVec3, max: DVec3, visit: &mut dyn FnMut(Character)) {
        let reach = self.widest + if self.rewound.is_some() { REWOUND_REACH } else { 0.0 };
        self.lattice.near(min - reach, max + reach, |slot| {
            let Some(walker) = &self.rows[slot as usize] else { return };
            let feet =
                self.rewound.map_or(walker.position(), |tick| walker.trail.at(tick, walker.position()));
            if walker.meets(feet, min, max) {
                let (width, height) = (walker.settings.width, walker.height());
                let (velocity, carrier) = (walker.state.velocity(), walker.state.carrier().or(walker.seat));
                visit(Character { id: walker.id, feet, width, height, velocity, carrier });
            }
        });
    }
}

impl Walker {
    fn new(id: NodeId, transform: Transform, settings: Arc<WalkSettings>) -> Self {
        Self {
            id,
            state: WalkState::new(transform),
            driver: Driver::Held,
            command: WalkCommand::idle(transform.yaw(), transform.pitch),
            settings,
            is_seated: false,
            seat: None,
            transform,
            trail: Trail::new(),
        }
    }

    pub fn pilot(&self) -> Option<&Pilot> {
        if let Driver::Player(pilot) = &self.driver { Some(pilot) } else { None }
    }

    pub fn pilot_mut(&mut self) -> Option<&mut Pilot> {
        if let Driver::Player(pilot) = &mut self.driver { Some(pilot) } else { None }
    }

    fn position(&self) -> DVec3 {
        self.transform.position
    }

    fn height(&self) -> f64 {
        self.state.height(&self.settings)
    }

    fn meets(&self, feet: DVec3, min: DVec3, max: DVec3) -> bool {
        let half = DVec3::new(0.5, 0.0, 0.5) * self.settings.width;
        (feet - half).cmple(max).all() && (feet + half + DVec3::Y * self.height()).cmpge(min).all()
    }

    /// The game has moved its node.
    fn put(&mut self, to: Transform, is_teleport: bool, tick: u64, placed: &mut Vec<(NodeId, Transform)>) {
        self.state = WalkState::new(to);
        match is_teleport {
            true => self.trail.clear(),
            false => self.trail.moved(tick + 1, self.transform.position),
        }
        // A client that reports its own place must be told of any move, or its next report would undo it.
        let (id, is_seated) = (self.id, self.is_seated);
        if let Some(pilot) =
            self.pilot_mut().filter(|pilot| is_teleport || pilot.pacer.is_none() && !is_seated)
        {
            pilot.teleports = pilot.teleports.wrapping_add(1);
            placed.retain(|(other, _)| *other != id);
            placed.push((id, to));
        }
    }

    /// Keeps the command that it holds from turning it back.
    fn face(&mut self, as_in: Transform) {
        let offset = if self.command.absolute { 0.0 } else { self.state.yaw_offset() };
        (self.command.yaw, self.command.pitch) = (as_in.yaw() - offset, as_in.pitch);
    }

    /// Moves its node.
    fn show(&mut self, to: Transform, slot: Slot, scene: &mut Scene, lattice: &mut Lattice) {
        if to != self.transform && scene.set_transform_at(slot, to).is_ok() {
            self.trail.moved(scene.tick() + 1, self.position());
            self.transform = scene.transform_at(slot).expect(HERE);
            lattice.place(slot.0, to.position);
        }
        scene.set_riding(slot, self.state.riding());
    }
}

impl Awake {
    fn add(&mut self, slot: u32) {
        self.is_listed.resize(self.is_listed.len().max(slot as usize + 1), false);
        self.strides.resize(self.is_listed.len(), false);
        if !std::mem::replace(&mut self.is_listed[slot as usize], true) {
            self.slots.push(slot);
        }
    }
}
