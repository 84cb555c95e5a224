//! Blocks, as the rest of the server sees them.

mod declare;
mod looks;
mod minecraft;
mod place;
mod settle;
mod turn;
mod world;

use std::sync::{Arc, LazyLock};

use worldd_blocks::{BlockState, Catalog, Registry};
use worldd_voxel::{BlockKey, BlockTable};

static BUILTIN: LazyLock<Registry> = LazyLock::new(Registry::builtin);

fn key(text: &str) -> BlockKey {
    text.parse().unwrap()
}

fn describe(text: &str) -> BlockState {
    BUILTIN.describe(&key(text))
}

fn catalog(registry: &Registry) -> Catalog {
    Catalog::new(Arc::new(registry.clone()), BlockTable::default()).unwrap()
}
