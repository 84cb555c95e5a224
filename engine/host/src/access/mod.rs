//! Who may do what, and where. Every request passes [`Policy::authorize`].

mod permit;
mod regions;
mod roles;

use glam::DVec3;
use serde::{Deserialize, Serialize};
use subtle::ConstantTimeEq;
use worldd_protocol::{Refusal, RefusalCode, Rules};
use worldd_voxel::{BlockBox, BlockKey, BlockPos, PlayerId};

pub(crate) use self::permit::Permit;
pub use self::regions::Region;
pub use self::roles::{Actor, Role, RoleLimits};

/// What a daemon allows.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Policy {
    /// The operator's token. An empty one matches nothing.
    #[serde(skip)]
    pub admin_token: Secret,
    /// Whether players with no token, role or place on the allow list may join.
    pub guests: bool,
    /// Whether visitors and builders may teleport.
    pub guests_teleport: bool,
    /// The role of a player who has been given none.
    pub guest_role: Role,
    /// What builders may edit.
    pub builders: RoleLimits,
    /// What moderators may edit.
    pub moderators: RoleLimits,
    /// The most players from one address, if not the default.
    pub per_address: Option<u32>,
}

/// Text that is never shown.
#[derive(Clone, Default)]
pub struct Secret(String);

#[derive(Clone, Copy, Debug)]
pub(crate) enum Action<'a> {
    Join {
        /// Whether they have a token or a role.
        is_known: bool,
        is_listed: bool,
        is_list_enforced: bool,
    },
    Teleport,
    /// Touch a cell or a node, looking from any of `eyes`.
    Reach {
        eyes: &'a [DVec3],
        rules: Rules,
    },
    /// Put a block anywhere.
    Place(&'a BlockKey),
    /// Change a cell.
    Change(PlayerId, &'a [Region]),
    /// Run operations on any place, or copy it.
    BulkEdit(Rules),
    /// The same, on boxes of so many cells.
    Volume(u64),
    /// Undo or redo one's own edits, from any place.
    Undo(Rules),
    /// Deal with a player, a role or a region of this rank.
    Moderate(Role),
    /// Anything else that the HTTP API offers.
    Administer,
}

impl Policy {
    /// Whether a token is the operator's.
    pub fn is_admin_token(&self, token: &str) -> bool {
        self.admin_token.is(token)
    }

    pub(crate) fn authorize(
        &self,
        role: Role,
        action: Action<'_>,
        place: Option<BlockBox>,
    ) -> Result<(), Refusal> {
        place.map_or(Ok(()), check_in_world)?;
        let denied = |reason: &str| Err(Refusal::new(RefusalCode::Denied, reason));
        let (is_staff, limits) = (role >= Role::Moderator, self.limits(role));
        match action {
            _ if role == Role::Admin => Ok(()),
            Action::Join { is_listed, .. } if is_staff || is_listed => Ok(()),
            Action::Join { is_list_enforced: true, .. } => denied("you are not on this server's allow list"),
            Action::Join { is_known, .. } if is_known || self.guests => Ok(()),
            Action::Join { .. } => denied(
                "this server takes no guests; its operator can give you a token, allow you, or set guests.enabled",
            ),
            Action::Teleport if is_staff || self.guests_teleport => Ok(()),
            Action::Teleport => denied("guests may not teleport on this server"),
            Action::Reach { eyes, rules } => {
                let reaches = |cell| eyes.iter().any(|eyes| distance(*eyes, cell) <= rules.reach);
                place.filter(|place| !reaches(place.min())).map_or(Ok(()), |place| {
                    Err(Refusal::new(
                        RefusalCode::Reach,
                        format!("{place} is over {} blocks away", rules.reach),
                    ))
                })
            }
            Action::Place(_) | Action::Change(..) | Action::BulkEdit(_) | Action::Undo(_)
                if role == Role::Visitor =>
            {
                denied("visitors may not build; a moderator can make you a builder")
            }
            Action::Place(block) if limits.allows(block) => Ok(()),
            Action::Place(block) => denied(&format!("a {role} may not place {}", block.name())),
            Action::Change(player, regions) => {
                let ruling = place.and_then(|place| Region::ruling(regions, place.min()));
                let closed = ruling.filter(|region| !region.admits(player, role));
                closed.map_or(Ok(()), |region| denied(&format!("the region {} is protected", region.name)))
            }
            Action::BulkEdit(Rules { bulk_edits: true, .. }) | Action::Undo(Rules { undo: true, .. }) => {
                Ok(())
            }
            Action::BulkEdit(_) => denied("guests may not make bulk edits on this server"),
            Action::Undo(_) => denied("guests may not undo on this server"),
            Action::Volume(cells) => {
                limits.max_edit_volume.filter(|most| cells > *most).map_or(Ok(()), |most| {
                    let reason = format!("that is {cells} cells, and a {role} may edit {most} at once");
                    Err(Refusal::new(RefusalCode::TooLarge, reason))
                })
            }
            Action::Moderate(rank) if is_staff && rank < role => Ok(()),
            Action::Moderate(Role::Visitor | Role::Builder) => denied("this takes a moderator"),
            Action::Moderate(_) | Action::Administer => denied("this takes an admin"),
        }
    }

    fn limits(&self, role: Role) -> &RoleLimits {
        if role == Role::Moderator { &self.moderators } else { &self.builders }
    }
}

impl Secret {
    /// Whether it is this text, and not empty. The time that this takes does not tell how much was right.
    pub fn is(&self, text: &str) -> bool {
        !text.is_empty() && bool::from(text.as_bytes().ct_eq(self.0.as_bytes()))
    }

    /// The text.
    pub fn reveal(&self) -> &str {
        &self.0
    }
}

impl<T: Into<String>> From<T> for Secret {
    fn from(text: T) -> Self {
        Self(text.into())
    }
}

impl std::fmt::Debug for Secret {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Secret")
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
