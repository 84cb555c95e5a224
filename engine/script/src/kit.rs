//! The kit's modules, which a game requires as `@kit/NAME`.

/// What their paths start with.
pub const FOLDER: &str = "@kit/";

/// Only the kit may require these, so that they can change.
const PRIVATE: [&str; 13] = [
    "arguments",
    "classes/looks",
    "contestants",
    "editing",
    "effects",
    "level_file",
    "match_flow",
    "match_rules",
    "match_state",
    "pace",
    "prefabs",
    "registry",
    "signals",
];

/// Whether one script may load another.
pub fn may_require(from: &str, path: &str) -> bool {
    let name = path.strip_prefix(FOLDER).and_then(|file| file.strip_suffix(".luau"));
    from.starts_with(FOLDER) || name.is_none_or(|name| !PRIVATE.contains(&name))
}

macro_rules! files {
    ($($name:literal),* $(,)?) => { &[$(($name, include_str!(concat!("../kit/", $name)))),*] };
}

/// The kit's modules and the schema of a level, by their names.
pub const KIT_FILES: &[(&str, &str)] = files![
    "abilities.luau",
    "actors.luau",
    "ai.luau",
    "arguments.luau",
    "autopilot.luau",
    "avatars.luau",
    "bags.luau",
    "classes.luau",
    "classes/decor.luau",
    "classes/looks.luau",
    "classes/movers.luau",
    "classes/pickups.luau",
    "classes/places.luau",
    "classes/projectiles.luau",
    "classes/triggers.luau",
    "classes/waves.luau",
    "contestants.luau",
    "controls.luau",
    "editing.luau",
    "effects.luau",
    "fighters.luau",
    "health.luau",
    "hud.luau",
    "inventory.luau",
    "level.schema.json",
    "level_file.luau",
    "levels.luau",
    "match.luau",
    "match_flow.luau",
    "match_hud.luau",
    "match_rules.luau",
    "match_state.luau",
    "pace.luau",
    "possession.luau",
    "prefabs.luau",
    "registry.luau",
    "senses.luau",
    "shooter.luau",
    "show.luau",
    "signals.luau",
    "stats.luau",
    "tables.luau",
    "teams.luau",
    "trees.luau",
    "weapons.luau",
];
