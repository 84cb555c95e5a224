//! Carrying out what is asked of the roster.

use serde_json::{Value, json};
use worldd_chunk_store::{Drawer, StoreError};
use worldd_protocol::short_hash;
use worldd_voxel::{BlockBox, PlayerId};

use super::accounts::{Account, LIST_ENFORCED};
use super::names::{is_reserved, likeness};
use super::regions::existing;
use super::{AccessOp, Effect, Roster, Sanction, check_name, clean, regions_of, seconds_within};
use crate::access::Action;
use crate::{Actor, AdminError, ErrorKind, Region, Role, check_in_world, spelt_world_name};

pub const MAX_REASON_BYTES: usize = 200;

/// A hundred years.
const MAX_SANCTION_SECONDS: u64 = 3_155_760_000;

type Outcome = Result<(Value, Effect), AdminError>;

impl Roster<'_> {
    pub(super) fn carry_out(&mut self, actor: &Actor, op: &AccessOp) -> Outcome {
        if let Some((subject, true)) = op.clone().subject() {
            let id = self.find(subject)?;
            let rank =
                self.role(id)?.max(self.account(id)?.and_then(|it| it.vouched)).unwrap_or(Role::Visitor);
            self.policy.authorize(actor.role, Action::Moderate(rank), None)?;
        }
        let plain = |answer| Ok((answer, Effect::None));
        let (id, effect) = match op {
            AccessOp::Player { player } => (self.find(player)?, Effect::None),
            AccessOp::Roles {} => return plain(json!({"players": self.everybody_in(Drawer::Roles)?})),
            AccessOp::Role { player, role } => self.give_role(self.find(player)?, *role),
            AccessOp::Enrol { name, role } => {
                let id = self.enrol(name.trim())?;
                role.map_or((id, Effect::None), |role| self.give_role(id, Some(role)))
            }
            AccessOp::Rebind { player, key } => self.rebind(self.find(player)?, key)?,
            AccessOp::Erase { player } => return self.erase(self.find(player)?),
            AccessOp::Mute { player, seconds, reason } => {
                self.mute(self.find(player)?, Some(self.sanction(actor, *seconds, reason)?))?
            }
            AccessOp::Unmute { player } => self.mute(self.find(player)?, None)?,
            AccessOp::Bans {} => return plain(self.bans()?),
            AccessOp::Ban { target, seconds, reason } => {
                let (target, ban) = (self.target(target)?, self.sanction(actor, *seconds, reason)?);
                return Ok((self.ban(target, &ban)?, Effect::Ban(target, ban)));
            }
            AccessOp::Unban { target } => return plain(self.unban(self.target(target)?)?),
            AccessOp::AllowList {} => {
                let players = self.everybody_in(Drawer::Allowed)?;
                return plain(json!({"enforced": self.is_list_enforced()?, "players": players}));
            }
            AccessOp::EnforceList { enforced } => {
                self.filing.put(Drawer::Settings, LIST_ENFORCED, enforced);
                return Ok((json!({"enforced": enforced}), Effect::Recheck(None)));
            }
            AccessOp::Allow { player } => {
                let id = self.find(player)?;
                self.filing.put(Drawer::Allowed, &id.to_string(), &true);
                (id, Effect::None)
            }
            AccessOp::Disallow { player } => {
                let id = self.find(player)?;
                self.filing.remove(Drawer::Allowed, &id.to_string());
                (id, Effect::Recheck(Some(id)))
            }
            AccessOp::Regions { world } => {
                return plain(json!({"regions": regions_of(&self.filing, &spelt_world_name(world)?)?}));
            }
            AccessOp::Protect { world, name, min, max, role, members } => {
                let area = BlockBox::new(*min, *max);
                check_in_world(area)?;
                return self.change_region(actor, (world, name), |roster, name, old| {
                    let role = role.or(old.as_ref().map(|old| old.role)).unwrap_or(Role::Moderator);
                    let members = match members {
                        Some(members) => {
                            members.iter().map(|it| roster.find(it)).collect::<Result<_, _>>()?
                        }
                        None => old.map(|old| old.members).unwrap_or_default(),
                    };
                    Ok(Some(Region { name: name.into(), min: area.min(), max: area.max(), role, members }))
                });
            }
            AccessOp::Unprotect { world, name } => {
                return self
                    .change_region(actor, (world, name), |_, name, old| existing(name, old).map(|_| None));
            }
            AccessOp::Trust { world, name, player } | AccessOp::Untrust { world, name, player } => {
                return self.change_region(actor, (world, name), |roster, name, old| {
                    let (mut region, id) = (existing(name, old)?, roster.find(player)?);
                    region.members.remove(&id);
                    region.members.extend(matches!(op, AccessOp::Trust { .. }).then_some(id));
                    Ok(Some(region))
                });
            }
            AccessOp::Audit { limit } => return plain(self.audit(*limit)?),
            AccessOp::Players {}
            | AccessOp::Kick { .. }
            | AccessOp::Announce { .. }
            | AccessOp::LoadTest { .. } => {
                unreachable!("the host does these by itself")
            }
        };
        Ok((self.describe(id)?, effect))
    }

    fn everybody_in(&self, drawer: Drawer) -> Result<Vec<Value>, StoreError> {
        let ids = self.filing.list::<Value>(drawer, "", usize::MAX)?;
        ids.iter().filter_map(|(id, _)| PlayerId::from_hex(id)).map(|id| self.describe(id)).collect()
    }

    fn give_role(&mut self, id: PlayerId, role: Option<Role>) -> (PlayerId, Effect) {
        match role {
            Some(role) => self.filing.put(Drawer::Roles, &id.to_string(), &role),
            None => self.filing.remove(Drawer::Roles, &id.to_string()),
        }
        (id, role.map_or(Effect::Recheck(Some(id)), |role| Effect::Role(id, role)))
    }

    fn enrol(&mut self, name: &str) -> Result<PlayerId, AdminError> {
        let invalid = |message| AdminError::new(ErrorKind::Invalid, message);
        check_name(name).map_err(invalid)?;
        let id = match self.find(name) {
            Ok(id) if PlayerId::from_hex(name).is_some() => id,
            Ok(id) => match self.account(id)?.unwrap_or_default() {
                Account { is_enrolled: true, .. } => id,
                // Anybody could have taken the name in wait for this.
                Account { name: own, .. } => {
                    let own = own.unwrap_or_default();
                    let message =
                        format!("the name {own:?} is a guest's; if they are meant, give their id, {id}");
                    return Err(AdminError::new(ErrorKind::Conflict, message));
                }
            },
            Err(error) if error.kind != ErrorKind::NotFound => return Err(error),
            Err(_) if is_reserved(name) => return Err(invalid(format!("nobody may own the name {name:?}"))),
            Err(_) => {
                // With the time in it, the tokens of an erased player are of no use to the next who has their name.
                let id = PlayerId(short_hash(format!("enrolled {} {name}", self.clock).as_bytes()));
                self.claim(id, name).map(|()| id)?
            }
        };
        let account = Account { is_enrolled: true, ..self.account(id)?.unwrap_or_default() };
        self.put_account(id, &account);
        Ok(id)
    }

    fn rebind(&mut self, id: PlayerId, key: &str) -> Result<(PlayerId, Effect), AdminError> {
        let malformed = "a key is named by the id that it has by itself, which is 32 hexadecimal digits";
        let key =
            PlayerId::from_hex(key.trim()).ok_or_else(|| AdminError::new(ErrorKind::Invalid, malformed))?;
        if let Some(other) =
            self.filing.get::<PlayerId>(Drawer::Keys, &key.to_string())?.filter(|it| *it != id)
        {
            return Err(AdminError::new(
                ErrorKind::Conflict,
                format!("that key is bound to {other} already"),
            ));
        }
        let mut account = self.account(id)?.unwrap_or_default();
        account.key.replace(key).inspect(|old| self.filing.remove(Drawer::Keys, &old.to_string()));
        self.filing.put(Drawer::Keys, &key.to_string(), &id);
        self.put_account(id, &account);
        Ok((id, Effect::Rebound([id, key])))
    }

    /// A ban stays, or erasure would be a way around it.
    fn erase(&mut self, id: PlayerId) -> Outcome {
        let account = self.account(id)?.unwrap_or_default();
        account.name.inspect(|name| self.filing.remove(Drawer::Names, &likeness(name)));
        account.key.inspect(|key| self.filing.remove(Drawer::Keys, &key.to_string()));
        for drawer in [Drawer::Accounts, Drawer::Roles, Drawer::Allowed] {
            self.filing.remove(drawer, &id.to_string());
        }
        Ok((json!({"id": id}), Effect::Erase(id)))
    }

    fn mute(&mut self, id: PlayerId, mute: Option<Sanction>) -> Result<(PlayerId, Effect), StoreError> {
        let mut account = self.account(id)?.unwrap_or_default();
        account.mute.clone_from(&mute);
        self.put_account(id, &account);
        Ok((id, Effect::Mute(id, mute)))
    }

    fn sanction(
        &self,
        by: &Actor,
        seconds: Option<u64>,
        reason: &Option<String>,
    ) -> Result<Sanction, AdminError> {
        let seconds = seconds.map(|seconds| seconds_within(seconds, MAX_SANCTION_SECONDS)).transpose()?;
        let reason = clean(reason.as_deref().unwrap_or_default(), MAX_REASON_BYTES);
        Ok(Sanction {
            until: seconds.map(|seconds| self.clock + 1000 * seconds),
            reason,
            by: by.name.clone(),
        })
    }
}
