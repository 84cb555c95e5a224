//! Taking over another database's records, without ever replacing one's own.

use super::{DRAWER, Drawer, EVENTS, GAME_TOTALS, GAME_VALUE, HOME, MetaStore, PLAYER_VALUE};
use crate::{Loader, StoreError, View};

/// Records that make sense only together, by the starts of their keys. They are taken only if none here differs.
const GROUPS: [(&str, &[&[u8]]); 4] = [
    ("the game's values", &[&[GAME_VALUE], &[GAME_TOTALS]]),
    ("players' values", &[&[HOME], &[PLAYER_VALUE]]),
    (
        "names, keys and roles",
        &[
            &[DRAWER, Drawer::Accounts as u8],
            &[DRAWER, Drawer::Names as u8],
            &[DRAWER, Drawer::Keys as u8],
            &[DRAWER, Drawer::Roles as u8],
        ],
    ),
    ("the audit log", &[&[DRAWER, Drawer::Audit as u8]]),
];

/// Each of these is taken unless there is one of its key.
const SINGLES: [&[u8]; 5] = [
    &[EVENTS],
    &[DRAWER, Drawer::Settings as u8],
    &[DRAWER, Drawer::Allowed as u8],
    &[DRAWER, Drawer::Bans as u8],
    &[DRAWER, Drawer::Regions as u8],
];

impl MetaStore {
    /// Takes all, or one world's regions. Gives what it has left, in words.
    pub(crate) fn take_over(
        &self,
        from: &Self,
        world: Option<&str>,
    ) -> Result<Vec<&'static str>, StoreError> {
        let (theirs, mut left) = (from.engine.view(), Vec::new());
        if let Some(world) = world {
            let regions = [&[DRAWER, Drawer::Regions as u8], world.as_bytes(), b"/"].concat();
            return self.add_missing(&*theirs, &regions).map(|()| left);
        }
        for (title, prefixes) in GROUPS {
            let (mut is_ours, mut has_any) = (false, false);
            for prefix in prefixes {
                under(&*theirs, prefix, &mut |_, _| Ok(!std::mem::replace(&mut has_any, true)))?;
                under(&*self.engine.view(), prefix, &mut |key, value| {
                    is_ours |= theirs.get(key)?.as_deref() != Some(value);
                    Ok(!is_ours)
                })?;
            }
            match is_ours {
                true => left.extend(has_any.then_some(title)),
                false => prefixes.iter().try_for_each(|prefix| self.add_missing(&*theirs, prefix))?,
            }
        }
        SINGLES.iter().try_for_each(|prefix| self.add_missing(&*theirs, prefix)).map(|()| left)
    }

    fn add_missing(&self, from: &dyn View, prefix: &[u8]) -> Result<(), StoreError> {
        let (ours, mut loader) = (self.engine.view(), Loader::new(&*self.engine));
        under(from, prefix, &mut |key, value| match ours.get(key)? {
            Some(_) => Ok(true),
            None => loader.put(key, value).map(|()| true),
        })?;
        loader.finish()
    }
}

fn under(view: &dyn View, prefix: &[u8], visit: &mut crate::Visit<'_, bool>) -> Result<(), StoreError> {
    let mut end = prefix.to_vec();
    end.last_mut().into_iter().for_each(|last| *last += 1);
    view.scan_while(prefix..&end[..], visit)
}
