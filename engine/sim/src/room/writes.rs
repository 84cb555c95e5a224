//! Players' writes to the fields of nodes.

use std::time::Duration;

use worldd_motion::WalkSettings;
use worldd_physics::Body;
use worldd_protocol::{Refusal, RefusalCode, Refused};
use worldd_scene::Scene;
use worldd_schema::{NodeId, Trait, Value};

use super::{Room, ViewerId, viewer};
use crate::{Held, Player, WriteEvent};

impl Room {
    /// Writes a field for a player, if it is theirs to write and the game agrees.
    pub fn write(
        &mut self,
        id: ViewerId,
        node: NodeId,
        (trait_index, field): (u8, u8),
        bytes: &[u8],
        now: Duration,
    ) {
        let Self { stage, viewers, director, .. } = self;
        let viewer = viewer(viewers, id);
        let checked =
            viewer.gate.check_write(&stage.scene, viewer.player, node, trait_index, field, bytes, now);
        let written = checked.and_then(|value| {
            check_builtin(&stage.scene, node, trait_index, field.into(), &value)?;
            let schema = &stage.scene.registry().schemas().traits[usize::from(trait_index)];
            let (trait_name, field) = (schema.name.clone(), schema.fields[usize::from(field)].name.clone());
            let by_operator = viewer.gate.is_operator();
            let event = WriteEvent { from: viewer.node, node, trait_name, field, value, by_operator };
            if !director.allows(stage, |game, stage| game.allow_write(stage, &event)) {
                return Err(Refusal::new(RefusalCode::Vetoed, "the game does not allow that"));
            }
            stage.scene.set_field(node, &event.trait_name, &event.field, &event.value).map_err(invalid)
        });
        viewer.feed.resend(node, trait_index, field);
        if let Err(refusal) = written {
            self.refuse(id, Refused::Write { node, trait_index, field }, refusal);
        }
    }
}

/// The room's own traits ask more of a value than its kind does. Only an operator gets this far with one of them.
fn check_builtin(scene: &Scene, node: NodeId, index: u8, field: usize, value: &Value) -> Result<(), Refusal> {
    let (registry, index) = (scene.registry(), Some(index));
    if index == registry.trait_index::<Player>() || index == registry.trait_index::<Held>() {
        let reason = "only the server writes the traits player and held, which repeat what a player has said";
        return Err(Refusal::new(RefusalCode::Denied, reason));
    }
    if index == registry.trait_index::<WalkSettings>()
        && let Some(settings) = scene.get::<WalkSettings>(node)
    {
        // A game may have left another number out of its range, which a step makes up for.
        return with_field(settings.clamped(), field, value)?.check().map_err(invalid);
    }
    if index == registry.trait_index::<Body>()
        && let Some(body) = scene.get::<Body>(node)
        && let Err(fault) = with_field(body.clone(), field, value)?.check()
        // One that is left out of the simulation already may take several writes to mend.
        && body.check().is_ok()
    {
        return Err(invalid(fault));
    }
    Ok(())
}

fn with_field<T: Trait>(mut whole: T, field: usize, value: &Value) -> Result<T, Refusal> {
    whole.set(field, value).map(|()| whole).map_err(invalid)
}

fn invalid(reason: impl ToString) -> Refusal {
    Refusal::new(RefusalCode::Invalid, reason)
}
