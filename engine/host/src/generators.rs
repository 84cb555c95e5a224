//! The generators that worlds can name.

use std::collections::BTreeMap;
use std::sync::Arc;

use worldd_worldgen::Generator;

use crate::{AdminError, ErrorKind};

type Factory = Box<dyn Fn(u64) -> Arc<dyn Generator> + Send + Sync>;

/// The built-in generators, and an embedder's.
#[derive(Default)]
pub struct Generators(BTreeMap<(String, u32), Factory>);

impl Generators {
    /// Adds one version of a generator. New worlds get the highest. A built-in name can't be taken.
    pub fn add(&mut self, name: &str, version: u32, factory: Factory) -> Result<(), AdminError> {
        let name = name.trim().to_ascii_lowercase();
        if worldd_worldgen::BUILTIN.contains(&name.as_str()) {
            return Err(AdminError::new(
                ErrorKind::Invalid,
                format!("{name:?} is a built-in generator; pick another name"),
            ));
        }
        self.0.insert((name, version), factory);
        Ok(())
    }

    pub(crate) fn latest_version(&self, name: &str) -> Result<u32, AdminError> {
        let own = self.0.keys().filter(|(known, _)| known == name).map(|(_, version)| *version).max();
        worldd_worldgen::latest_version(name).or(own).ok_or_else(|| {
            let names: Vec<_> =
                worldd_worldgen::BUILTIN.into_iter().chain(self.0.keys().map(|key| key.0.as_str())).collect();
            AdminError::new(
                ErrorKind::Invalid,
                format!("there is no generator named {name:?}; use {}", names.join(", ")),
            )
        })
    }

    pub(crate) fn make(&self, name: &str, version: u32, seed: u64) -> Result<Arc<dyn Generator>, AdminError> {
        let own = || self.0.get(&(name.into(), version)).map(|factory| factory(seed));
        worldd_worldgen::builtin(name, version, seed).or_else(own).ok_or_else(|| {
            let message = format!("this program has no version {version} of the generator {name:?}, so it can only use stored chunks");
            AdminError::new(ErrorKind::Failed, message)
        })
    }
}
