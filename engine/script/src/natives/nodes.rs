//! The tree of nodes, their places and their timers.

use mlua::Result;
use worldd_scene::{Spawn, Structure, Visibility};
use worldd_schema::{DQuat, DVec3, NodeId, Transform};

use super::Natives;
use super::blocks::{area, charged};
use crate::Plain;
use crate::budget::charge;
use crate::context::{self, Context};
use crate::plain::{Node, Options, Outcome, Point};

/// Making a node, and later telling the systems and the clients of it.
const SPAWN_STEPS: u64 = 200;
const NODE_BYTES: usize = 1024;

/// Entering a name or a tag in its index.
const LABEL_STEPS: u64 = 30;

const SPAWN_KEYS: [&str; 12] = [
    "at",
    "rotation",
    "name",
    "tags",
    "parent",
    "traits",
    "blocks",
    "visibility",
    "always_relevant",
    "persistent",
    "owner",
    "team",
];

pub fn add(natives: &Natives<'_>) -> Result<()> {
    add_lives(natives)?;
    add_labels(natives)?;
    add_places(natives)?;
    add_timers(natives)
}

fn add_lives(natives: &Natives<'_>) -> Result<()> {
    natives.add("check_stage", |_, ()| Ok(()))?;
    natives.add("spawn", |cx, given: Plain| {
        let spawn = cx.read_spawn(&given)?;
        let node = cx.stage.spawn(spawn)?;
        cx.desk.spawned.push(node);
        Ok(Node(node))
    })?;
    natives.add("duplicate", |cx, (node, Point(at))| {
        let (count, bytes) = cx.stage.tree_size(cx.node(node)?);
        charge(count as u64 * SPAWN_STEPS + bytes.saturating_sub(count * NODE_BYTES) as u64 / 2)?;
        cx.grow(bytes)?;
        let to = moved(cx.transform(node)?, at);
        let copy = cx.stage.duplicate(node.0, to)?;
        cx.desk.spawned.push(copy);
        Ok(Node(copy))
    })?;
    natives.add_free("end_call", |_, has_succeeded: bool| {
        context::with(|cx| {
            cx.desk.spawned.drain(..).filter(|_| !has_succeeded).for_each(|node| cx.stage.destroy(node))
        });
        Ok(())
    })?;
    natives.add("destroy", |cx, node| {
        charge(SPAWN_STEPS / 2)?;
        match cx.player(node)? {
            Some(_) => {
                Err("a player's node can't be destroyed; kick them, or move them to another room".into())
            }
            None => cx.with_descendants(node).map(|node| cx.stage.destroy(node)),
        }
    })?;
    natives.add_pure("id", |_, Node(id)| Ok(id.0 as f64))?;
    natives.add_shortcut("id", |_, Node(id)| Ok(id.0 as f64))?;
    natives.add("by_id", |cx, id: f64| {
        Ok(Some(NodeId(id as u64)).filter(|node| node.0 as f64 == id && cx.stage.is_alive(*node)).map(Node))
    })?;
    natives.add_hot("exists", |cx, Node(id)| Ok(cx.stage.is_alive(id)))?;
    natives.add("is_persistent", |cx, node| Ok(cx.stage.is_persistent(cx.node(node)?)))?;
    natives.add("set_persistent", |cx, (node, flag): (Node, Plain)| {
        let node = cx.with_descendants(node)?;
        Ok(cx.stage.set_persistent(node, flag.flag()?)?)
    })?;
    natives.add("parent", |cx, node| Ok(cx.stage.parent(cx.node(node)?).map(Node)))?;
    natives.add("root", |cx, node| Ok(cx.stage.root(cx.node(node)?).map(Node)))?;
    natives.add("children", |cx, node| Ok(cx.living(cx.stage.children(cx.node(node)?))))?;
    natives.add("attach", |cx, (child, parent)| {
        let (child, parent) = (cx.with_descendants(child)?, cx.node(parent)?);
        Ok(cx.stage.attach(child, parent)?)
    })?;
    natives.add("detach", |cx, node| {
        let node = cx.with_descendants(node)?;
        Ok(cx.stage.detach(node)?)
    })
}

fn add_labels(natives: &Natives<'_>) -> Result<()> {
    natives.add("find", |cx, name: Plain| Ok(cx.stage.find(name.text()?).map(Node)))?;
    natives.add("tagged", |cx, tag: Plain| Ok(cx.living(cx.stage.tagged(tag.text()?))))?;
    natives.add("name", |cx, node| {
        let (node, stage) = (cx.node(node)?, &cx.stage);
        Ok(Plain::from(
            stage.get::<worldd_sim::Player>(node).map(|player| player.name.as_str()).or(stage.name(node)),
        ))
    })?;
    natives.add("set_name", |cx, (node, name): (Node, Plain)| {
        let node = cx.node(node)?;
        charge(LABEL_STEPS)?;
        Ok(cx.stage.set_name(node, name.text()?)?)
    })?;
    natives
        .add("tags", |cx, node| Ok(Plain::list(cx.stage.tags(cx.node(node)?).iter().map(String::as_str))))?;
    natives
        .add("has_tag", |cx, (node, tag): (Node, Plain)| Ok(cx.stage.has_tag(cx.node(node)?, tag.text()?)))?;
    natives.add("add_tag", |cx, (node, tag): (Node, Plain)| {
        let node = cx.node(node)?;
        charge(LABEL_STEPS)?;
        Ok(cx.stage.add_tag(node, tag.text()?)?)
    })?;
    natives.add("remove_tag", |cx, (node, tag): (Node, Plain)| {
        let node = cx.node(node)?;
        Ok(_ = cx.stage.remove_tag(node, tag.text()?))
    })?;
    natives.add("owner", |cx, node| Ok(cx.stage.owner(cx.node(node)?).map(|id| id.to_string())))?;
    natives.add("set_owner", |cx, (node, player): (Node, Option<Node>)| {
        let (node, player) =
            (cx.with_descendants(node)?, player.map(|player| cx.need_player(player)).transpose()?);
        Ok(cx.stage.set_owner(node, player)?)
    })?;
    natives.add("team", |cx, node| Ok(cx.stage.team(cx.node(node)?)))?;
    natives.add("set_team", |cx, (node, team): (Node, Plain)| {
        let node = cx.node(node)?;
        Ok(cx.stage.set_team(node, team.unless_nil().map(Plain::whole).transpose()?)?)
    })?;
    natives.add("set_visibility", |cx, (node, visibility): (Node, Plain)| {
        let (node, visibility) = (cx.with_descendants(node)?, cx.read_visibility(&visibility)?);
        Ok(cx.stage.set_visibility(node, visibility)?)
    })?;
    natives.add("set_always_relevant", |cx, (node, flag): (Node, Plain)| {
        let node = cx.with_descendants(node)?;
        Ok(cx.stage.set_always_relevant(node, flag.flag()?)?)
    })
}

fn add_places(natives: &Natives<'_>) -> Result<()> {
    natives.add("within", |cx, (Point(a), Point(b))| {
        // All of them may stand in the box's columns.
        charge(100 + cx.stage.len() as u64 / 16)?;
        let mut found = Vec::new();
        cx.stage.within(a.min(b), a.max(b), |node| found.push(node));
        charge(4 * found.len() as u64)?;
        found.sort_unstable();
        Ok(cx.living(found.into_iter()))
    })?;
    natives.add_hot("position", |cx, node| Ok(<(f64, f64, f64)>::from(cx.transform(node)?.position)))?;
    natives.add_hot("set_position", |cx, (node, x, y, z)| {
        let (to, node) = (moved(cx.transform(node)?, DVec3::new(x, y, z)), cx.with_descendants(node)?);
        Ok(cx.stage.set_transform(node, to)?)
    })?;
    natives.add(
        "teleport",
        |cx, (node, Point(to), yaw, pitch): (Node, Point, Option<f64>, Option<f64>)| {
            let (from, node) = (moved(cx.transform(node)?, to), cx.with_descendants(node)?);
            let to = if yaw.or(pitch).is_some() {
                from.looking(yaw.unwrap_or(from.yaw()), pitch.unwrap_or(0.0))
            } else {
                from
            };
            Ok(cx.stage.teleport(node, to)?)
        },
    )?;
    natives.add("rotation", |cx, node| Ok(Plain::from(cx.transform(node)?.rotation)))?;
    natives.add("set_rotation", |cx, (node, rotation): (Node, Plain)| {
        let (to, node) = (turned(cx.transform(node)?, rotation.quat()?), cx.with_descendants(node)?);
        Ok(cx.stage.set_transform(node, to)?)
    })?;
    natives.add("facing", |cx, node| cx.transform(node).map(|at| (at.yaw(), at.pitch)))?;
    natives.add("look", |cx, node| {
        let at = cx.transform(node)?;
        Ok(Plain::from(at.rotation * DQuat::from_rotation_x(at.pitch) * DVec3::NEG_Z))
    })?;
    natives.add("local_transform", |cx, node| {
        let at = cx.stage.local_transform(cx.node(node)?).unwrap_or_default();
        Ok((Plain::from(at.position), Plain::from(at.rotation)))
    })?;
    natives.add("set_local_transform", |cx, (node, Point(at), rotation): (Node, Point, Plain)| {
        let node = cx.with_descendants(node)?;
        let local = moved(cx.stage.local_transform(node).unwrap_or_default(), at);
        let rotation = rotation.unless_nil().map_or(Ok(local.rotation), Plain::quat)?;
        Ok(cx.stage.set_local_transform(node, turned(local, rotation))?)
    })
}

fn add_timers(natives: &Natives<'_>) -> Result<()> {
    for (name, repeats) in [("after", false), ("every", true)] {
        natives.add(name, move |cx, (seconds, name, node): (f64, Plain, Option<Node>)| {
            let (name, node) = (name.text()?, node.map(|node| cx.node(node)).transpose()?);
            charge(50)?;
            cx.grow(NODE_BYTES / 2)?;
            Ok(if repeats {
                cx.stage.every(seconds, name, node)
            } else {
                cx.stage.after(seconds, name, node)
            }?)
        })?;
    }
    natives.add("cancel", |cx, (name, node): (Plain, Option<Node>)| {
        Ok(_ = cx.stage.cancel(name.text()?, node.map(|node| node.0)))
    })?;
    natives.add("time_left", |cx, (name, node): (Plain, Option<Node>)| {
        Ok(cx.stage.time_left(name.text()?, node.map(|node| node.0)))
    })
}

impl Context<'_> {
    pub(super) fn living(&self, nodes: impl Iterator<Item = NodeId>) -> Plain {
        Plain::list(nodes.filter(|node| self.stage.is_alive(*node)))
    }

    #[inline]
    fn transform(&self, node: Node) -> Outcome<Transform> {
        Ok(self.stage.transform(self.node(node)?).unwrap_or_default())
    }

    /// A node whose descendants, which a change also reaches, have been paid for.
    #[inline]
    fn with_descendants(&self, node: Node) -> Outcome<NodeId> {
        let node = self.node(node)?;
        if self.stage.children(node).len() > 0 {
            charge(8 * self.stage.descendant_count(node) as u64)?;
        }
        Ok(node)
    }

    fn read_visibility(&self, given: &Plain) -> Outcome<Visibility> {
        Ok(match given {
            Plain::Text(word) if word == "everyone" => Visibility::Shared,
            Plain::Text(word) if word == "nobody" => Visibility::ServerOnly,
            Plain::List(players) => Visibility::Players(
                players
                    .iter()
                    .map(|player| self.need_player(Node(player.node()?)))
                    .collect::<Outcome<_>>()?,
            ),
            Plain::Table(_) => Visibility::Team(Options::new(given, ["team"])?.need("team", Plain::whole)?),
            _ => {
                return Err(
                    "a visibility is \"everyone\", \"nobody\", a list of players or { team = n }".into()
                );
            }
        })
    }

    fn read_spawn(&mut self, given: &Plain) -> Outcome<Spawn> {
        let given = Options::new(given, SPAWN_KEYS)?;
        charge(SPAWN_STEPS)?;
        self.grow(NODE_BYTES)?;
        let at = Transform::at(given.get("at", Plain::vec3)?.unwrap_or_default());
        let mut spawn = Spawn::at(given.apply(at, "rotation", Plain::quat, turned)?);
        spawn = given.apply(spawn, "name", Plain::text, Spawn::name)?;
        spawn = given.apply(spawn, "team", Plain::whole, Spawn::team)?;
        spawn = given.apply(spawn, "parent", |parent| self.node(Node(parent.node()?)), Spawn::parent)?;
        spawn = given.apply(spawn, "owner", |owner| self.need_player(Node(owner.node()?)), Spawn::owner)?;
        spawn = given.apply(spawn, "visibility", |it| self.read_visibility(it), Spawn::visibility)?;
        spawn = given.apply(spawn, "blocks", |it| self.read_structure(it), Spawn::blocks)?;
        spawn =
            given.apply(spawn, "persistent", Plain::flag, |it, is| if is { it.persistent() } else { it })?;
        spawn =
            given.apply(
                spawn,
                "always_relevant",
                Plain::flag,
                |it, is| if is { it.always_relevant() } else { it },
            )?;
        for tag in given.get("tags", Plain::items)?.unwrap_or_default() {
            spawn = spawn.tag(tag.text()?);
        }
        for (name, fields) in given.get("traits", Plain::entries)?.unwrap_or_default() {
            let index = self.trait_named(name.text()?)?;
            spawn = spawn.with_fields(index, self.read_fields(index, fields)?);
        }
        Ok(spawn)
    }

    fn read_structure(&mut self, boxes: &Plain) -> Outcome<Structure> {
        let mut structure = Structure::new();
        for given in boxes.items()? {
            let given = Options::new(given, ["min", "max", "block"])?;
            let area = charged(
                area(Point(given.need("min", Plain::vec3)?), Point(given.need("max", Plain::vec3)?))?,
                1,
            )?;
            self.grow(area.chunk_count() as usize * 4096)?;
            structure.fill(area, self.state_of(given.need("block", Plain::text)?)?)?;
        }
        Ok(structure)
    }
}

#[inline]
fn moved(mut transform: Transform, to: DVec3) -> Transform {
    transform.position = to;
    transform
}

fn turned(mut transform: Transform, rotation: DQuat) -> Transform {
    transform.rotation = rotation;
    transform
}
