//! A table of options, in which a misspelt key is an error.

use worldd_game::suggest;

use super::{Outcome, Plain};

pub struct Options<'a>(&'a Plain);

impl<'a> Options<'a> {
    pub fn new<'k>(table: &'a Plain, keys: impl IntoIterator<Item = &'k str> + Clone) -> Outcome<Self> {
        for (key, _) in table.entries()? {
            let key = key.text()?;
            if !keys.clone().into_iter().any(|known| known == key) {
                return Err(format!("there is no {key:.64?} here{}", suggest(key, keys)).into());
            }
        }
        Ok(Self(table))
    }

    /// Reads an option, if it is given.
    pub fn get<T>(&self, key: &str, read: impl FnOnce(&'a Plain) -> Outcome<T>) -> Outcome<Option<T>> {
        self.0.get(key).unless_nil().map(read).transpose().map_err(|cause| format!("{key}: {cause}").into())
    }

    /// Reads one that must be.
    pub fn need<T>(&self, key: &str, read: impl FnOnce(&'a Plain) -> Outcome<T>) -> Outcome<T> {
        Ok(self.get(key, read)?.ok_or_else(|| format!("{key} is missing"))?)
    }

    /// Changes something by an option, if it is given.
    pub fn apply<S, T>(
        &self,
        subject: S,
        key: &str,
        read: impl FnOnce(&'a Plain) -> Outcome<T>,
        change: impl FnOnce(S, T) -> S,
    ) -> Outcome<S> {
        Ok(match self.get(key, read)? {
            Some(value) => change(subject, value),
            None => subject,
        })
    }
}
