//! A hash of a scene, to tell whether two runs agree.

use std::hash::Hasher;

use worldd_voxel::Writer;

use crate::Scene;
use crate::codec::{put_node, put_timers, put_transform};

impl Scene {
    /// Feeds all of the scene's state to a hasher, as bytes that are the same on every machine.
    #[doc(hidden)]
    #[expect(clippy::should_implement_trait, reason = "a scene is no key, and this is not for games")]
    pub fn hash(&self, hasher: &mut impl Hasher) {
        let mut bytes = Vec::new();
        for number in [self.tick, self.next_id, self.random.clone().u64(), self.len() as u64] {
            bytes.put_varint(number);
        }
        put_timers(&self.saved_timers(None), &mut bytes);
        for members in self.queries.member_lists() {
            bytes.put_varint(members.len());
            members.iter().for_each(|id| bytes.put_varint(id.0));
        }
        hasher.write(&bytes);
        for slot in self.used_slots() {
            let head = &self.heads[slot.index()];
            bytes.clear();
            put_node(&self.node_data(slot, |_| true), true, &mut bytes);
            put_transform(&self.transforms[slot.index()], &mut bytes);
            bytes.extend([head.fate as u8, head.pinned.into()]);
            bytes.put_varint(head.teleports);
            let riding = self.riding(slot);
            bytes.put_varint(riding.map_or(0, |(carrier, _)| carrier.0));
            if let Some((_, local)) = riding {
                put_transform(&local, &mut bytes);
            }
            hasher.write(&bytes);
        }
    }
}
