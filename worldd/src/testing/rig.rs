//! A host and its depot on one thread. All work that a tick asks for is done before the next.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use worldd_chunk_store::MemoryDatabase;
use worldd_host::{
    AdminReply, AdminRequest, CallId, Change, Depot, GameSettings, Generators, Host, HostRequest,
    HostSettings, Input, NewWorld, Output, Policy, Report,
};
use worldd_script::{Errand, Package, Reply};

use crate::http::bodies::to_json;
use crate::{Config, Error, ErrorKind, Stage};

pub const TOKEN: &str = "the token of a test";

/// The time of day at which every test starts, in milliseconds since 1970.
const START: u64 = 1_800_000_000_000;

/// No errand has this number.
const OWN_CALL: CallId = CallId(0);

pub struct Rig {
    pub host: Host,
    pub inputs: Vec<Input>,
    pub reports: Vec<(String, Report)>,
    /// The room that the test looks at, while that is open.
    pub focus: String,
    pub ticks: u32,
    pub settings: HostSettings,
    replies: BTreeMap<CallId, Result<serde_json::Value, Error>>,
    /// The calls for snapshots, each with the name to restore it under.
    copies: BTreeMap<CallId, String>,
    database: Arc<MemoryDatabase>,
    depot: Depot,
}

impl Rig {
    pub fn new(package: Arc<Package>, config: &Config) -> Result<Self, Error> {
        let policy = Policy { admin_token: TOKEN.into(), guests: true, ..Policy::default() };
        let games = GameSettings { package: Some(package.clone()), ..config.games() };
        let settings = HostSettings {
            room: config.room(),
            policy,
            max_players: config.players.max as usize,
            cache_bytes: 1 << 30,
            reserve_bytes: 0,
            games,
        };
        let database = Arc::new(MemoryDatabase::default());
        let (host, depot, inputs) = boot(&database, &settings)?;
        let (reports, replies, copies) = Default::default();
        let mut rig = Self {
            host,
            inputs,
            reports,
            focus: "main".into(),
            ticks: 0,
            settings,
            replies,
            copies,
            database,
            depot,
        };
        rig.create("main", None)?;
        // The worlds that kinds are forked from are in a data folder, so flat ones stand in for them.
        let forked = package.game.manifest.rooms.values().filter_map(|place| place.fork_of.as_deref());
        forked
            .filter(|world| *world != "main")
            .try_for_each(|world| rig.create(world, Some("flat".into())))?;
        Ok(rig)
    }

    fn create(&mut self, world: &str, generator: Option<String>) -> Result<(), Error> {
        self.inputs.push(Input::Admin(
            OWN_CALL,
            world.into(),
            AdminRequest::Create(NewWorld { generator, seed: None }),
        ));
        loop {
            self.tick();
            if let Some(reply) = self.replies.remove(&OWN_CALL) {
                return reply.map(drop);
            }
        }
    }

    pub fn now(&self) -> Duration {
        Duration::from_secs(self.ticks.into()) / u32::from(self.settings.room.rules.tick_rate)
    }

    /// Returns what is for the players.
    pub fn tick(&mut self) -> Output {
        self.ticks += 1;
        let clock = Input::Clock(START + self.now().as_millis() as u64);
        let mut output =
            self.host.tick(self.now(), [clock].into_iter().chain(std::mem::take(&mut self.inputs)));
        self.inputs.extend(output.work.drain(..).map(|work| self.depot.run(work)));
        self.inputs.extend(output.commits.drain(..).map(|(world, commit)| self.depot.commit(world, &commit)));
        for (call, reply) in output.replies.drain(..) {
            match (self.copies.remove(&call), reply) {
                (Some(name), Ok(AdminReply::Bytes(file))) => {
                    self.inputs.push(Input::Request(call, HostRequest::Restore(name, file.into())))
                }
                (_, reply) => _ = self.replies.insert(call, reply.map(to_json)),
            }
        }
        self.reports.append(&mut output.reports);
        output
    }

    /// The errand is answered once a snapshot of the room runs under this name.
    pub fn copy_room(&mut self, errand: u64, name: String) {
        self.copies.insert(CallId(errand), name);
        self.inputs.push(Input::Admin(CallId(errand), self.focus.clone(), AdminRequest::Snapshot));
    }

    pub fn restart(&mut self) -> Result<(), Error> {
        self.inputs.push(Input::Stop);
        while self.tick().stopped.is_none() {}
        (self.host, self.depot, self.inputs) = boot(&self.database, &self.settings)?;
        self.focus = "main".into();
        Ok(())
    }

    pub fn stage(&mut self) -> Result<&mut Stage, Error> {
        if self.host.stage(&self.focus).is_none() {
            self.focus = "main".into();
        }
        self.host.stage(&self.focus).ok_or_else(|| {
            Error::new(ErrorKind::Failed, "the world main has stopped, so the test has no room")
        })
    }

    /// A test's edits, values and rooms are asked for as the operator's are.
    pub fn run_errand(&mut self, number: u64, errand: Errand) -> Result<(), Error> {
        let (call, room) = (CallId(number), self.focus.clone());
        let edit = |change| Input::Admin(call, room, AdminRequest::Edit { key: None, change });
        self.inputs.push(match errand {
            Errand::Edit(ops) => edit(Change::Ops(ops)),
            Errand::Undo(number) => edit(Change::Undo(Some(number))),
            Errand::Storage(op) => Input::Request(call, HostRequest::Storage(None, op)),
            Errand::PlayerStorage(player, op) => Input::Request(call, HostRequest::Storage(Some(player), op)),
            Errand::Rooms(op) | Errand::Test(op) => Input::Request(
                call,
                HostRequest::Rooms(
                    serde_json::from_value(op).map_err(|error| Error::new(ErrorKind::Invalid, error))?,
                ),
            ),
        });
        Ok(())
    }

    pub fn answers(&mut self) -> Vec<(u64, Reply)> {
        std::mem::take(&mut self.replies)
            .into_iter()
            .map(|(CallId(errand), reply)| (errand, reply.map_err(Into::into)))
            .collect()
    }
}

fn boot(database: &Arc<MemoryDatabase>, settings: &HostSettings) -> Result<(Host, Depot, Vec<Input>), Error> {
    let depot =
        Depot::new(database.clone(), Arc::new(worldd_blocks::Registry::builtin()), Generators::default());
    let opened = depot.open_all(&settings.games)?;
    Ok((Host::new(settings.clone(), None), depot, opened))
}
