//! The client's ways to change a world, and to tell its game things.

use std::fmt::Display;

use worldd_protocol::Ack;
use worldd_schema::{Command, NodeId, Value};
use worldd_voxel::{BlockBox, Face};

use crate::session::Session;
use crate::{Cell, Client, Error, RequestId};

/// A request waits while this much is unsent.
const MAX_UNSENT_BYTES: usize = 256 << 10;

/// A method that returns an [`Ack`] waits until the request is durable and the mirror shows its blocks, as far as they
/// fit the server's send budget. A refusal is [`Error::Refused`]. A [`Cell`] is a `BlockPos` of the world, or
/// `(node, position)` in a structure.
impl Client {
    /// Sets one cell. The mirror shows it at once.
    pub async fn set_block(&mut self, cell: impl Into<Cell>, block: &str) -> Result<Ack, Error> {
        let request = self.send_edit([(cell.into(), block)]).await?;
        Ok(self.answer(request).await?.0)
    }

    /// Sends an edit, to be applied whole or not at all. An [`EditAnswered`](crate::Event::EditAnswered) brings its
    /// answer. This waits only while [`max_pending_edits`](crate::Rules::max_pending_edits) others have none, or the
    /// server is not reading. All its cells must be the world's, or one structure's.
    pub async fn send_edit<'a>(
        &mut self,
        cells: impl IntoIterator<Item = (impl Into<Cell>, &'a str)>,
    ) -> Result<RequestId, Error> {
        let (mut grid, mut parsed) = (None, Vec::new());
        for (cell, key) in cells {
            let Cell { structure, at } = cell.into();
            if *grid.get_or_insert(structure) != structure {
                return Err(Error::Invalid(
                    "one edit can't span two structures, or one and the world".into(),
                ));
            }
            parsed.push((at, key.parse()?));
        }
        self.request(|session| match grid.flatten() {
            Some(node) => session.edit_structure(node, parsed),
            None => session.edit(parsed),
        })
        .await
    }

    /// Takes a block in the hand, where others see it; `air` empties the hand. There is no answer, and the server
    /// ignores a block that the player may not have.
    pub async fn hold(&mut self, block: &str) -> Result<(), Error> {
        self.tell(|session| session.hold(block)).await
    }

    /// Places `block`, or else the held one, as a click on a face of the cell `against` does. The face, its half and
    /// the player's yaw pick the block's state.
    pub async fn place(
        &mut self,
        against: impl Into<Cell>,
        face: Face,
        upper_half: bool,
        block: Option<&str>,
    ) -> Result<Ack, Error> {
        self.ask(|session| session.place(against, face, upper_half, block)).await
    }

    /// Uses a block, which opens or shuts a door.
    pub async fn use_block(&mut self, cell: impl Into<Cell>) -> Result<Ack, Error> {
        self.ask(|session| session.use_block(cell)).await
    }

    /// Uses a node. The game decides what that does.
    pub async fn use_node(&mut self, node: NodeId) -> Result<Ack, Error> {
        self.ask(|session| session.use_node(node)).await
    }

    /// Makes one edit of a list of ops, if [`bulk_edits`](crate::Rules::bulk_edits) allows it. `ops` is JSON, as text
    /// or as a `serde_json::Value`: either `{"ops": [...]}` or that list alone.
    pub async fn bulk(&mut self, ops: impl Display) -> Result<Ack, Error> {
        self.ask(|session| session.bulk(ops)).await
    }

    /// The same without waiting, to follow its [`Progress`](crate::Event::Progress) or to [`cancel`](Self::cancel) it.
    pub async fn send_bulk(&mut self, ops: impl Display) -> Result<RequestId, Error> {
        self.request(|session| session.bulk(ops)).await
    }

    /// Asks the server to give up a request. Its answer tells whether that came in time.
    pub async fn cancel(&mut self, request: RequestId) -> Result<(), Error> {
        self.tell(|session| {
            session.cancel(request);
            Ok(())
        })
        .await
    }

    /// Copies a box to the player's clipboard on the server, for a later bulk edit to paste.
    pub async fn copy(&mut self, area: BlockBox) -> Result<Ack, Error> {
        self.ask(|session| session.copy(area)).await
    }

    /// Undoes the player's last edit, if [`undo`](crate::Rules::undo) allows it.
    pub async fn undo(&mut self) -> Result<Ack, Error> {
        self.ask(Session::undo).await
    }

    /// Makes the last undone edit again.
    pub async fn redo(&mut self) -> Result<Ack, Error> {
        self.ask(Session::redo).await
    }

    /// Sends a command to the game, with the tick that this client is showing. It is checked against the game's
    /// schema of the same name first. The only answer is a [`Refused`](crate::Event::Refused), if there is one.
    pub fn send<C: Command>(&mut self, command: &C) -> Result<(), Error> {
        self.tell_now(|session| session.send(command))
    }

    /// The same for a command that the program has no type for.
    pub fn send_value(&mut self, name: &str, value: &Value) -> Result<(), Error> {
        self.tell_now(|session| session.send_value(name, value))
    }

    /// Writes a field that the owner writes, of a node that the player owns. The mirror shows it at once, and a
    /// [`Refused`](crate::Event::Refused) undoes it. Of writes faster than the field's rate, only the newest is sent.
    pub fn write(&mut self, node: NodeId, trait_name: &str, field: &str, value: Value) -> Result<(), Error> {
        self.tell_now(|session| session.write(node, trait_name, field, value))
    }

    /// Sends a message, unless the server has stopped reading.
    fn tell_now(&mut self, message: impl FnOnce(&mut Session) -> Result<(), Error>) -> Result<(), Error> {
        self.link.flush(&mut self.session);
        if self.link.unsent.len() >= MAX_UNSENT_BYTES {
            let kib = MAX_UNSENT_BYTES >> 10;
            return Err(Error::Invalid(format!("{kib} KiB wait for the server to read them; send less")));
        }
        self.session.set_time(self.started.elapsed());
        message(&mut self.session)?;
        self.link.flush(&mut self.session);
        Ok(())
    }

    /// Sends a message once the server is reading.
    async fn tell<T>(&mut self, message: impl FnOnce(&mut Session) -> Result<T, Error>) -> Result<T, Error> {
        self.run_until(|client| client.link.unsent.len() < MAX_UNSENT_BYTES).await?;
        let sent = message(&mut self.session)?;
        self.link.flush(&mut self.session);
        Ok(sent)
    }

    /// Sends a request once the server would take another.
    async fn request(
        &mut self,
        request: impl FnOnce(&mut Session) -> Result<RequestId, Error>,
    ) -> Result<RequestId, Error> {
        let most = self.rules().max_pending_edits as usize;
        self.run_until(|client| client.pending_edits() < most).await?;
        self.tell(request).await
    }

    /// Sends a request that the mirror has no guess for, and waits for its answer and its deltas.
    async fn ask(
        &mut self,
        request: impl FnOnce(&mut Session) -> Result<RequestId, Error>,
    ) -> Result<Ack, Error> {
        let request = self.request(request).await?;
        let (ack, updates_before) = self.answer(request).await?;
        // The edit stands even if the connection ends now, which the next call reports.
        _ = self.run_until(|client| client.session.updates_read() >= updates_before).await;
        Ok(ack)
    }

    /// A request's acknowledgement, and how many frames of updates hold its effect.
    async fn answer(&mut self, request: RequestId) -> Result<(Ack, u64), Error> {
        self.session.awaited = Some((request, None));
        loop {
            if let Some((_, Some(answer))) = self.session.awaited.take_if(|(_, answer)| answer.is_some()) {
                return Ok((answer.outcome?, answer.updates_before));
            }
            self.turn().await?;
        }
    }
}
