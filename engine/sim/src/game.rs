//! A game's hooks.

use std::any::Any;

use worldd_physics::Contact;
use worldd_scene::{Query, Timer};
use worldd_schema::NodeId;

use crate::{BlockEvent, BulkEvent, CommandEvent, EditEvent, Stage, UseEvent, WriteEvent};

/// What a hook returns. An error is logged, and the tick goes on.
pub type HookResult = Result<(), Box<dyn std::error::Error>>;

/// A game's hooks for one world. `docs/embedding.md` gives their order within a tick.
///
/// They run within the tick, so they must be quick and must not call the world by its handle. What one causes is
/// reported after it has returned. A panic in one starts the room again from its last commit.
#[allow(unused_variables)]
pub trait Game: Any + Send {
    /// The world has been opened. None of its chunks or persistent nodes have loaded yet.
    fn start(&mut self, stage: &mut Stage) -> HookResult {
        Ok(())
    }

    /// The room stops. No hook runs after this one, and what it changes is still saved.
    fn stop(&mut self, stage: &mut Stage) -> HookResult {
        Ok(())
    }

    /// A player has entered, with their saved traits.
    fn player_joined(&mut self, stage: &mut Stage, player: NodeId) -> HookResult {
        Ok(())
    }

    /// A player is about to be saved and to go.
    fn player_leaving(&mut self, stage: &mut Stage, player: NodeId) -> HookResult {
        Ok(())
    }

    /// A player places or breaks a block. Returning false for one cell refuses the whole edit.
    fn allow_edit(&mut self, stage: &mut Stage, event: &mut EditEvent) -> bool {
        true
    }

    /// A player who has the right asks for a bulk edit, an undo or a redo. Returning false refuses that.
    fn allow_bulk(&mut self, stage: &mut Stage, event: &BulkEvent) -> bool {
        true
    }

    /// A player says something to the room or to their team. The hook may change it. Returning false drops it.
    fn allow_chat(&mut self, stage: &mut Stage, player: NodeId, text: &mut String) -> bool {
        true
    }

    /// A player uses a block or a node. Returning false vetoes that, and the door stays shut.
    fn allow_use(&mut self, stage: &mut Stage, event: &UseEvent) -> bool {
        true
    }

    /// A player writes a field that is theirs to write, with a value that fits it. Returning false refuses that.
    /// An operator may write every field that they are sent.
    fn allow_write(&mut self, stage: &mut Stage, event: &WriteEvent) -> bool {
        true
    }

    /// A player has sent a command.
    fn command(&mut self, stage: &mut Stage, event: &CommandEvent) -> HookResult {
        Ok(())
    }

    /// A cell has changed, by a player's hand or by a single write. Bulk edits and undos are not reported.
    ///
    /// The edit may not be durable yet. Its events come together, and include those of neighbours that joined up.
    fn block_changed(&mut self, stage: &mut Stage, event: &BlockEvent) -> HookResult {
        Ok(())
    }

    /// A timer is due.
    fn timer(&mut self, stage: &mut Stage, timer: &Timer) -> HookResult {
        Ok(())
    }

    /// A node has come to match a query.
    fn entered(&mut self, stage: &mut Stage, query: Query, node: NodeId) -> HookResult {
        Ok(())
    }

    /// A node that entered a query no longer matches it, or is about to go. There is one of these for each entry.
    fn exited(&mut self, stage: &mut Stage, query: Query, node: NodeId) -> HookResult {
        Ok(())
    }

    /// Once a tick, before anything moves.
    fn tick(&mut self, stage: &mut Stage) -> HookResult {
        Ok(())
    }

    /// A body that reports its contacts, or a sensor, has begun to touch something, still does, or has ceased to.
    fn contact(&mut self, stage: &mut Stage, contact: &Contact) -> HookResult {
        Ok(())
    }

    /// A walker has come down on the ground, at a speed in blocks a second.
    fn landed(&mut self, stage: &mut Stage, walker: NodeId, speed: f64) -> HookResult {
        Ok(())
    }

    /// A walker or a body is below the world's lowest height. Unless the hook moves or destroys it, a walker then
    /// returns to the spawn, a persistent body becomes static, and any other body is destroyed.
    fn fell_out(&mut self, stage: &mut Stage, node: NodeId) -> HookResult {
        Ok(())
    }

    /// Once a tick, after all has moved.
    fn after_physics(&mut self, stage: &mut Stage) -> HookResult {
        Ok(())
    }

    /// If not, no [`BlockEvent`] is made.
    #[doc(hidden)]
    fn hears_blocks(&self) -> bool {
        true
    }

    /// While it does not, timers that are due stay so.
    #[doc(hidden)]
    fn takes_timers(&self) -> bool {
        true
    }
}
