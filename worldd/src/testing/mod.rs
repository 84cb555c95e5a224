//! Running a game's own tests. Each has a host to itself, with a store in memory and time that does not wait.

mod bots;
mod rig;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use bytes::Bytes;
use worldd_host::Report;
use worldd_script::{Errand, Failure, Package, Scripts, Setting};

use self::bots::{Bots, Request};
use self::rig::Rig;
use crate::games;
use crate::{Config, Error, ErrorKind};

/// How much of the game's time a test may take.
const MAX_SECONDS: u64 = 600;

/// A test looks at whole rooms, so it gets more steps than a game.
const STEPS_PER_TICK: u32 = 10_000_000;

pub struct Test {
    pub file: String,
    pub name: String,
    files: Arc<BTreeMap<String, Bytes>>,
}

pub struct Outcome {
    pub error: Option<String>,
    /// What the game and the test have printed.
    pub log: Vec<String>,
}

/// A game's tests, in the order of their files.
pub fn list(package: &Arc<Package>, dir: &Path) -> Result<Vec<Test>, Error> {
    let (files, mut tests) = (Arc::new(worldd_game::test_files(dir).map_err(games::invalid)?), Vec::new());
    for file in files.keys() {
        let names = load(package, &files, file)?.1.into_iter();
        tests.extend(names.map(|name| Test { file: file.clone(), name, files: files.clone() }));
    }
    Ok(tests)
}

pub fn run(package: &Arc<Package>, test: &Test) -> Outcome {
    let mut log = Vec::new();
    Outcome { error: play(package, test, &mut log).err().map(|error| error.message), log }
}

fn config(package: &Package) -> Config {
    let mut config = Config::default();
    config.follow(&package.game.manifest, [false; 2]);
    config
}

fn load(
    package: &Arc<Package>,
    files: &BTreeMap<String, Bytes>,
    file: &str,
) -> Result<(Scripts, Vec<String>), Error> {
    let config = config(package);
    let mut setting = Setting {
        name: "main".into(),
        kind: None,
        options: Default::default(),
        tick_rate: config.tick_rate,
        limits: config.games().limits,
    };
    setting.limits.steps_per_tick = STEPS_PER_TICK;
    Scripts::of_tests(package.clone(), setting, files, file).map_err(|fault| {
        games::invalid(package.game.error(
            &fault.file,
            (fault.line > 0).then_some(fault.line as usize),
            fault.message,
        ))
    })
}

fn play(package: &Arc<Package>, test: &Test, log: &mut Vec<String>) -> Result<(), Error> {
    let (config, failed) = (config(package), |cause: String| Error::new(ErrorKind::Failed, cause));
    let (mut scripts, mut rig) =
        (load(package, &test.files, &test.file)?.0, Rig::new(package.clone(), &config)?);
    let (mut bots, mut begin) = (Bots::default(), Some(&*test.name));
    for _ in 0..MAX_SECONDS * u64::from(config.tick_rate) {
        bots.exchange(&mut rig)?;
        for (room, report) in std::mem::take(&mut rig.reports) {
            match report {
                Report::Printed(line) => log.push(format!("{room}: {line}")),
                Report::Fault(fault) => return Err(failed(format!("in {room}: {fault}"))),
            }
        }
        bots.answers(&mut rig).into_iter().for_each(|(errand, reply)| scripts.reply(errand, reply));
        rig.answers().into_iter().for_each(|(errand, reply)| scripts.reply(errand, reply));

        scripts.test(rig.stage()?, begin.take());
        let (faults, printed) = scripts.take_output();
        log.extend(printed);
        faults.first().map_or(Ok(()), |fault| Err(failed(fault.to_string())))?;
        for (number, errand) in scripts.take_errands() {
            let begun = match errand {
                Errand::Test(request) => match serde_json::from_value(request) {
                    Ok(Request::Pass) => return Ok(()),
                    Ok(request) => bots.begin(number, request, &mut rig),
                    Err(error) => Err(Error::new(ErrorKind::Invalid, error)),
                },
                other => rig.run_errand(number, other),
            };
            begun.unwrap_or_else(|error| scripts.reply(number, Err(Failure::from(error))));
        }
    }
    Err(failed(format!("the test has not ended after {MAX_SECONDS} seconds of the game's time")))
}
