//! What a game's code hears of a room.

use worldd_voxel::{BlockKey, BlockPos, BlockTable, ChangeSet, PlayerId, StateId};

/// A game's hooks for one world. They run within its tick, so they must be quick and must not call the world.
/// A panic in one stops the server.
pub trait Game: Send + 'static {
    /// A cell has changed, by a player's hand or by a single write. Bulk edits and undos are not reported.
    ///
    /// The edit is not durable yet. Its events come together, after its neighbours have settled, and include theirs.
    fn block_changed(&mut self, _event: &BlockEvent<'_>) {}

    /// A player uses a block or a node. Returning false vetoes that, and the door stays shut.
    fn allow_use(&mut self, _event: &UseEvent<'_>) -> bool {
        true
    }
}

/// A change to one cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct BlockEvent<'a> {
    /// What kind of change it is.
    pub kind: BlockEventKind,
    /// The cell.
    pub at: BlockPos,
    /// What it held.
    pub before: &'a BlockKey,
    /// What it holds.
    pub after: &'a BlockKey,
    /// Who did it, or `None` for the operator.
    pub player: Option<PlayerId>,
}

/// The kinds of change to a cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum BlockEventKind {
    /// It holds another block, which is not air.
    Built,
    /// It is now air.
    Broken,
    /// It holds the same block with other properties.
    StateChanged,
}

/// A player's use of something.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct UseEvent<'a> {
    /// Who uses it.
    pub player: PlayerId,
    /// What they use.
    pub target: UseTarget<'a>,
    /// The block that they hold.
    pub held: &'a BlockKey,
}

/// What a player uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum UseTarget<'a> {
    /// The block in a cell.
    Block(BlockPos, &'a BlockKey),
    /// A node, by its id.
    Node(u64),
}

impl<'a> UseEvent<'a> {
    #[doc(hidden)]
    pub fn new(player: PlayerId, target: UseTarget<'a>, held: &'a BlockKey) -> Self {
        Self { player, target, held }
    }
}

/// Tells a game of the single writes of an edit.
pub fn report_changes(
    game: &mut dyn Game,
    changes: &ChangeSet,
    table: &BlockTable,
    player: Option<PlayerId>,
) {
    for change in changes.chunks.iter().filter(|change| change.touched.is_some()) {
        for at in change.cells().iter() {
            let states = [change.before.get(at), change.after.get(at)];
            let [before, after] = states.map(|state| &table.keys()[state.index()]);
            let kind = match states {
                [_, StateId::AIR] => BlockEventKind::Broken,
                _ if before.name() == after.name() => BlockEventKind::StateChanged,
                _ => BlockEventKind::Built,
            };
            game.block_changed(&BlockEvent { kind, at: change.pos.block(at), before, after, player });
        }
    }
}
