//! Removing what is stored about a player. What they have built stays, under their id.

use worldd_data::Event;
use worldd_voxel::PlayerId;

use super::{EVENTS, HOME, MetaStore, PLAYER_VALUE, put};
use crate::keys::{self, Key};
use crate::{Author, Batch, StoreError};

const BATCHES_PER_WRITE: usize = 256;

impl MetaStore {
    /// No room may hold the player. It is safe to repeat.
    pub fn erase_player(&self, id: PlayerId) -> Result<(), StoreError> {
        for name in self.database.worlds()? {
            let Some(world) = self.database.open(&name)? else { continue };
            let records = [Key::Player(id), Key::PlayerNode(id), Key::Clipboard(Author::Player(id))];
            let removals = vec![
                keys::between(Key::Name(id, 0), Key::Name(id, u32::MAX)),
                keys::between(Key::PlayerValue(id, 0), Key::PlayerValue(id, u128::MAX)),
            ];
            world.write(Batch { removals, deletions: records.map(Key::bytes).into(), puts: Vec::new() })?;
        }
        let values = [&[PLAYER_VALUE], &id.0[..]].concat();
        let mut batch = Batch::default();
        batch.removals.push(values.clone()..[&values[..], &[u8::MAX]].concat());
        batch.deletions.push([&[HOME], &id.0[..]].concat());
        self.each(&[EVENTS], &[], |time, mut events: Vec<Event>| {
            let count = events.len();
            events.retain(|event| event.player != Some(id));
            match events.len() {
                0 => batch.deletions.push([&[EVENTS], time].concat()),
                left if left < count => put(&mut batch, [&[EVENTS], time].concat(), &events),
                _ => {}
            }
            if batch.puts.len() == BATCHES_PER_WRITE {
                self.engine.write(std::mem::take(&mut batch))?;
            }
            Ok(true)
        })?;
        self.engine.write(batch)
    }
}
