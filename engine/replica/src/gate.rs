//! Judges what a client sends about nodes, before the game sees it.

use std::time::Duration;

use worldd_protocol::{Refusal, RefusalCode};
use worldd_scene::{Scene, Slot};
use worldd_schema::{Audience, Authority, NodeId, Sender, Value};
use worldd_voxel::PlayerId;

use crate::Allowance;

/// How many fields one client may write a second: four with every frame at 60 Hz.
pub const WRITES_PER_SECOND: u32 = 240;

/// How much of a rate can be saved up, so that messages which a lost packet held back still pass.
const BURST: Duration = Duration::from_secs(2);

/// One client's limits on writes and commands. Refused ones count too.
#[derive(Debug)]
pub struct Gate {
    own: NodeId,
    is_operator: bool,
    writes: Allowance,
    /// For each command that the client has used.
    commands: Vec<(u8, Allowance)>,
}

impl Gate {
    /// The gate of the player whose node is `own`. An operator may write every field that they are sent.
    pub fn new(own: NodeId, is_operator: bool) -> Self {
        let writes = Allowance::new(WRITES_PER_SECOND.into(), BURST);
        Self { own, is_operator, writes, commands: Vec::new() }
    }

    /// Whether it is an operator's.
    pub fn is_operator(&self) -> bool {
        self.is_operator
    }

    /// The value of a write, if the player may make it. A node that is hidden gets the answer of one that is not there.
    #[allow(clippy::too_many_arguments)]
    pub fn check_write(
        &mut self,
        scene: &Scene,
        player: PlayerId,
        node: NodeId,
        trait_index: u8,
        field: u8,
        bytes: &[u8],
        now: Duration,
    ) -> Result<Value, Refusal> {
        if !self.writes.take(1.0, now) {
            return refuse(RefusalCode::Rate, format!("write at most {WRITES_PER_SECOND} fields a second"));
        }
        let schema = scene.registry().schemas().traits.get(usize::from(trait_index));
        let Some((schema, field)) =
            schema.zip(schema.and_then(|schema| schema.fields.get(usize::from(field))))
        else {
            return refuse(
                RefusalCode::Invalid,
                format!("there is no field {field} of a trait {trait_index}"),
            );
        };
        let name = || format!("{}.{}", schema.name, field.name);
        if field.audience == Audience::Server || field.authority != Authority::Owner && !self.is_operator {
            return refuse(RefusalCode::Denied, format!("only the server writes {}", name()));
        }
        let is_owner = scene.owner(node) == Some(player);
        let is_theirs = |slot: &Slot| {
            (is_owner || self.is_operator) && scene.is_visible_to(*slot, player, scene.team(self.own))
        };
        let Some(slot) = scene.slot(node).filter(is_theirs) else {
            let verb = if self.is_operator { "see" } else { "own" };
            return refuse(RefusalCode::Denied, format!("you {verb} no node {node}"));
        };
        if field.audience == Audience::Owner && !is_owner {
            return refuse(RefusalCode::Denied, format!("only the owner of node {node} is sent {}", name()));
        }
        if !scene.traits_at(slot).contains(trait_index) {
            return refuse(RefusalCode::Invalid, format!("node {node} has no trait {}", schema.name));
        }
        field.kind.decode_all(bytes).or_else(|why| refuse(RefusalCode::Invalid, format!("{}: {why}", name())))
    }

    /// The value of a command, if a client may send it now.
    pub fn check_command(
        &mut self,
        scene: &Scene,
        index: u8,
        bytes: &[u8],
        now: Duration,
    ) -> Result<Value, Refusal> {
        let Some(schema) = scene.registry().schemas().commands.get(usize::from(index)) else {
            return refuse(RefusalCode::Invalid, format!("there is no command {index}"));
        };
        let (name, rate, max_bytes) = (&schema.name, schema.rate, schema.max_bytes);
        if schema.from == Sender::Server {
            return refuse(RefusalCode::Denied, format!("only the server sends {name}"));
        }
        let place = self.commands.iter().position(|(used, _)| *used == index).unwrap_or_else(|| {
            self.commands.push((index, Allowance::new(rate.into(), BURST)));
            self.commands.len() - 1
        });
        if !self.commands[place].1.take(1.0, now) {
            return refuse(RefusalCode::Rate, format!("send {name} at most {rate} times a second"));
        }
        if bytes.len() > max_bytes as usize {
            let size = bytes.len();
            return refuse(
                RefusalCode::TooLarge,
                format!("{name} takes up to {max_bytes} bytes, not {size}"),
            );
        }
        schema.kind.decode_all(bytes).or_else(|why| refuse(RefusalCode::Invalid, format!("{name}: {why}")))
    }
}

fn refuse(code: RefusalCode, reason: String) -> Result<Value, Refusal> {
    Err(Refusal::new(code, reason))
}
