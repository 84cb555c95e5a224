//! What a client says that its player does: steps, moves, teleports and commands.

use std::time::Duration;

use worldd_protocol::{Channel, Refusal, RefusalCode, Refused, ServerMessage};
use worldd_schema::{NodeId, Transform};

use super::players::PINNED;
use super::{Room, ViewerId, viewer};
use crate::CommandEvent;
use crate::footprints::Verdict;
use crate::stage::Notice;
use crate::walkers::{Pilot, Walker};

impl Room {
    /// Queues a player's commands, which are numbered from `first`. They are ignored where moves are trusted.
    pub fn steps(&mut self, id: ViewerId, first: u64, commands: &[u64]) {
        if let Some(pacer) = &mut self.pilot(id).pacer {
            pacer.receive(first, commands);
        }
    }

    /// Moves a player where their client says, or puts them back if they can't have got there. This is ignored
    /// unless moves are trusted.
    pub fn walk(&mut self, id: ViewerId, sequence: u64, teleport: u32, to: Transform, now: Duration) {
        self.stage.walkers.sync(&mut self.stage.scene);
        if !matches!(self.pilot(id), Pilot { pacer: None, teleports, .. } if *teleports == teleport) {
            return;
        }
        let (from, viewer) = (self.transform(id), viewer(&mut self.viewers, id));
        let to = Transform::at(to.position).looking(to.yaw(), to.pitch);
        let is_inside = is_within(self.stage.bounds.border, to);
        match viewer.speed.judge(sequence, from.position, to.position, now) {
            Verdict::Moved if is_inside => {
                viewer.footprints.add(from.position, now);
                self.stage.walkers.report(&mut self.stage.scene, viewer.slot, to);
            }
            Verdict::Moved | Verdict::Impossible => _ = self.stage.scene.teleport(viewer.node, from),
            Verdict::Outdated => {}
        }
    }

    /// Answers a player's request to teleport.
    pub fn teleport(&mut self, id: ViewerId, outcome: Result<Transform, Refusal>) {
        let (node, border) = (self.player_node(id), self.stage.bounds.border);
        // Each earlier move is told of first, so that the answer is the last word.
        self.tell_placed(None);
        let moved = outcome.and_then(|to| {
            if !is_within(border, to) {
                return Err(Refusal::new(
                    RefusalCode::Bounds,
                    format!("the world's border is {border} blocks out"),
                ));
            }
            let to = Transform::at(to.position).looking(to.yaw(), to.pitch);
            self.stage.scene.teleport(node, to).map_err(|error| Refusal::new(RefusalCode::Bounds, error))
        });
        match moved {
            Ok(()) => self.tell_placed(Some(node)),
            Err(refusal) => self.tell(id, &ServerMessage::TeleportRefused(refusal)),
        }
    }

    /// Has the game hear a player's command, if it is within its limits.
    pub fn command(&mut self, id: ViewerId, index: u8, data: &[u8], seen_tick: f64, now: Duration) {
        let (scene, viewer) = (&self.stage.scene, viewer(&mut self.viewers, id));
        match viewer.gate.check_command(scene, index, data, now) {
            Ok(value) => {
                let (from, name) =
                    (viewer.node, scene.registry().schemas().commands[usize::from(index)].name.clone());
                self.pilot(id).lag_ticks = self.scene().tick() as f64 - seen_tick;
                self.stage.notices.push_back(Notice::Command(CommandEvent { from, name, value }));
            }
            Err(refusal) => self.refuse(id, Refused::Command(index), refusal),
        }
    }

    /// Tells the clients of players who have been put somewhere. One of them may have asked for it.
    pub(super) fn tell_placed(&mut self, asker: Option<NodeId>) {
        self.stage.walkers.sync(&mut self.stage.scene);
        while let Some((node, mut transform)) = self.stage.walkers.placed.pop() {
            let Some(&id) = self.by_node.get(&node) else { continue };
            // Commands from before it may have turned them back since.
            transform.position = self.transform(id).position;
            let requested = asker == Some(node);
            let teleports = self.stage.walker(node).and_then(Walker::pilot).expect(PINNED).teleports;
            viewer(&mut self.viewers, id).footprints.clear();
            self.tell(id, &ServerMessage::Teleport { id: teleports, requested, transform });
        }
    }

    /// A client that is behind with reading is not told, which bounds what its mistakes can cost.
    pub(super) fn refuse(&mut self, id: ViewerId, what: Refused, refusal: Refusal) {
        if self.present(id).space() > 0 {
            self.tell(id, &ServerMessage::Refused { what, refusal });
        }
    }

    fn tell(&mut self, id: ViewerId, message: &ServerMessage) {
        self.urgent(id).outbox.push(Channel::Control, message);
    }

    /// Also wakes the player.
    fn pilot(&mut self, id: ViewerId) -> &mut Pilot {
        let slot = self.present(id).slot;
        self.stage.walkers.get_mut(slot).and_then(Walker::pilot_mut).expect(PINNED)
    }
}

/// The cells on the border count as within it.
fn is_within(border: f64, Transform { position, .. }: Transform) -> bool {
    position.floor().with_y(0.0).abs().max_element() <= border
}
