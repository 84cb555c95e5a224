//! A room's scripts: their sandbox, its budget, and its rebuilding and reloading.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use bytes::Bytes;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use worldd_data::{Event, PlayerChanges, PlayerValues, StorageLimits};
use worldd_protocol::ScriptFault;
use worldd_schema::NodeId;
use worldd_sim::Stage;
use worldd_voxel::PlayerId;

use crate::context::{self, Context};
use crate::desk::Desk;
use crate::heard::Heard;
use crate::package::Modules;
use crate::prelude::Purpose;
use crate::vm::{States, Vm};
use crate::{ChatCommand, Errand, Package, Plain, Reply, budget, timing};

const FAILING_TICKS: u32 = 8;

/// The first pause before a sandbox is rebuilt. It doubles up to the second, and starts anew after as long in health.
const FIRST_PAUSE_SECONDS: f64 = 0.25;
const LONGEST_PAUSE_SECONDS: f64 = 60.0;

/// For how long a room counts as a runaway after its budget was spent.
const RUNAWAY_SECONDS: f64 = 2.0;

/// The events that wait for a script that is out of steps or is being rebuilt. Beyond these, the oldest go.
const MAX_BACKLOG: usize = 16_384;

/// Loading a script, and the hooks that run once, may take the budget of this many ticks.
const STARTING_TICKS: i64 = 20;

/// What one room's scripts may use.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ScriptLimits {
    /// The steps of a tick.
    pub steps_per_tick: u32,
    /// The memory of their sandbox, and as much again for the room's nodes, in millions of bytes.
    pub memory_megabytes: u32,
    /// What they may store.
    pub storage: StorageLimits,
}

/// Which room some scripts run in.
#[derive(Clone, Debug)]
pub struct Setting {
    /// Its name.
    pub name: String,
    /// Its kind, if it is a throw-away room.
    pub kind: Option<String>,
    /// What it was made with.
    pub options: Map<String, Value>,
    /// Its ticks per second.
    pub tick_rate: u16,
    /// What they may use.
    pub limits: ScriptLimits,
}

/// What a snapshot holds of a room's scripts.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ScriptImage {
    states: States,
    has_started: bool,
}

/// New code that has loaded, and has not taken over yet.
pub struct Prepared {
    package: Arc<Package>,
    vm: Option<Vm>,
    image: ScriptImage,
}

/// A hook's name and arguments.
pub(crate) type Call = (&'static str, [Plain; 3]);

/// A game's scripts in one room.
pub struct Scripts {
    package: Arc<Package>,
    setting: Setting,
    pub(crate) vm: Option<Vm>,
    /// What outlasts the sandbox.
    pub(crate) heard: Heard,
    image: ScriptImage,
    is_created: bool,
    pub(crate) desk: Desk,
    backlog: VecDeque<Call>,
    /// The tick that the budget is for, and what is left of that.
    tick: Option<u64>,
    pub(crate) steps: i64,
    /// Whether the sandbox has yet to hear that this tick has begun.
    is_new_tick: bool,
    /// Whether the last call was a tick that left nothing for the next. Until another call, no tick has anything to run.
    pub(crate) is_dozing: bool,
    /// The sandbox's memory as it began to doze.
    pub(crate) dozing_bytes: usize,
    has_failed: bool,
    failing_ticks: u32,
    /// While there is no sandbox, the time at which there is to be one again.
    rebuild_at: Option<f64>,
    pause_seconds: f64,
    failed_at: f64,
    runaway_until: f64,
    faults: Vec<ScriptFault>,
    printed: Vec<String>,
}

impl Default for ScriptLimits {
    fn default() -> Self {
        // About half a tick at 60 Hz.
        Self { steps_per_tick: 1_000_000, memory_megabytes: 64, storage: StorageLimits::default() }
    }
}

impl ScriptLimits {
    pub(crate) fn memory_bytes(&self) -> usize {
        self.memory_megabytes as usize * 1_000_000
    }

    pub(crate) fn steps_to_start(&self) -> i64 {
        STARTING_TICKS * i64::from(self.steps_per_tick)
    }
}

impl Scripts {
    /// Scripts that load when their room starts. `is_created` is whether `create` has run in its world.
    pub fn new(package: Arc<Package>, setting: Setting, is_created: bool) -> Self {
        Self {
            desk: Desk::new(setting.limits),
            package,
            setting,
            vm: None,
            heard: Heard::default(),
            image: ScriptImage::default(),
            is_created,
            backlog: VecDeque::new(),
            tick: None,
            steps: 0,
            is_new_tick: false,
            is_dozing: false,
            dozing_bytes: 0,
            has_failed: false,
            failing_ticks: 0,
            rebuild_at: None,
            pause_seconds: FIRST_PAUSE_SECONDS,
            failed_at: 0.0,
            runaway_until: 0.0,
            faults: Vec::new(),
            printed: Vec::new(),
        }
    }

    /// One of a game's test files, loaded, and the names of its tests. `files` are all in its folder `tests`.
    pub fn of_tests(
        package: Arc<Package>,
        setting: Setting,
        files: &BTreeMap<String, Bytes>,
        path: &str,
    ) -> Result<(Self, Vec<String>), ScriptFault> {
        let modules = Arc::new(Modules::clone(&package.modules).with(files.iter())?);
        let vm = Vm::load(Purpose::Test, &package, modules, path, &setting, States::new())?;
        if vm.heard.has_any_but("test") || !vm.sandbox.kept().filters.is_empty() {
            return Err(ScriptFault::new(
                path,
                0,
                "a test can't have hooks or queries; it looks at the room from outside",
            ));
        }
        let names = vm.ask("tests", Ok).unwrap_or_default();
        Ok((Self { heard: vm.heard, vm: Some(vm), ..Self::new(package, setting, true) }, names))
    }

    /// Runs a tick of a test, which begins if it is named.
    pub fn test(&mut self, stage: &mut Stage, begin: Option<&str>) {
        (self.tick, self.is_new_tick) = (Some(stage.tick()), true);
        self.with_own_budget(self.setting.limits.steps_to_start(), |scripts| {
            begin
                .into_iter()
                .for_each(|name| scripts.backlog.push_back(("test", [name.into(), Plain::Nil, Plain::Nil])));
            scripts.catch_up(stage);
            scripts.call(stage, ("tick", Default::default()));
        });
    }

    /// Loads a game's script for this room, with the declared state of the one that runs, or with that of a snapshot.
    pub fn prepare(
        &mut self,
        package: Arc<Package>,
        image: Option<ScriptImage>,
    ) -> Result<Prepared, ScriptFault> {
        let image = image.unwrap_or_else(|| self.image());
        let script = package.place(self.setting.kind.as_deref()).script.as_ref();
        let load = |script: &String| {
            Vm::load(
                Purpose::Room,
                &package,
                package.modules.clone(),
                script,
                &self.setting,
                image.states.clone(),
            )
        };
        Ok(Prepared { vm: script.map(load).transpose()?, package, image })
    }

    /// Has that take over. The calls that wait in the old code end, and are reported.
    pub fn adopt(&mut self, stage: &mut Stage, prepared: Prepared) {
        self.pause_seconds = FIRST_PAUSE_SECONDS;
        self.install(stage, prepared);
    }

    /// For a room that has stopped: lets the calls go on that wait for the server, and says whether any still does.
    pub fn linger(&mut self, stage: &mut Stage) -> bool {
        let mut waits = false;
        self.tick = Some(stage.tick());
        self.with_own_budget(self.setting.limits.steps_per_tick.into(), |scripts| {
            scripts.catch_up(stage);
            scripts.is_new_tick = true;
            waits = scripts.call(stage, ("linger", Default::default())) == Plain::Bool(true);
        });
        waits
    }

    /// Ends those calls, and reports them.
    pub fn give_up(&mut self) {
        self.drop_sandbox();
    }

    /// The declared state as it is now.
    pub fn image(&mut self) -> ScriptImage {
        if let Some(vm) = &self.vm {
            // What the script does not declare now is kept, in case it does again.
            self.image
                .states
                .extend(vm.states(&mut |complaint| self.faults.push(ScriptFault::new("", 0, complaint))));
        }
        self.image.clone()
    }

    /// Whether `create` has run.
    pub fn is_created(&self) -> bool {
        self.is_created
    }

    /// Whether they have lately run out of steps, or are about to be tried again after that.
    pub fn is_runaway(&self, stage: &Stage) -> bool {
        stage.time() < self.runaway_until
    }

    /// The memory of their sandbox.
    pub fn memory_bytes(&self) -> usize {
        self.vm
            .as_ref()
            .map_or(0, |vm| if self.is_dozing { self.dozing_bytes } else { vm.sandbox.lua.used_memory() })
    }

    /// Tells them of a player who is about to enter.
    pub fn admit(&mut self, id: PlayerId, values: PlayerValues, is_operator: bool, data: Value) {
        self.desk.admit(id, values, is_operator, data);
    }

    /// Takes the values of a player who has left.
    pub fn dismiss(&mut self, id: PlayerId) -> Option<PlayerValues> {
        self.desk.guests.remove(&id).map(|guest| guest.values)
    }

    /// The values of a player who is here.
    pub fn values(&mut self, id: PlayerId) -> Option<&mut PlayerValues> {
        self.desk.guests.get_mut(&id).map(|guest| &mut guest.values)
    }

    /// Takes what has changed of all those.
    pub fn take_changes(&mut self) -> Vec<(PlayerId, PlayerChanges)> {
        self.desk
            .guests
            .iter_mut()
            .filter_map(|(id, guest)| Some((*id, guest.values.take_changes()?)))
            .collect()
    }

    /// Takes what they have asked for, each with its number.
    pub fn take_errands(&mut self) -> Vec<(u64, Errand)> {
        std::mem::take(&mut self.desk.errands)
    }

    /// Answers one. Its caller goes on in the next tick.
    pub fn reply(&mut self, errand: u64, reply: Reply) {
        self.desk.unanswered = self.desk.unanswered.saturating_sub(1);
        let [result, failure] = crate::natives::answer(reply);
        self.postpone(("reply", [(errand as f64).into(), result, failure]));
    }

    /// Takes the events that they have recorded, which have no time or room yet.
    pub fn take_events(&mut self) -> Vec<Event> {
        std::mem::take(&mut self.desk.events)
    }

    /// Takes their errors so far, and what they have printed.
    pub fn take_output(&mut self) -> (Vec<ScriptFault>, Vec<String>) {
        (std::mem::take(&mut self.faults), std::mem::take(&mut self.printed))
    }

    /// Their slash commands.
    pub fn chat_commands(&self) -> Vec<ChatCommand> {
        self.vm.as_ref().map_or(Vec::new(), |vm| vm.sandbox.kept().commands.values().cloned().collect())
    }

    /// Runs one, and says whether it got to its end or to a wait.
    pub fn chat_command(&mut self, stage: &mut Stage, name: &str, player: NodeId, arguments: Plain) -> bool {
        self.call(stage, ("chat", [name.into(), player.into(), arguments])) == Plain::Bool(true)
    }

    /// Loads the script for the first time, or after a pause.
    pub(crate) fn build(&mut self, stage: &mut Stage) {
        match self.prepare(self.package.clone(), None) {
            Ok(prepared) => self.install(stage, prepared),
            Err(fault) => {
                self.faults.push(fault);
                self.pause(stage);
            }
        }
    }

    /// Reports a mistake of the script's that has no place. Returns false, since what it concerns is refused.
    pub(crate) fn complain(&mut self, message: String) -> bool {
        self.faults.push(ScriptFault::new("", 0, message));
        false
    }

    /// Whether a call would run now.
    pub(crate) fn is_ready(&self) -> bool {
        self.vm.is_some() && self.steps >= 0
    }

    /// Calls a hook that must not be missed: now, or once the script can run again.
    pub(crate) fn deliver(&mut self, stage: &mut Stage, call: Call) {
        self.catch_up(stage);
        match self.is_ready() {
            true => _ = self.call(stage, call),
            false => self.postpone(call),
        }
    }

    /// Calls one now if the script can run, and gives its result, or `nil`.
    pub(crate) fn call(&mut self, stage: &mut Stage, (hook, [a, b, c]): Call) -> Plain {
        self.keep_time(stage);
        self.is_dozing = false;
        let Some(vm) = self.vm.as_ref().filter(|_| self.steps >= 0) else { return Plain::Nil };
        self.desk.sees_the_leaving = hook == "exited";
        let lent = Context { stage, desk: &mut self.desk };
        let arguments = (hook, a, b, c, std::mem::take(&mut self.is_new_tick));
        let timed = timing::Hook::begin(hook);
        let outcome = context::lend(lent, || budget::metered(&mut self.steps, || vm.call.call(arguments)));
        drop(timed);
        let outcome = outcome.unwrap_or_else(|error| {
            vm.sandbox.note(&error);
            self.desk.spawned.drain(..).for_each(|node| stage.destroy(node));
            Plain::Nil
        });
        self.desk.spawned.clear();
        self.printed.append(&mut vm.sandbox.kept().printed);
        let faults = vm.sandbox.take_faults();
        self.has_failed |= !faults.is_empty() || self.steps < 0;
        self.faults.extend(faults);
        if self.steps < 0 {
            self.runaway_until = stage.time() + self.pause_seconds + RUNAWAY_SECONDS;
        }
        outcome
    }

    /// Delivers what has had to wait.
    pub(crate) fn catch_up(&mut self, stage: &mut Stage) {
        self.keep_time(stage);
        while self.is_ready()
            && let Some(call) = self.backlog.pop_front()
        {
            self.call(stage, call);
        }
    }

    /// Runs something on so many steps, whatever is left of the tick's.
    pub(crate) fn with_own_budget(&mut self, steps: i64, run: impl FnOnce(&mut Self)) {
        let left = std::mem::replace(&mut self.steps, steps);
        run(self);
        self.steps = left;
    }

    /// Gives a new tick its budget, and deals with a script that keeps failing.
    pub(crate) fn keep_time(&mut self, stage: &mut Stage) {
        if self.tick.replace(stage.tick()) == Some(stage.tick()) {
            return;
        }
        (self.steps, self.is_new_tick) = (self.setting.limits.steps_per_tick.into(), true);
        if std::mem::take(&mut self.has_failed) {
            (self.failing_ticks, self.failed_at) = (self.failing_ticks + 1, stage.time());
        } else {
            self.failing_ticks = 0;
        }
        if self.failing_ticks >= FAILING_TICKS {
            let notice = format!(
                "the scripts have failed in {FAILING_TICKS} ticks in a row, so their sandbox is rebuilt in {} s",
                self.pause_seconds
            );
            self.printed.push(notice);
            self.pause(stage);
        } else if self.rebuild_at.take_if(|time| *time <= stage.time()).is_some() {
            self.build(stage);
        } else if self.vm.is_some() && stage.time() > self.failed_at + 2.0 * LONGEST_PAUSE_SECONDS {
            self.pause_seconds = FIRST_PAUSE_SECONDS;
        }
    }

    fn pause(&mut self, stage: &Stage) {
        self.image();
        self.drop_sandbox();
        (self.failing_ticks, self.rebuild_at) = (0, Some(stage.time() + self.pause_seconds));
        self.pause_seconds = LONGEST_PAUSE_SECONDS.min(2.0 * self.pause_seconds);
    }

    fn drop_sandbox(&mut self) {
        for (place, count) in self.vm.take().map(|vm| vm.suspended()).unwrap_or_default() {
            self.printed.push(format!("{count} waiting call(s) ended with the old sandbox, at {place}; a wait that must last is a timer"));
        }
        // These mean nothing to another sandbox.
        self.backlog.retain(|(hook, _)| !matches!(*hook, "reply" | "entered" | "exited"));
    }

    fn install(&mut self, stage: &mut Stage, Prepared { package, vm, image }: Prepared) {
        self.drop_sandbox();
        (self.package, self.image, self.rebuild_at) = (package, image, None);
        (self.tick, self.steps) = (Some(stage.tick()), self.setting.limits.steps_per_tick.into());
        (self.has_failed, self.failing_ticks) = (false, 0);
        self.heard = vm.as_ref().map(|vm| vm.heard).unwrap_or_default();
        let Some(vm) = vm else { return self.backlog.clear() };
        let watched = vm.sandbox.kept().filters.iter().map(|filter| stage.watch_named(filter)).collect();
        match watched {
            Ok(queries) => (self.desk.queries, self.vm) = (queries, Some(vm)),
            Err(error) => {
                return self.faults.push(ScriptFault::new("", 0, format!("{error}; restart the room")));
            }
        }
        stage.recall_unread();
        self.with_own_budget(self.setting.limits.steps_to_start(), |scripts| {
            let is_first = !scripts.image.has_started;
            // One that fails has left no node, and is tried again with the next code or sandbox.
            let mut succeeds = |scripts: &mut Self, hook| {
                scripts.call(stage, (hook, Default::default())) == Plain::Bool(true)
            };
            scripts.is_created =
                scripts.is_created || scripts.heard.contains("create") && succeeds(scripts, "create");
            scripts.image.has_started |= succeeds(scripts, if is_first { "start" } else { "reload" });
        });
    }

    fn postpone(&mut self, call: Call) {
        if self.backlog.len() == MAX_BACKLOG {
            self.backlog.pop_front();
        }
        self.backlog.push_back(call);
    }
}
