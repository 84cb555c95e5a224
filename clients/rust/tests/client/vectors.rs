//! The cases of `protocol/vectors/sessions.json`. The test that makes the other files checks them as it goes.

#[path = "../../../../protocol/tests/vectors/json.rs"]
mod json;

use std::collections::BTreeSet;

use bytes::Bytes;
use rand::{RngExt, SeedableRng};
use serde_json::{Value as Json, json};
use worldd_client::session::Session;
use worldd_client::*;
use worldd_protocol::{Channel, ProtocolError};

use self::json::{is_same, summary};

#[test]
fn every_case_passes() {
    let mut failures = Vec::new();
    for (name, steps) in cases() {
        let mut run = Run::new();
        for (index, step) in steps.iter().enumerate() {
            if let Some(parts) = step["expect"].as_object() {
                for (part, expected) in parts.iter().filter(|(part, it)| !is_same(&run.part(part), it)) {
                    failures
                        .push(format!("{name}, step {index}: {part} is {}, not {expected}", run.part(part)));
                }
            } else {
                let outcome = run.receive(step, |_| {});
                if outcome.is_err() != (step["error"] == true) {
                    failures.push(format!("{name}, step {index}: {outcome:?}"));
                }
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn no_damage_to_a_frame_makes_the_client_panic() {
    let (mut random, mut errors) = (rand_pcg::Pcg64::seed_from_u64(5), 0);
    let sound =
        Vec::from_iter(cases().into_iter().filter(|(_, steps)| steps.last().unwrap()["error"] != true));
    for (_, steps) in sound.iter().cycle().take(100 * sound.len()) {
        let frames = Vec::from_iter(steps.iter().filter(|step| step["frame"].is_string()));
        let (mut run, victim) = (Run::new(), random.random_range(1..frames.len()));
        let mut damage = |frame: &mut [u8]| {
            // Packed bytes lie in a frame's second half. Runs of one byte make numbers that are extreme.
            let start = random.random_range(frame.len() / 2..frame.len());
            let byte = [0, 0x7f, 0xff, random.random()][random.random_range(0..4)];
            frame[start..].iter_mut().take(random.random_range(1..9)).for_each(|it| *it = byte);
        };
        let mut frames = frames.into_iter().enumerate();
        let ended = frames.try_for_each(|(index, step)| match index == victim {
            true => run.receive(step, &mut damage),
            false => run.receive(step, |_| {}),
        });
        errors += usize::from(ended.is_err());
        run.session.walk(WalkCommand::default());
        run.session.world().nodes().for_each(|(id, _)| _ = run.session.shown(id));
        ["chunks", "light", "nodes", "player", "view"].into_iter().for_each(|part| _ = run.part(part));
    }
    assert!(errors > 20 * sound.len(), "only {errors} runs ended in an error");
}

/// Each case's name, and its steps after those of its start.
fn cases() -> Vec<(String, Vec<Json>)> {
    let text =
        std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../../protocol/vectors/sessions.json"));
    let file: Json = serde_json::from_str(&text.unwrap()).unwrap();
    let case = |case: &Json| {
        let lists = [&file["starts"][case["start"].as_str().unwrap()], &case["steps"]];
        (
            case["name"].to_string(),
            lists.into_iter().flat_map(|list| list.as_array().unwrap().clone()).collect(),
        )
    };
    file["cases"].as_array().unwrap().iter().map(case).collect()
}

struct Run {
    session: Session,
    unreadable: BTreeSet<ChunkPos>,
    commands: Vec<Json>,
}

impl Run {
    fn new() -> Self {
        let options = Options::new(([127, 0, 0, 1], 1).into(), CertHash::of(b"")).light(true);
        let mut session = Session::new(options, 0);
        session.start();
        Self { session, unreadable: BTreeSet::new(), commands: Vec::new() }
    }

    fn receive(&mut self, step: &Json, change: impl FnOnce(&mut [u8])) -> Result<(), ProtocolError> {
        let is_named = |channel: &Channel| step["channel"] == format!("{channel:?}").to_lowercase();
        let channel = Channel::STREAMS.into_iter().find(is_named).unwrap_or(Channel::Datagram);
        let mut frame = hex::decode(step["frame"].as_str().unwrap()).unwrap();
        change(&mut frame);
        self.session.receive(channel, Bytes::from(frame))?;
        while let Some(event) = self.session.next_event() {
            match event {
                Event::ChunkUnreadable(pos) => _ = self.unreadable.insert(pos),
                Event::Command(it) => {
                    self.commands.push(json!({"name": it.name(), "value": json::value(it.value())}))
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn part(&self, name: &str) -> Json {
        let world = self.session.world();
        let place = |ChunkPos { x, y, z }| format!("{x},{y},{z}");
        let ids = |chunk: ChunkView<'_>| {
            let id =
                |n| world.block_keys().iter().position(|key| key == chunk.block(LocalPos::from_index(n)));
            (place(chunk.pos()), summary(|n| id(n).unwrap() as u32))
        };
        let levels = |chunk: ChunkView<'_>| {
            chunk.light(LocalPos::from_index(0))?;
            let channel = |level: fn(Light) -> u8| {
                summary(|n| level(chunk.light(LocalPos::from_index(n)).unwrap()).into())
            };
            Some((
                place(chunk.pos()),
                json!([Light::sky, Light::red, Light::green, Light::blue].map(channel)),
            ))
        };
        let definition = |key: &BlockKey| {
            let BlockState { look, color, .. } = world.definition(key.as_str()).unwrap();
            json!({"mode": look.mode as u8, "hiding": look.hiding as u8, "quads": look.quads.len(), "color": color})
        };
        let is_missing =
            |pos: &ChunkPos| pos.in_world() && world.chunk(*pos).is_none() && !self.unreadable.contains(pos);
        let node = |node: Node<'_>| {
            let fields = |schema: &Schema| {
                let value = |field: &Field| {
                    Some((field.name.to_string(), json::value(node.field(&schema.name, &field.name)?)))
                };
                (schema.name.to_string(), Json::from_iter(schema.fields.iter().filter_map(value)))
            };
            let has_blocks = node.has_blocks() || node.chunks().next().is_some();
            json!({
                "name": node.name(),
                "tags": Json::from_iter(node.tags()),
                "owned": node.is_ours(),
                "parent": node.parent().map(|it| it.id().0),
                "carrier": node.carrier().map(|it| it.id().0),
                "transform": json::transform(node.local_transform()),
                "position": node.transform().position.to_array(),
                "traits": Json::from_iter(node.traits().map(fields)),
                "blocks": has_blocks.then(|| json!({"whole": node.has_blocks(), "chunks": Json::from_iter(node.chunks().map(ids))})),
            })
        };
        match name {
            "keys" => world.block_keys().iter().map(BlockKey::as_str).collect(),
            "definitions" => world.block_keys().iter().map(definition).collect(),
            "view" => json!(world.view().map(|view| {
                let (ChunkPos { x, y, z }, missing) =
                    (view.center, view.nearest_first(0).filter(is_missing).count());
                json!({"center": [x, y, z], "radius": view.radius, "missing": missing})
            })),
            "chunks" => world.chunks().map(ids).collect(),
            "light" => world.chunks().filter_map(levels).collect(),
            "patches" => Json::from_iter(world.patches().map(|patch| {
                let (PatchPos { level, x, z }, id) =
                    (patch.pos(), |key| world.block_keys().iter().position(|it| it == key));
                let ids = summary(|n| patch.top(n % 1024).and_then(|(_, key)| id(key)).unwrap_or(0) as u32);
                let heights = summary(|n| patch.top(n % 1024).map_or(0, |(y, _)| (y + 2048) as u32));
                (format!("{level},{x},{z}"), json!([ids, heights]))
            })),
            "player" => json!(self.session.transform().position.to_array()),
            "commands" => json!(self.commands),
            "nodes" => world.nodes().map(|(id, it)| (id.to_string(), node(it))).collect(),
            _ => panic!("a case expects {name:?}, which this test does not know"),
        }
    }
}
