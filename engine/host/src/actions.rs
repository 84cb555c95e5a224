//! What a player asks to do to blocks, and the checks that it must pass.

use std::time::Duration;

use worldd_blocks::{Click, turn_key};
use worldd_protocol::{Ack, Action as Asked, Refusal, RefusalCode, Rules, WORLD_GRID};
use worldd_schema::NodeId;
use worldd_sim::{BulkEvent, ViewerId};
use worldd_voxel::{BlockKey, BlockPos, PlayerId, StateId, Turn};

use crate::access::Action;
use crate::apply::intern;
use crate::error::{absent_editor, bad_block, vetoed};
use crate::jobs::Order;
use crate::requests::{Asker, Handiwork, Plan, Request, RequestId, Waiter};
use crate::structures::no_structure;
use crate::world::World;
use crate::{OpList, Output, Role};

/// What an undo, a copy or a bulk edit takes of a player's rate: by default they may make ten a second.
const CELLS_PER_JOB: u32 = 20;

/// A player in a room.
#[derive(Clone, Copy)]
pub struct Doer {
    pub id: PlayerId,
    pub viewer: ViewerId,
    pub now: Duration,
}

impl World {
    /// One that has no number has been typed in the chat, and is answered there.
    pub fn player_asks(&mut self, doer: Doer, request: Option<u64>, asked: Asked, out: &mut Output) {
        let Doer { id, viewer, now } = doer;
        let (name, waiter) = match request {
            Some(request) => {
                (RequestId::named(Some(id), &request.to_le_bytes()), Waiter::Player(id, request))
            }
            None => (RequestId::Typed(self.chat.next_number()), Waiter::Typist(id)),
        };
        let role = self.players[&id].role;
        let asker = Asker { id: name, player: Some((id, request.unwrap_or(0))), role, key: None };
        // The answer to the first copy goes to whatever connection the player has then. One who is about to leave has
        // the request cancelled by their next welcome, and could otherwise put that off for ever.
        if self.requests.waiters.contains_key(&asker.id) || self.leavers.contains(&id) {
            return;
        }
        let player = self.players.get_mut(&id).expect(PRESENT);
        let rules = player.rules;
        if player.unanswered >= rules.max_pending_edits {
            return self.answer_player(id, viewer, request, Err(too_many(rules)));
        }
        // An id above all that were applied is certainly new. Any other must be looked up in the store.
        let maybe_repeat =
            player.record.zip(request).is_some_and(|(record, it)| it <= record.highest_request);

        // The rate is checked first, so that refused edits can't take up the tick either.
        let cost = match &asked {
            Asked::Edit { cells, .. } => cells.len().max(1) as u32,
            Asked::Place { .. } | Asked::UseBlock { .. } | Asked::UseNode(_) => 1,
            _ => job_cost(rules),
        };
        let plan = if matches!(asked, Asked::Edit { .. }) && cost > rules.max_edit_cells {
            Err(Refusal::new(
                RefusalCode::TooLarge,
                format!("an edit may have up to {} cells", rules.max_edit_cells),
            ))
        } else if !player.editing.take(cost.into(), now) {
            Err(too_fast(rules))
        } else {
            self.check(doer, asked).and_then(|plan| self.allow_bulk(id, role, plan))
        };
        match plan {
            Err(refusal) if !maybe_repeat => self.answer_player(id, viewer, request, Err(refusal)),
            plan => {
                self.players.get_mut(&id).expect(PRESENT).unanswered += 1;
                self.submit(Request::new(asker, maybe_repeat, plan), waiter, out);
            }
        }
    }

    /// Holds a player's edit over HTTP to the limits of one on the wire.
    pub fn charge_call(&mut self, id: PlayerId, now: Duration) -> Result<(), Refusal> {
        let is_theirs = |request: &&Request| request.asker.player.is_some_and(|(asker, _)| asker == id);
        let waiting = self.requests.waiting.iter().filter(is_theirs).count();
        let player =
            self.players.get_mut(&id).filter(|it| it.viewer().is_some()).ok_or_else(absent_editor)?;
        let rules = player.rules;
        if waiting >= rules.max_pending_edits as usize {
            return Err(too_many(rules));
        }
        player.editing.take(job_cost(rules).into(), now).then_some(()).ok_or_else(|| too_fast(rules))
    }

    pub fn answer_player(
        &mut self,
        id: PlayerId,
        viewer: ViewerId,
        request: Option<u64>,
        outcome: Result<Ack, Refusal>,
    ) {
        match request {
            Some(request) => self.room.answer(viewer, request, outcome),
            None => self.tell_of_edit(id, outcome),
        }
    }

    /// Holds a plan to the volume of a role, and asks the game.
    pub fn allow_bulk(&mut self, id: PlayerId, role: Role, plan: Plan) -> Result<Plan, Refusal> {
        self.charter.policy.authorize(role, Action::Volume(plan.volume()), None)?;
        let Some((is_undo, area)) = self.room.has_game().then(|| plan.as_bulk(self)).flatten() else {
            return Ok(plan);
        };
        let event = BulkEvent::new(id, role == Role::Admin, is_undo, area);
        self.room.allows(|game, stage| game.allow_bulk(stage, &event)).then_some(plan).ok_or_else(vetoed)
    }

    /// A block that they could not place is ignored. An empty key empties the hand.
    pub fn player_holds(&mut self, viewer: ViewerId, role: Role, block: &str) {
        let state = match block.trim() {
            "" => Ok(StateId::AIR),
            text => self.usable_key(role, text).and_then(|key| self.room.intern(&key).map_err(bad_block)),
        };
        state.into_iter().for_each(|state| self.room.hold(viewer, state));
    }

    fn check(&self, Doer { id, viewer, now }: Doer, asked: Asked) -> Result<Plan, Refusal> {
        let policy = &self.charter.policy;
        let (role, rules) = (self.players[&id].role, self.players[&id].rules);
        let mut eyes = self.room.recent_eyes(viewer, now);
        let structure = match asked {
            Asked::Edit { grid, .. } | Asked::Place { grid, .. } | Asked::UseBlock { grid, .. } => {
                (grid != WORLD_GRID).then_some(NodeId(grid))
            }
            _ => None,
        };
        let mut heading = 0.0;
        if let Some(node) = structure {
            // Reach and facing are judged in the structure's own frame.
            let frame = self.room.seen_transform(viewer, node).ok_or_else(|| no_structure(node))?;
            eyes.iter_mut().for_each(|eyes| *eyes = frame.local_point(*eyes));
            heading = frame.yaw();
        }
        let by_hand = |work| match structure {
            Some(node) => Plan::Structure(node, work),
            None => Plan::Hand(work),
        };
        let reach =
            |at: BlockPos| policy.authorize(role, Action::Reach { eyes: &eyes, rules }, Some(at.into()));
        let held = || self.room.catalog().table().keys()[self.room.held(viewer).index()].clone();
        let in_hand = || (self.room.held(viewer) != StateId::AIR).then(held);
        match asked {
            Asked::Edit { cells, .. } => {
                let cell = |(at, text): (BlockPos, String)| {
                    reach(at).and_then(|()| Ok((at, self.usable_key(role, &text)?)))
                };
                cells.into_iter().map(cell).collect::<Result<_, _>>().map(Handiwork::Cells).map(by_hand)
            }
            Asked::Place { against, face, upper_half, yaw, block, .. } => {
                reach(against)?;
                let key = match block.trim() {
                    "" => in_hand().ok_or_else(|| Refusal::new(RefusalCode::Nothing, "no block is held"))?,
                    text => self.usable_key(role, text)?,
                };
                Ok(by_hand(Handiwork::Place(Click { against, face, upper_half, yaw: yaw - heading }, key)))
            }
            Asked::UseBlock { at, .. } => reach(at).map(|()| by_hand(Handiwork::Use(at, held()))),
            Asked::UseNode(node) => {
                // The same for a node that is far away, so that this does not tell where others are.
                let absent =
                    || Refusal::new(RefusalCode::Reach, format!("there is no node {node} within reach"));
                let at =
                    BlockPos::containing(self.room.seen_transform(viewer, node).ok_or_else(absent)?.position);
                reach(at).map(|()| Plan::UseNode(node, held())).map_err(|_| absent())
            }
            Asked::Bulk(json) => {
                policy.authorize(role, Action::BulkEdit(rules), None)?;
                let invalid = |error| {
                    Refusal::new(
                        RefusalCode::Invalid,
                        format!("the operations are not valid: {:.300}", format!("{error}")),
                    )
                };
                let OpList { ops } =
                    serde_json::from_str(json.trim_start_matches('\u{feff}')).map_err(invalid)?;
                Plan::ops(self, ops, in_hand())
            }
            Asked::Copy(area) => policy
                .authorize(role, Action::BulkEdit(rules), Some(area))
                .map(|()| Plan::Job(Order::Copy(area))),
            Asked::Undo => {
                policy.authorize(role, Action::Undo(rules), None).map(|()| Plan::Job(Order::Undo(None)))
            }
            Asked::Redo => policy.authorize(role, Action::Undo(rules), None).map(|()| Plan::Job(Order::Redo)),
        }
    }

    /// Only admins can add to the table, which never shrinks.
    pub fn usable_key(&self, role: Role, text: &str) -> Result<BlockKey, Refusal> {
        let key = self.room.catalog().resolve(text).map_err(bad_block)?;
        if role != Role::Admin && self.room.catalog().table().id(key.as_str()).is_none() {
            return Err(no_block(&key));
        }
        Ok(key)
    }

    /// The same for the keys that a bulk edit would add. A known one may be turned, which adds seven at most.
    pub fn intern_for(&mut self, role: Role, keys: &[BlockKey]) -> Result<(), Refusal> {
        let table = self.room.catalog().table();
        let is_known = |key: &&BlockKey| {
            role == Role::Admin || Turn::all().any(|turn| table.id(turn_key(key, turn).as_str()).is_some())
        };
        match keys.iter().find(|key| !is_known(key)) {
            Some(key) => Err(no_block(key)),
            None => intern(&mut self.room, keys).map(drop),
        }
    }
}

fn no_block(key: &BlockKey) -> Refusal {
    Refusal::new(RefusalCode::Block, format!("this world has no block {key}"))
}

/// Never more than the rate, or a player with a low one could make no such edit at all.
fn job_cost(rules: Rules) -> u32 {
    CELLS_PER_JOB.min(rules.cells_per_second)
}

fn too_many(rules: Rules) -> Refusal {
    let reason = format!("over {} edits are waiting for their answers", rules.max_pending_edits);
    Refusal::new(RefusalCode::Busy, reason)
}

fn too_fast(rules: Rules) -> Refusal {
    Refusal::new(RefusalCode::Rate, format!("over {} cells a second", rules.cells_per_second))
}

const PRESENT: &str = "only a player in the room asks for edits";
