//! Which hooks a script has a handler for. Every room asks that several times in each tick.

/// Those that are called only if they have one. Any other counts as the last.
const HOOKS: [&str; 20] = [
    "after_physics",
    "migrate",
    "block",
    "contact",
    "timer",
    "command",
    "landed",
    "fell_out",
    "join",
    "leave",
    "create",
    "stop",
    "use",
    "allow_edit",
    "allow_bulk",
    "allow_use",
    "allow_write",
    "allow_chat",
    "test",
    "",
];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Heard(u32);

impl Heard {
    pub fn contains(self, hook: &str) -> bool {
        self.0 & bit(hook) != 0
    }

    pub fn has_any_but(self, hook: &str) -> bool {
        self.0 & !bit(hook) != 0
    }
}

impl FromIterator<String> for Heard {
    fn from_iter<T: IntoIterator<Item = String>>(hooks: T) -> Self {
        Self(hooks.into_iter().fold(0, |bits, hook| bits | bit(&hook)))
    }
}

fn bit(hook: &str) -> u32 {
    1 << HOOKS.iter().position(|known| *known == hook).unwrap_or(HOOKS.len() - 1)
}
