//! Keeping the protected regions of each world.

use std::sync::Arc;

use serde_json::{Value, json};
use worldd_chunk_store::{Drawer, Filing, StoreError};

use super::{Effect, Roster};
use crate::access::Action;
use crate::{Actor, AdminError, ErrorKind, Region, Role, spelt_world_name};

/// A player's edit looks at each.
const MAX_REGIONS: usize = 4096;
const MAX_MEMBERS: usize = 256;

pub fn of_world(filing: &Filing<'_>, world: &str) -> Result<Arc<[Region]>, StoreError> {
    Ok(filing
        .list(Drawer::Regions, &format!("{world}/"), usize::MAX)?
        .into_iter()
        .map(|(_, it)| it)
        .collect())
}

impl Roster<'_> {
    /// `change` is given the region's name, and the region if there is one. It returns what is to be there.
    pub(super) fn change_region(
        &mut self,
        actor: &Actor,
        (world, name): (&str, &str),
        change: impl FnOnce(&Self, &str, Option<Region>) -> Result<Option<Region>, AdminError>,
    ) -> Result<(Value, Effect), AdminError> {
        let malformed =
            |_| AdminError::new(ErrorKind::Invalid, "a region's name has 1 to 64 letters, digits, _ and -");
        let (world, name) = (spelt_world_name(world)?, spelt_world_name(name).map_err(malformed)?);
        let mut regions = of_world(&self.filing, &world)?.to_vec();
        let old = regions.iter().position(|region| region.name == name).map(|at| regions.remove(at));
        let new = change(self, &name, old.clone())?;
        // One that moderators can't build in is not theirs to make or to change, nor to open with a smaller one.
        let touches = |other: &&Region| new.as_ref().is_some_and(|new| new.overlaps(other));
        if old.iter().chain(&new).chain(regions.iter().filter(touches)).any(|it| it.role == Role::Admin) {
            self.policy.authorize(actor.role, Action::Administer, None)?;
        }
        let key = format!("{world}/{name}");
        match &new {
            None => self.filing.remove(Drawer::Regions, &key),
            Some(region) if regions.len() >= MAX_REGIONS || region.members.len() > MAX_MEMBERS => {
                let message =
                    format!("a world may have {MAX_REGIONS} regions, each with {MAX_MEMBERS} members");
                return Err(AdminError::new(ErrorKind::CapExceeded, message));
            }
            Some(region) => self.filing.put(Drawer::Regions, &key, region),
        }
        regions.extend(new.clone());
        regions.sort_by(|one, other| one.name.cmp(&other.name));
        Ok((json!(new.or(old)), Effect::Regions(world, regions.into())))
    }
}

pub fn existing(name: &str, region: Option<Region>) -> Result<Region, AdminError> {
    region.ok_or_else(|| AdminError::new(ErrorKind::NotFound, format!("this world has no region {name:?}")))
}
