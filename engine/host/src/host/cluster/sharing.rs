//! What a single daemon does with all of its rooms and players, done with those of every host.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use worldd_protocol::{ChatKind, ChatLine};
use worldd_voxel::PlayerId;

use super::{Bulletin, Mission, Visit, Waiter, Wish};
use crate::depot::Chore;
use crate::host::rooms::{Pass, is_open_to_guests};
use crate::host::{Caller, Host};
use crate::io::Task;
use crate::roster::Effect;
use crate::{AccessOp, Actor, AdminError, ErrorKind, RoomOp, WorldId, spelt_world_name, world_name};

type Answers = Vec<Result<Value, AdminError>>;

impl Host {
    /// `here` is the caller's room.
    pub(in crate::host) fn on_all_rooms(
        &mut self,
        caller: Caller,
        op: RoomOp,
        (here, pass): (Option<WorldId>, Pass),
    ) -> Result<(), AdminError> {
        let any = Waiter::Any(caller);
        let (players, wish) = match op {
            RoomOp::List {} => {
                self.dispatch(Waiter::Rooms(caller), |id| {
                    Mission::Everywhere(id, Visit::List(pass == Pass::Guest))
                });
                return Ok(());
            }
            RoomOp::Create { ref name, .. } => {
                let name = name.as_deref().map(world_name).transpose()?;
                self.dispatch(any, |id| Mission::AtEmptiest(id, name, Visit::Rooms(op)));
                return Ok(());
            }
            RoomOp::Lock { ref room, .. } | RoomOp::Stop { ref room } => {
                let room = spelt_world_name(room)?;
                if self.names.contains_key(&room) {
                    return self.on_own_rooms(caller, op);
                }
                self.dispatch(any, |id| Mission::AtOwner(id, room, Visit::Rooms(op)));
                return Ok(());
            }
            RoomOp::Kick { ref player, .. } if self.find_guest(player, here).is_ok() => {
                return self.on_own_rooms(caller, op);
            }
            RoomOp::Kick { .. } => {
                self.dispatch(any, |id| Mission::Everywhere(id, Visit::Rooms(op)));
                return Ok(());
            }
            RoomOp::Match { players, kind, options, data } => {
                let wish = self.wish(&world_name(&kind)?, Vec::new(), Pass::Any, data)?;
                (players, Wish { matching: Some(options.unwrap_or_default()), ..wish })
            }
            RoomOp::Move { players, room, data } => (players, self.wish(&room, Vec::new(), pass, data)?),
            RoomOp::Leave { player, data } => (vec![player], self.wish("", Vec::new(), pass, data)?),
        };
        if matches!(caller, Caller::Player(_)) && here.is_some_and(|room| self.slots[&room].name == wish.name)
        {
            return Err(AdminError::new(ErrorKind::Conflict, "you are there already"));
        }
        let known = |text: String| self.find_guest(&text, here).map_or(text, |id| id.to_string());
        let players = players.into_iter().map(known).collect();
        self.dispatch(any, |id| Mission::Move(id, players, wish));
        Ok(())
    }

    pub(super) fn own_rooms(&self, is_guest: bool) -> Value {
        let shown = self.names.values().filter(|id| !is_guest || is_open_to_guests(&self.slots[id]));
        let describe = |id: &WorldId| json!([self.describe(*id), self.slots[id].trial.is_some()]);
        shown.map(describe).collect()
    }

    /// A host that has not answered is taken to have none.
    pub(super) fn rooms_listed(&mut self, caller: Caller, answers: Answers) {
        let listed = answers
            .into_iter()
            .flatten()
            .filter_map(|it| serde_json::from_value::<Vec<(Value, bool)>>(it).ok());
        let shown =
            listed.flatten().filter(|(_, is_trial)| !is_trial || !matches!(caller, Caller::Script(..)));
        let mut rooms: BTreeMap<_, _> =
            shown.map(|(room, _)| (room["name"].as_str().unwrap_or_default().to_owned(), room)).collect();
        if !matches!(caller, Caller::Player(_)) {
            self.dormant.iter().for_each(|name| {
                _ = rooms.entry(name.clone()).or_insert_with(|| self.describe_dormant(name))
            });
        }
        self.show_rooms(caller, rooms.into_values().collect());
    }

    pub(in crate::host) fn act_everywhere(&mut self, caller: Caller, actor: Actor, op: AccessOp) {
        let visit = Visit::Access(actor.clone(), op.clone());
        self.dispatch(Waiter::Access(caller, actor, op), |id| Mission::Everywhere(id, visit));
    }

    pub(in crate::host) fn whisper_everywhere(&mut self, from: PlayerId, to: &str, line: ChatLine) {
        let visit = Visit::Whisper(to.into(), Box::new(line.clone()));
        self.dispatch(Waiter::Whisper(from, Box::new(line)), |id| Mission::Everywhere(id, visit));
    }

    pub(super) fn deliver_whisper(&mut self, to: &str, mut line: ChatLine) -> Result<Value, AdminError> {
        let to = self.find_guest(to, None)?;
        line.to.clone_from(&self.guests[&to].arrival.name);
        let name = json!(line.to);
        self.tell(to, line);
        Ok(name)
    }

    pub(super) fn whispered(
        &mut self,
        from: PlayerId,
        mut line: ChatLine,
        outcome: Result<Value, AdminError>,
    ) {
        match outcome {
            Ok(name) => line.to = name.as_str().unwrap_or_default().into(),
            Err(error) => line = ChatLine::plain(ChatKind::Error, error.message),
        }
        self.tell(from, line);
    }

    pub(in crate::host) fn erase_everywhere(&mut self, caller: Caller, player: PlayerId) {
        self.dispatch(Waiter::Erasure(caller, player), |id| Mission::Everywhere(id, Visit::Forget(player)));
    }

    pub(in crate::host) fn share_effect(&mut self, effect: &Effect) {
        use crate::roster::Target;
        let bulletin = match effect {
            Effect::None | Effect::Erase(_) => return,
            Effect::Role(player, _) | Effect::Mute(player, _) | Effect::Ban(Target::Player(player), _) => {
                Bulletin::Standing(Some(*player))
            }
            Effect::Recheck(player) => Bulletin::Standing(*player),
            Effect::Ban(..) | Effect::Rebound(_) => Bulletin::Standing(None),
            Effect::Regions(world, _) => Bulletin::Regions(Some(world.clone())),
        };
        self.out.missions.extend(self.cluster.is_some().then_some(Mission::Post(bulletin)));
    }

    pub(super) fn read_bulletin(&mut self, bulletin: Bulletin) {
        match bulletin {
            Bulletin::Standing(meant) => {
                self.cluster().standings += 1;
                let players = self.sorted_players(|guest| meant.is_none_or(|id| id == guest.arrival.player));
                players.into_iter().for_each(|player| self.recheck(player));
            }
            Bulletin::Regions(meant) => {
                let guarded = self.slots.values().map(|slot| slot.guarded_as().to_owned());
                let guarded: std::collections::BTreeSet<_> =
                    guarded.filter(|it| meant.as_ref().is_none_or(|meant| meant == it)).collect();
                guarded.into_iter().for_each(|world| self.chore(Task::Chore(Chore::Regions(world))));
            }
            Bulletin::World(name, true) if !self.names.contains_key(&name) => _ = self.dormant.insert(name),
            Bulletin::World(name, false) => _ = self.dormant.remove(&name),
            Bulletin::World(..) | Bulletin::Keys => {}
        }
    }
}

/// The first answer that is no error, or else the error that says most.
pub fn any(answers: Answers) -> Result<Value, AdminError> {
    let rank = |answer: &Result<Value, AdminError>| {
        answer.as_ref().map_or_else(|it| 1 + u8::from(it.kind == ErrorKind::NotFound), |_| 0)
    };
    answers
        .into_iter()
        .min_by_key(rank)
        .unwrap_or_else(|| Err(AdminError::new(ErrorKind::Unavailable, super::NO_LEASE)))
}

pub fn merge(op: &AccessOp, answers: Answers) -> Result<Value, AdminError> {
    let first = any(answers.clone())?;
    let all = answers.iter().flatten().map(|answer| &answer["players"]);
    Ok(match op {
        AccessOp::Announce { .. } => json!({"players": all.filter_map(Value::as_u64).sum::<u64>()}),
        AccessOp::Players {} => {
            let mut players: Vec<_> = all.filter_map(Value::as_array).flatten().collect();
            players.sort_by_key(|player| player["id"].as_str());
            json!({"players": players})
        }
        _ => first,
    })
}
