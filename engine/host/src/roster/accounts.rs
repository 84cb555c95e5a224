//! From a key or a token to a player, and whether they may come in.

use std::net::IpAddr;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use worldd_chunk_store::{Drawer, StoreError};
use worldd_protocol::CloseCode;
use worldd_voxel::PlayerId;

use super::names::{is_reserved, marked};
use super::{Roster, Sanction, Target};
use crate::access::Action;
use crate::login::Rejection;
use crate::{AdminError, ErrorKind, Role};

pub const LIST_ENFORCED: &str = "allow list";

/// Checks signed tokens.
pub trait Tokens: Send + Sync {
    /// What a token says, or why it is not good.
    fn check(&self, token: &str) -> Result<Claims, String>;
}

/// What a good token says.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Claims {
    /// This server has made it for a player of its roster.
    Enrolled(PlayerId),
    /// An outside issuer vouches for somebody.
    Vouched {
        /// Made of the issuer and the subject.
        id: PlayerId,
        /// What the issuer calls them.
        name: Option<String>,
        /// Their role, unless the roster has one.
        role: Option<Role>,
    },
    /// It is for the bots of a load test.
    LoadTest {
        /// Its fork.
        room: String,
        /// Its end, in milliseconds since 1970.
        until: u64,
    },
}

/// Somebody at the door.
#[derive(Clone, Debug)]
pub struct Knock {
    /// The id of the key that they have proved, if they have come with one.
    pub key: Option<PlayerId>,
    pub claims: Option<Claims>,
    pub has_admin_token: bool,
    pub name: String,
    pub address: IpAddr,
    /// Whether a name that is free may become theirs.
    pub may_claim: bool,
}

#[derive(Clone, Debug)]
pub struct Standing {
    pub player: PlayerId,
    pub name: String,
    pub role: Role,
    pub mute: Option<Sanction>,
    pub has_claimed: bool,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Account {
    pub name: Option<String>,
    /// The only key that is theirs, if an admin has bound one.
    pub key: Option<PlayerId>,
    pub mute: Option<Sanction>,
    /// Whether an admin has made a token for them.
    pub is_enrolled: bool,
    /// Their rank among the staff, as an outside issuer has last given it.
    pub vouched: Option<Role>,
}

impl Roster<'_> {
    pub(super) fn admit(&mut self, knock: &Knock) -> Result<Result<Standing, Rejection>, StoreError> {
        let denied = |reason: String| Ok(Err((CloseCode::Denied, reason)));
        let (player, wanted, vouched) = match (&knock.claims, knock.key) {
            (Some(Claims::Enrolled(id)), _) => (*id, "", None),
            (Some(Claims::Vouched { id, name, role }), _) => {
                (*id, name.as_deref().unwrap_or(&knock.name), *role)
            }
            (None, Some(key)) => {
                (self.filing.get(Drawer::Keys, &key.to_string())?.unwrap_or(key), &*knock.name, None)
            }
            _ => return denied("that token is for no player".into()),
        };
        let mut account = match (self.account(player)?, &knock.claims) {
            (None, Some(Claims::Enrolled(_))) => return denied("that token's player has been erased".into()),
            (Some(Account { key: Some(key), .. }), None) if Some(key) != knock.key => {
                return denied("an admin has replaced this key with another".into());
            }
            (account, _) => account.unwrap_or_default(),
        };
        let staff = vouched.filter(|role| *role >= Role::Moderator);
        if matches!(knock.claims, Some(Claims::Vouched { .. })) && account.vouched != staff {
            account.vouched = staff;
            self.put_account(player, &account);
        }
        let given = self.role(player)?;
        let role = given.or(vouched).unwrap_or(self.policy.guest_role);
        let role = if knock.has_admin_token { Role::Admin } else { role };

        let mut ban = self.ban_of(Target::Player(player))?;
        if ban.is_none() && role < Role::Moderator {
            ban = self.ban_around(knock.address)?;
        }
        if let Some(ban) = ban.filter(|_| !knock.has_admin_token) {
            return denied(ban.explain("banned"));
        }
        let join = Action::Join {
            is_known: knock.claims.is_some() || given.is_some(),
            is_listed: self.is_listed(player)?,
            is_list_enforced: self.is_list_enforced()?,
        };
        if let Err(refusal) = self.policy.authorize(role, join, None) {
            return denied(format!("{}. Your id is {player}", refusal.reason));
        }

        let is_free = !is_reserved(wanted) && self.owner(wanted)?.is_none_or(|owner| owner == player);
        let (name, has_claimed) = match account.name {
            Some(own) if wanted.is_empty() || own == wanted => (own, false),
            _ if is_free && knock.may_claim => self.claim(player, wanted).map(|()| (wanted.into(), true))?,
            _ if marked("", player) == wanted => (wanted.into(), false),
            _ => (marked(wanted, player), false),
        };
        Ok(Ok(Standing { player, name, role, mute: account.mute, has_claimed }))
    }

    /// The player of an id, who need not have been here, or the owner of a name.
    pub(super) fn find(&self, text: &str) -> Result<PlayerId, AdminError> {
        let found = PlayerId::from_hex(text.trim()).map_or_else(|| self.owner(text), |id| Ok(Some(id)))?;
        found.ok_or_else(|| {
            let message =
                format!("there is no player {text:.70?}; name one who has never joined by their id");
            AdminError::new(ErrorKind::NotFound, message)
        })
    }

    pub(super) fn describe(&self, id: PlayerId) -> Result<Value, StoreError> {
        let Account { name, key, mute, .. } = self.account(id)?.unwrap_or_default();
        let mute = mute.filter(|mute| mute.holds(self.clock));
        Ok(json!({
            "id": id, "name": name, "role": self.role(id)?, "key": key, "allowed": self.is_listed(id)?,
            "mute": mute.map(|it| it.describe()), "ban": self.ban_of(Target::Player(id))?.map(|it| it.describe()),
        }))
    }

    pub(super) fn account(&self, id: PlayerId) -> Result<Option<Account>, StoreError> {
        self.filing.get(Drawer::Accounts, &id.to_string())
    }

    pub(super) fn put_account(&mut self, id: PlayerId, account: &Account) {
        self.filing.put(Drawer::Accounts, &id.to_string(), account);
    }

    pub(super) fn role(&self, id: PlayerId) -> Result<Option<Role>, StoreError> {
        self.filing.get(Drawer::Roles, &id.to_string())
    }

    pub(super) fn is_list_enforced(&self) -> Result<bool, StoreError> {
        Ok(self.filing.get(Drawer::Settings, LIST_ENFORCED)?.unwrap_or(false))
    }

    fn is_listed(&self, id: PlayerId) -> Result<bool, StoreError> {
        Ok(self.filing.get(Drawer::Allowed, &id.to_string())?.unwrap_or(false))
    }
}
