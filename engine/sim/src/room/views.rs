//! Keeps each client's view around their player.

use worldd_voxel::ChunkPos;

use super::{Room, ViewerId, players, viewer};
use crate::chunk_feed::Focus;
use crate::stride::Stride;

impl Room {
    /// Views move only on a client's turn, which bounds the work that one client's teleports can cause.
    /// Returns how many of those whose turn it is are stalled.
    pub(super) fn follow_players(&mut self, stride: Stride) -> usize {
        self.intake.begin_tick(self.by_node.len(), self.settings.rules.tick_rate);
        let (moved, stalled) = self.move_views(stride);
        for (waiting, (id, left)) in (1..=moved.len()).rev().zip(moved) {
            self.widen_view(id, left, self.intake.share(waiting));
        }
        stalled
    }

    /// Returns the clients whose views have chunks that they don't watch yet, each with the chunks that it has left,
    /// and counts the stalled ones.
    fn move_views(&mut self, stride: Stride) -> (Vec<(ViewerId, Vec<ChunkPos>)>, usize) {
        let (scene, mut moved, mut stalled) = (&self.stage.scene, Vec::new(), 0);
        let is_due = |(index, _): &(usize, _)| stride.is_due(scene.tick(), self.cues[*index].slot);
        for (index, viewer) in self.viewers.iter_mut().enumerate().filter(is_due) {
            let Some(viewer) = viewer.as_mut().filter(|v| v.has_turn(scene.tick(), &self.settings)) else {
                continue;
            };
            let transform = scene.transform_at(viewer.slot).expect(players::PINNED);
            let position = transform.position;
            viewer.footprints.add(position, self.now);
            let left =
                viewer.new_view(position, self.now).map(|view| viewer.chunks.look(view)).unwrap_or_default();
            let velocity = self.stage.walkers.get(viewer.slot).map(|walker| walker.state.velocity());
            let focus = Focus::new(position, transform.forward(), velocity.unwrap_or_default());
            viewer.chunks.aim(focus, self.settings.hides_sealed_chunks);
            let column = viewer.chunks.view.center.column();
            if let Some(feed) = viewer.horizon.as_mut().filter(|feed| feed.is_outdated(column))
                && viewer.horizon_jumps.take(1.0, self.now)
            {
                feed.look(column, &mut self.horizon);
            }
            stalled += usize::from(viewer.chunks.is_stalled);
            if viewer.chunks.can_widen() {
                moved.push((ViewerId(index as u32), left));
            }
        }
        (moved, stalled)
    }

    /// Has a client watch more chunks, of which `share` may be new to the room.
    fn widen_view(&mut self, id: ViewerId, left: Vec<ChunkPos>, share: usize) {
        let (viewer, mut fresh) = (viewer(&mut self.viewers, id), 0);
        let (view, has_light) = (viewer.chunks.view, viewer.chunks.light.is_some());
        let came = viewer.chunks.widen(self.strain, |pos| {
            let count = fresh + usize::from(self.watchers.of(pos).is_none());
            let admits = count <= share && viewer.loading.as_mut().is_none_or(|it| it.take(1.0, self.now));
            fresh = if admits { count } else { fresh };
            admits
        });
        self.intake.spend(fresh);
        self.watchers.remove(&left, id);
        self.watchers.add(came, id, view);
        if let Some(lighting) = self.lighting.as_mut().filter(|_| has_light) {
            // In this order, what both views need is never let go.
            came.iter().for_each(|pos| lighting.want(*pos));
            left.into_iter().for_each(|pos| lighting.release(pos));
        }
    }
}
