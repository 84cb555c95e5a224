//! What a game's tests need to drive their players.

use std::sync::Arc;

use mlua::Result;
use worldd_voxel::PlayerId;

use super::{Natives, storage, walking};
use crate::plain::{Node, Point};
use crate::{Errand, Package, Plain};

pub fn add(natives: &Natives<'_>, package: &Arc<Package>) -> Result<()> {
    natives.add("test", |cx, request: Plain| cx.ask(Errand::Test(request.to_json()?)))?;
    natives.add("visit_storage", |cx, (id, op): (String, Plain)| {
        cx.ask(Errand::PlayerStorage(
            PlayerId::from_hex(&id).ok_or("that is no player's id")?,
            storage::read_op(&op)?,
        ))
    })?;
    natives.add("guide", |cx, (node, goal, options): (Node, Option<Point>, Plain)| {
        let request = goal.map(|Point(goal)| walking::request(goal, &options)).transpose()?;
        Ok(cx.stage.guide(node.0, request)?)
    })?;
    natives.add_pure("pack_walk", |_, command: Plain| Ok(walking::command(&command, 0.0)?.pack() as f64))?;

    // As lists of numbers, which pass through JSON. One more in front keeps an empty one a list.
    let traits = package.traits.clone();
    natives.add_pure("encode_command", move |_, (index, value): (usize, Plain)| {
        let (kind, mut bytes) = (&traits.schemas().commands[index].kind, vec![0]);
        kind.encode(&value.to_value(kind)?, &mut bytes)?;
        Ok(bytes)
    })?;
    let traits = package.traits.clone();
    natives.add_pure("decode_command", move |_, (index, bytes): (usize, Vec<u8>)| {
        Ok(Plain::from(traits.schemas().commands[index].kind.decode_all(&bytes)?))
    })
}
