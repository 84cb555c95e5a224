//! What a game's hooks are told.

use worldd_schema::{Command, Name, NodeId, Trait, Value};
use worldd_voxel::{BlockBox, BlockKey, BlockPos, PlayerId};

/// A change to one cell.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct BlockEvent {
    /// What kind of change it is.
    pub kind: BlockEventKind,
    /// The structure whose cell it is, or `None` for the world.
    pub structure: Option<NodeId>,
    /// The cell.
    pub at: BlockPos,
    /// What it held.
    pub before: BlockKey,
    /// What it holds.
    pub after: BlockKey,
    /// Who did it, or `None` for the operator or the game.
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

/// A cell that a player is about to change by hand.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct EditEvent {
    /// Who changes it.
    pub player: PlayerId,
    /// The structure whose cell it is, or `None` for the world.
    pub structure: Option<NodeId>,
    /// The cell.
    pub at: BlockPos,
    /// What it holds.
    pub before: BlockKey,
    /// What it is to hold. The hook may put another key here.
    pub after: BlockKey,
}

/// A player's bulk edit, undo or redo.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct BulkEvent {
    /// Who asks for it.
    pub player: PlayerId,
    /// Whether they have the admin token.
    pub by_operator: bool,
    /// Whether it is an undo or a redo.
    pub is_undo: bool,
    /// A box around all that it can change. That of an undo, or of a paste from the clipboard, is not known.
    pub area: Option<BlockBox>,
}

/// A player's use of something.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct UseEvent {
    /// Who uses it.
    pub player: PlayerId,
    /// What they use.
    pub target: UseTarget,
    /// The block that they hold.
    pub held: BlockKey,
}

/// What a player uses.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum UseTarget {
    /// The block in a cell of the world.
    Block(BlockPos, BlockKey),
    /// The block in a cell of a structure.
    StructureBlock(NodeId, BlockPos, BlockKey),
    /// A node.
    Node(NodeId),
}

/// A player's write to a field of a node that they own, or an operator's to any field that they are sent.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct WriteEvent {
    /// The player's own node.
    pub from: NodeId,
    /// The node that is written.
    pub node: NodeId,
    /// The trait's name.
    pub trait_name: Name,
    /// The field's name.
    pub field: Name,
    /// What it is to hold.
    pub value: Value,
    /// Whether the player has the admin token. If so, the node and the field may be anybody's.
    pub by_operator: bool,
}

/// A command from a player.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct CommandEvent {
    /// The player's node.
    pub from: NodeId,
    /// The command's name.
    pub name: Name,
    /// What it holds, which fits its schema.
    pub value: Value,
}

/// The trait of a player's node.
#[derive(Clone, Debug, Default, PartialEq, Eq, Trait)]
#[worldd(unsaved)]
#[non_exhaustive]
pub struct Player {
    /// Their lasting id, in hexadecimal.
    pub id: String,
    /// The name that they logged in under, which need not be unique.
    pub name: String,
}

/// The trait of a player who has a block in their hand.
#[derive(Clone, Debug, Default, PartialEq, Eq, Trait)]
#[worldd(unsaved)]
#[non_exhaustive]
pub struct Held {
    /// The block's key.
    pub block: String,
}

impl EditEvent {
    #[doc(hidden)]
    pub fn new(
        player: PlayerId,
        structure: Option<NodeId>,
        at: BlockPos,
        [before, after]: [BlockKey; 2],
    ) -> Self {
        Self { player, structure, at, before, after }
    }
}

impl BulkEvent {
    #[doc(hidden)]
    pub fn new(player: PlayerId, by_operator: bool, is_undo: bool, area: Option<BlockBox>) -> Self {
        Self { player, by_operator, is_undo, area }
    }
}

impl UseEvent {
    #[doc(hidden)]
    pub fn new(player: PlayerId, target: UseTarget, held: BlockKey) -> Self {
        Self { player, target, held }
    }
}

impl CommandEvent {
    /// The command, if it is one of this type.
    pub fn read<C: Command>(&self) -> Option<C> {
        (C::schema().name == self.name).then(|| C::from_value(&self.value).ok())?
    }
}

impl BlockEventKind {
    pub(crate) fn of(before: &BlockKey, after: &BlockKey) -> Self {
        match after.name() {
            "air" => Self::Broken,
            name if name == before.name() => Self::StateChanged,
            _ => Self::Built,
        }
    }
}
