//! A room's time of day, sky, fog and sun.

use flatbuffers::{FlatBufferBuilder, WIPOffset};
use serde::{Deserialize, Serialize};

use crate::frame::table;
use crate::{ProtocolError, wire};

/// A room's time of day, sky, fog and sun. Colours are those at noon, and `None` leaves one to the client.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Environment {
    /// The hour, from 0 to under 24. The sun rises at 6.
    pub time: f64,
    /// How long a whole day takes. With 0, time stands still.
    pub day_seconds: f64,
    /// The sky's red, green and blue.
    pub sky: Option<[u8; 3]>,
    /// The fog's.
    pub fog: Option<[u8; 3]>,
    /// How many blocks away the fog hides all. With 0, that is the edge of the view.
    pub fog_distance: f64,
    /// The sun's colour.
    pub sun: Option<[u8; 3]>,
    /// How far the sun's path is turned about Y, in radians. With 0, it rises in the east.
    pub sun_bearing: f64,
}

impl Default for Environment {
    fn default() -> Self {
        Self {
            time: 10.0,
            day_seconds: 0.0,
            sky: None,
            fog: None,
            fog_distance: 0.0,
            sun: None,
            sun_bearing: 0.0,
        }
    }
}

impl Environment {
    /// As it is so many seconds later.
    pub fn after(self, seconds: f64) -> Self {
        let hours = if self.day_seconds > 0.0 { 24.0 * seconds / self.day_seconds } else { 0.0 };
        // A tiny negative time rounds up to 24.
        Self { time: (self.time + hours).rem_euclid(24.0) % 24.0, ..self }
    }

    /// Says which number is out of its range, if one is.
    #[doc(hidden)]
    pub fn check(&self) -> Result<(), String> {
        let day = if self.day_seconds == 0.0 { 1.0 } else { self.day_seconds };
        let ranges = [
            ("time", self.time, 0.0, 24.0),
            ("day_seconds, unless it is 0,", day, 1.0, 1e9),
            ("fog_distance", self.fog_distance, 0.0, 1e6),
            ("sun_bearing", self.sun_bearing, -1e3, 1e3),
        ];
        match ranges.into_iter().find(|(_, value, low, high)| !(low..=high).contains(&value)) {
            Some((name, value, low, high)) => {
                Err(format!("{name} must be from {low} to {high}, not {value}"))
            }
            None => Ok(()),
        }
    }

    pub(crate) fn build<'a>(&self, b: &mut FlatBufferBuilder<'a>) -> WIPOffset<wire::Environment<'a>> {
        let [sky, fog, sun] = [self.sky, self.fog, self.sun].map(|color| color.map(wire::Color));
        let Self { time, day_seconds, fog_distance, sun_bearing, .. } = *self;
        let (sky, fog, sun) = (sky.as_ref(), fog.as_ref(), sun.as_ref());
        table!(b, Environment(EnvironmentArgs) { time, day_seconds, sky, fog, fog_distance, sun, sun_bearing })
    }

    pub(crate) fn read(m: wire::Environment<'_>) -> Result<Self, ProtocolError> {
        let [sky, fog, sun] = [m.sky(), m.fog(), m.sun()].map(|color| color.map(|color| color.0));
        let numbers @ [time, day_seconds, fog_distance, sun_bearing] =
            [m.time(), m.day_seconds(), m.fog_distance(), m.sun_bearing()];
        match numbers.iter().all(|number| number.is_finite()) {
            true => Ok(Self { time, day_seconds, sky, fog, fog_distance, sun, sun_bearing }),
            false => Err("the numbers of an environment must be finite".into()),
        }
    }
}
