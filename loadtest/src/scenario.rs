//! What each player of a scenario does: where it goes, how often it edits, and when it leaves.

use std::f64::consts::TAU;
use std::fmt;
use std::time::Duration;

use clap::ValueEnum;
use serde::Serialize;
use worldd_client::DVec3;
use worldd_protocol::View;

use crate::sight::MAX_NODE_RADIUS;

/// Players send their commands once a step, and all that they do is timed in steps.
pub const STEPS_PER_SECOND: u32 = 20;
pub const STEP: Duration = Duration::from_millis(1000 / STEPS_PER_SECOND as u64);
pub const COMMANDS_PER_STEP: u32 = 60 / STEPS_PER_SECOND;

// In blocks a second. A player can sprint faster than the first two, and so catch up with its route.
const WALK: f64 = 5.0;
const STROLL: f64 = 4.3;
const FLY: f64 = 20.0;

const CHUNK: f64 = 16.0;

const OTHERS_SEEN: f64 = 10.0;
const BUILDERS_PER_GROUP: u32 = 8;
const SECONDS_PER_STORM: u32 = 5;

/// A lap of this radius crosses a dozen chunk borders.
const LAP_RADIUS: f64 = 24.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Scenario {
    /// Players walk laps, each seeing about 10 others, and edit once a second
    Spread,
    /// All walk in one place and see each other
    Crowd,
    /// Players fly outward into new terrain, or walk without the admin token
    Explore,
    /// Groups of 8 edit the same chunks, and some of the same cells, 10 times a second each
    Build,
    /// All connect at once, then leave and return together every 5 seconds
    JoinStorm,
    /// No game: a bare QUIC server, and one datagram each way 20 times a second
    Floor,
}

/// One player's part.
#[derive(Clone, Debug)]
pub struct Role {
    route: Route,
    /// In blocks a second.
    speed: f64,
    /// How far above the ground its feet are, if it flies.
    pub altitude: f64,
    pub steps_per_edit: u32,
    pub first_edit_step: u32,
    /// Whether each edit also writes a cell that the players beside it write.
    pub contests_cells: bool,
    storms: bool,
}

#[derive(Clone, Copy, Debug)]
enum Route {
    /// A negative radius runs the other way round.
    Lap {
        center: DVec3,
        radius: f64,
        start_angle: f64,
    },
    Line {
        start: DVec3,
        direction: DVec3,
    },
}

impl Role {
    /// The part of the player `index` of `players`.
    pub fn new(
        scenario: Scenario,
        index: u32,
        players: u32,
        spawn: DVec3,
        view_radius: u8,
        flies: bool,
    ) -> Self {
        let spread_width = spread_width(players, view_radius);
        let [_, _, turn, beat] = scatter(index);
        let mut role = Self {
            route: lap_in_field(index, spawn, spread_width),
            speed: WALK,
            altitude: 0.0,
            steps_per_edit: STEPS_PER_SECOND,
            first_edit_step: 0,
            contests_cells: false,
            storms: scenario == Scenario::JoinStorm,
        };
        match scenario {
            Scenario::Spread | Scenario::JoinStorm | Scenario::Floor => {}
            Scenario::Crowd => {
                // Around a corner of four chunks, all see all, and all cross borders.
                let center = (spawn / CHUNK).round() * CHUNK;
                let radius = (6.0 + 8.0 * scatter(index)[0]) * handedness(index);
                role.route = Route::Lap { center, radius, start_angle: turn * TAU };
                // Every edit reaches everyone, so the crowd as a whole makes at most one a step.
                role.steps_per_edit = players.max(STEPS_PER_SECOND);
            }
            Scenario::Explore => {
                let direction = heading(TAU * f64::from(index) / f64::from(players));
                // They start a chunk apart on a ring, so that the run does not begin as a crowd.
                role.route =
                    Route::Line { start: spawn + direction * f64::from(players) * CHUNK / TAU, direction };
                if flies {
                    (role.speed, role.altitude) = (FLY, 8.0);
                }
            }
            Scenario::Build => {
                let groups = f64::from(players.div_ceil(BUILDERS_PER_GROUP));
                let width = (groups.sqrt() - 1.0) * f64::from(view_radius + 1) * 2.0 * CHUNK;
                let place = 2.0 * heading(TAU * f64::from(index) / f64::from(BUILDERS_PER_GROUP));
                role.route = lap_in_field(index / BUILDERS_PER_GROUP, spawn + place, width);
                (role.speed, role.steps_per_edit, role.contests_cells) = (STROLL, 2, true);
            }
        }
        role.first_edit_step = (beat * f64::from(role.steps_per_edit)) as u32;
        role
    }

    /// Where the player should be at a step. The height is left to the ground.
    pub fn place(&self, step: u32, height: f64) -> DVec3 {
        let distance = self.speed * (STEP * step).as_secs_f64();
        let place = match self.route {
            Route::Lap { center, radius, start_angle } => {
                center + radius * heading(start_angle + distance / radius)
            }
            Route::Line { start, direction } => start + direction * distance,
        };
        place.with_y(height)
    }

    /// The steps at which the player leaves, and at which it returns.
    pub fn absences(&self, seconds: u32) -> impl Iterator<Item = (u32, u32)> + use<> {
        let storms = if self.storms { (seconds / SECONDS_PER_STORM).max(1) } else { 0 };
        let period = seconds.min(SECONDS_PER_STORM) * STEPS_PER_SECOND;
        (0..storms).map(move |storm| (storm * period + period * 3 / 10, storm * period + period / 2))
    }
}

impl fmt::Display for Scenario {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.to_possible_value().expect("no scenario is hidden").get_name())
    }
}

/// The side of the square in which each player sees `OTHERS_SEEN` others on average, those at its edges included.
fn spread_width(players: u32, view_radius: u8) -> f64 {
    // The edge of sight lies between where others enter and where they leave. This is a square with as many columns.
    let columns = |radius| {
        let view = View::around(DVec3::ZERO, radius);
        view.nearest_first(0).filter(|chunk| chunk.y == 0).count() as f64
    };
    let radius = view_radius.min(MAX_NODE_RADIUS);
    let sight = columns(radius).midpoint(columns(radius + 1)).sqrt() * CHUNK;
    // Along one axis, two players see each other with the chance u - u²/4, where u is sight / width.
    let chance = (OTHERS_SEEN / f64::from(players - 1)).sqrt().min(1.0);
    let width = sight / (2.0 - 2.0 * (1.0 - chance).sqrt());
    // Laps scatter the players too, and the variances add: width² / 12 and radius² / 2.
    (width.powi(2) - 6.0 * LAP_RADIUS.powi(2)).max(0.0).sqrt()
}

fn lap_in_field(index: u32, middle: DVec3, width: f64) -> Route {
    let [x, z, turn, _] = scatter(index);
    let center = middle + DVec3::new(x - 0.5, 0.0, z - 0.5) * width;
    Route::Lap { center, radius: LAP_RADIUS * handedness(index), start_angle: turn * TAU }
}

/// Four numbers from 0 to 1. Multiples of irrational numbers cover that range evenly, however many are taken.
fn scatter(index: u32) -> [f64; 4] {
    [2.0, 3.0, 7.0, 13.0].map(|prime: f64| (0.5 + f64::from(index) * prime.sqrt()).fract())
}

fn handedness(index: u32) -> f64 {
    if index.is_multiple_of(2) { 1.0 } else { -1.0 }
}

fn heading(angle: f64) -> DVec3 {
    DVec3::new(angle.cos(), 0.0, angle.sin())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sight::is_in_sight;

    /// On level ground, and with half of those who may or may not be seen.
    fn mean_seen(scenario: Scenario, players: u32, radius: u8) -> f64 {
        let roles: Vec<_> =
            (0..players).map(|i| Role::new(scenario, i, players, DVec3::ZERO, radius, false)).collect();
        let seen_at = |step| {
            let places: Vec<_> = roles.iter().map(|role| role.place(step, 0.0)).collect();
            let pairs =
                places.iter().flat_map(|a| places.iter().map(|b| is_in_sight(View::around(*a, radius), *b)));
            let halves: u32 = pairs.map(|(must, may)| u32::from(must) + u32::from(may)).sum();
            f64::from(halves) / 2.0 / f64::from(players) - 1.0
        };
        [0, 100, 250, 400].map(seen_at).iter().sum::<f64>() / 4.0
    }

    #[test]
    fn spread_players_see_about_ten_others_at_any_size_and_radius() {
        for players in [30, 100, 1000] {
            for radius in [1, 2, 4, 8, 16] {
                let seen = mean_seen(Scenario::Spread, players, radius);
                assert!((8.5..11.5).contains(&seen), "{players} players at radius {radius} see {seen}");
            }
        }
    }

    #[test]
    fn a_crowd_sees_all_of_itself() {
        assert_eq!(mean_seen(Scenario::Crowd, 200, 1), 199.0);
    }
}
