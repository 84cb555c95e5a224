//! The engines that a database hands out. They outlive the opening of RocksDB that they came from.

use std::sync::Arc;

use parking_lot::RwLock;

use super::{Layers, META, Stack};
use crate::{Batch, Engine, StoreError, View};

/// A database's latest opening. It is locked for writing while one takes another's place.
pub type Current = RwLock<Arc<Layers>>;

pub struct World {
    pub current: Arc<Current>,
    /// The opening that it came from, and the only one that it writes to.
    pub layers: Arc<Layers>,
    pub stack: Arc<Stack>,
    /// Only a world with a name is durable.
    pub name: Option<String>,
}

/// What belongs to no world.
pub struct Meta(pub Arc<Current>);

impl Engine for World {
    fn view(&self) -> Box<dyn View + '_> {
        let current = self.current.read();
        let stack = match &self.name {
            _ if Arc::ptr_eq(&current, &self.layers) => Ok(Some(self.stack.clone())),
            Some(name) => current.open(name),
            None => Ok(None),
        };
        match stack.and_then(|stack| stack.ok_or_else(StoreError::fenced)) {
            Ok(stack) => {
                let stack = stack.read();
                Box::new(current.view(&stack))
            }
            Err(error) => Box::new(error),
        }
    }

    fn write(&self, batch: Batch) -> Result<(), StoreError> {
        let stack = self.stack.read();
        self.layers.write(self.layers.prefixed(&stack, batch)?, self.name.is_some())
    }

    fn fork(&self, name: Option<&str>) -> Result<Arc<dyn Engine>, StoreError> {
        let stack = self.layers.fork(&self.stack, self.name.is_some(), name, false)?;
        let (current, layers) = (self.current.clone(), self.layers.clone());
        Ok(Arc::new(Self { current, layers, stack, name: name.map(Into::into) }))
    }

    fn fork_over(&self, name: &str) -> Result<(), StoreError> {
        self.layers.fork(&self.stack, self.name.is_some(), Some(name), true).map(drop)
    }

    fn disk_bytes(&self, compact: bool) -> Result<u64, StoreError> {
        let stack = self.stack.read().clone();
        self.layers.disk_bytes(&stack, compact)
    }
}

impl Engine for Meta {
    fn view(&self) -> Box<dyn View + '_> {
        Box::new(self.0.read().view(&[META]))
    }

    fn write(&self, batch: Batch) -> Result<(), StoreError> {
        let layers = self.0.read();
        layers.write(layers.prefixed(&[META], batch)?, true)
    }

    fn fork(&self, _: Option<&str>) -> Result<Arc<dyn Engine>, StoreError> {
        Err(StoreError::Engine("only a world can be forked".into()))
    }

    fn disk_bytes(&self, compact: bool) -> Result<u64, StoreError> {
        let layers = self.0.read().clone();
        layers.disk_bytes(&[META], compact)
    }
}
