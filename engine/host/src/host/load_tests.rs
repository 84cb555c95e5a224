//! A throw-away fork for the bots of one address, which leaves nothing behind.

use std::net::IpAddr;
use std::sync::Arc;

use serde_json::{Map, Value, json};
use worldd_protocol::CloseCode;
use worldd_voxel::PlayerId;

use super::rooms::is_in;
use super::{Host, Slot};
use crate::depot::Trial;
use crate::history::time_text;
use crate::login::Rejection;
use crate::roster::{Knock, Standing, seconds_within};
use crate::{AdminError, Claims, ErrorKind, Role, WorldId, world_name};

const MAX_SECONDS: u64 = 4 * 3600;

pub struct LoadTest {
    pub players: u32,
    address: IpAddr,
    /// In milliseconds since 1970.
    until: u64,
}

impl Host {
    pub(super) fn begin_load_test(
        &mut self,
        world: &str,
        players: u32,
        address: IpAddr,
        seconds: u64,
    ) -> Result<Value, AdminError> {
        let (until, most) =
            (self.clock + 1000 * seconds_within(seconds, MAX_SECONDS)?, self.settings.max_players);
        if !(1..=most).contains(&(players as usize)) {
            return Err(AdminError::new(
                ErrorKind::Invalid,
                format!("a load test takes 1 to {most} players"),
            ));
        }
        // As in a game that is being tried, no value and no event of theirs is stored.
        let package = self.settings.games.package.clone();
        let trial = package.map(|package| Arc::new(Trial { package, writes: Default::default() }));
        let mut slot = self.plan_room(&world_name(world)?, Map::new(), trial)?;
        slot.load_test = Some(LoadTest { players, address: address.to_canonical(), until });
        let answer = json!({"world": slot.name, "expires": time_text(until), "until": until});
        self.open_room(slot);
        Ok(answer)
    }

    /// The room that a token is for, if it is still good and comes from its address.
    pub(super) fn load_test_of(&self, knock: &Knock) -> Result<&Slot, Rejection> {
        let over = || (CloseCode::Denied, "that load test is over".to_owned());
        let Some(Claims::LoadTest { room, until }) = &knock.claims else { return Err(over()) };
        let slot = self.names.get(room).map(|id| &self.slots[id]).ok_or_else(over)?;
        match slot.load_test.as_ref().filter(|test| test.until == *until).ok_or_else(over)? {
            test if test.address == knock.address => Ok(slot),
            _ => {
                Err((CloseCode::Denied, format!("that load test is not for your address, {}", knock.address)))
            }
        }
    }

    /// The roster never hears of a bot.
    pub(super) fn admit_bot(&self, knock: &Knock) -> Result<Standing, Rejection> {
        let (slot, player) = (self.load_test_of(knock)?, knock.key.expect("a login has a key"));
        let bots =
            self.guests.iter().filter(|(id, guest)| **id != player && guest.knock.claims == knock.claims);
        if bots.count() >= self.capacity(slot) {
            return Err((CloseCode::Full, format!("that load test is for {} players", self.capacity(slot))));
        }
        Ok(Standing {
            player,
            name: crate::roster::marked(&knock.name, player),
            role: Role::Builder,
            mute: None,
            has_claimed: false,
        })
    }

    /// Whether a bot is bound for a room that is no part of its test.
    pub(super) fn is_straying(&self, player: PlayerId, room: WorldId) -> bool {
        let (guest, room) = (&self.guests[&player], &self.slots[&room]);
        let holds = |test: &Slot| test.name == room.name || test.trial.is_some() && is_in(room, &test.trial);
        guest.is_bot() && !self.load_test_of(&guest.knock).is_ok_and(holds)
    }

    pub(super) fn end_load_tests(&mut self) {
        let is_over = |slot: &Slot| slot.load_test.as_ref().is_some_and(|test| test.until <= self.clock);
        for id in self.slots.iter().filter(|(_, slot)| is_over(slot)).map(|(id, _)| *id).collect::<Vec<_>>() {
            let slot = self.slot(id);
            let claims = slot
                .load_test
                .take()
                .map(|test| Claims::LoadTest { room: slot.name.clone(), until: test.until });
            self.send_away(|guest| guest.knock.claims == claims, "that load test is over");
            self.begin_to_stop(id);
        }
    }
}
