//! Turning and mirroring a block state, by the names of its properties.

use std::borrow::Cow;

use worldd_voxel::{BlockKey, Face, MAX_KEY_BYTES, Turn};

/// The names that hold sides. Turning a member gives a member, perhaps with its two words swapped.
const SIDE_NAMES: [&str; 8] =
    ["north", "east", "south", "west", "north_east", "south_east", "south_west", "north_west"];

/// The state that a block has once the build that holds it is turned.
///
/// It goes by the names and values of properties, in any namespace, and leaves alone those that it does not know.
pub fn turn_key(key: &BlockKey, turn: Turn) -> BlockKey {
    // "north" is longer than "east". A key that some turn would take past the limit never turns, so that
    // every turn can be undone.
    if key.as_str().len() > MAX_KEY_BYTES / 2 && Turn::all().any(|turn| try_turn(key, turn).is_none()) {
        return key.clone();
    }
    try_turn(key, turn).unwrap_or_else(|| key.clone())
}

/// The name that a property has afterwards.
pub(crate) fn turn_name(name: &str, turn: Turn) -> &str {
    turn_among(name, &SIDE_NAMES, turn).unwrap_or(name)
}

/// The value that a property has afterwards.
pub(crate) fn turn_value<'a>(name: &str, value: &'a str, turn: Turn) -> Cow<'a, str> {
    let swap = |a: &'static str, b: &'static str, on: bool| match value {
        _ if on && value == a => Some(b),
        _ if on && value == b => Some(a),
        _ => None,
    };
    let odd = turn.quarters % 2 == 1;
    let word = match name {
        "facing" => turn_among(value, &SIDE_NAMES, turn),
        "axis" => swap("x", "z", odd),
        "hinge" | "type" | "side_chain" => swap("left", "right", turn.mirrored),
        "shape" if value.starts_with("ascending_") => return turn_words(value, turn).into(),
        "shape" => swap("inner_left", "inner_right", turn.mirrored)
            .or(swap("outer_left", "outer_right", turn.mirrored))
            .or(swap("north_south", "east_west", odd))
            .or_else(|| turn_among(value, &SIDE_NAMES[4..], turn)),
        "orientation" => return turn_words(value, turn).into(),
        "rotation" => {
            let Some(steps) = value.parse().ok().filter(|n: &u8| *n < 16 && n.to_string() == value) else {
                return value.into();
            };
            let steps = if turn.mirrored { 16 - steps } else { steps };
            return ((steps + turn.quarters % 4 * 4) % 16).to_string().into();
        }
        _ => None,
    };
    word.unwrap_or(value).into()
}

pub(crate) fn face_named(name: &str) -> Option<Face> {
    Face::ALL.into_iter().find(|face| face.name() == name)
}

fn try_turn(key: &BlockKey, turn: Turn) -> Option<BlockKey> {
    let turned: Vec<_> = key
        .properties()
        .map(|(name, value)| (turn_name(name, turn), turn_value(name, value, turn)))
        .collect();
    if turned.is_empty() {
        return Some(key.clone());
    }
    BlockKey::new(key.name(), turned.iter().map(|(name, value)| (*name, value.as_ref()))).ok()
}

fn turn_among(text: &str, names: &[&'static str], turn: Turn) -> Option<&'static str> {
    let turned = names.contains(&text).then(|| turn_words(text, turn))?;
    names.iter().copied().find(|name| *name == turned || name.rsplit('_').eq(turned.split('_')))
}

fn turn_words(text: &str, turn: Turn) -> String {
    let words = text.split('_').map(|word| face_named(word).map_or(word, |face| turn.face(face).name()));
    words.collect::<Vec<_>>().join("_")
}
