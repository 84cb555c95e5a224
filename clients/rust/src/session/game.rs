//! A session's dealings with the game: commands both ways, and writes to the fields of the player's nodes.

use std::collections::BTreeMap;

use worldd_protocol::{Channel, ClientMessage, MAX_CLIENT_FRAME_BYTES, ProtocolError, Refusal, Refused};
use worldd_schema::{Authority, Command, NodeId, Sender, Value};

use super::Session;
use crate::mirror::FieldId;
use crate::{Attempt, Error, Event, Received};

/// What a frame has room for, beside its other fields.
const MAX_WRITE_BYTES: usize = MAX_CLIENT_FRAME_BYTES - 128;

/// The writes of one connection.
#[derive(Debug, Default)]
pub struct Writes {
    sent: u64,
    fields: BTreeMap<FieldId, Write>,
}

#[derive(Debug, Default)]
struct Write {
    /// The newest value, if it waits for its turn.
    unsent: Option<Vec<u8>>,
    /// The place among all writes of the last that was sent, until the server has taken that in.
    number: Option<u64>,
    /// The time between two, and when the next may go.
    period: f64,
    due: f64,
}

impl Session {
    /// Sends a command to the game.
    pub fn send<C: Command>(&mut self, command: &C) -> Result<(), Error> {
        self.send_value(&C::schema().name, &command.to_value())
    }

    /// Sends a command by its name.
    pub fn send_value(&mut self, name: &str, value: &Value) -> Result<(), Error> {
        let invalid = |problem: &str| Error::Invalid(format!("the command {name} {problem}"));
        let schemas = self.mirror.schemas();
        let index = schemas.command_index(name).ok_or_else(|| invalid("is not one of this game's"))?;
        let (schema, mut data) = (&schemas.commands[index], Vec::new());
        if schema.from == Sender::Server {
            return Err(invalid("is sent only by the server"));
        }
        schema.kind.encode(value, &mut data).map_err(|misfit| invalid(&format!("does not fit: {misfit}")))?;
        if data.len() > schema.max_bytes as usize {
            return Err(invalid(&format!(
                "takes {} bytes, over its limit of {}",
                data.len(),
                schema.max_bytes
            )));
        }
        self.confirm_move();
        let message = ClientMessage::Command { index: index as u8, data, seen_tick: self.shown_tick() };
        self.link.send(Channel::Control, &message);
        Ok(())
    }

    /// Writes a field of a node that the player owns. One that comes too soon waits for [`Session::advance`].
    pub fn write(&mut self, node: NodeId, trait_name: &str, field: &str, value: Value) -> Result<(), Error> {
        let invalid = |problem: &str| {
            Error::Invalid(format!("can't write {trait_name}.{field} of node {node}: {problem}"))
        };
        let held = self.mirror.node(node).ok_or_else(|| invalid("the node is not in view"))?;
        let schema = held.traits().find(|schema| schema.name == trait_name);
        let (schema, trait_index) = schema
            .zip(self.mirror.schemas().trait_index(trait_name))
            .ok_or_else(|| invalid("the node has no such trait"))?;
        let index = schema.field_index(field).ok_or_else(|| invalid("the trait has no such field"))?;
        let (field, mut bytes) = (&schema.fields[index], Vec::new());
        if field.authority != Authority::Owner {
            return Err(invalid("only the server writes that field"));
        }
        if !held.is_ours() {
            return Err(invalid("the player does not own the node"));
        }
        // It is shown as the server will have it, which may be rounded.
        let value = field.kind.encode(&value, &mut bytes).and_then(|()| field.kind.decode_all(&bytes));
        let value = value.map_err(|misfit| invalid(&misfit.to_string()))?;
        if bytes.len() > MAX_WRITE_BYTES {
            return Err(invalid("the value does not fit a frame"));
        }
        let own_period = if field.rate == 0 { 0.0 } else { f64::from(field.rate).recip() };
        let id = (node, trait_index as u8, index as u8);
        let write = self.link.writes.fields.entry(id).or_default();
        (write.unsent, write.period) = (Some(bytes), own_period.max(self.mirror.clock.period));
        self.mirror.show_write(id, Some(value));
        self.send_writes(self.mirror.clock.now);
        Ok(())
    }

    pub(super) fn writes_due(&self) -> Option<f64> {
        let waiting = self.link.writes.fields.values().filter(|write| write.unsent.is_some());
        waiting.map(|write| write.due).reduce(f64::min)
    }

    /// Sends the writes that are due by a time.
    pub(crate) fn send_writes(&mut self, by: f64) {
        let (Writes { sent, fields }, now) = (&mut self.link.writes, self.mirror.clock.now);
        fields.retain(|&(node, trait_index, field), write| {
            if let Some(value) = write.unsent.take_if(|_| write.due <= by) {
                *sent += 1;
                (write.number, write.due) = (Some(*sent), now + write.period);
                let frame = ClientMessage::Write { node, trait_index, field, value }.encode(self.link.epoch);
                self.link.outgoing.push_back((Channel::Control, frame));
            }
            write.number.is_some() || write.due > now
        });
    }

    /// The server's values take in this many writes.
    pub(super) fn written(&mut self, count: u64) {
        for (id, write) in &mut self.link.writes.fields {
            let is_settled =
                write.number.take_if(|number| *number <= count).is_some() && write.unsent.is_none();
            if is_settled && self.mirror.show_write(*id, None) {
                self.events.push(Event::NodeChanged(id.0));
            }
        }
    }

    pub(super) fn commanded(&mut self, index: u8, mut data: &[u8]) -> Result<(), ProtocolError> {
        let schema = self.mirror.schemas().commands.get(usize::from(index));
        let schema = schema.ok_or("a command was not announced")?;
        self.events
            .push(Event::Command(Received::new(schema.name.to_string(), schema.kind.decode(&mut data)?)));
        Ok(())
    }

    pub(super) fn refused(&mut self, what: Refused, refusal: Refusal) -> Result<(), ProtocolError> {
        const UNKNOWN: &str = "a refusal names a field or a command that was not announced";
        let schemas = self.mirror.schemas();
        let attempt = match what {
            Refused::Command(index) => {
                Attempt::Command(schemas.commands.get(usize::from(index)).ok_or(UNKNOWN)?.name.to_string())
            }
            Refused::Write { node, trait_index, field: index } => {
                let schema = schemas.traits.get(usize::from(trait_index)).ok_or(UNKNOWN)?;
                let field = schema.fields.get(usize::from(index)).ok_or(UNKNOWN)?.name.to_string();
                let (id, trait_name) = ((node, trait_index, index), schema.name.to_string());
                let is_last = self.link.writes.fields.get(&id).is_some_and(|write| write.unsent.is_none());
                if is_last && self.mirror.show_write(id, None) {
                    self.events.push(Event::NodeChanged(node));
                }
                Attempt::Write { node, trait_name, field }
            }
        };
        self.events.push(Event::Refused(Box::new(attempt), refusal));
        Ok(())
    }
}
