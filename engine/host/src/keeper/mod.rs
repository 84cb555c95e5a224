//! Persistent nodes: which trees are in the room, where their records are filed, and when they are saved.
//!
//! Each tree has exactly one record in every commit, since all changes to the shape of trees are written together.
//! The room has a tree if its root's slab is loaded, or one that its structures reach. A tree that is in the room is
//! never loaded from its record.

mod bodies;
mod edits;
mod fetch;
mod overlay;
mod places;
mod players;
mod records;

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::time::Duration;

use foldhash::HashMap;
pub use worldd_chunk_store::cell_of;
use worldd_chunk_store::{Tree, TreeKey};
use worldd_scene::{Change, Changed, Interest, Scene, Tracker, TraitSet};
use worldd_schema::{DVec3, NodeId};
use worldd_voxel::{BlockBox, PlayerId};

pub use self::edits::NodePlan;
use self::overlay::Overlay;
use self::records::has_timers;
use crate::Output;
use crate::io::FoundSlab;
use crate::residency::Slab;
use crate::world::World;

/// How long a node may have moved before it is put in line for a commit.
const SAVE_MOVES_AFTER: Duration = Duration::from_secs(3);

/// How long such saves gather before they cause a commit of their own.
const COMMIT_MOVES_AFTER: Duration = Duration::from_secs(1);

/// Nodes that fall due together are saved over several ticks, at least this many in each.
const MIN_SAVES_PER_TICK: usize = 16;

/// The trait that physics writes whenever a body moves, and that counts as movement.
const VELOCITY: &str = "velocity";

#[derive(Debug)]
pub struct Keeper {
    tracker: Tracker,
    /// The traits whose changes can't wait.
    pressing_traits: TraitSet,
    /// The trees that are in the room, by their root.
    trees: HashMap<NodeId, Kept>,
    /// For each of their nodes, the root whose record has it.
    roots: HashMap<NodeId, NodeId>,
    /// Each slab of each of their reaches.
    reached: BTreeSet<(Slab, NodeId)>,
    players: HashMap<NodeId, Present>,
    /// The roots, former roots and players that must be in the next commit.
    changed: BTreeSet<NodeId>,
    /// The roots and players that have only moved, each with when it is due.
    moved: VecDeque<(Duration, NodeId)>,
    /// When the saves that cause no commit have waited long enough.
    commit_at: Option<Duration>,
    /// The roots that may be in a slab which is not loaded, each with whether it was put there, and did not drift in.
    strays: Vec<(NodeId, bool)>,
    /// The slabs that are pinned until they have loaded, since a tree is there already.
    awaited: BTreeSet<Slab>,
    /// The slabs that have been read, and wait for trees that reach them.
    parked: Vec<FoundSlab>,
    /// The roots whose trees are being read for those.
    fetching: BTreeSet<NodeId>,
    /// The trees that a job has stored, and that stay out of the room until its blocks are in.
    withheld: BTreeMap<NodeId, Tree>,
    overlay: Overlay,
    /// Whether time stands still in the room, so that timers need no saving.
    is_paused: bool,
    now: Duration,
    scratch: Vec<Change>,
}

/// A tree in the room.
#[derive(Debug)]
struct Kept {
    key: TreeKey,
    /// What its records hold.
    saved: Tree,
    /// Where its root is now.
    slab: Slab,
    /// The other slabs that it reached when it was saved.
    reach: Vec<Slab>,
    /// Whether it is in line to be saved.
    is_waiting: bool,
}

/// A player in the room.
#[derive(Debug)]
struct Present {
    id: PlayerId,
    is_waiting: bool,
    has_new_traits: bool,
}

impl Kept {
    /// The slabs of which any keeps it in the room, its root's first.
    fn slabs(&self) -> impl Iterator<Item = Slab> {
        std::iter::once(self.slab).chain(self.reach.iter().copied())
    }
}

impl Keeper {
    pub fn new(scene: &mut Scene) -> Self {
        let (tracker, pressing_traits) = track(scene);
        Self {
            tracker,
            pressing_traits,
            trees: HashMap::default(),
            roots: HashMap::default(),
            reached: BTreeSet::new(),
            players: HashMap::default(),
            changed: BTreeSet::new(),
            moved: VecDeque::new(),
            commit_at: None,
            strays: Vec::new(),
            awaited: BTreeSet::new(),
            parked: Vec::new(),
            fetching: BTreeSet::new(),
            withheld: BTreeMap::new(),
            overlay: Overlay::default(),
            is_paused: false,
            now: Duration::ZERO,
            scratch: Vec::new(),
        }
    }

    fn note(&mut self, scene: &Scene, change: &Change, moves_press: bool) {
        let (id, what) = (change.id, change.what);
        let traits_press = change.traits.intersects(self.pressing_traits);
        if let Some(player) = self.players.get_mut(&id) {
            player.has_new_traits |= !change.traits.is_empty();
            return if traits_press || moves_press {
                _ = self.changed.insert(id)
            } else {
                self.put_in_line(id)
            };
        }
        // A child that comes or goes has a change of its own, unless it is a player.
        let can_wait =
            Changed::MOVED | Changed::MOVED_LOCALLY | Changed::TIMERS | Changed::TRAITS | Changed::CHILDREN;
        let presses = traits_press || moves_press || !can_wait.contains(what);
        match self.roots.get(&id) {
            Some(root) if presses => _ = self.changed.insert(*root),
            Some(&root) => self.put_in_line(root),
            None => {}
        }
        if what.intersects(Changed::SPAWNED | Changed::PARENT | Changed::PERSISTENCE) && scene.is_saved(id) {
            self.changed.extend(scene.root(id));
        }
        if let (Some(kept), Some(transform)) = (self.trees.get_mut(&id), scene.transform(id)) {
            let slab = Slab::of(cell_of(transform.position).chunk());
            if std::mem::replace(&mut kept.slab, slab) != slab {
                self.strays.push((id, moves_press || what.contains(Changed::TELEPORTED)));
            }
        }
    }

    fn put_in_line(&mut self, id: NodeId) {
        if self.is_waiting(id).is_some_and(|is_waiting| !std::mem::replace(is_waiting, true)) {
            self.moved.push_back((self.now + SAVE_MOVES_AFTER, id));
        }
    }

    fn is_waiting(&mut self, id: NodeId) -> Option<&mut bool> {
        let player = self.players.get_mut(&id).map(|player| &mut player.is_waiting);
        player.or(self.trees.get_mut(&id).map(|kept| &mut kept.is_waiting))
    }
}

/// Also gives the traits whose changes can't wait.
fn track(scene: &mut Scene) -> (Tracker, TraitSet) {
    let (mut saved, mut pressing) = (TraitSet::default(), TraitSet::default());
    for (index, schema) in (0..=u8::MAX).zip(&scene.registry().schemas().traits) {
        if schema.saved {
            saved.insert(index);
        }
        if schema.saved && schema.name != VELOCITY {
            pressing.insert(index);
        }
    }
    (scene.track(Interest { traits: saved, ..Interest::default() }), pressing)
}

impl World {
    /// Follows a scene that has taken the place of the last one, all of whose changes were saved. A tree that it lacks
    /// had not loaded yet when its image was taken.
    pub fn follow_new_scene(&mut self) {
        (self.keeper.tracker, self.keeper.pressing_traits) = track(self.room.scene_mut());
        let roots = self.keeper.trees.keys().copied().filter(|root| !self.room.scene().contains(*root));
        let absent: BTreeSet<_> = roots.collect();
        let trees =
            absent.into_iter().filter_map(|root| self.forget_tree(root)).map(|kept| (kept.key, kept.saved));
        let trees = trees.collect();
        self.load_trees(trees);
    }

    /// The slabs that have loaded, and those that trees in the room wait for, sorted.
    pub fn slabs_in_use(&self) -> BTreeSet<Slab> {
        self.residency.loaded().chain(self.keeper.trees.values().map(|kept| kept.slab)).collect()
    }

    /// Takes in the scene's changes. With `moves_press`, mere moves among them are in the next commit too.
    pub fn note_nodes(&mut self, moves_press: bool) {
        let keeper = &mut self.keeper;
        let mut changes = std::mem::take(&mut keeper.scratch);
        self.room.scene_mut().take_changes(keeper.tracker, &mut changes);
        changes.iter().for_each(|change| keeper.note(self.room.scene(), change, moves_press));
        keeper.scratch = changes;
    }

    /// Brings the next commit up to this tick, and unloads the trees that have left the loaded world.
    pub fn save_nodes(&mut self, now: Duration, out: &mut Output) {
        self.keeper.now = now;
        self.save_changed();
        self.settle_strays(out);
        let next_node = self.room.scene().next_id();
        self.ledger.open.has_new_meta |= std::mem::replace(&mut self.meta.next_node, next_node) != next_node;
        if !self.room.is_running() {
            // There may be no other tick for a long time.
            return self.save_all_nodes();
        }
        if std::mem::take(&mut self.keeper.is_paused) {
            let timed = self.keeper.trees.iter().filter(|(_, kept)| has_timers(&kept.saved));
            let timed: BTreeSet<_> = timed.map(|(root, _)| *root).collect();
            timed.into_iter().for_each(|root| self.keeper.put_in_line(root));
        }

        // At this pace all that wait are saved within half the time that they have waited.
        let share = 2.0 * self.room.scene().tick_seconds() / SAVE_MOVES_AFTER.as_secs_f64();
        for _ in 0..MIN_SAVES_PER_TICK.max((self.keeper.moved.len() as f64 * share) as usize) {
            let Some((_, id)) = self.keeper.moved.pop_front_if(|(due, _)| *due <= now) else { break };
            self.save_moved(id);
        }
        if !self.ledger.has_riders() {
            self.keeper.commit_at = None;
        } else if *self.keeper.commit_at.get_or_insert(now + COMMIT_MOVES_AFTER) <= now {
            self.keeper.commit_at = None;
            self.ledger.next();
        }
    }

    /// Has the next commit hold every move and timer too, for a room that stops or stands still.
    pub fn save_all_nodes(&mut self) {
        self.keeper.is_paused = true;
        self.save_changed();
        while let Some((_, id)) = self.keeper.moved.pop_front() {
            self.save_moved(id);
        }
        if self.ledger.has_riders() {
            self.ledger.next();
        }
    }

    /// Has the next commit hold the moves of the trees that are in a box or are filed there, before it is read.
    pub fn save_nodes_in(&mut self, area: BlockBox) {
        self.note_nodes(false);
        let (keeper, scene) = (&mut self.keeper, self.room.scene());
        let is_inside = |point: DVec3| area.contains(cell_of(point));
        let concerns = |id: &NodeId| {
            keeper.trees.get(id).is_some_and(|kept| is_inside(kept.saved[0].transform.position))
                || scene.is_saved(*id) && scene.transform(*id).is_some_and(|now| is_inside(now.position))
        };
        keeper.changed.extend(keeper.moved.iter().map(|(_, id)| *id).filter(concerns));
        self.save_changed();
        if self.ledger.has_riders() {
            self.ledger.next();
        }
    }

    pub fn save_changed(&mut self) {
        self.note_nodes(false);
        self.write_changed(Vec::new());
    }

    fn save_moved(&mut self, id: NodeId) {
        if !self.keeper.is_waiting(id).is_some_and(std::mem::take) {
            return;
        }
        match self.keeper.players.get(&id) {
            Some(player) => _ = self.note_player(player.id, id),
            None => _ = self.write_trees([id], Vec::new()),
        }
    }
}
