//! The order of things within a tick, and the calling of a game's hooks.

use std::fmt;
use std::time::Duration;

use worldd_physics::{Body, BodyKind};
use worldd_protocol::Rules;
use worldd_schema::{NodeId, Transform};

use super::{Stage, terrain};
use crate::stride::Stride;
use crate::walkers::{Beat, News, Surroundings};
use crate::{BlockEvent, CommandEvent, Game, HookResult};

/// What all followers together may spend on searches: about 2 ms in each tick at 60 Hz.
const EXPANSIONS_PER_SECOND: f64 = 90_000.0;

/// Hooks that keep making nodes enter and exit are cut off here, and go on in the next tick.
const MAX_TRANSITIONS_AT_ONCE: usize = 1 << 20;

/// Something that a game hears of at the start of its tick.
#[derive(Debug)]
pub enum Notice {
    Block(BlockEvent),
    Command(CommandEvent),
}

/// Calls a room's game, if it has one.
pub struct Director {
    game: Option<Box<dyn Game>>,
    has_started: bool,
    has_ended: bool,
    /// The time before which no more errors are logged, and how many were not.
    quiet_until: f64,
    unlogged: u64,
}

impl Director {
    pub fn new(game: Option<Box<dyn Game>>) -> Self {
        Self { game, has_started: false, has_ended: false, quiet_until: 0.0, unlogged: 0 }
    }

    pub fn has_game(&self) -> bool {
        self.game.is_some()
    }

    /// The game, until it has ended.
    pub fn playing(&self) -> Option<&dyn Game> {
        self.game.as_deref().filter(|_| !self.has_ended)
    }

    /// The game, also before its start and after its end.
    pub fn game(&mut self) -> Option<&mut dyn Game> {
        self.game.as_deref_mut()
    }

    pub fn call(
        &mut self,
        stage: &mut Stage,
        name: &str,
        hook: impl FnOnce(&mut dyn Game, &mut Stage) -> HookResult,
    ) {
        self.start(stage);
        let outcome = self.game.as_mut().filter(|_| !self.has_ended).map(|game| hook(&mut **game, stage));
        self.log(name, outcome, stage.time());
    }

    /// Starts the game, unless it has started.
    pub fn start(&mut self, stage: &mut Stage) {
        if !std::mem::replace(&mut self.has_started, true) {
            let outcome = self.game.as_mut().map(|game| game.start(stage));
            self.log("start", outcome, stage.time());
        }
    }

    /// With no game, all is allowed. One that has ended can't be asked, and might have refused.
    pub fn allows(
        &mut self,
        stage: &mut Stage,
        hook: impl FnOnce(&mut dyn Game, &mut Stage) -> bool,
    ) -> bool {
        self.start(stage);
        self.game.as_mut().is_none_or(|game| !self.has_ended && hook(&mut **game, stage))
    }

    /// What has happened since the last tick, then the game's own tick.
    pub fn begin_tick(&mut self, stage: &mut Stage) {
        self.start(stage);
        self.report_notices(stage);
        // With nobody to hear it, a timer stays due, and is saved so.
        while self.playing().is_some_and(Game::takes_timers)
            && let Some(timer) = stage.scene.next_timer()
        {
            self.call(stage, "timer", |game, stage| game.timer(stage, &timer));
        }
        self.report_transitions(stage);
        self.call(stage, "tick", |game, stage| game.tick(stage));
    }

    /// Moves walkers and then bodies, and reports what came of that.
    pub fn simulate(&mut self, stage: &mut Stage, rules: Rules, now: Duration) {
        stage.move_all(rules, now);
        let (mut contacts, mut news) =
            (std::mem::take(&mut stage.contacts), std::mem::take(&mut stage.walkers.news));
        for contact in contacts.drain(..) {
            self.call(stage, "contact", |game, stage| game.contact(stage, &contact));
        }
        for (node, news) in news.drain(..) {
            match news {
                News::Landed(speed) => {
                    self.call(stage, "landed", |game, stage| game.landed(stage, node, speed))
                }
                News::FellOut => {
                    self.call(stage, "fell_out", |game, stage| game.fell_out(stage, node));
                    stage.catch(node);
                }
            }
        }
        (stage.contacts, stage.walkers.news) = (contacts, news);
        self.call(stage, "after_physics", |game, stage| game.after_physics(stage));
    }

    pub fn report_transitions(&mut self, stage: &mut Stage) {
        for _ in 0..MAX_TRANSITIONS_AT_ONCE {
            match stage.scene.next_transition() {
                Some((query, node, true)) => {
                    self.call(stage, "entered", |game, stage| game.entered(stage, query, node))
                }
                Some((query, node, false)) => {
                    self.call(stage, "exited", |game, stage| game.exited(stage, query, node))
                }
                None => return,
            }
        }
    }

    /// Tells the game that all is over.
    pub fn stop(&mut self, stage: &mut Stage) {
        self.report_notices(stage);
        for player in stage.players().collect::<Vec<_>>() {
            self.call(stage, "player_leaving", |game, stage| game.player_leaving(stage, player));
        }
        stage.scene.end_queries();
        self.report_transitions(stage);
        self.call(stage, "stop", |game, stage| game.stop(stage));
        self.has_ended = true;
    }

    pub fn report_notices(&mut self, stage: &mut Stage) {
        while let Some(notice) = stage.notices.pop_front() {
            match notice {
                Notice::Block(event) => {
                    self.call(stage, "block_changed", |game, stage| game.block_changed(stage, &event))
                }
                Notice::Command(event) => {
                    self.call(stage, "command", |game, stage| game.command(stage, &event))
                }
            }
        }
    }

    fn log(&mut self, hook: &str, outcome: Option<HookResult>, time: f64) {
        let Some(Err(error)) = outcome else { return };
        if time < self.quiet_until {
            self.unlogged += 1;
        } else {
            self.quiet_until = time + 1.0;
            tracing::error!(skipped = std::mem::take(&mut self.unlogged), "Game::{hook} failed: {error}");
        }
    }
}

impl Stage {
    fn move_all(&mut self, rules: Rules, now: Duration) {
        let (tick, tick_rate) = (self.tick() + 1, rules.tick_rate);
        let (beat, seconds) = (
            Beat { tick, tick_rate, stride: Stride::new(self.players.len(), rules), now },
            self.tick_seconds(),
        );
        self.sync();
        self.navigator.begin_tick((EXPANSIONS_PER_SECOND * seconds) as u32);
        let terrain = terrain!(self);
        let Self { scene, physics, navigator, walkers, .. } = self;
        walkers.step(&mut Surroundings { scene, terrain, physics, navigator }, beat);

        self.walkers.rewound = None;
        self.physics.step(&mut self.scene, terrain!(self), &self.walkers, seconds, &mut self.contacts);
        self.walkers.news.extend(self.physics.fallen().iter().map(|body| (*body, News::FellOut)));
        self.wake_by_bodies();
        self.walkers.carry(&mut self.scene, &self.physics);
    }

    fn wake_by_bodies(&mut self) {
        self.physics.moved().iter().for_each(|(_, min, max)| self.walkers.wake_near(*min, *max));
    }

    /// Deals with a node that has fallen out of the world, unless the game has.
    fn catch(&mut self, node: NodeId) {
        let Some(at) = self.scene.transform(node).filter(|at| at.position.y < self.bounds.lowest) else {
            return;
        };
        if self.walker(node).is_some() {
            _ = self.scene.teleport(node, Transform::at(self.spawn_point()).looking(at.yaw(), at.pitch));
        } else if !self.scene.is_saved(node) {
            self.scene.destroy(node);
        } else if let Some(body) = self.scene.get_mut::<Body>(node) {
            body.kind = BodyKind::Static;
        }
    }
}

impl fmt::Debug for Director {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Director").field("has_game", &self.has_game()).finish_non_exhaustive()
    }
}
