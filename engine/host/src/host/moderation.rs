//! What moderators and admins do to players, and how it reaches those who are playing.

use std::sync::Arc;

use serde_json::{Value, json};
use worldd_protocol::{ChatKind, ChatLine, CloseCode, MAX_CHAT_BYTES};
use worldd_voxel::PlayerId;

use super::{Caller, Guest, Host};
use crate::access::Action;
use crate::inbox::Word;
use crate::roster::{Effect, Errand, MAX_REASON_BYTES, Sanction, Target, clean};
use crate::{AccessOp, Actor, AdminError, ErrorKind, Record, Region, Role};

/// The most of an answer that goes in the chat.
const MAX_LINES: usize = 20;

impl Host {
    pub(super) fn typed(&mut self, player: PlayerId, mut op: AccessOp) {
        let Some(guest) = self.guests.get(&player) else { return };
        let actor = Actor { id: Some(player), name: guest.arrival.name.clone(), role: guest.arrival.role };
        if let AccessOp::Regions { world }
        | AccessOp::Protect { world, .. }
        | AccessOp::Unprotect { world, .. }
        | AccessOp::Trust { world, .. }
        | AccessOp::Untrust { world, .. } = &mut op
        {
            guest.at.into_iter().for_each(|room| *world = self.slots[&room].guarded_as().into());
        }
        self.on_access(Caller::Player(player), actor, op);
    }

    pub(super) fn on_access(&mut self, caller: Caller, actor: Actor, mut op: AccessOp) {
        let outcome = match self.check_access(&actor, &mut op).map(|()| &op) {
            Ok(AccessOp::Players {} | AccessOp::Kick { .. } | AccessOp::Announce { .. })
                if self.cluster.is_some() =>
            {
                return self.act_everywhere(caller, actor, op);
            }
            Ok(
                AccessOp::Players {}
                | AccessOp::Kick { .. }
                | AccessOp::Announce { .. }
                | AccessOp::LoadTest { .. },
            ) => self.act_here(&op),
            Ok(_) => return self.run_errand(Errand::Act(caller, actor, op)),
            Err(error) => Err(error),
        };
        self.conclude_access(caller, &actor, &op, outcome);
    }

    /// Does what needs no roster.
    pub(super) fn act_here(&mut self, op: &AccessOp) -> Result<Value, AdminError> {
        match op {
            AccessOp::Kick { player, reason } => self.find_guest(player, None).map(|id| {
                let answer = json!({"id": id, "name": self.guests[&id].arrival.name});
                self.kick(id, reason.as_deref());
                answer
            }),
            AccessOp::Announce { text } => self.announce(text),
            AccessOp::LoadTest { world, players, address, seconds } => {
                self.begin_load_test(world, *players, *address, *seconds)
            }
            _ => Ok(self.list_players()),
        }
    }

    pub(super) fn conclude_access(
        &mut self,
        caller: Caller,
        actor: &Actor,
        op: &AccessOp,
        outcome: Result<Value, AdminError>,
    ) {
        // Those who have no say can't fill the log.
        if op.is_act() && actor.role >= Role::Moderator {
            self.run_errand(Errand::Record(Record::of(actor, op, outcome.as_ref())));
        }
        self.answer_access(caller, op, outcome);
    }

    pub(super) fn acted(
        &mut self,
        caller: Caller,
        op: &AccessOp,
        outcome: Result<(Value, Effect), AdminError>,
    ) {
        let (answer, effect) = match outcome {
            Ok(outcome) => outcome,
            Err(error) => return self.answer_access(caller, op, Err(error)),
        };
        self.share_effect(&effect);
        match effect {
            Effect::None => {}
            Effect::Role(player, role) => self.give_role(player, role),
            Effect::Mute(player, mute) => self.mute(player, mute),
            Effect::Ban(target, ban) => {
                let is_hit = |guest: &Guest| match target {
                    Target::Player(id) => guest.arrival.player == id && !guest.knock.has_admin_token,
                    Target::Range(range) => {
                        range.contains(&guest.knock.address)
                            && guest.arrival.role < Role::Moderator
                            && !guest.is_bot()
                    }
                };
                self.send_away(is_hit, &ban.explain("banned"));
            }
            Effect::Recheck(Some(player)) => self.recheck(player),
            Effect::Recheck(None) => {
                self.sorted_players(|_| true).into_iter().for_each(|player| self.recheck(player))
            }
            Effect::Rebound(ids) => {
                let is_affected =
                    |guest: &Guest| ids.contains(&guest.arrival.player) && guest.knock.claims.is_none();
                self.send_away(
                    is_affected,
                    "an admin has bound another key to this player, or this key to another",
                );
            }
            Effect::Regions(world, regions) => self.guard(&world, &regions),
            Effect::Erase(player) if self.cluster.is_some() => return self.erase_everywhere(caller, player),
            Effect::Erase(player) => return self.begin_erasure(caller, player, true),
        }
        self.answer_access(caller, op, Ok(answer));
    }

    pub(super) fn mute(&mut self, player: PlayerId, mute: Option<Sanction>) {
        let text = mute.as_ref().map_or("you may talk again".into(), |mute| mute.explain("muted"));
        self.guests.get_mut(&player).into_iter().for_each(|guest| guest.arrival.mute.clone_from(&mute));
        self.share_standing(player);
        self.tell(player, ChatLine::plain(ChatKind::Notice, text));
    }

    pub(super) fn guard(&mut self, world: &str, regions: &Arc<[Region]>) {
        let guarded =
            self.slots.iter().filter(|(_, slot)| slot.guarded_as() == world && slot.check_usable().is_ok());
        for id in guarded.map(|(id, _)| *id).collect::<Vec<_>>() {
            self.post(id, Word::Regions(regions.clone()));
        }
    }

    pub(super) fn answer_access(
        &mut self,
        caller: Caller,
        op: &AccessOp,
        outcome: Result<Value, AdminError>,
    ) {
        let Caller::Player(player) = caller else { return self.answer(caller, outcome) };
        let line = match outcome {
            Ok(answer) => {
                let text = op.describe(&answer);
                let mut lines: Vec<_> = text.lines().take(MAX_LINES).map(str::to_owned).collect();
                lines.extend(
                    text.lines()
                        .count()
                        .checked_sub(MAX_LINES + 1)
                        .map(|more| format!("and {} more", more + 1)),
                );
                ChatLine::plain(ChatKind::Notice, lines.join("\n"))
            }
            // These name files on the server.
            Err(AdminError { kind: ErrorKind::Damaged | ErrorKind::Failed, .. }) => {
                ChatLine::plain(ChatKind::Error, "the server's store has failed")
            }
            Err(error) => ChatLine::plain(ChatKind::Error, error.message),
        };
        self.tell(player, line);
    }

    pub(super) fn kick(&mut self, player: PlayerId, reason: Option<&str>) {
        let reason = clean(reason.unwrap_or_default(), MAX_REASON_BYTES);
        let reason = if reason.is_empty() { "you have been kicked".into() } else { reason };
        self.close(self.guests[&player].connection(), (CloseCode::Kicked, reason));
    }

    /// Their client's limits come with a welcome, so they enter their room again.
    pub(super) fn give_role(&mut self, player: PlayerId, role: Role) {
        let is_new = |guest: &&mut Guest| {
            guest.arrival.role != role
                && guest.journey.is_none()
                && !guest.knock.has_admin_token
                && !guest.is_bot()
        };
        let Some(guest) = self.guests.get_mut(&player).filter(is_new) else { return };
        (guest.arrival.role, guest.bound_for) = (role, guest.bound_for.or(guest.at));
        self.travellers.insert(player);
        self.share_standing(player);
    }

    pub(super) fn send_away(&mut self, is_meant: impl Fn(&Guest) -> bool, reason: &str) {
        for player in self.sorted_players(is_meant) {
            self.close(self.guests[&player].connection(), (CloseCode::Denied, reason.into()));
        }
    }

    /// It also names a subject who is playing by their id, since the roster does not know the names that it has marked.
    pub(super) fn check_access(&self, actor: &Actor, op: &mut AccessOp) -> Result<(), AdminError> {
        self.policy.authorize(actor.role, op.action(), None)?;
        let is_kick = matches!(op, AccessOp::Kick { .. });
        // What lasts does not go by the start of an id, since a key can be made to start like a name.
        let is_exact = |id: &PlayerId, text: &str| {
            [id.to_string(), self.guests[id].arrival.name.to_lowercase()]
                .contains(&text.trim().to_lowercase())
        };
        if let Some((subject, takes_rank)) = op.subject()
            && let Some(id) =
                self.find_guest(subject, None).ok().filter(|id| is_kick || is_exact(id, subject))
        {
            *subject = id.to_string();
            let rank = if takes_rank { self.guests[&id].arrival.role } else { Role::Visitor };
            self.policy.authorize(actor.role, Action::Moderate(rank), None)?;
        }
        if let AccessOp::Protect { world, .. } = op {
            let world = crate::spelt_world_name(world)?;
            let is_kind =
                self.settings.games.package.iter().any(|it| it.game.manifest.rooms.contains_key(&world));
            if !is_kind && !self.is_persistent(&world) {
                let message = format!("there is no persistent world, and no kind of room, named {world:?}");
                return Err(AdminError::new(ErrorKind::NotFound, message));
            }
        }
        let is_stored = op.is_act() && !matches!(op, AccessOp::Kick { .. } | AccessOp::Announce { .. });
        if is_stored { self.check_writable() } else { Ok(()) }
    }

    fn share_standing(&mut self, player: PlayerId) {
        if let Some(Guest { at: Some(room), arrival, .. }) = self.guests.get(&player) {
            self.post(*room, Word::Standing(player, arrival.role, arrival.mute.clone()));
        }
    }

    fn announce(&mut self, text: &str) -> Result<Value, AdminError> {
        if !(1..=MAX_CHAT_BYTES).contains(&text.trim().len()) {
            return Err(AdminError::new(
                ErrorKind::Invalid,
                format!("an announcement has 1 to {MAX_CHAT_BYTES} bytes"),
            ));
        }
        let rooms = self.slots.iter().filter(|(_, slot)| slot.is_open() && !slot.members.is_empty());
        for room in rooms.map(|(id, _)| *id).collect::<Vec<_>>() {
            self.post(room, Word::Announce(clean(text, MAX_CHAT_BYTES)));
        }
        Ok(json!({"players": self.guests.values().filter(|guest| guest.at.is_some()).count()}))
    }

    fn list_players(&self) -> Value {
        let describe = |id: PlayerId| {
            let Guest { arrival, at, knock, .. } = &self.guests[&id];
            let room = at.map(|room| &self.slots[&room]);
            // A room that is in the middle of a turn can't be asked.
            let world = room.and_then(|slot| slot.turn.as_ref()).map(|turn| &turn.world);
            let position = world.and_then(|world| Some(world.room.transform(world.viewer(id)?).position));
            json!({
                "id": id, "name": arrival.name, "role": arrival.role, "room": room.map(|slot| &slot.name), "position": position,
                "address": knock.address, "muted": arrival.mute.as_ref().is_some_and(|mute| mute.holds(self.clock)),
            })
        };
        json!({"players": self.sorted_players(|_| true).into_iter().map(describe).collect::<Vec<_>>()})
    }

    pub(super) fn sorted_players(&self, is_meant: impl Fn(&Guest) -> bool) -> Vec<PlayerId> {
        let mut players: Vec<_> =
            self.guests.iter().filter(|(_, guest)| is_meant(guest)).map(|(id, _)| *id).collect();
        players.sort_unstable();
        players
    }
}
