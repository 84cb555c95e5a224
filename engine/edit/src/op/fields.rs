//! The JSON form of an op, and which op takes which fields.

use serde::de::{DeserializeOwned, IntoDeserializer};
use serde::{Deserialize, Deserializer, Serialize};
use worldd_voxel::{BlockBox, BlockPos, Face};

use super::{Axis, Blocks};
use crate::EditError;

macro_rules! kinds {
    ($($kind:ident $name:literal [$($needed:ident)*] [$($optional:ident)*];)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
        pub(crate) enum Kind {
            $(#[serde(rename = $name)] $kind,)*
        }

        impl Kind {
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$kind => $name,)*
                }
            }

            /// The fields that it needs, and those that it may have.
            fn fields(self) -> (&'static [&'static str], &'static [&'static str]) {
                match self {
                    $(Self::$kind => (&[$(stringify!($needed)),*], &[$(stringify!($optional)),*]),)*
                }
            }
        }
    };
}

kinds! {
    Set "set" [at block] [mask seed];
    Fill "fill" [min max pattern] [mask seed];
    Replace "replace" [min max mask pattern] [seed];
    Walls "walls" [min max pattern] [mask seed];
    Sphere "sphere" [center radius pattern] [hollow mask seed];
    Cylinder "cylinder" [center radius height pattern] [hollow mask seed];
    Line "line" [from to pattern] [radius mask seed];
    Raise "raise" [min max by] [mask seed];
    Lower "lower" [min max by] [mask seed];
    Smooth "smooth" [min max] [passes mask seed];
    Flatten "flatten" [min max height] [mask seed];
    Move "move" [min max by] [leave skip_air mask seed];
    Stack "stack" [min max direction count] [skip_air mask seed];
    Rotate "rotate" [min max degrees] [];
    Mirror "mirror" [min max axis] [];
    Paste "paste" [] [at rotate mirror skip_air mask seed blocks settle];
}

macro_rules! fields {
    ($($(#[$attribute:meta])* $field:ident: $type:ty,)*) => {
        /// The fields of all ops in one struct. Unlike a tagged enum it is read without buffering, so that a bad
        /// value is reported with its place, and it can carry a misplaced option to where that is refused.
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        #[serde(deny_unknown_fields, expecting = "an op: an object such as {\"op\": \"set\", …}")]
        pub(crate) struct Fields {
            #[serde(deserialize_with = "word")]
            pub op: Kind,
            $(
                $(#[$attribute])*
                #[serde(default, skip_serializing_if = "Option::is_none")]
                pub $field: Option<$type>,
            )*
        }

        impl Fields {
            pub fn new(op: Kind) -> Self {
                Self { op, $($field: None,)* }
            }

            fn given(&self) -> impl Iterator<Item = &'static str> {
                [$(self.$field.is_some().then_some(stringify!($field)),)*].into_iter().flatten()
            }
        }
    };
}

fields! {
    at: BlockPos,
    min: BlockPos,
    max: BlockPos,
    center: BlockPos,
    from: BlockPos,
    to: BlockPos,
    radius: OneOrThree<f64>,
    height: i64,
    hollow: bool,
    by: OneOrThree<i64>,
    passes: i64,
    #[serde(deserialize_with = "optional_word")]
    direction: Face,
    count: i64,
    degrees: i32,
    #[serde(deserialize_with = "optional_word")]
    axis: Axis,
    rotate: i32,
    #[serde(deserialize_with = "optional_word")]
    mirror: Axis,
    block: String,
    pattern: String,
    leave: String,
    mask: String,
    skip_air: bool,
    settle: bool,
    seed: u64,
    blocks: Blocks,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(
    untagged,
    expecting = "expected one number, or three as [x, y, z]; only a radius may have a fraction"
)]
pub(crate) enum OneOrThree<T> {
    One(T),
    Three([T; 3]),
}

impl Fields {
    pub fn over(op: Kind, area: BlockBox) -> Self {
        Self { min: Some(area.min()), max: Some(area.max()), ..Self::new(op) }
    }

    /// Checks that the op has all the fields that it needs, and none that it does not take.
    pub fn check(&self) -> Result<(), EditError> {
        let (needed, optional) = self.op.fields();
        let fault = if let Some(extra) = self.given().find(|f| !needed.contains(f) && !optional.contains(f)) {
            format!("has no field `{extra}`")
        } else if let Some(missing) = needed.iter().find(|field| !self.given().any(|given| given == **field))
        {
            format!("needs the field `{missing}`")
        } else {
            return Ok(());
        };
        let fields = [needed, optional].concat().join(", ");
        Err(EditError::invalid(format!("{} {fault}; it takes {fields}", self.op.name())))
    }
}

/// Reads a variant's name in any letter case.
fn word<'de, D: Deserializer<'de>, T: DeserializeOwned>(deserializer: D) -> Result<T, D::Error> {
    variant(&String::deserialize(deserializer)?)
}

fn optional_word<'de, D: Deserializer<'de>, T: DeserializeOwned>(from: D) -> Result<Option<T>, D::Error> {
    Option::<String>::deserialize(from)?.map(|text| variant(&text)).transpose()
}

fn variant<T: DeserializeOwned, E: serde::de::Error>(text: &str) -> Result<T, E> {
    let clean: String = text.trim().chars().take(40).map(|letter| letter.to_ascii_lowercase()).collect();
    T::deserialize(clean.into_deserializer())
}
