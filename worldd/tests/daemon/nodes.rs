//! Persistent nodes of an embedded game, across `kill -9`.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::time::Duration;

use worldd::prelude::*;

use crate::support::{Folder, Killed};

const RUNNERS: usize = 40;

/// It crosses borders of chunks, of slabs and of the store's regions.
fn track() -> BlockBox {
    BlockBox::new(BlockPos::new(-32, 48, 0), BlockPos::new(31, 79, 15))
}

/// Its change puts its node in the next commit, wherever that is then.
#[derive(Clone, Default, Trait)]
struct Runner {
    steps: u64,
}

struct Relay;

impl Game for Relay {
    fn start(&mut self, stage: &mut Stage) -> HookResult {
        Ok(stage.keep_loaded(track())?)
    }

    fn tick(&mut self, stage: &mut Stage) -> HookResult {
        let runners = stage.iter_mut::<Runner>().map(|(node, runner)| {
            runner.steps += 1;
            (node, runner.steps)
        });
        for (node, steps) in runners.collect::<Vec<_>>() {
            stage.set_transform(node, place(node, steps))?;
        }
        Ok(())
    }
}

fn place(node: NodeId, steps: u64) -> DVec3 {
    DVec3::new(((node.0 + 7 * steps) % 60) as f64 - 30.0, 60.0 + (steps % 8) as f64, 3.0)
}

fn builder(data: impl Into<std::path::PathBuf>) -> worldd::ServerBuilder {
    let mut config = Config::default();
    config.data = data.into();
    Server::builder(config).with_trait::<Runner>()
}

#[test]
#[ignore = "the test below runs this as the process that it kills"]
fn serve_the_relay() {
    let Some(data) = std::env::var_os("RELAY_DATA") else { return };
    let server = builder(data).game(|_| Relay).open().unwrap();
    loop {
        let steps =
            server.world("main").with_stage(|stage| stage.iter::<Runner>().map(|(_, r)| r.steps).max());
        println!("\ndurable {}", steps.unwrap().unwrap_or(0));
    }
}

#[test]
fn a_node_that_crosses_a_border_as_the_daemon_is_killed_exists_once() {
    let folder = Folder::new();
    let server = builder(folder.data()).open().unwrap();
    server.world("main").create(Some("void"), None).unwrap();
    let spawn = |stage: &mut Stage| {
        stage.spawn(Spawn::at([0.0, 60.0, 3.0]).persistent().with(Runner::default())).unwrap()
    };
    server.world("main").with_stage(move |stage| (0..RUNNERS).for_each(|_| _ = spawn(stage))).unwrap();
    server.stop().unwrap();

    let mut durable = 0;
    for round in 0..6 {
        let mut child = Command::new(std::env::current_exe().unwrap());
        child.args(["nodes::serve_the_relay", "--ignored", "--nocapture"]).env("RELAY_DATA", folder.data());
        let mut child = Killed(child.stdout(Stdio::piped()).spawn().unwrap());
        let lines = BufReader::new(child.0.stdout.take().unwrap()).lines();
        let mut reports =
            lines.filter_map(|line| line.unwrap().strip_prefix("durable ")?.parse::<u64>().ok());
        durable = reports.find(|steps| *steps > durable + 10).unwrap();
        std::thread::sleep(Duration::from_micros(2900) * round);
        drop(child);

        let server = builder(folder.data()).open().unwrap();
        let world = server.world("main");
        // This counts records, so it would find a node that is stored twice.
        assert_eq!(world.verify().unwrap().nodes, RUNNERS as u64);
        world.with_stage(|stage| stage.keep_loaded(track()).unwrap()).unwrap();
        while !world.with_stage(|stage| stage.is_loaded(track())).unwrap() {}
        let runners = world.with_stage(|stage| {
            let runners = stage
                .iter::<Runner>()
                .map(|(node, runner)| (node, runner.steps, stage.position(node).unwrap()));
            runners.collect::<Vec<_>>()
        });
        let runners = runners.unwrap();
        assert!(runners.len() == RUNNERS && runners.iter().any(|(_, steps, _)| *steps >= durable));
        assert!(
            runners.iter().all(|(node, steps, at)| *steps == 0 || *at == place(*node, *steps)),
            "{runners:?}"
        );
    }
}
