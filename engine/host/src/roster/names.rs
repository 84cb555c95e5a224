//! A name belongs to the first player who has used it, and so does all that looks like it.

use worldd_chunk_store::{Drawer, StoreError, WorldStore};
use worldd_voxel::PlayerId;

use super::Roster;

const MAX_NAME_BYTES: usize = 64;

/// How much of an id marks a name that is not its bearer's own.
const MARK_DIGITS: usize = 6;

/// History shows these for those who are no player.
const RESERVED: [&str; 2] = [crate::history::OPERATOR, "game"];

const ADOPTED: &str = "names adopted";

pub fn check_name(name: &str) -> Result<(), String> {
    match name.len() > MAX_NAME_BYTES || name.contains(char::is_control) {
        true => Err(format!("a name has up to {MAX_NAME_BYTES} bytes, and no control characters")),
        false => Ok(()),
    }
}

/// A name from elsewhere, cut to what a name may be.
pub fn fit_name(name: &str) -> String {
    super::clean(name, MAX_NAME_BYTES).trim_end().into()
}

/// What somebody is called who may not have a name, or has given none.
pub fn marked(name: &str, id: PlayerId) -> String {
    let (name, mark) = (&name[..name.floor_char_boundary(MAX_NAME_BYTES - MARK_DIGITS - 1)], id.to_string());
    if name.is_empty() {
        format!("guest-{mark:.MARK_DIGITS$}")
    } else {
        format!("{name}#{mark:.MARK_DIGITS$}")
    }
}

/// Whether nobody may own it, since it is the server's to give.
pub fn is_reserved(name: &str) -> bool {
    let plain = name.to_lowercase();
    let is_hex =
        |text: &str, digits| text.len() == digits && text.bytes().all(|byte| byte.is_ascii_hexdigit());
    let mark = plain.strip_prefix("guest-").or(plain.rsplit_once('#').map(|(_, mark)| mark));
    // A ban would take it for an address.
    let is_special = super::Target::range(name).is_some()
        || RESERVED.iter().any(|reserved| likeness(reserved) == likeness(name));
    name.is_empty() || is_special || is_hex(&plain, 32) || mark.is_some_and(|mark| is_hex(mark, MARK_DIGITS))
}

/// The same for names that differ only in case, spaces, accents, or letters that look alike.
pub fn likeness(name: &str) -> String {
    let plain = name.trim().to_lowercase();
    let letters = unicode_security::skeleton(&plain).flat_map(char::to_lowercase);
    let seen = letters.filter(|letter| letter.is_alphanumeric() || letter.is_ascii_graphic());
    // A capital I looks like an l.
    let seen: String = seen.map(|letter| if letter == 'i' { 'l' } else { letter }).collect();
    if seen.is_empty() { plain } else { seen }
}

impl Roster<'_> {
    pub(super) fn owner(&self, name: &str) -> Result<Option<PlayerId>, StoreError> {
        self.filing.get(Drawer::Names, &likeness(name))
    }

    /// Gives a player a name that is free or theirs, in the place of their last.
    pub(super) fn claim(&mut self, id: PlayerId, name: &str) -> Result<(), StoreError> {
        let mut account = self.account(id)?.unwrap_or_default();
        if let Some(old) = account.name.replace(name.into()) {
            self.filing.remove(Drawer::Names, &likeness(&old));
        }
        self.filing.put(Drawer::Names, &likeness(name), &id);
        self.put_account(id, &account);
        Ok(())
    }

    /// A store that is older than its roster knows who has built under which name. The first of them gets it.
    pub(super) fn adopt_names(&mut self) -> Result<(), StoreError> {
        if self.filing.get(Drawer::Settings, ADOPTED)? == Some(true) {
            return Ok(());
        }
        let mut used = Vec::new();
        for world in self.database.worlds()? {
            // A damaged world must not keep everybody out of the others.
            let store = WorldStore::open(self.database, &world).ok().flatten();
            used.extend(store.and_then(|store| store.read().names(None).ok()).unwrap_or_default());
        }
        used.sort_by_key(|(id, _, time)| (*time, *id));
        for (id, name, _) in used {
            if !is_reserved(&name) && self.owner(&name)?.is_none() {
                self.claim(id, &name)?;
            }
        }
        self.filing.put(Drawer::Settings, ADOPTED, &true);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_that_look_alike_are_one() {
        for other in ["bill", " BILL", "BiII", "B i l l", "Bi\u{200b}ll", "B\u{456}ll", "Bíll", "Bi11"] {
            assert_eq!(likeness(other), likeness("Bill"), "{other}");
        }
        for (one, other) in [("bill", "bell"), ("bot-1-2", "bot-12"), ("🙂", "🙃"), ("山田", "山本")]
        {
            assert_ne!(likeness(one), likeness(other));
        }
    }

    #[test]
    fn a_marked_name_fits_and_can_not_be_owned() {
        for name in ["", "ann", &"é".repeat(32)].map(|name| marked(name, PlayerId([0xab; 16]))) {
            assert!(check_name(&name).is_ok() && is_reserved(&name), "{name}");
        }
        assert_eq!(
            ["0perator", "Game", "0.0.0.0/0", "ann#1", "guest-house"].map(is_reserved),
            [true, true, true, false, false]
        );
    }
}
