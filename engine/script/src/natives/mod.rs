//! The functions that the prelude builds its API on. Each is charged before it works.

mod blocks;
mod common;
mod files;
mod hot;
mod nodes;
mod noise;
mod physics;
mod room;
mod storage;
mod testing;
mod traits;
mod walking;

use std::sync::Arc;
use std::time::Duration;

use mlua::{Error, FromLuaMulti, IntoLuaMulti, Lua, Result, Table};
use worldd_schema::NodeId;
use worldd_voxel::PlayerId;

pub use self::blocks::chunk_of;
pub use self::noise::Noises;
pub use self::physics::touched;
pub use self::storage::answer;
use crate::budget::charge;
use crate::context::{self, Context};
use crate::plain::{Node, Outcome};
use crate::prelude::Purpose;
use crate::{Errand, Package};

/// The way from Luau to Rust and back.
const CALL_STEPS: u64 = 10;

/// What a room's scripts may wait for at once.
const MAX_ERRANDS: usize = 256;

/// What the host does for one, at the least.
const ERRAND_STEPS: u64 = 1000;

/// The table that the prelude is given.
pub struct Natives<'a> {
    lua: &'a Lua,
    pub table: Table,
}

impl<'a> Natives<'a> {
    /// Those that need no room.
    pub fn common(lua: &'a Lua) -> Result<Self> {
        let natives = Self { lua, table: lua.create_table()? };
        common::add(&natives)?;
        noise::add(&natives).map(|()| natives)
    }

    pub fn add_room(&self, package: &Arc<Package>, purpose: Purpose) -> Result<()> {
        blocks::add(self, package)?;
        [files::add, nodes::add, physics::add, walking::add, storage::add]
            .into_iter()
            .try_for_each(|add| add(self))?;
        traits::add(self, package)?;
        room::add(self)?;
        self.table.raw_set("mark", crate::timing::marker(self.lua)?)?;
        if purpose == Purpose::Test { testing::add(self, package) } else { Ok(()) }
    }

    /// Adds one that works on the room.
    fn add<A: FromLuaMulti, R: IntoLuaMulti>(
        &self,
        name: &str,
        run: impl Fn(&mut Context<'_>, A) -> Outcome<R> + Send + 'static,
    ) -> Result<()> {
        self.add_free(name, move |_, arguments| {
            charge(CALL_STEPS)?;
            context::with(|context| run(context, arguments)).ok_or_else(no_room)?.map_err(failure)
        })
    }

    /// Adds one that does not.
    fn add_pure<A: FromLuaMulti, R: IntoLuaMulti>(
        &self,
        name: &str,
        run: impl Fn(&Lua, A) -> Outcome<R> + Send + 'static,
    ) -> Result<()> {
        self.add_free(name, move |lua, arguments| {
            charge(CALL_STEPS).and_then(|()| run(lua, arguments).map_err(failure))
        })
    }

    /// Adds one that the prelude needs also when the budget is spent.
    fn add_free<A: FromLuaMulti, R: IntoLuaMulti>(
        &self,
        name: &str,
        run: impl Fn(&Lua, A) -> Result<R> + Send + 'static,
    ) -> Result<()> {
        self.table.raw_set(name, self.lua.create_function(run)?)
    }
}

impl Context<'_> {
    /// Fails unless a node is here.
    #[inline]
    fn node(&self, Node(id): Node) -> Outcome<NodeId> {
        match self.stage.is_alive(id) || self.desk.sees_the_leaving && self.stage.contains(id) {
            true => Ok(id),
            false => {
                Err(format!("node {id} is gone: it was destroyed, or has unloaded, or its player has left")
                    .into())
            }
        }
    }

    /// The player whose node this is, if it is one's.
    fn player(&self, node: Node) -> Outcome<Option<PlayerId>> {
        let node = self.node(node)?;
        Ok(self.stage.owner(node).filter(|_| self.stage.has::<worldd_sim::Player>(node)))
    }

    fn need_player(&self, node: Node) -> Outcome<PlayerId> {
        Ok(self.player(node)?.ok_or_else(|| format!("node {} is no player", node.0))?)
    }

    /// The room's time, for rates.
    fn now(&self) -> Duration {
        Duration::from_secs_f64(self.stage.time())
    }

    /// Counts what is about to be added to the scene. Measuring that takes long, so it is done only near the limit.
    #[inline]
    fn grow(&mut self, bytes: usize) -> Outcome {
        let (limit, desk) = (self.desk.limits.memory_bytes(), &mut *self.desk);
        desk.added_bytes += bytes;
        if bytes > 0 && desk.scene_bytes + desk.added_bytes > limit {
            charge(self.stage.len() as u64 / 4)?;
            (desk.scene_bytes, desk.added_bytes) = (self.stage.bytes(), bytes);
            if desk.scene_bytes + bytes > limit {
                let limit = desk.limits.memory_megabytes;
                return Err(format!(
                    "the room's nodes and timers take the {limit} MB that scripts may give them"
                )
                .into());
            }
        }
        Ok(())
    }

    /// Returns the number that the answer will have.
    fn ask(&mut self, errand: Errand) -> Outcome<u64> {
        charge(ERRAND_STEPS)?;
        if self.desk.unanswered >= MAX_ERRANDS {
            return Err(
                format!("a room's scripts may wait for {MAX_ERRANDS} answers of the server at once").into()
            );
        }
        (self.desk.unanswered, self.desk.last_errand) = (self.desk.unanswered + 1, self.desk.last_errand + 1);
        self.desk.errands.push((self.desk.last_errand, errand));
        Ok(self.desk.last_errand)
    }
}

fn no_room() -> Error {
    Error::runtime(
        "the room can be used only within a hook, since a script's top level runs again at each reload",
    )
}

fn failure(error: Box<dyn std::error::Error>) -> Error {
    // The engine's advice names its Rust functions.
    let for_scripts = |error: Box<dyn std::error::Error>| {
        let text = error.to_string();
        Error::runtime(
            text.replace("Stage::keep_loaded", "blocks.load").replace("World::edit", "blocks.edit"),
        )
    };
    error.downcast::<Error>().map_or_else(for_scripts, |error| *error)
}
