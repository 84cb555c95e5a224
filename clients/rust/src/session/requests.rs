//! A session's requests, from their sending to their answers.

use std::fmt::Display;

use worldd_protocol::{Ack, Action, Channel, ClientMessage, MAX_CLIENT_FRAME_BYTES, Refusal, WORLD_GRID};
use worldd_schema::NodeId;
use worldd_voxel::{BlockBox, BlockKey, BlockPos, Face};

use super::Session;
use crate::{Cell, Error, Event, Mirror, RequestId};

pub type Cells = Vec<(BlockPos, BlockKey)>;

/// What the mirror shows of a request until the server has done it.
#[derive(Debug, Default)]
pub struct Guess {
    grid: u64,
    cells: Cells,
}

#[derive(Debug)]
pub struct Unanswered {
    message: ClientMessage,
    guess: Guess,
    /// What the player held then, which the request may use.
    held: Option<BlockKey>,
    cancelled: bool,
}

#[derive(Debug)]
pub struct Answer {
    pub updates_before: u64,
    pub outcome: Result<Ack, Refusal>,
}

impl Session {
    /// The number of requests without an answer.
    pub fn pending_edits(&self) -> usize {
        self.unanswered.len()
    }

    /// Sends an edit and shows it in the mirror.
    pub fn edit(&mut self, cells: Cells) -> Result<RequestId, Error> {
        self.edit_grid(WORLD_GRID, cells)
    }

    /// The same for a node's own blocks.
    pub fn edit_structure(&mut self, node: NodeId, cells: Cells) -> Result<RequestId, Error> {
        self.edit_grid(grid_of((node, BlockPos::default()).into())?, cells)
    }

    /// Takes a block in the hand, on this connection and later ones.
    pub fn hold(&mut self, block: &str) -> Result<(), Error> {
        let key: BlockKey = block.parse()?;
        if self.is_playing() {
            self.link.send(Channel::Control, &ClientMessage::Hold(key.to_string()));
        }
        self.held = Some(key);
        Ok(())
    }

    /// Places a block, or else the held one, against a face of a cell.
    pub fn place(
        &mut self,
        against: impl Into<Cell>,
        face: Face,
        upper_half: bool,
        block: Option<&str>,
    ) -> Result<RequestId, Error> {
        let block =
            block.map(str::parse::<BlockKey>).transpose()?.map(|key| key.to_string()).unwrap_or_default();
        let (cell, yaw) = (against.into(), self.transform().yaw());
        let action = Action::Place { grid: grid_of(cell)?, against: cell.at, face, upper_half, yaw, block };
        self.request(action, Guess::default())
    }

    /// Uses a block.
    pub fn use_block(&mut self, cell: impl Into<Cell>) -> Result<RequestId, Error> {
        let cell = cell.into();
        self.request(Action::UseBlock { grid: grid_of(cell)?, at: cell.at }, Guess::default())
    }

    /// Uses a node.
    pub fn use_node(&mut self, node: NodeId) -> Result<RequestId, Error> {
        self.request(Action::UseNode(node), Guess::default())
    }

    /// Sends a bulk edit: the JSON `{"ops": [...]}`, or that list alone.
    pub fn bulk(&mut self, ops: impl Display) -> Result<RequestId, Error> {
        let text = ops.to_string();
        let json = text.trim_start_matches('\u{feff}').trim();
        let json = if json.starts_with('[') { format!(r#"{{"ops":{json}}}"#) } else { json.into() };
        self.request(Action::Bulk(json), Guess::default())
    }

    /// Copies a box to the player's clipboard on the server.
    pub fn copy(&mut self, area: BlockBox) -> Result<RequestId, Error> {
        self.request(Action::Copy(area), Guess::default())
    }

    /// Undoes the player's last edit.
    pub fn undo(&mut self) -> Result<RequestId, Error> {
        self.request(Action::Undo, Guess::default())
    }

    /// Makes the last undone edit again.
    pub fn redo(&mut self) -> Result<RequestId, Error> {
        self.request(Action::Redo, Guess::default())
    }

    /// Asks the server to give up a request, unless it has been answered.
    pub fn cancel(&mut self, RequestId(request): RequestId) {
        let Some(unanswered) = self.unanswered.get_mut(&request) else { return };
        unanswered.cancelled = true;
        if self.is_playing() {
            self.link.send(Channel::Control, &ClientMessage::Cancel { request });
        }
    }

    /// Sends all that has no answer again, each request with the block that was held for it.
    pub(super) fn repeat_requests(&mut self) {
        let (link, mut in_hand) = (&mut self.link, None);
        let mut hold = |held: &Option<BlockKey>| {
            let differs = std::mem::replace(&mut in_hand, held.clone()) != *held;
            held.as_ref().filter(|_| differs).map(|key| ClientMessage::Hold(key.to_string()))
        };
        for (&request, unanswered) in &self.unanswered {
            hold(&unanswered.held).inspect(|hold| link.send(Channel::Control, hold));
            link.send(Channel::Control, &unanswered.message);
            if unanswered.cancelled {
                link.send(Channel::Control, &ClientMessage::Cancel { request });
            }
            unanswered.guess.show(request, &mut self.mirror);
        }
        hold(&self.held).inspect(|hold| link.send(Channel::Control, hold));
    }

    /// They were meant for a room that the player has left.
    pub(super) fn abandon_requests(&mut self) {
        for request in self.unanswered.keys().copied().collect::<Vec<_>>() {
            let refusal = crate::Refusal::new(crate::RefusalCode::Cancelled, "the player has left that room");
            self.answered(request, Answer { updates_before: 0, outcome: Err(refusal) });
        }
    }

    pub(super) fn answered(&mut self, request: u64, answer: Answer) {
        // A request that was repeated may be answered twice.
        let Some(Unanswered { guess, .. }) = self.unanswered.remove(&request) else { return };
        match answer.outcome {
            Ok(_) => self.link.confirmed.push_back((answer.updates_before, request, guess)),
            Err(_) => guess.undo(request, &mut self.mirror),
        }
        self.events.push(Event::EditAnswered(RequestId(request), answer.outcome.clone()));
        if let Some((_, awaited)) = self.awaited.as_mut().filter(|(awaited, _)| awaited.0 == request) {
            *awaited = Some(answer);
        }
    }

    fn edit_grid(&mut self, grid: u64, cells: Cells) -> Result<RequestId, Error> {
        let action =
            Action::Edit { grid, cells: cells.iter().map(|(at, key)| (*at, key.to_string())).collect() };
        self.request(action, Guess { grid, cells })
    }

    fn request(&mut self, action: Action, guess: Guess) -> Result<RequestId, Error> {
        let request = self.last_request + 1;
        let message = ClientMessage::Request { request, action };
        let frame = message.encode(self.link.epoch);
        // Before the login, a frame lacks the few bytes of its epoch.
        if frame.len() + 16 > MAX_CLIENT_FRAME_BYTES {
            let (size, most) = (frame.len().div_ceil(1024), MAX_CLIENT_FRAME_BYTES >> 10);
            return Err(Error::Invalid(format!(
                "an edit of {size} KiB does not fit a frame of {most}; split it"
            )));
        }
        self.last_request = request;
        if self.is_playing() {
            // The server checks the reach from where it last saw the player.
            self.confirm_move();
            self.link.outgoing.push_back((Channel::Control, frame));
            guess.show(request, &mut self.mirror);
        }
        self.unanswered
            .insert(request, Unanswered { message, guess, held: self.held.clone(), cancelled: false });
        Ok(RequestId(request))
    }
}

impl Guess {
    fn show(&self, request: u64, mirror: &mut Mirror) {
        mirror.guesses(self.grid).into_iter().for_each(|guesses| guesses.add(request, &self.cells));
    }

    pub fn undo(&self, request: u64, mirror: &mut Mirror) {
        mirror.guesses(self.grid).into_iter().for_each(|guesses| guesses.remove(request, &self.cells));
    }
}

/// A reference to a hidden node has the number of the world's grid, and must not edit that.
fn grid_of(cell: Cell) -> Result<u64, Error> {
    match cell.structure {
        None => Ok(WORLD_GRID),
        Some(node) if node.is_valid() => Ok(node.0),
        Some(node) => Err(Error::Invalid(format!("no node has the id {node}"))),
    }
}
