//! Who may do what, and where. Every request passes [`Policy::authorize`].

use glam::DVec3;
use serde::{Deserialize, Serialize};
use subtle::ConstantTimeEq;
use worldd_protocol::{Refusal, RefusalCode, Rules};
use worldd_voxel::{BlockBox, BlockPos};

/// The most cells in one edit from a player who has the admin token. It fits a frame.
const OPERATOR_EDIT_CELLS: u32 = 4096;

/// What a daemon allows.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Policy {
    /// The operator's token. An empty one matches nothing.
    #[serde(skip)]
    pub admin_token: String,
    /// Whether players without it may join.
    pub guests: bool,
    /// Whether they may teleport.
    pub guests_teleport: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Actor {
    Operator,
    Guest,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Action<'a> {
    Join,
    Teleport,
    /// Set one of the cells of an edit, looking from any of `eyes`.
    Build {
        eyes: &'a [DVec3],
        rules: Rules,
    },
    /// Run operations on any place, or copy it.
    BulkEdit(Rules),
    /// Undo or redo one's own edits, from any place.
    Undo(Rules),
    /// Anything that the HTTP API offers.
    Administer,
}

impl Policy {
    /// Whether a token is the operator's. The time that this takes does not tell how much of it was right.
    pub fn is_admin_token(&self, token: &str) -> bool {
        !token.is_empty() && bool::from(token.as_bytes().ct_eq(self.admin_token.as_bytes()))
    }

    pub(crate) fn authorize(
        &self,
        actor: Actor,
        action: Action<'_>,
        place: Option<BlockBox>,
    ) -> Result<(), Refusal> {
        place.map_or(Ok(()), check_in_world)?;
        let denied = |reason| Err(Refusal::new(RefusalCode::Denied, reason));
        match (actor, action) {
            (Actor::Operator, _) => Ok(()),
            (Actor::Guest, Action::Join) if self.guests => Ok(()),
            (Actor::Guest, Action::Join) => {
                denied("this server takes no guests; its operator can set guests.enabled")
            }
            (Actor::Guest, Action::Teleport) if self.guests_teleport => Ok(()),
            (Actor::Guest, Action::Teleport) => denied("guests may not teleport on this server"),
            (Actor::Guest, Action::Build { eyes, rules }) => {
                let reaches = |cell| eyes.iter().any(|eyes| distance(*eyes, cell) <= rules.reach);
                match place.filter(|place| !reaches(place.min())) {
                    Some(place) => Err(Refusal::new(
                        RefusalCode::Reach,
                        format!("{place} is over {} blocks away", rules.reach),
                    )),
                    None => Ok(()),
                }
            }
            (
                Actor::Guest,
                Action::BulkEdit(Rules { bulk_edits: true, .. }) | Action::Undo(Rules { undo: true, .. }),
            ) => Ok(()),
            (Actor::Guest, Action::BulkEdit(_)) => denied("guests may not make bulk edits on this server"),
            (Actor::Guest, Action::Undo(_)) => denied("guests may not undo on this server"),
            (Actor::Guest, Action::Administer) => denied("this needs the admin token"),
        }
    }
}

impl Actor {
    /// The limits that apply to this actor, given a guest's.
    pub fn rules(self, mut rules: Rules) -> Rules {
        if self == Self::Operator {
            (rules.reach, rules.cells_per_second, rules.max_edit_cells) =
                (f64::INFINITY, u32::MAX, OPERATOR_EDIT_CELLS);
            (rules.bulk_edits, rules.undo, rules.is_operator) = (true, true, true);
        }
        rules
    }
}

/// Refuses a box that is not all in the world.
pub fn check_in_world(place: BlockBox) -> Result<(), Refusal> {
    if place.in_world() {
        return Ok(());
    }
    let reason = format!("{place} is outside the world, which reaches from {}", BlockBox::WORLD);
    Err(Refusal::new(RefusalCode::Bounds, reason))
}

/// From a point to the nearest point of a cell.
fn distance(point: DVec3, cell: BlockPos) -> f64 {
    point.distance(point.clamp(cell.corner(), cell.corner() + 1.0))
}
