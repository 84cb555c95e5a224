//! Where each player goes.

use std::f64::consts::TAU;

use worldd_client::DVec3;
use worldd_protocol::View;

use crate::scenario::{STEP, Walk};
use crate::sight::MAX_NODE_RADIUS;

// In blocks a second. A player can sprint faster than the first two, and so catch up with its route.
const WALK: f64 = 5.0;
const STROLL: f64 = 4.3;
const FLY: f64 = 20.0;

const CHUNK: f64 = 16.0;

const OTHERS_SEEN: f64 = 10.0;
const PLAYERS_PER_GROUP: u32 = 8;

/// A lap of this radius crosses a dozen chunk borders.
const LAP_RADIUS: f64 = 24.0;

/// A room may have little floor.
const ROOM_LAP_RADIUS: f64 = 2.0;

#[derive(Clone, Copy, Debug)]
pub struct Route {
    path: Path,
    /// In blocks a second.
    speed: f64,
    /// How far above the ground its feet are, if it flies.
    pub altitude: f64,
}

#[derive(Clone, Copy, Debug)]
enum Path {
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

impl Route {
    /// That of the player `index` of the `players` who share a field.
    pub fn new(walk: Walk, (index, players): (u32, u32), spawn: DVec3, view_radius: u8, flies: bool) -> Self {
        let walking = |path, speed| Self { path, speed, altitude: 0.0 };
        let in_field = || lap_in_field(index, spawn, spread_width(players, view_radius));
        match walk {
            Walk::Spread => walking(in_field(), WALK),
            Walk::Stand => walking(in_field(), 0.0),
            Walk::Crowd => {
                // Around a corner of four chunks, all see all, and all cross borders.
                let (center, [size, _, turn, _]) = ((spawn / CHUNK).round() * CHUNK, scatter(index));
                let radius = (6.0 + 8.0 * size) * handedness(index);
                walking(Path::Lap { center, radius, start_angle: turn * TAU }, WALK)
            }
            Walk::Outward => {
                let direction = heading(TAU * f64::from(index) / f64::from(players));
                // They start a chunk apart on a ring, so that the run does not begin as a crowd.
                let path =
                    Path::Line { start: spawn + direction * f64::from(players) * CHUNK / TAU, direction };
                if flies { Self { path, speed: FLY, altitude: 8.0 } } else { walking(path, WALK) }
            }
            Walk::Group => {
                let groups = f64::from(players.div_ceil(PLAYERS_PER_GROUP));
                let width = (groups.sqrt() - 1.0) * f64::from(view_radius + 1) * 2.0 * CHUNK;
                let place = 2.0 * heading(TAU * f64::from(index) / f64::from(PLAYERS_PER_GROUP));
                walking(lap_in_field(index / PLAYERS_PER_GROUP, spawn + place, width), STROLL)
            }
        }
    }

    /// The route in another room, which the player has entered at `center`.
    pub fn in_room(self, center: DVec3) -> Self {
        let path = Path::Lap { center, radius: ROOM_LAP_RADIUS, start_angle: 0.0 };
        Self { path, speed: self.speed.min(STROLL), altitude: 0.0 }
    }

    pub fn stands(&self) -> bool {
        self.speed == 0.0
    }

    /// Where the player should be at a step. The height is left to the ground.
    pub fn place(&self, step: u32, height: f64) -> DVec3 {
        let distance = self.speed * (STEP * step).as_secs_f64();
        let place = match self.path {
            Path::Lap { center, radius, start_angle } => {
                center + radius * heading(start_angle + distance / radius)
            }
            Path::Line { start, direction } => start + direction * distance,
        };
        place.with_y(height)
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

fn lap_in_field(index: u32, middle: DVec3, width: f64) -> Path {
    let [x, z, turn, _] = scatter(index);
    let center = middle + DVec3::new(x - 0.5, 0.0, z - 0.5) * width;
    Path::Lap { center, radius: LAP_RADIUS * handedness(index), start_angle: turn * TAU }
}

/// Four numbers from 0 to 1. Multiples of irrational numbers cover that range evenly, however many are taken.
pub fn scatter(index: u32) -> [f64; 4] {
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
    fn mean_seen(walk: Walk, players: u32, radius: u8) -> f64 {
        let routes: Vec<_> =
            (0..players).map(|i| Route::new(walk, (i, players), DVec3::ZERO, radius, false)).collect();
        let seen_at = |step| {
            let places: Vec<_> = routes.iter().map(|route| route.place(step, 0.0)).collect();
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
                let seen = mean_seen(Walk::Spread, players, radius);
                assert!((8.5..11.5).contains(&seen), "{players} players at radius {radius} see {seen}");
            }
        }
    }

    #[test]
    fn a_crowd_sees_all_of_itself() {
        assert_eq!(mean_seen(Walk::Crowd, 200, 1), 199.0);
    }
}
