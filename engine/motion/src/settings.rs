//! A walker's size and abilities.

use serde::{Deserialize, Serialize};
use worldd_schema::{Data, Trait};

use crate::exact::within;

/// The fastest that a walker moves along any axis, in blocks a second, whatever knocks it back.
pub const MAX_SPEED: f64 = 240.0;

/// How a walker gets about.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, Data)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum WalkMode {
    /// Under gravity.
    #[default]
    Walk,
    /// Without gravity.
    Fly,
    /// Without gravity, and through everything but the border.
    NoClip,
}

/// A walker's size and abilities.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, Trait)]
#[serde(default, deny_unknown_fields)]
#[worldd(name = "walker")]
#[non_exhaustive]
pub struct WalkSettings {
    /// Its width and depth, in blocks.
    pub width: f64,
    /// Its height, in blocks.
    pub height: f64,
    /// Its height while it crouches, if that is less.
    #[worldd(owner_only)]
    pub crouch_height: f64,
    /// How far above its feet it looks from, while it stands.
    #[worldd(owner_only)]
    pub eye_height: f64,
    /// Its mass in kilograms, for pushing bodies.
    #[worldd(owner_only)]
    pub mass: f64,
    /// Its speed on the ground, in blocks a second.
    #[worldd(owner_only)]
    pub walk_speed: f64,
    /// Its speed while it sprints.
    #[worldd(owner_only)]
    pub sprint_speed: f64,
    /// Its speed while it crouches.
    #[worldd(owner_only)]
    pub crouch_speed: f64,
    /// The upward speed that a jump gives it.
    #[worldd(owner_only)]
    pub jump_speed: f64,
    /// Its downward acceleration, in blocks a second squared.
    #[worldd(owner_only)]
    pub gravity: f64,
    /// The fastest that it falls.
    #[worldd(owner_only)]
    pub terminal_speed: f64,
    /// The highest step that it walks up, or down without falling, in blocks.
    #[worldd(owner_only)]
    pub step_height: f64,
    /// The steepest side of a body that it stands on, as rise over run.
    #[worldd(owner_only)]
    pub max_slope: f64,
    /// How quickly its speed on ordinary ground, or in flight, becomes the one that it wants, per second.
    #[worldd(owner_only)]
    pub ground_drag: f64,
    /// How quickly it loses level speed in the air, per second.
    #[worldd(owner_only)]
    pub air_drag: f64,
    /// How hard it steers in the air, in blocks a second squared.
    #[worldd(owner_only)]
    pub air_acceleration: f64,
    /// The level speed that a sprinting jump adds.
    #[worldd(owner_only)]
    pub sprint_jump_boost: f64,
    /// How long after leaving the ground it can still jump.
    #[worldd(owner_only)]
    pub coyote_seconds: f64,
    /// How long before landing a press of jump still counts.
    #[worldd(owner_only)]
    pub jump_buffer_seconds: f64,
    /// Its speed up and down a ladder.
    #[worldd(owner_only)]
    pub climb_speed: f64,
    /// Its speed in a liquid.
    #[worldd(owner_only)]
    pub swim_speed: f64,
    /// How fast it sinks in a liquid when it does not swim up or down.
    #[worldd(owner_only)]
    pub sink_speed: f64,
    /// As `ground_drag`, in a liquid.
    #[worldd(owner_only)]
    pub liquid_drag: f64,
    /// Its speed in flight, which sprinting doubles.
    #[worldd(owner_only)]
    pub fly_speed: f64,
    /// Whether it catches a ledge that it falls past while moving against it.
    #[worldd(owner_only)]
    pub ledge_grab: bool,
    /// Whether it and other characters with this setting stop each other.
    pub blocks_characters: bool,
    /// Whether its commands may ask to fly.
    #[worldd(owner_only)]
    pub may_fly: bool,
    /// How it gets about.
    #[worldd(owner_only)]
    pub mode: WalkMode,
}

impl WalkSettings {
    /// The same with another size. The crouching and eye heights keep their share of the height.
    pub fn sized(self, width: f64, height: f64) -> Self {
        let scale = height / self.height;
        let (crouch_height, eye_height) = (self.crouch_height * scale, self.eye_height * scale);
        Self { width, height, crouch_height, eye_height, ..self }
    }

    /// The same with another walking speed.
    pub fn speed(self, walk_speed: f64) -> Self {
        Self { walk_speed, ..self }
    }

    /// The same in another mode.
    pub fn mode(self, mode: WalkMode) -> Self {
        Self { mode, ..self }
    }

    /// The same with any changes: `WalkSettings::default().with(|it| it.ledge_grab = true)`.
    pub fn with(mut self, change: impl FnOnce(&mut Self)) -> Self {
        change(&mut self);
        self
    }
}

macro_rules! numbers {
    ($($name:ident = $default:literal in $low:literal..=$high:literal,)*) => {
        impl Default for WalkSettings {
            fn default() -> Self {
                Self {
                    $($name: $default,)*
                    ledge_grab: false,
                    blocks_characters: false,
                    may_fly: false,
                    mode: WalkMode::Walk,
                }
            }
        }

        impl WalkSettings {
            /// Names the first number that is out of its range.
            pub fn check(&self) -> Result<(), String> {
                $(if !($low..=$high).contains(&self.$name) {
                    let (name, value) = (stringify!($name), self.$name);
                    return Err(format!("{name} is {value}, but must be from {} to {}", $low, $high));
                })*
                Ok(())
            }

            /// The settings that a step acts on: each number is brought into its range, and NaN to its low end.
            #[doc(hidden)]
            #[inline(always)]
            pub fn clamped(&self) -> Self {
                Self { $($name: within(self.$name, $low, $high),)* ..*self }
            }
        }
    };
}

numbers! {
    width = 0.6 in 0.0625..=8.0,
    height = 1.8 in 0.0625..=16.0,
    crouch_height = 1.5 in 0.0625..=16.0,
    eye_height = 1.62 in 0.0..=16.0,
    mass = 70.0 in 0.0..=1_000_000.0,
    walk_speed = 5.0 in 0.0..=100.0,
    sprint_speed = 6.5 in 0.0..=100.0,
    crouch_speed = 1.3 in 0.0..=100.0,
    jump_speed = 7.0 in 0.0..=100.0,
    gravity = 20.0 in 0.0..=1000.0,
    terminal_speed = 40.0 in 0.0..=240.0,
    step_height = 0.55 in 0.0..=4.0,
    max_slope = 1.2 in 0.0..=10.0,
    ground_drag = 12.0 in 0.1..=60.0,
    air_drag = 0.85 in 0.0..=60.0,
    air_acceleration = 13.0 in 0.0..=1000.0,
    sprint_jump_boost = 4.0 in 0.0..=100.0,
    coyote_seconds = 0.12 in 0.0..=2.0,
    jump_buffer_seconds = 0.15 in 0.0..=2.0,
    climb_speed = 3.0 in 0.0..=100.0,
    swim_speed = 2.5 in 0.0..=100.0,
    sink_speed = 0.8 in 0.0..=100.0,
    liquid_drag = 5.0 in 0.1..=60.0,
    fly_speed = 10.0 in 0.0..=100.0,
}
