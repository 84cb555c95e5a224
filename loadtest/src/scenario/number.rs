//! Numbers that check themselves as they are read, so that an error points at its line.

use std::str::FromStr;

use serde::Deserialize;
use worldd_protocol::MAX_HORIZON;

/// From 1 to `MAX`.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "f64")]
pub struct Whole<const MAX: u32>(pub u32);

/// How far the horizon reaches, in blocks.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "f64")]
pub struct Distance(pub f64);

/// A share of the players, beside the other weights.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "f64")]
pub struct Weight(pub f64);

/// How often something happens in a second. It may be infinite.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "f64")]
pub struct Rate(pub f64);

/// How often one player edits in a second.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(try_from = "f64")]
pub struct EditRate(pub f64);

/// From one step to a day.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "f64")]
pub struct Seconds(pub f64);

impl<const MAX: u32> TryFrom<f64> for Whole<MAX> {
    type Error = String;

    fn try_from(number: f64) -> Result<Self, String> {
        let whole = within(number, 1.0, MAX.into())?;
        if whole.fract() == 0.0 {
            Ok(Self(whole as u32))
        } else {
            Err(format!("{number} is not a whole number"))
        }
    }
}

macro_rules! ranges {
    ($($name:ident: $min:expr, $max:expr;)*) => {$(
        impl TryFrom<f64> for $name {
            type Error = String;

            fn try_from(number: f64) -> Result<Self, String> {
                within(number, $min, $max).map(Self)
            }
        }
    )*};
}

ranges! {
    Distance: 0.0, MAX_HORIZON.into();
    Weight: 0.0, 1e6;
    Rate: 0.01, f64::INFINITY;
    EditRate: 0.0, 20.0;
    Seconds: 0.05, 86_400.0;
}

impl Default for Weight {
    fn default() -> Self {
        Self(1.0)
    }
}

impl FromStr for Rate {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        text.parse::<f64>().map_err(|error| error.to_string())?.try_into()
    }
}

fn within(number: f64, min: f64, max: f64) -> Result<f64, String> {
    if (min..=max).contains(&number) {
        Ok(number)
    } else {
        Err(format!("{number} is not from {min} to {max}"))
    }
}
