//! Who sees a node, and who owns it.

use worldd_schema::NodeId;
use worldd_voxel::PlayerId;

use crate::error::at_most;
use crate::limits::MAX_VIEWERS;
use crate::{Changed, Scene, SceneError, Slot};

/// Who may learn of a node. Its owner always may, unless it is server-only.
/// A child is seen only by those who see its parent.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Visibility {
    /// Every player.
    #[default]
    Shared,
    /// No player.
    ServerOnly,
    /// These players.
    Players(Vec<PlayerId>),
    /// The players whose nodes are in this team.
    Team(u32),
}

impl Visibility {
    pub(crate) fn check(&self) -> Result<(), SceneError> {
        let Self::Players(players) = self else { return Ok(()) };
        at_most(players.len(), MAX_VIEWERS, "players in a node's visibility")
    }
}

impl Scene {
    /// Who may see a node, of those who see its parent.
    pub fn visibility(&self, id: NodeId) -> Option<&Visibility> {
        Some(&self.details(id)?.visibility)
    }

    /// Chooses who may see a node.
    pub fn set_visibility(&mut self, id: NodeId, visibility: Visibility) -> Result<(), SceneError> {
        let slot = self.require(id)?;
        visibility.check()?;
        if visibility == Visibility::ServerOnly {
            self.refuse_pinned(slot, "be server-only: hide it with an empty `Visibility::Players`")?;
        }
        if self.details[slot.index()].visibility != visibility {
            self.details[slot.index()].visibility = visibility;
            self.mark_access(slot);
        }
        Ok(())
    }

    /// The player who owns a node.
    pub fn owner(&self, id: NodeId) -> Option<PlayerId> {
        self.details(id)?.owner
    }

    /// Gives a node to a player, or to nobody.
    pub fn set_owner(&mut self, id: NodeId, owner: Option<PlayerId>) -> Result<(), SceneError> {
        let slot = self.require(id)?;
        if self.details[slot.index()].owner != owner {
            self.refuse_pinned(slot, "have another owner")?;
            self.details[slot.index()].owner = owner;
            self.mark_access(slot);
        }
        Ok(())
    }

    /// A node's team. A player's team is their node's.
    pub fn team(&self, id: NodeId) -> Option<u32> {
        self.details(id)?.team
    }

    /// Puts a node in a team, or in none.
    pub fn set_team(&mut self, id: NodeId, team: Option<u32>) -> Result<(), SceneError> {
        let slot = self.require(id)?;
        if std::mem::replace(&mut self.details[slot.index()].team, team) != team {
            self.mark(slot, Changed::ACCESS);
        }
        Ok(())
    }

    /// Whether a node is sent to those who may see it, however far away they are.
    pub fn is_always_relevant(&self, id: NodeId) -> bool {
        self.details(id).is_some_and(|details| details.always_relevant)
    }

    /// Chooses whether distance matters to who is sent a node.
    pub fn set_always_relevant(&mut self, id: NodeId, always: bool) -> Result<(), SceneError> {
        let slot = self.require(id)?;
        if std::mem::replace(&mut self.details[slot.index()].always_relevant, always) != always {
            self.mark_access(slot);
        }
        Ok(())
    }

    /// Whether a player in a team may see a node and all its ancestors.
    #[doc(hidden)]
    pub fn is_visible_to(&self, slot: Slot, player: PlayerId, team: Option<u32>) -> bool {
        let shows = |slot: Slot| {
            let details = &self.details[slot.index()];
            match &details.visibility {
                Visibility::Shared => true,
                Visibility::ServerOnly => false,
                _ if details.owner == Some(player) => true,
                Visibility::Players(players) => players.contains(&player),
                Visibility::Team(wanted) => team == Some(*wanted),
            }
        };
        self.head_at(slot).is_some() && self.lineage(slot).all(shows)
    }

    fn mark_access(&mut self, top: Slot) {
        self.descend(top, &mut |scene, slot| {
            scene.mark(slot, Changed::ACCESS);
            true
        });
    }
}
