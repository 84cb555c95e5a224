//! The least host that scripts need: stone below y = 0, and ticks.

use std::sync::Arc;
use std::time::Duration;

use worldd_blocks::{Catalog, Registry};
use worldd_game::GameError;
use worldd_protocol::ScriptFault;
use worldd_schema::{NodeId, Transform};
use worldd_script::{Package, ScriptLimits, Scripts, Setting};
use worldd_sim::{ConnectionId, Entrant, Room, RoomSettings, RoomWorld, Stage, ViewerId};
use worldd_voxel::{BlockBox, BlockPos, BlockTable, Chunk, PlayerId, Snapshot, StateId};

pub const MAIN: &str = "scripts/main.luau";
pub const SPENT: &str = "budget of steps";

pub const TRAITS: &str = r#"
[traits.health]
fields.points = { type = "u8", default = 10 }
fields.motto = { type = "text", authority = "owner" }

[commands.news]
from = "server"
fields.text = "text"
"#;

pub struct Harness {
    pub room: Room,
    pub faults: Vec<ScriptFault>,
    pub printed: Vec<String>,
    players: u8,
}

pub fn package(traits: &str, script: &str, limits: ScriptLimits) -> Result<Arc<Package>, GameError> {
    let (dir, mut blocks) = (tempfile::tempdir().unwrap(), Registry::builtin());
    std::fs::create_dir(dir.path().join("scripts")).unwrap();
    std::fs::write(dir.path().join("game.toml"), format!("format = 1\nname = \"test\"\n{traits}")).unwrap();
    std::fs::write(dir.path().join(MAIN), script).unwrap();
    let game = worldd_game::load(dir.path(), &mut blocks)?;
    Package::new(game, blocks, worldd_sim::builtin_traits(), limits)
}

/// A script that runs some code, all on line 2, in the first tick, and prints in every later one.
pub fn once(setup: &str, code: &str) -> String {
    let first = "game.on('tick', function() if room.tick() > 0 then return print('next') end";
    format!("{setup} {first}\n{code}\nend)")
}

impl Harness {
    pub fn new(script: &str) -> Self {
        Self::with(TRAITS, script, ScriptLimits::default(), 0)
    }

    pub fn with(traits: &str, script: &str, limits: ScriptLimits, seed: u64) -> Self {
        let package = package(traits, script, limits).unwrap_or_else(|error| panic!("{error}"));
        let catalog = Catalog::new(package.blocks.clone(), BlockTable::default()).unwrap();
        let states = [StateId::AIR, catalog.table().id("stone").unwrap()];
        let chunks = states.map(|state| Arc::new(Snapshot::new(Chunk::filled(state))));
        let settings = RoomSettings { traits: package.traits.clone(), ..RoomSettings::default() };
        let world = RoomWorld { seed, next_node: 100, ..RoomWorld::new(Arc::new(catalog), None) };
        let setting =
            Setting { name: "main".into(), kind: None, options: Default::default(), tick_rate: 60, limits };
        let mut room = Room::new(settings, &world, Some(Box::new(Scripts::new(package, setting, false))));
        for pos in BlockBox::new(BlockPos::new(-64, -16, -64), BlockPos::new(63, 63, 63)).chunks() {
            room.load(pos, Some(chunks[usize::from(pos.y < 0)].clone()));
        }
        room.with_stage(|_| ());
        Self { room, faults: Vec::new(), printed: Vec::new(), players: 0 }
    }

    pub fn scripts(&mut self) -> (&mut Scripts, &mut Stage) {
        self.room.game().unwrap()
    }

    pub fn run(&mut self, ticks: usize) {
        for _ in 0..ticks {
            let now = Duration::from_secs_f64(self.room.scene().time());
            self.room.begin_tick();
            self.room.simulate(now);
            self.room.take_writes();
            self.room.end_tick();
            self.room.send(now, &mut Vec::new());
            self.listen();
        }
    }

    pub fn listen(&mut self) {
        let (faults, printed) = self.scripts().0.take_output();
        self.faults.extend(faults);
        self.printed.extend(printed);
    }

    pub fn reload(&mut self, script: &str) {
        let package = package(TRAITS, script, ScriptLimits::default()).unwrap();
        let (scripts, stage) = self.scripts();
        let prepared = scripts.prepare(package, None).unwrap();
        scripts.adopt(stage, prepared);
        self.listen();
    }

    pub fn join(&mut self, name: &str) -> (ViewerId, NodeId) {
        self.players += 1;
        let player = PlayerId([self.players; 16]);
        self.scripts().0.admit(player, Default::default(), false, Default::default());
        let viewer = self.room.enter(&Entrant {
            tables: Vec::new(),
            connection: ConnectionId(self.players.into()),
            epoch: 1,
            version: 1,
            capabilities: 0,
            player,
            name: name.into(),
            transform: Transform::at([8.0, 0.0, 8.0]),
            view_radius: 1,
            rules: RoomSettings::default().rules,
            saved: None,
            backlog: 0,
        });
        self.listen();
        viewer.map(|viewer| (viewer, self.room.player_node(viewer))).unwrap()
    }

    /// Takes what has been printed, of a script that has had no fault.
    #[track_caller]
    pub fn lines(&mut self) -> Vec<String> {
        assert_eq!(self.faults, []);
        std::mem::take(&mut self.printed)
    }

    /// Takes the one fault that there must have been.
    #[track_caller]
    pub fn expect_fault(&mut self, line: u32, text: &str) -> ScriptFault {
        let faults = std::mem::take(&mut self.faults);
        let is_wanted = |it: &ScriptFault| it.file == MAIN && it.line == line && it.message.contains(text);
        assert!(matches!(&faults[..], [it] if is_wanted(it)), "{text:?} in line {line}, not {faults:#?}");
        faults[0].clone()
    }

    /// The names of the nodes, oldest first.
    pub fn names(&self) -> Vec<String> {
        let (scene, mut ids): (_, Vec<_>) = (self.room.scene(), self.room.scene().ids().collect());
        ids.sort_unstable();
        ids.into_iter().map(|id| scene.name(id).unwrap_or_default().to_owned()).collect()
    }
}
