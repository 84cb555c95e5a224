//! A builder's file, read and ready to paste.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use worldd_formats::Contents;
use worldd_voxel::{BlockBox, Volume};

use crate::{Error, ErrorKind, Op};

/// The blocks of a `.schem`, `.vox` or `.scene` file, and the nodes of a `.scene`.
///
/// ```no_run
/// # fn paste(world: worldd::World) -> Result<(), worldd::Error> {
/// let cottage = worldd::Build::read("cottage.schem")?;
/// world.edit([cottage.paste().at([10, 64, 10]).rotate(90)])?;
/// # Ok(()) }
/// ```
#[derive(Clone, Debug)]
pub struct Build {
    pub(crate) volume: Arc<Volume>,
    left_out: BTreeMap<String, u64>,
    has_air: bool,
    nodes: u64,
}

impl Build {
    /// Reads a file, whose format is told by its content.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, Error> {
        let invalid = |error| Error::new(ErrorKind::Invalid, error);
        let Contents { volume, left_out, has_air, .. } =
            worldd_formats::read_file(path.as_ref()).map_err(invalid)?;
        let nodes = worldd_formats::count_nodes(&volume).map_err(invalid)?;
        Ok(Self { volume: Arc::new(volume), left_out, has_air, nodes })
    }

    /// Its box, in the file's own coordinates.
    pub fn bounds(&self) -> BlockBox {
        self.volume.bounds
    }

    /// How many nodes it has.
    pub fn node_count(&self) -> u64 {
        self.nodes
    }

    /// How many things of each kind the file holds that were not read, such as `entities`.
    pub fn left_out(&self) -> &BTreeMap<String, u64> {
        &self.left_out
    }

    /// An op that pastes it with its states exactly as they are. The empty cells of a `.vox` are left out.
    pub fn paste(&self) -> Op {
        let paste = Op::paste_volume(self.volume.clone()).unsettled();
        if self.has_air { paste } else { paste.skip_air() }
    }
}
