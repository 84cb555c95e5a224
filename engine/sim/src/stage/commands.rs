//! A game's commands to clients.

use bytes::Bytes;
use worldd_scene::Scene;
use worldd_schema::{Command, NodeId, Sender, Value};

use super::{Stage, StageError};

/// The most commands that a game may send in one tick, however many clients each goes to.
const MAX_COMMANDS_PER_TICK: usize = 65_536;

/// Which players a command goes to. Those who have left are skipped.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum To {
    /// All who are here.
    All,
    /// The one with this node.
    Player(NodeId),
    /// Those with these nodes.
    Players(Vec<NodeId>),
    /// Those whose node is in this team.
    Team(u32),
}

/// A command on its way to clients.
#[derive(Debug)]
pub struct Letter {
    pub index: u8,
    data: Bytes,
    /// Kept if it names nodes, which some clients may not be told of.
    value: Option<Value>,
}

impl Stage {
    /// Sends a command. Each client gets its commands in order, and after the nodes that were spawned before them.
    pub fn send<C: Command>(&mut self, to: To, command: &C) -> Result<(), StageError> {
        let index = self.scene.registry().command_index::<C>().ok_or_else(|| {
            let name = std::any::type_name::<C>();
            StageError::Invalid(format!("{name}: add this command with ServerBuilder::with_command"))
        })?;
        self.send_value(to, index, command.to_value())
    }

    /// The same, for the command with an index.
    #[doc(hidden)]
    pub fn send_value(&mut self, to: To, index: usize, mut value: Value) -> Result<(), StageError> {
        let (schema, mut data) = (&self.scene.registry().schemas().commands[index], Vec::new());
        let invalid = |cause: String| StageError::Invalid(format!("the command {}: {cause}", schema.name));
        if schema.from == Sender::Client {
            return Err(invalid("only clients may send this command".into()));
        }
        let mut names_nodes = false;
        schema.kind.encode(&value, &mut data).map_err(|misfit| invalid(misfit.to_string()))?;
        if data.len() > schema.max_bytes as usize {
            return Err(invalid(format!(
                "it has {} bytes, and its max_bytes is {}",
                data.len(),
                schema.max_bytes
            )));
        }
        if self.outgoing.len() >= MAX_COMMANDS_PER_TICK {
            return Err(invalid(format!("a game may send {MAX_COMMANDS_PER_TICK} commands in a tick")));
        }
        value.map_nodes(&mut |node| {
            names_nodes = true;
            node
        });
        self.outgoing.push((
            to,
            Letter { index: index as u8, data: data.into(), value: names_nodes.then_some(value) },
        ));
        Ok(())
    }
}

impl Letter {
    /// Its bytes for a client, once `conceal` has taken out what that one may not see.
    pub fn data_for(&self, scene: &Scene, conceal: impl FnOnce(&mut Value)) -> Bytes {
        let Some(mut value) = self.value.clone() else { return self.data.clone() };
        conceal(&mut value);
        let (kind, mut data) =
            (&scene.registry().schemas().commands[usize::from(self.index)].kind, Vec::new());
        kind.encode(&value, &mut data).expect("it fitted with other ids");
        data.into()
    }
}
